/* A drag, by pointer or by keys: what was picked up, where it can go, and what would come of it.
 * Targets keep the places that they had at the start, whatever a preview shows. */
#pragma once

#include "canvas/gesture/loop-moves.h"
#include "canvas/gesture/pins.h"

typedef enum {
  TW_GESTURE_SPLIT,
  TW_GESTURE_REORDER,
  TW_GESTURE_WRITE,
  TW_GESTURE_READ,
  TW_GESTURE_TOOL,
  TW_GESTURE_BAND,
  TW_GESTURE_RESIZE,
  TW_GESTURE_STAGE,
  TW_GESTURE_STORE,
  TW_GESTURE_DEPTH,
  TW_GESTURE_NONE,
} TwGesture;

/* What a press on `item` starts. The background, NULL, starts a band. */
TwGesture tw_item_get_gesture(const TwItem *item);

enum { TW_ARROW_ROOM = 26 }; /* that the slices of a stage's row leave for its arrow */

typedef struct {
  TwMove move;
  TwRect zone;
  bool is_shared;   /* it is one slice of its item */
  bool is_crowded;  /* a stop too near a likelier one for the pointer, and left to the keys */
  TwTryout *tryout; /* NULL until it has been tried, and for a move that is no edit */
} TwDropTarget;

/* Whether it is known to be legal, or why it is not. */
bool tw_drop_target_is_explained(const TwDropTarget *target);

typedef struct {
  TwMoveList list; /* its arena holds the drag, and keeps the schedule and the scene */
  TwGesture gesture;
  TwScale scale;
  const TwItem *source; /* in the scene, or in the palette; NULL for a band */
  TW_LIST(TwDropTarget *) targets;
  TwDropTarget *hovered; /* or NULL */
  TwPoint start, pointer;
  int typed; /* a factor that is being typed, or 0 */
} TwDrag;

/* `list` gives the schedule and the scene. `home` is the scene of `source`. With `into_parts`, a
 * ruler splits into a number of parts. */
TwDrag *tw_drag_new(TwMoveList list, const TwScene *home, const TwItem *source, TwPoint start,
                    bool into_parts);
void tw_drag_free(TwDrag *drag);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TwDrag, tw_drag_free)

/* The same drag over the scene of `list`, which folds the same schedule in another way. It keeps
 * what has been tried. NULL if that scene lacks the source. */
TwDrag *tw_drag_resume(const TwDrag *drag, TwMoveList list);

bool tw_drag_has_scale(const TwDrag *drag);
/* Whether resting on a folded stage should open it, if there is a target inside. */
bool tw_drag_may_open_stages(const TwDrag *drag);
/* The folded stage under the pointer, unless that is what is carried; or NULL. */
const TwItem *tw_drag_find_folded(const TwDrag *drag);
bool tw_drag_has_target_inside(const TwDrag *drag, const char *stage);
/* Whether they do the same, in two layouts of one schedule. Either may be NULL. */
bool tw_drop_targets_agree(const TwDropTarget *a, const TwDropTarget *b);

void tw_drag_move(TwDrag *drag, TwPoint pointer);
/* Goes to the next target, or with a `direction` of -1 to the one before. */
void tw_drag_step(TwDrag *drag, int direction);
/* Adds a digit to the factor, or with -1 takes the last one back. */
void tw_drag_type(TwDrag *drag, int digit);

/* The target to try next: the hovered one, then those in view from the pointer outwards. */
TwDropTarget *tw_drag_choose_untried(const TwDrag *drag, const TwPins *pins);
/* Takes over `tryout`. */
void tw_drag_record(TwDrag *drag, TwDropTarget *target, TwTryout *tryout);
/* Shifts the scene of the hovered target's preview, so that the target stays under the pointer. */
void tw_drag_anchor_preview(const TwDrag *drag, TwScene *preview);
