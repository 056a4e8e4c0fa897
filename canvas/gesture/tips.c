#include "canvas/gesture/tips.h"

static const struct {
  const char *id;
  TwItemKind needs;
  const char *text;
} tips[TW_GESTURE_NONE] = {
    [TW_GESTURE_SPLIT] = {"split", TW_ITEM_RULER, N_("Drag along a loop's ruler to split it.")},
    [TW_GESTURE_REORDER] = {"reorder", TW_ITEM_GRIP,
                            N_("Drag a grip up or down to reorder, or onto a name to fuse.")},
    [TW_GESTURE_WRITE] = {"write", TW_ITEM_WRITE,
                          N_("Drag a written tensor onto a loop to cache it there.")},
    [TW_GESTURE_READ] = {"read", TW_ITEM_READ,
                         N_("Drag a read tensor onto a loop to cache or pack it.")},
    [TW_GESTURE_TOOL] = {"tool", TW_ITEM_LOOP, N_("Drag a chip from the palette onto a loop.")},
    [TW_GESTURE_BAND] = {"band", TW_ITEM_LOOP, N_("Draw a band around inner loops to tensorize.")},
    [TW_GESTURE_RESIZE] = {"resize", TW_ITEM_CUT,
                           N_("Drag the cut on a ruler to change its factor.")},
    [TW_GESTURE_STAGE] = {"stage", TW_ITEM_BUFFER,
                          N_("Drag a stage onto a reader's loop to compute it there.")},
    [TW_GESTURE_STORE] = {"store", TW_ITEM_BUFFER,
                          N_("Drag a buffer outwards to reuse its values.")},
};

const char *tw_gesture_get_id(TwGesture gesture) {
  return tips[gesture].id;
}

const char *tw_gesture_get_tip(TwGesture gesture) {
  return _(tips[gesture].text);
}

static bool is_worth_teaching(const TwScene *scene, TwGesture gesture, const char *const *learned) {
  return gesture != TW_GESTURE_NONE && !g_strv_contains(learned, tips[gesture].id) &&
         tw_scene_find(scene, tips[gesture].needs, NULL, NULL, NULL);
}

TwGesture tw_choose_tip(const TwScene *scene, const TwItem *hovered, const char *const *learned) {
  TwGesture gesture = tw_item_get_gesture(hovered);
  if (gesture != TW_GESTURE_BAND && is_worth_teaching(scene, gesture, learned))
    return gesture;
  for (gesture = 0; gesture < TW_GESTURE_NONE && !is_worth_teaching(scene, gesture, learned);)
    gesture++;
  return gesture;
}
