/* A scattered loop is innermost, and all phases take it for an ordinary one. The term in it is the
 * identity in all iterations but one, so only that one is written:
 *
 *   for b < n:                                      if 0 < n:
 *     S[b] = S[b] + select(I[t] == b, X[t], 0)        let b = I[t]
 *                                                     if 0 <= b < n:  S[b] = S[b] + X[t]
 *
 * The first test keeps I unread where there are no elements, as the kernel does. The index is
 * evaluated once, since floats in it could round one way for the test and another for the store.
 * All three lines then leave each loop that does not change them, such as that over the columns of
 * an embedding, under the test that it runs. */
#include "core/lowering/scatter.h"

#include "core/analysis/data-range.h"
#include "core/analysis/linear.h"
#include "core/analysis/simplify.h"
#include "core/ir/walk.h"
#include "core/lowering/needs.h"
#include "core/lowering/ranges.h"
#include "core/lowering/sharing.h"

/* Which of its stage's scattered loops the site is; below 0 for any other loop. */
static int find_number(const TwSite *site) {
  return site->level - tw_plan_stage_count_loops(site->members.at[0]->stage);
}

bool tw_site_is_scattered(const TwSite *site) {
  return site->var && find_number(site) >= 0;
}

static int find_dimension(const TwPlanStage *stage, int level) {
  int dimension = 0;
  while (!(tw_plan_stage_find_heirs(stage, stage->roots.at[dimension]) >> level & 1))
    dimension++;
  return dimension;
}

/* INDEX == element, of the scattered loop with that number. */
static const TwExpr *find_equality(const TwExpr *term, int number) {
  g_assert(term->op == TW_OP_SELECT && term->args.at[0]->op == TW_OP_EQ);
  return number == 0 ? term->args.at[0] : find_equality(term->args.at[1], number - 1);
}

static const TwExpr *drop_equality(TwArena *arena, const TwExpr *term, int number) {
  const TwExpr *const *args = term->args.at;
  return number == 0
             ? args[1]
             : tw_select(arena, args[0], drop_equality(arena, args[1], number - 1), args[2]);
}

typedef struct {
  TwArena *arena;
  const TwSite *site;
  const TwStmt *update;
  const TwVar *element; /* takes the index */
  const TwExpr *count;  /* the value that the loop would have there */
} Scatter;

static const TwStmt *find_update(TwArena *arena, const TwStmt *body) {
  TwStmts stores = tw_stmt_list(arena, body, TW_STMT_STORE);
  return stores.count > 0 ? stores.at[stores.count - 1] : NULL;
}

static const TwStmt *restate_update(const TwStmt *stmt, void *data) {
  const Scatter *scatter = data;
  TwArena *arena = scatter->arena;
  if (stmt != scatter->update)
    return NULL;
  const TwExpr *value = stmt->store.value;
  const TwExpr *term = drop_equality(arena, value->args.at[1], find_number(scatter->site));
  TwClaim *claim = tw_clone(arena, TwClaim, stmt->store.claim);
  claim->element = tw_list_copy(arena, claim->element);
  claim->element.at[find_dimension(scatter->site->members.at[0]->stage, scatter->site->level)] =
      tw_var(arena, scatter->element);
  return tw_store(arena, stmt->origin, stmt->store.buffer, stmt->store.indices,
                  tw_expr_with_args(arena, value, TW_EXPRS(value->args.at[0], term)), claim);
}

static const TwExpr *restate_index(const TwExpr *expr, void *data) {
  const Scatter *scatter = data;
  TwArena *arena = scatter->arena;
  if (expr->type != TW_INDEX || !tw_is_about_indices(expr))
    return NULL;
  const TwExpr *index = tw_expr_replace(arena, expr, scatter->site->var, scatter->count);
  return index == expr ? expr : tw_linear_normalize(arena, index);
}

/* Those of the two ends of the axis that the index keeps to, whatever the data. */
static TwExprs list_kept_ends(TwLowering *lowering, const Scatter *scatter) {
  TwArena *arena = lowering->arena;
  const TwStageNode *node = scatter->site->members.at[0];
  const TwExpr *equality =
      find_equality(tw_shared_value_get_result(node->value), find_number(scatter->site));
  const TwExpr *extent =
      node->stage->tensor->shape.at[find_dimension(node->stage, scatter->site->level)];
  tw_enter_axes(lowering, node->stage, node->stage->roots.count);
  tw_facts_assume(lowering->facts, tw_and_all(arena, node->conditions));
  TwInterval range =
      tw_bound_over_data(lowering->facts, tw_unfold_index(lowering, equality->args.at[0]));
  const TwExpr *zero = tw_int(arena, 0), *element = tw_var(arena, scatter->element);
  TwExprs ends = {0};
  if (range.low && tw_facts_prove_le(lowering->facts, zero, range.low))
    tw_append(arena, &ends, tw_binary(arena, TW_OP_LE, zero, element));
  if (range.high && tw_facts_prove_le(lowering->facts, tw_offset(arena, range.high, 1), extent))
    tw_append(arena, &ends, tw_binary(arena, TW_OP_LT, element, extent));
  return ends;
}

/* That the loop has the iteration. It does no arithmetic on the element, which may be anything. */
static const TwExpr *test_element(TwLowering *lowering, const Scatter *scatter, const TwFor *loop) {
  TwArena *arena = lowering->arena;
  TwFacts *facts = lowering->facts;
  TwExprs kept = list_kept_ends(lowering, scatter);
  tw_enter_site(lowering, scatter->site->parent);
  tw_facts_assume(facts, tw_and_all(arena, kept));
  const TwExpr *element = tw_var(arena, scatter->element);
  const TwExpr *start = tw_sub(arena, element, scatter->count);
  const TwExpr *tests[] = {
      tw_binary(arena, TW_OP_LE, tw_simplify(facts, tw_add(arena, start, loop->begin)), element),
      tw_binary(arena, TW_OP_LT, element, tw_simplify(facts, tw_add(arena, start, loop->end)))};
  const TwExpr *all = NULL;
  for (size_t i = 0; i < G_N_ELEMENTS(tests); i++)
    if (!tw_facts_prove(facts, tests[i]))
      all = tw_and(arena, all, tests[i]);
  return all;
}

/* Puts `inside` under the test that the site's loop runs, and under `gates`. */
static const TwStmt *gate(TwLowering *lowering, const TwSite *site, TwExprs gates,
                          const TwStmt *inside) {
  TwArena *arena = lowering->arena;
  const TwFor *loop = &tw_get_header(lowering, site)->loop;
  tw_append(arena, &gates, tw_binary(arena, TW_OP_LT, loop->begin, loop->end));
  tw_enter_site(lowering, site->parent);
  return tw_if(arena, inside->origin, tw_join_conditions(lowering->facts, gates), inside, NULL);
}

static bool is_steady_test(const TwStmt *stmt, const TwVar *var) {
  return stmt->kind == TW_STMT_IF && !stmt->branch.otherwise &&
         !tw_expr_uses_var(stmt->branch.test, var);
}

/* Takes from the start of `*body` the tests that do not depend on `var`. */
static TwExprs take_gates(TwArena *arena, const TwStmt **body, const TwVar *var) {
  TwExprs gates = {0};
  for (; is_steady_test(*body, var); *body = (*body)->body)
    tw_append(arena, &gates, (*body)->branch.test);
  return gates;
}

const TwStmt *tw_lower_scattered_loop(TwLowering *lowering, const TwSite *site,
                                      const TwStmt *body) {
  TwArena *arena = lowering->arena;
  const TwStageNode *node = site->members.at[0];
  const TwSiteHeader *header = tw_get_header(lowering, site);
  const char *axis = node->stage->roots.at[find_dimension(node->stage, site->level)]->name;
  Scatter scatter = {arena, site, find_update(arena, body),
                     .element = tw_var_new(arena, axis, TW_INDEX)};
  if (!scatter.update)
    return body;
  const TwExpr *equality =
      find_equality(scatter.update->store.value->args.at[1], find_number(site));
  TwExprs gates = take_gates(arena, &body, site->var);
  int64_t step = 0;
  const TwExpr *start = NULL;
  tw_enter_site(lowering, site);
  if (header->guards || body->kind == TW_STMT_IF ||
      !tw_linear_isolate(arena, equality->args.at[1], site->var, &step, &start) || step != 1) {
    tw_refuse(lowering,
              _("%s is scattered along %s, so it must compute one unbroken, ascending range of "
                "that axis at a time, which it would not at %s"),
              node->stage->name, axis, tw_site_describe(arena, node->place));
    return NULL;
  }
  scatter.count =
      tw_sub(arena, tw_var(arena, scatter.element), tw_simplify(lowering->facts, start));
  body = tw_stmt_rewrite(body, &(TwRewriter){arena, restate_update, .data = &scatter});
  body =
      tw_stmt_rewrite(body, &(TwRewriter){arena, .before_expr = restate_index, .data = &scatter});
  TwOrigin origin = scatter.update->origin;
  body = tw_if(arena, origin, test_element(lowering, &scatter, &header->loop), body, NULL);
  return gate(lowering, site, gates,
              tw_let(arena, origin, scatter.element, equality->args.at[0], body));
}

/* The loop around `body`, or inside the choices at its start that `loop` does not change. */
static const TwStmt *sink_loop(TwArena *arena, const TwStmt *loop, const TwStmt *body) {
  const TwVar *var = loop->loop.var;
  if (body->kind != TW_STMT_LET || body->let.var->is_data_end ||
      tw_expr_uses_var(body->let.value, var))
    return tw_stmt_with_body(arena, loop, body);
  const TwStmt *inside = body->body;
  TwExprs tests = take_gates(arena, &inside, var);
  if (inside->kind == TW_STMT_IF)
    return tw_stmt_with_body(arena, loop, body);
  return tw_stmt_with_body(
      arena, body,
      tw_if(arena, body->origin, tw_and_all(arena, tests), sink_loop(arena, loop, inside), NULL));
}

const TwStmt *tw_lift_scatters(TwLowering *lowering, const TwSite *site, const TwStmt *loop) {
  const TwStmt *body = loop->body;
  const TwStageNode *node = site->members.at[0];
  bool may_end_with_data = tw_exprs_use_var(tw_get_loops(lowering, node)->data_tests, site->var);
  if (node->stage->scattered_count == 0 || may_end_with_data ||
      !tw_is_about_indices(loop->loop.begin) || !tw_is_about_indices(loop->loop.end))
    return loop;
  TwExprs gates = take_gates(lowering->arena, &body, site->var);
  body = sink_loop(lowering->arena, loop, body);
  return body->kind == TW_STMT_LET ? gate(lowering, site, gates, body) : loop;
}

static int find_storage_position(const TwPlanStage *stage, int level) {
  int dimension = find_dimension(stage, level);
  for (int i = 0; i < stage->storage_order.count; i++)
    if (stage->storage_order.at[i] == dimension)
      return i;
  return dimension;
}

/* A scattered loop goes outside those that run along its rows in memory. */
TwInts tw_order_spatial_loops(TwArena *arena, const TwStageNode *node, int first) {
  const TwPlanStage *stage = node->stage;
  TwInts levels = {0};
  for (int i = first; i < stage->loops.count; i++) {
    if (stage->loops.at[i].is_reduction)
      continue;
    tw_append(arena, &levels, i);
    for (int j = levels.count - 1; j > 0 && tw_site_is_scattered(node->sites[i]); j--) {
      int outer = levels.at[j - 1];
      if (node->sites[outer]->mark == TW_LOOP_PARALLEL ||
          find_storage_position(stage, outer) <= find_storage_position(stage, i))
        break;
      levels.at[j] = outer;
      levels.at[j - 1] = i;
    }
  }
  return levels;
}
