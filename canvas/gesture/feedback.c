#include "canvas/gesture/feedback.h"

#include "canvas/scene/paint.h"
#include "core/ir/attributes.h"

#include <math.h>

enum {
  GHOST_WIDTH = 150,
  GHOST_HEIGHT = 22,
  SCALE_HEIGHT = 30,
  SCALE_MARGIN = 18,
  ARROW_HEAD = 11,
  ARROW_BEND = 30
};

static void paint_halo(const TwBrush *brush, const TwItem *item, TwColor color) {
  bool is_row =
      item->kind == TW_ITEM_LOOP || item->kind == TW_ITEM_STATEMENT || item->kind == TW_ITEM_STAGE;
  double room = is_row ? 1 : 3;
  tw_paint_outline(brush->cr, tw_rect_grow(item->box, room, item->kind == TW_ITEM_READ ? 1 : room),
                   item->look.radius + room, color, item->kind == TW_ITEM_LOOP ? 2.5 : 2, false);
}

static bool is_selected(const TwItem *item, const char *name, const char *loop) {
  if (loop)
    return item->kind == TW_ITEM_LOOP && g_strcmp0(item->stage, name) == 0 &&
           g_str_equal(item->loop, loop);
  if (item->kind == TW_ITEM_STATEMENT) { /* unless its stage's row stands for it */
    const TwItem *row = tw_item_enclosing(item, TW_ITEM_STAGE);
    return g_strcmp0(item->stage, name) == 0 && !(row && g_str_equal(row->stage, name));
  }
  if (item->kind == TW_ITEM_STAGE)
    return g_str_equal(item->stage, name);
  return (item->kind == TW_ITEM_NODE || item->kind == TW_ITEM_READ ||
          item->kind == TW_ITEM_BUFFER) &&
         g_str_equal(item->tensor, name);
}

void tw_paint_selection(const TwBrush *brush, const TwScene *scene, const char *name,
                        const char *loop) {
  for (int i = 0; name && i < scene->items.count; i++) {
    const TwItem *item = scene->items.at[i];
    if (is_selected(item, name, loop))
      paint_halo(brush, item, loop ? item->look.ink : brush->theme->accent);
  }
}

void tw_paint_selected_stages(const TwBrush *brush, const TwScene *scene, TwStrings stages) {
  for (int i = 0; i < scene->items.count; i++) {
    const TwItem *item = scene->items.at[i];
    if ((item->kind != TW_ITEM_STAGE && item->kind != TW_ITEM_NODE) || !item->stage ||
        !tw_strings_contain(stages, item->stage))
      continue;
    tw_paint_fill(brush->cr, tw_item_get_face(item), item->look.radius, brush->theme->accent, 0.12);
    paint_halo(brush, item, brush->theme->accent);
  }
}

/* The loops that an intrinsic is being chosen for. */
static void paint_region(const TwBrush *brush, const TwItem *loop) {
  TwRect box = tw_rect_grow(loop->box, 3, 3);
  tw_paint_fill(brush->cr, box, 11, brush->theme->intrinsic, 0.09);
  tw_paint_outline(brush->cr, box, 11, brush->theme->intrinsic, 2, true);
}

static void paint_centered(const TwBrush *brush, TwText text, TwPoint center, TwColor color) {
  double width = tw_text_measure(brush->typesetter, text).width;
  tw_text_draw(brush->typesetter, brush->cr, text, center.x - width / 2, center.y, color);
}

static bool is_refused(const TwDropTarget *target) {
  return target->tryout && !target->tryout->schedule;
}

static bool is_lit(const TwDropTarget *target) {
  return target->move.act != TW_ACT_EDIT || (target->tryout && target->tryout->schedule);
}

/* The part of a row that leaves its name and its arrow in view. A preview may have indented it. */
static TwRect find_room_for_slices(const TwScene *shown, const TwItem *target) {
  const TwItem *item = tw_scene_find_named(shown, target->name);
  if (!item)
    return target->box;
  const TwItem *name = item->kind == TW_ITEM_STAGE ? shown->items.at[item->index + 1]
                       : item->loop
                           ? tw_scene_find(shown, TW_ITEM_NAME, item->stage, item->loop, NULL)
                           : NULL;
  double left = name ? name->box.x + name->box.width + 6 : item->box.x + 90;
  double right = item->box.x + item->box.width - (item->kind == TW_ITEM_STAGE ? TW_ARROW_ROOM : 0);
  return (TwRect){left, item->box.y, right - left, item->box.height};
}

/* A slice is a button with its choice. */
static void paint_slice(const TwBrush *brush, const TwDrag *drag, const TwScene *shown,
                        const TwDropTarget *target, TwColor color) {
  const TwItem *item = target->move.item;
  TwRect box = target->zone, room = find_room_for_slices(shown, item);
  double right = MIN(box.x + box.width, room.x + room.width);
  double left = MIN(MAX(box.x, room.x), right - 24);
  box = (TwRect){left, box.y + 2, right - left - 2, box.height - 4};
  TwColor behind = item->look.is_filled ? item->look.fill : brush->theme->background;
  tw_paint_fill(brush->cr, (TwRect){box.x - 2, box.y + 2, box.width + 2, box.height - 4}, 0, behind,
                1);
  box = tw_rect_grow(box, -1, -1);
  bool is_hovered = target == drag->hovered;
  if (!is_hovered && !is_lit(target))
    color = tw_color_mix(behind, brush->theme->muted, 0.55);
  tw_paint_fill(brush->cr, box, 6,
                is_hovered ? color : tw_color_mix(brush->theme->surface, color, 0.1), 1);
  if (!is_hovered && is_lit(target))
    tw_paint_outline(brush->cr, box, 6, color, 1, false);
  paint_centered(brush, (TwText){target->move.choice, TW_FONT_LABEL, box.width - 6, false},
                 tw_rect_center(box), is_hovered ? brush->theme->surface : color);
}

static void paint_target(const TwBrush *brush, const TwDrag *drag, const TwScene *shown,
                         const TwDropTarget *target) {
  const TwItem *item = target->move.item;
  bool is_hovered = target == drag->hovered;
  TwColor color = is_hovered && is_refused(target) ? brush->theme->error : brush->theme->accent;
  if (target->is_shared) {
    paint_slice(brush, drag, shown, target, color);
  } else if (item->kind == TW_ITEM_NAME) {
    if (is_hovered || is_lit(target))
      tw_paint_outline(brush->cr, tw_rect_grow(item->box, 4, 1), 6, color, is_hovered ? 2 : 1,
                       !is_hovered);
  } else if (is_hovered || (is_lit(target) && item->kind != TW_ITEM_NODE)) { /* its row is lit */
    double room = item->kind == TW_ITEM_READ || item->kind == TW_ITEM_WRITE ? 3
                  : item->kind == TW_ITEM_STAGE || item->kind == TW_ITEM_MEMORY || item->is_rowless
                      ? 0
                      : -2;
    TwRect box = tw_rect_grow(target->zone, room, room);
    tw_paint_fill(brush->cr, box, item->look.radius + room, color, is_hovered ? 0.2 : 0.1);
    tw_paint_outline(brush->cr, box, item->look.radius + room, color, is_hovered ? 2.5 : 1.5,
                     !is_hovered);
  }
}

static double locate_stop(const TwDropTarget *stop) {
  return round(tw_rect_center(stop->zone).x);
}

static TwRect place_strip(const TwDrag *drag) {
  double first = locate_stop(drag->targets.at[0]);
  double last = locate_stop(drag->targets.at[drag->targets.count - 1]);
  double knob = drag->hovered ? locate_stop(drag->hovered) : first;
  double left = MIN(MIN(first, last), knob), right = MAX(MAX(first, last), knob);
  return (TwRect){left - SCALE_MARGIN, drag->targets.at[0]->zone.y - SCALE_HEIGHT - 5,
                  right - left + 2 * SCALE_MARGIN, SCALE_HEIGHT};
}

TwRect tw_measure_scale(const TwDrag *drag) {
  return tw_rect_grow(place_strip(drag), SCALE_MARGIN, SCALE_HEIGHT);
}

/* Powers of two get their numbers first, and the others where there is still room. */
static void paint_numbers(const TwBrush *brush, const TwDrag *drag, TwRect knob) {
  g_autofree TwRect *taken = g_new(TwRect, drag->targets.count + 1);
  int count = 0;
  taken[count++] = knob;
  for (int wants_power = 1; wants_power >= 0; wants_power--)
    for (int i = 0; i < drag->targets.count; i++) {
      const TwDropTarget *stop = drag->targets.at[i];
      if (stop->is_crowded || ((stop->move.factor & (stop->move.factor - 1)) == 0) != wants_power)
        continue;
      TwText number = {.text = stop->move.choice, .font = TW_FONT_SMALL};
      double width = tw_text_measure(brush->typesetter, number).width + 6;
      TwRect box = {locate_stop(stop) - width / 2, knob.y, width, knob.height};
      bool is_free = true;
      for (int j = 0; j < count; j++)
        is_free &= !tw_rect_meets(box, taken[j]);
      if (!is_free)
        continue;
      taken[count++] = box;
      paint_centered(brush, number, tw_rect_center(box), brush->theme->muted);
    }
}

/* A strip above the ruler, with a tick for each stop, and a knob that reaches down to the cut. */
void tw_paint_scale(const TwBrush *brush, const TwDrag *drag) {
  const TwTheme *theme = brush->theme;
  TwRect strip = place_strip(drag), knob = {strip.x, strip.y + 3, 0, 18};
  tw_paint_fill(brush->cr, strip, 7, theme->surface, 1);
  tw_paint_outline(brush->cr, strip, 7, theme->line, 1, false);
  for (int i = 0; i < drag->targets.count; i++) {
    const TwDropTarget *stop = drag->targets.at[i];
    if (!stop->is_crowded)
      tw_paint_fill(brush->cr, (TwRect){locate_stop(stop), strip.y + strip.height - 7, 1, 6}, 0,
                    is_refused(stop) ? theme->error : theme->muted, 1);
  }
  if (drag->hovered) {
    TwColor color = is_refused(drag->hovered) ? theme->error : theme->accent;
    TwText number = {.text = drag->hovered->move.choice, .font = TW_FONT_LABEL};
    double x = locate_stop(drag->hovered), length = SCALE_HEIGHT + drag->hovered->zone.height - 4;
    knob.width = MAX(tw_text_measure(brush->typesetter, number).width + 10, 20);
    knob.x = x - knob.width / 2;
    tw_paint_fill(brush->cr, (TwRect){x - 1, strip.y + 12, 2, length}, 1, color, 1);
    tw_paint_fill(brush->cr, knob, 9, color, 1);
    paint_centered(brush, number, tw_rect_center(knob), theme->surface);
  }
  paint_numbers(brush, drag, knob);
}

void tw_paint_targets(const TwBrush *brush, const TwDrag *drag, const TwScene *preview) {
  if (tw_drag_has_scale(drag))
    return;
  if (drag->hovered && drag->hovered->move.act == TW_ACT_OFFER)
    paint_region(brush, drag->hovered->move.item);
  double left, top, right, bottom;
  cairo_clip_extents(brush->cr, &left, &top, &right, &bottom);
  for (int i = 0; drag->gesture != TW_GESTURE_BAND && i < drag->targets.count; i++) {
    const TwDropTarget *target = drag->targets.at[i];
    bool is_in_place = !preview || (drag->hovered && !drag->hovered->move.edit.intrinsic &&
                                    target->move.item == drag->hovered->move.item);
    if (is_in_place && tw_rect_meets(target->zone, (TwRect){left, top, right - left, bottom - top}))
      paint_target(brush, drag, preview ? preview : drag->list.scene, target);
  }
}

TwRect tw_measure_carried(TwPoint origin, TwPoint pointer) {
  return tw_rect_grow(tw_rect_between(origin, pointer), GHOST_WIDTH + 24, 2 * GHOST_HEIGHT);
}

static TwColor color_of(const TwTheme *theme, const TwItem *source) {
  switch (source->kind) {
  case TW_ITEM_TOOL: return theme->accent;
  case TW_ITEM_INTRINSIC: return theme->intrinsic;
  case TW_ITEM_GRIP:
  case TW_ITEM_NAME: return source->parent->look.ink;
  case TW_ITEM_NODE: return source->look.stroke;
  case TW_ITEM_BUFFER: return source->look.ink;
  case TW_ITEM_STAGE:
  case TW_ITEM_STATEMENT: return source->look.ink;
  default: return source->look.fill;
  }
}

static void paint_tether(cairo_t *cr, TwPoint origin, TwPoint pointer, TwColor color) {
  double middle = (origin.y + pointer.y) / 2;
  cairo_save(cr);
  cairo_move_to(cr, origin.x, origin.y);
  cairo_curve_to(cr, origin.x, middle, pointer.x, middle, pointer.x, pointer.y);
  tw_paint_set_color(cr, color, 0.8);
  cairo_set_dash(cr, (const double[]){3, 4}, 2, 0);
  cairo_set_line_width(cr, 2);
  cairo_stroke(cr);
  cairo_restore(cr);
}

void tw_paint_carried(const TwBrush *brush, const TwDrag *drag, TwPoint origin, TwPoint pointer) {
  const TwItem *source = drag->source;
  if (!source) {
    TwRect band = tw_rect_grow(tw_rect_between(origin, pointer), 1, 1);
    tw_paint_fill(brush->cr, band, 4, brush->theme->intrinsic, 0.08);
    tw_paint_outline(brush->cr, band, 4, brush->theme->intrinsic, 1, false);
    return;
  }
  const char *words = drag->gesture == TW_GESTURE_TOOL ? source->text.text
                      : source->loop                   ? source->loop
                      : source->tensor                 ? source->tensor
                                                       : source->stage;
  TwStrings together = drag->list.selected;
  g_autofree char *several = NULL;
  if (drag->gesture == TW_GESTURE_STAGE && tw_strings_contain(together, source->stage))
    words = several = g_strdup_printf(_("%d stages"), together.count);
  TwText text = {words, source->kind == TW_ITEM_TOOL ? TW_FONT_LABEL : TW_FONT_CHIP,
                 GHOST_WIDTH - 20, false};
  TwColor color = color_of(brush->theme, source);
  double width = MAX(tw_text_measure(brush->typesetter, text).width + 20, 34);
  /* Below the pointer, so that it hides neither the choice nor the name under it. */
  TwRect box = {round(pointer.x) + 12, round(pointer.y) + 13, width, GHOST_HEIGHT};
  if (drag->gesture != TW_GESTURE_REORDER && drag->gesture != TW_GESTURE_TOOL)
    paint_tether(brush->cr, origin, pointer, color);
  tw_paint_fill(brush->cr, tw_rect_grow(box, 1.5, 1.5), GHOST_HEIGHT, brush->theme->surface, 1);
  tw_paint_fill(brush->cr, box, GHOST_HEIGHT, color, 1);
  paint_centered(brush, text, tw_rect_center(box), brush->theme->surface);
}

static void paint_ring(const TwBrush *brush, TwRect box) {
  TwColor color = brush->theme->accent;
  double radius = box.width < 8 * box.height ? box.height / 2 : 8;
  tw_paint_outline(brush->cr, tw_rect_grow(box, 7, 7), radius + 7,
                   tw_color_mix(brush->theme->background, color, 0.3), 4, false);
  tw_paint_outline(brush->cr, tw_rect_grow(box, 4, 4), radius + 4, color, 2.5, false);
}

/* It lands on the near side of `to`, at a slant if that is wide enough. */
static void paint_arrow(const TwBrush *brush, TwRect from, TwRect to) {
  cairo_t *cr = brush->cr;
  TwPoint a = tw_rect_center(from), b = tw_rect_center(to);
  double down = b.y > a.y ? 1 : -1, margin = MIN(to.width / 2, 120);
  bool is_level = fabs(b.y - a.y) < (from.height + to.height) / 2 + 2 * ARROW_HEAD;
  double leaving = is_level ? -down : down; /* with no room between them, it goes round */
  b.x = CLAMP(a.x + (a.x < b.x ? 70 : -70), to.x + margin, to.x + to.width - margin);
  a.y += leaving * (from.height / 2 + 4);
  b.y -= down * (to.height / 2 + 4);
  double base = b.y - down * ARROW_HEAD, bend = is_level ? ARROW_BEND : fabs(base - a.y) / 2;
  for (int is_core = 0; is_core < 2; is_core++) { /* a rim sets it off from the text under it */
    tw_paint_set_color(cr, is_core ? brush->theme->accent : brush->theme->surface, 1);
    cairo_set_line_width(cr, is_core ? 3 : 6);
    cairo_move_to(cr, a.x, a.y);
    cairo_curve_to(cr, a.x, a.y + leaving * bend, b.x, base - down * bend, b.x, base);
    cairo_stroke(cr);
  }
  cairo_move_to(cr, b.x, b.y);
  cairo_line_to(cr, b.x - ARROW_HEAD * 0.65, base);
  cairo_line_to(cr, b.x + ARROW_HEAD * 0.65, base);
  cairo_fill(cr);
}

void tw_paint_signpost(const TwBrush *brush, TwRect from, const TwRect *to) {
  paint_ring(brush, from);
  if (!to)
    return;
  paint_ring(brush, *to);
  paint_arrow(brush, from, *to);
}

TwRect tw_measure_signpost(TwRect from, TwRect to) {
  TwPoint low = {MIN(from.x, to.x), MIN(from.y, to.y)};
  TwPoint high = {MAX(from.x + from.width, to.x + to.width),
                  MAX(from.y + from.height, to.y + to.height)};
  return tw_rect_grow(tw_rect_between(low, high), ARROW_HEAD, ARROW_HEAD + ARROW_BEND);
}
