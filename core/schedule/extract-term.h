/* Takes one operand out of the term of a reduction. */
#pragma once

#include "core/lowering/plan.h"

typedef struct {
  const TwStage *operand;
  const TwExpr *term;   /* which reads that */
  const TwExpr *unsafe; /* in place of both: a read that could then be out of bounds */
} TwExtraction;

/* The stage's term, with those stages written out that are inlined and lead to `tensor`. */
const TwExpr *tw_expose_reads(const TwPlan *plan, const TwStage *stage, const TwTensor *tensor);
/* `read` is a load in `term`, which is the stage's. The new stage is called `name`. */
TwExtraction tw_extract_operand(const TwPlan *plan, const TwStage *stage, const TwExpr *term,
                                const TwExpr *read, const char *name);
