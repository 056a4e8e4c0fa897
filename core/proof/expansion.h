/* Definitions in the place of loads, where the nest has inlined a stage. */
#pragma once

#include "core/proof/prover.h"

/* Whether the buffer holds elements of the kernel's tensor. */
bool tw_buffer_stands_for(const TwTensor *buffer, const TwTensor *tensor);
/* The definition of the element that `load` reads; NULL for a given tensor or a reduction. */
const TwExpr *tw_define_element(TwProver *prover, const TwExpr *load);
/* Puts its definition for each stage that the nest never loads. */
const TwExpr *tw_expand_inlined(TwProver *prover, const TwExpr *expr);
/* Puts its definition for each stage that `wanted` loads, and `actual` does not. */
const TwExpr *tw_expand_absent(TwProver *prover, const TwExpr *actual, const TwExpr *wanted);
