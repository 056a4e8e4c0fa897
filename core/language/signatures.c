#include "core/language/signatures.h"

#include "core/analysis/facts.h"
#include "core/ir/print.h"

static TwStrings list_passed_tensors(const TwKernelScope *scope) {
  const TwKernel *kernel = scope->kernel;
  TwStrings names = {0};
  for (int i = 0; i < kernel->inputs.count; i++)
    if (kernel->inputs.at[i].tensor)
      tw_append(scope->checker->scratch, &names, kernel->inputs.at[i].tensor->name);
  for (int i = 0; i < kernel->outputs.count; i++)
    tw_append(scope->checker->scratch, &names, kernel->outputs.at[i]->name);
  return names;
}

/* What a name is, if it is not a tensor that the caller passes; else NULL. */
static const char *describe_unpassed(const TwSymbol *symbol) {
  switch (symbol->kind) {
  case TW_SYMBOL_TENSOR:
    return symbol->tensor->kind == TW_TENSOR_SCRATCH ? _("an intermediate stage") : NULL;
  case TW_SYMBOL_SIZE: return _("a size");
  case TW_SYMBOL_SCALAR: return _("a scalar");
  default: return _("a constant");
  }
}

static bool refuse_view(const TwKernelScope *scope, const TwToken *name, const TwSymbol *symbol) {
  if (!symbol) {
    g_autofree char *nearest = tw_suggest_names(name->text, list_passed_tensors(scope));
    return TW_REFUSE(scope, name, _("%s has no input or output named %s.%s"), scope->kernel->name,
                     name->text, nearest);
  }
  if (symbol->kind == TW_SYMBOL_TENSOR)
    return TW_REFUSE(scope, name,
                     _("%s is an intermediate stage, whose memory is the kernel's own; only an "
                       "input or an output can be a view. Name %s after '->' to make it one."),
                     name->text, name->text);
  return TW_REFUSE(scope, name, _("%s is %s; only an input or an output tensor can be a view."),
                   name->text, describe_unpassed(symbol));
}

static bool add_view(const TwKernelScope *scope, const TwDemandSyntax *syntax) {
  TwArena *arena = scope->checker->arena;
  const TwSymbol *symbol = tw_kernel_scope_find(scope, syntax->operand->text);
  if (!symbol || describe_unpassed(symbol))
    return refuse_view(scope, syntax->operand, symbol);
  TwTensor *tensor = (TwTensor *)(symbol->tensor->home ? symbol->tensor->home : symbol->tensor);
  while (tensor->strides.count < tensor->shape.count - !syntax->is_strided) {
    const char *name = tw_arena_printf(arena, "%s_stride%d", tensor->name, tensor->strides.count);
    tw_append(arena, &tensor->strides, tw_var_new(arena, name, TW_INDEX));
  }
  return true;
}

static bool refuse_home(const TwKernelScope *scope, const TwTensor *output, const TwToken *name,
                        const TwSymbol *symbol) {
  if (!symbol) {
    TwStrings inputs = list_passed_tensors(scope);
    inputs.count -= scope->kernel->outputs.count;
    g_autofree char *nearest = tw_suggest_names(name->text, inputs);
    return TW_REFUSE(scope, name, _("%s has no input named %s.%s"), scope->kernel->name, name->text,
                     nearest);
  }
  return TW_REFUSE(scope, name, _("%s can be stored only in an input tensor, and %s is %s."),
                   output->name, name->text,
                   describe_unpassed(symbol) ? describe_unpassed(symbol) : _("an output"));
}

/* Under the kernel's assumptions. */
static bool have_one_shape(const TwKernel *kernel, TwExprs a, TwExprs b) {
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autoptr(TwFacts) facts = tw_facts_new(arena, kernel->sizes, kernel->assumptions);
  for (int i = 0; a.count == b.count && i < a.count; i++)
    if (!tw_expr_equal(a.at[i], b.at[i]) &&
        !tw_facts_prove(facts, tw_binary(arena, TW_OP_EQ, a.at[i], b.at[i])))
      return false;
  return a.count == b.count;
}

static bool add_home(const TwKernelScope *scope, TwTensor *output, const TwToken *name) {
  const TwKernel *kernel = scope->kernel;
  if (scope->syntax->is_intrinsic)
    return TW_REFUSE(scope, name,
                     _("the output of an intrinsic cannot be stored in an input. To add to what "
                       "it holds, describe a reduction and give the impl an `update`."));
  const TwSymbol *symbol = tw_kernel_scope_find(scope, name->text);
  if (!symbol || symbol->kind != TW_SYMBOL_TENSOR || symbol->tensor->kind != TW_TENSOR_INPUT)
    return refuse_home(scope, output, name, symbol);
  const TwTensor *input = symbol->tensor;
  for (int i = 0; i < kernel->outputs.count; i++)
    if (kernel->outputs.at[i]->home == input)
      return TW_REFUSE(scope, name, _("%s and %s cannot both be stored in %s."),
                       kernel->outputs.at[i]->name, output->name, input->name);
  if (input->type != output->type || !have_one_shape(kernel, input->shape, output->shape)) {
    g_autofree char *ours = tw_tensor_type_to_text(output);
    g_autofree char *theirs = tw_tensor_type_to_text(input);
    return TW_REFUSE(scope, name, _("%s is %s, so it cannot be stored in %s, which is %s. %s"),
                     output->name, ours, input->name, theirs,
                     input->type != output->type
                         ? _("Convert its value.")
                         : _("To change a part, select the old value everywhere else."));
  }
  output->home = input;
  return true;
}

bool tw_build_signature(const TwKernelScope *scope) {
  const TwKernelSyntax *syntax = scope->syntax;
  TwTensor **outputs = (TwTensor **)scope->kernel->outputs.at;
  for (int i = 0; i < syntax->homes.count; i++)
    if (syntax->homes.at[i] && !add_home(scope, outputs[i], syntax->homes.at[i]))
      return false;
  for (int i = 0; !syntax->is_intrinsic && i < syntax->demands.count; i++)
    if (!add_view(scope, &syntax->demands.at[i]))
      return false;
  for (int i = 0; i < syntax->homes.count; i++)
    if (outputs[i]->home)
      outputs[i]->strides = outputs[i]->home->strides;
  return true;
}
