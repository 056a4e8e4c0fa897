#include "canvas/scene/footprint.h"

#include <math.h>

enum {
  MAX_TENSORS = 12,
  GAP = 12,
  LABEL_HEIGHT = 20,
  BAR_HEIGHT = 7,
  ROW_HEIGHT = 16, /* of a tensor of one dimension */
  METER_HEIGHT = 26,
  MIN_PART = 3,
};
static const double MAX_ASPECT = 3, SMALLEST_BYTES = 64;

typedef struct {
  const TwLayout *layout;
  TwScene *scene;
  TwRegions now, first, around;
} Picture;

static const TwTouchedBox *find_region(TwRegions regions, const TwTensor *tensor) {
  for (int i = 0; i < regions.count; i++)
    if (regions.at[i].tensor == tensor)
      return &regions.at[i];
  return NULL;
}

static double extent_of(const Picture *picture, const TwTensor *tensor, int dimension) {
  return dimension < 0 ? 1
                       : MAX(tw_insight_get_extent(picture->layout->insight, tensor, dimension), 1);
}

/* Narrows a span of pixels to a region's range along a dimension, unless that is -1. */
static void narrow(const Picture *picture, const TwTouchedBox *region, int dimension, double *start,
                   double *length) {
  if (dimension < 0)
    return;
  double unit = *length / extent_of(picture, region->tensor, dimension);
  TwRange range = region->box.at[dimension];
  double part = MIN(MAX(round(tw_range_count(range) * unit), MIN_PART), *length);
  *start += MIN(round((double)range.low * unit), *length - part);
  *length = part;
}

static TwItem *add_part(Picture *picture, const TwTouchedBox *region, TwRect frame, int down,
                        int across, TwColor color) {
  TwRect box = tw_rect_grow(frame, -1, -1);
  narrow(picture, region, across, &box.x, &box.width);
  narrow(picture, region, down, &box.y, &box.height);
  return tw_scene_add(picture->scene, NULL,
                      (TwItem){.box = box, .look = {.is_filled = true, .fill = color}});
}

/* Smaller than at the start, because it has met the end of the tensor. */
static bool is_short(const Picture *picture, const TwTouchedBox *region) {
  const TwTouchedBox *first = find_region(picture->first, region->tensor);
  for (int i = 0; first && i < region->box.count; i++)
    if (tw_range_count(region->box.at[i]) < tw_range_count(first->box.at[i]) &&
        region->box.at[i].high + 1 == (int64_t)extent_of(picture, region->tensor, i))
      return true;
  return false;
}

static TwItem *add_plane(Picture *picture, const TwTouchedBox *region, TwRect frame, int down,
                         int across) {
  const TwLayout *layout = picture->layout;
  TwColor color = tw_layout_color(layout, region->tensor);
  TwLook look = tw_look_bordered(layout->theme->surface, tw_layout_tint(layout, color, 0.7), 1, 2);
  tw_scene_add(picture->scene, NULL, (TwItem){.box = frame, .look = look});
  const TwTouchedBox *around = find_region(picture->around, region->tensor);
  if (around)
    add_part(picture, around, frame, down, across, tw_layout_tint(layout, color, 0.16));
  TwItem *part = add_part(picture, region, frame, down, across, color);
  if (is_short(picture, region)) {
    part->box = tw_rect_grow(part->box, 2, 2);
    part->look.stroke = layout->theme->tail;
    part->look.line_width = 2;
  }
  return part;
}

static void add_caption(Picture *picture, const TwTouchedBox *region, TwRect cell, TwItem *part) {
  const TwLayout *layout = picture->layout;
  TwArena *arena = picture->scene->arena;
  GString *size = g_string_new(NULL), *ranges = g_string_new(region->tensor->name);
  for (int i = 0; i < region->box.count; i++) {
    TwRange range = region->box.at[i];
    g_string_append_printf(size, "%s%.0f", i > 0 ? "×" : "", tw_range_count(range));
    g_string_append_printf(ranges, "%s%lld:%lld%s", i > 0 ? ", " : "[", (long long)range.low,
                           (long long)range.high + 1, i + 1 == region->box.count ? "]" : "");
  }
  part->kind = TW_ITEM_NOTE;
  part->tip = tw_scene_take(picture->scene, g_string_free(ranges, FALSE));
  tw_scene_name(picture->scene, part, tw_arena_printf(arena, _("region %s"), region->tensor->name));
  double middle = cell.y + LABEL_HEIGHT / 2.0;
  TwItem name =
      tw_layout_label(layout, (TwText){region->tensor->name, TW_FONT_CHIP, cell.width, false},
                      tw_layout_color(layout, region->tensor), cell.x, middle);
  tw_scene_add(picture->scene, NULL, name);
  TwText extents = {tw_scene_take(picture->scene, g_string_free(size, FALSE)), TW_FONT_SMALL,
                    cell.width - name.box.width - 6, false};
  if (extents.limit > 20)
    tw_scene_add(picture->scene, NULL,
                 tw_layout_label(layout, extents, layout->theme->muted, cell.x + name.box.width + 6,
                                 middle));
}

/* The last two dimensions are a rectangle, and each before them a bar above it. */
static void add_tensor(Picture *picture, const TwTouchedBox *region, TwRect cell) {
  int rank = region->box.count;
  TwRect room = {cell.x, cell.y + LABEL_HEIGHT, cell.width, cell.height - LABEL_HEIGHT};
  int bars = CLAMP(rank - 2, 0, (int)(room.height / 2 / (BAR_HEIGHT + 2)));
  room.y += bars * (BAR_HEIGHT + 2);
  room.height -= bars * (BAR_HEIGHT + 2);
  double aspect =
      extent_of(picture, region->tensor, rank - 1) / extent_of(picture, region->tensor, rank - 2);
  aspect = CLAMP(aspect, 1 / MAX_ASPECT, MAX_ASPECT);
  double width = rank == 1 ? room.width : MIN(room.width, room.height * aspect);
  TwRect frame = {room.x, room.y, round(rank == 0 ? ROW_HEIGHT : width),
                  round(rank < 2 ? MIN(ROW_HEIGHT, room.height) : width / aspect)};
  for (int i = 0; i < bars; i++)
    add_plane(
        picture, region,
        (TwRect){frame.x, cell.y + LABEL_HEIGHT + i * (BAR_HEIGHT + 2), frame.width, BAR_HEIGHT},
        -1, rank - 2 - bars + i);
  add_caption(picture, region, cell, add_plane(picture, region, frame, rank - 2, rank - 1));
}

/* In as many columns as make them largest. */
static void add_tensors(Picture *picture, TwRect room) {
  int count = MIN(picture->now.count, MAX_TENSORS), columns = 0;
  TwSize cell = {0};
  for (int across = 1; across <= count; across++) {
    int down = (count + across - 1) / across;
    TwSize size = {floor((room.width + GAP) / across) - GAP, floor(room.height / down) - 4};
    if (MIN(size.width, size.height - LABEL_HEIGHT) >
        MAX(MIN(cell.width, cell.height - LABEL_HEIGHT), 6)) {
      cell = size;
      columns = across;
    }
  }
  for (int i = 0; columns > 0 && i < count; i++) {
    int row = i / columns;
    add_tensor(picture, &picture->now.at[i],
               (TwRect){room.x + i % columns * (cell.width + GAP), room.y + row * (cell.height + 4),
                        cell.width, cell.height});
  }
}

/* The bytes against the caches, on a logarithmic scale. */
static void add_meter(Picture *picture, double bytes, double width) {
  const TwLayout *layout = picture->layout;
  const TwTheme *theme = layout->theme;
  const int64_t *caches = layout->machine->cache_bytes;
  double unit =
      width / log2(8 * (double)MAX(caches[TW_CACHE_LEVELS - 1], caches[1]) / SMALLEST_BYTES);
  int level = tw_machine_find_level(layout->machine, bytes);
  TwItem bar = {.box = {0, 0, width, 6},
                .look = {.is_filled = true, .fill = theme->line, .radius = 3}};
  tw_scene_add(picture->scene, NULL, bar);
  bar.box.width = CLAMP(round(log2(MAX(bytes, 1) / SMALLEST_BYTES) * unit), 6, width);
  bar.look.fill = level == 0 ? theme->good : level == 1 ? theme->accent : theme->tail;
  tw_scene_add(picture->scene, NULL, bar);
  for (int i = 0; i < TW_CACHE_LEVELS && caches[i] > 0; i++) {
    double x = round(log2((double)caches[i] / SMALLEST_BYTES) * unit);
    tw_scene_add(picture->scene, NULL,
                 (TwItem){.box = {x, 0, 1, 18}, .look = {.is_filled = true, .fill = theme->muted}});
    TwText name = {.text = tw_arena_printf(picture->scene->arena, "L%d", i + 1),
                   .font = i == level ? TW_FONT_LABEL : TW_FONT_SMALL};
    TwItem label = tw_layout_label(layout, name, i == level ? theme->text : theme->muted, x, 15);
    label.box.x -= label.box.width + 4;
    tw_scene_add(picture->scene, NULL, label);
  }
}

TwScene *tw_layout_footprint(const TwLayout *layout, const TwLoopInsight *loop, double fraction,
                             TwSize size) {
  const TwInsight *insight = layout->insight;
  Picture picture = {.layout = layout, .scene = tw_layout_begin_scene(layout)};
  TwArena *arena = picture.scene->arena;
  TwPosition position = tw_insight_seek(arena, insight, loop, fraction).position;
  picture.now = tw_insight_list_regions(arena, insight, loop, position);
  picture.first = tw_insight_list_regions(arena, insight, loop,
                                          tw_insight_seek(arena, insight, loop, 0).position);
  if (loop) {
    TwLoopInsight outside = {.scope = loop->scope->outer};
    picture.around = tw_insight_list_regions(
        arena, insight, loop, tw_insight_seek(arena, insight, &outside, fraction).position);
  }
  add_meter(&picture, tw_insight_measure(arena, insight, loop, position).bytes, size.width);
  add_tensors(&picture, (TwRect){0, METER_HEIGHT, size.width, size.height - METER_HEIGHT});
  picture.scene->size = size;
  return picture.scene;
}

char *tw_describe_position(TwPosition position) {
  GString *text = g_string_new(NULL);
  for (const TwScope *scope = position.scope; scope; scope = scope->outer)
    for (int i = 0; scope->stmt->kind == TW_STMT_FOR && i < position.vars.count; i++)
      if (position.vars.at[i].var == scope->var) {
        g_autofree char *value =
            g_strdup_printf("%s = %lld%s", scope->var->name,
                            (long long)position.vars.at[i].range.low, text->len > 0 ? ", " : "");
        g_string_prepend(text, value);
      }
  return g_string_free(text, FALSE);
}
