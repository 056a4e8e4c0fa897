#include "core/language/impls.h"

#include "core/ir/walk.h"
#include "core/language/c-words.h"
#include "core/language/indices.h"
#include "core/language/stages.h"
#include "core/language/typing.h"
#include "core/target/target.h"

/* The names that the values of a setup may use. */
typedef struct {
  TwKernelScope scope;
  TW_LIST(TwFormalArgument) arguments;
} Formals;

static bool is_pointer(TwFormalArgument argument) {
  return argument.kind == TW_ARGUMENT_POINTER || argument.kind == TW_ARGUMENT_BASE;
}

/* A name that the description gives to something else keeps that meaning. */
static void add_derived(Formals *formals, const char *name, TwType type,
                        TwFormalArgument argument) {
  TwChecker *checker = formals->scope.checker;
  const TwSymbol *taken = tw_kernel_scope_find(&formals->scope, name);
  if (taken && (!checker->globals || taken->position > checker->globals->position))
    return;
  argument.var = tw_var_new(checker->arena, name, type);
  tw_append(checker->scratch, &formals->arguments, argument);
  TwToken token = {TW_TOKEN_NAME, .text = argument.var->name};
  tw_kernel_scope_add(&formals->scope,
                      (TwSymbol){TW_SYMBOL_SCALAR, tw_clone(checker->scratch, TwToken, &token),
                                 .value = tw_var(checker->arena, argument.var),
                                 .magnitude = TW_SIZE_MAGNITUDE});
}

static void add_operand(Formals *formals, const TwTensor *tensor, int operand) {
  TwArena *scratch = formals->scope.checker->scratch;
  const TwVar *pointer = tw_var_new(formals->scope.checker->arena, tensor->name, tensor->type);
  tw_append(scratch, &formals->arguments,
            (TwFormalArgument){pointer, TW_ARGUMENT_POINTER, .operand = operand});
  for (int i = 0; i < tensor->shape.count; i++)
    add_derived(formals, tw_arena_printf(scratch, "%s_stride%d", tensor->name, i), TW_INDEX,
                (TwFormalArgument){.kind = TW_ARGUMENT_STRIDE, operand, i});
  add_derived(formals, tw_arena_printf(scratch, "%s_base", tensor->name), tensor->type,
              (TwFormalArgument){.kind = TW_ARGUMENT_BASE, operand});
  add_derived(formals, tw_arena_printf(scratch, "%s_offset", tensor->name), TW_INDEX,
              (TwFormalArgument){.kind = TW_ARGUMENT_OFFSET, operand});
}

static Formals list_formals(const TwKernelScope *scope, const TwIntrinsic *intrinsic) {
  TwArena *scratch = scope->checker->scratch;
  Formals formals = {.scope = *scope};
  TwVars vars = tw_kernel_list_vars(scratch, scope->kernel);
  for (int i = 0; i < vars.count; i++)
    tw_append(scratch, &formals.arguments,
              (TwFormalArgument){vars.at[i], .kind = TW_ARGUMENT_VALUE});
  for (int i = 0; i < intrinsic->demands.count; i++)
    add_operand(&formals, intrinsic->demands.at[i].tensor, i);
  return formals;
}

static const TwVar *find_pointer(const Formals *formals, const TwSyntaxNode *node) {
  for (int i = 0; node->kind == TW_SYNTAX_NAME && i < formals->arguments.count; i++)
    if (is_pointer(formals->arguments.at[i]) &&
        tw_token_is(node->token, formals->arguments.at[i].var->name))
      return formals->arguments.at[i].var;
  return NULL;
}

static bool check_parts(const Formals *formals, const TwSyntaxNode *node) {
  if (find_pointer(formals, node))
    return TW_REFUSE(&formals->scope, node->token,
                     _("%s is an address, so it can only be a whole value of a setup. Do the "
                       "arithmetic in the C text."),
                     node->token->text);
  for (int i = 0; i < node->args.count; i++)
    if (!check_parts(formals, node->args.at[i]))
      return false;
  return true;
}

static const TwExpr *build_value(const Formals *formals, TwSyntaxNode *node) {
  const TwKernelScope *scope = &formals->scope;
  TwArena *arena = scope->checker->arena;
  const TwVar *pointer = find_pointer(formals, node);
  if (pointer)
    return tw_var(arena, pointer);
  if (!check_parts(formals, node) || !tw_infer_type(scope, node))
    return NULL;
  const TwExpr *value = tw_build_value(scope, node, tw_settle_type(node->typing, TW_I64));
  if (value && tw_expr_has_op(value, TW_OPS_MEMORY)) {
    TW_REFUSE(scope, node->token,
              _("the value of a setup cannot read a tensor. Make it a scalar of the intrinsic."));
    return NULL;
  }
  if (!value || value->type != TW_I64)
    return value;
  if (value->op == TW_OP_CONST)
    return tw_part_constant(arena, TW_I64, value->value).expr;
  return value->op == TW_OP_CAST && value->args.at[0]->type == TW_INDEX ? value->args.at[0] : value;
}

static bool add_setup(const Formals *formals, TwImpl *impl, const TwSetupSyntax *syntax) {
  TwChecker *checker = formals->scope.checker;
  TwStateSetup setup = syntax->setup;
  for (int i = 0; i < syntax->values.count; i++) {
    const TwExpr *value = build_value(formals, syntax->values.at[i]);
    if (!value)
      return false;
    tw_append(checker->arena, &setup.values, value);
  }
  for (int i = 0; i < formals->arguments.count; i++) {
    TwFormalArgument argument = formals->arguments.at[i];
    /* A short name such as `n` may as well be a variable of the text's own. */
    bool is_unmistakable =
        argument.kind != TW_ARGUMENT_VALUE && argument.kind != TW_ARGUMENT_POINTER;
    if (tw_exprs_use_var(setup.values, argument.var))
      tw_append(checker->arena, &setup.arguments, argument);
    else if (is_unmistakable && tw_c_text_mentions(setup.text, argument.var->name))
      return tw_fail(checker->error, TW_ERROR_INPUT, &setup.where,
                     _("the text of this setup uses %s, but would not run again when that "
                       "changes. Add it to the values of %s."),
                     argument.var->name, setup.state);
  }
  tw_append(checker->arena, &impl->setups, setup);
  return true;
}

bool tw_add_impl(const TwKernelScope *scope, TwIntrinsic *intrinsic, const TwImplSyntax *syntax) {
  const TwKernel *description = intrinsic->description;
  TwImpl impl = syntax->impl;
  for (int i = 0; i < description->outputs.count; i++)
    if ((impl.update || impl.init) &&
        tw_kernel_find_stage(description, description->outputs.at[i])->reduction_axes.count == 0)
      return tw_fail(scope->checker->error, TW_ERROR_INPUT, &impl.where,
                     _("update and init are for reductions, and %s is not one. Write a body."),
                     description->outputs.at[i]->name);
  Formals formals = syntax->setups.count ? list_formals(scope, intrinsic) : (Formals){0};
  for (int i = 0; i < syntax->setups.count; i++)
    if (!add_setup(&formals, &impl, &syntax->setups.at[i]))
      return false;
  tw_append(scope->checker->arena, &intrinsic->impls, impl);
  return true;
}

static bool refuse_queue(const TwQueue *queue, const TwQueue *other, GError **error) {
  return tw_fail(error, TW_ERROR_INPUT, &queue->where,
                 queue->capacity != other->capacity
                     ? _("the queue %s has another capacity on line %d. Give both the same, or "
                         "name another queue.")
                     : _("the queue %s is serial either here or on line %d. Say the same in both, "
                         "or name another queue."),
                 queue->name, other->where.line);
}

static bool may_run_together(const TwImpl *a, const TwImpl *b) {
  TwTarget first = tw_target_find(a->target), second = tw_target_find(b->target);
  return tw_target_rank(&first, b->target) >= 0 || tw_target_rank(&second, a->target) >= 0;
}

bool tw_unite_queues(const TwProgram *program, GError **error) {
  g_autoptr(TwArena) arena = tw_arena_new();
  TW_LIST(const TwImpl *) impls = {0};
  for (int i = 0; i < program->intrinsics.count; i++)
    for (int j = 0; j < program->intrinsics.at[i]->impls.count; j++)
      if (program->intrinsics.at[i]->impls.at[j].queue)
        tw_append(arena, &impls, &program->intrinsics.at[i]->impls.at[j]);
  for (int i = 0; i < impls.count; i++)
    for (int j = 0; j < impls.count; j++) {
      TwQueue *queue = (TwQueue *)impls.at[i]->queue;
      const TwQueue *other = impls.at[j]->queue;
      if (g_str_equal(queue->name, other->name) &&
          g_str_equal(impls.at[i]->target, impls.at[j]->target)) {
        queue->is_serial |= other->is_serial;
        queue->capacity = queue->capacity ? queue->capacity : other->capacity;
      }
    }
  for (int i = 0; i < impls.count; i++)
    for (int j = 0; j < i; j++) {
      const TwQueue *queue = impls.at[i]->queue, *other = impls.at[j]->queue;
      if ((queue->capacity != other->capacity || queue->is_serial != other->is_serial) &&
          g_str_equal(queue->name, other->name) && may_run_together(impls.at[i], impls.at[j]))
        return refuse_queue(queue, other, error);
    }
  return true;
}
