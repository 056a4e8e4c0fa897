#include "core/advice/caches.h"

#include "core/advice/tiles.h"
#include "core/ir/walk.h"

/* An operand that needs a cache. */
typedef struct {
  TwStageLoops site;
  const TwOperand *view;
  const TwDemand *demand;
  const TwStmt *store;
  const TwExpr *load; /* in that store, which the operand stands for */
  bool is_output;
  bool has_wrong_stride;
} Need;

/* False if the region has a flaw of another kind. `need->view` is NULL if it has none at all. */
static bool find_need(const TwProposal *proposal, const char *stage, const char *loop,
                      const TwRegion *region, Need *need) {
  *need = (Need){0};
  TwBox box;
  TwMatch match;
  if (!tw_stage_loops_find(proposal->arena, proposal->schedule, stage, loop, &need->site) ||
      !tw_stage_loops_match(&need->site, need->site.region, region, &box, &match))
    return false;
  const TwFlaw *flaw = tw_match_get_flaw(&match);
  if (!flaw || !tw_flaw_needs_cache(flaw))
    return !flaw;
  int index = 0;
  while (match.views.at[index].formal != flaw->formal)
    index++;
  need->view = &match.views.at[index];
  need->demand = &region->intrinsic->demands.at[index];
  for (int i = 0; i < match.pairs.count; i++)
    if (match.pairs.at[i].formal == flaw->formal)
      need->load = match.pairs.at[i].actual;
  need->store = box.store;
  need->is_output = index == match.views.count - 1;
  need->has_wrong_stride = flaw->difference == TW_DIFFERENCE_STRIDE;
  return true;
}

static bool is_moved_by(const TwOperand *view, const TwVar *var) {
  for (int d = 0; d < view->origin.count; d++)
    if (tw_expr_uses_var(view->origin.at[d], var))
      return true;
  return false;
}

static TwPlace choose_place(const Need *need, bool hoists) {
  const TwStageLoops *site = &need->site;
  for (int i = site->loops.count - 1; i >= 0; i--) {
    const TwStmt *loop = site->loops.at[i];
    if (!tw_loop_set_has(site->region, i) && (!hoists || is_moved_by(need->view, loop->loop.var)))
      return tw_loop(site->stage->name, loop->origin.loop);
  }
  return site->stage->compute_place;
}

/* Whether a loop of another stage, around this one, would copy the same elements again. */
static bool is_copied_again(const Need *need) {
  for (int i = 0; i < need->site.path.count; i++) {
    const TwStmt *stmt = need->site.path.at[i];
    if (stmt->kind == TW_STMT_FOR && tw_stage_loops_find_loop(&need->site, stmt->loop.var) < 0 &&
        !is_moved_by(need->view, stmt->loop.var))
      return true;
  }
  return false;
}

static bool add_copy(TwProposal *proposal, const Need *need, TwStepId id, TwPlace place) {
  const char *buffer = need->view->buffer->name;
  const char *name = tw_schedule_name_stage(proposal->arena, proposal->schedule, buffer,
                                            id == TW_STEP_PACK ? "_packed" : "_tile");
  const TwMemory *memory = need->demand->memory;
  if (id == TW_STEP_PACK)
    return tw_proposal_pack(proposal, need->store, need->load, place, name,
                            memory ? memory->name : NULL);
  return tw_proposal_add(proposal, tw_step(proposal->arena, id,
                                           need->is_output ? need->site.stage->name : buffer, place,
                                           name, memory ? memory->name : NULL));
}

static bool add_cache(TwProposal *proposal, const Need *need, bool hoists) {
  TwPlace place = choose_place(need, hoists);
  if (need->is_output)
    return add_copy(proposal, need, TW_STEP_CACHE_WRITE, place);
  if (hoists && need->has_wrong_stride && !need->demand->memory && is_copied_again(need) &&
      add_copy(proposal, need, TW_STEP_PACK, TW_ROOT))
    return true;
  return (need->has_wrong_stride && add_copy(proposal, need, TW_STEP_PACK, place)) ||
         add_copy(proposal, need, TW_STEP_CACHE_READ, place);
}

/* Makes last the dimension of a new cache along which the intrinsic needs it contiguous. */
static bool turn_cache(TwProposal *proposal, const Need *need) {
  const TwOperand *view = need->view;
  const TwStageInfo *cache = tw_schedule_find_stage(proposal->schedule, view->buffer->name);
  if (!need->has_wrong_stride || !cache || cache->loops.count != view->origin.count)
    return false;
  TwStrings order = {0};
  int last = view->steps.count - view->origin.count;
  for (int moves = 0; moves < 2; moves++)
    for (int d = 0; d < view->origin.count; d++)
      if (tw_expr_equals_int(view->steps.at[last + d], 0) != moves)
        tw_append(proposal->arena, &order, cache->loops.at[d].name);
  return tw_proposal_add(proposal,
                         tw_step(proposal->arena, TW_STEP_REORDER_STORAGE, cache->name, order));
}

bool tw_proposal_add_caches(TwProposal *proposal, const char *stage, const char *loop,
                            const TwRegion *region, bool hoists) {
  int *tries = tw_new_array(proposal->arena, int, region->intrinsic->demands.count);
  Need need;
  while (find_need(proposal, stage, loop, region, &need)) {
    if (!need.view)
      return true;
    int tried = tries[need.demand - region->intrinsic->demands.at]++;
    if (tried > 1 ||
        !(tried == 0 ? add_cache(proposal, &need, hoists) : turn_cache(proposal, &need)))
      return false;
  }
  return false;
}
