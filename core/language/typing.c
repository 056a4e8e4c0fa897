#include "core/language/typing.h"

#include "core/ir/reducer.h"
#include "core/language/calls.h"

#include <math.h>

static const char *describe(TwTyping typing) {
  if (!typing.is_open)
    return tw_type_name(typing.type);
  return typing.type == TW_F32 ? _("a float literal") : _("an integer literal");
}

static bool can_take(TwTyping typing, TwType type) {
  if (!typing.is_open)
    return typing.type == type;
  return typing.is_any || tw_type_is_float(type) ||
         (typing.type == TW_I32 && tw_type_is_integer(type));
}

TwType tw_settle_type(TwTyping typing, TwType wanted) {
  return can_take(typing, wanted) ? wanted : typing.type;
}

TwTyping tw_find_shared_typing(const TwSyntaxNode *a, const TwSyntaxNode *b) {
  if (a->typing.is_any || b->typing.is_any)
    return a->typing.is_any ? b->typing : a->typing;
  if (a->typing.is_open && b->typing.is_open)
    return a->typing.type == TW_F32 ? a->typing : b->typing;
  return a->typing.is_open ? b->typing : a->typing;
}

bool tw_require_type(const TwKernelScope *scope, const TwSyntaxNode *node, TwType wanted) {
  if (can_take(node->typing, wanted))
    return true;
  if (wanted == TW_BOOL)
    return TW_REFUSE(scope, node->token,
                     _("a condition is a bool, but this is %s. Compare it, as in x != 0."),
                     describe(node->typing));
  return TW_REFUSE(scope, node->token, _("this must be %s, but is %s. Convert it with %s(…)."),
                   tw_type_name(wanted), describe(node->typing), tw_type_name(wanted));
}

/* Of two types that differ, the one to convert to. */
static TwType choose_wider(TwTyping a, TwTyping b) {
  if (tw_type_is_float(a.type) != tw_type_is_float(b.type))
    return tw_type_is_float(a.type) ? a.type : b.type;
  return a.type != TW_BOOL && tw_type_size(a.type) >= tw_type_size(b.type) ? a.type : b.type;
}

static bool unify(const TwKernelScope *scope, TwSyntaxNode *node, const TwSyntaxNode *a,
                  const TwSyntaxNode *b) {
  node->typing = tw_find_shared_typing(a, b);
  if (can_take(a->typing, node->typing.type) && can_take(b->typing, node->typing.type))
    return true;
  return TW_REFUSE(scope, node->token,
                   _("'%s' mixes %s and %s, and nothing converts silently. Write %s(…) around "
                     "the other."),
                   node->token->text, describe(a->typing), describe(b->typing),
                   tw_type_name(choose_wider(a->typing, b->typing)));
}

static bool check_not_half(const TwKernelScope *scope, const TwSyntaxNode *node, TwType type) {
  return !tw_type_is_half(type) ||
         TW_REFUSE(scope, node->token,
                   _("'%s' is not defined for %s, which is only for storage. Convert it with "
                     "f32(…)."),
                   node->token->text, tw_type_name(type));
}

TwType tw_find_bitcast_source(const TwSyntaxNode *node) {
  const TwSyntaxNode *operand = node->args.at[0];
  int bytes = tw_type_size(node->typing.type);
  if (!operand->typing.is_open)
    return operand->typing.type;
  if (operand->typing.type == TW_I32)
    return tw_integer_type(bytes, operand->is_negative);
  return bytes == tw_type_size(TW_F64) ? TW_F64 : TW_F32;
}

static bool check_bitcast(const TwKernelScope *scope, const TwSyntaxNode *node) {
  TwType from = tw_find_bitcast_source(node), to = node->typing.type;
  if (from == TW_BOOL || to == TW_BOOL)
    return TW_REFUSE(scope, node->token,
                     _("bitcast is not defined for bool. Convert with u8(…), or compare with 0."));
  return tw_types[from].bits == tw_types[to].bits ||
         TW_REFUSE(scope, node->token,
                   _("bitcast keeps the width, but %s has %d bits and %s has %d. Convert to a type "
                     "of %d bits first."),
                   tw_type_name(from), tw_types[from].bits, tw_type_name(to), tw_types[to].bits,
                   tw_types[to].bits);
}

static bool infer_operation(const TwKernelScope *scope, TwSyntaxNode *node) {
  TwSyntaxNode **args = node->args.at, *last = args[node->args.count - 1];
  if (node->op == TW_OP_SELECT)
    return tw_require_type(scope, args[0], TW_BOOL) && unify(scope, node, args[1], last);
  bool is_logic = tw_op_is(node->op, TW_OPS_LOGIC);
  if (!check_not_half(scope, node, args[0]->typing.type) ||
      !check_not_half(scope, node, last->typing.type))
    return false;
  bool fits =
      is_logic ? tw_require_type(scope, args[0], TW_BOOL) && tw_require_type(scope, last, TW_BOOL)
               : unify(scope, node, args[0], last);
  if (is_logic || tw_op_is_comparison(node->op))
    node->typing = (TwTyping){.type = TW_BOOL};
  return fits;
}

static bool infer_name(const TwKernelScope *scope, TwSyntaxNode *node) {
  const TwSymbol *symbol = tw_kernel_scope_resolve(scope, node->token);
  if (!symbol)
    return false;
  if (symbol->tensor)
    return TW_REFUSE(scope, node->token, _("%s is a tensor. Read an element of it, as in %s[%s]."),
                     node->token->text, node->token->text, symbol->tensor->shape.count ? "…" : "");
  if (symbol->argument)
    node->typing = *symbol->typing;
  else if (symbol->open)
    node->typing = symbol->open->typing;
  else
    node->typing =
        (TwTyping){.type = symbol->value->type == TW_INDEX ? TW_I64 : symbol->value->type};
  return true;
}

static bool infer_load(const TwKernelScope *scope, TwSyntaxNode *node) {
  const TwSymbol *symbol = tw_kernel_scope_resolve(scope, node->token);
  if (!symbol)
    return false;
  if (!symbol->tensor)
    return TW_REFUSE(scope, node->token, _("%s is not a tensor. Write it without brackets."),
                     node->token->text);
  if (symbol->tensor->shape.count != node->args.count)
    return TW_REFUSE(scope, node->token,
                     _("%s has rank %d, so it takes as many indices between commas, not %d."),
                     node->token->text, symbol->tensor->shape.count, node->args.count);
  for (int i = 0; i < node->args.count; i++)
    if (!tw_type_is_integer(node->args.at[i]->typing.type))
      return TW_REFUSE(scope, node->args.at[i]->token,
                       _("an index is an integer, but this is %s. Convert it with i64(…)."),
                       describe(node->args.at[i]->typing));
  node->typing = symbol->typing ? *symbol->typing : (TwTyping){.type = symbol->tensor->type};
  return true;
}

static bool infer_reduction(const TwKernelScope *scope, TwSyntaxNode *node) {
  static const TwExpr any_index = {.type = TW_INDEX};
  TwKernelScope inner = *scope;
  for (int i = 0; i < node->axes.count; i++)
    if (!tw_kernel_scope_add(
            &inner, (TwSymbol){TW_SYMBOL_AXIS, node->axes.at[i].name, .value = &any_index}))
      return false;
  if (!tw_infer_type(&inner, node->args.at[0]))
    return false;
  node->typing =
      tw_reducer_takes_pairs(node->op) ? (TwTyping){.type = TW_I64} : node->args.at[0]->typing;
  return true;
}

static bool infer_call(const TwKernelScope *scope, TwSyntaxNode *node) {
  for (int i = 0; i < node->args.count; i++)
    if (!tw_find_passed_tensor(scope, node->args.at[i]) && !tw_infer_type(scope, node->args.at[i]))
      return false;
  if (!tw_instantiate_call(scope, node))
    return false;
  TwKernelScope body = tw_enter_call(scope, node);
  if (!tw_infer_type(&body, node->body))
    return false;
  node->typing = node->body->typing;
  return true;
}

bool tw_infer_type(const TwKernelScope *scope, TwSyntaxNode *node) {
  if (node->kind == TW_SYNTAX_CALL)
    return infer_call(scope, node);
  if (node->kind == TW_SYNTAX_REDUCTION)
    return infer_reduction(scope, node);
  for (int i = 0; i < node->args.count; i++)
    if (!tw_infer_type(scope, node->args.at[i]))
      return false;
  switch (node->kind) {
  case TW_SYNTAX_INTEGER: node->typing = (TwTyping){TW_I32, .is_open = true}; return true;
  case TW_SYNTAX_FLOAT: node->typing = (TwTyping){TW_F32, .is_open = true}; return true;
  case TW_SYNTAX_BOOL: node->typing = (TwTyping){.type = TW_BOOL}; return true;
  case TW_SYNTAX_NAME: return infer_name(scope, node);
  case TW_SYNTAX_LOAD: return infer_load(scope, node);
  case TW_SYNTAX_OPERATION: return infer_operation(scope, node);
  case TW_SYNTAX_CAST: return node->op != TW_OP_BITCAST || check_bitcast(scope, node);
  case TW_SYNTAX_LIST:
    return TW_REFUSE(scope, node->token,
                     _("a list fills a table with a type and a shape, as in const t: f32[2] = "
                       "[1, 2]. Indices go between commas, as in A[i, j]."));
  default: return true;
  }
}

static bool is_open_integer(const TwSyntaxNode *node) {
  return node->typing.is_open && node->typing.type == TW_I32;
}

/* Whether it may give a fraction although it is made of integer literals, as sqrt(2) does. */
static bool calls_math(const TwSyntaxNode *node) {
  if (node->body && calls_math(node->body))
    return true;
  for (int i = 0; i < node->args.count; i++)
    if (node->args.at[i]->typing.is_open && calls_math(node->args.at[i]))
      return true;
  return node->kind == TW_SYNTAX_OPERATION && tw_ops[node->op].takes == TW_CLASS_FLOAT;
}

bool tw_check_operation(const TwKernelScope *scope, const TwSyntaxNode *node, TwType type) {
  const TwToken *token = node->token;
  TwOp op = node->op;
  if (!check_not_half(scope, node, type))
    return false;
  if (op == TW_OP_POPCOUNT && tw_type_is_float(type))
    return TW_REFUSE(scope, token,
                     _("popcount takes an integer, but this is %s. Take its bits with "
                       "bitcast(%s, …)."),
                     tw_type_name(type), tw_type_name(tw_integer_type(tw_type_size(type), false)));
  if (type == TW_BOOL && tw_op_is(op, TW_OPS_BITWISE | TW_OPS_SHIFT))
    return TW_REFUSE(scope, token, _("'%s' is not defined for bool. Write and, or, not or !=."),
                     token->text);
  if (type == TW_BOOL)
    return TW_REFUSE(scope, token, _("'%s' is not defined for bool. Convert it with i32(…)."),
                     token->text);
  if (!tw_type_is_float(type))
    return tw_op_takes(op, type) ||
           TW_REFUSE(scope, token, _("%s takes a float, but this is %s. Convert it with f32(…)."),
                     token->text, tw_type_name(type));
  if (op == TW_OP_MOD)
    return TW_REFUSE(scope, token,
                     _("'%%' is not defined for %s. Write a - b * floor(a / b) instead."),
                     tw_type_name(type));
  if (!tw_op_takes(op, type))
    return TW_REFUSE(
        scope, token,
        _("'%s' is not defined for %s. Work in an integer type, as in %s(i32(1) << 4)."),
        token->text, tw_type_name(type), tw_type_name(type));
  if (op == TW_OP_DIV && is_open_integer(node) && !calls_math(node))
    return TW_REFUSE(scope, token,
                     _("this divides integers, but is used as %s. Write one with a point, as in "
                       "7.0 / 2, or i32(7 / 2) to round down."),
                     tw_type_name(type));
  return true;
}

static bool read_float(const TwSyntaxNode *node, TwType type, TwValue *value) {
  const char *text = node->token->text;
  double number = tw_float_parse(type, text, NULL);
  bool negates = node->is_negative && (node->kind == TW_SYNTAX_FLOAT || number != 0);
  *value = tw_value_cast(TW_F64, type, (TwValue){.f = negates ? -number : number});
  return !isinf(value->f) || g_str_equal(text, "inf");
}

static bool read_whole(const TwSyntaxNode *node, TwType type, TwValue *value) {
  uint64_t size = 0;
  bool is_read = tw_read_integer(node->token->text, &size);
  value->i = (int64_t)(node->is_negative ? -size : size);
  return is_read && size <= (node->is_negative ? -(uint64_t)tw_type_lowest(type).i
                                               : (uint64_t)tw_type_highest(type).i);
}

bool tw_read_literal(const TwKernelScope *scope, const TwSyntaxNode *node, TwType type,
                     TwValue *value) {
  const char *sign = node->is_negative ? "-" : "";
  if (tw_type_is_float(type))
    return read_float(node, type, value) ||
           TW_REFUSE(scope, node->token, _("%s%s does not fit %s. For infinity, write inf."), sign,
                     node->token->text, tw_type_name(type));
  if (read_whole(node, type, value))
    return true;
  g_autofree char *lowest = tw_value_format(type, tw_type_lowest(type));
  g_autofree char *highest = tw_value_format(type, tw_type_highest(type));
  return TW_REFUSE(scope, node->token,
                   _("%s%s does not fit %s, which holds %s to %s. Convert to a wider type first."),
                   sign, node->token->text, tw_type_name(type), lowest, highest);
}
