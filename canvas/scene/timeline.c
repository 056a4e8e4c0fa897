#include "canvas/scene/timeline.h"

#include "canvas/scene/paint.h"

#include <math.h>

enum { MARGIN = 14, LINE = 20, THIN_LANE = 16, THICK_LANE = 26, LANE_GAP = 4, MOST_LABEL = 90 };
enum { LEAST_BAR = 4, LEAST_MARK_GAP = 70, PICTURE_WIDTH = 900 };
enum { CLOSE_UP_EVENTS = 24, SHORTEST_CLOSE_UP = 8 };

typedef struct {
  TwScene *scene;
  TwTypesetter *typesetter;
  const TwTheme *theme;
  const TwDeviceTimeline *timeline;
  double left, right; /* of the lanes */
  double y;
} TimelineSheet;

TwStretch tw_confine_close_up(const TwDeviceTimeline *timeline, TwStretch stretch) {
  double all = (double)MAX(timeline->kept_length, 1);
  stretch.length = MIN(MAX(stretch.length, SHORTEST_CLOSE_UP), all);
  stretch.begin = CLAMP(stretch.begin, 0, all - stretch.length);
  return stretch;
}

TwStretch tw_choose_close_up(const TwDeviceTimeline *timeline, double fraction) {
  double all = (double)timeline->kept_length;
  double length = all * CLOSE_UP_EVENTS * timeline->lanes.count / MAX(timeline->events.count, 1);
  return tw_confine_close_up(timeline,
                             (TwStretch){round(fraction * (all - length)), round(length)});
}

static TwColor color_total(const TimelineSheet *sheet, int total) {
  TwEventKind kind = sheet->timeline->totals.at[total].kind;
  const TwTheme *theme = sheet->theme;
  /* Pale, so that it differs from work in lightness as well as hue. */
  if (kind == TW_EVENT_WAIT)
    return tw_color_mix(theme->background, theme->error, 0.4);
  return kind == TW_EVENT_SETUP ? theme->muted : theme->tensors[total % TW_THEME_TENSOR_COLORS];
}

static const char *say(const TimelineSheet *sheet, double length) {
  return tw_timeline_format(sheet->scene->arena, sheet->timeline, length);
}

/* `align` is 0 to start at the box's x, and 1 to end there. Its width is the most that it takes. */
static void add_words(const TimelineSheet *sheet, TwText text, TwRect box, double align,
                      TwColor ink) {
  text.text = tw_arena_strdup(sheet->scene->arena, text.text);
  text.limit = MAX(box.width, 1);
  box.width = tw_text_measure(sheet->typesetter, text).width;
  box.x -= align * box.width;
  tw_scene_add(sheet->scene, NULL, (TwItem){TW_ITEM_DECOR, box, {.ink = ink}, .text = text});
}

static void add_heading(TimelineSheet *sheet, const char *words) {
  add_words(sheet, (TwText){words, .font = TW_FONT_LABEL},
            (TwRect){MARGIN, sheet->y, sheet->right - MARGIN, LINE}, 0, sheet->theme->text);
  sheet->y += LINE + 2;
}

static TwItem *add_patch(const TimelineSheet *sheet, TwItemKind kind, TwRect box, TwColor color) {
  return tw_scene_add(sheet->scene, NULL,
                      (TwItem){kind, box, .look = {.is_filled = true, .fill = color}});
}

static double locate(const TimelineSheet *sheet, TwStretch stretch, double time) {
  return sheet->left + (sheet->right - sheet->left) * (time - stretch.begin) / stretch.length;
}

static void add_bar(const TimelineSheet *sheet, const TwTimelineEvent *event, TwRect box) {
  TwArena *arena = sheet->scene->arena;
  const TwTimelineTotal *total = &sheet->timeline->totals.at[event->total];
  box.width -= box.width >= LEAST_BAR;
  TwItem *bar = add_patch(sheet, TW_ITEM_STATEMENT, box, color_total(sheet, event->total));
  const char *what = total->lane == event->lane
                         ? total->label
                         : tw_arena_printf(arena, _("starting %s"), total->label);
  if (event->stage)
    what = tw_arena_printf(arena, _("%s, in %s"), what, event->stage);
  bar->tip = tw_arena_printf(arena, _("%s\n%s, after %s"), what, say(sheet, (double)event->length),
                             say(sheet, (double)event->begin));
  TwText label = {tw_arena_strdup(arena, total->label), .font = TW_FONT_TAG};
  if (box.height >= THICK_LANE && box.width > 4 * LEAST_BAR &&
      tw_text_measure(sheet->typesetter, label).width + 6 <= box.width) {
    bar->text = label;
    bar->look.ink = total->kind == TW_EVENT_WAIT ? sheet->theme->text : sheet->theme->surface;
    bar->look.padding = 3;
  }
}

/* The width of a column. Wide ones even out the beat of a loop against the pixels. */
static int choose_bin(TwRect lane) {
  return lane.height >= THICK_LANE ? 2 : 8;
}

/* `covered` has, for each bin and total, the pixels that its short events take there. */
static void add_bins(const TimelineSheet *sheet, TwRect lane, const double *covered, int bins) {
  int totals = sheet->timeline->totals.count, step = choose_bin(lane);
  for (int bin = 0; bin < bins; bin++) {
    double bottom = lane.y + lane.height, x = lane.x + bin * step;
    double width = MIN(step, sheet->right - x);
    for (int total = 0; total < totals; total++) {
      double height = lane.height * covered[bin * totals + total] / width;
      bottom -= height;
      if (height > 0)
        add_patch(sheet, TW_ITEM_STATEMENT, (TwRect){x, bottom, width, height},
                  color_total(sheet, total))
            ->tip = tw_arena_strdup(sheet->scene->arena, sheet->timeline->totals.at[total].label);
    }
  }
}

/* Events that are too short to see are stacked by their share of each column, so that a lane is
 * only as full as it is busy. */
static void add_events(const TimelineSheet *sheet, TwStretch stretch, int lane, TwRect box) {
  const TwDeviceTimeline *timeline = sheet->timeline;
  int step = choose_bin(box);
  int bins = (int)ceil(box.width / step), totals = timeline->totals.count;
  g_autofree double *covered = g_new0(double, (gsize)bins *totals);
  for (int i = 0; i < timeline->events.count; i++) {
    const TwTimelineEvent *event = &timeline->events.at[i];
    double from = locate(sheet, stretch, (double)event->begin);
    double to = locate(sheet, stretch, (double)(event->begin + event->length));
    bool is_seen = to - from >= MAX(LEAST_BAR, step);
    from = MAX(from, sheet->left) - box.x;
    to = MIN(to, sheet->right) - box.x;
    if (event->lane != lane || from >= to)
      continue;
    if (is_seen)
      add_bar(sheet, event,
              (TwRect){box.x + round(from), box.y, round(to) - round(from), box.height});
    for (int bin = (int)(from / step); !is_seen && bin < bins && bin * step < to; bin++)
      covered[bin * totals + event->total] += MIN(to, (bin + 1) * step) - MAX(from, bin * step);
  }
  add_bins(sheet, box, covered, bins);
}

static void add_scale(TimelineSheet *sheet, TwStretch stretch) {
  double least = MAX(stretch.length * LEAST_MARK_GAP / (sheet->right - sheet->left), 1);
  double stride = pow(10, floor(log10(least)));
  stride *= stride >= least ? 1 : 2 * stride >= least ? 2 : 5 * stride >= least ? 5 : 10;
  int64_t last = (int64_t)floor((stretch.begin + stretch.length) / stride);
  for (int64_t mark = (int64_t)ceil(stretch.begin / stride); mark <= last; mark++) {
    double time = (double)mark * stride, x = round(locate(sheet, stretch, time));
    g_autofree char *number = sheet->timeline->is_in_ticks ? g_strdup_printf("%.0f", time)
                                                           : g_strdup_printf("%.9g µs", time / 1e3);
    TwText text = {number, .font = TW_FONT_TICK};
    bool is_last = x + tw_text_measure(sheet->typesetter, text).width / 2 > sheet->right + MARGIN;
    add_patch(sheet, TW_ITEM_DECOR, (TwRect){x, sheet->y - LANE_GAP, 1, LANE_GAP},
              sheet->theme->muted);
    add_words(sheet, text, (TwRect){x, sheet->y, 2 * LEAST_MARK_GAP, 14}, is_last ? 1 : 0.5,
              sheet->theme->muted);
  }
  sheet->y += LINE + LANE_GAP;
}

static TwRect add_lanes(TimelineSheet *sheet, TwItemKind kind, TwStretch stretch, double height) {
  const TwTheme *theme = sheet->theme;
  int count = sheet->timeline->lanes.count;
  TwRect all = {sheet->left, sheet->y, sheet->right - sheet->left,
                count * (height + LANE_GAP) - LANE_GAP};
  tw_scene_add(sheet->scene, NULL, (TwItem){kind, .box = all});
  for (int lane = 0; lane < count; lane++, sheet->y += height + LANE_GAP) {
    TwRect box = {all.x, sheet->y, all.width, height};
    add_words(sheet, (TwText){sheet->timeline->lanes.at[lane].name, .font = TW_FONT_SMALL},
              (TwRect){MARGIN, box.y, all.x - MARGIN - 6, height}, 0, theme->muted);
    add_patch(sheet, TW_ITEM_DECOR, box, tw_color_mix(theme->background, theme->line, 0.4));
    add_events(sheet, stretch, lane, box);
  }
  add_scale(sheet, stretch);
  return all;
}

static void add_whole_run(TimelineSheet *sheet, TwStretch close_up) {
  const TwDeviceTimeline *timeline = sheet->timeline;
  TwArena *arena = sheet->scene->arena;
  TwStretch whole = {0, (double)MAX(timeline->kept_length, 1)};
  const char *length = say(sheet, (double)timeline->length);
  add_heading(sheet, timeline->kept_length < timeline->length
                         ? tw_arena_printf(arena, _("The first %s, of %s"),
                                           say(sheet, whole.length), length)
                         : tw_arena_printf(arena, _("The whole run, %s"), length));
  TwRect frame = add_lanes(sheet, TW_ITEM_ROOT, whole, THIN_LANE);
  frame.x = locate(sheet, whole, close_up.begin);
  frame.width = locate(sheet, whole, close_up.begin + close_up.length) - frame.x;
  tw_scene_add(sheet->scene, NULL,
               (TwItem){TW_ITEM_DECOR, tw_rect_grow(frame, 3, 3),
                        .look = {.stroke = sheet->theme->text, .line_width = 1.5, .radius = 3}});
}

const char *tw_describe_timeline_total(TwArena *arena, const TwDeviceTimeline *timeline,
                                       const TwTimelineTotal *total) {
  return tw_arena_printf(arena,
                         g_dngettext(GETTEXT_PACKAGE, "%s: %.0f time on %s, %s, %.1f%% of the run",
                                     "%s: %.0f times on %s, %s, %.1f%% of the run",
                                     (gulong)total->count),
                         total->label, (double)total->count, timeline->lanes.at[total->lane].name,
                         tw_timeline_format(arena, timeline, (double)total->length),
                         100 * tw_timeline_get_share(timeline, total->length));
}

static void add_total(TimelineSheet *sheet, int index) {
  const TwTimelineTotal *total = &sheet->timeline->totals.at[index];
  const TwTheme *theme = sheet->theme;
  TwArena *arena = sheet->scene->arena;
  double y = sheet->y, right = MIN(sheet->right, 460);
  TwItem row = {TW_ITEM_NOTE,
                {MARGIN, y, right - MARGIN, LINE},
                .name = tw_arena_strdup(arena, total->label),
                .tip = tw_describe_timeline_total(arena, sheet->timeline, total)};
  tw_scene_add(sheet->scene, NULL, row);
  add_patch(sheet, TW_ITEM_DECOR, (TwRect){MARGIN, y + 5, 10, 10}, color_total(sheet, index))
      ->look.radius = 2;
  const char *label = tw_arena_printf(arena, "%s × %.0f", total->label, (double)total->count);
  const char *share =
      tw_arena_printf(arena, "%.1f%%", 100 * tw_timeline_get_share(sheet->timeline, total->length));
  add_words(sheet, (TwText){label, .font = TW_FONT_SMALL},
            (TwRect){MARGIN + 16, y, right - MARGIN - 150, LINE}, 0, theme->text);
  add_words(sheet, (TwText){say(sheet, (double)total->length), .font = TW_FONT_SMALL},
            (TwRect){right - 50, y, 110, LINE}, 1, theme->muted);
  add_words(sheet, (TwText){share, .font = TW_FONT_LABEL}, (TwRect){right, y, 50, LINE}, 1,
            theme->text);
  sheet->y += LINE;
}

TwScene *tw_layout_timeline(TwTypesetter *typesetter, const TwTheme *theme,
                            const TwDeviceTimeline *timeline, TwStretch close_up, double width) {
  double label = 0;
  for (int i = 0; i < timeline->lanes.count; i++)
    label = fmax(label, tw_text_measure(typesetter,
                                        (TwText){timeline->lanes.at[i].name, .font = TW_FONT_SMALL})
                            .width);
  double left = MARGIN + ceil(MIN(label, MOST_LABEL)) + 10;
  TimelineSheet sheet = {tw_scene_new(), typesetter, theme,
                         timeline,       left,       MAX(width - MARGIN, left + LEAST_MARK_GAP),
                         LANE_GAP};
  add_whole_run(&sheet, close_up);
  add_heading(&sheet, tw_arena_printf(sheet.scene->arena, _("Close-up of %s"),
                                      say(&sheet, close_up.length)));
  add_lanes(&sheet, TW_ITEM_NODE, close_up, THICK_LANE);
  for (int i = 0; i < timeline->totals.count; i++)
    if (timeline->totals.at[i].count > 0)
      add_total(&sheet, i);
  sheet.scene->size = (TwSize){width, sheet.y + MARGIN};
  return sheet.scene;
}

static void paint_timeline(cairo_t *cr, const void *data) {
  const TimelineSheet *sheet = data;
  tw_paint_scene(cr, sheet->typesetter, sheet->scene);
}

GBytes *tw_timeline_render(const TwDeviceTimeline *timeline, const TwTheme *theme,
                           TwStretch close_up, TwPictureFormat format, GError **error) {
  g_autoptr(TwTypesetter) typesetter = tw_typesetter_new();
  g_autoptr(TwScene) scene =
      tw_layout_timeline(typesetter, theme, timeline, close_up, PICTURE_WIDTH);
  return tw_paint_file(format, scene->size, theme->background, paint_timeline,
                       &(TimelineSheet){scene, .typesetter = typesetter}, error);
}
