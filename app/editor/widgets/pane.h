/* The base of every part of the window that shows a model: a box, vertical unless its template says
 * otherwise. Panes nest in templates, and get their model once they are all built. */
#pragma once

#include "app/editor/model/jobs.h"
#include "app/editor/model/worker.h"
#include "app/editor/widgets/widgets.h"

typedef struct {
  GtkBox parent_instance;
  TwModel *model;
  TwJobs *jobs;
  TwWorker *worker; /* whose owner is the pane */
} TwPane;

typedef void (*TwPaneFunc)(TwPane *pane);

typedef struct {
  GtkBoxClass parent_class;
  TwPaneFunc attach; /* once it has its model, and before the panes inside it do; or NULL */
  TwPaneFunc clear;  /* frees its own fields; or NULL */
} TwPaneClass;

GType tw_pane_get_type(void);
#define TW_PANE(object) G_TYPE_CHECK_INSTANCE_CAST(object, tw_pane_get_type(), TwPane)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TwPane, g_object_unref)

#define TW_DEFINE_PANE(Type, prefix)                                                               \
  G_DEFINE_FINAL_TYPE(Type, prefix, tw_pane_get_type())                                            \
  static void prefix##_init(Type *self) {                                                          \
    tw_widget_init_template(self);                                                                 \
  }

#define TW_SET_UP_PANE(class, file, attach_func, clear_func)                                       \
  (gtk_widget_class_set_template_from_resource(GTK_WIDGET_CLASS(class), TW_RESOURCE(file)),        \
   (class)->parent_class.attach = (TwPaneFunc)(attach_func),                                       \
   (class)->parent_class.clear = (TwPaneFunc)(clear_func))

/* Calls `func(pane)` once the next frame has been painted, so that its cost falls in another. */
void tw_pane_defer(void *pane, TwPaneFunc func);

/* Gives the model to each pane in `widget`, itself included, that has none. `jobs` may be NULL if
 * none of them uses it. */
void tw_attach_panes(void *widget, TwModel *model, TwJobs *jobs);
