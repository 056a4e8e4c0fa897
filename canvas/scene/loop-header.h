/* The row at the top of a loop: its grip, name, mark, figures and ruler. */
#pragma once

#include "canvas/scene/layout.h"

/* Fills the header of `loop`, an item that has its place, names, ruler and border colour. */
void tw_layout_loop_header(const TwLayout *layout, TwScene *scene, TwItem *loop, const TwStmt *stmt,
                           double nest_width);

/* How many cells a ruler draws. */
int tw_ruler_count_cells(TwRuler ruler);
