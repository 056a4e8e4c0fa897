#include "canvas/scene/export.h"

#include "canvas/scene/dot.h"
#include "canvas/scene/paint.h"
#include "canvas/scene/sheet.h"

#include <cairo-pdf.h>
#include <cairo-svg.h>
#include <math.h>

enum {
  WIDTH = 780,
  WIDE_WIDTH = 1040,
  MANY_STAGES = 16,
  THUMBNAIL_WIDTH = 560,
  PNG_SCALE = 2,
  MAX_PNG_SIDE = 32000
};
static const double MAX_PNG_PIXELS = 64e6;

bool tw_picture_format_from_name(const char *name, TwPictureFormat *format) {
  static const char *const names[] = {[TW_PICTURE_SVG] = "svg",
                                      [TW_PICTURE_PNG] = "png",
                                      [TW_PICTURE_PDF] = "pdf",
                                      [TW_PICTURE_DOT] = "dot"};
  for (TwPictureFormat i = 0; i < G_N_ELEMENTS(names); i++)
    if (g_ascii_strcasecmp(name, names[i]) == 0) {
      *format = i;
      return true;
    }
  return false;
}

static TwScene *lay_out(const TwPicture *picture, TwTypesetter *typesetter, double width,
                        bool opens_all) {
  const TwFunc *nest = tw_schedule_get_nest(picture->schedule);
  g_autoptr(TwInsight) insight = tw_insight_new(nest, picture->sizes);
  g_autoptr(TwPlacer) placer = tw_placer_new();
  TwMachine machine = tw_machine_from_host(tw_host_get_local(), NULL);
  TwLayout layout = {.theme = tw_theme_get(picture->is_dark),
                     .typesetter = typesetter,
                     .placer = placer,
                     .schedule = picture->schedule,
                     .func = picture->func ? picture->func : nest,
                     .insight = insight,
                     .machine = &machine,
                     .title = picture->func && picture->func != nest
                                  ? _("The loops after the compiler's passes")
                                  : NULL,
                     .hide_graph = picture->hide_graph,
                     .hide_nest = picture->hide_nest,
                     .is_explicit = picture->is_explicit,
                     .is_static = true,
                     .opens_all = opens_all || picture->hide_graph,
                     .settled_steps = G_MAXINT};
  return tw_layout_sheet(&layout, width);
}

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

static cairo_status_t render_sheet(const TwScene *sheet, TwTypesetter *typesetter,
                                   TwColor background, TwPictureFormat format, GByteArray *bytes) {
  TwSize size = sheet->size;
  cairo_surface_t *surface =
      format == TW_PICTURE_SVG
          ? cairo_svg_surface_create_for_stream(append_bytes, bytes, size.width, size.height)
      : format == TW_PICTURE_PDF
          ? cairo_pdf_surface_create_for_stream(append_bytes, bytes, size.width, size.height)
          : create_image(size);
  cairo_t *cr = cairo_create(surface);
  tw_paint_set_color(cr, background, 1);
  cairo_paint(cr);
  tw_paint_scene(cr, typesetter, sheet);
  cairo_status_t status = cairo_status(cr);
  cairo_destroy(cr);
  if (status == CAIRO_STATUS_SUCCESS && format == TW_PICTURE_PNG)
    status = cairo_surface_write_to_png_stream(surface, append_bytes, bytes);
  cairo_surface_finish(surface);
  cairo_surface_destroy(surface);
  return status;
}

GBytes *tw_picture_render(const TwPicture *picture, TwPictureFormat format, GError **error) {
  g_autoptr(TwTypesetter) typesetter = tw_typesetter_new();
  bool is_wide = tw_schedule_get_kernel(picture->schedule)->stages.count > MANY_STAGES;
  g_autoptr(TwScene) sheet =
      lay_out(picture, typesetter, is_wide ? WIDE_WIDTH : WIDTH, format == TW_PICTURE_DOT);
  if (format == TW_PICTURE_DOT) {
    char *text = tw_write_dot(picture->schedule, sheet);
    return g_bytes_new_take(text, strlen(text));
  }
  g_autoptr(GByteArray) bytes = g_byte_array_new();
  cairo_status_t status =
      render_sheet(sheet, typesetter, tw_theme_get(picture->is_dark)->background, format, bytes);
  if (status != CAIRO_STATUS_SUCCESS) {
    tw_fail(error, TW_ERROR_LIMIT, NULL, _("cannot draw the picture: %s"),
            cairo_status_to_string(status));
    return NULL;
  }
  return g_byte_array_free_to_bytes(g_steal_pointer(&bytes));
}

void tw_picture_draw(const TwPicture *picture, cairo_t *cr, double width, double height) {
  g_autoptr(TwTypesetter) typesetter = tw_typesetter_new();
  g_autoptr(TwScene) sheet = lay_out(picture, typesetter, THUMBNAIL_WIDTH, false);
  double scale = MIN(1, MIN(width / sheet->size.width, height / sheet->size.height));
  if (scale <= 0)
    return;
  cairo_save(cr);
  cairo_translate(cr, (width - sheet->size.width * scale) / 2,
                  (height - sheet->size.height * scale) / 2);
  cairo_scale(cr, scale, scale);
  tw_paint_miniature(cr, typesetter, sheet);
  cairo_restore(cr);
}
