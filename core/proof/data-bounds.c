/* To isl, a load is an unknown with any value of its type. There are two ways to say more.
 *
 * A stage has a summary: the values that any of its elements can have, for each choice of sizes.
 *
 *   Slot[i < n] = clamp(i64(I[i]), 0, m - 1)      [n, m] -> { [v] : 0 <= v < m, or v = m - 1 }
 *
 * It is found from the summaries of the stages that it reads, so a long chain costs one question a
 * stage, and it covers reductions.
 *
 * A summary forgets which element has which value. Where that matters, as in A[i + Step[i]] or
 * under a test that another stage made, loads are replaced by their definitions, a few stages deep.
 */
#include "core/proof/data-bounds.h"

#include "core/ir/domain.h"
#include "core/ir/walk.h"
#include "core/proof/floats.h"

#include <isl/ilp.h>
#include <math.h>

enum {
  OPERATIONS_PER_QUESTION = 300000,
  MOST_PIECES = 4, /* of a summary */
  DEEPEST_EXPANSION = 16,
  DEEPEST_WINDOW_EXPANSION = 4,
  MOST_EXPANDED_NODES = 600,
  SIZE_BITS = 48, /* no memory holds a longer dimension */
};

struct TwDataBounds {
  const TwKernel *kernel;
  TwFloatModel model;
  isl_ctx *ctx;
  TwArena *arena;
  GHashTable *stages;   /* from tensors */
  GHashTable *integers; /* from tensors to summaries; NULL where none was found */
  GHashTable *floats;   /* from tensors to TwFloatBounds */
  GHashTable *unsteady; /* tensors whose element, if it is computed twice, may have two values */
};

/* Some iterations of a stage, with what is known of the data there. */
typedef struct {
  TwDataBounds *bounds;
  TwAffine affine;
  isl_set *where;
} DataQuestion;

static TwDataBounds *make_bounds(const TwKernel *kernel, TwFloatModel model, isl_ctx *ctx) {
  TwDataBounds *bounds = g_new(TwDataBounds, 1);
  *bounds = (TwDataBounds){kernel,
                           model,
                           ctx,
                           tw_arena_new(),
                           g_hash_table_new(NULL, NULL),
                           g_hash_table_new(NULL, NULL),
                           g_hash_table_new(NULL, NULL),
                           g_hash_table_new(NULL, NULL)};
  for (int i = 0; i < kernel->stages.count; i++)
    g_hash_table_insert(bounds->stages, (void *)kernel->stages.at[i]->tensor,
                        (void *)kernel->stages.at[i]);
  return bounds;
}

TwDataBounds *tw_data_bounds_new(const TwKernel *kernel, TwFloatModel model) {
  return make_bounds(kernel, model, tw_isl_ctx_new(OPERATIONS_PER_QUESTION));
}

void tw_data_bounds_free(TwDataBounds *bounds) {
  g_hash_table_unref(bounds->stages);
  g_hash_table_unref(bounds->integers);
  g_hash_table_unref(bounds->floats);
  g_hash_table_unref(bounds->unsteady);
  tw_arena_unref(bounds->arena);
  g_clear_pointer(&bounds->ctx, isl_ctx_free);
  g_free(bounds);
}

static bool has_failed(const TwDataBounds *bounds) {
  return isl_ctx_last_error(bounds->ctx) != isl_error_none;
}

static isl_set *limit_sizes(const TwAffine *affine, isl_set *where) {
  for (int i = 0; i < affine->sizes.count; i++)
    where = isl_set_upper_bound_val(where, isl_dim_param, i,
                                    isl_val_int_from_si(affine->ctx, INT64_C(1) << SIZE_BITS));
  return where;
}

/* The stage's elements, not yet the terms of its reduction. */
static DataQuestion start_question(TwDataBounds *bounds, const TwStage *stage) {
  isl_ctx_reset_error(bounds->ctx);
  isl_ctx_reset_operations(bounds->ctx);
  const TwKernel *kernel = bounds->kernel;
  DataQuestion question = {bounds, {.ctx = bounds->ctx, bounds->arena, kernel->sizes}, NULL};
  question.affine.assumed = kernel->data_assumptions;
  isl_set *where =
      limit_sizes(&question.affine, tw_affine_start(&question.affine, kernel->assumptions));
  question.where = tw_affine_enter_axes(&question.affine, where, stage->axes);
  return question;
}

static void assume(DataQuestion *question, const TwExpr *condition, bool truth) {
  question->where = tw_affine_narrow(&question->affine, question->where, condition, truth);
}

static isl_set *list_values(DataQuestion *question, const TwExpr *expr) {
  isl_map *values = tw_affine_map(&question->affine, isl_set_copy(question->where), TW_EXPRS(expr));
  return tw_affine_drop_unknowns(&question->affine, isl_map_range(values));
}

static double round_outwards(isl_val *end, double infinity) {
  double value = isl_val_is_int(end) == isl_bool_true ? isl_val_get_d(end) : infinity;
  isl_val_free(end);
  return fabs(value) < 0x1p53 ? value : nextafter(value, infinity);
}

static TwFloatSpan measure(const TwExpr *integer, void *question) {
  isl_set *values = isl_set_project_out_all_params(list_values(question, integer));
  double low = round_outwards(isl_set_dim_min_val(isl_set_copy(values), 0), -INFINITY);
  return (TwFloatSpan){.low = low,
                       .high = round_outwards(isl_set_dim_max_val(values, 0), INFINITY)};
}

static TwFloatContext make_context(DataQuestion *question, TwGuards guards) {
  TwDataBounds *bounds = question->bounds;
  return (TwFloatContext){
      bounds->arena, guards,   bounds->model == TW_FLOATS_WITHOUT_NAN, bounds->floats,
      measure,       question, bounds->kernel->data_assumptions};
}

static void apply_summaries(DataQuestion *question, const TwExpr *expr) {
  for (int i = 0; expr->op != TW_OP_LOAD && i < expr->args.count; i++)
    apply_summaries(question, expr->args.at[i]);
  const TwExpr *load = expr;
  while (load->op == TW_OP_EXTERN)
    load = load->args.at[0];
  isl_set *summary =
      load->op == TW_OP_LOAD ? g_hash_table_lookup(question->bounds->integers, load->tensor) : NULL;
  if (!summary)
    return;
  isl_map *values = tw_affine_map(&question->affine, question->where, TW_EXPRS(expr));
  question->where =
      tw_set_coalesce(isl_map_domain(isl_map_intersect_range(values, isl_set_copy(summary))));
}

/* `guards` hold where `expr` is evaluated, and the first `assumed` of them throughout. */
static void bound_casts(DataQuestion *question, const TwExpr *expr, TwGuards guards, int assumed) {
  TwArena *arena = question->bounds->arena;
  for (int i = 0; expr->op != TW_OP_LOAD && i < expr->args.count; i++)
    bound_casts(question, expr->args.at[i],
                tw_guards_enter(arena, guards, expr->op, expr->args.at[0], i), assumed);
  if (expr->op != TW_OP_CAST || !tw_type_is_integer(expr->type) ||
      !tw_type_is_float(expr->args.at[0]->type) || has_failed(question->bounds))
    return;
  TwFloatContext context = make_context(question, guards);
  const TwExpr *condition = tw_float_bound_cast(&context, expr);
  for (int i = assumed; i < guards.count; i++) {
    TwGuard guard = guards.at[i];
    condition =
        tw_binary(arena, TW_OP_OR,
                  guard.truth ? tw_unary(arena, TW_OP_NOT, guard.test) : guard.test, condition);
  }
  assume(question, condition, true);
}

/* Narrows the question to where the guards hold, with all that is known of them and of `exprs`. */
static void learn(DataQuestion *question, TwGuards guards, TwExprs exprs) {
  for (int i = 0; i < guards.count; i++)
    tw_append(question->bounds->arena, &exprs, guards.at[i].test);
  for (int i = 0; i < exprs.count; i++)
    apply_summaries(question, exprs.at[i]);
  for (int i = 0; i < guards.count; i++)
    assume(question, guards.at[i].test, guards.at[i].truth);
  for (int i = 0; i < exprs.count; i++)
    bound_casts(question, exprs.at[i], guards, guards.count);
}

static const TwExpr *count_terms(TwArena *arena, const TwStage *stage) {
  const TwExpr *count = tw_int(arena, 1);
  for (int i = 0; i < stage->reduction_axes.count; i++)
    count = tw_mul(arena, count, stage->reduction_axes.at[i].extent);
  return count;
}

/* Partial sums may wrap, but the total is right if the type holds it. */
static isl_set *list_sums(DataQuestion *elements, const TwStage *stage, TwFloatSpan term) {
  TwArena *arena = elements->bounds->arena;
  TwType type = stage->tensor->type;
  if (fmax(-term.low, term.high) > G_MAXINT32)
    return NULL;
  const TwExpr *count = count_terms(arena, stage);
  const TwExpr *low = tw_scale(arena, count, (int64_t)term.low);
  const TwExpr *high = tw_scale(arena, count, (int64_t)term.high);
  const TwExpr *sum = tw_var(arena, tw_var_new(arena, "sum", type));
  const TwExpr *ends[] = {tw_int(arena, tw_type_lowest(type).i),
                          tw_int(arena, type == TW_U64 ? G_MAXINT64 : tw_type_highest(type).i)};
  const TwExpr *wraps = tw_binary(arena, TW_OP_OR, tw_binary(arena, TW_OP_LT, low, ends[0]),
                                  tw_binary(arena, TW_OP_GT, high, ends[1]));
  const TwExpr *index = tw_cast(arena, TW_INDEX, sum);
  const TwExpr *is_between = tw_and(arena, tw_binary(arena, TW_OP_LE, low, index),
                                    tw_binary(arena, TW_OP_LE, index, high));
  assume(elements, tw_binary(arena, TW_OP_OR, wraps, is_between), true);
  return list_values(elements, sum);
}

static isl_set *list_extremes(DataQuestion *elements, DataQuestion *terms, const TwStage *stage) {
  TwArena *arena = elements->bounds->arena;
  TwType type = stage->tensor->type;
  const TwExpr *has_terms = NULL;
  for (int i = 0; i < stage->reduction_axes.count; i++)
    has_terms =
        tw_and(arena, has_terms,
               tw_binary(arena, TW_OP_GT, stage->reduction_axes.at[i].extent, tw_int(arena, 0)));
  assume(elements, has_terms, false);
  const TwExpr *identity = tw_const(arena, type, tw_reducer_identity(stage->reducer, type));
  return isl_set_union(list_values(elements, identity), list_values(terms, stage->value));
}

/* Of a term of argmax or argmin, which the tests of its bounds may surround. */
static isl_set *list_positions(DataQuestion *elements, DataQuestion *terms, const TwExpr *term) {
  for (; term->op == TW_OP_SELECT; term = term->args.at[1])
    assume(terms, term->args.at[0], true);
  const TwExpr *none = tw_const(elements->bounds->arena, TW_I64, (TwValue){0});
  return isl_set_union(list_values(elements, none), list_values(terms, term->args.at[1]));
}

static isl_set *summarize_integers(DataQuestion *elements, DataQuestion *terms,
                                   const TwStage *stage) {
  isl_set *values = NULL;
  if (stage->reduction_axes.count == 0)
    values = list_values(terms, stage->value);
  else if (tw_op_is(stage->reducer, TW_OPS_EXTREME))
    values = list_extremes(elements, terms, stage);
  else if (tw_op_is(stage->reducer, TW_OPS_PAIR))
    values = list_positions(elements, terms, stage->value);
  else if (stage->reducer == TW_OP_ADD)
    values = list_sums(elements, stage, measure(stage->value, terms));
  if (!values)
    return NULL;
  values = tw_set_coalesce(isl_set_remove_divs(values));
  if (isl_set_n_basic_set(values) > MOST_PIECES)
    values = isl_set_from_basic_set(isl_set_simple_hull(values));
  /* A load that is never evaluated must rule out no sizes, not even those that leave it nothing. */
  isl_set *sizes = tw_affine_start(&elements->affine, elements->bounds->kernel->assumptions);
  isl_set *idle = isl_set_subtract(isl_set_params(sizes), isl_set_params(isl_set_copy(values)));
  isl_set *any = isl_set_intersect_params(isl_set_universe(isl_set_get_space(values)), idle);
  return tw_set_coalesce(isl_set_union(values, any));
}

static void summarize(TwDataBounds *bounds, const TwStage *stage) {
  TwArena *arena = bounds->arena;
  const TwTensor *tensor = stage->tensor;
  stage = tw_stage_to_box(arena, stage);
  DataQuestion elements = start_question(bounds, stage), terms = elements;
  terms.where =
      tw_affine_enter_axes(&terms.affine, isl_set_copy(elements.where), stage->reduction_axes);
  isl_set *summary = NULL;
  if (tw_type_is_integer(tensor->type)) {
    learn(&terms, (TwGuards){0}, tw_list_copy(arena, TW_EXPRS(stage->value)));
    summary = tw_set_keep(arena, summarize_integers(&elements, &terms, stage));
  } else if (tw_type_is_float(tensor->type)) {
    learn(&terms, (TwGuards){0}, tw_list_copy(arena, TW_EXPRS(stage->value)));
    TwFloatContext context = make_context(&terms, (TwGuards){0});
    TwFloatSpan counts = measure(count_terms(arena, stage), &elements);
    TwFloatBounds floats = tw_float_bound_stage(&context, stage, counts);
    g_hash_table_insert(bounds->floats, (void *)tensor, tw_clone(arena, TwFloatBounds, &floats));
  }
  g_hash_table_insert(bounds->integers, (void *)tensor, has_failed(bounds) ? NULL : summary);
  if (tw_float_mark_owner(arena, stage->value, tensor->name, bounds->unsteady) != stage->value ||
      (tw_type_is_float(tensor->type) && stage->reduction_axes.count > 0))
    g_hash_table_add(bounds->unsteady, (void *)tensor);
  isl_set_free(elements.where);
  isl_set_free(terms.where);
}

static void note_loads(TwDataBounds *bounds, GHashTable *needed, const TwExpr *expr) {
  TwExprs loads = tw_expr_list_loads(bounds->arena, expr);
  for (int i = 0; i < loads.count; i++)
    if (!g_hash_table_contains(bounds->integers, loads.at[i]->tensor) &&
        g_hash_table_contains(bounds->stages, loads.at[i]->tensor))
      g_hash_table_add(needed, (void *)loads.at[i]->tensor);
}

/* A stage, or all of its recurrence. */
static TwStages find_group(TwStages stages, int position) {
  int number = stages.at[position]->recurrence, first = position, end = position + 1;
  while (number && first > 0 && stages.at[first - 1]->recurrence == number)
    first--;
  while (number && end < stages.count && stages.at[end]->recurrence == number)
    end++;
  return (TwStages){.at = stages.at + first, .count = end - first};
}

static bool is_any_needed(TwStages group, GHashTable *needed) {
  for (int i = 0; i < group.count; i++)
    if (g_hash_table_contains(needed, group.at[i]->tensor))
      return true;
  return false;
}

static isl_set *get_summary(const TwDataBounds *bounds, const TwStage *stage) {
  return g_hash_table_lookup(bounds->integers, stage->tensor);
}

static void set_summary(TwDataBounds *bounds, const TwStage *stage, isl_set *summary) {
  g_hash_table_insert(bounds->integers, (void *)stage->tensor, summary);
}

/* A guess holds of every element if it holds of each whose earlier ones meet it. The summary that
 * follows from it is then kept, and otherwise `known` is. Both are kept. */
static bool try_guess(TwDataBounds *bounds, const TwStage *stage, isl_set *guess, isl_set *known,
                      isl_set **follows) {
  set_summary(bounds, stage, guess);
  summarize(bounds, stage);
  *follows = get_summary(bounds, stage);
  DataQuestion question = start_question(bounds, stage);
  g_autoptr(isl_set) real =
      isl_set_intersect_params(isl_set_copy(*follows), isl_set_params(question.where));
  bool holds = guess && isl_set_is_subset(real, guess) == isl_bool_true;
  set_summary(bounds, stage, holds ? *follows : known);
  return holds;
}

/* Guesses first that a member only hands on the values that it starts with, as a pointer to a root
 * does, and then that it is never negative, as a counter with a ceiling is. A guess holds 0, since
 * a summary must rule out no sizes. */
static void tighten_by_induction(TwDataBounds *bounds, const TwStage *stage) {
  TwArena *arena = bounds->arena;
  isl_set *known = get_summary(bounds, stage), *follows = NULL;
  if (!known)
    return;
  isl_set *zero = isl_set_fix_si(isl_set_universe(isl_set_get_space(known)), isl_dim_set, 0, 0);
  if (try_guess(bounds, stage, tw_set_keep(arena, zero), known, &follows))
    return;
  isl_set *guesses[] = {isl_set_copy(follows),
                        isl_set_lower_bound_si(isl_set_copy(known), isl_dim_set, 0, 0)};
  bool holds = false;
  for (size_t i = 0; i < G_N_ELEMENTS(guesses); i++) {
    isl_set *guess = tw_set_keep(arena, isl_set_union(guesses[i], isl_set_copy(zero)));
    holds = holds || try_guess(bounds, stage, guess, known, &follows);
  }
}

/* A member with no summary yet may have any value, so each round is sound by itself. */
static void summarize_group(TwDataBounds *bounds, TwStages group) {
  bool is_unsteady = false;
  for (int round = 0; round < (group.count > 1 ? 2 : 1); round++)
    for (int i = 0; i < group.count; i++)
      summarize(bounds, group.at[i]);
  for (int i = 0; i < group.count; i++)
    is_unsteady |= g_hash_table_contains(bounds->unsteady, group.at[i]->tensor);
  for (int i = 0; group.at[0]->recurrence && i < group.count; i++) {
    tighten_by_induction(bounds, group.at[i]);
    if (is_unsteady)
      g_hash_table_add(bounds->unsteady, (void *)group.at[i]->tensor);
  }
}

/* Of every stage that the read's indices and guards depend on. */
static void summarize_sources(TwDataBounds *bounds, TwDoubtfulRead read) {
  g_autoptr(GHashTable) needed = g_hash_table_new(NULL, NULL);
  for (int i = 0; i < read.indices.count; i++)
    note_loads(bounds, needed, read.indices.at[i]);
  for (int i = 0; i < read.load.guards.count; i++)
    note_loads(bounds, needed, read.load.guards.at[i].test);
  TwStages stages = g_hash_table_size(needed) > 0 ? bounds->kernel->stages : (TwStages){0};
  for (int end = stages.count; end > 0;) {
    TwStages group = find_group(stages, end - 1);
    end -= group.count;
    for (int i = 0; is_any_needed(group, needed) && i < group.count; i++)
      note_loads(bounds, needed, tw_stage_get_term(bounds->arena, group.at[i]));
  }
  for (int first = 0; first < stages.count;) {
    TwStages group = find_group(stages, first);
    first += group.count;
    if (is_any_needed(group, needed))
      summarize_group(bounds, group);
  }
}

typedef struct {
  TwDataBounds *bounds;
  int depth;
  int nodes;       /* that the definitions have added */
  bool has_deeper; /* a greater depth would replace more */
} LoadExpansion;

static const TwExpr *expand(LoadExpansion *expansion, const TwExpr *expr);

/* The indices of a load stay as they are, since they only name its unknown. */
static const TwExpr *expand_load(const TwExpr *expr, void *data) {
  LoadExpansion *expansion = data;
  TwArena *arena = expansion->bounds->arena;
  if (expr->op != TW_OP_LOAD)
    return NULL;
  const TwStage *stage = g_hash_table_lookup(expansion->bounds->stages, expr->tensor);
  if (!stage || stage->reduction_axes.count > 0 || expansion->nodes > MOST_EXPANDED_NODES)
    return expr;
  expansion->has_deeper |= expansion->depth == 0;
  if (expansion->depth == 0)
    return expr;
  TwVars axes = {0};
  for (int i = 0; i < stage->axes.count; i++)
    tw_append(arena, &axes, stage->axes.at[i].var);
  const TwExpr *value = tw_expr_substitute(arena, stage->value, axes, expr->args);
  expansion->nodes += tw_expr_count_nodes(value, MOST_EXPANDED_NODES);
  if (expansion->nodes > MOST_EXPANDED_NODES)
    return expr;
  expansion->depth--;
  value = expand(expansion, value);
  expansion->depth++;
  return expansion->bounds->model == TW_FLOATS_ROUNDED_ALIKE
             ? value
             : tw_float_mark_owner(arena, value, stage->tensor->name, expansion->bounds->unsteady);
}

static const TwExpr *expand(LoadExpansion *expansion, const TwExpr *expr) {
  return tw_expr_rewrite(
      expr, &(TwRewriter){expansion->bounds->arena, .before_expr = expand_load, .data = expansion});
}

/* Every depth up to this one speaks of the same values, so what each says of a guard is kept. */
static bool is_inside_at_depth(LoadExpansion *expansion, DataQuestion question, TwDoubtfulRead read,
                               TwGuards *guards) {
  TwArena *arena = expansion->bounds->arena;
  TwExprs indices = {0};
  for (int i = 0; i < read.indices.count; i++)
    tw_append(arena, &indices, expand(expansion, read.indices.at[i]));
  for (int i = 0; i < read.load.guards.count; i++) {
    TwGuard guard = {expand(expansion, read.load.guards.at[i].test), read.load.guards.at[i].truth};
    if (expansion->depth == 0 || !tw_expr_equal(guard.test, read.load.guards.at[i].test))
      tw_append(arena, guards, guard);
  }
  isl_ctx_reset_error(question.affine.ctx);
  isl_ctx_reset_operations(question.affine.ctx);
  question.where = isl_set_copy(question.where);
  learn(&question, *guards, indices);
  return tw_set_is_empty(
             tw_narrow_to_outside(&question.affine, question.where, indices, read.extents)) &&
         !has_failed(expansion->bounds);
}

static bool is_inside(DataQuestion question, TwDoubtfulRead read) {
  TwDataBounds *bounds = question.bounds;
  TwGuards guards = {0};
  for (int depth = 0; depth <= DEEPEST_EXPANSION; depth += 1 + depth / 3) {
    LoadExpansion expansion = {bounds, depth, 0, false};
    if (is_inside_at_depth(&expansion, question, read, &guards))
      return true;
    if (!expansion.has_deeper || has_failed(bounds))
      break;
  }
  return false;
}

/* One dimension may need a depth at which another is too intricate. */
static bool is_all_inside(DataQuestion question, TwDoubtfulRead read) {
  for (int i = 0; i < read.indices.count; i++) {
    TwDoubtfulRead part = read;
    part.indices = (TwExprs){.at = &read.indices.at[i], .count = 1};
    part.extents = (TwExprs){.at = &read.extents.at[i], .count = 1};
    if (!is_inside(question, part))
      return false;
  }
  return true;
}

bool tw_read_stays_inside(TwDataBounds *bounds, TwDoubtfulRead read) {
  summarize_sources(bounds, read);
  DataQuestion question = start_question(bounds, read.stage);
  g_autoptr(isl_set) where = question.where =
      tw_affine_enter_axes(&question.affine, question.where, read.stage->reduction_axes);
  return is_all_inside(question, read);
}

TwFloatSpan tw_measure_float(TwDataBounds *bounds, const TwExpr *expr) {
  const TwStage stage = {.tensor = &(TwTensor){.type = expr->type}, .value = expr};
  summarize_sources(bounds, (TwDoubtfulRead){.indices = TW_EXPRS(expr)});
  DataQuestion question = start_question(bounds, &stage);
  learn(&question, (TwGuards){0}, tw_list_copy(bounds->arena, TW_EXPRS(expr)));
  TwFloatContext context = make_context(&question, (TwGuards){0});
  TwFloatSpan range = tw_float_bound_stage(&context, &stage, (TwFloatSpan){0}).range;
  isl_set_free(question.where);
  return has_failed(bounds) ? TW_ANY_FLOAT : range;
}

bool tw_load_stays_inside(const TwKernel *kernel, TwAffine affine, isl_set *where,
                          TwGuardedLoad load) {
  if (isl_ctx_last_error(affine.ctx) != isl_error_none)
    return false;
  g_autoptr(TwDataBounds) bounds = make_bounds(kernel, TW_FLOATS_AS_THEY_ARE, affine.ctx);
  TwDoubtfulRead read = {NULL, load, load.load->args, load.load->tensor->shape};
  summarize_sources(bounds, read);
  isl_ctx_reset_error(affine.ctx);
  isl_ctx_reset_operations(affine.ctx);
  affine.arena = bounds->arena;
  affine.unknowns = tw_list_copy(bounds->arena, affine.unknowns);
  g_autoptr(isl_set) real = limit_sizes(&affine, isl_set_copy(where));
  bool is_known = is_all_inside((DataQuestion){bounds, affine, real}, read);
  bounds->ctx = NULL;
  return is_known;
}

isl_set *tw_narrow_by_data(const TwKernel *kernel, TwAffine *affine, isl_set *where,
                           const TwExpr *index) {
  g_autoptr(TwDataBounds) bounds = make_bounds(kernel, TW_FLOATS_AS_THEY_ARE, affine->ctx);
  tw_arena_keep(affine->arena, bounds->arena); /* it holds the names of unknowns */
  DataQuestion question = {bounds, *affine, where};
  const TwExpr *expanded =
      expand(&(LoadExpansion){bounds, DEEPEST_WINDOW_EXPANSION, 0, false}, index);
  if (expanded != index)
    assume(&question, tw_binary(bounds->arena, TW_OP_EQ, index, expanded), true);
  learn(&question, (TwGuards){0}, tw_list_copy(bounds->arena, TW_EXPRS(expanded)));
  *affine = question.affine;
  bounds->ctx = NULL;
  return question.where;
}
