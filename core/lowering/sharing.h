/* Computes once each element of an inlined stage that a value would otherwise repeat. */
#pragma once

#include "core/lowering/lowering.h"

typedef struct {
  TwLowering *lowering;
  const TwPlanStage *stage; /* whose value it is */
  /* The size of an element's value, with all inlined stages written out; 0 if it is not inlined. */
  double (*measure)(const TwTensor *tensor, void *data);
  const TwExpr *(*write_out)(const TwExpr *expr, void *data); /* likewise; NULL if it is too long */
  void *data;
} TwSharing;

/* `value`, of the stage's roots, with inlined stages written out and their repeated elements named.
 * NULL if even that is too long. */
const TwExpr *tw_share_elements(const TwSharing *sharing, const TwExpr *value);
/* Whether a node's value names elements. */
bool tw_value_is_shared(const TwExpr *value);
/* What is stored, apart from the names; and the statements that compute those, around `store`. */
const TwExpr *tw_shared_value_get_result(const TwExpr *value);
const TwStmt *tw_lower_shared_elements(TwLowering *lowering, const TwExpr *value,
                                       const TwStmt *store);
