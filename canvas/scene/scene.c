#include "canvas/scene/scene.h"

#include <math.h>

TwLook tw_look_bordered(TwColor fill, TwColor stroke, double line_width, double radius) {
  return (TwLook){.is_filled = true,
                  .fill = fill,
                  .stroke = stroke,
                  .line_width = line_width,
                  .radius = radius};
}

TwScene *tw_scene_new(void) {
  TwArena *arena = tw_arena_new();
  TwScene *scene = tw_new(arena, TwScene);
  scene->arena = arena;
  scene->named = tw_arena_adopt(arena, g_hash_table_new(g_str_hash, g_str_equal),
                                (GDestroyNotify)g_hash_table_unref);
  return scene;
}

TwScene *tw_scene_ref(const TwScene *scene) {
  tw_arena_ref(scene->arena);
  return (TwScene *)scene;
}

void tw_scene_unref(TwScene *scene) {
  tw_arena_unref(scene->arena);
}

TwItem *tw_scene_add(TwScene *scene, const TwItem *parent, TwItem item) {
  item.parent = parent;
  item.index = scene->items.count;
  TwItem *added = tw_clone(scene->arena, TwItem, &item);
  tw_append(scene->arena, &scene->items, added);
  for (const TwItem *around = added; around; around = around->parent)
    scene->items.at[around->index]->end = scene->items.count;
  tw_scene_name(scene, added, item.name);
  return added;
}

void tw_scene_name(TwScene *scene, TwItem *item, const char *name) {
  item->name = name;
  if (name && !g_hash_table_contains(scene->named, name))
    g_hash_table_insert(scene->named, (char *)name, item);
}

/* Thin things are easier to catch than they look. */
static TwRect reach_of(const TwItem *item) {
  switch (item->kind) {
  case TW_ITEM_RULER: return tw_rect_grow(item->box, 2, 6);
  case TW_ITEM_CUT: return tw_rect_grow(item->box, 2, 3);
  default: return item->box;
  }
}

const TwItem *tw_scene_hit_tag(const TwScene *scene, TwPoint point) {
  for (int i = scene->items.count - 1; i >= 0; i--) {
    const TwItem *item = scene->items.at[i];
    if (item->kind != TW_ITEM_DECOR && item->kind != TW_ITEM_EDGE &&
        tw_rect_contains(reach_of(item), point))
      return item;
  }
  return NULL;
}

const TwItem *tw_scene_hit(const TwScene *scene, TwPoint point) {
  const TwItem *item = tw_scene_hit_tag(scene, point);
  return item && item->kind == TW_ITEM_TAG ? item->parent : item;
}

static bool matches(const char *wanted, const char *actual) {
  return !wanted || g_strcmp0(wanted, actual) == 0;
}

const TwItem *tw_scene_find(const TwScene *scene, TwItemKind kind, const char *stage,
                            const char *loop, const char *tensor) {
  for (int i = 0; i < scene->items.count; i++) {
    const TwItem *item = scene->items.at[i];
    if (item->kind == kind && matches(stage, item->stage) && matches(loop, item->loop) &&
        matches(tensor, item->tensor))
      return item;
  }
  return NULL;
}

const TwItem *tw_scene_find_named(const TwScene *scene, const char *name) {
  return name ? g_hash_table_lookup(scene->named, name) : NULL;
}

void tw_item_shift(TwScene *scene, TwItem *item, TwPoint offset) {
  item->box.x += offset.x;
  item->box.y += offset.y;
  if (item->curve.count > 0)
    item->curve = tw_list_copy(scene->arena, item->curve);
  for (int i = 0; i < item->curve.count; i++) {
    item->curve.at[i].x += offset.x;
    item->curve.at[i].y += offset.y;
  }
}

const TwItem *tw_item_get_whole(const TwItem *item) {
  static const unsigned parts_of_header =
      1U << TW_ITEM_GRIP | 1U << TW_ITEM_NAME | 1U << TW_ITEM_MARK | 1U << TW_ITEM_RULER |
      1U << TW_ITEM_CUT | 1U << TW_ITEM_FOLD | 1U << TW_ITEM_TAG | 1U << TW_ITEM_DEPTH;
  return item && parts_of_header >> item->kind & 1 ? item->parent : item;
}

const TwItem *tw_item_enclosing(const TwItem *item, TwItemKind kind) {
  while (item && item->kind != kind)
    item = item->parent;
  return item;
}

bool tw_item_contains(const TwItem *outer, const TwItem *inner) {
  while (inner && inner != outer)
    inner = inner->parent;
  return inner != NULL;
}

TwRect tw_item_get_face(const TwItem *item) {
  TwRect face = item->box;
  if (item->face_height > 0)
    face.height = item->face_height;
  return face;
}

TwRect tw_rect_between(TwPoint a, TwPoint b) {
  return (TwRect){MIN(a.x, b.x), MIN(a.y, b.y), fabs(a.x - b.x), fabs(a.y - b.y)};
}

bool tw_rect_contains(TwRect rect, TwPoint point) {
  return point.x >= rect.x && point.x < rect.x + rect.width && point.y >= rect.y &&
         point.y < rect.y + rect.height;
}

bool tw_rect_meets(TwRect a, TwRect b) {
  return a.x <= b.x + b.width && b.x <= a.x + a.width && a.y <= b.y + b.height &&
         b.y <= a.y + a.height;
}

TwRect tw_rect_grow(TwRect rect, double dx, double dy) {
  return (TwRect){rect.x - dx, rect.y - dy, rect.width + 2 * dx, rect.height + 2 * dy};
}

TwPoint tw_rect_center(TwRect rect) {
  return (TwPoint){rect.x + rect.width / 2, rect.y + rect.height / 2};
}
