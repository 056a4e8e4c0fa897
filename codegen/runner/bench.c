#include "codegen/runner/bench.h"

#include "codegen/runner/sizes.h"
#include "core/document/document.h"
#include "core/ir/walk.h"

#include <math.h>

/* A call that is shorter than a time slice often runs undisturbed, so its best time still holds. */
static const double most_waiting = 0.1, time_slice = 1e-3;

bool tw_can_be_timed(const TwRunOptions *options, GError **error) {
  return tw_run_options_get_venue(options) != TW_RAN_BY_SIMDE ||
         tw_fail(error, TW_ERROR_INPUT, NULL,
                 _("this processor cannot run %s code, so it cannot be timed here. Choose another "
                   "target, or give a compiler and a runner for it."),
                 options->passes.target);
}

const char *tw_find_clock(const TwKernel *kernel, const TwRunOptions *options) {
  const TwTargetBlock *block =
      tw_target_blocks_find(kernel->targets, tw_run_options_get_target(options).name);
  return block ? block->clock : NULL;
}

GMutexLocker *tw_wait_for_turn(GCancellable *cancellable, GError **error) {
  static GMutex turn;
  while (!g_cancellable_set_error_if_cancelled(cancellable, error)) {
    if (g_mutex_trylock(&turn))
      return (GMutexLocker *)&turn;
    g_usleep(2000);
  }
  return NULL;
}

TwBench *tw_bench_new(const TwSchedule *schedule, const TwRunOptions *options, TwBindings sizes,
                      GCancellable *cancellable, GError **error) {
  g_autoptr(TwFunc) func = tw_can_be_timed(options, error)
                               ? tw_lower_for_run(schedule, options, cancellable, error)
                               : NULL;
  return func ? tw_bench_new_for_func(func, options, sizes, cancellable, error) : NULL;
}

TwBench *tw_bench_new_for_func(const TwFunc *func, const TwRunOptions *options, TwBindings sizes,
                               GCancellable *cancellable, GError **error) {
  g_autoptr(TwBench) bench = g_new0(TwBench, 1);
  bench->least_waiting = 1;
  bench->samples = g_array_new(FALSE, FALSE, sizeof(double));
  bench->ticks = g_array_new(FALSE, FALSE, sizeof(double));
  bench->func = tw_func_ref(func);
  g_autoptr(TwArena) arena = tw_arena_new();
  /* No operation is slow on positive data. */
  TwTrialRequest request = {.func = bench->func, .data.kind = TW_DATA_POSITIVE};
  if (tw_choose_sizes(arena, bench->func->kernel, bench->func, sizes, &request.sizes, error))
    bench->trial = tw_trial_new(bench->func->kernel, &request, options, error);
  if (bench->trial)
    bench->child = tw_child_new_for_func(bench->func, options, cancellable, error);
  return bench->child ? g_steal_pointer(&bench) : NULL;
}

void tw_bench_free(TwBench *bench) {
  g_clear_pointer(&bench->child, tw_child_free);
  g_clear_pointer(&bench->trial, tw_trial_free);
  g_clear_pointer(&bench->func, tw_func_unref);
  g_array_unref(bench->samples);
  g_array_unref(bench->ticks);
  g_free(bench);
}

static int compare_doubles(const void *a, const void *b) {
  double first = *(const double *)a, second = *(const double *)b;
  return (first > second) - (first < second);
}

GArray *tw_bench_sample(TwBench *bench, int command, double seconds, GError **error) {
  TwChild *child = bench->child;
  g_autoptr(GMutexLocker) turn = tw_wait_for_turn(child->scratch->cancellable, error);
  TwInvocation invocation = tw_trial_prepare(bench->trial, bench->func, TW_PLACE_FOR_SPEED);
  g_autoptr(GArray) samples =
      turn ? tw_child_sample(child, &invocation, command, seconds, error) : NULL;
  if (!samples)
    return NULL;
  bench->least_waiting = fmin(bench->least_waiting, tw_process_get_waiting(child->process));
  /* An idle process would keep its threads spinning while others are timed. */
  return tw_child_finish(child, error) ? g_steal_pointer(&samples) : NULL;
}

static bool take_times(TwBench *bench, double seconds, GError **error) {
  g_autoptr(GArray) samples = tw_bench_sample(bench, TW_COMMAND_TIME, seconds, error);
  if (samples)
    g_array_append_vals(bench->samples, samples->data, samples->len);
  return samples != NULL;
}

static bool take_ticks(TwBench *bench, double seconds, GError **error) {
  g_autoptr(GArray) samples = tw_bench_sample(bench, TW_COMMAND_COUNT_TICKS, seconds, error);
  if (!samples)
    return false;
  const TwTickSample *calls = &g_array_index(samples, TwTickSample, 0);
  bench->is_exact = bench->ticks->len == 0 && tw_ticks_repeat(calls, samples->len);
  /* What repeats is the result, whatever the first call had to prepare. */
  for (guint i = bench->is_exact ? samples->len - 2 : 0; i < samples->len; i++) {
    if (calls[i].ticks < 0)
      return tw_fail(
          error, TW_ERROR_RUN, NULL,
          _("The target's clock ran backwards. It must return a count that only rises."));
    g_array_append_vals(bench->ticks, &(double){(double)calls[i].ticks}, 1);
    g_array_append_vals(bench->samples, &(double){(double)calls[i].nanoseconds * 1e-9}, 1);
  }
  return true;
}

static void summarize_ticks(TwBench *bench, TwTiming *timing) {
  g_array_sort(bench->ticks, compare_doubles);
  const double *ticks = &g_array_index(bench->ticks, double, 0);
  int count = (int)bench->ticks->len;
  timing->gflops = 0;
  timing->has_ticks = true;
  timing->ticks = (int64_t)ticks[0];
  timing->is_exact = bench->is_exact;
  g_autoptr(TwArena) arena = tw_arena_new();
  timing->has_loops = tw_stmt_list(arena, bench->func->body, TW_STMT_STORE).count > 0;
  timing->spread = (ticks[count * 3 / 4] - ticks[count / 4]) / MAX(ticks[count / 2], 1);
  timing->is_busy = timing->spread > TW_BUSY_SPREAD;
}

bool tw_bench_measure(TwBench *bench, double seconds, TwTiming *timing, GError **error) {
  bool has_clock = bench->child->code->clock != NULL;
  if (!bench->is_exact && !(has_clock ? take_ticks : take_times)(bench, seconds, error))
    return false;
  g_array_sort(bench->samples, compare_doubles);
  const double *times = &g_array_index(bench->samples, double, 0);
  int count = (int)bench->samples->len;
  double best = MAX(times[0], 1e-10), median = MAX(times[count / 2], best);
  double operations = tw_kernel_count_operations(bench->func->kernel, bench->trial->sizes);
  *timing = (TwTiming){.seconds = best,
                       .median_seconds = median,
                       .spread = (times[count * 3 / 4] - times[count / 4]) / median,
                       .operations = operations,
                       .gflops = operations / best * 1e-9,
                       .samples = count};
  /* More threads than cores wait for each other. */
  const TwRunOptions *options = bench->child->scratch->options;
  bool threads_fit = tw_run_options_get_threads(options) <= tw_run_options_get_host(options)->cores;
  timing->is_busy = timing->spread > TW_BUSY_SPREAD ||
                    (threads_fit && bench->least_waiting > most_waiting && best > time_slice);
  if (has_clock)
    summarize_ticks(bench, timing);
  return true;
}

bool tw_bench(const TwSchedule *schedule, const TwRunOptions *options,
              const TwBenchRequest *request, GCancellable *cancellable, TwTiming *timing,
              GError **error) {
  TwBenchRequest asked = request ? *request : (TwBenchRequest){0};
  g_autoptr(TwBench) bench = tw_bench_new(schedule, options, asked.sizes, cancellable, error);
  return bench && tw_bench_measure(bench, asked.seconds > 0 ? asked.seconds : 0.25, timing, error);
}
