#include "codegen/runner/generate.h"

#include "core/target/host.h"

static TwCode *emit(const TwFunc *const *funcs, int count, const TwPassConfig *config,
                    const char *header_name, GError **error) {
  TwTarget target = tw_host_find_target(tw_host_get_local(), config ? config->target : NULL);
  return tw_emit_c(funcs, count, &target, header_name, error);
}

TwCode *tw_generate(const TwSchedule *schedule, const TwPassConfig *config, const char *header_name,
                    GError **error) {
  g_autoptr(TwFunc) func = tw_pipeline_lower(schedule, config, error);
  return func ? emit((const TwFunc *[]){func}, 1, config, header_name, error) : NULL;
}

TwCode *tw_generate_all(TwSchedules schedules, const TwPassConfig *config, const char *header_name,
                        GError **error) {
  g_autoptr(TwModule) module = tw_pipeline_lower_module(schedules, config, error);
  return module ? emit(module->funcs.at, module->funcs.count, config, header_name, error) : NULL;
}
