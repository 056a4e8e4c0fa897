#include "core/proof/data-question.h"

#include <isl/ilp.h>
#include <math.h>

enum { SIZE_BITS = 48 }; /* no memory holds a longer dimension */

bool tw_data_bounds_have_failed(const TwDataBounds *bounds) {
  return isl_ctx_last_error(bounds->ctx) != isl_error_none;
}

isl_set *tw_limit_sizes(const TwAffine *affine, isl_set *where) {
  for (int i = 0; i < affine->sizes.count; i++)
    where = isl_set_upper_bound_val(where, isl_dim_param, i,
                                    isl_val_int_from_si(affine->ctx, INT64_C(1) << SIZE_BITS));
  return where;
}

TwDataQuestion tw_data_question_start(TwDataBounds *bounds, const TwStage *stage) {
  isl_ctx_reset_error(bounds->ctx);
  isl_ctx_reset_operations(bounds->ctx);
  const TwKernel *kernel = bounds->kernel;
  TwDataQuestion question = {bounds, {.ctx = bounds->ctx, bounds->arena, kernel->sizes}, NULL};
  question.affine.assumed = kernel->data_assumptions;
  isl_set *where =
      tw_limit_sizes(&question.affine, tw_affine_start(&question.affine, kernel->assumptions));
  question.where = tw_affine_enter_axes(&question.affine, where, stage->axes);
  return question;
}

void tw_data_question_assume(TwDataQuestion *question, const TwExpr *condition, bool truth) {
  question->where = tw_affine_narrow(&question->affine, question->where, condition, truth);
}

isl_set *tw_data_question_list_values(TwDataQuestion *question, const TwExpr *expr) {
  isl_map *values = tw_affine_map(&question->affine, isl_set_copy(question->where), TW_EXPRS(expr));
  return tw_affine_drop_unknowns(&question->affine, isl_map_range(values));
}

static double round_outwards(isl_val *end, double infinity) {
  double value = isl_val_is_int(end) == isl_bool_true ? isl_val_get_d(end) : infinity;
  isl_val_free(end);
  return fabs(value) < 0x1p53 ? value : nextafter(value, infinity);
}

TwFloatSpan tw_data_question_measure(const TwExpr *integer, void *question) {
  isl_set *values = isl_set_project_out_all_params(tw_data_question_list_values(question, integer));
  double low = round_outwards(isl_set_dim_min_val(isl_set_copy(values), 0), -INFINITY);
  return (TwFloatSpan){.low = low,
                       .high = round_outwards(isl_set_dim_max_val(values, 0), INFINITY)};
}

TwFloatContext tw_data_question_make_context(TwDataQuestion *question, TwGuards guards) {
  TwDataBounds *bounds = question->bounds;
  return (TwFloatContext){bounds->arena,
                          guards,
                          bounds->model == TW_FLOATS_WITHOUT_NAN,
                          bounds->floats,
                          tw_data_question_measure,
                          question,
                          bounds->kernel->data_assumptions};
}

static void apply_summaries(TwDataQuestion *question, const TwExpr *expr) {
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
static void bound_casts(TwDataQuestion *question, const TwExpr *expr, TwGuards guards,
                        int assumed) {
  TwArena *arena = question->bounds->arena;
  for (int i = 0; expr->op != TW_OP_LOAD && i < expr->args.count; i++)
    bound_casts(question, expr->args.at[i],
                tw_guards_enter(arena, guards, expr->op, expr->args.at[0], i), assumed);
  if (expr->op != TW_OP_CAST || !tw_type_is_integer(expr->type) ||
      !tw_type_is_float(expr->args.at[0]->type) || tw_data_bounds_have_failed(question->bounds))
    return;
  TwFloatContext context = tw_data_question_make_context(question, guards);
  const TwExpr *condition = tw_float_bound_cast(&context, expr);
  for (int i = assumed; i < guards.count; i++) {
    TwGuard guard = guards.at[i];
    condition =
        tw_binary(arena, TW_OP_OR,
                  guard.truth ? tw_unary(arena, TW_OP_NOT, guard.test) : guard.test, condition);
  }
  tw_data_question_assume(question, condition, true);
}

void tw_data_question_learn(TwDataQuestion *question, TwGuards guards, TwExprs exprs) {
  for (int i = 0; i < guards.count; i++)
    tw_append(question->bounds->arena, &exprs, guards.at[i].test);
  for (int i = 0; i < exprs.count; i++)
    apply_summaries(question, exprs.at[i]);
  for (int i = 0; i < guards.count; i++)
    tw_data_question_assume(question, guards.at[i].test, guards.at[i].truth);
  for (int i = 0; i < exprs.count; i++)
    bound_casts(question, exprs.at[i], guards, guards.count);
}
