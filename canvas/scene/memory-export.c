#include "canvas/scene/memory-export.h"

#include "canvas/scene/memory-svg.h"

enum { WIDTH = 748, MARGIN = 16 };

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

static void paint_still(cairo_t *cr, const void *drawing) {
  cairo_translate(cr, MARGIN, MARGIN);
  tw_paint_memory(cr, drawing);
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
  TwSize size = {WIDTH + 2 * MARGIN, page.size.height + 2 * MARGIN};
  return tw_paint_file(format == TW_PICTURE_PNG ? format : TW_PICTURE_PDF, size,
                       page.theme->background, paint_still, &drawing, error);
}
