#include "codegen/runner/roofline.h"

#include "codegen/runner/bench.h"
#include "codegen/runner/compiler.h"
#include "codegen/runner/sizes.h"

#include <math.h>

/* A time may beat a limit by this much from the noise in both. More shows that the limit is not
 * one. */
static const double MOST_NOISE = 1.15;
/* Code that uses less of a bandwidth than this waits for its own instructions, not for the data. */
static const double LEAST_TO_BIND = 0.25;

/* Sizes well inside each cache and well outside the one before, then one that no cache holds. */
static void choose_sizes(const TwHost *host, uint64_t bytes[TW_MEMORY_LEVELS]) {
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
  g_autofree char *mode =
      g_strdup_printf("-pthread -DVECTOR_BYTES=%d -DCORES=%d", MAX(target.vector_bytes, 16),
                      tw_run_options_get_host(options)->cores);
  TwCompile compile = {.output = "peak", .sources = TW_NAMES("peak.c"), .mode = mode};
  g_autoptr(TwSandbox) scratch = tw_sandbox_new(options, cancellable, error);
  if (!scratch || !tw_sandbox_unpack(scratch, "peak.c", error) ||
      !tw_compile(scratch, &compile, error))
    return false;

  g_autoptr(GMutexLocker) turn = tw_wait_for_turn(cancellable, error);
  g_autoptr(TwProcess) process = turn ? tw_start_program(scratch, "peak", true, error) : NULL;
  if (!process)
    return false;
  uint64_t bytes[TW_MEMORY_LEVELS];
  choose_sizes(tw_run_options_get_host(options), bytes);
  g_autoptr(GString) output = g_string_new(NULL);
  tw_process_allow(process, TW_DEFAULT_TIME_LIMIT);
  if (!tw_process_write(process, bytes, sizeof bytes, error) ||
      !tw_process_finish(process, output, error)) {
    g_prefix_error(error, _("Cannot measure this machine: "));
    return false;
  }
  char *rest = output->str;
  for (int unit = 0; unit < TW_ARITHMETIC_UNITS; unit++)
    roofline->arithmetic[unit] = g_ascii_strtod(rest, &rest);
  for (int level = 0; level < TW_MEMORY_LEVELS; level++)
    roofline->bandwidth[level] = g_ascii_strtod(rest, &rest);
  roofline->memory_for_all_cores = g_ascii_strtod(rest, &rest);
  double *rates = roofline->arithmetic;
  rates[TW_UNIT_FLOAT] =
      fmax(rates[TW_UNIT_FLOAT], fmax(rates[TW_UNIT_MULTIPLY], rates[TW_UNIT_ADD]));
  roofline->gflops = 2 * rates[TW_UNIT_MULTIPLY] / sizeof(float);
  return true;
}

static int count_cores_used(const TwInsight *insight, const TwRunOptions *options) {
  int64_t most_trips = 1;
  for (int i = 0; i < insight->loops.count; i++)
    if (insight->loops.at[i].stmt->loop.mark == TW_LOOP_PARALLEL)
      most_trips = MAX(most_trips, insight->loops.at[i].trips);
  int cores = MIN(tw_run_options_get_threads(options), tw_run_options_get_host(options)->cores);
  return (int)MIN(cores, most_trips);
}

/* A pass may fix a size, and then that is the one which is timed. */
static TwBindings find_timed_sizes(TwArena *arena, const TwSchedule *schedule,
                                   const TwRunOptions *options, TwBindings sizes,
                                   GCancellable *cancellable) {
  bool has_passes = false;
  for (int i = 0; i < tw_schedule_count_steps(schedule); i++)
    has_passes |= tw_schedule_get_step(schedule, i)->kind->id == TW_STEP_PASS;
  g_autoptr(TwFunc) func =
      has_passes ? tw_lower_for_run(schedule, options, cancellable, NULL) : NULL;
  if (func)
    tw_choose_sizes(arena, tw_schedule_get_kernel(schedule), func, sizes, &sizes, NULL);
  return sizes;
}

bool tw_estimate_load(const TwSchedule *schedule, const TwRunOptions *options, TwBindings sizes,
                      GCancellable *cancellable, TwLoad *load) {
  g_autoptr(TwArena) arena = tw_arena_new();
  sizes = find_timed_sizes(arena, schedule, options, sizes, cancellable);
  g_autoptr(TwInsight) insight = tw_insight_new(tw_schedule_get_nest(schedule), sizes);
  TwMachine machine =
      tw_machine_from_host(tw_run_options_get_host(options), options->passes.target);
  load->arithmetic = tw_kernel_count_arithmetic(insight->nest->kernel, insight->sizes);
  load->cores = count_cores_used(insight, options);
  return tw_simulate_caches(insight, &machine, cancellable, &load->caches);
}

double tw_roofline_get_bandwidth(const TwRoofline *roofline, int level, int cores) {
  double one = roofline->bandwidth[level];
  return level < TW_CACHE_LEVELS ? one * cores
                                 : fmin(one * cores, fmax(roofline->memory_for_all_cores, one));
}

static double count_seconds(double bytes, double gigabytes_in_a_second) {
  return gigabytes_in_a_second > 0 ? bytes / gigabytes_in_a_second * 1e-9 : 0;
}

double tw_roofline_get_seconds(const TwRoofline *roofline, const TwLoad *load, int level) {
  if (level == TW_LIMIT_ARITHMETIC) {
    double seconds = 0;
    for (int unit = 0; unit < TW_ARITHMETIC_UNITS; unit++)
      seconds = fmax(seconds, count_seconds(load->arithmetic.bytes[unit],
                                            roofline->arithmetic[unit] * load->cores));
    return seconds;
  }
  return count_seconds(load->caches.bytes[level],
                       tw_roofline_get_bandwidth(roofline, level, load->cores));
}

bool tw_find_limit(const TwRoofline *roofline, const TwLoad *load, double seconds,
                   TwNearestLimit *limit) {
  *limit = (TwNearestLimit){.cores = load->cores};
  for (int level = TW_LIMIT_ARITHMETIC; seconds > 0 && level < TW_MEMORY_LEVELS; level++) {
    double share = tw_roofline_get_seconds(roofline, load, level) / seconds;
    /* Real caches may keep more than the model's, and then the other limits still hold. */
    if (share > MOST_NOISE && level == TW_LIMIT_ARITHMETIC)
      return false;
    if (share <= MOST_NOISE && share > limit->share)
      *limit = (TwNearestLimit){level, share, load->cores};
  }
  limit->share = fmin(limit->share, 1);
  return limit->share > 0;
}

char *tw_limit_describe(const TwNearestLimit *limit) {
  if (limit->level == TW_LIMIT_ARITHMETIC)
    return g_strdup(_("limited by arithmetic"));
  return limit->share < LEAST_TO_BIND
             ? g_strdup(_("far from any limit"))
             : g_strdup_printf(_("limited by reads from %s"), tw_name_memory_level(limit->level));
}

char *tw_limit_describe_share(const TwNearestLimit *limit) {
  double percent = 100 * limit->share;
  int decimals = percent < 9.95;
  if (limit->level != TW_LIMIT_ARITHMETIC)
    return g_strdup_printf(_("%.*f%% of what %s can deliver"), decimals, percent,
                           tw_name_memory_level(limit->level));
  return limit->cores == 1
             ? g_strdup_printf(_("%.*f%% of what this core can do"), decimals, percent)
             : g_strdup_printf(_("%.*f%% of what %d cores can do"), decimals, percent,
                               limit->cores);
}
