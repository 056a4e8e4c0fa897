#include "codegen/emit/writer.h"

#include "core/ir/attributes.h"

#include <stdlib.h>
#include <string.h>

enum { COLUMNS = 100, INDENT = 2, CONTINUATION = 4 };

static void add_line(TwWriter *out, int extra_indent, const char *text, size_t length) {
  size_t indent = length ? out->depth * INDENT + extra_indent : 0;
  char *line = tw_arena_alloc(out->arena, indent + length + 1);
  memset(line, ' ', indent);
  memcpy(line + indent, text, length);
  tw_append(out->arena, &out->lines, (TwLine){line, out->passage});
}

/* Breaks read best after a comma or a loose operator, and never inside a declaration. */
static int break_cost(char before) {
  const char *operators = ";,?:|&+-=<>^*/%{";
  const char *found = strchr(operators, before);
  return found ? (int)(found - operators) : 1000;
}

/* The length of the first line of `text`. */
static size_t find_break(const char *text, size_t room) {
  size_t best = 0;
  int best_cost = G_MAXINT;
  int depth = 0;
  if (strnlen(text, room + 1) <= room)
    return strlen(text);
  for (size_t i = 0; i <= room || !best; i++) {
    if (!text[i])
      return i;
    depth += (strchr("([{", text[i]) != NULL) - (strchr(")]}", text[i]) != NULL);
    if (text[i] != ' ' || i < room / 3 || strcmp(text + i, " {") == 0)
      continue;
    int cost = 20 * depth + break_cost(text[i - 1]);
    if (cost <= best_cost) {
      best = i;
      best_cost = cost;
    }
  }
  return best;
}

void tw_write(TwWriter *out, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *code = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  int extra_indent = 0;
  for (const char *rest = code; *rest; extra_indent = CONTINUATION) {
    size_t length = find_break(rest, MAX(COLUMNS - out->depth * INDENT - extra_indent, 50));
    add_line(out, extra_indent, rest, length);
    rest += length + (rest[length] == ' ');
  }
}

void tw_write_close(TwWriter *out) {
  g_assert(out->depth > 0);
  out->depth--;
  tw_write(out, "}");
}

void tw_write_gap(TwWriter *out) {
  const char *last = out->lines.count ? out->lines.at[out->lines.count - 1].text : "";
  if (*last && !g_str_has_suffix(last, "{"))
    add_line(out, 0, "", 0);
}

void tw_write_verbatim(TwWriter *out, const char *text) {
  g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
  size_t margin = G_MAXSIZE;
  int first = -1;
  int last = -2;
  for (int i = 0; lines[i]; i++) {
    if (!*g_strchomp(lines[i]))
      continue;
    margin = MIN(margin, strspn(lines[i], " \t"));
    first = first < 0 ? i : first;
    last = i;
  }
  for (int i = first; i <= last; i++) {
    const char *line = *lines[i] ? lines[i] + margin : "";
    /* Indenting a continued line could change a string. */
    bool is_continued = i > first && g_str_has_suffix(lines[i - 1], "\\");
    if (is_continued)
      tw_write_directive(out, lines[i]);
    else
      add_line(out, 0, line, strlen(line));
  }
}

void tw_write_directive(TwWriter *out, const char *text) {
  tw_append(out->arena, &out->lines, (TwLine){tw_arena_strdup(out->arena, text), out->passage});
}

void tw_write_long_directive(TwWriter *out, const char *text) {
  for (int indent = 0; *text; indent = CONTINUATION) {
    size_t length = find_break(text, COLUMNS - indent - 2);
    tw_write_directive(out, tw_arena_printf(out->arena, "%*s%.*s%s", indent, "", (int)length, text,
                                            text[length] ? " \\" : ""));
    text += length + (text[length] == ' ');
  }
}

/* Parts what would end the comment, nest one or form a trigraph, and blanks what is not visible.
 * Bytes of another encoding stay as they are. */
static char *make_comment_safe(const char *text) {
  GString *safe = g_string_new(NULL);
  gunichar previous = 0;
  for (const char *at = text; *at;) {
    gunichar next = g_utf8_get_char_validated(at, -1);
    if (!g_unichar_validate(next)) {
      g_string_append_c(safe, *at++);
      previous = 0;
      continue;
    }
    at = g_utf8_next_char(at);
    if ((previous == '*' && next == '/') || (previous == '/' && next == '*') ||
        (previous == '?' && next == '?'))
      g_string_append_c(safe, ' ');
    if (previous == '\\' && (next == '\n' || next == ' '))
      g_string_append_c(safe, '.');
    previous = next == '\n' || g_unichar_isprint(next) ? next : '_';
    g_string_append_unichar(safe, previous);
  }
  return g_string_free(safe, FALSE);
}

void tw_write_comment(TwWriter *out, const char *text) {
  g_autofree char *safe = make_comment_safe(text);
  g_auto(GStrv) lines = g_strsplit(safe, "\n", -1);
  for (int i = 0; lines[i]; i++) {
    g_autofree char *line = g_strconcat(i ? " *" : "/*", *lines[i] ? " " : "", lines[i],
                                        lines[i + 1] ? "" : " */", NULL);
    add_line(out, 0, line, strlen(line));
  }
}

void tw_write_all(TwWriter *out, const TwWriter *other) {
  for (int i = 0; i < other->lines.count; i++)
    tw_append(out->arena, &out->lines, other->lines.at[i]);
}

void tw_write_part(TwWriter *out, const TwWriter *part) {
  if (part->lines.count)
    tw_write_gap(out);
  tw_write_all(out, part);
}

void tw_write_paragraph(TwWriter *out, const char *text) {
  tw_write_gap(out);
  tw_write_verbatim(out, text);
}

static int compare_strings(const void *a, const void *b) {
  return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void tw_write_includes(TwWriter *out, TwStrings headers) {
  tw_append(out->arena, &headers, "stdint.h");
  headers = tw_list_copy(out->arena, headers);
  qsort(headers.at, headers.count, sizeof *headers.at, compare_strings);
  tw_write_gap(out);
  for (int i = 0; i < headers.count; i++)
    if (!g_str_equal(headers.at[i], "omp.h"))
      tw_write(out, "#include <%s>", headers.at[i]);
  if (tw_strings_contain(headers, "omp.h"))
    tw_write_verbatim(out, "#ifdef _OPENMP\n#include <omp.h>\n#endif");
}

const char *tw_writer_get_text(const TwWriter *out, TwArena *arena) {
  g_autoptr(GString) text = g_string_new(NULL);
  for (int i = 0; i < out->lines.count; i++)
    g_string_append_c(g_string_append(text, out->lines.at[i].text), '\n');
  return tw_arena_strdup(arena, text->str);
}

const char *tw_join(TwArena *arena, TwStrings items, const char *separator) {
  tw_append(arena, &items, NULL);
  return tw_arena_adopt(arena, g_strjoinv(separator, (char **)items.at), g_free);
}

const char *tw_join_params(TwArena *arena, TwStrings params) {
  return params.count ? tw_join(arena, params, ", ") : "void";
}
