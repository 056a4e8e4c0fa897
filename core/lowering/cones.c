/* A recurrence that reads its neighbours in the step before needs a little more of each earlier
 * step. With
 *
 *   U[t <= T, i < n] = U[t - 1, i - 1] + U[t - 1, i + 1]      Out[i < n] = U[T, i]
 *
 * the elements a to b of Out need those of step t from a - (T - t) to b + (T - t). Tiles of Out
 * then overlap, and depend on nothing but the inputs.
 *
 * The cone is guessed and then proved. A member's reach is the furthest that its loads go to one
 * side of its own element. A step widens the cone by the reaches of all members, and within a step
 * each member is widened by the reaches of those after it. A side that fails the proof stays whole.
 */
#include "core/analysis/simplify.h"
#include "core/ir/walk.h"
#include "core/lowering/closure.h"

enum { LONGEST_REACH = 1024 };

/* One side of the cone along one dimension. */
typedef struct {
  const TwClosure *closure;
  int dimension;
  bool is_upper;
  const TwExpr *tip; /* the end of what is needed */
  int64_t slope;
  int64_t *leads; /* for each member */
} ConeSide;

static const TwExpr *get_root(const TwClosure *closure, int member, int root) {
  return tw_var(closure->lowering->arena, closure->members.at[member]->stage->roots.at[root]);
}

/* The end of the side for a member, in step `time`. */
static const TwExpr *find_edge(const ConeSide *side, int member, const TwExpr *time) {
  TwArena *arena = side->closure->lowering->arena;
  TwInterval steps = side->closure->ranges[0].at[0]->now;
  const TwExpr *remaining = tw_plan_stage_is_reversed(side->closure->members.at[0]->stage, 0)
                                ? tw_sub(arena, time, steps.low)
                                : tw_sub(arena, steps.high, time);
  const TwExpr *width =
      tw_offset(arena, tw_scale(arena, remaining, side->slope), side->leads[member]);
  return (side->is_upper ? tw_add : tw_sub)(arena, side->tip, width);
}

static const TwExpr *state_inside(const ConeSide *side, int member, const TwExpr *time,
                                  const TwExpr *index) {
  return tw_binary(side->closure->lowering->arena, side->is_upper ? TW_OP_LE : TW_OP_GE, index,
                   find_edge(side, member, time));
}

static const TwExpr *state_own_inside(const ConeSide *side, int member) {
  return state_inside(side, member, get_root(side->closure, member, 0),
                      get_root(side->closure, member, side->dimension));
}

static bool guess_side(ConeSide *side) {
  const TwClosure *closure = side->closure;
  TwArena *arena = closure->lowering->arena;
  int64_t *reaches = tw_new_array(arena, int64_t, closure->members.count);
  for (int i = 0; i < closure->loads.count; i++) {
    TwMemberLoad load = closure->loads.at[i];
    const TwExpr *shift = tw_sub(arena, load.indices.at[side->dimension],
                                 get_root(closure, load.reader, side->dimension));
    int64_t reach = 0;
    tw_enter_member_load(closure, load);
    if (!tw_is_about_indices(shift) ||
        !tw_facts_upper_bound(closure->lowering->facts,
                              tw_scale(arena, shift, side->is_upper ? 1 : -1), &reach) ||
        reach > LONGEST_REACH)
      return false;
    reaches[load.reader] = MAX(reaches[load.reader], reach);
  }
  for (int i = closure->members.count - 1; i >= 0; i--) {
    TwInterval needed = closure->ranges[i].at[side->dimension]->needed;
    const TwExpr *end = side->is_upper ? needed.high : needed.low;
    if (end)
      side->tip = side->tip ? (side->is_upper ? tw_max : tw_min)(arena, side->tip, end) : end;
    side->leads[i] = side->slope;
    side->slope += reaches[i];
  }
  return side->tip && side->slope > 0 &&
         !tw_is_known_at(closure->lowering, side->tip, closure->lowering->placement->root);
}

static bool holds_its_reads(const ConeSide *side) {
  const TwClosure *closure = side->closure;
  for (int i = 0; i < closure->loads.count; i++) {
    TwMemberLoad load = closure->loads.at[i];
    tw_enter_member_load(closure, load);
    tw_facts_assume(closure->lowering->facts, state_own_inside(side, load.reader));
    if (!tw_facts_prove(
            closure->lowering->facts,
            state_inside(side, load.source, load.indices.at[0], load.indices.at[side->dimension])))
      return false;
  }
  return true;
}

/* The box ends where the cone is widest. Members that share the axis keep one box. */
static void cut_side(const ConeSide *side, TwMemberRegion *regions) {
  const TwClosure *closure = side->closure;
  TwLowering *lowering = closure->lowering;
  TwArena *arena = lowering->arena;
  TwInterval steps = closure->ranges[0].at[0]->now;
  const TwExpr *base = find_edge(
      side, 0,
      tw_plan_stage_is_reversed(closure->members.at[0]->stage, 0) ? steps.high : steps.low);
  tw_enter_site(lowering, closure->members.at[0]->place);
  for (int i = 0; i < closure->members.count; i++) {
    TwInterval *range = &regions[i].box.at[side->dimension];
    if (side->is_upper)
      range->high = tw_simplify(lowering->facts, tw_min(arena, range->high, base));
    else
      range->low = tw_simplify(lowering->facts, tw_max(arena, range->low, base));
    tw_append(arena, &regions[i].region.conditions, state_own_inside(side, i));
  }
  lowering->has_tightened = true;
}

/* Followers and copies take all of a box to be computed. */
static bool may_have_cones(const TwClosure *closure) {
  for (int i = 0; i < closure->members.count; i++) {
    const TwStageNode *node = closure->members.at[i];
    if (closure->ranges[i].count != closure->ranges[0].count || closure->ranges[i].count < 2 ||
        closure->ranges[i].at[0] != closure->ranges[0].at[0] ||
        node->write_backs.count + node->epilogues.count > 0)
      return false;
  }
  return closure->lowering->tightness > TW_TIGHT_NOWHERE && !closure->is_copied;
}

void tw_cut_cones(const TwClosure *closure, TwMemberRegion *regions) {
  for (int i = 2; may_have_cones(closure) && i < 2 * closure->ranges[0].count; i++) {
    ConeSide side = {closure, i / 2, i % 2,
                     .leads =
                         tw_new_array(closure->lowering->arena, int64_t, closure->members.count)};
    if (guess_side(&side) && holds_its_reads(&side))
      cut_side(&side, regions);
  }
}
