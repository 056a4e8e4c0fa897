#include "app/cli/views.h"

#include "app/cli/memory-view.h"
#include "app/cli/output.h"
#include "app/cli/timeline-view.h"
#include "codegen/runner/assembly.h"
#include "codegen/runner/generate.h"
#include "core/autoschedule/hints.h"
#include "core/ir/json.h"
#include "core/ir/print.h"

static bool is_view(const TwJob *job, const char *name) {
  return g_strcmp0(job->flags.view, name) == 0;
}

bool tw_view_list_funcs(const TwJob *job, TwFuncs *funcs, GError **error) {
  *funcs = (TwFuncs){0};
  if (job->flags.after || is_view(job, "lowered")) {
    const TwModule *module = tw_job_lower(job, job->flags.after, error);
    if (module)
      *funcs = module->funcs;
    return module != NULL;
  }
  for (int i = 0; i < job->schedules.count; i++)
    tw_append(job->arena, funcs, tw_schedule_get_func(job->schedules.at[i]));
  return true;
}

static bool write_ir(const TwJob *job, GString *text, json_object *root, GError **error) {
  bool is_explicit = is_view(job, "explicit");
  TwFuncs funcs;
  if (!tw_view_list_funcs(job, &funcs, error))
    return false;
  json_object *entries = tw_json_add_array(root, "functions");
  for (int i = 0; i < funcs.count; i++) {
    g_autoptr(TwListing) listing =
        tw_listing_new(funcs.at[i], is_explicit ? TW_LISTING_EXPLICIT : TW_LISTING_LOOPS);
    g_string_append_printf(text, "%s%s", i > 0 ? "\n" : "", listing->text);
    json_object_array_add(entries, tw_func_to_json(funcs.at[i], is_explicit));
  }
  return true;
}

typedef void (*KernelWriter)(const TwJob *job, const TwSchedule *schedule, GString *text,
                             json_object *items);

static bool write_each(const TwJob *job, GString *text, json_object *root, const char *keyword,
                       const char *key, KernelWriter write) {
  json_object *entries = tw_json_add_array(root, "kernels");
  for (int i = 0; i < job->schedules.count; i++) {
    const char *name = tw_schedule_get_kernel(job->schedules.at[i])->name;
    json_object *entry = tw_json_append_object(entries);
    tw_json_set(entry, "kernel", tw_json_text(name));
    const char *condition = tw_schedule_get_kernel(job->schedules.at[i])->condition_text;
    g_string_append_printf(text, "%s%s %s%s%s {\n", i > 0 ? "\n" : "", keyword, name,
                           condition ? " when " : "", condition ? condition : "");
    write(job, job->schedules.at[i], text, tw_json_add_array(entry, key));
    g_string_append(text, "}\n");
  }
  return true;
}

static void write_stages(const TwJob *job, const TwSchedule *schedule, GString *text,
                         json_object *items) {
  static const char *const kinds[] = {"computed", "cache_read", "pack", "cache_write"};
  TwStageInfos stages = tw_schedule_get_stages(schedule);
  for (const TwStageInfo *stage = stages.at; stage < stages.at + stages.count; stage++) {
    g_autofree char *reads = tw_join_names(stage->reads, G_MAXINT);
    const char *place =
        stage->is_inlined ? NULL : tw_place_format(job->arena, stage->compute_place);
    const char *store = stage->is_inlined ? NULL : tw_place_format(job->arena, stage->store_place);
    g_string_append_printf(text, "  %s <- %s  (%s", stage->name, reads,
                           stage->is_inlined ? "inlined" : kinds[stage->kind]);
    if (place)
      g_string_append_printf(text, " at %s", place);
    if (g_strcmp0(store, place) != 0)
      g_string_append_printf(text, ", stored at %s", store);
    if (stage->memory)
      g_string_append_printf(text, ", in %s", stage->memory->name);
    g_string_append(text, ")\n");

    json_object *item = tw_json_append_object(items);
    tw_json_set(item, "name", tw_json_text(stage->name));
    tw_json_set(item, "kind", tw_json_text(kinds[stage->kind]));
    tw_json_set(item, "reads", tw_json_strings(stage->reads));
    tw_json_set(item, "is_inlined", json_object_new_boolean(stage->is_inlined));
    tw_json_set(item, "compute_at", tw_json_text(place));
    tw_json_set(item, "store_at", tw_json_text(store));
    tw_json_set(item, "memory", tw_json_text(stage->memory ? stage->memory->name : NULL));
    json_object *loops = tw_json_add_array(item, "loops");
    for (int i = 0; i < stage->loops.count; i++)
      json_object_array_add(loops, tw_json_text(stage->loops.at[i].name));
  }
}

static void write_step(const TwStep *step, GString *text, json_object *items) {
  g_autofree char *line = tw_step_format(step);
  g_string_append_printf(text, "  %s\n", line);
  json_object_array_add(items, tw_json_text(line));
}

static void write_lines(const TwJob *job, const TwSchedule *schedule, GString *text,
                        json_object *items) {
  for (int i = 0; i < tw_schedule_count_steps(schedule); i++)
    write_step(tw_schedule_get_step(schedule, i), text, items);
}

static void write_advice(const TwJob *job, const TwSchedule *schedule, GString *text,
                         json_object *items) {
  TwMachine machine =
      tw_machine_from_host(tw_run_options_get_host(&job->options), job->options.passes.target);
  machine.cores = tw_run_options_get_threads(&job->options);
  TwBindings sizes = tw_job_get_sizes(job, tw_schedule_get_kernel(schedule));
  TwHints hints = tw_find_hints(job->arena, schedule, sizes, &machine,
                                tw_run_options_get_target(&job->options).name, NULL);
  for (const TwHint *hint = hints.at; hint < hints.at + hints.count; hint++) {
    json_object *item = tw_json_append_object(items);
    tw_json_set(item, "title", tw_json_text(hint->title));
    tw_json_set(item, "detail", tw_json_text(hint->detail));
    json_object *steps = tw_json_add_array(item, "steps");
    g_string_append_printf(text, "  # %s\n  # %s\n", hint->title, hint->detail);
    for (int i = 0; i < hint->cure.count; i++)
      write_step(hint->cure.at[i], text, steps);
  }
}

static bool write_phases(const TwJob *job, GString *text, json_object *root, GError **error) {
  for (int i = 0; i < job->schedules.count; i++) {
    g_autofree char *results = tw_schedule_describe_phases(job->schedules.at[i]);
    g_string_append_printf(text, "%s%s", i > 0 ? "\n" : "", results);
  }
  tw_json_set(root, "text", tw_json_text(text->str));
  return true;
}

static bool write_graph(const TwJob *job, GString *text, json_object *root, GError **error) {
  return write_each(job, text, root, "graph", "stages", write_stages);
}

static bool write_steps(const TwJob *job, GString *text, json_object *root, GError **error) {
  return write_each(job, text, root, "schedule", "steps", write_lines);
}

static bool write_hints(const TwJob *job, GString *text, json_object *root, GError **error) {
  return write_each(job, text, root, "hints", "hints", write_advice);
}

static bool write_passes(const TwJob *job, GString *text, json_object *root, GError **error) {
  static const char *const states[] = {"pending",  "ran",     "above_level",
                                       "disabled", "missing", "failed"};
  TwPassConfig config = job->options.passes;
  config.is_only_shown = true;
  g_autoptr(TwTrace) trace = tw_pipeline_trace(job->schedules, &config);
  if (trace->error) {
    g_propagate_error(error, g_error_copy(trace->error));
    return false;
  }
  json_object *items = tw_json_add_array(root, "passes");
  for (const TwPassRun *run = trace->runs.at; run < trace->runs.at + trace->runs.count; run++) {
    json_object *item = tw_json_append_object(items);
    tw_json_set(item, "name", tw_json_text(run->pass.name));
    tw_json_set(item, "state", tw_json_text(states[run->state]));
    tw_json_set(item, "has_changed", json_object_new_boolean(run->has_changed));
    tw_json_set(item, "seconds", tw_json_number(run->seconds));
    g_string_append_printf(text, "%-24s", run->pass.name);
    if (run->state == TW_PASS_RAN)
      g_string_append_printf(text, "%8.3f ms  %s\n", 1e3 * run->seconds,
                             run->has_changed ? _("changed the IR") : _("changed nothing"));
    else
      g_string_append_printf(text, "%s\n", states[run->state]);
  }
  return true;
}

static bool write_code(const TwJob *job, GString *text, json_object *root, GError **error) {
  g_autoptr(TwCode) code = tw_generate_all(job->versions, &job->options.passes, NULL, error);
  if (!code)
    return false;
  for (int i = 0; i < code->exports.count; i++)
    tw_print_notes(tw_list_notes(job->arena, &code->exports.at[i]));
  g_autoptr(TwAssembly) assembly = NULL;
  if (is_view(job, "assembly")) {
    assembly = tw_assemble(code, &job->options, NULL, error);
    if (!assembly)
      return false;
  }
  g_string_append(text, assembly ? assembly->text : code->source);
  tw_json_set(root, "text", tw_json_text(text->str));
  return true;
}

static const TwView views[] = {
    {"loops", write_ir, true, true},
    {"explicit", write_ir, true, true},
    {"lowered", write_ir, true, true},
    {"graph", write_graph, true, false},
    {"steps", write_steps, false, false},
    {"passes", write_passes, false, false},
    {"hints", write_hints, false, false},
    {"c", write_code, false, false},
    {"assembly", write_code, false, false},
    {"phases", write_phases, false, false},
    {"memory", tw_write_memory_view, true, false},
    {"timeline", tw_write_timeline_view, true, false},
};

const TwView *tw_find_view(const TwJob *job, GError **error) {
  TwStrings names = {0};
  for (size_t i = 0; i < G_N_ELEMENTS(views); i++)
    tw_append(job->arena, &names, views[i].name);
  int index = job->flags.view ? tw_find_name(_("view"), job->flags.view, names, error) : 0;
  return index >= 0 ? &views[index] : NULL;
}
