/* A stage that is placed in a loop should store, in one iteration of it, little more than is read
 * there. Both are counted by running that iteration, so the bound owes nothing to how lowering
 * finds regions. It is the product, over the dimensions of the buffer, of the positions that are
 * within REACH of one that is read, and then times SLACK. Strides, diagonals and short vectors fit
 * in that. A whole dimension in the place of a few rows does not, since every size is large. Where
 * a step asks for padded tiles, a dimension counts as at least one of them.
 *
 * Only indices are evaluated, so a few iterations can stand for all. A test of data takes both
 * branches. Data in an index is one value if it is given and stays fixed in the iteration, and else
 * any value.
 */
#include "tests/property/work.h"

#include "core/interpreter/array.h"
#include "core/ir/domain.h"
#include "core/ir/walk.h"
#include "core/proof/attempt.h"

enum { SIZE = 120, REACH = 5, SLACK = 2, LONGEST_DIMENSION = 4096, STEPS_PER_STAGE = 70000 };

typedef struct {
  TwArena *arena;
  const TwStageInfo *stage;
  TwBindings bindings;
  int fixed_count; /* the bindings that stay fixed in a visit; 0 outside one */
  int steps;
  int64_t padded_tile;
  bool gives_indices; /* other regions look for it in one box */
  /* Of the visit under way: */
  double stores;
  int rank; /* -1 until something is read */
  bool is_read[TW_MAX_RANK + 1][LONGEST_DIMENSION];
  bool is_unbounded[TW_MAX_RANK + 1];
  int64_t beyond[TW_MAX_RANK + 1]; /* how far an index that is free of data went past the table */
  /* Of any that has ended: */
  double most_stores, most_allowed;
} Meter;

static bool moves_in_visit(const Meter *meter, const TwExpr *expr) {
  for (int i = meter->fixed_count; meter->fixed_count > 0 && i < meter->bindings.count; i++)
    if (tw_expr_uses_var(expr, meter->bindings.at[i].var))
      return true;
  return false;
}

/* The datum nearest to `wish` that a load can give. */
static int64_t choose_datum(const TwExpr *load, int64_t wish) {
  const TwTensor *tensor = tw_tensor_held(load->tensor);
  if (!tensor->data)
    return wish < 0 && !tw_type_is_signed(load->type) ? 0 : wish;
  int64_t shape[TW_MAX_RANK], nearest = tw_value_load(tensor->type, tensor->data, 0).i;
  for (int64_t i = tw_tensor_measure(tensor, (TwBindings){0}, shape, NULL) - 1; i > 0; i--) {
    int64_t entry = tw_value_load(tensor->type, tensor->data, i).i;
    nearest = ABS(entry - wish) < ABS(nearest - wish) ? entry : nearest;
  }
  return nearest;
}

static int64_t evaluate(const Meter *meter, const TwExpr *expr, int64_t wish) {
  int64_t value = 0;
  /* Regions know nothing of the bounds that come from data, so those count as all of the axis. */
  if (expr->op == TW_OP_VAR && expr->var->is_data_end)
    return g_str_has_suffix(expr->var->name, TW_ROW_SUFFIX) ? wish
           : g_str_has_suffix(expr->var->name, "_high")     ? LONGEST_DIMENSION
                                                            : 0;
  if (tw_expr_evaluate(expr, meter->bindings, &value) || expr->op == TW_OP_VAR)
    return value;
  bool is_computed = expr->op == TW_OP_LOAD && expr->tensor->kind == TW_TENSOR_SCRATCH;
  if (expr->op == TW_OP_LOAD)
    return choose_datum(expr, moves_in_visit(meter, expr) || is_computed ? wish : 1);
  const TwExpr *const *args = expr->args.at;
  TwValue a = {.i = evaluate(meter, args[0], wish)};
  if (expr->op == TW_OP_SELECT)
    return evaluate(meter, args[a.i ? 1 : 2], wish);
  TwValue b = {.i = evaluate(meter, args[expr->args.count - 1], wish)};
  return expr->op == TW_OP_CAST ? a.i : tw_op_apply(expr->op, args[0]->type, a, b).i;
}

/* Whether a part that changes in the visit chooses between places, folds data back on itself, is
 * scaled by a size, or comes from a float or a `let`. Such an index gets one range, however far
 * apart its values are, so it is not bounded here. */
static bool takes_one_range(const Meter *meter, const TwExpr *index) {
  const TwExpr *const *args = index->args.at;
  bool spreads = index->op == TW_OP_SELECT ||
                 (index->op == TW_OP_ABS && tw_expr_list_loads(meter->arena, index).count > 0);
  bool is_product =
      index->op == TW_OP_MUL && args[0]->op != TW_OP_CONST && args[1]->op != TW_OP_CONST;
  bool is_chosen = index->op == TW_OP_VAR && index->type == TW_INDEX &&
                   !tw_bindings_find(meter->bindings, index->var);
  if (is_chosen || tw_type_is_float(index->type) || (spreads && moves_in_visit(meter, args[0])) ||
      (is_product && moves_in_visit(meter, index)))
    return true;
  for (int i = 0; i < index->args.count; i++)
    if (takes_one_range(meter, index->args.at[i]))
      return true;
  return false;
}

static void note_read(Meter *meter, const TwExpr *load) {
  meter->rank = load->args.count;
  for (int i = 0; i < load->args.count; i++) {
    int64_t low, high;
    if (takes_one_range(meter, load->args.at[i])) {
      meter->is_unbounded[i] = true;
      continue;
    }
    if (tw_expr_evaluate(load->args.at[i], meter->bindings, &low)) {
      high = low;
      meter->beyond[i] = MAX(meter->beyond[i], high + 1 - LONGEST_DIMENSION);
    } else {
      /* A remainder of data need not be greatest where the data is. */
      low = high = evaluate(meter, load->args.at[i], -LONGEST_DIMENSION);
      for (int64_t wish = 0; wish <= LONGEST_DIMENSION; wish = wish < REACH ? wish + 1 : 4 * wish) {
        int64_t index = evaluate(meter, load->args.at[i], wish);
        low = MIN(low, index);
        high = MAX(high, index);
      }
    }
    for (int64_t at = MAX(low - REACH, 0); at <= MIN(high + REACH, LONGEST_DIMENSION - 1); at++)
      meter->is_read[i][at] = true;
  }
}

static bool is_own_buffer(const Meter *meter, const TwTensor *buffer) {
  return g_str_equal(buffer->name, meter->stage->name);
}

/* It may only keep a read inside a short dimension, and such tests do not narrow regions. */
static bool has_constant_limit(const TwExpr *test) {
  for (int i = 0; tw_op_is(test->op, TW_OPS_LOGIC) && i < test->args.count; i++)
    if (has_constant_limit(test->args.at[i]))
      return true;
  return test->op == TW_OP_LT && test->args.at[1]->op == TW_OP_CONST;
}

static void note_reads(Meter *meter, const TwExpr *expr) {
  int64_t truth = 0;
  bool is_decided = tw_op_is(expr->op, TW_OPS_LAZY) && !has_constant_limit(expr->args.at[0]) &&
                    tw_expr_list_loads(meter->arena, expr->args.at[0]).count == 0 &&
                    tw_expr_evaluate(expr->args.at[0], meter->bindings, &truth);
  for (int i = 0; i < expr->args.count; i++)
    if (!is_decided || (i > 0 && (truth != 0) == (i == 1 && expr->op != TW_OP_OR)))
      note_reads(meter, expr->args.at[i]);
  if (expr->op == TW_OP_LOAD && is_own_buffer(meter, expr->tensor))
    note_read(meter, expr);
}

static bool is_own_store(const Meter *meter, const TwStmt *store) {
  return g_strcmp0(store->origin.stage, meter->stage->name) == 0;
}

/* A reduction counts once for each element, where it starts. */
static bool is_counted(const Meter *meter, const TwStmt *store) {
  return is_own_store(meter, store) && store->origin.role != TW_ROLE_UPDATE &&
         store->origin.role != TW_ROLE_FILL;
}

static bool note_index(const TwExpr *expr, void *data) {
  Meter *meter = data;
  TwExprs loads = expr->type == TW_INDEX ? tw_expr_list_loads(meter->arena, expr) : (TwExprs){0};
  for (int i = 0; i < loads.count; i++)
    meter->gives_indices |= is_own_buffer(meter, loads.at[i]->tensor);
  return expr->type != TW_INDEX;
}

static bool is_reader(const Meter *meter, const TwStmt *store) {
  TwExprs loads = tw_expr_list_loads(meter->arena, store->store.value);
  for (int i = 0;
       !is_own_store(meter, store) && !is_own_buffer(meter, store->store.buffer) && i < loads.count;
       i++)
    if (is_own_buffer(meter, loads.at[i]->tensor))
      return true;
  return false;
}

/* Leaves the stores that count or read, and the loops in the place of each call. */
static const TwStmt *keep_relevant(const TwStmt *stmt, void *data) {
  Meter *meter = data;
  const TwStmt *nothing = tw_block(meter->arena, (TwStmts){0});
  switch (stmt->kind) {
  case TW_STMT_STORE: return is_counted(meter, stmt) || is_reader(meter, stmt) ? stmt : nothing;
  case TW_STMT_BLOCK: return stmt;
  case TW_STMT_IF:
    return tw_stmt_is_empty(stmt->body) && tw_stmt_is_empty(stmt->branch.otherwise) ? nothing
                                                                                    : stmt;
  case TW_STMT_FOR: return tw_stmt_is_empty(stmt->body) ? nothing : stmt;
  default: return stmt->body ? stmt->body : nothing;
  }
}

static void run(Meter *meter, const TwStmt *stmt);

static void visit(Meter *meter, const TwStmt *body) {
  meter->fixed_count = meter->bindings.count;
  meter->stores = 0;
  meter->rank = -1;
  memset(meter->is_read, 0, sizeof meter->is_read);
  memset(meter->beyond, 0, sizeof meter->beyond);
  run(meter, body);
  meter->fixed_count = 0;
  if (meter->steps > STEPS_PER_STAGE || meter->rank < 0)
    return;
  double allowed = SLACK;
  for (int i = 0; i < meter->rank; i++) {
    int64_t near = meter->beyond[i];
    for (int at = 0; at < LONGEST_DIMENSION; at++)
      near += meter->is_read[i][at] || meter->is_unbounded[i];
    allowed *= MAX((double)near, (double)meter->padded_tile / SLACK);
  }
  meter->most_stores = MAX(meter->most_stores, meter->stores);
  meter->most_allowed = MAX(meter->most_allowed, allowed);
}

static bool is_place(const Meter *meter, const TwStmt *loop) {
  TwPlace place = meter->stage->compute_place;
  return loop->origin.loop && loop->origin.role != TW_ROLE_INIT &&
         tw_place_equal(place, tw_loop(loop->origin.stage, loop->origin.loop));
}

/* Outside a visit, a loop takes only an iteration near its middle, and its last. */
static void run_loop(Meter *meter, const TwStmt *stmt) {
  int64_t begin = evaluate(meter, stmt->loop.begin, 0), end = evaluate(meter, stmt->loop.end, 0);
  if (tw_uses_data_end(stmt->loop.begin))
    begin = MIN(begin, evaluate(meter, stmt->loop.begin, LONGEST_DIMENSION));
  if (tw_uses_data_end(stmt->loop.end))
    end = MAX(end, evaluate(meter, stmt->loop.end, LONGEST_DIMENSION));
  bool is_inside = meter->fixed_count > 0;
  TwBindings outer = meter->bindings;
  tw_append(meter->arena, &meter->bindings, (TwBinding){stmt->loop.var, 0});
  for (int64_t i = is_inside ? begin : begin + (end - begin - 1) / 2;
       i < end && i >= begin && ++meter->steps <= STEPS_PER_STAGE;
       i = is_inside ? i + 1 : MAX(i + 1, end - 1)) {
    meter->bindings.at[outer.count].value = i;
    (!is_inside && is_place(meter, stmt) ? visit : run)(meter, stmt->body);
  }
  meter->bindings = outer;
}

static void run(Meter *meter, const TwStmt *stmt) {
  if (!stmt)
    return;
  if (stmt->kind == TW_STMT_FOR)
    run_loop(meter, stmt);
  else if (stmt->kind == TW_STMT_IF)
    run(meter, evaluate(meter, stmt->branch.test, 0) ? stmt->body : stmt->branch.otherwise);
  else if (stmt->kind == TW_STMT_STORE && is_counted(meter, stmt))
    meter->stores++;
  else if (stmt->kind == TW_STMT_STORE)
    note_reads(meter, stmt->store.value);
  for (int i = 0; stmt->kind == TW_STMT_BLOCK && i < stmt->block.count; i++)
    run(meter, stmt->block.at[i]);
}

/* Whether one of the host's axes is fused in a loop on each side of the place. */
static bool cuts_fused_loop(const TwStageInfo *host, const char *place) {
  guint64 fused[2] = {0};
  bool is_inside = false;
  for (const TwLoopInfo *loop = host->loops.at; loop < host->loops.at + host->loops.count; loop++) {
    for (int i = 0; loop->axes.count > 1 && i < loop->axes.count; i++)
      fused[is_inside] |= G_GUINT64_CONSTANT(1) << loop->axes.at[i];
    is_inside |= g_str_equal(loop->name, place);
  }
  return fused[0] & fused[1];
}

/* A tile of a fused loop can span rows, and a stencil or a read of one axis then takes them whole.
 */
static bool is_in_fused_tile(const TwSchedule *schedule, const TwStageInfo *stage) {
  const TwStageInfo *host = stage->compute_place.loop
                                ? tw_schedule_find_stage(schedule, stage->compute_place.stage)
                                : NULL;
  return host &&
         (cuts_fused_loop(host, stage->compute_place.loop) || is_in_fused_tile(schedule, host));
}

/* Whether a write cache is around all loops of the stage, or inside one of its reduction. */
static bool has_tying_cache(const TwSchedule *schedule, const TwStageInfo *stage) {
  TwStageInfos stages = tw_schedule_get_stages(schedule);
  for (const TwStageInfo *cache = stages.at; cache < stages.at + stages.count; cache++) {
    if (cache->kind != TW_STAGE_WRITE_BACK || cache->tensor != stage->tensor)
      continue;
    if (!cache->compute_place.loop || !g_str_equal(cache->compute_place.stage, stage->name))
      return true;
    for (int i = 0; i < stage->loops.count; i++) {
      if (stage->loops.at[i].is_reduction)
        return true;
      if (g_str_equal(stage->loops.at[i].name, cache->compute_place.loop))
        break;
    }
  }
  return false;
}

static bool has_fused_loop(const TwStageInfo *stage) {
  for (int i = 0; i < stage->loops.count; i++)
    if (stage->loops.at[i].axes.count > 1)
      return true;
  return false;
}

static bool reads_stage(const TwSchedule *schedule, const TwStageInfo *reader, const char *name) {
  for (int i = 0; i < reader->reads.count; i++) {
    const TwStageInfo *read = tw_schedule_find_stage(schedule, reader->reads.at[i]);
    if (read &&
        (g_str_equal(read->name, name) || (read->is_inlined && reads_stage(schedule, read, name))))
      return true;
  }
  return false;
}

static bool reads_pack(const TwSchedule *schedule, const TwStageInfo *reader) {
  TwStageInfos stages = tw_schedule_get_stages(schedule);
  for (int i = 0; i < stages.count; i++)
    if (stages.at[i].kind == TW_STAGE_PACK && reads_stage(schedule, reader, stages.at[i].name))
      return true;
  return false;
}

static bool is_inside(const TwSchedule *schedule, const TwStageInfo *stage, const char *host) {
  const char *name = stage->compute_place.loop ? stage->compute_place.stage : NULL;
  return name && (g_str_equal(name, host) ||
                  is_inside(schedule, tw_schedule_find_stage(schedule, name), host));
}

static bool asks_to_pad(const TwStep *step) {
  return g_strcmp0(tw_step_get_option(step, "tail"), "pad") == 0;
}

/* The longest tile that is to be padded, of the stage or of one that it is placed in; or 0. */
static int64_t find_padded_tile(const TwSchedule *schedule, const TwStageInfo *stage) {
  int64_t longest = 0;
  for (int i = 0; i < tw_schedule_count_steps(schedule); i++) {
    const TwStep *step = tw_schedule_get_step(schedule, i);
    const char *name = asks_to_pad(step) ? step->words.at[0].place.stage : NULL;
    if (!name || !(g_str_equal(name, stage->name) || is_inside(schedule, stage, name)))
      continue;
    for (int j = 0; j < step->words.count; j++)
      longest = MAX(longest, step->words.at[j].number);
  }
  return longest;
}

static bool ties_to_one_box(const TwSchedule *schedule, const TwStep *step, const char *name) {
  TwStepId id = step->kind->id;
  bool pads = asks_to_pad(step);
  bool ties =
      pads || id == TW_STEP_COMPUTE_WITH || id == TW_STEP_COMPUTE_AFTER || id == TW_STEP_TENSORIZE;
  for (int i = 0; ties && i < step->words.count; i++) {
    const char *word = step->words.at[i].place.stage;
    const TwStageInfo *named = word ? tw_schedule_find_stage(schedule, word) : NULL;
    if (named && (pads ? reads_stage(schedule, named, name) : g_str_equal(word, name)))
      return true;
  }
  return false;
}

/* Margins, followers, shared and fused loops, calls, packs and inner windows all take a region to
 * be one box of the tensor, which can be far more than is read. */
static bool needs_one_box(const TwSchedule *schedule, const TwStageInfo *stage) {
  for (int i = 0; i < tw_schedule_count_steps(schedule); i++)
    if (ties_to_one_box(schedule, tw_schedule_get_step(schedule, i), stage->name))
      return true;
  TwStageInfos stages = tw_schedule_get_stages(schedule);
  for (const TwStageInfo *inner = stages.at; inner < stages.at + stages.count; inner++)
    if (is_inside(schedule, inner, stage->name) &&
        (!tw_place_equal(inner->compute_place, inner->store_place) || reads_pack(schedule, inner)))
      return true;
  return reads_pack(schedule, stage) || has_tying_cache(schedule, stage) || has_fused_loop(stage);
}

static bool recurs(const TwSchedule *schedule, const TwStageInfo *stage) {
  const TwStage *definition = tw_kernel_find_stage(tw_schedule_get_kernel(schedule), stage->tensor);
  TwFactorings factorings = tw_schedule_get_nest(schedule)->factorings;
  for (int i = 0; i < factorings.count; i++)
    if (factorings.at[i].partial->tensor == stage->tensor)
      definition = factorings.at[i].partial;
  return stage->kind == TW_STAGE_COMPUTED && definition && definition->recurrence;
}

/* An output is wanted whole, and a pack or a write-back follows loops, not reads. An element of a
 * recurrence needs all that leads to it, and a scatter fills one box. */
static bool is_judged(const TwSchedule *schedule, const TwStageInfo *stage) {
  bool follows_reads = stage->kind == TW_STAGE_COMPUTED
                           ? !stage->is_inlined && stage->tensor->kind != TW_TENSOR_OUTPUT
                           : stage->kind == TW_STAGE_CACHE_READ;
  return follows_reads && stage->compute_place.loop && !is_in_fused_tile(schedule, stage) &&
         !needs_one_box(schedule, stage) && !recurs(schedule, stage) && stage->scattered.count == 0;
}

TwWorkVerdict tw_judge_work(TwArena *arena, const TwSchedule *schedule, const TwFunc *nest) {
  TwWorkVerdict verdict = {0};
  TwBindings sizes = {0};
  for (int i = 0; i < nest->kernel->sizes.count; i++)
    tw_append(arena, &sizes, (TwBinding){nest->kernel->sizes.at[i], SIZE});
  /* What is ample is reckoned for dimensions that are no longer than a size. */
  if (sizes.count == 0 || nest->kernel->products.count > 0 ||
      !tw_sizes_meet_assumptions(nest, sizes))
    return verdict;
  TwStageInfos stages = tw_schedule_get_stages(schedule);
  for (int i = 0; i < stages.count && !verdict.waste; i++) {
    if (!is_judged(schedule, &stages.at[i]))
      continue;
    g_autoptr(TwArena) scratch = tw_arena_new();
    g_autofree Meter *meter = g_new0(Meter, 1);
    meter->arena = scratch;
    meter->stage = &stages.at[i];
    meter->padded_tile = find_padded_tile(schedule, meter->stage);
    meter->bindings = tw_list_copy(scratch, sizes);
    tw_stmt_visit(nest->body, &(TwVisitor){.enter_expr = note_index, .data = meter});
    if (meter->gives_indices)
      continue;
    run(meter, tw_stmt_rewrite(nest->body,
                               &(TwRewriter){scratch, .after_stmt = keep_relevant, .data = meter}));
    verdict.judged += meter->most_allowed > 0;
    if (meter->most_stores > meter->most_allowed)
      verdict.waste = tw_arena_printf(
          arena,
          "Too much is computed for what is read: %s stores %.0f elements in an iteration of %s, "
          "where %.0f would be ample, with every size at %d.",
          meter->stage->name, meter->most_stores,
          tw_place_format(arena, meter->stage->compute_place), meter->most_allowed, SIZE);
  }
  return verdict;
}
