#include "app/editor/canvas/overlay.h"

#include "app/editor/widgets/widgets.h"
#include "canvas/scene/paint.h"

#include <math.h>

enum { CALLOUT_GAP = 6, SCALE_ROOM = 36 };

static TwPoint leave_sheet(const TwBoard *board, TwPoint point) {
  return tw_translate_point(board->sheet, board->widget, point);
}

static TwPoint locate(const TwBoard *board, TwPoint point) {
  return leave_sheet(board, tw_viewport_to_widget(TW_VIEWPORT(board->sheet), point));
}

/* Above the target, where the preview changes least; else below it, or wherever it is whole. */
static TwRect place_callout(const TwBoard *board, TwPoint pointer, TwSize size) {
  TwViewport *viewport = TW_VIEWPORT(board->sheet);
  TwRect clear = {pointer.x, pointer.y - 12, 0, 40};
  if (board->drag->hovered) {
    clear = tw_viewport_place(viewport, board->drag->hovered->zone);
    if (tw_drag_has_scale(board->drag))
      clear = tw_rect_grow(clear, 0, SCALE_ROOM * tw_viewport_get_zoom(viewport));
    clear.y = leave_sheet(board, (TwPoint){0, clear.y}).y;
  }
  double right = gtk_widget_get_width(board->widget) - TW_CALLOUT_MARGIN - size.width;
  double lowest = gtk_widget_get_height(board->widget) - TW_CALLOUT_MARGIN - size.height;
  double above = clear.y - size.height - CALLOUT_GAP;
  double below = MAX(clear.y + clear.height, pointer.y + 32) + CALLOUT_GAP;
  return (TwRect){round(MAX(MIN(pointer.x - size.width / 2, right), TW_CALLOUT_MARGIN)),
                  round(above >= 0 ? above : MAX(MIN(below, lowest), 0)), size.width, size.height};
}

static void snapshot_callout(GtkSnapshot *snapshot, const TwBoard *board, TwPoint pointer,
                             const TwScene *callout) {
  TwRect box = place_callout(board, pointer, callout->size);
  TwBrush brush = tw_brush_begin(snapshot, board->typesetter, tw_rect_grow(box, 6, 6));
  cairo_translate(brush.cr, box.x, box.y);
  for (int spread = 1; spread <= 3; spread++)
    tw_paint_fill(brush.cr, tw_rect_grow((TwRect){0, 2, box.width, box.height}, spread, spread),
                  8 + spread, (TwColor){0}, 0.045);
  tw_paint_scene(brush.cr, brush.typesetter, callout);
  cairo_destroy(brush.cr);
}

/* It reaches above its ruler, and so over whatever is pinned there. */
static void snapshot_scale(GtkSnapshot *snapshot, const TwBoard *board) {
  double zoom = tw_viewport_get_zoom(TW_VIEWPORT(board->sheet));
  TwPoint held = tw_rect_center(board->drag->source->box), seen = locate(board, held);
  TwPoint origin = {round(seen.x - held.x * zoom), round(seen.y - held.y * zoom)};
  TwRect box = tw_measure_scale(board->drag);
  TwBrush brush = tw_brush_begin(snapshot, board->typesetter,
                                 (TwRect){origin.x + box.x * zoom, origin.y + box.y * zoom,
                                          box.width * zoom, box.height * zoom});
  cairo_translate(brush.cr, origin.x, origin.y);
  cairo_scale(brush.cr, zoom, zoom);
  tw_paint_scale(&brush, board->drag);
  cairo_destroy(brush.cr);
}

static void snapshot_carried(GtkSnapshot *snapshot, const TwBoard *board, TwPoint pointer) {
  /* In a preview, where it came from has moved. A chip has no line back to the palette. */
  bool has_origin =
      !tw_scene_view_has_preview(board->sheet) && board->drag->gesture != TW_GESTURE_TOOL;
  TwPoint origin = has_origin ? locate(board, board->drag->start) : pointer;
  TwBrush brush = tw_brush_begin(snapshot, board->typesetter, tw_measure_carried(origin, pointer));
  tw_paint_carried(&brush, board->drag, origin, pointer);
  cairo_destroy(brush.cr);
}

void tw_snapshot_drag(GtkSnapshot *snapshot, const TwBoard *board, TwPoint pointer,
                      const TwScene *callout) {
  pointer = leave_sheet(board, pointer);
  if (!tw_drag_has_scale(board->drag))
    snapshot_carried(snapshot, board, pointer);
  else if (board->drag->targets.count > 0)
    snapshot_scale(snapshot, board);
  if (callout->items.count > 0)
    snapshot_callout(snapshot, board, pointer, callout);
}
