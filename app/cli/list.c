#include "app/cli/commands.h"
#include "app/cli/output.h"
#include "core/intrinsics/description.h"
#include "core/language/conditions.h"
#include "core/language/parse.h"
#include "core/passes/registry.h"
#include "core/target/target.h"

#include <stdio.h>

static void add_item(const TwJob *job, json_object *items, const char *name, const char *usage,
                     const char *summary) {
  json_object *item = tw_json_append_object(items);
  tw_json_set(item, "name", tw_json_text(name));
  tw_json_set(item, "usage", tw_json_text(usage));
  tw_json_set(item, "summary", tw_json_text(summary));
  if (!job->flags.json)
    printf("%s\n    %s\n", usage, summary);
}

static void list_steps(const TwJob *job, json_object *items) {
  int count;
  const TwStepKind *kinds = tw_step_kinds(&count);
  for (int i = 0; i < count; i++)
    add_item(job, items, kinds[i].name, kinds[i].syntax, _(kinds[i].help));
}

static void list_intrinsics(const TwJob *job, json_object *items) {
  g_autoptr(TwProgram) library = tw_program_parse("", NULL, NULL);
  const TwProgram *program = job->document ? job->document->program : library;
  for (int i = 0; program && i < program->intrinsics.count; i++) {
    const char *name = program->intrinsics.at[i]->description->name;
    g_autofree char *summary = tw_intrinsic_summarize(program->intrinsics.at[i]);
    add_item(job, items, name, name, summary);
  }
}

static void list_passes(const TwJob *job, json_object *items) {
  TwPasses passes = tw_registry_list(job->arena, job->options.passes.registry);
  for (const TwPass *pass = passes.at; pass < passes.at + passes.count; pass++) {
    const char *options = g_strcmp0(pass->usage, "*") == 0 ? "NAME=VALUE..." : pass->usage;
    g_autofree char *usage = g_strjoin(" ", pass->name, options, NULL);
    add_item(job, items, pass->name, usage, pass->summary ? _(pass->summary) : "");
  }
}

static void list_targets(const TwJob *job, json_object *items) {
  const TwHost *host = tw_host_get_local();
  for (const char *const *name = tw_target_names(); *name; name++) {
    TwTarget target = tw_host_find_target(host, *name);
    const char *summary = tw_host_runs(host, &target)
                              ? _("This processor runs it.")
                              : _("This processor cannot run it; checks go through SIMDe.");
    if (!g_str_equal(*name, target.name))
      summary = tw_arena_printf(job->arena, _("On this processor, %s."), target.name);
    add_item(job, items, *name, *name, summary);
  }
  const TwProgram *program = job->document ? job->document->program : &(TwProgram){0};
  TwStrings names = tw_program_list_targets(job->arena, program);
  for (int i = 0; i < names.count; i++)
    if (!tw_target_find(names.at[i]).is_builtin)
      add_item(job, items, names.at[i], names.at[i],
               g_strcmp0(names.at[i], tw_program_get_default_target(program)) == 0
                   ? _("The file's own, and its default.")
                   : _("The file's own."));
}

bool tw_command_list(const TwJob *job, GError **error) {
  const char *names[] = {"steps", "intrinsics", "passes", "targets"};
  void (*listers[])(const TwJob *, json_object *) = {list_steps, list_intrinsics, list_passes,
                                                     list_targets};
  TwStrings known = {.at = names, .count = G_N_ELEMENTS(names)};
  int index = tw_find_name(_("list"), job->flags.words[0], known, error);
  if (index < 0)
    return false;
  json_object *root = tw_json_new(job->arena);
  listers[index](job, tw_json_add_array(root, names[index]));
  if (job->flags.json)
    tw_json_print(json_object_get(root));
  return true;
}
