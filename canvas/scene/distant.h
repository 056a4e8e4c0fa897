/* A scene from afar, where its own text would be a smear. */
#pragma once

#include "canvas/scene/scene.h"

/* Paints the names of stages, nodes and loops, and the troubles, at a size that stays readable at
 * `scale`, and leaves out those that would cover another. Which are left out does not depend on
 * `visible`. */
void tw_paint_distant_names(cairo_t *cr, TwTypesetter *typesetter, const TwScene *scene,
                            double scale, TwRect visible);
