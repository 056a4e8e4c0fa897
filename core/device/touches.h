/* Where the processor touches device memory, which only the user's intrinsics may do. */
#pragma once

#include "core/ir/stmt.h"
#include "core/target/target.h"

typedef enum {
  TW_CAUSE_LOOPS,      /* a store that is no part of a call writes it, or loads from it */
  TW_CAUSE_VALUE,      /* a bound, a test, or a call's scalar or address loads from it */
  TW_CAUSE_PREFETCH,   /* the processor cannot even ask for it */
  TW_CAUSE_SHORT_TILE, /* a call leaves some tiles to its loops */
  TW_CAUSE_BUILTIN,    /* the C of a built-in intrinsic is the processor's */
  TW_CAUSE_NO_IMPL,    /* these three make a call, or a part of it, run as loops on the target */
  TW_CAUSE_NO_INIT,
  TW_CAUSE_NO_UPDATE,
} TwTouchCause;

typedef struct {
  const TwStmt
      *stmt; /* its origin has the stage, the role and the step; a short tile's is the call */
  const TwTensor *buffer;
  bool writes;
  TwTouchCause cause;
  const char *why;     /* "the loops of Ca read Ca" */
  const char *remedy;  /* "tensorize Ca with an intrinsic that does so" */
  const char *message; /* a sentence of those two, which also names the memory */
} TwDeviceTouch;
typedef TW_LIST(TwDeviceTouch) TwDeviceTouches;

/* One for each statement and buffer, in the order of the text, but for statements that are shown
 * never to run. With no `target`, those that there are on every target. The function may have had
 * any passes. It takes one walk, and questions to the facts only where it finds a touch. */
TwDeviceTouches tw_list_device_touches(TwArena *arena, const TwFunc *func, const TwTarget *target);

/* Removes the statements that would be touches if they ever ran. A function that has a touch is
 * left as it is. */
const TwFunc *tw_drop_idle_touches(TwArena *arena, const TwFunc *func, const TwTarget *target);

bool tw_func_uses_device(const TwFunc *func);
