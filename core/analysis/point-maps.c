#include "core/analysis/point-maps.h"

#include "core/analysis/facts-private.h"
#include "core/analysis/relaxation.h"

#include <isl/aff.h>
#include <isl/id.h>
#include <isl/local_space.h>
#include <isl/space.h>

static int find_var(TwVars vars, const TwExpr *expr) {
  for (int i = 0; expr->op == TW_OP_VAR && i < vars.count; i++)
    if (vars.at[i] == expr->var)
      return i;
  return -1;
}

static isl_space *make_space(isl_ctx *isl, TwVars parameters, int dimensions) {
  isl_space *space = isl_space_set_alloc(isl, parameters.count, dimensions);
  for (int i = 0; i < parameters.count; i++) {
    const TwVar *var = parameters.at[i];
    space =
        isl_space_set_dim_id(space, isl_dim_param, i, isl_id_alloc(isl, var->name, (void *)var));
  }
  return space;
}

/* The same points, whose dimensions are `unknowns`, with `wanted` as theirs. */
static isl_set *rearrange(TwFacts *facts, isl_set *points, TwExprs unknowns, TwVars wanted,
                          TwVars constants, bool *is_exact) {
  TwVars parameters = {0};
  int others = 0;
  for (int i = 0; i < unknowns.count; i++) {
    const TwExpr *unknown = unknowns.at[i];
    if (find_var(constants, unknown) >= 0 ||
        (unknown->op == TW_OP_VAR && tw_facts_knows_var(facts, unknown->var)))
      tw_append(facts->workings, &parameters, unknown->var);
    else
      others += find_var(wanted, unknown) < 0;
  }
  *is_exact &= others == 0;
  isl_space *space = make_space(facts->isl, parameters, wanted.count + others);
  isl_multi_aff *places = isl_multi_aff_zero(isl_space_map_from_domain_and_range(
      isl_space_copy(space), make_space(facts->isl, parameters, unknowns.count)));
  for (int i = 0, next_other = wanted.count; i < unknowns.count; i++) {
    int parameter = find_var(parameters, unknowns.at[i]);
    int position = parameter >= 0 ? parameter : find_var(wanted, unknowns.at[i]);
    isl_aff *place = isl_aff_var_on_domain(isl_local_space_from_space(isl_space_copy(space)),
                                           parameter >= 0 ? isl_dim_param : isl_dim_set,
                                           position >= 0 ? position : next_other++);
    places = isl_multi_aff_set_aff(places, i, place);
  }
  isl_space_free(space);
  return isl_set_project_out(isl_set_preimage_multi_aff(points, places), isl_dim_set, wanted.count,
                             others);
}

/* Consumes the sets. Convex ones are joined as such, since isl_set_intersect would search for a
 * point after each constraint. */
static isl_set *intersect_all(isl_set **sets, int count) {
  isl_basic_set *convex = isl_basic_set_universe(isl_set_get_space(sets[0]));
  isl_set *others = isl_set_universe(isl_set_get_space(sets[0]));
  for (int i = 0; i < count; i++) {
    if (isl_set_n_basic_set(sets[i]) != 1) {
      others = isl_set_intersect(others, sets[i]);
      continue;
    }
    isl_basic_set_list *pieces = isl_set_get_basic_set_list(sets[i]);
    convex = isl_basic_set_intersect(convex, isl_basic_set_list_get_at(pieces, 0));
    isl_basic_set_list_free(pieces);
    isl_set_free(sets[i]);
  }
  return isl_set_intersect(isl_set_from_basic_set(convex), others);
}

isl_map *tw_facts_relate(TwFacts *facts, const TwExpr *condition, TwVars from, TwVars to,
                         TwVars constants, bool *is_exact) {
  TwRelaxation relaxation = {.facts = facts};
  condition = tw_relax(&relaxation, condition, is_exact);
  condition = tw_and(facts->arena, condition, tw_relaxation_order_multiples(&relaxation));
  TwExprs parts = tw_operands(facts->arena, condition, TW_OP_AND);
  isl_set **sets = tw_new_array(facts->workings, isl_set *, parts.count);
  TwExprs unknowns = tw_isl_state(facts, parts, sets);
  isl_set *points = intersect_all(sets, parts.count);
  TwVars both = from;
  for (int i = 0; i < to.count; i++)
    tw_append(facts->arena, &both, to.at[i]);
  points = rearrange(facts, points, unknowns, both, constants, is_exact);
  return isl_map_move_dims(isl_map_from_range(points), isl_dim_in, 0, isl_dim_out, 0, from.count);
}
