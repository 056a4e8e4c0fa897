/* The stores of a node, and the nests that serve them: initialisation, reloads and margins. */
#include "core/analysis/simplify.h"
#include "core/base/limits.h"
#include "core/ir/walk.h"
#include "core/lowering/lowering.h"

static TwExprs slice(TwExprs list, int begin, int end) {
  return (TwExprs){.at = list.at + begin, .count = end - begin};
}

static const TwExpr *join(TwArena *arena, TwExprs conditions) {
  const TwExpr *all = NULL;
  for (int i = 0; i < conditions.count; i++)
    all = tw_and(arena, all, conditions.at[i]);
  return all;
}

static TwOrigin get_origin(const TwStageNode *node, TwRole role) {
  return (TwOrigin){node->stage->name, NULL, node->stage->step, role};
}

TwRole tw_stage_node_get_role(const TwStageNode *node) {
  return node->stage->kind != TW_STAGE_COMPUTED ? TW_ROLE_COPY
         : tw_stage_node_is_reduction(node)     ? TW_ROLE_UPDATE
                                                : TW_ROLE_COMPUTE;
}

static const TwExpr *load_from(TwArena *arena, const TwStageNode *holder, TwExprs element) {
  return tw_load(arena, holder->buffer.tensor, tw_index_buffer(arena, holder, element));
}

typedef struct {
  TwArena *arena;
  const TwStageNode *node;
} Redirection;

static const TwExpr *redirect_load(const TwExpr *expr, void *data) {
  const Redirection *redirection = data;
  const TwStageNode *node = redirection->node;
  for (int i = 0; expr->op == TW_OP_LOAD && i < node->reads.count; i++) {
    const TwStageRead *read = &node->reads.at[i];
    if (read->tensor != expr->tensor || !read->source)
      continue;
    const TwStageNode *follower = tw_read_find_follower(read);
    const TwStageNode *holder =
        follower ? tw_stage_node_find_holder(read->source, follower->host_level) : read->source;
    return load_from(redirection->arena, holder,
                     holder->stage->kind == TW_STAGE_PACK ? holder->pack_index : expr->args);
  }
  return expr;
}

static TwClaim *claim_element(TwArena *arena, const TwStageNode *node, TwExprs element) {
  TwClaim *claim = tw_new(arena, TwClaim);
  *claim = (TwClaim){node->stage->tensor, element, .live = join(arena, node->axes->padding)};
  return claim;
}

/* The buffer into which a write-back empties its own. */
static const TwStageNode *find_outer_holder(const TwStageNode *cache) {
  const TwStageNode *holder = cache->host;
  for (int i = 0; cache->host->caches.at[i] != cache; i++)
    holder = cache->host->caches.at[i];
  return holder;
}

static const TwStmt *build_copy(TwArena *arena, const TwStageNode *cache, TwRole role,
                                const TwStageNode *from, const TwStageNode *to) {
  TwExprs element = cache->coordinates;
  return tw_store(arena, get_origin(cache, role), to->buffer.tensor,
                  tw_index_buffer(arena, to, element), load_from(arena, from, element),
                  claim_element(arena, cache, element));
}

const TwStmt *tw_lower_statement(TwLowering *lowering, const TwStageNode *node) {
  TwArena *arena = lowering->arena;
  const TwPlanStage *stage = node->stage;
  if (stage->kind == TW_STAGE_WRITE_BACK)
    return build_copy(arena, node, TW_ROLE_COPY, node, find_outer_holder(node));
  const TwStageNode *holder = tw_stage_node_find_holder(node, stage->loops.count);
  TwExprs element = slice(node->coordinates, 0, stage->spatial_count);
  const TwExpr *definition = tw_stage_node_express(lowering, node, node->value);
  Redirection redirection = {arena, node};
  const TwExpr *value = tw_expr_rewrite(
      definition, &(TwRewriter){arena, .after_expr = redirect_load, .data = &redirection});
  TwClaim *claim =
      claim_element(arena, node, stage->kind == TW_STAGE_PACK ? definition->args : element);
  if (tw_stage_node_is_reduction(node)) {
    value = tw_binary(arena, stage->definition->reducer, load_from(arena, holder, element), value);
    claim->point = slice(node->coordinates, stage->spatial_count, stage->roots.count);
    claim->live_point = join(arena, node->axes->point_padding);
  }
  return tw_store(arena, get_origin(node, tw_stage_node_get_role(node)), holder->buffer.tensor,
                  tw_index_buffer(arena, holder, element), value, claim);
}

static const TwExpr *simplify_index(const TwExpr *expr, void *facts) {
  return expr->type == TW_INDEX && tw_is_about_indices(expr) ? tw_simplify(facts, expr) : NULL;
}

static const TwExpr *simplify_in_load(const TwExpr *expr, void *facts) {
  if (expr->op != TW_OP_LOAD)
    return expr;
  TwArena *arena = tw_facts_get_arena(facts);
  TwExprs indices = tw_list_copy(arena, expr->args);
  for (int i = 0; i < indices.count; i++)
    if (tw_is_about_indices(indices.at[i]))
      indices.at[i] = tw_simplify(facts, indices.at[i]);
  return tw_expr_with_args(arena, expr, indices);
}

/* The value keeps the form of its definition, by which the proof and the matcher know it. */
const TwStmt *tw_simplify_indices(TwLowering *lowering, const TwStmt *store) {
  TwArena *arena = lowering->arena;
  TwRewriter indices = {arena, .before_expr = simplify_index, .data = lowering->facts};
  TwRewriter loads = {arena, .after_expr = simplify_in_load, .data = lowering->facts};
  TwClaim *claim = store->store.claim ? tw_clone(arena, TwClaim, store->store.claim) : NULL;
  if (claim) {
    claim->element = tw_exprs_rewrite(claim->element, &indices);
    claim->point = tw_exprs_rewrite(claim->point, &indices);
  }
  return tw_store(arena, store->origin, store->store.buffer,
                  tw_exprs_rewrite(store->store.indices, &indices),
                  tw_expr_rewrite(store->store.value, &loads), claim);
}

/* Loops around a store that take the points at which all `conditions` hold. */
typedef struct {
  TwLowering *lowering;
  TwPlanLoops loops;
  TwExprs conditions;
  const TwStmt *store;
} Nest;

static TwExprs list_conditions_at(const Nest *nest, int level) {
  TwExprs found = {0};
  for (int i = 0; i < nest->conditions.count; i++) {
    int innermost = nest->loops.count - 1;
    while (innermost >= 0 &&
           !tw_expr_uses_var(nest->conditions.at[i], nest->loops.at[innermost].var))
      innermost--;
    if (innermost == level)
      tw_append(nest->lowering->arena, &found, nest->conditions.at[i]);
  }
  return found;
}

static const TwStmt *build_level(const Nest *nest, int level, const TwExpr *guards) {
  TwArena *arena = nest->lowering->arena;
  TwFacts *facts = nest->lowering->facts;
  TwOrigin origin = nest->store->origin;
  if (guards && tw_expr_equals_int(guards, 0))
    return NULL;
  int depth = tw_facts_depth(facts);
  tw_facts_assume(facts, guards);
  const TwStmt *result = NULL;
  if (level == nest->loops.count) {
    result = tw_simplify_indices(nest->lowering, nest->store);
  } else {
    TwPlanLoop planned = nest->loops.at[level];
    TwFor loop = {planned.var, tw_int(arena, 0), .mark = planned.mark};
    const TwExpr *inner_guards = tw_fit_loop(facts, &loop, list_conditions_at(nest, level));
    if (loop.mark != TW_LOOP_PARALLEL && (loop.bound == 0 || loop.bound > TW_MAX_UNROLLED_COPIES))
      loop.mark = TW_LOOP_SERIAL;
    tw_facts_enter_loop(facts, loop.var, loop.begin, loop.end);
    const TwStmt *body = build_level(nest, level + 1, inner_guards);
    TwOrigin loop_origin = {origin.stage, planned.var->name, planned.step, origin.role};
    result = body ? tw_for(arena, loop_origin, loop, body) : NULL;
  }
  tw_facts_drop_to(facts, depth);
  return result ? tw_if(arena, origin, guards, result, NULL) : NULL;
}

static const TwStmt *build_loops(const Nest *nest) {
  return build_level(nest, 0,
                     tw_join_conditions(nest->lowering->facts, list_conditions_at(nest, -1)));
}

/* The spatial loops of a node from `level` inwards; -1 also takes the tests before them. */
static Nest repeat_loops(TwLowering *lowering, const TwStageNode *node, int level, TwExprs given,
                         const TwStmt *store) {
  Nest nest = {lowering, .conditions = given, .store = store};
  for (int i = MAX(level, 0); i < node->stage->loops.count; i++) {
    const TwFor *loop = &node->sites[i]->loop;
    if (!loop->is_reduction)
      tw_append(lowering->arena, &nest.loops,
                (TwPlanLoop){loop->var, false, loop->mark, node->stage->loops.at[i].step});
  }
  for (int i = 0; i < node->constraints.count; i++)
    if (!node->constraints.at[i].guards_value && node->constraints.at[i].level >= level)
      tw_append(lowering->arena, &nest.conditions, node->constraints.at[i].test);
  return nest;
}

const TwStmt *tw_lower_init(TwLowering *lowering, const TwStageNode *node, int level,
                            TwExprs given) {
  TwArena *arena = lowering->arena;
  const TwPlanStage *stage = node->stage;
  const TwStageNode *holder = tw_stage_node_find_holder(node, stage->loops.count);
  TwExprs element = slice(node->coordinates, 0, stage->spatial_count);
  TwType type = stage->tensor->type;
  const TwStmt *store =
      tw_store(arena, get_origin(node, TW_ROLE_INIT), holder->buffer.tensor,
               tw_index_buffer(arena, holder, element),
               tw_const(arena, type, tw_reducer_identity(stage->definition->reducer, type)),
               claim_element(arena, node, element));
  Nest nest = repeat_loops(lowering, node, level, given, store);
  return build_loops(&nest);
}

const TwStmt *tw_lower_reload(TwLowering *lowering, const TwStageNode *cache) {
  const TwStmt *store =
      build_copy(lowering->arena, cache, TW_ROLE_RELOAD, find_outer_holder(cache), cache);
  Nest nest = repeat_loops(lowering, cache, -1, (TwExprs){0}, store);
  return build_loops(&nest);
}

/* Zeroes the slots at which `live` is false. The innermost loop that it bounds starts at its end.
 */
static const TwStmt *build_fill(TwLowering *lowering, const TwStageNode *node, TwExprs slots,
                                const TwExpr *live) {
  TwArena *arena = lowering->arena;
  TwVars roots = node->stage->roots;
  Nest nest = {lowering, .conditions = tw_list_copy(arena, slots)};
  TwExprs element = {0};
  const TwVar *bounded = NULL;
  for (int i = 0; i < node->stage->spatial_count; i++) {
    tw_append(arena, &nest.loops, (TwPlanLoop){roots.at[i], .step = node->stage->step});
    tw_append(arena, &element, tw_add(arena, node->starts.at[i], tw_var(arena, roots.at[i])));
    bounded = tw_expr_uses_var(live, roots.at[i]) ? roots.at[i] : bounded;
  }
  TwType type = node->stage->tensor->type;
  nest.store =
      tw_store(arena, get_origin(node, TW_ROLE_FILL), node->buffer.tensor,
               tw_index_buffer(arena, node, element), tw_const(arena, type, (TwValue){0}), NULL);
  const TwExpr *end = tw_solve_for_end(arena, live, bounded);
  if (!end) {
    tw_append(arena, &nest.conditions, tw_unary(arena, TW_OP_NOT, live));
    return build_loops(&nest);
  }
  const TwExpr *first = tw_max(arena, end, tw_int(arena, 0));
  const TwExpr *moved = tw_add(arena, first, tw_var(arena, bounded));
  for (int i = 0; i < slots.count; i++) {
    nest.conditions.at[i] = tw_expr_replace(arena, slots.at[i], bounded, moved);
    /* Lets a full tile skip all of the loops, not just the innermost. */
    if (tw_solve_for_end(arena, slots.at[i], bounded))
      tw_append(arena, &nest.conditions, tw_expr_replace(arena, slots.at[i], bounded, first));
  }
  nest.store = tw_stmt_replace(arena, nest.store, bounded, moved);
  return build_loops(&nest);
}

const TwStmt *tw_lower_margins(TwLowering *lowering, const TwStageNode *node, TwExprs given) {
  TwArena *arena = lowering->arena;
  TwExprs slots = given;
  TwExprs margins = node->margins;
  for (int i = 0; i < node->slots.count; i++)
    tw_append(arena, &slots, node->slots.at[i]);
  for (int i = 0; node->stage->kind != TW_STAGE_PACK && i < node->margin_ends.count; i++) {
    const TwExpr *var = tw_var(arena, node->stage->roots.at[i]);
    const TwExpr *live = tw_binary(arena, TW_OP_LT, var, node->extents.at[i]);
    const TwExpr *last = node->margin_ends.at[i];
    if (last)
      tw_append(arena, &margins, live);
    tw_append(arena, &slots,
              last ? tw_binary(arena, TW_OP_LE, var, tw_sub(arena, last, node->starts.at[i]))
                   : live);
  }
  const TwStmt *fills = NULL;
  for (int i = 0; i < margins.count; i++)
    fills = tw_sequence(arena, fills, build_fill(lowering, node, slots, margins.at[i]));
  return fills;
}
