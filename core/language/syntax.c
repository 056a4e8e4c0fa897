/* The grammar of a file: its blocks and their statements. */
#include "core/language/syntax.h"

#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/language/heading.h"
#include "core/language/limits.h"

typedef struct {
  TwCursor *cursor;
  TwArena *lasting;
  const char *path;
} Parser;

/* Reads one statement into `block`. */
typedef bool (*StatementParser)(Parser *parser, void *block);

#define FAIL(parser, token, ...)                                                                   \
  tw_fail((parser)->cursor->error, TW_ERROR_INPUT, &(token)->where, __VA_ARGS__)

static bool check_count(Parser *parser, int count) {
  return count < TW_MAX_DEFINITIONS ||
         tw_fail(parser->cursor->error, TW_ERROR_LIMIT, &parser->cursor->next->where,
                 _("there are more than the limit of %d items here."), TW_MAX_DEFINITIONS);
}

static bool is_statement_end(const TwToken *token) {
  return token->kind == TW_TOKEN_LINE_END || token->kind == TW_TOKEN_END || tw_token_is(token, "}");
}

static bool end_statement(Parser *parser) {
  tw_cursor_accept(parser->cursor, ",");
  return is_statement_end(parser->cursor->next) ||
         tw_cursor_fail(parser->cursor, _("the end of the line"));
}

/* In a list that the end of the statement closes. */
static bool has_more(Parser *parser) {
  return tw_cursor_accept(parser->cursor, ",") && !is_statement_end(parser->cursor->next);
}

static bool parse_block(Parser *parser, StatementParser parse_statement, void *block) {
  TwCursor *cursor = parser->cursor;
  tw_cursor_skip_lines(cursor);
  const TwToken *open = cursor->next;
  if (!tw_cursor_expect(cursor, "{"))
    return false;
  for (;;) {
    tw_cursor_skip_lines(cursor);
    if (tw_cursor_accept(cursor, "}"))
      return true;
    if (cursor->next->kind == TW_TOKEN_END)
      return FAIL(parser, open, _("this block is never closed. End it with '}'."));
    if (!parse_statement(parser, block))
      return false;
  }
}

/* Fails at a token that is none of `keywords`, a list that ends in NULL. */
static bool fail_keyword(Parser *parser, const char *const *keywords, const char *wanted) {
  const TwToken *token = parser->cursor->next;
  if (token->kind != TW_TOKEN_NAME)
    return tw_cursor_fail(parser->cursor, wanted);
  TwStrings known = {.at = (const char **)keywords, .count = (int)g_strv_length((GStrv)keywords)};
  g_autofree char *nearest = tw_suggest_names(token->text, known);
  return FAIL(parser, token, _("expected %s, but found '%s'.%s"), wanted, token->text, nearest);
}

static bool parse_count(Parser *parser, int64_t *count) {
  TwCursor *cursor = parser->cursor;
  uint64_t value;
  if (cursor->next->kind != TW_TOKEN_NUMBER || !tw_read_integer(cursor->next->text, &value) ||
      value > INT64_MAX)
    return tw_cursor_fail(cursor, _("a whole number, 0 or more, that fits i64"));
  cursor->next++;
  *count = (int64_t)value;
  return true;
}

static bool parse_alignment(Parser *parser, int *align) {
  const TwToken *token = parser->cursor->next;
  int64_t bytes = 0;
  if (!parse_count(parser, &bytes))
    return false;
  if (bytes < 1 || bytes > TW_MAX_ALIGNMENT || (bytes & (bytes - 1)))
    return FAIL(parser, token, _("an alignment is a power of two, up to the limit of %d bytes."),
                TW_MAX_ALIGNMENT);
  *align = (int)bytes;
  return true;
}

/* After its keyword. */
static bool parse_c_text(Parser *parser, const char **text) {
  const TwToken *keyword = parser->cursor->next - 1;
  if (*text)
    return FAIL(parser, keyword, _("'%s' is given twice."), keyword->text);
  const TwToken *string =
      tw_cursor_take(parser->cursor, TW_TOKEN_STRING, _("C text between \"\"\" and \"\"\""));
  if (string)
    *text = tw_arena_strdup(parser->lasting, string->text);
  return string != NULL;
}

static const TwToken *take_file_name(Parser *parser) {
  return tw_cursor_take(parser->cursor, TW_TOKEN_STRING, _("a file name in quotes"));
}

static bool parse_type(Parser *parser, TwDeclaration *declared) {
  TwCursor *cursor = parser->cursor;
  const TwToken *token = cursor->next;
  if (tw_cursor_accept(cursor, "size")) {
    declared->type = TW_INDEX;
    return true;
  }
  if (token->kind != TW_TOKEN_NAME || !tw_type_from_name(token->text, &declared->type)) {
    const char *ours = tw_translate_type_name(token->text);
    if (ours && token->kind == TW_TOKEN_NAME)
      return FAIL(parser, token, _("there is no type '%s'. Write %s instead."), token->text, ours);
    const char *types[TW_TYPE_COUNT + 1] = {0};
    for (int i = 0; i < TW_TYPE_COUNT; i++)
      types[i] = i == TW_INDEX ? "size" : tw_type_name(i);
    return fail_keyword(parser, types, _("a type"));
  }
  cursor->next++;
  declared->is_tensor = tw_cursor_accept(cursor, "[");
  return !declared->is_tensor || tw_parse_exprs(cursor, "]", &declared->shape);
}

static const TwDefinition *parse_definition(Parser *parser, bool is_constant) {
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
      cursor->next[1].kind != TW_TOKEN_SYMBOL && !is_statement_end(cursor->next + 1)) {
    cursor->next++;
    definition->file = take_file_name(parser);
  } else {
    definition->value = tw_parse_expr(cursor);
  }
  return definition->file || definition->value ? definition : NULL;
}

static bool add_definition(Parser *parser, bool is_constant, TwDefinitions *definitions) {
  const TwDefinition *definition = parse_definition(parser, is_constant);
  if (definition)
    tw_append(parser->cursor->arena, definitions, definition);
  return definition && check_count(parser, definitions->count);
}

static bool parse_samples(Parser *parser, TwKernelSyntax *kernel) {
  do {
    TwSample sample = {.name = tw_cursor_take_name(parser->cursor, _("a size"))};
    if (!sample.name || !tw_cursor_expect(parser->cursor, "=") ||
        !parse_count(parser, &sample.value))
      return false;
    tw_append(parser->cursor->arena, &kernel->samples, sample);
  } while (has_more(parser));
  return true;
}

static bool parse_assumptions(Parser *parser, TwKernelSyntax *kernel) {
  do {
    TwSyntaxNode *assumption = tw_parse_expr(parser->cursor);
    if (!assumption || !check_count(parser, kernel->assumptions.count))
      return false;
    tw_append(parser->cursor->arena, &kernel->assumptions, assumption);
  } while (has_more(parser));
  return true;
}

static bool parse_attr_value(Parser *parser, TwAttr *attr) {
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
    return FAIL(parser, value->token,
                _("an attribute is a number, true, false, or text in quotes."));
  attr->value =
      tw_arena_printf(parser->lasting, "%s%s", value->is_negative ? "-" : "", value->token->text);
  return true;
}

static bool parse_attrs(Parser *parser, TwKernelSyntax *kernel) {
  do {
    const TwToken *name = tw_cursor_take_name(parser->cursor, _("the attribute's name"));
    TwAttr attr = {0};
    if (!name || !tw_cursor_expect(parser->cursor, "=") || !parse_attr_value(parser, &attr) ||
        !check_count(parser, kernel->attrs.count))
      return false;
    for (int i = 0; i < kernel->attrs.count; i++)
      if (g_str_equal(kernel->attrs.at[i].name, name->text))
        return FAIL(parser, name, _("'%s' is given twice."), name->text);
    attr.name = tw_arena_strdup(parser->lasting, name->text);
    tw_append(parser->lasting, &kernel->attrs, attr);
  } while (has_more(parser));
  return true;
}

static bool parse_demands(Parser *parser, TwKernelSyntax *kernel) {
  TwCursor *cursor = parser->cursor;
  const TwToken *keyword = cursor->next - 1;
  do {
    const char *wanted = kernel->is_intrinsic ? _("an operand") : _("an input or an output");
    TwDemandSyntax demand = {.operand = tw_cursor_take_name(cursor, wanted),
                             .is_strided = tw_token_is(keyword, "strided")};
    if (!demand.operand || !check_count(parser, kernel->demands.count) ||
        (tw_token_is(keyword, "align") && !parse_alignment(parser, &demand.align)))
      return false;
    if (tw_token_is(keyword, "scope")) {
      demand.memory = tw_cursor_take_name(cursor, _("a memory"));
      if (!demand.memory)
        return false;
    }
    tw_append(cursor->arena, &kernel->demands, demand);
  } while (has_more(parser));
  return true;
}

static bool parse_links(Parser *parser, TwImpl *impl) {
  do {
    const TwToken *file = take_file_name(parser);
    if (!file || !check_count(parser, impl->links.count))
      return false;
    g_autofree char *path = tw_path_resolve(parser->path, file->text);
    tw_append(parser->lasting, &impl->links, tw_arena_strdup(parser->lasting, path));
  } while (tw_cursor_accept(parser->cursor, ",") && parser->cursor->next->kind == TW_TOKEN_STRING);
  return true;
}

static bool parse_impl_statement(Parser *parser, void *block) {
  static const char *const keywords[] = {"prelude", "link", "body", "update", "init", NULL};
  TwCursor *cursor = parser->cursor;
  TwImpl *impl = block;
  if (tw_cursor_accept(cursor, ","))
    return true;
  if (tw_cursor_accept(cursor, "link"))
    return parse_links(parser, impl);
  const char **text = tw_cursor_accept(cursor, "prelude")  ? &impl->prelude
                      : tw_cursor_accept(cursor, "body")   ? &impl->body
                      : tw_cursor_accept(cursor, "update") ? &impl->update
                      : tw_cursor_accept(cursor, "init")   ? &impl->init
                                                           : NULL;
  return text ? parse_c_text(parser, text)
              : fail_keyword(parser, keywords, _("a part of the implementation"));
}

static bool parse_impl(Parser *parser, TwKernelSyntax *kernel) {
  const TwToken *target = tw_cursor_take_name(parser->cursor, _("a target"));
  if (!target)
    return false;
  for (int i = 0; i < kernel->impls.count; i++)
    if (g_str_equal(kernel->impls.at[i].target, target->text))
      return FAIL(parser, target, _("'%s' is given twice."), target->text);
  TwImpl impl = {.target = tw_arena_strdup(parser->lasting, target->text), .where = target->where};
  if (!parse_block(parser, parse_impl_statement, &impl))
    return false;
  if (!impl.body && !impl.update)
    return FAIL(parser, target, _("the impl for %s needs a body, or an update for a reduction."),
                target->text);
  tw_append(parser->cursor->arena, &kernel->impls, impl);
  return check_count(parser, kernel->impls.count);
}

static bool parse_kernel_clause(Parser *parser, TwKernelSyntax *kernel) {
  static const char *const keywords[] = {"align",  "scope", "impl",  "strided", "sample",
                                         "assume", "attr",  "const", NULL};
  static const char *const of_kernel[] = {"view", "strided", "sample", "assume",
                                          "attr", "const",   NULL};
  TwCursor *cursor = parser->cursor;
  const TwToken *first = cursor->next;
  if (first->kind == TW_TOKEN_NAME && tw_token_is(first + 1, "["))
    return add_definition(parser, false, &kernel->definitions);
  if (first->kind == TW_TOKEN_NAME && tw_token_is(first + 1, "="))
    return FAIL(parser, first,
                _("a stage needs its axes, as in %s[i < N] = …, or %s[] = … for rank 0."),
                first->text, first->text);
  if (tw_token_is(first, "fn") && first[1].kind == TW_TOKEN_NAME)
    return FAIL(parser, first, _("a fn stands at the top of the file. Move it out of this block."));
  if (tw_cursor_accept(cursor, "const"))
    return add_definition(parser, true, &kernel->definitions);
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
    return fail_keyword(parser, of_kernel, _("a stage or a statement of a kernel"));
  if (tw_cursor_accept(cursor, "impl"))
    return parse_impl(parser, kernel);
  if (tw_cursor_accept(cursor, "strided") || tw_cursor_accept(cursor, "align") ||
      tw_cursor_accept(cursor, "scope"))
    return parse_demands(parser, kernel);
  return fail_keyword(parser, keywords, _("a stage or a statement of an intrinsic"));
}

static bool parse_kernel_statement(Parser *parser, void *block) {
  bool is_block = tw_token_is(parser->cursor->next, "impl");
  return parse_kernel_clause(parser, block) && (is_block || end_statement(parser));
}

static bool parse_params(Parser *parser, TwKernelSyntax *kernel) {
  TwCursor *cursor = parser->cursor;
  if (!tw_cursor_expect(cursor, "("))
    return false;
  while (!tw_cursor_accept(cursor, ")")) {
    TwDeclaration param = {.name = tw_cursor_take_name(cursor, _("a parameter"))};
    if (!param.name || !tw_cursor_expect(cursor, ":") || !parse_type(parser, &param) ||
        !tw_parse_separator(cursor, ")") || !check_count(parser, kernel->params.count))
      return false;
    tw_append(cursor->arena, &kernel->params, param);
  }
  return true;
}

static bool parse_outputs(Parser *parser, TwKernelSyntax *kernel) {
  TwCursor *cursor = parser->cursor;
  tw_cursor_skip_lines(cursor);
  if (!tw_cursor_accept(cursor, "->"))
    return tw_cursor_fail(cursor, _("'->' and the names of the outputs"));
  bool has_comma;
  do {
    const TwToken *name = tw_cursor_take_name(cursor, _("the name of an output"));
    if (!name || !check_count(parser, kernel->outputs.count))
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

static bool parse_kernel(Parser *parser, bool is_intrinsic, TwFileSyntax *file) {
  TwKernelSyntax *kernel = tw_new(parser->cursor->arena, TwKernelSyntax);
  tw_append(parser->cursor->arena, &file->kernels, kernel);
  kernel->is_intrinsic = is_intrinsic;
  kernel->name = tw_cursor_take_name(parser->cursor, _("a name"));
  return kernel->name && parse_params(parser, kernel) && parse_outputs(parser, kernel) &&
         parse_block(parser, parse_kernel_statement, kernel);
}

static bool parse_memory_statement(Parser *parser, void *block) {
  static const char *const keywords[] = {"capacity", "align", "prelude", "alloc", "free", NULL};
  TwCursor *cursor = parser->cursor;
  TwMemory *memory = block;
  if (tw_cursor_accept(cursor, ","))
    return true;
  if (tw_cursor_accept(cursor, "capacity"))
    return parse_count(parser, &memory->capacity) &&
           (memory->capacity > 0 || FAIL(parser, cursor->next - 1,
                                         _("a capacity is 1 or more. Leave it out for no limit.")));
  if (tw_cursor_accept(cursor, "align"))
    return parse_alignment(parser, &memory->align);
  const char **text = tw_cursor_accept(cursor, "prelude") ? &memory->prelude
                      : tw_cursor_accept(cursor, "alloc") ? &memory->alloc
                      : tw_cursor_accept(cursor, "free")  ? &memory->free
                                                          : NULL;
  return text ? parse_c_text(parser, text)
              : fail_keyword(parser, keywords, _("a property of the memory"));
}

static bool parse_memory(Parser *parser, TwFileSyntax *file) {
  const TwToken *name = tw_cursor_take_name(parser->cursor, _("a name"));
  if (!name)
    return false;
  if (tw_token_is(name, "global"))
    return FAIL(parser, name, _("'global' is the default memory. Choose another name."));
  TwMemory *memory = tw_new(parser->lasting, TwMemory);
  memory->name = tw_arena_strdup(parser->lasting, name->text);
  memory->where = name->where;
  tw_append(parser->cursor->arena, &file->memories, memory);
  return parse_block(parser, parse_memory_statement, memory);
}

/* A step stays text: the table of steps has its grammar. */
static bool parse_step_line(Parser *parser, void *block) {
  TwCursor *cursor = parser->cursor;
  TwScript *script = block;
  const TwToken *first = cursor->next;
  if (script->steps.count == TW_MAX_STEPS)
    return tw_fail(cursor->error, TW_ERROR_LIMIT, &first->where,
                   _("the schedule has more than the limit of %d steps."), TW_MAX_STEPS);
  for (; !is_statement_end(cursor->next) && cursor->next->where.line == first->where.line;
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

static bool parse_script(Parser *parser, TwFileSyntax *file) {
  TwCursor *cursor = parser->cursor;
  TwScriptSyntax syntax = {tw_cursor_take_name(cursor, _("the name of a kernel")),
                           .heading = tw_new(cursor->arena, TwHeadingSyntax)};
  if (!syntax.kernel || !tw_parse_heading(cursor, syntax.heading))
    return false;
  syntax.script.name = tw_heading_format(parser->lasting, syntax.heading->heading);
  syntax.script.where = syntax.kernel->where;
  if (!parse_block(parser, parse_step_line, &syntax.script))
    return false;
  tw_append(cursor->arena, &file->scripts, syntax);
  return true;
}

static bool parse_function(Parser *parser, TwFileSyntax *file) {
  TwCursor *cursor = parser->cursor;
  TwFunctionSyntax *function = tw_new(cursor->arena, TwFunctionSyntax);
  tw_append(cursor->arena, &file->functions, function);
  function->name = tw_cursor_take_name(cursor, _("a name"));
  if (!function->name || !tw_cursor_expect(cursor, "("))
    return false;
  while (!tw_cursor_accept(cursor, ")")) {
    const TwToken *param = tw_cursor_take_name(cursor, _("a parameter"));
    if (param && tw_token_is(cursor->next, ":"))
      return FAIL(parser, cursor->next,
                  _("a parameter of a fn takes the type of its argument. Write only its name."));
    if (!param || !tw_parse_separator(cursor, ")") || !check_count(parser, function->params.count))
      return false;
    tw_append(cursor->arena, &function->params, param);
  }
  function->body = tw_cursor_expect(cursor, "=") ? tw_parse_expr(cursor) : NULL;
  return function->body != NULL;
}

static bool parse_top_level(Parser *parser, TwFileSyntax *file) {
  static const char *const keywords[] = {"kernel",   "intrinsic", "memory", "const",
                                         "schedule", "import",    "fn",     NULL};
  TwCursor *cursor = parser->cursor;
  if (tw_cursor_accept(cursor, "kernel"))
    return parse_kernel(parser, false, file);
  if (tw_cursor_accept(cursor, "intrinsic"))
    return parse_kernel(parser, true, file);
  if (tw_cursor_accept(cursor, "memory"))
    return parse_memory(parser, file);
  if (tw_cursor_accept(cursor, "schedule"))
    return parse_script(parser, file);
  if (tw_cursor_accept(cursor, "const"))
    return add_definition(parser, true, &file->constants) && end_statement(parser);
  if (tw_cursor_accept(cursor, "fn"))
    return parse_function(parser, file) && end_statement(parser);
  if (!tw_cursor_accept(cursor, "import"))
    return fail_keyword(parser, keywords, _("a definition"));
  return take_file_name(parser) && end_statement(parser);
}

bool tw_parse_file(TwCursor *cursor, TwArena *lasting, const char *path, TwFileSyntax *file) {
  Parser parser = {cursor, lasting, path};
  for (int count = 0;; count++) {
    tw_cursor_skip_lines(cursor);
    if (cursor->next->kind == TW_TOKEN_END)
      return true;
    if (!check_count(&parser, count) || !parse_top_level(&parser, file))
      return false;
  }
}
