#include "app/editor/insight/hints-pane.h"

#include "app/editor/model/setup.h"
#include "app/editor/model/worker.h"
#include "app/editor/widgets/widgets.h"
#include "core/insight/hints.h"

G_DECLARE_FINAL_TYPE(TwHintsPane, tw_hints_pane, TW, HINTS_PANE, AdwBin)

typedef struct {
  TwSetup *setup; /* its arena holds the rest */
  TwHints hints;
} Advice;

struct _TwHintsPane {
  AdwBin parent_instance;
  TwModel *model;
  TwWorker *worker;
  GtkListBox *list;
  GtkLabel *placeholder;
  Advice *advice; /* NULL while it is stale */
};

G_DEFINE_FINAL_TYPE(TwHintsPane, tw_hints_pane, ADW_TYPE_BIN)

static void advice_unref(void *data) {
  tw_arena_unref(((Advice *)data)->setup->arena);
}

static void find_hints(void *data, GCancellable *cancellable, GError **error) {
  Advice *advice = data;
  TwSetup *setup = advice->setup;
  TwMachine machine = tw_machine_detect(setup->options.passes.target);
  machine.cores = tw_run_options_get_threads(&setup->options);
  advice->hints = tw_find_hints(setup->arena, setup->schedule, setup->sizes, &machine, cancellable);
}

static const TwHint *find_hint(TwHintsPane *self, void *inside_row) {
  GtkWidget *row = gtk_widget_get_ancestor(inside_row, GTK_TYPE_LIST_BOX_ROW);
  return &self->advice->hints.at[gtk_list_box_row_get_index(GTK_LIST_BOX_ROW(row))];
}

static void on_apply(TwHintsPane *self, GtkButton *button) {
  g_autofree char *steps = g_strdup(find_hint(self, button)->steps);
  tw_model_add_steps(self->model, steps, NULL);
}

static void on_row_activated(TwHintsPane *self, GtkListBoxRow *row) {
  const TwHint *hint = find_hint(self, row);
  tw_model_select(self->model, hint->stage, hint->loop);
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
  self->advice = data;
  tw_arena_ref(self->advice->setup->arena);
  gtk_label_set_text(self->placeholder,
                     _("No hints. The hot loops are contiguous and vectorized, their tiles fit the "
                       "registers, and the cores are busy, or no simple step would mend it."));
  for (int i = 0; i < self->advice->hints.count; i++)
    gtk_list_box_append(self->list, make_row(self, &self->advice->hints.at[i]));
}

static void update(TwHintsPane *self) {
  static const TwJobKind finding = {find_hints, on_hints_found, advice_unref};
  if (self->advice || !gtk_widget_get_mapped(GTK_WIDGET(self)) ||
      !tw_model_get_schedule(self->model))
    return;
  TwSetup *setup = tw_setup_new(self->model, NULL);
  gtk_label_set_text(self->placeholder, _("Looking for hints…"));
  tw_worker_start(self->worker, &finding,
                  tw_clone(setup->arena, Advice, &(Advice){.setup = setup}));
}

static void on_schedule_changed(TwHintsPane *self) {
  tw_worker_cancel(self->worker);
  for (GtkListBoxRow *row; (row = gtk_list_box_get_row_at_index(self->list, 0));)
    gtk_list_box_remove(self->list, GTK_WIDGET(row));
  g_clear_pointer(&self->advice, advice_unref);
  gtk_label_set_text(self->placeholder, "");
  update(self);
}

GtkWidget *tw_hints_pane_new(TwModel *model) {
  TwHintsPane *self = g_object_new(tw_hints_pane_get_type(), NULL);
  self->model = g_object_ref(model);
  tw_listen(model, "schedule-changed", on_schedule_changed, self);
  g_signal_connect_after(self, "map", G_CALLBACK(update), NULL);
  return GTK_WIDGET(self);
}

static void tw_hints_pane_finalize(GObject *object) {
  TwHintsPane *self = TW_HINTS_PANE(object);
  tw_worker_free(self->worker);
  g_clear_pointer(&self->advice, advice_unref);
  g_object_unref(self->model);
  G_OBJECT_CLASS(tw_hints_pane_parent_class)->finalize(object);
}

static void tw_hints_pane_class_init(TwHintsPaneClass *class) {
  G_OBJECT_CLASS(class)->finalize = tw_hints_pane_finalize;
}

static void tw_hints_pane_init(TwHintsPane *self) {
  self->worker = tw_worker_new(self);
  self->list = g_object_new(GTK_TYPE_LIST_BOX, "selection-mode", GTK_SELECTION_NONE,
                            "show-separators", true, NULL);
  self->placeholder = GTK_LABEL(tw_paragraph_new(NULL, "dim-label"));
  g_object_set(self->placeholder, "margin-start", 14, "margin-end", 14, "margin-top", 10, "valign",
               GTK_ALIGN_START, NULL);
  gtk_list_box_set_placeholder(self->list, GTK_WIDGET(self->placeholder));
  tw_widget_set_name(self->list, _("Hints"));
  tw_listen(self->list, "row-activated", on_row_activated, self);
  adw_bin_set_child(ADW_BIN(self), g_object_new(GTK_TYPE_SCROLLED_WINDOW, "child", self->list,
                                                "hscrollbar-policy", GTK_POLICY_NEVER, NULL));
}
