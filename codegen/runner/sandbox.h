/* A temporary folder and a process group, which both go when it is freed or this process dies. */
#pragma once

#include "core/base/error.h"

typedef struct {
  char *folder;
  GPid group;
  int lifeline; /* a pipe to the group's leader, which clears up when it closes */
} TwSandbox;

TwSandbox *tw_sandbox_new(GError **error);
void tw_sandbox_free(TwSandbox *scratch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TwSandbox, tw_sandbox_free)

char *tw_sandbox_get_path(const TwSandbox *scratch, const char *name);
bool tw_sandbox_write(const TwSandbox *scratch, const char *name, const char *text, GError **error);
/* Writes one of the files of codegen/runner/child. */
bool tw_sandbox_unpack(const TwSandbox *scratch, const char *name, GError **error);
