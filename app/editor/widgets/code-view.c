#include "app/editor/widgets/code-view.h"

#include "app/editor/widgets/source-style.h"
#include "core/passes/diff.h"

enum { CONTEXT_LINES = 2, MAX_HEADING_LINES = 8, GUTTER_PADDING = 4 };
enum { MOST_LINES_AT_ONCE = 400 }; /* A longer text takes a frame to show, and another to colour. */

struct _TwCodeView {
  TwPane pane;
  GtkTextView *view;
  GtkSourceBuffer *source;
  GtkTextBuffer *buffer;
  GtkTextMark *scroll_mark;
  double from_top; /* where the mark is to be, as a share of the height */
  guint scroll_idle;
  TwArena *arena;
  TW_LIST(TwSelection) lines; /* what each stands for */
  GtkWidget *gutter;          /* in place of the view's own, while it shows changes */
  TwInts numbers;             /* of those lines in the new text; 0 for one that it lacks */
  bool is_selecting;
  bool names_tensors;
};

TW_DEFINE_PANE(TwCodeView, tw_code_view)

static void tag_line(TwCodeView *self, const char *tag, int line) {
  GtkTextIter start, end;
  gtk_text_buffer_get_iter_at_line(self->buffer, &start, line);
  end = start;
  gtk_text_iter_forward_line(&end);
  gtk_text_buffer_apply_tag_by_name(self->buffer, tag, &start, &end);
}

static void scroll_again(void *data) {
  TwCodeView *self = data;
  self->scroll_idle = 0;
  GtkTextIter iter;
  gtk_text_buffer_get_iter_at_mark(self->buffer, &iter, self->scroll_mark);
  int y;
  gtk_text_view_get_line_yrange(self->view, &iter, &y, NULL);
  GtkAdjustment *adjustment = gtk_scrollable_get_vadjustment(GTK_SCROLLABLE(self->view));
  gtk_adjustment_set_value(adjustment,
                           y - self->from_top * gtk_adjustment_get_page_size(adjustment));
}

/* Until the view is idle, it can only guess at the heights of the lines above. */
static void scroll_to_line(TwCodeView *self, int line, double from_top) {
  self->from_top = from_top;
  if (!self->scroll_idle)
    self->scroll_idle = g_idle_add_once(scroll_again, self);
  GtkTextIter iter;
  gtk_text_buffer_get_iter_at_line(self->buffer, &iter, line);
  gtk_text_buffer_move_mark(self->buffer, self->scroll_mark, &iter);
  gtk_text_view_scroll_to_mark(self->view, self->scroll_mark, 0, true, 1, from_top);
}

static int mark_lines(TwCodeView *self, const char *stage, const char *loop) {
  int first = -1;
  for (int i = 0; stage && i < self->lines.count; i++) {
    TwSelection line = self->lines.at[i];
    if (g_strcmp0(line.stage, stage) == 0 && g_strcmp0(line.loop, loop) == 0) {
      tag_line(self, "selected", i);
      first = first < 0 ? i : first;
    }
  }
  return first;
}

/* Returns the first line of the selection, or -1. */
static int mark_selection(TwCodeView *self) {
  GtkTextIter start, end;
  gtk_text_buffer_get_bounds(self->buffer, &start, &end);
  gtk_text_buffer_remove_tag_by_name(self->buffer, "selected", &start, &end);
  TwSelection selection = tw_model_get_selection(self->pane.model);
  int first = mark_lines(self, selection.stage, selection.loop);
  /* An unrolled or vectorized loop has no line of its own: its statements are what is left. */
  if (first < 0 && selection.loop)
    first = mark_lines(self, selection.stage, NULL);

  g_autofree char *description =
      first < 0 ? g_strdup("") : g_strdup_printf(_("The selection is at line %d"), first + 1);
  gtk_accessible_update_property(GTK_ACCESSIBLE(self->view), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION,
                                 description, -1);
  return first;
}

static void on_selection_changed(TwCodeView *self) {
  int first = mark_selection(self);
  if (first >= 0 && !self->is_selecting)
    scroll_to_line(self, first, 0.3);
}

static void on_cursor_moved(TwCodeView *self, GtkTextIter *iter, GtkTextMark *mark) {
  int line = gtk_text_iter_get_line(iter);
  if (mark != gtk_text_buffer_get_insert(self->buffer) || line >= self->lines.count)
    return;
  self->is_selecting = true;
  tw_model_select(self->pane.model, self->lines.at[line].stage, self->lines.at[line].loop);
  self->is_selecting = false;
}

static void color_tensors(TwCodeView *self) {
  if (!self->names_tensors)
    return;
  const TwSchedule *preview = tw_model_get_preview(self->pane.model);
  tw_source_buffer_color_tensors(self->source,
                                 preview ? preview : tw_model_get_schedule(self->pane.model));
}

static void number_line(TwCodeView *self, GtkSourceGutterLines *lines, guint line) {
  char number[12] = "";
  if ((int)line < self->numbers.count && self->numbers.at[line] > 0)
    g_snprintf(number, sizeof number, "%d", self->numbers.at[line]);
  gtk_source_gutter_renderer_text_set_text(GTK_SOURCE_GUTTER_RENDERER_TEXT(self->gutter), number,
                                           -1);
}

static void choose_gutter(TwCodeView *self) {
  gtk_source_view_set_show_line_numbers(GTK_SOURCE_VIEW(self->view), self->numbers.count == 0);
  gtk_widget_set_visible(self->gutter, self->numbers.count > 0);
  int last = 0, width;
  for (int i = 0; i < self->numbers.count; i++)
    last = MAX(last, self->numbers.at[i]);
  if (last == 0)
    return;
  g_autofree char *widest = g_strdup_printf("%02d", last);
  gtk_source_gutter_renderer_text_measure(GTK_SOURCE_GUTTER_RENDERER_TEXT(self->gutter), widest,
                                          &width, NULL);
  gtk_widget_set_size_request(self->gutter, width + 2 * GUTTER_PADDING, -1);
}

static void replace_text(TwCodeView *self, const char *text) {
  self->numbers = (TwInts){0};
  g_clear_pointer(&self->arena, tw_arena_unref);
  self->arena = tw_arena_new();
  self->lines = (__typeof__(self->lines)){0};
  g_autofree char *valid = g_utf8_make_valid(text, -1);
  gtk_text_buffer_set_text(self->buffer, valid, -1);
  GtkTextIter start;
  gtk_text_buffer_get_start_iter(self->buffer, &start);
  gtk_text_buffer_place_cursor(self->buffer, &start);
  if (gtk_text_buffer_get_line_count(self->buffer) > MOST_LINES_AT_ONCE)
    tw_pane_defer(self, (TwPaneFunc)color_tensors);
  else
    color_tensors(self);
}

static void add_line(TwCodeView *self, TwOrigin origin) {
  TwSelection line = {origin.stage ? tw_arena_strdup(self->arena, origin.stage) : NULL,
                      origin.loop ? tw_arena_strdup(self->arena, origin.loop) : NULL};
  tw_append(self->arena, &self->lines, line);
}

/* Where to start reading: at the first loop, or the heading of its function if that is near. */
static int find_heading(TwCodeView *self) {
  int line = 0;
  while (line < self->lines.count && !self->lines.at[line].stage)
    line++;
  if (line == self->lines.count)
    return 0;
  GtkTextIter iter;
  gtk_text_buffer_get_iter_at_line(self->buffer, &iter, line);
  while (g_unichar_isspace(gtk_text_iter_get_char(&iter)) && gtk_text_iter_backward_line(&iter))
    continue;
  int heading = gtk_text_iter_get_line(&iter);
  return line - heading <= MAX_HEADING_LINES ? heading : line - CONTEXT_LINES;
}

void tw_code_view_set_text(TwCodeView *self, const char *text, const TwOrigin *origins, int count) {
  replace_text(self, text);
  choose_gutter(self);
  for (int i = 0; i < count; i++)
    add_line(self, origins[i]);
  int selected = mark_selection(self);
  if (selected >= 0)
    scroll_to_line(self, selected, 0.3);
  else
    scroll_to_line(self, find_heading(self), 0);
}

void tw_code_view_mark_hot_lines(TwCodeView *self, TwInts lines) {
  GtkTextIter start, end;
  gtk_text_buffer_get_bounds(self->buffer, &start, &end);
  gtk_text_buffer_remove_tag_by_name(self->buffer, "hot", &start, &end);
  for (int i = 0; i < lines.count; i++)
    tag_line(self, "hot", lines.at[i]);
}

void tw_code_view_reveal_hot_loop(TwCodeView *self, int line) {
  if (self->is_selecting)
    return;
  scroll_to_line(self, line, 0.15);
  g_autofree char *description = g_strdup_printf(_("The hot loop is at line %d"), line + 1);
  gtk_accessible_update_property(GTK_ACCESSIBLE(self->view), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION,
                                 description, -1);
}

static bool is_near_change(TwDiff diff, int index) {
  for (int i = MAX(index - CONTEXT_LINES, 0); i <= index + CONTEXT_LINES && i < diff.count; i++)
    if (diff.at[i].kind != TW_DIFF_SAME)
      return true;
  return false;
}

/* The changes with their context, and a line of dots, whose `line` is -1, for each gap. */
static TwDiff keep_changes(TwArena *arena, TwDiff diff) {
  TwDiff kept = {0};
  for (int i = 0; i < diff.count; i++) {
    if (is_near_change(diff, i))
      tw_append(arena, &kept, diff.at[i]);
    else if (kept.count == 0 || kept.at[kept.count - 1].line >= 0)
      tw_append(arena, &kept, (TwDiffLine){TW_DIFF_SAME, -1, "…"});
  }
  return kept;
}

void tw_code_view_set_diff(TwCodeView *self, const char *before, const char *after,
                           const TwOrigin *origins, int count) {
  g_autoptr(TwArena) arena = tw_arena_new();
  TwDiff diff = keep_changes(arena, tw_diff_lines(arena, before, after));
  if (diff.count <= 1) {
    tw_code_view_set_text(self, after, origins, count);
    return;
  }
  static const char signs[] = {
      [TW_DIFF_SAME] = ' ', [TW_DIFF_REMOVED] = '-', [TW_DIFF_ADDED] = '+'};
  g_autoptr(GString) text = g_string_new(NULL);
  for (int i = 0; i < diff.count; i++)
    g_string_append_printf(text, "%c %s\n", signs[diff.at[i].kind], diff.at[i].text);
  replace_text(self, text->str);

  for (int i = 0; i < diff.count; i++) {
    TwDiffLine line = diff.at[i];
    bool has_origin = line.kind != TW_DIFF_REMOVED && line.line >= 0 && line.line < count;
    add_line(self, has_origin ? origins[line.line] : (TwOrigin){0});
    tw_append(self->arena, &self->numbers, line.kind == TW_DIFF_REMOVED ? 0 : line.line + 1);
    if (line.kind != TW_DIFF_SAME)
      tag_line(self, line.kind == TW_DIFF_ADDED ? "added" : "removed", i);
  }
  choose_gutter(self);
  scroll_to_line(self, MAX(find_heading(self) - CONTEXT_LINES, 0), 0);
}

void tw_code_view_set_up(TwCodeView *self, const char *language, const char *accessible_name) {
  tw_source_view_set_up(self->view, language);
  self->names_tensors = !g_str_equal(language, "tilewright-assembly");
  tw_widget_set_name(self->view, accessible_name);
}

static void attach(TwCodeView *self) {
  self->buffer = gtk_text_view_get_buffer(self->view);
  self->source = GTK_SOURCE_BUFFER(self->buffer);
  /* They are translucent, so that they suit both styles. */
  gtk_text_buffer_create_tag(self->buffer, "added", "paragraph-background", "rgba(38,162,105,0.17)",
                             NULL);
  gtk_text_buffer_create_tag(self->buffer, "removed", "paragraph-background",
                             "rgba(224,27,36,0.11)", NULL);
  gtk_text_buffer_create_tag(self->buffer, "selected", "paragraph-background",
                             "rgba(53,132,228,0.2)", NULL);
  gtk_text_buffer_create_tag(self->buffer, "hot", "paragraph-background", "rgba(255,163,72,0.3)",
                             NULL);
  GtkTextIter start;
  gtk_text_buffer_get_start_iter(self->buffer, &start);
  self->scroll_mark = gtk_text_buffer_create_mark(self->buffer, NULL, &start, true);
  self->gutter = g_object_new(GTK_SOURCE_TYPE_GUTTER_RENDERER_TEXT, "xalign", 1.0, "xpad",
                              GUTTER_PADDING, "visible", false, NULL);
  gtk_source_gutter_insert(
      gtk_source_view_get_gutter(GTK_SOURCE_VIEW(self->view), GTK_TEXT_WINDOW_LEFT),
      GTK_SOURCE_GUTTER_RENDERER(self->gutter), 0);
  tw_listen(self->gutter, "query-data", number_line, self);
  tw_listen(self->pane.model, "selection-changed", on_selection_changed, self);
  tw_listen(self->buffer, "mark-set", on_cursor_moved, self);
  tw_listen(adw_style_manager_get_default(), "notify::dark", color_tensors, self);
}

static void clear(TwCodeView *self) {
  g_clear_handle_id(&self->scroll_idle, g_source_remove);
  g_clear_pointer(&self->arena, tw_arena_unref);
}

static void tw_code_view_class_init(TwCodeViewClass *class) {
  g_type_ensure(GTK_SOURCE_TYPE_VIEW);
  TW_SET_UP_PANE(class, "code-view.ui", attach, clear);
  TW_BIND_CHILDREN(class, TwCodeView, view);
}
