/* Finds the first step or pass after which a kernel's result is wrong. */
#pragma once

#include "codegen/runner/check.h"

typedef struct {
  TwArena *arena;
  bool is_wrong;       /* whether the check fails at all */
  int step;            /* the first after which it is wrong, from 1; or 0 */
  const char *pass;    /* the one at fault, or NULL */
  const char *summary; /* a sentence for users */
} TwBlame;

/* Checks the schedule, then ever longer starts of it at the sizes that failed, then the first wrong
 * one with its optional passes switched on in turn. Blocks; fails as tw_check does. */
TwBlame *tw_blame(const TwSchedule *schedule, const TwRunOptions *options,
                  const TwCheckRequest *request, GCancellable *cancellable, GError **error);
void tw_blame_free(TwBlame *blame);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TwBlame, tw_blame_free)
