/* A plan is legal if order.h finds no read of the input at or after the write of its element. With
 * `-> y in x`, y[i] = x[i + 1] is legal with i rising, and y[i] = x[i - 1] is not: iteration 0
 * would overwrite x[0] before iteration 1 reads it. The refusal offers a cache of the old values or
 * of the new ones, just outside the loop that carries the conflict. */
#include "core/lowering/in-place.h"

#include "core/ir/walk.h"
#include "core/lowering/naming.h"
#include "core/lowering/order.h"
#include "core/lowering/visits.h"

bool tw_stage_node_reads_directly(const TwStageNode *node, const TwTensor *input) {
  for (int i = 0; i < node->reads.count; i++)
    if (!node->reads.at[i].source && tw_tensor_held(node->reads.at[i].tensor) == input)
      return true;
  return false;
}

static void offer_old_copy(TwLowering *lowering, const TwTensor *input, TwPlace place) {
  TwArena *arena = lowering->arena;
  tw_offer(lowering,
           tw_arena_printf(arena, _("Copy the old values of %s at %s"), input->name,
                           tw_place_format(arena, place)),
           TW_STEP_CACHE_READ, input->name, place,
           tw_plan_name_stage(arena, lowering->plan, input->name, "_old"));
}

static void offer_caches(TwLowering *lowering, const TwTensor *output, TwPlace place) {
  TwArena *arena = lowering->arena;
  offer_old_copy(lowering, output->home, place);
  tw_offer(lowering,
           tw_arena_printf(arena, _("Hold the new values of %s back at %s"), output->name,
                           tw_place_format(arena, place)),
           TW_STEP_CACHE_WRITE, output->name, place,
           tw_plan_name_stage(arena, lowering->plan, output->name, "_new"));
  if (place.loop)
    offer_old_copy(lowering, output->home, TW_ROOT);
}

/* The innermost loop in one iteration of which both the read and the write are; or the root. */
static TwPlace find_place_around(const TwConflict *conflict) {
  TwLoopNames ours = conflict->write.loops, theirs = conflict->read.loops;
  TwPlace place = TW_ROOT;
  for (int i = 0; i < MIN(ours.count, theirs.count) && tw_place_equal(ours.at[i], theirs.at[i]) &&
                  !tw_place_equal(ours.at[i], conflict->loop);
       i++)
    place = ours.at[i];
  return place;
}

/* "y at i = 1" */
static const char *name_iteration(TwArena *arena, const TwInstance *iteration) {
  return iteration->loops.count == 0 ? iteration->stage
                                     : tw_arena_printf(arena, _("%s at %s"), iteration->stage,
                                                       tw_instance_name_loops(arena, iteration));
}

static const char *describe_conflict(const TwLowering *lowering, const TwTensor *input,
                                     const TwConflict *conflict) {
  TwArena *arena = lowering->arena;
  if (!conflict->has_example)
    return tw_arena_printf(arena,
                           _("it could not be shown that %s reads each element of %s before %s "
                             "overwrites it"),
                           conflict->read.stage, input->name, conflict->write.stage);
  const char *element = tw_instance_name_element(arena, &conflict->write, input->name);
  const char *writer = name_iteration(arena, &conflict->write);
  const char *reader = name_iteration(arena, &conflict->read);
  const char *text =
      conflict->is_race
          ? tw_arena_printf(arena,
                            _("the iterations of %s run at once, so %s could overwrite %s before "
                              "%s reads it"),
                            tw_place_format(arena, conflict->loop), writer, element, reader)
          : tw_arena_printf(arena, _("%s would overwrite %s before %s reads it"), writer, element,
                            reader);
  return tw_arena_printf(arena, "%s%s%s", text, tw_name_sizes(lowering, conflict->sizes),
                         conflict->rests_on_data ? _(", for some data") : "");
}

static bool check_reads(TwLowering *lowering, const TwStageNode *node) {
  const TwTensor *output = node->stage->tensor;
  const TwConflict *conflict = tw_find_overwritten_read(lowering, node, output->home, NULL);
  if (!conflict)
    return true;
  tw_refuse(lowering, _("%s is stored in %s, and %s"), output->name, output->home->name,
            describe_conflict(lowering, output->home, conflict));
  tw_error_set_detail(lowering->error, TW_DETAIL_CONFLICT, conflict, lowering->arena);
  offer_caches(lowering, output, find_place_around(conflict));
  return false;
}

/* Nothing says in which order its C text reads and writes, and it is tested on separate tensors. */
static bool check_call(TwLowering *lowering, const TwStageNode *node) {
  const TwPlanStage *stage = node->stage;
  const TwTensorization *call = &stage->tensorization;
  if (!call->loop || node->write_backs.count > 0 ||
      !tw_stage_node_reads_directly(node, stage->tensor->home))
    return true;
  tw_refuse(lowering,
            _("%s is stored in %s, so a call of %s would read and write one memory, but the "
              "tensors of an intrinsic must not overlap its output"),
            stage->name, stage->tensor->home->name, call->intrinsic->description->name);
  int level = tw_plan_stage_find_level(stage, call->loop);
  offer_caches(lowering, stage->tensor, tw_site_get_place(node->sites[level]->parent));
  return false;
}

bool tw_check_overwrites(TwLowering *lowering) {
  TwStageNodes nodes = lowering->placement->nodes;
  for (int i = 0; i < nodes.count; i++)
    if (tw_stage_node_is_output(nodes.at[i]) && nodes.at[i]->stage->tensor->home &&
        (!check_reads(lowering, nodes.at[i]) || !check_call(lowering, nodes.at[i])))
      return false;
  return true;
}

const char *tw_explain_old_copy(TwArena *arena, const TwStageNode *node) {
  const TwPlanStage *stage = node->stage;
  if (stage->definition || stage->step > 0 || node->place->parent)
    return NULL;
  return tw_arena_printf(arena,
                         _("%s is first copied to %s, because its old values are read after they "
                           "would be overwritten. A cache of it inside a loop may be enough"),
                         stage->tensor->name, stage->name);
}

static const TwTensor *find_merged(const TwTensor *tensor, void *data) {
  const TwTensors *merged = data;
  for (int i = 0; i < merged->count; i++)
    if (merged->at[i]->home == (tensor->home ? tensor->home : tensor))
      return merged->at[i];
  return tensor;
}

const TwFunc *tw_merge_homes(const TwFunc *nest) {
  TwArena *arena = nest->arena;
  TwTensors outputs = nest->kernel->outputs, merged = {0};
  for (int i = 0; i < outputs.count; i++) {
    if (!outputs.at[i]->home)
      continue;
    TwTensor *both = tw_clone(arena, TwTensor, outputs.at[i]->home);
    both->kind = TW_TENSOR_OUTPUT;
    both->home = outputs.at[i]->home;
    tw_append(arena, &merged, both);
  }
  if (merged.count == 0)
    return nest;
  TwFunc *func = tw_func_copy(arena, nest);
  func->body = tw_stmt_map_tensors(arena, nest->body, find_merged, &merged);
  func->params = (TwParams){0};
  for (int i = 0; i < nest->params.count; i++) {
    TwParam param = nest->params.at[i];
    if (!param.tensor)
      tw_append(arena, &func->params, param);
    else if (!param.tensor->home)
      tw_append(arena, &func->params, (TwParam){.tensor = find_merged(param.tensor, &merged)});
  }
  return func;
}
