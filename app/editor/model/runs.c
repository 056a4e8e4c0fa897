#include "app/editor/model/runs.h"

#include "app/editor/model/inputs.h"
#include "core/ir/walk.h"
#include "core/schedule/device.h"

/* The times of steps that are not on view are only a guide, and others wait behind them. */
static const double earlier_seconds = 0.12, earlier_time_limit = 10;

bool tw_model_is_on_device(TwModel *model) {
  const TwSchedule *schedule = tw_model_get_schedule(model);
  TwRunOptions options = {.passes.target = tw_model_get_target(model),
                          .host = tw_model_get_host(model)};
  return schedule && (tw_find_clock(tw_schedule_get_kernel(schedule), &options) ||
                      (tw_model_get_document(model)->program->memories.count > 0 &&
                       tw_func_uses_device(tw_schedule_get_nest(schedule))));
}

static bool may_overlap(const TwIntrinsic *intrinsic, const TwTarget *target) {
  for (int i = 0; i < intrinsic->impls.count; i++) {
    const TwImpl *impl = &intrinsic->impls.at[i];
    if ((impl->queue || impl->setups.count > 0) && tw_target_rank(target, impl->target) >= 0)
      return true;
  }
  return false;
}

bool tw_model_has_timeline(TwModel *model) {
  const TwSchedule *schedule = tw_model_get_schedule(model);
  if (!schedule)
    return false;
  const TwProgram *program = tw_model_get_document(model)->program;
  TwTarget target = tw_host_find_target(tw_model_get_host(model), tw_model_get_target(model));
  bool is_on_device = tw_model_is_on_device(model), may_have = is_on_device;
  for (int i = 0; i < program->intrinsics.count; i++)
    may_have |= may_overlap(program->intrinsics.at[i], &target);
  g_autoptr(TwArena) arena = tw_arena_new();
  TwStmts calls = may_have ? tw_stmt_list(arena, tw_schedule_get_nest(schedule)->body, TW_STMT_CALL)
                           : (TwStmts){0};
  for (int i = 0; i < calls.count; i++)
    if (is_on_device || may_overlap(calls.at[i]->call.intrinsic, &target))
      return true;
  return false;
}

static bool refuse_touches(TwEditorRun *run, GError **error) {
  TwSetup *setup = run->setup;
  TwTarget target = tw_run_options_get_target(&setup->options);
  TwDeviceTouches touches = tw_schedule_list_touches(setup->arena, setup->schedule, &target);
  run->touches_device = touches.count > 0;
  return run->touches_device && !tw_fail(error, TW_ERROR_INPUT, NULL, "%s", touches.at[0].message);
}

static void record_timeline(TwEditorRun *run, GCancellable *cancellable, GError **error) {
  TwSetup *setup = run->setup;
  TwDeviceTimeline *timeline =
      tw_record_timeline(setup->schedule, &setup->options, setup->sizes, cancellable, error);
  if (!timeline)
    return;
  run->timeline = tw_arena_adopt(setup->arena, timeline, (GDestroyNotify)tw_timeline_free);
  run->shares = timeline->shares;
}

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
  if (refuse_touches(run, error))
    return;
  switch (run->purpose) {
  case TW_RUN_TIMELINE: record_timeline(run, cancellable, error); break;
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
