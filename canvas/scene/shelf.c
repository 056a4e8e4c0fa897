/* A card has a gauge of the whole capacity, and under it a map of the part in use. Buffers are
 * often tiny beside their memory or each other, so the map keeps only the order of addresses: each
 * stretch between two ends of buffers gets a least width, and the rest is shared by size. Buffers
 * that have addresses in common lie one above the other.
 *
 *   A 0..1024, B 1024..1280, C 0..512   gives   [    A    ][ B ]
 *                                               [ C  ]           */
#include "canvas/scene/shelf.h"

#include "canvas/scene/figures.h"
#include "canvas/scene/touch-marks.h"
#include "core/advice/equipment.h"
#include "core/device/layout.h"

#include <math.h>

enum {
  GAP = 6,
  PADDING = 7,
  TITLE_HEIGHT = 21,
  MAP_HEIGHT = 24,
  CARD_HEIGHT = TITLE_HEIGHT + MAP_HEIGHT + 5,
  ORDINARY_WIDTH = 70,
  LEAST_CARD_WIDTH = 200,
  GAUGE_HEIGHT = 6,
  LEAST_GAUGE_WIDTH = 20,
  STRETCH_WIDTH = 44,
  LEAST_LANE_FOR_TAG = 16,
  LEAST_LANE_FOR_TEXT = 11,
};

typedef struct {
  const TwStmt *alloc;
  double start, end; /* in bytes */
  int lane;
} Segment;

typedef struct {
  const TwLayout *layout;
  const TwOverview *overview;
  TwScene *scene;
  const TwMemory *memory;
  TwOccupancy use;
  TwItem *item;
  TW_LIST(Segment) segments; /* by their starts */
  TW_LIST(double) ends;      /* of all segments, each once */
  double end;                /* the highest of those */
  int lanes;
} MemoryCard;

static int compare_segments(const void *a, const void *b, void *unused) {
  double first = ((const Segment *)a)->start, second = ((const Segment *)b)->start;
  return (first > second) - (first < second);
}

static void add_end(MemoryCard *card, double address) {
  for (int i = 0; i < card->ends.count; i++)
    if (card->ends.at[i] == address)
      return;
  tw_append(card->scene->arena, &card->ends, address);
}

static bool share_addresses(const Segment *a, const Segment *b) {
  return a != b && a->start < b->end && b->start < a->end;
}

static bool is_lane_taken(const MemoryCard *card, const Segment *segment) {
  for (const Segment *other = card->segments.at; other < segment; other++)
    if (other->lane == segment->lane && share_addresses(other, segment))
      return true;
  return false;
}

/* With no capacity, buffers have no addresses yet, and are shown side by side. */
static void list_segments(MemoryCard *card) {
  for (int i = 0; i < card->use.buffers.count; i++) {
    const TwStmt *alloc = card->use.buffers.at[i].alloc;
    bool has_offset = tw_buffer_has_offset(alloc->alloc.buffer);
    double start = has_offset ? (double)alloc->alloc.offset : card->end;
    double end = start + (has_offset ? (double)alloc->alloc.bytes
                                     : tw_layout_count_bytes(card->layout, alloc->alloc.buffer));
    tw_append(card->scene->arena, &card->segments, (Segment){alloc, start, .end = end});
    card->end = MAX(card->end, end);
    add_end(card, start);
    add_end(card, end);
  }
  g_qsort_with_data(card->segments.at, card->segments.count, sizeof(Segment), compare_segments,
                    NULL);
  for (int i = 0; i < card->segments.count; i++) {
    Segment *segment = &card->segments.at[i];
    while (is_lane_taken(card, segment))
      segment->lane++;
    card->lanes = MAX(card->lanes, segment->lane + 1);
  }
}

static double locate(const MemoryCard *card, TwRect map, double address) {
  int stretches = MAX(card->ends.count - 1, 1), before = 0;
  for (int i = 0; i < card->ends.count; i++)
    before += card->ends.at[i] < address;
  double least = MIN(STRETCH_WIDTH, map.width / stretches);
  return round(map.x + before * least +
               (map.width - stretches * least) * address / MAX(card->end, 1));
}

static const char *describe_segment(const MemoryCard *card, const Segment *segment) {
  TwArena *arena = card->scene->arena;
  const TwTensor *buffer = segment->alloc->alloc.buffer;
  g_autofree char *shape = tw_describe_shape(card->layout, buffer);
  g_autofree char *size = tw_describe_bytes(segment->end - segment->start);
  g_autoptr(GString) text = g_string_new(NULL);
  g_string_printf(text, "%s: %s · %s", buffer->name, shape, size);
  if (card->memory->capacity > 0)
    g_string_append_printf(text, _(" from byte %.0f"), segment->start);
  if (segment->end - segment->start > tw_layout_count_bytes(card->layout, buffer))
    g_string_append_printf(text, "\n%s", _("It has room for the largest sizes allowed, aligned."));
  TwStrings sharers = {0};
  for (int i = 0; i < card->segments.count; i++)
    if (share_addresses(&card->segments.at[i], segment))
      tw_append(arena, &sharers, card->segments.at[i].alloc->alloc.buffer->name);
  g_autofree char *names = tw_join_names(sharers, G_MAXINT);
  if (sharers.count > 0)
    g_string_append_printf(g_string_append_c(text, '\n'),
                           _("It takes turns with %s at these addresses."), names);
  return tw_arena_strdup(arena, text->str);
}

static void add_segment(MemoryCard *card, TwRect map, const Segment *segment) {
  const TwLayout *layout = card->layout;
  TwArena *arena = card->scene->arena;
  const TwTensor *buffer = segment->alloc->alloc.buffer;
  const TwStageInfo *stage = tw_schedule_find_stage(layout->schedule, buffer->name);
  double left = locate(card, map, segment->start), pitch = map.height / card->lanes;
  TwRect box = {left, map.y + segment->lane * pitch,
                MAX(locate(card, map, segment->end) - left - 1, 0.5), pitch - (pitch > 3)};
  TwColor color = tw_layout_color(layout, buffer);
  bool is_touched = tw_touches_have_buffer(card->overview->touches, buffer);
  TwItem item = {.kind = TW_ITEM_BUFFER,
                 .box = box,
                 .look = tw_look_bordered(tw_layout_tint(layout, color, 0.12),
                                          is_touched ? layout->theme->error : color,
                                          is_touched ? 2 : 1, 3),
                 .stage = stage ? stage->name : NULL,
                 .tensor = buffer->name,
                 .step = stage ? stage->step : 0,
                 .name = tw_arena_printf(arena, _("segment %s"), buffer->name),
                 .tip = describe_segment(card, segment)};
  item.look.ink = color;
  item.look.is_dashed = item.step > layout->settled_steps;
  TwText name = {.text = buffer->name,
                 .font = box.height >= LEAST_LANE_FOR_TAG ? TW_FONT_TAG : TW_FONT_TICK};
  double width = tw_text_measure(layout->typesetter, name).width;
  if (box.height >= LEAST_LANE_FOR_TEXT && width + 2 <= box.width) {
    item.text = name;
    item.look.padding = (box.width - width) / 2;
  }
  tw_scene_add(card->scene, card->item, item);
}

/* The most that is alive at once. */
static double get_peak(const MemoryCard *card) {
  return card->use.peak >= 0 ? (double)card->use.peak : card->end;
}

static void add_gauge(MemoryCard *card, TwRect box) {
  const TwTheme *theme = card->layout->theme;
  TwItem bar = {.box = box,
                .look = {.is_filled = true,
                         .fill = tw_color_mix(card->item->look.fill, theme->text, 0.14),
                         .radius = GAUGE_HEIGHT / 2.0}};
  const TwItem *track = tw_scene_add(card->scene, card->item, bar);
  bar.box.width = ceil(box.width * MIN(get_peak(card) / (double)card->memory->capacity, 1));
  bar.look.fill = tw_color_mix(card->item->look.fill, theme->text, 0.8);
  if (bar.box.width > 0)
    tw_scene_add(card->scene, track, bar);
}

static const char *describe_fullness(const MemoryCard *card) {
  g_autofree char *used = tw_describe_bytes(get_peak(card));
  g_autofree char *capacity = tw_describe_bytes((double)card->memory->capacity);
  return card->memory->capacity > 0
             ? tw_arena_printf(card->scene->arena, _("%s of %s"), used, capacity)
             : tw_arena_printf(card->scene->arena, _("%s, no limit"), used);
}

static TwRect add_words(MemoryCard *card, TwText text, TwColor ink, double middle, bool is_right) {
  TwRect box = tw_rect_grow(card->item->box, -PADDING, 0);
  TwItem label = tw_layout_label(card->layout, text, ink, box.x, box.y + middle);
  label.box.x += is_right ? box.width - label.box.width : 0;
  return tw_scene_add(card->scene, card->item, label)->box;
}

static void fill_card(MemoryCard *card) {
  const TwTheme *theme = card->layout->theme;
  TwRect box = card->item->box;
  double middle = TITLE_HEIGHT / 2.0 + 1, room = box.width - 2 * PADDING;
  list_segments(card);
  const char *fullness = describe_fullness(card);
  TwRect figure =
      add_words(card, (TwText){.text = fullness, .font = TW_FONT_SMALL}, theme->text, middle, true);
  TwText title = {card->memory->name, TW_FONT_LABEL, MAX(room - figure.width - GAP, 1), false};
  TwRect name = add_words(card, title, theme->text, middle, false);
  TwRect gauge = {name.x + name.width + GAP, round(box.y + middle - GAUGE_HEIGHT / 2.0),
                  room - name.width - figure.width - 2 * GAP, GAUGE_HEIGHT};
  if (card->memory->capacity > 0 && gauge.width >= LEAST_GAUGE_WIDTH)
    add_gauge(card, gauge);
  TwRect map = {box.x + PADDING, box.y + TITLE_HEIGHT + 1, room, MAP_HEIGHT};
  for (int i = 0; i < card->segments.count; i++)
    add_segment(card, map, &card->segments.at[i]);
  bool invites = !card->layout->is_static && !card->layout->is_read_only;
  if (card->segments.count == 0)
    add_words(card,
              (TwText){invites ? _("Drag a tensor or a buffer here") : _("empty"), TW_FONT_SMALL,
                       room, false},
              theme->muted, TITLE_HEIGHT + MAP_HEIGHT / 2.0 + 1, false);
  card->item->tip =
      tw_arena_printf(card->scene->arena, _("%s, when it is fullest.%s%s"), fullness,
                      card->memory->is_device ? "\n" : "",
                      card->memory->is_device ? _("Only intrinsics may touch this memory.") : "");
}

static void fill_ordinary_card(MemoryCard *card) {
  const TwTheme *theme = card->layout->theme;
  double room = ORDINARY_WIDTH - 2 * PADDING;
  add_words(card, (TwText){tw_memory_spell(NULL), TW_FONT_LABEL, room, false}, theme->text,
            TITLE_HEIGHT / 2.0 + 1, false);
  add_words(card, (TwText){_("ordinary"), TW_FONT_SMALL, room, false}, theme->muted,
            TITLE_HEIGHT + MAP_HEIGHT / 2.0 + 1, false);
  card->item->tip = _("Ordinary memory, which holds the inputs, the outputs and all other buffers");
}

static void add_card(MemoryCard card, TwRect box) {
  const TwTheme *theme = card.layout->theme;
  TwColor ground = tw_layout_ground(card.layout, card.memory, theme->surface);
  card.item = tw_scene_add(
      card.scene, NULL,
      (TwItem){.kind = TW_ITEM_MEMORY,
               .box = box,
               .look = tw_look_bordered(ground, tw_color_mix(ground, theme->text, 0.22), 1, 7),
               .memory = card.memory,
               .name = tw_arena_printf(card.scene->arena, _("memory %s"),
                                       tw_memory_spell(card.memory))});
  card.item->look.ink = theme->text;
  if (card.memory)
    fill_card(&card);
  else
    fill_ordinary_card(&card);
}

static TwOccupancy find_use(TwOccupancies uses, const TwMemory *memory) {
  for (int i = 0; i < uses.count; i++)
    if (uses.at[i].memory == memory)
      return uses.at[i];
  return (TwOccupancy){.memory = memory};
}

double tw_layout_shelf(const TwLayout *layout, const TwOverview *overview, TwScene *scene,
                       TwRect room) {
  const TwProgram *program = tw_schedule_get_program(layout->schedule);
  int count = program->memories.count;
  if (count == 0)
    return 0;
  double top = room.y + TW_SHELF_MARGIN, left = room.x + ORDINARY_WIDTH + GAP;
  double width = room.width - ORDINARY_WIDTH;
  int columns = CLAMP((int)(width / (LEAST_CARD_WIDTH + GAP)), 1, count);
  int rows = (count + columns - 1) / columns;
  double pitch = floor(width / columns), height = rows * (CARD_HEIGHT + GAP) - GAP;
  TwOccupancies uses = tw_list_occupancies(scene->arena, tw_schedule_get_func(layout->schedule));
  MemoryCard card = {layout, overview, .scene = scene};
  add_card(card, (TwRect){room.x, top, ORDINARY_WIDTH, height});
  for (int i = 0; i < count; i++) {
    int row = i / columns;
    card.memory = program->memories.at[i];
    card.use = find_use(uses, card.memory);
    add_card(card, (TwRect){left + i % columns * pitch, top + row * (CARD_HEIGHT + GAP),
                            pitch - GAP, CARD_HEIGHT});
  }
  return TW_SHELF_MARGIN + height + 1;
}
