#include "core/schedule/proving.h"

#include "core/device/synchronize.h"
#include "core/ir/attributes.h"
#include "core/ir/walk.h"

static bool has_limited_memory(TwArena *arena, const TwFunc *func) {
  TwStmts allocs = tw_stmt_list(arena, func->body, TW_STMT_ALLOC);
  for (int i = 0; i < allocs.count; i++) {
    const TwMemory *memory = allocs.at[i]->alloc.buffer->memory;
    if (memory && memory->capacity > 0)
      return true;
  }
  return false;
}

TwProof *tw_prove_schedule(const TwSchedule *schedule, TwStrings targets, TwBindings sizes,
                           GCancellable *cancellable, GError **error) {
  g_autoptr(TwArena) arena = tw_arena_new();
  const TwFunc *func = tw_schedule_get_func(schedule);
  TwDeviceFuncs devices = {0};
  for (int i = 0; i < targets.count; i++) {
    g_autoptr(GError) refusal = NULL;
    TwTarget target = tw_target_find(targets.at[i]);
    const TwFunc *synchronized = tw_synchronize(arena, func, &target, &refusal);
    if (synchronized != func)
      tw_append(arena, &devices,
                (TwDeviceFunc){
                    target.name, synchronized,
                    refusal ? tw_arena_printf(arena, _("On %s, %s"), target.name, refusal->message)
                            : NULL});
  }
  if (devices.count == 0 && has_limited_memory(arena, func))
    tw_append(arena, &devices, (TwDeviceFunc){.func = func});
  return tw_prove_with_devices(tw_schedule_get_nest(schedule), devices, sizes, cancellable, error);
}

TwProof *tw_prove_on_target(const TwSchedule *schedule, const char *target, TwBindings sizes,
                            GCancellable *cancellable, GError **error) {
  return tw_prove_schedule(schedule, (TwStrings){.at = &target, .count = 1}, sizes, cancellable,
                           error);
}

void tw_add_device_targets(TwArena *arena, const TwIntrinsic *intrinsic, TwStrings *targets) {
  for (int i = 0; i < intrinsic->impls.count; i++) {
    const TwImpl *impl = &intrinsic->impls.at[i];
    if ((impl->queue || impl->setups.count > 0) && !tw_strings_contain(*targets, impl->target))
      tw_append(arena, targets, impl->target);
  }
}

TwStrings tw_list_device_targets(TwArena *arena, const TwSchedule *schedule) {
  TwStrings targets = {0};
  TwStmts calls = tw_stmt_list(arena, tw_schedule_get_func(schedule)->body, TW_STMT_CALL);
  for (int i = 0; i < calls.count; i++)
    tw_add_device_targets(arena, calls.at[i]->call.intrinsic, &targets);
  return targets;
}
