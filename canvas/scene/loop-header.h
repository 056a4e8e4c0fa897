/* The row at the top of a loop: its grip, name, mark, figures and ruler. */
#pragma once

#include "canvas/scene/layout.h"

/* Fills the header of `loop`, an item that has its place, face, names, ruler and colour. Returns
 * the part of the header that is still free. `nest` gives the left and the width of the nest. */
TwRect tw_layout_loop_header(const TwLayout *layout, TwScene *scene, TwItem *loop,
                             const TwStmt *stmt, TwRect nest);

/* Adds `loop`, which has one trip, as a tag at the start of `spare`, and takes the room from that.
 * NULL if there is too little. */
TwItem *tw_layout_loop_tag(const TwLayout *layout, TwScene *scene, const TwItem *parent,
                           TwItem loop, TwRect *spare);

/* The arrow that folds or opens a loop or a stage, which ends at `right`. */
TwItem tw_layout_fold(const TwLayout *layout, TwScene *scene, const TwItem *owner, double right);
