#include "core/passes/trace.h"

#include "core/device/guards.h"
#include "core/ir/equal.h"
#include "core/passes/registry.h"

typedef struct {
  TwArena *arena; /* the trace's */
  const TwPassConfig *config;
  const TwModule *module;
  TwForm form;
} Progress;

static bool verify_result(const Progress *progress, const TwFunc *func, const TwFunc *result,
                          const char *pass, GError **error) {
  if (!g_str_equal(func->name, result->name))
    return tw_fail(error, TW_ERROR_PASS, NULL, _("the pass %s returned %s in place of %s"), pass,
                   result->name, func->name);
  TwTarget target = tw_context_get_target(&(TwContext){.config = progress->config});
  if (tw_func_verify(result, progress->form, error) &&
      tw_check_device_kept(func, result, &target, error))
    return true;
  g_prefix_error(error, _("the pass %s broke the IR of %s: "), pass, func->name);
  return false;
}

/* Errors of other domains cannot carry a place. */
static void blame_failure(GError **error, const char *pass) {
  if ((*error)->domain == TW_ERROR) {
    g_prefix_error(error, _("pass %s: "), pass);
  } else if (!g_error_matches(*error, G_IO_ERROR, G_IO_ERROR_CANCELLED)) {
    g_autoptr(GError) cause = g_steal_pointer(error);
    tw_fail(error, TW_ERROR_PASS, NULL, _("pass %s: %s"), pass, cause->message);
  }
}

static bool applies_to(const TwPassRun *run, const TwFunc *func) {
  return (!run->only || g_str_equal(run->only, func->name)) &&
         !tw_strings_contain(run->except, func->name);
}

static bool run_on_module(Progress *progress, TwPassRun *run, GError **error) {
  g_autoptr(TwArena) arena = tw_arena_new();
  tw_arena_keep(arena, progress->module->arena);
  TwContext context = {arena, progress->config, &run->pass, run->only != NULL};
  progress->form |= run->pass.establishes;
  TwFuncs results = {0};
  for (int i = 0; i < progress->module->funcs.count; i++) {
    const TwFunc *func = progress->module->funcs.at[i];
    int64_t start = g_get_monotonic_time();
    const TwFunc *result =
        applies_to(run, func) ? run->pass.run(func, progress->module, &context, error) : func;
    run->seconds += (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC;
    if (*error) {
      blame_failure(error, run->pass.name);
      return false;
    }
    if (result && result != func && !verify_result(progress, func, result, run->pass.name, error))
      return false;
    run->has_changed = run->has_changed || !result || result->notes.count != func->notes.count ||
                       !tw_func_equal(func, result);
    if (result)
      tw_append(arena, &results, result);
  }
  progress->module =
      tw_arena_adopt(progress->arena, tw_module_new(results), (GDestroyNotify)tw_module_unref);
  return true;
}

static TwPassState decide(const Progress *progress, const TwPassRun *run) {
  const TwPassConfig *config = progress->config;
  const TwPass *pass = &run->pass;
  if (pass->is_essential)
    return TW_PASS_RAN;
  bool is_for_none = run->except.count > 0;
  for (int i = 0; i < progress->module->funcs.count; i++)
    is_for_none = is_for_none && !applies_to(run, progress->module->funcs.at[i]);
  if (is_for_none || run->is_off || tw_strings_contain(config->disabled, pass->name))
    return TW_PASS_DISABLED;
  if (!pass->run)
    return TW_PASS_MISSING;
  bool is_required = run->is_required || tw_strings_contain(config->required, pass->name);
  return is_required || pass->opt_level <= config->opt_level ? TW_PASS_RAN : TW_PASS_ABOVE_LEVEL;
}

static bool take_turn(Progress *progress, TwPassRun *run, GError **error) {
  const TwPassConfig *config = progress->config;
  if (g_cancellable_set_error_if_cancelled(config->cancellable, error))
    return false;
  run->state = decide(progress, run);
  if (run->state == TW_PASS_MISSING) {
    tw_registry_find(progress->arena, config->registry, run->pass.name, error);
    return false;
  }
  if (run->state == TW_PASS_RAN) {
    if (config->before_pass)
      config->before_pass(run->pass.name, progress->module, config->hook_data);
    if (!run_on_module(progress, run, error)) {
      run->state = TW_PASS_FAILED;
      return false;
    }
    if (config->after_pass)
      config->after_pass(run->pass.name, progress->module, config->hook_data);
  }
  run->module = progress->module;
  return true;
}

static bool verify_input(const TwModule *module, GError **error) {
  for (int i = 0; i < module->funcs.count; i++) {
    if (!tw_func_verify(module->funcs.at[i], TW_FORM_NEST, error)) {
      g_prefix_error(error, _("the IR of %s is broken before any pass: "),
                     module->funcs.at[i]->name);
      return false;
    }
  }
  return true;
}

/* How many of `runs` to run: a name that repeats means its last instance. */
static int count_wanted(TwArena *arena, TwPassRuns runs, const char *stop_after, GError **error) {
  TwStrings names = {0};
  int count = stop_after ? -1 : runs.count;
  for (int i = 0; stop_after && i < runs.count; i++) {
    tw_append(arena, &names, runs.at[i].pass.name);
    if (g_str_equal(runs.at[i].pass.name, stop_after))
      count = i + 1;
  }
  if (count < 0) {
    g_autofree char *suggestion = tw_suggest_names(stop_after, names);
    tw_fail(error, TW_ERROR_INPUT, NULL, _("no pass named %s runs here.%s"), stop_after,
            suggestion);
  }
  return count;
}

TwTrace *tw_trace_new(const TwModule *module, TwPassRuns sequence, const TwPassConfig *config,
                      GError *error) {
  TwArena *arena = tw_arena_new();
  tw_arena_keep(arena, module->arena);
  TwTrace *trace = tw_new(arena, TwTrace);
  *trace = (TwTrace){.arena = arena, .input = module, .runs = tw_list_copy(arena, sequence)};
  Progress progress = {arena, config, module, TW_FORM_NEST};
  int count = error ? 0 : count_wanted(arena, sequence, config->stop_after, &error);
  if (!error)
    verify_input(module, &error);
  for (int i = 0; !error && i < count; i++) {
    TwPassRun *run = &trace->runs.at[i];
    if (!take_turn(&progress, run, &error) && run->where.line)
      tw_error_locate(&error, &run->where);
  }
  if (error)
    trace->error = tw_arena_adopt(trace->arena, error, (GDestroyNotify)g_error_free);
  else
    trace->output = progress.module;
  return trace;
}

void tw_trace_unref(TwTrace *trace) {
  tw_arena_unref(trace->arena);
}

const TwModule *tw_trace_get_before(const TwTrace *trace, int index) {
  return index == 0 ? trace->input : trace->runs.at[index - 1].module;
}
