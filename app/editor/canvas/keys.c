#include "app/editor/canvas/keys.h"

#include "app/editor/canvas/folding.h"
#include "app/editor/canvas/selection.h"
#include "canvas/scene/focus.h"

typedef struct {
  TwSceneView *view;
  TwBoard *board;
  TwCarrier *carrier;
  TwCommands *commands;
} Keys;

static bool is_return(guint key) {
  return key == GDK_KEY_Return || key == GDK_KEY_KP_Enter;
}

static int get_direction(guint key) {
  return (key == GDK_KEY_Down || key == GDK_KEY_Right) - (key == GDK_KEY_Up || key == GDK_KEY_Left);
}

static void press_in_drag(Keys *self, guint key) {
  int digit = g_unichar_digit_value(gdk_keyval_to_unicode(key));
  if (key == GDK_KEY_Escape)
    tw_carrier_cancel(self->carrier);
  else if (is_return(key) || key == GDK_KEY_space)
    tw_carrier_drop(self->carrier);
  else if (get_direction(key) != 0)
    tw_carrier_step(self->carrier, get_direction(key));
  else if (key == GDK_KEY_z)
    tw_carrier_open_stage(self->carrier);
  else if (digit >= 0 || key == GDK_KEY_BackSpace)
    tw_carrier_type(self->carrier, digit);
}

static bool move_focus(Keys *self, const TwItem *from, guint key) {
  const TwScene *scene = tw_scene_view_get_scene(self->view);
  const TwItem *to;
  if (key == GDK_KEY_Home || key == GDK_KEY_End)
    to = tw_scene_step(scene, NULL, key == GDK_KEY_Home ? 1 : -1, true);
  else if (key == GDK_KEY_Up || key == GDK_KEY_Down)
    to = tw_scene_step(scene, tw_item_get_whole(from), get_direction(key), true);
  else if (get_direction(key) != 0)
    to = tw_scene_step(scene, from, get_direction(key), false);
  else
    return false;
  tw_scene_view_set_focus(self->view, to ? to : from, true);
  if (to && self->view == self->board->sheet)
    tw_board_select(self->board, to);
  return true;
}

static bool select_stages(Keys *self, const TwItem *item, guint key, GdkModifierType modifiers) {
  TwBoard *board = self->board;
  if (modifiers == GDK_CONTROL_MASK && key == GDK_KEY_a) {
    tw_board_select_all(board);
  } else if (modifiers == GDK_CONTROL_MASK && key == GDK_KEY_space) {
    tw_board_toggle_selected(board, item);
  } else if (modifiers == GDK_SHIFT_MASK && (key == GDK_KEY_Up || key == GDK_KEY_Down)) {
    do
      item = tw_scene_step(tw_scene_view_get_scene(self->view), item, get_direction(key), true);
    while (item && item->kind != TW_ITEM_STAGE);
    if (item)
      tw_scene_view_set_focus(self->view, item, true);
    tw_board_select_as_far_as(board, item);
  } else if (modifiers == 0 && key == GDK_KEY_Escape && board->selected->len > 1) {
    tw_board_select(board, NULL);
  } else {
    return false;
  }
  return true;
}

/* A loop, a folded call or the graph's heading folds itself, and anything else the stage around it.
 */
static const TwItem *find_foldable(const TwItem *item) {
  const TwItem *whole = tw_item_get_whole(item);
  return whole->kind == TW_ITEM_LOOP || whole->kind == TW_ITEM_HEADING ||
                 (whole->kind == TW_ITEM_BAND && whole->is_folded)
             ? whole
             : tw_item_enclosing(whole, TW_ITEM_STAGE);
}

static bool press_on_palette(Keys *self, const TwItem *chip, guint key) {
  if (!is_return(key) && key != GDK_KEY_space)
    return false;
  if (chip->kind == TW_ITEM_MORE)
    tw_board_toggle_palette(self->board);
  else
    tw_carrier_pick_up(self->carrier, self->view, chip);
  return true;
}

static bool press_on_sheet(Keys *self, const TwItem *item, guint key, GdkModifierType modifiers) {
  const TwItem *foldable = find_foldable(item);
  bool is_plain = modifiers == 0;
  if ((is_plain && key == GDK_KEY_z && foldable) ||
      (is_plain && item->kind == TW_ITEM_HEADING && (is_return(key) || key == GDK_KEY_space))) {
    tw_scene_view_set_focus(self->view, foldable, true);
    tw_board_toggle_fold(self->board, foldable);
  } else if (is_plain && key == GDK_KEY_space && item->kind == TW_ITEM_TOUCH) {
    tw_commands_press_key(self->commands, item, GDK_KEY_h, 0);
  } else if (is_plain && key == GDK_KEY_space) {
    const TwScene *scene = tw_scene_view_get_scene(self->view);
    bool is_row = item->kind == TW_ITEM_LOOP;
    tw_carrier_pick_up(self->carrier, self->view,
                       is_row ? tw_scene_find(scene, TW_ITEM_NAME, item->stage, item->loop, NULL)
                              : item);
  } else if ((is_plain && (is_return(key) || key == GDK_KEY_Menu)) ||
             (modifiers == GDK_SHIFT_MASK && key == GDK_KEY_F10)) {
    tw_commands_show_menu(self->commands, item, NULL);
  } else {
    return tw_commands_press_key(self->commands, item, key, modifiers);
  }
  return true;
}

static gboolean on_key(Keys *self, guint key, guint code, GdkModifierType state) {
  GdkModifierType modifiers = state & gtk_accelerator_get_default_mod_mask();
  if (key != GDK_KEY_Escape)
    tw_carrier_settle(self->carrier, false);
  tw_board_catch_up(self->board);
  if (self->board->drag && (key == GDK_KEY_Tab || key == GDK_KEY_ISO_Left_Tab))
    tw_carrier_cancel(self->carrier);
  if (self->board->drag) {
    press_in_drag(self, key);
    return true;
  }
  const TwItem *item = tw_scene_view_get_focus(self->view);
  if (!tw_scene_view_get_scene(self->view))
    return false;
  if (modifiers == 0 && move_focus(self, item, key))
    return true;
  if (self->view == self->board->sheet &&
      select_stages(self, item, gdk_keyval_to_lower(key), modifiers))
    return true;
  if (!item)
    return false;
  return self->view == self->board->palette
             ? press_on_palette(self, item, key)
             : press_on_sheet(self, item, gdk_keyval_to_lower(key), modifiers);
}

void tw_attach_keys(TwSceneView *view, TwBoard *board, TwCarrier *carrier, TwCommands *commands) {
  GtkEventController *controller = gtk_event_controller_key_new();
  Keys *self = g_memdup2(&(Keys){view, board, carrier, commands}, sizeof(Keys));
  g_object_set_data_full(G_OBJECT(controller), "keys", self, g_free);
  g_signal_connect_swapped(controller, "key-pressed", G_CALLBACK(on_key), self);
  gtk_widget_add_controller(GTK_WIDGET(view), controller);
}
