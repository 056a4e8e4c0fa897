#include "core/language/conditions.h"

#include "core/ir/attributes.h"
#include "core/language/indices.h"
#include "core/language/samples.h"
#include "core/language/stages.h"
#include "core/target/target.h"

TwBindings tw_list_numbers(const TwChecker *checker) {
  TwChecker quiet = *checker;
  quiet.arena = checker->scratch;
  quiet.error = NULL;
  TwBindings numbers = {0};
  for (const TwSymbol *symbol = checker->globals; symbol; symbol = symbol->previous) {
    if (symbol->kind != TW_SYMBOL_NUMBER)
      continue;
    TwType type = symbol->open ? symbol->open->typing.type : symbol->value->type;
    if (tw_type_is_float(type) || type == TW_BOOL)
      continue;
    TwKernelScope scope = {&quiet, symbol, .kernel = &(TwKernel){0}};
    TwSyntaxNode use = {TW_SYNTAX_NAME, .token = symbol->name};
    const TwExpr *value = symbol->open ? tw_build_value(&scope, &use, TW_I64) : symbol->value;
    TwBinding number = {.var = tw_var_new(checker->arena, symbol->name->text, TW_I64)};
    if (value && tw_expr_evaluate(value, (TwBindings){0}, &number.value))
      tw_append(checker->arena, &numbers, number);
  }
  return numbers;
}

TwStrings tw_program_list_targets(TwArena *arena, const TwProgram *program) {
  TwStrings known = {0};
  for (const char *const *name = tw_target_names() + 1; *name; name++)
    tw_append(arena, &known, *name);
  for (int i = 0; i < program->targets.count; i++)
    if (!tw_strings_contain(known, program->targets.at[i]->name))
      tw_append(arena, &known, program->targets.at[i]->name);
  for (int i = 0; i < program->intrinsics.count; i++)
    for (int j = 0; j < program->intrinsics.at[i]->impls.count; j++) {
      const char *name = program->intrinsics.at[i]->impls.at[j].target;
      if (!tw_strings_contain(known, name))
        tw_append(arena, &known, name);
    }
  return known;
}

const char *tw_program_get_default_target(const TwProgram *program) {
  const char *own = NULL;
  for (int i = 0; program && i < program->targets.count; i++) {
    if (tw_target_find(program->targets.at[i]->name).is_builtin)
      continue;
    if (own)
      return NULL;
    own = program->targets.at[i]->name;
  }
  return own;
}

bool tw_program_check_target(const TwProgram *program, const char *target, GError **error) {
  g_autoptr(TwArena) arena = tw_arena_new();
  TwStrings known = tw_program_list_targets(arena, program);
  if (tw_strings_contain(known, target))
    return true;
  g_autofree char *nearest = tw_suggest_names(target, known);
  return tw_fail(error, TW_ERROR_INPUT, NULL,
                 g_str_equal(target, "native")
                     ? _("'%s' is another target on each machine. Name the one that you mean.%s")
                     : _("there is no target '%s'.%s"),
                 target, nearest);
}

static void add_symbol(TwKernelScope *scope, const char *name, TwSymbol symbol) {
  TwToken token = {TW_TOKEN_NAME, .text = name};
  symbol.name = tw_clone(scope->checker->scratch, TwToken, &token);
  tw_kernel_scope_add(scope, symbol);
}

/* The kernel's sizes hide the file's constants, as they do inside it. */
static void add_symbols(TwKernelScope *scope, const TwProgram *program) {
  TwArena *arena = scope->checker->arena;
  for (int i = 0; i < program->numbers.count; i++) {
    TwBinding number = program->numbers.at[i];
    add_symbol(scope, number.var->name,
               (TwSymbol){TW_SYMBOL_NUMBER,
                          .value = tw_const(arena, TW_I64, (TwValue){.i = number.value})});
  }
  scope->checker->globals = scope->symbols;
  for (int i = 0; i < scope->kernel->sizes.count; i++) {
    const TwVar *size = scope->kernel->sizes.at[i];
    add_symbol(
        scope, size->name,
        (TwSymbol){TW_SYMBOL_SIZE, .value = tw_var(arena, size), .magnitude = TW_SIZE_MAGNITUDE});
  }
}

static bool check_parts(const TwKernelScope *scope, const TwSyntaxNode *node) {
  if (node->kind == TW_SYNTAX_CALL)
    return TW_REFUSE(scope, node->token, _("a condition cannot call a fn. Write %s out."),
                     node->token->text);
  if (node->kind == TW_SYNTAX_LOAD || node->kind == TW_SYNTAX_REDUCTION ||
      (node->kind == TW_SYNTAX_NAME && !tw_kernel_scope_find(scope, node->token->text))) {
    TwStrings sizes = {0};
    for (int i = 0; i < scope->kernel->sizes.count; i++)
      tw_append(scope->checker->scratch, &sizes, scope->kernel->sizes.at[i]->name);
    g_autofree char *nearest = tw_suggest_names(node->token->text, sizes);
    return TW_REFUSE(scope, node->token, _("a condition is about sizes, and %s is not one.%s"),
                     node->token->text, nearest);
  }
  if (node->kind == TW_SYNTAX_FLOAT ||
      (node->kind == TW_SYNTAX_CAST && tw_type_is_float(node->typing.type)))
    return TW_REFUSE(scope, node->token,
                     _("a condition takes only whole numbers. Write 1000000 for 1e6, and "
                       "2 * m > 5 * n for m > 2.5 * n."));
  for (int i = 0; i < node->args.count; i++)
    if (!check_parts(scope, node->args.at[i]))
      return false;
  return true;
}

const TwKernel *tw_kernel_restrict(TwArena *arena, const TwProgram *program, const TwKernel *kernel,
                                   TwSyntaxNode *condition, const char *text, GError **error) {
  g_autoptr(TwArena) scratch = tw_arena_new();
  TwKernel *copy = tw_clone(arena, TwKernel, kernel);
  TwChecker checker = {arena, scratch, .error = error};
  TwKernelScope scope = {&checker, .kernel = copy};
  add_symbols(&scope, program);
  copy->condition =
      check_parts(&scope, condition) ? tw_build_value(&scope, condition, TW_BOOL) : NULL;
  if (!copy->condition)
    return NULL;
  copy->whole = kernel;
  copy->condition_text = tw_arena_strdup(arena, text);
  copy->assumptions = tw_list_copy(arena, kernel->assumptions);
  tw_append(arena, &copy->assumptions, copy->condition);
  copy->samples = tw_list_copy(arena, kernel->samples);
  if (tw_move_samples(copy->samples, copy))
    return copy;
  TW_REFUSE(&scope, condition->token,
            _("no sizes were found that meet this condition and the assumptions of %s."),
            kernel->name);
  return NULL;
}

TwProgram *tw_program_restrict(const TwProgram *program, TwHeading heading, const TwKernel **kernel,
                               GError **error) {
  for (int i = 0; i < heading.targets.count; i++)
    if (!tw_program_check_target(program, heading.targets.at[i], error))
      return NULL;
  TwArena *arena = tw_arena_new();
  tw_arena_keep(arena, program->arena);
  g_autoptr(TwProgram) copy = tw_clone(arena, TwProgram, program);
  copy->arena = arena;
  if (!heading.condition)
    return g_steal_pointer(&copy);
  TwSyntaxNode *condition = tw_parse_condition(arena, heading.condition, error);
  const TwKernel *restricted =
      condition ? tw_kernel_restrict(arena, program, *kernel, condition, heading.condition, error)
                : NULL;
  if (!restricted)
    return NULL;
  *kernel = restricted;
  return g_steal_pointer(&copy);
}

bool tw_kernel_condition_holds(const TwKernel *kernel, TwBindings sizes) {
  int64_t value = 0;
  return !kernel->condition || (tw_expr_evaluate(kernel->condition, sizes, &value) && value);
}
