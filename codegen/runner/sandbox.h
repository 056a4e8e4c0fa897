/* Where programs are compiled and run: a temporary folder and a process group, which both go when
 * it is freed or this process dies. */
#pragma once

#include "codegen/runner/options.h"

typedef struct {
  TwArena *arena; /* holds it, and the paths and commands that are made for it */
  const TwRunOptions *options;
  GCancellable *cancellable;
  const char *folder;
  GPid group;
  int lifeline; /* a pipe to the group's leader, which clears up when it closes */
} TwSandbox;

/* `options` and `cancellable` must outlive it. */
TwSandbox *tw_sandbox_new(const TwRunOptions *options, GCancellable *cancellable, GError **error);
void tw_sandbox_free(TwSandbox *scratch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TwSandbox, tw_sandbox_free)

const char *tw_sandbox_get_path(const TwSandbox *scratch, const char *name);
bool tw_sandbox_write(const TwSandbox *scratch, const char *name, const char *text, GError **error);
/* Writes one of the files of codegen/runner/child. */
bool tw_sandbox_unpack(const TwSandbox *scratch, const char *name, GError **error);
