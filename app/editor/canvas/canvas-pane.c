#include "app/editor/canvas/canvas-pane.h"

#include "app/editor/canvas/canvas-view.h"
#include "app/editor/model/settings.h"
#include "app/editor/widgets/refusal.h"
#include "app/editor/widgets/widgets.h"

struct _TwCanvasPane {
  GtkBox parent_instance;
  TwModel *model;
  TwCanvasView *view;
  GtkWidget *banner;
  GtkLabel *banner_label;
  GtkWidget *latest_button;
  GtkWidget *refusal_banner;
  AdwBin *refusal;
  bool shows_shares;
};

G_DEFINE_FINAL_TYPE(TwCanvasPane, tw_canvas_pane, GTK_TYPE_BOX)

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
  const TwReplay *replay = tw_model_get_replay(self->model);
  int viewed = tw_model_count_viewed(self->model);
  bool is_earlier = replay && viewed < replay->steps.count;
  g_autofree char *text = NULL;
  if (is_earlier)
    text = g_strdup_printf(_("As it was after step %d of %d. New steps go in here."), viewed,
                           replay->steps.count);
  else if (replay && tw_model_get_problem(self->model))
    text = g_strdup(_("The text has an error. This is the last kernel that had none."));
  else if (!replay)
    text = g_strdup(_("The loops appear here once the text has a kernel and no error."));
  tw_label_show(self->banner_label, text);
  gtk_widget_set_visible(self->latest_button, is_earlier);
  gtk_widget_set_visible(self->banner, text != NULL);
  hide_refusal(self);
}

static void view_latest(TwCanvasPane *self) {
  tw_model_view_listed(self->model, G_MAXINT);
}

static void add_steps(GtkWidget *widget, const char *lines) {
  tw_model_add_steps(TW_CANVAS_PANE(widget)->model, lines, NULL);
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

GtkWidget *tw_canvas_pane_new(TwModel *model, TwJobs *jobs) {
  TwCanvasPane *self =
      g_object_new(TW_TYPE_CANVAS_PANE, "orientation", GTK_ORIENTATION_VERTICAL, NULL);
  self->model = g_object_ref(model);
  g_auto(GStrv) learned = tw_settings_get_list("learned");
  self->view = TW_CANVAS_VIEW(tw_canvas_view_new(model));
  g_object_set(self->view, "learned", learned, "vexpand", true, NULL);
  gtk_box_prepend(GTK_BOX(self), GTK_WIDGET(self->view));
  tw_listen(self->view, "notify::learned", store_learned, self);
  tw_listen(model, "document-changed", show_banner, self);
  tw_listen(model, "refused", show_refusal, self);
  tw_listen(jobs, "changed", show_shares, self);
  return GTK_WIDGET(self);
}

static gboolean tw_canvas_pane_grab_focus(GtkWidget *widget) {
  return gtk_widget_grab_focus(GTK_WIDGET(TW_CANVAS_PANE(widget)->view));
}

static void tw_canvas_pane_finalize(GObject *object) {
  g_object_unref(TW_CANVAS_PANE(object)->model);
  G_OBJECT_CLASS(tw_canvas_pane_parent_class)->finalize(object);
}

static void tw_canvas_pane_class_init(TwCanvasPaneClass *class) {
  G_OBJECT_CLASS(class)->finalize = tw_canvas_pane_finalize;
  GTK_WIDGET_CLASS(class)->grab_focus = tw_canvas_pane_grab_focus;
}

/* The banners are below the canvas, so that it does not move when one comes. */
static void tw_canvas_pane_init(TwCanvasPane *self) {
  self->banner_label = GTK_LABEL(tw_paragraph_new(NULL, NULL));
  gtk_widget_set_hexpand(GTK_WIDGET(self->banner_label), true);
  self->latest_button = gtk_button_new_with_label(_("Back to the Last"));
  tw_listen(self->latest_button, "clicked", view_latest, self);
  self->banner = tw_box_new(GTK_ORIENTATION_HORIZONTAL, "banner", self->banner_label,
                            self->latest_button, NULL);
  gtk_widget_set_visible(self->banner, false);

  self->refusal = g_object_new(ADW_TYPE_BIN, "hexpand", true, NULL);
  GtkWidget *dismiss = tw_icon_button_new("window-close-symbolic", _("Dismiss"));
  tw_listen(dismiss, "clicked", hide_refusal, self);
  self->refusal_banner =
      tw_box_new(GTK_ORIENTATION_HORIZONTAL, "banner", self->refusal, dismiss, NULL);
  gtk_widget_add_css_class(self->refusal_banner, "refused");
  hide_refusal(self);

  gtk_box_append(GTK_BOX(self), self->refusal_banner);
  gtk_box_append(GTK_BOX(self), self->banner);
}
