#include "app/editor/canvas/canvas-pane.h"

#include "app/editor/canvas/canvas-view.h"
#include "app/editor/model/settings.h"
#include "app/editor/widgets/refusal.h"

struct _TwCanvasPane {
  TwPane pane;
  TwCanvasView *view;
  GtkLabel *banner_label;
  GtkWidget *latest_button;
  GtkWidget *refusal_banner;
  AdwBin *refusal;
  bool shows_shares;
};

TW_DEFINE_PANE(TwCanvasPane, tw_canvas_pane)

static void show_shares(TwCanvasPane *self, TwJobs *jobs) {
  TwShares shares = tw_jobs_get_shares(jobs);
  if (self->shows_shares == (shares.count > 0))
    return;
  self->shows_shares = shares.count > 0;
  tw_canvas_view_set_shares(self->view, shares);
}

static void hide_refusal(TwCanvasPane *self) {
  gtk_widget_set_visible(self->refusal_banner, false);
}

static void show_banner(TwCanvasPane *self) {
  const TwReplay *replay = tw_model_get_replay(self->pane.model);
  int viewed = tw_model_count_viewed(self->pane.model);
  bool is_earlier = replay && viewed < replay->steps.count;
  g_autofree char *text = NULL;
  if (is_earlier)
    text = g_strdup_printf(_("As it was after step %d of %d. New steps go in here."), viewed,
                           replay->steps.count);
  else if (replay && tw_model_get_problem(self->pane.model))
    text = g_strdup(_("The text has an error. This is the last kernel that had none."));
  else if (!replay)
    text = g_strdup(_("The loops appear here once the text has a kernel and no error."));
  tw_label_show(self->banner_label, text);
  gtk_widget_set_visible(self->latest_button, is_earlier);
  hide_refusal(self);
}

static void view_latest(TwCanvasPane *self) {
  tw_model_view_listed(self->pane.model, G_MAXINT);
}

static void add_steps(GtkWidget *widget, const char *lines) {
  tw_model_add_steps(TW_PANE(widget)->model, lines, NULL);
}

static void show_refusal(TwCanvasPane *self, const GError *error) {
  adw_bin_set_child(self->refusal, tw_refusal_new(error, GTK_WIDGET(self), add_steps));
  gtk_widget_set_visible(self->refusal_banner, true);
}

static void store_learned(TwCanvasPane *self) {
  g_auto(GStrv) learned = NULL;
  g_object_get(self->view, "learned", &learned, NULL);
  if (learned)
    tw_settings_set_list("learned", (const char *const *)learned);
}

void tw_canvas_pane_point_at(TwCanvasPane *self, const char *from_name, const char *to_name) {
  tw_canvas_view_point_at(self->view, from_name, to_name);
}

static gboolean tw_canvas_pane_grab_focus(GtkWidget *widget) {
  return gtk_widget_grab_focus(GTK_WIDGET(TW_CANVAS_PANE(widget)->view));
}

static void attach(TwCanvasPane *self) {
  g_auto(GStrv) learned = tw_settings_get_list("learned");
  self->view = TW_CANVAS_VIEW(tw_canvas_view_new(self->pane.model));
  g_object_set(self->view, "learned", learned, NULL);
  gtk_box_prepend(GTK_BOX(self), GTK_WIDGET(self->view));
  tw_listen(self->view, "notify::learned", store_learned, self);
  tw_listen(self->pane.model, "document-changed", show_banner, self);
  tw_listen(self->pane.model, "refused", show_refusal, self);
  tw_listen(self->pane.jobs, "changed", show_shares, self);
}

static void tw_canvas_pane_class_init(TwCanvasPaneClass *class) {
  TW_SET_UP_PANE(class, "canvas-pane.ui", attach, NULL);
  TW_BIND_CHILDREN(class, TwCanvasPane, refusal_banner, refusal, banner_label, latest_button);
  TW_BIND_CALLBACKS(class, hide_refusal, view_latest);
  GTK_WIDGET_CLASS(class)->grab_focus = tw_canvas_pane_grab_focus;
}
