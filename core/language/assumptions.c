/* An assumption is built with a variable in the place of each input tensor, and taken apart at each
 * `and`. So `0 < N <= M and 0 <= column < N` gives one about sizes and one about `column`. */
#include "core/language/assumptions.h"

#include "core/analysis/linear.h"
#include "core/ir/walk.h"
#include "core/language/products.h"
#include "core/language/samples.h"
#include "core/language/stages.h"

typedef struct {
  const TwKernelScope *scope;
  TwVars elements; /* for each input: a scalar itself, or what stands for a tensor's elements */
  TwTokens places; /* of the kernel's assumptions about sizes */
} Assumer;

static bool check_names(const TwKernelScope *scope, const TwSyntaxNode *node) {
  const char *name = node->token->text;
  const TwSymbol *symbol = node->kind == TW_SYNTAX_NAME || node->kind == TW_SYNTAX_LOAD
                               ? tw_kernel_scope_find(scope, name)
                               : NULL;
  const TwTensor *tensor = symbol ? symbol->tensor : NULL;
  if (symbol && (symbol->kind == TW_SYMBOL_TENSOR || symbol->kind == TW_SYMBOL_TABLE) &&
      !(tensor && tensor->kind == TW_TENSOR_INPUT))
    return TW_REFUSE(scope, node->token,
                     _("an assumption is about sizes and inputs, and %s is neither."), name);
  if (tensor && node->kind == TW_SYNTAX_LOAD)
    return TW_REFUSE(scope, node->token,
                     _("an assumption is about all elements of %s alike. Write it without "
                       "brackets, as in `assume 0 <= %s`."),
                     name, name);
  for (int i = 0; i < node->args.count; i++)
    if (!check_names(scope, node->args.at[i]))
      return false;
  return true;
}

static const TwExpr *widen(TwArena *arena, const TwExpr *value) {
  TwType wide = tw_type_is_float(value->type) ? TW_F32 : TW_I64;
  return value->type != TW_BOOL && tw_type_size(value->type) < tw_type_size(wide)
             ? tw_cast(arena, wide, value)
             : value;
}

static const TwExpr *build_test(const Assumer *assumer, TwSyntaxNode *node, bool widens,
                                GError **error) {
  TwKernelScope scope = *assumer->scope;
  TwChecker *checker = scope.checker, quiet = *checker;
  quiet.error = error;
  quiet.globals = scope.symbols; /* so that any name may be hidden */
  scope.checker = &quiet;
  for (int i = 0; i < assumer->elements.count; i++) {
    const TwVar *element = assumer->elements.at[i];
    const TwExpr *value = tw_var(checker->arena, element);
    tw_kernel_scope_add(&scope, (TwSymbol){TW_SYMBOL_SCALAR,
                                           tw_kernel_scope_find(&scope, element->name)->name,
                                           .value = widens ? widen(checker->arena, value) : value});
  }
  quiet.globals = checker->globals;
  const TwExpr *test = tw_build_value(&scope, node, TW_BOOL);
  checker->nodes = quiet.nodes;
  checker->called_nodes = quiet.called_nodes;
  return test;
}

/* Sets `*subject` to the position of the input that `test` is about, or to -1 for the sizes. */
static bool find_subject(const Assumer *assumer, const TwExpr *test, const TwToken *place,
                         int *subject) {
  TwParams inputs = assumer->scope->kernel->inputs;
  *subject = -1;
  for (int i = 0; i < inputs.count; i++) {
    const TwTensor *earlier = *subject >= 0 ? inputs.at[*subject].tensor : NULL;
    if (!tw_expr_uses_var(test, assumer->elements.at[i]))
      continue;
    if (earlier && inputs.at[i].tensor)
      return TW_REFUSE(assumer->scope, place,
                       _("this relates %s to %s, but an assumption is about each element of one "
                         "tensor. Bound each of them by sizes, scalars or constants."),
                       earlier->name, inputs.at[i].tensor->name);
    *subject = earlier ? *subject : i;
  }
  return true;
}

static void add_test(Assumer *assumer, int subject, const TwExpr *test, const TwToken *place) {
  TwChecker *checker = assumer->scope->checker;
  TwKernel *kernel = assumer->scope->kernel;
  if (subject >= 0) {
    tw_append(checker->arena, &kernel->data_assumptions,
              (TwDataAssumption){kernel->inputs.at[subject].tensor, assumer->elements.at[subject],
                                 test, place->where});
    return;
  }
  tw_append(checker->arena, &kernel->assumptions, test);
  tw_append(checker->scratch, &assumer->places, place);
}

static bool add_assumption(Assumer *assumer, TwSyntaxNode *node) {
  TwChecker *checker = assumer->scope->checker;
  if (!check_names(assumer->scope, node))
    return false;
  /* Indices of any type are compared with sizes, so where types clash the inputs are widened. */
  const TwExpr *test = build_test(assumer, node, false, NULL);
  test = test ? test : build_test(assumer, node, true, NULL);
  if (!test)
    return build_test(assumer, node, false, checker->error) != NULL;
  if (tw_expr_has_op(test, TW_OPS_MEMORY))
    return TW_REFUSE(assumer->scope, node->token, _("an assumption cannot read a table."));
  TwExprs parts = tw_operands(checker->scratch, tw_restate_sizes(assumer->scope, test), TW_OP_AND);
  const TwExpr **tests =
      tw_new_array(checker->scratch, const TwExpr *, assumer->elements.count + 1);
  for (int i = 0; i < parts.count; i++) {
    int subject;
    if (!find_subject(assumer, parts.at[i], node->token, &subject))
      return false;
    tests[subject + 1] = tw_and(checker->arena, tests[subject + 1], parts.at[i]);
  }
  for (int i = 0; i <= assumer->elements.count; i++)
    if (tests[i])
      add_test(assumer, i - 1, tests[i], node->token);
  return true;
}

static Assumer start(const TwKernelScope *scope) {
  TwChecker *checker = scope->checker;
  Assumer assumer = {.scope = scope};
  scope->kernel->assumptions = (TwExprs){0};
  scope->kernel->data_assumptions = (TwDataAssumptions){0};
  for (int i = 0; i < scope->kernel->inputs.count; i++) {
    TwParam input = scope->kernel->inputs.at[i];
    tw_append(checker->scratch, &assumer.elements,
              input.var ? input.var
                        : tw_var_new(checker->arena, input.tensor->name, input.tensor->type));
  }
  return assumer;
}

/* A name that the kernel defines further down may for now be a constant of the file. */
static bool awaits_definition(const TwKernelScope *scope, const TwSyntaxNode *node) {
  const char *name = node->token->text;
  const TwDefinition *own =
      node->kind == TW_SYNTAX_NAME ? tw_kernel_scope_find_definition(scope, name) : NULL;
  const TwSymbol *symbol = own ? tw_kernel_scope_find(scope, name) : NULL;
  bool awaits = own && (!symbol || symbol->name != own->declared.name);
  for (int i = 0; i < node->args.count; i++)
    awaits |= awaits_definition(scope, node->args.at[i]);
  return awaits;
}

void tw_foresee_assumptions(const TwKernelScope *scope) {
  TwChecker quiet = *scope->checker;
  quiet.error = NULL;
  TwKernelScope early = *scope;
  early.checker = &quiet;
  Assumer assumer = start(&early);
  for (int i = 0; i < scope->syntax->assumptions.count; i++)
    if (!awaits_definition(scope, scope->syntax->assumptions.at[i]))
      add_assumption(&assumer, scope->syntax->assumptions.at[i]);
}

bool tw_build_assumptions(const TwKernelScope *scope) {
  Assumer assumer = start(scope);
  for (int i = 0; i < scope->syntax->assumptions.count; i++)
    if (!add_assumption(&assumer, scope->syntax->assumptions.at[i]))
      return false;
  return tw_choose_samples(scope, assumer.places);
}
