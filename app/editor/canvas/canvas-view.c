#include "app/editor/canvas/canvas-view.h"

#include "app/editor/canvas/folding.h"
#include "app/editor/canvas/keys.h"
#include "app/editor/canvas/pointer.h"
#include "app/editor/canvas/selection.h"
#include "app/editor/canvas/signpost.h"
#include "app/editor/widgets/widgets.h"
#include "canvas/gesture/tips.h"

static const double ZOOM_STEP = 1.25;

struct _TwCanvasView {
  GtkWidget parent_instance;
  TwBoard board;
  TwCarrier *carrier;
  TwCommands *commands;
  TwSignpost signpost;
  GtkScrolledWindow *scroller;
  GtkWidget *announcer;
  GtkLabel *tip;
  GtkWidget *zoom_button;
  GtkWidget *fold_button;
};

enum { PROP_EXPLICIT = 1, PROP_LEARNED };

G_DEFINE_FINAL_TYPE(TwCanvasView, tw_canvas_view, GTK_TYPE_WIDGET)

/* Returns whether they have changed. */
static bool copy_shares(TwBoard *board) {
  TwShares shares = tw_jobs_get_shares(board->jobs);
  GHashTable *shown = board->shares;
  int named = 0;
  bool differs = false;
  for (int i = 0; i < shares.count; i++) {
    const double *old = shares.at[i].stage ? g_hash_table_lookup(shown, shares.at[i].stage) : NULL;
    named += shares.at[i].stage != NULL;
    differs |= shares.at[i].stage && (!old || *old != shares.at[i].share);
  }
  if (!differs && named == (int)g_hash_table_size(shown))
    return false;
  g_hash_table_remove_all(shown);
  for (int i = 0; i < shares.count; i++)
    if (shares.at[i].stage)
      g_hash_table_insert(shown, g_strdup(shares.at[i].stage),
                          g_memdup2(&shares.at[i].share, sizeof(double)));
  return true;
}

/* Values are copied if they have a size. */
static GHashTable *copy_table(TwArena *arena, GHashTable *table, size_t value_size) {
  GHashTable *copy =
      g_hash_table_new_full(g_str_hash, g_str_equal, g_free, value_size ? g_free : NULL);
  GHashTableIter iter;
  g_hash_table_iter_init(&iter, table);
  for (void *key, *value; g_hash_table_iter_next(&iter, &key, &value);)
    g_hash_table_insert(copy, g_strdup(key), value_size ? g_memdup2(value, value_size) : value);
  return tw_arena_adopt(arena, copy, (GDestroyNotify)g_hash_table_unref);
}

void tw_canvas_view_dress_picture(TwCanvasView *self, TwArena *arena, TwPicture *picture) {
  picture->folded = copy_table(arena, self->board.folded, 0);
  picture->shares = copy_table(arena, self->board.shares, sizeof(double));
  picture->is_explicit = self->board.is_explicit;
}

static void update_soon(TwCanvasView *self) {
  tw_board_update_soon(&self->board);
}

static void show_runs(TwCanvasView *self) {
  self->board.is_stale |= copy_shares(&self->board);
  update_soon(self);
  tw_carrier_show_times(self->carrier);
}

static void show_schedule(TwCanvasView *self) {
  TwModel *model = self->board.model;
  tw_board_show(&self->board, tw_model_get_schedule(model), tw_model_get_sizes(model),
                tw_model_get_machine(model));
}

static void show_preview(TwCanvasView *self) {
  tw_board_show_preview(&self->board);
}

static void show_selection(TwCanvasView *self) {
  tw_board_show_selection(&self->board);
}

static void refresh(TwCanvasView *self) {
  tw_scene_view_refresh(self->board.sheet);
  tw_scene_view_refresh(self->board.palette);
}

static void start_afresh(TwCanvasView *self) {
  TwViewport *viewport = TW_VIEWPORT(self->board.sheet);
  g_hash_table_remove_all(self->board.folded);
  g_ptr_array_set_size(self->board.selected, 0);
  tw_viewport_set_zoom(viewport, 1, NULL);
  tw_viewport_scroll_by(viewport, -G_MAXINT, -G_MAXINT);
  tw_scene_view_refresh(self->board.sheet);
}

static void set_label(GtkWidget *button, const char *label) {
  if (g_strcmp0(label, gtk_button_get_label(GTK_BUTTON(button))) != 0)
    gtk_button_set_label(GTK_BUTTON(button), label);
}

static void on_laid_out(TwCanvasView *self) {
  const TwScene *scene = tw_scene_view_get_scene(self->board.sheet);
  tw_carrier_cancel(self->carrier); /* a drag holds items of the scene that has just gone */
  bool has_folded = tw_board_has_folded_stage(&self->board);
  set_label(self->fold_button, has_folded ? _("Open all") : _("Fold all"));
  gtk_widget_set_visible(self->fold_button,
                         has_folded || (scene && tw_count_stage_rows(scene, false) > 1));
  tw_board_teach(&self->board, NULL);
  tw_signpost_reveal(&self->signpost, &self->board);
}

static void show_zoom(TwCanvasView *self) {
  double zoom = tw_viewport_get_zoom(TW_VIEWPORT(self->board.sheet));
  g_autofree char *label = g_strdup_printf("%.0f%%", zoom * 100);
  set_label(self->zoom_button, label);
}

static void fold_all(GtkWidget *widget, const char *action, GVariant *parameter) {
  TwBoard *board = &TW_CANVAS_VIEW(widget)->board;
  tw_board_fold_stages(board, !tw_board_has_folded_stage(board));
}

static void zoom(GtkWidget *widget, const char *action, GVariant *parameter) {
  TwViewport *viewport = TW_VIEWPORT(TW_CANVAS_VIEW(widget)->board.sheet);
  double now = tw_viewport_get_zoom(viewport);
  if (g_str_has_suffix(action, "fit"))
    tw_board_fit(&TW_CANVAS_VIEW(widget)->board);
  else if (g_str_has_suffix(action, "reset"))
    tw_viewport_set_zoom(viewport, 1, NULL);
  else
    tw_viewport_set_zoom(viewport,
                         g_str_has_suffix(action, "in") ? now * ZOOM_STEP : now / ZOOM_STEP, NULL);
}

GtkWidget *tw_canvas_view_new(TwModel *model, TwJobs *jobs) {
  TwCanvasView *self = g_object_new(TW_TYPE_CANVAS_VIEW, NULL);
  self->board.model = g_object_ref(model);
  self->board.jobs = g_object_ref(jobs);
  tw_listen(jobs, "changed", show_runs, self);
  tw_listen(model, "document-changed", update_soon, self);
  tw_listen(model, "schedule-changed", show_schedule, self);
  tw_listen(model, "preview-changed", show_preview, self);
  tw_listen(model, "selection-changed", show_selection, self);
  tw_listen(model, "override-changed", refresh, self);
  tw_listen(model, "loaded", start_afresh, self);
  show_schedule(self);
  return GTK_WIDGET(self);
}

GtkWidget *tw_canvas_view_new_fixed(const TwSchedule *schedule, TwBindings sizes,
                                    TwMachine machine) {
  TwCanvasView *self = g_object_new(TW_TYPE_CANVAS_VIEW, NULL);
  gtk_widget_set_visible(GTK_WIDGET(self->board.palette), false);
  tw_board_show(&self->board, schedule, sizes, machine);
  return GTK_WIDGET(self);
}

void tw_canvas_view_point_at(TwCanvasView *self, const char *from_name, const char *to_name) {
  tw_signpost_set(&self->signpost, from_name, to_name);
  tw_signpost_reveal(&self->signpost, &self->board);
  gtk_widget_queue_draw(GTK_WIDGET(self));
}

static void tw_canvas_view_snapshot(GtkWidget *widget, GtkSnapshot *snapshot) {
  GTK_WIDGET_CLASS(tw_canvas_view_parent_class)->snapshot(widget, snapshot);
  TwCanvasView *self = TW_CANVAS_VIEW(widget);
  tw_signpost_snapshot(&self->signpost, &self->board, snapshot);
  tw_carrier_snapshot(self->carrier, snapshot);
}

static gboolean tw_canvas_view_grab_focus(GtkWidget *widget) {
  return gtk_widget_grab_focus(GTK_WIDGET(TW_CANVAS_VIEW(widget)->board.sheet));
}

static void tw_canvas_view_set_property(GObject *object, guint id, const GValue *value,
                                        GParamSpec *spec) {
  TwBoard *board = &TW_CANVAS_VIEW(object)->board;
  if (id == PROP_LEARNED) {
    g_strfreev(board->learned);
    board->learned = g_value_get_boxed(value) ? g_value_dup_boxed(value) : g_new0(char *, 1);
    tw_board_teach(board, NULL);
  } else if (board->is_explicit != (bool)g_value_get_boolean(value)) {
    board->is_explicit = !board->is_explicit;
    tw_scene_view_refresh(board->sheet);
  }
}

static void tw_canvas_view_get_property(GObject *object, guint id, GValue *value,
                                        GParamSpec *spec) {
  TwBoard *board = &TW_CANVAS_VIEW(object)->board;
  if (id == PROP_LEARNED)
    g_value_set_boxed(value, board->learned);
  else
    g_value_set_boolean(value, board->is_explicit);
}

static void tw_canvas_view_unmap(GtkWidget *widget) {
  tw_carrier_cancel(TW_CANVAS_VIEW(widget)->carrier);
  GTK_WIDGET_CLASS(tw_canvas_view_parent_class)->unmap(widget);
}

static void tw_canvas_view_dispose(GObject *object) {
  TwCanvasView *self = TW_CANVAS_VIEW(object);
  if (self->board.model) {
    g_signal_handlers_disconnect_by_data(self->board.model, self);
    g_signal_handlers_disconnect_by_data(self->board.jobs, self);
  }
  g_clear_pointer(&self->commands, tw_commands_free);
  for (GtkWidget *child; (child = gtk_widget_get_last_child(GTK_WIDGET(self)));)
    gtk_widget_unparent(child);
  g_clear_handle_id(&self->board.update, g_source_remove);
  tw_gather_finder_forget(self->board.gathers);
  tw_gather_finder_forget(self->board.preview_gathers);
  G_OBJECT_CLASS(tw_canvas_view_parent_class)->dispose(object);
}

static void tw_canvas_view_finalize(GObject *object) {
  tw_carrier_free(TW_CANVAS_VIEW(object)->carrier);
  tw_signpost_set(&TW_CANVAS_VIEW(object)->signpost, NULL, NULL);
  tw_board_clear(&TW_CANVAS_VIEW(object)->board);
  G_OBJECT_CLASS(tw_canvas_view_parent_class)->finalize(object);
}

static void install_actions(GtkWidgetClass *class) {
  static const struct {
    const char *action;
    guint keys[3];
  } zooms[] = {{"canvas.zoom-in", {GDK_KEY_plus, GDK_KEY_equal, GDK_KEY_KP_Add}},
               {"canvas.zoom-out", {GDK_KEY_minus, GDK_KEY_KP_Subtract}},
               {"canvas.zoom-reset", {GDK_KEY_0, GDK_KEY_KP_0}},
               {"canvas.zoom-fit", {GDK_KEY_f}}};
  for (size_t i = 0; i < G_N_ELEMENTS(zooms); i++) {
    gtk_widget_class_install_action(class, zooms[i].action, NULL, zoom);
    for (size_t j = 0; j < G_N_ELEMENTS(zooms[i].keys) && zooms[i].keys[j]; j++)
      gtk_widget_class_add_binding_action(class, zooms[i].keys[j], 0, zooms[i].action, NULL);
  }
  gtk_widget_class_install_action(class, "canvas.fold-all", NULL, fold_all);
  gtk_widget_class_add_binding_action(class, GDK_KEY_z, GDK_SHIFT_MASK, "canvas.fold-all", NULL);
  gtk_widget_class_install_property_action(class, "canvas.explicit", "explicit");
  gtk_widget_class_add_binding_action(class, GDK_KEY_e, 0, "canvas.explicit", NULL);
}

static void tw_canvas_view_class_init(TwCanvasViewClass *class) {
  GObjectClass *object_class = G_OBJECT_CLASS(class);
  object_class->set_property = tw_canvas_view_set_property;
  object_class->get_property = tw_canvas_view_get_property;
  object_class->dispose = tw_canvas_view_dispose;
  object_class->finalize = tw_canvas_view_finalize;
  GParamFlags flags = G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS;
  g_object_class_install_property(object_class, PROP_EXPLICIT,
                                  g_param_spec_boolean("explicit", NULL, NULL, false, flags));
  g_object_class_install_property(object_class, PROP_LEARNED,
                                  g_param_spec_boxed("learned", NULL, NULL, G_TYPE_STRV, flags));
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
  widget_class->snapshot = tw_canvas_view_snapshot;
  widget_class->grab_focus = tw_canvas_view_grab_focus;
  widget_class->unmap = tw_canvas_view_unmap;
  gtk_widget_class_set_template_from_resource(widget_class, TW_RESOURCE("canvas-view.ui"));
  TW_BIND_CHILDREN(class, TwCanvasView, scroller, announcer, tip, zoom_button, fold_button);
  install_actions(widget_class);
}

static void tw_canvas_view_init(TwCanvasView *self) {
  GtkWidget *widget = GTK_WIDGET(self);
  TwBoard *board = &self->board;
  tw_widget_init_template(self);
  tw_board_init(board, widget, self->tip);
  gtk_widget_insert_after(GTK_WIDGET(board->palette), widget, NULL);
  gtk_scrolled_window_set_child(self->scroller, GTK_WIDGET(board->sheet));

  self->carrier = tw_carrier_new(board, self->announcer);
  self->commands = tw_commands_new(board, self->carrier);
  TwSceneView *views[] = {board->sheet, board->palette};
  for (size_t i = 0; i < G_N_ELEMENTS(views); i++) {
    tw_attach_pointer(views[i], board, self->carrier, self->commands);
    tw_attach_keys(views[i], board, self->carrier, self->commands);
  }
  tw_listen(board->sheet, "laid-out", on_laid_out, self);
  tw_listen(board->sheet, "moved", show_zoom, self);
  tw_listen(gtk_scrolled_window_get_vadjustment(self->scroller), "notify::page-size", update_soon,
            self);
  tw_listen(adw_style_manager_get_default(), "notify::dark", refresh, self);
}
