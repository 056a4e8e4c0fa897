/* A row that a map chooses is data to the loops, so it becomes a data end (data-ends.c). With
 * S[i] = sum(k <= i, …) read at S[rows[y]]:
 *
 *   let i_row = rows[y]
 *   for k < min(n, i_row + 1):  S[0] += …
 */
#include "core/lowering/mapped-bounds.h"

#include "core/analysis/linear.h"
#include "core/ir/domain.h"
#include "core/ir/walk.h"

bool tw_bounds_use_root(const TwStageNode *node, int dimension) {
  const TwVar *root = node->stage->roots.at[dimension];
  for (int i = 0; i < node->data_ends.count; i++)
    if (tw_expr_uses_var(node->data_ends.at[i].value, root))
      return true;
  return tw_exprs_use_var(node->conditions, root);
}

/* The conditions of an rfactor, and the guards of a pack, take coordinates to be elements. */
bool tw_may_map_bounds(const TwLowering *lowering, const TwStageNode *node) {
  for (int i = 0; i < node->reads.count; i++)
    if (node->reads.at[i].source && node->reads.at[i].source->stage->kind == TW_STAGE_PACK)
      return false;
  return node->stage->definition ==
         tw_kernel_find_stage(lowering->plan->kernel, node->stage->tensor);
}

void tw_map_bounds(TwArena *arena, const TwStageNode *node, TwNodeRegion *region) {
  region->data_ends =
      tw_data_ends_substitute(arena, node->data_ends, region->element_vars, region->element);
  region->term_tests = tw_list_copy(arena, node->conditions);
  for (int i = 0; i < region->element.count; i++) {
    const TwVar *root = region->element_vars.at[i];
    if (tw_expr_equal(region->element.at[i], tw_var(arena, root)) ||
        !tw_exprs_use_var(node->conditions, root))
      continue;
    TwAxis axis = node->stage->definition->axes.at[i];
    TwVar *row = tw_new(arena, TwVar);
    *row = (TwVar){tw_arena_printf(arena, "%s" TW_ROW_SUFFIX, axis.var->name), TW_INDEX, 1,
                   .is_data_end = true, .typical = tw_floor_div(arena, axis.extent, 2)};
    tw_append(arena, &region->data_ends, (TwDataEnd){row, region->element.at[i]});
    for (int j = 0; j < region->term_tests.count; j++)
      region->term_tests.at[j] =
          tw_expr_replace(arena, region->term_tests.at[j], root, tw_var(arena, row));
  }
  region->conditions = region->term_tests;
}
