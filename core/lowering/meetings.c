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
 * thus always accepted. An example must be real, so where sizes multiply it is sought at fixed
 * sizes. */
#include "core/lowering/meetings.h"

#include "core/analysis/linear.h"
#include "core/analysis/point-sets.h"
#include "core/analysis/relaxation.h"
#include "core/ir/walk.h"

/* One instance of a pair. */
typedef struct {
  TwLowering *lowering;
  const TwInstances *instances;
  TwVars loops;
  TwVars copies;  /* of the loops; those around `within` are their own */
  TwVars element; /* that it computes */
  TwExprs data, data_copies;
  const TwVar *free_index;
  const TwExpr *domain;
} PairSide;

typedef struct {
  const TwVar *var;
  const TwSite *site;
  bool is_concurrent;
} CommonLoop;

/* The conditions of a question. The numbers of their sets are in this order. */
typedef struct {
  TwLowering *lowering;
  const TwOrderQuestion *question;
  PairSide sides[2];
  PairSide *write, *other;
  TW_LIST(CommonLoop) loops; /* inside `within` */
  int outer_count;           /* the loops around those */
  int case_count;            /* one for each loop, and perhaps one for none */
  TwRelaxation relaxation;
  TwExprs conditions; /* the domains, the order of multiples, each use, each case */
  bool *is_exact;     /* for each use: none of its pairs is there only by relaxation */
} Pairs;

enum { DOMAINS, MULTIPLES, FIRST_USE };

/* Any other variable, as one that names data, may differ between the two instances too. */
static const TwExpr *copy_var(const TwExpr *expr, void *data) {
  PairSide *side = data;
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
static const TwExpr *copy(PairSide *side, const TwExpr *expr) {
  TwRewriter rewriter = {side->lowering->arena, .before_expr = copy_var, .data = side};
  return expr ? tw_expr_rewrite(expr, &rewriter) : NULL;
}

/* The same for one of the node's roots. */
static const TwExpr *restate(PairSide *side, const TwExpr *expr) {
  const TwStageNode *node = side->instances->node;
  return expr ? copy(side, tw_expr_substitute(side->lowering->arena, expr, node->stage->roots,
                                              tw_get_loops(side->lowering, node)->coordinates))
              : NULL;
}

static const TwExpr *state_equal(TwArena *arena, const TwVar *var, const TwExpr *value) {
  return tw_binary(arena, TW_OP_EQ, tw_var(arena, var), value);
}

static TwExprs list_element(TwArena *arena, const PairSide *side) {
  TwExprs element = {0};
  for (int i = 0; i < side->element.count; i++)
    tw_append(arena, &element, tw_var(arena, side->element.at[i]));
  return element;
}

static PairSide make_side(const Pairs *pairs, const TwInstances *instances) {
  TwLowering *lowering = pairs->lowering;
  TwArena *arena = lowering->arena;
  const TwStageNode *node = instances->node;
  PairSide side = {lowering, instances, .free_index = tw_var_new(arena, "index", TW_INDEX)};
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

static void list_common_loops(Pairs *pairs) {
  TwLowering *lowering = pairs->lowering;
  TwSites path = tw_site_list_path(lowering->arena, find_common_site(pairs->question),
                                   lowering->placement->root);
  for (int i = 0; i < path.count; i++) {
    const TwSite *site = path.at[i];
    CommonLoop loops[] = {
        {tw_get_header(lowering, site)->boxes.var, site, false},
        {site->var, site, tw_loop_marks[site->mark].is_concurrent || tw_site_is_in_call(site)}};
    for (size_t j = 0; j < G_N_ELEMENTS(loops); j++) {
      if (loops[j].var && site->depth <= pairs->question->within->depth)
        pairs->outer_count++;
      else if (loops[j].var)
        tw_append(lowering->arena, &pairs->loops, loops[j]);
    }
  }
}

/* That the two instances use one element. */
static const TwExpr *state_use(Pairs *pairs, const TwElementUse *use, bool *is_exact) {
  TwArena *arena = pairs->lowering->arena;
  const TwOrderQuestion *question = pairs->question;
  const TwExpr *all = tw_and(arena, restate(pairs->other, use->guard),
                             restate(pairs->write, pairs->write->instances->uses.at->guard));
  TwExprs written = list_element(arena, pairs->write);
  for (int i = 0; i < written.count; i++) {
    const TwExpr *index = restate(pairs->other, use->element.at[i]);
    if (question->has_free_dimension && i == question->free_dimension)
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
static const TwExpr *state_first_write(const Pairs *pairs, const TwSite *site) {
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
static const TwExpr *state_case(const Pairs *pairs, int number) {
  TwArena *arena = pairs->lowering->arena;
  const TwExpr *all = NULL;
  for (int i = 0; i <= number && i < pairs->loops.count; i++) {
    CommonLoop loop = pairs->loops.at[i];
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

/* False if the shape of the nest alone shows that there are no pairs. */
static bool pose(Pairs *pairs, TwLowering *lowering, const TwOrderQuestion *question,
                 TwBindings sizes) {
  TwArena *arena = lowering->arena;
  *pairs = (Pairs){lowering, question, .relaxation = {.facts = lowering->facts, .fixed = sizes}};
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

/* The pairs of one use in one case, if there may be any. */
typedef struct {
  int use;
  int loop;
  int set;
} PairSet;
typedef TW_LIST(PairSet) PairSets;

static PairSets list_pair_sets(const Pairs *pairs, TwPointSets *sets) {
  int use_count = pairs->other->instances->uses.count;
  PairSets found = {0};
  for (int use = 0; use < use_count; use++) {
    int meeting = tw_point_sets_intersect(sets, DOMAINS, FIRST_USE + use);
    meeting = tw_point_sets_intersect(sets, meeting, MULTIPLES);
    for (int loop = 0; loop < pairs->case_count; loop++) {
      int set = tw_point_sets_intersect(sets, meeting, FIRST_USE + use_count + loop);
      if (!tw_point_sets_is_empty(sets, set))
        tw_append(pairs->lowering->arena, &found, (PairSet){use, loop, set});
    }
  }
  return found;
}

static TwDistance measure(TwPointSets *sets, int set, const TwVar *first, const TwVar *second) {
  TwDistance distance = {TW_FAR, TW_FAR};
  tw_point_sets_find_most(sets, set, first, second, &distance.low);
  tw_point_sets_find_most(sets, set, second, first, &distance.high);
  distance.low = -distance.low;
  return distance;
}

static TwPlace name_loop(const TwSite *site, const TwVar *var) {
  return tw_loop(site->members.at[0]->stage->name, var->name);
}

static TwMeeting describe_meeting(const Pairs *pairs, TwPointSets *sets, PairSet found) {
  TwArena *arena = pairs->lowering->arena;
  const TwOrderQuestion *question = pairs->question;
  const PairSide *sides = pairs->sides;
  bool is_carried = found.loop < pairs->loops.count;
  TwMeeting meeting = {
      &pairs->other->instances->uses.at[found.use], .carrier = is_carried ? found.loop : -1,
      .inside = is_carried ? pairs->loops.at[found.loop].site->parent : find_common_site(question)};
  for (int i = 0; i < pairs->loops.count; i++) {
    int level = pairs->outer_count + i;
    tw_append(arena, &meeting.loops, name_loop(pairs->loops.at[i].site, pairs->loops.at[i].var));
    if (question->is_measured)
      tw_append(arena, &meeting.in_loops,
                i < found.loop ? (TwDistance){0}
                               : measure(sets, found.set, sides[0].copies.at[level],
                                         sides[1].copies.at[level]));
  }
  int rank = sides[0].element.count;
  for (int i = 0; question->is_measured && rank == sides[1].element.count && i < rank; i++)
    tw_append(arena, &meeting.in_elements,
              measure(sets, found.set, sides[0].element.at[i], sides[1].element.at[i]));
  if (question->has_free_dimension)
    meeting.in_free_dimension = measure(sets, found.set, sides[0].free_index, sides[1].free_index);
  return meeting;
}

TwMeetings tw_find_meetings(TwLowering *lowering, const TwOrderQuestion *question) {
  TwMeetings meetings = {0};
  Pairs pairs;
  if (!pose(&pairs, lowering, question, (TwBindings){0}))
    return meetings;
  g_autoptr(TwPointSets) sets = tw_point_sets_new(lowering->facts, pairs.conditions);
  PairSets found = list_pair_sets(&pairs, sets);
  for (int i = 0; i < found.count; i++)
    tw_append(lowering->arena, &meetings, describe_meeting(&pairs, sets, found.at[i]));
  return meetings;
}

static TwInstance describe_instance(const Pairs *pairs, const PairSide *side, TwBindings point) {
  TwArena *arena = pairs->lowering->arena;
  const TwStageNode *node = side->instances->node;
  TwInstance instance = {.stage = node->stage->name};
  for (int i = 0; point.at && i < side->element.count; i++)
    tw_append(arena, &instance.element, tw_bindings_find(point, side->element.at[i])->value);
  for (int i = 0; point.at && i < side->loops.count; i++) {
    const TwSite *site = tw_stage_node_get_body(node);
    while (site && site->var != side->loops.at[i])
      site = site->parent;
    if (!site) /* the loop over a region's boxes has no name in steps */
      continue;
    tw_append(arena, &instance.loops, tw_site_get_place(site));
    tw_append(arena, &instance.values, tw_bindings_find(point, side->copies.at[i])->value);
  }
  return instance;
}

/* `point` is empty if there is no example. */
static TwConflict describe_conflict(const Pairs *pairs, int loop, TwBindings point) {
  TwConflict conflict = {tw_tensor_held(pairs->other->instances->uses.at->load->tensor)->name,
                         .has_example = point.at,
                         .read = describe_instance(pairs, pairs->other, point),
                         .write = describe_instance(pairs, pairs->write, point)};
  for (loop = point.at ? 0 : loop; point.at && loop < pairs->loops.count; loop++)
    if (tw_bindings_find(point, pairs->sides[0].copies.at[pairs->outer_count + loop])->value !=
        tw_bindings_find(point, pairs->sides[1].copies.at[pairs->outer_count + loop])->value)
      break;
  if (loop < pairs->loops.count) {
    conflict.loop = name_loop(pairs->loops.at[loop].site, pairs->loops.at[loop].var);
    conflict.is_race = pairs->loops.at[loop].is_concurrent;
  }
  TwVars sizes = pairs->lowering->plan->kernel->sizes;
  for (int i = 0; i < sizes.count; i++)
    if (tw_bindings_find(point, sizes.at[i]))
      tw_append(pairs->lowering->arena, &conflict.sizes, *tw_bindings_find(point, sizes.at[i]));
  return conflict;
}

/* Whether there may be a conflict at these sizes, or at any if they are none. */
static bool search(TwLowering *lowering, const TwOrderQuestion *question, TwBindings sizes,
                   TwConflict *conflict) {
  Pairs pairs;
  if (!pose(&pairs, lowering, question, sizes))
    return false;
  g_autoptr(TwPointSets) sets = tw_point_sets_new(lowering->facts, pairs.conditions);
  PairSets found = list_pair_sets(&pairs, sets);
  if (found.count == 0)
    return false;
  PairSets exact = {0};
  for (int i = 0; i < found.count; i++)
    if (pairs.is_exact[found.at[i].use])
      tw_append(lowering->arena, &exact, found.at[i]);
  found = exact.count > 0 ? exact : found;
  TwBindings point = {0};
  /* An example takes longer than the answer, and only a message needs it. */
  if (lowering->error && (exact.count > 0 || !pairs.relaxation.has_product)) {
    int all = found.at[0].set;
    for (int i = 1; i < found.count; i++)
      all = tw_point_sets_unite(sets, all, found.at[i].set);
    if (tw_point_sets_pick(sets, all, tw_relaxation_list_vars(&pairs.relaxation), &point) !=
        TW_SEARCH_FOUND)
      point = (TwBindings){0};
  }
  *conflict = describe_conflict(&pairs, found.at[0].loop, point);
  conflict->rests_on_data = exact.count == 0 && pairs.relaxation.has_data;
  return true;
}

const TwConflict *tw_find_conflict(TwLowering *lowering, const TwOrderQuestion *question) {
  static const int64_t tried_sizes[] = {2, 3, 5, 9, 24, 0}; /* 0 stands for the samples */
  const TwKernel *kernel = lowering->plan->kernel;
  TwConflict conflict;
  if (!search(lowering, question, (TwBindings){0}, &conflict))
    return NULL;
  for (size_t i = 0; lowering->error && !conflict.has_example && i < G_N_ELEMENTS(tried_sizes);
       i++) {
    TwBindings sizes = tw_list_copy(lowering->arena, kernel->samples);
    for (int j = 0; tried_sizes[i] > 0 && j < sizes.count; j++)
      sizes.at[j].value = tried_sizes[i];
    TwConflict example;
    if (search(lowering, question, sizes, &example) && example.has_example)
      conflict = example;
  }
  return tw_clone(lowering->arena, TwConflict, &conflict);
}
