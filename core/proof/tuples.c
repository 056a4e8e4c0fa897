#include "core/proof/tuples.h"

#include <isl/constraint.h>
#include <isl/local_space.h>

TwMember tw_member(const TwAccess *access, int start) {
  int address = start + access->site->loops.count;
  int element = address + access->buffer->tensor->shape.count;
  int end = element + (access->tensor ? access->tensor->shape.count : 0);
  g_assert(!access->points || isl_set_dim(access->points, isl_dim_set) == end - start);
  return (TwMember){access, start, address, element, end};
}

isl_set *tw_tuples_extend(isl_set *tuples, const TwAccess *access) {
  return tw_set_product(tuples, isl_set_copy(access->points));
}

static isl_basic_set *constrain(isl_set *tuples, int a, int b, int count, bool is_less) {
  isl_local_space *space = isl_local_space_from_space(isl_set_get_space(tuples));
  isl_basic_set *result = isl_basic_set_universe(isl_set_get_space(tuples));
  for (int i = 0; i < count; i++) {
    isl_constraint *gap = is_less ? isl_constraint_alloc_inequality(isl_local_space_copy(space))
                                  : isl_constraint_alloc_equality(isl_local_space_copy(space));
    gap = isl_constraint_set_coefficient_si(gap, isl_dim_set, a + i, -1);
    gap = isl_constraint_set_coefficient_si(gap, isl_dim_set, b + i, 1);
    result = isl_basic_set_add_constraint(result, isl_constraint_set_constant_si(gap, -is_less));
  }
  isl_local_space_free(space);
  return result;
}

isl_set *tw_tuples_equal(isl_set *tuples, int a, int b, int count) {
  if (count <= 0 || tw_set_is_plainly_empty(tuples))
    return tuples;
  isl_basic_set *equal = constrain(tuples, a, b, count, false);
  return tw_set_intersect(tuples, isl_set_from_basic_set(equal));
}

isl_set *tw_tuples_less(isl_set *tuples, int a, int b) {
  isl_basic_set *less = constrain(tuples, a, b, 1, true);
  return tw_set_prune(tw_set_intersect(tuples, isl_set_from_basic_set(less)));
}

isl_set *tw_tuples_ascend(isl_set *tuples, int a, int b, int count, bool or_equal) {
  isl_set *result = isl_set_empty(isl_set_get_space(tuples));
  for (int i = 0; i < count && !tw_set_is_plainly_empty(tuples); i++) {
    result = isl_set_union_disjoint(result, tw_tuples_less(isl_set_copy(tuples), a + i, b + i));
    if (i + 1 < count || or_equal)
      tuples = tw_tuples_equal(tuples, a + i, b + i, 1);
  }
  if (or_equal)
    return isl_set_union_disjoint(result, tw_set_prune(tuples));
  isl_set_free(tuples);
  return result;
}

isl_set *tw_tuples_differ(isl_set *tuples, int a, int b, int count) {
  isl_set *below = tw_tuples_ascend(isl_set_copy(tuples), a, b, count, false);
  return isl_set_union_disjoint(below, tw_tuples_ascend(tuples, b, a, count, false));
}

isl_set *tw_tuples_same_address(isl_set *tuples, TwMember a, TwMember b, int depth) {
  tuples = tw_tuples_equal(tuples, a.loops, b.loops, depth);
  return tw_tuples_equal(tuples, a.address, b.address, a.element - a.address);
}

isl_set *tw_tuples_same_element(isl_set *tuples, TwMember a, TwMember b, int depth) {
  tuples = tw_tuples_equal(tuples, a.loops, b.loops, depth);
  return tw_tuples_equal(tuples, a.element, b.element, a.end - a.element);
}

isl_set *tw_tuples_in_order(isl_set *tuples, TwMember a, TwMember b, int depth) {
  const TwAccessSite *first = a.access->site, *second = b.access->site;
  int common = tw_sites_count_common_loops(first, second);
  return tw_tuples_ascend(tuples, a.loops + depth, b.loops + depth, common - depth,
                          first->order < second->order);
}
