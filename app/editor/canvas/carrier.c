#include "app/editor/canvas/carrier.h"

#include "app/editor/model/worker.h"
#include "app/editor/widgets/widgets.h"
#include "canvas/gesture/callout.h"
#include "canvas/scene/paint.h"

#include <math.h>

enum {
  DWELL_MS = 120, /* on a target, before the nest moves: passing over one must not */
  SCROLL_MS = 16,
  SCROLL_EDGE = 14,
  CALLOUT_WIDTH = 380,
  CALLOUT_MARGIN = 8,
};

struct TwCarrier {
  TwBoard *board;
  GtkWidget *announcer;
  TwWorker *worker;
  TwDrag *drag;
  TwPoint pointer;
  bool is_hands_free;
  bool is_dropped;     /* and waiting to hear what steps the intrinsic takes */
  bool has_left_edges; /* only then does an edge scroll */
  guint preview_timer;
  guint dwell_timer;
  guint scroll_timer;
  TwScene *callout;
};

typedef struct {
  TwArena *arena; /* of the drag */
  TwSchedule *schedule;
  TwDropTarget *target;
  TwEdit edit;
  bool explains;
  TwTryout *tryout;
} Preview;

static void work(void *data, GCancellable *cancellable, GError **error) {
  Preview *job = data;
  job->tryout = tw_edit_try(job->schedule, job->edit, job->explains);
}

static void free_job(void *data) {
  Preview *job = data;
  g_clear_pointer(&job->tryout, tw_tryout_free);
  tw_schedule_unref(job->schedule);
  tw_arena_unref(job->arena);
  g_free(job);
}

static void take_result(void *owner, void *data, const GError *error);

static void try_next(TwCarrier *self) {
  static const TwJobKind kind = {work, take_result, .free = free_job};
  TwPins pins = tw_viewport_get_pins(TW_VIEWPORT(self->board->sheet));
  TwDropTarget *target =
      tw_worker_is_busy(self->worker) ? NULL : tw_drag_choose_untried(self->drag, &pins);
  if (!target)
    return;
  Preview job = {tw_arena_ref(self->drag->list.arena),
                 tw_schedule_ref(self->drag->list.schedule),
                 target,
                 target->move.edit,
                 target == self->drag->hovered,
                 NULL};
  tw_worker_start(self->worker, &kind, g_memdup2(&job, sizeof job));
}

static void update_callout(TwCarrier *self) {
  TwBoard *board = self->board;
  g_clear_pointer(&self->callout, tw_scene_unref);
  double width = MIN(CALLOUT_WIDTH, gtk_widget_get_width(board->widget) - 2 * CALLOUT_MARGIN);
  if (self->drag)
    self->callout =
        tw_layout_callout(board->typesetter, tw_theme_get(tw_style_is_dark()), self->drag, width);
  const TwItem *card =
      self->callout && self->callout->items.count > 0 ? self->callout->items.at[0] : NULL;
  gtk_accessible_update_property(GTK_ACCESSIBLE(self->announcer), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                 card && card->name ? card->name : "",
                                 GTK_ACCESSIBLE_PROPERTY_DESCRIPTION,
                                 card && card->tip ? card->tip : "", -1);
  if (!self->drag || !tw_drag_has_scale(self->drag))
    tw_scene_view_repaint(board->sheet);
  gtk_widget_queue_draw(board->widget);
}

static void update_preview(TwCarrier *self) {
  const TwDropTarget *target = self->drag->hovered;
  const TwTryout *tryout = target && !self->dwell_timer ? target->tryout : NULL;
  /* Along a ruler the last preview stays until the next is ready, or the nest would flicker. */
  if (target && !tryout && tw_drag_has_scale(self->drag))
    return;
  tw_model_set_preview(self->board->model, tryout ? tryout->schedule : NULL,
                       tryout ? tryout->text : NULL);
}

static void take_result(void *owner, void *data, const GError *error) {
  TwCarrier *self = owner;
  Preview *job = data;
  tw_drag_record(self->drag, job->target, g_steal_pointer(&job->tryout));
  if (job->target == self->drag->hovered && self->is_dropped) {
    tw_carrier_drop(self);
    return;
  }
  if (job->target == self->drag->hovered) {
    update_callout(self);
    update_preview(self);
  } else if (tw_drag_has_scale(self->drag)) {
    gtk_widget_queue_draw(self->board->widget);
  } else {
    tw_scene_view_repaint(self->board->sheet);
  }
  try_next(self);
}

static void on_dwelt(void *data) {
  TwCarrier *self = data;
  self->dwell_timer = 0;
  update_preview(self);
}

static void on_frame_over(void *data) {
  TwCarrier *self = data;
  self->preview_timer = 0;
  update_preview(self);
}

static void follow_hover(TwCarrier *self) {
  g_clear_handle_id(&self->dwell_timer, g_source_remove);
  if (self->drag->hovered && !tw_drag_has_scale(self->drag))
    self->dwell_timer = g_timeout_add_once(DWELL_MS, on_dwelt, self);
  update_callout(self);
  /* Motions arrive within a frame, and a text view that changes there warns as it is painted. */
  if (!self->preview_timer)
    self->preview_timer = g_timeout_add_once(0, on_frame_over, self);
  try_next(self);
}

TwCarrier *tw_carrier_new(TwBoard *board, GtkWidget *announcer) {
  TwCarrier *self = g_new0(TwCarrier, 1);
  self->board = board;
  self->announcer = announcer;
  self->worker = tw_worker_new(self);
  return self;
}

void tw_carrier_free(TwCarrier *carrier) {
  tw_carrier_cancel(carrier);
  tw_worker_free(carrier->worker);
  g_free(carrier);
}

void tw_carrier_begin(TwCarrier *carrier, TwSceneView *home, const TwItem *source, TwPoint start,
                      bool into_parts) {
  TwBoard *board = carrier->board;
  tw_carrier_cancel(carrier);
  if (!tw_board_is_editable(board) || tw_item_get_gesture(source) == TW_GESTURE_NONE)
    return;
  board->drag = carrier->drag =
      tw_drag_new(tw_board_begin_moves(board), tw_scene_view_get_scene(home), source,
                  tw_viewport_to_picture(TW_VIEWPORT(board->sheet), start), into_parts);
  carrier->pointer = start;
  tw_scene_view_set_hovered(home, NULL);
  tw_scene_view_repaint(board->sheet);
  gtk_widget_set_has_tooltip(GTK_WIDGET(board->sheet), false);
  follow_hover(carrier);
}

static TwPoint translate(void *from, void *to, TwPoint point) {
  gtk_widget_translate_coordinates(from, to, point.x, point.y, &point.x, &point.y);
  return point;
}

static TwPoint locate_source(TwSceneView *home, const TwItem *source, void *widget) {
  return translate(home, widget,
                   tw_viewport_to_widget(TW_VIEWPORT(home), tw_rect_center(source->box)));
}

static void follow_keys(TwCarrier *self) {
  TwViewport *viewport = TW_VIEWPORT(self->board->sheet);
  if (self->drag->hovered)
    tw_viewport_reveal(viewport, self->drag->hovered->zone);
  self->pointer = tw_viewport_to_widget(viewport, self->drag->pointer);
  follow_hover(self);
}

void tw_carrier_pick_up(TwCarrier *carrier, TwSceneView *home, const TwItem *source) {
  if (tw_item_get_gesture(source) == TW_GESTURE_BAND)
    return;
  tw_carrier_begin(carrier, home, source, locate_source(home, source, carrier->board->sheet),
                   false);
  if (!carrier->drag)
    return;
  carrier->is_hands_free = true;
  if (carrier->drag->gesture == TW_GESTURE_SPLIT)
    tw_drag_move(carrier->drag, carrier->drag->start);
  follow_keys(carrier);
  gtk_label_set_text(carrier->board->tip,
                     tw_drag_has_scale(carrier->drag)
                         ? _("Arrow keys or digits choose the factor. Return accepts it.")
                         : _("Click a target, or choose one with the arrow keys and Return."));
}

bool tw_carrier_is_hands_free(const TwCarrier *carrier) {
  return carrier->is_hands_free;
}

static double measure_push(double position, double low, double high) {
  double depth = position < low ? position - low : MAX(position - high, 0);
  return CLAMP(depth / 2, -30, 30);
}

/* The nest's upper edge is the foot of the graph, but a target in the graph holds it still. */
static TwPoint get_push(TwCarrier *self) {
  GtkWidget *sheet = GTK_WIDGET(self->board->sheet);
  TwPins pins = tw_viewport_get_pins(TW_VIEWPORT(sheet));
  double top = (pins.graph_bottom - pins.view.y) * tw_viewport_get_zoom(TW_VIEWPORT(sheet));
  if (self->drag->hovered && self->drag->hovered->move.item->kind == TW_ITEM_NODE)
    top = 0;
  return (TwPoint){
      measure_push(self->pointer.x, SCROLL_EDGE, gtk_widget_get_width(sheet) - SCROLL_EDGE),
      measure_push(self->pointer.y, MAX(top, SCROLL_EDGE),
                   gtk_widget_get_height(sheet) - SCROLL_EDGE)};
}

/* Along a ruler the pointer is measured from that ruler, which may be pinned. */
static TwPoint find_pointer(TwCarrier *self) {
  TwViewport *viewport = TW_VIEWPORT(self->board->sheet);
  TwPoint point = tw_viewport_to_picture(viewport, self->pointer), start = self->drag->start;
  if (tw_drag_has_scale(self->drag))
    point.y = start.y + (self->pointer.y - tw_viewport_to_widget(viewport, start).y) /
                            tw_viewport_get_zoom(viewport);
  return point;
}

static void on_scroll_delay(void *data) {
  TwCarrier *self = data;
  TwPoint push = get_push(self);
  self->scroll_timer = 0;
  if (tw_viewport_scroll_by(TW_VIEWPORT(self->board->sheet), push.x, push.y))
    tw_carrier_move(self, self->pointer);
}

void tw_carrier_move(TwCarrier *carrier, TwPoint pointer) {
  TwDrag *drag = carrier->drag;
  if (!drag || carrier->is_dropped)
    return;
  const TwDropTarget *before = drag->hovered;
  carrier->pointer = pointer;
  tw_drag_move(drag, find_pointer(carrier));
  if (drag->source && !tw_drag_has_scale(drag) &&
      !gtk_widget_contains(GTK_WIDGET(carrier->board->sheet), pointer.x, pointer.y))
    drag->hovered = NULL; /* what is scrolled out of view takes no drop */
  if (drag->hovered != before)
    follow_hover(carrier);
  try_next(carrier);
  gtk_widget_queue_draw(carrier->board->widget);

  TwPoint push = get_push(carrier);
  if (push.x == 0 && push.y == 0)
    carrier->has_left_edges = true;
  else if (carrier->has_left_edges && !carrier->scroll_timer && !carrier->is_hands_free &&
           !tw_drag_has_scale(drag))
    carrier->scroll_timer = g_timeout_add_once(SCROLL_MS, on_scroll_delay, carrier);
}

void tw_carrier_step(TwCarrier *carrier, int direction) {
  if (!carrier->drag || carrier->is_dropped)
    return;
  tw_drag_step(carrier->drag, direction);
  follow_keys(carrier);
}

void tw_carrier_type(TwCarrier *carrier, int digit) {
  if (!carrier->drag || !tw_drag_has_scale(carrier->drag))
    return;
  tw_drag_type(carrier->drag, digit);
  follow_keys(carrier);
}

/* The preview stays, so that the nest can glide from it to whatever comes next. */
static TwDrag *let_go(TwCarrier *self) {
  TwDrag *drag = g_steal_pointer(&self->drag);
  self->board->drag = NULL;
  self->is_hands_free = self->is_dropped = self->has_left_edges = false;
  g_clear_handle_id(&self->dwell_timer, g_source_remove);
  g_clear_handle_id(&self->preview_timer, g_source_remove);
  g_clear_handle_id(&self->scroll_timer, g_source_remove);
  tw_worker_cancel(self->worker);
  gtk_widget_set_has_tooltip(GTK_WIDGET(self->board->sheet), true);
  update_callout(self);
  tw_board_teach(self->board, NULL);
  return drag;
}

void tw_carrier_cancel(TwCarrier *carrier) {
  if (!carrier->drag)
    return;
  tw_drag_free(let_go(carrier));
  tw_model_set_preview(carrier->board->model, NULL, NULL);
}

void tw_carrier_drop(TwCarrier *carrier) {
  TwBoard *board = carrier->board;
  tw_board_catch_up(board);
  const TwDropTarget *target = carrier->drag ? carrier->drag->hovered : NULL;
  if (!target) {
    tw_carrier_cancel(carrier);
    return;
  }
  const TwIntrinsic *intrinsic = target->move.edit.intrinsic;
  if (intrinsic && !target->tryout) {
    carrier->is_dropped = true;
    g_clear_handle_id(&carrier->scroll_timer, g_source_remove);
    return;
  }
  g_autoptr(TwDrag) drag = let_go(carrier);
  if (target->move.act == TW_ACT_OFFER || (intrinsic && !target->tryout->schedule))
    tw_board_offer(board, target->move.item, intrinsic ? intrinsic->description->name : NULL);
  else
    tw_board_commit(board, target->tryout && target->tryout->schedule ? target->tryout->edit
                                                                      : target->move.edit);
  if (!tw_model_is_pending(board->model)) /* Otherwise it stands in for the result. */
    tw_model_set_preview(board->model, NULL, NULL);
  tw_board_learn(board, drag->gesture);
}

bool tw_carrier_settle(TwCarrier *carrier, bool is_button_held) {
  TwDrag *drag = carrier->drag;
  if (!carrier->is_dropped)
    return true;
  tw_worker_cancel(carrier->worker);
  tw_drag_record(drag, drag->hovered,
                 tw_edit_try(drag->list.schedule, drag->hovered->move.edit, false));
  if (is_button_held && !drag->hovered->tryout->schedule)
    return false;
  tw_carrier_drop(carrier);
  return true;
}

static cairo_t *append_cairo(GtkSnapshot *snapshot, TwRect box) {
  return gtk_snapshot_append_cairo(
      snapshot,
      &GRAPHENE_RECT_INIT(floor(box.x), floor(box.y), ceil(box.width) + 1, ceil(box.height) + 1));
}

/* Above the target, where the preview changes least; below it if there is no room. */
static void snapshot_callout(TwCarrier *self, GtkSnapshot *snapshot, TwPoint pointer) {
  TwBoard *board = self->board;
  TwSize size = self->callout->size;
  TwRect clear = {pointer.x, pointer.y - 12, 0, 40};
  if (self->drag->hovered) {
    TwViewport *viewport = TW_VIEWPORT(board->sheet);
    clear = tw_viewport_place(viewport, self->drag->hovered->zone);
    if (tw_drag_has_scale(self->drag))
      clear = tw_rect_grow(clear, 0, 36 * tw_viewport_get_zoom(viewport));
    clear.y = translate(board->sheet, board->widget, (TwPoint){0, clear.y}).y;
  }
  double right = gtk_widget_get_width(board->widget) - CALLOUT_MARGIN - size.width;
  double above = clear.y - size.height - 6;
  TwRect box = {round(MAX(MIN(pointer.x - size.width / 2, right), CALLOUT_MARGIN)),
                round(above >= 0 ? above : clear.y + clear.height + 6), size.width, size.height};
  cairo_t *cr = append_cairo(snapshot, tw_rect_grow(box, 6, 6));
  cairo_translate(cr, box.x, box.y);
  for (int spread = 1; spread <= 3; spread++)
    tw_paint_fill(cr, tw_rect_grow((TwRect){0, 2, size.width, size.height}, spread, spread),
                  8 + spread, (TwColor){0}, 0.045);
  tw_paint_scene(cr, board->typesetter, self->callout);
  cairo_destroy(cr);
}

/* It reaches above its ruler, and so over whatever is pinned there. */
static void snapshot_scale(TwCarrier *self, GtkSnapshot *snapshot) {
  TwBoard *board = self->board;
  double zoom = tw_viewport_get_zoom(TW_VIEWPORT(board->sheet));
  TwPoint held = tw_rect_center(self->drag->source->box);
  TwPoint seen = locate_source(board->sheet, self->drag->source, board->widget);
  TwPoint origin = {round(seen.x - held.x * zoom), round(seen.y - held.y * zoom)};
  TwRect box = tw_measure_scale(self->drag);
  TwBrush brush = {append_cairo(snapshot, (TwRect){origin.x + box.x * zoom, origin.y + box.y * zoom,
                                                   box.width * zoom, box.height * zoom}),
                   board->typesetter, tw_theme_get(tw_style_is_dark())};
  cairo_translate(brush.cr, origin.x, origin.y);
  cairo_scale(brush.cr, zoom, zoom);
  tw_paint_scale(&brush, self->drag);
  cairo_destroy(brush.cr);
}

void tw_carrier_snapshot(TwCarrier *carrier, GtkSnapshot *snapshot) {
  TwBoard *board = carrier->board;
  const TwDrag *drag = carrier->drag;
  if (!drag)
    return;
  TwPoint pointer = translate(board->sheet, board->widget, carrier->pointer);
  if (!tw_drag_has_scale(drag)) {
    TwPoint origin = translate(board->sheet, board->widget,
                               tw_viewport_to_widget(TW_VIEWPORT(board->sheet), drag->start));
    if (tw_model_get_preview(board->model)) /* where it came from has moved */
      origin = pointer;
    TwBrush brush = {append_cairo(snapshot, tw_measure_carried(origin, pointer)), board->typesetter,
                     tw_theme_get(tw_style_is_dark())};
    tw_paint_carried(&brush, drag, origin, pointer);
    cairo_destroy(brush.cr);
  } else if (drag->targets.count > 0) {
    snapshot_scale(carrier, snapshot);
  }
  if (carrier->callout->items.count > 0)
    snapshot_callout(carrier, snapshot, pointer);
}
