#include "app/editor/canvas/carrier.h"

#include "app/editor/canvas/folding.h"
#include "app/editor/canvas/overlay.h"
#include "app/editor/model/worker.h"
#include "app/editor/widgets/widgets.h"
#include "canvas/gesture/callout.h"
#include "canvas/gesture/tips.h"

enum {
  DWELL_MS = 120, /* on a target, before the nest moves: passing over one must not */
  REST_MS = 300,  /* before it is compiled and timed */
  OPEN_MS = 900,  /* on a folded stage, before it opens */
  SCROLL_MS = 16,
  SCROLL_EDGE = 14,
  CALLOUT_WIDTH = 380,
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
  guint rest_timer;
  guint open_timer;
  guint scroll_timer;
  const TwItem *folded; /* the stage under the pointer, or NULL */
  TwDropTimes times;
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
  if (job->tryout->schedule) /* or its preview would find them, during a frame */
    tw_schedule_get_dependences(job->tryout->schedule);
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
  double width = MIN(CALLOUT_WIDTH, gtk_widget_get_width(board->widget) - 2 * TW_CALLOUT_MARGIN);
  if (self->drag)
    self->callout = tw_layout_callout(board->typesetter, self->drag, self->times, width);
  const TwItem *card =
      self->callout && self->callout->items.count > 0 ? self->callout->items.at[0] : NULL;
  gtk_accessible_update_property(GTK_ACCESSIBLE(self->announcer), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                 card && card->name ? card->name : "",
                                 GTK_ACCESSIBLE_PROPERTY_DESCRIPTION,
                                 card && card->tip ? card->tip : "", -1);
  gtk_widget_queue_draw(board->widget);
}

/* The stops of a ruler are painted over the sheet, and other targets on it. */
static void repaint_targets(TwCarrier *self) {
  if (tw_drag_has_scale(self->drag))
    gtk_widget_queue_draw(self->board->widget);
  else
    tw_scene_view_repaint(self->board->sheet);
}

void tw_carrier_show_times(TwCarrier *carrier) {
  if (!carrier->drag)
    return;
  TwCandidateTimes found = tw_jobs_get_candidate_times(carrier->board->jobs);
  TwDropTimes old = carrier->times,
              times = {found.before, found.after, found.state == TW_CANDIDATE_MEASURING,
                       found.is_busy, found.is_in_ticks};
  carrier->times = times;
  if (times.before != old.before || times.after != old.after ||
      times.is_measuring != old.is_measuring)
    update_callout(carrier);
}

static void update_candidate(TwCarrier *self) {
  const TwDropTarget *target = self->drag && !self->rest_timer ? self->drag->hovered : NULL;
  tw_jobs_measure_candidate(self->board->jobs,
                            target && target->tryout ? target->tryout->schedule : NULL);
  tw_carrier_show_times(self);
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
    update_candidate(self);
  }
  repaint_targets(self);
  try_next(self);
}

static void on_dwelt(void *data) {
  TwCarrier *self = data;
  self->dwell_timer = 0;
  update_preview(self);
}

static void on_rested(void *data) {
  TwCarrier *self = data;
  self->rest_timer = 0;
  update_candidate(self);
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
  g_clear_handle_id(&self->rest_timer, g_source_remove);
  if (self->drag->hovered)
    self->rest_timer = g_timeout_add_once(REST_MS, on_rested, self);
  self->board->hides_preview = false;
  update_candidate(self);
  update_callout(self);
  repaint_targets(self);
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
  tw_scene_view_set_hovered(home, NULL, false);
  gtk_label_set_text(board->tip, tw_choose_drag_tip(carrier->drag, false));
  tw_scene_view_repaint(board->sheet);
  gtk_widget_set_has_tooltip(GTK_WIDGET(board->sheet), false);
  follow_hover(carrier);
}

static void follow_keys(TwCarrier *self) {
  g_clear_handle_id(&self->open_timer, g_source_remove);
  TwViewport *viewport = TW_VIEWPORT(self->board->sheet);
  if (self->drag->hovered)
    tw_viewport_reveal(viewport, self->drag->hovered->zone);
  self->pointer = tw_viewport_to_widget(viewport, self->drag->pointer);
  follow_hover(self);
}

void tw_carrier_pick_up(TwCarrier *carrier, TwSceneView *home, const TwItem *source) {
  if (tw_item_get_gesture(source) == TW_GESTURE_BAND)
    return;
  TwPoint start =
      tw_viewport_to_widget(TW_VIEWPORT(home), tw_rect_center(tw_item_get_face(source)));
  tw_carrier_begin(carrier, home, source, tw_translate_point(home, carrier->board->sheet, start),
                   false);
  if (!carrier->drag)
    return;
  carrier->is_hands_free = true;
  if (carrier->drag->gesture == TW_GESTURE_SPLIT)
    tw_drag_move(carrier->drag, carrier->drag->start);
  follow_keys(carrier);
  gtk_label_set_text(carrier->board->tip, tw_choose_drag_tip(carrier->drag, true));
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
  if (self->drag->hovered && (self->drag->hovered->move.item->kind == TW_ITEM_NODE ||
                              self->drag->hovered->move.item->kind == TW_ITEM_MEMORY))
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

static void open_stage(TwCarrier *carrier, bool is_resting) {
  TwBoard *board = carrier->board;
  if (!carrier->drag || carrier->is_dropped || !tw_board_open_for_drag(board, is_resting))
    return;
  tw_worker_cancel(carrier->worker);
  /* It is set aside, since a new scene cancels the drag that is going on. */
  g_autoptr(TwDrag) old = g_steal_pointer(&carrier->drag);
  tw_scene_view_refresh(board->sheet);
  board->drag = carrier->drag = tw_drag_resume(old, tw_board_begin_moves(board));
  board->hides_preview = true;
  carrier->folded = NULL;
  tw_drag_move(carrier->drag, old->pointer);
  update_candidate(carrier);
  update_preview(carrier);
  update_callout(carrier);
  try_next(carrier);
}

void tw_carrier_open_stage(TwCarrier *carrier) {
  open_stage(carrier, false);
}

static void on_open_delay(void *data) {
  TwCarrier *self = data;
  self->open_timer = 0;
  open_stage(self, true);
}

static void watch_folded(TwCarrier *self, const TwItem *row) {
  if (row == self->folded)
    return;
  self->folded = row;
  g_clear_handle_id(&self->open_timer, g_source_remove);
  if (row)
    self->open_timer = g_timeout_add_once(OPEN_MS, on_open_delay, self);
}

void tw_carrier_move(TwCarrier *carrier, TwPoint pointer) {
  TwDrag *drag = carrier->drag;
  if (!drag || carrier->is_dropped)
    return;
  const TwDropTarget *before = drag->hovered;
  carrier->pointer = pointer;
  tw_drag_move(drag, find_pointer(carrier));
  bool is_inside = gtk_widget_contains(GTK_WIDGET(carrier->board->sheet), pointer.x, pointer.y);
  if (drag->source && !tw_drag_has_scale(drag) && !is_inside)
    drag->hovered = NULL; /* what is scrolled out of view takes no drop */
  if (drag->hovered != before)
    watch_folded(carrier, NULL);
  watch_folded(carrier, is_inside ? tw_drag_find_folded(drag) : NULL);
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
static TwDrag *let_go(TwCarrier *self, const TwItem *target) {
  TwDrag *drag = g_steal_pointer(&self->drag);
  self->board->drag = NULL;
  self->is_hands_free = self->is_dropped = self->has_left_edges = false;
  g_clear_handle_id(&self->dwell_timer, g_source_remove);
  g_clear_handle_id(&self->preview_timer, g_source_remove);
  g_clear_handle_id(&self->scroll_timer, g_source_remove);
  g_clear_handle_id(&self->rest_timer, g_source_remove);
  watch_folded(self, NULL);
  tw_board_close_after_drag(self->board, target);
  self->board->hides_preview = false;
  self->times = (TwDropTimes){0};
  tw_worker_cancel(self->worker);
  update_candidate(self);
  tw_scene_view_repaint(self->board->sheet);
  gtk_widget_set_has_tooltip(GTK_WIDGET(self->board->sheet), true);
  update_callout(self);
  tw_board_teach(self->board, NULL);
  return drag;
}

void tw_carrier_cancel(TwCarrier *carrier) {
  if (!carrier->drag)
    return;
  tw_drag_free(let_go(carrier, NULL));
  tw_model_set_preview(carrier->board->model, NULL, NULL);
  tw_board_update_soon(carrier->board);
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
  g_autoptr(TwDrag) drag = let_go(carrier, target->move.item);
  if (target->move.act == TW_ACT_OFFER || (intrinsic && !target->tryout->schedule))
    tw_board_offer(board, target->move.item, intrinsic ? intrinsic->description->name : NULL);
  else
    tw_board_commit(board, target->tryout && target->tryout->schedule ? target->tryout->edit
                                                                      : target->move.edit);
  if (!tw_model_is_pending(board->model)) /* Otherwise it stands in for the result. */
    tw_model_set_preview(board->model, NULL, NULL);
  bool is_mapping =
      target->move.item->kind == TW_ITEM_MEMORY ||
      (intrinsic && tw_scene_find(drag->list.scene, TW_ITEM_MEMORY, NULL, NULL, NULL));
  tw_board_learn(board, is_mapping ? TW_LESSON_MEMORY : tw_gesture_get_lesson(drag->gesture));
  tw_board_update_soon(board);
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

void tw_carrier_snapshot(TwCarrier *carrier, GtkSnapshot *snapshot) {
  if (carrier->drag)
    tw_snapshot_drag(snapshot, carrier->board, carrier->pointer, carrier->callout);
}
