/* Fourier-Motzkin elimination, which gives the outer loops of a skewed stage their exact ranges.
 * After `skew D.j by D.i 1 -> w` and `reorder D w i`, the constraints on i are
 *
 *   0 <= i      w - n < i      i < m      i <= w
 *
 * Each lower bound is at most each upper one, which is a constraint on the loops further out: here
 * w < m + n - 1 and 0 <= w. Taking the loops from the inside out, none is left with iterations in
 * which all inside it is empty. These constraints follow from the others, so any may be dropped.
 * One that is made of more than k + 1 of the first, once k loops are out, is redundant (Chernikov).
 */
#include "core/analysis/bends.h"
#include "core/analysis/linear.h"
#include "core/analysis/point-sets.h"
#include "core/lowering/phases.h"

/* Implied bounds only spare a loop empty iterations, and all questions inside it pay for them. */
enum { MOST_IMPLIED_BENDS = 8 };
enum { MOST_INEQUALITIES = 96, LARGEST_FACTOR = 1 << 20 };
static const int64_t LARGEST_CONSTANT = INT64_C(1) << 40;

typedef struct {
  TwLinear slack;
  int level;
  bool picks_points;
  guint64 parents; /* if it is derived: a bit for each given one that it is made of */
} Inequality;

typedef struct {
  TwArena *arena;
  const TwStageNode *node;
  TW_LIST(Inequality) all;
} Projection;

static bool is_tame(TwLinear slack) {
  for (int i = 0; i < slack.terms.count; i++)
    if (ABS(slack.terms.at[i].factor) > LARGEST_FACTOR)
      return false;
  return slack.terms.count > 0 && ABS(slack.constant) <= LARGEST_CONSTANT;
}

static TwLinear reduce(TwArena *arena, TwLinear slack) {
  int64_t common = 0;
  slack.terms = tw_list_copy(arena, slack.terms);
  for (int i = 0; i < slack.terms.count; i++)
    common = tw_int_gcd(common, slack.terms.at[i].factor);
  for (int i = 0; i < slack.terms.count; i++)
    slack.terms.at[i].factor /= common;
  slack.constant = tw_int_floor_div(slack.constant, common);
  return slack;
}

static void add(Projection *projection, TwLinear slack, bool picks_points, guint64 parents) {
  TwArena *arena = projection->arena;
  if (!is_tame(slack) || projection->all.count >= MOST_INEQUALITIES)
    return;
  slack = reduce(arena, slack);
  for (int i = 0; parents && i < projection->all.count; i++) {
    TwLinear excess = tw_linear_add(arena, slack, projection->all.at[i].slack, -1);
    if (excess.terms.count == 0 && excess.constant >= 0)
      return;
  }
  int level = tw_stage_node_find_innermost(projection->node, tw_linear_to_expr(arena, slack));
  tw_append(arena, &projection->all, (Inequality){slack, level, picks_points, parents});
}

/* 0 unless it bounds the loop at `level`. Where a reduction has no terms it must still be
 * initialised, so only the loops of a reduction are narrowed by its constraints. */
static int64_t find_factor(const Projection *projection, Inequality inequality, int level) {
  const TwSite *site = projection->node->sites[level];
  int64_t factor = 0;
  return inequality.level == level &&
                 inequality.picks_points == projection->node->stage->loops.at[level].is_reduction &&
                 tw_linear_isolate(projection->arena,
                                   tw_linear_to_expr(projection->arena, inequality.slack),
                                   site->var, &factor, NULL)
             ? factor
             : 0;
}

static guint64 get_parents(const Projection *projection, int index) {
  guint64 parents = projection->all.at[index].parents;
  return parents ? parents : (guint64)1 << index % 64;
}

static void eliminate(Projection *projection, int level) {
  TwArena *arena = projection->arena;
  int count = projection->all.count;
  for (int i = 0; i < count; i++) {
    int64_t rising = find_factor(projection, projection->all.at[i], level);
    for (int j = 0; rising > 0 && j < count; j++) {
      Inequality lower = projection->all.at[i], upper = projection->all.at[j];
      int64_t falling = -find_factor(projection, upper, level);
      guint64 parents = get_parents(projection, i) | get_parents(projection, j);
      if (falling <= 0 ||
          __builtin_popcountll(parents) > projection->node->stage->loops.count - level + 1)
        continue;
      TwLinear scaled = tw_linear_add(arena, (TwLinear){0}, lower.slack, falling);
      add(projection, tw_linear_add(arena, scaled, upper.slack, rising), lower.picks_points,
          parents);
    }
  }
}

/* With a variable for each of `atoms`, such as a minimum, which would take isl several cases. */
static const TwExpr *state_plainly(TwArena *arena, TwLinear slack, TwExprs *atoms, TwExprs *vars) {
  slack.terms = tw_list_copy(arena, slack.terms);
  for (TwTerm *term = slack.terms.at; term < slack.terms.at + slack.terms.count; term++) {
    if (term->atom->op == TW_OP_VAR)
      continue;
    if (tw_exprs_find(*atoms, term->atom) < 0) {
      tw_append(arena, atoms, term->atom);
      tw_append(arena, vars, tw_var(arena, tw_var_new(arena, "atom", TW_INDEX)));
    }
    term->atom = vars->at[tw_exprs_find(*atoms, term->atom)];
  }
  return tw_linear_to_condition(arena, slack);
}

/* Takes them from the outside in, and adds to the constraints those that are news. One that needs
 * no loop says that there is something to compute, and only helps to drop others. */
static void keep_needed(const Projection *projection, TwNodeLoops *loops) {
  TwArena *arena = projection->arena;
  int count = projection->all.count;
  TwExprs tests = {0}, atoms = {0}, vars = {0};
  for (int i = 0; i < count; i++)
    tw_append(arena, &tests, state_plainly(arena, projection->all.at[i].slack, &atoms, &vars));
  for (int i = 0; i < count; i++)
    tw_append(arena, &tests, tw_negate(arena, tests.at[i]));
  g_autoptr(TwFacts) facts = tw_facts_new(arena, (TwVars){0}, (TwExprs){0});
  g_autoptr(TwPointSets) sets = tw_point_sets_new(facts, tests, TW_FEW_PIECES);
  int known = 0; /* the first says that the outermost loop starts at 0 */
  for (int level = -1; level < projection->node->stage->loops.count; level++) {
    int bends = 0;
    for (int i = 0; i < count; i++) {
      Inequality each = projection->all.at[i];
      bool is_optional = each.parents && level >= 0;
      int own = is_optional && each.level == level
                    ? tw_count_bends(tw_linear_to_expr(arena, each.slack))
                    : 0;
      if (each.level != level || bends + own > MOST_IMPLIED_BENDS ||
          (is_optional &&
           tw_point_sets_is_empty(sets, tw_point_sets_intersect(sets, known, count + i), false)))
        continue;
      if (is_optional && each.picks_points == projection->node->stage->loops.at[level].is_reduction)
        tw_append(arena, &loops->constraints,
                  (TwConstraint){tw_linear_to_condition(arena, each.slack), level,
                                 each.picks_points, .is_implied = true});
      known = tw_point_sets_intersect(sets, known, i);
      bends += own;
    }
  }
}

/* The box around a skew serves only for a loop that has found no end, as inside a fuse. */
static void keep_if_only_end(TwArena *arena, const TwStageNode *node, const TwExpr *loose,
                             TwNodeLoops *loops) {
  int level = tw_stage_node_find_innermost(node, loose);
  const TwSite *site = node->sites[level];
  bool is_reduction = node->stage->loops.at[level].is_reduction;
  for (int i = 0; i < loops->constraints.count; i++) {
    TwConstraint other = loops->constraints.at[i];
    if (other.level == level && other.picks_points == is_reduction &&
        tw_is_about_indices(other.test) && tw_find_first_failure(arena, other.test, site->var))
      return;
  }
  tw_append(arena, &loops->constraints, (TwConstraint){loose, level, .picks_points = is_reduction});
}

void tw_project_constraints(TwLowering *lowering, const TwStageNode *node, TwNodeLoops *loops) {
  TwArena *arena = lowering->arena;
  int count = node->stage->loops.count;
  Projection projection = {arena, .node = node};
  for (int i = 0; i < count; i++)
    add(&projection, tw_linear_from_expr(arena, tw_var(arena, node->sites[i]->var)),
        node->stage->loops.at[i].is_reduction, 0);
  TwExprs loose = tw_axis_tree_list_loose(loops->axes);
  int kept = 0;
  for (int i = 0; i < loops->constraints.count; i++) {
    TwConstraint constraint = loops->constraints.at[i];
    TwLinear slack;
    if (tw_exprs_find(loose, constraint.test) >= 0)
      continue;
    loops->constraints.at[kept++] = constraint;
    if (tw_is_about_indices(constraint.test) && tw_linear_slack(arena, constraint.test, &slack))
      add(&projection, slack, constraint.picks_points, 0);
  }
  loops->constraints.count = kept;
  loops->constraints = tw_list_copy(arena, loops->constraints);
  for (int level = count - 1; level >= 0; level--)
    eliminate(&projection, level);
  if (count > 0)
    keep_needed(&projection, loops);
  for (int i = 0; i < loose.count; i++)
    keep_if_only_end(arena, node, loose.at[i], loops);
}
