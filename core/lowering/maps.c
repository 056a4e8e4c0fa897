/* An index that is not affine may have no useful bounds, and yet take few values at a visit. The
 * region then runs over coordinates that are affine, and a map gives the element of each:
 *
 *   the reader loads        coordinates in a tile of y     map
 *   G[(y - 1) % H]          c = y - 1                      c % H       it wraps
 *   G[row[o] + y]           c = y                          row[o] + c  data that stays fixed
 *   G[y * H / n]            c = y                          c * H / n   any other function of y
 *   G[f(y, k)], k < 4       c = 4 * y + k                  f(c / 4, c % 4)
 *
 * The last form also serves an affine index whose taps are far apart, such as y + 64 * k.
 * The reader finds its element at c, and never works out the index. Reads that differ only in c,
 * as the taps of a stencil do in the first two forms, can share a box.
 *
 * A map is also evaluated where the reader's `select` would not have made the load. So it is
 * clamped to the tensor, as are the indices of the loads in it, unless they are surely inside. */
#include "core/analysis/data-range.h"
#include "core/analysis/linear.h"
#include "core/ir/walk.h"
#include "core/lowering/needs.h"

enum { MOST_TAPS = 64, WINDOW_ALLOWANCE = 8, SHORTEST_DISTANT_STRIDE = 4 };

/* The variables of an index: those that have one value at a visit, and those that move. */
typedef struct {
  TwVars fixed;
  TwExprs values;
  TwVars moving;
  TwIntervals ranges;
} IndexVars;

static bool add_var(const TwReaderSweep *sweep, const TwExpr *index, const TwVar *var,
                    IndexVars *vars) {
  TwArena *arena = sweep->lowering->arena;
  if (!tw_expr_uses_var(index, var))
    return true;
  TwInterval range = tw_reader_sweep_bound(sweep, tw_var(arena, var));
  if (!range.low || !range.high)
    return false;
  if (tw_facts_prove_le(sweep->lowering->facts, range.high, range.low)) {
    tw_append(arena, &vars->fixed, var);
    tw_append(arena, &vars->values, tw_linear_normalize(arena, range.low));
  } else {
    tw_append(arena, &vars->moving, var);
    tw_append(arena, &vars->ranges, range);
  }
  return true;
}

static bool sort_vars(const TwReaderSweep *sweep, const TwExpr *index, IndexVars *vars) {
  TwVars roots = sweep->reader->stage->roots;
  for (int i = 0; i < roots.count; i++)
    if (!add_var(sweep, index, roots.at[i], vars))
      return false;
  for (int i = roots.count; i < sweep->movers.count; i++) {
    const TwVar *loop = sweep->movers.at[i].var;
    if (!tw_expr_uses_any(tw_var(sweep->lowering->arena, loop), roots) &&
        !add_var(sweep, index, loop, vars))
      return false;
  }
  return true;
}

/* For x % extent, the index x; else NULL. */
static const TwExpr *find_dividend(TwArena *arena, const TwExpr *index, const TwExpr *extent) {
  const TwExpr *remainder = index->op == TW_OP_CAST ? index->args.at[0] : index;
  if (remainder->op != TW_OP_MOD)
    return NULL;
  const TwExpr *sides[2];
  for (int i = 0; i < 2; i++)
    sides[i] = remainder == index ? remainder->args.at[i]
                                  : tw_find_cast_index(arena, remainder->args.at[i]);
  if (!sides[0] && remainder->type == TW_I64)
    sides[0] = tw_cast(arena, TW_INDEX, remainder->args.at[0]);
  int64_t difference = 0;
  if (!sides[0] || !sides[1] || !tw_linear_difference(arena, sides[1], extent, &difference) ||
      difference != 0)
    return NULL;
  /* (x % n + 1) % n is (x + 1) % n, as when the reader's own coordinates wrap. */
  TwLinear sum = tw_linear_from_expr(arena, sides[0]);
  const TwExpr *dividend = tw_int(arena, sum.constant);
  for (int i = 0; i < sum.terms.count; i++) {
    const TwExpr *inner = find_dividend(arena, sum.terms.at[i].atom, extent);
    dividend =
        tw_add(arena, dividend,
               tw_scale(arena, inner ? inner : sum.terms.at[i].atom, sum.terms.at[i].factor));
  }
  return dividend;
}

/* y + H - 1 is the row before y, as C must spell it. */
static const TwExpr *drop_turn(TwArena *arena, const TwExpr *dividend, const TwExpr *extent) {
  TwLinear sum = tw_linear_from_expr(arena, dividend);
  TwLinear turn = tw_linear_from_expr(arena, extent);
  bool has_turn = turn.terms.count > 0 || 2 * sum.constant > turn.constant;
  for (int i = 0; i < turn.terms.count; i++)
    has_turn &= tw_linear_factor_of(sum, turn.terms.at[i].atom) == turn.terms.at[i].factor;
  return has_turn ? tw_linear_to_expr(arena, tw_linear_add(arena, sum, turn, -1)) : dividend;
}

/* Data may move the dividend, if only so far. */
static bool map_wrap(const TwReaderSweep *sweep, const TwExpr *index, const TwExpr *extent,
                     const TwExpr *coordinate, const IndexVars *vars, TwSpan *span) {
  TwArena *arena = sweep->lowering->arena;
  span->position = find_dividend(arena, index, extent);
  span->wraps = span->position &&
                (tw_is_about_indices(span->position) ||
                 (vars->moving.count > 0 && tw_reader_sweep_bound(sweep, span->position).low));
  if (!span->wraps)
    return false;
  span->position = drop_turn(arena, span->position, extent);
  span->map = tw_cast(arena, TW_INDEX,
                      tw_binary(arena, TW_OP_MOD, tw_cast(arena, TW_I64, coordinate),
                                tw_cast_folded(arena, TW_I64, extent)));
  return true;
}

static bool map_offset(TwArena *arena, const TwExpr *index, const IndexVars *vars,
                       const TwExpr *coordinate, TwSpan *span) {
  TwLinear sum = tw_linear_from_expr(arena, index);
  TwLinear affine = {.constant = sum.constant};
  TwLinear base = {0};
  for (int i = 0; i < sum.terms.count; i++) {
    TwTerm term = sum.terms.at[i];
    if (tw_is_about_indices(term.atom))
      tw_append(arena, &affine.terms, term);
    else if (tw_expr_uses_any(term.atom, vars->moving))
      return false;
    else
      tw_append(arena, &base.terms, term);
  }
  span->position = tw_linear_to_expr(arena, affine);
  span->map = tw_add(
      arena, tw_expr_substitute(arena, tw_linear_to_expr(arena, base), vars->fixed, vars->values),
      coordinate);
  return true;
}

/* All but the first of the moving variables must count few taps from a constant. */
static bool map_gather(TwArena *arena, const TwExpr *index, IndexVars vars,
                       const TwExpr *coordinate, TwSpan *span) {
  const TwExpr *position = tw_int(arena, 0);
  int64_t taps = 1;
  for (int i = vars.moving.count - 1; i >= 0; i--) {
    const TwExpr *var = tw_var(arena, vars.moving.at[i]);
    const TwExpr *value = tw_floor_div(arena, coordinate, taps);
    int64_t low = 0;
    int64_t high = 0;
    if (i > 0 && (!tw_expr_is_int(vars.ranges.at[i].low, &low) ||
                  !tw_expr_is_int(vars.ranges.at[i].high, &high) || high - low >= MOST_TAPS / taps))
      return false;
    position = tw_add(arena, tw_scale(arena, tw_offset(arena, var, -low), taps), position);
    if (i > 0)
      value =
          tw_offset(arena, tw_binary(arena, TW_OP_MOD, value, tw_int(arena, high - low + 1)), low);
    taps *= high - low + 1;
    tw_append(arena, &vars.fixed, vars.moving.at[i]);
    tw_append(arena, &vars.values, value);
  }
  span->position = position;
  span->map = tw_expr_substitute(arena, index, vars.fixed, vars.values);
  return true;
}

static bool uses_loops(const TwReaderSweep *sweep, const TwExpr *expr) {
  for (const TwSite *site = sweep->place; expr && site->parent; site = site->parent) {
    const TwVar *boxes = tw_get_header(sweep->lowering, site)->boxes.var;
    if (tw_expr_uses_var(expr, site->var) || (boxes && tw_expr_uses_var(expr, boxes)))
      return true;
  }
  return false;
}

static bool moves_with_place(const TwReaderSweep *sweep, TwInterval range) {
  return uses_loops(sweep, range.low) || uses_loops(sweep, range.high);
}

static bool count_at_most(const TwReaderSweep *sweep, TwInterval range, int64_t *count) {
  TwArena *arena = sweep->lowering->arena;
  return range.low && range.high &&
         tw_facts_upper_bound(sweep->lowering->facts,
                              tw_offset(arena, tw_sub(arena, range.high, range.low), 1), count);
}

/* For a span of any length. A table that is looked up all along each of its rows stays whole, and
 * so does a dimension that moves with another, which would be computed for each pair of values. */
static bool is_long_span_better(const TwReaderSweep *sweep, const TwNeed *need, int dimension,
                                TwVars moving, TwSpan span) {
  const TwExpr *load = need->read.load;
  bool is_per_visit = uses_loops(sweep, span.map);
  for (int i = 0; i < load->args.count; i++) {
    if (i != dimension && tw_expr_uses_any(load->args.at[i], moving))
      return false;
    is_per_visit &= i == dimension || !moves_with_place(sweep, need->hull.at[i]);
  }
  return is_per_visit || moves_with_place(sweep, span.range);
}

static bool is_better(const TwReaderSweep *sweep, const TwNeed *need, int dimension, TwVars moving,
                      TwSpan span) {
  TwFacts *facts = sweep->lowering->facts;
  TwArena *arena = sweep->lowering->arena;
  const TwExpr *extent = need->read.load->tensor->shape.at[dimension];
  TwInterval hull = need->hull.at[dimension];
  int64_t count = 0;
  int64_t rival = 0;
  if (count_at_most(sweep, span.range, &count)) {
    if (tw_expr_is_int(extent, &rival) && count >= rival)
      return false;
    /* A window of the tensor itself reads its inputs in order, and can slide. */
    int64_t allowance = span.wraps || moving.count == 0 ? 0 : count + WINDOW_ALLOWANCE;
    return !count_at_most(sweep, hull, &rival) || count + allowance < rival ||
           (span.wraps && count == rival);
  }
  const TwExpr *length = tw_offset(arena, tw_sub(arena, span.range.high, span.range.low), 1);
  if (tw_expr_is_int(extent, NULL) || tw_facts_prove_le(facts, extent, length) ||
      (!span.wraps && hull.low && hull.high))
    return false;
  return is_long_span_better(sweep, need, dimension, moving, span);
}

/* Whether a reduction strides over the dimension, as that of a dilated convolution does. */
static bool has_distant_taps(const TwReaderSweep *sweep, const TwExpr *index) {
  const TwPlanStage *reader = sweep->reader->stage;
  for (int i = reader->spatial_count; i < reader->roots.count; i++) {
    int64_t stride = 0;
    const TwExpr *rest = NULL;
    if (tw_linear_isolate(sweep->lowering->arena, index, reader->roots.at[i], &stride, &rest)
            ? ABS(stride) >= SHORTEST_DISTANT_STRIDE
            : tw_has_product_of_variables(index))
      return true;
  }
  return false;
}

/* Whether a `select` in the index may take it any distance during one visit. */
static bool jumps(const TwReaderSweep *sweep, const TwExpr *index, TwInterval hull) {
  int64_t count = 0;
  return tw_expr_has_op(index, TW_OPS_LAZY) && !count_at_most(sweep, hull, &count);
}

bool tw_find_mapped_span(const TwReaderSweep *sweep, const TwStageNode *node, const TwNeed *need,
                         int dimension, TwSpan *span) {
  TwArena *arena = sweep->lowering->arena;
  const TwExpr *index = need->read.load->args.at[dimension];
  const TwExpr *coordinate = tw_var(arena, node->stage->roots.at[dimension]);
  bool is_affine = tw_is_about_indices(index);
  /* The casts tell the proof that two coordinates may stand for one element. */
  if (is_affine &&
      (has_distant_taps(sweep, index) || jumps(sweep, index, need->hull.at[dimension])) &&
      tw_find_granule(node, dimension) == 0)
    index = tw_cast(arena, TW_INDEX, tw_cast(arena, TW_I64, index));
  else if (is_affine && index->op != TW_OP_MOD)
    return false;
  if (tw_expr_count_nodes(index, TW_MAX_INDEX_NODES) > TW_MAX_INDEX_NODES)
    return false;
  index = tw_reader_sweep_specialize(sweep, index);
  IndexVars vars = {0};
  TwSpan mapped = {0};
  if (!sort_vars(sweep, index, &vars) ||
      !(map_wrap(sweep, index, node->stage->tensor->shape.at[dimension], coordinate, &vars,
                 &mapped) ||
        (!tw_is_about_indices(index) && (map_offset(arena, index, &vars, coordinate, &mapped) ||
                                         map_gather(arena, index, vars, coordinate, &mapped)))))
    return false;
  mapped.range = tw_reader_sweep_bound(sweep, mapped.position);
  if (!mapped.range.low || !mapped.range.high ||
      !is_better(sweep, need, dimension, vars.moving, mapped))
    return false;
  *span = mapped;
  return true;
}

typedef struct {
  TwLowering *lowering;
  const TwStageNode *node;
  TwNeeds needs;
  const TwVar *coordinate; /* NULL if the map may use several */
  TwExprs *gates;
  TwReads *borrowed;
  bool has_failed;
} MapSecurer;

/* Whether index < end. For p / W + 1 < H + 1, as a fused loop has, it asks whether p < H * W. */
static bool is_below(TwFacts *facts, const TwExpr *index, const TwExpr *end) {
  TwArena *arena = tw_facts_get_arena(facts);
  if (tw_facts_prove_le(facts, tw_offset(arena, index, 1), end))
    return true;
  TwLinear sum = tw_linear_from_expr(arena, index);
  for (int i = 0; i < sum.terms.count; i++) {
    const TwExpr *atom = sum.terms.at[i].atom;
    if (atom->op != TW_OP_DIV || sum.terms.at[i].factor != 1)
      continue;
    const TwExpr *rest = tw_linear_normalize(arena, tw_sub(arena, index, atom));
    int64_t most = 0;
    if (tw_facts_upper_bound(facts, rest, &most))
      rest = tw_int(arena, most);
    const TwExpr *room = tw_linear_normalize(arena, tw_sub(arena, end, rest));
    return tw_facts_prove_le(facts, tw_int(arena, 1), atom->args.at[1]) &&
           is_below(facts, atom->args.at[0], tw_mul(arena, room, atom->args.at[1]));
  }
  return false;
}

static bool is_inside(TwFacts *facts, const TwExpr *index, const TwExpr *extent) {
  TwArena *arena = tw_facts_get_arena(facts);
  TwInterval range = tw_bound_over_data(facts, index);
  return range.low && range.high && tw_facts_prove_le(facts, tw_int(arena, 0), range.low) &&
         is_below(facts, range.high, extent);
}

/* Where a dimension is empty, the reader cannot be making this load. */
static void require_extent(MapSecurer *securer, const TwExpr *extent) {
  TwArena *arena = securer->lowering->arena;
  const TwExpr *gate = tw_binary(arena, TW_OP_GT, extent, tw_int(arena, 0));
  tw_append(arena, securer->gates, gate);
  tw_facts_assume(securer->lowering->facts, gate);
}

static const TwExpr *clamp_inside(MapSecurer *securer, const TwExpr *index, const TwExpr *extent) {
  TwArena *arena = securer->lowering->arena;
  if (is_inside(securer->lowering->facts, index, extent))
    return index;
  require_extent(securer, extent);
  if (is_inside(securer->lowering->facts, index, extent))
    return index;
  return tw_min(arena, tw_max(arena, index, tw_int(arena, 0)), tw_offset(arena, extent, -1));
}

/* Whether `source` has been computed when the node starts, and is still there. */
static bool is_ready(const TwStageNode *source, const TwStageNode *node) {
  if (source->host || source->stage->kind == TW_STAGE_PACK || source->recurrence.count > 0 ||
      !tw_site_is_within(node->place, source->place))
    return false;
  const TwSite *branch = node->sites[0];
  while (branch->parent != source->place)
    branch = branch->parent;
  const TwSite **producer = source->place->producers.at;
  while (*producer != branch && *producer != source->sites[0])
    producer++;
  return *producer != branch;
}

/* The node reads a tensor for its map as the readers did for their indices. Returns its source. */
static const TwStageNode *borrow_read(MapSecurer *securer, const TwTensor *tensor) {
  const TwStageRead *own = tw_stage_node_find_read(securer->node, tensor);
  securer->has_failed |= tensor->holds != NULL; /* an alias, which only a pack serves */
  if (tw_tensor_is_given(tensor))
    return NULL;
  const TwStageNode *source = NULL;
  for (int i = 0; i < securer->needs.count; i++) {
    const TwStageRead *read =
        tw_find_source(securer->lowering, securer->needs.at[i].reader, tensor);
    securer->has_failed |= !read || !read->source || tw_read_find_follower(read) ||
                           (source && source != read->source) ||
                           (own && own->source != read->source) ||
                           !is_ready(read->source, securer->node);
    if (securer->has_failed)
      return NULL;
    source = read->source;
  }
  for (int i = 0; i < securer->borrowed->count; i++)
    securer->has_failed |=
        securer->borrowed->at[i].tensor == tensor && securer->borrowed->at[i].source != source;
  tw_append(securer->lowering->arena, securer->borrowed,
            (TwStageRead){securer->node, tensor, source});
  return source;
}

/* A source that is not whole holds a box around what the readers load. That holds what the map
 * loads too, if its indices are linear and need no clamp. */
static const TwExpr *secure_load(const TwExpr *expr, void *data) {
  MapSecurer *securer = data;
  TwArena *arena = securer->lowering->arena;
  if (expr->op != TW_OP_LOAD || securer->has_failed)
    return expr;
  if (tw_tensor_is_given(tw_tensor_held(expr->tensor))) /* and so is read past any pack of it */
    expr = tw_load(arena, tw_tensor_held(expr->tensor), expr->args);
  const TwStageNode *source = borrow_read(securer, expr->tensor);
  bool is_part = source && (source->place->parent || !source->stage->definition);
  TwExprs indices = tw_list_copy(arena, expr->args);
  for (int i = 0; i < indices.count; i++) {
    const TwExpr *index = expr->args.at[i];
    indices.at[i] = clamp_inside(securer, index, expr->tensor->shape.at[i]);
    securer->has_failed |= is_part && (indices.at[i] != index || !tw_is_about_indices(index) ||
                                       tw_expr_has_op(index, TW_OPS_CHOICE));
    int64_t factor = 0;
    const TwExpr *rest = NULL;
    securer->has_failed |= is_part && securer->needs.count > 1 &&
                           !(securer->coordinate &&
                             tw_linear_isolate(arena, index, securer->coordinate, &factor, &rest));
  }
  return tw_expr_with_args(arena, expr, indices);
}

bool tw_secure_map(TwLowering *lowering, const TwStageNode *node, TwNeeds needs, TwSpans spans,
                   int dimension, TwSpan *span, TwExprs *gates, TwReads *borrowed) {
  TwArena *arena = lowering->arena;
  MapSecurer securer = {lowering,
                        node,
                        needs,
                        span->is_fused ? NULL : node->stage->roots.at[dimension],
                        gates,
                        borrowed,
                        .has_failed = false};
  tw_enter_site(lowering, node->place);
  for (int i = 0; i < spans.count; i++) {
    TwInterval range = i == dimension ? span->range : spans.at[i].range;
    if (i == dimension || (span->is_fused && spans.at[i].is_fused))
      tw_facts_enter_loop(lowering->facts, node->stage->roots.at[i], range.low,
                          tw_offset(arena, range.high, 1));
  }
  span->map =
      tw_expr_rewrite(span->map, &(TwRewriter){arena, .after_expr = secure_load, .data = &securer});
  span->map = clamp_inside(&securer, span->map, node->stage->tensor->shape.at[dimension]);
  return !securer.has_failed;
}
