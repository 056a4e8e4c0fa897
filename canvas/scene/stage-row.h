/* The row of a stage: what it reads, how it runs, what is wrong with it, and its share. */
#pragma once

#include "canvas/scene/overview.h"

/* Adds the parts of `stage`, a TW_ITEM_STAGE that has its place, face and colour. `stmts` are what
 * it stands for, with the caches in them. Names shorter than `name_width` leave room, so that rows
 * line up. Returns the part of the row that is still free. */
TwRect tw_layout_stage_row(const TwLayout *layout, const TwOverview *overview, TwScene *scene,
                           TwItem *stage, TwStmts stmts, double name_width);

/* For `name_width`, in rows of that size. */
double tw_measure_stage_names(const TwLayout *layout, TwSize row);
