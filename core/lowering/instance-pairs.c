/* Each instance of a pair gets its own copy of the loops. With
 *
 *   U[t, i] = … U[t - 1, i + 1] …      reorder U i t
 *
 * the read in iteration (i, t) meets the write in (i', t') where t' = t - 1 and i' = i + 1. The
 * read is not after the write in one of three cases: i < i'; or i = i' and t < t'; or both are
 * equal, and the read stands first in the body. The first has points, so i carries a read of the
 * future. The iterations of a concurrent loop have no order, so its case is i != i'.
 *
 * What is not affine is relaxed (relaxation.h), which adds pairs. But a kernel reads only what
 * comes earlier in the order in which it is written, so no others are counted. That order itself is
 * thus always accepted. */
#include "core/lowering/instance-pairs.h"

#include "core/analysis/linear.h"
#include "core/ir/walk.h"

/* Any other variable, as one that names data, may differ between the two instances too. */
static const TwExpr *copy_var(const TwExpr *expr, void *data) {
  TwPairSide *side = data;
  TwArena *arena = side->lowering->arena;
  if (expr->op != TW_OP_VAR || tw_expr_uses_any(expr, side->lowering->plan->kernel->sizes))
    return NULL;
  for (int i = 0; i < side->loops.count; i++)
    if (side->loops.at[i] == expr->var)
      return tw_var(arena, side->copies.at[i]);
  int index = tw_exprs_find(side->data, expr);
  if (index < 0) {
    index = side->data.count;
    const TwVar *copy = tw_var_new(arena, "data", expr->type == TW_INDEX ? TW_I64 : expr->type);
    tw_append(arena, &side->data, expr);
    tw_append(arena, &side->data_copies, tw_cast(arena, expr->type, tw_var(arena, copy)));
  }
  return side->data_copies.at[index];
}

/* An expression of the loops, or NULL, for this instance. */
static const TwExpr *copy(TwPairSide *side, const TwExpr *expr) {
  TwRewriter rewriter = {side->lowering->arena, .before_expr = copy_var, .data = side};
  return expr ? tw_expr_rewrite(expr, &rewriter) : NULL;
}

/* The same for one of the node's roots. */
static const TwExpr *restate(TwPairSide *side, const TwExpr *expr) {
  const TwStageNode *node = side->instances->node;
  return expr ? copy(side, tw_expr_substitute(side->lowering->arena, expr, node->stage->roots,
                                              tw_get_loops(side->lowering, node)->coordinates))
              : NULL;
}

static const TwExpr *state_equal(TwArena *arena, const TwVar *var, const TwExpr *value) {
  return tw_binary(arena, TW_OP_EQ, tw_var(arena, var), value);
}

static TwExprs list_element(TwArena *arena, const TwPairSide *side) {
  TwExprs element = {0};
  for (int i = 0; i < side->element.count; i++)
    tw_append(arena, &element, tw_var(arena, side->element.at[i]));
  return element;
}

static TwPairSide make_side(const TwPairs *pairs, const TwInstances *instances) {
  TwLowering *lowering = pairs->lowering;
  TwArena *arena = lowering->arena;
  const TwStageNode *node = instances->node;
  TwPairSide side = {lowering, instances, .free_index = tw_var_new(arena, "index", TW_INDEX)};
  const TwExpr *domain = tw_instances_state_domain(lowering, instances, &side.loops);
  for (int i = 0; i < side.loops.count; i++) {
    const TwVar *var = side.loops.at[i];
    var = i < pairs->outer_count ? var : tw_var_new(arena, var->name, TW_INDEX);
    tw_append(arena, &side.copies, var);
  }
  side.domain = copy(&side, domain);
  TwExprs element = tw_get_region(lowering, node)->element;
  for (int i = 0; i < element.count; i++) {
    const TwVar *var = tw_var_new(arena, "element", TW_INDEX);
    tw_append(arena, &side.element, var);
    TwExprs tests =
        TW_EXPRS(side.domain, state_equal(arena, var, restate(&side, element.at[i])),
                 tw_binary(arena, TW_OP_LE, tw_int(arena, 0), tw_var(arena, var)),
                 tw_binary(arena, TW_OP_LT, tw_var(arena, var), node->stage->tensor->shape.at[i]));
    side.domain = tw_join_operands(arena, tests, TW_OP_AND);
  }
  return side;
}

static const TwSite *find_common_site(const TwOrderQuestion *question) {
  return tw_site_find_common(tw_instances_get_site(&question->first),
                             tw_instances_get_site(&question->second));
}

/* A write-back takes marks from its stage that no step gave it. Only its header has those. */
static bool is_concurrent(const TwLowering *lowering, const TwSite *site) {
  return tw_loop_marks[site->mark].is_concurrent ||
         tw_loop_marks[tw_get_header(lowering, site)->loop.mark].is_concurrent ||
         tw_site_is_in_call(site);
}

static void list_common_loops(TwPairs *pairs) {
  TwLowering *lowering = pairs->lowering;
  pairs->common = find_common_site(pairs->question);
  TwSites path = tw_site_list_path(lowering->arena, pairs->common, lowering->placement->root);
  for (int i = 0; i < path.count; i++) {
    const TwSite *site = path.at[i];
    TwCommonLoop loops[] = {{tw_get_header(lowering, site)->boxes.var, site, false},
                            {site->var, site, is_concurrent(lowering, site)}};
    for (size_t j = 0; j < G_N_ELEMENTS(loops); j++) {
      if (loops[j].var && site->depth <= pairs->question->within->depth)
        pairs->outer_count++;
      else if (loops[j].var)
        tw_append(lowering->arena, &pairs->loops, loops[j]);
    }
  }
}

/* That the two instances use one element. */
static const TwExpr *state_use(TwPairs *pairs, const TwElementUse *use, bool *is_exact) {
  TwArena *arena = pairs->lowering->arena;
  const TwOrderQuestion *question = pairs->question;
  const TwExpr *all = tw_and(arena, restate(pairs->other, use->guard),
                             restate(pairs->write, pairs->write->instances->uses.at->guard));
  TwExprs written = list_element(arena, pairs->write);
  for (int i = 0; i < written.count; i++) {
    const TwExpr *index = restate(pairs->other, use->element.at[i]);
    if (i == pairs->free_dimension)
      all = tw_and(arena, tw_and(arena, state_equal(arena, pairs->other->free_index, index), all),
                   state_equal(arena, pairs->write->free_index, written.at[i]));
    else
      all = tw_and(arena, tw_binary(arena, TW_OP_EQ, written.at[i], index), all);
  }
  all = tw_relax(&pairs->relaxation, all, is_exact);
  if (*is_exact || !question->is_flow)
    return all;
  return tw_and(arena, all,
                tw_state_written_order(pairs->lowering, pairs->write->instances->node, written,
                                       pairs->other->instances->node,
                                       list_element(arena, pairs->other)));
}

/* That the write is not a repeat, by a shifted tile of the loop at `site`; or NULL. */
static const TwExpr *state_first_write(const TwPairs *pairs, const TwSite *site) {
  TwArena *arena = pairs->lowering->arena;
  const TwStageNode *node = pairs->write->instances->node;
  const TwAxisTree *axes = tw_get_loops(pairs->lowering, node)->axes;
  const TwExpr *all = NULL;
  for (int i = 0; site->depth > node->place->depth && i < axes->cuts.count; i++) {
    const TwCut *cut = &axes->cuts.at[i];
    if (!cut->last_start ||
        !(tw_plan_stage_find_heirs(node->stage, cut->relation->outer) >> site->level & 1))
      continue;
    const TwExpr *tile = tw_axis_tree_find(axes, cut->relation->outer)->value;
    all = tw_and(arena, all,
                 tw_binary(arena, TW_OP_LE, tw_mul(arena, tile, cut->stride),
                           tw_axis_tree_find(axes, cut->relation->whole)->value));
  }
  return copy(pairs->write, all);
}

/* That the loop with this number, or none if that is their count, is the first to differ. */
static const TwExpr *state_case(const TwPairs *pairs, int number) {
  TwArena *arena = pairs->lowering->arena;
  const TwExpr *all = NULL;
  for (int i = 0; i <= number && i < pairs->loops.count; i++) {
    TwCommonLoop loop = pairs->loops.at[i];
    TwOp op = i < number ? TW_OP_EQ : loop.is_concurrent ? TW_OP_NE : TW_OP_LT;
    all = tw_and(arena, all,
                 tw_binary(arena, op,
                           tw_var(arena, pairs->sides[0].copies.at[pairs->outer_count + i]),
                           tw_var(arena, pairs->sides[1].copies.at[pairs->outer_count + i])));
    if (op == TW_OP_LT && pairs->question->is_flow && pairs->write == &pairs->sides[1])
      all = tw_and(arena, all, state_first_write(pairs, loop.site));
  }
  return all;
}

typedef struct {
  TwPairs *pairs;
  TwExprs starts;
  TwExprs names;
  const TwExpr *axioms;
} StartNamer;

/* A region that starts at max(0, a) doubles the cases of all that counts from there. So that
 * becomes a variable which is at least both, and the pairs of regions that start later join in. */
static const TwExpr *name_start(const TwExpr *expr, void *data) {
  StartNamer *namer = data;
  TwLowering *lowering = namer->pairs->lowering;
  TwArena *arena = lowering->arena;
  if (expr->op != TW_OP_MAX || expr->type != TW_INDEX ||
      !tw_is_known_at(lowering, expr, namer->pairs->question->within) ||
      tw_is_known_at(lowering, expr, lowering->placement->root))
    return NULL;
  if (tw_exprs_find(namer->starts, expr) < 0) {
    const TwExpr *name = tw_var(arena, tw_var_new(arena, "start", TW_INDEX));
    tw_append(arena, &namer->starts, expr);
    tw_append(arena, &namer->names, name);
    for (int i = 0; i < 2; i++)
      namer->axioms =
          tw_and(arena, namer->axioms, tw_binary(arena, TW_OP_LE, expr->args.at[i], name));
  }
  return namer->names.at[tw_exprs_find(namer->starts, expr)];
}

bool tw_loosen_starts(TwPairs *pairs) {
  TwArena *arena = pairs->lowering->arena;
  StartNamer namer = {.pairs = pairs};
  pairs->conditions = tw_list_copy(
      arena, tw_exprs_rewrite(pairs->conditions,
                              &(TwRewriter){arena, .before_expr = name_start, .data = &namer}));
  pairs->conditions.at[TW_PAIRS_DOMAINS] =
      tw_and(arena, pairs->conditions.at[TW_PAIRS_DOMAINS], namer.axioms);
  return namer.starts.count > 0;
}

bool tw_pose_pairs(TwPairs *pairs, TwLowering *lowering, const TwOrderQuestion *question,
                   int free_dimension, TwBindings sizes) {
  TwArena *arena = lowering->arena;
  *pairs = (TwPairs){lowering, question, free_dimension,
                     .relaxation = {.facts = lowering->facts, .fixed = sizes}};
  tw_enter_site(lowering, lowering->placement->root);
  list_common_loops(pairs);
  pairs->case_count =
      pairs->loops.count + tw_instances_come_first(arena, &question->first, &question->second);
  if (pairs->case_count == 0 || question->first.uses.count * question->second.uses.count == 0)
    return false;
  pairs->sides[0] = make_side(pairs, &question->first);
  pairs->sides[1] = make_side(pairs, &question->second);
  pairs->write = &pairs->sides[question->second.is_write];
  pairs->other = &pairs->sides[!question->second.is_write];
  g_assert(pairs->write->instances->is_write);

  bool is_exact = true;
  const TwExpr *domains = tw_relax(
      &pairs->relaxation, tw_and(arena, pairs->other->domain, pairs->write->domain), &is_exact);
  for (int i = 0; i < sizes.count; i++)
    domains = tw_and(arena, domains,
                     state_equal(arena, sizes.at[i].var, tw_int(arena, sizes.at[i].value)));
  tw_append(arena, &pairs->conditions, domains);
  const TwExpr *multiples = tw_relaxation_order_multiples(&pairs->relaxation);
  tw_append(arena, &pairs->conditions, multiples ? multiples : tw_bool(arena, true));
  TwElementUses uses = pairs->other->instances->uses;
  pairs->is_exact = tw_new_array(arena, bool, uses.count);
  for (int i = 0; i < uses.count; i++) {
    pairs->is_exact[i] = is_exact;
    tw_append(arena, &pairs->conditions, state_use(pairs, &uses.at[i], &pairs->is_exact[i]));
  }
  for (int i = 0; i < pairs->case_count; i++)
    tw_append(arena, &pairs->conditions,
              tw_relax(&pairs->relaxation, state_case(pairs, i), &is_exact));
  return true;
}
