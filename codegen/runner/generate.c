#include "codegen/runner/generate.h"

#include "core/target/host.h"

static TwTarget get_target(const TwPassConfig *config) {
  return tw_host_find_target(tw_host_get_local(), config ? config->target : NULL);
}

TwCode *tw_generate(const TwSchedule *schedule, const TwPassConfig *config, const char *header_name,
                    GError **error) {
  g_autoptr(TwFunc) func = tw_pipeline_lower(schedule, config, error);
  if (!func)
    return NULL;
  TwTarget target = get_target(config);
  return tw_emit_c((const TwFunc *[]){func}, 1, &target, header_name, error);
}

TwCode *tw_generate_all(TwSchedules schedules, const TwPassConfig *config, const char *header_name,
                        GError **error) {
  g_autoptr(TwModule) module = tw_pipeline_lower_module(schedules, config, error);
  if (!module)
    return NULL;
  TwTarget target = get_target(config);
  return tw_emit_c(module->funcs.at, module->funcs.count, &target, header_name, error);
}
