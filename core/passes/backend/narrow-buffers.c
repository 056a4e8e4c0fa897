/* A tile of a stage is stored in a narrower type if that holds all that the stage can compute, and
 * its vector loop then takes more lanes. `sum(k < 5, i32(X[i + k]) * taps[k])` of bytes, with taps
 * that add up to 16, is at most 4080 however far the sum has come, so it is kept in u16. */
#include "core/ir/walk.h"
#include "core/passes/backend/instructions.h"
#include "core/passes/backend/narrow-positions.h"
#include "core/passes/backend/value-ranges.h"
#include "core/passes/backend/widen.h"

enum { MOST_POINTS = 256 /* of a sum whose terms are bounded one by one */ };

typedef struct {
  const TwTensor *buffer; /* the only one that holds the stage */
  bool has_vector_store;
  bool is_refused;
  const TwTensor *narrow; /* in its place, or NULL */
  TwValueRange range;
} StageTile;

typedef struct {
  TwArena *arena;
  const TwFunc *func;
  GHashTable *tiles; /* from the tensor of each stage */
  int vector_depth;
} BufferNarrower;

static StageTile *find_tile(const BufferNarrower *narrower, const TwTensor *tensor) {
  return g_hash_table_lookup(narrower->tiles, tw_tensor_held(tensor));
}

static void refuse(const BufferNarrower *narrower, const TwTensor *buffer) {
  StageTile *tile = find_tile(narrower, buffer);
  if (tile)
    tile->is_refused = true;
}

static bool survey_stmt(const TwStmt *stmt, void *data) {
  BufferNarrower *narrower = data;
  narrower->vector_depth += tw_stmt_is_loop(stmt, TW_LOOP_VECTOR);
  for (int i = 0; stmt->kind == TW_STMT_CALL && i < stmt->call.operands.count; i++)
    refuse(narrower, stmt->call.operands.at[i].buffer);
  const TwTensor *buffer = stmt->kind == TW_STMT_ALLOC   ? stmt->alloc.buffer
                           : stmt->kind == TW_STMT_STORE ? stmt->store.buffer
                                                         : NULL;
  StageTile *tile = buffer ? find_tile(narrower, buffer) : NULL;
  if (!tile)
    return true;
  tile->has_vector_store |= stmt->kind == TW_STMT_STORE && narrower->vector_depth > 0;
  tile->is_refused |= (tile->buffer && tile->buffer != buffer) || buffer->memory ||
                      buffer->kind != TW_TENSOR_SCRATCH;
  for (int i = 0; i < buffer->shape.count; i++)
    tile->is_refused |= !tw_expr_is_int(buffer->shape.at[i], NULL);
  tile->buffer = buffer;
  return true;
}

static void leave_stmt(const TwStmt *stmt, void *data) {
  BufferNarrower *narrower = data;
  narrower->vector_depth -= tw_stmt_is_loop(stmt, TW_LOOP_VECTOR);
}

static bool survey_expr(const TwExpr *expr, void *narrower) {
  if (expr->op == TW_OP_ADDRESS)
    refuse(narrower, expr->tensor);
  return true;
}

/* The mask changes no value, but shows the reader how small the values are. */
static const TwExpr *load_narrowly(const TwExpr *expr, void *data) {
  const BufferNarrower *narrower = data;
  TwArena *arena = narrower->arena;
  const StageTile *tile = expr->op == TW_OP_LOAD ? find_tile(narrower, expr->tensor) : NULL;
  if (!tile || !tile->narrow || expr->tensor == tile->narrow)
    return expr;
  const TwExpr *value = tw_load(arena, tile->narrow, expr->args);
  TwValue mask = {.i = (int64_t)(UINT64_MAX >> __builtin_clzll(tile->range.high | 1))};
  if (tile->range.low >= 0 && mask.i < tw_type_highest(value->type).i)
    value = tw_binary(arena, TW_OP_BIT_AND, value, tw_const(arena, value->type, mask));
  return tw_cast(arena, expr->type, value);
}

/* Of its values, and of every part of its sums. */
static bool find_range(const BufferNarrower *narrower, const TwStage *stage, const TwExpr *value,
                       TwValueRange *range) {
  TwArena *arena = narrower->arena;
  int64_t points = 1;
  for (int i = 0; i < stage->reduction_axes.count; i++) {
    int64_t extent = 0;
    if (stage->reducer != TW_OP_ADD ||
        !tw_expr_is_int(stage->reduction_axes.at[i].extent, &extent) || extent < 1 ||
        __builtin_mul_overflow(points, extent, &points))
      return false;
  }
  TwValueRanges ranges = {.arena = arena};
  int64_t tried = points <= MOST_POINTS && narrower->func->constants.count ? points : 1;
  *range = (TwValueRange){0, 0};
  for (int64_t point = 0; point < tried; point++) {
    const TwExpr *term = value;
    for (int64_t i = 0, rest = point; tried > 1 && i < stage->reduction_axes.count; i++) {
      TwAxis axis = stage->reduction_axes.at[i];
      term = tw_expr_replace(arena, term, axis.var, tw_int(arena, rest % axis.extent->value.i));
      rest /= axis.extent->value.i;
    }
    TwValueRange one =
        tw_value_range(&ranges, tw_fold_tables(arena, narrower->func->constants, term));
    one = tw_value_range_multiply(one, (TwValueRange){0, points / tried});
    *range = tw_value_range_add(*range, one);
  }
  return true;
}

static bool choose_type(BufferNarrower *narrower, const TwStage *stage, StageTile *tile) {
  TwArena *arena = narrower->arena;
  const TwExpr *value = tw_expr_rewrite(
      stage->value, &(TwRewriter){arena, .after_expr = load_narrowly, .data = narrower});
  if (!find_range(narrower, stage, value, &tile->range))
    return false;
  TwExprs indices = {0};
  for (int i = 0; i < stage->axes.count; i++)
    tw_append(arena, &indices, tw_var(arena, stage->axes.at[i].var));
  for (int bytes = 2; !tile->narrow && bytes < tw_type_size(value->type); bytes *= 2) {
    TwTensor *narrow = tw_clone(arena, TwTensor, tile->buffer);
    narrow->type = tw_integer_type(bytes, tile->range.low < 0);
    narrow->holds = stage->tensor;
    const TwStmt *trial =
        tw_store(arena, (TwOrigin){0}, narrow, indices, tw_cast(arena, narrow->type, value), NULL);
    if (tw_value_range_fits(tile->range, narrow->type) &&
        tw_find_lane_bytes(arena, trial, stage->axes.at[stage->axes.count - 1].var) == bytes)
      tile->narrow = narrow;
  }
  return tile->narrow != NULL;
}

static const TwStmt *store_narrowly(const TwStmt *stmt, void *data) {
  const BufferNarrower *narrower = data;
  TwArena *arena = narrower->arena;
  bool is_access = stmt->kind == TW_STMT_STORE || stmt->kind == TW_STMT_PREFETCH;
  const StageTile *tile = is_access                     ? find_tile(narrower, stmt->store.buffer)
                          : stmt->kind == TW_STMT_ALLOC ? find_tile(narrower, stmt->alloc.buffer)
                                                        : NULL;
  if (!tile || !tile->narrow)
    return stmt;
  TwStmt *copy = tw_clone(arena, TwStmt, stmt);
  *(is_access ? &copy->store.buffer : &copy->alloc.buffer) = tile->narrow;
  if (stmt->kind != TW_STMT_STORE)
    return copy;
  const TwExpr *value = stmt->store.value;
  TwType type = tile->narrow->type;
  bool is_update =
      value->op == TW_OP_ADD &&
      tw_expr_equal(value->args.at[0], load_narrowly(tw_store_get_target(arena, stmt), data));
  copy->store.value = is_update ? tw_binary(arena, TW_OP_ADD, tw_store_get_target(arena, copy),
                                            tw_cast(arena, type, value->args.at[1]))
                                : tw_cast_folded(arena, type, value);
  return copy;
}

const TwFunc *tw_narrow_buffers(TwArena *arena, const TwFunc *func, const TwTarget *target,
                                GError **error) {
  if (target->vector_bytes > 0)
    func = tw_narrow_positions(arena, func);
  g_autoptr(GHashTable) tiles = g_hash_table_new(NULL, NULL);
  BufferNarrower narrower = {arena, func, .tiles = tiles};
  TwStages stages = func->kernel && target->vector_bytes ? func->kernel->stages : (TwStages){0};
  for (int i = 0; i < stages.count; i++) {
    const TwTensor *tensor = stages.at[i]->tensor;
    if (tw_type_is_integer(tensor->type) && tw_type_size(tensor->type) > 2 && tensor->shape.count &&
        tensor->kind == TW_TENSOR_SCRATCH)
      g_hash_table_insert(tiles, (void *)tensor, tw_new(arena, StageTile));
  }
  if (g_hash_table_size(tiles) == 0)
    return func;
  tw_stmt_visit(func->body, &(TwVisitor){survey_stmt, leave_stmt, survey_expr, .data = &narrower});
  bool is_any = false;
  for (int i = 0; i < stages.count; i++) {
    StageTile *tile = g_hash_table_lookup(tiles, stages.at[i]->tensor);
    is_any |= tile && tile->has_vector_store && !tile->is_refused &&
              choose_type(&narrower, stages.at[i], tile);
  }
  TwRewriter rewriter = {arena, .after_stmt = store_narrowly, .after_expr = load_narrowly,
                         .data = &narrower};
  return is_any ? tw_func_with_body(arena, func, tw_stmt_rewrite(func->body, &rewriter)) : func;
}
