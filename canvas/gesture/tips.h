/* The first-time hint for each gesture. */
#pragma once

#include "canvas/gesture/drag.h"

/* A name to store: "split". */
const char *tw_gesture_get_id(TwGesture gesture);
/* One sentence, translated. */
const char *tw_gesture_get_tip(TwGesture gesture);
/* The gesture to teach: that of the item under the pointer, which may be NULL, else the first that
 * the scene allows. TW_GESTURE_NONE if the ids of all are among `learned`. */
TwGesture tw_choose_tip(const TwScene *scene, const TwItem *hovered, const char *const *learned);
