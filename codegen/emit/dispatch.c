#include "codegen/emit/dispatch.h"

#include "codegen/emit/function.h"
#include "codegen/emit/processor.h"
#include "codegen/emit/scalar.h"
#include "core/analysis/simplify.h"
#include "core/ir/fixed.h"
#include "core/ir/walk.h"

/* Passes may have replaced a tensor with a copy. */
static const TwCParam *find_param(TwCParams params, const TwCParam *wanted) {
  const TwTensor *tensor = wanted->param.tensor;
  for (int i = 0; i < params.count; i++) {
    TwParam param = params.at[i]->param;
    if (params.at[i]->role == wanted->role && param.var == wanted->param.var &&
        (!tensor ||
         (g_str_equal(param.tensor->name, tensor->name) && param.tensor->data == tensor->data)))
      return params.at[i];
  }
  return NULL;
}

/* Whether the function is called only with the value at which the version has fixed `var`. */
static bool may_fix(const TwFunc *version, const TwFunc *signature, const TwVar *var,
                    TwValue value) {
  TwValue shared;
  if (tw_func_get_fixed(signature, var, &shared) && shared.i == value.i)
    return true;
  const TwKernel *kernel = version->kernel;
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autoptr(TwFacts) facts = tw_facts_new(arena, kernel->sizes, kernel->assumptions);
  return var->type == TW_INDEX &&
         tw_facts_prove(facts,
                        tw_binary(arena, TW_OP_EQ, tw_var(arena, var), tw_int(arena, value.i)));
}

static const char *find_extra_tensor(TwCParams params, TwCParams others) {
  for (int i = 0; i < params.count; i++)
    if (params.at[i]->param.tensor && !find_param(others, params.at[i]))
      return params.at[i]->param.tensor->name;
  return NULL;
}

static const char *find_difference(TwArena *arena, const TwExport *version, const TwExport *last) {
  TwVars vars = tw_kernel_list_vars(arena, version->func->kernel);
  TwValue value;
  for (int i = 0; i < vars.count; i++)
    if (tw_func_get_fixed(version->func, vars.at[i], &value) &&
        !may_fix(version->func, last->func, vars.at[i], value))
      return vars.at[i]->name;
  /* A version that kept a table of its own would ignore the one that the caller passes. */
  const char *extra = find_extra_tensor(version->plain->params, last->plain->params);
  return extra ? extra : find_extra_tensor(last->plain->params, version->plain->params);
}

bool tw_check_signatures(TwCVersions versions, GError **error) {
  g_autoptr(TwArena) arena = tw_arena_new();
  const TwCVersion *last = versions.at[versions.count - 1];
  for (int i = 0; i < versions.count - 1; i++) {
    const TwExport *export = &versions.at[i]->export;
    const char *name = find_difference(arena, export, &last->export);
    if (name)
      return tw_fail(error, TW_ERROR_REFUSED, &export->func->kernel->where,
                     _("the schedules `%s` and `%s` are versions of one function, but their passes "
                       "differ on whether %s is a parameter. Give both the same pass; or, to fix a "
                       "size in one version, write it as a condition such as `when n == 64`."),
                     versions.at[i]->name, last->name, name);
  }
  return true;
}

typedef struct {
  TwUnit *unit;
  const TwExport *export;
  TwCVersions versions;
  bool is_size_function;
} Dispatch;

static const char *spell_argument(TwArena *arena, const TwCParam *param, void *data) {
  const Dispatch *dispatch = data;
  const TwExport *export = dispatch->export;
  const TwCParam *own =
      find_param((export->has_workspace ? export->with_workspace : export->plain)->params, param);
  if (own)
    return own->name;
  TwValue value = {0};
  tw_func_get_fixed(export->func, param->param.var, &value);
  return tw_c_scalar(dispatch->unit, tw_const(arena, param->param.var->type, value)).text;
}

static const char *spell_call(Dispatch *dispatch, const TwCVersion *version) {
  const TwExport *export = &version->export;
  const TwCFunction *function = dispatch->is_size_function ? export->workspace_size
                                : export->has_workspace    ? export->with_workspace
                                                           : export->plain;
  return tw_c_call(dispatch->unit->arena, function, spell_argument, dispatch);
}

static const char *spell_condition(const Dispatch *dispatch, const TwKernel *kernel) {
  TwArena *arena = dispatch->unit->arena;
  const TwExpr *test = kernel->condition;
  TwValue value;
  for (int i = 0; i < kernel->sizes.count; i++)
    if (tw_func_get_fixed(dispatch->export->func, kernel->sizes.at[i], &value))
      test = tw_expr_replace(arena, test, kernel->sizes.at[i], tw_int(arena, value.i));
  g_autoptr(TwFacts) facts = tw_facts_new(arena, kernel->sizes, (TwExprs){0});
  return tw_c_scalar(dispatch->unit, test == kernel->condition ? test : tw_simplify(facts, test))
      .text;
}

/* Writes the choice among the versions from `first` that have its target, and returns how many they
 * are. The last needs no test, since each version tests what it assumes. */
static int write_target(Dispatch *dispatch, TwWriter *out, int first) {
  TwCVersion *const *versions = dispatch->versions.at + first;
  int count = 1;
  while (first + count < dispatch->versions.count && versions[count]->target == versions[0]->target)
    count++;
  const char *runs = tw_c_runs_target(dispatch->unit, versions[0]->target);
  if (runs)
    tw_write_open(out, "if (%s)%s", runs, count > 1 ? " {" : "");
  /* A condition could overflow on what is not a size. */
  if (count > 1)
    tw_write_size_checks(dispatch->unit, out, dispatch->export, false,
                         dispatch->is_size_function ? "SIZE_MAX" : NULL);
  for (int i = 0; i < count - 1; i++)
    tw_write_exit(out, spell_condition(dispatch, versions[i]->export.func->kernel),
                  spell_call(dispatch, versions[i]));
  tw_write(out, "return %s;", spell_call(dispatch, versions[count - 1]));
  if (runs && count > 1)
    tw_write_close(out);
  else if (runs)
    out->depth--;
  return count;
}

static void write_function(Dispatch *dispatch, const TwCFunction *function) {
  TwUnit *unit = dispatch->unit;
  TwWriter *out = &unit->entries;
  dispatch->is_size_function = function == dispatch->export->workspace_size;
  tw_write_gap(out);
  tw_write_open(out, "%s%s {", tw_unit_plain_prefix(unit),
                tw_c_heading(unit->arena, function, TW_PARAMS_NAMED));
  bool may_find_none = true;
  for (int i = 0; i < dispatch->versions.count;) {
    const TwTarget *target = dispatch->versions.at[i]->target;
    const char *guard = unit->is_section ? tw_c_if_architecture(target) : NULL;
    may_find_none = guard || target->features;
    if (guard)
      tw_write_directive(out, guard);
    i += write_target(dispatch, out, i);
    if (guard)
      tw_write_directive(out, "#endif");
  }
  /* With no scratch to find, the caller goes on to the call that tells what is wrong. */
  if (may_find_none)
    tw_write(out, "return %d;", dispatch->is_size_function ? 0 : TW_STATUS_NO_TARGET);
  tw_write_close(out);
}

void tw_write_dispatch(TwUnit *unit, TwArena *arena, const TwExport *export, TwCVersions versions) {
  Dispatch dispatch = {unit, export, .versions = versions};
  tw_begin_functions(unit, arena, export, &unit->entries);
  if (export->has_workspace && versions.at[0]->export.workspace_size->is_static)
    write_function(&dispatch, export->workspace_size);
  write_function(&dispatch, export->has_workspace ? export->with_workspace : export->plain);
  tw_end_functions(unit, export, &unit->entries);
}
