/* The first-time hint for each gesture. A lesson is the name under which it is stored: "split". */
#pragma once

#include "canvas/gesture/drag.h"

/* The lessons that are not drags. */
#define TW_LESSON_OPEN "open"
#define TW_LESSON_SELECT "select"
#define TW_LESSON_FINISH "finish"
/* And one that is any drop on a memory. */
#define TW_LESSON_MEMORY "memory"

const char *tw_gesture_get_lesson(TwGesture gesture);
/* One sentence, translated: for the item under the pointer, which may be NULL, else the first that
 * the scene allows. It is empty if all of those lessons are among `learned`. */
const char *tw_choose_tip(const TwScene *scene, const TwItem *hovered, const char *const *learned);
/* What else can be done in the middle of a drag. */
const char *tw_choose_drag_tip(const TwDrag *drag, bool is_hands_free);

int tw_count_stage_rows(const TwScene *scene, bool only_folded);
