#include "tests/canvas/tidy.h"

static bool overlaps(TwRect a, TwRect b) {
  return tw_rect_meets(tw_rect_grow(a, -0.6, -0.6), b);
}

/* What a loop of one trip holds lies in the box around that loop. */
static const TwItem *find_frame(const TwItem *item) {
  do
    item = item->parent;
  while (item && item->is_rowless);
  return item;
}

static bool is_solid(const TwItem *item) {
  bool is_line_of_node = item->parent && item->parent->kind == TW_ITEM_NODE;
  return item->kind != TW_ITEM_EDGE && item->kind != TW_ITEM_CUT && !is_line_of_node;
}

static const char *identify(const TwItem *item) {
  return item->name        ? item->name
         : item->text.text ? item->text.text
         : item->parent    ? identify(item->parent)
                           : "";
}

static void assert_clear_of_siblings(const TwScene *scene, const TwItem *item) {
  const TwItem *frame = find_frame(item);
  for (int i = item->index + 1; i < (frame ? frame->end : scene->items.count); i++) {
    const TwItem *other = scene->items.at[i];
    bool is_on_heading = item->kind == TW_ITEM_ROOT && other->is_rowless;
    if (find_frame(other) == frame && is_solid(other) && !is_on_heading &&
        overlaps(item->box, other->box))
      g_error("item %d (%s) overlaps item %d (%s)", item->index, identify(item), i,
              identify(other));
  }
}

void tw_test_assert_tidy(const TwScene *scene) {
  for (int i = 0; i < scene->items.count; i++) {
    const TwItem *item = scene->items.at[i];
    if (!is_solid(item))
      continue;
    TwRect outer = find_frame(item) ? find_frame(item)->box
                                    : (TwRect){0, 0, scene->size.width, scene->size.height};
    g_assert_cmpfloat(item->box.x, >=, outer.x);
    g_assert_cmpfloat(item->box.x + item->box.width, <=, outer.x + outer.width + 0.5);
    g_assert_cmpfloat(item->box.y + item->box.height, <=, outer.y + outer.height + 0.5);
    assert_clear_of_siblings(scene, item);
    if (item->name && (item->end == i + 1 || item->is_rowless) && item->kind != TW_ITEM_RULER)
      g_assert_true(tw_scene_hit_tag(scene, tw_rect_center(item->box)) == item);
  }
}

bool tw_test_has_text(const TwScene *scene, const char *text) {
  for (int i = 0; i < scene->items.count; i++)
    if (g_strcmp0(scene->items.at[i]->text.text, text) == 0)
      return true;
  return false;
}
