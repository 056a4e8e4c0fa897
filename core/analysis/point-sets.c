/* A set is a list of convex pieces. An isl_set would look for an integer point in each piece of
 * each intersection, which takes far longer than all the questions do. */
#include "core/analysis/point-sets.h"

#include "core/analysis/facts-private.h"

#include <isl/aff.h>
#include <isl/constraint.h>
#include <isl/ilp.h>
#include <isl/local_space.h>
#include <isl/lp.h>
#include <isl/space.h>
#include <isl/val.h>

/* Far more than the simplifier's, since an open question here costs a step, and not just a guard.
 */
enum { OPERATION_BUDGET = 400000, MOST_PIECES = 400 };

/* isl hands on a NULL, so such a piece is one of which nothing is known. */
typedef TW_LIST(isl_basic_set *) Pieces;

struct TwPointSets {
  TwFacts *facts;
  TwArena *arena;
  unsigned long usual_budget;
  int tries_left;
  TwExprs unknowns;
  TW_LIST(Pieces) sets;
  Pieces all; /* to free */
};

static void add_piece(TwPointSets *sets, Pieces *pieces, isl_basic_set *piece) {
  tw_append(sets->arena, &sets->all, piece);
  tw_append(sets->arena, pieces, piece);
}

/* A copy, with a fresh budget for what is done to it. */
static isl_basic_set *take(const TwPointSets *sets, isl_basic_set *piece) {
  isl_ctx_reset_operations(sets->facts->isl);
  isl_ctx_reset_error(sets->facts->isl);
  return isl_basic_set_copy(piece);
}

/* a - b, or 0 if they are NULL. */
static isl_aff *make_gap(const TwPointSets *sets, const TwVar *a, const TwVar *b) {
  isl_space *space = isl_space_set_alloc(sets->facts->isl, 0, sets->unknowns.count);
  isl_aff *gap = isl_aff_zero_on_domain(isl_local_space_from_space(space));
  for (int i = 0; a && i < 2; i++) {
    int dimension = tw_exprs_find(sets->unknowns, tw_var(sets->arena, i ? b : a));
    g_assert(dimension >= 0);
    gap = isl_aff_add_coefficient_si(gap, isl_dim_in, dimension, i ? -1 : 1);
  }
  return gap;
}

static int find_most(const TwPointSets *sets, isl_basic_set *piece, const TwVar *a, const TwVar *b,
                     bool looks_hard) {
  piece = take(sets, piece);
  isl_aff *gap = make_gap(sets, a, b);
  isl_val *value =
      isl_val_floor((looks_hard ? isl_basic_set_max_val : isl_basic_set_max_lp_val)(piece, gap));
  int most = G_MAXINT32;
  if (isl_val_is_nan(value) == isl_bool_true)
    most = -G_MAXINT32;
  else if (isl_val_is_int(value) == isl_bool_true && isl_val_cmp_si(value, G_MAXINT32) < 0)
    most = isl_val_cmp_si(value, -G_MAXINT32) > 0 ? (int)isl_val_get_num_si(value) : 1 - G_MAXINT32;
  isl_val_free(value);
  isl_aff_free(gap);
  isl_basic_set_free(piece);
  return most;
}

static bool is_empty(const TwPointSets *sets, isl_basic_set *piece, bool looks_hard) {
  return isl_basic_set_plain_is_empty(piece) == isl_bool_true ||
         find_most(sets, piece, NULL, NULL, false) < 0 ||
         (looks_hard && isl_basic_set_is_empty(piece) == isl_bool_true);
}

static Pieces intersect(TwPointSets *sets, Pieces a, Pieces b) {
  Pieces both = {0};
  for (int i = 0; i < a.count * b.count; i++) {
    if (both.count == MOST_PIECES || (a.count * b.count > 1 && --sets->tries_left < 0))
      return (Pieces){.at = tw_new(sets->arena, isl_basic_set *), .count = 1};
    isl_basic_set *piece =
        isl_basic_set_intersect(take(sets, a.at[i / b.count]), take(sets, b.at[i % b.count]));
    if (a.count * b.count > 1 && is_empty(sets, piece, false))
      isl_basic_set_free(piece);
    else
      add_piece(sets, &both, piece);
  }
  return both;
}

/* The convex ones come first, since they cost no question then, and rule out pieces of the rest. */
static Pieces intersect_all(TwPointSets *sets, const Pieces *factors, int count) {
  Pieces all = {0};
  int taken = 0;
  for (int i = 0; i < 2 * count; i++) {
    Pieces factor = factors[i % count];
    if ((factor.count <= 1) == (i < count))
      all = taken++ > 0 ? intersect(sets, all, factor) : factor;
  }
  return all;
}

/* Consumes `set`. */
static Pieces take_apart(TwPointSets *sets, isl_set *set) {
  Pieces pieces = {0};
  isl_basic_set_list *list = isl_set_get_basic_set_list(set);
  for (int i = 0; i < (list ? isl_basic_set_list_size(list) : 1); i++)
    add_piece(sets, &pieces, isl_basic_set_list_get_at(list, i));
  isl_basic_set_list_free(list);
  isl_set_free(set);
  return pieces;
}

static int put(TwPointSets *sets, Pieces pieces) {
  tw_append(sets->arena, &sets->sets, pieces);
  return sets->sets.count - 1;
}

TwPointSets *tw_point_sets_new(TwFacts *facts, TwExprs conditions, TwPieceBudget budget) {
  isl_ctx *isl = tw_facts_get_isl(facts);
  TwArena *arena = tw_arena_new();
  TwPointSets *sets = tw_new(arena, TwPointSets);
  *sets = (TwPointSets){facts, arena, .usual_budget = isl_ctx_get_max_operations(isl),
                        .tries_left = (int)budget};
  isl_ctx_set_max_operations(isl, OPERATION_BUDGET);
  TwExprs parts = {0};
  for (int i = 0; i < conditions.count; i++) {
    TwExprs own = tw_operands(arena, conditions.at[i], TW_OP_AND);
    for (int j = 0; j < own.count; j++)
      if (tw_exprs_find(parts, own.at[j]) < 0)
        tw_append(arena, &parts, own.at[j]);
  }
  isl_set **stated = tw_new_array(arena, isl_set *, parts.count);
  sets->unknowns = tw_isl_state(facts, parts, stated);
  Pieces *pieces = tw_new_array(arena, Pieces, parts.count);
  for (int i = 0; i < parts.count; i++)
    pieces[i] = take_apart(sets, stated[i]);
  for (int i = 0; i < conditions.count; i++) {
    TwExprs own = tw_operands(arena, conditions.at[i], TW_OP_AND);
    Pieces *factors = tw_new_array(arena, Pieces, own.count);
    for (int j = 0; j < own.count; j++)
      factors[j] = pieces[tw_exprs_find(parts, own.at[j])];
    put(sets, intersect_all(sets, factors, own.count));
  }
  return sets;
}

void tw_point_sets_free(TwPointSets *sets) {
  for (int i = 0; i < sets->all.count; i++)
    isl_basic_set_free(sets->all.at[i]);
  isl_ctx_set_max_operations(sets->facts->isl, sets->usual_budget);
  tw_arena_unref(sets->arena);
}

int tw_point_sets_intersect(TwPointSets *sets, int a, int b) {
  return put(sets, intersect(sets, sets->sets.at[a], sets->sets.at[b]));
}

int tw_point_sets_unite(TwPointSets *sets, int a, int b) {
  Pieces pieces = sets->sets.at[a];
  for (int i = 0; i < sets->sets.at[b].count; i++)
    tw_append(sets->arena, &pieces, sets->sets.at[b].at[i]);
  return put(sets, pieces);
}

int tw_point_sets_limit(TwPointSets *sets, int set, const TwVar *a, const TwVar *b, int most) {
  Pieces half = {0};
  isl_aff *slack = isl_aff_add_constant_si(make_gap(sets, b, a), most);
  add_piece(sets, &half, isl_basic_set_from_constraint(isl_inequality_from_aff(slack)));
  return put(sets, intersect(sets, sets->sets.at[set], half));
}

bool tw_point_sets_is_empty(TwPointSets *sets, int set, bool looks_hard) {
  Pieces pieces = sets->sets.at[set];
  for (int i = 0; i < pieces.count; i++)
    if (!is_empty(sets, pieces.at[i], looks_hard))
      return false;
  return true;
}

int tw_point_sets_find_most(TwPointSets *sets, int set, const TwVar *a, const TwVar *b,
                            bool looks_hard) {
  Pieces pieces = sets->sets.at[set];
  int most = -G_MAXINT32;
  for (int i = 0; i < pieces.count && most < G_MAXINT32; i++) {
    int own = find_most(sets, pieces.at[i], a, b, looks_hard);
    most = MAX(most, own);
  }
  return most;
}

TwSearchOutcome tw_point_sets_pick(TwPointSets *sets, int set, TwVars helpers, TwBindings *point) {
  Pieces pieces = sets->sets.at[set];
  isl_set *points = isl_set_empty(isl_space_set_alloc(sets->facts->isl, 0, sets->unknowns.count));
  for (int i = 0; i < pieces.count; i++)
    points = isl_set_union(points, isl_set_from_basic_set(take(sets, pieces.at[i])));
  return tw_isl_pick(sets->facts, points, sets->unknowns, helpers, point);
}
