/* Paints scenes with Cairo. */
#pragma once

#include "canvas/scene/scene.h"

/* Paints what meets the clip, with less detail when it is very small. */
void tw_paint_scene(cairo_t *cr, TwTypesetter *typesetter, const TwScene *scene);

void tw_paint_set_color(cairo_t *cr, TwColor color, double alpha);
void tw_paint_fill(cairo_t *cr, TwRect box, double radius, TwColor color, double alpha);
/* The line lies just inside the box. */
void tw_paint_outline(cairo_t *cr, TwRect box, double radius, TwColor color, double width,
                      bool is_dashed);
