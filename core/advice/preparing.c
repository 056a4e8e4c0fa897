#include "core/advice/preparing.h"

#include "core/advice/covering.h"
#include "core/advice/flows.h"
#include "core/advice/mapping.h"
#include "core/advice/residents.h"
#include "core/intrinsics/description.h"
#include "core/ir/walk.h"
#include "core/schedule/read-numbers.h"

enum { MOST_READS = 4, MOST_INLININGS = 4 };

/* An intrinsic takes its operands from buffers, so what is inlined into them is computed again. */
static void undo_inlining(TwProposal *proposal, const TwStageInfo *stage) {
  for (int i = 0; i < stage->reads.count; i++) {
    const TwStageInfo *source = tw_schedule_find_stage(proposal->schedule, stage->reads.at[i]);
    if (source && source->is_inlined)
      tw_proposal_try(proposal, TW_STEP_COMPUTE_AT, source->name, TW_ROOT);
  }
}

static void add_cache(TwProposal *proposal, TwStepId id, const char *name, TwPlace place) {
  tw_proposal_try(proposal, id, name, place,
                  tw_schedule_name_stage(proposal->arena, proposal->schedule, name, "_padded"));
}

/* Padding takes effect only once all that the axis moves has room for a margin. */
static void add_margins(TwProposal *proposal, const TwStageInfo *stage, const TwStage *definition,
                        int axis) {
  TwExprs loads = tw_expr_list_loads(proposal->arena, definition->value);
  for (int i = 0; i < loads.count; i++)
    if (tw_tensor_is_given(loads.at[i]->tensor) &&
        tw_expr_uses_var(loads.at[i], tw_stage_get_axis(definition, axis).var))
      add_cache(proposal, TW_STEP_CACHE_READ, loads.at[i]->tensor->name, stage->compute_place);
  if (axis < definition->axes.count && stage->tensor->kind == TW_TENSOR_OUTPUT)
    add_cache(proposal, TW_STEP_CACHE_WRITE, stage->name, stage->compute_place);
}

static bool has_tile(const TwProposal *proposal, const char *stage, const TwRegion *region) {
  return tw_rank_tiles(proposal->arena, proposal->schedule, tw_loop(stage, NULL), region).count > 0;
}

static bool is_unit_axis(const TwStage *definition, int axis) {
  return definition && axis < tw_stage_count_axes(definition) &&
         tw_expr_equals_int(tw_stage_get_axis(definition, axis).extent, 1);
}

/* The matcher does not see a loop that runs once, as over a batch of one, until it is padded. This
 * pads as many of the stage's loops from `first` on as it takes to have a tile. */
static bool pad_unit_loops(TwProposal *proposal, const TwStageInfo *stage, const TwRegion *region,
                           int first, int most) {
  if (has_tile(proposal, stage->name, region))
    return true;
  const TwStage *definition = tw_kernel_find_stage(region->kernel, stage->tensor);
  const TwStage *description = tw_intrinsic_get_stage(region->intrinsic);
  for (int i = first; most > 0 && i < stage->loops.count; i++) {
    int axis = stage->loops.at[i].axes.at[0];
    int64_t tried = 1;
    for (int j = 0; is_unit_axis(definition, axis) && j < tw_stage_count_axes(description); j++) {
      int64_t grain = tw_axis_find_grain(proposal->arena, region->intrinsic, j);
      if (grain == 1 || grain == tried ||
          stage->loops.at[i].is_reduction != (j >= description->axes.count))
        continue;
      tried = grain;
      TwProposal trial = *proposal;
      TwPlace loop = tw_loop(stage->name, stage->loops.at[i].name);
      add_margins(&trial, stage, definition, axis);
      if (tw_proposal_split(&trial, &loop, grain, TW_TAIL_PAD, NULL) &&
          pad_unit_loops(&trial, stage, region, i + 1, most - 1)) {
        *proposal = trial;
        return true;
      }
    }
  }
  return false;
}

static bool gains_tile(TwProposal *proposal, const TwStageInfo *stage, const TwRegion *region) {
  for (int most = 1; most <= 2; most++)
    if (pad_unit_loops(proposal, stage, region, 0, most))
      return true;
  return false;
}

/* As the nest has it; NULL if the stage has no loops that reduce. */
static const TwExpr *find_term(const TwProposal *proposal, const char *stage) {
  TwStageLoops site;
  if (!tw_stage_loops_find(proposal->arena, proposal->schedule, stage, NULL, &site))
    return NULL;
  const TwStmt *store = site.path.at[site.path.count - 1];
  return store->origin.role == TW_ROLE_UPDATE ? store->store.value->args.at[1] : NULL;
}

TwExprs tw_list_term_reads(const TwProposal *proposal, const char *stage) {
  const TwExpr *term = find_term(proposal, stage);
  TwExprs reads = term ? tw_expr_list_loads(proposal->arena, term) : (TwExprs){0};
  reads.count = MIN(reads.count, MOST_READS);
  return reads;
}

bool tw_extract_read(TwProposal *proposal, const char *stage, int position) {
  TwArena *arena = proposal->arena;
  TwExprs reads = tw_list_term_reads(proposal, stage);
  if (position >= reads.count)
    return false;
  const char *tensor = tw_tensor_held(reads.at[position]->tensor)->name;
  const TwStep *step =
      tw_step(arena, TW_STEP_EXTRACT, tensor, stage,
              tw_schedule_name_stage(arena, proposal->schedule, tensor, "_operand"));
  int number = tw_number_read(arena, find_term(proposal, stage), reads.at[position]);
  return tw_proposal_try_step(proposal,
                              number ? tw_step_with_option(arena, step, "read", number) : step);
}

static bool has_extracted_copy(const TwProposal *proposal) {
  TwRestatements all = tw_schedule_get_nest(proposal->schedule)->restatements;
  return all.at[all.count - 1].operand->value->op == TW_OP_LOAD;
}

/* Makes stages of the operands that are more than a read, such as one with a border. A select
 * around the whole term goes with the first, so each is tried as that. */
static bool extract_operands(TwProposal *proposal, const TwStageInfo *stage,
                             const TwRegion *region) {
  int count = tw_list_term_reads(proposal, stage->name).count;
  for (int first = 0; first < count; first++) {
    TwProposal extracted = *proposal;
    for (int i = 0; i < count; i++) {
      TwProposal trial = extracted;
      if (!tw_extract_read(&trial, stage->name, (first + i) % count) ||
          has_extracted_copy(&trial)) {
        if (i == 0)
          break;
        continue;
      }
      extracted = trial;
      if (gains_tile(&trial, stage, region)) {
        *proposal = trial;
        return true;
      }
    }
  }
  return false;
}

static int count_tile_axes(const TwProposal *proposal, const char *stage, const TwRegion *region) {
  TwTiles tiles = tw_rank_tiles(proposal->arena, proposal->schedule, tw_loop(stage, NULL), region);
  return tiles.count > 0 ? tiles.at[0].axes : 0;
}

/* Bounds that tie two axes, as in a triangle, keep one of them out of the tile. */
static bool widen_tile(TwProposal *proposal, const char *stage, const TwRegion *region, int axes) {
  for (int i = 0; i < tw_list_term_reads(proposal, stage).count; i++) {
    TwProposal trial = *proposal;
    if (tw_extract_read(&trial, stage, i) && count_tile_axes(&trial, stage, region) > axes) {
      *proposal = trial;
      return true;
    }
  }
  return false;
}

static bool takes_type(const TwIntrinsic *intrinsic, TwType type) {
  for (int i = 0; i < intrinsic->demands.count - 1; i++)
    if (intrinsic->demands.at[i].tensor->type == type)
      return true;
  return false;
}

/* Part of what the intrinsic computes, such as a cast, may be a stage. Those go first whose type
 * shows that they are no operands. */
static bool inline_sources(TwProposal *proposal, const char *stage, const TwRegion *region) {
  TwExprs reads = tw_list_term_reads(proposal, stage);
  int before = proposal->steps.count;
  for (int is_any = 0; is_any < 2 && proposal->steps.count == before; is_any++)
    for (int i = 0; i < reads.count; i++) {
      const TwTensor *tensor = tw_tensor_held(reads.at[i]->tensor);
      const TwStageInfo *source = tw_schedule_find_stage(proposal->schedule, tensor->name);
      if (source && !source->is_inlined && (is_any || !takes_type(region->intrinsic, tensor->type)))
        tw_proposal_try(proposal, TW_STEP_INLINE, source->name);
    }
  return proposal->steps.count > before;
}

bool tw_prepare_stage(TwProposal *proposal, const char *name, const TwRegion *region) {
  const TwStageInfo *stage = tw_schedule_find_stage(proposal->schedule, name);
  int axes = count_tile_axes(proposal, name, region);
  if (axes > 0)
    return widen_tile(proposal, name, region, axes);
  TwProposal starts[] = {*proposal, *proposal};
  undo_inlining(&starts[0], stage);
  int count = 1 + (starts[0].steps.count > proposal->steps.count);
  for (int i = 0; i < count; i++) {
    int inlinings = 0;
    do {
      if (gains_tile(&starts[i], stage, region) || extract_operands(&starts[i], stage, region)) {
        *proposal = starts[i];
        return true;
      }
    } while (inlinings++ < MOST_INLININGS && inline_sources(&starts[i], name, region));
  }
  return false;
}

/* Of the best tile; -1 if there is none. */
static int count_misplaced(const TwProposal *proposal, const char *stage, const TwRegion *region) {
  TwTiles tiles = tw_rank_tiles(proposal->arena, proposal->schedule, tw_loop(stage, NULL), region);
  int count = tiles.count > 0 ? 0 : -1;
  for (int i = 0; tiles.count > 0 && i < region->intrinsic->demands.count; i++)
    count += tw_match_misplaces(&tiles.at[0].match, region->intrinsic, i);
  return count;
}

static bool turn_buffer(TwProposal *proposal, const TwStageInfo *stage, const TwRegion *region) {
  int last = stage->loops.count - 1;
  for (int i = 0; tw_stage_info_is_unsplit(stage) && i < last; i++) {
    TwStrings swapped = {(const char *[]){stage->loops.at[last].name, stage->loops.at[i].name},
                         .count = 2};
    TwProposal trial = *proposal;
    if (tw_proposal_try(&trial, TW_STEP_REORDER_STORAGE, stage->name, swapped) &&
        count_misplaced(&trial, stage->name, region) == 0) {
      *proposal = trial;
      return true;
    }
  }
  return false;
}

void tw_prepare_copy(TwProposal *proposal, const char *name, const TwRegion *region) {
  const TwStageInfo *stage = tw_schedule_find_stage(proposal->schedule, name);
  if (count_misplaced(proposal, name, region) <= 0)
    return;
  const TwDemand *own = stage->kind == TW_STAGE_WRITE_BACK
                            ? region->intrinsic->demands.at
                            : tw_intrinsic_get_output(region->intrinsic);
  if (!tw_operand_takes(own, stage->memory))
    tw_settle_stage(proposal, name, own->memory, NULL);
  TwStageLoops site;
  if (count_misplaced(proposal, name, region) == 0 || turn_buffer(proposal, stage, region) ||
      !tw_stage_loops_find(proposal->arena, proposal->schedule, name, NULL, &site))
    return;
  int64_t bound = tw_stage_loops_find_bound(&site, 0);
  TwPlace first = tw_loop(name, stage->loops.at[0].name);
  if (bound > 1)
    tw_proposal_split(proposal, &first, bound, TW_TAIL_GUARD, NULL);
}
