/* Sets parts of a nest's elements to constants, by calls. */
#pragma once

#include "core/lowering/flat-nest.h"
#include "core/lowering/lowering.h"

/* An intrinsic that fills, or else one whose `init` does. */
typedef struct {
  TwChoreCall chosen;         /* its intrinsic is NULL if there is neither */
  const TwIntrinsic *init_of; /* NULL, or `chosen` describes the `init` of this */
  bool may_fail;              /* where it does not fit, there is no refusal */
} TwFiller;

/* An element gets `value` if `test` is the first that fails for it. */
typedef struct {
  const TwExpr *test;
  const TwExpr *value;
} TwFringe;
typedef TW_LIST(TwFringe) TwFringes;

typedef struct {
  TwFiller filler;
  TwFlatNest nest; /* its store has the role, the address and any claim of the fill */
  TwFringes fringes;
  bool comes_first; /* the nest's other elements are written later, so it may write them too */
  bool owns_buffer; /* and so are, if they matter, all the others in its buffer */
} TwFill;

/* These build under the current facts. They return NULL if the filler does not fit. */
const TwStmt *tw_lower_fill(TwLowering *lowering, TwFill fill);
const TwStmt *tw_lower_chore_calls(TwLowering *lowering, TwFiller filler, TwFlatNest nest);
