/* A read becomes inequalities between integers that cannot wrap (exact.h), and nonlinear.h derives
 * those of its bounds from those of its axes and guards. For A[y * W + x] with y < H, x < W and the
 * extent H * W, they are y * W + x >= 0 and H * W - 1 - (y * W + x) >= 0. They are exact if H * W
 * does not overflow, so that joins the products that the function tests. */
#include "core/proof/product-reads.h"

#include "core/ir/products.h"
#include "core/ir/walk.h"
#include "core/proof/exact.h"
#include "core/proof/nonlinear.h"

static const TwExpr *copy_product(TwArena *arena, const TwExpr *product) {
  if (product->args.count == 0)
    return product->op == TW_OP_VAR ? tw_var(arena, product->var) : tw_int(arena, product->value.i);
  return tw_binary(arena, product->op, copy_product(arena, product->args.at[0]),
                   copy_product(arena, product->args.at[1]));
}

static TwExprs list_ranges(TwExactness *exactness) {
  TwArena *arena = exactness->arena;
  const TwKernel *kernel = exactness->kernel;
  const TwExpr *zero = tw_int(arena, 0);
  TwExprs conditions = {0};
  for (int i = 0; i < kernel->sizes.count; i++)
    tw_append(arena, &conditions,
              tw_binary(arena, TW_OP_LE, zero, tw_var(arena, kernel->sizes.at[i])));
  for (int i = 0; i < kernel->assumptions.count; i++)
    tw_append(arena, &conditions, tw_exact_condition(exactness, kernel->assumptions.at[i]));
  for (int i = 0; i < exactness->axes.count; i++) {
    TwAxis axis = exactness->axes.at[i];
    const TwExpr *var = tw_var(arena, axis.var);
    tw_append(arena, &conditions, tw_binary(arena, TW_OP_LE, zero, var));
    tw_append(arena, &conditions, tw_binary(arena, TW_OP_LT, var, axis.extent));
  }
  return conditions;
}

static void add_variables(TwArena *arena, TwVars *vars, const TwExpr *expr) {
  if (expr->op == TW_OP_VAR && !tw_expr_uses_any(expr, *vars))
    tw_append(arena, vars, expr->var);
  for (int i = 0; i < expr->args.count; i++)
    add_variables(arena, vars, expr->args.at[i]);
}

/* Those that share a variable with the goals, at once or through others. */
static TwExprs list_relevant(TwArena *arena, TwExprs conditions, TwExprs goals) {
  TwVars vars = {0};
  for (int i = 0; i < goals.count; i++)
    add_variables(arena, &vars, goals.at[i]);
  TwExprs relevant = {0};
  for (int known = -1; known < vars.count;) {
    known = vars.count;
    relevant = (TwExprs){0};
    for (int i = 0; i < conditions.count; i++) {
      if (!tw_expr_uses_any(conditions.at[i], vars))
        continue;
      tw_append(arena, &relevant, conditions.at[i]);
      add_variables(arena, &vars, conditions.at[i]);
    }
  }
  return relevant;
}

/* The search has a budget, which the other sizes and axes of a large kernel would use up. So each
 * index is first tried alone. `slacks` has two for each. */
static bool stays_inside(TwArena *arena, TwVars sizes, TwExprs conditions, TwExprs slacks) {
  for (int i = 0; i < slacks.count; i += 2) {
    TwExprs ends = {.at = slacks.at + i, .count = 2};
    TwExprs relevant = list_relevant(arena, conditions, ends);
    if (!tw_slacks_follow(sizes, relevant, ends))
      return relevant.count < conditions.count && tw_slacks_follow(sizes, conditions, slacks);
  }
  return true;
}

bool tw_read_follows_from_products(TwArena *arena, const TwKernel *kernel, TwDoubtfulRead read,
                                   TwExprs *products) {
  g_autoptr(TwArena) scratch = tw_arena_new();
  TwExactness exactness = {scratch, kernel, .axes = read.stage->axes};
  for (int i = 0; i < read.stage->reduction_axes.count; i++)
    tw_append(scratch, &exactness.axes, read.stage->reduction_axes.at[i]);
  TwExprs conditions = list_ranges(&exactness), guards = {0}, slacks = {0};
  for (int i = 0; i < read.load.guards.count; i++) {
    const TwExpr *test = tw_exact_condition(&exactness, read.load.guards.at[i].test);
    tw_append(scratch, &guards,
              read.load.guards.at[i].truth ? test : tw_unary(scratch, TW_OP_NOT, test));
  }
  for (int i = 0; i < read.indices.count; i++) {
    const TwExpr *index = tw_exact_index(&exactness, read.indices.at[i]);
    tw_append(scratch, &slacks, index);
    tw_append(scratch, &slacks, tw_offset(scratch, tw_sub(scratch, read.extents.at[i], index), -1));
  }
  for (int i = 0; i < exactness.facts.count; i++)
    tw_append(scratch, &conditions, exactness.facts.at[i]);
  TwExprs unguarded = conditions;
  for (int i = 0; i < guards.count; i++)
    tw_append(scratch, &conditions, guards.at[i]);
  if (!(tw_exprs_are_nonlinear(conditions) || tw_exprs_are_nonlinear(slacks)))
    return false;
  /* Guards that the read does not need can use up the budget too. */
  if (!stays_inside(scratch, kernel->sizes, conditions, slacks) &&
      !(guards.count > 0 && stays_inside(scratch, kernel->sizes, unguarded, slacks)))
    return false;
  for (int i = 0; i < exactness.products.count; i++)
    tw_products_add(arena, products, copy_product(arena, exactness.products.at[i]));
  return true;
}

bool tw_read_follows_from_own_products(const TwKernel *kernel, TwDoubtfulRead read) {
  g_autoptr(TwArena) arena = tw_arena_new();
  TwExprs products = kernel->products;
  return tw_read_follows_from_products(arena, kernel, read, &products) &&
         tw_exprs_equal(products, kernel->products);
}
