#include "app/editor/insight/data-pane.h"

#include "app/editor/model/inputs.h"
#include "app/editor/model/setup.h"
#include "app/editor/widgets/consent.h"
#include "app/editor/widgets/dialogs.h"
#include "app/editor/widgets/tensor-image.h"
#include "codegen/runner/run.h"
#include "core/interpreter/npy.h"
#include "core/ir/print.h"

typedef struct {
  const char *name;
  const TwArray *array;
  GdkTexture *texture; /* or NULL */
  bool is_output;
} Tensor;

typedef struct {
  TwSetup *setup; /* its arena holds the rest */
  bool runs;      /* otherwise it only draws the chosen inputs */
  TW_LIST(Tensor) tensors;
} Showing;

struct _TwDataPane {
  TwPane pane;
  GtkBox *inputs;
  GtkButton *run_button;
  GtkLabel *problem;
  GtkFlowBox *images;
  Showing *shown;
  bool is_stale;
};

TW_DEFINE_PANE(TwDataPane, tw_data_pane)

static void add_tensor(Showing *showing, const char *name, const TwArray *array, bool is_output) {
  TwArena *arena = showing->setup->arena;
  GdkTexture *texture = array->rank > 0 ? tw_array_draw(array, NULL, 0) : NULL;
  if (texture)
    tw_arena_adopt(arena, texture, g_object_unref);
  tw_append(arena, &showing->tensors, (Tensor){name, array, texture, is_output});
}

static void load_and_run(void *data, GCancellable *cancellable, GError **error) {
  Showing *showing = data;
  TwSetup *setup = showing->setup;
  const TwKernel *kernel = tw_schedule_get_kernel(setup->schedule);
  TwBindings sizes;
  const TwArray **inputs = tw_inputs_load(setup->arena, setup->document, kernel, &sizes, error);
  if (inputs && showing->runs) {
    GPtrArray *outputs =
        tw_run(setup->schedule, &setup->options, inputs, sizes, cancellable, error);
    if (!outputs)
      return;
    tw_arena_adopt(setup->arena, outputs, (GDestroyNotify)g_ptr_array_unref);
    for (int i = 0; i < kernel->outputs.count; i++)
      add_tensor(showing, kernel->outputs.at[i]->name, outputs->pdata[i], true);
  }
  for (int i = 0; inputs && i < kernel->inputs.count; i++)
    if (inputs[i] && kernel->inputs.at[i].tensor)
      add_tensor(showing, kernel->inputs.at[i].tensor->name, inputs[i], false);
}

static void save_output(GtkWidget *button, const char *path, void *array) {
  g_autoptr(GError) error = NULL;
  if (!tw_npy_save(array, path, &error))
    tw_show_error(button, _("Could not save"), error);
}

/* The answer is dropped if the button has gone, and with it the array. */
static void on_save_clicked(GtkWidget *button, const Tensor *tensor) {
  g_autofree char *name = g_strconcat(tensor->name, ".npy", NULL);
  TwFileQuestion question = {_("Save Output"), name, NULL, _("NumPy arrays"), .suffixes = {"npy"}};
  tw_choose_file(button, question, save_output, (void *)tensor->array);
}

static GtkWidget *image_new(Tensor *tensor) {
  const TwArray *array = tensor->array;
  g_autofree char *type = tw_array_describe(array);
  g_autofree char *value =
      array->rank == 0 ? tw_value_format(array->type, tw_value_load(array->type, array->data, 0))
                       : NULL;
  g_autofree char *caption = g_strconcat(tensor->name, ": ", type, value ? " = " : "", value, NULL);
  GtkWidget *image = tensor->texture ? tw_tensor_image_new(tensor->texture, caption)
                                     : tw_box_new(GTK_ORIENTATION_VERTICAL, NULL,
                                                  tw_paragraph_new(caption, "caption"), NULL);
  if (tensor->is_output) {
    g_autofree char *label = g_strdup_printf(_("Save %s…"), tensor->name);
    GtkWidget *button =
        g_object_new(GTK_TYPE_BUTTON, "label", label, "halign", GTK_ALIGN_START, NULL);
    g_signal_connect(button, "clicked", G_CALLBACK(on_save_clicked), tensor);
    gtk_box_append(GTK_BOX(image), button);
  }
  return image;
}

static void clear_images(TwDataPane *self) {
  tw_worker_cancel(self->pane.worker);
  tw_widget_remove_children(self->images);
  g_clear_pointer(&self->shown, tw_job_unref);
  tw_label_show(self->problem, NULL);
  gtk_button_set_label(self->run_button, _("Show the Outputs"));
}

static void on_loaded_and_run(void *owner, void *data, const GError *error) {
  TwDataPane *self = owner;
  clear_images(self);
  tw_label_show(self->problem, error ? error->message : NULL);
  self->shown = tw_job_ref(data);
  for (int i = 0; i < self->shown->tensors.count; i++)
    gtk_flow_box_append(self->images, image_new(&self->shown->tensors.at[i]));
}

static void start(TwDataPane *self, bool runs) {
  static const TwJobKind kind = {load_and_run, on_loaded_and_run, tw_job_unref, .gives_way = true};
  Showing *showing = tw_job_new(Showing, self->pane.model, NULL);
  showing->runs = runs;
  tw_worker_start(self->pane.worker, &kind, showing);
}

static void start_running(GtkWidget *widget) {
  start(TW_DATA_PANE(widget), true);
  gtk_button_set_label(TW_DATA_PANE(widget)->run_button, _("Stop Running"));
}

static void on_run_clicked(TwDataPane *self) {
  if (tw_worker_is_busy(self->pane.worker))
    clear_images(self);
  else
    tw_ask_to_run(self->pane.model, GTK_WIDGET(self), start_running);
}

/* Each control of an input has that input's name as its widget name. */
static void choose(GtkWidget *control, const char *path, const char *value) {
  TwModel *model = TW_PANE(gtk_widget_get_ancestor(control, tw_pane_get_type()))->model;
  g_autofree char *name = g_strdup(gtk_widget_get_name(control));
  TwChosenInput input = {name, path, .value = value};
  tw_model_edit(model, tw_document_with_input(tw_model_get_latest(model), input),
                _("Choose input"));
}

static void on_file_chosen(GtkWidget *button, const char *path, void *unused) {
  choose(button, path, NULL);
}

static void on_choose_clicked(GtkWidget *button, TwDataPane *self) {
  TwFileQuestion question = {_("Choose an Input"), NULL,
                             tw_model_get_document(self->pane.model)->path, _("NumPy arrays"),
                             .suffixes = {"npy"}};
  tw_choose_file(button, question, on_file_chosen, NULL);
}

static void on_forget_clicked(GtkWidget *button) {
  choose(button, NULL, NULL);
}

static void on_value_entered(GtkWidget *entry) {
  g_autofree char *text = g_strstrip(g_strdup(gtk_editable_get_text(GTK_EDITABLE(entry))));
  choose(entry, NULL, *text ? text : NULL);
}

static GtkWidget *file_button_new(TwDataPane *self, const TwChosenInput *chosen) {
  g_autofree char *text =
      chosen && chosen->path ? g_filename_display_basename(chosen->path) : g_strdup(_("Random"));
  GtkWidget *label =
      g_object_new(GTK_TYPE_LABEL, "label", text, "ellipsize", PANGO_ELLIPSIZE_MIDDLE, NULL);
  GtkWidget *button = g_object_new(GTK_TYPE_BUTTON, "child", label, NULL);
  tw_widget_set_tooltip(button, _("Choose a .npy file"));
  g_signal_connect(button, "clicked", G_CALLBACK(on_choose_clicked), self);
  return button;
}

static GtkWidget *value_entry_new(const TwChosenInput *chosen) {
  GtkWidget *entry =
      g_object_new(GTK_TYPE_ENTRY, "text", chosen && chosen->value ? chosen->value : "",
                   "placeholder-text", _("Random"), "max-width-chars", 8, NULL);
  g_signal_connect(entry, "activate", G_CALLBACK(on_value_entered), NULL);
  return entry;
}

static GtkWidget *input_row_new(TwDataPane *self, TwParam param) {
  const char *name = tw_param_get_name(param);
  const TwChosenInput *chosen = tw_inputs_find(tw_model_get_document(self->pane.model), name);
  g_autofree char *type =
      param.tensor ? tw_tensor_type_to_text(param.tensor) : g_strdup(tw_type_name(param.var->type));
  g_autofree char *text = g_strconcat(name, ": ", type, NULL);
  GtkWidget *label = tw_paragraph_new(text, "code");
  gtk_widget_set_hexpand(label, true);

  GtkWidget *control = param.tensor ? file_button_new(self, chosen) : value_entry_new(chosen);
  g_autofree char *accessible_name = g_strdup_printf(_("input %s"), name);
  tw_widget_set_name(control, accessible_name);
  g_object_set(control, "name", name, "width-request", 110, NULL);
  GtkWidget *forget = tw_icon_button_new("edit-clear-symbolic", _("Back to random data"));
  g_object_set(forget, "name", name, "sensitive", chosen != NULL, NULL);
  g_signal_connect(forget, "clicked", G_CALLBACK(on_forget_clicked), NULL);
  return tw_box_new(GTK_ORIENTATION_HORIZONTAL, NULL, label, control, forget, NULL);
}

static void update(TwDataPane *self) {
  if (!self->is_stale || !gtk_widget_get_mapped(GTK_WIDGET(self)))
    return;
  self->is_stale = false;
  tw_widget_remove_children(self->inputs);
  const TwSchedule *schedule = tw_model_get_schedule(self->pane.model);
  gtk_widget_set_sensitive(GTK_WIDGET(self->run_button), schedule != NULL);
  if (!schedule)
    return;
  TwParams inputs = tw_schedule_get_kernel(schedule)->inputs;
  for (int i = 0; i < inputs.count; i++)
    if (inputs.at[i].tensor || inputs.at[i].var->type != TW_INDEX)
      gtk_box_append(self->inputs, input_row_new(self, inputs.at[i]));
  if (tw_model_get_document(self->pane.model)->inputs.count > 0)
    start(self, false);
}

static void on_schedule_changed(TwDataPane *self) {
  clear_images(self);
  self->is_stale = true;
  if (gtk_widget_get_mapped(GTK_WIDGET(self)))
    tw_pane_defer(self, (TwPaneFunc)update);
}

static void attach(TwDataPane *self) {
  tw_listen(self->pane.model, "schedule-changed", on_schedule_changed, self);
}

static void clear(TwDataPane *self) {
  g_clear_pointer(&self->shown, tw_job_unref);
}

static void tw_data_pane_class_init(TwDataPaneClass *class) {
  TW_SET_UP_PANE(class, "data-pane.ui", attach, clear);
  TW_BIND_CHILDREN(class, TwDataPane, inputs, run_button, problem, images);
  TW_BIND_CALLBACKS(class, update, on_run_clicked);
}
