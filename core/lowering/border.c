/* The tests of the select become bounds of the stage's loops, which then need no select:
 *
 *   for x < 18:                                         call zero(&P[0], 1)
 *     P[x] = select(1 <= x and x <= 16, X[x - 1], 0)    call zero(&P[17], 1)
 *                                                       for x in 1..17:  P[x] = X[x - 1]
 *
 * This happens at the loop that is tensorized, or else at the outermost one that holds nothing but
 * the stage's own store. So it needs to know nothing of regions, windows or the stage's kind. */
#include "core/lowering/border.h"

#include "core/analysis/linear.h"
#include "core/ir/walk.h"
#include "core/lowering/filling.h"

static bool holds_only_its_store(const TwLowering *lowering, const TwSite *site) {
  TwStageNodes nodes = lowering->placement->nodes;
  for (int i = 0; i < nodes.count; i++)
    if (tw_site_is_within(nodes.at[i]->place, site) || tw_site_is_within(nodes.at[i]->store, site))
      return false;
  for (int i = 0; i < lowering->plan->prefetches.count; i++)
    if (tw_plan_stage_find_level(site->members.at[0]->stage,
                                 lowering->plan->prefetches.at[i].place) >= site->level)
      return false;
  return site->members.count == 1;
}

bool tw_site_cuts_border(const TwLowering *lowering, const TwSite *site) {
  const TwStageNode *node = site->members.at[0];
  if (!node->stage->fill.intrinsic || tw_stage_node_is_reduction(node))
    return false;
  if (node->stage->tensorization.loop)
    return site->var == node->stage->tensorization.loop;
  return holds_only_its_store(lowering, site) &&
         (site->level == 0 || !holds_only_its_store(lowering, site->parent));
}

typedef struct {
  TwFacts *facts; /* inside the nest */
  TwArena *arena;
  TwFlatNest nest;
  TwFringes fringes;
} BorderFinder;

/* An index that differs from one end of its range is beyond that end. */
static const TwExpr *restate_inequality(const BorderFinder *finder, const TwExpr *test) {
  if (test->op != TW_OP_NE || test->args.at[0]->type != TW_INDEX)
    return test;
  for (int i = 0; i < 2; i++)
    if (tw_facts_prove_le(finder->facts, test->args.at[i], test->args.at[!i]))
      return tw_binary(finder->arena, TW_OP_LT, test->args.at[i], test->args.at[!i]);
  return test;
}

static void add_fringes(BorderFinder *finder, const TwExpr *inside, const TwExpr *value) {
  TwArena *arena = finder->arena;
  while (inside->op == TW_OP_NOT && tw_negate(arena, inside->args.at[0])->op != TW_OP_NOT)
    inside = tw_negate(arena, inside->args.at[0]);
  inside = restate_inequality(finder, inside);
  int level = tw_flat_nest_find_innermost(finder->nest, inside);
  TwExprs parts = inside->op == TW_OP_AND || level < 0
                      ? tw_operands(arena, inside, TW_OP_AND)
                      : tw_split_condition(arena, inside, finder->nest.loops.at[level]->loop.var);
  for (int i = 0; parts.count > 1 && i < parts.count; i++)
    add_fringes(finder, parts.at[i], value);
  if (parts.count == 1 && !tw_facts_prove(finder->facts, inside))
    tw_append(arena, &finder->fringes, (TwFringe){parts.at[0], value});
}

static bool is_steady(const BorderFinder *finder, const TwExpr *value) {
  return !tw_expr_has_op(value, TW_OPS_MEMORY) &&
         tw_flat_nest_find_innermost(finder->nest, value) < 0;
}

/* Returns the value inside. */
static const TwExpr *peel(BorderFinder *finder, const TwExpr *value) {
  if (value->op != TW_OP_SELECT || !tw_is_about_indices(value->args.at[0]))
    return value;
  const TwExpr *const *args = value->args.at;
  int outside = is_steady(finder, args[2]) ? 2 : is_steady(finder, args[1]) ? 1 : 0;
  if (!outside)
    return value;
  add_fringes(finder, outside == 2 ? args[0] : tw_negate(finder->arena, args[0]), args[outside]);
  return peel(finder, args[3 - outside]);
}

/* An outer loop's test comes first, so that whole rows are filled at once. */
static int compare_fringes(const void *a, const void *b, void *nest) {
  return tw_flat_nest_find_innermost(*(TwFlatNest *)nest, ((const TwFringe *)a)->test) -
         tw_flat_nest_find_innermost(*(TwFlatNest *)nest, ((const TwFringe *)b)->test);
}

static void sort_fringes(BorderFinder *finder) {
  TwFringes all = finder->fringes;
  for (int first = 0, end = 0; first < all.count; first = end) {
    while (end < all.count && tw_expr_equal(all.at[end].value, all.at[first].value))
      end++;
    g_qsort_with_data(all.at + first, end - first, sizeof *all.at, compare_fringes, &finder->nest);
  }
}

static bool is_zero(const TwExpr *value) {
  return value->op == TW_OP_CONST && value->value.i == 0;
}

/* Whether a loop that runs on to its bound passes only the end of an axis, and no other tile. */
static bool has_plain_tiles(const TwPlanStage *stage) {
  for (int i = 0; i < stage->relations.count; i++) {
    const TwRelation *relation = &stage->relations.at[i];
    bool cuts_axis = false;
    for (int j = 0; j < stage->roots.count; j++)
      cuts_axis |= relation->whole == stage->roots.at[j];
    if (relation->kind != TW_RELATION_SPLIT || relation->tail == TW_TAIL_SHIFT || !cuts_axis)
      return false;
  }
  return true;
}

static const TwStmt *fill_fringes(TwLowering *lowering, const TwSite *site, BorderFinder *finder) {
  const TwStageNode *node = site->members.at[0];
  if (node->stage->recurrence || node->stage->tensor->home) {
    tw_refuse(lowering,
              _("%s is part of a recurrence or is stored in an input, so its elements are written "
                "in order, and its border cannot be filled first"),
              node->stage->name);
    return NULL;
  }
  TwFill fill = {{.chosen = node->stage->fill}, finder->nest, finder->fringes, .comes_first = true};
  TwStmt *store = tw_clone(lowering->arena, TwStmt, fill.nest.store);
  store->origin.role = TW_ROLE_FILL;
  fill.nest.store = store;
  fill.owns_buffer =
      (site->level == 0 || has_plain_tiles(node->stage)) && !tw_stage_node_is_output(node) &&
      !node->host && node->store == node->place &&
      tw_get_region(lowering, node)->parts.count == 0 &&
      (tw_get_buffer(lowering, node)->unpadded.count == 0 || is_zero(fill.fringes.at[0].value));
  return tw_lower_fill(lowering, fill);
}

const TwStmt *tw_cut_border(TwLowering *lowering, const TwSite *site, const TwStmt **loops) {
  TwArena *arena = lowering->arena;
  BorderFinder finder = {.facts = lowering->facts, .arena = arena};
  if (!tw_flat_nest_read(arena, *loops, &finder.nest))
    return tw_block(arena, (TwStmts){0});
  const TwStmt *store = finder.nest.store;
  bool is_called = site->var && site->var == site->members.at[0]->stage->tensorization.loop;
  int depth = tw_flat_nest_enter(lowering->facts, finder.nest);
  const TwExpr *value = peel(&finder, store->store.value);
  tw_facts_drop_to(lowering->facts, depth);
  if (!is_called && value == store->store.value && is_steady(&finder, value))
    tw_append(arena, &finder.fringes, (TwFringe){tw_bool(arena, false), value});
  else if (value == store->store.value)
    return tw_block(arena, (TwStmts){0});
  sort_fringes(&finder);

  TwFlatNest inside = finder.nest;
  inside.store = tw_store(arena, store->origin, store->store.buffer, store->store.indices, value,
                          store->store.claim);
  for (int i = 0; i < finder.fringes.count; i++)
    inside = tw_flat_nest_narrow(arena, inside, finder.fringes.at[i].test);
  *loops = is_called ? tw_flat_nest_build_tile(lowering->facts, inside)
                     : tw_flat_nest_build(lowering->facts, inside, NULL, NULL);
  return finder.fringes.count > 0 ? fill_fringes(lowering, site, &finder)
                                  : tw_block(arena, (TwStmts){0});
}
