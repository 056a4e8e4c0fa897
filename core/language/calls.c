/* A call becomes the function's body, in which each parameter stands for its argument. The body
 * sees the file's constants and the argument sees the caller's names, so neither captures the
 * other's. An argument is built when the body first uses it, and its later uses share that:
 *
 *   fn pad(ok, v) = select(ok, v, 0)        pad(i > 0, A[i - 1])  is  select(i > 0, A[i - 1], 0)
 *
 * So the body's tests guard its reads. A part of it that becomes a stage, such as a reduction,
 * keeps those tests, unless the body is sure to evaluate it anyway. */
#include "core/language/calls.h"

#include "core/language/limits.h"

const TwSymbol *tw_find_passed_tensor(const TwKernelScope *scope, const TwSyntaxNode *argument) {
  const TwSymbol *symbol =
      argument->kind == TW_SYNTAX_NAME ? tw_kernel_scope_find(scope, argument->token->text) : NULL;
  return symbol && symbol->tensor ? symbol : NULL;
}

bool tw_instantiate_call(const TwKernelScope *scope, TwSyntaxNode *call) {
  const TwFunction *function = tw_find_callee(scope, call);
  if (!function || call->body)
    return function != NULL;
  int room = G_MAXINT;
  call->body = tw_syntax_copy(scope->checker->scratch, function->syntax->body, &room);
  scope->checker->called_nodes += G_MAXINT - room + function->syntax->params.count;
  return scope->checker->called_nodes <= TW_MAX_CALLED_NODES ||
         TW_REFUSE_LIMIT(scope, call->token,
                         _("the calls in the file have more than the limit of %d operations."),
                         TW_MAX_CALLED_NODES);
}

/* The symbols of the axes around a point are its innermost ones. */
static bool is_axis(const TwSymbol *symbol) {
  return symbol && symbol->kind == TW_SYMBOL_AXIS;
}

static bool has_axis(const TwSymbol *symbols, const TwExpr *value) {
  while (is_axis(symbols) && symbols->value != value)
    symbols = symbols->previous;
  return is_axis(symbols);
}

/* Adds the axes of `symbols` that `scope` lacks, under names that no text can have. */
static void carry_axes(TwKernelScope *scope, const TwSymbol *symbols) {
  if (!is_axis(symbols) || has_axis(scope->symbols, symbols->value))
    return;
  carry_axes(scope, symbols->previous);
  TwSymbol axis = *symbols;
  TwToken *name = tw_clone(scope->checker->scratch, TwToken, axis.name);
  name->text = tw_arena_printf(scope->checker->scratch, "#%d",
                               scope->symbols ? scope->symbols->position + 1 : 0);
  axis.name = name;
  tw_kernel_scope_add(scope, axis);
}

TwKernelScope tw_switch_symbols(const TwKernelScope *scope, const TwSymbol *symbols) {
  TwKernelScope other = *scope;
  other.symbols = symbols;
  carry_axes(&other, scope->symbols);
  return other;
}

TwKernelScope tw_enter_call(const TwKernelScope *scope, const TwSyntaxNode *call) {
  TwArena *scratch = scope->checker->scratch;
  const TwFunction *function = tw_find_callee(scope, call);
  TwKernelScope body = *scope;
  body.symbols = scope->checker->globals;
  body.call = tw_clone(scratch, TwCallFrame, (&(TwCallFrame){call->token, *scope}));
  for (int i = 0; i < call->args.count; i++) {
    const TwSyntaxNode *node = call->args.at[i];
    const TwSymbol *tensor = tw_find_passed_tensor(scope, node);
    TwArgumentValue argument = {node, *scope, .use = function->params[i]};
    TwSymbol symbol = tensor
                          ? *tensor
                          : (TwSymbol){TW_SYMBOL_ARGUMENT, .typing = &node->typing,
                                       .argument = tw_clone(scratch, TwArgumentValue, &argument)};
    symbol.name = function->syntax->params.at[i];
    tw_kernel_scope_add(&body, symbol);
  }
  carry_axes(&body, scope->symbols);
  return body;
}

static bool is_taken(const TwKernelScope *scope, const char *name) {
  for (const TwSymbol *axis = scope->symbols; is_axis(axis); axis = axis->previous)
    if (g_str_equal(axis->axis.var->name, name))
      return true;
  return false;
}

const char *tw_name_axis(const TwKernelScope *scope, const char *name) {
  const char *free = name;
  for (int number = 2; is_taken(scope, free); number++)
    free = tw_arena_printf(scope->checker->scratch, "%s%d", name, number);
  return free;
}

bool tw_argument_is_built(const TwArgumentValue *argument, const TwKernelScope *scope,
                          TwType type) {
  const TwExpr *condition = scope->condition;
  while (condition && condition != argument->condition && condition->op == TW_OP_AND)
    condition = condition->args.at[0];
  return argument->part.expr && argument->type == type &&
         (!argument->condition || condition == argument->condition) &&
         (!argument->last_axis || has_axis(scope->symbols, argument->last_axis));
}

TwKernelScope tw_enter_argument(TwArgumentValue *argument, const TwKernelScope *scope,
                                TwType type) {
  TwKernelScope caller = argument->caller;
  caller.depth = scope->depth;
  caller.node_limit = scope->node_limit;
  if (!argument->use.is_sure) {
    caller.condition = scope->condition;
    carry_axes(&caller, scope->symbols);
  }
  argument->type = type;
  argument->condition = caller.condition;
  argument->last_axis = is_axis(caller.symbols) ? caller.symbols->value : NULL;
  return caller;
}
