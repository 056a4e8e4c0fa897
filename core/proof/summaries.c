/* Stages are summarized from the inputs on, each from the summaries of those that it loads. A
 * member of a recurrence loads itself, so its summary is guessed and then shown by induction. In
 *
 *   C[i < n] = select(i > 0, min(C[i - 1] + 1, 7), 0)
 *
 * C[i - 1] may at first be anything, which gives v <= 7. If it is also taken to be 0 or more, then
 * so is C[i], and the summary is 0 <= v <= 7. */
#include "core/proof/summaries.h"

#include "core/ir/domain.h"
#include "core/ir/walk.h"

#include <math.h>

enum { MOST_PIECES = 4 }; /* of a summary */

static const TwExpr *count_terms(TwArena *arena, const TwStage *stage) {
  const TwExpr *count = tw_int(arena, 1);
  for (int i = 0; i < stage->reduction_axes.count; i++)
    count = tw_mul(arena, count, stage->reduction_axes.at[i].extent);
  return count;
}

/* Partial sums may wrap, but the total is right if the type holds it. */
static isl_set *list_sums(TwDataQuestion *elements, const TwStage *stage, TwFloatSpan term) {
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
  tw_data_question_assume(elements, tw_binary(arena, TW_OP_OR, wraps, is_between), true);
  return tw_data_question_list_values(elements, sum);
}

static isl_set *list_extremes(TwDataQuestion *elements, TwDataQuestion *terms,
                              const TwStage *stage) {
  TwArena *arena = elements->bounds->arena;
  TwType type = stage->tensor->type;
  const TwExpr *has_terms = NULL;
  for (int i = 0; i < stage->reduction_axes.count; i++)
    has_terms =
        tw_and(arena, has_terms,
               tw_binary(arena, TW_OP_GT, stage->reduction_axes.at[i].extent, tw_int(arena, 0)));
  tw_data_question_assume(elements, has_terms, false);
  const TwExpr *identity = tw_const(arena, type, tw_reducer_identity(stage->reducer, type));
  return isl_set_union(tw_data_question_list_values(elements, identity),
                       tw_data_question_list_values(terms, stage->value));
}

/* Of a term of argmax or argmin, which the tests of its bounds may surround. */
static isl_set *list_positions(TwDataQuestion *elements, TwDataQuestion *terms,
                               const TwExpr *term) {
  for (; term->op == TW_OP_SELECT; term = term->args.at[1])
    tw_data_question_assume(terms, term->args.at[0], true);
  const TwExpr *none = tw_const(elements->bounds->arena, TW_I64, (TwValue){0});
  return isl_set_union(tw_data_question_list_values(elements, none),
                       tw_data_question_list_values(terms, term->args.at[1]));
}

static isl_set *summarize_integers(TwDataQuestion *elements, TwDataQuestion *terms,
                                   const TwStage *stage) {
  isl_set *values = NULL;
  if (stage->reduction_axes.count == 0)
    values = tw_data_question_list_values(terms, stage->value);
  else if (tw_op_is(stage->reducer, TW_OPS_EXTREME))
    values = list_extremes(elements, terms, stage);
  else if (tw_op_is(stage->reducer, TW_OPS_PAIR))
    values = list_positions(elements, terms, stage->value);
  else if (stage->reducer == TW_OP_ADD)
    values = list_sums(elements, stage, tw_data_question_measure(stage->value, terms));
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
  TwDataQuestion elements = tw_data_question_start(bounds, stage), terms = elements;
  terms.where =
      tw_affine_enter_axes(&terms.affine, isl_set_copy(elements.where), stage->reduction_axes);
  isl_set *summary = NULL;
  if (tw_type_is_integer(tensor->type)) {
    tw_data_question_learn(&terms, (TwGuards){0}, tw_list_copy(arena, TW_EXPRS(stage->value)));
    summary = tw_set_keep(arena, summarize_integers(&elements, &terms, stage));
  } else if (tw_type_is_float(tensor->type)) {
    tw_data_question_learn(&terms, (TwGuards){0}, tw_list_copy(arena, TW_EXPRS(stage->value)));
    TwFloatContext context = tw_data_question_make_context(&terms, (TwGuards){0});
    TwFloatSpan counts = tw_data_question_measure(count_terms(arena, stage), &elements);
    TwFloatBounds floats = tw_float_bound_stage(&context, stage, counts);
    g_hash_table_insert(bounds->floats, (void *)tensor, tw_clone(arena, TwFloatBounds, &floats));
  }
  g_hash_table_insert(bounds->integers, (void *)tensor,
                      tw_data_bounds_have_failed(bounds) ? NULL : summary);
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
  TwDataQuestion question = tw_data_question_start(bounds, stage);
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

void tw_summarize_sources(TwDataBounds *bounds, TwDoubtfulRead read) {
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
