#include "app/editor/widgets/pane.h"

G_DEFINE_ABSTRACT_TYPE(TwPane, tw_pane, GTK_TYPE_BOX)

static const TwPaneClass *get_class(void *pane) {
  return (const TwPaneClass *)G_OBJECT_GET_CLASS(pane);
}

void tw_attach_panes(void *widget, TwModel *model, TwJobs *jobs) {
  TwPane *self = G_TYPE_CHECK_INSTANCE_TYPE(widget, tw_pane_get_type()) ? widget : NULL;
  if (self && !self->model) {
    g_set_object(&self->model, model);
    g_set_object(&self->jobs, jobs);
    if (get_class(self)->attach)
      get_class(self)->attach(self);
  }
  for (GtkWidget *child = gtk_widget_get_first_child(widget); child;
       child = gtk_widget_get_next_sibling(child))
    tw_attach_panes(child, model, jobs);
}

typedef struct {
  TwPane *pane;
  TwPaneFunc func;
} DeferredCall;

static void call_deferred(void *data) {
  g_autofree DeferredCall *call = data;
  g_autoptr(TwPane) pane = call->pane;
  if (gtk_widget_get_realized(GTK_WIDGET(pane)))
    call->func(pane);
}

static gboolean on_frame(GtkWidget *pane, GdkFrameClock *clock, void *func) {
  DeferredCall call = {TW_PANE(g_object_ref(pane)), *(TwPaneFunc *)func};
  g_timeout_add_once(0, call_deferred, g_memdup2(&call, sizeof call));
  return G_SOURCE_REMOVE;
}

void tw_pane_defer(void *pane, TwPaneFunc func) {
  gtk_widget_add_tick_callback(pane, on_frame, g_memdup2(&func, sizeof func), g_free);
}

static void tw_pane_dispose(GObject *object) {
  tw_worker_cancel(TW_PANE(object)->worker);
  G_OBJECT_CLASS(tw_pane_parent_class)->dispose(object);
}

static void tw_pane_finalize(GObject *object) {
  TwPane *self = TW_PANE(object);
  if (get_class(self)->clear)
    get_class(self)->clear(self);
  tw_worker_free(self->worker);
  g_clear_object(&self->jobs);
  g_clear_object(&self->model);
  G_OBJECT_CLASS(tw_pane_parent_class)->finalize(object);
}

static void tw_pane_class_init(TwPaneClass *class) {
  G_OBJECT_CLASS(class)->dispose = tw_pane_dispose;
  G_OBJECT_CLASS(class)->finalize = tw_pane_finalize;
}

static void tw_pane_init(TwPane *self) {
  self->worker = tw_worker_new(self);
  gtk_orientable_set_orientation(GTK_ORIENTABLE(self), GTK_ORIENTATION_VERTICAL);
}
