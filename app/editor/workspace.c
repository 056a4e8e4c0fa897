#include "app/editor/workspace.h"

#include "app/editor/bars/status-bar.h"
#include "app/editor/code/code-pane.h"
#include "app/editor/code/passes-pane.h"
#include "app/editor/code/tree-pane.h"
#include "app/editor/help/guide.h"
#include "app/editor/insight/check-pane.h"
#include "app/editor/insight/data-pane.h"
#include "app/editor/insight/hints-pane.h"
#include "app/editor/insight/memory-view.h"
#include "app/editor/insight/roofline-pane.h"
#include "app/editor/insight/timeline-pane.h"
#include "app/editor/kernel/kernel-pane.h"
#include "app/editor/steps/headline.h"
#include "app/editor/steps/next-hint.h"
#include "app/editor/steps/steps-pane.h"
#include "app/editor/widgets/pane-header.h"
#include "app/editor/widgets/wrap-layout.h"

enum { DIVIDER_WIDTH = 5, HEIGHT_FOR_BOTH = 780, HEIGHT_BESIDE_KERNEL = 620 };

struct _TwWorkspace {
  TwPane pane;
  GtkPaned *left_divider;
  GtkPaned *right_divider;
  GtkPaned *kernel_divider;
  GtkWidget *left;
  GtkWidget *result;
  GtkWidget *kernel;
  GtkWidget *steps;
  GtkWidget *guidance;
  TwGuide *guide;
  GtkWidget *canvas;
  GtkWidget *right;
  GtkWidget *switcher;
  GtkStack *tabs;

  GSimpleActionGroup *actions;
  TwArrangement arrangement;
  int width, height; /* for which the dividers were placed */
  bool is_at_rest;   /* between frames, when only the user moves a divider */
  bool is_restorable;
};

TW_DEFINE_PANE(TwWorkspace, tw_workspace)

enum { PROP_IS_RESTORABLE = 1 };

static GtkWidget *get_widget(TwWorkspace *self, TwPaneId pane) {
  return pane == TW_PANE_ID_KERNEL  ? self->kernel
         : pane == TW_PANE_ID_STEPS ? self->steps
         : pane == TW_PANE_ID_TABS  ? self->right
                                    : self->canvas;
}

static bool shows(TwWorkspace *self, TwPaneId pane) {
  return tw_arrangement_shows(&self->arrangement, pane);
}

static TwPaneId find_focus(TwWorkspace *self) {
  GtkWidget *focus = gtk_root_get_focus(gtk_widget_get_root(GTK_WIDGET(self)));
  for (TwPaneId pane = TW_PANE_ID_KERNEL; focus && pane <= TW_PANE_ID_TABS; pane++)
    if (gtk_widget_is_ancestor(focus, get_widget(self, pane)))
      return pane;
  return self->arrangement.alone != TW_PANE_ID_NONE ? self->arrangement.alone : TW_PANE_ID_CANVAS;
}

static void give_focus(TwWorkspace *self, TwPaneId pane) {
  if (pane != TW_PANE_ID_TABS)
    gtk_widget_grab_focus(get_widget(self, pane));
  else if (!gtk_widget_get_focus_child(GTK_WIDGET(self->tabs)) &&
           !gtk_widget_child_focus(GTK_WIDGET(self->tabs), GTK_DIR_TAB_FORWARD))
    gtk_widget_child_focus(self->switcher, GTK_DIR_TAB_FORWARD);
}

static void place_dividers(TwWorkspace *self) {
  const TwArrangement *arrangement = &self->arrangement;
  int left = tw_arrangement_measure_left(arrangement, self->width);
  int right = tw_arrangement_measure_right(arrangement, self->width);
  int rest = self->width - (gtk_widget_get_visible(self->left) ? left + DIVIDER_WIDTH : 0);
  gtk_paned_set_position(self->left_divider, left);
  gtk_paned_set_position(self->right_divider, rest - right - DIVIDER_WIDTH);

  /* A divider stops at the least size of a collapsed pane, which is that of its heading. */
  int usual = MIN(self->height - HEIGHT_BESIDE_KERNEL, self->height / 3);
  gtk_paned_set_position(self->kernel_divider, !shows(self, TW_PANE_ID_KERNEL)  ? 0
                                               : !shows(self, TW_PANE_ID_STEPS) ? self->height
                                               : arrangement->kernel_height > 0
                                                   ? arrangement->kernel_height
                                                   : usual);
}

static void set_state(TwWorkspace *self, const char *action, GVariant *state) {
  g_simple_action_set_state(
      G_SIMPLE_ACTION(g_action_map_lookup_action(G_ACTION_MAP(self->actions), action)), state);
}

static void arrange(TwWorkspace *self) {
  bool is_whole = self->arrangement.alone == TW_PANE_ID_NONE;
  bool kernel = shows(self, TW_PANE_ID_KERNEL), steps = shows(self, TW_PANE_ID_STEPS);
  bool canvas = shows(self, TW_PANE_ID_CANVAS), tabs = shows(self, TW_PANE_ID_TABS);
  self->is_at_rest = false;
  gtk_widget_set_visible(self->left, kernel || steps);
  gtk_widget_set_visible(self->result, is_whole || steps);
  gtk_widget_set_visible(self->guidance, is_whole || steps);
  gtk_widget_set_visible(self->kernel, is_whole || kernel);
  gtk_widget_set_visible(self->steps, is_whole || steps);
  tw_pane_header_set_open(TW_PANE_HEADER(gtk_widget_get_first_child(self->kernel)), kernel);
  tw_pane_header_set_open(TW_PANE_HEADER(gtk_widget_get_first_child(self->steps)), steps);
  gtk_widget_set_visible(GTK_WIDGET(self->right_divider), canvas || tabs);
  gtk_widget_set_visible(self->canvas, canvas);
  gtk_widget_set_visible(self->right, tabs);
  place_dividers(self);

  set_state(self, "left", g_variant_new_boolean(kernel || steps));
  set_state(self, "right", g_variant_new_boolean(tabs));
  set_state(self, "maximize", g_variant_new_string(tw_pane_id_get_name(self->arrangement.alone)));
  if (self->is_restorable == is_whole) {
    self->is_restorable = !is_whole;
    g_object_notify(G_OBJECT(self), "is-restorable");
  }
}

/* The same, and the keys go to a pane that is on view: `wanted`, if it is. */
static void arrange_for(TwWorkspace *self, TwPaneId wanted) {
  bool has_focus = find_focus(self) == wanted && shows(self, wanted) &&
                   gtk_widget_get_focus_child(get_widget(self, wanted));
  arrange(self);
  if (!has_focus)
    give_focus(self, shows(self, wanted) ? wanted : TW_PANE_ID_CANVAS);
}

/* It follows the window's own layout, and what it changes is laid out within the same frame. */
static void on_laid_out(TwWorkspace *self) {
  GtkWidget *widget = GTK_WIDGET(self);
  int width = gtk_widget_get_width(widget), height = gtk_widget_get_height(widget);
  if (width == 0 || (width == self->width && height == self->height))
    return;
  self->width = width;
  self->height = height;
  TwPaneId focus = find_focus(self);
  bool is_in_use = shows(self, focus);
  self->arrangement.is_short = height < HEIGHT_FOR_BOTH;
  if (is_in_use)
    tw_arrangement_reveal(&self->arrangement, focus);
  arrange(self);
}

static void on_frame_begun(TwWorkspace *self) {
  self->is_at_rest = false;
}

static void on_frame_ended(TwWorkspace *self) {
  self->is_at_rest = true;
}

static void on_realized(TwWorkspace *self) {
  GdkSurface *surface = gtk_native_get_surface(gtk_widget_get_native(GTK_WIDGET(self)));
  tw_listen(surface, "layout", on_laid_out, self);
  tw_listen(gdk_surface_get_frame_clock(surface), "before-paint", on_frame_begun, self);
  tw_listen(gdk_surface_get_frame_clock(surface), "after-paint", on_frame_ended, self);
}

static void on_divider_moved(TwWorkspace *self, GParamSpec *property, GtkPaned *divider) {
  if (!self->is_at_rest)
    return;
  TwArrangement *arrangement = &self->arrangement;
  int position = gtk_paned_get_position(divider);
  if (divider != self->kernel_divider)
    tw_arrangement_accept_widths(arrangement, self->width);
  if (divider == self->left_divider)
    arrangement->left_width = position;
  else if (divider == self->right_divider)
    arrangement->right_width = gtk_widget_get_width(GTK_WIDGET(divider)) - position - DIVIDER_WIDTH;
  else if (shows(self, TW_PANE_ID_KERNEL) && shows(self, TW_PANE_ID_STEPS))
    arrangement->kernel_height = position;
  self->is_at_rest = false;
  place_dividers(self);
  self->is_at_rest = true;
}

void tw_workspace_focus(TwWorkspace *self, const char *part) {
  bool is_entry = g_str_equal(part, "entry");
  TwPaneId pane = is_entry ? TW_PANE_ID_STEPS : tw_pane_id_find(part);
  if (pane == TW_PANE_ID_NONE && gtk_stack_get_child_by_name(self->tabs, part)) {
    gtk_stack_set_visible_child_name(self->tabs, part);
    pane = TW_PANE_ID_TABS;
  }
  tw_arrangement_reveal(&self->arrangement, pane);
  arrange(self);
  if (is_entry)
    tw_steps_pane_start_typing(TW_STEPS_PANE(self->steps));
  else
    give_focus(self, pane);
}

TwCanvasPane *tw_workspace_get_canvas(TwWorkspace *self) {
  return TW_CANVAS_PANE(self->canvas);
}

void tw_workspace_start_guide(TwWorkspace *self) {
  self->arrangement.alone = TW_PANE_ID_NONE;
  tw_workspace_focus(self, "steps");
  tw_workspace_focus(self, "canvas");
  tw_guide_start(self->guide, TW_CANVAS_PANE(self->canvas));
}

void tw_workspace_set_arrangement(TwWorkspace *self, TwArrangement arrangement) {
  self->arrangement = arrangement;
  self->width = arrangement.width;
  if (gtk_stack_get_child_by_name(self->tabs, arrangement.tab))
    gtk_stack_set_visible_child_name(self->tabs, arrangement.tab);
  arrange(self);
}

TwArrangement tw_workspace_get_arrangement(TwWorkspace *self) {
  TwArrangement arrangement = self->arrangement;
  g_strlcpy(arrangement.tab, gtk_stack_get_visible_child_name(self->tabs), sizeof arrangement.tab);
  return arrangement;
}

static void toggle_side(GSimpleAction *action, GVariant *parameter, void *data) {
  TwWorkspace *self = data;
  g_autoptr(GVariant) is_shown = g_action_get_state(G_ACTION(action));
  bool is_left = g_str_equal(g_action_get_name(G_ACTION(action)), "left");
  *(is_left ? &self->arrangement.hides_left : &self->arrangement.hides_right) =
      g_variant_get_boolean(is_shown);
  self->arrangement.alone = TW_PANE_ID_NONE;
  arrange_for(self, find_focus(self));
}

/* A name that is not a pane's stands for the pane that has the focus. */
static TwPaneId read_pane(TwWorkspace *self, GVariant *name) {
  TwPaneId pane = tw_pane_id_find(g_variant_get_string(name, NULL));
  return pane != TW_PANE_ID_NONE ? pane : find_focus(self);
}

static void toggle_collapsed(GSimpleAction *action, GVariant *name, void *data) {
  TwWorkspace *self = data;
  TwPaneId pane = read_pane(self, name);
  if (shows(self, pane))
    tw_arrangement_collapse(&self->arrangement, pane);
  else
    tw_arrangement_reveal(&self->arrangement, pane);
  arrange_for(self, shows(self, pane) ? pane : find_focus(self));
}

static void toggle_maximized(GSimpleAction *action, GVariant *name, void *data) {
  TwWorkspace *self = data;
  TwPaneId pane = read_pane(self, name);
  self->arrangement.alone = self->arrangement.alone == pane ? TW_PANE_ID_NONE : pane;
  arrange_for(self, pane);
}

static void restore(GSimpleAction *action, GVariant *parameter, void *data) {
  TwWorkspace *self = data;
  TwPaneId pane = find_focus(self);
  self->arrangement.alone = TW_PANE_ID_NONE;
  arrange_for(self, pane);
}

static gboolean on_escape(GtkWidget *widget, GVariant *arguments, void *data) {
  return TW_WORKSPACE(widget)->is_restorable &&
         gtk_widget_activate_action(widget, "panes.restore", NULL);
}

static void turn_tab(GSimpleAction *action, GVariant *direction, void *data) {
  TwWorkspace *self = data;
  GtkWidget *tabs = GTK_WIDGET(self->tabs), *page = gtk_stack_get_visible_child(self->tabs);
  bool is_next = g_str_equal(g_variant_get_string(direction, NULL), "next");
  do {
    page = is_next ? gtk_widget_get_next_sibling(page) : gtk_widget_get_prev_sibling(page);
    if (!page)
      page = is_next ? gtk_widget_get_first_child(tabs) : gtk_widget_get_last_child(tabs);
  } while (!gtk_widget_get_visible(page));
  gtk_stack_set_visible_child(self->tabs, page);
  tw_arrangement_reveal(&self->arrangement, TW_PANE_ID_TABS);
  arrange_for(self, find_focus(self));
}

static void show_check(GtkWidget *widget, const char *action, GVariant *parameter) {
  TwWorkspace *self = TW_WORKSPACE(widget);
  gtk_stack_set_visible_child_name(self->tabs, "check");
  if (self->arrangement.alone == TW_PANE_ID_NONE)
    tw_arrangement_reveal(&self->arrangement, TW_PANE_ID_TABS);
  arrange(self);
}

void tw_workspace_add_actions(TwWorkspace *self, GtkWidget *window) {
  gtk_widget_insert_action_group(window, "panes", G_ACTION_GROUP(self->actions));
}

static void attach(TwWorkspace *self) {
  static const GActionEntry actions[] = {
      {.name = "left", .activate = toggle_side, .state = "true"},
      {.name = "right", .activate = toggle_side, .state = "true"},
      {.name = "collapse", .activate = toggle_collapsed, .parameter_type = "s"},
      {.name = "maximize", .activate = toggle_maximized, .parameter_type = "s", .state = "''"},
      {.name = "restore", .activate = restore},
      {.name = "tab", .activate = turn_tab, .parameter_type = "s"},
  };
  self->actions = g_simple_action_group_new();
  g_action_map_add_action_entries(G_ACTION_MAP(self->actions), actions, G_N_ELEMENTS(actions),
                                  self);
  for (size_t i = 0; i < G_N_ELEMENTS(actions); i++)
    g_object_bind_property(self, "visible",
                           g_action_map_lookup_action(G_ACTION_MAP(self->actions), actions[i].name),
                           "enabled", G_BINDING_DEFAULT);
  gtk_widget_set_layout_manager(self->switcher, tw_wrap_layout_new());
  /* Find and Maximize then act on the tab that was clicked. */
  for (GtkWidget *tab = gtk_widget_get_first_child(self->switcher); tab;
       tab = gtk_widget_get_next_sibling(tab))
    gtk_widget_set_focus_on_click(tab, true);
}

static void clear(TwWorkspace *self) {
  g_clear_object(&self->actions);
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *property) {
  g_value_set_boolean(value, TW_WORKSPACE(object)->is_restorable);
}

static void tw_workspace_class_init(TwWorkspaceClass *class) {
  g_type_ensure(tw_pane_header_get_type());
  g_type_ensure(tw_kernel_pane_get_type());
  g_type_ensure(tw_headline_get_type());
  g_type_ensure(tw_steps_pane_get_type());
  g_type_ensure(tw_next_hint_get_type());
  g_type_ensure(tw_guide_get_type());
  g_type_ensure(tw_canvas_pane_get_type());
  g_type_ensure(tw_code_pane_get_type());
  g_type_ensure(tw_tree_pane_get_type());
  g_type_ensure(tw_passes_pane_get_type());
  g_type_ensure(tw_memory_view_get_type());
  g_type_ensure(tw_check_pane_get_type());
  g_type_ensure(tw_roofline_pane_get_type());
  g_type_ensure(tw_timeline_pane_get_type());
  g_type_ensure(tw_hints_pane_get_type());
  g_type_ensure(tw_data_pane_get_type());
  g_type_ensure(tw_status_bar_get_type());
  TW_SET_UP_PANE(class, "workspace.ui", attach, clear);
  TW_BIND_CHILDREN(class, TwWorkspace, left_divider, right_divider, kernel_divider, left, right);
  TW_BIND_CHILDREN(class, TwWorkspace, result, kernel, steps, guidance, guide);
  TW_BIND_CHILDREN(class, TwWorkspace, canvas, switcher, tabs);
  TW_BIND_CALLBACKS(class, on_realized, on_divider_moved);
  G_OBJECT_CLASS(class)->get_property = get_property;
  g_object_class_install_property(
      G_OBJECT_CLASS(class), PROP_IS_RESTORABLE,
      g_param_spec_boolean("is-restorable", NULL, NULL, false, G_PARAM_READABLE));
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
  gtk_widget_class_install_action(widget_class, "workspace.show-check", NULL, show_check);
  gtk_widget_class_add_binding(widget_class, GDK_KEY_Escape, 0, on_escape, NULL);
}
