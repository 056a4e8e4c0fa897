#include "app/editor/insight/roofline-plot.h"

#include "canvas/scene/paint.h"

#include <math.h>

enum { LEFT = 44, RIGHT = 14, TOP = 20, BOTTOM = 36, DOT = 8, REACH = 12, HEADROOM = 20 };

/* Intensity counts the bytes from beyond L2, so these two can be what limits a point. */
enum { FROM_L3 = TW_CACHE_LEVELS - 1, FROM_MEMORY = TW_CACHE_LEVELS };

typedef struct {
  TwRect box;
  TwPoint low, high; /* the corners, as powers of ten */
  double top_roof;
} Frame;

static Frame fit(const TwRooflinePlot *plot) {
  const TwRoofline *limits = &plot->limits;
  TwPoint low = {limits->gflops / limits->bandwidth[FROM_L3] / 4, limits->gflops / 20};
  TwPoint high = {limits->gflops / limits->bandwidth[FROM_MEMORY] * 8, limits->gflops};
  double top_roof = limits->gflops * plot->threads;
  for (int i = 0; i < plot->points.count; i++) {
    const TwRooflinePoint *point = &plot->points.at[i];
    low = (TwPoint){MIN(low.x, point->intensity), MIN(low.y, point->gflops)};
    high = (TwPoint){MAX(high.x, point->intensity), MAX(high.y, point->gflops)};
  }
  double height = MAX(plot->size.height - TOP - BOTTOM, 2 * HEADROOM);
  double bottom = log10(low.y) - 0.25;
  double span = (log10(MAX(high.y, top_roof)) - bottom) * height / (height - HEADROOM);
  return (Frame){{LEFT, TOP, MAX(plot->size.width - LEFT - RIGHT, 1), height},
                 {log10(low.x) - 0.2, bottom},
                 {log10(high.x) + 0.2, bottom + span},
                 top_roof};
}

static TwPoint locate(const Frame *frame, double intensity, double gflops) {
  double across = (log10(intensity) - frame->low.x) / (frame->high.x - frame->low.x);
  double up = (log10(gflops) - frame->low.y) / (frame->high.y - frame->low.y);
  return (TwPoint){frame->box.x + across * frame->box.width,
                   frame->box.y + (1 - up) * frame->box.height};
}

const TwRooflinePoint *tw_roofline_plot_hit(const TwRooflinePlot *plot, TwPoint place) {
  Frame frame = fit(plot);
  const TwRooflinePoint *nearest = NULL;
  double least = REACH;
  for (int i = 0; i < plot->points.count; i++) {
    TwPoint at = locate(&frame, plot->points.at[i].intensity, plot->points.at[i].gflops);
    double distance = hypot(at.x - place.x, at.y - place.y);
    if (distance <= least) {
      least = distance;
      nearest = &plot->points.at[i];
    }
  }
  return nearest;
}

typedef struct {
  cairo_t *cr;
  TwTypesetter *typesetter;
  const TwTheme *theme;
  Frame frame;
} Pen;

/* `align` is 0 to start at the point, and 1 to end there. */
G_GNUC_PRINTF(5, 6)
static void label(const Pen *pen, TwPoint at, double align, TwColor color, const char *format,
                  ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *words = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  TwText text = {.text = words, .font = TW_FONT_SMALL};
  tw_text_draw(pen->typesetter, pen->cr, text,
               at.x - align * tw_text_measure(pen->typesetter, text).width, at.y, color);
}

static void draw_line(const Pen *pen, TwPoint from, TwPoint to, TwColor color, double width) {
  cairo_move_to(pen->cr, from.x, from.y);
  cairo_line_to(pen->cr, to.x, to.y);
  tw_paint_set_color(pen->cr, color, 1);
  cairo_set_line_width(pen->cr, width);
  cairo_stroke(pen->cr);
}

static void draw_axes(const Pen *pen) {
  const Frame *frame = &pen->frame;
  TwRect box = frame->box;
  double bottom = box.y + box.height;
  TwColor muted = pen->theme->muted;
  TwColor grid = tw_color_mix(pen->theme->surface, pen->theme->line, 0.6);
  for (int power = (int)ceil(frame->low.x); power <= frame->high.x; power++) {
    double x = round(locate(frame, pow(10, power), 1).x) + 0.5;
    draw_line(pen, (TwPoint){x, box.y}, (TwPoint){x, bottom}, grid, 1);
    label(pen, (TwPoint){x, bottom + 10}, 0.5, muted, "%g", pow(10, power));
  }
  for (int power = (int)ceil(frame->low.y); power <= frame->high.y; power++) {
    double y = round(locate(frame, 1, pow(10, power)).y) + 0.5;
    draw_line(pen, (TwPoint){box.x, y}, (TwPoint){box.x + box.width, y}, grid, 1);
    label(pen, (TwPoint){box.x - 6, y}, 1, muted, "%g", pow(10, power));
  }
  tw_paint_outline(pen->cr, box, 0, pen->theme->line, 1, false);
  label(pen, (TwPoint){RIGHT, box.y - 10}, 0, muted, "%s", _("GFLOP/s"));
  label(pen, (TwPoint){box.x + box.width / 2, bottom + 25}, 0.5, muted, "%s",
        _("operations for each byte from beyond L2"));
}

static void draw_slope(const Pen *pen, double bandwidth, double peak, const char *name,
                       bool is_above) {
  const Frame *frame = &pen->frame;
  double start = MAX(pow(10, frame->low.x), pow(10, frame->low.y) / bandwidth);
  TwPoint from = locate(frame, start, start * bandwidth);
  TwPoint to = locate(frame, peak / bandwidth, peak);
  draw_line(pen, from, to, pen->theme->muted, 1.5);
  cairo_save(pen->cr);
  cairo_translate(pen->cr, (from.x + to.x) / 2, (from.y + to.y) / 2);
  cairo_rotate(pen->cr, atan2(to.y - from.y, to.x - from.x));
  label(pen, (TwPoint){0, is_above ? -9 : 9}, 0.5, pen->theme->muted, _("%s: %.0f GB/s"), name,
        bandwidth);
  cairo_restore(pen->cr);
}

static TwPoint draw_roof(const Pen *pen, double gflops, double bandwidth) {
  TwPoint from = locate(&pen->frame, gflops / bandwidth, gflops);
  TwPoint to = {pen->frame.box.x + pen->frame.box.width, from.y};
  draw_line(pen, from, to, pen->theme->muted, 1.5);
  return (TwPoint){to.x - 5, to.y - 9};
}

static void draw_limits(const Pen *pen, const TwRooflinePlot *plot) {
  const TwRoofline *limits = &plot->limits;
  draw_slope(pen, limits->bandwidth[FROM_L3], pen->frame.top_roof, "L3", true);
  draw_slope(pen, limits->bandwidth[FROM_MEMORY], limits->gflops, _("memory"), false);
  TwPoint end = draw_roof(pen, pen->frame.top_roof, limits->bandwidth[FROM_L3]);
  if (pen->frame.top_roof == limits->gflops) {
    label(pen, end, 1, pen->theme->muted, _("peak %.0f"), limits->gflops);
    return;
  }
  label(pen, end, 1, pen->theme->muted, _("peak of %d threads %.0f"), plot->threads,
        pen->frame.top_roof);
  cairo_set_dash(pen->cr, (const double[]){4, 3}, 2, 0);
  draw_roof(pen, limits->gflops, limits->bandwidth[FROM_L3]);
  cairo_set_dash(pen->cr, NULL, 0, 0);
}

static void draw_dot(const Pen *pen, TwPoint at, double size, TwColor color) {
  TwRect box = {at.x - size / 2, at.y - size / 2, size, size};
  tw_paint_fill(pen->cr, tw_rect_grow(box, 1.5, 1.5), size, pen->theme->surface, 1);
  tw_paint_fill(pen->cr, box, size, color, 1);
}

static void draw_history(const Pen *pen, const TwRooflinePlot *plot) {
  TwColor earlier = tw_color_mix(pen->theme->surface, pen->theme->accent, 0.5);
  int count = plot->points.count;
  g_autofree TwPoint *at = g_new(TwPoint, count);
  for (int i = 0; i < count; i++) {
    at[i] = locate(&pen->frame, plot->points.at[i].intensity, plot->points.at[i].gflops);
    if (i > 0)
      draw_line(pen, at[i - 1], at[i], earlier, 1.2);
  }
  for (int i = 0; i < count; i++)
    draw_dot(pen, at[i], DOT, earlier);
  /* Steps mostly raise the intensity, so the left is free if there is room. */
  bool is_left = at[0].x > pen->frame.box.x + pen->frame.box.width / 5;
  if (plot->points.at[0].steps == 0)
    label(pen, (TwPoint){at[0].x + (is_left ? -DOT : DOT), at[0].y}, is_left, pen->theme->muted,
          "%s", _("no steps"));
  for (int i = 0; i < count; i++)
    if (plot->points.at[i].steps == plot->viewed)
      draw_dot(pen, at[i], 1.5 * DOT, pen->theme->accent);
}

void tw_roofline_plot_draw(const TwRooflinePlot *plot, cairo_t *cr, TwTypesetter *typesetter,
                           const TwTheme *theme) {
  Pen pen = {cr, typesetter, theme, fit(plot)};
  draw_axes(&pen);
  draw_limits(&pen, plot);
  draw_history(&pen, plot);
}
