#include "canvas/scene/export.h"

#include "canvas/scene/dot.h"
#include "canvas/scene/paint.h"
#include "canvas/scene/sheet.h"

enum { WIDTH = 780, WIDE_WIDTH = 1040, MANY_STAGES = 16, THUMBNAIL_WIDTH = 560 };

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
  TwTarget target = tw_host_find_target(tw_host_get_local(), picture->target);
  TwLayout layout = {.theme = tw_theme_get(picture->is_dark),
                     .typesetter = typesetter,
                     .placer = placer,
                     .schedule = picture->schedule,
                     .func = picture->func ? picture->func : nest,
                     .insight = insight,
                     .machine = &machine,
                     .target = picture->target ? &target : NULL,
                     .folded = picture->folded,
                     .shares = picture->shares,
                     .hide_graph = picture->hide_graph,
                     .hide_nest = picture->hide_nest,
                     .is_explicit = picture->is_explicit,
                     .is_static = true,
                     .opens_all = opens_all || picture->hide_graph,
                     .settled_steps = G_MAXINT};
  return tw_layout_sheet(&layout, width);
}

typedef struct {
  TwTypesetter *typesetter;
  const TwScene *scene;
} ExportedSheet;

static void paint_sheet(cairo_t *cr, const void *data) {
  const ExportedSheet *sheet = data;
  tw_paint_scene(cr, sheet->typesetter, sheet->scene);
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
  return tw_paint_file(format, sheet->size, tw_theme_get(picture->is_dark)->background, paint_sheet,
                       &(ExportedSheet){typesetter, sheet}, error);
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
