/* Writes the tree of sites out as statements. Each function returns NULL for a refusal. A site is
 *
 *   for (boxes) if (gate) {
 *     load the bounds that come from data, and set a reduction that starts here to its identity
 *     for (loop) if (guards) {
 *       prefetches
 *       allocate what is stored here { the producers, each with its margins
 *                                      the next site, then the epilogues, then the write-backs }
 *     }
 *   }
 *
 * A tensorized loop is built like any other, and then matched and replaced with its call. So are
 * the inits, margins, borders and reloads for which a stage has an intrinsic: see chores.h. */
#include "core/analysis/linear.h"
#include "core/lowering/border.h"
#include "core/lowering/bounded-loops.h"
#include "core/lowering/chores.h"
#include "core/lowering/data-ends.h"
#include "core/lowering/first-call.h"
#include "core/lowering/phases.h"
#include "core/lowering/ranges.h"
#include "core/lowering/scatter.h"
#include "core/lowering/statements.h"

static const TwStmt *build_site(TwLowering *lowering, const TwSite *site);

static bool is_left_out(const TwLowering *lowering, const TwSite *site) {
  const TwExpr *gate = tw_get_header(lowering, site)->gate;
  return gate && tw_expr_equals_int(gate, 0);
}

/* A stage whose last write-back is left out never touches its own buffer. */
static bool needs_buffer(const TwLowering *lowering, const TwStageNode *node) {
  const TwStageNode *last = node->write_backs.count > 0 ? node->write_backs.at[0] : NULL;
  return !tw_stage_node_is_output(node) &&
         (!last || tw_write_back_is_needed(last) || !is_left_out(lowering, last->sites[0]) ||
          tw_plan_stage_find_reduction(node->stage) <= last->host_level);
}

/* An epilogue is stored where the stage that it follows is. */
static const TwStmt *allocate(const TwLowering *lowering, const TwStageNode *node,
                              const TwStmt *body) {
  for (int i = node->epilogues.count - 1; i >= 0; i--)
    body = allocate(lowering, node->epilogues.at[i], body);
  if (!needs_buffer(lowering, node) || tw_get_buffer(lowering, node)->site)
    return body;
  return tw_alloc(lowering->arena, tw_stage_node_get_origin(node),
                  tw_get_buffer(lowering, node)->tensor, body);
}

static bool is_stored_at_place(const TwLowering *lowering, const TwStageNode *node) {
  return node->store == node->place || tw_get_region(lowering, node)->parts.count > 0;
}

static void assume_at(TwLowering *lowering, const TwSite *site, const TwExpr *condition) {
  tw_enter_site(lowering, site);
  tw_facts_assume(lowering->facts, condition);
}

/* Makes the facts those just before the site's loop. */
static void pass_gate(TwLowering *lowering, const TwSite *site) {
  const TwSiteHeader *header = tw_get_header(lowering, site);
  tw_enter_site(lowering, site->parent);
  if (header->boxes.var)
    tw_facts_enter_loop(lowering->facts, header->boxes.var, header->boxes.begin, header->boxes.end);
  tw_facts_assume(lowering->facts, header->gate);
}

/* Under a reduction loop, a cache starts from the identity once, and from then on continues. */
static const TwStmt *build_cache_entry(TwLowering *lowering, const TwStageNode *cache) {
  TwArena *arena = lowering->arena;
  const TwStageNode *host = cache->host;
  const TwExpr *first = tw_test_first_iteration(lowering, host, cache->host_level);
  if (!first)
    return tw_block(arena, (TwStmts){0});
  tw_enter_site(lowering, cache->place);
  const TwExpr *gate = tw_join_conditions(
      lowering->facts, tw_get_loops(lowering, host)->untested[cache->host_level + 1]);
  const TwStmt *init = NULL;
  if (cache == host->write_backs.at[host->write_backs.count - 1] &&
      tw_find_first_call_level(host) < 0) {
    assume_at(lowering, cache->place, gate);
    int level = cache->host_level + 1;
    init =
        tw_finish_init(lowering, host, level, tw_lower_init(lowering, host, level, (TwExprs){0}));
    if (!init)
      return NULL;
  }
  assume_at(lowering, cache->place, gate);
  const TwStmt *reload = tw_restore_cache(lowering, cache);
  if (!reload)
    return NULL;
  TwOrigin origin = {cache->stage->name, NULL, cache->stage->step, TW_ROLE_RELOAD};
  const TwStmt *entry = !tw_stmt_is_empty(init)
                            ? tw_if(arena, origin, first, init, reload)
                            : tw_if(arena, origin, tw_negate(arena, first), reload, NULL);
  return tw_if(arena, origin, gate, entry, NULL);
}

static const TwStmt *add_write_caches(TwLowering *lowering, const TwStageNode *node, int level,
                                      bool are_early, const TwStmt *body) {
  TwArena *arena = lowering->arena;
  for (int i = node->write_backs.count - 1; i >= 0; i--) {
    const TwStageNode *cache = node->write_backs.at[i];
    if (cache->host_level != level || tw_write_back_precedes_epilogues(cache) != are_early)
      continue;
    const TwStmt *entry = build_cache_entry(lowering, cache);
    const TwStmt *write_back = entry ? build_site(lowering, cache->sites[0]) : NULL;
    if (!write_back)
      return NULL;
    body =
        allocate(lowering, cache, tw_sequence(arena, tw_sequence(arena, entry, body), write_back));
  }
  return body;
}

/* Puts the caches and epilogues that `node` has at `level` around `body`. */
static const TwStmt *add_followers(TwLowering *lowering, const TwStageNode *node, int level,
                                   const TwStmt *body) {
  if (!(body = add_write_caches(lowering, node, level, true, body)))
    return NULL;
  for (int i = 0; i < node->epilogues.count; i++) {
    const TwStageNode *epilogue = node->epilogues.at[i];
    if (epilogue->host_level != level)
      continue;
    const TwStmt *nest = build_site(lowering, epilogue->sites[0]);
    if (!nest || !(nest = add_followers(lowering, epilogue, -1, nest)))
      return NULL;
    body = tw_sequence(lowering->arena, body, nest);
  }
  return add_write_caches(lowering, node, level, false, body);
}

static const TwStmt *build_with_followers(TwLowering *lowering, const TwSite *site) {
  const TwStmt *nest = build_site(lowering, site);
  for (int i = 0; nest && i < site->members.count; i++)
    nest = add_followers(lowering, site->members.at[i], site->level - 1, nest);
  return nest;
}

/* Runs the stages that start at `site` before `rest`, which reads them. */
static const TwStmt *add_producer(TwLowering *lowering, const TwSite *site, const TwStmt *rest) {
  TwArena *arena = lowering->arena;
  const TwStmt *nest = build_with_followers(lowering, site);
  for (int i = 0; nest && i < site->members.count; i++) {
    tw_enter_site(lowering, site->parent);
    nest = tw_add_margins(lowering, site->members.at[i], nest);
  }
  if (!nest)
    return NULL;
  nest = tw_sequence(arena, nest, rest);
  for (int i = site->members.count - 1; i >= 0; i--) {
    /* A member may have a read of a later nest of its recurrence, though it is never made. */
    const TwStageNode *node = site->members.at[i];
    TwStageNodes nodes = node->recurrence.count ? node->recurrence : (TwStageNodes){&node, 1, NULL};
    for (int j = nodes.count - 1; j >= 0 && nodes.at[0] == node; j--)
      if (is_stored_at_place(lowering, nodes.at[j]))
        nest = allocate(lowering, nodes.at[j], nest);
  }
  return nest;
}

static const TwStmt *build_inside(TwLowering *lowering, const TwSite *site) {
  TwArena *arena = lowering->arena;
  const TwStmt *body = tw_block(arena, (TwStmts){0});
  for (int i = 0; i < site->members.count; i++) {
    const TwSite *next = site->members.at[i]->sites[site->level + 1];
    if (next->members.at[0] != site->members.at[i])
      continue;
    const TwStmt *nest = build_with_followers(lowering, next);
    if (!nest)
      return NULL;
    body = tw_sequence(arena, body, nest);
  }
  for (int i = site->producers.count - 1; i >= 0; i--)
    if (!(body = add_producer(lowering, site->producers.at[i], body)))
      return NULL;
  for (int i = site->stored.count - 1; i >= 0; i--)
    if (!is_stored_at_place(lowering, site->stored.at[i]))
      body = allocate(lowering, site->stored.at[i], body);
  for (int i = site->members.count - 1; i >= 0; i--) {
    const TwStageNode *node = site->members.at[i];
    if (tw_get_buffer(lowering, node)->site == site && needs_buffer(lowering, node))
      body = tw_alloc(arena, tw_stage_node_get_origin(node), tw_get_buffer(lowering, node)->tensor,
                      body);
  }
  return tw_add_prefetches(lowering, site, body);
}

static const TwStmt *build_loop(TwLowering *lowering, const TwSite *site) {
  TwArena *arena = lowering->arena;
  const TwStageNode *node = site->members.at[0];
  const TwSiteHeader *header = tw_get_header(lowering, site);
  const TwStmt *body = build_inside(lowering, site);
  if (!body)
    return NULL;
  if (tw_site_is_scattered(site))
    return tw_lower_scattered_loop(lowering, site, body);
  TwOrigin origin = tw_stage_node_get_origin(node);
  body = tw_if(arena, origin, header->guards, body, NULL);
  origin.loop = site->var->name;
  origin.step = node->stage->loops.at[site->level].step;
  return tw_lift_scatters(lowering, site, tw_for(arena, origin, header->loop, body));
}

static bool is_tensorized(const TwSite *site) {
  return site->var && site->var == site->members.at[0]->stage->tensorization.loop;
}

/* Sets the reductions that start at `site` to their identities. A call takes the loops as they are.
 */
static const TwStmt *build_inits(TwLowering *lowering, const TwSite *site) {
  const TwStmt *inits = tw_block(lowering->arena, (TwStmts){0});
  for (int i = 0; i < site->members.count; i++) {
    const TwStageNode *node = site->members.at[i];
    int call_level = tw_find_first_call_level(node);
    if ((call_level < 0 ? tw_stage_node_find_init_level(node) : call_level) != site->level)
      continue;
    pass_gate(lowering, site);
    TwExprs given = site->members.count > 1 ? tw_get_loops(lowering, node)->untested[site->level]
                                            : (TwExprs){0};
    const TwStmt *init = tw_lower_init(lowering, node, site->level, given);
    if (!is_tensorized(site) && !(init = tw_finish_init(lowering, node, site->level, init)))
      return NULL;
    inits = tw_sequence(lowering->arena, inits, init);
  }
  return inits;
}

/* Puts the inits and any border before the site's loops, or before the call that replaces those. */
static const TwStmt *complete_loops(TwLowering *lowering, const TwSite *site, const TwStmt *inits,
                                    const TwStmt *loops) {
  TwArena *arena = lowering->arena;
  if (is_tensorized(site))
    tw_note_cut_calls(lowering, site);
  pass_gate(lowering, site);
  const TwStmt *border = NULL;
  if (tw_site_cuts_border(lowering, site) && !(border = tw_cut_border(lowering, site, &loops)))
    return NULL;
  if (!is_tensorized(site) || (border && tw_stmt_is_empty(loops)))
    return tw_sequence(arena, tw_sequence(arena, inits, border), loops);
  const TwStmt *call = tw_lower_call(lowering, site, tw_stmt_is_empty(inits) ? NULL : inits, loops);
  return call ? tw_sequence(arena, border, call) : NULL;
}

static const TwStmt *build_site(TwLowering *lowering, const TwSite *site) {
  TwArena *arena = lowering->arena;
  const TwStageNode *first = site->members.at[0];
  const TwExpr *gate = tw_get_header(lowering, site)->gate;
  if (is_left_out(lowering, site))
    return tw_block(arena, (TwStmts){0});
  const TwStmt *inits = build_inits(lowering, site);
  if (!inits)
    return NULL;
  const TwStmt *nest = NULL;
  if (site->var) {
    nest = build_loop(lowering, site);
  } else {
    tw_enter_site(lowering, site);
    nest = tw_lower_store(lowering, first);
  }
  pass_gate(lowering, site);
  nest = nest ? tw_follow_data(lowering, site, nest) : NULL;
  nest = nest ? complete_loops(lowering, site, inits, nest) : NULL;
  if (!nest)
    return NULL;
  TwOrigin origin = tw_stage_node_get_origin(first);
  TwFor boxes = tw_get_header(lowering, site)->boxes;
  pass_gate(lowering, site);
  nest = tw_if(arena, origin, gate, tw_load_data_ends(lowering, site, nest), NULL);
  return boxes.var ? tw_for(arena, origin, boxes, nest) : nest;
}

const TwStmt *tw_lower_nest(TwLowering *lowering) {
  const TwStmt *nest = build_inside(lowering, lowering->placement->root);
  if (nest)
    tw_note_idle_chores(lowering, nest);
  return nest;
}
