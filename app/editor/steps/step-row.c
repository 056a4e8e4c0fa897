#include "app/editor/steps/step-row.h"

#include "app/editor/model/figures.h"
#include "app/editor/steps/step-entry.h"
#include "app/editor/widgets/refusal.h"
#include "app/editor/widgets/widgets.h"

enum { BAR_WIDTH = 72, MIN_BAR_WIDTH = 3 };

struct _TwStepRow {
  GtkListBoxRow parent_instance;
  TwModel *model;
  int number;
  GtkBox *box;
  GtkWidget *line;
  GtkLabel *text;
  GtkWidget *time;
  GtkLabel *time_label;
  GtkWidget *time_bar;
  GtkWidget *tools; /* in place of the time, under the pointer */
  GtkWidget *switch_button;
  GtkWidget *refusal;
  GtkWidget *entry;
  GtkWidget *menu;
};

G_DEFINE_FINAL_TYPE(TwStepRow, tw_step_row, GTK_TYPE_LIST_BOX_ROW)

static TwListedSteps list_steps(TwStepRow *self) {
  return tw_document_get_steps(tw_model_get_document(self->model));
}

static void stop_editing(TwStepRow *self) {
  if (!self->entry)
    return;
  GtkWidget *entry = g_steal_pointer(&self->entry);
  if (gtk_widget_get_focus_child(GTK_WIDGET(self)))
    gtk_widget_grab_focus(GTK_WIDGET(self));
  gtk_box_remove(self->box, entry);
  gtk_widget_set_visible(self->line, true);
}

/* Catches up, and ends any rewinding. False if the row then stands for no step. */
static bool take_up_step(TwStepRow *self) {
  if (self->number == 0 || self->entry)
    return false;
  tw_model_view_all(self->model);
  tw_model_catch_up(self->model);
  return self->number <= list_steps(self).count;
}

/* A click picks a step to change, and also rewinds to it. So each change ends the rewinding. */
void tw_step_row_edit(TwStepRow *self) {
  g_autoptr(TwStepRow) kept = g_object_ref(self);
  if (!take_up_step(kept))
    return;
  self->entry = tw_step_entry_new(self->model, self->number);
  tw_listen(self->entry, "finished", stop_editing, self);
  gtk_box_prepend(self->box, self->entry);
  gtk_widget_grab_focus(self->entry);
  gtk_widget_set_visible(self->line, false);
}

bool tw_step_row_is_edited(TwStepRow *self) {
  return self->entry != NULL;
}

static void apply_fix(GtkWidget *widget, const char *lines) {
  g_autoptr(TwStepRow) self = g_object_ref(TW_STEP_ROW(widget));
  stop_editing(self);
  if (take_up_step(self))
    tw_model_splice_steps(self->model, self->number - 1, 1, lines, NULL);
}

static void move_step(TwStepRow *self, int distance) {
  int from = self->number - 1, to = from + distance;
  if (to < 0 || to >= list_steps(self).count)
    return;
  GtkListBox *list = GTK_LIST_BOX(gtk_widget_get_parent(GTK_WIDGET(self)));
  tw_model_edit(self->model,
                tw_document_move_steps(tw_model_get_document(self->model), from, 1, to),
                _("Move step"));
  gtk_widget_grab_focus(GTK_WIDGET(gtk_list_box_get_row_at_index(list, to + 1)));
}

static void act(GtkWidget *widget, const char *action, GVariant *parameter) {
  g_autoptr(TwStepRow) self = g_object_ref(TW_STEP_ROW(widget));
  int index = self->number - 1;
  if (!take_up_step(self))
    return;
  if (g_str_equal(action, "step.edit")) {
    tw_step_row_edit(self);
  } else if (g_str_equal(action, "step.delete")) {
    tw_model_splice_steps(self->model, index, 1, "", NULL);
  } else if (g_str_equal(action, "step.switch")) {
    bool is_off = !list_steps(self).at[index].is_off;
    tw_model_edit(self->model,
                  tw_document_switch_steps(tw_model_get_document(self->model), index, 1, is_off),
                  is_off ? _("Switch step off") : _("Switch step on"));
  } else {
    move_step(self, g_str_equal(action, "step.up") ? -1 : 1);
  }
}

static void show_menu(GtkWidget *widget, const char *action, GVariant *parameter) {
  TwStepRow *self = TW_STEP_ROW(widget);
  if (self->number == 0 || self->entry)
    return;
  if (!self->menu) {
    g_autoptr(GMenu) menu = g_menu_new();
    g_menu_append(menu, _("_Change"), "step.edit");
    g_menu_append(menu, _("_Switch Off or On"), "step.switch");
    g_menu_append(menu, _("Move _Up"), "step.up");
    g_menu_append(menu, _("Move Do_wn"), "step.down");
    g_menu_append(menu, _("_Delete"), "step.delete");
    self->menu = gtk_popover_menu_new_from_model(G_MENU_MODEL(menu));
    gtk_box_append(self->box, self->menu);
  }
  gtk_popover_popup(GTK_POPOVER(self->menu));
}

static void on_secondary_click(TwStepRow *self) {
  show_menu(GTK_WIDGET(self), NULL, NULL);
}

static void on_hover(TwStepRow *self, GParamSpec *property, GtkEventControllerMotion *motion) {
  bool is_hovered = self->number > 0 && gtk_event_controller_motion_contains_pointer(motion);
  gtk_widget_set_visible(self->tools, is_hovered);
  gtk_widget_set_opacity(self->time, is_hovered ? 0 : 1);
}

void tw_step_row_update(TwStepRow *self) {
  if (self->number == 0)
    return;
  GtkWidget *widget = GTK_WIDGET(self);
  TwListedStep step = list_steps(self).at[self->number - 1];
  const TwReplay *replay = tw_model_get_replay(self->model);
  const GError *error = replay ? replay->steps.at[self->number - 1].error : NULL;
  stop_editing(self);
  tw_label_show(self->text, step.text);
  const char *comment = step.comment ? step.comment : step.note;
  g_autofree char *tooltip = comment ? g_utf8_make_valid(comment, -1) : NULL;
  tw_widget_set_tooltip(self->text, tooltip);
  g_autofree char *name = step.is_off ? g_strdup_printf(_("step %s (off)"), step.text)
                          : error     ? g_strdup_printf(_("step %s (refused)"), step.text)
                                      : g_strdup_printf(_("step %s"), step.text);
  tw_widget_set_name(self, name);
  tw_widget_set_class(self, "off", step.is_off);
  tw_widget_set_class(self, "refused", error != NULL);
  tw_widget_set_class(self, "later", self->number > tw_model_count_viewed(self->model));
  gtk_button_set_icon_name(GTK_BUTTON(self->switch_button),
                           step.is_off ? "view-conceal-symbolic" : "view-reveal-symbolic");
  if (self->refusal)
    gtk_box_remove(self->box, g_steal_pointer(&self->refusal));
  if (error) {
    self->refusal = tw_refusal_new(error, widget, apply_fix);
    gtk_widget_set_margin_bottom(self->refusal, 5);
    gtk_box_append(self->box, self->refusal);
  }
}

void tw_step_row_set_time(TwStepRow *self, const TwMeasurement *time, double slowest) {
  g_autofree char *text =
      time ? tw_describe_time(time->seconds, time->spread, time->is_busy) : NULL;
  tw_label_show(self->time_label, text);
  if (time && slowest > 0)
    gtk_widget_set_size_request(self->time_bar,
                                MAX(MIN_BAR_WIDTH, BAR_WIDTH * time->seconds / slowest), -1);
}

GtkWidget *tw_step_row_new(TwModel *model, int number) {
  TwStepRow *self = g_object_new(TW_TYPE_STEP_ROW, NULL);
  self->model = g_object_ref(model);
  self->number = number;
  if (number == 0) {
    gtk_label_set_text(self->text, _("(no schedule)"));
    gtk_widget_add_css_class(GTK_WIDGET(self->text), "dim-label");
    tw_widget_set_name(self, _("(no schedule)"));
  }
  return GTK_WIDGET(self);
}

static void tw_step_row_finalize(GObject *object) {
  g_object_unref(TW_STEP_ROW(object)->model);
  G_OBJECT_CLASS(tw_step_row_parent_class)->finalize(object);
}

static void tw_step_row_class_init(TwStepRowClass *class) {
  static const struct {
    const char *action;
    guint key;
    GdkModifierType modifiers;
  } actions[] = {
      {"step.edit", GDK_KEY_F2, 0},
      {"step.delete", GDK_KEY_Delete, 0},
      {"step.switch", GDK_KEY_space, GDK_CONTROL_MASK},
      {"step.up", GDK_KEY_Up, GDK_ALT_MASK},
      {"step.down", GDK_KEY_Down, GDK_ALT_MASK},
  };
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
  G_OBJECT_CLASS(class)->finalize = tw_step_row_finalize;
  gtk_widget_class_set_template_from_resource(widget_class, TW_RESOURCE("step-row.ui"));
  TW_BIND_CHILDREN(class, TwStepRow, box, line, text, time, time_label, time_bar);
  TW_BIND_CHILDREN(class, TwStepRow, tools, switch_button);
  TW_BIND_CALLBACKS(class, on_hover, on_secondary_click);
  for (size_t i = 0; i < G_N_ELEMENTS(actions); i++) {
    gtk_widget_class_install_action(widget_class, actions[i].action, NULL, act);
    gtk_widget_class_add_binding_action(widget_class, actions[i].key, actions[i].modifiers,
                                        actions[i].action, NULL);
  }
  gtk_widget_class_install_action(widget_class, "step.menu", NULL, show_menu);
  gtk_widget_class_add_binding_action(widget_class, GDK_KEY_Menu, 0, "step.menu", NULL);
  gtk_widget_class_add_binding_action(widget_class, GDK_KEY_F10, GDK_SHIFT_MASK, "step.menu", NULL);
}

static void tw_step_row_init(TwStepRow *self) {
  tw_widget_init_template(self);
}
