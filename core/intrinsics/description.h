/* Questions about an intrinsic's description. */
#pragma once

#include "core/ir/stmt.h"

/* The stage that defines its output. */
const TwStage *tw_intrinsic_get_stage(const TwIntrinsic *intrinsic);
/* The spatial axes, then the reduction axes. */
int tw_stage_count_axes(const TwStage *stage);
TwAxis tw_stage_get_axis(const TwStage *stage, int index);

/* Whether it copies one element, and so suits `replace_load` and `replace_store`. */
bool tw_intrinsic_is_access(const TwIntrinsic *intrinsic);
/* For one that has no reduction, its input tensors: 0 for a fill, and 1 for a copy. Else -1. */
int tw_intrinsic_count_read_tensors(const TwIntrinsic *intrinsic);
/* Whether it can add to a partial result: some impl has `update`, or there are only loops. */
bool tw_intrinsic_can_update(const TwIntrinsic *intrinsic);

/* What it computes, in one line: "c[i < n] = a[i] + b[i]". */
char *tw_intrinsic_summarize(const TwIntrinsic *intrinsic);
/* Its signature, assumptions, `strided` lines and stage, without the closing brace. */
void tw_intrinsic_append_description(GString *text, const TwIntrinsic *intrinsic);

/* An expression in the kernel language, for messages. */
const char *tw_spell(TwArena *arena, const TwExpr *expr);
/* "sum", "reduce_max". */
const char *tw_spell_reducer(TwOp reducer);
