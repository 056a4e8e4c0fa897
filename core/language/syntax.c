/* The grammar of the top level of a file, and of schedules and `fn`s. */
#include "core/language/syntax.h"

#include "core/base/limits.h"
#include "core/language/heading.h"
#include "core/language/limits.h"
#include "core/language/syntax-hardware.h"
#include "core/language/syntax-kernel.h"

/* A step stays text: the table of steps has its grammar. */
static bool parse_step_line(TwParser *parser, void *block) {
  TwCursor *cursor = parser->cursor;
  TwScript *script = block;
  const TwToken *first = cursor->next;
  if (script->steps.count == TW_MAX_STEPS)
    return tw_fail(cursor->error, TW_ERROR_LIMIT, &first->where,
                   _("the schedule has more than the limit of %d steps."), TW_MAX_STEPS);
  for (; !tw_token_ends_statement(cursor->next) && cursor->next->where.line == first->where.line;
       cursor->next++)
    if (cursor->next->kind == TW_TOKEN_FAULT || tw_token_is(cursor->next, "{"))
      return tw_cursor_fail(cursor, _("a step or '}'"));
  const TwToken *last = cursor->next - 1;
  last -= last > first && tw_token_is(last, ",");
  size_t length = (size_t)(last->end - first->start);
  TwStepLine line = {
      memcpy(tw_arena_alloc(parser->lasting, length + 1), cursor->text + first->start, length),
      first->where};
  line.where.length = (int)g_utf8_strlen(line.text, -1);
  tw_append(parser->lasting, &script->steps, line);
  return true;
}

static bool parse_script(TwParser *parser, TwFileSyntax *file) {
  TwCursor *cursor = parser->cursor;
  TwScriptSyntax syntax = {tw_cursor_take_name(cursor, _("the name of a kernel")),
                           .heading = tw_new(cursor->arena, TwHeadingSyntax)};
  if (!syntax.kernel || !tw_parse_heading(cursor, syntax.heading))
    return false;
  syntax.script.name = tw_heading_format(parser->lasting, syntax.heading->heading);
  syntax.script.where = syntax.kernel->where;
  if (!tw_parse_block(parser, parse_step_line, &syntax.script))
    return false;
  tw_append(cursor->arena, &file->scripts, syntax);
  return true;
}

static bool parse_function(TwParser *parser, TwFileSyntax *file) {
  TwCursor *cursor = parser->cursor;
  TwFunctionSyntax *function = tw_new(cursor->arena, TwFunctionSyntax);
  tw_append(cursor->arena, &file->functions, function);
  function->name = tw_cursor_take_name(cursor, _("a name"));
  if (!function->name || !tw_cursor_expect(cursor, "("))
    return false;
  while (!tw_cursor_accept(cursor, ")")) {
    const TwToken *param = tw_cursor_take_name(cursor, _("a parameter"));
    if (param && tw_token_is(cursor->next, ":"))
      return TW_PARSER_FAIL(
          parser, cursor->next,
          _("a parameter of a fn takes the type of its argument. Write only its name."));
    if (!param || !tw_parse_separator(cursor, ")") ||
        !tw_parser_check_count(parser, function->params.count))
      return false;
    tw_append(cursor->arena, &function->params, param);
  }
  function->body = tw_cursor_expect(cursor, "=") ? tw_parse_expr(cursor) : NULL;
  return function->body != NULL;
}

static bool parse_top_level(TwParser *parser, TwFileSyntax *file) {
  static const char *const keywords[] = {"kernel", "intrinsic", "memory", "const", "schedule",
                                         "import", "fn",        "target", NULL};
  TwCursor *cursor = parser->cursor;
  if (tw_cursor_accept(cursor, "kernel"))
    return tw_parse_kernel(parser, false, file);
  if (tw_cursor_accept(cursor, "intrinsic"))
    return tw_parse_kernel(parser, true, file);
  if (tw_cursor_accept(cursor, "memory"))
    return tw_parse_memory(parser, file);
  if (tw_cursor_accept(cursor, "target"))
    return tw_parse_target(parser, file);
  if (tw_cursor_accept(cursor, "schedule"))
    return parse_script(parser, file);
  if (tw_cursor_accept(cursor, "const"))
    return tw_parse_definition_into(parser, true, &file->constants) &&
           tw_parser_end_statement(parser);
  if (tw_cursor_accept(cursor, "fn"))
    return parse_function(parser, file) && tw_parser_end_statement(parser);
  if (!tw_cursor_accept(cursor, "import"))
    return tw_parser_fail_keyword(parser, keywords, _("a definition"));
  return tw_parser_take_file_name(parser) && tw_parser_end_statement(parser);
}

bool tw_parse_file(TwCursor *cursor, TwArena *lasting, const char *path, TwFileSyntax *file) {
  TwParser parser = {cursor, lasting, path};
  for (int count = 0;; count++) {
    tw_cursor_skip_lines(cursor);
    if (cursor->next->kind == TW_TOKEN_END)
      return true;
    if (!tw_parser_check_count(&parser, count) || !parse_top_level(&parser, file))
      return false;
  }
}
