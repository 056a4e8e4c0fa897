/* An index such as clamp(y + clamp(d[y], -2, 2), 0, n - 1) has nine cases, and those of several
 * dimensions multiply. But all that the cases say together is that it lies in one interval. So each
 * such index becomes a variable of its own, whose values are found and merged for that dimension
 * alone. That forgets how the dimensions go together, which only adds points to the read. */
#include "core/proof/windows.h"

#include "core/ir/walk.h"
#include "core/proof/canonical.h"
#include "core/proof/data-bounds.h"

bool tw_reads_window(const TwAccessSite *site, const TwProvedBuffer *buffer, TwExprs address) {
  if (!tw_exprs_need_data(address))
    return false;
  for (int i = 0; i < buffer->writes.count; i++)
    if (tw_sites_count_common_loops(buffer->writes.at[i]->site, site) > 0)
      return true;
  return !tw_exprs_equal(buffer->tensor->shape, tw_tensor_held(buffer->tensor)->shape);
}

/* From the iterations of `where`, which is kept, to the values of one index. */
static isl_map *map_index(const TwKernel *kernel, TwAffine *affine, isl_set *where,
                          const TwExpr *index, const TwExpr *extent) {
  where = tw_narrow_by_data(kernel, affine, isl_set_copy(where), index);
  isl_set *pairs = isl_map_wrap(tw_affine_map(affine, where, TW_EXPRS(index)));
  isl_map *values = isl_set_unwrap(tw_affine_drop_unknowns(affine, pairs));
  /* The kernel's own check of bounds has shown that it is inside. */
  TwAffine plain = *affine;
  isl_set *inside = isl_set_universe(isl_space_domain(isl_map_get_space(values)));
  inside = tw_affine_enter_loop(&plain, inside, tw_var_new(affine->arena, "index", TW_INDEX),
                                tw_int(affine->arena, 0), extent);
  isl_map *limits = isl_map_move_dims(isl_map_from_range(inside), isl_dim_in, 0, isl_dim_out, 0,
                                      affine->loops.count);
  return isl_set_unwrap(tw_set_coalesce(isl_map_wrap(isl_map_intersect(values, limits))));
}

typedef struct {
  TwArena *arena;
  const TwExpr *index;
  const TwExpr *name;
} IndexNaming;

static const TwExpr *name_index(const TwExpr *expr, void *data) {
  const IndexNaming *naming = data;
  return expr->type == TW_INDEX && tw_same_canonical(naming->arena, expr, naming->index)
             ? naming->name
             : NULL;
}

isl_set *tw_list_window_points(const TwKernel *kernel, TwAffine *affine, isl_set *where,
                               TwExprs address, const TwExpr *wanted) {
  TwArena *arena = affine->arena;
  TwExprs element = tw_list_copy(arena, wanted->args);
  TwVars loops = affine->loops;
  TwVars names = {0};
  isl_map *values = isl_map_from_domain(tw_affine_drop_unknowns(affine, isl_set_copy(where)));
  for (int i = 0; i < element.count; i++) {
    if (!tw_expr_needs_data(element.at[i]))
      continue;
    values = isl_map_flat_range_product(
        values, map_index(kernel, affine, where, element.at[i], wanted->tensor->shape.at[i]));
    tw_append(arena, &names, tw_var_new(arena, "index", TW_INDEX));
    IndexNaming naming = {arena, element.at[i], tw_var(arena, names.at[names.count - 1])};
    address =
        tw_exprs_rewrite(address, &(TwRewriter){arena, .before_expr = name_index, .data = &naming});
    element.at[i] = naming.name;
  }
  isl_set_free(where);
  for (int i = 0; i < names.count; i++)
    tw_append(arena, &affine->loops, names.at[i]);
  isl_set *points = tw_list_points(affine, isl_set_flatten(isl_map_wrap(values)), address, element);
  affine->loops = loops;
  return isl_set_project_out(points, isl_dim_set, loops.count, names.count);
}
