/* The helpers that are one or a few instructions of a processor, as inline assembly.
 *
 * C has no operator for them, gcc and clang name their builtins differently, and the headers of
 * intrinsics take longer to compile than most kernels. */
#pragma once

#include "codegen/emit/unit.h"

typedef struct {
  TwType type;
  int lanes;
} TwVectorType;

/* A helper's result, and its parameters `a`, `b` and `c`. */
typedef struct {
  const char *name;
  TwVectorType result;
  TwVectorType operands[3];
} TwHelperShape;

bool tw_has_machine_code(const TwTarget *target, const TwHelperShape *shape);

/* `#if` and `#elif` with a body for each processor that the target's code may meet and that has the
 * instruction; or NULL. The caller adds the `#else`. */
const char *tw_write_machine_code(TwUnit *unit, const TwHelperShape *shape);
