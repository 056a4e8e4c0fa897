/* What can be said of a float, given the tests that it has passed. */
#pragma once

#include "core/proof/float-spans.h"
#include "core/proof/loads.h"

typedef struct {
  TwFloatSpan range;
  /* NULL, or an index that floor(x) + ceil(x) never exceeds. It is 2 * n where x <= n, and
   * 2 * n - 1 where x < n. */
  const TwExpr *halves;
} TwFloatBounds;

typedef struct {
  TwArena *arena;
  TwGuards guards;
  bool ignores_nan;
  GHashTable *stages; /* from the tensors of float stages to their TwFloatBounds, where known */
  /* Bounds an integer; either end may be infinite. */
  TwFloatSpan (*measure)(const TwExpr *integer, void *data);
  void *data;
  TwDataAssumptions assumed;
} TwFloatContext;

/* What holds for every element of a float stage. `counts` bounds its number of terms. */
TwFloatBounds tw_float_bound_stage(const TwFloatContext *context, const TwStage *stage,
                                   TwFloatSpan counts);
/* A condition that a cast from a float to an integer meets wherever the guards hold. */
const TwExpr *tw_float_bound_cast(const TwFloatContext *context, const TwExpr *cast);

/* Two stages may round one expression in two ways. This marks each operation that has such freedom,
 * and each load of the tensors in `unsteady`, which may be NULL, as that of `owner`, so that no
 * test elsewhere is taken to be about it. A mark is a TW_OP_EXTERN around the expression. */
const TwExpr *tw_float_mark_owner(TwArena *arena, const TwExpr *expr, const char *owner,
                                  GHashTable *unsteady);
