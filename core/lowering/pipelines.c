/* A pipeline is made of the finished statements of its loop, so regions, margins and calls are the
 * same with it as without. Its iteration is divided into the filling of the copies and the rest
 * (halves.c), and each buffer that passes between the two gets a slot for each iteration that is
 * under way (slots.c). With depth=3,
 *
 *   for l < n:                      alloc R[3, 16]
 *     alloc R[16]                   for l < min(n, 2):  R[l % 3] = A[l]        the prologue
 *     R = A[l]           becomes    for l < n:
 *     use R                           if l + 2 < n:  R[(l + 2) % 3] = A[l + 2]
 *                                     use R[l % 3]
 *
 * The fillings keep their order, and so do the uses. So this is right unless a filling and a use
 * that it overtakes meet in some other buffer, as they may in a recurrence. That is refused.
 *
 * A sliding window takes no slots. It is filled ahead in its ring, which sliding.c makes longer. */
#include "core/lowering/pipelines.h"

#include "core/ir/walk.h"
#include "core/lowering/halves.h"
#include "core/lowering/pipeline-refusals.h"
#include "core/lowering/slots.h"

/* That of the stage which gave it the greatest depth, if several share it. */
static TwPlanLoop find_planned_loop(const TwSite *site) {
  TwPlanLoop found = {0};
  for (int i = 0; site->var && i < site->members.count; i++)
    if (site->members.at[i]->stage->loops.at[site->level].depth > found.depth)
      found = site->members.at[i]->stage->loops.at[site->level];
  return found;
}

/* Whether tests of indices choose between loads and constants. */
static bool only_copies(const TwExpr *value) {
  if (value->op != TW_OP_SELECT)
    return value->op == TW_OP_LOAD || value->op == TW_OP_CONST;
  return tw_is_about_indices(value->args.at[0]) && only_copies(value->args.at[1]) &&
         only_copies(value->args.at[2]);
}

int tw_stage_node_get_lead(const TwStageNode *node) {
  const TwPlanStage *stage = node->stage;
  bool is_copy = tw_stage_node_is_read_copy(node) ||
                 (stage->memory && stage->definition && !node->host && !stage->recurrence &&
                  !tw_stage_node_is_reduction(node) && only_copies(node->value));
  return is_copy ? MAX(find_planned_loop(node->place).depth - 1, 0) : 0;
}

typedef struct {
  TwLowering *lowering;
  TwTensors replaced; /* the buffers that have got slots */
  bool has_failed;
} Pipeliner;

typedef struct {
  const TwSite *site;
  const TwStmt *loop;
  int depth;
  TwOrigin origin; /* of what runs ahead */
  TwTensors filled;
  TwIterationHalves halves;
} Pipeline;

/* Whether each address holds the same element in all iterations of the node's place. */
static bool keeps_addresses(const TwLowering *lowering, const TwStageNode *node) {
  const TwBuffer *buffer = tw_get_buffer(lowering, node);
  for (int i = 0; i < buffer->axes.count; i++)
    if (tw_expr_uses_var(buffer->axes.at[i].origin, node->place->var))
      return false;
  return !tw_exprs_use_var(tw_get_region(lowering, node)->element, node->place->var);
}

static bool is_handed(const TwIterationHalves *halves, const TwTensor *buffer) {
  for (int i = 0; i < halves->handed.count; i++)
    if (halves->handed.at[i]->alloc.buffer == buffer)
      return true;
  return false;
}

static void divide_iteration(const TwLowering *lowering, Pipeline *pipeline) {
  TwArena *arena = lowering->arena;
  TwStageNodes copies = {0};
  for (int i = 0; i < lowering->placement->nodes.count; i++) {
    const TwStageNode *node = lowering->placement->nodes.at[i];
    if (node->place != pipeline->site || tw_stage_node_get_lead(node) == 0)
      continue;
    tw_append(arena, &copies, node);
    tw_append(arena, &pipeline->filled, tw_get_buffer(lowering, node)->tensor);
  }
  pipeline->halves = tw_divide_iteration(arena, pipeline->loop->body, pipeline->filled);
  /* One that is stored further out, and has nothing to reuse, is like one that is stored here. */
  for (int i = 0; i < copies.count; i++) {
    const TwPlanStage *stage = copies.at[i]->stage;
    if (!is_handed(&pipeline->halves, pipeline->filled.at[i]) &&
        !keeps_addresses(lowering, copies.at[i]))
      tw_append(arena, &pipeline->halves.handed,
                tw_alloc(arena, (TwOrigin){stage->name, NULL, stage->step, TW_ROLE_COPY},
                         pipeline->filled.at[i], NULL));
  }
}

static bool check_overtaking(TwLowering *lowering, const Pipeline *pipeline) {
  TwArena *arena = lowering->arena;
  const TwFor *loop = &pipeline->loop->loop;
  const TwIterationHalves *halves = &pipeline->halves;
  /* An output in place has two names, so the reads that it would overtake are not seen. */
  TwTensors written = tw_list_written(arena, halves->ahead);
  for (int i = 0; i < written.count; i++)
    if (written.at[i]->home)
      return tw_refuse_early_write(lowering, pipeline->site, pipeline->filled, written.at[i]);
  TwTensors exempt = pipeline->filled;
  for (int i = 0; i < halves->handed.count; i++)
    tw_append(arena, &exempt, halves->handed.at[i]->alloc.buffer);
  const TwVar *later = tw_var_new(arena, loop->var->name, TW_INDEX);
  const TwExpr *now = tw_var(arena, loop->var);
  tw_enter_site(lowering, pipeline->site);
  tw_facts_enter_loop(lowering->facts, later, tw_offset(arena, now, 1),
                      tw_offset(arena, now, pipeline->depth));
  const TwTensor *shared = tw_find_interference(
      lowering->facts, tw_stmt_replace(arena, halves->ahead, loop->var, tw_var(arena, later)),
      halves->rest, exempt);
  if (!shared)
    return true;
  if (tw_tensors_contain(written, shared))
    return tw_refuse_early_write(lowering, pipeline->site, pipeline->filled, shared);
  return tw_refuse_early_read(lowering, pipeline->site, pipeline->filled, shared);
}

typedef struct {
  TwTensors old;
  TwTensors new;
} Renewal;

static const TwTensor *renew(const TwTensor *tensor, void *data) {
  const Renewal *renewal = data;
  for (int i = 0; i < renewal->old.count; i++)
    if (renewal->old.at[i] == tensor)
      return renewal->new.at[i];
  return tensor;
}

/* A nest has no statement in two places, and allocates no buffer in two. */
static const TwStmt *duplicate(TwArena *arena, const TwStmt *stmt) {
  Renewal renewal = {0};
  TwStmts allocs = tw_stmt_list(arena, stmt, TW_STMT_ALLOC);
  for (int i = 0; i < allocs.count; i++) {
    tw_append(arena, &renewal.old, allocs.at[i]->alloc.buffer);
    tw_append(arena, &renewal.new, tw_clone(arena, TwTensor, allocs.at[i]->alloc.buffer));
  }
  return tw_stmt_map_tensors(arena, stmt, renew, &renewal);
}

static const TwStmt *build_prologue(TwArena *arena, const Pipeline *pipeline) {
  const TwFor *loop = &pipeline->loop->loop;
  int lead = pipeline->depth - 1;
  TwFor first = {loop->var,
                 loop->begin,
                 tw_min(arena, loop->end, tw_offset(arena, loop->begin, lead)),
                 loop->mark,
                 loop->bound > 0 ? MIN(loop->bound, lead) : lead,
                 .is_reduction = loop->is_reduction};
  TwOrigin origin = pipeline->origin;
  origin.loop = pipeline->loop->origin.loop;
  return tw_for(arena, origin, first, duplicate(arena, pipeline->halves.ahead));
}

static const TwStmt *build_steady_loop(TwArena *arena, const Pipeline *pipeline) {
  const TwFor *loop = &pipeline->loop->loop;
  const TwExpr *later = tw_offset(arena, tw_var(arena, loop->var), pipeline->depth - 1);
  const TwStmt *ahead =
      tw_if(arena, pipeline->origin, tw_binary(arena, TW_OP_LT, later, loop->end),
            tw_stmt_replace(arena, pipeline->halves.ahead, loop->var, later), NULL);
  return tw_stmt_with_body(arena, pipeline->loop, tw_sequence(arena, ahead, pipeline->halves.rest));
}

static bool starts_accumulator(const TwStmt *stmt) {
  return stmt->origin.role == TW_ROLE_INIT || stmt->origin.role == TW_ROLE_RELOAD;
}

/* `before` has the statements before the loop. The prologue overtakes the clearing or reloading of
 * an accumulator at their end, which may have to wait for the last tile's store. */
static const TwStmt *assemble(Pipeliner *pipeliner, Pipeline *pipeline, TwStmts *before) {
  TwLowering *lowering = pipeliner->lowering;
  TwArena *arena = lowering->arena;
  TwIterationHalves *halves = &pipeline->halves;
  const TwExpr *slot = tw_binary(arena, TW_OP_MOD, tw_var(arena, pipeline->loop->loop.var),
                                 tw_int(arena, pipeline->depth));
  TwTensors slots = {0};
  for (int i = 0; i < halves->handed.count; i++) {
    const TwTensor *buffer = halves->handed.at[i]->alloc.buffer;
    tw_append(arena, &pipeliner->replaced, buffer);
    tw_append(arena, &slots, tw_slots_new(arena, buffer, pipeline->depth, pipeline->loop));
    halves->ahead = tw_use_slot(arena, halves->ahead, buffer, slots.at[i], slot);
    halves->rest = tw_use_slot(arena, halves->rest, buffer, slots.at[i], slot);
  }
  const TwStmt *prologue = build_prologue(arena, pipeline);
  const TwStmt *all = build_steady_loop(arena, pipeline);
  tw_enter_site(lowering, pipeline->site->parent);
  while (before->count > 0 && starts_accumulator(before->at[before->count - 1]) &&
         !tw_find_interference(lowering->facts, prologue, before->at[before->count - 1],
                               (TwTensors){0}))
    all = tw_sequence(arena, before->at[--before->count], all);
  all = tw_sequence(arena, prologue, all);
  for (int i = 0; i < slots.count; i++)
    all = tw_alloc(arena, halves->handed.at[i]->origin, slots.at[i], all);
  return all;
}

static const TwStmt *make_pipeline(Pipeliner *pipeliner, const TwSite *site, const TwStmt *stmt,
                                   TwStmts *before) {
  TwLowering *lowering = pipeliner->lowering;
  TwArena *arena = lowering->arena;
  TwPlanLoop planned = find_planned_loop(site);
  TwFor loop = stmt->loop;
  loop.depth = planned.depth;
  Pipeline pipeline = {site, tw_for(arena, stmt->origin, loop, stmt->body), planned.depth,
                       .origin = {stmt->origin.stage, NULL, planned.depth_step, TW_ROLE_AHEAD}};
  divide_iteration(lowering, &pipeline);
  if (!pipeline.halves.ahead)
    return pipeline.loop;
  if (check_overtaking(lowering, &pipeline))
    return assemble(pipeliner, &pipeline, before);
  pipeliner->has_failed = true;
  return stmt;
}

/* The site of a loop of the schedule that has a depth, or NULL. */
static const TwSite *find_site(const TwLowering *lowering, const TwStmt *stmt) {
  TwRole role = stmt->origin.role;
  if (stmt->kind != TW_STMT_FOR ||
      (role != TW_ROLE_COMPUTE && role != TW_ROLE_UPDATE && role != TW_ROLE_COPY))
    return NULL;
  for (int i = 0; i < lowering->placement->nodes.count; i++) {
    const TwStageNode *node = lowering->placement->nodes.at[i];
    int level = tw_plan_stage_find_level(node->stage, stmt->loop.var);
    if (level >= 0)
      return find_planned_loop(node->sites[level]).depth > 1 ? node->sites[level] : NULL;
  }
  return NULL;
}

/* Inner loops come first, so that each is still in the variables of the sites around it. */
static const TwStmt *lower_statements(const TwStmt *stmt, void *data) {
  Pipeliner *pipeliner = data;
  TwArena *arena = pipeliner->lowering->arena;
  if (stmt->kind != TW_STMT_BLOCK && !find_site(pipeliner->lowering, stmt))
    return NULL;
  TwRewriter rewriter = {arena, lower_statements, .data = pipeliner};
  TwStmts items = stmt->kind == TW_STMT_BLOCK ? stmt->block : (TwStmts){.at = &stmt, .count = 1};
  TwStmts done = {0};
  for (int i = 0; i < items.count; i++) {
    const TwStmt *item = items.at[i];
    const TwSite *site = find_site(pipeliner->lowering, item);
    item = site ? tw_stmt_with_body(arena, item, tw_stmt_rewrite(item->body, &rewriter))
                : tw_stmt_rewrite(item, &rewriter);
    if (site && !pipeliner->has_failed)
      item = make_pipeline(pipeliner, site, item, &done);
    tw_append(arena, &done, item);
  }
  return tw_block(arena, done);
}

static const TwStmt *drop_replaced(const TwStmt *stmt, void *data) {
  const Pipeliner *pipeliner = data;
  return stmt->kind == TW_STMT_ALLOC && tw_tensors_contain(pipeliner->replaced, stmt->alloc.buffer)
             ? stmt->body
             : stmt;
}

static bool check_site(TwLowering *lowering, const TwSite *site) {
  TwArena *arena = lowering->arena;
  const char *name = tw_site_describe(arena, site);
  if (tw_loop_marks[site->mark].is_concurrent)
    return tw_refuse_concurrent_pipeline(lowering, site, find_planned_loop(site).depth);
  for (int i = 0; i < lowering->placement->nodes.count; i++) {
    const TwStageNode *node = lowering->placement->nodes.at[i];
    if (node->place == site && tw_stage_node_get_lead(node) > 0)
      return true;
  }
  tw_add_note(lowering, tw_arena_printf(arena,
                                        _("the pipeline of %s has nothing to fill ahead; place a "
                                          "cache_read or a pack at that loop"),
                                        name));
  return true;
}

const TwStmt *tw_lower_pipelines(TwLowering *lowering, const TwStmt *nest) {
  bool has_pipeline = false;
  for (int i = 0; i < lowering->placement->nodes.count; i++) {
    const TwStageNode *node = lowering->placement->nodes.at[i];
    for (int level = 0; level < node->stage->loops.count; level++) {
      if (node->stage->loops.at[level].depth > 1 && !check_site(lowering, node->sites[level]))
        return NULL;
      has_pipeline |= node->stage->loops.at[level].depth > 1;
    }
  }
  if (!has_pipeline)
    return nest;
  TwArena *arena = lowering->arena;
  Pipeliner pipeliner = {.lowering = lowering};
  nest = tw_stmt_rewrite(nest, &(TwRewriter){arena, lower_statements, .data = &pipeliner});
  return pipeliner.has_failed
             ? NULL
             : tw_stmt_rewrite(
                   nest, &(TwRewriter){arena, .after_stmt = drop_replaced, .data = &pipeliner});
}
