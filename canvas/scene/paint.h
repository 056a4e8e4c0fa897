/* Paints scenes with Cairo. */
#pragma once

#include "canvas/scene/scene.h"

/* Paints what meets the clip. When its text would be too small to read, it paints only boxes, and
 * names at a readable size. */
void tw_paint_scene(cairo_t *cr, TwTypesetter *typesetter, const TwScene *scene);

/* With all its text, however small: for thumbnails. */
void tw_paint_miniature(cairo_t *cr, TwTypesetter *typesetter, const TwScene *scene);

/* Reads and writes are coloured text until the pointer is near. This paints, over the scene, the
 * handles of the statement or the folded row that `hovered` is in. Any item will do, or NULL. */
void tw_paint_handles(cairo_t *cr, TwTypesetter *typesetter, const TwTheme *theme,
                      const TwScene *scene, const TwItem *hovered);

void tw_paint_set_color(cairo_t *cr, TwColor color, double alpha);
void tw_paint_fill(cairo_t *cr, TwRect box, double radius, TwColor color, double alpha);
/* The line lies just inside the box. */
void tw_paint_outline(cairo_t *cr, TwRect box, double radius, TwColor color, double width,
                      bool is_dashed);
