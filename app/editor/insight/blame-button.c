#include "app/editor/insight/blame-button.h"

#include "app/editor/model/inputs.h"
#include "app/editor/model/setup.h"
#include "app/editor/model/worker.h"
#include "app/editor/widgets/consent.h"
#include "app/editor/widgets/widgets.h"
#include "app/library/blame.h"

G_DECLARE_FINAL_TYPE(TwBlameButton, tw_blame_button, TW, BLAME_BUTTON, GtkBox)

struct _TwBlameButton {
  GtkBox parent_instance;
  TwModel *model;
  TwJobs *jobs;
  TwWorker *worker;
  GtkButton *button;
  GtkLabel *verdict;
  int step; /* the one at fault, once it is known; or 0 */
};

G_DEFINE_FINAL_TYPE(TwBlameButton, tw_blame_button, GTK_TYPE_BOX)

typedef struct {
  TwSetup *setup;
  TwBlame *blame;
} BlameRequest;

static void search_free(void *data) {
  BlameRequest *search = data;
  g_clear_pointer(&search->blame, tw_blame_free);
  tw_setup_free(search->setup);
  g_free(search);
}

static void find_cause(void *data, GCancellable *cancellable, GError **error) {
  BlameRequest *search = data;
  TwSetup *setup = search->setup;
  TwCheckRequest request = {0};
  request.sizes = setup->sizes;
  if (setup->document->inputs.count > 0)
    request.inputs = tw_inputs_load(setup->arena, setup->document,
                                    tw_schedule_get_kernel(setup->schedule), &request.sizes, error);
  if (!*error)
    search->blame = tw_blame(setup->schedule, &setup->options, &request, cancellable, error);
}

static void show(TwBlameButton *self, const char *verdict, const char *action) {
  tw_label_show(self->verdict, verdict);
  gtk_button_set_label(self->button, action ? action : "");
  gtk_widget_set_visible(GTK_WIDGET(self->button), action != NULL);
}

static void reset(TwBlameButton *self) {
  tw_worker_cancel(self->worker);
  self->step = 0;
  show(self, NULL, _("Find the Cause"));
}

static void on_cause_found(void *owner, void *data, const GError *error) {
  TwBlameButton *self = owner;
  const TwBlame *blame = ((BlameRequest *)data)->blame;
  if (error) {
    show(self, error->message, _("Find the Cause"));
    return;
  }
  self->step = blame->step;
  g_autofree char *action = g_strdup_printf(_("Switch Step %d Off"), blame->step);
  show(self, blame->summary, blame->step > 0 ? action : NULL);
}

static void start_search(GtkWidget *widget) {
  static const TwJobKind searching = {find_cause, on_cause_found, search_free};
  TwBlameButton *self = TW_BLAME_BUTTON(widget);
  BlameRequest *search = g_new0(BlameRequest, 1);
  search->setup = tw_setup_new(self->model, NULL);
  tw_worker_start(self->worker, &searching, search);
  show(self, _("Checking after each step and pass…"), _("Stop Searching"));
}

static void on_clicked(TwBlameButton *self) {
  tw_model_catch_up(self->model);
  if (tw_worker_is_busy(self->worker))
    reset(self);
  else if (self->step > 0)
    tw_model_disable_step(self->model, self->step);
  else
    tw_ask_to_run(self->model, GTK_WIDGET(self), start_search);
}

static void on_jobs_changed(TwBlameButton *self) {
  const TwCheck *check = tw_jobs_get_check(self->jobs);
  gtk_widget_set_visible(GTK_WIDGET(self), check && !check->passed);
}

GtkWidget *tw_blame_button_new(TwModel *model, TwJobs *jobs) {
  TwBlameButton *self = g_object_new(tw_blame_button_get_type(), "orientation",
                                     GTK_ORIENTATION_VERTICAL, "spacing", 6, NULL);
  self->model = g_object_ref(model);
  self->jobs = g_object_ref(jobs);
  tw_listen(model, "schedule-changed", reset, self);
  tw_listen(jobs, "changed", on_jobs_changed, self);
  reset(self);
  on_jobs_changed(self);
  return GTK_WIDGET(self);
}

static void tw_blame_button_finalize(GObject *object) {
  TwBlameButton *self = TW_BLAME_BUTTON(object);
  tw_worker_free(self->worker);
  g_object_unref(self->jobs);
  g_object_unref(self->model);
  G_OBJECT_CLASS(tw_blame_button_parent_class)->finalize(object);
}

static void tw_blame_button_class_init(TwBlameButtonClass *class) {
  G_OBJECT_CLASS(class)->finalize = tw_blame_button_finalize;
}

static void tw_blame_button_init(TwBlameButton *self) {
  self->worker = tw_worker_new(self);
  self->verdict = GTK_LABEL(tw_paragraph_new(NULL, "heading"));
  self->button = g_object_new(GTK_TYPE_BUTTON, "halign", GTK_ALIGN_START, NULL);
  gtk_box_append(GTK_BOX(self), GTK_WIDGET(self->verdict));
  gtk_box_append(GTK_BOX(self), GTK_WIDGET(self->button));
  tw_listen(self->button, "clicked", on_clicked, self);
}
