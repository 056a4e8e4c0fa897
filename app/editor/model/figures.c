#include "app/editor/model/figures.h"

#include "codegen/runner/bench.h"
#include "core/ir/walk.h"

char *tw_describe_time(double seconds, double spread, bool is_busy) {
  g_autofree char *time = tw_format_seconds(seconds);
  if (is_busy)
    return g_strdup_printf(_("%s (busy)"), time);
  return spread > 0 ? g_strdup_printf("%s ±%.0f%%", time, 100 * spread) : g_steal_pointer(&time);
}

char *tw_describe_speed(double gflops) {
  return g_strdup_printf("%.*f GFLOP/s", gflops < 10 ? 2 : 1, gflops);
}

static bool note_parallel(const TwStmt *stmt, void *is_parallel) {
  *(bool *)is_parallel |= stmt->kind == TW_STMT_FOR && stmt->loop.mark == TW_LOOP_PARALLEL;
  return true;
}

int tw_count_cores_used(const TwSchedule *schedule, const TwHost *host, int threads) {
  bool is_parallel = false;
  tw_stmt_visit(tw_schedule_get_nest(schedule)->body,
                &(TwVisitor){.enter_stmt = note_parallel, .data = &is_parallel});
  int cores = host->cores;
  return !is_parallel ? 1 : threads > 0 ? MIN(threads, cores) : cores;
}

char *tw_describe_share_of_peak(const TwSchedule *schedule, TwModel *model, double gflops,
                                const TwRoofline *roofline) {
  TwStages stages = tw_schedule_get_kernel(schedule)->stages;
  for (int i = 0; i < stages.count; i++)
    if (stages.at[i]->tensor->type != TW_F32)
      return NULL;
  int cores = tw_count_cores_used(schedule, tw_model_get_host(model),
                                  tw_model_get_document(model)->threads);
  double percent = 100 * gflops / (roofline->gflops * cores);
  int decimals = percent < 9.95;
  return cores == 1 ? g_strdup_printf(_("%.*f%% of one core’s peak"), decimals, percent)
                    : g_strdup_printf(_("%.*f%% of %d cores’ peak"), decimals, percent, cores);
}
