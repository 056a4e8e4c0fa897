#include "app/editor/steps/step-row.h"

#include "app/editor/model/figures.h"
#include "app/editor/steps/step-entry.h"
#include "app/editor/steps/time-bar.h"
#include "app/editor/widgets/refusal.h"
#include "app/editor/widgets/widgets.h"
#include "core/document/files.h"

struct _TwStepRow {
  GtkListBoxRow parent_instance;
  TwModel *model;
  TwStepSpan span;
  GtkBox *box;
  GtkWidget *line;
  GtkWidget *opener;
  GtkLabel *text;
  GtkLabel *time;
  TwTimeBar *bar;
  GtkLabel *remark;
  GtkWidget *tools; /* under the pointer */
  GtkWidget *edit_button;
  GtkWidget *switch_button;
  GtkWidget *refusal;
  GtkWidget *entry;
  GtkWidget *menu;
};

G_DEFINE_FINAL_TYPE(TwStepRow, tw_step_row, GTK_TYPE_LIST_BOX_ROW)

static TwListedSteps list_steps(TwStepRow *self) {
  return tw_document_get_steps(tw_model_get_document(self->model));
}

static int count_off(TwStepRow *self) {
  TwListedSteps steps = list_steps(self);
  int count = 0;
  for (int i = 0; i < self->span.count; i++)
    count += steps.at[self->span.first + i].is_off;
  return count;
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
static bool take_up_steps(TwStepRow *self) {
  if (self->span.kind == TW_SPAN_START || self->entry)
    return false;
  tw_model_view_all(self->model);
  tw_model_catch_up(self->model);
  return gtk_widget_get_parent(GTK_WIDGET(self)) != NULL;
}

static void toggle_entry(TwStepRow *self) {
  int first = self->span.first;
  tw_model_open_entry(self->model, first, !tw_model_get_entry(self->model, first).is_open);
}

/* A click picks a step to change, and also rewinds to it. So each change ends the rewinding. */
void tw_step_row_edit(TwStepRow *self) {
  g_autoptr(TwStepRow) kept = g_object_ref(self);
  if (!take_up_steps(kept))
    return;
  if (self->span.kind == TW_SPAN_ENTRY) {
    toggle_entry(self);
    return;
  }
  self->entry = tw_step_entry_new(self->model, self->span.first + 1);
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
  if (take_up_steps(self))
    tw_model_splice_steps(self->model, self->span.first, 1, lines, NULL);
}

static void focus_span(GtkWidget *list, int first, int count) {
  for (GtkWidget *row = gtk_widget_get_first_child(list); row;
       row = gtk_widget_get_next_sibling(row))
    if (TW_IS_STEP_ROW(row) && TW_STEP_ROW(row)->span.first == first &&
        TW_STEP_ROW(row)->span.count == count)
      gtk_widget_grab_focus(row);
}

/* A line passes one line of its own entry. All else passes a whole entry. */
static void move(TwStepRow *self, bool goes_up) {
  TwStepSpan span = self->span;
  TwListedSteps steps = list_steps(self);
  int beside = goes_up ? span.first - 1 : span.first + span.count;
  if (beside < 0 || beside >= steps.count)
    return;
  bool stays_inside = steps.at[beside].entry == steps.at[span.first].entry;
  int distance = stays_inside ? 1 : tw_find_entry(steps, beside).count;
  int to = span.first + (goes_up ? -distance : distance);
  GtkWidget *list = gtk_widget_get_parent(GTK_WIDGET(self));
  tw_model_edit(
      self->model,
      tw_document_move_steps(tw_model_get_document(self->model), span.first, span.count, to),
      span.count > 1 ? _("Move steps") : _("Move step"));
  tw_model_catch_up(self->model);
  focus_span(list, to, span.count);
}

static void move_up(TwStepRow *self) {
  move(self, true);
}

static void move_down(TwStepRow *self) {
  move(self, false);
}

static void delete_steps(TwStepRow *self) {
  tw_model_splice_steps(self->model, self->span.first, self->span.count, "", NULL);
}

static void switch_steps(TwStepRow *self) {
  TwStepSpan span = self->span;
  bool is_off = count_off(self) < span.count;
  const char *off = span.count > 1 ? _("Switch steps off") : _("Switch step off");
  const char *on = span.count > 1 ? _("Switch steps on") : _("Switch step on");
  tw_model_edit(
      self->model,
      tw_document_switch_steps(tw_model_get_document(self->model), span.first, span.count, is_off),
      is_off ? off : on);
}

static void separate(TwStepRow *self) {
  tw_model_edit(self->model,
                tw_document_separate_entry(tw_model_get_document(self->model), self->span.first),
                _("Separate steps"));
}

static void copy(TwStepRow *self) {
  const TwDocument *document = tw_model_get_document(self->model);
  TwListedStep alone = list_steps(self).at[self->span.first];
  alone.entry = 0;
  TwListedStep *first = self->span.count > 1 ? &list_steps(self).at[self->span.first] : &alone;
  TwNamedSchedule block = {document->kernel, document->schedule,
                           .steps = {.at = first, .count = self->span.count}};
  g_autofree char *text = tw_named_schedule_format(&block);
  g_autofree char *valid = g_utf8_make_valid(text, -1);
  gdk_clipboard_set_text(gtk_widget_get_clipboard(GTK_WIDGET(self)), valid);
  tw_model_tell(self->model, _("Copied as a schedule block"));
}

enum { FOR_STEPS = 1, FOR_ENTRIES = 2, FOR_BOTH = 3 };

/* In the order of the menu. */
static const struct {
  const char *name;
  void (*act)(TwStepRow *self);
  int rows;
  const char *label;
  guint key; /* or 0 */
  GdkModifierType modifiers;
} actions[] = {
    {"step.edit", tw_step_row_edit, FOR_STEPS, N_("_Change"), GDK_KEY_F2, 0},
    {"step.open", toggle_entry, FOR_ENTRIES, N_("_Open or Close"), 0, 0},
    {"step.switch", switch_steps, FOR_BOTH, N_("_Switch Off or On"), GDK_KEY_space,
     GDK_CONTROL_MASK},
    {"step.up", move_up, FOR_BOTH, N_("Move _Up"), GDK_KEY_Up, GDK_ALT_MASK},
    {"step.down", move_down, FOR_BOTH, N_("Move Do_wn"), GDK_KEY_Down, GDK_ALT_MASK},
    {"step.copy", copy, FOR_BOTH, N_("Co_py"), GDK_KEY_c, GDK_CONTROL_MASK | GDK_SHIFT_MASK},
    {"step.separate", separate, FOR_ENTRIES, N_("S_eparate Its Steps"), 0, 0},
    {"step.delete", delete_steps, FOR_BOTH, N_("_Delete"), GDK_KEY_Delete, 0},
};

static bool has_action(TwStepRow *self, size_t index) {
  return actions[index].rows & (self->span.kind == TW_SPAN_ENTRY ? FOR_ENTRIES : FOR_STEPS);
}

static void act(GtkWidget *widget, const char *name, GVariant *parameter) {
  g_autoptr(TwStepRow) self = g_object_ref(TW_STEP_ROW(widget));
  size_t index = 0;
  while (!g_str_equal(actions[index].name, name))
    index++;
  bool only_looks = actions[index].act == toggle_entry || actions[index].act == copy;
  if ((only_looks ? self->span.count > 0 : take_up_steps(self)) && has_action(self, index))
    actions[index].act(self);
}

/* Right opens an entry and Left closes it, as in a tree. */
static gboolean open_by_key(GtkWidget *widget, GVariant *opens, void *unused) {
  TwStepRow *self = TW_STEP_ROW(widget);
  if (self->span.kind != TW_SPAN_ENTRY)
    return false;
  tw_model_open_entry(self->model, self->span.first, g_variant_get_boolean(opens));
  return true;
}

static void show_menu(GtkWidget *widget, const char *action, GVariant *parameter) {
  TwStepRow *self = TW_STEP_ROW(widget);
  if (self->span.kind == TW_SPAN_START || self->entry)
    return;
  g_autoptr(GMenu) menu = g_menu_new();
  for (size_t i = 0; i < G_N_ELEMENTS(actions); i++)
    if (has_action(self, i))
      g_menu_append(menu, _(actions[i].label), actions[i].name);
  if (self->menu)
    gtk_box_remove(self->box, self->menu);
  self->menu = gtk_popover_menu_new_from_model(G_MENU_MODEL(menu));
  gtk_box_append(self->box, self->menu);
  gtk_popover_popup(GTK_POPOVER(self->menu));
}

static void on_secondary_click(TwStepRow *self) {
  show_menu(GTK_WIDGET(self), NULL, NULL);
}

static void on_hover(TwStepRow *self, GParamSpec *property, GtkEventControllerMotion *motion) {
  gtk_widget_set_visible(self->tools, self->span.kind != TW_SPAN_START &&
                                          gtk_event_controller_motion_contains_pointer(motion));
}

/* A line would break between the two characters of an arrow. */
static void keep_arrows_whole(GtkLabel *label) {
  const char *text = gtk_label_get_text(label);
  g_autoptr(PangoAttrList) attributes = pango_attr_list_new();
  pango_attr_list_insert(attributes, pango_attr_insert_hyphens_new(false));
  for (const char *arrow = strstr(text, "->"); arrow; arrow = strstr(arrow + 1, "->")) {
    PangoAttribute *whole = pango_attr_allow_breaks_new(false);
    whole->start_index = (guint)(arrow - text);
    whole->end_index = whole->start_index + 2;
    pango_attr_list_insert(attributes, whole);
  }
  gtk_label_set_attributes(label, attributes);
}

static void set_names(TwStepRow *self, const char *text, const char *name, bool is_off,
                      bool is_refused) {
  g_autofree char *full = is_off       ? g_strdup_printf(_("%s (off)"), name)
                          : is_refused ? g_strdup_printf(_("%s (refused)"), name)
                                       : g_strdup(name);
  bool is_new = g_strcmp0(gtk_label_get_text(self->text), text) != 0;
  tw_label_show(self->text, text);
  if (is_new)
    keep_arrows_whole(self->text);
  tw_widget_set_name(self, full);
  tw_widget_set_class(self, "off", is_off);
  tw_widget_set_class(self, "refused", is_refused);
  const char *icon = is_off ? "view-conceal-symbolic" : "view-reveal-symbolic";
  if (!g_str_equal(gtk_button_get_icon_name(GTK_BUTTON(self->switch_button)), icon))
    gtk_button_set_icon_name(GTK_BUTTON(self->switch_button), icon);
}

static void show_step(TwStepRow *self) {
  TwListedStep step = list_steps(self).at[self->span.first];
  const TwReplay *replay = tw_model_get_replay(self->model);
  const GError *error = replay ? replay->steps.at[self->span.first].error : NULL;
  const char *comment = step.comment ? step.comment : step.note;
  g_autofree char *tooltip = comment ? g_utf8_make_valid(comment, -1) : NULL;
  g_autofree char *name = g_strdup_printf(_("step %s"), step.text);
  tw_widget_set_tooltip(self->text, tooltip);
  set_names(self, step.text, name, step.is_off, error != NULL);
  if (error && !self->span.is_hidden) {
    self->refusal = tw_refusal_new(error, GTK_WIDGET(self), apply_fix);
    gtk_widget_set_margin_bottom(self->refusal, 5);
    gtk_box_append(self->box, self->refusal);
  }
}

static void show_entry(TwStepRow *self) {
  TwEntry entry = tw_model_get_entry(self->model, self->span.first);
  const TwReplay *replay = tw_model_get_replay(self->model);
  int off = count_off(self);
  int refused =
      replay ? entry.count - off - tw_replay_count_applied(replay, entry.first, entry.count) : 0;
  g_autofree char *name = g_strdup_printf(_("entry %s"), entry.title);
  set_names(self, entry.title, name, off == entry.count, refused > 0);

  g_autoptr(GString) lines = g_string_new(NULL);
  for (int i = 0; i < entry.count; i++)
    g_string_append_printf(lines, "%s%s", i ? "\n" : "", list_steps(self).at[entry.first + i].text);
  tw_widget_set_tooltip(self->text, entry.is_open ? NULL : lines->str);
  g_autofree char *remark =
      refused > 0 ? g_strdup_printf(_("Refused: %d of its %d steps"), refused, entry.count)
      : off > 0 && off < entry.count
          ? g_strdup_printf(_("Switched off: %d of its %d steps"), off, entry.count)
          : NULL;
  tw_label_show(self->remark, entry.is_open ? NULL : remark);
  tw_widget_set_class(self->opener, "open", entry.is_open);
  gtk_accessible_update_state(GTK_ACCESSIBLE(self->opener), GTK_ACCESSIBLE_STATE_EXPANDED,
                              entry.is_open, -1);
}

void tw_step_row_update(TwStepRow *self, TwStepSpan span) {
  bool is_step = span.kind == TW_SPAN_STEP || span.kind == TW_SPAN_LINE;
  self->span = span;
  stop_editing(self);
  if (self->refusal)
    gtk_box_remove(self->box, g_steal_pointer(&self->refusal));
  tw_widget_set_class(self->text, "code", is_step);
  tw_widget_set_class(self, "line", span.kind == TW_SPAN_LINE);
  tw_widget_set_class(self, "later",
                      span.count > 0 && span.first >= tw_model_count_viewed(self->model));
  gtk_widget_set_visible(self->opener, span.kind == TW_SPAN_ENTRY);
  gtk_widget_set_visible(self->edit_button, is_step);
  if (span.kind == TW_SPAN_ENTRY) {
    show_entry(self);
    return;
  }
  tw_label_show(self->remark, NULL);
  if (is_step)
    show_step(self);
  else
    set_names(self, _("No schedule"), _("(no schedule)"), false, false);
}

TwStepSpan tw_step_row_get_span(TwStepRow *self) {
  return self->span;
}

static char *describe_time(const TwTimelineRow *row) {
  if (row->cannot_run)
    return g_strdup(_("cannot run yet"));
  if (row->is_at_least)
    return g_strdup_printf(_("over %.0f s"), row->time.amount);
  if (row->time.is_in_ticks && row->time.amount == 0)
    return g_strdup(_("on the processor"));
  char *time = row->time.amount > 0 ? tw_describe_time(row->time, 0, row->is_busy) : NULL;
  g_autofree char *counted = row->is_partial ? time : NULL;
  return counted ? g_strdup_printf(_("%s + loops"), counted) : time;
}

void tw_step_row_set_time(TwStepRow *self, const TwTimelineRow *row, bool has_bars) {
  g_autofree char *text = describe_time(row);
  tw_label_show(self->time, text);
  tw_time_bar_set(self->bar, row->length, row->gain, row->is_doubtful);
  GtkWidget *widget = GTK_WIDGET(self);
  bool is_skipped = row->time.amount == 0 && (gtk_widget_has_css_class(widget, "off") ||
                                              gtk_widget_has_css_class(widget, "refused"));
  gtk_widget_set_visible(GTK_WIDGET(self->bar), has_bars && !is_skipped);
}

GtkWidget *tw_step_row_new(TwModel *model) {
  TwStepRow *self = g_object_new(TW_TYPE_STEP_ROW, NULL);
  self->model = g_object_ref(model);
  return GTK_WIDGET(self);
}

static void tw_step_row_finalize(GObject *object) {
  g_object_unref(TW_STEP_ROW(object)->model);
  G_OBJECT_CLASS(tw_step_row_parent_class)->finalize(object);
}

static void tw_step_row_class_init(TwStepRowClass *class) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
  G_OBJECT_CLASS(class)->finalize = tw_step_row_finalize;
  g_type_ensure(tw_time_bar_get_type());
  gtk_widget_class_set_template_from_resource(widget_class, TW_RESOURCE("step-row.ui"));
  TW_BIND_CHILDREN(class, TwStepRow, box, line, opener, text, time, bar);
  TW_BIND_CHILDREN(class, TwStepRow, remark, tools, edit_button, switch_button);
  TW_BIND_CALLBACKS(class, on_hover, on_secondary_click);
  for (size_t i = 0; i < G_N_ELEMENTS(actions); i++) {
    gtk_widget_class_install_action(widget_class, actions[i].name, NULL, act);
    if (actions[i].key)
      gtk_widget_class_add_binding_action(widget_class, actions[i].key, actions[i].modifiers,
                                          actions[i].name, NULL);
  }
  gtk_widget_class_add_binding(widget_class, GDK_KEY_Right, 0, open_by_key, "b", true);
  gtk_widget_class_add_binding(widget_class, GDK_KEY_Left, 0, open_by_key, "b", false);
  gtk_widget_class_install_action(widget_class, "step.menu", NULL, show_menu);
  gtk_widget_class_add_binding_action(widget_class, GDK_KEY_Menu, 0, "step.menu", NULL);
  gtk_widget_class_add_binding_action(widget_class, GDK_KEY_F10, GDK_SHIFT_MASK, "step.menu", NULL);
}

static void tw_step_row_init(TwStepRow *self) {
  tw_widget_init_template(self);
}
