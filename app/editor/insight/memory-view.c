#include "app/editor/insight/memory-view.h"

#include "canvas/scene/footprint.h"
#include "canvas/scene/paint.h"

enum { PLAYBACK_MS = 110, ROOM_FOR_BORDERS = 2 };

struct _TwMemoryView {
  TwPane pane;
  TwTypesetter *typesetter;
  TwSchedule *schedule; /* these two are NULL while the view is hidden */
  TwInsight *insight;
  const TwLoopInsight *loop;
  TwMachine machine;

  GtkLabel *title, *position, *summary;
  GtkWidget *picture, *controls, *play;
  GtkAdjustment *fraction;
  guint playback;
};

TW_DEFINE_PANE(TwMemoryView, tw_memory_view)

static TwIteration seek(TwMemoryView *self, TwArena *arena) {
  return tw_insight_seek(arena, self->insight, self->loop,
                         gtk_adjustment_get_value(self->fraction));
}

static TwScene *lay_out(TwMemoryView *self, TwSize size) {
  TwLayout layout = {.theme = tw_theme_get(tw_style_is_dark()),
                     .typesetter = self->typesetter,
                     .schedule = self->schedule,
                     .func = self->insight->nest,
                     .insight = self->insight,
                     .machine = &self->machine};
  return tw_layout_footprint(&layout, self->loop, gtk_adjustment_get_value(self->fraction), size);
}

static void draw(GtkDrawingArea *area, cairo_t *cr, int width, int height, void *data) {
  TwMemoryView *self = data;
  if (!self->insight)
    return;
  g_autoptr(TwScene) scene = lay_out(self, (TwSize){width - 2 * ROOM_FOR_BORDERS, height});
  cairo_translate(cr, ROOM_FOR_BORDERS, 0);
  tw_paint_scene(cr, self->typesetter, scene);
}

static void describe_regions(TwMemoryView *self) {
  g_autoptr(TwScene) scene = lay_out(self, (TwSize){1000, 1000});
  g_autoptr(GString) text = g_string_new(NULL);
  for (int i = 0; i < scene->items.count; i++)
    if (scene->items.at[i]->name)
      g_string_append_printf(text, "%s%s", text->len > 0 ? "\n" : "", scene->items.at[i]->tip);
  tw_widget_set_tooltip(self->picture, text->str);
  gtk_accessible_update_property(GTK_ACCESSIBLE(self->picture), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION,
                                 text->str, -1);
}

static void show_iteration(TwMemoryView *self) {
  gtk_widget_queue_draw(self->picture);
  if (!self->insight)
    return;
  g_autoptr(TwArena) arena = tw_arena_new();
  TwIteration iteration = seek(self, arena);
  TwFootprint footprint = tw_insight_measure(arena, self->insight, self->loop, iteration.position);
  g_autofree char *position = tw_describe_position(iteration.position);
  g_autofree char *bytes = tw_machine_describe_bytes(&self->machine, footprint.bytes);
  g_autofree char *summary = g_strdup_printf(_("Touches %s · %.1f operations per byte"), bytes,
                                             footprint.operations / MAX(footprint.bytes, 1));
  gtk_label_set_text(self->position, position);
  gtk_label_set_text(self->summary, summary);
  gtk_adjustment_set_step_increment(self->fraction, iteration.to - iteration.from);
  describe_regions(self);
}

/* Goes to the middle of the next iteration, or of the one before. False at the end. */
static bool advance(TwMemoryView *self, int direction) {
  if (!self->insight)
    return false;
  g_autoptr(TwArena) arena = tw_arena_new();
  TwIteration now = seek(self, arena);
  double nudge = (now.to - now.from) / 1024;
  double beyond = direction > 0 ? now.to + nudge : now.from - nudge;
  TwIteration next = tw_insight_seek(arena, self->insight, self->loop, CLAMP(beyond, 0, 1));
  gtk_adjustment_set_value(self->fraction,
                           beyond <= 0 || beyond >= 1 ? beyond : (next.from + next.to) / 2);
  return beyond > 0 && beyond < 1;
}

static void go_back(TwMemoryView *self) {
  advance(self, -1);
}

static void go_on(TwMemoryView *self) {
  advance(self, 1);
}

static void stop(TwMemoryView *self) {
  g_clear_handle_id(&self->playback, g_source_remove);
  gtk_button_set_icon_name(GTK_BUTTON(self->play), "media-playback-start-symbolic");
}

static gboolean play_on(void *data) {
  if (!advance(data, 1))
    stop(data);
  return G_SOURCE_CONTINUE;
}

static void toggle_playback(TwMemoryView *self) {
  if (self->playback) {
    stop(self);
    return;
  }
  if (gtk_adjustment_get_value(self->fraction) >= 1)
    gtk_adjustment_set_value(self->fraction, 0);
  gtk_button_set_icon_name(GTK_BUTTON(self->play), "media-playback-pause-symbolic");
  self->playback = g_timeout_add(PLAYBACK_MS, play_on, self);
}

/* The selected loop, else the outermost one of the selected stage, or of the last. */
static const TwLoopInsight *choose_loop(TwMemoryView *self) {
  TwSelection selection = tw_model_get_selection(self->pane.model);
  const TwLoopInsight *loop =
      selection.loop ? tw_insight_find_loop(self->insight, selection.stage, selection.loop) : NULL;
  const TwStageInfo *stage =
      selection.stage ? tw_schedule_find_stage(self->schedule, selection.stage) : NULL;
  TwStages stages = tw_schedule_get_kernel(self->schedule)->stages;
  if ((!stage || stage->is_inlined) && stages.count > 0)
    stage = tw_schedule_find_stage(self->schedule, stages.at[stages.count - 1]->tensor->name);
  if (!loop && stage && stage->loops.count > 0)
    loop = tw_insight_find_loop(self->insight, stage->name, stage->loops.at[0].name);
  return loop;
}

static void show_selection(TwMemoryView *self) {
  self->loop = self->insight ? choose_loop(self) : NULL;
  g_autofree char *title =
      self->loop ? g_strdup_printf(_("One iteration of %s.%s"), self->loop->stmt->origin.stage,
                                   self->loop->stmt->origin.loop)
                 : g_strdup(_("The whole run"));
  gtk_label_set_text(self->title, title);
  gtk_widget_set_sensitive(self->controls, self->loop != NULL);
  show_iteration(self);
}

static void show_schedule(TwMemoryView *self) {
  const TwSchedule *schedule = tw_model_get_schedule(self->pane.model);
  stop(self);
  g_clear_pointer(&self->insight, tw_insight_unref);
  g_clear_pointer(&self->schedule, tw_schedule_unref);
  if (schedule && gtk_widget_get_mapped(GTK_WIDGET(self))) {
    self->schedule = tw_schedule_ref(schedule);
    self->insight =
        tw_insight_new(tw_schedule_get_nest(schedule), tw_model_get_sizes(self->pane.model));
    self->machine = tw_model_get_machine(self->pane.model);
  }
  show_selection(self);
}

static void attach(TwMemoryView *self) {
  self->typesetter = tw_typesetter_new();
  gtk_drawing_area_set_draw_func(GTK_DRAWING_AREA(self->picture), draw, self, NULL);
  tw_listen(adw_style_manager_get_default(), "notify::dark", gtk_widget_queue_draw, self->picture);
  tw_listen(self->pane.model, "schedule-changed", show_schedule, self);
  tw_listen(self->pane.model, "selection-changed", show_selection, self);
}

static void clear(TwMemoryView *self) {
  g_clear_pointer(&self->insight, tw_insight_unref);
  g_clear_pointer(&self->schedule, tw_schedule_unref);
  g_clear_pointer(&self->typesetter, tw_typesetter_free);
}

static void tw_memory_view_class_init(TwMemoryViewClass *class) {
  TW_SET_UP_PANE(class, "memory-view.ui", attach, clear);
  TW_BIND_CHILDREN(class, TwMemoryView, title, position, summary, picture, controls, play);
  TW_BIND_CHILDREN(class, TwMemoryView, fraction);
  TW_BIND_CALLBACKS(class, show_schedule, stop, toggle_playback, go_back, show_iteration, go_on);
}
