/* The visits of a place are the values of the loops around it that pass their tests. With
 * `compute_at T Out.i`, T[e] is computed where 0 <= i < M and i <= e <= i. So some element is left
 * out if an e < M has no such i, and two threads meet if two values of i share an e.
 *
 * A loop that is fused over symbolic extents is not affine, and is taken apart first: f < M * N
 * becomes a < M and b < N, which stand for f / N and f % N. */
#include "core/lowering/visits.h"

#include "core/analysis/linear.h"
#include "core/ir/walk.h"

typedef struct {
  TwArena *arena;
  TwVars loops;
  TwSites sites;      /* for each loop: the outermost of those that it stands for */
  TwSites last_sites; /* and the innermost */
  TwExprs ranges;     /* of the loops */
  const TwExpr *tests;
} Visits;

const TwExpr *tw_state_in_box(TwArena *arena, TwExprs element, TwIntervals box) {
  const TwExpr *all = tw_bool(arena, true);
  for (int i = 0; i < box.count; i++) {
    all = tw_and(arena, all, tw_binary(arena, TW_OP_LE, box.at[i].low, element.at[i]));
    all = tw_and(arena, all, tw_binary(arena, TW_OP_LE, element.at[i], box.at[i].high));
  }
  return all;
}

const TwExpr *tw_state_computed(const TwLowering *lowering, const TwStageNode *node,
                                const TwNodeRegion *region) {
  TwArena *arena = lowering->arena;
  TwExprs roots = tw_plan_stage_list_roots(arena, node->stage, node->stage->spatial_count);
  TwIntervals box = {0};
  for (int i = 0; i < roots.count; i++) {
    const TwExpr *end = tw_add(arena, region->starts.at[i], region->extents.at[i]);
    tw_append(arena, &box, (TwInterval){region->starts.at[i], tw_offset(arena, end, -1)});
  }
  const TwExpr *all =
      tw_and(arena, tw_state_in_box(arena, roots, box), tw_and_all(arena, region->entry_tests));
  /* The stage's own conditions leave out terms, and not elements. */
  for (int i = 0; i < region->conditions.count; i++)
    if (tw_exprs_find(node->conditions, region->conditions.at[i]) < 0)
      all = tw_and(arena, all, region->conditions.at[i]);
  return all;
}

const char *tw_name_element(TwArena *arena, const char *name, TwExprs indices, TwBindings point) {
  TwStrings values = {0};
  for (int i = 0; i < indices.count; i++) {
    int64_t value = 0;
    tw_append(arena, &values,
              tw_expr_evaluate(indices.at[i], point, &value)
                  ? tw_arena_printf(arena, "%" G_GINT64_FORMAT, value)
                  : "…");
  }
  g_autofree char *joined = tw_join_names(values, G_MAXINT);
  return tw_arena_printf(arena, "%s[%s]", name, joined);
}

const char *tw_name_sizes(const TwLowering *lowering, TwBindings point) {
  TwVars sizes = lowering->plan->kernel->sizes;
  TwStrings parts = {0};
  for (int i = 0; i < sizes.count; i++) {
    const TwBinding *size = tw_bindings_find(point, sizes.at[i]);
    if (size)
      tw_append(
          lowering->arena, &parts,
          tw_arena_printf(lowering->arena, "%s = %" G_GINT64_FORMAT, size->var->name, size->value));
  }
  g_autofree char *joined = tw_join_names(parts, G_MAXINT);
  return parts.count > 0 ? tw_arena_printf(lowering->arena, _(" when %s"), joined) : "";
}

/* A number that runs from 0 to its end, as some loops do together. */
typedef struct {
  TwArena *arena;
  const TwExpr *value;
  const TwExpr *end;
  const TwSite *first, *last;
  const TwExpr *divisor; /* by which the tests divide it, if that is not a constant */
  const TwExpr *quotient, *remainder;
} LoopCounter;

static bool divides_counter(const LoopCounter *counter, const TwExpr *expr) {
  int64_t difference = 1;
  return tw_op_is(expr->op, TW_OPS_DIVISION) && expr->type == TW_INDEX &&
         !tw_expr_is_int(expr->args.at[1], NULL) &&
         tw_linear_difference(counter->arena, expr->args.at[0], counter->value, &difference) &&
         difference == 0;
}

static bool note_divisor(const TwExpr *expr, void *data) {
  LoopCounter *counter = data;
  if (!counter->divisor && divides_counter(counter, expr))
    counter->divisor = expr->args.at[1];
  return !counter->divisor;
}

static const TwExpr *take_apart(const TwExpr *expr, void *data) {
  const LoopCounter *counter = data;
  if (!divides_counter(counter, expr) || !tw_expr_equal(expr->args.at[1], counter->divisor))
    return NULL;
  return tw_is_quotient(expr) ? counter->quotient : counter->remainder;
}

/* What `product` is with the factors of `divisor` taken out, or NULL if it lacks one. */
static const TwExpr *cancel(TwArena *arena, const TwExpr *product, const TwExpr *divisor) {
  TwExprs factors = tw_list_copy(arena, tw_operands(arena, product, TW_OP_MUL));
  TwExprs taken = tw_operands(arena, divisor, TW_OP_MUL);
  for (int i = 0; i < taken.count; i++) {
    int index = tw_exprs_find(factors, taken.at[i]);
    if (index < 0)
      return NULL;
    factors.at[index] = tw_int(arena, 1);
  }
  const TwExpr *rest = tw_int(arena, 1);
  for (int i = 0; i < factors.count; i++)
    rest = tw_mul(arena, rest, factors.at[i]);
  return rest;
}

/* False, with nothing added, unless the tests then know nothing of the counter's own loops. */
static bool add_counter(Visits *visits, LoopCounter counter, TwVars own) {
  TwArena *arena = visits->arena;
  tw_expr_visit(visits->tests, &(TwVisitor){.enter_expr = note_divisor, .data = &counter});
  const TwExpr *rows = counter.divisor ? cancel(arena, counter.end, counter.divisor) : NULL;
  if (rows) {
    LoopCounter halves[] = {counter, counter};
    for (int i = 0; i < 2; i++) {
      halves[i].value = tw_var(arena, tw_var_new(arena, "part", TW_INDEX));
      halves[i].end = i ? counter.divisor : rows;
      halves[i].divisor = NULL;
    }
    counter.quotient = halves[0].value;
    counter.remainder = halves[1].value;
    const TwExpr *tests = tw_expr_rewrite(
        visits->tests, &(TwRewriter){arena, .before_expr = take_apart, .data = &counter});
    if (!tw_expr_uses_any(tests, own)) {
      visits->tests = tests;
      for (int i = 0; i < 2; i++)
        add_counter(visits, halves[i], (TwVars){.at = (const TwVar *[]){halves[i].value->var}, 1});
      return true;
    }
  }
  if (counter.value->op != TW_OP_VAR)
    return false;
  tw_append(arena, &visits->loops, counter.value->var);
  tw_append(arena, &visits->sites, counter.first);
  tw_append(arena, &visits->last_sites, counter.last);
  tw_append(arena, &visits->ranges,
            tw_and(arena, tw_binary(arena, TW_OP_LE, tw_int(arena, 0), counter.value),
                   tw_binary(arena, TW_OP_LT, counter.value, counter.end)));
  return true;
}

/* If the loop at `index` and the next are the plain halves of a fused loop, adds that one. */
static bool add_split_fuse(const TwLowering *lowering, Visits *visits, TwSites path, int index) {
  TwArena *arena = lowering->arena;
  const TwSite *outer = path.at[index];
  const TwSite *inner = index + 1 < path.count ? path.at[index + 1] : NULL;
  if (!inner || inner->members.count > 1 || inner->members.at[0] != outer->members.at[0] ||
      tw_get_region(lowering, inner->members.at[0])->conditions.count > 0)
    return false;
  const TwAxisTree *axes = tw_get_loops(lowering, inner->members.at[0])->axes;
  for (int i = 0; i < axes->cuts.count; i++) {
    const TwCut *cut = &axes->cuts.at[i];
    if (cut->relation->kind == TW_RELATION_FUSE || cut->relation->outer != outer->var ||
        cut->relation->inner != inner->var || cut->last_start || cut->tail == TW_TAIL_PAD ||
        axes->guards.count > 0)
      continue;
    const TwAxisPart *whole = tw_axis_tree_find(axes, cut->relation->whole);
    LoopCounter counter = {arena, whole->value, tw_axis_part_get_extent(arena, whole, (TwVars){0}),
                           outer, .last = inner};
    return add_counter(visits, counter,
                       (TwVars){.at = (const TwVar *[]){outer->var, inner->var}, 2});
  }
  return false;
}

/* Leaves the facts those of the root. */
static Visits list_visits(TwLowering *lowering, const TwSite *place, const TwExpr *computed) {
  TwArena *arena = lowering->arena;
  Visits visits = {arena, .tests = computed};
  TwSites path = tw_site_list_path(arena, place, lowering->placement->root);
  for (int i = 0; i < path.count; i++) {
    const TwSiteHeader *header = tw_get_header(lowering, path.at[i]);
    visits.tests = tw_and(arena, visits.tests, tw_and(arena, header->gate, header->guards));
  }
  /* The ends of inner loops are among the tests by the time that an outer one is taken apart. */
  for (int i = path.count - 1; i >= 0; i--) {
    const TwFor *loop = &tw_get_header(lowering, path.at[i])->loop;
    if (i > 0 && add_split_fuse(lowering, &visits, path, i - 1)) {
      i--;
    } else {
      const TwExpr *var = tw_var(arena, loop->var);
      if (!tw_expr_equals_int(loop->begin, 0))
        visits.tests = tw_and(arena, visits.tests, tw_binary(arena, TW_OP_LE, loop->begin, var));
      add_counter(&visits, (LoopCounter){arena, var, loop->end, path.at[i], .last = path.at[i]},
                  (TwVars){.at = (const TwVar *[]){loop->var}, 1});
    }
    /* A loop over boxes stands just outside the site's own, and is never concurrent. */
    const TwFor *boxes = &tw_get_header(lowering, path.at[i])->boxes;
    if (boxes->var)
      add_counter(&visits,
                  (LoopCounter){arena, tw_var(arena, boxes->var), boxes->end, path.at[i],
                                .last = path.at[i]->parent},
                  (TwVars){.at = (const TwVar *[]){boxes->var}, 1});
    visits.tests = tw_and(arena, visits.tests, tw_and_all(arena, visits.ranges));
    visits.ranges = (TwExprs){0};
  }
  tw_enter_site(lowering, lowering->placement->root);
  return visits;
}

const TwExpr *tw_state_in_tensor(TwArena *arena, const TwTensor *tensor, TwExprs element) {
  TwIntervals box = {0};
  for (int i = 0; i < element.count; i++)
    tw_append(arena, &box, tw_interval_below(arena, tensor->shape.at[i]));
  return tw_state_in_box(arena, element, box);
}

static const char *name_example(const TwLowering *lowering, const TwStageNode *node,
                                TwBindings point) {
  TwArena *arena = lowering->arena;
  TwExprs element = tw_plan_stage_list_roots(arena, node->stage, node->stage->spatial_count);
  return tw_arena_printf(arena, "%s%s", tw_name_element(arena, node->stage->name, element, point),
                         tw_name_sizes(lowering, point));
}

TwSearchOutcome tw_find_uncomputed(TwLowering *lowering, const TwStageNode *node,
                                   const TwExpr *computed, const char **example) {
  TwArena *arena = lowering->arena;
  Visits visits = list_visits(lowering, node->place, computed);
  TwExprs element = tw_plan_stage_list_roots(arena, node->stage, node->stage->spatial_count);
  TwBindings point;
  TwSearchOutcome outcome = tw_facts_find_unreached(
      lowering->facts, tw_state_in_tensor(arena, node->stage->tensor, element), visits.loops,
      visits.tests, &point);
  if (outcome == TW_SEARCH_FOUND)
    *example = name_example(lowering, node, point);
  return outcome;
}

TwSearchOutcome tw_find_computed_twice(TwLowering *lowering, const TwStageNode *node,
                                       const TwSite *loop, const TwExpr *computed,
                                       const char **example) {
  TwArena *arena = lowering->arena;
  Visits visits = list_visits(lowering, node->place, computed);
  TwVars inner = {0};
  TwExprs others = {0}; /* the same loops, in the second iteration */
  const TwExpr *differs = NULL;
  const TwExpr *second = NULL;
  for (int i = 0; i < visits.loops.count; i++) {
    if (visits.last_sites.at[i]->depth < loop->depth)
      continue;
    const TwVar *var = visits.loops.at[i];
    const TwExpr *other = tw_var(arena, tw_var_new(arena, var->name, TW_INDEX));
    tw_append(arena, &inner, var);
    tw_append(arena, &others, other);
    if (visits.sites.at[i]->depth > loop->depth)
      continue;
    const TwExpr *is_later = tw_binary(arena, TW_OP_LT, tw_var(arena, var), other);
    differs = differs ? tw_binary(arena, TW_OP_OR, differs, is_later) : is_later;
    second = var == loop->var ? other : NULL;
  }
  const TwExpr *both =
      tw_and(arena, visits.tests, tw_expr_substitute(arena, visits.tests, inner, others));
  TwBindings point;
  TwSearchOutcome outcome =
      tw_facts_find_point(lowering->facts, tw_and(arena, differs, both), &point);
  if (outcome != TW_SEARCH_FOUND)
    return outcome;
  if (!second) /* the parts of a fused loop are not its iterations */
    return TW_SEARCH_UNDECIDED;
  *example = tw_arena_printf(arena, _("iterations %d and %d would both write %s"),
                             (int)tw_bindings_find(point, loop->var)->value,
                             (int)tw_bindings_find(point, second->var)->value,
                             name_example(lowering, node, point));
  return outcome;
}
