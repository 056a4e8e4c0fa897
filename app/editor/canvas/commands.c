#include "app/editor/canvas/commands.h"

#include "app/editor/canvas/folding.h"
#include "app/editor/widgets/widgets.h"
#include "canvas/gesture/menu.h"
#include "canvas/gesture/rename.h"

struct TwCommands {
  TwBoard *board;
  TwCarrier *carrier;
  GtkWidget *popover; /* the last one, which stays until the next: it closes before it acts */
  TwMoveList list;    /* the moves in its menu; the arena keeps their scene */
  const TwItem *renamed;
};

static void forget(TwCommands *self) {
  g_clear_pointer(&self->popover, gtk_widget_unparent);
  g_clear_pointer(&self->list.arena, tw_arena_unref);
}

static TwMenu make_menu(TwCommands *self, const TwItem *item) {
  forget(self);
  self->list = tw_board_begin_moves(self->board);
  self->list.arena = tw_arena_new();
  tw_arena_keep(self->list.arena, self->list.scene->arena);
  return tw_make_menu(self->list, item);
}

static bool is_current(const TwCommands *self) {
  tw_board_catch_up(self->board);
  return self->list.schedule == self->board->schedule && tw_board_is_editable(self->board);
}

static void pop_up(TwCommands *self, GtkWidget *popover, GdkRectangle at) {
  g_clear_pointer(&self->popover, gtk_widget_unparent);
  self->popover = popover;
  gtk_widget_set_parent(popover, self->board->widget);
  gtk_popover_set_has_arrow(GTK_POPOVER(popover), false);
  gtk_widget_set_halign(popover, GTK_ALIGN_START);
  gtk_popover_set_pointing_to(GTK_POPOVER(popover), &at);
  g_signal_connect_swapped(popover, "closed", G_CALLBACK(tw_scene_view_return_focus),
                           self->board->sheet);
  gtk_popover_popup(GTK_POPOVER(popover));
}

static void accept_name(TwCommands *self, GtkEditable *entry) {
  g_autofree char *name = g_strstrip(g_strdup(gtk_editable_get_text(entry)));
  gtk_popover_popdown(GTK_POPOVER(self->popover));
  if (*name && is_current(self))
    tw_board_commit(self->board,
                    tw_edit_rename(self->list.arena, self->list.schedule, self->renamed, name));
}

static void ask_for_name(TwCommands *self, const TwItem *item) {
  GtkWidget *entry =
      g_object_new(GTK_TYPE_ENTRY, "text", tw_item_get_given_name(self->list.schedule, item), NULL);
  tw_widget_set_name(entry, _("New name"));
  g_signal_connect_swapped(entry, "activate", G_CALLBACK(accept_name), self);
  self->renamed = item;
  GdkRectangle at = tw_board_locate(self->board, item);
  pop_up(self, g_object_new(GTK_TYPE_POPOVER, "child", entry, NULL), at);
  gtk_widget_grab_focus(entry);
}

static void perform(TwCommands *self, TwMove move) {
  TwBoard *board = self->board;
  const TwItem *item = tw_scene_find_named(tw_scene_view_get_scene(board->sheet), move.item->name);
  switch (move.act) {
  case TW_ACT_EDIT: tw_board_commit(board, move.edit); break;
  case TW_ACT_OFFER: tw_board_offer(board, move.item, NULL); break;
  case TW_ACT_RENAME: ask_for_name(self, move.item); break;
  case TW_ACT_FOLD: tw_board_toggle_fold(board, move.item); break;
  case TW_ACT_CARRY:
    if (item)
      tw_carrier_pick_up(self->carrier, board->sheet, item);
    break;
  }
}

static void on_chosen(GSimpleAction *action, GVariant *parameter, void *data) {
  TwCommands *self = data;
  int index = g_variant_get_int32(parameter);
  /* The menu is still handling the click, and a new popover takes its place. */
  g_autoptr(GtkWidget) menu = self->popover ? g_object_ref(self->popover) : NULL;
  if (menu && is_current(self) && index >= 0 && index < self->list.moves.count) {
    gtk_popover_popdown(GTK_POPOVER(menu));
    perform(self, self->list.moves.at[index]);
  }
}

static void append_move(TwCommands *self, GMenu *menu, TwMove move, const char *label,
                        const char *key) {
  g_autoptr(GString) text = g_string_new(label);
  g_string_replace(text, "_", "__", 0);
  g_autoptr(GMenuItem) item = g_menu_item_new(text->str, NULL);
  g_menu_item_set_action_and_target(item, "move.make", "i", self->list.moves.count);
  if (key)
    g_menu_item_set_attribute(item, "accel", "s", key);
  g_menu_append_item(menu, item);
  tw_append(self->list.arena, &self->list.moves, move);
}

static GMenu *make_choices(TwCommands *self, const TwMenuEntry *entry) {
  GMenu *menu = g_menu_new();
  for (int i = 0; i < entry->moves.count; i++)
    append_move(self, menu, entry->moves.at[i], entry->moves.at[i].choice, NULL);
  return menu;
}

static void show(TwCommands *self, GMenu *menu, const TwItem *item, const TwPoint *at) {
  GtkWidget *popover =
      gtk_popover_menu_new_from_model_full(G_MENU_MODEL(menu), GTK_POPOVER_MENU_NESTED);
  GdkRectangle place = at ? (GdkRectangle){at->x, at->y, 1, 1} : tw_board_locate(self->board, item);
  gtk_widget_add_css_class(popover, "moves");
  pop_up(self, popover, place);
}

void tw_commands_show_menu(TwCommands *commands, const TwItem *item, const TwPoint *at) {
  if (!tw_board_is_editable(commands->board))
    return;
  TwMenu entries = make_menu(commands, item);
  g_autoptr(GMenu) menu = g_menu_new();
  g_autoptr(GMenu) section = NULL;
  for (int i = 0; i < entries.count; i++) {
    const TwMenuEntry *entry = &entries.at[i];
    if (!section || entry->starts_section) {
      g_clear_object(&section);
      section = g_menu_new();
      g_menu_append_section(menu, NULL, G_MENU_MODEL(section));
    }
    g_autoptr(GMenu) choices = entry->is_submenu ? make_choices(commands, entry) : NULL;
    if (choices)
      g_menu_append_submenu(section, entry->title, G_MENU_MODEL(choices));
    else
      append_move(commands, section, entry->moves.at[0], entry->title, entry->key);
  }
  if (entries.count > 0)
    show(commands, menu, item, at);
}

static bool has_key(const TwMenuEntry *entry, guint key, GdkModifierType modifiers) {
  guint wanted;
  GdkModifierType wanted_modifiers;
  return entry->key && gtk_accelerator_parse(entry->key, &wanted, &wanted_modifiers) &&
         wanted == key && wanted_modifiers == modifiers;
}

bool tw_commands_press_key(TwCommands *commands, const TwItem *item, guint key,
                           GdkModifierType modifiers) {
  if (!tw_board_is_editable(commands->board))
    return false;
  TwMenu entries = make_menu(commands, item);
  for (int i = 0; i < entries.count; i++) {
    const TwMenuEntry *entry = &entries.at[i];
    if (!has_key(entry, key, modifiers))
      continue;
    if (entry->moves.count == 1) {
      perform(commands, entry->moves.at[0]);
      return true;
    }
    g_autoptr(GMenu) menu = g_menu_new();
    g_autoptr(GMenu) choices = make_choices(commands, entry);
    g_menu_append_section(menu, entry->title, G_MENU_MODEL(choices));
    show(commands, menu, item, NULL);
    return true;
  }
  return false;
}

TwCommands *tw_commands_new(TwBoard *board, TwCarrier *carrier) {
  static const GActionEntry actions[] = {
      {.name = "make", .activate = on_chosen, .parameter_type = "i"}};
  TwCommands *self = g_new0(TwCommands, 1);
  self->board = board;
  self->carrier = carrier;
  g_autoptr(GSimpleActionGroup) group = g_simple_action_group_new();
  g_action_map_add_action_entries(G_ACTION_MAP(group), actions, G_N_ELEMENTS(actions), self);
  gtk_widget_insert_action_group(board->widget, "move", G_ACTION_GROUP(group));
  return self;
}

void tw_commands_free(TwCommands *commands) {
  gtk_widget_insert_action_group(commands->board->widget, "move", NULL);
  forget(commands);
  g_free(commands);
}
