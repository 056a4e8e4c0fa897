#include "core/language/heading.h"

#include "core/ir/attributes.h"
#include "core/language/limits.h"

#define FAIL(cursor, token, ...)                                                                   \
  tw_fail((cursor)->error, TW_ERROR_INPUT, &(token)->where, __VA_ARGS__)

static bool parse_name(TwCursor *cursor, TwHeading *heading) {
  const TwToken *name = tw_cursor_take_name(cursor, _("a name"));
  if (name && tw_token_is(name, "none"))
    return FAIL(cursor, name, _("'none' is the schedule of no steps. Choose another name."));
  if (name)
    heading->name = name->text;
  return name != NULL;
}

/* Any list may end in a comma. */
static bool ends_targets(const TwToken *token) {
  return token->kind != TW_TOKEN_NAME || tw_token_is(token, "when");
}

static bool parse_targets(TwCursor *cursor, TwHeadingSyntax *syntax) {
  TwStrings *targets = &syntax->heading.targets;
  do {
    if (ends_targets(cursor->next))
      return tw_cursor_fail(cursor, _("a target"));
    const TwToken *target = cursor->next++;
    if (tw_strings_contain(*targets, target->text))
      return FAIL(cursor, target, _("'%s' is given twice."), target->text);
    if (targets->count == TW_MAX_DEFINITIONS)
      return tw_fail(cursor->error, TW_ERROR_LIMIT, &target->where,
                     _("there are more than the limit of %d items here."), TW_MAX_DEFINITIONS);
    tw_append(cursor->arena, targets, target->text);
    tw_append(cursor->arena, &syntax->targets, target);
  } while (tw_cursor_accept(cursor, ",") && !ends_targets(cursor->next));
  return true;
}

/* The text is put on one line, with one space wherever it had any. */
static bool parse_condition(TwCursor *cursor, TwHeadingSyntax *syntax) {
  const TwToken *first = cursor->next;
  syntax->condition = tw_parse_expr(cursor);
  if (!syntax->condition)
    return false;
  g_autoptr(GString) text = g_string_new(NULL);
  for (const TwToken *token = first; token < cursor->next; token++)
    g_string_append_printf(text, "%s%s", token > first && token[-1].end < token->start ? " " : "",
                           token->text);
  syntax->heading.condition = tw_arena_strdup(cursor->arena, text->str);
  return !tw_token_is(cursor->next, ",") ||
         FAIL(cursor, cursor->next, _("a schedule has one condition. Join its parts with 'and'."));
}

static bool parse_clauses(TwCursor *cursor, TwHeadingSyntax *syntax) {
  for (bool is_sound = true; is_sound;) {
    if (syntax->targets.count == 0 && tw_cursor_accept(cursor, "for"))
      is_sound = parse_targets(cursor, syntax);
    else if (!syntax->condition && tw_cursor_accept(cursor, "when"))
      is_sound = parse_condition(cursor, syntax);
    else
      return true;
  }
  return false;
}

bool tw_parse_heading(TwCursor *cursor, TwHeadingSyntax *syntax) {
  *syntax = (TwHeadingSyntax){.heading.name = TW_DEFAULT_SCHEDULE};
  return (!tw_cursor_accept(cursor, "as") || parse_name(cursor, &syntax->heading)) &&
         parse_clauses(cursor, syntax);
}

static TwCursor start_reading(TwArena *arena, const char *text, GError **error) {
  text = tw_arena_strdup(arena, text);
  return (TwCursor){arena, text, tw_tokenize(arena, arena, text, NULL), .error = error};
}

static bool finish_reading(TwCursor *cursor) {
  tw_cursor_skip_lines(cursor);
  return cursor->next->kind == TW_TOKEN_END || tw_cursor_fail(cursor, _("the end of the line"));
}

bool tw_heading_parse(TwArena *arena, const char *text, TwHeading *heading, GError **error) {
  TwCursor cursor = start_reading(arena, text, error);
  TwHeadingSyntax syntax = {0};
  if (!parse_name(&cursor, &syntax.heading) || !parse_clauses(&cursor, &syntax) ||
      !finish_reading(&cursor))
    return false;
  *heading = syntax.heading;
  return true;
}

TwHeading tw_heading_read(TwArena *arena, const char *full_name) {
  TwHeading heading = {.name = full_name};
  if (strchr(full_name, ' '))
    tw_heading_parse(arena, full_name, &heading, NULL);
  return heading;
}

const char *tw_heading_format(TwArena *arena, TwHeading heading) {
  g_autoptr(GString) text = g_string_new(heading.name);
  for (int i = 0; i < heading.targets.count; i++)
    g_string_append_printf(text, "%s%s", i == 0 ? " for " : ", ", heading.targets.at[i]);
  if (heading.condition)
    g_string_append_printf(text, " when %s", heading.condition);
  return tw_arena_strdup(arena, text->str);
}

TwSyntaxNode *tw_parse_condition(TwArena *arena, const char *text, GError **error) {
  TwCursor cursor = start_reading(arena, text, error);
  TwHeadingSyntax syntax = {0};
  return parse_condition(&cursor, &syntax) && finish_reading(&cursor) ? syntax.condition : NULL;
}

bool tw_heading_suits(TwHeading heading, const char *target) {
  return heading.targets.count == 0 || tw_strings_contain(heading.targets, target);
}

TwInts tw_list_suiting(TwArena *arena, TwStrings full_names, const char *name, const char *target) {
  TwInts positions = {0};
  TwStrings conditions = {0};
  int fallback = -1;
  for (int i = full_names.count - 1; i >= 0; i--) {
    TwHeading heading = tw_heading_read(arena, full_names.at[i]);
    if (!tw_heading_suits(heading, target) || (name && !g_str_equal(heading.name, name)))
      continue;
    if (!heading.condition) {
      fallback = MAX(fallback, i);
    } else if (!tw_strings_contain(conditions, heading.condition)) {
      /* Of two with the same condition, the earlier would never run. */
      tw_append(arena, &conditions, heading.condition);
      tw_append(arena, &positions, i);
    }
  }
  if (fallback >= 0)
    tw_append(arena, &positions, fallback);
  return positions;
}
