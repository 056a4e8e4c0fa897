/* Compiled functions in a process of their own, with guards around their buffers. */
#pragma once

#include "codegen/runner/child/protocol.h"
#include "codegen/runner/compiler.h"
#include "core/schedule/schedule.h"

#define TW_CHILD_SOURCE "kernel.c"
#define TW_CHILD_PROGRAM "kernel"

typedef struct {
  TwSandbox *scratch; /* whose folder has TW_CHILD_SOURCE and TW_CHILD_PROGRAM */
  const TwCode *code;
  TwProcess *process; /* NULL before the first call, and after a failure */
  double time_limit;  /* of the call that is under way */
  bool is_timed;      /* it has been sampled, so its threads wait as they would in any program */
} TwChild;

typedef struct {
  const char *name; /* of a tensor; NULL for a number */
  TwBufferHead head;
  void *data;
} TwArgument;

typedef struct {
  int function; /* among the code's exports */
  TW_LIST(TwArgument) arguments;
  int placement;
  double work; /* if above 0, the points that it computes, by which a hang is told sooner */
} TwInvocation;

/* Compiles `code`, which stands alone. `options` and `cancellable` must outlive the child. */
TwChild *tw_child_new(const TwCode *code, const TwRunOptions *options, GCancellable *cancellable,
                      GError **error);
/* The same for one function, which is ready for the emitter. */
TwChild *tw_child_new_for_func(const TwFunc *func, const TwRunOptions *options,
                               GCancellable *cancellable, GError **error);
void tw_child_free(TwChild *child);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TwChild, tw_child_free)

/* Fills the arguments that are written. After a failure, the next call starts a new process. */
bool tw_child_call(TwChild *child, const TwInvocation *invocation, GError **error);
/* For TW_COMMAND_TIME, the seconds of one call, as doubles. For TW_COMMAND_PROFILE, a TwCallStack
 * for each time that the function was interrupted. The others give what protocol.h says. */
GArray *tw_child_sample(TwChild *child, const TwInvocation *invocation, int command, double seconds,
                        GError **error);
/* Lets the process exit, which is when a sanitizer reports leaks. */
bool tw_child_finish(TwChild *child, GError **error);

/* Runs the passes of `options`, which then heed `cancellable`. */
TwFunc *tw_lower_for_run(const TwSchedule *schedule, const TwRunOptions *options,
                         GCancellable *cancellable, GError **error);
