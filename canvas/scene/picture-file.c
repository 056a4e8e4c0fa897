#include "canvas/scene/picture-file.h"

#include "canvas/scene/paint.h"

#include <cairo-pdf.h>
#include <cairo-svg.h>
#include <math.h>

enum { PNG_SCALE = 2, MAX_PNG_SIDE = 32000 };
static const double MAX_PNG_PIXELS = 64e6;

static cairo_status_t append_bytes(void *bytes, const unsigned char *data, unsigned int length) {
  g_byte_array_append(bytes, data, length);
  return CAIRO_STATUS_SUCCESS;
}

static cairo_surface_t *create_image(TwSize size) {
  double scale = MIN(PNG_SCALE, MAX_PNG_SIDE / MAX(size.width, size.height));
  scale = MIN(scale, sqrt(MAX_PNG_PIXELS / (size.width * size.height)));
  cairo_surface_t *surface = cairo_image_surface_create(
      CAIRO_FORMAT_RGB24, (int)ceil(size.width * scale), (int)ceil(size.height * scale));
  cairo_surface_set_device_scale(surface, scale, scale);
  return surface;
}

GBytes *tw_paint_file(TwPictureFormat format, TwSize size, TwColor background, TwPaintFunc paint,
                      const void *data, GError **error) {
  g_autoptr(GByteArray) bytes = g_byte_array_new();
  cairo_surface_t *surface =
      format == TW_PICTURE_SVG
          ? cairo_svg_surface_create_for_stream(append_bytes, bytes, size.width, size.height)
      : format == TW_PICTURE_PDF
          ? cairo_pdf_surface_create_for_stream(append_bytes, bytes, size.width, size.height)
          : create_image(size);
  cairo_t *cr = cairo_create(surface);
  tw_paint_set_color(cr, background, 1);
  cairo_paint(cr);
  paint(cr, data);
  cairo_status_t status = cairo_status(cr);
  cairo_destroy(cr);
  if (status == CAIRO_STATUS_SUCCESS && format == TW_PICTURE_PNG)
    status = cairo_surface_write_to_png_stream(surface, append_bytes, bytes);
  cairo_surface_finish(surface);
  cairo_surface_destroy(surface);
  if (status == CAIRO_STATUS_SUCCESS)
    return g_byte_array_free_to_bytes(g_steal_pointer(&bytes));
  tw_fail(error, TW_ERROR_LIMIT, NULL, _("cannot draw the picture: %s"),
          cairo_status_to_string(status));
  return NULL;
}
