#include "app/editor/thumbnail.h"

#include "app/editor/widgets.h"
#include "app/editor/worker.h"
#include "canvas/export.h"
#include "core/document/files.h"
#include "core/document/replay.h"

enum { MAX_HEIGHTS = 12, FADE_HEIGHT = 28 };

typedef struct {
  char *path;
  TwReplay *replay;
} Reading;

static const char replay_key[] = "tw-replay";

static void read_file(void *data, GCancellable *cancellable, GError **error) {
  /* One at a time, so that a gallery leaves a processor to the window. */
  static GMutex turn;
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&turn);
  Reading *job = data;
  if (g_cancellable_is_cancelled(cancellable))
    return;
  g_autoptr(TwDocument) document = tw_document_open(job->path, error);
  job->replay = document ? tw_document_replay(document, NULL, error) : NULL;
}

static void on_read(void *area, void *data, const GError *error) {
  Reading *job = data;
  if (job->replay)
    g_object_set_data_full(area, replay_key, g_steal_pointer(&job->replay),
                           (GDestroyNotify)tw_replay_unref);
  gtk_widget_queue_draw(area);
}

static void reading_free(void *data) {
  Reading *job = data;
  g_clear_pointer(&job->replay, tw_replay_unref);
  g_free(job->path);
  g_free(job);
}

static void draw(GtkDrawingArea *area, cairo_t *cr, int width, int height, void *data) {
  const TwReplay *replay = g_object_get_data(G_OBJECT(area), replay_key);
  if (!replay)
    return;
  TwPicture picture = {.schedule = replay->schedule, .is_dark = tw_style_is_dark()};
  /* A tall picture keeps the width of the others, and fades out at the bottom. */
  cairo_surface_t *whole = cairo_recording_surface_create(CAIRO_CONTENT_COLOR_ALPHA, NULL);
  cairo_t *recorder = cairo_create(whole);
  tw_picture_draw(&picture, recorder, width, MAX_HEIGHTS * height);
  cairo_destroy(recorder);
  double left, top, ink_width, ink_height;
  cairo_recording_surface_ink_extents(whole, &left, &top, &ink_width, &ink_height);
  cairo_set_source_surface(cr, whole, 0, MAX(height - ink_height, 0) / 2 - top);
  cairo_pattern_t *fade = cairo_pattern_create_linear(0, height - FADE_HEIGHT, 0, height);
  cairo_pattern_add_color_stop_rgba(fade, 0, 0, 0, 0, 1);
  cairo_pattern_add_color_stop_rgba(fade, 1, 0, 0, 0, ink_height > height ? 0 : 1);
  cairo_mask(cr, fade);
  cairo_pattern_destroy(fade);
  cairo_surface_destroy(whole);
}

GtkWidget *tw_thumbnail_new(const char *path) {
  static const TwJobKind reading = {read_file, on_read, reading_free};
  GtkWidget *area = gtk_drawing_area_new();
  gtk_widget_add_css_class(area, "thumbnail");
  TwWorker *worker = tw_worker_new(area);
  gtk_drawing_area_set_draw_func(GTK_DRAWING_AREA(area), draw, worker,
                                 (GDestroyNotify)tw_worker_free);
  tw_listen(adw_style_manager_get_default(), "notify::dark", gtk_widget_queue_draw, area);
  Reading *job = g_new0(Reading, 1);
  job->path = g_strdup(path);
  tw_worker_start(worker, &reading, job);
  return area;
}
