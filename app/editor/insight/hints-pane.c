#include "app/editor/insight/hints-pane.h"

#include "app/editor/model/setup.h"
#include "core/autoschedule/hints.h"

typedef struct {
  TwSetup *setup; /* its arena holds the rest */
  TwHints hints;
} Advice;

struct _TwHintsPane {
  TwPane pane;
  GtkListBox *list;
  GtkLabel *placeholder;
  Advice *advice; /* NULL while it is stale */
};

TW_DEFINE_PANE(TwHintsPane, tw_hints_pane)

static void find_hints(void *data, GCancellable *cancellable, GError **error) {
  Advice *advice = data;
  TwSetup *setup = advice->setup;
  TwMachine machine = setup->machine;
  machine.cores = tw_run_options_get_threads(&setup->options);
  advice->hints = tw_find_hints(setup->arena, setup->schedule, setup->sizes, &machine, cancellable);
}

static const TwHint *find_hint(TwHintsPane *self, void *inside_row) {
  GtkWidget *row = gtk_widget_get_ancestor(inside_row, GTK_TYPE_LIST_BOX_ROW);
  return &self->advice->hints.at[gtk_list_box_row_get_index(GTK_LIST_BOX_ROW(row))];
}

static void on_apply(TwHintsPane *self, GtkButton *button) {
  g_autofree char *steps = g_strdup(find_hint(self, button)->steps);
  tw_model_add_steps(self->pane.model, steps, NULL);
}

static void on_row_activated(TwHintsPane *self, GtkListBoxRow *row) {
  const TwHint *hint = find_hint(self, row);
  tw_model_select(self->pane.model, hint->stage, hint->loop);
}

static GtkWidget *make_row(TwHintsPane *self, const TwHint *hint) {
  GtkGrid *grid =
      g_object_new(GTK_TYPE_GRID, "row-spacing", 3, "column-spacing", 12, "margin-start", 12,
                   "margin-end", 12, "margin-top", 8, "margin-bottom", 8, NULL);
  GtkWidget *title = tw_paragraph_new(hint->title, "heading");
  GtkWidget *detail = tw_paragraph_new(hint->detail, "dim-label");
  GtkWidget *steps = tw_paragraph_new(hint->steps, "code");
  gtk_widget_set_hexpand(title, true);
  gtk_widget_add_css_class(detail, "caption");
  gtk_widget_add_css_class(steps, "accent");

  GtkWidget *apply =
      g_object_new(GTK_TYPE_BUTTON, "label", _("Apply"), "valign", GTK_ALIGN_START, NULL);
  g_autofree char *name = g_strdup_printf(_("Apply hint: %s"), hint->title);
  g_autofree char *gain = g_strdup_printf(
      _("The cost model expects %.1f times the speed. Run to measure it."), hint->gain);
  gtk_accessible_reset_relation(GTK_ACCESSIBLE(apply), GTK_ACCESSIBLE_RELATION_LABELLED_BY);
  tw_widget_set_name(apply, name);
  tw_widget_set_tooltip(apply, gain);
  tw_listen(apply, "clicked", on_apply, self);

  gtk_grid_attach(grid, title, 0, 0, 1, 1);
  gtk_grid_attach(grid, detail, 0, 1, 1, 1);
  gtk_grid_attach(grid, steps, 0, 2, 2, 1);
  gtk_grid_attach(grid, apply, 1, 0, 1, 2);
  return GTK_WIDGET(grid);
}

static void on_hints_found(void *owner, void *data, const GError *error) {
  TwHintsPane *self = owner;
  self->advice = tw_job_ref(data);
  gtk_label_set_text(self->placeholder,
                     _("No hints. The hot loops are contiguous and vectorized, their tiles fit the "
                       "registers, and the cores are busy, or no simple step would mend it."));
  for (int i = 0; i < self->advice->hints.count; i++)
    gtk_list_box_append(self->list, make_row(self, &self->advice->hints.at[i]));
}

static void update(TwHintsPane *self) {
  static const TwJobKind finding = {find_hints, on_hints_found, tw_job_unref, .gives_way = true};
  if (self->advice || !gtk_widget_get_mapped(GTK_WIDGET(self)) ||
      !tw_model_get_schedule(self->pane.model))
    return;
  gtk_label_set_text(self->placeholder, _("Looking for hints…"));
  tw_worker_start(self->pane.worker, &finding, tw_job_new(Advice, self->pane.model, NULL));
}

static void on_schedule_changed(TwHintsPane *self) {
  tw_worker_cancel(self->pane.worker);
  tw_widget_remove_children(self->list);
  g_clear_pointer(&self->advice, tw_job_unref);
  gtk_label_set_text(self->placeholder, "");
  update(self);
}

static void attach(TwHintsPane *self) {
  tw_listen(self->pane.model, "schedule-changed", on_schedule_changed, self);
}

static void clear(TwHintsPane *self) {
  g_clear_pointer(&self->advice, tw_job_unref);
}

static void tw_hints_pane_class_init(TwHintsPaneClass *class) {
  TW_SET_UP_PANE(class, "hints-pane.ui", attach, clear);
  TW_BIND_CHILDREN(class, TwHintsPane, list, placeholder);
  TW_BIND_CALLBACKS(class, update, on_row_activated);
}
