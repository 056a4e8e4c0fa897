#include "app/editor/canvas/pointer.h"

#include "app/editor/canvas/folding.h"
#include "app/editor/canvas/selection.h"
#include "canvas/gesture/device-moves.h"
#include "canvas/gesture/tips.h"

#include <math.h>

enum { DRAG_THRESHOLD = 4 };
static const double ZOOM_PER_NOTCH = 1.15;

typedef enum { PRESS_NONE, PRESS_UNDECIDED, PRESS_DRAGS, PRESS_PANS } Press;

typedef struct {
  TwSceneView *view;
  TwBoard *board;
  TwCarrier *carrier;
  TwCommands *commands;
  Press press;
  GdkModifierType modifiers; /* at the press */
  bool wants_menu;
  TwPoint start;
  TwPoint position;
  double pinched_from;
  /* The name of the depth that the pointer last moved onto, or NULL. The wheel turns that one, even
   * if a turn shifts it, and never one that scrolling brings by. */
  char *depth;
  double notches; /* that a smooth wheel has turned since it last changed a depth */
} Pointer;

static TwPoint to_widget(const Pointer *self, void *widget, TwPoint point) {
  return tw_translate_point(self->view, widget, point);
}

/* The margin of an open stage is background, from which a band can be drawn. */
static const TwItem *pick(const Pointer *self, TwPoint point) {
  const TwItem *item = tw_scene_view_pick(self->view, point);
  bool is_margin = item && item->kind == TW_ITEM_STAGE &&
                   !tw_rect_contains(tw_item_get_face(item),
                                     tw_viewport_to_picture(TW_VIEWPORT(self->view), point));
  return is_margin ? NULL : item;
}

static const char *choose_cursor(const Pointer *self, const TwItem *item) {
  if (item && (item->kind == TW_ITEM_FOLD || item->kind == TW_ITEM_HEADING ||
               item->kind == TW_ITEM_MORE || item->kind == TW_ITEM_TOUCH || item->is_rowless))
    return "pointer";
  TwGesture gesture =
      tw_board_is_editable(self->board) ? tw_item_get_gesture(item) : TW_GESTURE_NONE;
  if (gesture == TW_GESTURE_SPLIT || gesture == TW_GESTURE_RESIZE || gesture == TW_GESTURE_DEPTH)
    return "col-resize";
  return gesture == TW_GESTURE_BAND || gesture == TW_GESTURE_NONE ? NULL : "grab";
}

static void on_motion(Pointer *self, double x, double y) {
  TwPoint point = {x, y};
  /* GTK repeats the last motion after a relayout, which must not undo what keys have chosen. */
  bool has_moved = x != self->position.x || y != self->position.y;
  if (self->press != PRESS_NONE || !has_moved)
    return;
  self->position = point;
  if (self->board->drag) {
    if (tw_carrier_is_hands_free(self->carrier))
      tw_carrier_move(self->carrier, to_widget(self, self->board->sheet, point));
    return;
  }
  const TwItem *item = pick(self, point);
  g_free(self->depth);
  self->depth = item && item->kind == TW_ITEM_DEPTH ? g_strdup(item->name) : NULL;
  const char *cursor = choose_cursor(self, item);
  GdkCursor *current = gtk_widget_get_cursor(GTK_WIDGET(self->view));
  if (g_strcmp0(cursor, current ? gdk_cursor_get_name(current) : NULL) != 0)
    gtk_widget_set_cursor_from_name(GTK_WIDGET(self->view), cursor);
  bool is_part_of_statement = tw_item_enclosing(item, TW_ITEM_STATEMENT) != NULL;
  tw_scene_view_set_hovered(self->view, item,
                            cursor && !is_part_of_statement && item->kind != TW_ITEM_READ);
  tw_board_teach(self->board, item);
}

static void on_leave(Pointer *self) {
  tw_scene_view_set_hovered(self->view, NULL, false);
}

static const TwItem *focus_at(Pointer *self, TwPoint point) {
  const TwItem *item = tw_scene_view_pick(self->view, point);
  bool is_passing = item && (item->kind == TW_ITEM_NAME || item->kind == TW_ITEM_FOLD);
  tw_scene_view_set_focus(self->view, is_passing ? item->parent : item, false);
  return item;
}

static void on_press(Pointer *self, double x, double y, GtkGestureSingle *gesture) {
  guint button = gtk_gesture_single_get_current_button(gesture);
  self->start = self->position = (TwPoint){x, y};
  self->modifiers = gtk_event_controller_get_current_event_state(GTK_EVENT_CONTROLLER(gesture));
  self->press = PRESS_NONE;
  bool is_settled = tw_carrier_settle(self->carrier, true);
  tw_board_catch_up(self->board);
  if (!is_settled) {
    self->press = PRESS_DRAGS;
  } else if (button == GDK_BUTTON_MIDDLE) {
    self->press = PRESS_PANS;
  } else if (button == GDK_BUTTON_PRIMARY && tw_carrier_is_hands_free(self->carrier) &&
             self->view == self->board->sheet) {
    self->press = PRESS_DRAGS;
    tw_carrier_move(self->carrier, self->start);
  } else if (button == GDK_BUTTON_PRIMARY) {
    tw_carrier_cancel(self->carrier);
    self->press = PRESS_UNDECIDED;
    focus_at(self, self->start);
  }
}

static void on_drag(Pointer *self, double dx, double dy, GtkEventController *gesture) {
  TwPoint point = {self->start.x + dx, self->start.y + dy};
  if (self->press == PRESS_UNDECIDED && hypot(dx, dy) >= DRAG_THRESHOLD) {
    const TwItem *item = pick(self, self->start);
    bool is_shifted = gtk_event_controller_get_current_event_state(gesture) & GDK_SHIFT_MASK;
    if (item || self->view == self->board->sheet)
      tw_carrier_begin(self->carrier, self->view, item,
                       to_widget(self, self->board->sheet, self->start), is_shifted);
    self->press = self->board->drag ? PRESS_DRAGS : PRESS_PANS;
    gtk_gesture_set_state(GTK_GESTURE(gesture), GTK_EVENT_SEQUENCE_CLAIMED);
  }
  if (self->press == PRESS_DRAGS)
    tw_carrier_move(self->carrier, to_widget(self, self->board->sheet, point));
  else if (self->press == PRESS_PANS)
    tw_viewport_scroll_by(TW_VIEWPORT(self->view), self->position.x - point.x,
                          self->position.y - point.y);
  self->position = point;
}

/* A click opens a stage. It folds one only if that is selected, so that selecting hides nothing. */
static void click_stage(TwBoard *board, const TwItem *row) {
  TwSelection selection = board->model ? tw_model_get_selection(board->model) : (TwSelection){0};
  bool was_selected = !board->model || (g_strcmp0(selection.stage, row->stage) == 0 &&
                                        !selection.loop && board->selected->len <= 1);
  tw_board_select(board, row);
  if (row->is_folded || was_selected)
    tw_board_toggle_fold(board, row);
}

static void click_touch(Pointer *self, const TwItem *touch) {
  if (tw_commands_press_key(self->commands, touch, GDK_KEY_h, 0))
    tw_board_learn(self->board, TW_LESSON_FINISH);
}

static void click(Pointer *self, const TwItem *item, GdkModifierType modifiers) {
  TwBoard *board = self->board;
  if (self->view == board->palette && item && item->kind == TW_ITEM_MORE)
    tw_board_toggle_palette(board);
  else if (self->view == board->palette && item)
    tw_carrier_pick_up(self->carrier, self->view, item);
  else if (modifiers & GDK_CONTROL_MASK)
    tw_board_toggle_selected(board, item);
  else if (modifiers & GDK_SHIFT_MASK)
    tw_board_select_as_far_as(board, item);
  else if (item &&
           (item->kind == TW_ITEM_FOLD || item->kind == TW_ITEM_HEADING || item->is_rowless))
    tw_board_toggle_fold(board, item);
  else if (item && item->kind == TW_ITEM_TOUCH)
    click_touch(self, item);
  else if (item && item->kind == TW_ITEM_DEPTH)
    tw_commands_press_key(self->commands, item, GDK_KEY_d, 0);
  else if (item && item->kind == TW_ITEM_STAGE)
    click_stage(board, item);
  else if (self->view == board->sheet)
    tw_board_select(board, item);
}

static void on_release(Pointer *self, double dx, double dy, GtkEventController *gesture) {
  Press press = self->press;
  self->press = PRESS_NONE;
  if (press == PRESS_DRAGS) {
    TwPoint point = {self->start.x + dx, self->start.y + dy};
    if (point.x != self->position.x || point.y != self->position.y)
      tw_carrier_move(self->carrier, to_widget(self, self->board->sheet, point));
    tw_carrier_drop(self->carrier);
  } else if (press == PRESS_UNDECIDED) {
    click(self, pick(self, self->start), self->modifiers);
  }
}

static void on_cancel(Pointer *self) {
  if (self->press == PRESS_DRAGS)
    tw_carrier_cancel(self->carrier);
  self->press = PRESS_NONE;
}

static void on_click(Pointer *self, int count, double x, double y, GtkGestureSingle *gesture) {
  bool is_secondary = gtk_gesture_single_get_current_button(gesture) == GDK_BUTTON_SECONDARY;
  self->wants_menu = is_secondary && !self->board->drag;
  if (is_secondary && self->board->drag)
    tw_carrier_cancel(self->carrier);
}

/* The menu waits for the release, which it would otherwise get without having had the press. */
static void on_click_end(Pointer *self, int count, double x, double y, GtkGestureSingle *gesture) {
  const TwItem *item = tw_scene_view_pick(self->view, (TwPoint){x, y});
  if (!item || self->board->drag)
    return;
  if (self->wants_menu) {
    TwPoint at = to_widget(self, self->board->widget, (TwPoint){x, y});
    focus_at(self, (TwPoint){x, y});
    if (!item->stage || !tw_strings_contain(tw_board_get_selected(self->board), item->stage))
      tw_board_select(self->board, item);
    tw_commands_show_menu(self->commands, item, &at);
  } else if (count == 2 && gtk_gesture_single_get_current_button(gesture) == GDK_BUTTON_PRIMARY &&
             (item->kind == TW_ITEM_NAME || item->kind == TW_ITEM_NODE ||
              item->kind == TW_ITEM_BUFFER)) {
    tw_commands_press_key(self->commands, item, GDK_KEY_F2, 0);
  }
}

/* Upwards is deeper. Returns whether the wheel is over a depth. */
static bool turn_depth(Pointer *self, double dy) {
  TwBoard *board = self->board;
  if (!self->depth || board->drag)
    return false;
  tw_board_catch_up(board);
  const TwItem *chip = tw_board_is_editable(board)
                           ? tw_scene_find_named(tw_scene_view_get_scene(self->view), self->depth)
                           : NULL;
  if (!chip)
    return false;
  self->notches -= dy;
  if (fabs(self->notches) < 1)
    return true;
  int depth = chip->ruler.depth + (self->notches > 0 ? 1 : -1);
  self->notches = 0;
  g_autoptr(TwArena) arena = tw_arena_new();
  TwMoveList list = tw_board_begin_moves(board);
  list.arena = arena;
  tw_moves_add_depth(&list, chip->parent, MAX(depth, 1));
  if (list.moves.count > 0)
    tw_board_commit(board, list.moves.at[0].edit);
  return true;
}

static gboolean on_scroll(Pointer *self, double dx, double dy, GtkEventController *controller) {
  TwViewport *viewport = TW_VIEWPORT(self->view);
  if (gtk_event_controller_scroll_get_unit(GTK_EVENT_CONTROLLER_SCROLL(controller)) ==
      GDK_SCROLL_UNIT_SURFACE)
    dy /= 20;
  if (!(gtk_event_controller_get_current_event_state(controller) & GDK_CONTROL_MASK))
    return turn_depth(self, dy);
  tw_viewport_set_zoom(viewport, tw_viewport_get_zoom(viewport) * pow(ZOOM_PER_NOTCH, -dy),
                       &self->position);
  return true;
}

static void on_pinch_begin(Pointer *self) {
  self->pinched_from = tw_viewport_get_zoom(TW_VIEWPORT(self->view));
}

static void on_pinch(Pointer *self, double scale, GtkGesture *gesture) {
  TwPoint center;
  if (gtk_gesture_get_bounding_box_center(gesture, &center.x, &center.y))
    tw_viewport_set_zoom(TW_VIEWPORT(self->view), self->pinched_from * scale, &center);
}

/* The wheel moves the targets under a drag. */
static void on_moved(Pointer *self) {
  if (self->press == PRESS_DRAGS)
    tw_carrier_move(self->carrier, to_widget(self, self->board->sheet, self->position));
}

#define handle(emitter, signal, handler)                                                           \
  g_signal_connect_swapped(emitter, signal, G_CALLBACK(handler), self)

static void *add_controller(Pointer *self, void *controller) {
  if (GTK_IS_GESTURE_SINGLE(controller))
    gtk_gesture_single_set_button(controller, 0);
  gtk_widget_add_controller(GTK_WIDGET(self->view), controller);
  return controller;
}

static void free_pointer(void *data) {
  g_free(((Pointer *)data)->depth);
  g_free(data);
}

void tw_attach_pointer(TwSceneView *view, TwBoard *board, TwCarrier *carrier,
                       TwCommands *commands) {
  Pointer *self = g_new(Pointer, 1);
  *self = (Pointer){.view = view, .board = board, .carrier = carrier, .commands = commands};
  g_object_set_data_full(G_OBJECT(view), "pointer", self, free_pointer);

  void *motion = add_controller(self, gtk_event_controller_motion_new());
  handle(motion, "motion", on_motion);
  handle(motion, "leave", on_leave);
  void *drag = add_controller(self, gtk_gesture_drag_new());
  handle(drag, "drag-begin", on_press);
  handle(drag, "drag-update", on_drag);
  handle(drag, "drag-end", on_release);
  handle(drag, "cancel", on_cancel);
  handle(board->sheet, "moved", on_moved);
  if (view != board->sheet)
    return;
  void *clicks = add_controller(self, gtk_gesture_click_new());
  handle(clicks, "pressed", on_click);
  handle(clicks, "released", on_click_end);
  handle(
      add_controller(self, gtk_event_controller_scroll_new(GTK_EVENT_CONTROLLER_SCROLL_VERTICAL)),
      "scroll", on_scroll);
  void *pinch = add_controller(self, gtk_gesture_zoom_new());
  handle(pinch, "begin", on_pinch_begin);
  handle(pinch, "scale-changed", on_pinch);
}
