#include "codegen/runner/options.h"

const TwHost *tw_run_options_get_host(const TwRunOptions *options) {
  return options->host ? options->host : tw_host_get_local();
}

TwTarget tw_run_options_get_target(const TwRunOptions *options) {
  return tw_host_find_target(tw_run_options_get_host(options), options->passes.target);
}

int tw_run_options_get_threads(const TwRunOptions *options) {
  return options->threads > 0 ? options->threads : tw_run_options_get_host(options)->cores;
}

int64_t tw_run_options_get_memory_limit(const TwRunOptions *options) {
  int64_t mebibytes = options->memory_limit > 0 ? options->memory_limit : TW_DEFAULT_MEMORY_LIMIT;
  return MIN(mebibytes, INT32_MAX) << 20;
}

TwVenue tw_run_options_get_venue(const TwRunOptions *options) {
  if (options->runner && *options->runner)
    return TW_RAN_BY_RUNNER;
  TwTarget target = tw_run_options_get_target(options);
  return tw_host_runs(tw_run_options_get_host(options), &target) ? TW_RAN_HERE : TW_RAN_BY_SIMDE;
}

char *tw_run_options_describe_venue(const TwRunOptions *options) {
  switch (tw_run_options_get_venue(options)) {
  case TW_RAN_BY_RUNNER: return g_strdup_printf(_("through %s"), options->runner);
  case TW_RAN_BY_SIMDE:
    return g_strdup_printf(_("through SIMDe, not on %s hardware"),
                           tw_run_options_get_target(options).name);
  case TW_RAN_HERE: break;
  }
  return g_strdup(_("on this processor"));
}
