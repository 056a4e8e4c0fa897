#include "core/language/signatures.h"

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
  TwTensor *tensor = (TwTensor *)symbol->tensor;
  while (tensor->strides.count < tensor->shape.count - !syntax->is_strided) {
    const char *name = tw_arena_printf(arena, "%s_stride%d", tensor->name, tensor->strides.count);
    tw_append(arena, &tensor->strides, tw_var_new(arena, name, TW_INDEX));
  }
  return true;
}

bool tw_build_signature(const TwKernelScope *scope) {
  const TwKernelSyntax *syntax = scope->syntax;
  for (int i = 0; !syntax->is_intrinsic && i < syntax->demands.count; i++)
    if (!add_view(scope, &syntax->demands.at[i]))
      return false;
  return true;
}
