#include "app/editor/kernel/kernel-pane.h"

#include "app/editor/widgets/source-style.h"

struct _TwKernelPane {
  TwPane pane;
  GtkMenuButton *kernel_button;
  GtkLabel *kernel_label;
  GtkTextView *view;
  GtkWidget *problem_button;
  GtkLabel *problem_label;

  GtkTextBuffer *buffer;
  bool is_updating;
};

TW_DEFINE_PANE(TwKernelPane, tw_kernel_pane)

/* Replaces only the part that differs, so that an undo leaves the cursor where the change is. */
static void show_source(TwKernelPane *self, const char *source) {
  g_autofree char *shown = tw_source_buffer_copy_text(GTK_SOURCE_BUFFER(self->buffer));
  if (g_str_equal(shown, source))
    return;
  int head = 0;
  const char *old = shown;
  for (; *old && g_utf8_get_char(old) == g_utf8_get_char(source); head++) {
    old = g_utf8_next_char(old);
    source = g_utf8_next_char(source);
  }
  const char *old_end = old + strlen(old), *source_end = source + strlen(source);
  while (old_end > old && source_end > source &&
         g_utf8_get_char(g_utf8_prev_char(old_end)) ==
             g_utf8_get_char(g_utf8_prev_char(source_end))) {
    old_end = g_utf8_prev_char(old_end);
    source_end = g_utf8_prev_char(source_end);
  }

  GtkTextIter start, end;
  gtk_text_buffer_get_iter_at_offset(self->buffer, &start, head);
  gtk_text_buffer_get_iter_at_offset(self->buffer, &end, head + g_utf8_strlen(old, old_end - old));
  self->is_updating = true;
  gtk_text_buffer_delete(self->buffer, &start, &end);
  gtk_text_buffer_insert(self->buffer, &start, source, source_end - source);
  self->is_updating = false;
  gtk_text_buffer_place_cursor(self->buffer, &start);
  gtk_text_view_scroll_mark_onscreen(self->view, gtk_text_buffer_get_insert(self->buffer));
}

/* False if the problem has no place, or has one in an imported file. */
static bool find_problem(TwKernelPane *self, GtkTextIter *start, GtkTextIter *end) {
  const GError *problem = tw_model_get_problem(self->pane.model);
  const TwLocation *where = problem ? tw_error_get_location(problem) : NULL;
  if (!where || where->line == 0)
    return false;
  gtk_text_buffer_get_iter_at_line(self->buffer, start, where->line - 1);
  *end = *start;
  if (!gtk_text_iter_ends_line(end))
    gtk_text_iter_forward_to_line_end(end);
  g_autofree char *line = gtk_text_iter_get_text(start, end);
  g_autofree char *meant = where->line_text ? g_utf8_make_valid(where->line_text, -1) : NULL;
  if (meant && !g_str_equal(line, meant))
    return false;

  gtk_text_buffer_get_iter_at_line_offset(self->buffer, start, where->line - 1,
                                          MAX(where->column - 1, 0));
  *end = *start;
  if (gtk_text_iter_ends_line(start))
    gtk_text_iter_backward_char(start);
  else
    gtk_text_iter_forward_chars(end, MAX(where->length, 1));
  return true;
}

static void show_problem(TwKernelPane *self) {
  GtkTextIter start, end;
  gtk_text_buffer_get_bounds(self->buffer, &start, &end);
  gtk_text_buffer_remove_tag_by_name(self->buffer, "problem", &start, &end);
  const GError *problem = tw_model_get_problem(self->pane.model);
  gtk_widget_set_visible(self->problem_button, problem != NULL);
  if (!problem)
    return;

  const TwLocation *where = tw_error_get_location(problem);
  g_autofree char *text = NULL;
  if (find_problem(self, &start, &end)) {
    gtk_text_buffer_apply_tag_by_name(self->buffer, "problem", &start, &end);
    text =
        g_strdup_printf(_("Line %d, column %d: %s"), where->line, where->column, problem->message);
  } else if (where && where->file && where->line > 0) {
    g_autofree char *file = g_filename_display_basename(where->file);
    text = g_strdup_printf("%s:%d:%d: %s", file, where->line, where->column, problem->message);
  }
  gtk_label_set_text(self->problem_label, text ? text : problem->message);
  tw_widget_set_name(self->problem_button, text ? text : problem->message);
}

static void go_to_problem(TwKernelPane *self) {
  GtkTextIter start, end;
  if (!find_problem(self, &start, &end))
    return;
  gtk_text_buffer_place_cursor(self->buffer, &start);
  gtk_text_view_scroll_mark_onscreen(self->view, gtk_text_buffer_get_insert(self->buffer));
  gtk_widget_grab_focus(GTK_WIDGET(self->view));
}

static void fill_kernel_menu(GtkMenuButton *button, void *data) {
  const TwProgram *program = tw_model_get_document(TW_PANE(data)->model)->program;
  g_autoptr(GMenu) menu = g_menu_new();
  for (int i = 0; i < program->kernels.count; i++)
    tw_menu_append_name(menu, "win.kernel", program->kernels.at[i]->name);
  gtk_menu_button_set_menu_model(button, G_MENU_MODEL(menu));
}

static void color_tensors(TwKernelPane *self) {
  tw_source_buffer_color_tensors(GTK_SOURCE_BUFFER(self->buffer),
                                 tw_model_get_schedule(self->pane.model));
}

/* A long comment wraps under its own first word. */
static void align_comments(TwKernelPane *self) {
  GtkTextIter start, end;
  gtk_text_buffer_get_bounds(self->buffer, &start, &end);
  gtk_text_buffer_remove_tag_by_name(self->buffer, "comment", &start, &end);
  for (; !gtk_text_iter_is_end(&start); start = end) {
    end = start;
    gtk_text_iter_forward_line(&end);
    if (gtk_text_iter_get_char(&start) == '#')
      gtk_text_buffer_apply_tag_by_name(self->buffer, "comment", &start, &end);
  }
}

static void on_edited(TwKernelPane *self) {
  g_autofree char *source = g_utf8_make_valid(tw_model_get_source(self->pane.model), -1);
  show_source(self, source);
}

static void on_document_changed(TwKernelPane *self) {
  const TwDocument *document = tw_model_get_document(self->pane.model);
  on_edited(self);
  show_problem(self);
  align_comments(self);
  color_tensors(self);
  bool has_choice = document->program && document->program->kernels.count > 1;
  gtk_widget_set_visible(GTK_WIDGET(self->kernel_button), has_choice);
  tw_label_show(self->kernel_label, has_choice ? document->kernel : NULL);
}

/* A file may begin with pages of comments and intrinsics; its kernel is what is wanted. */
static void on_loaded(TwKernelPane *self) {
  const TwKernel *kernel = tw_document_get_kernel(tw_model_get_document(self->pane.model));
  GtkTextIter start;
  gtk_text_buffer_get_iter_at_line(self->buffer, &start, kernel ? kernel->where.line - 1 : 0);
  gtk_text_buffer_place_cursor(self->buffer, &start);
  gtk_text_view_scroll_to_mark(self->view, gtk_text_buffer_get_insert(self->buffer), 0, true, 1, 0);
}

static void on_typed(TwKernelPane *self) {
  if (self->is_updating || !tw_model_get_document(self->pane.model))
    return;
  g_autofree char *text = tw_source_buffer_copy_text(GTK_SOURCE_BUFFER(self->buffer));
  tw_model_type_source(self->pane.model, text);
}

static void on_focus_left(TwKernelPane *self) {
  const TwDocument *document = tw_model_get_latest(self->pane.model);
  if (!document || !document->program || document->program->scripts.count == 0)
    return;
  g_autoptr(TwDocument) lifted = tw_document_lift_schedules(document);
  if (!tw_document_equal(lifted, document))
    tw_model_edit(self->pane.model, g_steal_pointer(&lifted), _("Move schedule to the steps"));
}

static gboolean tw_kernel_pane_grab_focus(GtkWidget *widget) {
  return gtk_widget_grab_focus(GTK_WIDGET(TW_KERNEL_PANE(widget)->view));
}

static void attach(TwKernelPane *self) {
  self->buffer = gtk_text_view_get_buffer(self->view);
  tw_source_view_set_up(self->view, "tilewright");
  gtk_text_buffer_create_tag(self->buffer, "comment", "indent", -14, NULL);
  GdkRGBA red = {0.88F, 0.11F, 0.14F, 1};
  gtk_text_buffer_create_tag(self->buffer, "problem", "underline", PANGO_UNDERLINE_ERROR,
                             "underline-rgba", &red, "background", "rgba(224,27,36,0.15)", NULL);
  gtk_menu_button_set_create_popup_func(self->kernel_button, fill_kernel_menu, self, NULL);
  tw_listen(self->pane.model, "document-changed", on_document_changed, self);
  tw_listen(self->pane.model, "edited", on_edited, self);
  tw_listen(self->pane.model, "loaded", on_loaded, self);
  tw_listen(self->buffer, "changed", on_typed, self);
  tw_listen(adw_style_manager_get_default(), "notify::dark", color_tensors, self);
}

static void tw_kernel_pane_class_init(TwKernelPaneClass *class) {
  g_type_ensure(GTK_SOURCE_TYPE_VIEW);
  TW_SET_UP_PANE(class, "kernel-pane.ui", attach, NULL);
  TW_BIND_CHILDREN(class, TwKernelPane, kernel_button, kernel_label, view, problem_button,
                   problem_label);
  TW_BIND_CALLBACKS(class, on_focus_left, go_to_problem);
  GTK_WIDGET_CLASS(class)->grab_focus = tw_kernel_pane_grab_focus;
}
