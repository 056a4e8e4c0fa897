#include "app/editor/tune/search-plot.h"

#include "canvas/scene/paint.h"

#include <math.h>

enum { LEFT = 58, RIGHT = 14, TOP = 24, BOTTOM = 22, DOT = 6, LEAST_GAP = 22 };

typedef struct {
  cairo_t *cr;
  TwTypesetter *typesetter;
  const TwTheme *theme;
  TwRect box;
  double end;              /* of the search */
  double fastest, slowest; /* at the bottom and the top */
  bool is_in_ticks;
  double leftover; /* the least; the times of those that leave the processor more do not compare */
} SearchChart;

/* Infinite for one that has no place in the plot. */
static double get_cost(const SearchChart *chart, const TwTuneTrial *trial) {
  return trial->refusal || trial->timing.has_ticks != chart->is_in_ticks ||
                 trial->leftover > chart->leftover
             ? INFINITY
             : tw_timing_get_cost(&trial->timing);
}

static double locate_moment(const SearchChart *chart, double elapsed) {
  return chart->box.x + chart->box.width * elapsed / chart->end;
}

static double locate_time(const SearchChart *chart, double seconds) {
  return chart->box.y +
         chart->box.height * log(chart->slowest / seconds) / log(chart->slowest / chart->fastest);
}

/* `align` is 0 to start at `x`, and 1 to end there. */
static void write_words(const SearchChart *chart, const char *words, double x, double y,
                        double align) {
  TwText text = {words, TW_FONT_SMALL, 0, false};
  x -= align * tw_text_measure(chart->typesetter, text).width;
  tw_text_draw(chart->typesetter, chart->cr, text, x, y, chart->theme->muted);
}

/* 1, 2, 5, 10, 20 and so on, for 0, 1, 2 and so on; and likewise below 1. */
static double get_round_number(int rank) {
  static const double digits[] = {1, 2, 5};
  int power = (int)floor(rank / 3.0);
  return digits[rank - 3 * power] * pow(10, power);
}

static int rank_at_most(double number) {
  int rank = 3 * (int)floor(log10(number));
  while (get_round_number(rank + 1) <= number)
    rank++;
  return rank;
}

static void draw_scales(const SearchChart *chart) {
  TwRect box = chart->box;
  int low = rank_at_most(chart->fastest * 1.001), high = rank_at_most(chart->slowest * 1.001);
  bool has_only_tens = box.height < LEAST_GAP * (high - low) && high - low >= 3;
  for (int rank = low; rank <= high; rank++) {
    double y = round(locate_time(chart, get_round_number(rank)));
    tw_paint_fill(chart->cr, (TwRect){box.x, y, box.width, 1}, 0, chart->theme->line, 0.5);
    g_autofree char *time = chart->is_in_ticks ? g_strdup_printf("%.0f", get_round_number(rank))
                                               : tw_format_seconds(get_round_number(rank));
    if (!has_only_tens || rank % 3 == 0)
      write_words(chart, time, box.x - 6, y, 1);
  }
  double stride = get_round_number(rank_at_most(chart->end / 3));
  for (int i = 0; i * stride <= chart->end; i++) {
    g_autofree char *moment = g_strdup_printf(_("%g s"), i * stride);
    write_words(chart, moment, locate_moment(chart, i * stride), box.y + box.height + 13, 0.5);
  }
  write_words(chart,
              chart->is_in_ticks
                  ? _("Ticks of one call. A dot is a schedule, and the line is the best so far.")
                  : _("Time of one call. A dot is a schedule, and the line is the best so far."),
              box.x, TOP / 2.0 - 2, 0);
}

static void draw_best(const SearchChart *chart, TwTuneTrials trials) {
  double best = INFINITY;
  for (int i = 0; i < trials.count; i++) {
    double x = locate_moment(chart, trials.at[i].elapsed);
    if (isfinite(best))
      cairo_line_to(chart->cr, x, locate_time(chart, best));
    best = fmin(best, get_cost(chart, &trials.at[i]));
    if (isfinite(best))
      cairo_line_to(chart->cr, x, locate_time(chart, best));
  }
  tw_paint_set_color(chart->cr, chart->theme->accent, 1);
  cairo_set_line_width(chart->cr, 2);
  cairo_stroke(chart->cr);
}

static void draw_trials(const SearchChart *chart, TwTuneTrials trials) {
  double best = INFINITY;
  for (int i = 0; i < trials.count; i++) {
    const TwTuneTrial *trial = &trials.at[i];
    double cost = get_cost(chart, trial);
    if (isinf(cost))
      continue;
    bool is_record = cost < best;
    best = MIN(best, cost);
    TwRect dot = {locate_moment(chart, trial->elapsed) - DOT / 2.0,
                  locate_time(chart, cost) - DOT / 2.0, DOT, DOT};
    tw_paint_fill(chart->cr, tw_rect_grow(dot, is_record, is_record), DOT,
                  is_record ? chart->theme->accent : chart->theme->muted, is_record ? 1 : 0.55);
    if (i == 0)
      write_words(chart, _("your schedule"), dot.x + 2 * DOT, dot.y - DOT, 0);
  }
}

void tw_draw_search(cairo_t *cr, TwTypesetter *typesetter, const TwTheme *theme, TwSize size,
                    TwTuneTrials trials, double seconds) {
  SearchChart chart = {
      cr,
      typesetter,
      theme,
      {LEFT, TOP, MAX(size.width - LEFT - RIGHT, 1), MAX(size.height - TOP - BOTTOM, 1)},
      .end = seconds,
      .leftover = INFINITY};
  for (int i = 0; i < trials.count; i++) {
    chart.is_in_ticks |= trials.at[i].timing.has_ticks;
    if (!trials.at[i].refusal)
      chart.leftover = fmin(chart.leftover, trials.at[i].leftover);
  }
  double fastest = INFINITY, slowest = 0;
  for (int i = 0; i < trials.count; i++) {
    double cost = get_cost(&chart, &trials.at[i]);
    fastest = fmin(fastest, cost);
    slowest = isfinite(cost) ? fmax(slowest, cost) : slowest;
    chart.end = fmax(chart.end, trials.at[i].elapsed);
  }
  if (isinf(fastest))
    return;
  chart.fastest = get_round_number(rank_at_most(fastest / 1.05));
  chart.slowest = get_round_number(rank_at_most(slowest * pow(slowest / fastest, 0.1) * 1.1) + 1);
  draw_scales(&chart);
  draw_best(&chart, trials);
  draw_trials(&chart, trials);
}
