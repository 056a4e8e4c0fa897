/* What would make a schedule faster. */
#pragma once

#include "core/insight/insight.h"
#include "core/schedule/schedule.h"

#include <gio/gio.h>

typedef enum {
  TW_HINT_RECOMPUTED,
  TW_HINT_UNTILED,
  TW_HINT_UNBLOCKED,
  TW_HINT_READ_ONCE,
  TW_HINT_SCALAR,
  TW_HINT_STRIDED,
  TW_HINT_FAR_FROM_READER,
  TW_HINT_IDLE_CORES,
  TW_HINT_INTRINSIC,
  TW_HINT_UNSCATTERED,
  TW_HINT_UNTILED_IN_TIME,
  TW_HINT_OFF_DEVICE,
  TW_HINT_TOUCHED,
  TW_HINT_UNPIPELINED,
} TwHintKind;

typedef struct {
  TwHintKind kind;
  const char *title;  /* the problem: "C is computed one element at a time" */
  const char *detail; /* why it is one, and why the cure works */
  const char *action; /* for the button: "Vectorize it" */
  const char *entry;  /* for the list of steps: "Vectorize C" */
  const char *stage;  /* what it is about; of several, the one that takes longest */
  const char *loop;   /* or NULL */
  TwSteps cure;
  const char *steps;   /* the same, printed */
  double gain;         /* the speed-up that the cost model expects of them */
  const char *outcome; /* NULL; or for a device, in place of a gain: "hides the loads" */
} TwHint;
typedef TW_LIST(TwHint) TwHints;

/* The one to take next is first. `machine->cores` are the threads to use. It tries steps on
 * `schedule`, so call it from a task. `target` is a name, or NULL for generic. `cancellable` may be
 * NULL; once cancelled, there are none. */
TwHints tw_find_hints(TwArena *arena, const TwSchedule *schedule, TwBindings sizes,
                      const TwMachine *machine, const char *target, GCancellable *cancellable);
