#include "app/editor/steps/steps-pane.h"

#include "app/editor/steps/step-entry.h"
#include "app/editor/steps/step-row.h"
#include "core/document/versions.h"

struct _TwStepsPane {
  TwPane pane;
  GtkLabel *schedule_label;
  GMenu *schedule_names;
  GMenu *other_names;   /* of those that do not suit the target */
  GMenu *other_targets; /* has them as a submenu, while there are any */
  GtkWidget *running_button;
  GtkLabel *running_label;
  GtkScrolledWindow *scroller;
  GtkListBox *list;

  int row_count; /* without the preview, which is the last child */
  int step_count;
  bool has_bars; /* once one row has had a time, all keep room for one, so that none jumps */
  GtkWidget *preview_row;
  GtkLabel *preview_label;
  GtkWidget *entry;
  bool is_updating;
  bool follows_end; /* the last step stays in view as the rows and the pane change */
};

TW_DEFINE_PANE(TwStepsPane, tw_steps_pane)

static TwStepRow *row_at(TwStepsPane *self, int number) {
  return TW_STEP_ROW(gtk_list_box_get_row_at_index(self->list, number));
}

static int get_end(TwStepSpan span) {
  return span.first + span.count;
}

static TwStepSpan get_span(GtkListBoxRow *row) {
  return tw_step_row_get_span(TW_STEP_ROW(row));
}

static void show_timeline(TwStepsPane *self, TwTimeline rows) {
  for (int i = 0; i < rows.count; i++)
    self->has_bars |= rows.at[i].length > 0;
  for (int i = 0; i < rows.count; i++)
    tw_step_row_set_time(row_at(self, i), &rows.at[i], self->has_bars);
}

static void show_times(TwStepsPane *self) {
  g_autoptr(TwArena) arena = tw_arena_new();
  show_timeline(self, tw_make_timeline(arena, self->pane.model, self->pane.jobs));
}

static const char *find_running(TwArena *arena, TwStepsPane *self) {
  const TwDocument *document = tw_model_get_document(self->pane.model);
  return tw_model_get_problem(self->pane.model)
             ? document->schedule
             : tw_document_find_running(arena, document, tw_model_get_sizes(self->pane.model));
}

static void show_running(TwStepsPane *self, const TwDocument *document, const char *running) {
  bool is_other = !g_str_equal(running, document->schedule);
  gtk_widget_set_visible(self->running_button, is_other);
  if (!is_other)
    return;
  g_autofree char *text = g_strdup_printf(_("On %s at these sizes, “%s” runs instead."),
                                          tw_document_get_target(document), running);
  gtk_label_set_text(self->running_label, text);
  tw_widget_set_name(self->running_button, text);
}

static void on_running_clicked(TwStepsPane *self) {
  g_autoptr(TwArena) arena = tw_arena_new();
  tw_model_catch_up(self->pane.model);
  gtk_widget_activate_action(GTK_WIDGET(self), "win.schedule", "s", find_running(arena, self));
}

static void show_schedule_names(TwStepsPane *self, const TwDocument *document) {
  g_autoptr(TwArena) arena = tw_arena_new();
  TwStrings names = {0};
  if (document->kernel)
    names = tw_document_list_schedules(arena, document, document->kernel);
  if (!tw_strings_contain(names, document->schedule))
    tw_append(arena, &names, document->schedule);
  bool has_versions = false;
  for (int i = 0; i < names.count; i++)
    has_versions |= !tw_is_name(names.at[i]);
  const char *running = has_versions ? find_running(arena, self) : document->schedule;
  g_menu_remove_all(self->schedule_names);
  g_menu_remove_all(self->other_names);
  for (int i = 0; i < names.count; i++) {
    const char *name = names.at[i];
    bool suits = tw_heading_suits(tw_heading_read(arena, name), tw_document_get_target(document));
    tw_menu_append_text(suits ? self->schedule_names : self->other_names, "win.schedule", name,
                        has_versions && g_str_equal(name, running)
                            ? tw_arena_printf(arena, _("%s  ·  runs at these sizes"), name)
                            : name);
  }
  if (g_menu_model_get_n_items(G_MENU_MODEL(self->other_names)) == 0)
    g_menu_remove_all(self->other_targets);
  else if (g_menu_model_get_n_items(G_MENU_MODEL(self->other_targets)) == 0)
    g_menu_append_submenu(self->other_targets, _("For _Other Targets"),
                          G_MENU_MODEL(self->other_names));
  tw_label_show(self->schedule_label, document->schedule);
  show_running(self, document, tw_strings_contain(names, running) ? running : document->schedule);
}

/* Rows stay, and take other texts, so that the focus and the scrolling stay too. */
static void resize_list(TwStepsPane *self, int count, int step_count) {
  bool is_all_viewed = tw_model_count_viewed(self->pane.model) == step_count;
  bool has_grown = count > self->row_count && step_count > self->step_count;
  /* An entry that is being opened must stay under the pointer. */
  bool is_in_use = gtk_widget_get_focus_child(GTK_WIDGET(self->list)) ||
                   gtk_widget_get_state_flags(GTK_WIDGET(self->list)) & GTK_STATE_FLAG_PRELIGHT;
  self->follows_end = is_all_viewed && (has_grown || (self->follows_end && !is_in_use));
  self->step_count = step_count;
  for (; self->row_count < count; self->row_count++)
    gtk_list_box_insert(self->list, tw_step_row_new(self->pane.model), self->row_count);
  while (self->row_count > count) {
    GtkWidget *row = GTK_WIDGET(row_at(self, --self->row_count));
    if (gtk_widget_get_focus_child(GTK_WIDGET(self->list)) == row)
      gtk_widget_grab_focus(GTK_WIDGET(row_at(self, count - 1)));
    gtk_list_box_remove(self->list, row);
  }
}

/* An open entry ends where its last line does, so either may stay selected. */
static void select_viewed(TwStepsPane *self) {
  int viewed = tw_model_count_viewed(self->pane.model);
  GtkListBoxRow *selected = gtk_list_box_get_selected_row(self->list);
  if (selected && get_end(get_span(selected)) == viewed && !get_span(selected).is_hidden)
    return;
  for (int i = 0; i < self->row_count; i++) {
    if (get_end(tw_step_row_get_span(row_at(self, i))) == viewed) {
      gtk_list_box_select_row(self->list, GTK_LIST_BOX_ROW(row_at(self, i)));
      return;
    }
  }
}

static gboolean is_shown(GtkListBoxRow *row, void *unused) {
  return !TW_IS_STEP_ROW(row) || !get_span(row).is_hidden;
}

static void show_steps(TwStepsPane *self) {
  const TwDocument *document = tw_model_get_document(self->pane.model);
  g_autoptr(TwArena) arena = tw_arena_new();
  TwTimeline rows = tw_make_timeline(arena, self->pane.model, self->pane.jobs);
  GtkWidget *focus = gtk_widget_get_focus_child(GTK_WIDGET(self->list));
  bool had_focus = focus != NULL;
  self->is_updating = true;
  resize_list(self, rows.count, tw_document_get_steps(document).count);
  for (int i = 0; i < rows.count; i++)
    tw_step_row_update(row_at(self, i), rows.at[i].span);
  gtk_list_box_invalidate_filter(self->list);
  select_viewed(self);
  focus = gtk_widget_get_focus_child(GTK_WIDGET(self->list));
  if (had_focus && (!focus || !is_shown(GTK_LIST_BOX_ROW(focus), NULL)))
    gtk_widget_grab_focus(GTK_WIDGET(self));
  self->is_updating = false;
  show_timeline(self, rows);
  show_schedule_names(self, document);
  gtk_widget_set_sensitive(self->entry, tw_model_get_schedule(self->pane.model) != NULL);
}

static void show_preview(TwStepsPane *self) {
  const char *lines = tw_model_get_preview_lines(self->pane.model);
  gtk_widget_set_visible(self->preview_row, lines != NULL);
  if (!lines)
    return;
  g_autofree char *text = g_strstrip(g_strdup(lines));
  g_autofree char *name = g_strdup_printf(_("preview %s"), text);
  gtk_label_set_text(self->preview_label, text);
  tw_widget_set_name(self->preview_row, name);
  self->follows_end = true;
}

static void scroll_to_end(TwPane *pane) {
  GtkAdjustment *adjustment = gtk_scrolled_window_get_vadjustment(TW_STEPS_PANE(pane)->scroller);
  if (TW_STEPS_PANE(pane)->follows_end)
    gtk_adjustment_set_value(adjustment, gtk_adjustment_get_upper(adjustment));
}

static void on_loaded(TwStepsPane *self) {
  self->has_bars = false;
  show_times(self);
  gtk_adjustment_set_value(gtk_scrolled_window_get_vadjustment(self->scroller), 0);
  self->follows_end = tw_model_count_viewed(self->pane.model) == self->step_count;
  tw_pane_defer(self, scroll_to_end);
}

/* This comes during layout, when a viewport does not follow its adjustment. */
static void on_extent_changed(TwStepsPane *self) {
  if (self->follows_end)
    tw_pane_defer(self, scroll_to_end);
}

static void on_scrolled(TwStepsPane *self, GtkAdjustment *adjustment) {
  self->follows_end &=
      gtk_adjustment_get_value(adjustment) + 1 >=
      gtk_adjustment_get_upper(adjustment) - gtk_adjustment_get_page_size(adjustment);
}

static void on_row_selected(TwStepsPane *self, GtkListBoxRow *row) {
  if (!row || self->is_updating ||
      get_end(get_span(row)) == tw_model_count_viewed(self->pane.model))
    return;
  /* The release that ends a double click selects the row which the click has opened. */
  if (tw_step_row_is_edited(TW_STEP_ROW(row)))
    select_viewed(self);
  else
    tw_model_view_listed(self->pane.model, get_end(get_span(row)));
}

static void on_row_activated(TwStepsPane *self, GtkListBoxRow *row) {
  tw_step_row_edit(TW_STEP_ROW(row));
}

static void on_pasted(GObject *clipboard, GAsyncResult *result, void *data) {
  g_autoptr(TwModel) model = data;
  g_autofree char *text = gdk_clipboard_read_text_finish(GDK_CLIPBOARD(clipboard), result, NULL);
  if (text && tw_model_get_schedule(model))
    tw_model_paste_steps(model, text);
}

static void paste(GtkWidget *widget, const char *action, GVariant *parameter) {
  gdk_clipboard_read_text_async(gtk_widget_get_clipboard(widget), NULL, on_pasted,
                                g_object_ref(TW_PANE(widget)->model));
}

void tw_steps_pane_start_typing(TwStepsPane *self) {
  gtk_widget_grab_focus(self->entry);
}

static gboolean tw_steps_pane_grab_focus(GtkWidget *widget) {
  GtkListBoxRow *row = gtk_list_box_get_selected_row(TW_STEPS_PANE(widget)->list);
  return row && gtk_widget_grab_focus(GTK_WIDGET(row));
}

static void attach(TwStepsPane *self) {
  gtk_list_box_set_filter_func(self->list, is_shown, NULL, NULL);
  GtkAdjustment *adjustment = gtk_scrolled_window_get_vadjustment(self->scroller);
  tw_listen(adjustment, "changed", on_extent_changed, self);
  tw_listen(adjustment, "value-changed", on_scrolled, self);
  tw_listen(self->pane.model, "document-changed", show_steps, self);
  tw_listen(self->pane.model, "loaded", on_loaded, self);
  tw_listen(self->pane.model, "measurements-changed", show_times, self);
  tw_listen(self->pane.model, "preview-changed", show_preview, self);
}

static void tw_steps_pane_class_init(TwStepsPaneClass *class) {
  g_type_ensure(tw_step_entry_get_type());
  TW_SET_UP_PANE(class, "steps-pane.ui", attach, NULL);
  TW_BIND_CHILDREN(class, TwStepsPane, schedule_label, scroller, list, preview_row, preview_label,
                   entry);
  TW_BIND_CHILDREN(class, TwStepsPane, schedule_names, other_names, other_targets);
  TW_BIND_CHILDREN(class, TwStepsPane, running_button, running_label);
  TW_BIND_CALLBACKS(class, on_row_selected, on_row_activated, on_running_clicked);
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
  widget_class->grab_focus = tw_steps_pane_grab_focus;
  gtk_widget_class_install_action(widget_class, "steps.paste", NULL, paste);
  gtk_widget_class_add_binding_action(widget_class, GDK_KEY_v, GDK_CONTROL_MASK, "steps.paste",
                                      NULL);
  gtk_widget_class_add_binding_action(widget_class, GDK_KEY_c, GDK_CONTROL_MASK, "win.copy-steps",
                                      NULL);
}
