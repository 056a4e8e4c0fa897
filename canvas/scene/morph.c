#include "canvas/scene/morph.h"

#include <math.h>

/* Reads and writes repeat their names, so they just go with their statement. */
static const TwItem *find_namesake(const TwScene *from, const TwScene *to, const TwItem *item) {
  if (item->kind == TW_ITEM_READ || item->kind == TW_ITEM_WRITE ||
      tw_scene_find_named(to, item->name) != item)
    return NULL;
  return tw_scene_find_named(from, item->name);
}

bool tw_scene_moves(const TwScene *from, const TwScene *to) {
  for (int i = 0; i < to->items.count; i++) {
    const TwItem *item = to->items.at[i], *old = find_namesake(from, to, item);
    if (old && (old->box.x != item->box.x || old->box.y != item->box.y ||
                old->box.height != item->box.height))
      return true;
  }
  return false;
}

static void fade(TwLook *look, TwColor behind, double presence) {
  look->fill = tw_color_mix(behind, look->fill, presence);
  look->stroke = tw_color_mix(behind, look->stroke, presence);
  look->ink = tw_color_mix(behind, look->ink, presence);
}

typedef struct {
  TwPoint offset;
  bool is_new;
} Motion;

TwScene *tw_scene_blend(const TwScene *from, const TwScene *to, double progress,
                        TwColor background) {
  TwScene *scene = tw_scene_new();
  tw_arena_keep(scene->arena, to->arena);
  scene->size = to->size;
  scene->is_sheet = to->is_sheet;
  g_autofree Motion *motions = g_new0(Motion, to->items.count);
  double rest = 1 - progress;
  for (int i = 0; i < to->items.count; i++) {
    const TwItem *goal = to->items.at[i], *old = find_namesake(from, to, goal);
    const TwItem *parent = goal->parent ? scene->items.at[goal->parent->index] : NULL;
    TwItem *item = tw_scene_add(scene, parent, *goal);
    Motion motion =
        parent ? motions[parent->index] : (Motion){.is_new = goal->kind == TW_ITEM_EDGE};
    if (old) {
      motion = (Motion){.offset = {round((old->box.x - goal->box.x) * rest),
                                   round((old->box.y - goal->box.y) * rest)}};
      item->box.width += round((old->box.width - goal->box.width) * rest);
      item->box.height += round((old->box.height - goal->box.height) * rest);
    } else if (tw_scene_find_named(to, goal->name) == goal) {
      motion.is_new |= !tw_scene_find_named(from, goal->name);
    }
    motions[i] = motion;
    tw_item_shift(scene, item, motion.offset);
    if (motion.is_new)
      fade(&item->look, parent && parent->look.is_filled ? parent->look.fill : background,
           progress);
  }
  return scene;
}
