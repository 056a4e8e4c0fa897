/* The card beside the pointer during a drag. */
#pragma once

#include "canvas/gesture/drag.h"

/* The seconds of a call without the drop and with it. Each is 0 unless it is known. */
typedef struct {
  double before, after;
  bool is_measuring;
  bool is_busy;     /* other work disturbed one of them */
  bool is_in_ticks; /* rather than seconds */
} TwDropTimes;

/* Says what a drop would now do, or why it cannot. It is empty if there is nothing to say; else its
 * first item has all of the text for its accessible name and description. */
TwScene *tw_layout_callout(TwTypesetter *typesetter, const TwDrag *drag, TwDropTimes times,
                           double width);
