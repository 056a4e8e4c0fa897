/* Puts a question to isl. What is not affine becomes an unknown of its own, which is safe. */
#include "core/analysis/facts-private.h"

#include "core/analysis/bends.h"
#include "core/ir/walk.h"

#include <isl/aff.h>
#include <isl/ilp.h>
#include <isl/options.h>
#include <isl/set.h>
#include <isl/space.h>
#include <isl/val.h>

enum { OPERATION_BUDGET = 40000, MOST_CHOICES_OF_BEGIN = 1, MOST_CHOICES_KEPT = 3 };
enum { SPENT_BEFORE_SAVING = 3, MOST_SPENT = 12, MANY_BENDS = 12, SMALL_BUDGET = 4000 };

typedef struct {
  TwArena *arena;
  TwExprs unknowns;
  TwExprs premises;
  TwFact *hardest; /* of those with many choices; or NULL */
  isl_ctx *isl;
  isl_space *space;
} Question;

static bool is_unknown(const TwExpr *expr) {
  int64_t divisor = 0;
  if (expr->op == TW_OP_CONST || tw_op_is(expr->op, TW_OPS_LOGIC))
    return false;
  if (expr->op == TW_OP_MUL)
    return !tw_expr_is_int(expr->args.at[0], NULL) && !tw_expr_is_int(expr->args.at[1], NULL);
  if (tw_op_is(expr->op, TW_OPS_ARITHMETIC | TW_OPS_EXTREME | TW_OPS_CHOICE))
    return expr->type != TW_INDEX;
  if (tw_op_is_comparison(expr->op))
    return expr->args.at[0]->type != TW_INDEX;
  return !tw_is_division_by_constant(expr, &divisor);
}

static bool note_unknowns(const TwExpr *expr, void *data);

static void add_premise(Question *question, const TwExpr *premise) {
  tw_append(question->arena, &question->premises, premise);
  tw_expr_visit(premise, &(TwVisitor){.enter_expr = note_unknowns, .data = question});
}

/* What is linear about a product, a quotient or a remainder of two variables. */
static void add_axioms(Question *question, const TwExpr *expr) {
  if ((expr->op != TW_OP_MUL && !tw_op_is(expr->op, TW_OPS_DIVISION)) || expr->type != TW_INDEX)
    return;
  TwArena *arena = question->arena;
  const TwExpr *zero = tw_int(arena, 0);
  const TwExpr *a = expr->args.at[0];
  const TwExpr *b = expr->args.at[1];
  const TwExpr *given = tw_binary(arena, TW_OP_GT, b, zero);
  const TwExpr *then = tw_binary(arena, TW_OP_GE, expr, zero);
  if (expr->op == TW_OP_MUL)
    given = tw_and(arena, tw_binary(arena, TW_OP_GE, a, zero), tw_binary(arena, TW_OP_GE, b, zero));
  else if (tw_is_quotient(expr))
    given = tw_and(arena, given, tw_binary(arena, TW_OP_GE, a, zero));
  else
    then = tw_and(arena, then, tw_binary(arena, TW_OP_LT, expr, b));
  add_premise(question, tw_binary(arena, TW_OP_OR, tw_negate(arena, given), then));
  if (expr->op != TW_OP_MUL)
    return;
  given = tw_and(arena, tw_binary(arena, TW_OP_NE, a, zero), tw_binary(arena, TW_OP_NE, b, zero));
  add_premise(question, tw_binary(arena, TW_OP_OR, given, tw_binary(arena, TW_OP_EQ, expr, zero)));
}

static bool note_unknowns(const TwExpr *expr, void *data) {
  Question *question = data;
  if (!is_unknown(expr))
    return true;
  if (tw_exprs_find(question->unknowns, expr) < 0) {
    tw_append(question->arena, &question->unknowns, expr);
    add_axioms(question, expr);
  }
  return false;
}

static const TwExpr *state_fact(TwArena *arena, const TwFact *fact) {
  if (!fact->var)
    return fact->condition;
  const TwExpr *var = tw_var(arena, fact->var);
  return tw_and(arena, tw_binary(arena, TW_OP_LE, fact->begin, var),
                fact->end ? tw_binary(arena, TW_OP_LT, var, fact->end) : NULL);
}

static int count_choices(const TwExpr *expr) {
  int count = tw_op_is(expr->op, TW_OPS_EXTREME | TW_OPS_CHOICE);
  for (int i = 0; i < expr->args.count; i++)
    count += count_choices(expr->args.at[i]);
  return count;
}

static void gather_premises(Question *question, TwFacts *facts, const TwExpr *subject) {
  tw_expr_visit(subject, &(TwVisitor){.enter_expr = note_unknowns, .data = question});
  const bool *is_linked = tw_facts_find_linked(facts, subject);
  /* In a cascade of windows each loop begins at a select, and only the nearest are worth a case. */
  int choices = 0;
  for (int i = 0; i < tw_fact_count(facts); i++)
    choices += is_linked[i] && tw_fact_at(facts, i)->floor;
  int most = MOST_CHOICES_KEPT;
  for (int i = 0; i < tw_fact_count(facts); i++) {
    TwFact fact = *tw_fact_at(facts, i);
    if (is_linked[i] && fact.floor && choices-- > MOST_CHOICES_OF_BEGIN)
      fact.begin = fact.floor;
    if (!is_linked[i] || fact.is_too_intricate)
      continue;
    const TwExpr *premise = state_fact(question->arena, &fact);
    add_premise(question, premise);
    int count = count_choices(premise);
    question->hardest = count > most ? tw_fact_at(facts, i) : question->hardest;
    most = MAX(most, count);
  }
}

static isl_set *to_set(const Question *question, const TwExpr *condition);
static isl_pw_aff *to_function(const Question *question, const TwExpr *expr);

static isl_val *to_value(const Question *question, int64_t value) {
  return isl_val_int_from_si(question->isl, value);
}

static isl_pw_aff *compound_to_function(const Question *question, const TwExpr *expr) {
  const TwExpr *const *args = expr->args.at;
  if (expr->op == TW_OP_SELECT)
    return isl_pw_aff_cond(isl_set_indicator_function(to_set(question, args[0])),
                           to_function(question, args[1]), to_function(question, args[2]));
  isl_pw_aff *left = to_function(question, args[0]);
  if (expr->op == TW_OP_MIN)
    return isl_pw_aff_min(left, to_function(question, args[1]));
  if (expr->op == TW_OP_MAX)
    return isl_pw_aff_max(left, to_function(question, args[1]));
  isl_val *divisor = to_value(question, args[1]->value.i);
  return tw_is_quotient(expr) ? isl_pw_aff_floor(isl_pw_aff_scale_down_val(left, divisor))
                              : isl_pw_aff_mod_val(left, divisor);
}

static isl_pw_aff *linear_to_function(const Question *question, TwLinear linear) {
  isl_aff *affine = isl_aff_val_on_domain_space(isl_space_copy(question->space),
                                                to_value(question, linear.constant));
  isl_pw_aff *compound = NULL;
  bool has_compound = false;
  for (int i = 0; i < linear.terms.count; i++) {
    TwTerm term = linear.terms.at[i];
    isl_val *factor = to_value(question, term.factor);
    int unknown = tw_exprs_find(question->unknowns, term.atom);
    if (unknown >= 0) {
      affine = isl_aff_set_coefficient_val(affine, isl_dim_in, unknown, factor);
      continue;
    }
    isl_pw_aff *part = isl_pw_aff_scale_val(compound_to_function(question, term.atom), factor);
    compound = has_compound ? isl_pw_aff_add(compound, part) : part;
    has_compound = true;
  }
  isl_pw_aff *function = isl_pw_aff_from_aff(affine);
  return has_compound ? isl_pw_aff_add(function, compound) : function;
}

static isl_pw_aff *to_function(const Question *question, const TwExpr *expr) {
  return linear_to_function(question, tw_linear_from_expr(question->arena, expr));
}

static isl_set *slack_to_set(const Question *question, TwLinear slack);

/* The slack with either of the last two operands of a choice for its term; the first where `test`
 * holds. */
static isl_set *cases_to_set(const Question *question, TwLinear slack, int term,
                             const TwExpr *test) {
  TwExprs args = slack.terms.at[term].atom->args;
  isl_set *first = to_set(question, test);
  isl_set *cases[] = {first, isl_set_complement(isl_set_copy(first))};
  for (int i = 0; i < 2; i++) {
    TwLinear own = tw_linear_replace(question->arena, slack, term, args.at[args.count - 2 + i]);
    cases[i] = isl_set_intersect(cases[i], slack_to_set(question, own));
  }
  return isl_set_union(cases[0], cases[1]);
}

static bool is_plain_sum(const Question *question, const TwExpr *expr) {
  TwLinear linear = tw_linear_from_expr(question->arena, expr);
  for (int i = 0; i < linear.terms.count; i++)
    if (!is_unknown(linear.terms.at[i].atom))
      return false;
  return true;
}

/* x < min(a, b) is one convex set, where the pieces of the minimum would make two, and it stays one
 * in an arm of a select. A quotient that is multiplied out spares isl a variable. */
static isl_set *slack_to_set(const Question *question, TwLinear slack) {
  for (int i = 0; i < slack.terms.count; i++) {
    TwTerm term = slack.terms.at[i];
    int64_t divisor = 0;
    if (ABS(term.factor) == 1 && tw_is_quotient(term.atom) &&
        tw_is_division_by_constant(term.atom, &divisor) && tw_can_clear_divisor(slack, divisor))
      return slack_to_set(question, tw_clear_divisor(question->arena, slack, i, divisor,
                                                     term.factor > 0 ? 0 : divisor - 1));
    const TwExpr *const *args = term.atom->args.at;
    if (term.atom->op == TW_OP_SELECT && !is_unknown(term.atom))
      return cases_to_set(question, slack, i, args[0]);
    if (term.atom->op != TW_OP_MIN && term.atom->op != TW_OP_MAX)
      continue;
    /* Ten bounds by one max(a, b) make two cases, where pieces that overlap would make 1024. */
    if (!tw_term_takes_smaller(term) && is_plain_sum(question, args[0]) &&
        is_plain_sum(question, args[1]))
      return cases_to_set(question, slack, i,
                          tw_binary(question->arena,
                                    term.atom->op == TW_OP_MIN ? TW_OP_LE : TW_OP_GE, args[0],
                                    args[1]));
    return (tw_term_takes_smaller(term) ? isl_set_intersect : isl_set_union)(
        slack_to_set(question, tw_linear_replace(question->arena, slack, i, args[0])),
        slack_to_set(question, tw_linear_replace(question->arena, slack, i, args[1])));
  }
  return isl_pw_aff_nonneg_set(linear_to_function(question, slack));
}

static isl_set *to_set(const Question *question, const TwExpr *condition) {
  const TwExpr *const *args = condition->args.at;
  TwLinear slack;
  if (is_unknown(condition))
    return isl_pw_aff_pos_set(to_function(question, condition));
  if (tw_linear_slack(question->arena, condition, &slack))
    return slack_to_set(question, slack);
  switch (condition->op) {
  case TW_OP_NOT: return isl_set_complement(to_set(question, args[0]));
  case TW_OP_AND: return isl_set_intersect(to_set(question, args[0]), to_set(question, args[1]));
  case TW_OP_OR: return isl_set_union(to_set(question, args[0]), to_set(question, args[1]));
  case TW_OP_EQ:
    return isl_pw_aff_eq_set(to_function(question, args[0]), to_function(question, args[1]));
  case TW_OP_NE:
    return isl_pw_aff_ne_set(to_function(question, args[0]), to_function(question, args[1]));
  default:
    return (condition->value.i ? isl_set_universe : isl_set_empty)(isl_space_copy(question->space));
  }
}

isl_ctx *tw_facts_get_isl(TwFacts *facts) {
  if (!facts->isl) {
    facts->isl = isl_ctx_alloc();
    isl_options_set_on_error(facts->isl, ISL_ON_ERROR_CONTINUE);
    isl_ctx_set_max_operations(facts->isl, OPERATION_BUDGET);
  }
  return facts->isl;
}

static Question start_question(TwFacts *facts, const TwExpr *subject) {
  Question question = {.arena = facts->workings, .isl = tw_facts_get_isl(facts)};
  gather_premises(&question, facts, subject);
  return question;
}

/* Returns the points where its premises hold. Free the question's space afterwards. */
static isl_set *pose(Question *question) {
  isl_ctx_reset_operations(question->isl);
  isl_ctx_reset_error(question->isl);
  question->space = isl_space_set_alloc(question->isl, 0, question->unknowns.count);
  isl_set *points = isl_set_universe(isl_space_copy(question->space));
  for (int i = 0; i < question->premises.count; i++)
    points = isl_set_intersect(points, to_set(question, question->premises.at[i]));
  return points;
}

/* Bounds that have spent several budgets bring hundreds more such questions, and few are answered.
 * From then on, one with many bends gets only a brief try, and in the end none. */
static bool grant_budget(const TwFacts *facts, const Question *question, const TwExpr *subject) {
  if (facts->spent_budgets < SPENT_BEFORE_SAVING)
    return true;
  int bends = tw_count_bends(subject);
  for (int i = 0; i < question->premises.count; i++)
    bends += tw_count_bends(question->premises.at[i]);
  if (bends < MANY_BENDS)
    return true;
  if (facts->spent_budgets >= MOST_SPENT)
    return false;
  isl_ctx_set_max_operations(question->isl, SMALL_BUDGET);
  return true;
}

/* Whether it was answered. A fact that has spent one budget would spend that of each question under
 * it, and a simplifier asks thousands. */
static bool close_question(TwFacts *facts, const Question *question) {
  isl_ctx_set_max_operations(question->isl, OPERATION_BUDGET);
  isl_space_free(question->space);
  bool is_answered = isl_ctx_last_error(question->isl) == isl_error_none;
  facts->spent_budgets += !is_answered;
  if (!is_answered && question->hardest)
    question->hardest->is_too_intricate = true;
  return is_answered;
}

TwExprs tw_isl_state(TwFacts *facts, TwExprs conditions, isl_set **sets) {
  const TwExpr *all = conditions.at[0];
  for (int i = 1; i < conditions.count; i++)
    all = tw_binary(facts->workings, TW_OP_OR, all, conditions.at[i]);
  Question question = start_question(facts, all);
  isl_set *points = pose(&question);
  for (int i = 0; i < conditions.count; i++) {
    sets[i] = isl_set_intersect(isl_set_copy(points), to_set(&question, conditions.at[i]));
    if (sets[i]) /* a budget that one has spent is not granted again */
      isl_ctx_reset_operations(question.isl);
  }
  isl_set_free(points);
  isl_space_free(question.space);
  return question.unknowns;
}

/* Unknowns go by their numbers, so a key outlives the expressions that it was made from. */
static void add_to_key(GArray *key, const Question *question, const TwExpr *expr) {
  bool is_numbered = is_unknown(expr);
  int64_t words[] = {is_numbered ? -1 : (int)expr->op, expr->type,
                     is_numbered               ? tw_exprs_find(question->unknowns, expr)
                     : expr->op == TW_OP_CONST ? expr->value.i
                                               : expr->args.count};
  g_array_append_vals(key, words, G_N_ELEMENTS(words));
  for (int i = 0; !is_numbered && i < expr->args.count; i++)
    add_to_key(key, question, expr->args.at[i]);
}

static GBytes *make_key(const Question *question, const TwExpr *subject) {
  g_autoptr(GArray) key = g_array_new(FALSE, FALSE, sizeof(int64_t));
  add_to_key(key, question, subject);
  for (int i = 0; i < question->premises.count; i++)
    add_to_key(key, question, question->premises.at[i]);
  return g_bytes_new(key->data, key->len * sizeof(int64_t));
}

/* An index that a statement repeats brings the same questions each time, so answers are kept. */
bool tw_isl_prove(TwFacts *facts, const TwExpr *condition) {
  const TwExpr *opposite = tw_negate(facts->workings, condition);
  Question question = start_question(facts, opposite);
  g_autoptr(GBytes) key = make_key(&question, opposite);
  if (!facts->answers)
    facts->answers =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
  void *known = NULL;
  if (g_hash_table_lookup_extended(facts->answers, key, NULL, &known))
    return GPOINTER_TO_INT(known);
  if (!grant_budget(facts, &question, opposite))
    return false;
  isl_set *failures = pose(&question);
  failures = isl_set_intersect(failures, to_set(&question, opposite));
  bool holds = isl_set_is_empty(failures) == isl_bool_true;
  isl_set_free(failures);
  holds &= close_question(facts, &question);
  g_hash_table_insert(facts->answers, g_steal_pointer(&key), GINT_TO_POINTER(holds));
  return holds;
}

bool tw_isl_find_least(TwFacts *facts, const TwExpr *expr, int64_t *least) {
  Question question = start_question(facts, expr);
  if (!grant_budget(facts, &question, expr))
    return false;
  isl_set *points = pose(&question);
  isl_val *value =
      isl_pw_aff_min_val(isl_pw_aff_intersect_domain(to_function(&question, expr), points));
  bool found = isl_val_is_int(value) == isl_bool_true && isl_val_cmp_si(value, G_MININT32) > 0 &&
               isl_val_cmp_si(value, G_MAXINT32) < 0;
  found &= close_question(facts, &question);
  if (found)
    *least = isl_val_get_num_si(value);
  isl_val_free(value);
  return found;
}
