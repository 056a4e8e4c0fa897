#include "canvas/scene/paint.h"

#include "canvas/scene/arrows.h"
#include "canvas/scene/distant.h"
#include "canvas/scene/ruler.h"

#include <math.h>

/* Below this scale text is unreadable, and costs most of a frame. */
static const double MIN_SCALE_FOR_DETAIL = 0.7;

enum { SPINE_WIDTH = 5, TAIL_WIDTH = 8, CUT_REACH = 4, TICK_GAP = 4, MAX_TICKED = 1024 };

void tw_paint_set_color(cairo_t *cr, TwColor color, double alpha) {
  cairo_set_source_rgba(cr, color.red, color.green, color.blue, alpha);
}

static void trace_box(cairo_t *cr, TwRect box, double radius) {
  double r = MAX(MIN(radius, MIN(box.width, box.height) / 2), 0);
  double right = box.x + box.width, bottom = box.y + box.height;
  cairo_new_sub_path(cr);
  cairo_arc(cr, right - r, box.y + r, r, -G_PI_2, 0);
  cairo_arc(cr, right - r, bottom - r, r, 0, G_PI_2);
  cairo_arc(cr, box.x + r, bottom - r, r, G_PI_2, G_PI);
  cairo_arc(cr, box.x + r, box.y + r, r, G_PI, 3 * G_PI_2);
  cairo_close_path(cr);
}

void tw_paint_fill(cairo_t *cr, TwRect box, double radius, TwColor color, double alpha) {
  trace_box(cr, box, radius);
  tw_paint_set_color(cr, color, alpha);
  cairo_fill(cr);
}

void tw_paint_outline(cairo_t *cr, TwRect box, double radius, TwColor color, double width,
                      bool is_dashed) {
  trace_box(cr, tw_rect_grow(box, -width / 2, -width / 2), radius - width / 2);
  tw_paint_set_color(cr, color, 1);
  cairo_set_line_width(cr, width);
  cairo_set_dash(cr, (const double[]){6, 4}, is_dashed ? 2 : 0, 0);
  cairo_stroke(cr);
  cairo_set_dash(cr, NULL, 0, 0);
}

/* Marks a short tile. */
static void paint_hatching(cairo_t *cr, TwRect box, TwColor color) {
  cairo_save(cr);
  cairo_rectangle(cr, box.x, box.y, box.width, box.height);
  cairo_clip(cr);
  tw_paint_set_color(cr, color, 0.18);
  cairo_paint(cr);
  for (int offset = 0; offset < box.width + box.height; offset += 4) {
    cairo_move_to(cr, box.x + offset, box.y);
    cairo_rel_line_to(cr, -box.height, box.height);
  }
  tw_paint_set_color(cr, color, 1);
  cairo_set_line_width(cr, 1.2);
  cairo_stroke(cr);
  cairo_restore(cr);
}

static bool is_ticked(int64_t iteration) {
  return iteration <= 8 || iteration == 12 || (iteration & (iteration - 1)) == 0;
}

static bool is_numbered(int64_t iteration) {
  return iteration == 4 || iteration == 16 || iteration == 64;
}

/* A tick ends each of the first cells, and then each power of two. A number stands before its tick,
 * in place of the ticks that it would touch, so they are painted from the right. */
static void paint_cells(cairo_t *cr, TwTypesetter *typesetter, const TwItem *ruler) {
  TwRect inside = tw_rect_grow(ruler->box, -1, -1);
  TwRuler figures = ruler->ruler;
  TwColor fill = ruler->look.fill, stroke = ruler->look.stroke;
  double end = inside.x + inside.width;
  double cut = figures.tile > 0 ? round(tw_ruler_locate(ruler, (double)figures.tile)) : inside.x;
  cut = MIN(cut, end);
  tw_paint_fill(cr, (TwRect){inside.x, inside.y, cut - inside.x, inside.height}, 2, stroke, 0.3);
  bool is_short = figures.tile > 0 && figures.covered % figures.tile != 0;
  if (is_short) {
    double width = MIN(TAIL_WIDTH, inside.width);
    paint_hatching(cr, (TwRect){end - width, inside.y, width, inside.height}, ruler->look.ink);
    end -= width;
  }
  double free_end = end - 2;
  for (int64_t i = MAX_TICKED; i >= 1; i -= i > 16 ? i / 2 : 1) {
    double x = round(tw_ruler_locate(ruler, (double)i));
    if (!is_ticked(i) || x > (is_numbered(i) ? end - 2 : free_end))
      continue;
    free_end = x - TICK_GAP;
    cairo_rectangle(cr, x - 1, inside.y, 1, inside.height);
    tw_paint_set_color(cr, tw_color_mix(fill, stroke, 0.6), 1);
    cairo_fill(cr);
    if (!is_numbered(i))
      continue;
    char digits[24];
    g_snprintf(digits, sizeof digits, "%d", (int)i);
    TwText number = {.text = digits, .font = TW_FONT_TICK};
    double right = x - (x == cut ? CUT_REACH + 1 : 3);
    double left = right - tw_text_measure(typesetter, number).width;
    if (x != cut && left < cut + CUT_REACH && right > cut - CUT_REACH)
      continue;
    tw_text_draw(typesetter, cr, number, left, tw_rect_center(inside).y, ruler->parent->look.ink);
    free_end = left - 2;
  }
}

/* The stage's colour, down the left side. */
static void paint_spine(cairo_t *cr, const TwItem *stage) {
  TwRect box = stage->box;
  cairo_save(cr);
  cairo_rectangle(cr, box.x, box.y, SPINE_WIDTH, box.height);
  cairo_clip(cr);
  box.width = 2 * stage->look.radius + SPINE_WIDTH;
  tw_paint_fill(cr, box, stage->look.radius, stage->look.ink, 1);
  cairo_restore(cr);
}

static void paint_grip(cairo_t *cr, const TwItem *grip) {
  TwPoint center = tw_rect_center(grip->box);
  for (int row = -1; row <= 1; row++)
    for (int column = -1; column <= 1; column += 2)
      cairo_rectangle(cr, center.x + 2 * column - 1, center.y + 4 * row - 1, 2, 2);
  tw_paint_set_color(cr, grip->look.ink, 1);
  cairo_fill(cr);
}

static void paint_chevron(cairo_t *cr, TwPoint center, TwColor color, bool is_folded) {
  cairo_save(cr);
  cairo_translate(cr, center.x, center.y);
  cairo_rotate(cr, is_folded ? -G_PI_2 : 0);
  cairo_move_to(cr, -3.5, -1.75);
  cairo_line_to(cr, 0, 1.75);
  cairo_line_to(cr, 3.5, -1.75);
  tw_paint_set_color(cr, color, 0.85);
  cairo_set_line_width(cr, 1.5);
  cairo_set_line_cap(cr, CAIRO_LINE_CAP_ROUND);
  cairo_stroke(cr);
  cairo_restore(cr);
}

static void paint_edge(cairo_t *cr, const TwItem *edge) {
  const TwPoint *at = edge->curve.at;
  int last = edge->curve.count - 2;
  cairo_move_to(cr, at[0].x, at[0].y);
  for (int i = 1; i + 2 <= last; i += 3)
    cairo_curve_to(cr, at[i].x, at[i].y, at[i + 1].x, at[i + 1].y, at[i + 2].x, at[i + 2].y);
  tw_paint_set_color(cr, edge->look.ink, 1);
  cairo_set_line_width(cr, 1.4);
  cairo_set_dash(cr, (const double[]){6, 4}, edge->look.is_dashed ? 2 : 0, 0);
  cairo_stroke(cr);
  cairo_set_dash(cr, NULL, 0, 0);

  TwPoint wings[2];
  tw_edge_find_wings(edge, wings);
  cairo_move_to(cr, at[last + 1].x, at[last + 1].y);
  cairo_line_to(cr, wings[0].x, wings[0].y);
  cairo_line_to(cr, wings[1].x, wings[1].y);
  cairo_fill(cr);
}

/* Two fills cost less than a fill and a stroke. */
static void paint_box(cairo_t *cr, TwRect box, const TwLook *look) {
  double width = look->line_width;
  if (look->is_filled && width > 0 && !look->is_dashed) {
    tw_paint_fill(cr, box, look->radius, look->stroke, 1);
    tw_paint_fill(cr, tw_rect_grow(box, -width, -width), look->radius - width, look->fill, 1);
    return;
  }
  if (look->is_filled)
    tw_paint_fill(cr, box, look->radius, look->fill, 1);
  if (width > 0)
    tw_paint_outline(cr, box, look->radius, look->stroke, width, look->is_dashed);
}

static void paint_item(cairo_t *cr, TwTypesetter *typesetter, const TwItem *item) {
  TwPoint center = tw_rect_center(item->box);
  paint_box(cr, item->box, &item->look);
  if (item->text.text)
    tw_text_draw(typesetter, cr, item->text, item->box.x + item->look.padding, center.y,
                 item->look.ink);
  if (item->look.has_grip)
    paint_grip(cr, item);
  switch (item->kind) {
  case TW_ITEM_EDGE: paint_edge(cr, item); break;
  case TW_ITEM_RULER: paint_cells(cr, typesetter, item); break;
  case TW_ITEM_STAGE: paint_spine(cr, item); break;
  case TW_ITEM_FOLD: paint_chevron(cr, center, item->look.ink, item->is_folded); break;
  case TW_ITEM_MORE:
  case TW_ITEM_HEADING:
    center.x =
        item->box.x + item->box.width - (item->kind == TW_ITEM_MORE ? item->look.padding + 4 : 14);
    paint_chevron(cr, center, item->look.ink, item->is_folded);
    break;
  default: break;
  }
}

static double get_scale(cairo_t *cr) {
  double scale = 1, ignored = 0;
  cairo_user_to_device_distance(cr, &scale, &ignored);
  return scale;
}

void tw_paint_handles(cairo_t *cr, TwTypesetter *typesetter, const TwTheme *theme,
                      const TwScene *scene, const TwItem *hovered) {
  const TwItem *card = tw_item_enclosing(hovered, TW_ITEM_STATEMENT);
  card = card ? card : tw_item_enclosing(hovered, TW_ITEM_STAGE);
  if (!card || get_scale(cr) < MIN_SCALE_FOR_DETAIL ||
      (card->kind == TW_ITEM_STAGE && !card->is_folded))
    return;
  for (int i = card->index; i < card->end; i++) {
    const TwItem *item = scene->items.at[i];
    if (item->kind != TW_ITEM_READ && item->kind != TW_ITEM_WRITE)
      continue;
    bool is_solid = item == hovered;
    tw_paint_fill(cr, tw_rect_grow(item->box, item->look.padding > 0 ? 0 : 3, 0), 6,
                  tw_color_mix(theme->surface, item->look.fill, is_solid ? 1 : 0.16), 1);
    tw_text_draw(typesetter, cr, item->text, item->box.x + item->look.padding,
                 tw_rect_center(item->box).y, is_solid ? theme->surface : item->look.fill);
  }
}

static void fill_rectangle(cairo_t *cr, TwRect box, TwColor color) {
  cairo_rectangle(cr, box.x, box.y, box.width, box.height);
  tw_paint_set_color(cr, color, 1);
  cairo_fill(cr);
}

static void paint_silhouette(cairo_t *cr, const TwItem *item, double scale) {
  const TwLook *look = &item->look;
  TwRect box = item->box;
  if (item->kind == TW_ITEM_EDGE)
    paint_edge(cr, item);
  if (!look->is_filled || item->text.text || item->kind == TW_ITEM_RULER ||
      item->kind == TW_ITEM_CUT)
    return;
  double border = look->line_width > 0 ? MIN(0.75 / scale, box.height / 4) : 0;
  if (border > 0)
    fill_rectangle(cr, box, look->stroke);
  fill_rectangle(cr, tw_rect_grow(box, -border, -border), look->fill);
  if (item->kind == TW_ITEM_STAGE)
    fill_rectangle(cr, (TwRect){box.x, box.y, SPINE_WIDTH, box.height}, look->ink);
}

static void paint_items(cairo_t *cr, TwTypesetter *typesetter, const TwScene *scene, double scale) {
  double left, top, right, bottom;
  cairo_clip_extents(cr, &left, &top, &right, &bottom);
  /* A band's tag and an arrow's head reach a little beyond their boxes. */
  TwRect visible = tw_rect_grow((TwRect){left, top, right - left, bottom - top}, 12, 12);
  for (int i = 0; i < scene->items.count;) {
    const TwItem *item = scene->items.at[i];
    if (!tw_rect_meets(item->box, visible)) {
      i = item->is_rowless ? i + 1 : item->end;
      continue;
    }
    if (scale < MIN_SCALE_FOR_DETAIL)
      paint_silhouette(cr, item, scale);
    else
      paint_item(cr, typesetter, item);
    i++;
  }
  if (scale < MIN_SCALE_FOR_DETAIL)
    tw_paint_distant_names(cr, typesetter, scene, scale, visible);
}

/* Only a sheet has names to show from afar. */
void tw_paint_scene(cairo_t *cr, TwTypesetter *typesetter, const TwScene *scene) {
  paint_items(cr, typesetter, scene, scene->is_sheet ? get_scale(cr) : 1);
}

void tw_paint_miniature(cairo_t *cr, TwTypesetter *typesetter, const TwScene *scene) {
  paint_items(cr, typesetter, scene, 1);
}
