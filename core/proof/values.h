/* Holds stored values against the definitions that they claim. */
#pragma once

#include "core/proof/loads.h"
#include "core/proof/prover.h"

/* `actual` expressions load from buffers, and `wanted` ones from the kernel's tensors. */
typedef struct {
  TwProver *prover;
  const TwAccessSite *site;
  isl_set *where;
  TwGuards guards;
  bool is_partial;
  bool is_indirect;  /* the store has loads whose bounds sites.c has left open */
  bool is_in_kernel; /* the wanted reads are those that the claimed element's definition makes */
  bool has_tried_constants; /* in a call: a failure here is tried again with constants applied */
  GHashTable *matched;      /* from loads outside all guards to what they stand for */
} TwValueMatcher;

/* Each of these leaves a fault in the prover if it fails. */
bool tw_match_value(TwValueMatcher matcher, const TwExpr *actual, const TwExpr *wanted);
bool tw_match_index(TwValueMatcher matcher, const TwExpr *actual, const TwExpr *wanted);
/* For values that do not match: fails unless `wanted` is never evaluated. */
bool tw_require_unevaluated(TwValueMatcher matcher, const TwExpr *wanted);

/* Checks that two expressions of the kernel's tensors are equal in every iteration of `site`. */
bool tw_check_same_value(TwProver *prover, const TwAccessSite *site, const TwExpr *actual,
                         const TwExpr *wanted);
