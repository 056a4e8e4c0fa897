/* The grammar of expressions, by precedence climbing. */
#include "core/ir/attributes.h"
#include "core/ir/reducer.h"
#include "core/language/limits.h"
#include "core/language/syntax.h"

typedef struct {
  const char *name;
  TwOp op;
  int arity; /* 0 for a reduction */
} Function;

/* The one function that is no operation of its own. */
static const Function clamp = {"clamp", TW_OP_MIN, 3};

static TwSyntaxNode *parse_level(TwCursor *cursor, TwPrecedence level);

const char *tw_translate_type_name(const char *name) {
  static const char *const aliases[][2] = {
      {"float", "f32"},     {"float32", "f32"},  {"fp32", "f32"},    {"double", "f64"},
      {"fp64", "f64"},      {"float64", "f64"},  {"int", "i32"},     {"long", "i64"},
      {"int8", "i8"},       {"int16", "i16"},    {"int32", "i32"},   {"int64", "i64"},
      {"uint8", "u8"},      {"uint16", "u16"},   {"uint32", "u32"},  {"uint64", "u64"},
      {"uint", "u32"},      {"boolean", "bool"}, {"float16", "f16"}, {"fp16", "f16"},
      {"bfloat16", "bf16"},
  };
  g_autofree char *plain = g_ascii_strdown(name, -1);
  if (g_str_has_suffix(plain, "_t"))
    plain[strlen(plain) - 2] = '\0';
  for (size_t i = 0; i < G_N_ELEMENTS(aliases); i++)
    if (g_str_equal(plain, aliases[i][0]) || g_str_equal(plain, aliases[i][1]))
      return aliases[i][1];
  return NULL;
}

static bool has_hex_prefix(const char *digits) {
  return digits[0] == '0' && g_ascii_tolower(digits[1]) == 'x';
}

bool tw_read_integer(const char *digits, uint64_t *value) {
  bool is_hex = has_hex_prefix(digits);
  return g_ascii_string_to_unsigned(is_hex ? digits + 2 : digits, is_hex ? 16 : 10, 0, UINT64_MAX,
                                    value, NULL);
}

static TwSyntaxNode *fail_too_deep(TwCursor *cursor, const TwToken *token) {
  tw_fail(cursor->error, TW_ERROR_LIMIT, &token->where,
          _("this expression is nested deeper than the limit of %d levels. Move a part of it to a "
            "stage of its own."),
          TW_MAX_NESTING);
  return NULL;
}

static TwSyntaxNode *finish_node(TwCursor *cursor, TwSyntaxNode node) {
  for (int i = 0; i < node.args.count; i++)
    node.height = MAX(node.height, node.args.at[i]->height + 1);
  for (int i = 0; i < node.axes.count; i++)
    node.height = MAX(node.height, node.axes.at[i].extent->height + 1);
  if (node.height > TW_MAX_NESTING)
    return fail_too_deep(cursor, node.token);
  return tw_clone(cursor->arena, TwSyntaxNode, &node);
}

/* `b` is NULL for a unary operation. */
static TwSyntaxNode *make_operation(TwCursor *cursor, const TwToken *token, TwOp op,
                                    TwSyntaxNode *a, TwSyntaxNode *b) {
  if (!a)
    return NULL;
  TwSyntaxNodes args = {.at = (TwSyntaxNode *[]){a, b}, .count = b ? 2 : 1};
  return finish_node(cursor, (TwSyntaxNode){TW_SYNTAX_OPERATION, token, op,
                                            .args = tw_list_copy(cursor->arena, args)});
}

bool tw_parse_separator(TwCursor *cursor, const char *close) {
  return tw_cursor_accept(cursor, ",") || tw_token_is(cursor->next, close) ||
         tw_cursor_fail(cursor, tw_arena_printf(cursor->arena, _("',' or '%s'"), close));
}

/* In `reverse < n` and `reverse and done`, it is a name like any other. */
static bool is_reversal(const TwToken *token) {
  return tw_token_is(token, "reverse") && token[1].kind == TW_TOKEN_NAME &&
         tw_is_name(token[1].text);
}

bool tw_parse_exprs(TwCursor *cursor, const char *close, TwSyntaxNodes *exprs) {
  while (!tw_cursor_accept(cursor, close)) {
    if (is_reversal(cursor->next))
      return tw_fail(
          cursor->error, TW_ERROR_INPUT, &cursor->next->where,
          _("only the axis of a stage can be reversed. A reduction takes its terms in any "
            "order."));
    TwSyntaxNode *expr = tw_parse_expr(cursor);
    if (!expr || !tw_parse_separator(cursor, close))
      return false;
    tw_append(cursor->arena, exprs, expr);
  }
  return true;
}

/* An axis reads as a comparison, which is how it is told from a reduction's value. */
static bool is_axis(const TwSyntaxNode *node) {
  return node->kind == TW_SYNTAX_OPERATION && node->op == TW_OP_LT &&
         node->args.at[0]->kind == TW_SYNTAX_NAME;
}

static bool convert_to_axis(TwCursor *cursor, const TwSyntaxNode *node, TwAxisSyntaxes *axes) {
  if (!is_axis(node) && node->kind == TW_SYNTAX_OPERATION)
    return tw_fail(cursor->error, TW_ERROR_INPUT, &node->token->where,
                   _("expected an axis with its extent, as in 'i < N'. Only the axis of a "
                     "reduction may have other bounds."));
  if (!is_axis(node))
    return tw_fail(cursor->error, TW_ERROR_INPUT, &node->token->where,
                   _("expected an axis with its extent, as in '%s < N'."),
                   node->kind == TW_SYNTAX_NAME ? node->token->text : "i");
  tw_append(cursor->arena, axes,
            (TwAxisSyntax){node->args.at[0]->token, .extent = node->args.at[1]});
  return true;
}

static bool is_ascending(const TwSyntaxNode *node) {
  return node->kind == TW_SYNTAX_OPERATION && (node->op == TW_OP_LT || node->op == TW_OP_LE);
}

/* The comparison of a reduction's axis with its high bound, or NULL if `node` is no such axis. */
static const TwSyntaxNode *find_high_bound(const TwSyntaxNode *node) {
  bool is_chain = node->kind == TW_SYNTAX_OPERATION && node->op == TW_OP_AND &&
                  !tw_token_is(node->token, "and") && is_ascending(node->args.at[0]);
  const TwSyntaxNode *last = is_chain ? node->args.at[1] : node;
  return is_ascending(last) && last->args.at[0]->kind == TW_SYNTAX_NAME ? last : NULL;
}

static bool convert_to_range(TwCursor *cursor, const TwSyntaxNode *node, TwAxisSyntaxes *axes) {
  const TwSyntaxNode *high = find_high_bound(node);
  const char *name = node->kind == TW_SYNTAX_NAME ? node->token->text : "i";
  if (!high)
    return tw_fail(cursor->error, TW_ERROR_INPUT, &node->token->where,
                   _("expected an axis with its extent, as in '%s < N', '%s <= LAST' or "
                     "'LOW <= %s < HIGH'."),
                   name, name, name);
  TwAxisSyntax axis = {high->args.at[0]->token, high->args.at[1], .has_low = high != node,
                       .takes_high = high->op == TW_OP_LE};
  if (axis.has_low) {
    TwSyntaxNode both = {TW_SYNTAX_LIST, .token = node->token};
    tw_append(cursor->arena, &both.args, node->args.at[0]->args.at[0]);
    tw_append(cursor->arena, &both.args, axis.extent);
    axis.skips_low = node->args.at[0]->op == TW_OP_LT;
    axis.extent = finish_node(cursor, both);
  }
  tw_append(cursor->arena, axes, axis);
  return axis.extent != NULL;
}

bool tw_parse_axes(TwCursor *cursor, const char *close, TwAxisSyntaxes *axes) {
  while (!tw_cursor_accept(cursor, close)) {
    bool is_reversed = is_reversal(cursor->next);
    cursor->next += is_reversed;
    TwSyntaxNode *node = tw_parse_expr(cursor);
    if (!node || !tw_parse_separator(cursor, close) || !convert_to_axis(cursor, node, axes))
      return false;
    axes->at[axes->count - 1].is_reversed = is_reversed;
  }
  return true;
}

static TwSyntaxNode *parse_number(TwCursor *cursor) {
  const TwToken *token = cursor->next++;
  bool is_hex = has_hex_prefix(token->text);
  const char *digits = is_hex ? token->text + 2 : token->text;
  if (*digits && !digits[strspn(digits, is_hex ? "0123456789abcdefABCDEF" : "0123456789")])
    return finish_node(cursor, (TwSyntaxNode){TW_SYNTAX_INTEGER, .token = token});
  char *end;
  g_ascii_strtod(token->text, &end);
  if (!*end)
    return finish_node(cursor, (TwSyntaxNode){TW_SYNTAX_FLOAT, .token = token});
  if (!end[strspn(end, "fFuUlL")])
    tw_fail(cursor->error, TW_ERROR_INPUT, &token->where,
            _("a number takes the type that it meets, and has no suffix. Write %.*s instead."),
            (int)(end - token->text), token->text);
  else
    tw_fail(cursor->error, TW_ERROR_INPUT, &token->where, _("'%s' is not a number."), token->text);
  return NULL;
}

/* The first are those that a message shows when it cannot show all. */
static TwStrings list_functions(TwArena *arena) {
  TwStrings names = {.at = (const char *[]){"select", "abs", "min", "max", "clamp"}, .count = 5};
  names = tw_list_copy(arena, names);
  for (int op = 0; op < TW_OP_COUNT; op++)
    if ((tw_op_is(op, TW_OPS_FUNCTION) || op == TW_OP_BITCAST) &&
        !tw_strings_contain(names, tw_op_name(op)))
      tw_append(arena, &names, tw_op_name(op));
  for (int i = 0; i < tw_reducers.count; i++)
    tw_append(arena, &names, tw_reducers.at[i].name);
  return names;
}

static bool fail_unknown_reduction(TwCursor *cursor, const TwToken *name) {
  g_autoptr(GString) others = g_string_new(NULL);
  for (int i = 0; i + 1 < tw_reducers.count; i++)
    g_string_append_printf(others, "%s%s", i ? ", " : "", tw_reducers.at[i].name);
  return tw_fail(cursor->error, TW_ERROR_INPUT, &name->where,
                 _("there is no reduction '%s'. The reductions are %s and %s."), name->text,
                 others->str, tw_reducers.at[tw_reducers.count - 1].name);
}

static bool find_function(TwCursor *cursor, const TwToken *name, Function *function) {
  const TwReducer *reducer = tw_reducer_find(name->text);
  if (reducer || tw_token_is(name, clamp.name)) {
    *function = reducer ? (Function){reducer->name, reducer->op, 0} : clamp;
    return true;
  }
  TwOp op;
  if (tw_op_from_name(name->text, 0, &op) && tw_ops[op].precedence == TW_BINDS_ATOM &&
      !tw_op_is(op, TW_OPS_PAIR)) {
    *function = (Function){name->text, op, tw_ops[op].arity};
    return true;
  }
  const char *type = tw_translate_type_name(name->text);
  if (type)
    return tw_fail(cursor->error, TW_ERROR_INPUT, &name->where,
                   _("there is no type '%s'. Write %s instead."), name->text, type);
  TwStrings known = list_functions(cursor->arena);
  for (int i = 0; i < cursor->functions.count; i++)
    tw_append(cursor->arena, &known, cursor->functions.at[i]);
  g_autofree char *nearest = tw_suggest_names(name->text, known);
  bool has_axis = cursor->next->kind == TW_TOKEN_NAME && tw_token_is(cursor->next + 1, "<");
  if (has_axis && !strstr(nearest, "select"))
    return fail_unknown_reduction(cursor, name);
  return tw_fail(cursor->error, TW_ERROR_INPUT, &name->where,
                 _("there is no function '%s'; a tensor is read as %s[…].%s"), name->text,
                 name->text, nearest);
}

static bool check_arity(TwCursor *cursor, const TwSyntaxNode *call, int arity) {
  return call->args.count == arity ||
         tw_fail(cursor->error, TW_ERROR_INPUT, &call->token->where,
                 g_dngettext(GETTEXT_PACKAGE, "%s takes %d argument, not %d.",
                             "%s takes %d arguments, not %d.", arity),
                 call->token->text, arity, call->args.count);
}

/* `max` and `min` take no bool, so a first argument such as `j < n` was meant as an axis. */
static bool check_not_reduction(TwCursor *cursor, const TwSyntaxNode *call) {
  bool has_reduction = tw_token_is(call->token, "max") || tw_token_is(call->token, "min");
  if (!has_reduction || call->args.count < 2 || !find_high_bound(call->args.at[0]))
    return true;
  return tw_fail(cursor->error, TW_ERROR_INPUT, &call->token->where,
                 _("%s compares two values. To reduce over the axis %s, write reduce_%s instead."),
                 call->token->text, find_high_bound(call->args.at[0])->args.at[0]->token->text,
                 call->token->text);
}

static TwSyntaxNode *make_reduction(TwCursor *cursor, TwSyntaxNode call) {
  if (call.args.count < 2) {
    tw_fail(cursor->error, TW_ERROR_INPUT, &call.token->where,
            _("%s takes its axes and then a value, as in %s(k < K, A[k])."), call.token->text,
            call.token->text);
    return NULL;
  }
  TwSyntaxNodes axes = {.at = call.args.at, .count = call.args.count - 1};
  call.kind = TW_SYNTAX_REDUCTION;
  call.args = (TwSyntaxNodes){.at = call.args.at + axes.count, .count = 1};
  for (int i = 0; i < axes.count; i++)
    if (!convert_to_range(cursor, axes.at[i], &call.axes))
      return NULL;
  if (axes.count == 1 || !tw_reducer_takes_pairs(call.op))
    return finish_node(cursor, call);
  tw_fail(cursor->error, TW_ERROR_INPUT, &call.axes.at[1].name->where,
          _("%s gives one position, so it takes one axis. Number the points of a window, as in "
            "%s(t < 9, A[t / 3, t %% 3])."),
          call.token->text, call.token->text);
  return NULL;
}

static TwSyntaxNode *parse_bitcast(TwCursor *cursor, const TwToken *name) {
  TwSyntaxNode call = {TW_SYNTAX_CAST, .token = name, .op = TW_OP_BITCAST};
  const TwToken *type = cursor->next;
  if (type->kind == TW_TOKEN_NAME && tw_type_from_name(type->text, &call.typing.type) &&
      tw_token_is(type + 1, ",")) {
    cursor->next += 2;
    if (!tw_parse_exprs(cursor, ")", &call.args))
      return NULL;
  }
  if (call.args.count == 1)
    return finish_node(cursor, call);
  tw_fail(cursor->error, TW_ERROR_INPUT, &name->where,
          _("bitcast takes a type and then a value, as in bitcast(u32, x)."));
  return NULL;
}

static TwSyntaxNode *parse_call(TwCursor *cursor, const TwToken *name) {
  if (tw_strings_contain(cursor->functions, name->text) && tw_is_name(name->text)) {
    TwSyntaxNode own = {TW_SYNTAX_CALL, .token = name};
    return tw_parse_exprs(cursor, ")", &own.args) ? finish_node(cursor, own) : NULL;
  }
  if (tw_token_is(name, tw_op_name(TW_OP_BITCAST)))
    return parse_bitcast(cursor, name);
  TwSyntaxNode call = {TW_SYNTAX_CAST, .token = name, .op = TW_OP_CAST};
  if (tw_type_from_name(name->text, &call.typing.type))
    return tw_parse_exprs(cursor, ")", &call.args) && check_arity(cursor, &call, 1)
               ? finish_node(cursor, call)
               : NULL;
  Function function = {0};
  if (!find_function(cursor, name, &function) || !tw_parse_exprs(cursor, ")", &call.args))
    return NULL;
  call.kind = TW_SYNTAX_OPERATION;
  call.op = function.op;
  if (function.arity == 0)
    return make_reduction(cursor, call);
  if (!check_not_reduction(cursor, &call) || !check_arity(cursor, &call, function.arity))
    return NULL;
  if (!tw_token_is(name, "clamp"))
    return finish_node(cursor, call);
  TwSyntaxNode *raised = make_operation(cursor, name, TW_OP_MAX, call.args.at[0], call.args.at[1]);
  return make_operation(cursor, name, TW_OP_MIN, raised, call.args.at[2]);
}

static TwSyntaxNode *parse_brackets(TwCursor *cursor, TwSyntaxKind kind, const TwToken *token) {
  TwSyntaxNode node = {kind, .token = token};
  return tw_parse_exprs(cursor, "]", &node.args) ? finish_node(cursor, node) : NULL;
}

static TwSyntaxNode *parse_atom(TwCursor *cursor) {
  const TwToken *token = cursor->next;
  if (token->kind == TW_TOKEN_NUMBER)
    return parse_number(cursor);
  if (tw_cursor_accept(cursor, "(")) {
    TwSyntaxNode *inner = tw_parse_expr(cursor);
    return inner && tw_cursor_expect(cursor, ")") ? inner : NULL;
  }
  if (tw_cursor_accept(cursor, "["))
    return parse_brackets(cursor, TW_SYNTAX_LIST, token);
  if (tw_cursor_accept(cursor, "true") || tw_cursor_accept(cursor, "false"))
    return finish_node(cursor, (TwSyntaxNode){TW_SYNTAX_BOOL, .token = token});
  if (tw_cursor_accept(cursor, "inf") || tw_cursor_accept(cursor, "nan"))
    return finish_node(cursor, (TwSyntaxNode){TW_SYNTAX_FLOAT, .token = token});
  if (token->kind == TW_TOKEN_NAME && tw_token_is(token + 1, "(")) {
    cursor->next += 2;
    return parse_call(cursor, token);
  }
  if (!tw_cursor_take_name(cursor, _("a value")))
    return NULL;
  if (tw_cursor_accept(cursor, "["))
    return parse_brackets(cursor, TW_SYNTAX_LOAD, token);
  return finish_node(cursor, (TwSyntaxNode){TW_SYNTAX_NAME, .token = token});
}

static TwSyntaxNode *parse_operand(TwCursor *cursor, TwPrecedence level) {
  const TwToken *token = cursor->next;
  if (level <= TW_BINDS_NOT && tw_cursor_accept(cursor, "not"))
    return make_operation(cursor, token, TW_OP_NOT, parse_level(cursor, TW_BINDS_NOT), NULL);
  if (tw_cursor_accept(cursor, "~"))
    return make_operation(cursor, token, TW_OP_BIT_NOT, parse_level(cursor, TW_BINDS_SIGN), NULL);
  if (tw_cursor_accept(cursor, "+"))
    return parse_level(cursor, TW_BINDS_SIGN);
  if (!tw_cursor_accept(cursor, "-"))
    return parse_atom(cursor);
  TwSyntaxNode *operand = parse_level(cursor, TW_BINDS_SIGN);
  /* The sign is part of a literal, so that -128 fits i8. */
  if (operand && tw_syntax_is_number(operand) && !operand->is_negative) {
    operand->is_negative = true;
    return operand;
  }
  return make_operation(cursor, token, TW_OP_NEG, operand, NULL);
}

static bool find_operator(const TwToken *token, TwPrecedence loosest, TwOp *op) {
  return (token->kind == TW_TOKEN_NAME || token->kind == TW_TOKEN_SYMBOL) &&
         tw_op_from_name(token->text, 2, op) && tw_ops[*op].precedence >= loosest &&
         tw_ops[*op].precedence != TW_BINDS_ATOM;
}

TwSyntaxNodes tw_syntax_list_children(TwArena *arena, const TwSyntaxNode *node) {
  TwSyntaxNodes children = node->args;
  for (int i = 0; i < node->axes.count; i++)
    tw_append(arena, &children, node->axes.at[i].extent);
  return children;
}

TwSyntaxNode *tw_syntax_copy(TwArena *arena, const TwSyntaxNode *node, int *room) {
  TwSyntaxNode *copy = tw_clone(arena, TwSyntaxNode, node);
  copy->args = tw_list_copy(arena, node->args);
  for (int i = 0; i < copy->args.count && --*room > 0; i++)
    copy->args.at[i] = tw_syntax_copy(arena, node->args.at[i], room);
  return copy;
}

/* a < b < c is a < b and b < c. */
static TwSyntaxNode *chain_comparison(TwCursor *cursor, const TwToken *token, TwOp op,
                                      TwSyntaxNode *chain, const TwSyntaxNode *middle,
                                      TwSyntaxNode *right) {
  int room = TW_MAX_STAGE_NODES;
  TwSyntaxNode *copy = tw_syntax_copy(cursor->arena, middle, &room);
  cursor->copied_nodes += TW_MAX_STAGE_NODES - room;
  if (room <= 0 || cursor->copied_nodes > TW_MAX_PROGRAM_NODES) {
    tw_fail(cursor->error, TW_ERROR_LIMIT, &token->where,
            _("this expression has more than the limit of %d operations. Move a part of it to a "
              "stage of its own."),
            TW_MAX_STAGE_NODES);
    return NULL;
  }
  TwSyntaxNode *link = make_operation(cursor, token, op, copy, right);
  return link ? make_operation(cursor, token, TW_OP_AND, chain, link) : NULL;
}

static TwSyntaxNode *parse_level(TwCursor *cursor, TwPrecedence level) {
  if (++cursor->depth > TW_MAX_NESTING)
    return fail_too_deep(cursor, cursor->next);
  TwSyntaxNode *left = parse_operand(cursor, level), *compared = NULL;
  for (TwOp op; left && find_operator(cursor->next, level, &op);) {
    const TwToken *token = cursor->next++;
    TwSyntaxNode *right = parse_level(cursor, tw_ops[op].precedence + 1);
    if (!right)
      return NULL;
    bool compares = tw_op_is_comparison(op);
    left = compares && compared ? chain_comparison(cursor, token, op, left, compared, right)
                                : make_operation(cursor, token, op, left, right);
    compared = compares ? right : NULL;
  }
  cursor->depth--;
  return left;
}

TwSyntaxNode *tw_parse_expr(TwCursor *cursor) {
  return parse_level(cursor, TW_BINDS_OR);
}
