#include "core/advice/fusing.h"

#include "core/advice/covering.h"
#include "core/advice/flows.h"
#include "core/advice/placing.h"
#include "core/analysis/linear.h"
#include "core/ir/attributes.h"
#include "core/ir/calls.h"
#include "core/lowering/sites.h"

enum { LONGEST_RUN = 8 };

/* The stage, and those that depend on it up to the first reduction or copy, in order. */
static TwStrings list_run(TwArena *arena, const TwSchedule *schedule, const char *first) {
  TwStageInfos stages = tw_schedule_get_stages(schedule);
  TwStrings run = {0};
  tw_append(arena, &run, first);
  for (int i = 0; i < stages.count && run.count <= LONGEST_RUN; i++) {
    const TwStageInfo *stage = &stages.at[i];
    bool depends = false;
    for (int j = 0; j < run.count; j++)
      depends |= tw_strings_contain(stage->reads, run.at[j]);
    if (depends && stage->kind == TW_STAGE_COMPUTED && !tw_stage_info_reduces(stage) &&
        !tw_strings_contain(run, stage->name))
      tw_append(arena, &run, stage->name);
  }
  return run;
}

/* Whether only the last of the run is needed by any other stage, or by the caller. */
static bool is_closed(TwArena *arena, const TwSchedule *schedule, TwStrings run) {
  for (int i = 0; i < run.count - 1; i++) {
    TwStrings readers = tw_list_readers(arena, schedule, run.at[i]);
    if (!tw_stage_info_is_intermediate(tw_schedule_find_stage(schedule, run.at[i])))
      return false;
    for (int j = 0; j < readers.count; j++)
      if (!tw_strings_contain(run, readers.at[j]))
        return false;
  }
  return !tw_schedule_find_stage(schedule, run.at[run.count - 1])->is_inlined;
}

const char *tw_find_product_before(TwArena *arena, const TwSchedule *schedule, const char *stage) {
  TwStageInfos stages = tw_schedule_get_stages(schedule);
  for (int i = stages.count - 1; i >= 0; i--)
    if (tw_stage_info_reduces(&stages.at[i]) && !g_str_equal(stages.at[i].name, stage) &&
        tw_strings_contain(list_run(arena, schedule, stages.at[i].name), stage))
      return stages.at[i].name;
  return NULL;
}

/* Whether an intrinsic computes the stage on the device, from `sums` in `memory`. With `may_hop`,
 * they may first be copied to another of its memories. */
static bool runs_on_device(const TwProposal *proposal, const TwEquipment *equipment,
                           const char *stage, const TwTensor *sums, const TwMemory *memory,
                           bool may_hop) {
  TwArena *arena = proposal->arena;
  TwFittings fittings = tw_list_fittings(arena, proposal->schedule, equipment, stage);
  for (int i = 0; i < fittings.count; i++) {
    const TwFitting *fitting = &fittings.at[i];
    __auto_type views = fitting->tile.match.views;
    bool is_supplied = true;
    for (int j = 0; j < views.count; j++) {
      const TwTensor *buffer = views.at[j].buffer;
      const TwMemory *named = fitting->intrinsic->demands.at[j].memory;
      bool is_sums = tw_tensor_held(buffer) == sums, is_output = j == views.count - 1;
      const TwMemory *found = is_sums ? memory : buffer->memory;
      if (tw_operand_takes(&fitting->intrinsic->demands.at[j], found))
        continue;
      is_supplied &= (!is_sums || (may_hop && named)) &&
                     tw_list_routes(arena, equipment, buffer->type, is_output ? named : found,
                                    is_output ? found : named)
                             .count > 0;
    }
    if (is_supplied)
      return true;
  }
  return false;
}

/* A loop of the epilogue. Those in a block take the sums in the order in which they are stored. */
typedef struct {
  const char *name;
  int rank;
  bool is_in_block;
} HostLoop;
typedef TW_LIST(HostLoop) HostLoops;

static int compare_loops(const void *first, const void *second, void *data) {
  const HostLoop *a = first;
  const HostLoop *b = second;
  return a->is_in_block != b->is_in_block ? a->is_in_block - b->is_in_block : a->rank - b->rank;
}

/* The dimension of `load` along which the loop steps, and by how much; -1 if there is none. */
static int find_dimension(TwArena *arena, const TwExpr *load, const TwVar *var, int64_t *step) {
  const TwExpr *rest;
  for (int d = 0; d < load->args.count; d++)
    if (tw_linear_isolate(arena, load->args.at[d], var, step, &rest) && *step != 0)
      return d;
  return -1;
}

static bool split_host(TwProposal *proposal, const TwStageLoops *site, const TwExpr *load,
                       const TwBlocking *blocking, HostLoops *loops) {
  for (int i = 0; i < site->loops.count; i++) {
    const TwFor *loop = &site->loops.at[i]->loop;
    TwPlace inner = tw_loop(site->stage->name, site->loops.at[i]->origin.loop), outer;
    int64_t step = 0;
    int dimension = find_dimension(proposal->arena, load, loop->var, &step);
    int64_t bound = tw_stage_loops_find_bound(site, i);
    if (dimension < 0 && bound != 1)
      return false;
    const TwBlockAxis *axis = step == 1 ? tw_blocking_find_axis(blocking, dimension) : NULL;
    int rank = 0;
    for (int j = 0; tw_stage_info_is_unsplit(site->stage) && j < blocking->order.count; j++)
      rank = blocking->order.at[j] == dimension ? j : rank;
    if (axis && (bound == 0 || bound > axis->span)) {
      if (!tw_proposal_split(proposal, &inner, axis->span, TW_TAIL_GUARD, &outer))
        return false;
      tw_append(proposal->arena, loops, (HostLoop){outer.loop, .rank = rank});
    }
    tw_append(proposal->arena, loops,
              (HostLoop){inner.loop, axis ? dimension : rank, axis != NULL});
  }
  return true;
}

static bool host_product(TwProposal *proposal, const char *host, const TwBlocking *blocking,
                         const TwMemory *memory) {
  TwArena *arena = proposal->arena;
  const TwStageInfo *stage = tw_schedule_find_stage(proposal->schedule, blocking->stage);
  if (g_strcmp0(stage->compute_place.stage, host) == 0 &&
      (stage->memory == memory || tw_proposal_try(proposal, TW_STEP_COMPUTE_AT, stage->name,
                                                  stage->compute_place, memory->name)))
    return true;
  TwStageLoops site;
  if (!tw_stage_loops_find(arena, proposal->schedule, host, NULL, &site))
    return false;
  TwExprs loads =
      tw_list_different_loads(arena, site.path.at[site.path.count - 1]->store.value, stage->tensor);
  HostLoops loops = {0};
  if (loads.count != 1 || !split_host(proposal, &site, loads.at[0], blocking, &loops))
    return false;
  g_qsort_with_data(loops.at, loops.count, sizeof *loops.at, compare_loops, NULL);
  /* A single sum still needs a loop that can become its store. */
  if (loops.count > 0 && loops.count == site.loops.count &&
      tw_stage_loops_find_bound(&site, loops.count - 1) == 1)
    loops.at[loops.count - 1].is_in_block |= blocking->axes.count == 1;
  TwStrings order = {0};
  TwPlace place = site.stage->compute_place;
  for (int i = 0; i < loops.count; i++) {
    tw_append(arena, &order, loops.at[i].name);
    place = loops.at[i].is_in_block ? place : tw_loop(host, loops.at[i].name);
  }
  return tw_proposal_sink(proposal, host, order) &&
         tw_proposal_add_around_packs(
             proposal, tw_step(arena, TW_STEP_COMPUTE_AT, stage->name, place, memory->name));
}

/* Whether it can be cut anew by the loops of another stage, with no work of the user's lost. */
static bool may_be_hosted(TwArena *arena, const TwSchedule *schedule, const TwStageInfo *stage,
                          const char *host) {
  int spatial = 0;
  for (int i = 0; i < stage->loops.count; i++) {
    if (stage->loops.at[i].axes.count != 1)
      return false;
    spatial += !stage->loops.at[i].is_reduction;
  }
  return tw_find_writer(arena, schedule, stage) == stage &&
         !tw_schedule_find_stage(schedule, host)->is_epilogue &&
         (g_strcmp0(stage->compute_place.stage, host) == 0 ||
          (spatial == stage->tensor->shape.count && !stage->compute_place.loop));
}

static bool join_run(TwProposal *proposal, TwStrings run) {
  const TwSchedule *schedule = proposal->schedule;
  bool is_joined = is_closed(proposal->arena, schedule, run);
  for (int i = 1; is_joined && i < run.count - 1; i++)
    is_joined = tw_schedule_find_stage(schedule, run.at[i])->is_inlined ||
                tw_proposal_try(proposal, TW_STEP_INLINE, run.at[i]);
  return is_joined;
}

bool tw_fuse_epilogue(TwProposal *proposal, const TwEquipment *equipment,
                      const TwBlocking *blocking, const TwMemory *memory, const char **epilogue,
                      bool *follows) {
  TwArena *arena = proposal->arena;
  const TwSchedule *schedule = proposal->schedule;
  const TwStageInfo *stage = tw_schedule_find_stage(schedule, blocking->stage);
  for (TwStrings run = list_run(arena, schedule, stage->name); run.count > 1; run.count--) {
    const char *last = run.at[run.count - 1];
    TwProposal trial = *proposal;
    bool is_hosted = may_be_hosted(arena, schedule, stage, last);
    if (join_run(&trial, run) &&
        runs_on_device(&trial, equipment, last, stage->tensor, memory, is_hosted) &&
        (!is_hosted || host_product(&trial, last, blocking, memory))) {
      *proposal = trial;
      *epilogue = last;
      *follows = !is_hosted;
      return true;
    }
  }
  return false;
}

static TwBlocking measure_block(TwArena *arena, const char *product, const TwTensor *sums) {
  TwBlocking blocking = {.stage = product};
  for (int d = 0; d < sums->shape.count; d++) {
    int64_t span;
    tw_append(arena, &blocking.order, d);
    if (tw_expr_is_int(sums->shape.at[d], &span) && span > 1)
      tw_append(arena, &blocking.axes, (TwBlockAxis){.axis = d, .span = span});
  }
  return blocking;
}

/* The product keeps its loops over blocks, which then run once. */
bool tw_fuse_mapped(TwProposal *proposal, const char *product, const char *epilogue) {
  TwArena *arena = proposal->arena;
  const TwSchedule *schedule = proposal->schedule;
  const TwStmt *call = tw_find_call(arena, schedule, product);
  const TwTensor *sums = call ? tw_call_get_output(&call->call)->buffer : NULL;
  const TwStageInfo *last = tw_schedule_find_stage(schedule, epilogue);
  TwStrings run = list_run(arena, schedule, product);
  while (run.count > 0 && !g_str_equal(run.at[run.count - 1], epilogue))
    run.count--;
  if (!sums || !sums->memory || run.count == 0 || !tw_proposal_release(proposal, epilogue) ||
      (last->is_epilogue &&
       !tw_proposal_try(proposal, TW_STEP_COMPUTE_AT, epilogue, last->store_place)) ||
      !join_run(proposal, run))
    return false;
  TwStageInfos stages = tw_schedule_get_stages(schedule);
  TwStrings caches = {0};
  for (int i = 0; i < stages.count; i++)
    if (stages.at[i].kind == TW_STAGE_WRITE_BACK && !stages.at[i].is_inlined &&
        g_str_equal(stages.at[i].source, product))
      tw_append(arena, &caches, stages.at[i].name);
  bool is_fused = true;
  for (int i = 0; i < caches.count; i++)
    is_fused = is_fused && tw_proposal_release(proposal, caches.at[i]);
  TwBlocking blocking = measure_block(arena, product, sums);
  is_fused = is_fused && host_product(proposal, epilogue, &blocking, sums->memory);
  for (int i = 0; i < caches.count; i++)
    is_fused = is_fused && tw_proposal_try(proposal, TW_STEP_INLINE, caches.at[i]);
  return is_fused;
}
