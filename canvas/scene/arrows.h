/* Lines and arrows between points of a scene. */
#pragma once

#include "canvas/scene/scene.h"

/* `curve` is as in a TwItem. */
TwItem *tw_scene_add_curve(TwScene *scene, const TwItem *parent, TwPoints curve, TwLook look);
/* It stops `short_of` pixels before `to`, and its middle lies `bow` pixels to its left. */
TwItem *tw_scene_add_arrow(TwScene *scene, const TwItem *parent, TwPoint from, TwPoint to,
                           double short_of, double bow, TwColor color);
/* With no head. */
TwItem *tw_scene_add_dashes(TwScene *scene, const TwItem *parent, TwPoint from, TwPoint to,
                            TwColor color);
/* The corners of an edge's head, besides its tip. */
void tw_edge_find_wings(const TwItem *edge, TwPoint wings[2]);
