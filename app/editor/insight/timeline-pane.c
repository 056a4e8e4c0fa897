#include "app/editor/insight/timeline-pane.h"

#include "app/editor/model/runs.h"
#include "app/editor/widgets/consent.h"
#include "canvas/scene/paint.h"
#include "canvas/scene/timeline.h"

#include <math.h>

static const double zoom_step = 1.5, pan_step = 0.25;

struct _TwTimelinePane {
  TwPane pane;
  GtkLabel *summary;
  GtkWidget *measure_button;
  GtkWidget *zoom_buttons;
  GtkWidget *area;

  TwTypesetter *typesetter;
  const TwDeviceTimeline *timeline; /* on show, or NULL. The pane keeps its arena */
  TwScene *scene;                   /* of that */
  TwStretch close_up;               /* it outlasts an edit, so that two schedules compare */
  TwStretch grabbed;                /* the close-up when a drag began */
  double drag_scale;                /* how far a pixel moves it */
  TwPoint pointer;
};

TW_DEFINE_PANE(TwTimelinePane, tw_timeline_pane)

static void describe_area(TwTimelinePane *self) {
  g_autoptr(TwArena) arena = tw_arena_new();
  const TwDeviceTimeline *timeline = self->timeline;
  g_autoptr(GString) totals = g_string_new(NULL);
  for (int i = 0; i < timeline->totals.count; i++)
    g_string_append_printf(totals, "%s. ",
                           tw_describe_timeline_total(arena, timeline, &timeline->totals.at[i]));
  tw_widget_set_name(self->area,
                     tw_arena_printf(arena, _("Timeline of %s, after %s"),
                                     tw_timeline_format(arena, timeline, self->close_up.length),
                                     tw_timeline_format(arena, timeline, self->close_up.begin)));
  gtk_accessible_update_property(GTK_ACCESSIBLE(self->area), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION,
                                 totals->str, -1);
}

static void lay_out(TwTimelinePane *self) {
  g_clear_pointer(&self->scene, tw_scene_unref);
  if (!self->timeline)
    return;
  self->scene =
      tw_layout_timeline(self->typesetter, tw_theme_get(tw_style_is_dark()), self->timeline,
                         self->close_up, gtk_widget_get_width(self->area));
  gtk_drawing_area_set_content_height(GTK_DRAWING_AREA(self->area), (int)self->scene->size.height);
  gtk_widget_queue_draw(self->area);
}

static void move_close_up(TwTimelinePane *self, TwStretch stretch) {
  if (!self->timeline)
    return;
  self->close_up = tw_confine_close_up(self->timeline, stretch);
  describe_area(self);
  lay_out(self);
}

static char *summarize(const TwDeviceTimeline *timeline) {
  GString *text = g_string_new(NULL);
  for (int i = 1; i < timeline->lanes.count; i++) {
    const TwTimelineLane *lane = &timeline->lanes.at[i];
    g_string_append(text, i > 1 ? " " : "");
    if (lane->stalls > 0)
      g_string_append_printf(text, _("The processor waits for %s %.1f%% of the time."), lane->name,
                             100 * tw_timeline_get_share(timeline, lane->stalls));
    else
      g_string_append_printf(text, _("The processor never waits for %s."), lane->name);
  }
  return g_string_free(text, false);
}

static const char *explain_absence(TwTimelinePane *self, const GError *error) {
  if (tw_jobs_is_working(self->pane.jobs))
    return _("Measuring…");
  error = error ? error : tw_jobs_get_error(self->pane.jobs);
  const TwCheck *check = tw_jobs_get_check(self->pane.jobs);
  return error                     ? error->message
         : check && !check->passed ? _("This schedule has failed its check.")
                                   : _("Measure to see each call and wait, and what overlaps.");
}

static void take_timeline(TwTimelinePane *self, const TwDeviceTimeline *timeline) {
  if (timeline == self->timeline)
    return;
  g_clear_pointer(&self->scene, tw_scene_unref);
  if (self->timeline)
    tw_arena_unref(self->timeline->arena);
  self->timeline = timeline;
  if (!timeline)
    return;
  tw_arena_ref(timeline->arena);
  move_close_up(self, self->close_up.length > 0 ? self->close_up : tw_choose_close_up(timeline, 0));
}

static void update(TwTimelinePane *self) {
  const GError *error;
  const TwDeviceTimeline *timeline = tw_jobs_get_timeline(self->pane.jobs, &error);
  take_timeline(self, timeline);
  g_autofree char *summary =
      timeline ? summarize(timeline) : g_utf8_make_valid(explain_absence(self, error), -1);
  tw_label_show(self->summary, summary);
  tw_widget_set_class(self->summary, "dim-label", !timeline);
  gtk_widget_set_visible(self->measure_button, !timeline && !tw_jobs_is_working(self->pane.jobs));
  gtk_widget_set_visible(self->zoom_buttons, timeline != NULL);
  gtk_widget_set_visible(self->area, timeline != NULL);
}

/* A tab that is on view stays while the user looks at earlier steps. */
static void show_tab(TwTimelinePane *self) {
  GtkWidget *widget = GTK_WIDGET(self);
  GtkStack *tabs = GTK_STACK(gtk_widget_get_parent(widget));
  bool stays =
      gtk_stack_get_visible_child(tabs) == widget && tw_model_is_on_device(self->pane.model);
  gtk_widget_set_visible(widget, stays || tw_model_has_timeline(self->pane.model));
}

static void on_loaded(TwTimelinePane *self) {
  self->close_up = (TwStretch){0};
}

static void draw(GtkDrawingArea *area, cairo_t *cr, int width, int height, void *data) {
  TwTimelinePane *self = data;
  if (self->scene)
    tw_paint_scene(cr, self->typesetter, self->scene);
}

static TwRect find_lanes(const TwTimelinePane *self, TwItemKind kind) {
  return self->scene ? tw_scene_find(self->scene, kind, NULL, NULL, NULL)->box : (TwRect){0};
}

/* What is `anchor` of the way across the close-up stays there. */
static void zoom(TwTimelinePane *self, double steps, double anchor) {
  TwStretch old = self->close_up;
  double length = old.length * pow(zoom_step, -steps);
  length = self->timeline ? tw_confine_close_up(self->timeline, (TwStretch){0, length}).length : 0;
  move_close_up(self, (TwStretch){old.begin + anchor * (old.length - length), length});
}

static void pan(TwTimelinePane *self, double steps) {
  TwStretch old = self->close_up;
  move_close_up(self, (TwStretch){old.begin + steps * pan_step * old.length, old.length});
}

static void on_zoom_in(TwTimelinePane *self) {
  zoom(self, 1, 0.5);
}

static void on_zoom_out(TwTimelinePane *self) {
  zoom(self, -1, 0.5);
}

static void on_motion(TwTimelinePane *self, double x, double y) {
  self->pointer = (TwPoint){x, y};
}

static gboolean on_scroll(TwTimelinePane *self, double dx, double dy) {
  TwRect lanes = find_lanes(self, TW_ITEM_NODE);
  bool is_over_close_up = tw_rect_contains(lanes, self->pointer);
  if (!self->scene ||
      !(is_over_close_up || tw_rect_contains(find_lanes(self, TW_ITEM_ROOT), self->pointer)))
    return false;
  zoom(self, -dy, is_over_close_up ? (self->pointer.x - lanes.x) / lanes.width : 0.5);
  pan(self, dx);
  return true;
}

/* In the whole run the pointer carries the frame, and in the close-up the events. */
static void on_drag_begin(TwTimelinePane *self, double x, double y) {
  TwRect whole = find_lanes(self, TW_ITEM_ROOT), close_up = find_lanes(self, TW_ITEM_NODE);
  double length = self->close_up.length;
  gtk_widget_grab_focus(self->area);
  self->drag_scale = 0;
  if (self->scene && tw_rect_contains(whole, (TwPoint){x, y})) {
    self->drag_scale = (double)self->timeline->kept_length / whole.width;
    move_close_up(self, (TwStretch){(x - whole.x) * self->drag_scale - length / 2, length});
  } else if (self->scene && tw_rect_contains(close_up, (TwPoint){x, y})) {
    self->drag_scale = -length / close_up.width;
  }
  self->grabbed = self->close_up;
}

static void on_drag_update(TwTimelinePane *self, double dx, double dy) {
  move_close_up(self,
                (TwStretch){self->grabbed.begin + dx * self->drag_scale, self->grabbed.length});
}

static gboolean on_key(TwTimelinePane *self, guint key, guint code, GdkModifierType modifiers) {
  if (modifiers & (GDK_CONTROL_MASK | GDK_ALT_MASK))
    return false;
  switch (key) {
  case GDK_KEY_plus:
  case GDK_KEY_equal: on_zoom_in(self); return true;
  case GDK_KEY_minus: on_zoom_out(self); return true;
  case GDK_KEY_Left: pan(self, -1); return true;
  case GDK_KEY_Right: pan(self, 1); return true;
  case GDK_KEY_Home: pan(self, -INFINITY); return true;
  case GDK_KEY_End: pan(self, INFINITY); return true;
  default: return false;
  }
}

static gboolean on_tooltip(TwTimelinePane *self, int x, int y, gboolean by_keyboard,
                           GtkTooltip *tooltip) {
  const TwItem *item = self->scene ? tw_scene_hit(self->scene, (TwPoint){x, y}) : NULL;
  if (item && item->tip)
    gtk_tooltip_set_text(tooltip, item->tip);
  return item && item->tip;
}

static void run(GtkWidget *widget) {
  tw_jobs_run(TW_PANE(widget)->jobs);
}

static void on_measure(TwTimelinePane *self) {
  tw_ask_to_run(self->pane.model, GTK_WIDGET(self), run);
}

static void attach(TwTimelinePane *self) {
  self->typesetter = tw_typesetter_new();
  gtk_drawing_area_set_draw_func(GTK_DRAWING_AREA(self->area), draw, self, NULL);
  tw_listen(self->pane.model, "loaded", on_loaded, self);
  tw_listen(self->pane.model, "schedule-changed", show_tab, self);
  tw_listen(self->pane.jobs, "changed", update, self);
  tw_listen(adw_style_manager_get_default(), "notify::dark", lay_out, self);
  update(self);
}

static void clear(TwTimelinePane *self) {
  take_timeline(self, NULL);
  g_clear_pointer(&self->typesetter, tw_typesetter_free);
}

static void tw_timeline_pane_class_init(TwTimelinePaneClass *class) {
  TW_SET_UP_PANE(class, "timeline-pane.ui", attach, clear);
  TW_BIND_CHILDREN(class, TwTimelinePane, summary, measure_button, zoom_buttons, area);
  TW_BIND_CALLBACKS(class, on_measure, on_zoom_in, on_zoom_out, lay_out, on_tooltip);
  TW_BIND_CALLBACKS(class, on_motion, on_scroll, on_drag_begin, on_drag_update, on_key);
}
