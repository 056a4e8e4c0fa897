/* What lies between two elements that are a constant apart is in their tensor too, since the gaps
 * of a view have lengths that are not constant. So a load may read all from its first lane to its
 * last, and on to the lanes of its siblings: the loads that are sure to run with it, and differ
 * from it by a constant. Siblings build equal loads and shuffles, which tw_introduce_lets then
 * shares. */
#include "core/passes/backend/whole-loads.h"

#include "core/analysis/linear.h"
#include "core/ir/walk.h"
#include "core/passes/backend/lane-patterns.h"
#include "core/passes/backend/zip.h"

enum { LARGEST_GROUP = 8 }; /* elements, as two pixels of four channels have */

typedef TW_LIST(int64_t) Displacements;

typedef struct {
  TwArena *arena;
  const TwTarget *target;
  GHashTable *unserved; /* see tw_load_whole_vectors */
  GHashTable *families; /* a load without its constant, to the Displacements of the sure ones */
  bool is_in_offsets;   /* of a gather, which are taken apart lane by lane */
} Loader;

/* Lane l is at base + displacement + l * stride. */
typedef struct {
  const TwExpr *family;
  const TwExpr *base;
  const TwExpr *stride;
  int64_t displacement;
} StridedLoad;

/* The elements of a tensor from base + low to base + high, all of which may be read. */
typedef struct {
  const TwTensor *tensor;
  const TwExpr *base;
  int64_t low;
  int64_t high;
} Readable;

static bool is_strided(const TwExpr *expr) {
  return expr->op == TW_OP_LOAD && expr->args.at[0]->op == TW_OP_RAMP &&
         !tw_is_dense(expr->args.at[0]);
}

static StridedLoad take_apart(TwArena *arena, const TwExpr *load) {
  int64_t displacement = 0;
  const TwExpr *ramp = tw_strip_displacement(arena, load->args.at[0], &displacement);
  return (StridedLoad){tw_load(arena, load->tensor, TW_EXPRS(ramp)), ramp->args.at[0],
                       ramp->args.at[1], displacement};
}

static const TwExpr *load_dense(TwArena *arena, const TwTensor *tensor, const TwExpr *base,
                                int64_t distance, int lanes) {
  return tw_load(arena, tensor, tw_dense_offsets(arena, base, distance, lanes));
}

/* Loads windows that cover the lanes, the last of which may overlap the one before it. */
static const TwExpr *pick_from_windows(const Loader *loader, Readable range,
                                       const int64_t *distances, int lanes) {
  TwArena *arena = loader->arena;
  int bytes = tw_type_size(range.tensor->type), width = MAX(lanes, TW_BLOCK_BYTES / bytes);
  int64_t span = range.high - range.low + 1;
  int window = tw_fit_lanes(span, width), count = (int)((span + window - 1) / window);
  TwExprs windows = {0};
  for (int i = 0; i < count; i++)
    tw_append(arena, &windows,
              load_dense(arena, range.tensor, range.base,
                         range.low + MIN((int64_t)i * window, span - window), window));
  int picks[TW_MOST_LANES];
  for (int i = 0; i < lanes; i++) {
    int place = (int)(distances[i] - range.low);
    picks[i] = place < (count - 1) * window ? place : place + count * window - (int)span;
  }
  /* Compilers shuffle very short vectors lane by lane. */
  if (window < width && (count > 1 || window * bytes < TW_BLOCK_BYTES / 2)) {
    for (int i = count; i * window < width; i++)
      tw_append(arena, &windows, windows.at[i % count]);
    windows = tw_list_copy(arena, TW_EXPRS(tw_join_vectors(arena, windows)));
  }
  if (lanes == width)
    return tw_pick_lanes(arena, windows, picks, lanes);
  int length = windows.at[0]->lanes;
  for (int i = lanes; i < length; i++)
    picks[i] = picks[i % lanes];
  return tw_slice_vector(arena, tw_pick_lanes(arena, windows, picks, MAX(length, lanes)), 0, lanes);
}

static bool has_step(const int64_t *distances, int lanes, int64_t step) {
  for (int i = 1; i < lanes; i++)
    if (distances[i] - distances[i - 1] != step)
      return false;
  return true;
}

static const TwExpr *load_pattern(const Loader *loader, const TwExpr *load, const TwExpr *base,
                                  const int64_t *distances, int lanes, bool may_pick);

/* The even lanes and the odd lanes of x / 2 or x % 2 are plain loads, so zips make them. */
static const TwExpr *zip_pattern(const Loader *loader, const TwExpr *load, const TwExpr *base,
                                 const int64_t *distances, int lanes) {
  const TwExpr *halves[2];
  int picks[TW_MOST_LANES];
  for (int parity = 0; parity < 2; parity++) {
    int64_t half[TW_MOST_LANES];
    for (int i = 0; i < lanes / 2; i++) {
      half[i] = distances[2 * i + parity];
      picks[2 * i + parity] = parity * lanes / 2 + i;
    }
    halves[parity] = lanes < 4 ? NULL : load_pattern(loader, load, base, half, lanes / 2, false);
    if (!halves[parity])
      return NULL;
  }
  return tw_shuffle(loader->arena, TW_EXPRS(halves[0], halves[1]), picks, lanes);
}

/* NULL if the lanes lie too far apart. */
static const TwExpr *load_pattern(const Loader *loader, const TwExpr *load, const TwExpr *base,
                                  const int64_t *distances, int lanes, bool may_pick) {
  TwArena *arena = loader->arena;
  TwNetwork network = tw_network_new(arena, loader->target, load->type, lanes);
  Readable range = {load->tensor, base, distances[0], distances[0]};
  for (int i = 1; i < lanes; i++) {
    range.low = MIN(range.low, distances[i]);
    range.high = MAX(range.high, distances[i]);
  }
  if (range.low == range.high) {
    const TwExpr *offset = tw_linear_normalize(arena, tw_offset(arena, base, range.low));
    return tw_broadcast(arena, tw_load(arena, load->tensor, TW_EXPRS(offset)), lanes);
  }
  if (has_step(distances, lanes, 1))
    return load_dense(arena, load->tensor, base, range.low, lanes);
  if (has_step(distances, lanes, -1))
    return tw_reverse_lanes(&network, load_dense(arena, load->tensor, base, range.low, lanes));
  if (range.high - range.low >= (int64_t)TW_LARGEST_SHUFFLED_STRIDE * load->lanes)
    return NULL;
  const TwExpr *zipped =
      tw_network_only_zips(&network) ? zip_pattern(loader, load, base, distances, lanes) : NULL;
  if (zipped || !may_pick)
    return zipped;
  if (tw_network_only_zips(&network))
    g_hash_table_add(loader->unserved, (void *)load);
  if (lanes == network.block || network.lane_bytes >= 4)
    return pick_from_windows(loader, range, distances, lanes);
  int half = lanes / 2;
  return tw_join_vectors(arena,
                         TW_EXPRS(load_pattern(loader, load, base, distances, half, true),
                                  load_pattern(loader, load, base, distances + half, half, true)));
}

static const TwExpr *load_patterns(const Loader *loader, const TwExpr *load) {
  TwArena *arena = loader->arena;
  TwLanePatterns patterns = tw_find_lane_patterns(arena, load->args.at[0]);
  const TwExpr *result = NULL;
  for (int i = patterns.count - 1; i >= 0; i--) {
    const TwLanePattern *pattern = &patterns.at[i];
    const TwExpr *value =
        load_pattern(loader, load, pattern->base, pattern->distances, load->lanes, true);
    if (!value)
      return NULL;
    result = !result || tw_expr_equal(result, value)
                 ? value
                 : tw_select(arena, tw_broadcast(arena, pattern->when, load->lanes), value, result);
  }
  return result;
}

/* Groups of `stride` elements from the start of the range, which may end inside the last group. */
typedef struct {
  Readable range;
  int stride;
  int phase;   /* the element of each group that is wanted */
  int lacking; /* elements of the last group */
} Groups;

/* Each block is loaded from its own groups, and the last load starts early if it must. The lanes
 * are of `type`, which may span several elements if none is lacking. */
static const TwExpr *load_phase(const Loader *loader, Groups groups, TwType type, int lanes) {
  TwArena *arena = loader->arena;
  TwNetwork network = tw_network_new(arena, loader->target, type, lanes);
  Readable range = groups.range;
  int unit = tw_type_size(type) / tw_type_size(range.tensor->type), count = groups.stride / unit;
  if (lanes * network.lane_bytes < TW_BLOCK_BYTES && network.has_lookup) {
    int64_t distances[TW_MOST_LANES];
    for (int i = 0; i < lanes; i++)
      distances[i] = range.low + groups.phase + (int64_t)i * groups.stride;
    return pick_from_windows(loader, range, distances, lanes);
  }
  int block = count == 1 ? lanes : network.block;
  TwExprs vectors = {0};
  for (int i = 0; i < count; i++) {
    int early = MAX(groups.lacking - (count - 1 - i) * block, 0);
    TwExprs blocks = {0};
    for (int first = 0; first < lanes; first += block)
      tw_append(arena, &blocks,
                load_dense(arena, range.tensor, range.base,
                           range.low + ((first * count + i * block) * unit - early), block * unit));
    const TwExpr *vector = tw_reinterpret(arena, type, tw_join_vectors(arena, blocks));
    tw_append(arena, &vectors,
              early > 0 && early < block ? tw_slide_lanes(&network, vector, early) : vector);
  }
  return count == 1 ? vectors.at[0] : tw_deinterleave(&network, vectors).at[groups.phase / unit];
}

static bool is_multiple(TwArena *arena, const TwExpr *expr, int64_t factor) {
  TwLinear linear = tw_linear_from_expr(arena, expr);
  for (int i = 0; i < linear.terms.count; i++)
    if (linear.terms.at[i].factor % factor != 0)
      return false;
  return linear.constant % factor == 0;
}

/* Whether the tensor is made of whole groups, one of which starts at `base`, as pixels do. In
 * a view, that must hold of each row. */
static bool starts_group(TwArena *arena, const TwTensor *tensor, const TwExpr *base, int size) {
  bool has_groups = false;
  for (int i = tensor->strides.count > 0 ? tensor->shape.count - 1 : 0; i < tensor->shape.count;
       i++)
    has_groups |= is_multiple(arena, tensor->shape.at[i], size);
  for (int i = 0; i < tensor->strides.count; i++)
    base = tw_expr_replace(arena, base, tensor->strides.at[i], tw_int(arena, 0));
  return has_groups && is_multiple(arena, base, size);
}

static Displacements find_siblings(const Loader *loader, StridedLoad load) {
  const Displacements *found = g_hash_table_lookup(loader->families, load.family);
  return found ? *found : (Displacements){0};
}

/* Of a load with a small stride, in the order of memory. */
static Groups find_groups(const Loader *loader, const TwExpr *load, int step) {
  TwArena *arena = loader->arena;
  StridedLoad own = take_apart(arena, load);
  Displacements siblings = find_siblings(loader, own);
  int stride = ABS(step);
  int64_t low = own.displacement, high = low, reach = (int64_t)stride * (load->lanes - 1);
  for (int i = 0; i < siblings.count; i++) {
    if (ABS(siblings.at[i] - own.displacement) < reach) {
      low = MIN(low, siblings.at[i]);
      high = MAX(high, siblings.at[i]);
    }
  }
  if ((high - low + 1) % stride != 0 && starts_group(arena, load->tensor, own.base, stride)) {
    low = tw_int_floor_div(low, stride) * stride;
    high = tw_int_floor_div(high, stride) * stride + stride - 1;
  }
  int phase = (int)((own.displacement - low) % stride);
  int64_t first = own.displacement - phase, back = step < 0 ? reach : 0;
  int64_t last = MIN(high, first + stride - 1);
  return (Groups){{load->tensor, own.base, first - back, last + reach - back},
                  stride,
                  phase,
                  (int)(first + stride - 1 - last)};
}

/* With a constant; the vector itself if that is 0. */
static const TwExpr *apply(TwArena *arena, TwOp op, const TwExpr *vector, int constant) {
  const TwExpr *operand = tw_const(arena, vector->type, (TwValue){.i = constant});
  return constant ? tw_binary(arena, op, vector, tw_broadcast(arena, operand, vector->lanes))
                  : vector;
}

/* A cast of strided integers to a wider type takes neighbours as one wide lane, and cuts its own
 * out of that. It needs the target's order of bytes. NULL for anything else. */
static const TwExpr *load_and_widen(const Loader *loader, const TwExpr *cast) {
  TwArena *arena = loader->arena;
  const TwExpr *load = cast->args.at[0];
  int64_t step = 0;
  if (loader->target->architecture == TW_ARCHITECTURE_ANY || loader->is_in_offsets ||
      !is_strided(load) || !tw_type_is(load->type, TW_CLASS_SIGNED | TW_CLASS_UNSIGNED) ||
      !tw_expr_is_int(load->args.at[0]->args.at[1], &step) || step < 2 || step > LARGEST_GROUP ||
      step % 2)
    return NULL;
  int bytes = tw_type_size(load->type), lanes = load->lanes;
  int wide_bytes = MIN(MIN(tw_type_size(cast->type), bytes * (int)(step & -step)), 4);
  Groups groups = find_groups(loader, load, (int)step);
  if (wide_bytes <= bytes || wide_bytes * lanes < TW_BLOCK_BYTES || groups.lacking > 0)
    return NULL;
  TwType type = wide_bytes == 2 ? TW_U16 : TW_U32;
  const TwExpr *value = load_phase(loader, groups, type, lanes);
  int below = groups.phase * bytes % wide_bytes, above = wide_bytes - bytes - below;
  if (tw_type_is_signed(load->type)) {
    value = tw_cast(arena, wide_bytes == 2 ? TW_I16 : TW_I32,
                    apply(arena, TW_OP_SHL, value, 8 * above));
    return tw_cast(arena, cast->type, apply(arena, TW_OP_SHR, value, 8 * (above + below)));
  }
  value = apply(arena, TW_OP_SHR, value, 8 * below);
  value = apply(arena, TW_OP_BIT_AND, value, above ? (1 << (8 * bytes)) - 1 : 0);
  /* x86 converts only signed lanes to floats. */
  return tw_cast(arena, cast->type,
                 type == TW_U32 && tw_type_is_float(cast->type) ? tw_cast(arena, TW_I32, value)
                                                                : value);
}

static bool contains(Displacements displacements, int64_t wanted) {
  for (int i = 0; i < displacements.count; i++)
    if (displacements.at[i] == wanted)
      return true;
  return false;
}

/* Siblings at consecutive elements are the columns of a block, whose rows are loaded and then
 * transposed. NULL if the load has no such neighbour. */
static const TwExpr *load_column(const Loader *loader, const TwExpr *load) {
  TwArena *arena = loader->arena;
  StridedLoad own = take_apart(arena, load);
  Displacements siblings = find_siblings(loader, own);
  TwNetwork network = tw_network_new(arena, loader->target, load->type, load->lanes);
  int64_t low = own.displacement, high = low;
  while (contains(siblings, low - 1))
    low--;
  while (contains(siblings, high + 1))
    high++;
  int columns = tw_fit_lanes(high - low + 1, network.block);
  if (columns == 1)
    return NULL;
  int64_t first = low + (own.displacement - low) / columns * columns;
  if (first + columns - 1 > high) {
    columns = MAX(tw_fit_lanes(2 * (high - first) + 1, columns), 2);
    first = high + 1 - columns;
  }
  int rows_in_block = network.block / columns;
  TwExprs vectors = {0};
  for (int i = 0; i < columns; i++) {
    TwExprs rows = {0};
    for (int j = 0; j < load->lanes / columns; j++) {
      int row = j / rows_in_block * network.block + i * rows_in_block + j % rows_in_block;
      const TwExpr *base = tw_add(arena, own.base, tw_scale(arena, own.stride, row));
      tw_append(arena, &rows, load_dense(arena, load->tensor, base, first, columns));
    }
    tw_append(arena, &vectors, tw_join_vectors(arena, rows));
  }
  return tw_deinterleave(&network, vectors).at[own.displacement - first];
}

/* Groups that are shorter than a block would make short rows, which cost a load each. */
static bool is_in_groups(const Loader *loader, const TwExpr *load, const TwNetwork *network,
                         int64_t step) {
  if (step >= -TW_LARGEST_SHUFFLED_STRIDE && step <= TW_LARGEST_SHUFFLED_STRIDE)
    return true;
  return step >= -LARGEST_GROUP && step <= LARGEST_GROUP && ABS(step) < network->block &&
         find_siblings(loader, take_apart(loader->arena, load)).count > 1;
}

/* NULL if it must go lane by lane. */
static const TwExpr *load_whole(const Loader *loader, const TwExpr *load) {
  if (!is_strided(load))
    return load_patterns(loader, load);
  int64_t step = 0;
  TwNetwork network = tw_network_new(loader->arena, loader->target, load->type, load->lanes);
  if (!tw_expr_is_int(load->args.at[0]->args.at[1], &step) ||
      !is_in_groups(loader, load, &network, step))
    return load_column(loader, load);
  if (ABS(step) < 2)
    return load_patterns(loader, load);
  if (tw_network_only_zips(&network) && load->lanes * network.lane_bytes <= 4)
    g_hash_table_add(loader->unserved, (void *)load);
  const TwExpr *value =
      load_phase(loader, find_groups(loader, load, (int)step), load->type, load->lanes);
  return step < 0 ? tw_reverse_lanes(&network, value) : value;
}

static bool is_lazy(const TwExpr *expr) {
  return expr->op == TW_OP_SELECT && expr->args.at[0]->op == TW_OP_BROADCAST;
}

/* Equal offsets need not be equal numbers if they read what a statement between may write. */
static bool reads_only_inputs(TwArena *arena, const TwExpr *offsets) {
  TwExprs loads = tw_expr_list_loads(arena, offsets);
  for (int i = 0; i < loads.count; i++)
    if (loads.at[i]->tensor->kind == TW_TENSOR_SCRATCH ||
        loads.at[i]->tensor->kind == TW_TENSOR_OUTPUT)
      return false;
  return true;
}

static bool add_sure_load(const TwExpr *expr, void *data) {
  const Loader *loader = data;
  if (is_strided(expr) && reads_only_inputs(loader->arena, expr->args.at[0])) {
    StridedLoad load = take_apart(loader->arena, expr);
    Displacements *siblings = g_hash_table_lookup(loader->families, load.family);
    if (!siblings) {
      siblings = tw_new(loader->arena, Displacements);
      g_hash_table_insert(loader->families, (void *)load.family, siblings);
    }
    if (!contains(*siblings, load.displacement))
      tw_append(loader->arena, siblings, load.displacement);
  }
  return expr->lanes > 1 && !is_lazy(expr);
}

static const TwExpr *rewrite_expr(const TwExpr *expr, void *data);

static const TwExpr *rewrite_branch(const Loader *outer, const TwExpr *expr) {
  g_autoptr(GHashTable) families = g_hash_table_new(tw_expr_hash, tw_expr_equal);
  Loader loader = {outer->arena, outer->target, outer->unserved, families, outer->is_in_offsets};
  tw_expr_visit(expr, &(TwVisitor){.enter_expr = add_sure_load, .data = &loader});
  return rewrite_expr(expr, &loader);
}

static const TwExpr *rewrite_expr(const TwExpr *expr, void *data) {
  const Loader *loader = data;
  if (expr->lanes == 1 && expr->args.count != 1)
    return expr;
  if (expr->op == TW_OP_LOAD && (expr->lanes == 1 || tw_is_dense(expr->args.at[0])))
    return expr;
  const TwExpr *whole = expr->op == TW_OP_LOAD   ? load_whole(loader, expr)
                        : expr->op == TW_OP_CAST ? load_and_widen(loader, expr)
                                                 : NULL;
  if (whole)
    return whole;
  Loader inner = *loader;
  inner.is_in_offsets |= expr->op == TW_OP_LOAD;
  TwExprs args = tw_list_copy(loader->arena, expr->args);
  for (int i = 0; i < args.count; i++)
    args.at[i] =
        is_lazy(expr) ? rewrite_branch(&inner, args.at[i]) : rewrite_expr(args.at[i], &inner);
  return tw_expr_with_args(loader->arena, expr, args);
}

static bool enter_straight_code(const TwStmt *stmt, void *unused) {
  return tw_stmt_is_straight(stmt);
}

static const TwStmt *rewrite_stmt(const TwStmt *stmt, void *data) {
  const Loader *loader = data;
  TwArena *arena = loader->arena;
  if (tw_stmt_is_straight(stmt))
    return NULL;
  if (!stmt->body || stmt->kind == TW_STMT_CALL)
    return stmt;
  const TwStmt *body = tw_load_whole_vectors(arena, loader->target, stmt->body, loader->unserved);
  if (stmt->kind != TW_STMT_IF)
    return tw_stmt_with_body(arena, stmt, body);
  return tw_if(
      arena, stmt->origin, stmt->branch.test, body,
      tw_load_whole_vectors(arena, loader->target, stmt->branch.otherwise, loader->unserved));
}

const TwStmt *tw_load_whole_vectors(TwArena *arena, const TwTarget *target, const TwStmt *body,
                                    GHashTable *unserved) {
  g_autoptr(GHashTable) families = g_hash_table_new(tw_expr_hash, tw_expr_equal);
  Loader loader = {arena, target, unserved, .families = families};
  tw_stmt_visit(body,
                &(TwVisitor){enter_straight_code, .enter_expr = add_sure_load, .data = &loader});
  return tw_stmt_rewrite(
      body, &(TwRewriter){arena, rewrite_stmt, .before_expr = rewrite_expr, .data = &loader});
}
