#include "core/proof/sets.h"

#include <isl/id.h>
#include <isl/ilp.h>
#include <isl/local_space.h>
#include <isl/options.h>

isl_ctx *tw_isl_ctx_new(unsigned long budget) {
  isl_ctx *ctx = isl_ctx_alloc();
  isl_options_set_on_error(ctx, ISL_ON_ERROR_CONTINUE);
  isl_ctx_set_max_operations(ctx, budget);
  return ctx;
}

static void free_set(void *set) {
  isl_set_free(set);
}

isl_set *tw_set_keep(TwArena *arena, isl_set *set) {
  return tw_arena_adopt(arena, set, free_set);
}

bool tw_set_is_empty(isl_set *set) {
  g_autoptr(isl_set) owned = set;
  return isl_set_is_empty(owned) == isl_bool_true;
}

bool tw_set_is_plainly_empty(isl_set *set) {
  return isl_set_plain_is_empty(set) == isl_bool_true;
}

static isl_stat add_unless_empty(isl_basic_set *part, void *data) {
  isl_set **result = data;
  isl_bool is_empty = isl_basic_set_is_empty(part);
  if (is_empty == isl_bool_false)
    *result = isl_set_union_disjoint(*result, isl_set_from_basic_set(part));
  else
    isl_basic_set_free(part);
  return is_empty == isl_bool_error ? isl_stat_error : isl_stat_ok;
}

isl_set *tw_set_prune(isl_set *set) {
  if (tw_set_is_plainly_empty(set))
    return set;
  isl_set *result = isl_set_empty(isl_set_get_space(set));
  if (isl_set_foreach_basic_set(set, add_unless_empty, &result) != isl_stat_ok)
    result = isl_set_free(result);
  isl_set_free(set);
  return result;
}

typedef struct {
  isl_basic_set *other;
  isl_basic_set *(*combine)(isl_basic_set *, isl_basic_set *);
  isl_set *result;
} Combination;

static isl_stat combine_part(isl_basic_set *part, void *data) {
  Combination *combination = data;
  part = combination->combine(part, isl_basic_set_copy(combination->other));
  combination->result = isl_set_union_disjoint(combination->result, isl_set_from_basic_set(part));
  return combination->result ? isl_stat_ok : isl_stat_error;
}

/* isl's own operations on sets first remove redundant constraints, which costs far more. */
static isl_set *combine_parts(isl_set *set, isl_set *other, isl_space *space,
                              isl_basic_set *(*combine)(isl_basic_set *, isl_basic_set *)) {
  Combination combination = {.combine = combine, isl_set_empty(space)};
  isl_basic_set_list *others = isl_set_get_basic_set_list(other);
  bool has_failed = !set || !others;
  for (int i = 0; !has_failed && i < isl_basic_set_list_size(others); i++) {
    combination.other = isl_basic_set_list_get_at(others, i);
    has_failed = isl_set_foreach_basic_set(set, combine_part, &combination) != isl_stat_ok;
    isl_basic_set_free(combination.other);
  }
  isl_basic_set_list_free(others);
  isl_set_free(set);
  isl_set_free(other);
  return has_failed ? isl_set_free(combination.result) : combination.result;
}

static void align_params(isl_set **a, isl_set **b) {
  *b = isl_set_align_params(*b, isl_set_get_space(*a));
  *a = isl_set_align_params(*a, isl_set_get_space(*b));
}

isl_set *tw_set_intersect(isl_set *a, isl_set *b) {
  align_params(&a, &b);
  return combine_parts(a, b, isl_set_get_space(a), isl_basic_set_intersect);
}

isl_set *tw_set_product(isl_set *a, isl_set *b) {
  align_params(&a, &b);
  isl_space *space =
      isl_space_add_dims(isl_set_get_space(a), isl_dim_set, isl_set_dim(b, isl_dim_set));
  return combine_parts(a, b, space, isl_basic_set_flat_product);
}

/* isl 0.25 can add points: it joins K % 3 != 0 and 0 <= K <= 2 into K >= 0. So it is checked. */
isl_set *tw_set_coalesce(isl_set *set) {
  set = tw_set_prune(set);
  if (isl_set_n_basic_set(set) <= 1)
    return set;
  /* A copy of its own, since isl coalesces in place. */
  isl_set *joined = isl_set_coalesce(tw_set_prune(isl_set_copy(set)));
  bool is_better = isl_set_n_basic_set(joined) < isl_set_n_basic_set(set) &&
                   isl_set_is_equal(joined, set) == isl_bool_true;
  isl_set_free(is_better ? set : joined);
  return is_better ? joined : set;
}

isl_set *tw_set_tidy(isl_set *set) {
  return tw_set_coalesce(isl_set_compute_divs(set));
}

isl_val *tw_val_from_value(isl_ctx *ctx, TwType type, TwValue value) {
  return type == TW_U64 ? isl_val_int_from_ui(ctx, (uint64_t)value.i)
                        : isl_val_int_from_si(ctx, value.i);
}

isl_pw_aff *tw_constant_like(isl_pw_aff *like, isl_val *value) {
  return isl_pw_aff_val_on_domain(isl_set_universe(isl_pw_aff_get_domain_space(like)), value);
}

isl_set *tw_where_between(isl_pw_aff *value, isl_val *low, isl_val *high) {
  isl_set *above = isl_pw_aff_ge_set(isl_pw_aff_copy(value), tw_constant_like(value, low));
  isl_set *below = isl_pw_aff_le_set(isl_pw_aff_copy(value), tw_constant_like(value, high));
  return isl_set_intersect(above, below);
}

void tw_find_range(isl_pw_aff *value, isl_set *where, isl_val **low, isl_val **high) {
  isl_set *values = isl_set_apply(isl_set_copy(where), isl_map_from_pw_aff(isl_pw_aff_copy(value)));
  values = isl_set_project_out_all_params(values);
  *low = isl_set_dim_min_val(isl_set_copy(values), 0);
  *high = isl_set_dim_max_val(values, 0);
}

/* The points (sizes, iteration, element) of a relation, with no parameters left. */
static isl_set *list_coordinates(isl_map *pairs, TwVars sizes) {
  isl_set *points = isl_set_flatten(isl_map_wrap(pairs));
  for (int i = 0; points && i < sizes.count; i++) {
    isl_id *id = isl_id_alloc(isl_set_get_ctx(points), sizes.at[i]->name, (void *)sizes.at[i]);
    int position = isl_set_find_dim_by_id(points, isl_dim_param, id);
    isl_id_free(id);
    points = position < 0 ? isl_set_insert_dims(points, isl_dim_set, i, 1)
                          : isl_set_move_dims(points, isl_dim_set, i, isl_dim_param, position, 1);
    points = isl_set_lower_bound_si(points, isl_dim_set, i, 0);
  }
  return isl_set_project_out_all_params(points);
}

static isl_set *keep_smallest_sum(isl_set *points, int count) {
  isl_aff *sum = isl_aff_zero_on_domain(isl_local_space_from_space(isl_set_get_space(points)));
  for (int i = 0; i < count; i++)
    sum = isl_aff_set_coefficient_si(sum, isl_dim_in, i, 1);
  isl_val *least = isl_set_min_val(points, sum);
  sum = isl_aff_add_constant_val(sum, isl_val_neg(least));
  return isl_set_intersect(points, isl_set_from_basic_set(isl_aff_zero_basic_set(sum)));
}

/* Fixes a coordinate at its least value that is not negative, or else at its greatest. */
static int64_t fix_near_zero(isl_set **points, int position) {
  isl_val *value = isl_set_dim_min_val(
      isl_set_lower_bound_si(isl_set_copy(*points), isl_dim_set, position, 0), position);
  if (isl_val_is_int(value) != isl_bool_true) {
    isl_val_free(value);
    value = isl_set_dim_max_val(isl_set_copy(*points), position);
  }
  int64_t result = isl_val_get_num_si(value);
  *points = isl_set_fix_val(*points, isl_dim_set, position, value);
  return result;
}

bool tw_find_witness(TwArena *arena, isl_map *pairs, TwVars sizes, TwVars loops,
                     TwWitness *witness) {
  int rank = isl_map_dim(pairs, isl_dim_out);
  g_autoptr(isl_set) points = keep_smallest_sum(list_coordinates(pairs, sizes), sizes.count);
  *witness = (TwWitness){.element = ""};
  int position = 0;
  for (int i = 0; i < sizes.count; i++)
    tw_append(arena, &witness->sizes, (TwBinding){sizes.at[i], fix_near_zero(&points, position++)});
  for (int i = 0; i < loops.count; i++)
    tw_append(arena, &witness->iteration,
              (TwBinding){loops.at[i], fix_near_zero(&points, position++)});
  for (int i = 0; i < rank; i++)
    witness->element = tw_arena_printf(arena, "%s%s%" G_GINT64_FORMAT, witness->element,
                                       i ? ", " : "", fix_near_zero(&points, position++));
  return isl_set_is_empty(points) == isl_bool_false;
}

const char *tw_format_bindings(TwArena *arena, TwBindings bindings) {
  const char *text = "";
  for (int i = 0; i < bindings.count; i++)
    text = tw_arena_printf(arena, "%s%s%s = %" G_GINT64_FORMAT, text, i ? ", " : "",
                           bindings.at[i].var->name, bindings.at[i].value);
  return text;
}
