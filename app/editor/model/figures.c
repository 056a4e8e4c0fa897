#include "app/editor/model/figures.h"

#include "codegen/runner/bench.h"

char *tw_qualify_figure(const char *figure, double spread, bool is_busy) {
  if (is_busy)
    return g_strdup_printf(_("%s (busy)"), figure);
  return spread > 0 ? g_strdup_printf("%s ±%.0f%%", figure, 100 * spread) : g_strdup(figure);
}

char *tw_describe_time(TwDuration duration, double spread, bool is_busy) {
  g_autofree char *time = tw_format_duration(duration);
  return tw_qualify_figure(time, spread, is_busy);
}

char *tw_describe_speed(double gflops) {
  return g_strdup_printf("%.*f GFLOP/s", gflops < 10 ? 2 : 1, gflops);
}

bool tw_leaves_work_uncounted(TwModel *model, const TwMeasurement *time) {
  const TwMeasurement *start = time && time->has_loops ? tw_model_find_measurement(model, 0) : NULL;
  return start && start->has_ticks && start->ticks == 0;
}

int tw_judge_gain(double gain) {
  static const double least_gain = 1.07;
  return (gain >= least_gain) - (gain <= 1 / least_gain);
}

char *tw_describe_factor(double factor) {
  return g_strdup_printf("%.*f×", factor < 9.95, factor);
}

char *tw_describe_gain(double gain) {
  g_autofree char *factor = tw_describe_factor(gain < 1 ? 1 / gain : gain);
  return g_strdup_printf(gain < 1 ? _("%s slower") : _("%s faster"), factor);
}

char *tw_describe_expected_gain(const TwHint *hint) {
  if (hint->outcome)
    return g_strdup(hint->outcome);
  if (tw_judge_gain(hint->gain) <= 0)
    return g_strdup(_("may be a little faster"));
  g_autofree char *words = tw_describe_gain(hint->gain);
  return g_strdup_printf(_("about %s"), words);
}

char *tw_explain_hint(const TwHint *hint, TwJobs *jobs) {
  TwShares shares = tw_jobs_has_own_shares(jobs) ? tw_jobs_get_shares(jobs) : (TwShares){0};
  for (int i = 0; hint->stage && i < shares.count; i++) {
    double percent = 100 * shares.at[i].share;
    if (g_strcmp0(shares.at[i].stage, hint->stage) == 0 && percent >= 1 && percent < 99)
      return g_strdup_printf(_("%s takes %.0f%% of the time. %s"), hint->stage, percent,
                             hint->detail);
  }
  return g_strdup(hint->detail);
}
