#include "core/insight/insight.h"

#include "core/analysis/counts.h"
#include "core/analysis/linear.h"
#include "core/intrinsics/description.h"
#include "core/ir/walk.h"
#include "core/passes/backend/widen.h"

#include <math.h>

typedef struct {
  TwInsight *insight;
  TwArena *arena;
  GHashTable *stored; /* the kernel's tensors that some store computes; the others are inlined */
  GHashTable *stages; /* name → its place in the list, from 1 */
} Survey;

/* Where the survey has got to. */
typedef struct {
  const TwScope *scope;
  TwStmts loops;
  const TwStmt *innermost;
  const TwStmt *call;
  int outside_call;
  double runs;
} Place;

static int find_index(const TwInsight *insight, const void *thing) {
  return GPOINTER_TO_INT(g_hash_table_lookup(insight->indices, thing)) - 1;
}

static int64_t evaluate(const TwInsight *insight, const TwExpr *extent) {
  int64_t value = 0;
  tw_expr_evaluate(extent, insight->sizes, &value);
  return MAX(value, 0);
}

int64_t tw_insight_get_extent(const TwInsight *insight, const TwTensor *tensor, int dimension) {
  return evaluate(insight, tensor->shape.at[dimension]);
}

double tw_insight_count_elements(const TwInsight *insight, const TwTensor *tensor) {
  double count = 1;
  for (int i = 0; i < tensor->shape.count; i++)
    count *= (double)tw_insight_get_extent(insight, tensor, i);
  return count;
}

static int64_t saturate(double value) {
  return (int64_t)CLAMP(value, -0x1p62, 0x1p62);
}

static int count_operations(const TwExpr *expr) {
  if (expr->op == TW_OP_LOAD || expr->type == TW_INDEX || expr->args.count == 0)
    return 0;
  int count = !tw_op_is(expr->op, TW_OPS_CONVERSION) &&
              expr->args.at[expr->args.count - 1]->type != TW_INDEX &&
              expr->args.at[expr->args.count - 1]->type != TW_BOOL;
  for (int i = 0; i < expr->args.count; i++)
    count += count_operations(expr->args.at[i]);
  return count;
}

TwExprs tw_store_get_indices(const TwStoreInsight *store, const TwAccessInsight *access) {
  return access->load ? access->load->args : store->stmt->store.indices;
}

/* How far an index moves in one trip. A clamped one is tried in the middle of the loops. */
static bool find_step(TwArena *arena, const TwInsight *insight, const TwScope *scope,
                      const TwExpr *index, const TwVar *var, int64_t *step) {
  if (tw_linear_isolate(arena, index, var, step, NULL))
    return true;
  if (tw_expr_divides_var(index, var))
    return false;
  TwVarRanges vars = tw_position_go_to(arena, insight->start, scope, 0.5).vars;
  const TwExpr *next = tw_expr_replace(arena, index, var, tw_offset(arena, tw_var(arena, var), 1));
  TwRange change = tw_expr_get_range(tw_sub(arena, next, index), vars);
  *step = change.low;
  return change.low == change.high;
}

bool tw_insight_find_stride(const TwInsight *insight, const TwStoreInsight *store,
                            const TwAccessInsight *access, const TwStmt *loop, int64_t *stride) {
  g_autoptr(TwArena) arena = tw_arena_new();
  TwExprs indices = tw_store_get_indices(store, access);
  double sum = 0;
  *stride = 0;
  for (int i = 0; i < indices.count; i++) {
    int64_t step = 0;
    if (tw_expr_uses_var(indices.at[i], loop->loop.var) &&
        !find_step(arena, insight, store->scope, indices.at[i], loop->loop.var, &step))
      return false;
    sum = sum * (i > 0 ? (double)tw_insight_get_extent(insight, access->buffer, i) : 0) +
          (double)step;
  }
  *stride = saturate(sum);
  return true;
}

static void add_access(TwInsight *insight, TwStoreInsight *store, const TwExpr *load) {
  TwAccessInsight access = {load ? load->tensor : store->stmt->store.buffer, !load, .load = load};
  access.is_irregular =
      store->innermost &&
      !tw_insight_find_stride(insight, store, &access, store->innermost, &access.stride);
  tw_append(insight->arena, &store->accesses, access);
}

static const TwStage *find_definition(const TwFunc *nest, const TwTensor *tensor) {
  for (int i = nest->factorings.count - 1; i >= 0; i--) {
    const TwFactoring *factoring = &nest->factorings.at[i];
    if (factoring->merge->tensor == tensor || factoring->partial->tensor == tensor)
      return factoring->merge->tensor == tensor ? factoring->merge : factoring->partial;
  }
  for (int i = nest->restatements.count - 1; i >= 0; i--) {
    const TwRestatement *each = &nest->restatements.at[i];
    if (each->operand && (each->operand->tensor == tensor || each->whole->tensor == tensor))
      return each->operand->tensor == tensor ? each->operand : each->restated;
  }
  return tw_kernel_find_stage(nest->kernel, tensor);
}

static void add_work(Survey *survey, const char *name, double runs, double points) {
  TwInsight *insight = survey->insight;
  int number = GPOINTER_TO_INT(g_hash_table_lookup(survey->stages, name));
  if (number == 0) {
    tw_append(survey->arena, &insight->stages, (TwStageInsight){.name = name});
    number = insight->stages.count;
    g_hash_table_insert(survey->stages, (void *)name, GINT_TO_POINTER(number));
  }
  insight->stages.at[number - 1].recomputation += points > 0 ? runs / points : 0;
}

/* Returns false if the store computes that element already, since the passes then share it. */
static bool add_inlined(Survey *survey, TwStoreInsight *store, const TwStage *stage,
                        const TwExpr *load) {
  for (int i = 0; i < store->inlined.count; i++)
    if (tw_expr_equal(store->inlined.at[i].load, load))
      return false;
  double runs = store->runs;
  for (const TwScope *scope = store->scope;
       scope && !(scope->var && tw_expr_uses_var(load, scope->var)); scope = scope->outer)
    if (scope->stmt->kind == TW_STMT_FOR)
      runs = fmin(runs, tw_insight_get_loop(survey->insight, scope->stmt)->starts);
  const char *name = stage->tensor->name;
  add_work(survey, name, runs, tw_insight_count_elements(survey->insight, stage->tensor));
  int operations = 2 * runs > store->runs ? count_operations(stage->value) : 0;
  tw_append(survey->arena, &store->inlined, (TwInlinedInsight){name, load, operations});
  return true;
}

/* Adds what `stage` reads at `point`, going on through the stages that are inlined. */
static void add_meaning(Survey *survey, TwStoreInsight *store, const TwStage *stage,
                        TwExprs point) {
  TwVars axes = {0};
  for (int i = 0; i < tw_stage_count_axes(stage); i++)
    tw_append(survey->arena, &axes, tw_stage_get_axis(stage, i).var);
  if (axes.count != point.count)
    return;
  TwExprs loads = tw_expr_list_loads(survey->arena, stage->value);
  for (int i = 0; i < loads.count; i++) {
    const TwExpr *load = tw_expr_substitute(survey->arena, loads.at[i], axes, point);
    const TwStage *inlined = g_hash_table_contains(survey->stored, load->tensor)
                                 ? NULL
                                 : find_definition(survey->insight->nest, load->tensor);
    if (!inlined)
      tw_append(survey->arena, &store->meaning, load);
    else if (add_inlined(survey, store, inlined, load))
      add_meaning(survey, store, inlined, load->args);
  }
}

/* A partial stage takes the terms of the stage that it factors, whose bounds are plainer. */
static double count_terms(const TwInsight *insight, const TwStage *stage) {
  TwFactorings factorings = insight->nest->factorings;
  for (int i = factorings.count - 1; i >= 0 && stage->conditions.count > 0; i--)
    if (factorings.at[i].partial == stage)
      stage = factorings.at[i].whole;
  return tw_stage_count_points(stage, (TwExprs){0}, insight->sizes);
}

static void account_for(Survey *survey, TwStoreInsight *store) {
  const TwClaim *claim = store->stmt->store.claim;
  TwOrigin origin = store->stmt->origin;
  bool computes = origin.role == TW_ROLE_COMPUTE || origin.role == TW_ROLE_UPDATE;
  if (!claim || !origin.stage || (!computes && origin.role != TW_ROLE_COPY))
    return;
  double points = tw_insight_count_elements(survey->insight, claim->tensor);
  const TwStage *stage = computes ? find_definition(survey->insight->nest, claim->tensor) : NULL;
  TwExprs point = claim->element;
  for (int i = 0; stage && i < MIN(stage->reduction_axes.count, claim->point.count); i++)
    tw_append(survey->arena, &point, claim->point.at[i]);
  if (stage && claim->point.count > 0)
    points = count_terms(survey->insight, stage);
  add_work(survey, origin.stage, store->runs * store->stmt->store.value->lanes, points);
  if (stage)
    add_meaning(survey, store, stage, point);
}

static int find_widest_type(const TwExpr *expr) {
  int bytes = expr->type == TW_INDEX ? 1 : tw_type_size(expr->type);
  for (int i = 0; expr->op != TW_OP_LOAD && i < expr->args.count; i++) {
    int inner = find_widest_type(expr->args.at[i]);
    bytes = MAX(bytes, inner);
  }
  return bytes;
}

/* Only what is wider than the stored type can be narrowed. An intrinsic has its own lanes, and so
 * has a store that is a vector already. */
static int measure_lanes(TwArena *arena, const TwFunc *nest, const TwStmt *store, Place place) {
  int stored = tw_type_size(store->store.buffer->type);
  int widest = find_widest_type(store->store.value);
  if (place.call || widest == stored)
    return stored;
  const TwVar *var = NULL;
  for (int i = 0; i < place.loops.count; i++) {
    const TwFor *loop = &place.loops.at[i]->loop;
    if (!tw_exprs_use_var(store->store.indices, loop->var))
      continue;
    var = loop->var;
    if (loop->mark == TW_LOOP_VECTOR)
      break;
  }
  if (!var || store->store.value->lanes > 1 || tw_expr_has_op(store->store.value, TW_OPS_FOREIGN))
    return widest;
  return tw_find_lane_bytes(arena, tw_fold_tables_in(arena, nest->constants, store), var);
}

static void add_store(Survey *survey, const TwStmt *stmt, Place place) {
  TwInsight *insight = survey->insight;
  TwStoreInsight store = {stmt,
                          place.innermost,
                          place.call,
                          place.loops,
                          place.outside_call,
                          place.scope,
                          place.runs,
                          .operations = count_operations(stmt->store.value),
                          .lane_bytes = measure_lanes(survey->arena, insight->nest, stmt, place)};
  TwExprs loads = tw_expr_list_loads(survey->arena, stmt->store.value);
  for (int i = 0; i < loads.count; i++)
    add_access(insight, &store, loads.at[i]);
  add_access(insight, &store, NULL);
  account_for(survey, &store);
  tw_append(survey->arena, &insight->stores, store);
  g_hash_table_insert(insight->indices, (void *)stmt, GINT_TO_POINTER(insight->stores.count));
}

static int64_t count_trips_at(Survey *survey, const TwScope *scope, double fraction) {
  TwPosition position =
      tw_position_go_to(survey->arena, survey->insight->start, scope->outer, fraction);
  return position.is_skipped ? 0
                             : saturate(tw_range_count(tw_scope_get_values(scope, position.vars)));
}

static void survey_stmt(Survey *survey, const TwStmt *stmt, Place place);

static Place enter(Survey *survey, Place place, const TwStmt *stmt, bool is_else) {
  place.scope = tw_scope_enter(survey->arena, place.scope, stmt, is_else);
  place.runs = tw_position_count_runs(survey->insight->start, place.scope);
  return place;
}

static void survey_loop(Survey *survey, const TwStmt *stmt, Place outside) {
  TwInsight *insight = survey->insight;
  Place place = enter(survey, outside, stmt, false);
  TwLoopInsight loop = {stmt,
                        .last_trips = count_trips_at(survey, place.scope, 1),
                        .iterations = place.runs,
                        .starts = outside.runs,
                        .scope = place.scope,
                        .first_store = insight->stores.count};
  loop.trips =
      MAX(loop.last_trips, loop.starts > 0 ? saturate(ceil(loop.iterations / loop.starts)) : 0);
  for (int half = 0; place.scope->needs.count > 0 && half < 2; half++) {
    int64_t trips = count_trips_at(survey, place.scope, half / 2.0);
    loop.trips = MAX(loop.trips, trips);
  }
  loop.last_trips = loop.last_trips > 0 ? loop.last_trips : loop.trips;
  int index = insight->loops.count;
  tw_append(survey->arena, &insight->loops, loop);
  g_hash_table_insert(insight->indices, (void *)stmt, GINT_TO_POINTER(index + 1));
  tw_append(survey->arena, &place.loops, stmt);
  place.innermost = loop.trips > 1 ? stmt : place.innermost;
  survey_stmt(survey, stmt->body, place);
  insight->loops.at[index].end_store = insight->stores.count;
}

static void survey_stmt(Survey *survey, const TwStmt *stmt, Place place) {
  if (!stmt)
    return;
  switch (stmt->kind) {
  case TW_STMT_BLOCK:
    for (int i = 0; i < stmt->block.count; i++)
      survey_stmt(survey, stmt->block.at[i], place);
    break;
  case TW_STMT_FOR: survey_loop(survey, stmt, place); break;
  case TW_STMT_IF:
  case TW_STMT_LET:
    survey_stmt(survey, stmt->body, enter(survey, place, stmt, false));
    if (stmt->kind == TW_STMT_IF && stmt->branch.otherwise)
      survey_stmt(survey, stmt->branch.otherwise, enter(survey, place, stmt, true));
    break;
  case TW_STMT_ALLOC:
    tw_append(survey->arena, &survey->insight->buffers,
              (TwBufferInsight){stmt->alloc.buffer, stmt});
    survey_stmt(survey, stmt->body, place);
    break;
  case TW_STMT_CALL:
    place.call = stmt;
    place.outside_call = place.loops.count;
    survey_stmt(survey, stmt->body, place);
    break;
  case TW_STMT_STORE: add_store(survey, stmt, place); break;
  case TW_STMT_PREFETCH:
  case TW_STMT_SETUP:
  case TW_STMT_WAIT:
  case TW_STMT_EVAL: break;
  }
}

TwInsight *tw_insight_new(const TwFunc *nest, TwBindings sizes) {
  TwArena *arena = tw_arena_new();
  tw_arena_keep(arena, nest->arena);
  TwInsight *insight = tw_new(arena, TwInsight);
  *insight =
      (TwInsight){arena, nest, .sizes = tw_kernel_complete_sizes(arena, nest->kernel, sizes)};
  insight->start = tw_position_start(arena, insight->sizes);
  insight->indices =
      tw_arena_adopt(arena, g_hash_table_new(NULL, NULL), (GDestroyNotify)g_hash_table_unref);
  insight->lone_lanes =
      tw_arena_adopt(arena, g_hash_table_new(NULL, NULL), (GDestroyNotify)g_hash_table_unref);

  g_autoptr(GHashTable) stored = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) stages = g_hash_table_new(g_str_hash, g_str_equal);
  TwStmts stores = tw_stmt_list(arena, nest->body, TW_STMT_STORE);
  for (int i = 0; i < stores.count; i++)
    if (stores.at[i]->store.claim)
      g_hash_table_add(stored, (void *)stores.at[i]->store.claim->tensor);
  survey_stmt(&(Survey){insight, arena, stored, stages}, nest->body, (Place){.runs = 1});
  for (int i = 0; i < insight->stages.count; i++)
    insight->stages.at[i].recomputation = fmax(insight->stages.at[i].recomputation, 1);
  return insight;
}

void tw_insight_unref(TwInsight *insight) {
  tw_arena_unref(insight->arena);
}

const TwLoopInsight *tw_insight_get_loop(const TwInsight *insight, const TwStmt *loop) {
  int index = find_index(insight, loop);
  return index < 0 || loop->kind != TW_STMT_FOR ? NULL : &insight->loops.at[index];
}

static bool is_in_prologue(const TwScope *scope) {
  while (scope && (scope->stmt->kind != TW_STMT_FOR || scope->stmt->origin.role != TW_ROLE_AHEAD))
    scope = scope->outer;
  return scope;
}

/* A pipeline has a second copy of some loops in its prologue, which counts if no other runs. */
const TwLoopInsight *tw_insight_find_loop(const TwInsight *insight, const char *stage,
                                          const char *loop) {
  const TwLoopInsight *found = NULL;
  for (int i = 0; stage && loop && i < insight->loops.count; i++) {
    TwOrigin origin = insight->loops.at[i].stmt->origin;
    bool is_scheduled = origin.role == TW_ROLE_COMPUTE || origin.role == TW_ROLE_UPDATE ||
                        origin.role == TW_ROLE_COPY;
    if (is_scheduled && g_strcmp0(origin.stage, stage) == 0 && g_strcmp0(origin.loop, loop) == 0 &&
        (!found || (is_in_prologue(found->scope) && insight->loops.at[i].starts > 0)))
      found = &insight->loops.at[i];
  }
  return found;
}

const TwStoreInsight *tw_insight_get_store(const TwInsight *insight, const TwStmt *store) {
  int index = find_index(insight, store);
  return index < 0 || store->kind != TW_STMT_STORE ? NULL : &insight->stores.at[index];
}

const TwStageInsight *tw_insight_find_stage(const TwInsight *insight, const char *name) {
  for (int i = 0; i < insight->stages.count; i++)
    if (g_strcmp0(insight->stages.at[i].name, name) == 0)
      return &insight->stages.at[i];
  return NULL;
}
