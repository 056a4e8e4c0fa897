/* A store, as a card with a handle for each tensor that it writes or reads. */
#pragma once

#include "canvas/scene/layout.h"

/* Adds it at the top of `room`, whose height is ignored, and returns the card. `call` is the folded
 * call that it stands for, or NULL. */
TwItem *tw_layout_store(const TwLayout *layout, TwScene *scene, const TwItem *parent,
                        const TwStmt *store, const TwStmt *call, TwRect room);
