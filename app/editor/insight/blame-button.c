#include "app/editor/insight/blame-button.h"

#include "app/editor/model/inputs.h"
#include "app/editor/model/setup.h"
#include "app/editor/widgets/consent.h"
#include "app/library/blame.h"

struct _TwBlameButton {
  TwPane pane;
  GtkButton *button;
  GtkLabel *verdict;
  int step; /* the one at fault, once it is known; or 0 */
};

TW_DEFINE_PANE(TwBlameButton, tw_blame_button)

typedef struct {
  TwSetup *setup;
  TwBlame *blame;
} BlameRequest;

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
  if (search->blame)
    tw_arena_adopt(setup->arena, search->blame, (GDestroyNotify)tw_blame_free);
}

static void show(TwBlameButton *self, const char *verdict, const char *action) {
  tw_label_show(self->verdict, verdict);
  gtk_button_set_label(self->button, action ? action : "");
  gtk_widget_set_visible(GTK_WIDGET(self->button), action != NULL);
}

static void reset(TwBlameButton *self) {
  tw_worker_cancel(self->pane.worker);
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
  static const TwJobKind searching = {find_cause, on_cause_found, .free = tw_job_unref};
  TwBlameButton *self = TW_BLAME_BUTTON(widget);
  tw_worker_start(self->pane.worker, &searching, tw_job_new(BlameRequest, self->pane.model, NULL));
  show(self, _("Checking after each step and pass…"), _("Stop Searching"));
}

static void on_clicked(TwBlameButton *self) {
  tw_model_catch_up(self->pane.model);
  if (tw_worker_is_busy(self->pane.worker))
    reset(self);
  else if (self->step > 0)
    tw_model_disable_step(self->pane.model, self->step);
  else
    tw_ask_to_run(self->pane.model, GTK_WIDGET(self), start_search);
}

static void on_jobs_changed(TwBlameButton *self) {
  const TwCheck *check = tw_jobs_get_check(self->pane.jobs);
  gtk_widget_set_visible(GTK_WIDGET(self), check && !check->passed);
}

static void attach(TwBlameButton *self) {
  tw_listen(self->pane.model, "schedule-changed", reset, self);
  tw_listen(self->pane.jobs, "changed", on_jobs_changed, self);
  reset(self);
}

static void tw_blame_button_class_init(TwBlameButtonClass *class) {
  TW_SET_UP_PANE(class, "blame-button.ui", attach, NULL);
  TW_BIND_CHILDREN(class, TwBlameButton, verdict, button);
  TW_BIND_CALLBACKS(class, on_clicked);
}
