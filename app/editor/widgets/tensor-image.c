#include "app/editor/widgets/tensor-image.h"

#include "app/editor/widgets/widgets.h"

#include <math.h>

/* Twice what is shown, for dense displays. A mark is large enough to be seen after halving. */
enum { LONG_SIDE = 320, SHORT_SIDE = 32, MARK_SIDE = 4, CHANNELS = 3 };

typedef struct {
  int64_t rows, columns;
  int width, height;
  guint8 *pixels;
} Image;

static double read_number(const TwArray *array, int64_t offset) {
  TwValue value = tw_value_load(array->type, array->data, offset);
  if (tw_type_is_float(array->type))
    return value.f;
  return tw_type_is(array->type, TW_CLASS_UNSIGNED) ? (double)(uint64_t)value.i : (double)value.i;
}

static void set_pixel(Image *image, int x, int y, guint8 red, guint8 green, guint8 blue) {
  guint8 *pixel = image->pixels + CHANNELS * (y * image->width + x);
  pixel[0] = red;
  pixel[1] = green;
  pixel[2] = blue;
}

static void paint_values(Image *image, const TwArray *array, bool is_pale) {
  int count = image->width * image->height;
  g_autofree double *values = g_new(double, count);
  double low = INFINITY, high = -INFINITY;
  for (int i = 0; i < count; i++) {
    int64_t row = i / image->width * image->rows / image->height;
    int64_t column = i % image->width * image->columns / image->width;
    values[i] = read_number(array, row * image->columns + column);
    if (isfinite(values[i])) {
      low = MIN(low, values[i]);
      high = MAX(high, values[i]);
    }
  }
  for (int i = 0; i < count; i++) {
    if (!isfinite(values[i])) {
      set_pixel(image, i % image->width, i / image->width, 245, 194, 17);
      continue;
    }
    double level = high > low ? (values[i] / 2 - low / 2) / (high / 2 - low / 2) : 0.5;
    guint8 grey = is_pale ? 205 + 45 * level : 255 * level;
    set_pixel(image, i % image->width, i / image->width, grey, grey, grey);
  }
}

/* The pixels along one side that stand for element `index` of `extent`. */
static void find_span(int64_t index, int64_t extent, int side, int *start, int *end) {
  *start = MIN((index * side + extent - 1) / extent, side - MARK_SIDE);
  *end = MAX(((index + 1) * side + extent - 1) / extent, *start + MARK_SIDE);
}

static void paint_mark(Image *image, int64_t offset) {
  int left, right, top, bottom;
  find_span(offset % image->columns, image->columns, image->width, &left, &right);
  find_span(offset / image->columns, image->rows, image->height, &top, &bottom);
  for (int y = top; y < bottom; y++)
    for (int x = left; x < right; x++)
      set_pixel(image, x, y, 192, 28, 40);
}

GdkTexture *tw_array_draw(const TwArray *array, const int64_t *marked, int marked_count) {
  if (array->count == 0)
    return NULL;
  Image image = {.columns = array->rank > 0 ? array->shape[array->rank - 1] : 1};
  image.rows = array->count / image.columns;
  int64_t longest = MAX(image.rows, image.columns);
  image.width = MAX(LONG_SIDE * image.columns / longest, SHORT_SIDE);
  image.height = MAX(LONG_SIDE * image.rows / longest, SHORT_SIDE);
  size_t stride = (size_t)CHANNELS * image.width;
  image.pixels = g_malloc(stride * image.height);
  paint_values(&image, array, marked_count > 0);
  for (int i = 0; i < marked_count; i++)
    paint_mark(&image, marked[i]);
  g_autoptr(GBytes) bytes = g_bytes_new_take(image.pixels, stride * image.height);
  return gdk_memory_texture_new(image.width, image.height, GDK_MEMORY_R8G8B8, bytes, stride);
}

GtkWidget *tw_tensor_image_new(GdkTexture *texture, const char *caption) {
  GtkWidget *picture = gtk_picture_new_for_paintable(GDK_PAINTABLE(texture));
  tw_widget_set_name(picture, caption);
  GtkWidget *frame = tw_picture_frame_new(picture, gdk_texture_get_width(texture) / 2,
                                          gdk_texture_get_height(texture) / 2);
  gtk_widget_set_halign(frame, GTK_ALIGN_START);
  gtk_widget_add_css_class(frame, "tensor-image");
  GtkWidget *label = tw_paragraph_new(caption, "caption");
  g_object_set(label, "max-width-chars", 16, "margin-top", 3, NULL);
  return tw_box_new(GTK_ORIENTATION_VERTICAL, NULL, frame, label, NULL);
}
