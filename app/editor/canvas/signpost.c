#include "app/editor/canvas/signpost.h"

#include "app/editor/canvas/folding.h"

void tw_signpost_set(TwSignpost *signpost, const char *from_name, const char *to_name) {
  TwSignpost old = *signpost;
  *signpost = (TwSignpost){.names = {g_strdup(from_name), from_name ? g_strdup(to_name) : NULL}};
  g_free(old.names[0]);
  g_free(old.names[1]);
}

static const TwItem *find_in(TwSceneView *view, const char *name) {
  const TwScene *scene = tw_scene_view_get_scene(view);
  return scene ? tw_scene_find_named(scene, name) : NULL;
}

void tw_signpost_reveal(TwSignpost *signpost, TwBoard *board) {
  if (signpost->is_revealed)
    return;
  signpost->is_revealed = true; /* what it unfolds is a new scene, which comes back here */
  bool has_all = true;
  for (int i = 1; i >= 0; i--) /* if only one fits, it is where the gesture starts */
    has_all &= !signpost->names[i] || tw_board_reveal_named(board, signpost->names[i]);
  signpost->is_revealed = has_all;
}

/* Returns whether the part is in view. */
static bool locate(const TwBoard *board, const char *name, TwRect *box) {
  TwSceneView *view = find_in(board->sheet, name) ? board->sheet : board->palette;
  const TwItem *item = find_in(view, name);
  TwPins pins = tw_viewport_get_pins(TW_VIEWPORT(view));
  if (!item || !tw_pins_show(&pins, tw_item_get_face(item)))
    return false;
  *box = tw_viewport_place(TW_VIEWPORT(view), tw_item_get_face(item));
  return gtk_widget_translate_coordinates(GTK_WIDGET(view), board->widget, box->x, box->y, &box->x,
                                          &box->y);
}

void tw_signpost_snapshot(const TwSignpost *signpost, const TwBoard *board, GtkSnapshot *snapshot) {
  if (!signpost->names[0] || tw_scene_view_has_preview(board->sheet))
    return;
  TwRect boxes[2];
  int count = 0;
  for (int i = board->drag ? 1 : 0; i < 2; i++) /* a drag has already started */
    count += locate(board, signpost->names[i], &boxes[count]);
  if (count == 0)
    return;
  TwBrush brush =
      tw_brush_begin(snapshot, board->typesetter, tw_measure_signpost(boxes[0], boxes[count - 1]));
  tw_paint_signpost(&brush, boxes[0], count == 2 ? &boxes[1] : NULL);
  cairo_destroy(brush.cr);
}
