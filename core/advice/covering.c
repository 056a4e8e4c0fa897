#include "core/advice/covering.h"

#include "core/advice/cutting.h"
#include "core/advice/flows.h"
#include "core/advice/states.h"
#include "core/intrinsics/description.h"
#include "core/ir/walk.h"

bool tw_match_misplaces(const TwMatch *match, const TwIntrinsic *intrinsic, int index) {
  const TwOperand *view = &match->views.at[index];
  for (int i = 0; i < match->flaws.count; i++)
    if (match->flaws.at[i].formal == view->formal && tw_flaw_needs_cache(&match->flaws.at[i]))
      return true;
  return !tw_operand_takes(&intrinsic->demands.at[index], view->buffer->memory);
}

static int compare_fittings(const void *first, const void *second, void *data) {
  const TwFitting *a = first;
  const TwFitting *b = second;
  if (a->rating != b->rating)
    return a->rating - b->rating;
  if (a->misplaced != b->misplaced)
    return a->misplaced - b->misplaced;
  return (b->tile.points > a->tile.points) - (b->tile.points < a->tile.points);
}

static TwFittings list_all_fittings(TwArena *arena, const TwStageLoops *site,
                                    const TwEquipment *equipment, bool may_pad) {
  TwFittings fittings = {0};
  const TwStmt *store = site->path.at[site->path.count - 1];
  for (int i = 0; i < equipment->intrinsics.count; i++) {
    const TwIntrinsic *intrinsic = equipment->intrinsics.at[i];
    if (tw_intrinsic_get_output(intrinsic)->tensor->type != store->store.buffer->type)
      continue;
    TwRegion region = {intrinsic, .kernel = tw_schedule_get_kernel(site->schedule)};
    TwTiles tiles = tw_list_tiles(site, &region, may_pad);
    for (int t = 0; t < tiles.count; t++) {
      TwFitting fitting = {intrinsic, tiles.at[t], 0, tw_equipment_rate(equipment, intrinsic)};
      for (int j = 0; j < intrinsic->demands.count; j++)
        fitting.misplaced += tw_match_misplaces(&fitting.tile.match, intrinsic, j);
      tw_append(arena, &fittings, fitting);
    }
  }
  g_qsort_with_data(fittings.at, fittings.count, sizeof *fittings.at, compare_fittings, NULL);
  return fittings;
}

static bool has_intrinsic(TwFittings fittings, const TwIntrinsic *intrinsic) {
  for (int i = 0; i < fittings.count; i++)
    if (fittings.at[i].intrinsic == intrinsic)
      return true;
  return false;
}

/* Those inside all at which a stage is computed. */
static TwLoopSet find_free_loops(const TwStageLoops *site) {
  TwStageInfos stages = tw_schedule_get_stages(site->schedule);
  int host = -1;
  for (int i = 0; i < site->loops.count; i++)
    for (int j = 0; j < stages.count; j++)
      if (!stages.at[j].is_inlined &&
          tw_place_equal(stages.at[j].compute_place,
                         tw_loop(site->stage->name, site->loops.at[i]->origin.loop)))
        host = i;
  return tw_loops_inside(host);
}

static bool is_thin(const TwFitting *fitting, TwLoopSet usable) {
  TwStmts loops = fitting->tile.site->loops;
  int long_loops = 0;
  for (int i = 0; i < loops.count; i++)
    long_loops += tw_loop_set_has(usable, i) && loops.at[i]->loop.bound != 1;
  return fitting->tile.axes <
         MIN(long_loops, tw_stage_count_axes(tw_intrinsic_get_stage(fitting->intrinsic)));
}

static TwFittings list_best(TwArena *arena, const TwSchedule *schedule,
                            const TwEquipment *equipment, const char *stage, bool may_copy,
                            bool may_be_thin) {
  TwStageLoops *site = tw_new(arena, TwStageLoops);
  TwFittings best = {0};
  if (!tw_stage_loops_find(arena, schedule, stage, NULL, site))
    return best;
  TwFittings all = list_all_fittings(arena, site, equipment, may_copy);
  TwLoopSet usable = may_copy ? tw_loops_inside(-1) : find_free_loops(site);
  for (int i = 0; i < all.count; i++)
    if ((may_copy || all.at[i].misplaced == 0) && (all.at[i].tile.loops & ~usable) == 0 &&
        (may_be_thin || !is_thin(&all.at[i], usable)) && !has_intrinsic(best, all.at[i].intrinsic))
      tw_append(arena, &best, all.at[i]);
  return best;
}

TwFittings tw_list_fittings(TwArena *arena, const TwSchedule *schedule,
                            const TwEquipment *equipment, const char *stage) {
  return list_best(arena, schedule, equipment, stage, true, false);
}

/* Of the stage's own work, if `role` is such. */
static bool still_touches(const TwProposal *proposal, const char *stage, TwRole role) {
  TwStmts stmts = tw_list_touching(proposal->arena, proposal->schedule, stage);
  for (int i = 0; i < stmts.count; i++)
    if (tw_role_is_own(role) ? tw_role_is_own(stmts.at[i]->origin.role)
                             : stmts.at[i]->origin.role == role)
      return true;
  return false;
}

typedef struct {
  TwProposal proposal;
  const TwFitting *fitting;
  int clashes;
} Cover;
typedef TW_LIST(Cover) Covers;

static int compare_covers(const void *first, const void *second, void *data) {
  const Cover *a = first;
  const Cover *b = second;
  int order = compare_fittings(a->fitting, b->fitting, NULL);
  return order ? order : a->clashes - b->clashes;
}

/* Without a chooser, it stops once no other can be better. */
static Covers try_fittings(const TwProposal *proposal, const TwEquipment *equipment,
                           const char *stage, TwFittings fittings) {
  TwArena *arena = proposal->arena;
  Covers covers = {0};
  for (int i = 0; i < fittings.count; i++) {
    const Cover *last = covers.count > 0 ? &covers.at[covers.count - 1] : NULL;
    if (last && !equipment->chooser.choose &&
        (last->clashes == 0 || compare_fittings(last->fitting, &fittings.at[i], NULL) < 0))
      break;
    Cover cover = {*proposal, .fitting = &fittings.at[i]};
    const char *loop = tw_proposal_cut_tile(&cover.proposal, &cover.fitting->tile);
    if (!loop ||
        !tw_proposal_try(&cover.proposal, TW_STEP_TENSORIZE, tw_loop(stage, loop),
                         cover.fitting->intrinsic->description->name) ||
        still_touches(&cover.proposal, stage, TW_ROLE_COMPUTE))
      continue;
    cover.clashes = tw_count_setup_clashes(arena, cover.proposal.schedule, equipment, stage);
    tw_append(arena, &covers, cover);
  }
  g_qsort_with_data(covers.at, covers.count, sizeof *covers.at, compare_covers, NULL);
  return covers;
}

static int number_intrinsic(const TwEquipment *equipment, const TwIntrinsic *intrinsic) {
  int number = 0;
  while (equipment->intrinsics.at[number] != intrinsic)
    number++;
  return number;
}

static bool cover_loops(TwProposal *proposal, const TwEquipment *equipment, const char *stage,
                        bool may_be_thin) {
  TwArena *arena = proposal->arena;
  Covers covers =
      try_fittings(proposal, equipment, stage,
                   list_best(arena, proposal->schedule, equipment, stage, false, may_be_thin));
  if (covers.count == 0)
    return false;
  TwInts options = {0};
  for (int i = 0; i < covers.count && covers.at[i].fitting->rating == covers.at[0].fitting->rating;
       i++)
    tw_append(arena, &options, number_intrinsic(equipment, covers.at[i].fitting->intrinsic));
  int chosen = tw_equipment_choose(equipment, stage, "call", options);
  for (int i = 0; i < options.count; i++)
    if (options.at[i] == chosen)
      *proposal = covers.at[i].proposal;
  return true;
}

static int compare_intrinsics(const void *a, const void *b, void *equipment) {
  return tw_equipment_rate(equipment, *(const TwIntrinsic *const *)a) -
         tw_equipment_rate(equipment, *(const TwIntrinsic *const *)b);
}

/* The steps that could make calls of a store of a constant, or of a reload. */
static TwSteps list_chore_steps(TwArena *arena, const TwEquipment *equipment, const TwStmt *store) {
  const TwTensor *buffer = store->store.buffer;
  bool reloads = store->origin.role == TW_ROLE_RELOAD;
  __auto_type intrinsics = tw_list_copy(arena, equipment->intrinsics);
  g_qsort_with_data(intrinsics.at, intrinsics.count, sizeof *intrinsics.at, compare_intrinsics,
                    (void *)equipment);
  TwSteps steps = {0};
  for (int i = 0; i < intrinsics.count; i++)
    if (reloads ? tw_intrinsic_moves(intrinsics.at[i], buffer->type,
                                     store->store.value->tensor->memory, buffer->memory)
                : tw_intrinsic_fills(intrinsics.at[i], buffer->type, buffer->memory))
      tw_append(arena, &steps,
                tw_step(arena, reloads ? TW_STEP_RELOAD : TW_STEP_FILL, store->origin.stage,
                        intrinsics.at[i]->description->name));
  return steps;
}

bool tw_cover_chore(TwProposal *proposal, const TwEquipment *equipment, const TwStmt *store) {
  TwSteps steps = list_chore_steps(proposal->arena, equipment, store);
  for (int i = 0; i < steps.count; i++) {
    TwProposal trial = *proposal;
    if (tw_proposal_try_step(&trial, steps.at[i]) &&
        !still_touches(&trial, store->origin.stage, store->origin.role)) {
      *proposal = trial;
      return true;
    }
  }
  return false;
}

/* A stage that selects between a value and a constant may be a fill and a partial copy. */
static bool cover_with_border(TwProposal *proposal, const TwEquipment *equipment, const char *stage,
                              bool may_be_thin) {
  TwStageLoops site;
  if (!tw_stage_loops_find(proposal->arena, proposal->schedule, stage, NULL, &site))
    return false;
  const TwStmt *store = site.path.at[site.path.count - 1];
  if (store->store.value->op != TW_OP_SELECT)
    return false;
  TwSteps steps = list_chore_steps(proposal->arena, equipment, store);
  for (int i = 0; i < steps.count; i++) {
    TwProposal trial = *proposal;
    if (tw_proposal_try_step(&trial, steps.at[i]) && !still_touches(&trial, stage, TW_ROLE_FILL) &&
        cover_loops(&trial, equipment, stage, may_be_thin)) {
      *proposal = trial;
      return true;
    }
  }
  return false;
}

/* A stage with no loops cannot be tensorized, so each of its accesses to the device is a call. */
static bool cover_accesses(TwProposal *proposal, const TwEquipment *equipment, const char *stage) {
  TwArena *arena = proposal->arena;
  TwStageLoops site;
  if (!tw_stage_loops_find(arena, proposal->schedule, stage, NULL, &site) || site.loops.count > 0)
    return false;
  const TwStmt *store = site.path.at[site.path.count - 1];
  TwExprs accesses = tw_expr_list_loads(arena, store->store.value);
  tw_append(arena, &accesses, tw_store_get_target(arena, store));
  TwProposal trial = *proposal;
  for (int i = 0; i < accesses.count; i++) {
    const TwTensor *buffer = accesses.at[i]->tensor;
    bool writes = i == accesses.count - 1;
    for (int j = 0; tw_is_device(buffer->memory) && j < equipment->intrinsics.count; j++)
      if (tw_intrinsic_moves(equipment->intrinsics.at[j], buffer->type,
                             writes ? NULL : buffer->memory, writes ? buffer->memory : NULL) &&
          tw_proposal_try(&trial, writes ? TW_STEP_REPLACE_STORE : TW_STEP_REPLACE_LOAD,
                          buffer->name, equipment->intrinsics.at[j]->description->name))
        break;
  }
  if (trial.schedule == proposal->schedule || still_touches(&trial, stage, TW_ROLE_COMPUTE))
    return false;
  *proposal = trial;
  return true;
}

bool tw_cover_stage(TwProposal *proposal, const TwEquipment *equipment, const char *stage,
                    bool may_be_thin) {
  return cover_loops(proposal, equipment, stage, may_be_thin) ||
         cover_with_border(proposal, equipment, stage, may_be_thin) ||
         cover_accesses(proposal, equipment, stage);
}

/* Pads each loop of the fitting's tile to the extent of the device's buffer, or to the next that
 * the intrinsic can take. */
static bool pad_loops(TwProposal *proposal, const TwFitting *fitting) {
  TwArena *arena = proposal->arena;
  const TwStageLoops *site = fitting->tile.site;
  const TwStmt *store = site->path.at[site->path.count - 1];
  const TwExpr *access = site->stage->kind == TW_STAGE_WRITE_BACK
                             ? store->store.value
                             : tw_store_get_target(arena, store);
  for (int i = 0; i < tw_stage_count_axes(tw_intrinsic_get_stage(fitting->intrinsic)); i++) {
    const TwBoxLoop *loop = fitting->tile.match.loops[i];
    int64_t extent = 0, grain = tw_axis_find_grain(arena, fitting->intrinsic, i);
    for (int d = 0; loop && d < access->args.count; d++)
      if (tw_expr_uses_var(access->args.at[d], loop->var) &&
          !tw_expr_is_int(access->tensor->shape.at[d], &extent))
        extent = grain;
    TwPlace place = tw_loop(site->stage->name, loop ? loop->name : NULL);
    if (extent > 0 && !tw_proposal_split(proposal, &place, (extent + grain - 1) / grain * grain,
                                         TW_TAIL_PAD, NULL))
      return false;
  }
  return true;
}

bool tw_cover_padded(TwProposal *proposal, const TwEquipment *equipment, const char *stage) {
  TwFittings fittings = tw_list_fittings(proposal->arena, proposal->schedule, equipment, stage);
  for (int i = 0; i < fittings.count; i++) {
    TwProposal trial = *proposal;
    if (fittings.at[i].misplaced == 0 && pad_loops(&trial, &fittings.at[i]) &&
        cover_loops(&trial, equipment, stage, false) &&
        !still_touches(&trial, stage, TW_ROLE_FILL)) {
      *proposal = trial;
      return true;
    }
  }
  return false;
}
