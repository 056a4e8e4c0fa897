#include "core/advice/stage-loops.h"

#include "core/advice/flows.h"
#include "core/schedule/unpipelined.h"

static bool is_own(const TwStmt *stmt, const char *stage) {
  return g_strcmp0(stmt->origin.stage, stage) == 0 && tw_role_is_own(stmt->origin.role);
}

static bool find_path(TwArena *arena, const TwStmt *stmt, TwStmts path, TwStageLoops *site) {
  if (!stmt || stmt->kind == TW_STMT_CALL)
    return false;
  if (stmt->kind == TW_STMT_BLOCK) {
    for (int i = 0; i < stmt->block.count; i++)
      if (find_path(arena, stmt->block.at[i], path, site))
        return true;
    return false;
  }
  if (stmt->kind != TW_STMT_ALLOC)
    tw_append(arena, &path, stmt);
  if (stmt->kind != TW_STMT_STORE)
    return find_path(arena, stmt->body, path, site);
  site->path = path;
  return is_own(stmt, site->stage->name);
}

bool tw_stage_loops_find(TwArena *arena, const TwSchedule *schedule, const char *stage,
                         const char *loop, TwStageLoops *site) {
  const TwFunc *nest = tw_schedule_get_unpipelined_nest(arena, schedule);
  *site = (TwStageLoops){.schedule = schedule, .stage = tw_schedule_find_stage(schedule, stage)};
  if (!site->stage || !find_path(arena, nest->body, (TwStmts){0}, site))
    return false;
  for (int i = 0; i < site->path.count; i++) {
    const TwStmt *stmt = site->path.at[i];
    if (stmt->kind == TW_STMT_FOR && stmt->origin.loop && is_own(stmt, stage))
      tw_append(arena, &site->loops, stmt);
  }
  for (int i = 0; i < site->loops.count; i++)
    if (site->region || !loop || g_str_equal(site->loops.at[i]->origin.loop, loop))
      site->region |= (TwLoopSet)1 << i;
  site->facts =
      tw_arena_adopt(arena, tw_facts_new_for_func(arena, nest), (GDestroyNotify)tw_facts_free);
  site->depth = tw_facts_depth(site->facts);
  return true;
}

bool tw_loop_set_has(TwLoopSet set, int index) {
  return index >= 0 && (set >> index & 1);
}

int tw_stage_loops_find_loop(const TwStageLoops *site, const TwVar *var) {
  for (int i = 0; i < site->loops.count; i++)
    if (site->loops.at[i]->loop.var == var)
      return i;
  return -1;
}

void tw_stage_loops_approach(const TwStageLoops *site, int index) {
  tw_facts_drop_to(site->facts, site->depth);
  for (int i = 0; site->path.at[i] != site->loops.at[index]; i++)
    tw_facts_enter(site->facts, site->path.at[i]);
}

int64_t tw_stage_loops_find_bound(const TwStageLoops *site, int index) {
  const TwFor *loop = &site->loops.at[index]->loop;
  int64_t bound = loop->bound;
  if (bound > 0)
    return bound;
  tw_stage_loops_approach(site, index);
  return tw_facts_upper_bound(site->facts, loop->end, &bound) ? MAX(bound, 1) : 0;
}

static bool is_chosen(const TwStageLoops *site, TwLoopSet set, const TwStmt *stmt) {
  return stmt->kind == TW_STMT_FOR &&
         tw_loop_set_has(set, tw_stage_loops_find_loop(site, stmt->loop.var));
}

/* Leaves in the facts what holds outside the box. Where other loops lie among the chosen ones their
 * bounds may name those, so then the facts are those of the store. */
const char *tw_stage_loops_read_box(const TwStageLoops *site, TwLoopSet set, TwBox *box) {
  TwArena *arena = tw_facts_get_arena(site->facts);
  bool is_region = set + (set & -set) == (TwLoopSet)1 << site->loops.count;
  int first = 0;
  while (first < site->path.count - 1 && !is_chosen(site, set, site->path.at[first]))
    first++;
  tw_facts_drop_to(site->facts, site->depth);
  for (int i = 0; i < (is_region ? first : site->path.count); i++)
    tw_facts_enter(site->facts, site->path.at[i]);

  const TwStmt *nest = site->path.at[site->path.count - 1];
  for (int i = site->path.count - 2; i >= first; i--)
    if (is_region || is_chosen(site, set, site->path.at[i]))
      nest = tw_stmt_with_body(arena, site->path.at[i], nest);
  return tw_box_read(site->facts, nest, box);
}

bool tw_stage_loops_match(const TwStageLoops *site, TwLoopSet set, const TwRegion *region,
                          TwBox *box, TwMatch *match) {
  if (tw_stage_loops_read_box(site, set, box))
    return false;
  TwRegion whole = *region;
  whole.init = box->store;
  *match = tw_match(site->facts, &whole, box);
  return true;
}
