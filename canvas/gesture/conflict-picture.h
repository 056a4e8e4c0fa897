/* The dependence that a refused step would break, as an arrow between two elements. */
#pragma once

#include "canvas/scene/scene.h"
#include "core/lowering/dependence.h"

/* Adds it inside `parent`, from the corner of `room`, and returns its size. That is 0 if the
 * conflict has no example. */
TwSize tw_layout_conflict(TwTypesetter *typesetter, const TwTheme *theme, TwScene *scene,
                          const TwItem *parent, const TwConflict *conflict, TwRect room);
