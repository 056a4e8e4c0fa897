#include "canvas/scene/memory-export.h"

#include "canvas/scene/memory-svg.h"
#include "canvas/scene/paint.h"

#include <cairo-pdf.h>

enum { WIDTH = 748, MARGIN = 16, PNG_SCALE = 2 };

/* After the last iteration comes the first. */
static GBytes *animate(TwMemoryPage page, TwTypesetter *typesetter, double fraction, int most) {
  const TwPlayback *playback = page.typical->playback;
  g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(TwMemoryDrawing));
  g_array_set_clear_func(frames, (GDestroyNotify)tw_memory_drawing_clear);
  double start = 0;
  for (int i = 0; i < most; i++) {
    g_autoptr(TwMoment) moment = tw_moment_new(playback, fraction);
    if (i > 0 && moment->iteration.from == start)
      break;
    start = i == 0 ? moment->iteration.from : start;
    TwMemoryDrawing frame = tw_layout_memory(&page, typesetter, moment);
    g_array_append_val(frames, frame);
    fraction = tw_playback_step(playback, 1, &fraction) ? fraction : 0;
  }
  char *text =
      tw_write_memory_svg(&g_array_index(frames, TwMemoryDrawing, 0), (int)frames->len, MARGIN);
  return g_bytes_new_take(text, strlen(text));
}

static cairo_status_t collect(void *file, const unsigned char *data, unsigned int length) {
  g_string_append_len(file, (const char *)data, length);
  return CAIRO_STATUS_SUCCESS;
}

static GBytes *paint_still(const TwMemoryDrawing *drawing, bool is_png, GError **error) {
  int width = WIDTH + 2 * MARGIN, height = (int)drawing->scene->size.height + 2 * MARGIN;
  int scale = is_png ? PNG_SCALE : 1;
  GString *file = g_string_new(NULL);
  cairo_surface_t *surface =
      is_png ? cairo_image_surface_create(CAIRO_FORMAT_RGB24, width * scale, height * scale)
             : cairo_pdf_surface_create_for_stream(collect, file, width, height);
  cairo_t *cr = cairo_create(surface);
  tw_paint_set_color(cr, drawing->theme->background, 1);
  cairo_paint(cr);
  cairo_scale(cr, scale, scale);
  cairo_translate(cr, MARGIN, MARGIN);
  tw_paint_memory(cr, drawing);
  cairo_status_t status =
      is_png ? cairo_surface_write_to_png_stream(surface, collect, file) : cairo_status(cr);
  cairo_destroy(cr);
  cairo_surface_destroy(surface);
  g_autoptr(GBytes) bytes = g_string_free_to_bytes(file);
  if (status == CAIRO_STATUS_SUCCESS)
    return g_steal_pointer(&bytes);
  tw_fail(error, TW_ERROR_LIMIT, NULL, _("cannot draw the picture: %s"),
          cairo_status_to_string(status));
  return NULL;
}

GBytes *tw_memory_render(TwMemoryPage page, double fraction, int frames, TwPictureFormat format,
                         GError **error) {
  g_autoptr(TwTypesetter) typesetter = tw_typesetter_new();
  page.has_title = true;
  page.size = (TwSize){WIDTH, 0};
  g_auto(TwMemoryDrawing) trial = tw_layout_memory(&page, typesetter, page.typical);
  page.size = trial.scene->size;
  if (format == TW_PICTURE_SVG)
    return animate(page, typesetter, fraction, frames);
  g_autoptr(TwMoment) moment = tw_moment_new(page.typical->playback, fraction);
  g_auto(TwMemoryDrawing) drawing = tw_layout_memory(&page, typesetter, moment);
  return paint_still(&drawing, format == TW_PICTURE_PNG, error);
}
