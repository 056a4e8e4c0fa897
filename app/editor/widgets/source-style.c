#include "app/editor/widgets/source-style.h"

#include "app/editor/model/data-files.h"
#include "app/editor/widgets/widgets.h"
#include "canvas/scene/coloring.h"
#include "canvas/scene/theme.h"

/* Beyond this, names keep the colour of the text, so that a huge listing costs no more. */
enum { MAX_COLORED_NAMES = 3000 };

void tw_source_style_init(void) {
  static const char folder[] = "resource://" TW_RESOURCE("source/");
  /* GtkSourceView 5.6 reads colour schemes only from files. */
  g_autofree char *styles = tw_find_data_folder("tilewright/styles");
  gtk_source_init();
  gtk_source_language_manager_prepend_search_path(gtk_source_language_manager_get_default(),
                                                  folder);
  gtk_source_style_scheme_manager_prepend_search_path(gtk_source_style_scheme_manager_get_default(),
                                                      styles);
}

static void follow_style(GtkSourceBuffer *buffer) {
  GtkSourceStyleSchemeManager *schemes = gtk_source_style_scheme_manager_get_default();
  const char *name = tw_style_is_dark() ? "tilewright-dark" : "tilewright";
  gtk_source_buffer_set_style_scheme(buffer,
                                     gtk_source_style_scheme_manager_get_scheme(schemes, name));
}

static void set_up_buffer(GtkSourceBuffer *buffer, const char *language) {
  GtkSourceLanguageManager *languages = gtk_source_language_manager_get_default();
  gtk_source_buffer_set_language(buffer,
                                 gtk_source_language_manager_get_language(languages, language));
  gtk_source_buffer_set_highlight_matching_brackets(buffer, false);
  gtk_text_buffer_set_enable_undo(GTK_TEXT_BUFFER(buffer), false);
  tw_listen(adw_style_manager_get_default(), "notify::dark", follow_style, buffer);
  follow_style(buffer);
}

char *tw_source_buffer_copy_text(GtkSourceBuffer *buffer) {
  char *text = NULL;
  g_object_get(buffer, "text", &text, NULL);
  return text;
}

static void add_name(GHashTable *tags, GtkTextBuffer *buffer, GHashTable *swatches,
                     const char *name) {
  const TwTheme *theme = tw_theme_get(tw_style_is_dark());
  g_autofree char *color = tw_color_format(tw_theme_look_up(theme, swatches, name, NULL));
  GtkTextTag *tag = gtk_text_tag_table_lookup(gtk_text_buffer_get_tag_table(buffer), color);
  if (!tag)
    tag = gtk_text_buffer_create_tag(buffer, color, "foreground", color, "weight",
                                     PANGO_WEIGHT_BOLD, NULL);
  g_hash_table_insert(tags, (char *)name, tag);
}

static void remove_color(GtkTextTag *tag, void *buffer) {
  g_autofree char *name = NULL;
  g_object_get(tag, "name", &name, NULL);
  GtkTextIter start, end;
  gtk_text_buffer_get_bounds(buffer, &start, &end);
  /* Removing a tag redraws the whole text, even if none of it had the tag. */
  if (name && name[0] == '#' &&
      (gtk_text_iter_has_tag(&start, tag) || gtk_text_iter_forward_to_tag_toggle(&start, tag)))
    gtk_text_buffer_remove_tag(buffer, tag, &start, &end);
}

static bool is_name_character(gunichar c) {
  return c == '_' || g_unichar_isalnum(c);
}

/* Whether the rest of the line is a comment or a directive, whose words are not tensors. */
static bool starts_remark(const char *text) {
  return text[0] == '#' || g_str_has_prefix(text, "/*") || g_str_has_prefix(text, "//");
}

static void color_names(GtkTextBuffer *buffer, const char *text, GHashTable *tags) {
  g_autoptr(GString) word = g_string_new(NULL);
  bool is_remark = false;
  int colored = 0;
  for (int offset = 0; colored < MAX_COLORED_NAMES; offset++, text = g_utf8_next_char(text)) {
    gunichar c = g_utf8_get_char(text);
    if (is_name_character(c) && !is_remark) {
      g_string_append_unichar(word, c);
      continue;
    }
    GtkTextTag *tag = g_hash_table_lookup(tags, word->str);
    if (tag) {
      GtkTextIter start, end;
      gtk_text_buffer_get_iter_at_offset(buffer, &end, offset);
      start = end;
      gtk_text_iter_backward_chars(&start, g_utf8_strlen(word->str, -1));
      gtk_text_buffer_apply_tag(buffer, tag, &start, &end);
      colored++;
    }
    g_string_truncate(word, 0);
    is_remark = c != '\n' && (is_remark || starts_remark(text));
    if (c == 0)
      break;
  }
}

void tw_source_buffer_color_tensors(GtkSourceBuffer *source, const TwSchedule *schedule) {
  GtkTextBuffer *buffer = GTK_TEXT_BUFFER(source);
  gtk_text_tag_table_foreach(gtk_text_buffer_get_tag_table(buffer), remove_color, buffer);
  if (!schedule)
    return;
  g_autoptr(GHashTable) tags = g_hash_table_new(g_str_hash, g_str_equal);
  g_autoptr(TwArena) arena = tw_arena_new();
  GHashTable *swatches = tw_choose_swatches(arena, schedule, TW_THEME_TENSOR_COLORS);
  TwParams inputs = tw_schedule_get_kernel(schedule)->inputs;
  for (int i = 0; i < inputs.count; i++)
    if (inputs.at[i].tensor)
      add_name(tags, buffer, swatches, inputs.at[i].tensor->name);
  TwStageInfos stages = tw_schedule_get_stages(schedule);
  for (int i = 0; i < stages.count; i++)
    add_name(tags, buffer, swatches, stages.at[i].name);
  g_autofree char *text = tw_source_buffer_copy_text(source);
  color_names(buffer, text, tags);
}

/* A text view may scroll while it is painted, and GTK 4.8 warns if it then paints the scroll bars.
 * So they go first, which means beside the text and not over it. */
void tw_source_view_set_up(GtkTextView *view, const char *language) {
  set_up_buffer(GTK_SOURCE_BUFFER(gtk_text_view_get_buffer(view)), language);
  g_object_set(view, "monospace", true, "show-line-numbers", true, "left-margin", 4,
               "bottom-margin", 12, "pixels-above-lines", 2, "pixels-below-lines", 1, NULL);
  GtkWidget *scroller = gtk_widget_get_parent(GTK_WIDGET(view));
  gtk_scrolled_window_set_overlay_scrolling(GTK_SCROLLED_WINDOW(scroller), false);
  gtk_widget_insert_before(GTK_WIDGET(view), scroller, NULL);
  gtk_widget_add_css_class(scroller, "source");
}
