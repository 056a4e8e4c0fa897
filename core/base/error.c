#include "core/base/error.h"

#include <string.h>

typedef struct {
  TwLocation where; /* owns its strings */
  bool is_located;
  GPtrArray *fixes;
  const char *detail_kind;
  const void *detail;
  TwArena *detail_arena;
} TwErrorPrivate;

static void free_fix(void *data) {
  TwFix *fix = data;
  g_free(fix->label);
  g_strfreev(fix->steps);
  g_free(fix);
}

static void append_fix(TwErrorPrivate *extra, const char *label, GStrv steps) {
  TwFix *fix = g_new(TwFix, 1);
  *fix = (TwFix){g_strdup(label), steps};
  g_ptr_array_add(extra->fixes, fix);
}

static void set_location(TwErrorPrivate *extra, const TwLocation *where) {
  extra->where = *where;
  extra->where.file = g_strdup(where->file);
  extra->where.line_text = g_strdup(where->line_text);
  extra->is_located = true;
}

static void tw_error_private_init(TwErrorPrivate *extra) {
  *extra = (TwErrorPrivate){.fixes = g_ptr_array_new_with_free_func(free_fix)};
}

static void tw_error_private_copy(const TwErrorPrivate *from, TwErrorPrivate *to) {
  if (from->is_located)
    set_location(to, &from->where);
  for (guint i = 0; i < from->fixes->len; i++) {
    const TwFix *fix = from->fixes->pdata[i];
    append_fix(to, fix->label, g_strdupv(fix->steps));
  }
  to->detail_kind = from->detail_kind;
  to->detail = from->detail;
  to->detail_arena = from->detail_arena ? tw_arena_ref(from->detail_arena) : NULL;
}

static void tw_error_private_clear(TwErrorPrivate *extra) {
  g_free((char *)extra->where.file);
  g_free((char *)extra->where.line_text);
  g_ptr_array_unref(extra->fixes);
  g_clear_pointer(&extra->detail_arena, tw_arena_unref);
}

G_DEFINE_EXTENDED_ERROR(TwError, tw_error)

static TwErrorPrivate *find_extra(const GError *error) {
  return error && error->domain == TW_ERROR ? tw_error_get_private(error) : NULL;
}

bool tw_fail(GError **error, TwErrorCode code, const TwLocation *where, const char *format, ...) {
  if (!error)
    return false;
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *message = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  g_autofree char *valid = g_utf8_make_valid(message, -1); /* it may quote a path or a string */
  g_set_error_literal(error, TW_ERROR, code, valid);
  tw_error_locate(error, where);
  return false;
}

void tw_error_locate(GError **error, const TwLocation *where) {
  TwErrorPrivate *extra = find_extra(error ? *error : NULL);
  if (extra && where && !extra->is_located)
    set_location(extra, where);
}

void tw_error_add_fix(GError **error, const char *label, const char *steps) {
  TwErrorPrivate *extra = find_extra(error ? *error : NULL);
  if (!extra)
    return;
  g_autofree char *trimmed = g_strstrip(g_strdup(steps));
  append_fix(extra, label, g_strsplit(trimmed, "\n", -1));
}

void tw_error_remove_fix(GError **error, int index) {
  g_ptr_array_remove_index(find_extra(*error)->fixes, index);
}

void tw_error_set_detail(GError **error, const char *kind, const void *detail, TwArena *arena) {
  TwErrorPrivate *extra = find_extra(error ? *error : NULL);
  if (!extra)
    return;
  tw_arena_ref(arena);
  g_clear_pointer(&extra->detail_arena, tw_arena_unref);
  extra->detail_kind = g_intern_string(kind);
  extra->detail = detail;
  extra->detail_arena = arena;
}

const TwLocation *tw_error_get_location(const GError *error) {
  const TwErrorPrivate *extra = find_extra(error);
  return extra && extra->is_located ? &extra->where : NULL;
}

int tw_error_count_fixes(const GError *error) {
  const TwErrorPrivate *extra = find_extra(error);
  return extra ? (int)extra->fixes->len : 0;
}

const TwFix *tw_error_get_fix(const GError *error, int index) {
  return index < tw_error_count_fixes(error) ? find_extra(error)->fixes->pdata[index] : NULL;
}

const void *tw_error_get_detail(const GError *error, const char *kind) {
  const TwErrorPrivate *extra = find_extra(error);
  return extra && g_strcmp0(extra->detail_kind, kind) == 0 ? extra->detail : NULL;
}

/* Tabs are kept and wide characters doubled, so that the caret lines up in a terminal. */
static void append_caret(GString *text, const TwLocation *where) {
  g_autofree char *line = g_utf8_make_valid(where->line_text, -1);
  g_string_append_printf(text, "  %s\n  ", line);
  const char *cursor = line;
  for (int column = 1; column < where->column && *cursor; column++) {
    gunichar character = g_utf8_get_char(cursor);
    g_string_append(text, character == '\t' ? "\t" : g_unichar_iswide(character) ? "  " : " ");
    cursor = g_utf8_next_char(cursor);
  }
  g_string_append_c(text, '^');
  for (int i = 1; i < where->length; i++)
    g_string_append_c(text, '~');
  g_string_append_c(text, '\n');
}

char *tw_error_format(const GError *error) {
  GString *text = g_string_new(NULL);
  const TwLocation *where = tw_error_get_location(error);
  if (where && where->file)
    g_string_append_printf(text, "%s:", where->file);
  if (where && where->line)
    g_string_append_printf(text, "%d:%d:", where->line, MAX(where->column, 1));
  g_string_append_printf(text, "%serror: %s\n", text->len ? " " : "", error->message);
  if (where && where->line_text)
    append_caret(text, where);
  for (int i = 0; i < tw_error_count_fixes(error); i++) {
    const TwFix *fix = tw_error_get_fix(error, i);
    g_string_append_printf(text, "help: %s\n", fix->label);
    for (GStrv step = fix->steps; *step; step++)
      g_string_append_printf(text, "    %s\n", *step);
  }
  return g_string_free(text, FALSE);
}
