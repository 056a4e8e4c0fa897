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
#include "core/proof/summaries.h"

enum {
  OPERATIONS_PER_QUESTION = 300000,
  DEEPEST_EXPANSION = 16,
  DEEPEST_WINDOW_EXPANSION = 4,
  MOST_EXPANDED_NODES = 600,
};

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
static bool is_inside_at_depth(LoadExpansion *expansion, TwDataQuestion question,
                               TwDoubtfulRead read, TwGuards *guards) {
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
  tw_data_question_learn(&question, *guards, indices);
  return tw_set_is_empty(
             tw_narrow_to_outside(&question.affine, question.where, indices, read.extents)) &&
         !tw_data_bounds_have_failed(expansion->bounds);
}

static bool is_inside(TwDataQuestion question, TwDoubtfulRead read) {
  TwDataBounds *bounds = question.bounds;
  TwGuards guards = {0};
  for (int depth = 0; depth <= DEEPEST_EXPANSION; depth += 1 + depth / 3) {
    LoadExpansion expansion = {bounds, depth, 0, false};
    if (is_inside_at_depth(&expansion, question, read, &guards))
      return true;
    if (!expansion.has_deeper || tw_data_bounds_have_failed(bounds))
      break;
  }
  return false;
}

/* One dimension may need a depth at which another is too intricate. */
static bool is_all_inside(TwDataQuestion question, TwDoubtfulRead read) {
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
  tw_summarize_sources(bounds, read);
  TwDataQuestion question = tw_data_question_start(bounds, read.stage);
  g_autoptr(isl_set) where = question.where =
      tw_affine_enter_axes(&question.affine, question.where, read.stage->reduction_axes);
  return is_all_inside(question, read);
}

TwFloatSpan tw_measure_float(TwDataBounds *bounds, const TwExpr *expr) {
  const TwStage stage = {.tensor = &(TwTensor){.type = expr->type}, .value = expr};
  tw_summarize_sources(bounds, (TwDoubtfulRead){.indices = TW_EXPRS(expr)});
  TwDataQuestion question = tw_data_question_start(bounds, &stage);
  tw_data_question_learn(&question, (TwGuards){0}, tw_list_copy(bounds->arena, TW_EXPRS(expr)));
  TwFloatContext context = tw_data_question_make_context(&question, (TwGuards){0});
  TwFloatSpan range = tw_float_bound_stage(&context, &stage, (TwFloatSpan){0}).range;
  isl_set_free(question.where);
  return tw_data_bounds_have_failed(bounds) ? TW_ANY_FLOAT : range;
}

bool tw_load_stays_inside(const TwKernel *kernel, TwAffine affine, isl_set *where,
                          TwGuardedLoad load) {
  if (isl_ctx_last_error(affine.ctx) != isl_error_none)
    return false;
  g_autoptr(TwDataBounds) bounds = make_bounds(kernel, TW_FLOATS_AS_THEY_ARE, affine.ctx);
  TwDoubtfulRead read = {NULL, load, load.load->args, load.load->tensor->shape};
  tw_summarize_sources(bounds, read);
  isl_ctx_reset_error(affine.ctx);
  isl_ctx_reset_operations(affine.ctx);
  affine.arena = bounds->arena;
  affine.unknowns = tw_list_copy(bounds->arena, affine.unknowns);
  g_autoptr(isl_set) real = tw_limit_sizes(&affine, isl_set_copy(where));
  bool is_known = is_all_inside((TwDataQuestion){bounds, affine, real}, read);
  bounds->ctx = NULL;
  return is_known;
}

isl_set *tw_narrow_by_data(const TwKernel *kernel, TwAffine *affine, isl_set *where,
                           const TwExpr *index) {
  g_autoptr(TwDataBounds) bounds = make_bounds(kernel, TW_FLOATS_AS_THEY_ARE, affine->ctx);
  tw_arena_keep(affine->arena, bounds->arena); /* it holds the names of unknowns */
  TwDataQuestion question = {bounds, *affine, where};
  const TwExpr *expanded =
      expand(&(LoadExpansion){bounds, DEEPEST_WINDOW_EXPANSION, 0, false}, index);
  if (expanded != index)
    tw_data_question_assume(&question, tw_binary(bounds->arena, TW_OP_EQ, index, expanded), true);
  tw_data_question_learn(&question, (TwGuards){0}, tw_list_copy(bounds->arena, TW_EXPRS(expanded)));
  *affine = question.affine;
  bounds->ctx = NULL;
  return question.where;
}
