/* What stays at the top of a view while the nest scrolls under it: the graph, the memories, and the
 * headers of the loops and stages around the first row on view. All figures are in the scene's
 * points. */
#pragma once

#include "canvas/scene/scene.h"

/* A strip across the scene, which is shown `shift` further down than it lies. */
typedef struct {
  double top, height;
  double shift;
} TwPin;

enum { TW_MAX_PINS = 12 };

typedef struct {
  TwRect view;
  double graph_bottom; /* where the graph and the memories end on view */
  double bottom;       /* where the last pin ends on view */
  double nest_top;     /* where the part of the scene that scrolls begins */
  int count;
  TwPin at[TW_MAX_PINS];
} TwPins;

/* `shown` is `scene`, or a preview or a frame in its place, whose graph gets the same room. Both
 * may be NULL. Pins take at most half of the view, once it has scrolled past the graph. */
TwPins tw_find_pins(const TwScene *scene, const TwScene *shown, TwRect view);

/* The point of the scene that is seen at a point of the view. */
TwPoint tw_pins_pick(const TwPins *pins, TwPoint point);
/* Where a rectangle of the scene is seen, less what the pins cover. If they cover all of it, it is
 * above the view. */
TwRect tw_pins_place(const TwPins *pins, TwRect rect);
/* Whether any of the rectangle is seen. */
bool tw_pins_show(const TwPins *pins, TwRect rect);
/* Whether a pin has all of the rectangle's height. */
bool tw_pins_hold(const TwPins *pins, TwRect rect);
