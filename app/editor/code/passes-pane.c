#include "app/editor/code/passes-pane.h"

#include "app/editor/code/ir-tree.h"
#include "app/editor/code/pass-row.h"
#include "app/editor/code/view-note.h"
#include "app/editor/model/setup.h"
#include "app/editor/widgets/code-view.h"
#include "app/editor/widgets/dialogs.h"
#include "app/library/plugin.h"
#include "core/ir/print.h"
#include "core/passes/builtin.h"
#include "core/passes/pipeline.h"

typedef struct {
  TwSetup *setup; /* its arena holds the rest */
  const TwTrace *trace;
} Lowering;

typedef struct {
  TwFunc *before; /* or NULL */
  TwFunc *after;
  char *old_text;
  TwListing *listing;
} Printing;

struct _TwPassesPane {
  TwPane pane;
  Lowering *lowering; /* that the list shows */
  TwWorker *printer;
  bool is_stale;
  bool is_filling;
  GMenu *addable;
  GtkListBox *list;
  TwViewNote *note;
  GtkLabel *notice;
  GtkToggleButton *as_changes;
  GtkToggleButton *as_tree;
  TwCodeView *code;
  TwIrTree *tree;
};

TW_DEFINE_PANE(TwPassesPane, tw_passes_pane)

static void lower(void *data, GCancellable *cancellable, GError **error) {
  Lowering *lowering = data;
  TwSetup *setup = lowering->setup;
  TwPassConfig config = setup->options.passes;
  config.cancellable = cancellable;
  config.is_only_shown = true;
  TwTrace *trace = tw_pipeline_trace((TwSchedules){.at = &setup->schedule, .count = 1}, &config);
  lowering->trace = tw_arena_adopt(setup->arena, trace, (GDestroyNotify)tw_trace_unref);
}

/* Row 0 is what the passes start from, and row i what run i - 1 left. NULL if it has no function.
 */
static const TwFunc *find_func(TwPassesPane *self, int row) {
  const TwModule *module = row < 0 ? NULL : tw_trace_get_before(self->lowering->trace, row);
  return module && module->funcs.count > 0 ? module->funcs.at[0] : NULL;
}

static int get_chosen_row(TwPassesPane *self) {
  GtkListBoxRow *row = gtk_list_box_get_selected_row(self->list);
  return row ? gtk_list_box_row_get_index(row) : -1;
}

static const char *name_row(TwPassesPane *self, int row) {
  return row > 0 ? self->lowering->trace->runs.at[row - 1].pass.name : NULL;
}

static void print_funcs(void *data, GCancellable *cancellable, GError **error) {
  Printing *job = data;
  job->listing = tw_listing_new(job->after, TW_LISTING_LOOPS);
  job->old_text = job->before ? tw_func_to_text(job->before) : NULL;
}

static void on_printed(void *owner, void *data, const GError *error) {
  TwPassesPane *self = owner;
  const Printing *job = data;
  const TwListing *listing = job->listing;
  g_autofree TwOrigin *origins = g_new(TwOrigin, listing->lines.count);
  for (int i = 0; i < listing->lines.count; i++)
    origins[i] = listing->lines.at[i].origin;
  if (job->old_text)
    tw_code_view_set_diff(self->code, job->old_text, listing->text, origins, listing->lines.count);
  else
    tw_code_view_set_text(self->code, listing->text, origins, listing->lines.count);
}

static void printing_free(void *data) {
  Printing *job = data;
  g_clear_pointer(&job->listing, tw_listing_free);
  g_clear_pointer(&job->before, tw_func_unref);
  tw_func_unref(job->after);
  g_free(job->old_text);
  g_free(job);
}

static void show_chosen(TwPassesPane *self) {
  static const TwJobKind printing = {print_funcs, on_printed, printing_free, .gives_way = true};
  int row = get_chosen_row(self);
  const TwFunc *func = find_func(self, row);
  bool as_tree = gtk_toggle_button_get_active(self->as_tree);
  bool is_early = func && row < self->lowering->trace->runs.count;
  tw_view_note_set_pass(self->note, is_early ? name_row(self, row) : NULL);
  tw_ir_tree_set_func(self->tree, as_tree ? func : NULL);
  if (as_tree || !func) {
    tw_worker_cancel(self->printer);
    tw_code_view_set_text(self->code, "", NULL, 0);
    return;
  }
  const TwFunc *before =
      gtk_toggle_button_get_active(self->as_changes) ? find_func(self, row - 1) : NULL;
  Printing job = {.before = before ? tw_func_ref(before) : NULL, .after = tw_func_ref(func)};
  tw_worker_start(self->printer, &printing, g_memdup2(&job, sizeof job));
}

static void draw_chosen(TwPassesPane *self) {
  int row = get_chosen_row(self);
  g_autofree char *title = row > 0 ? g_strdup_printf(_("After %s"), name_row(self, row)) : NULL;
  tw_model_set_override(self->pane.model, title ? find_func(self, row) : NULL, title);
}

static void on_row_selected(TwPassesPane *self, GtkListBoxRow *row) {
  if (self->is_filling || !row)
    return;
  show_chosen(self);
  draw_chosen(self);
}

/* A pass that the last edit added is the one to look at; otherwise the one that was chosen. */
static int choose_row(TwPassesPane *self, const Lowering *next) {
  int row = MAX(get_chosen_row(self), 0);
  if (!self->lowering)
    return row;
  TwPassRuns old = self->lowering->trace->runs;
  TwPassRuns runs = next->trace->runs;
  for (int i = 0; runs.count == old.count + 1 && i < runs.count; i++)
    if (i == old.count || !g_str_equal(runs.at[i].pass.name, old.at[i].pass.name))
      return i + 1;
  return MIN(row, runs.count);
}

static void show_outcome(TwPassesPane *self) {
  const TwTrace *trace = self->lowering ? self->lowering->trace : NULL;
  bool is_removed = trace && trace->output && trace->output->funcs.count == 0;
  tw_label_show(self->notice, trace && trace->error ? trace->error->message
                              : is_removed          ? _("A pass removed the function.")
                                                    : NULL);
}

static int measure_height(void *widget) {
  int height;
  gtk_widget_measure(widget, GTK_ORIENTATION_VERTICAL, -1, NULL, &height, NULL, NULL);
  return height;
}

/* The rows are new and have no places yet, so this adds up their heights. */
static void scroll_to_row(GtkListBox *list, GtkAdjustment *scroll, int chosen) {
  int above = 0, below = 0, whole = measure_height(list);
  GtkListBoxRow *row;
  for (int i = 0; (row = gtk_list_box_get_row_at_index(list, i)); i++) {
    above += i < chosen ? measure_height(row) : 0;
    below += i > chosen ? measure_height(row) : 0;
  }
  gtk_adjustment_set_upper(scroll, MAX(whole, gtk_adjustment_get_upper(scroll)));
  gtk_adjustment_clamp_page(scroll, above, whole - below);
}

static void fill_list(TwPassesPane *self, Lowering *lowering) {
  int chosen = lowering ? choose_row(self, lowering) : -1;
  bool is_added =
      lowering && self->lowering && lowering->trace->runs.count > self->lowering->trace->runs.count;
  bool has_focus = gtk_widget_get_focus_child(GTK_WIDGET(self->list)) != NULL;
  GtkWidget *viewport = gtk_widget_get_parent(GTK_WIDGET(self->list));
  GtkAdjustment *scroll = gtk_scrollable_get_vadjustment(GTK_SCROLLABLE(viewport));
  double scrolled = gtk_adjustment_get_value(scroll);
  self->is_filling = true;
  tw_widget_remove_children(self->list);
  g_clear_pointer(&self->lowering, tw_job_unref);
  self->lowering = lowering;
  for (int i = -1; lowering && i < lowering->trace->runs.count; i++)
    gtk_list_box_append(self->list, tw_pass_row_new(self->pane.model, lowering->setup->schedule,
                                                    lowering->trace, i));
  GtkListBoxRow *row = gtk_list_box_get_row_at_index(self->list, chosen);
  gtk_list_box_select_row(self->list, row);
  if (row && has_focus)
    gtk_widget_grab_focus(GTK_WIDGET(row));
  /* A new row has no place yet, so its focus would scroll to the top. */
  gtk_adjustment_set_value(scroll, scrolled);
  if (is_added)
    scroll_to_row(self->list, scroll, chosen);
  self->is_filling = false;
  show_outcome(self);
  tw_pane_defer(self, (TwPaneFunc)show_chosen);
}

static void on_lowered(void *owner, void *data, const GError *error) {
  fill_list(owner, tw_job_ref(data));
}

static void fill_menu(TwPassesPane *self) {
  g_autoptr(TwArena) arena = tw_arena_new();
  TwStrings standard = {0};
  TwPasses passes = tw_list_standard_passes(arena);
  for (int i = 0; i < passes.count; i++)
    tw_append(arena, &standard, passes.at[i].name);
  g_menu_remove_all(self->addable);
  passes = tw_registry_list(arena, tw_model_get_registry(self->pane.model));
  for (int i = 0; i < passes.count; i++)
    if (!tw_strings_contain(standard, passes.at[i].name))
      tw_menu_append_name(self->addable, "passes.add", passes.at[i].name);
}

static void update(TwPassesPane *self) {
  static const TwJobKind kind = {lower, on_lowered, tw_job_unref, .gives_way = true};
  if (!self->is_stale || !gtk_widget_get_mapped(GTK_WIDGET(self)) ||
      !tw_model_get_schedule(self->pane.model))
    return;
  self->is_stale = false;
  fill_menu(self);
  tw_worker_start(self->pane.worker, &kind, tw_job_new(Lowering, self->pane.model, NULL));
}

static void on_schedule_changed(TwPassesPane *self) {
  self->is_stale = true;
  tw_worker_cancel(self->pane.worker);
  if (self->lowering &&
      (!gtk_widget_get_mapped(GTK_WIDGET(self)) || !tw_model_get_schedule(self->pane.model)))
    fill_list(self, NULL);
  if (gtk_widget_get_mapped(GTK_WIDGET(self)))
    tw_pane_defer(self, (TwPaneFunc)update);
}

static void on_unmap(TwPassesPane *self) {
  tw_model_set_override(self->pane.model, NULL, NULL);
}

static void add_pass(GtkWidget *widget, const char *action, GVariant *name) {
  TwModel *model = TW_PANE(widget)->model;
  tw_model_catch_up(model);
  g_autoptr(TwArena) arena = tw_arena_new();
  const TwPass *pass =
      tw_registry_find(arena, tw_model_get_registry(model), g_variant_get_string(name, NULL), NULL);
  if (pass && tw_model_get_schedule(model))
    tw_pass_add(model, widget, pass);
}

static void on_plugin_chosen(GtkWidget *widget, const char *path, void *data) {
  TwModel *model = TW_PANE(widget)->model;
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autoptr(TwRegistry) registry = tw_registry_copy(tw_model_get_registry(model));
  int known = tw_registry_list(arena, registry).count;
  g_autoptr(GError) error = NULL;
  if (!tw_plugin_load(registry, path, &error)) {
    tw_show_error(widget, _("Cannot Load the Plugin"), error);
    return;
  }
  TwPasses passes = tw_registry_list(arena, registry);
  TwStrings names = {0};
  for (int i = known; i < passes.count; i++)
    tw_append(arena, &names, passes.at[i].name);
  g_autofree char *list = tw_join_names(names, 4);
  tw_model_set_registry(model, registry);
  tw_model_tell(model, names.count ? tw_arena_printf(arena, _("Loaded passes: %s"), list)
                                   : _("The plugin has no passes"));
}

static void load_plugin(GtkWidget *widget, const char *action, GVariant *unused) {
  const TwDocument *document = tw_model_get_document(TW_PANE(widget)->model);
  tw_choose_file(widget,
                 (TwFileQuestion){.title = _("Load a Plugin"),
                                  .beside = document ? document->path : NULL,
                                  .kind = _("Plugins"),
                                  .suffixes = {"so"}},
                 on_plugin_chosen, NULL);
}

static void attach(TwPassesPane *self) {
  self->printer = tw_worker_new(self);
  self->is_stale = true;
  tw_code_view_set_up(self->code, "tilewright-ir", _("IR after the pass"));
  tw_ir_tree_set_name(self->tree, _("Nodes after the pass"));
  tw_listen(self->pane.model, "schedule-changed", on_schedule_changed, self);
}

static void clear(TwPassesPane *self) {
  g_clear_pointer(&self->printer, tw_worker_free);
  g_clear_pointer(&self->lowering, tw_job_unref);
}

static void tw_passes_pane_class_init(TwPassesPaneClass *class) {
  g_type_ensure(tw_code_view_get_type());
  g_type_ensure(tw_ir_tree_get_type());
  g_type_ensure(tw_view_note_get_type());
  TW_SET_UP_PANE(class, "passes-pane.ui", attach, clear);
  TW_BIND_CHILDREN(class, TwPassesPane, list, as_changes, as_tree, notice, code, tree);
  TW_BIND_CHILDREN(class, TwPassesPane, addable, note);
  TW_BIND_CALLBACKS(class, update, on_unmap, on_row_selected, draw_chosen, show_chosen);
  gtk_widget_class_install_action(GTK_WIDGET_CLASS(class), "passes.add", "s", add_pass);
  gtk_widget_class_install_action(GTK_WIDGET_CLASS(class), "passes.load-plugin", NULL, load_plugin);
}
