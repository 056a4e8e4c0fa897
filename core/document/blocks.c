#include "core/document/blocks.h"

#include "core/base/limits.h"
#include "core/document/entries.h"
#include "core/language/lexer.h"
#include "core/language/limits.h"

#define OFF_MARK "# off: "
#define ENTRY_MARK "# entry: "
#define ENTRY_END_MARK "# end of entry"

static const char *copy_trimmed(TwArena *arena, const char *from, const char *to) {
  size_t length = (size_t)(to - from);
  return g_strstrip(memcpy(tw_arena_alloc(arena, length + 1), from, length));
}

static const char *find_comment(const char *line) {
  bool is_quoted = false;
  for (; *line && (is_quoted || *line != '#'); line++)
    is_quoted ^= *line == '"';
  return line;
}

static void add_note_line(GString *note, const char *line) {
  if (note->len)
    g_string_append_c(note, '\n');
  g_string_append(note, line);
}

static const char *take_note(TwArena *arena, GString *note) {
  const char *text = note->len ? tw_arena_strdup(arena, note->str) : NULL;
  g_string_truncate(note, 0);
  return text;
}

/* `where` is the place of the line's first character. The text is empty if there is no step. */
static TwListedStep read_step(TwArena *arena, const char *line, TwLocation where) {
  const char *start = line + strspn(line, " \t");
  TwListedStep step = {.is_off = g_str_has_prefix(start, OFF_MARK), .where = where};
  if (step.is_off)
    start += strlen(OFF_MARK) + strspn(start + strlen(OFF_MARK), " \t");
  const char *comment = find_comment(start);
  const char *end = comment;
  while (end > start && (g_ascii_isspace(end[-1]) || end[-1] == ','))
    end--;
  step.text = tw_arena_adopt(
      arena, g_utf8_make_valid(copy_trimmed(arena, start, end > start ? end : comment), -1),
      g_free);
  if (!*step.text)
    return step;
  step.comment = *comment ? copy_trimmed(arena, comment, comment + strlen(comment)) : NULL;
  step.where.length = (int)g_utf8_strlen(step.text, -1);
  if (where.line == 0) {
    step.where.line_text = step.text;
    step.where.column = 1;
  } else {
    step.where.line_text = where.line_text ? where.line_text : tw_arena_strdup(arena, line);
    step.where.column += (int)(start - line);
  }
  return step;
}

/* The steps from `rest`, the lines after an entry's mark, to its end. It is 0 if another mark comes
 * first, or no end at all; the mark is then a comment like any other. */
static int count_entry_steps(const char *rest) {
  g_autoptr(TwArena) arena = tw_arena_new();
  for (int count = 0; rest && *rest; rest += *rest == '\n') {
    const char *start = rest;
    rest += strcspn(rest, "\n");
    const char *line = copy_trimmed(arena, start, rest);
    if (g_str_has_prefix(line, ENTRY_MARK))
      break;
    if (g_str_equal(line, ENTRY_END_MARK))
      return count;
    count += *read_step(arena, line, (TwLocation){0}).text != 0;
  }
  return 0;
}

void tw_read_step_lines(TwArena *arena, const char *lines, TwLocation where,
                        TwNamedSchedule *schedule) {
  g_autofree char *rest = g_strdup(lines);
  g_autoptr(GString) note = g_string_new(NULL);
  TwEntry entry = {0}; /* that has begun */
  for (char *next = rest, *line; (line = strsep(&next, "\n"));) {
    TwListedStep step = *line ? read_step(arena, line, where) : (TwListedStep){.text = ""};
    int count = g_str_has_prefix(g_strstrip(line), ENTRY_MARK) ? count_entry_steps(next) : 0;
    if (*step.text) {
      step.note = take_note(arena, note);
      tw_append(arena, &schedule->steps, step);
    } else if (count > 1) {
      entry = (TwEntry){schedule->steps.count, count, .title = line + strlen(ENTRY_MARK)};
    } else if (entry.count && g_str_equal(line, ENTRY_END_MARK)) {
      tw_join_steps(schedule->steps, entry.first, entry.count, entry.title);
      entry.count = 0;
    } else if (*line) {
      add_note_line(note, line);
    }
    where = (TwLocation){where.file, .line = where.line ? where.line + 1 : 0, .column = 1};
  }
  tw_settle_entries(arena, schedule->steps, (TwListedSteps){0});
  schedule->end_note = take_note(arena, note);
}

static bool is_name(const TwToken *token) {
  return token->kind == TW_TOKEN_NAME && tw_is_name(token->text);
}

/* The opening brace, if a block starts at `token`. */
static const TwToken *match_heading(TwArena *arena, const char *text, const TwToken *token,
                                    TwHeadingSyntax *heading) {
  if (!tw_token_is(token, "schedule") || !is_name(token + 1))
    return NULL;
  TwCursor cursor = {arena, text, .next = token + 2};
  if (!tw_parse_heading(&cursor, heading))
    return NULL;
  token = cursor.next;
  while (token->kind == TW_TOKEN_LINE_END)
    token++;
  return tw_token_is(token, "{") ? token : NULL;
}

static const TwToken *find_close(const TwToken *open) {
  const TwToken *token = open + 1;
  int lines = 0;
  for (; token->kind != TW_TOKEN_END && !tw_token_is(token, "{") && !tw_token_is(token, "}");
       token++)
    lines += token[-1].where.line != token->where.line && token->kind != TW_TOKEN_LINE_END;
  return tw_token_is(token, "}") && lines <= TW_MAX_STEPS ? token : NULL;
}

static const char *find_line_start(const char *at, const char *limit) {
  while (at > limit && at[-1] != '\n')
    at--;
  return at;
}

/* The start of the comment lines right above `heading`, none of which is before `limit`. */
static const char *find_note(const char *heading, const char *limit) {
  const char *start = find_line_start(heading, limit);
  if (start + strspn(start, " \t") != heading)
    return heading;
  while (start > limit) {
    const char *above = find_line_start(start - 1, limit);
    if (above[strspn(above, " \t")] != '#')
      break;
    start = above;
  }
  return start;
}

static const char *read_note(TwArena *arena, const char *from, const char *to) {
  TwNamedSchedule comments = {0};
  g_autofree char *lines = g_strndup(from, (size_t)(to - from));
  tw_read_step_lines(arena, lines, (TwLocation){0}, &comments);
  return comments.steps.count ? copy_trimmed(arena, from, to) : comments.end_note;
}

const char *tw_cut_blocks(TwArena *arena, const char *text, const char *file,
                          const TwProgram *program, TwNamedSchedules *schedules) {
  g_autoptr(TwArena) scratch = tw_arena_new();
  g_autoptr(GString) kept = g_string_new(NULL);
  const char *rest = text, *after_code = text;
  for (const TwToken *token = tw_tokenize(scratch, scratch, text, file);
       token->kind != TW_TOKEN_END && schedules->count < TW_MAX_DEFINITIONS; token++) {
    TwHeadingSyntax syntax;
    const TwToken *open = match_heading(scratch, text, token, &syntax);
    const TwToken *close = open ? find_close(open) : NULL;
    if (close && (!program || tw_program_find_kernel(program, token[1].text, NULL))) {
      const char *heading = text + token->start, *start = find_note(heading, MAX(rest, after_code));
      TwNamedSchedule schedule = {tw_arena_strdup(arena, token[1].text),
                                  tw_heading_format(arena, syntax.heading),
                                  .note = read_note(arena, start, heading)};
      g_autofree char *inside = g_strndup(text + open->end, (size_t)(close->start - open->end));
      tw_read_step_lines(arena, inside,
                         (TwLocation){file, tw_arena_strdup(arena, open->where.line_text),
                                      open->where.line, .column = open->where.column + 1},
                         &schedule);
      tw_append(arena, schedules, schedule);
      g_string_append_len(kept, rest, start - rest);
      rest = text + close->end;
      if (kept->len == 0 || kept->str[kept->len - 1] == '\n')
        rest += strspn(rest, " \t\n");
      token = close;
    }
    /* A comment at the end of a line of code belongs to that line. */
    if (token->kind != TW_TOKEN_LINE_END)
      after_code = text + token->end;
    else if (after_code > text && after_code[-1] != '\n')
      after_code = text + token->end;
  }
  if (rest == text)
    return tw_arena_strdup(arena, text);
  g_strchomp(g_string_append(kept, rest)->str);
  return *kept->str ? tw_arena_printf(arena, "%s\n", kept->str) : "";
}

static void list_note(TwArena *arena, const char *note, TwStrings *lines) {
  g_auto(GStrv) parts = g_strsplit(note ? note : "", "\n", -1);
  for (int i = 0; parts[i]; i++)
    tw_append(arena, lines, tw_arena_strdup(arena, parts[i]));
}

TwStrings tw_list_step_lines(TwArena *arena, const TwNamedSchedule *schedule, bool marks_entries) {
  TwStrings lines = {0};
  for (int i = 0; i < schedule->steps.count; i++) {
    const TwListedStep *step = &schedule->steps.at[i];
    bool is_marked = marks_entries && step->entry;
    list_note(arena, step->note, &lines);
    if (is_marked && (i == 0 || step[-1].entry != step->entry))
      tw_append(arena, &lines, tw_arena_printf(arena, ENTRY_MARK "%s", step->title));
    tw_append(arena, &lines,
              tw_arena_printf(arena, "%s%s%s%s", step->is_off ? OFF_MARK : "", step->text,
                              step->comment ? "  " : "", step->comment ? step->comment : ""));
    if (is_marked && (i + 1 == schedule->steps.count || step[1].entry != step->entry))
      tw_append(arena, &lines, ENTRY_END_MARK);
  }
  list_note(arena, schedule->end_note, &lines);
  return lines;
}

void tw_print_block(GString *out, const TwNamedSchedule *schedule, const char *prefix) {
  g_autoptr(TwArena) arena = tw_arena_new();
  TwStrings note = {0}, lines = tw_list_step_lines(arena, schedule, true);
  list_note(arena, schedule->note, &note);
  for (int i = 0; i < note.count; i++)
    g_string_append_printf(out, "%s%s%s\n", prefix,
                           note.at[i][strspn(note.at[i], " \t")] == '#' ? "" : "# ", note.at[i]);
  bool is_named = !g_str_equal(tw_heading_read(arena, schedule->name).name, TW_DEFAULT_SCHEDULE);
  g_string_append_printf(out, "%sschedule %s%s%s {\n", prefix, schedule->kernel,
                         is_named ? " as " : "",
                         schedule->name + (is_named ? 0 : strlen(TW_DEFAULT_SCHEDULE)));
  for (int i = 0; i < lines.count; i++)
    g_string_append_printf(out, "%s  %s\n", prefix, lines.at[i]);
  g_string_append_printf(out, "%s}\n", prefix);
}
