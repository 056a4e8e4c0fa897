#include "app/editor/canvas/canvas-pane.h"

#include "app/editor/model/settings.h"
#include "app/editor/widgets/refusal.h"

struct _TwCanvasPane {
  TwPane pane;
  TwCanvasView *view;
  GtkLabel *banner_label;
  GtkWidget *other_view;
  GtkLabel *other_title;
  GtkLabel *other_note;
  GtkWidget *refusal_banner;
  AdwBin *refusal;
};

TW_DEFINE_PANE(TwCanvasPane, tw_canvas_pane)

static void hide_refusal(TwCanvasPane *self) {
  gtk_widget_set_visible(self->refusal_banner, false);
}

static char *describe_earlier(TwModel *model, int viewed) {
  if (viewed == 0)
    return g_strdup(_("An earlier view: before the first step"));
  TwEntry entry = tw_model_get_entry(model, viewed - 1);
  bool is_whole = entry.title && entry.first + entry.count == viewed;
  return g_strdup_printf(_("An earlier view: after “%s”"),
                         is_whole ? entry.title
                                  : tw_model_get_replay(model)->steps.at[viewed - 1].text);
}

/* Says so if the canvas shows a pass, or only some of the steps. */
static void show_other_view(TwCanvasPane *self) {
  TwModel *model = self->pane.model;
  const TwReplay *replay = tw_model_get_replay(model);
  int viewed = tw_model_count_viewed(model);
  bool is_pass = tw_model_get_override(model) != NULL;
  g_autofree char *title =
      is_pass ? g_strdup_printf(_("A view of a pass: %s"), tw_model_get_override_title(model))
      : replay && viewed < replay->steps.count ? describe_earlier(model, viewed)
                                               : NULL;
  gtk_widget_set_visible(self->other_view, title != NULL);
  tw_label_show(self->other_title, title);
  tw_label_show(self->other_note,
                is_pass ? _("The compiler made these loops, so they cannot be edited.")
                        : _("New steps go in here, before the later ones."));
}

static void show_banner(TwCanvasPane *self) {
  const char *text = NULL;
  if (!tw_model_get_replay(self->pane.model))
    text = _("The loops appear here once the text has a kernel and no error.");
  else if (tw_model_get_problem(self->pane.model))
    text = _("The text has an error. This is the last kernel that had none.");
  tw_label_show(self->banner_label, text);
  show_other_view(self);
  hide_refusal(self);
}

static void view_whole(TwCanvasPane *self) {
  tw_model_set_override(self->pane.model, NULL, NULL);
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

TwCanvasView *tw_canvas_pane_get_view(TwCanvasPane *self) {
  return self->view;
}

void tw_canvas_pane_point_at(TwCanvasPane *self, const char *from_name, const char *to_name) {
  tw_canvas_view_point_at(self->view, from_name, to_name);
}

static gboolean tw_canvas_pane_grab_focus(GtkWidget *widget) {
  return gtk_widget_grab_focus(GTK_WIDGET(TW_CANVAS_PANE(widget)->view));
}

static void attach(TwCanvasPane *self) {
  g_auto(GStrv) learned = tw_settings_get_list("learned");
  self->view = TW_CANVAS_VIEW(tw_canvas_view_new(self->pane.model, self->pane.jobs));
  g_object_set(self->view, "learned", learned, NULL);
  gtk_box_insert_child_after(GTK_BOX(self), GTK_WIDGET(self->view), self->other_view);
  tw_listen(self->view, "notify::learned", store_learned, self);
  tw_listen(self->pane.model, "document-changed", show_banner, self);
  tw_listen(self->pane.model, "override-changed", show_other_view, self);
  tw_listen(self->pane.model, "refused", show_refusal, self);
}

static void tw_canvas_pane_class_init(TwCanvasPaneClass *class) {
  TW_SET_UP_PANE(class, "canvas-pane.ui", attach, NULL);
  TW_BIND_CHILDREN(class, TwCanvasPane, refusal_banner, refusal, banner_label);
  TW_BIND_CHILDREN(class, TwCanvasPane, other_view, other_title, other_note);
  TW_BIND_CALLBACKS(class, hide_refusal, view_whole);
  GTK_WIDGET_CLASS(class)->grab_focus = tw_canvas_pane_grab_focus;
}
