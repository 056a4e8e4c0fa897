#include "core/analysis/point-sets.h"

#include "core/analysis/facts-private.h"

#include <isl/aff.h>
#include <isl/ilp.h>
#include <isl/local_space.h>
#include <isl/val.h>

/* Far more than the simplifier's, since an open question here costs a step, and not just a guard.
 */
enum { OPERATION_BUDGET = 2000000 };

struct TwPointSets {
  TwFacts *facts;
  unsigned long usual_budget;
  TwExprs unknowns;
  GPtrArray *sets; /* one that could not be made is NULL, which isl hands on */
};

static void free_set(void *set) {
  isl_set_free(set);
}

TwPointSets *tw_point_sets_new(TwFacts *facts, TwExprs conditions) {
  isl_ctx *isl = tw_facts_get_isl(facts);
  TwPointSets *sets = g_new(TwPointSets, 1);
  *sets = (TwPointSets){facts, isl_ctx_get_max_operations(isl),
                        .sets = g_ptr_array_new_with_free_func(free_set)};
  isl_ctx_set_max_operations(isl, OPERATION_BUDGET);
  g_ptr_array_set_size(sets->sets, conditions.count);
  sets->unknowns = tw_isl_state(facts, conditions, (isl_set **)sets->sets->pdata);
  return sets;
}

void tw_point_sets_free(TwPointSets *sets) {
  g_ptr_array_unref(sets->sets);
  isl_ctx_set_max_operations(sets->facts->isl, sets->usual_budget);
  g_free(sets);
}

/* A copy, with a fresh budget for what is done to it. */
static isl_set *take(const TwPointSets *sets, int set) {
  isl_ctx_reset_operations(sets->facts->isl);
  isl_ctx_reset_error(sets->facts->isl);
  return isl_set_copy(sets->sets->pdata[set]);
}

static int put(TwPointSets *sets, isl_set *set) {
  g_ptr_array_add(sets->sets, set);
  return (int)sets->sets->len - 1;
}

int tw_point_sets_intersect(TwPointSets *sets, int a, int b) {
  return put(sets, isl_set_intersect(take(sets, a), take(sets, b)));
}

int tw_point_sets_unite(TwPointSets *sets, int a, int b) {
  return put(sets, isl_set_union(take(sets, a), take(sets, b)));
}

bool tw_point_sets_is_empty(TwPointSets *sets, int set) {
  isl_set *points = take(sets, set);
  bool is_empty = isl_set_is_empty(points) == isl_bool_true;
  isl_set_free(points);
  return is_empty;
}

bool tw_point_sets_find_most(TwPointSets *sets, int set, const TwVar *a, const TwVar *b,
                             int64_t *most) {
  int first = tw_exprs_find(sets->unknowns, tw_var(sets->facts->workings, a));
  int second = tw_exprs_find(sets->unknowns, tw_var(sets->facts->workings, b));
  g_assert(first >= 0 && second >= 0);
  isl_set *points = take(sets, set);
  isl_aff *gap = isl_aff_zero_on_domain(isl_local_space_from_space(isl_set_get_space(points)));
  gap = isl_aff_add_coefficient_si(gap, isl_dim_in, first, 1);
  gap = isl_aff_add_coefficient_si(gap, isl_dim_in, second, -1);
  isl_val *value = isl_set_max_val(points, gap);
  bool is_found = isl_val_is_int(value) == isl_bool_true &&
                  isl_val_cmp_si(value, -G_MAXINT32) > 0 && isl_val_cmp_si(value, G_MAXINT32) < 0;
  if (is_found)
    *most = isl_val_get_num_si(value);
  isl_val_free(value);
  isl_aff_free(gap);
  isl_set_free(points);
  return is_found;
}

TwSearchOutcome tw_point_sets_pick(TwPointSets *sets, int set, TwVars helpers, TwBindings *point) {
  return tw_isl_pick(sets->facts, take(sets, set), sets->unknowns, helpers, point);
}
