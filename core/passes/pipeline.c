#include "core/passes/pipeline.h"

#include "core/passes/builtin.h"
#include "core/passes/registry.h"
#include "core/schedule/device.h"
#include "core/schedule/queues.h"

typedef struct {
  TwArena *arena;
  const TwPassConfig *config;
  TwPassRuns runs;
} Sequence;

static bool refuse_to_disable(const char *name, const TwLocation *where, GError **error) {
  return tw_fail(error, TW_ERROR_INPUT, where,
                 _("the pass %s cannot be switched off: the C would not be right without it"),
                 name);
}

static int find_run(TwPassRuns runs, const char *name) {
  for (int i = 0; i < runs.count; i++)
    if (g_str_equal(runs.at[i].pass.name, name))
      return i;
  return -1;
}

/* The names in "limit=8 prefix=TEXT". */
static TwStrings list_option_names(TwArena *arena, const TwPass *pass) {
  TwStrings names = {0};
  g_auto(GStrv) words = g_strsplit(pass->usage ? pass->usage : "", " ", -1);
  for (GStrv word = words; *word; word++)
    tw_append(arena, &names, tw_arena_printf(arena, "%.*s", (int)strcspn(*word, "="), *word));
  return names;
}

static bool read_switch(TwPassRun *run, const TwOption *option, GError **error) {
  run->is_off = g_str_equal(option->value.text, "false");
  return run->is_off || g_str_equal(option->value.text, "true") ||
         tw_fail(error, TW_ERROR_INPUT, &option->value.where,
                 _("enabled is true or false, not “%s”"), option->value.text);
}

static bool read_place(TwPassRun *run, const TwOption *option, GError **error) {
  if (run->pass.is_pinned)
    return tw_fail(error, TW_ERROR_INPUT, &option->key.where,
                   _("the pass %s works only in its own place"), run->pass.name);
  bool is_before = g_str_equal(option->key.text, "before");
  run->pass.before = is_before ? option->value.text : NULL;
  run->pass.after = is_before ? NULL : option->value.text;
  return true;
}

static bool read_option(TwArena *arena, TwPassRun *run, const TwOption *option, const TwFunc *func,
                        GError **error) {
  const char *key = option->key.text;
  TwStrings known = list_option_names(arena, &run->pass);
  bool takes_any = !run->pass.run || tw_strings_contain(known, "*");
  /* A kernel may call a size `after`, and `specialize` must still reach it. */
  if (!takes_any || !func || !tw_func_find_var(func, key)) {
    if (g_str_equal(key, "enabled"))
      return read_switch(run, option, error);
    if (g_str_equal(key, "before") || g_str_equal(key, "after"))
      return read_place(run, option, error);
  }
  if (!takes_any && !tw_strings_contain(known, key)) {
    g_autofree char *suggestion = tw_suggest_names(key, known);
    return tw_fail(error, TW_ERROR_INPUT, &option->key.where, _("the pass %s has no option %s.%s"),
                   run->pass.name, key, suggestion);
  }
  tw_append(arena, &run->pass.options, (TwPassOption){key, option->value.text});
  return true;
}

static bool shares_place(const TwPassRun *a, const TwPassRun *b) {
  return !a->is_standard && !a->pass.before && g_strcmp0(a->pass.after, b->pass.after) == 0;
}

/* Passes that ask for one place run in the order of their steps. */
static int find_place(Sequence *sequence, const TwPassRun *run, GError **error) {
  TwPassRuns runs = sequence->runs;
  if (sequence->config->only_added)
    return runs.count;
  const char *anchor = run->pass.before ? run->pass.before : run->pass.after;
  int index = anchor ? find_run(runs, anchor) : 0;
  if (index < 0) {
    TwStrings names = {0};
    for (int i = 0; i < runs.count; i++)
      tw_append(sequence->arena, &names, runs.at[i].pass.name);
    g_autofree char *suggestion = tw_suggest_names(anchor, names);
    tw_fail(error, TW_ERROR_INPUT, &run->where,
            _("the pass %s is to run next to %s, which is not in the pipeline.%s"), run->pass.name,
            anchor, suggestion);
    return -1;
  }
  /* The proof covers what the first pass makes of the schedule's own function. */
  if (run->pass.before && index == 0) {
    tw_fail(error, TW_ERROR_INPUT, &run->where,
            _("the pass %s cannot run before %s, which is first"), run->pass.name, anchor);
    return -1;
  }
  if (run->pass.before)
    return index;
  index++;
  for (int i = index; i < runs.count && !runs.at[i].is_standard; i++)
    if (shares_place(&runs.at[i], run))
      index = i + 1;
  return index;
}

static bool insert_run(Sequence *sequence, const TwPassRun *run, GError **error) {
  int index = find_place(sequence, run, error);
  if (index < 0)
    return false;
  TwPassRuns *runs = &sequence->runs;
  tw_append(sequence->arena, runs, *run);
  memmove(&runs->at[index + 1], &runs->at[index], sizeof *run * (runs->count - 1 - index));
  runs->at[index] = *run;
  return true;
}

/* A step that names a pass of the default pipeline, and no place, switches that one on or off. */
static bool switch_standard(TwArena *arena, TwPassRun *standard, const TwPassRun *run,
                            GError **error) {
  if (run->is_off && run->pass.is_essential)
    return refuse_to_disable(run->pass.name, &run->where, error);
  TwStrings except = {0};
  for (int j = 0; j < standard->except.count; j++)
    if (run->only && !g_str_equal(standard->except.at[j], run->only))
      tw_append(arena, &except, standard->except.at[j]);
  if (run->is_off && run->only)
    tw_append(arena, &except, run->only);
  standard->except = except;
  standard->is_off = run->is_off && !run->only;
  standard->is_required = standard->is_required || !run->is_off;
  standard->step = run->step;
  return true;
}

static TwPassRun *find_standard(TwPassRuns runs, const char *name) {
  for (int i = 0; i < runs.count; i++)
    if (runs.at[i].is_standard && g_str_equal(runs.at[i].pass.name, name))
      return &runs.at[i];
  return NULL;
}

/* `func` is the one that the step is for, or NULL for all. */
static bool add_step(Sequence *sequence, const TwStep *step, const TwFunc *func, GError **error) {

  const char *name = step->words.at[0].text;
  const TwPass *pass = tw_registry_find(sequence->arena, sequence->config->registry, name, NULL);
  TwPassRun run = {
      .pass = pass ? *pass : (TwPass){.name = name},
      .only = func ? func->name : NULL,
      .step = step->number,
      .where = step->words.at[0].where,
  };
  for (int i = 0; i < step->options.count; i++)
    if (!read_option(sequence->arena, &run, &step->options.at[i], func, error))
      return false;
  TwPassRun *standard = find_standard(sequence->runs, name);
  if (standard && !run.pass.before && !run.pass.after)
    return switch_standard(sequence->arena, standard, &run, error);
  return insert_run(sequence, &run, error);
}

static bool add_schedule(Sequence *sequence, const TwSchedule *schedule, GError **error) {
  for (int i = 0; i < tw_schedule_count_steps(schedule); i++) {
    const TwStep *step = tw_schedule_get_step(schedule, i);
    if (step->kind->id == TW_STEP_PASS &&
        !add_step(sequence, step, tw_schedule_get_func(schedule), error))
      return false;
  }
  return true;
}

static bool add_configured(Sequence *sequence, GError **error) {
  TwStrings added = sequence->config->added;
  for (int i = 0; i < added.count; i++) {
    const TwStep *step = tw_step_parse_pass(sequence->arena, added.at[i], error);
    if (!step || !add_step(sequence, step, NULL, error))
      return false;
  }
  return true;
}

static bool check_config(Sequence *sequence, GError **error) {
  const TwPassConfig *config = sequence->config;
  for (int i = 0; i < config->disabled.count; i++) {
    const char *name = config->disabled.at[i];
    int index = find_run(sequence->runs, name);
    if (index < 0 && !tw_registry_find(sequence->arena, config->registry, name, error))
      return false;
    if (index >= 0 && sequence->runs.at[index].pass.is_essential)
      return refuse_to_disable(name, NULL, error);
    if (tw_strings_contain(config->required, name))
      return tw_fail(error, TW_ERROR_INPUT, NULL, _("the pass %s is both required and disabled"),
                     name);
  }
  for (int i = 0; i < config->required.count; i++) {
    const char *name = config->required.at[i];
    const TwPass *pass = tw_registry_find(sequence->arena, config->registry, name, error);
    if (!pass || (find_run(sequence->runs, name) < 0 &&
                  !insert_run(sequence, &(TwPassRun){.pass = *pass}, error)))
      return false;
  }
  return true;
}

static bool plan(Sequence *sequence, TwSchedules schedules, GError **error) {
  if (sequence->config->only_added)
    return add_configured(sequence, error) && check_config(sequence, error);
  TwPasses standard = tw_list_standard_passes(sequence->arena);
  for (int i = 0; i < standard.count; i++)
    tw_append(sequence->arena, &sequence->runs,
              (TwPassRun){.pass = standard.at[i], .is_standard = true});
  for (int i = 0; i < schedules.count; i++)
    if (!add_schedule(sequence, schedules.at[i], error))
      return false;
  return add_configured(sequence, error) && check_config(sequence, error);
}

/* The processor may touch device memory in a function of which no C is made. */
static bool suits_target(const TwPassConfig *config, const TwSchedule *schedule, GError **error) {
  TwTarget target = tw_context_get_target(&(TwContext){.config = config});
  return config->only_added || ((config->stop_after || config->is_only_shown ||
                                 tw_schedule_check_touches(schedule, &target, error)) &&
                                tw_schedule_check_queues(schedule, &target, error));
}

TwTrace *tw_pipeline_trace(TwSchedules schedules, const TwPassConfig *config) {
  const TwPassConfig defaults = TW_PASS_CONFIG_INIT;
  g_autoptr(TwArena) arena = tw_arena_new();
  Sequence sequence = {.arena = arena, .config = config ? config : &defaults};
  if (sequence.config->registry)
    tw_arena_adopt(arena, tw_registry_ref(config->registry), (GDestroyNotify)tw_registry_unref);
  GError *error = NULL;
  TwFuncs funcs = {0};
  bool is_fit = true;
  for (int i = 0; i < schedules.count; i++) {
    tw_arena_adopt(arena, tw_schedule_ref(schedules.at[i]), (GDestroyNotify)tw_schedule_unref);
    tw_append(arena, &funcs, tw_schedule_get_func(schedules.at[i]));
    is_fit = is_fit && suits_target(sequence.config, schedules.at[i], &error);
  }
  g_autoptr(TwModule) module = tw_module_new(funcs);
  if (is_fit)
    plan(&sequence, schedules, &error);
  TwTrace *trace = tw_trace_new(module, sequence.runs, sequence.config, error);
  tw_arena_keep(trace->arena, arena);
  return trace;
}

TwModule *tw_pipeline_lower_module(TwSchedules schedules, const TwPassConfig *config,
                                   GError **error) {
  g_autoptr(TwTrace) trace = tw_pipeline_trace(schedules, config);
  if (!trace->error)
    return tw_module_ref(trace->output);
  g_propagate_error(error, g_error_copy(trace->error));
  return NULL;
}

TwFunc *tw_pipeline_lower(const TwSchedule *schedule, const TwPassConfig *config, GError **error) {
  g_autoptr(TwTrace) trace = tw_pipeline_trace((TwSchedules){.at = &schedule, .count = 1}, config);
  if (trace->error) {
    g_propagate_error(error, g_error_copy(trace->error));
    return NULL;
  }
  if (trace->output->funcs.count > 0)
    return tw_func_ref(trace->output->funcs.at[0]);
  const TwPassRun *remover = trace->runs.at;
  while (remover->module->funcs.count > 0)
    remover++;
  tw_fail(error, TW_ERROR_PASS, remover->where.line ? &remover->where : NULL,
          _("the pass %s removed the function %s"), remover->pass.name,
          trace->input->funcs.at[0]->name);
  return NULL;
}
