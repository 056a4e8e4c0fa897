#include "app/editor/code/hot-marks.h"

/* Where a revealed line goes, as a share of the height. */
static const double FROM_TOP = 0.15;

struct TwHotMarks {
  GtkTextView *view;
  GtkTextBuffer *buffer;
  GtkTextTag *tag;
  GtkTextMark *revealed;
  guint idle;
};

TwHotMarks *tw_hot_marks_new(TwCodeView *view) {
  TwHotMarks *marks = g_new0(TwHotMarks, 1);
  marks->view = GTK_TEXT_VIEW(
      gtk_widget_get_template_child(GTK_WIDGET(view), tw_code_view_get_type(), "view"));
  marks->buffer = gtk_text_view_get_buffer(marks->view);
  marks->tag = gtk_text_buffer_create_tag(marks->buffer, NULL, "paragraph-background",
                                          "rgba(255,163,72,0.3)", NULL);
  GtkTextIter start;
  gtk_text_buffer_get_start_iter(marks->buffer, &start);
  marks->revealed = gtk_text_buffer_create_mark(marks->buffer, NULL, &start, true);
  return marks;
}

void tw_hot_marks_free(TwHotMarks *marks) {
  g_clear_handle_id(&marks->idle, g_source_remove);
  g_free(marks);
}

void tw_hot_marks_set(TwHotMarks *marks, TwInts lines) {
  g_clear_handle_id(&marks->idle, g_source_remove);
  GtkTextIter start, end;
  gtk_text_buffer_get_bounds(marks->buffer, &start, &end);
  gtk_text_buffer_remove_tag(marks->buffer, marks->tag, &start, &end);
  gtk_text_tag_set_priority(
      marks->tag, gtk_text_tag_table_get_size(gtk_text_buffer_get_tag_table(marks->buffer)) - 1);
  for (int i = 0; i < lines.count; i++) {
    gtk_text_buffer_get_iter_at_line(marks->buffer, &start, lines.at[i]);
    gtk_text_buffer_get_iter_at_line(marks->buffer, &end, lines.at[i] + 1);
    gtk_text_buffer_apply_tag(marks->buffer, marks->tag, &start, &end);
  }
}

/* By now the heights of the lines above are known. */
static void settle(void *data) {
  TwHotMarks *marks = data;
  marks->idle = 0;
  GtkTextIter line;
  gtk_text_buffer_get_iter_at_mark(marks->buffer, &line, marks->revealed);
  int top;
  gtk_text_view_get_line_yrange(marks->view, &line, &top, NULL);
  GtkAdjustment *scroll = gtk_scrollable_get_vadjustment(GTK_SCROLLABLE(marks->view));
  gtk_adjustment_set_value(scroll, top - FROM_TOP * gtk_adjustment_get_page_size(scroll));
}

void tw_hot_marks_reveal(TwHotMarks *marks, int line) {
  GtkTextIter start;
  gtk_text_buffer_get_iter_at_line(marks->buffer, &start, line);
  gtk_text_buffer_move_mark(marks->buffer, marks->revealed, &start);
  gtk_text_view_scroll_to_mark(marks->view, marks->revealed, 0, true, 1, FROM_TOP);
  g_clear_handle_id(&marks->idle, g_source_remove);
  marks->idle = g_idle_add_once(settle, marks);
  g_autofree char *description = g_strdup_printf(_("The hot loop is at line %d"), line + 1);
  gtk_accessible_update_property(GTK_ACCESSIBLE(marks->view), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION,
                                 description, -1);
}

bool tw_hot_marks_is_pointed_at(TwHotMarks *marks) {
  return g_signal_get_invocation_hint(marks->buffer) != NULL;
}
