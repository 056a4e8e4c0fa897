/* The calls that test one text of an intrinsic: their sizes, data and layouts. */
#pragma once

#include "codegen/runner/layout.h"
#include "codegen/runner/sweep.h"
#include "codegen/runner/verify-subject.h"

typedef struct {
  TwBindings sizes;
  TwData data;
  TwLayoutStyle style;
  double budget; /* of the interpreter's work; beyond it, a sample of the output is judged */
} TwCase;
typedef TW_LIST(TwCase) TwCases;

/* They are the same every time, so a verdict never depends on luck. `effort` 1 gives all. */
TwCases tw_list_cases(TwArena *arena, const TwSubject *subject, double effort);
