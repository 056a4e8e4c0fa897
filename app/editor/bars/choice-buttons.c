#include "app/editor/bars/choice-buttons.h"

#include "core/device/touches.h"
#include "core/interpreter/array.h"
#include "core/language/conditions.h"
#include "core/target/target.h"

struct _TwChoiceButtons {
  TwPane pane;
  GtkMenuButton *sizes_button;
  GtkLabel *sizes_label;
  GtkMenuButton *target_button;
  GtkLabel *target_label;

  GtkGrid *sizes_grid;
  GtkLabel *sizes_problem;
  GtkBox *targets;
  GtkGrid *target_grid;
  GtkEditable *compiler;
  GtkCheckButton *all_processors;
  GtkSpinButton *threads;
  char *target;
  bool is_current;
};

TW_DEFINE_PANE(TwChoiceButtons, tw_choice_buttons)

static int count_threads(TwChoiceButtons *self) {
  int threads = tw_model_get_document(self->pane.model)->threads;
  return threads > 0 ? threads : tw_model_get_host(self->pane.model)->cores;
}

static void show_choices(TwChoiceButtons *self) {
  TwBindings sizes = tw_model_get_sizes(self->pane.model);
  g_autoptr(GString) text = g_string_new(NULL);
  for (int i = 0; i < sizes.count; i++)
    g_string_append_printf(text, "%s%s %" G_GINT64_FORMAT, i > 0 ? " · " : "",
                           sizes.at[i].var->name, sizes.at[i].value);
  tw_label_show(self->sizes_label, text->str);
  gtk_widget_set_visible(GTK_WIDGET(self->sizes_button), sizes.count > 0);
  const char *target = tw_host_find_target(tw_model_get_host(self->pane.model),
                                           tw_model_get_target(self->pane.model))
                           .name;
  int threads = count_threads(self);
  const TwSchedule *schedule = tw_model_get_schedule(self->pane.model);
  bool is_on_device = schedule && tw_func_uses_device(tw_schedule_get_nest(schedule));
  g_autofree char *label = is_on_device ? g_strdup(target)
                           : threads == 1
                               ? g_strdup_printf(_("%s · 1 thread"), target)
                               : g_strdup_printf(_("%s · up to %d threads"), target, threads);
  tw_label_show(self->target_label, label);
}

static void add_field(GtkGrid *grid, int row, const char *title, void *field) {
  gtk_grid_attach(grid, g_object_new(GTK_TYPE_LABEL, "label", title, "xalign", 0.0, NULL), 0, row,
                  1, 1);
  gtk_widget_set_hexpand(field, true);
  gtk_grid_attach(grid, field, 1, row, 1, 1);
}

/* The document with the sizes in the entries. */
static TwDocument *read_sizes(TwChoiceButtons *self, GError **error) {
  g_autoptr(TwDocument) document = tw_document_ref(tw_model_get_document(self->pane.model));
  const TwKernel *kernel = tw_schedule_get_kernel(tw_model_get_schedule(self->pane.model));
  const TwKernel *whole = tw_kernel_get_whole(kernel);
  g_autoptr(TwArena) arena = tw_arena_new();
  TwBindings shown = tw_model_get_sizes(self->pane.model);
  TwBindings sizes = tw_list_copy(arena, kernel->samples);
  for (int i = 0; i < sizes.count; i++) {
    const char *name = sizes.at[i].var->name;
    GtkWidget *entry = gtk_grid_get_child_at(self->sizes_grid, 1, i);
    g_autofree char *text = g_strstrip(g_strdup(gtk_editable_get_text(GTK_EDITABLE(entry))));
    TwValue value = {sizes.at[i].value};
    if (*text && !tw_value_parse(TW_INDEX, text, &value)) {
      tw_fail(error, TW_ERROR_INPUT, NULL, _("%s must be a whole number, from 0 to 2⁴⁸."), name);
      return NULL;
    }
    sizes.at[i].value = value.i;
    /* What a condition has made of a size is not the user's choice for the other schedules. */
    if (*text && value.i == shown.at[i].value)
      continue;
    g_autoptr(TwDocument) old = document;
    document = tw_document_with_size(
        old, name, !*text || value.i == whole->samples.at[i].value ? -1 : value.i);
  }
  bool is_allowed = tw_kernel_check_sizes(whole, sizes, error) &&
                    (tw_kernel_condition_holds(kernel, sizes) ||
                     tw_fail(error, TW_ERROR_INPUT, NULL,
                             _("This schedule is for %s. Choose another for these sizes."),
                             kernel->condition_text));
  return is_allowed ? g_steal_pointer(&document) : NULL;
}

static void check_sizes(TwChoiceButtons *self) {
  g_autoptr(GError) error = NULL;
  g_autoptr(TwDocument) document = read_sizes(self, &error);
  tw_label_show(self->sizes_problem, document ? NULL : error->message);
}

/* Catching up abandons the popover if it brings another document. */
static bool is_still_current(TwChoiceButtons *self) {
  if (self->is_current)
    tw_model_catch_up(self->pane.model);
  return self->is_current;
}

static void apply_sizes(TwChoiceButtons *self) {
  if (!is_still_current(self))
    return;
  g_autoptr(GError) error = NULL;
  TwDocument *document = read_sizes(self, &error);
  if (document)
    tw_model_edit(self->pane.model, document, _("Change sizes"));
  else
    tw_model_tell(self->pane.model, error->message);
}

static void on_size_entered(TwChoiceButtons *self) {
  if (!gtk_widget_get_visible(GTK_WIDGET(self->sizes_problem)))
    gtk_menu_button_popdown(self->sizes_button);
}

static void fill_sizes(GtkMenuButton *button, void *data) {
  TwChoiceButtons *self = data;
  tw_model_catch_up(self->pane.model);
  const TwSchedule *schedule = tw_model_get_schedule(self->pane.model);
  TwBindings sizes = tw_model_get_sizes(self->pane.model);
  self->is_current = schedule != NULL;
  tw_widget_remove_children(self->sizes_grid);
  for (int i = 0; i < sizes.count; i++) {
    g_autofree char *value = g_strdup_printf("%" G_GINT64_FORMAT, sizes.at[i].value);
    g_autofree char *sample =
        g_strdup_printf("%" G_GINT64_FORMAT, tw_schedule_get_kernel(schedule)->samples.at[i].value);
    g_autofree char *name = g_strdup_printf(_("size %s"), sizes.at[i].var->name);
    GtkWidget *entry = g_object_new(GTK_TYPE_ENTRY, "text", value, "placeholder-text", sample,
                                    "input-purpose", GTK_INPUT_PURPOSE_DIGITS, NULL);
    tw_widget_set_name(entry, name);
    tw_listen(entry, "changed", check_sizes, self);
    tw_listen(entry, "activate", on_size_entered, self);
    add_field(self->sizes_grid, i, sizes.at[i].var->name, entry);
  }
  tw_label_show(self->sizes_problem, NULL);
}

static TwStrings list_targets(TwArena *arena, const TwDocument *document) {
  TwStrings names = {0};
  tw_append(arena, &names, "native");
  TwStrings known =
      tw_program_list_targets(arena, document->program ? document->program : &(TwProgram){0});
  for (int i = 0; i < known.count; i++)
    tw_append(arena, &names, known.at[i]);
  if (document->target && !tw_strings_contain(names, document->target))
    tw_append(arena, &names, document->target);
  return names;
}

static void apply_target(TwChoiceButtons *self) {
  if (!is_still_current(self))
    return;
  g_autofree char *compiler = g_strstrip(g_strdup(gtk_editable_get_text(self->compiler)));
  gtk_spin_button_update(self->threads);
  const TwDocument *document = tw_model_get_document(self->pane.model);
  const char *usual = tw_program_get_default_target(document->program);
  bool is_default = g_str_equal(self->target, usual ? usual : "native");
  g_autoptr(TwDocument) with_target =
      g_str_equal(self->target, tw_model_get_target(self->pane.model))
          ? tw_document_ref(document)
          : tw_document_with_target(document, is_default ? NULL : self->target);
  g_autoptr(TwDocument) with_compiler =
      tw_document_with_compiler(with_target, *compiler ? compiler : NULL);
  int threads = gtk_check_button_get_active(self->all_processors)
                    ? 0
                    : gtk_spin_button_get_value_as_int(self->threads);
  tw_model_edit(self->pane.model, tw_document_with_threads(with_compiler, threads),
                _("Change target"));
}

static void on_target_clicked(TwChoiceButtons *self, GtkWidget *button) {
  g_free(self->target);
  self->target = g_strdup(gtk_widget_get_name(button));
  gtk_menu_button_popdown(self->target_button);
}

static GtkWidget *target_row_new(TwChoiceButtons *self, const char *name) {
  TwTarget target = tw_host_find_target(tw_model_get_host(self->pane.model), name);
  g_autofree char *meaning = g_strdup_printf(_("%s on this computer"), target.name);
  const char *note = !g_str_equal(name, target.name) ? meaning
                     : !tw_host_runs(tw_model_get_host(self->pane.model), &target)
                         ? _("emulated here")
                         : "";
  GtkWidget *tick =
      g_object_new(GTK_TYPE_IMAGE, "icon-name", "object-select-symbolic", "opacity",
                   g_str_equal(name, self->target) ? 1.0 : 0.0, "margin-end", 8, NULL);
  GtkWidget *remark =
      g_object_new(GTK_TYPE_LABEL, "label", note, "hexpand", true, "xalign", 1.0, NULL);
  gtk_widget_add_css_class(remark, "dim-label");
  GtkWidget *button = g_object_new(
      GTK_TYPE_BUTTON, "name", name, "has-frame", false, "child",
      tw_box_new(GTK_ORIENTATION_HORIZONTAL, NULL, tick, gtk_label_new(name), remark, NULL), NULL);
  g_autofree char *accessible_name = g_strdup_printf(_("target %s"), name);
  tw_widget_set_name(button, accessible_name);
  tw_listen(button, "clicked", on_target_clicked, self);
  return button;
}

static void fill_target(GtkMenuButton *button, void *data) {
  TwChoiceButtons *self = data;
  tw_model_catch_up(self->pane.model);
  self->is_current = true;
  const TwDocument *document = tw_model_get_document(self->pane.model);
  g_free(self->target);
  self->target = g_strdup(tw_model_get_target(self->pane.model));
  g_autoptr(TwArena) arena = tw_arena_new();
  TwStrings names = list_targets(arena, document);
  tw_widget_remove_children(self->targets);
  for (int i = 0; i < names.count; i++)
    gtk_box_append(self->targets, target_row_new(self, names.at[i]));

  gtk_editable_set_text(self->compiler, document->compiler ? document->compiler : "");
  gtk_check_button_set_active(self->all_processors, document->threads == 0);
  gtk_spin_button_set_value(self->threads, count_threads(self));
}

/* What a popover holds is of the document as it was when it opened. */
static void abandon(TwChoiceButtons *self) {
  self->is_current = false;
  gtk_menu_button_popdown(self->sizes_button);
  gtk_menu_button_popdown(self->target_button);
}

static void attach(TwChoiceButtons *self) {
  add_field(self->target_grid, 0, _("Compiler"), self->compiler);
  add_field(self->target_grid, 1, _("Threads"), self->all_processors);
  gtk_grid_attach(self->target_grid, GTK_WIDGET(self->threads), 1, 2, 1, 1);
  gtk_entry_set_placeholder_text(GTK_ENTRY(self->compiler), g_getenv("CC") ? g_getenv("CC") : "cc");
  gtk_menu_button_set_create_popup_func(self->sizes_button, fill_sizes, self, NULL);
  gtk_menu_button_set_create_popup_func(self->target_button, fill_target, self, NULL);
  tw_listen(self->compiler, "activate", gtk_menu_button_popdown, self->target_button);
  tw_listen(self->pane.model, "schedule-changed", show_choices, self);
  tw_listen(self->pane.model, "document-changed", show_choices, self);
  tw_listen(self->pane.model, "document-changed", abandon, self);
}

static void clear(TwChoiceButtons *self) {
  g_free(self->target);
}

static void tw_choice_buttons_class_init(TwChoiceButtonsClass *class) {
  TW_SET_UP_PANE(class, "choice-buttons.ui", attach, clear);
  TW_BIND_CHILDREN(class, TwChoiceButtons, sizes_button, sizes_label, sizes_grid, sizes_problem,
                   target_button, target_label);
  TW_BIND_CHILDREN(class, TwChoiceButtons, targets, target_grid, compiler, all_processors, threads);
  TW_BIND_CALLBACKS(class, apply_sizes, apply_target);
}
