#include "core/language/kernels.h"

#include "core/language/assumptions.h"
#include "core/language/definitions.h"
#include "core/language/impls.h"
#include "core/language/indices.h"
#include "core/language/limits.h"
#include "core/language/signatures.h"
#include "core/language/stages.h"
#include "core/proof/bounds.h"
#include "core/proof/recurrences.h"

static bool add_size(TwKernelScope *scope, const TwToken *name) {
  TwArena *arena = scope->checker->arena;
  if (scope->kernel->sizes.count == TW_MAX_SIZES)
    return TW_REFUSE_LIMIT(scope, name, _("the kernel has more than the limit of %d sizes."),
                           TW_MAX_SIZES);
  const TwVar *var = tw_var_new(arena, name->text, TW_INDEX);
  tw_append(arena, &scope->kernel->sizes, var);
  return tw_kernel_scope_add(scope, (TwSymbol){TW_SYMBOL_SIZE, name, .value = tw_var(arena, var),
                                               .magnitude = TW_SIZE_MAGNITUDE});
}

static bool add_new_sizes(TwKernelScope *scope, TwSyntaxNodes nodes) {
  for (int i = 0; i < nodes.count; i++) {
    const TwSyntaxNode *node = nodes.at[i];
    const TwSymbol *known = tw_kernel_scope_find(scope, node->token->text);
    bool is_new = node->kind == TW_SYNTAX_NAME && (!known || known->kind == TW_SYMBOL_TABLE);
    if (!(is_new ? add_size(scope, node->token) : add_new_sizes(scope, node->args)))
      return false;
  }
  return true;
}

static bool add_param(TwKernelScope *scope, const TwDeclaration *param) {
  TwArena *arena = scope->checker->arena;
  const char *name = tw_arena_strdup(arena, param->name->text);
  if (param->type == TW_INDEX) {
    const TwSymbol *known = tw_kernel_scope_find(scope, name);
    return (known && known->kind == TW_SYMBOL_SIZE) || add_size(scope, param->name);
  }
  if (!param->is_tensor) {
    const TwVar *var = tw_var_new(arena, name, param->type);
    tw_append(arena, &scope->kernel->inputs, (TwParam){.var = var});
    return tw_kernel_scope_add(
        scope, (TwSymbol){TW_SYMBOL_SCALAR, param->name, .value = tw_var(arena, var)});
  }
  TwTensor *tensor = tw_new(arena, TwTensor);
  *tensor = (TwTensor){name, TW_TENSOR_INPUT, .type = param->type};
  tw_append(arena, &scope->kernel->inputs, (TwParam){.tensor = tensor});
  return add_new_sizes(scope, param->shape) && tw_build_shape(scope, param, &tensor->shape) &&
         tw_kernel_scope_add(scope, (TwSymbol){TW_SYMBOL_TENSOR, param->name, .tensor = tensor});
}

/* Takes the name out of `outputs`. */
static bool add_output(const TwKernelScope *scope, const TwToken *name, GHashTable *outputs) {
  TwKernel *kernel = scope->kernel;
  const TwSymbol *symbol = tw_kernel_scope_find(scope, name->text);
  if (!symbol || !symbol->tensor || symbol->tensor->kind != TW_TENSOR_OUTPUT) {
    TwStrings stages = {0};
    for (int i = 0; i < kernel->stages.count; i++)
      tw_append(scope->checker->scratch, &stages, kernel->stages.at[i]->tensor->name);
    g_autofree char *nearest = tw_suggest_names(name->text, stages);
    return TW_REFUSE(scope, name, _("no stage defines the output %s.%s"), name->text, nearest);
  }
  if (!g_hash_table_remove(outputs, name->text))
    return TW_REFUSE(scope, name, _("'%s' is given twice."), name->text);
  tw_append(scope->checker->arena, &kernel->outputs, symbol->tensor);
  return true;
}

/* Leaves the names that are in force at its end in `*last`. */
static TwKernel *build_unproved(TwChecker *checker, const TwKernelSyntax *syntax,
                                bool guards_empty_axes, TwKernelScope *last) {
  TwKernel *kernel = tw_new(checker->arena, TwKernel);
  *kernel = (TwKernel){tw_arena_strdup(checker->arena, syntax->name->text), .attrs = syntax->attrs,
                       .where = syntax->name->where, .targets = checker->targets};
  TwKernelScope scope = {checker, checker->globals, kernel, syntax,
                         .guards_empty_axes = guards_empty_axes};
  g_hash_table_remove_all(checker->lifted_names);
  g_autoptr(GHashTable) outputs = g_hash_table_new(g_str_hash, g_str_equal);
  for (int i = 0; i < syntax->outputs.count; i++)
    g_hash_table_add(outputs, (char *)syntax->outputs.at[i]->text);
  bool is_sound = true;
  for (int i = 0; is_sound && i < syntax->params.count; i++)
    is_sound = add_param(&scope, &syntax->params.at[i]);
  is_sound = is_sound && tw_add_definitions(&scope, syntax->definitions, syntax->outputs);
  for (int i = 0; is_sound && i < syntax->outputs.count; i++)
    is_sound = add_output(&scope, syntax->outputs.at[i], outputs);
  *last = scope;
  return is_sound && tw_build_signature(&scope) && tw_build_assumptions(&scope) ? kernel : NULL;
}

static bool check_reads(TwArena *arena, TwKernel *kernel, GError **error) {
  return tw_kernel_check_starts(kernel, error) && tw_kernel_check_bounds(arena, kernel, error) &&
         tw_kernel_check_order(kernel, error);
}

static const TwKernel *build_proved(TwChecker *checker, const TwKernelSyntax *syntax,
                                    TwKernelScope *last) {
  TwKernel *kernel = build_unproved(checker, syntax, false, last);
  if (kernel && g_hash_table_size(checker->lifted_names) > 0) {
    if (check_reads(checker->arena, kernel, NULL))
      return kernel;
    kernel = build_unproved(checker, syntax, true, last);
  }
  if (!kernel || check_reads(checker->arena, kernel, checker->error))
    return kernel;
  const void *where = checker->error ? tw_error_get_detail(*checker->error, TW_DETAIL_READ) : NULL;
  for (int i = 0; i < checker->called_reads.count; i++)
    if (checker->called_reads.at[i].where == where)
      tw_name_calls(checker->error, checker->called_reads.at[i].call);
  return NULL;
}

const TwKernel *tw_build_kernel(TwChecker *checker, const TwKernelSyntax *syntax) {
  return build_proved(checker, syntax, &(TwKernelScope){0});
}

static bool add_demand(TwChecker *checker, const TwProgram *program, TwIntrinsic *intrinsic,
                       const TwDemandSyntax *syntax) {
  TwDemand *demand = NULL;
  TwStrings known = {0};
  for (int i = 0; i < intrinsic->demands.count; i++) {
    tw_append(checker->scratch, &known, intrinsic->demands.at[i].tensor->name);
    if (tw_token_is(syntax->operand, known.at[i]))
      demand = &intrinsic->demands.at[i];
  }
  if (!demand) {
    g_autofree char *nearest = tw_suggest_names(syntax->operand->text, known);
    return tw_fail(checker->error, TW_ERROR_INPUT, &syntax->operand->where,
                   _("%s has no tensor operand '%s'.%s"), intrinsic->description->name,
                   syntax->operand->text, nearest);
  }
  demand->strided |= syntax->is_strided;
  demand->align = MAX(demand->align, syntax->align);
  if (syntax->pitch && demand->pitch)
    return tw_fail(checker->error, TW_ERROR_INPUT, &syntax->operand->where,
                   _("the pitch of %s is given twice."), syntax->operand->text);
  demand->pitch = MAX(demand->pitch, syntax->pitch);
  if (!syntax->memory)
    return true;
  demand->is_global = tw_token_is(syntax->memory, "global");
  demand->memory = NULL;
  if (demand->is_global)
    return true;
  demand->memory = tw_program_find_memory(program, syntax->memory->text, checker->error);
  tw_error_locate(checker->error, &syntax->memory->where);
  return demand->memory != NULL;
}

/* Only on a device does no pass change the shape of a buffer. */
static bool check_pitch(TwChecker *checker, const TwIntrinsic *intrinsic,
                        const TwDemandSyntax *syntax) {
  const TwDemand *demand = intrinsic->demands.at;
  while (!tw_token_is(syntax->operand, demand->tensor->name))
    demand++;
  const TwLocation *where = &syntax->operand->where;
  const char *name = demand->tensor->name;
  if (demand->tensor->shape.count < 2)
    return tw_fail(checker->error, TW_ERROR_INPUT, where, _("%s has no rows, so it has no pitch."),
                   name);
  if (!tw_is_device(demand->memory))
    return tw_fail(checker->error, TW_ERROR_INPUT, where,
                   _("only an operand on a device has a pitch. Name its memory with `scope %s`."),
                   name);
  return true;
}

const TwIntrinsic *tw_build_intrinsic(TwChecker *checker, const TwKernelSyntax *syntax,
                                      const TwProgram *program, bool is_builtin) {
  TwArena *arena = checker->arena;
  TwKernelScope scope;
  const TwKernel *description = is_builtin ? build_unproved(checker, syntax, false, &scope)
                                           : build_proved(checker, syntax, &scope);
  if (!description)
    return NULL;
  for (int i = 0; i < description->stages.count; i++) {
    if (!description->stages.at[i]->recurrence)
      continue;
    tw_fail(checker->error, TW_ERROR_INPUT, &description->stages.at[i]->where,
            _("an intrinsic cannot be a recurrence, since its elements may be computed in any "
              "order. Describe one step of it, which takes the elements before as an input."));
    return NULL;
  }
  TwIntrinsic *intrinsic = tw_new(arena, TwIntrinsic);
  *intrinsic = (TwIntrinsic){description, .is_builtin = is_builtin};
  for (int i = 0; i < description->inputs.count; i++)
    if (description->inputs.at[i].tensor)
      tw_append(arena, &intrinsic->demands, (TwDemand){.tensor = description->inputs.at[i].tensor});
  for (int i = 0; i < description->outputs.count; i++)
    tw_append(arena, &intrinsic->demands, (TwDemand){.tensor = description->outputs.at[i]});
  for (int i = 0; i < syntax->demands.count; i++)
    if (!add_demand(checker, program, intrinsic, &syntax->demands.at[i]))
      return NULL;
  for (int i = 0; i < syntax->demands.count; i++)
    if (syntax->demands.at[i].pitch && !check_pitch(checker, intrinsic, &syntax->demands.at[i]))
      return NULL;
  for (int i = 0; i < syntax->impls.count; i++)
    if (!tw_add_impl(&scope, intrinsic, &syntax->impls.at[i]))
      return NULL;
  return intrinsic;
}
