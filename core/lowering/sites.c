/* Builds the tree of the nest from the places in the plan, and moves about in it. */
#include "core/lowering/lowering.h"

#include "core/analysis/linear.h"
#include "core/analysis/simplify.h"
#include "core/base/limits.h"
#include "core/ir/walk.h"

bool tw_mark_runs_at_once(TwLoopMark mark) {
  return mark == TW_LOOP_VECTOR || mark == TW_LOOP_PARALLEL;
}

bool tw_site_is_within(const TwSite *site, const TwSite *outer) {
  while (site->depth > outer->depth)
    site = site->parent;
  return site == outer;
}

TwSite *tw_site_find_branch(TwSite *site, const TwSite *outer) {
  while (site->parent != outer)
    site = site->parent;
  return site;
}

TwSites tw_site_list_path(TwArena *arena, TwSite *site, const TwSite *outer) {
  TwSites path = {.count = site->depth - outer->depth};
  path.at = tw_new_array(arena, TwSite *, path.count);
  for (int i = path.count - 1; i >= 0; i--, site = site->parent)
    path.at[i] = site;
  return path;
}

const char *tw_site_describe(const TwLowering *lowering, const TwSite *site) {
  return tw_plan_name_place(lowering->arena, lowering->plan, site->loop.var);
}

void tw_enter_site(TwLowering *lowering, TwSite *site) {
  TwFacts *facts = lowering->facts;
  if (tw_site_is_within(lowering->current, site)) {
    tw_facts_drop_to(facts, site->facts_depth);
  } else {
    tw_enter_site(lowering, site->parent);
    tw_facts_assume(facts, site->gate);
    if (site->loop.var)
      tw_facts_enter_loop(facts, site->loop.var, site->loop.begin, site->loop.end);
    tw_facts_assume(facts, site->guards);
    site->facts_depth = tw_facts_depth(facts);
  }
  lowering->current = site;
}

const TwExpr *tw_bound_inside(TwLowering *lowering, const TwExpr *expr, TwSite *site,
                              const TwSite *outer, bool upper) {
  if (!tw_is_about_indices(expr))
    return NULL;
  tw_enter_site(lowering, site);
  for (; expr && site != outer; site = site->parent) {
    const TwFor *loop = &site->loop;
    if (loop->var && tw_expr_uses_var(expr, loop->var))
      expr = tw_bound_over(lowering->facts, expr, loop->var,
                           (TwInterval){loop->begin, tw_offset(lowering->arena, loop->end, -1)},
                           upper);
  }
  return expr;
}

bool tw_is_about_sizes(const TwLowering *lowering, const TwExpr *expr) {
  for (int i = 0; i < expr->args.count; i++)
    if (!tw_is_about_sizes(lowering, expr->args.at[i]))
      return false;
  return expr->op != TW_OP_VAR || tw_expr_uses_any(expr, lowering->plan->kernel->sizes);
}

const TwExpr *tw_measure_interval(TwLowering *lowering, TwInterval interval) {
  TwArena *arena = lowering->arena;
  TwFacts *facts = lowering->facts;
  TwExprs highs = tw_operands(arena, interval.high, TW_OP_MIN);
  const TwExpr *extent = NULL;
  for (int i = 0; i < highs.count; i++) {
    const TwExpr *count = tw_offset(arena, tw_sub(arena, highs.at[i], interval.low), 1);
    extent = extent ? tw_min(arena, extent, count) : count;
  }
  extent = tw_simplify(facts, extent);
  int64_t most = 0;
  if (tw_is_about_sizes(lowering, extent) || !tw_facts_upper_bound(facts, extent, &most))
    return extent;
  /* A constant among the operands lets fuses and parts work with the extent of a full tile. */
  TwExprs counts = tw_operands(arena, extent, TW_OP_MIN);
  const TwExpr *result = tw_int(arena, most);
  for (int i = 0; i < counts.count; i++)
    if (counts.at[i]->op != TW_OP_CONST)
      result = tw_binary(arena, TW_OP_MIN, result, counts.at[i]);
  return result;
}

TwSite *tw_stage_node_get_body(const TwStageNode *node) {
  return node->sites[node->stage->loops.count];
}

TwSite *tw_stage_node_get_site(const TwStageNode *node, int level) {
  return level < 0 ? node->place : node->sites[level];
}

TwStageNode *tw_stage_node_get_leader(TwStageNode *node) {
  while (node->stage->is_epilogue)
    node = node->host;
  return node;
}

int tw_stage_node_match_dimension(const TwStageNode *node, const TwStageNode *ancestor,
                                  int dimension) {
  if (node == ancestor)
    return dimension;
  dimension = tw_stage_node_match_dimension(node->host, ancestor, dimension);
  return node->dimensions ? node->dimensions[dimension] : dimension;
}

bool tw_stage_node_is_output(const TwStageNode *node) {
  return node->stage->kind == TW_STAGE_COMPUTED && node->stage->tensor->kind == TW_TENSOR_OUTPUT;
}

bool tw_stage_node_is_reduction(const TwStageNode *node) {
  return node->stage->roots.count > node->stage->spatial_count;
}

TwVars tw_stage_node_list_loops(TwArena *arena, const TwStageNode *node, int level) {
  TwVars loops = {0};
  for (int i = level + 1; i < node->stage->loops.count; i++)
    tw_append(arena, &loops, node->sites[i]->loop.var);
  return loops;
}

const TwExpr *tw_stage_node_express(const TwLowering *lowering, const TwStageNode *node,
                                    const TwExpr *expr) {
  return tw_expr_substitute(lowering->arena, expr, node->stage->roots, node->coordinates);
}

void tw_offer(TwLowering *lowering, const char *label, const char *format, ...) {
  va_list args;
  va_start(args, format);
  g_autofree char *steps = g_strdup_vprintf(format, args);
  va_end(args);
  tw_error_add_fix(lowering->error, label, steps);
}

static bool place_node(TwLowering *lowering, TwStageNode *node);

static TwSite *find_site(TwLowering *lowering, const TwStageNode *visitor, const TwVar *loop) {
  if (!loop)
    return lowering->root;
  TwStageNode *owner = g_hash_table_lookup(lowering->node_of_loop, loop);
  if (!owner) {
    const char *name = tw_plan_find_owner(lowering->plan, loop)->name;
    tw_refuse(lowering, _("%s is placed in a loop of %s, which has no loops once it is inlined"),
              visitor->stage->name, name);
    tw_offer(lowering, _("Move it to the root"), "compute_at %s root", visitor->stage->name);
    return NULL;
  }
  if (owner->placing == TW_UNDER_WAY) {
    if (owner == visitor)
      tw_refuse(lowering, _("%s cannot be placed inside its own loops"), owner->stage->name);
    else
      tw_refuse(lowering, _("%s and %s would each be placed inside the other"),
                visitor->stage->name, owner->stage->name);
    return NULL;
  }
  return place_node(lowering, owner) ? owner->sites[tw_plan_stage_find_level(owner->stage, loop)]
                                     : NULL;
}

/* An epilogue follows the owner of its loop, or the last other epilogue there that it reads. */
static TwStageNode *find_followed(const TwLowering *lowering, const TwStageNode *node) {
  TwStageNode *followed = NULL;
  TwExprs loads = tw_expr_list_loads(lowering->arena, node->value);
  for (int i = 0; i < loads.count; i++) {
    TwStageNode *source = g_hash_table_lookup(lowering->node_of_tensor, loads.at[i]->tensor);
    if (source && source->stage->is_epilogue && source->stage->place == node->stage->place &&
        (!followed || source->stage > followed->stage))
      followed = source;
  }
  return followed ? followed : g_hash_table_lookup(lowering->node_of_loop, node->stage->place);
}

static bool find_host(TwLowering *lowering, TwStageNode *node) {
  const TwPlanStage *stage = node->stage;
  node->host = stage->is_epilogue ? find_followed(lowering, node)
                                  : g_hash_table_lookup(lowering->node_of_tensor, stage->tensor);
  if (!node->host)
    return tw_refuse(lowering, _("%s has the write cache %s, so it cannot be inlined"),
                     stage->tensor->name, stage->name);
  if (node->host->placing == TW_UNDER_WAY)
    return tw_refuse(lowering, _("%s and %s would each be placed inside the other"), stage->name,
                     node->host->stage->name);
  if (!place_node(lowering, node->host))
    return false;
  node->host_level = tw_plan_stage_find_level(node->host->stage, stage->place);
  node->place = tw_stage_node_get_site(node->host, node->host_level);
  return true;
}

/* The sites that `node` shares with its partner, down to `*count` levels. */
static TwSite **find_shared_sites(TwLowering *lowering, TwStageNode *node, int *count) {
  const TwPlanStage *stage = node->stage;
  TwSite *last = find_site(lowering, node, stage->partner_loop);
  if (!last)
    return NULL;
  const TwStageNode *partner = g_hash_table_lookup(lowering->node_of_loop, stage->partner_loop);
  const char *name = partner->stage->name;
  *count = tw_plan_stage_find_level(stage, stage->shared_loop) + 1;
  if (partner->host || node->host) {
    tw_refuse(lowering, _("%s runs after the loops of %s, so it cannot share its own"),
              (node->host ? node : partner)->stage->name,
              (node->host ? node : partner)->host->stage->name);
    return NULL;
  }
  if (partner->place != node->place) {
    const char *place = tw_site_describe(lowering, partner->place);
    tw_refuse(lowering, _("%s and %s share loops only in one place, but are computed at %s and %s"),
              stage->name, name, tw_site_describe(lowering, node->place), place);
    tw_offer(lowering, _("Compute both in one place"), "compute_at %s %s", stage->name, place);
    return NULL;
  }
  if (last->level + 1 != *count) {
    tw_refuse(lowering,
              _("%s.%s is loop %d of its stage and %s.%s is loop %d; shared loops must be equally "
                "deep, so split or reorder both stages alike before compute_with"),
              stage->name, stage->shared_loop->name, *count, name, stage->partner_loop->name,
              last->level + 1);
    return NULL;
  }
  return partner->sites;
}

static bool build_sites(TwLowering *lowering, TwStageNode *node) {
  TwArena *arena = lowering->arena;
  const TwPlanStage *stage = node->stage;
  int shared_count = 0;
  TwSite **shared = stage->shared_loop ? find_shared_sites(lowering, node, &shared_count) : NULL;
  if (stage->shared_loop && !shared)
    return false;
  if (node->place->depth + stage->loops.count > TW_MAX_LOOP_DEPTH)
    return tw_fail(lowering->error, TW_ERROR_LIMIT, NULL,
                   _("%s would be inside more than the limit of %d loops; place it further out"),
                   stage->name, TW_MAX_LOOP_DEPTH);
  node->sites = tw_new_array(arena, TwSite *, stage->loops.count + 1);
  for (int i = 0; i <= stage->loops.count; i++) {
    TwSite *site = node->sites[i] = i < shared_count ? shared[i] : tw_new(arena, TwSite);
    tw_append(arena, &site->members, node);
    if (i < shared_count)
      continue;
    site->parent = tw_stage_node_get_site(node, i - 1);
    site->depth = site->parent->depth + 1;
    site->level = i;
    if (i < stage->loops.count) {
      TwPlanLoop loop = stage->loops.at[i];
      site->loop =
          (TwFor){loop.var, tw_int(arena, 0), .mark = loop.mark, .is_reduction = loop.is_reduction};
    }
  }
  return true;
}

static bool place_node(TwLowering *lowering, TwStageNode *node) {
  if (node->placing == TW_DONE)
    return true;
  node->placing = TW_UNDER_WAY;
  const TwPlanStage *stage = node->stage;
  if (stage->kind != TW_STAGE_WRITE_BACK &&
      !(node->place = find_site(lowering, node, stage->place)))
    return false;
  if ((stage->is_epilogue || stage->kind == TW_STAGE_WRITE_BACK) && !find_host(lowering, node))
    return false;
  if (!build_sites(lowering, node))
    return false;
  node->placing = TW_DONE;
  return true;
}

static bool find_store(TwLowering *lowering, TwStageNode *node) {
  const TwPlanStage *stage = node->stage;
  node->store = tw_stage_node_get_leader(node)->place;
  if (!stage->has_store_place)
    return true;
  TwSite *store = find_site(lowering, node, stage->store_place);
  if (!store)
    return false;
  if (!tw_site_is_within(node->place, store)) {
    const char *place = tw_site_describe(lowering, node->place);
    const char *wanted = tw_site_describe(lowering, store);
    tw_refuse(lowering, _("%s is computed at %s, so it must be stored there or outside, not at %s"),
              stage->name, place, wanted);
    tw_offer(lowering, _("Compute it there too"), "compute_at %s %s", stage->name, wanted);
    tw_offer(lowering, _("Store it at the root"), "store_at %s root", stage->name);
    return false;
  }
  node->store = store;
  return true;
}

/* Of two caches in one place, the later is the inner one. */
static void add_cache(TwArena *arena, TwStageNode *cache) {
  TwStageNodes *caches = &cache->host->caches;
  tw_append(arena, caches, cache);
  for (int i = caches->count - 1; i > 0 && caches->at[i - 1]->host_level > cache->host_level; i--) {
    caches->at[i] = caches->at[i - 1];
    caches->at[i - 1] = cache;
  }
}

bool tw_place_stages(TwLowering *lowering) {
  TwArena *arena = lowering->arena;
  for (int i = 0; i < lowering->nodes.count; i++)
    if (!place_node(lowering, lowering->nodes.at[i]))
      return false;
  for (int i = 0; i < lowering->nodes.count; i++) {
    TwStageNode *node = lowering->nodes.at[i];
    if (!find_store(lowering, node))
      return false;
    if (node->stage->is_epilogue)
      tw_append(arena, &node->host->epilogues, node);
    else if (node->host)
      add_cache(arena, node);
    else if (node->sites[0]->members.at[0] == node)
      tw_append(arena, &node->place->producers, node->sites[0]);
    if (node->store != node->place && !node->host)
      tw_append(arena, &node->store->stored, node);
  }
  return true;
}
