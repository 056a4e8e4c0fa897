#include "codegen/runner/roofline.h"

#include "codegen/runner/bench.h"
#include "codegen/runner/compiler.h"

/* Sizes well inside each cache and well outside the one before, then one that no cache holds. */
static void choose_sizes(const TwHost *host, uint64_t bytes[TW_CACHE_LEVELS + 1]) {
  for (int level = 0; level < TW_CACHE_LEVELS; level++) {
    int64_t half = MAX(host->cache_bytes[level] / 2, 4096);
    bytes[level] = level > 0 ? MIN(half, MAX(8 * host->cache_bytes[level - 1], 4096)) : half;
  }
  bytes[TW_CACHE_LEVELS] = CLAMP(4 * host->cache_bytes[TW_CACHE_LEVELS - 1], 64 << 20, 512 << 20);
}

bool tw_measure_roofline(const TwRunOptions *options, GCancellable *cancellable,
                         TwRoofline *roofline, GError **error) {
  if (!tw_can_be_timed(options, error))
    return false;
  TwTarget target = tw_run_options_get_target(options);
  g_autofree char *width = g_strdup_printf("-DVECTOR_BYTES=%d", MAX(target.vector_bytes, 4));
  TwCompile compile = {.output = "peak", .sources = TW_NAMES("peak.c"), .mode = width};
  g_autoptr(TwSandbox) scratch = tw_sandbox_new(options, cancellable, error);
  if (!scratch || !tw_sandbox_unpack(scratch, "peak.c", error) ||
      !tw_compile(scratch, &compile, error))
    return false;

  g_autoptr(GMutexLocker) turn = tw_wait_for_turn(cancellable, error);
  g_autoptr(TwProcess) process = turn ? tw_start_program(scratch, "peak", error) : NULL;
  if (!process)
    return false;
  uint64_t bytes[TW_CACHE_LEVELS + 1];
  choose_sizes(tw_run_options_get_host(options), bytes);
  g_autoptr(GString) output = g_string_new(NULL);
  tw_process_allow(process, TW_DEFAULT_TIME_LIMIT);
  if (!tw_process_write(process, bytes, sizeof bytes, error) ||
      !tw_process_finish(process, output, error)) {
    g_prefix_error(error, _("Cannot measure this machine: "));
    return false;
  }
  char *rest = output->str;
  roofline->gflops = g_ascii_strtod(rest, &rest);
  for (int level = 0; level <= TW_CACHE_LEVELS; level++)
    roofline->bandwidth[level] = g_ascii_strtod(rest, &rest);
  return true;
}
