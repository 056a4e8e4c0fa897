#include "app/editor/bars/choices.h"

#include "app/editor/widgets/widgets.h"
#include "core/interpreter/array.h"
#include "core/target/target.h"

enum { MAX_THREADS = 1024, MAX_LABEL_LENGTH = 32 };

struct _TwChoices {
  GtkBox parent_instance;
  TwModel *model;
  GtkMenuButton *sizes_button;
  GtkLabel *sizes_label;
  GtkMenuButton *target_button;
  GtkLabel *target_label;

  /* In the popovers, which are filled afresh each time. */
  GtkGrid *sizes_grid;
  GtkLabel *sizes_problem;
  GtkEditable *compiler;
  GtkSpinButton *threads;
  char *target;
  bool is_current;
};

G_DEFINE_FINAL_TYPE(TwChoices, tw_choices, GTK_TYPE_BOX)

static void show_choices(TwChoices *self) {
  TwBindings sizes = tw_model_get_sizes(self->model);
  g_autoptr(GString) text = g_string_new(NULL);
  for (int i = 0; i < sizes.count; i++)
    g_string_append_printf(text, "%s%s %" G_GINT64_FORMAT, i > 0 ? "   " : "",
                           sizes.at[i].var->name, sizes.at[i].value);
  if (text->len > MAX_LABEL_LENGTH)
    g_string_append(g_string_truncate(text, MAX_LABEL_LENGTH), "…");
  tw_label_show(self->sizes_label, text->str);
  gtk_widget_set_visible(GTK_WIDGET(self->sizes_button), sizes.count > 0);
  g_autofree char *target =
      g_strdup_printf(_("Target %s"), tw_target_from_name(tw_model_get_target(self->model)).name);
  tw_label_show(self->target_label, target);
}

static void add_field(GtkGrid *grid, int row, const char *title, void *field) {
  gtk_grid_attach(grid, g_object_new(GTK_TYPE_LABEL, "label", title, "xalign", 0.0, NULL), 0, row,
                  1, 1);
  gtk_widget_set_hexpand(field, true);
  gtk_grid_attach(grid, field, 1, row, 1, 1);
}

static GtkGrid *grid_new(void) {
  return g_object_new(GTK_TYPE_GRID, "row-spacing", 6, "column-spacing", 12, NULL);
}

/* The document with the sizes in the entries. */
static TwDocument *read_sizes(TwChoices *self, GError **error) {
  g_autoptr(TwDocument) document = tw_document_ref(tw_model_get_document(self->model));
  const TwKernel *kernel = tw_schedule_get_kernel(tw_model_get_schedule(self->model));
  for (int i = 0; i < kernel->samples.count; i++) {
    TwBinding sample = kernel->samples.at[i];
    GtkWidget *entry = gtk_grid_get_child_at(self->sizes_grid, 1, i);
    g_autofree char *text = g_strstrip(g_strdup(gtk_editable_get_text(GTK_EDITABLE(entry))));
    TwValue value = {sample.value};
    if (*text && !tw_value_parse(TW_INDEX, text, &value)) {
      tw_fail(error, TW_ERROR_INPUT, NULL, _("%s must be a whole number, from 0 to 2⁴⁸."),
              sample.var->name);
      return NULL;
    }
    g_autoptr(TwDocument) old = document;
    document = tw_document_with_size(old, sample.var->name, value.i == sample.value ? -1 : value.i);
  }
  g_autoptr(TwArena) arena = tw_arena_new();
  bool is_allowed =
      tw_kernel_check_sizes(kernel, tw_document_get_sizes(arena, document, kernel), error);
  return is_allowed ? g_steal_pointer(&document) : NULL;
}

static void check_sizes(TwChoices *self) {
  g_autoptr(GError) error = NULL;
  g_autoptr(TwDocument) document = read_sizes(self, &error);
  tw_label_show(self->sizes_problem, document ? NULL : error->message);
}

/* Catching up abandons the popover if it brings another document. */
static bool is_still_current(TwChoices *self) {
  if (self->is_current)
    tw_model_catch_up(self->model);
  return self->is_current;
}

static void apply_sizes(TwChoices *self) {
  if (!is_still_current(self))
    return;
  g_autoptr(GError) error = NULL;
  TwDocument *document = read_sizes(self, &error);
  if (document)
    tw_model_edit(self->model, document, _("Change sizes"));
  else
    tw_model_tell(self->model, error->message);
}

static void on_size_entered(TwChoices *self) {
  if (!gtk_widget_get_visible(GTK_WIDGET(self->sizes_problem)))
    gtk_menu_button_popdown(self->sizes_button);
}

static void fill_sizes(GtkMenuButton *button, void *data) {
  TwChoices *self = data;
  tw_model_catch_up(self->model);
  TwBindings sizes = tw_model_get_sizes(self->model);
  TwBindings samples = tw_schedule_get_kernel(tw_model_get_schedule(self->model))->samples;
  self->is_current = true;
  self->sizes_grid = grid_new();
  for (int i = 0; i < sizes.count; i++) {
    g_autofree char *value = g_strdup_printf("%" G_GINT64_FORMAT, sizes.at[i].value);
    g_autofree char *sample = g_strdup_printf("%" G_GINT64_FORMAT, samples.at[i].value);
    g_autofree char *name = g_strdup_printf(_("size %s"), sizes.at[i].var->name);
    GtkWidget *entry = g_object_new(GTK_TYPE_ENTRY, "text", value, "placeholder-text", sample,
                                    "input-purpose", GTK_INPUT_PURPOSE_DIGITS, NULL);
    tw_widget_set_name(entry, name);
    tw_listen(entry, "changed", check_sizes, self);
    tw_listen(entry, "activate", on_size_entered, self);
    add_field(self->sizes_grid, i, sizes.at[i].var->name, entry);
  }
  self->sizes_problem = GTK_LABEL(tw_paragraph_new(NULL, "error"));
  g_object_set(self->sizes_problem, "visible", false, "max-width-chars", 26, NULL);
  GtkWidget *note =
      tw_paragraph_new(_("For drawing, checking and timing. The C takes any sizes."), "dim-label");
  gtk_label_set_max_width_chars(GTK_LABEL(note), 26);
  gtk_popover_set_child(gtk_menu_button_get_popover(button),
                        tw_box_new(GTK_ORIENTATION_VERTICAL, "popover-body", self->sizes_grid,
                                   self->sizes_problem, note, NULL));
}

static TwStrings list_targets(TwArena *arena, const TwDocument *document) {
  TwStrings names = {0};
  for (const char *const *name = tw_target_names(); *name; name++)
    tw_append(arena, &names, *name);
  for (int i = 0; document->program && i < document->program->intrinsics.count; i++) {
    const TwIntrinsic *intrinsic = document->program->intrinsics.at[i];
    for (int j = 0; j < intrinsic->impls.count; j++)
      if (!tw_strings_contain(names, intrinsic->impls.at[j].target))
        tw_append(arena, &names, intrinsic->impls.at[j].target);
  }
  if (document->target && !tw_strings_contain(names, document->target))
    tw_append(arena, &names, document->target);
  return names;
}

static void apply_target(TwChoices *self) {
  if (!is_still_current(self))
    return;
  g_autofree char *compiler = g_strstrip(g_strdup(gtk_editable_get_text(self->compiler)));
  gtk_spin_button_update(self->threads);
  g_autoptr(TwDocument) with_target =
      tw_document_with_target(tw_model_get_document(self->model),
                              g_str_equal(self->target, "native") ? NULL : self->target);
  g_autoptr(TwDocument) with_compiler =
      tw_document_with_compiler(with_target, *compiler ? compiler : NULL);
  int threads = gtk_spin_button_get_value_as_int(self->threads);
  tw_model_edit(self->model, tw_document_with_threads(with_compiler, threads), _("Change target"));
}

static void on_target_clicked(TwChoices *self, GtkWidget *button) {
  g_free(self->target);
  self->target = g_strdup(gtk_widget_get_name(button));
  gtk_menu_button_popdown(self->target_button);
}

static GtkWidget *target_row_new(TwChoices *self, const char *name) {
  TwTarget target = tw_target_from_name(name);
  const char *note = !g_str_equal(name, target.name) ? target.name
                     : !tw_target_runs_here(&target) ? _("emulated here")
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
  TwChoices *self = data;
  tw_model_catch_up(self->model);
  self->is_current = true;
  const TwDocument *document = tw_model_get_document(self->model);
  g_free(self->target);
  self->target = g_strdup(tw_model_get_target(self->model));
  g_autoptr(TwArena) arena = tw_arena_new();
  TwStrings names = list_targets(arena, document);
  GtkWidget *targets = tw_box_new(GTK_ORIENTATION_VERTICAL, "compact", NULL);
  for (int i = 0; i < names.count; i++)
    gtk_box_append(GTK_BOX(targets), target_row_new(self, names.at[i]));

  self->compiler = g_object_new(
      GTK_TYPE_ENTRY, "text", document->compiler ? document->compiler : "", "placeholder-text",
      g_getenv("CC") ? g_getenv("CC") : "cc", "tooltip-text", _("A command, with any flags"), NULL);
  tw_widget_set_name(self->compiler, _("Compiler"));
  tw_listen(self->compiler, "activate", gtk_menu_button_popdown, button);
  self->threads = GTK_SPIN_BUTTON(gtk_spin_button_new_with_range(0, MAX_THREADS, 1));
  g_object_set(self->threads, "value", (double)document->threads, "tooltip-text",
               _("For parallel loops. 0 is one on each processor."), NULL);
  tw_widget_set_name(self->threads, _("Threads"));
  GtkGrid *grid = grid_new();
  add_field(grid, 0, _("Compiler"), self->compiler);
  add_field(grid, 1, _("Threads"), self->threads);
  gtk_popover_set_child(gtk_menu_button_get_popover(button),
                        tw_box_new(GTK_ORIENTATION_VERTICAL, "popover-body", targets,
                                   gtk_separator_new(GTK_ORIENTATION_HORIZONTAL), grid, NULL));
}

/* What a popover holds is of the document as it was when it opened. */
static void abandon(TwChoices *self) {
  self->is_current = false;
  gtk_menu_button_popdown(self->sizes_button);
  gtk_menu_button_popdown(self->target_button);
}

GtkWidget *tw_choices_new(TwModel *model) {
  TwChoices *self = g_object_new(TW_TYPE_CHOICES, "spacing", 6, NULL);
  self->model = g_object_ref(model);
  tw_listen(model, "schedule-changed", show_choices, self);
  tw_listen(model, "document-changed", abandon, self);
  return GTK_WIDGET(self);
}

static void tw_choices_finalize(GObject *object) {
  g_free(TW_CHOICES(object)->target);
  g_object_unref(TW_CHOICES(object)->model);
  G_OBJECT_CLASS(tw_choices_parent_class)->finalize(object);
}

static void tw_choices_class_init(TwChoicesClass *class) {
  G_OBJECT_CLASS(class)->finalize = tw_choices_finalize;
}

/* What is in the popover takes effect, as one undo, when it closes. */
static GtkMenuButton *add_button(TwChoices *self, const char *name, GtkLabel **label,
                                 GtkMenuButtonCreatePopupFunc fill, void (*apply)(TwChoices *)) {
  *label = GTK_LABEL(gtk_label_new(NULL));
  GtkWidget *popover = gtk_popover_new();
  GtkMenuButton *button =
      g_object_new(GTK_TYPE_MENU_BUTTON, "child", *label, "popover", popover, NULL);
  gtk_widget_add_css_class(GTK_WIDGET(button), "choice");
  tw_widget_set_name(button, name);
  gtk_menu_button_set_create_popup_func(button, fill, self, NULL);
  tw_listen(popover, "closed", apply, self);
  gtk_box_append(GTK_BOX(self), GTK_WIDGET(button));
  return button;
}

static void tw_choices_init(TwChoices *self) {
  self->sizes_button = add_button(self, _("Sizes"), &self->sizes_label, fill_sizes, apply_sizes);
  self->target_button = add_button(self, _("Target, compiler and threads"), &self->target_label,
                                   fill_target, apply_target);
}
