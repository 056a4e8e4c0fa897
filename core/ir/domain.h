/* The points that a reduction takes: those of the box of its axes at which its conditions hold. */
#pragma once

#include "core/ir/stmt.h"

/* The hull of an axis that has no other. No run gets through a loop this long. */
#define TW_ENDLESS (INT64_C(1) << 42)

/* A data end that is named after one of its stage's axes, with this, stands for that axis. */
#define TW_ROW_SUFFIX "_row"

/* Whether an extent is a constant that tells only of a type, as the hull of any i32 does. */
bool tw_extent_is_endless(const TwExpr *extent);
/* The value of the axis as it is written. */
const TwExpr *tw_axis_get_position(TwArena *arena, TwAxis axis);
/* Whether a condition has a variable that stands for data. */
bool tw_uses_data_end(const TwExpr *expr);
/* `expr` with the value of each of the stage's data ends in the place of its variable. */
const TwExpr *tw_stage_write_out_ends(TwArena *arena, const TwStage *stage, const TwExpr *expr);
/* What the stage takes at a point of its box: its value, or else the identity. This makes every
 * read of the stage, each under the tests that guard it. */
const TwExpr *tw_stage_get_term(TwArena *arena, const TwStage *stage);
/* An equal stage with no conditions, whose value is that term. */
const TwStage *tw_stage_to_box(TwArena *arena, const TwStage *stage);
/* The loads of its data ends, and then those of its value. */
TwExprs tw_stage_list_loads(TwArena *arena, const TwStage *stage);
/* Whether its value, its conditions or its data ends use `var`. */
bool tw_stage_uses_var(const TwStage *stage, const TwVar *var);
/* Substitutes in those, and in the bounds of its reduction axes. */
void tw_stage_substitute(TwArena *arena, TwStage *stage, TwVars vars, TwExprs values);
TwDataEnds tw_data_ends_substitute(TwArena *arena, TwDataEnds ends, TwVars vars, TwExprs values);
/* Sets `low` and `high` of its reduction axes from the conditions `low <= var` and `var < high`. */
void tw_stage_collect_bounds(TwArena *arena, TwStage *stage);
/* A stage that computes one of its data ends, over just the axes on which that depends. */
const TwStage *tw_data_end_to_stage(TwArena *arena, const TwStage *stage, TwDataEnd end);
/* For the start of a row, how many rows there are; else NULL. */
const TwExpr *tw_data_end_count_rows(TwArena *arena, TwDataEnd end);
/* What a `let` gives its variable, or for a data end an index that is typical of it. */
const TwExpr *tw_let_guess_value(TwArena *arena, const TwStmt *let);
/* `point` with its axes as they are written. One that starts at data is left out. */
TwBindings tw_stage_show_point(TwArena *arena, const TwStage *stage, TwBindings point);
