#include "app/editor/insight/roofline-plot.h"

#include "canvas/scene/paint.h"

#include <math.h>

enum { LEFT = 44, RIGHT = 14, TOP = 20, BOTTOM = 36, DOT = 8, REACH = 12, HEADROOM = 20 };

/* For a point whose data never come from the level on the plot. */
static const double MOST_INTENSITY = 1e3;

typedef struct {
  TwRect box;
  TwPoint low, high; /* the corners, as powers of ten */
} Frame;

static double count_operations(const TwRooflinePoint *point) {
  return point->gflops * 1e9 * point->seconds;
}

static double get_intensity(const TwRooflinePlot *plot, const TwRooflinePoint *point) {
  double bytes = point->load.caches.bytes[plot->level];
  return bytes > 0 ? fmin(count_operations(point) / bytes, MOST_INTENSITY) : MOST_INTENSITY;
}

TwRooflinePlot tw_roofline_plot_make(const TwRoofline *roofline, TwRooflinePoints points,
                                     int viewed, TwSize size) {
  const TwRooflinePoint *point = &points.at[points.count - 1];
  for (int i = 0; i < points.count; i++)
    point = points.at[i].steps == viewed ? &points.at[i] : point;
  const TwLoad *load = &point->load;
  TwLoad traffic = {.caches = load->caches, .cores = load->cores};
  TwNearestLimit nearest;
  tw_find_limit(roofline, &traffic, point->seconds, &nearest);
  double least = tw_roofline_get_seconds(roofline, load, TW_LIMIT_ARITHMETIC);
  return (TwRooflinePlot){nearest.level,
                          tw_roofline_get_bandwidth(roofline, nearest.level, load->cores),
                          least > 0 ? count_operations(point) / least * 1e-9
                                    : roofline->gflops * load->cores,
                          load->cores,
                          points,
                          viewed,
                          size};
}

static Frame fit(const TwRooflinePlot *plot) {
  double ridge = plot->peak / plot->bandwidth;
  TwPoint low = {ridge / 10, plot->peak / 20}, high = {ridge * 10, plot->peak};
  for (int i = 0; i < plot->points.count; i++) {
    TwPoint at = {get_intensity(plot, &plot->points.at[i]), plot->points.at[i].gflops};
    low = (TwPoint){MIN(low.x, at.x), MIN(low.y, at.y)};
    high = (TwPoint){MAX(high.x, at.x), MAX(high.y, at.y)};
  }
  double height = MAX(plot->size.height - TOP - BOTTOM, 2 * HEADROOM);
  double bottom = log10(low.y) - 0.25;
  double span = (log10(high.y) - bottom) * height / (height - HEADROOM);
  return (Frame){{LEFT, TOP, MAX(plot->size.width - LEFT - RIGHT, 1), height},
                 {log10(low.x) - 0.2, bottom},
                 {log10(high.x) + 0.2, bottom + span}};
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
    TwPoint at =
        locate(&frame, get_intensity(plot, &plot->points.at[i]), plot->points.at[i].gflops);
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

static void draw_axes(const Pen *pen, int level) {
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
  label(pen, (TwPoint){box.x + box.width / 2, bottom + 25}, 0.5, muted,
        _("operations for each byte from %s"), tw_name_memory_level(level));
}

static void draw_limits(const Pen *pen, const TwRooflinePlot *plot) {
  const Frame *frame = &pen->frame;
  TwColor color = pen->theme->muted;
  double start = MAX(pow(10, frame->low.x), pow(10, frame->low.y) / plot->bandwidth);
  TwPoint from = locate(frame, start, start * plot->bandwidth);
  TwPoint ridge = locate(frame, plot->peak / plot->bandwidth, plot->peak);
  TwPoint end = {frame->box.x + frame->box.width, ridge.y};
  draw_line(pen, from, ridge, color, 1.5);
  draw_line(pen, ridge, end, color, 1.5);
  TwPoint corner = {end.x - 5, end.y - 9};
  if (plot->cores == 1)
    label(pen, corner, 1, color, _("arithmetic: %.0f GFLOP/s"), plot->peak);
  else
    label(pen, corner, 1, color, _("arithmetic of %d cores: %.0f GFLOP/s"), plot->cores,
          plot->peak);
  cairo_save(pen->cr);
  cairo_translate(pen->cr, (from.x + ridge.x) / 2, (from.y + ridge.y) / 2);
  cairo_rotate(pen->cr, atan2(ridge.y - from.y, ridge.x - from.x));
  label(pen, (TwPoint){0, -12}, 0.5, color, _("%s: %.0f GB/s"), tw_name_memory_level(plot->level),
        plot->bandwidth);
  cairo_restore(pen->cr);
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
    at[i] =
        locate(&pen->frame, get_intensity(plot, &plot->points.at[i]), plot->points.at[i].gflops);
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
  draw_axes(&pen, plot->level);
  draw_limits(&pen, plot);
  draw_history(&pen, plot);
}
