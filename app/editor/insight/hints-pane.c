#include "app/editor/insight/hints-pane.h"

#include "app/editor/model/figures.h"

struct _TwHintsPane {
  TwPane pane;
  GtkListBox *list;
  GtkLabel *placeholder;
  const TwHints *hints; /* that the rows show, or NULL */
  GPtrArray *reasons;   /* their labels, which follow the measured shares */
};

TW_DEFINE_PANE(TwHintsPane, tw_hints_pane)

static const TwHint *find_hint(TwHintsPane *self, void *inside_row) {
  GtkWidget *row = gtk_widget_get_ancestor(inside_row, GTK_TYPE_LIST_BOX_ROW);
  return &self->hints->at[gtk_list_box_row_get_index(GTK_LIST_BOX_ROW(row))];
}

static void on_apply(TwHintsPane *self, GtkButton *button) {
  tw_model_take_hint(self->pane.model, find_hint(self, button));
}

static void on_row_activated(TwHintsPane *self, GtkListBoxRow *row) {
  const TwHint *hint = find_hint(self, row);
  tw_model_select(self->pane.model, hint->stage, hint->loop);
}

/* A long list would push the other hints out of view. */
static GtkWidget *make_steps(const TwHint *hint) {
  enum { MOST_OPEN_STEPS = 8 };
  GtkWidget *steps = tw_paragraph_new(hint->steps, "code");
  if (hint->cure.count <= MOST_OPEN_STEPS)
    return steps;
  g_autofree char *title = g_strdup_printf(_("Its %d steps"), hint->cure.count);
  return g_object_new(GTK_TYPE_EXPANDER, "label", title, "child", steps, NULL);
}

static GtkWidget *make_row(TwHintsPane *self, const TwHint *hint) {
  g_autofree char *name = g_strdup_printf(_("Apply hint: %s"), hint->title);
  g_autofree char *gain = tw_describe_expected_gain(hint);
  GtkWidget *apply =
      g_object_new(GTK_TYPE_BUTTON, "child", tw_paragraph_new(hint->action, NULL), NULL);
  tw_widget_set_name(apply, name);
  tw_listen(apply, "clicked", on_apply, self);
  GtkWidget *reason = tw_paragraph_new(NULL, "reason");
  GtkWidget *row = tw_box_new(
      GTK_ORIENTATION_VERTICAL, "hint", tw_paragraph_new(hint->title, "heading"), reason,
      make_steps(hint),
      tw_box_new(GTK_ORIENTATION_HORIZONTAL, "deed", apply, tw_paragraph_new(gain, "reason"), NULL),
      NULL);
  g_ptr_array_add(self->reasons, reason);
  return row;
}

static void show_reasons(TwHintsPane *self) {
  for (guint i = 0; i < self->reasons->len; i++) {
    g_autofree char *reason = tw_explain_hint(&self->hints->at[i], self->pane.jobs);
    tw_label_show(self->reasons->pdata[i], reason);
  }
}

static void update(TwHintsPane *self) {
  if (self->hints || !gtk_widget_get_mapped(GTK_WIDGET(self)) ||
      !tw_model_get_schedule(self->pane.model))
    return;
  self->hints = tw_model_get_hints(self->pane.model);
  gtk_label_set_text(self->placeholder,
                     self->hints ? _("No hint is left. The tuner times many schedules, and may "
                                     "still find a faster one.")
                                 : _("Looking for hints…"));
  for (int i = 0; self->hints && i < self->hints->count; i++)
    gtk_list_box_append(self->list, make_row(self, &self->hints->at[i]));
  show_reasons(self);
}

static void forget(TwHintsPane *self) {
  self->hints = NULL;
  g_ptr_array_set_size(self->reasons, 0);
  tw_widget_remove_children(self->list);
  gtk_label_set_text(self->placeholder, "");
}

static void attach(TwHintsPane *self) {
  self->reasons = g_ptr_array_new();
  tw_listen(self->pane.model, "hints-lost", forget, self);
  tw_listen(self->pane.model, "schedule-changed", update, self);
  tw_listen(self->pane.model, "hints-found", update, self);
  tw_listen(self->pane.jobs, "changed", show_reasons, self);
}

static void clear(TwHintsPane *self) {
  g_clear_pointer(&self->reasons, g_ptr_array_unref);
}

static void tw_hints_pane_class_init(TwHintsPaneClass *class) {
  TW_SET_UP_PANE(class, "hints-pane.ui", attach, clear);
  TW_BIND_CHILDREN(class, TwHintsPane, list, placeholder);
  TW_BIND_CALLBACKS(class, update, on_row_activated);
}
