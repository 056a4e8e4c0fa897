#include "canvas/scene/focus.h"

#include <math.h>

static bool is_stop(const TwItem *item, bool by_rows) {
  if (!item->name || item->kind == TW_ITEM_NAME || item->kind == TW_ITEM_FOLD)
    return false;
  const TwItem *parent = item->parent;
  bool is_part = tw_item_get_whole(item) != item || (parent && parent->kind == TW_ITEM_STATEMENT) ||
                 (parent && parent->kind == TW_ITEM_STAGE && parent->is_folded);
  return !by_rows || (!is_part && item->kind != TW_ITEM_NOTE);
}

const TwItem *tw_scene_step(const TwScene *scene, const TwItem *from, int direction, bool by_rows) {
  int start = from ? from->index : direction > 0 ? -1 : scene->items.count;
  for (int i = start + direction; i >= 0 && i < scene->items.count; i += direction)
    if (is_stop(scene->items.at[i], by_rows))
      return scene->items.at[i];
  return NULL;
}

const TwItem *tw_scene_follow(const TwScene *scene, const TwItem *earlier) {
  const TwItem *best = tw_scene_find_named(scene, earlier->name);
  if (best)
    return best;
  double row = tw_item_get_whole(earlier)->box.y;
  for (const TwItem *item = NULL; (item = tw_scene_step(scene, item, 1, true));)
    if (!best || fabs(item->box.y - row) < fabs(best->box.y - row))
      best = item;
  return best;
}
