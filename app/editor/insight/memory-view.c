/* A worker lays out and paints each frame, so the window only ever copies a finished image. One
 * frame is made at a time, and what changes meanwhile goes into the next. */
#include "app/editor/insight/memory-view.h"

#include "app/editor/insight/memory-saver.h"
#include "canvas/scene/memory.h"
#include "core/insight/playback-words.h"

enum { PLAYBACK_MS = 160 };

/* What to play, and what a worker has made of it. */
typedef struct {
  TwArena *arena; /* holds it, and keeps what it points to */
  const TwSchedule *schedule;
  TwBindings sizes;
  TwMachine machine;
  TwSelection selection;
  bool is_preview;
  bool is_dark;
  int width, height, scale;
  TwCacheUse use;
  bool has_use;
  double fraction; /* below 0 for the typical iteration */

  TwMoment *typical; /* given, if it is still that of the last frame */
  /* Each frame hands it on to the next. It has the fonts of the first one's thread, which has ended
   * by then, so nothing else uses them. */
  TwTypesetter *typesetter;
  TwScene *scene;
  cairo_surface_t *image;
} MemoryFrame;

typedef struct {
  TwMoment *typical;
  TwCacheUse use;
} CacheStudy;

struct _TwMemoryView {
  TwPane pane;
  TwWorker *cache_worker, *export_worker;
  MemoryFrame *frame; /* on view, or NULL */
  bool needs_frame;
  bool needs_playback; /* the schedule or the selection has changed */
  bool has_moved;      /* the user has chosen an iteration */
  bool is_following;   /* the slider is being set to what is on view */
  bool needs_use, has_use;
  TwCacheUse use;

  GtkLabel *title;
  GtkWidget *preview, *picture, *controls, *play, *export;
  GtkAdjustment *fraction;
  guint timer;
};

TW_DEFINE_PANE(TwMemoryView, tw_memory_view)

static void free_frame(void *data) {
  MemoryFrame *frame = data;
  g_clear_pointer(&frame->typical, tw_moment_unref);
  g_clear_pointer(&frame->typesetter, tw_typesetter_free);
  g_clear_pointer(&frame->scene, tw_scene_unref);
  g_clear_pointer(&frame->image, cairo_surface_destroy);
  tw_arena_unref(frame->arena);
}

static void make_frame(void *data, GCancellable *cancellable, GError **error) {
  MemoryFrame *frame = data;
  if (!frame->typesetter)
    frame->typesetter = tw_typesetter_new();
  if (!frame->typical) {
    g_autoptr(TwPlayback) playback = tw_playback_new(frame->schedule, frame->sizes, &frame->machine,
                                                     frame->selection.stage, frame->selection.loop);
    frame->typical = tw_moment_new(playback, tw_playback_find_typical(playback));
  }
  g_autoptr(TwMoment) now = frame->fraction < 0
                                ? tw_moment_ref(frame->typical)
                                : tw_moment_new(frame->typical->playback, frame->fraction);
  TwMemoryPage page = {tw_theme_get(frame->is_dark), frame->typical, frame->selection.stage,
                       frame->has_use ? &frame->use : NULL, .size = {frame->width, frame->height}};
  TwMemoryDrawing drawing = tw_layout_memory(&page, frame->typesetter, now);
  frame->scene = drawing.scene;
  frame->image = cairo_image_surface_create(CAIRO_FORMAT_ARGB32, frame->width * frame->scale,
                                            frame->height * frame->scale);
  cairo_surface_set_device_scale(frame->image, frame->scale, frame->scale);
  cairo_t *cr = cairo_create(frame->image);
  tw_paint_memory(cr, &drawing);
  cairo_destroy(cr);
}

static const TwPlayback *get_playback(TwMemoryView *self) {
  return self->frame ? self->frame->typical->playback : NULL;
}

static void request_frame(TwMemoryView *self);

static void study_caches(void *data, GCancellable *cancellable, GError **error) {
  CacheStudy *study = data;
  const TwPlayback *playback = study->typical->playback;
  tw_simulate_caches(playback->insight, &playback->machine, cancellable, &study->use);
}

static void on_caches_studied(void *owner, void *data, const GError *error) {
  TwMemoryView *self = owner;
  self->use = ((CacheStudy *)data)->use;
  self->has_use = true;
  request_frame(self);
}

static void free_study(void *study) {
  tw_moment_unref(((CacheStudy *)study)->typical);
  g_free(study);
}

static void request_use(TwMemoryView *self) {
  static const TwJobKind studying = {study_caches, on_caches_studied, free_study, .gives_way = true,
                                     .delay_ms = TW_PAUSE_MS};
  CacheStudy *study = g_new0(CacheStudy, 1);
  study->typical = tw_moment_ref(self->frame->typical);
  self->needs_use = false;
  tw_worker_start(self->cache_worker, &studying, study);
}

static void describe_regions(TwMemoryView *self) {
  TwItems items = self->frame->scene->items;
  g_autoptr(GString) text = g_string_new(NULL);
  for (int i = 0; i < items.count; i++)
    if (items.at[i]->name)
      g_string_append_printf(text, "%s%s", text->len > 0 ? "\n" : "", items.at[i]->tip);
  gtk_accessible_update_property(GTK_ACCESSIBLE(self->picture), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION,
                                 text->str, -1);
}

static void show_playback(TwMemoryView *self) {
  const MemoryFrame *frame = self->frame;
  const TwPlayback *playback = get_playback(self);
  TwIteration typical = frame->typical->iteration;
  gtk_label_set_text(self->title, tw_describe_played_loop(frame->arena, playback));
  gtk_widget_set_sensitive(self->controls, playback->loop != NULL);
  gtk_adjustment_set_step_increment(self->fraction, typical.to - typical.from);
  self->is_following = true;
  if (!self->has_moved)
    gtk_adjustment_set_value(self->fraction, frame->fraction < 0 ? (typical.from + typical.to) / 2
                                                                 : frame->fraction);
  self->is_following = false;
}

static void on_frame_made(void *owner, void *data, const GError *error) {
  TwMemoryView *self = owner;
  MemoryFrame *made = data;
  bool is_new = get_playback(self) != made->typical->playback;
  g_clear_pointer(&self->frame, free_frame);
  self->frame = tw_clone(tw_arena_ref(made->arena), MemoryFrame, made);
  *made = (MemoryFrame){.arena = made->arena};
  if (is_new)
    show_playback(self);
  gtk_widget_set_visible(self->preview, self->frame->is_preview);
  gtk_widget_set_sensitive(self->export, true);
  describe_regions(self);
  gtk_widget_queue_draw(self->picture);
  if (self->needs_use && !self->needs_playback)
    request_use(self);
  if (self->needs_frame)
    request_frame(self);
}

/* Until the user moves it, a selected loop is at its start, and one that was chosen for them is
 * where it shows most. */
static double choose_fraction(TwMemoryView *self, TwSelection selection) {
  return self->has_moved ? gtk_adjustment_get_value(self->fraction) : selection.loop ? 0 : -1;
}

static void request_frame(TwMemoryView *self) {
  static const TwJobKind making = {make_frame, on_frame_made, free_frame, .gives_way = true};
  TwModel *model = self->pane.model;
  self->needs_frame = true;
  if (!model || !tw_model_get_schedule(model) || !gtk_widget_get_mapped(GTK_WIDGET(self)) ||
      gtk_widget_get_height(self->picture) < 1 || tw_worker_is_busy(self->pane.worker))
    return;
  const TwSchedule *preview = tw_model_get_preview(model);
  TwSelection selection = tw_model_get_selection(model);
  TwArena *arena = tw_arena_new();
  MemoryFrame *frame = tw_new(arena, MemoryFrame);
  *frame = (MemoryFrame){
      arena,
      tw_arena_adopt(arena, tw_schedule_ref(preview ? preview : tw_model_get_schedule(model)),
                     (GDestroyNotify)tw_schedule_unref),
      tw_list_copy(arena, tw_model_get_sizes(model)),
      tw_model_get_machine(model),
      {tw_arena_strdup(arena, selection.stage), tw_arena_strdup(arena, selection.loop)},
      .is_preview = preview != NULL,
      .is_dark = tw_style_is_dark(),
      .width = gtk_widget_get_width(self->picture),
      .height = gtk_widget_get_height(self->picture),
      .scale = gtk_widget_get_scale_factor(self->picture),
      .use = self->use,
      .has_use = self->has_use,
      .fraction = choose_fraction(self, selection),
      .typical = self->needs_playback ? NULL : tw_moment_ref(self->frame->typical),
      .typesetter = self->frame ? g_steal_pointer(&self->frame->typesetter) : NULL};
  self->needs_frame = self->needs_playback = false;
  tw_worker_start(self->pane.worker, &making, frame);
}

static void show_selection(TwMemoryView *self) {
  self->needs_playback = true;
  request_frame(self);
}

static void show_schedule(TwMemoryView *self) {
  tw_worker_cancel(self->cache_worker);
  self->needs_use = true;
  self->has_use = false;
  show_selection(self);
}

static void on_slid(TwMemoryView *self) {
  if (self->is_following)
    return;
  self->has_moved = true;
  request_frame(self);
}

static void step(TwMemoryView *self, int direction) {
  double fraction = gtk_adjustment_get_value(self->fraction);
  if (self->frame && !tw_playback_step(get_playback(self), direction, &fraction))
    fraction = direction > 0 && !self->timer;
  gtk_adjustment_set_value(self->fraction, fraction);
}

static void go_back(TwMemoryView *self) {
  step(self, -1);
}

static void go_on(TwMemoryView *self) {
  step(self, 1);
}

static void stop(TwMemoryView *self) {
  g_clear_handle_id(&self->timer, g_source_remove);
  gtk_button_set_icon_name(GTK_BUTTON(self->play), "media-playback-start-symbolic");
}

static gboolean on_slider_grabbed(TwMemoryView *self) {
  stop(self);
  return GDK_EVENT_PROPAGATE;
}

/* On a slow machine it plays slowly, rather than skip iterations. */
static gboolean play_on(void *data) {
  TwMemoryView *self = data;
  if (!tw_worker_is_busy(self->pane.worker))
    step(self, 1);
  return G_SOURCE_CONTINUE;
}

static void toggle_playback(TwMemoryView *self) {
  if (self->timer) {
    stop(self);
    return;
  }
  gtk_button_set_icon_name(GTK_BUTTON(self->play), "media-playback-pause-symbolic");
  self->timer = g_timeout_add(PLAYBACK_MS, play_on, self);
}

static void export_animation(TwMemoryView *self) {
  tw_save_memory_animation(&self->pane, self->export_worker, get_playback(self),
                           gtk_adjustment_get_value(self->fraction));
}

static void on_loaded(TwMemoryView *self) {
  stop(self);
  self->has_moved = false;
  show_selection(self);
}

static void draw(GtkDrawingArea *area, cairo_t *cr, int width, int height, void *data) {
  const MemoryFrame *frame = ((TwMemoryView *)data)->frame;
  if (!frame)
    return;
  cairo_set_source_surface(cr, frame->image, 0, 0);
  cairo_paint(cr);
}

static gboolean explain(TwMemoryView *self, int x, int y, gboolean by_key, GtkTooltip *tooltip) {
  const TwItem *item = self->frame ? tw_scene_hit(self->frame->scene, (TwPoint){x, y}) : NULL;
  if (item)
    gtk_tooltip_set_text(tooltip, item->tip);
  return item != NULL;
}

static void attach(TwMemoryView *self) {
  TwModel *model = self->pane.model;
  self->cache_worker = tw_worker_new(self);
  self->export_worker = tw_worker_new(self);
  gtk_drawing_area_set_draw_func(GTK_DRAWING_AREA(self->picture), draw, self, NULL);
  tw_listen(adw_style_manager_get_default(), "notify::dark", request_frame, self);
  tw_listen(model, "schedule-changed", show_schedule, self);
  tw_listen(model, "preview-changed", show_schedule, self);
  tw_listen(model, "selection-changed", show_selection, self);
  tw_listen(model, "loaded", on_loaded, self);
  show_schedule(self);
}

static void clear(TwMemoryView *self) {
  g_clear_handle_id(&self->timer, g_source_remove);
  g_clear_pointer(&self->cache_worker, tw_worker_free);
  g_clear_pointer(&self->export_worker, tw_worker_free);
  g_clear_pointer(&self->frame, free_frame);
}

static void tw_memory_view_class_init(TwMemoryViewClass *class) {
  TW_SET_UP_PANE(class, "memory-view.ui", attach, clear);
  TW_BIND_CHILDREN(class, TwMemoryView, title, preview, picture, controls, play, export);
  TW_BIND_CHILDREN(class, TwMemoryView, fraction);
  TW_BIND_CALLBACKS(class, request_frame, explain, export_animation, on_slid, on_slider_grabbed);
  TW_BIND_CALLBACKS(class, stop, toggle_playback, go_back, go_on);
}
