#include "canvas/gesture/tips.h"

typedef struct {
  const char *lesson;
  TwGesture gesture;
  TwItemKind needs;
  int least_rows, least_folded;
  const char *text;
} Tip;

/* In the order in which they are taught. Each fits on two lines at the foot of a small window. */
static const Tip tips[] = {
    {TW_LESSON_FINISH, TW_GESTURE_NONE, TW_ITEM_TOUCH, 0, 0,
     N_("Click a red label to hand that work to the device.")},
    {TW_LESSON_MEMORY, TW_GESTURE_NONE, TW_ITEM_MEMORY, 0, 0,
     N_("Drop an intrinsic on a stage, or a tensor on a memory.")},
    {"split", TW_GESTURE_SPLIT, TW_ITEM_RULER, 0, 0, N_("Drag along a loop's ruler to split it.")},
    {TW_LESSON_OPEN, TW_GESTURE_STAGE, TW_ITEM_STAGE, 0, 1, N_("Click a stage to see its loops.")},
    {"reorder", TW_GESTURE_REORDER, TW_ITEM_GRIP, 0, 0,
     N_("Drag a grip up or down to reorder, or onto a name to fuse.")},
    {"tool", TW_GESTURE_TOOL, TW_ITEM_STAGE, 0, 0,
     N_("Drag a chip from the palette onto a loop or a stage.")},
    {"stage", TW_GESTURE_STAGE, TW_ITEM_STAGE, 2, 0,
     N_("Drag a stage onto a later stage's loop to compute it there.")},
    {TW_LESSON_SELECT, TW_GESTURE_STAGE, TW_ITEM_STAGE, 3, 0,
     N_("Ctrl+click or Shift+click selects several stages for one drop.")},
    {"write", TW_GESTURE_WRITE, TW_ITEM_WRITE, 0, 0,
     N_("Drag a written tensor onto a loop to cache it there.")},
    {"read", TW_GESTURE_READ, TW_ITEM_READ, 0, 0,
     N_("Drag a read tensor onto a loop to cache or pack it.")},
    {"band", TW_GESTURE_BAND, TW_ITEM_LOOP, 0, 0,
     N_("Draw a band around inner loops to tensorize.")},
    {"resize", TW_GESTURE_RESIZE, TW_ITEM_CUT, 0, 0,
     N_("Drag the cut on a ruler to change its factor.")},
    {"depth", TW_GESTURE_DEPTH, TW_ITEM_DEPTH, 0, 0,
     N_("Drag a loop's depth sideways to fill its copies ahead.")},
    {"store", TW_GESTURE_STORE, TW_ITEM_BUFFER, 0, 0,
     N_("Drag a buffer or a cache to another loop to keep it there.")},
};

const char *tw_gesture_get_lesson(TwGesture gesture) {
  for (const Tip *tip = tips; tip < tips + G_N_ELEMENTS(tips); tip++)
    if (tip->gesture == gesture && !g_str_equal(tip->lesson, TW_LESSON_OPEN))
      return tip->lesson;
  g_assert_not_reached();
}

int tw_count_stage_rows(const TwScene *scene, bool only_folded) {
  int count = 0;
  for (int i = 0; i < scene->items.count; i++) {
    const TwItem *item = scene->items.at[i];
    count += item->kind == TW_ITEM_STAGE && (item->is_folded || !only_folded);
  }
  return count;
}

static bool is_worth_teaching(const TwScene *scene, const Tip *tip, const char *const *learned) {
  return !g_strv_contains(learned, tip->lesson) &&
         tw_scene_find(scene, tip->needs, NULL, NULL, NULL) &&
         tw_count_stage_rows(scene, false) >= tip->least_rows &&
         tw_count_stage_rows(scene, true) >= tip->least_folded;
}

const char *tw_choose_tip(const TwScene *scene, const TwItem *hovered, const char *const *learned) {
  TwGesture gesture = tw_item_get_gesture(hovered);
  const Tip *first = NULL;
  for (const Tip *tip = tips; tip < tips + G_N_ELEMENTS(tips); tip++) {
    bool is_hovered =
        tip->gesture == gesture && gesture != TW_GESTURE_BAND && gesture != TW_GESTURE_NONE;
    if ((first && !is_hovered) || !is_worth_teaching(scene, tip, learned))
      continue;
    first = tip;
    if (is_hovered)
      break;
  }
  return first ? _(first->text) : "";
}

const char *tw_choose_drag_tip(const TwDrag *drag, bool is_hands_free) {
  if (drag->gesture == TW_GESTURE_DEPTH)
    return _("Arrow keys or digits choose the depth. Return accepts it.");
  if (tw_drag_has_scale(drag))
    return is_hands_free ? _("Arrow keys or digits choose the factor. Return accepts it.")
                         : _("Arrow keys or digits choose any factor. Escape cancels.");
  if (is_hands_free)
    return _("Click a target, or choose one with the arrow keys and Return.");
  for (int i = 0; drag->gesture == TW_GESTURE_REORDER && i < drag->targets.count; i++)
    if (drag->targets.at[i]->move.kind->id == TW_STEP_SKEW)
      return _("Go up or down to reorder, or sideways to skew. Escape cancels.");
  if (tw_drag_may_open_stages(drag) && tw_count_stage_rows(drag->list.scene, true) > 0)
    return _("Rest on a stage's arrow to open it. Escape cancels.");
  return drag->source ? _("Rest on a target to try it out. Escape cancels.") : _("Escape cancels.");
}
