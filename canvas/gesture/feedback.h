/* What is painted over a scene: the selection, and all that a drag shows. */
#pragma once

#include "canvas/gesture/drag.h"

typedef struct {
  cairo_t *cr;
  TwTypesetter *typesetter;
  const TwTheme *theme;
} TwBrush;

/* A loop if `loop` is set, else all that stands for the stage or tensor `name`. */
void tw_paint_selection(const TwBrush *brush, const TwScene *scene, const char *name,
                        const char *loop);
/* The rows and the nodes of stages that are selected together. */
void tw_paint_selected_stages(const TwBrush *brush, const TwScene *scene, TwStrings stages);

/* The lit targets. Over a `preview`, which may be NULL, only the hovered item is in its place. */
void tw_paint_targets(const TwBrush *brush, const TwDrag *drag, const TwScene *preview);
/* The stops of a ruler, within the rectangle that the second gives. */
void tw_paint_scale(const TwBrush *brush, const TwDrag *drag);
TwRect tw_measure_scale(const TwDrag *drag);
/* What follows the pointer: the band, or the thing carried with a line back to `origin`. Points are
 * those of the window; tw_measure_carried() bounds what is painted. */
void tw_paint_carried(const TwBrush *brush, const TwDrag *drag, TwPoint origin, TwPoint pointer);
TwRect tw_measure_carried(TwPoint origin, TwPoint pointer);

/* A ring round `from`, and unless `to` is NULL another round that, with an arrow to it. */
void tw_paint_signpost(const TwBrush *brush, TwRect from, const TwRect *to);
TwRect tw_measure_signpost(TwRect from, TwRect to);
