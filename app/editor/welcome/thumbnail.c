#include "app/editor/welcome/thumbnail.h"

#include "app/editor/model/worker.h"
#include "app/editor/widgets/widgets.h"
#include "canvas/scene/export.h"
#include "core/document/files.h"
#include "core/document/replay.h"

enum { WIDTH = 204, HEIGHT = 136, DENSITY = 2, MAX_HEIGHTS = 12, FADE_HEIGHT = 28 };

struct _TwThumbnails {
  GObject parent_instance;
  TwWorker *worker;
  GPtrArray *paths;
  GPtrArray *pictures;
  guint drawn;
};

G_DEFINE_FINAL_TYPE(TwThumbnails, tw_thumbnails, G_TYPE_OBJECT)

typedef struct {
  char *path;
  bool is_dark;
  GdkTexture *texture;
} Drawing;

/* A tall picture keeps the width of the others, and fades out at the bottom. */
static void paint(cairo_t *cr, const TwPicture *picture) {
  cairo_rectangle_t page = {0, 0, DENSITY * WIDTH, MAX_HEIGHTS * DENSITY * HEIGHT};
  cairo_surface_t *whole = cairo_recording_surface_create(CAIRO_CONTENT_COLOR_ALPHA, &page);
  cairo_t *recorder = cairo_create(whole);
  tw_picture_draw(picture, recorder, page.width, page.height);
  cairo_destroy(recorder);
  double left, top, ink_width, ink_height, height = DENSITY * HEIGHT;
  cairo_recording_surface_ink_extents(whole, &left, &top, &ink_width, &ink_height);
  cairo_set_source_surface(cr, whole, 0, (int)(MAX(height - ink_height, 0) / 2 - top));
  cairo_pattern_t *fade = cairo_pattern_create_linear(0, height - DENSITY * FADE_HEIGHT, 0, height);
  cairo_pattern_add_color_stop_rgba(fade, 0, 0, 0, 0, 1);
  cairo_pattern_add_color_stop_rgba(fade, 1, 0, 0, 0, ink_height > height ? 0 : 1);
  cairo_mask(cr, fade);
  cairo_pattern_destroy(fade);
  cairo_surface_destroy(whole);
}

static void draw(void *data, GCancellable *cancellable, GError **error) {
  Drawing *job = data;
  g_autoptr(TwDocument) document = tw_document_open(job->path, error);
  g_autoptr(TwReplay) replay = document ? tw_document_replay(document, NULL, error) : NULL;
  if (!replay)
    return;
  int width = DENSITY * WIDTH, height = DENSITY * HEIGHT;
  cairo_surface_t *image = cairo_image_surface_create(CAIRO_FORMAT_ARGB32, width, height);
  cairo_t *cr = cairo_create(image);
  paint(cr, &(TwPicture){.schedule = replay->schedule, .is_dark = job->is_dark});
  cairo_destroy(cr);
  cairo_surface_flush(image);
  size_t stride = cairo_image_surface_get_stride(image);
  g_autoptr(GBytes) pixels = g_bytes_new(cairo_image_surface_get_data(image), stride * height);
  cairo_surface_destroy(image);
  job->texture = gdk_memory_texture_new(width, height, GDK_MEMORY_DEFAULT, pixels, stride);
}

static void drawing_free(void *data) {
  Drawing *job = data;
  g_clear_object(&job->texture);
  g_free(job->path);
  g_free(job);
}

static void draw_next(TwThumbnails *self);

static void on_drawn(void *owner, void *data, const GError *error) {
  TwThumbnails *self = owner;
  gtk_picture_set_paintable(self->pictures->pdata[self->drawn++],
                            GDK_PAINTABLE(((Drawing *)data)->texture));
  draw_next(self);
}

static void draw_next(TwThumbnails *self) {
  static const TwJobKind drawing = {draw, on_drawn, .free = drawing_free};
  if (self->drawn == self->paths->len)
    return;
  Drawing *job = g_new(Drawing, 1);
  *job = (Drawing){g_strdup(self->paths->pdata[self->drawn]), tw_style_is_dark(), NULL};
  tw_worker_start(self->worker, &drawing, job);
}

static void draw_again(TwThumbnails *self) {
  self->drawn = 0;
  draw_next(self);
}

GtkWidget *tw_thumbnails_add(TwThumbnails *self, const char *path) {
  GtkWidget *picture = gtk_picture_new();
  g_ptr_array_add(self->paths, g_strdup(path));
  g_ptr_array_add(self->pictures, g_object_ref_sink(picture));
  if (!tw_worker_is_busy(self->worker))
    draw_next(self);
  GtkWidget *frame = tw_picture_frame_new(picture, WIDTH, HEIGHT);
  gtk_widget_add_css_class(frame, "thumbnail");
  return frame;
}

TwThumbnails *tw_thumbnails_new(void) {
  return g_object_new(TW_TYPE_THUMBNAILS, NULL);
}

static void tw_thumbnails_finalize(GObject *object) {
  TwThumbnails *self = TW_THUMBNAILS(object);
  tw_worker_free(self->worker);
  g_ptr_array_unref(self->paths);
  g_ptr_array_unref(self->pictures);
  G_OBJECT_CLASS(tw_thumbnails_parent_class)->finalize(object);
}

static void tw_thumbnails_class_init(TwThumbnailsClass *class) {
  G_OBJECT_CLASS(class)->finalize = tw_thumbnails_finalize;
}

static void tw_thumbnails_init(TwThumbnails *self) {
  self->worker = tw_worker_new(self);
  self->paths = g_ptr_array_new_with_free_func(g_free);
  self->pictures = g_ptr_array_new_with_free_func(g_object_unref);
  tw_listen(adw_style_manager_get_default(), "notify::dark", draw_again, self);
}
