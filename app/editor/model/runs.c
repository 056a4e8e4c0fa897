#include "app/editor/model/runs.h"

#include "app/editor/model/inputs.h"

/* The times of steps that are not on view are only a guide, and others wait behind them. */
static const double earlier_seconds = 0.12, earlier_time_limit = 10;

static void check(TwEditorRun *run, GCancellable *cancellable, GError **error) {
  TwSetup *setup = run->setup;
  TwCheckRequest request = {0};
  request.inputs = tw_inputs_load(setup->arena, setup->document,
                                  tw_schedule_get_kernel(setup->schedule), &request.sizes, error);
  TwCheck *result = request.inputs
                        ? tw_check(setup->schedule, &setup->options, &request, cancellable, error)
                        : NULL;
  if (result)
    run->check = tw_arena_adopt(setup->arena, result, (GDestroyNotify)tw_check_free);
}

static void time_earlier(TwEditorRun *run, GCancellable *cancellable, GError **error) {
  TwRunOptions options = run->setup->options;
  options.time_limit = earlier_time_limit;
  if (!tw_bench(run->setup->schedule, &options,
                &(TwBenchRequest){run->setup->sizes, earlier_seconds}, cancellable, &run->timing,
                error) &&
      tw_error_get_detail(*error, TW_DETAIL_TIME_LIMIT))
    run->least_seconds = earlier_time_limit;
}

void tw_editor_run_work(void *data, GCancellable *cancellable, GError **error) {
  TwEditorRun *run = data;
  TwSetup *setup = run->setup;
  TwBenchRequest request = {.sizes = setup->sizes};
  switch (run->purpose) {
  case TW_RUN_CHECK: check(run, cancellable, error); break;
  case TW_RUN_TIME_VIEWED:
  case TW_RUN_TIME_CANDIDATE:
    tw_bench(setup->schedule, &setup->options, &request, cancellable, &run->timing, error);
    break;
  case TW_RUN_TIME_EARLIER: time_earlier(run, cancellable, error); break;
  case TW_RUN_PROFILE:
    tw_profile(setup->arena, setup->schedule, &setup->options, &request, cancellable, &run->shares,
               error);
    break;
  case TW_RUN_ROOFLINE:
    tw_measure_roofline(&setup->options, cancellable, &run->roofline, error);
    break;
  }
}
