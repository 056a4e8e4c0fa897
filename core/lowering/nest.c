/* Writes the tree of sites out as statements. Each function returns NULL for a refusal. */
#include "core/analysis/linear.h"
#include "core/analysis/simplify.h"
#include "core/lowering/lowering.h"

static const TwStmt *build_site(TwLowering *lowering, TwSite *site);

static TwOrigin get_origin(const TwStageNode *node) {
  return (TwOrigin){node->stage->name, NULL, node->stage->step, tw_stage_node_get_role(node)};
}

/* A stage whose last write-back is left out never touches its own buffer. */
static bool needs_buffer(const TwStageNode *node) {
  if (tw_stage_node_is_output(node))
    return false;
  const TwExpr *gate = node->caches.count > 0 ? node->caches.at[0]->sites[0]->gate : NULL;
  return !gate || !tw_expr_equals_int(gate, 0) ||
         tw_plan_stage_find_reduction(node->stage) <= node->caches.at[0]->host_level;
}

/* An epilogue is stored where the stage that it follows is. */
static const TwStmt *allocate(TwArena *arena, const TwStageNode *node, const TwStmt *body) {
  for (int i = node->epilogues.count - 1; i >= 0; i--)
    body = allocate(arena, node->epilogues.at[i], body);
  return needs_buffer(node) ? tw_alloc(arena, get_origin(node), node->buffer.tensor, body) : body;
}

/* The level before which a reduction is initialised; -1 if a cache does that, or it is none. */
static int find_init_level(const TwStageNode *node) {
  int level = tw_plan_stage_find_reduction(node->stage);
  if (!tw_stage_node_is_reduction(node) ||
      (node->caches.count > 0 && node->caches.at[node->caches.count - 1]->host_level >= level))
    return -1;
  const TwVar *region = node->stage->tensorization.loop;
  return region ? MIN(level, tw_plan_stage_find_level(node->stage, region)) : level;
}

static void assume_at(TwLowering *lowering, TwSite *site, const TwExpr *condition) {
  tw_enter_site(lowering, site);
  tw_facts_assume(lowering->facts, condition);
}

/* Under a reduction loop, a cache starts from the identity once, and from then on continues. */
static const TwStmt *build_cache_entry(TwLowering *lowering, const TwStageNode *cache) {
  TwArena *arena = lowering->arena;
  const TwStageNode *host = cache->host;
  const TwExpr *first = tw_stage_node_is_first(lowering, host, cache->host_level);
  if (!first)
    return NULL;
  tw_enter_site(lowering, cache->place);
  const TwExpr *gate =
      tw_join_conditions(lowering->facts, tw_stage_node_list_untested(host, cache->host_level));
  const TwStmt *init = NULL;
  if (cache == host->caches.at[host->caches.count - 1]) {
    assume_at(lowering, cache->place, gate);
    init = tw_lower_init(lowering, host, cache->host_level + 1, (TwExprs){0});
  }
  assume_at(lowering, cache->place, gate);
  const TwStmt *reload = tw_sequence(arena, tw_lower_reload(lowering, cache),
                                     tw_lower_margins(lowering, cache, (TwExprs){0}));
  TwOrigin origin = {cache->stage->name, NULL, cache->stage->step, TW_ROLE_RELOAD};
  const TwStmt *entry =
      init ? tw_if(arena, origin, first, init, tw_stmt_is_empty(reload) ? NULL : reload)
           : tw_if(arena, origin, tw_negate(arena, first), reload, NULL);
  return tw_if(arena, origin, gate, entry, NULL);
}

/* Puts the caches and epilogues that `node` has at `level` around `body`. */
static const TwStmt *add_followers(TwLowering *lowering, const TwStageNode *node, int level,
                                   const TwStmt *body) {
  TwArena *arena = lowering->arena;
  for (int i = 0; i < node->epilogues.count; i++) {
    const TwStageNode *epilogue = node->epilogues.at[i];
    if (epilogue->host_level != level)
      continue;
    const TwStmt *nest = build_site(lowering, epilogue->sites[0]);
    if (!nest || !(nest = add_followers(lowering, epilogue, -1, nest)))
      return NULL;
    body = tw_sequence(arena, body, nest);
  }
  for (int i = node->caches.count - 1; i >= 0; i--) {
    const TwStageNode *cache = node->caches.at[i];
    if (cache->host_level != level)
      continue;
    const TwStmt *entry = build_cache_entry(lowering, cache);
    const TwStmt *write_back = build_site(lowering, cache->sites[0]);
    if (!write_back)
      return NULL;
    body = tw_alloc(arena, get_origin(cache), cache->buffer.tensor,
                    tw_sequence(arena, tw_sequence(arena, entry, body), write_back));
  }
  return body;
}

static const TwStmt *build_with_followers(TwLowering *lowering, TwSite *site) {
  const TwStmt *nest = build_site(lowering, site);
  for (int i = 0; nest && i < site->members.count; i++)
    nest = add_followers(lowering, site->members.at[i], site->level - 1, nest);
  return nest;
}

/* Runs the stages that start at `site` before `rest`, which reads them. */
static const TwStmt *add_producer(TwLowering *lowering, TwSite *site, const TwStmt *rest) {
  TwArena *arena = lowering->arena;
  const TwStmt *nest = build_with_followers(lowering, site);
  if (!nest)
    return NULL;
  for (int i = 0; i < site->members.count; i++) {
    tw_enter_site(lowering, site->parent);
    nest = tw_sequence(arena, nest, tw_lower_margins(lowering, site->members.at[i], (TwExprs){0}));
  }
  nest = tw_sequence(arena, nest, rest);
  for (int i = site->members.count - 1; i >= 0; i--)
    if (site->members.at[i]->store == site->parent)
      nest = allocate(arena, site->members.at[i], nest);
  return nest;
}

static const TwStmt *build_inside(TwLowering *lowering, TwSite *site) {
  TwArena *arena = lowering->arena;
  const TwStmt *body = tw_block(arena, (TwStmts){0});
  for (int i = 0; i < site->members.count; i++) {
    TwSite *next = site->members.at[i]->sites[site->level + 1];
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
    body = allocate(arena, site->stored.at[i], body);
  return tw_add_prefetches(lowering, site, body);
}

static const TwStmt *build_loop(TwLowering *lowering, TwSite *site) {
  TwArena *arena = lowering->arena;
  const TwStageNode *node = site->members.at[0];
  const TwStmt *body = build_inside(lowering, site);
  if (!body)
    return NULL;
  TwOrigin origin = get_origin(node);
  body = tw_if(arena, origin, site->guards, body, NULL);
  origin.loop = site->loop.var->name;
  origin.step = node->stage->loops.at[site->level].step;
  return tw_for(arena, origin, site->loop, body);
}

static const TwStmt *tensorize(TwLowering *lowering, TwSite *site, const TwStmt *init,
                               const TwStmt *loops) {
  const TwTensorization *wanted = &site->members.at[0]->stage->tensorization;
  TwRegion region = {wanted->intrinsic, wanted->choices,       loops, init,
                     loops->origin,     lowering->plan->kernel};
  region.origin.step = wanted->step;
  assume_at(lowering, site->parent, site->gate);
  return tw_tensorize_region(lowering->facts, &region, lowering->error);
}

static const TwStmt *build_site(TwLowering *lowering, TwSite *site) {
  TwArena *arena = lowering->arena;
  const TwStageNode *first = site->members.at[0];
  if (site->gate && tw_expr_equals_int(site->gate, 0))
    return tw_block(arena, (TwStmts){0});
  const TwStmt *init = NULL;
  for (int i = 0; i < site->members.count; i++) {
    const TwStageNode *node = site->members.at[i];
    if (find_init_level(node) != site->level)
      continue;
    assume_at(lowering, site->parent, site->gate);
    TwExprs given = site->members.count > 1 ? node->untested[site->level] : (TwExprs){0};
    const TwStmt *own = tw_lower_init(lowering, node, site->level, given);
    init = init ? tw_sequence(arena, init, own) : own;
  }
  const TwStmt *nest = NULL;
  if (site->loop.var) {
    nest = build_loop(lowering, site);
  } else {
    tw_enter_site(lowering, site);
    nest = tw_simplify_indices(lowering, tw_lower_statement(lowering, first));
  }
  if (nest && site->loop.var && site->loop.var == first->stage->tensorization.loop)
    nest = tensorize(lowering, site, init, nest);
  else if (nest)
    nest = tw_sequence(arena, init, nest);
  return nest ? tw_if(arena, get_origin(first), site->gate, nest, NULL) : NULL;
}

const TwStmt *tw_lower_nest(TwLowering *lowering) {
  return build_inside(lowering, lowering->root);
}
