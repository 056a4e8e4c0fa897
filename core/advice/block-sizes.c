/* How long the calls and the blocks of a mapping are, and in which order the blocks come. */
#include "core/advice/blocking.h"

#include "core/advice/block-shapes.h"
#include "core/advice/flows.h"
#include "core/analysis/linear.h"
#include "core/intrinsics/description.h"
#include "core/ir/walk.h"

/* A free axis is cut this short to leave room for a pipeline's second buffers, and no shorter. */
enum { SHORTEST_FOR_PIPELINE = 32 };

typedef struct {
  TwArena *arena;
  const TwEquipment *equipment;
  const TwIntrinsic *intrinsic;
  const TwTile *tile;
  TwBlocking blocking;
  TW_LIST(const TwBoxLoop *) loops; /* for each of its axes */
} Sizing;

static const TwAccessPair *find_pair(const Sizing *sizing, int operand) {
  return tw_match_find_pair(&sizing->tile->match, sizing->intrinsic->demands.at[operand].tensor);
}

/* Of one call's operands, with that many copies of each input. */
static bool fits(const Sizing *sizing, int copies) {
  __auto_type demands = sizing->intrinsic->demands;
  for (int i = 0; i < demands.count; i++) {
    const TwMemory *memory = demands.at[i].memory;
    double total = 0;
    for (int j = 0; memory && j < demands.count; j++) {
      double bytes =
          tw_type_size(demands.at[j].tensor->type) * (j + 1 < demands.count ? copies : 1);
      for (int a = 0; a < sizing->loops.count; a++)
        if (tw_exprs_use_var(find_pair(sizing, j)->indices, sizing->loops.at[a]->var))
          bytes *= (double)sizing->blocking.axes.at[a].length;
      total += demands.at[j].memory == memory ? bytes : 0;
    }
    if (memory && memory->capacity > 0 && total > (double)memory->capacity)
      return false;
  }
  return true;
}

/* An intrinsic with no `update` must take a whole reduction at once. */
static bool may_cut(const TwIntrinsic *intrinsic, const TwBoxLoop *loop) {
  return !loop->is_reduction || tw_intrinsic_can_update(intrinsic);
}

static void shrink(Sizing *sizing, int copies, int64_t shortest) {
  while (!fits(sizing, copies)) {
    TwBlockAxis *longest = NULL;
    for (int i = 0; i < sizing->blocking.axes.count; i++) {
      TwBlockAxis *axis = &sizing->blocking.axes.at[i];
      if (axis->grain == 1 && may_cut(sizing->intrinsic, sizing->loops.at[i]) &&
          axis->length > shortest && (!longest || axis->length > longest->length))
        longest = axis;
    }
    if (!longest)
      return;
    longest->length = INT64_C(1) << g_bit_nth_msf((gulong)longest->length - 1, -1);
  }
}

/* The least that is moved at once along a dimension of an operand, counted from its last. */
static int64_t find_moved_grain(const Sizing *sizing, int operand, int from_end) {
  const TwDemand *demand = &sizing->intrinsic->demands.at[operand];
  bool is_output = demand == tw_intrinsic_get_output(sizing->intrinsic);
  int64_t least = 0;
  for (int i = 0; demand->memory && i < sizing->equipment->intrinsics.count; i++) {
    const TwIntrinsic *other = sizing->equipment->intrinsics.at[i];
    const TwStage *stage = tw_intrinsic_get_stage(other);
    const TwDemand *end = is_output ? other->demands.at : tw_intrinsic_get_output(other);
    if (other->demands.count < 2 || stage->reduction_axes.count > 0 ||
        end->memory != demand->memory || end->tensor->type != demand->tensor->type)
      continue;
    int axis = stage->axes.count - 1 - from_end;
    int64_t grain = axis < 0 ? 1 : tw_axis_find_grain(sizing->arena, other, axis);
    least = least ? MIN(least, grain) : grain;
  }
  return MAX(least, 1);
}

/* A block must be whole tiles both of the calls and of the copies. */
static void find_span(Sizing *sizing, int index) {
  TwBlockAxis *axis = &sizing->blocking.axes.at[index];
  const TwBoxLoop *loop = sizing->loops.at[index];
  axis->span = axis->length;
  for (int i = 0; i < sizing->intrinsic->demands.count; i++) {
    TwExprs indices = find_pair(sizing, i)->indices;
    for (int d = 0; d < indices.count; d++) {
      if (!tw_expr_uses_var(indices.at[d], loop->var))
        continue;
      int64_t grain = find_moved_grain(sizing, i, indices.count - 1 - d);
      axis->span *= grain / tw_int_gcd(grain, axis->span);
    }
  }
  axis->is_copied_whole = axis->span > axis->length;
}

static bool follows_reduction(TwArena *arena, const TwKernel *kernel, const TwTensor *tensor,
                              int depth) {
  const TwStage *stage = tw_kernel_find_stage(kernel, tw_tensor_held(tensor));
  if (!stage || stage->reduction_axes.count > 0)
    return stage;
  TwExprs loads = tw_expr_list_loads(arena, stage->value);
  for (int i = 0; depth > 0 && i < loads.count; i++)
    if (follows_reduction(arena, kernel, loads.at[i]->tensor, depth - 1))
      return true;
  return false;
}

/* Whether the axis picks a part of an earlier product's result. Such axes go first, so that the
 * result can be computed in their loops and stay on the device. */
static bool divides_earlier_result(const Sizing *sizing, int axis) {
  enum { LONGEST_EPILOGUE = 4 };
  const TwStageLoops *site = sizing->tile->site;
  const TwKernel *kernel = tw_schedule_get_kernel(site->schedule);
  const TwStage *stage = tw_kernel_find_stage(kernel, site->stage->tensor);
  if (!stage || axis >= stage->axes.count)
    return false;
  TwExprs loads = tw_expr_list_loads(sizing->arena, stage->value);
  for (int i = 0; i < loads.count; i++)
    if (tw_expr_uses_var(loads.at[i], stage->axes.at[axis].var) &&
        follows_reduction(sizing->arena, kernel, loads.at[i]->tensor, LONGEST_EPILOGUE))
      return true;
  return false;
}

static bool has_int(TwInts ints, int wanted) {
  for (int i = 0; i < ints.count; i++)
    if (ints.at[i] == wanted)
      return true;
  return false;
}

static TwInts order_axes(const Sizing *sizing, bool may_choose) {
  const TwStageInfo *stage = sizing->tile->site->stage;
  bool is_unsplit = tw_stage_info_is_unsplit(stage);
  TwInts order = {0}, chosen = {0};
  for (int is_late = !is_unsplit; is_late < 2; is_late++)
    for (int i = 0; i < stage->loops.count; i++)
      for (int j = 0; !stage->loops.at[i].is_reduction && j < stage->loops.at[i].axes.count; j++) {
        int axis = stage->loops.at[i].axes.at[j];
        if (!has_int(order, axis) && (is_late || divides_earlier_result(sizing, axis)))
          tw_append(sizing->arena, &order, axis);
      }
  if (!may_choose || order.count == 0)
    return order;
  tw_append(sizing->arena, &chosen,
            tw_equipment_choose(sizing->equipment, stage->name, "outermost axis", order));
  for (int i = 0; i < order.count; i++)
    if (order.at[i] != chosen.at[0])
      tw_append(sizing->arena, &chosen, order.at[i]);
  return chosen;
}

TwBlocking tw_plan_blocks(TwArena *arena, const TwEquipment *equipment,
                          const TwIntrinsic *intrinsic, const TwTile *tile, int64_t most) {
  const TwStageInfo *stage = tile->site->stage;
  Sizing sizing = {arena, equipment, intrinsic, tile, .blocking = {.stage = stage->name}};
  for (int i = 0; i < tw_stage_count_axes(tw_intrinsic_get_stage(intrinsic)); i++) {
    const TwBoxLoop *loop = tile->match.loops[i];
    if (!loop)
      continue;
    const TwLoopInfo *info = stage->loops.at;
    while (!g_str_equal(info->name, loop->name))
      info++;
    int64_t grain = tw_axis_find_grain(arena, intrinsic, i);
    int64_t bound =
        tw_stage_loops_find_bound(tile->site, tw_stage_loops_find_loop(tile->site, loop->var));
    int64_t wanted = bound ? (bound + grain - 1) / grain * grain : most;
    wanted = may_cut(intrinsic, loop) ? MIN(wanted, most) : wanted;
    int64_t length = tw_axis_find_length(arena, intrinsic, i, MAX(wanted, grain));
    tw_append(arena, &sizing.loops, loop);
    tw_append(arena, &sizing.blocking.axes,
              (TwBlockAxis){loop->name, info->axes.count == 1 ? info->axes.at[0] : -1,
                            MAX(length, grain), .grain = grain});
  }
  shrink(&sizing, 2, SHORTEST_FOR_PIPELINE);
  shrink(&sizing, 1, 1);
  for (int i = 0; i < sizing.loops.count; i++)
    find_span(&sizing, i);
  sizing.blocking.order = order_axes(&sizing, tw_stage_info_reduces(stage));
  if (equipment->sizes)
    tw_choose_block_shape(arena, equipment, intrinsic, tile, &sizing.blocking);
  return sizing.blocking;
}

const TwBlockAxis *tw_blocking_find_axis(const TwBlocking *blocking, int axis) {
  for (int i = 0; i < blocking->axes.count; i++)
    if (blocking->axes.at[i].axis == axis)
      return &blocking->axes.at[i];
  return NULL;
}
