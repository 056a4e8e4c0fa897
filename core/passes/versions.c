#include "core/passes/versions.h"

#include "core/analysis/linear.h"
#include "core/ir/fixed.h"
#include "core/language/conditions.h"

const TwKernel *tw_version_get_kernel(const TwVersion *version) {
  return tw_kernel_get_whole(tw_schedule_get_kernel(version->schedule));
}

const char *tw_version_describe(TwArena *arena, const TwVersion *version) {
  TwHeading heading = tw_heading_read(arena, version->name);
  heading.targets = (TwStrings){0};
  tw_append(arena, &heading.targets, version->target);
  return tw_heading_format(arena, heading);
}

TwVersions tw_versions_select(TwArena *arena, TwVersions versions, const TwKernel *kernel,
                              const char *target) {
  TwVersions selected = {0};
  for (int i = 0; i < versions.count; i++)
    if ((!kernel || tw_version_get_kernel(&versions.at[i]) == kernel) &&
        (!target || g_str_equal(versions.at[i].target, target)))
      tw_append(arena, &selected, versions.at[i]);
  return selected;
}

TwStrings tw_versions_list_targets(TwArena *arena, TwVersions versions) {
  TwStrings targets = {0};
  for (int i = 0; i < versions.count; i++)
    if (!tw_strings_contain(targets, versions.at[i].target))
      tw_append(arena, &targets, versions.at[i].target);
  return targets;
}

const TwVersion *tw_versions_find_running(TwVersions versions, TwBindings sizes) {
  g_autoptr(TwArena) arena = tw_arena_new();
  sizes = tw_kernel_complete_sizes(arena, tw_version_get_kernel(versions.at), sizes);
  const TwVersion *version = versions.at;
  while (version < versions.at + versions.count - 1 &&
         !tw_kernel_condition_holds(tw_schedule_get_kernel(version->schedule), sizes))
    version++;
  return version;
}

static bool is_default(TwVersions versions, int index) {
  const TwKernel *kernel = tw_version_get_kernel(&versions.at[index]);
  for (int i = index + 1; i < versions.count; i++)
    if (tw_version_get_kernel(&versions.at[i]) == kernel &&
        g_str_equal(versions.at[i].target, versions.at[index].target))
      return false;
  return true;
}

TwVersions tw_versions_select_defaults(TwArena *arena, TwVersions versions) {
  TwVersions defaults = {0};
  for (int i = 0; i < versions.count; i++)
    if (is_default(versions, i))
      tw_append(arena, &defaults, versions.at[i]);
  return defaults;
}

/* Whether `version` could run in the function whose signature is that of `fallback`. */
static bool is_reachable(TwArena *arena, const TwVersion *version, const TwFunc *fallback) {
  const TwKernel *kernel = tw_schedule_get_kernel(version->schedule);
  TwBindings fixed = {0};
  TwValue value;
  for (int i = 0; i < kernel->sizes.count; i++)
    if (tw_func_get_fixed(fallback, kernel->sizes.at[i], &value))
      tw_append(arena, &fixed, (TwBinding){kernel->sizes.at[i], value.i});
  TwExprs parts = tw_operands(arena, kernel->condition, TW_OP_AND);
  for (int i = 0; i < parts.count; i++)
    if (tw_expr_evaluate(parts.at[i], fixed, &value.i) && !value.i)
      return false;
  return true;
}

/* Lowers the versions at `chosen`, which are of different kernels, as one module. */
static bool lower_together(TwArena *arena, TwVersions versions, TwInts chosen,
                           const TwPassConfig *config, GError **error) {
  TwSchedules schedules = {0};
  for (int i = 0; i < chosen.count; i++)
    tw_append(arena, &schedules, versions.at[chosen.at[i]].schedule);
  g_autoptr(TwModule) module = tw_pipeline_lower_module(schedules, config, error);
  if (!module)
    return false;
  tw_arena_keep(arena, module->arena);
  for (int i = 0; i < chosen.count; i++)
    for (int j = 0; j < module->funcs.count; j++)
      if (!versions.at[chosen.at[i]].func &&
          module->funcs.at[j]->kernel == tw_schedule_get_kernel(schedules.at[i]))
        versions.at[chosen.at[i]].func = module->funcs.at[j];
  return true;
}

/* A pass may look at the other kernels, so each version takes its default's place in the module. */
static bool lower_for_target(TwArena *arena, TwVersions versions, const TwPassConfig *config,
                             GError **error) {
  TwInts defaults = {0};
  for (int i = 0; i < versions.count; i++)
    if (g_str_equal(versions.at[i].target, config->target) && is_default(versions, i))
      tw_append(arena, &defaults, i);
  if (!lower_together(arena, versions, defaults, config, error))
    return false;
  for (int i = 0; i < defaults.count; i++) {
    const TwVersion *fallback = &versions.at[defaults.at[i]];
    TwInts chosen = tw_list_copy(arena, defaults);
    for (chosen.at[i] = 0; fallback->func && chosen.at[i] < defaults.at[i]; chosen.at[i]++) {
      const TwVersion *version = &versions.at[chosen.at[i]];
      if (tw_version_get_kernel(version) == tw_version_get_kernel(fallback) &&
          g_str_equal(version->target, config->target) &&
          is_reachable(arena, version, fallback->func) &&
          !lower_together(arena, versions, chosen, config, error))
        return false;
    }
  }
  return true;
}

bool tw_lower_versions(TwArena *arena, TwVersions versions, const TwPassConfig *config,
                       TwVersions *lowered, GError **error) {
  versions = tw_list_copy(arena, versions);
  TwPassConfig own = config ? *config : TW_PASS_CONFIG_INIT;
  TwStrings targets = tw_versions_list_targets(arena, versions);
  for (int i = 0; i < targets.count; i++) {
    own.target = targets.at[i];
    if (!lower_for_target(arena, versions, &own, error))
      return false;
  }
  *lowered = (TwVersions){0};
  for (int i = 0; i < versions.count; i++)
    if (versions.at[i].func)
      tw_append(arena, lowered, versions.at[i]);
  return true;
}
