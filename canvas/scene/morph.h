/* The frames between two scenes, so that the eye can follow what a step moves. */
#pragma once

#include "canvas/scene/scene.h"

/* Whether anything that both scenes have is in another place, or is of another size. */
bool tw_scene_moves(const TwScene *from, const TwScene *to);

/* `to`, with each item `progress` of the way from the place of its namesake in `from`. What is new
 * fades in from the colour behind it, which outside all items is `background`. */
TwScene *tw_scene_blend(const TwScene *from, const TwScene *to, double progress,
                        TwColor background);
