#include "core/language/syntax-kernel.h"

#include "core/language/syntax-hardware.h"

enum { LONGEST_PITCH = 1 << 16 };

static bool parse_type(TwParser *parser, TwDeclaration *declared) {
  TwCursor *cursor = parser->cursor;
  const TwToken *token = cursor->next;
  if (tw_cursor_accept(cursor, "size")) {
    declared->type = TW_INDEX;
    return true;
  }
  if (token->kind != TW_TOKEN_NAME || !tw_type_from_name(token->text, &declared->type)) {
    const char *ours = tw_translate_type_name(token->text);
    if (ours && token->kind == TW_TOKEN_NAME)
      return TW_PARSER_FAIL(parser, token, _("there is no type '%s'. Write %s instead."),
                            token->text, ours);
    const char *types[TW_TYPE_COUNT + 1] = {0};
    for (int i = 0; i < TW_TYPE_COUNT; i++)
      types[i] = i == TW_INDEX ? "size" : tw_type_name(i);
    return tw_parser_fail_keyword(parser, types, _("a type"));
  }
  cursor->next++;
  declared->is_tensor = tw_cursor_accept(cursor, "[");
  return !declared->is_tensor || tw_parse_exprs(cursor, "]", &declared->shape);
}

static const TwDefinition *parse_definition(TwParser *parser, bool is_constant) {
  TwCursor *cursor = parser->cursor;
  TwDefinition *definition = tw_new(cursor->arena, TwDefinition);
  definition->is_constant = is_constant;
  definition->declared.name = tw_cursor_take_name(cursor, _("a name"));
  if (!definition->declared.name)
    return NULL;
  definition->has_axes = tw_cursor_accept(cursor, "[");
  definition->has_type = !definition->has_axes && tw_cursor_accept(cursor, ":");
  if ((definition->has_axes && !tw_parse_axes(cursor, "]", &definition->axes)) ||
      (definition->has_type && !parse_type(parser, &definition->declared)) ||
      !tw_cursor_expect(cursor, "="))
    return NULL;
  if (is_constant && !definition->has_axes && tw_token_is(cursor->next, "load") &&
      cursor->next[1].kind != TW_TOKEN_SYMBOL && !tw_token_ends_statement(cursor->next + 1)) {
    cursor->next++;
    definition->file = tw_parser_take_file_name(parser);
  } else {
    definition->value = tw_parse_expr(cursor);
  }
  return definition->file || definition->value ? definition : NULL;
}

bool tw_parse_definition_into(TwParser *parser, bool is_constant, TwDefinitions *definitions) {
  const TwDefinition *definition = parse_definition(parser, is_constant);
  if (definition)
    tw_append(parser->cursor->arena, definitions, definition);
  return definition && tw_parser_check_count(parser, definitions->count);
}

static bool parse_samples(TwParser *parser, TwKernelSyntax *kernel) {
  do {
    TwSample sample = {.name = tw_cursor_take_name(parser->cursor, _("a size"))};
    if (!sample.name || !tw_cursor_expect(parser->cursor, "=") ||
        !tw_parse_count(parser, &sample.value))
      return false;
    tw_append(parser->cursor->arena, &kernel->samples, sample);
  } while (tw_parser_has_more(parser));
  return true;
}

static bool parse_assumptions(TwParser *parser, TwKernelSyntax *kernel) {
  do {
    TwSyntaxNode *assumption = tw_parse_expr(parser->cursor);
    if (!assumption || !tw_parser_check_count(parser, kernel->assumptions.count))
      return false;
    tw_append(parser->cursor->arena, &kernel->assumptions, assumption);
  } while (tw_parser_has_more(parser));
  return true;
}

static bool parse_attr_value(TwParser *parser, TwAttr *attr) {
  TwCursor *cursor = parser->cursor;
  attr->is_text = cursor->next->kind == TW_TOKEN_STRING;
  if (attr->is_text) {
    attr->value = tw_arena_strdup(parser->lasting, cursor->next++->text);
    return true;
  }
  const TwSyntaxNode *value = tw_parse_expr(cursor);
  if (!value)
    return false;
  if (!tw_syntax_is_number(value) && value->kind != TW_SYNTAX_BOOL)
    return TW_PARSER_FAIL(parser, value->token,
                          _("an attribute is a number, true, false, or text in quotes."));
  attr->value =
      tw_arena_printf(parser->lasting, "%s%s", value->is_negative ? "-" : "", value->token->text);
  return true;
}

static bool parse_attrs(TwParser *parser, TwKernelSyntax *kernel) {
  do {
    const TwToken *name = tw_cursor_take_name(parser->cursor, _("the attribute's name"));
    TwAttr attr = {0};
    if (!name || !tw_cursor_expect(parser->cursor, "=") || !parse_attr_value(parser, &attr) ||
        !tw_parser_check_count(parser, kernel->attrs.count))
      return false;
    for (int i = 0; i < kernel->attrs.count; i++)
      if (g_str_equal(kernel->attrs.at[i].name, name->text))
        return TW_PARSER_FAIL(parser, name, _("'%s' is given twice."), name->text);
    attr.name = tw_arena_strdup(parser->lasting, name->text);
    tw_append(parser->lasting, &kernel->attrs, attr);
  } while (tw_parser_has_more(parser));
  return true;
}

static bool parse_pitch(TwParser *parser, int *pitch) {
  const TwToken *token = parser->cursor->next;
  int64_t elements = 0;
  if (!tw_parse_count(parser, &elements))
    return false;
  if (elements < 1 || elements > LONGEST_PITCH)
    return TW_PARSER_FAIL(parser, token, _("a pitch is from 1 to the limit of %d elements."),
                          LONGEST_PITCH);
  *pitch = (int)elements;
  return true;
}

static bool parse_demands(TwParser *parser, TwKernelSyntax *kernel) {
  TwCursor *cursor = parser->cursor;
  const TwToken *keyword = cursor->next - 1;
  do {
    const char *wanted = kernel->is_intrinsic ? _("an operand") : _("an input or an output");
    TwDemandSyntax demand = {.operand = tw_cursor_take_name(cursor, wanted),
                             .is_strided = tw_token_is(keyword, "strided")};
    if (!demand.operand || !tw_parser_check_count(parser, kernel->demands.count) ||
        (tw_token_is(keyword, "align") && !tw_parse_alignment(parser, &demand.align)) ||
        (tw_token_is(keyword, "pitch") && !parse_pitch(parser, &demand.pitch)))
      return false;
    if (tw_token_is(keyword, "scope")) {
      demand.memory = tw_cursor_take_name(cursor, _("a memory"));
      if (!demand.memory)
        return false;
    }
    tw_append(cursor->arena, &kernel->demands, demand);
  } while (tw_parser_has_more(parser));
  return true;
}

static bool parse_kernel_clause(TwParser *parser, TwKernelSyntax *kernel) {
  static const char *const keywords[] = {"align",  "scope", "impl",  "strided", "sample",
                                         "assume", "attr",  "const", "pitch",   NULL};
  static const char *const of_kernel[] = {"view", "strided", "sample", "assume",
                                          "attr", "const",   NULL};
  TwCursor *cursor = parser->cursor;
  const TwToken *first = cursor->next;
  if (first->kind == TW_TOKEN_NAME && tw_token_is(first + 1, "["))
    return tw_parse_definition_into(parser, false, &kernel->definitions);
  if (first->kind == TW_TOKEN_NAME && tw_token_is(first + 1, "="))
    return TW_PARSER_FAIL(parser, first,
                          _("a stage needs its axes, as in %s[i < N] = …, or %s[] = … for rank 0."),
                          first->text, first->text);
  if (tw_token_is(first, "fn") && first[1].kind == TW_TOKEN_NAME)
    return TW_PARSER_FAIL(parser, first,
                          _("a fn stands at the top of the file. Move it out of this block."));
  if (tw_cursor_accept(cursor, "const"))
    return tw_parse_definition_into(parser, true, &kernel->definitions);
  if (tw_cursor_accept(cursor, "sample"))
    return parse_samples(parser, kernel);
  if (tw_cursor_accept(cursor, "assume"))
    return parse_assumptions(parser, kernel);
  if (tw_cursor_accept(cursor, "attr"))
    return parse_attrs(parser, kernel);
  if (first->kind == TW_TOKEN_NAME && first[1].kind == TW_TOKEN_FAULT)
    cursor->next++;
  if (!kernel->is_intrinsic &&
      (tw_cursor_accept(cursor, "view") || tw_cursor_accept(cursor, "strided")))
    return parse_demands(parser, kernel);
  if (!kernel->is_intrinsic)
    return tw_parser_fail_keyword(parser, of_kernel, _("a stage or a statement of a kernel"));
  if (tw_cursor_accept(cursor, "impl"))
    return tw_parse_impl(parser, kernel);
  if (tw_cursor_accept(cursor, "strided") || tw_cursor_accept(cursor, "align") ||
      tw_cursor_accept(cursor, "scope") || tw_cursor_accept(cursor, "pitch"))
    return parse_demands(parser, kernel);
  return tw_parser_fail_keyword(parser, keywords, _("a stage or a statement of an intrinsic"));
}

static bool parse_kernel_statement(TwParser *parser, void *block) {
  bool is_block = tw_token_is(parser->cursor->next, "impl");
  return parse_kernel_clause(parser, block) && (is_block || tw_parser_end_statement(parser));
}

static bool parse_params(TwParser *parser, TwKernelSyntax *kernel) {
  TwCursor *cursor = parser->cursor;
  if (!tw_cursor_expect(cursor, "("))
    return false;
  while (!tw_cursor_accept(cursor, ")")) {
    TwDeclaration param = {.name = tw_cursor_take_name(cursor, _("a parameter"))};
    if (!param.name || !tw_cursor_expect(cursor, ":") || !parse_type(parser, &param) ||
        !tw_parse_separator(cursor, ")") || !tw_parser_check_count(parser, kernel->params.count))
      return false;
    tw_append(cursor->arena, &kernel->params, param);
  }
  return true;
}

static bool parse_outputs(TwParser *parser, TwKernelSyntax *kernel) {
  TwCursor *cursor = parser->cursor;
  tw_cursor_skip_lines(cursor);
  if (!tw_cursor_accept(cursor, "->"))
    return tw_cursor_fail(cursor, _("'->' and the names of the outputs"));
  bool has_comma;
  do {
    const TwToken *name = tw_cursor_take_name(cursor, _("the name of an output"));
    if (!name || !tw_parser_check_count(parser, kernel->outputs.count))
      return false;
    tw_append(cursor->arena, &kernel->outputs, name);
    const TwToken *home = NULL;
    if (tw_cursor_accept(cursor, "in") &&
        !(home = tw_cursor_take_name(cursor, _("the input in which it is stored"))))
      return false;
    tw_append(cursor->arena, &kernel->homes, home);
    has_comma = tw_cursor_accept(cursor, ",");
    tw_cursor_skip_lines(cursor);
  } while (has_comma && !tw_token_is(cursor->next, "{"));
  return true;
}

bool tw_parse_kernel(TwParser *parser, bool is_intrinsic, TwFileSyntax *file) {
  TwKernelSyntax *kernel = tw_new(parser->cursor->arena, TwKernelSyntax);
  tw_append(parser->cursor->arena, &file->kernels, kernel);
  kernel->is_intrinsic = is_intrinsic;
  kernel->name = tw_cursor_take_name(parser->cursor, _("a name"));
  return kernel->name && parse_params(parser, kernel) && parse_outputs(parser, kernel) &&
         tw_parse_block(parser, parse_kernel_statement, kernel);
}
