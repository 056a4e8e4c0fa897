/* A temporary folder and a process group, which both go when it is freed or this process dies. */
#pragma once

#include "core/base/error.h"

typedef struct {
  char *folder;
  GPid group;
  int lifeline; /* a pipe to the group's leader, which clears up when it closes */
} TwScratch;

TwScratch *tw_scratch_new(GError **error);
void tw_scratch_free(TwScratch *scratch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TwScratch, tw_scratch_free)

char *tw_scratch_get_path(const TwScratch *scratch, const char *name);
bool tw_scratch_write(const TwScratch *scratch, const char *name, const char *text, GError **error);
/* Writes one of the files of codegen/runner/child. */
bool tw_scratch_unpack(const TwScratch *scratch, const char *name, GError **error);
/* The text of such a file, which is static. */
const char *tw_child_file_get_text(const char *name);

/* Starts a program in the group, with `fds` as its standard input, output and error, and with its
 * temporary files in the folder. Returns 0 or an errno. */
int tw_scratch_spawn(const TwScratch *scratch, const char *const *argv, const int fds[3],
                     GPid *pid);
