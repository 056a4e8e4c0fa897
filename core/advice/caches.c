#include "core/advice/caches.h"

#include "core/advice/tiles.h"
#include "core/ir/walk.h"

/* An operand that needs a cache. */
typedef struct {
  TwStageLoops site;
  TwLoopSet region;
  const TwOperand *view;
  const TwDemand *demand;
  bool is_output;
  bool has_wrong_stride;
} Need;

/* False if the region has a flaw of another kind. `need->view` is NULL if it has none at all. */
static bool find_need(const TwTryout *tryout, const char *stage, const char *loop,
                      const TwRegion *region, Need *need) {
  *need = (Need){0};
  TwBox box;
  TwMatch match;
  if (!tw_stage_loops_find(tryout->arena, tryout->schedule, stage, &need->site))
    return false;
  need->region = tw_stage_loops_get_region(&need->site, loop);
  if (!tw_stage_loops_match(&need->site, need->region, region, &box, &match))
    return false;
  const TwFlaw *flaw = tw_match_get_flaw(&match);
  if (!flaw || !tw_flaw_needs_cache(flaw))
    return !flaw;
  int index = 0;
  while (match.views.at[index].formal != flaw->formal)
    index++;
  need->view = &match.views.at[index];
  need->demand = &region->intrinsic->demands.at[index];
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

static const char *choose_place(TwArena *arena, const Need *need, bool hoists) {
  const TwStageLoops *site = &need->site;
  for (int i = site->loops.count - 1; i >= 0; i--) {
    const TwStmt *loop = site->loops.at[i];
    if (!tw_loop_set_has(need->region, i) && (!hoists || is_moved_by(need->view, loop->loop.var)))
      return tw_arena_printf(arena, "%s.%s", site->stage->name, loop->origin.loop);
  }
  return site->stage->compute_place;
}

static bool add_cache(TwTryout *tryout, const Need *need, bool hoists) {
  const char *place = choose_place(tryout->arena, need, hoists);
  const char *buffer = need->view->buffer->name;
  const TwMemory *memory = need->demand->memory;
  const char *scope = memory ? tw_arena_printf(tryout->arena, " scope=%s", memory->name) : "";
  if (need->is_output)
    return tw_tryout_apply(tryout, "cache_write %s at %s -> %s%s", need->site.stage->name, place,
                           tw_tryout_name_stage(tryout, buffer, "_tile"), scope);
  return (need->has_wrong_stride &&
          tw_tryout_apply(tryout, "pack %s at %s -> %s%s", buffer, place,
                          tw_tryout_name_stage(tryout, buffer, "_packed"), scope)) ||
         tw_tryout_apply(tryout, "cache_read %s at %s -> %s%s", buffer, place,
                         tw_tryout_name_stage(tryout, buffer, "_tile"), scope);
}

/* Makes last the dimension of a new cache along which the intrinsic needs it contiguous. */
static bool turn_cache(TwTryout *tryout, const Need *need) {
  const TwOperand *view = need->view;
  const TwStageInfo *cache = tw_schedule_find_stage(tryout->schedule, view->buffer->name);
  if (!need->has_wrong_stride || !cache || cache->loops.count != view->origin.count)
    return false;
  const char *order[2] = {"", ""};
  for (int d = 0; d < view->origin.count; d++) {
    int last = view->steps.count - view->origin.count;
    bool moves = !tw_expr_equals_int(view->steps.at[last + d], 0);
    order[moves] = tw_arena_printf(tryout->arena, "%s %s", order[moves], cache->loops.at[d].name);
  }
  return tw_tryout_apply(tryout, "reorder_storage %s%s%s", cache->name, order[0], order[1]);
}

bool tw_tryout_add_caches(TwTryout *tryout, const char *stage, const char *loop,
                          const TwRegion *region, bool hoists) {
  int *tries = tw_new_array(tryout->arena, int, region->intrinsic->demands.count);
  Need need;
  while (find_need(tryout, stage, loop, region, &need)) {
    if (!need.view)
      return true;
    int tried = tries[need.demand - region->intrinsic->demands.at]++;
    if (tried > 1 || !(tried == 0 ? add_cache(tryout, &need, hoists) : turn_cache(tryout, &need)))
      return false;
  }
  return false;
}
