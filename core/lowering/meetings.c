/* instance-pairs.c states a question as a set of points for each read and each loop that could
 * carry it. The answers are whether those are empty, how far apart their instances are, and their
 * least point. An example must be real, so where sizes multiply it is sought at fixed sizes. */
#include "core/lowering/meetings.h"

#include "core/analysis/point-sets.h"
#include "core/ir/walk.h"
#include "core/lowering/instance-pairs.h"

/* The pairs of one use in one case. */
typedef struct {
  int use;
  int loop;
  int set;
} PairSet;
typedef TW_LIST(PairSet) PairSets;

/* Those of the outer loops come first. Any may be empty. */
static PairSets list_pair_sets(const TwPairs *pairs, TwPointSets *sets) {
  TwArena *arena = pairs->lowering->arena;
  int use_count = pairs->other->instances->uses.count;
  int *meetings = tw_new_array(arena, int, use_count);
  for (int use = 0; use < use_count; use++)
    meetings[use] = tw_point_sets_intersect(
        sets, tw_point_sets_intersect(sets, TW_PAIRS_DOMAINS, TW_PAIRS_FIRST_USE + use),
        TW_PAIRS_MULTIPLES);
  PairSets all = {0};
  for (int loop = 0; loop < pairs->case_count; loop++)
    for (int use = 0; use < use_count; use++)
      tw_append(arena, &all,
                (PairSet){use, loop,
                          tw_point_sets_intersect(sets, meetings[use],
                                                  TW_PAIRS_FIRST_USE + use_count + loop)});
  return all;
}

/* The innermost site that has both instances of such a pair in one iteration. */
static const TwSite *find_place(const TwPairs *pairs, PairSet found) {
  return found.loop < pairs->loops.count ? pairs->loops.at[found.loop].site->parent : pairs->common;
}

/* Narrows the set to the distance, whose ends are whole numbers. That makes the next one tight. */
static TwDistance measure(TwPointSets *sets, int *set, const TwVar *first, const TwVar *second) {
  int ends[2];
  for (int i = 0; i < 2; i++) {
    const TwVar *a = i ? second : first, *b = i ? first : second;
    ends[i] = tw_point_sets_find_most(sets, *set, a, b, false);
    if (ends[i] < TW_FAR)
      *set = tw_point_sets_limit(sets, *set, a, b, ends[i]);
  }
  return (TwDistance){-ends[0], ends[1]};
}

static TwPlace name_loop(TwCommonLoop loop) {
  return tw_loop(loop.site->members.at[0]->stage->name, loop.var->name);
}

static TwDependence describe_flow(const TwPairs *pairs, TwPointSets *sets, PairSet found) {
  TwArena *arena = pairs->lowering->arena;
  const TwPairSide *write = pairs->write, *read = pairs->other;
  TwDependence flow = {write->instances->node->stage->tensor->name,
                       read->instances->node->stage->name, read->instances->uses.at[found.use].load,
                       .carrier = found.loop < pairs->loops.count ? found.loop : -1};
  for (int i = 0; i < pairs->loops.count; i++) {
    int level = pairs->outer_count + i;
    tw_append(arena, &flow.loops, name_loop(pairs->loops.at[i]));
    tw_append(arena, &flow.in_loops,
              i < found.loop
                  ? (TwDistance){0}
                  : measure(sets, &found.set, write->copies.at[level], read->copies.at[level]));
  }
  for (int i = 0; write->element.count == read->element.count && i < read->element.count; i++)
    tw_append(arena, &flow.in_elements,
              measure(sets, &found.set, write->element.at[i], read->element.at[i]));
  return flow;
}

TwDependences tw_find_flows(TwLowering *lowering, const TwOrderQuestion *question,
                            const TwSite *visit) {
  TwDependences flows = {0};
  TwPairs pairs;
  if (!tw_pose_pairs(&pairs, lowering, question, -1, (TwBindings){0}))
    return flows;
  g_autoptr(TwPointSets) sets =
      tw_point_sets_new(lowering->facts, pairs.conditions, TW_MANY_PIECES);
  PairSets all = list_pair_sets(&pairs, sets);
  for (int i = 0; i < all.count; i++)
    if (find_place(&pairs, all.at[i])->depth >= visit->depth &&
        !tw_point_sets_is_empty(sets, all.at[i].set, true))
      tw_append(lowering->arena, &flows, describe_flow(&pairs, sets, all.at[i]));
  return flows;
}

const TwSite *tw_find_meeting_place(TwLowering *lowering, const TwOrderQuestion *question) {
  TwPairs pairs;
  if (!tw_pose_pairs(&pairs, lowering, question, -1, (TwBindings){0}))
    return NULL;
  tw_loosen_starts(&pairs);
  g_autoptr(TwPointSets) sets = tw_point_sets_new(lowering->facts, pairs.conditions, TW_FEW_PIECES);
  PairSets all = list_pair_sets(&pairs, sets);
  for (int i = 0; i < all.count; i++)
    if (!tw_point_sets_is_empty(sets, all.at[i].set, true))
      return find_place(&pairs, all.at[i]);
  return NULL;
}

/* The most that a - b is in the set, if that is above `known`. */
static int64_t exceed(TwPointSets *sets, int set, const TwVar *a, const TwVar *b, int64_t known) {
  if (known >= TW_FAR || tw_point_sets_find_most(sets, set, a, b, false) <= known)
    return known;
  int most = tw_point_sets_find_most(sets, set, a, b, true);
  return MAX(most, known);
}

void tw_widen_reach(TwLowering *lowering, const TwOrderQuestion *question, int dimension,
                    TwDistance *reach) {
  TwPairs pairs;
  if ((reach->low <= -TW_FAR && reach->high >= TW_FAR) ||
      !tw_pose_pairs(&pairs, lowering, question, dimension, (TwBindings){0}))
    return;
  tw_loosen_starts(&pairs);
  g_autoptr(TwPointSets) sets = tw_point_sets_new(lowering->facts, pairs.conditions, TW_FEW_PIECES);
  PairSets all = list_pair_sets(&pairs, sets);
  const TwVar *first = pairs.sides[0].free_index, *second = pairs.sides[1].free_index;
  for (int i = 0; i < all.count; i++) {
    reach->low = -exceed(sets, all.at[i].set, first, second, -reach->low);
    reach->high = exceed(sets, all.at[i].set, second, first, reach->high);
  }
}

static TwInstance describe_instance(const TwPairs *pairs, const TwPairSide *side,
                                    TwBindings point) {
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
static TwConflict describe_conflict(const TwPairs *pairs, int loop, TwBindings point) {
  TwConflict conflict = {tw_tensor_held(pairs->other->instances->uses.at->load->tensor)->name,
                         .has_example = point.at,
                         .read = describe_instance(pairs, pairs->other, point),
                         .write = describe_instance(pairs, pairs->write, point)};
  for (loop = point.at ? 0 : loop; point.at && loop < pairs->loops.count; loop++)
    if (tw_bindings_find(point, pairs->sides[0].copies.at[pairs->outer_count + loop])->value !=
        tw_bindings_find(point, pairs->sides[1].copies.at[pairs->outer_count + loop])->value)
      break;
  if (loop < pairs->loops.count) {
    conflict.loop = name_loop(pairs->loops.at[loop]);
    conflict.is_race = pairs->loops.at[loop].is_concurrent;
  }
  TwVars sizes = pairs->lowering->plan->kernel->sizes;
  for (int i = 0; i < sizes.count; i++)
    if (tw_bindings_find(point, sizes.at[i]))
      tw_append(pairs->lowering->arena, &conflict.sizes, *tw_bindings_find(point, sizes.at[i]));
  return conflict;
}

/* The samples of the sizes that keep the pairs from being affine. */
static TwBindings list_multiplied(const TwPairs *pairs) {
  TwBindings samples = pairs->lowering->plan->kernel->samples, multiplied = {0};
  TwExprs parts = {0};
  for (int i = 0; i < pairs->relaxation.parts.count; i++)
    tw_append(pairs->lowering->arena, &parts, pairs->relaxation.parts.at[i].meaning);
  for (int i = 0; i < samples.count; i++)
    if (tw_exprs_use_var(parts, samples.at[i].var))
      tw_append(pairs->lowering->arena, &multiplied, samples.at[i]);
  return multiplied;
}

/* Whether there may be a conflict with `sizes` fixed. Without an example, it leaves in `sizes`
 * those that should have been. */
static bool search(TwLowering *lowering, const TwOrderQuestion *question, TwBindings *sizes,
                   TwConflict *conflict) {
  TwPairs pairs;
  if (!tw_pose_pairs(&pairs, lowering, question, -1, *sizes))
    return false;
  g_autoptr(TwPointSets) sets =
      tw_point_sets_new(lowering->facts, pairs.conditions, TW_MANY_PIECES);
  PairSets all = list_pair_sets(&pairs, sets), found = {0}, exact = {0};
  for (int i = 0; i < all.count && (found.count == 0 || lowering->error); i++) {
    if (tw_point_sets_is_empty(sets, all.at[i].set, true))
      continue;
    tw_append(lowering->arena, &found, all.at[i]);
    if (pairs.is_exact[all.at[i].use])
      tw_append(lowering->arena, &exact, all.at[i]);
  }
  if (found.count == 0)
    return false;
  found = exact.count > 0 ? exact : found;
  TwBindings point = {0};
  /* An example takes longer than the answer, and only a message needs it. */
  if (lowering->error && (exact.count > 0 || !pairs.relaxation.has_product)) {
    int any = found.at[0].set;
    for (int i = 1; i < found.count; i++)
      any = tw_point_sets_unite(sets, any, found.at[i].set);
    if (tw_point_sets_pick(sets, any, tw_relaxation_list_vars(&pairs.relaxation), &point) !=
        TW_SEARCH_FOUND)
      point = (TwBindings){0};
  }
  *conflict = describe_conflict(&pairs, found.at[0].loop, point);
  conflict->rests_on_data = exact.count == 0 && pairs.relaxation.has_data;
  if (!conflict->has_example)
    *sizes = list_multiplied(&pairs);
  return true;
}

/* Most plans are legal, which looser sets can show much sooner. */
static bool has_loosely_no_pairs(TwLowering *lowering, const TwOrderQuestion *question) {
  TwPairs pairs;
  if (!question->within->parent ||
      !tw_pose_pairs(&pairs, lowering, question, -1, (TwBindings){0}) || !tw_loosen_starts(&pairs))
    return false;
  g_autoptr(TwPointSets) sets = tw_point_sets_new(lowering->facts, pairs.conditions, TW_FEW_PIECES);
  PairSets all = list_pair_sets(&pairs, sets);
  for (int i = 0; i < all.count; i++)
    if (!tw_point_sets_is_empty(sets, all.at[i].set, true))
      return false;
  return true;
}

const TwConflict *tw_find_conflict(TwLowering *lowering, const TwOrderQuestion *question) {
  static const int64_t tried_sizes[] = {1, 2, 3, 5, 9, 24, 0}; /* 0 stands for the samples */
  TwConflict conflict;
  TwBindings samples = {0};
  if (has_loosely_no_pairs(lowering, question) || !search(lowering, question, &samples, &conflict))
    return NULL;
  for (size_t i = 0; lowering->error && !conflict.has_example && samples.count > 0 &&
                     i < G_N_ELEMENTS(tried_sizes);
       i++) {
    TwBindings sizes = tw_list_copy(lowering->arena, samples);
    for (int j = 0; tried_sizes[i] > 0 && j < sizes.count; j++)
      sizes.at[j].value = tried_sizes[i];
    TwConflict example;
    if (search(lowering, question, &sizes, &example) && example.has_example)
      conflict = example;
  }
  return tw_clone(lowering->arena, TwConflict, &conflict);
}
