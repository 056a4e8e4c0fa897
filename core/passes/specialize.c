#include "core/passes/specialize.h"

#include "core/analysis/linear.h"
#include "core/analysis/simplify.h"
#include "core/ir/fixed.h"
#include "core/ir/print.h"
#include "core/ir/walk.h"

typedef struct {
  TwArena *arena;
  TwFacts *facts; /* only that sizes are not negative: the assumptions must not prove themselves */
  const TwVar *var;
  const TwExpr *value;
  GHashTable *tensors; /* each with its new shape */
  const TwTensor *too_large;
} Fixer;

static const TwExpr *fix_and_simplify(Fixer *fixer, const TwExpr *expr) {
  if (!tw_expr_uses_var(expr, fixer->var))
    return expr;
  return tw_simplify(fixer->facts, tw_expr_replace(fixer->arena, expr, fixer->var, fixer->value));
}

static const TwTensor *fix_tensor(const TwTensor *tensor, void *data) {
  Fixer *fixer = data;
  const TwTensor *known = g_hash_table_lookup(fixer->tensors, tensor);
  if (known)
    return known;
  TwTensor *copy = tw_clone(fixer->arena, TwTensor, tensor);
  copy->shape = tw_list_copy(fixer->arena, tensor->shape);
  double bytes = tw_type_size(tensor->type);
  for (int i = 0; i < copy->shape.count; i++) {
    copy->shape.at[i] = fix_and_simplify(fixer, tensor->shape.at[i]);
    int64_t extent = 1;
    tw_expr_is_int(copy->shape.at[i], &extent);
    bytes *= (double)MAX(extent, 1);
  }
  if (bytes >= 0x1p62)
    fixer->too_large = tensor;
  const TwTensor *fixed = tw_exprs_equal(copy->shape, tensor->shape) ? tensor : copy;
  g_hash_table_insert(fixer->tensors, (void *)tensor, (void *)fixed);
  return fixed;
}

static bool refuse_value(const Fixer *fixer, const char *text, const TwExpr *assumption,
                         GError **error) {
  g_autofree char *test = tw_expr_to_text(assumption);
  return tw_fail(error, TW_ERROR_REFUSED, NULL, _("%s = %s breaks the assumption %s"),
                 fixer->var->name, text, test);
}

static bool fix_assumptions(Fixer *fixer, TwFunc *func, const char *text, GError **error) {
  TwExprs kept = {0};
  for (int i = 0; i < func->assumptions.count; i++) {
    const TwExpr *fixed = fix_and_simplify(fixer, func->assumptions.at[i]);
    if (tw_expr_equals_int(fixed, 0))
      return refuse_value(fixer, text, func->assumptions.at[i], error);
    if (!tw_expr_equals_int(fixed, 1))
      tw_append(fixer->arena, &kept, fixed);
  }
  func->assumptions = kept;
  for (int i = 0; i < func->kernel->data_assumptions.count; i++) {
    const TwDataAssumption *assumption = &func->kernel->data_assumptions.at[i];
    const TwExpr *test = tw_func_put_fixed(fixer->arena, func, assumption->test);
    if (!assumption->tensor && tw_expr_equals_int(fix_and_simplify(fixer, test), 0))
      return refuse_value(fixer, text, assumption->test, error);
  }
  return true;
}

static void fix_uses(Fixer *fixer, TwFunc *func, bool drops_param) {
  TwParams kept = {0};
  for (int i = 0; i < func->params.count; i++) {
    TwParam param = func->params.at[i];
    if (param.tensor)
      param.tensor = fix_tensor(param.tensor, fixer);
    if (param.var != fixer->var || !drops_param)
      tw_append(fixer->arena, &kept, param);
  }
  func->params = kept;
  const TwStmt *body = tw_stmt_replace(fixer->arena, func->body, fixer->var, fixer->value);
  func->body = tw_stmt_map_tensors(fixer->arena, body, fix_tensor, fixer);
}

static const TwVar *find_param(TwArena *arena, const TwFunc *func, const char *name,
                               GError **error) {
  const TwVar *var = tw_func_find_var(func, name);
  if (var)
    return var;
  TwStrings names = {0};
  for (int i = 0; i < func->params.count; i++)
    if (func->params.at[i].var)
      tw_append(arena, &names, func->params.at[i].var->name);
  const char *earlier = tw_func_get_attr(func, tw_arena_printf(arena, TW_FIXED_PREFIX "%s", name));
  g_autofree char *suggestion = tw_suggest_names(name, names);
  if (earlier)
    tw_fail(error, TW_ERROR_INPUT, NULL, _("%s is already fixed at %s"), name, earlier);
  else
    tw_fail(error, TW_ERROR_INPUT, NULL, _("%s has no size or scalar named %s.%s"), func->name,
            name, suggestion);
  return NULL;
}

static bool read_value(const TwVar *var, const char *text, TwValue *value, GError **error) {
  if (tw_value_parse(var->type, text, value))
    return true;
  if (var->type == TW_INDEX)
    return tw_fail(error, TW_ERROR_INPUT, NULL,
                   _("the size %s is a whole number from 0 to 2^48, not “%s”"), var->name, text);
  return tw_fail(error, TW_ERROR_INPUT, NULL, _("%s has the type %s, which cannot hold “%s”"),
                 var->name, tw_type_name(var->type), text);
}

const TwFunc *tw_specialize(TwArena *arena, const TwFunc *func, const char *name, const char *text,
                            GError **error) {
  const TwVar *var = find_param(arena, func, name, error);
  TwValue value;
  if (!var || !read_value(var, text, &value, error))
    return NULL;
  g_autoptr(TwFacts) facts = tw_facts_new(arena, func->kernel->sizes, (TwExprs){0});
  g_autoptr(GHashTable) tensors = g_hash_table_new(NULL, NULL);
  Fixer fixer = {arena, facts, var, tw_const(arena, var->type, value), tensors, NULL};
  TwFunc *copy = tw_func_copy(arena, func);
  if (!fix_assumptions(&fixer, copy, text, error))
    return NULL;
  fix_uses(&fixer, copy, true);
  if (fixer.too_large) {
    tw_fail(error, TW_ERROR_LIMIT, NULL, _("with %s = %s, %s would have more than 2^62 bytes"),
            name, text, fixer.too_large->name);
    return NULL;
  }
  g_autofree char *spelling = tw_value_format(var->type, value);
  return tw_func_set_attr(
      arena, copy, (TwAttr){tw_arena_printf(arena, TW_FIXED_PREFIX "%s", name), spelling, false});
}

static const TwFunc *fold_equality(TwArena *arena, const TwFunc *func, const TwExpr *test) {
  if (test->op != TW_OP_EQ)
    return func;
  bool is_reversed = test->args.at[0]->op == TW_OP_CONST;
  const TwExpr *size = test->args.at[is_reversed], *value = test->args.at[!is_reversed];
  if (size->op != TW_OP_VAR || value->op != TW_OP_CONST || size->type != TW_INDEX)
    return func;
  g_autoptr(TwFacts) facts = tw_facts_new(arena, func->kernel->sizes, (TwExprs){0});
  g_autoptr(GHashTable) tensors = g_hash_table_new(NULL, NULL);
  Fixer fixer = {arena, facts, size->var, value, tensors, NULL};
  TwFunc *copy = tw_func_copy(arena, func);
  fix_uses(&fixer, copy, false);
  return fixer.too_large ? func : copy;
}

const TwFunc *tw_fold_assumed_sizes(TwArena *arena, const TwFunc *func) {
  for (int i = 0; i < func->assumptions.count; i++) {
    TwExprs tests = tw_operands(arena, func->assumptions.at[i], TW_OP_AND);
    for (int j = 0; j < tests.count; j++)
      func = fold_equality(arena, func, tests.at[j]);
  }
  return func;
}

static bool another_has_param(const TwModule *module, const TwFunc *func, const char *name) {
  for (int i = 0; i < module->funcs.count; i++)
    if (!g_str_equal(module->funcs.at[i]->name, func->name) &&
        tw_func_find_var(module->funcs.at[i], name))
      return true;
  return false;
}

static const TwFunc *run(const TwFunc *func, const TwModule *module, TwContext *context,
                         GError **error) {
  TwPassOptions options = context->pass->options;
  if (options.count == 0) {
    tw_fail(error, TW_ERROR_INPUT, NULL, _("name a size or a scalar and its value, as in n=64"));
    return NULL;
  }
  for (int i = 0; func && i < options.count; i++) {
    const char *name = options.at[i].name;
    if (context->is_for_one || tw_func_find_var(func, name) ||
        !another_has_param(module, func, name))
      func = tw_specialize(context->arena, func, name, options.at[i].value, error);
  }
  return func;
}

const TwPass tw_specialize_pass = {
    .name = "specialize",
    .summary = N_("Fixes sizes and scalars, and drops them from the signature."),
    .run = run,
    .usage = "*",
};
