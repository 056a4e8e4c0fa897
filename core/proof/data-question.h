/* What data-bounds.c and summaries.c share: some iterations of a stage, and what is known there. */
#pragma once

#include "core/proof/data-bounds.h"
#include "core/proof/floats.h"

struct TwDataBounds {
  const TwKernel *kernel;
  TwFloatModel model;
  isl_ctx *ctx;
  TwArena *arena;
  GHashTable *stages;   /* from tensors */
  GHashTable *integers; /* from tensors to summaries; NULL where none was found */
  GHashTable *floats;   /* from tensors to TwFloatBounds */
  GHashTable *unsteady; /* tensors whose element, if it is computed twice, may have two values */
};

typedef struct {
  TwDataBounds *bounds;
  TwAffine affine;
  isl_set *where;
} TwDataQuestion;

bool tw_data_bounds_have_failed(const TwDataBounds *bounds);
isl_set *tw_limit_sizes(const TwAffine *affine, isl_set *where);
/* The stage's elements, not yet the terms of its reduction. */
TwDataQuestion tw_data_question_start(TwDataBounds *bounds, const TwStage *stage);
void tw_data_question_assume(TwDataQuestion *question, const TwExpr *condition, bool truth);
isl_set *tw_data_question_list_values(TwDataQuestion *question, const TwExpr *expr);
TwFloatSpan tw_data_question_measure(const TwExpr *integer, void *question);
TwFloatContext tw_data_question_make_context(TwDataQuestion *question, TwGuards guards);
/* Narrows the question to where the guards hold, with all that is known of them and of `exprs`. */
void tw_data_question_learn(TwDataQuestion *question, TwGuards guards, TwExprs exprs);
