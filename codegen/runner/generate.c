#include "codegen/runner/generate.h"

#include "core/target/host.h"

TwCode *tw_generate(const TwSchedule *schedule, const TwPassConfig *config, const char *header_name,
                    GError **error) {
  TwTarget target = tw_host_find_target(tw_host_get_local(), config ? config->target : NULL);
  g_autoptr(TwFunc) func = tw_pipeline_lower(schedule, config, error);
  return func ? tw_emit_c((const TwFunc *[]){func}, 1, &target, header_name, error) : NULL;
}

TwCode *tw_generate_all(TwVersions versions, const TwPassConfig *config, const char *header_name,
                        GError **error) {
  g_autoptr(TwArena) arena = tw_arena_new();
  return tw_lower_versions(arena, versions, config, &versions, error)
             ? tw_emit_versions(versions, header_name, error)
             : NULL;
}
