#include "core/lowering/statements.h"

#include "core/analysis/linear.h"
#include "core/analysis/simplify.h"
#include "core/ir/walk.h"
#include "core/lowering/phases.h"
#include "core/lowering/ranges.h"
#include "core/lowering/scatter.h"
#include "core/lowering/sharing.h"

TwOrigin tw_stage_node_get_origin(const TwStageNode *node) {
  TwRole role = !node->stage->definition           ? TW_ROLE_COPY
                : tw_stage_node_is_reduction(node) ? TW_ROLE_UPDATE
                                                   : TW_ROLE_COMPUTE;
  return (TwOrigin){node->stage->name, NULL, node->stage->step, role};
}

/* `exprs`, of `vars`, at `values`. */
static TwExprs substitute_all(TwArena *arena, TwExprs exprs, TwVars vars, TwExprs values) {
  TwExprs results = {0};
  for (int i = 0; i < exprs.count; i++)
    tw_append(arena, &results, tw_expr_substitute(arena, exprs.at[i], vars, values));
  return results;
}

/* The plain point (see TwFusedTile) that the node's loops are at. */
static TwExprs find_point(const TwLowering *lowering, const TwStageNode *node) {
  const TwFusedTile *tile = tw_get_region(lowering, node)->fused;
  TwExprs coordinates = tw_get_loops(lowering, node)->coordinates;
  return tile ? substitute_all(lowering->arena, tile->point, node->stage->roots, coordinates)
              : coordinates;
}

/* At a plain point. An epilogue keeps what its host does, whatever its own loops run along. */
static const TwExpr *load_from(const TwLowering *lowering, const TwStageNode *holder,
                               TwExprs coordinates) {
  const TwBuffer *buffer = tw_get_buffer(lowering, holder);
  const TwNodeRegion *region = tw_get_region(lowering, holder);
  if (buffer->is_transposed) {
    TwExprs numbers = {0};
    for (int i = 0; i < region->parts.count; i++)
      tw_append(lowering->arena, &numbers, tw_int(lowering->arena, i));
    TwExprs indices =
        tw_buffer_locate_in_part(lowering->arena, buffer, region,
                                 tw_choose_by_box(lowering->arena, region, numbers), coordinates);
    indices.at[0] = tw_var(lowering->arena, buffer->box);
    return tw_load(lowering->arena, buffer->tensor, indices);
  }
  if (region->fused && !holder->stage->is_epilogue)
    coordinates = tw_fuse_coordinates(lowering->arena, region, coordinates);
  return tw_load(lowering->arena, buffer->tensor,
                 tw_buffer_locate(lowering->arena, buffer, coordinates));
}

/* Writes `value` to the buffer of `holder`, as the point that the loops of `node` are at. */
static const TwStmt *store_to(const TwLowering *lowering, const TwStageNode *node, TwRole role,
                              const TwStageNode *holder, const TwExpr *value) {
  TwArena *arena = lowering->arena;
  const TwPlanStage *stage = node->stage;
  const TwNodeLoops *loops = tw_get_loops(lowering, node);
  TwExprs element = tw_get_region(lowering, node)->element;
  TwClaim claim = {stage->tensor, substitute_all(arena, element, stage->roots, loops->coordinates),
                   .live = tw_and_all(arena, loops->axes->padding)};
  const TwExpr *target = load_from(lowering, holder, find_point(lowering, node));
  if (role == TW_ROLE_UPDATE) {
    value = tw_binary(arena, stage->definition->reducer, target, value);
    claim.point = (TwExprs){.at = loops->coordinates.at + stage->spatial_count,
                            .count = stage->roots.count - stage->spatial_count};
    claim.live_point = tw_and_all(arena, loops->axes->point_padding);
  }
  return tw_store(arena, (TwOrigin){stage->name, NULL, stage->step, role}, target->tensor,
                  target->args, value, tw_clone(arena, TwClaim, &claim));
}

typedef struct {
  const TwLowering *lowering;
  const TwStageNode *reader;
} Redirection;

static const TwStageRead *find_served_read(const Redirection *redirection, const TwExpr *expr) {
  const TwStageRead *read =
      expr->op == TW_OP_LOAD
          ? tw_find_source(redirection->lowering, redirection->reader, expr->tensor)
          : NULL;
  return read && read->source ? read : NULL;
}

/* Turns a load from a region that has parts into one whose indices are its box and its position.
 * Lookups know a load as it is in terms of the roots, and origins are in terms of the loops, so
 * redirect_load does the rest. */
static const TwExpr *look_up_load(const TwExpr *expr, void *data) {
  const Redirection *redirection = data;
  TwArena *arena = redirection->lowering->arena;
  const TwStageRead *read = find_served_read(redirection, expr);
  const TwNodeRegion *region = read ? tw_get_region(redirection->lowering, read->source) : NULL;
  if (!region || region->parts.count == 0)
    return NULL;
  TwExprs indices = {0};
  for (int i = -1; i < expr->args.count; i++) {
    TwExprs choices = {0};
    for (int j = 0; j < region->lookups.count; j++) {
      const TwLookup *lookup = &region->lookups.at[j];
      if (lookup->reader != redirection->reader || !tw_expr_equal(lookup->load, expr))
        continue;
      while (choices.count <= MAX(lookup->reader_box, 0))
        tw_append(arena, &choices, NULL);
      choices.at[MAX(lookup->reader_box, 0)] =
          i < 0 ? tw_int(arena, lookup->box) : lookup->position.at[i];
    }
    tw_append(arena, &indices,
              tw_choose_by_box(arena, tw_get_region(redirection->lowering, redirection->reader),
                               choices));
  }
  TwRewriter nested = {arena, .before_expr = look_up_load, .data = data};
  return tw_load(arena, expr->tensor, tw_exprs_rewrite(indices, &nested));
}

static const TwExpr *load_from_part(const TwLowering *lowering, const TwStageNode *source,
                                    TwExprs found) {
  const TwBuffer *buffer = tw_get_buffer(lowering, source);
  return tw_load(lowering->arena, buffer->tensor,
                 tw_buffer_locate_in_part(lowering->arena, buffer, tw_get_region(lowering, source),
                                          found.at[0],
                                          (TwExprs){.at = found.at + 1, .count = found.count - 1}));
}

static bool reads_parts(const TwLowering *lowering, const TwStageNode *node) {
  for (int i = 0; i < node->reads.count; i++)
    if (node->reads.at[i].source &&
        tw_get_region(lowering, node->reads.at[i].source)->parts.count > 0)
      return true;
  return false;
}

static const TwExpr *redirect_load(const TwExpr *expr, void *data) {
  const Redirection *redirection = data;
  const TwLowering *lowering = redirection->lowering;
  const TwStageRead *read = find_served_read(redirection, expr);
  if (!read)
    return expr;
  if (tw_get_region(lowering, read->source)->parts.count > 0)
    return load_from_part(lowering, read->source, expr->args);
  const TwStageNode *reader = redirection->reader;
  TwExprs position = tw_get_region(lowering, reader)->source_position;
  if (position.count > 0 && read == reader->reads.at)
    return load_from(lowering, read->source,
                     substitute_all(lowering->arena, position, reader->stage->roots,
                                    tw_get_loops(lowering, reader)->coordinates));
  const TwStageNode *holder = tw_get_holder(lowering, read);
  const TwNodeRegion *region = tw_get_region(lowering, holder);
  return load_from(
      lowering, holder,
      substitute_all(lowering->arena, region->position, region->element_vars, expr->args));
}

/* The buffer into which a write-back empties its own. */
static const TwStageNode *find_outer_holder(const TwStageNode *write_back) {
  const TwStageNode *holder = write_back->host;
  for (int i = 0; write_back->host->write_backs.at[i] != write_back; i++)
    holder = write_back->host->write_backs.at[i];
  return holder;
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

/* An update also claims, for the `let` of each data end around it, whose end that is. The `let`
 * runs where less is known, so the axes that an end uses keep their plain form. */
static bool is_claimed_by_end(const TwLowering *lowering, const TwStmt *store, int axis) {
  if (store->origin.role != TW_ROLE_UPDATE)
    return false;
  const TwStage *stage = tw_plan_find_stage(lowering->plan, store->origin.stage)->definition;
  int point = axis - stage->axes.count;
  for (int i = 0; i < stage->data_ends.count; i++)
    if (tw_expr_uses_var(stage->data_ends.at[i].value,
                         (point < 0 ? stage->axes.at[axis] : stage->reduction_axes.at[point]).var))
      return true;
  return false;
}

/* The value keeps the form of its definition, by which the proof and the matcher know it. */
static const TwStmt *simplify_indices(TwLowering *lowering, const TwStmt *store) {
  TwArena *arena = lowering->arena;
  TwRewriter indices = {arena, .before_expr = simplify_index, .data = lowering->facts};
  TwRewriter loads = {arena, .after_expr = simplify_in_load, .data = lowering->facts};
  TwClaim *claim = store->store.claim ? tw_clone(arena, TwClaim, store->store.claim) : NULL;
  if (claim) {
    claim->element = tw_list_copy(arena, claim->element);
    for (int i = 0; i < claim->element.count; i++)
      if (tw_is_about_indices(claim->element.at[i]) && !is_claimed_by_end(lowering, store, i))
        claim->element.at[i] = tw_simplify(lowering->facts, claim->element.at[i]);
    claim->point = tw_list_copy(arena, claim->point);
    for (int i = 0; i < claim->point.count; i++)
      if (!is_claimed_by_end(lowering, store, claim->element.count + i))
        claim->point.at[i] = tw_expr_rewrite(claim->point.at[i], &indices);
  }
  return tw_store(arena, store->origin, store->store.buffer,
                  tw_exprs_rewrite(store->store.indices, &indices),
                  tw_expr_rewrite(store->store.value, &loads), claim);
}

static const TwStmt *simplify_store(const TwStmt *stmt, void *lowering) {
  return stmt->kind == TW_STMT_STORE ? simplify_indices(lowering, stmt) : NULL;
}

const TwExpr *tw_lower_value(TwLowering *lowering, const TwStageNode *node, const TwExpr *value) {
  TwArena *arena = lowering->arena;
  Redirection redirection = {lowering, node};
  value = tw_expr_substitute(arena, value, node->stage->roots,
                             tw_get_loops(lowering, node)->coordinates);
  value = tw_expr_rewrite(value,
                          &(TwRewriter){arena, .after_expr = redirect_load, .data = &redirection});
  return tw_expr_rewrite(
      value, &(TwRewriter){arena, .after_expr = simplify_in_load, .data = lowering->facts});
}

const TwStmt *tw_lower_store(TwLowering *lowering, const TwStageNode *node) {
  TwArena *arena = lowering->arena;
  const TwPlanStage *stage = node->stage;
  TwExprs coordinates = tw_get_loops(lowering, node)->coordinates;
  if (stage->kind == TW_STAGE_WRITE_BACK)
    return simplify_indices(lowering,
                            store_to(lowering, node, TW_ROLE_COPY, find_outer_holder(node),
                                     load_from(lowering, node, find_point(lowering, node))));
  Redirection redirection = {lowering, node};
  const TwExpr *value = tw_get_region(lowering, node)->value;
  if (reads_parts(lowering, node))
    value = tw_expr_rewrite(
        value, &(TwRewriter){arena, .before_expr = look_up_load, .data = &redirection});
  value = tw_expr_rewrite(tw_expr_substitute(arena, value, stage->roots, coordinates),
                          &(TwRewriter){arena, .after_expr = redirect_load, .data = &redirection});
  const TwStmt *store = store_to(lowering, node, tw_stage_node_get_origin(node).role,
                                 tw_stage_node_find_holder(node, stage->loops.count),
                                 tw_shared_value_get_result(value));
  return tw_stmt_rewrite(tw_lower_shared_elements(lowering, value, store),
                         &(TwRewriter){arena, simplify_store, .data = lowering});
}

/* Loops around a store that take the points at which all `conditions` hold. */
typedef struct {
  TwLowering *lowering;
  TwPlanLoops loops;
  TwExprs conditions;
  const TwStmt *store;
  bool is_slanted;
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
    result = simplify_indices(nest->lowering, nest->store);
  } else {
    TwPlanLoop planned = nest->loops.at[level];
    TwFor loop = {planned.var, tw_int(arena, 0), .mark = planned.mark};
    TwExprs conditions = list_conditions_at(nest, level);
    if (nest->is_slanted)
      conditions = tw_take_begins(facts, &loop, conditions);
    const TwExpr *inner_guards = tw_fit_loop(facts, &loop, conditions);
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
static const TwStmt *repeat_loops(TwLowering *lowering, const TwStageNode *node, int level,
                                  TwExprs given, const TwStmt *store) {
  const TwNodeLoops *loops = tw_get_loops(lowering, node);
  Nest nest = {lowering, .conditions = given, .store = store,
               .is_slanted = tw_stage_node_is_slanted(node)};
  TwInts levels = tw_order_spatial_loops(lowering->arena, node, MAX(level, 0));
  for (int i = 0; i < levels.count; i++) {
    const TwFor *loop = &loops->headers[levels.at[i]]->loop;
    int step = node->stage->loops.at[levels.at[i]].step;
    tw_append(lowering->arena, &nest.loops,
              (TwPlanLoop){loop->var, false, loop->mark, .step = step});
  }
  for (int i = 0; i < loops->constraints.count; i++)
    if (!loops->constraints.at[i].picks_points && loops->constraints.at[i].level >= level)
      tw_append(lowering->arena, &nest.conditions, loops->constraints.at[i].test);
  return build_loops(&nest);
}

const TwStmt *tw_lower_init(TwLowering *lowering, const TwStageNode *node, int level,
                            TwExprs given) {
  const TwPlanStage *stage = node->stage;
  TwType type = stage->tensor->type;
  const TwStmt *store = store_to(
      lowering, node, TW_ROLE_INIT, tw_stage_node_find_holder(node, stage->loops.count),
      tw_const(lowering->arena, type, tw_reducer_identity(stage->definition->reducer, type)));
  return repeat_loops(lowering, node, level, given, store);
}

const TwStmt *tw_lower_reload(TwLowering *lowering, const TwStageNode *write_back) {
  const TwExpr *value =
      load_from(lowering, find_outer_holder(write_back), find_point(lowering, write_back));
  return repeat_loops(lowering, write_back, -1, (TwExprs){0},
                      store_to(lowering, write_back, TW_ROLE_RELOAD, write_back, value));
}

static Nest zero_slots(TwLowering *lowering, const TwStageNode *node) {
  TwArena *arena = lowering->arena;
  TwVars roots = node->stage->roots;
  TwExprs starts = tw_get_region(lowering, node)->starts;
  Nest nest = {lowering, .conditions = tw_list_copy(arena, tw_get_buffer(lowering, node)->slots)};
  TwExprs coordinates = {0};
  for (int i = 0; i < node->stage->spatial_count; i++) {
    tw_append(arena, &nest.loops, (TwPlanLoop){roots.at[i], .step = node->stage->step});
    tw_append(arena, &coordinates, tw_add(arena, starts.at[i], tw_var(arena, roots.at[i])));
  }
  const TwExpr *target = load_from(lowering, node, coordinates);
  nest.store =
      tw_store(arena, (TwOrigin){node->stage->name, NULL, node->stage->step, TW_ROLE_FILL},
               target->tensor, target->args, tw_const(arena, target->type, (TwValue){0}), NULL);
  return nest;
}

const TwStmt *tw_lower_slots(TwLowering *lowering, const TwStageNode *node) {
  Nest nest = zero_slots(lowering, node);
  return build_loops(&nest);
}

/* Zeroes the slots at which `live` is false. The innermost loop that it bounds starts at its end.
 */
static const TwStmt *build_fill(TwLowering *lowering, const TwStageNode *node, const TwExpr *live) {
  TwArena *arena = lowering->arena;
  TwExprs slots = tw_get_buffer(lowering, node)->slots;
  Nest nest = zero_slots(lowering, node);
  const TwVar *bounded = NULL;
  for (int i = 0; i < nest.loops.count; i++)
    bounded = tw_expr_uses_var(live, nest.loops.at[i].var) ? nest.loops.at[i].var : bounded;
  const TwExpr *end = tw_find_first_failure(arena, live, bounded);
  if (!end) {
    tw_append(arena, &nest.conditions, tw_unary(arena, TW_OP_NOT, live));
    return build_loops(&nest);
  }
  const TwExpr *first = tw_max(arena, end, tw_int(arena, 0));
  const TwExpr *moved = tw_add(arena, first, tw_var(arena, bounded));
  for (int i = 0; i < slots.count; i++) {
    nest.conditions.at[i] = tw_expr_replace(arena, slots.at[i], bounded, moved);
    /* Lets a full tile skip all of the loops, not just the innermost. */
    if (tw_find_first_failure(arena, slots.at[i], bounded))
      tw_append(arena, &nest.conditions, tw_expr_replace(arena, slots.at[i], bounded, first));
  }
  nest.store = tw_stmt_replace(arena, nest.store, bounded, moved);
  return build_loops(&nest);
}

const TwStmt *tw_lower_margins(TwLowering *lowering, const TwStageNode *node) {
  TwExprs unpadded = tw_get_buffer(lowering, node)->unpadded;
  const TwStmt *fills = NULL;
  for (int i = 0; i < unpadded.count; i++)
    fills = tw_sequence(lowering->arena, fills, build_fill(lowering, node, unpadded.at[i]));
  return fills;
}
