#include "core/autoschedule/units.h"

#include "core/advice/equipment.h"
#include "core/advice/flows.h"
#include "core/device/layout.h"
#include "core/intrinsics/description.h"
#include "core/ir/walk.h"
#include "core/schedule/device.h"

#include <math.h>

/* Nothing says how long a call takes. These many points, or bytes, count as much as its start. */
static const double POINTS_OF_CALL = 4096, BYTES_OF_CALL = 256;
/* Of its time, what a call costs if it only sets a constant, or if it runs beside others. */
static const double FILL_SHARE = 0.1, HIDDEN_SHARE = 0.5;

const TwImpl *tw_draft_find_impl(const TwCandidateDraft *draft, const TwIntrinsic *intrinsic) {
  TwTarget target = tw_target_find(draft->target ? draft->target : "generic");
  const TwImpl *best = NULL;
  for (int i = 0; i < intrinsic->impls.count; i++) {
    int rank = tw_target_rank(&target, intrinsic->impls.at[i].target);
    if (rank >= 0 && (!best || rank < tw_target_rank(&target, best->target)))
      best = &intrinsic->impls.at[i];
  }
  return best;
}

/* Without `device`, an intrinsic may be the processor's own instructions. It is taken for another
 * unit's if a clock may not see the processor, and it has a queue or a memory. */
bool tw_draft_is_on_device(const TwCandidateDraft *draft, const TwIntrinsic *intrinsic) {
  const TwImpl *impl = intrinsic->is_builtin ? NULL : tw_draft_find_impl(draft, intrinsic);
  bool has_memory = false;
  for (int i = 0; impl && i < intrinsic->demands.count; i++) {
    if (tw_is_device(intrinsic->demands.at[i].memory))
      return true;
    has_memory |= intrinsic->demands.at[i].memory != NULL;
  }
  const TwTargetBlock *block =
      impl && g_strcmp0(impl->target, draft->target) == 0
          ? tw_target_blocks_find(tw_schedule_get_kernel(draft->schedule)->targets, impl->target)
          : NULL;
  return block && block->clock && (has_memory || impl->queue || draft->is_clock_still);
}

bool tw_draft_is_unit(const TwCandidateDraft *draft, const TwIntrinsic *intrinsic) {
  if (intrinsic->description->stages.count != 1 || intrinsic->demands.count < 2)
    return false;
  const TwStage *stage = tw_intrinsic_get_stage(intrinsic);
  return (stage->reduction_axes.count > 0 || stage->value->op != TW_OP_LOAD) &&
         tw_draft_is_on_device(draft, intrinsic);
}

bool tw_draft_has_unit(const TwCandidateDraft *draft) {
  const TwProgram *program = tw_schedule_get_program(draft->schedule);
  for (int i = 0; i < program->intrinsics.count; i++)
    if (tw_draft_is_unit(draft, program->intrinsics.at[i]))
      return true;
  return false;
}

static TwStmts list_in_nest(const TwCandidateDraft *draft, TwStmtKind kind) {
  return tw_stmt_list(draft->arena, tw_schedule_get_nest(draft->schedule)->body, kind);
}

static TwStrings list_callers(const TwCandidateDraft *draft) {
  TwStmts calls = list_in_nest(draft, TW_STMT_CALL);
  TwStrings stages = {0};
  for (int i = 0; i < calls.count; i++)
    if (tw_role_is_own(calls.at[i]->origin.role) &&
        tw_draft_is_on_device(draft, calls.at[i]->call.intrinsic))
      tw_names_add(draft->arena, &stages, calls.at[i]->origin.stage);
  return stages;
}

bool tw_draft_uses_device(const TwCandidateDraft *draft) {
  return list_callers(draft).count > 0;
}

TwStrings tw_draft_list_touching(const TwCandidateDraft *draft) {
  TwStrings stages = {0};
  if (!tw_func_uses_device(tw_schedule_get_nest(draft->schedule)))
    return stages;
  TwTarget target = tw_target_find(draft->target ? draft->target : "generic");
  TwDeviceTouches touches = tw_schedule_list_touches(draft->arena, draft->schedule, &target);
  for (int i = 0; i < touches.count; i++) {
    const char *stage = touches.at[i].stmt->origin.stage;
    tw_names_add(draft->arena, &stages, stage ? stage : touches.at[i].buffer->name);
  }
  return stages;
}

TwStrings tw_draft_list_device_stages(const TwCandidateDraft *draft) {
  TwStrings names = tw_draft_list_touching(draft), callers = list_callers(draft);
  TwStageInfos stages = tw_schedule_get_stages(draft->schedule);
  for (const TwStageInfo *stage = stages.at; stage < stages.at + stages.count; stage++)
    if (tw_is_device(stage->memory) || tw_strings_contain(callers, stage->name))
      tw_names_add(draft->arena, &names, stage->name);
  for (int i = 0; i < names.count; i++) {
    const TwStageInfo *stage = tw_schedule_find_stage(draft->schedule, names.at[i]);
    if (stage && stage->compute_place.loop)
      tw_names_add(draft->arena, &names, stage->compute_place.stage);
  }
  return names;
}

static double evaluate_extent(const TwCandidateDraft *draft, const TwExpr *extent) {
  int64_t value;
  return tw_expr_evaluate(extent, draft->sizes, &value) ? (double)MAX(value, 1) : 1;
}

static double count_points(const TwCandidateDraft *draft, const TwStageInfo *info) {
  const TwStage *stage =
      info->kind == TW_STAGE_COMPUTED
          ? tw_kernel_find_stage(tw_schedule_get_kernel(draft->schedule), info->tensor)
          : NULL;
  double points = 1;
  for (int i = 0; i < info->tensor->shape.count; i++)
    points *= evaluate_extent(draft, info->tensor->shape.at[i]);
  for (int i = 0; stage && i < stage->reduction_axes.count; i++)
    points *= evaluate_extent(draft, stage->reduction_axes.at[i].extent);
  return points;
}

double tw_draft_count_leftover(const TwCandidateDraft *draft) {
  if (!tw_draft_has_unit(draft))
    return 0;
  TwStrings callers = list_callers(draft);
  TwStageInfos stages = tw_schedule_get_stages(draft->schedule);
  TwStmts stores = list_in_nest(draft, TW_STMT_STORE);
  double points = 0;
  for (const TwStageInfo *stage = stages.at; stage < stages.at + stages.count; stage++) {
    bool is_computed = false;
    for (int i = 0; i < stores.count; i++)
      is_computed |= tw_role_is_own(stores.at[i]->origin.role) &&
                     g_strcmp0(stores.at[i]->origin.stage, stage->name) == 0;
    if (is_computed && !tw_strings_contain(callers, stage->name))
      points += count_points(draft, stage);
  }
  return points;
}

/* A pipeline hides the calls that run ahead, but for one iteration of its prologue. */
static double find_exposed_share(const TwInsight *insight, const TwStoreInsight *store) {
  for (int i = store->outside_call - 1; store->stmt->origin.role == TW_ROLE_COPY && i >= 0; i--) {
    const TwStmt *loop = store->loops.at[i];
    if (loop->origin.role == TW_ROLE_AHEAD)
      return HIDDEN_SHARE + 1 / (double)MAX(tw_insight_get_loop(insight, loop)->trips, 1);
    if (loop->loop.depth > 1 && store->stmt->store.buffer->depth > 0)
      return HIDDEN_SHARE;
  }
  return 1;
}

double tw_draft_estimate_calls(TwCandidateDraft *draft) {
  const TwInsight *insight = tw_draft_survey(draft, NULL);
  double total = 0;
  for (int i = 0; i < insight->stores.count; i++) {
    const TwStoreInsight *store = &insight->stores.at[i];
    if (!store->call || !tw_draft_is_on_device(draft, store->call->call.intrinsic))
      continue;
    double calls = store->outside_call < store->loops.count
                       ? tw_insight_get_loop(insight, store->loops.at[store->outside_call])->starts
                       : store->runs;
    TwRole role = store->stmt->origin.role;
    double volume =
        role == TW_ROLE_UPDATE
            ? store->runs / POINTS_OF_CALL
            : store->runs * tw_type_size(store->stmt->store.buffer->type) / BYTES_OF_CALL;
    total += role == TW_ROLE_INIT || role == TW_ROLE_FILL
                 ? FILL_SHARE * calls
                 : (calls + volume) * find_exposed_share(insight, store);
  }
  return total;
}

int64_t tw_draft_count_held_bytes(const TwCandidateDraft *draft) {
  TwOccupancies memories = tw_list_occupancies(draft->arena, tw_schedule_get_nest(draft->schedule));
  int64_t bytes = 0;
  for (int i = 0; i < memories.count; i++)
    bytes += MAX(memories.at[i].peak, 0);
  return bytes;
}
