/* The regions of a recurrence. In a reader's loop, its members must compute what is read of them
 * there, and all that those elements read in turn. With
 *
 *   D[y < H, x < W] = X[y, x] + select(y > 0, D[y - 1, x], 0)      compute_at D Out.xo
 *
 * a tile of Out needs some rows and columns of D. Each read inside the recurrence is then tested
 * against the box so far, and an end that it passes is moved: once as far as that read goes, and
 * after that to the edge of the tensor. So y comes to start at 0, and x keeps its range. Members
 * have one range along the axes whose loops they share, so that those loops keep them in step.
 *
 * Two things make that less. Where a member reads its neighbours in the step before, the box would
 * be whole, and cones.c cuts a cone from it. Where the recurrence is stored further out, each box
 * is a window like any other (sliding.c), and a visit resumes where the last one ended. */
#include "core/lowering/closure.h"

#include "core/lowering/needs.h"
#include "core/lowering/phases.h"

static void include(const TwClosure *closure, TwMemberRange *range, TwInterval more) {
  TwArena *arena = closure->lowering->arena;
  if (range->now.low)
    more = (TwInterval){more.low ? tw_min(arena, range->now.low, more.low) : NULL,
                        more.high ? tw_max(arena, range->now.high, more.high) : NULL};
  range->now =
      tw_clip_interval(closure->lowering, closure->members.at[0]->place, more, range->extent);
}

/* False if nothing outside the recurrence reads it. */
static bool include_needs(const TwClosure *closure) {
  TwLowering *lowering = closure->lowering;
  bool is_needed = false;
  for (int i = 0; i < closure->members.count; i++) {
    const TwStageNode *node = closure->members.at[i];
    TwNeeds needs =
        tw_list_needs(lowering, node, tw_stage_node_list_demands(lowering->arena, node), false);
    TwIntervals hull = tw_find_plain_hull(lowering, node, needs);
    for (int d = 0; needs.count > 0 && d < hull.count; d++) {
      include(closure, closure->ranges[i].at[d], hull.at[d]);
      closure->ranges[i].at[d]->needed = closure->ranges[i].at[d]->now;
    }
    is_needed |= needs.count > 0;
  }
  return is_needed;
}

static const TwExpr *bound_index(const TwClosure *closure, TwMemberLoad load, int dimension,
                                 bool upper) {
  const TwExpr *index = load.indices.at[dimension];
  TwVars roots = closure->members.at[load.reader]->stage->roots;
  index = tw_is_about_indices(index) ? index : NULL;
  for (int i = 0; index && i < roots.count; i++)
    index = tw_bound_over(closure->lowering->facts, index, roots.at[i],
                          tw_get_member_range(closure, load.reader, i), upper);
  return index;
}

/* Moves the ends that the load may pass along one dimension, and returns whether there were any. */
static bool make_room(const TwClosure *closure, TwMemberLoad load, int dimension) {
  TwMemberRange *range = closure->ranges[load.source].at[dimension];
  const TwExpr *index = load.indices.at[dimension];
  const TwExpr *ends[] = {range->now.low, range->now.high};
  bool has_moved = false;
  tw_enter_member_load(closure, load);
  for (int upper = 0; upper < 2; upper++) {
    if (ends[upper] && (range->moves[upper] > 1 ||
                        tw_facts_prove_le(closure->lowering->facts, upper ? index : ends[0],
                                          upper ? ends[1] : index)))
      continue;
    has_moved = true;
    range->moves[upper] += ends[upper] != NULL;
    ends[upper] = range->moves[upper] > 1 ? NULL : bound_index(closure, load, dimension, upper);
  }
  if (has_moved)
    include(closure, range, (TwInterval){ends[0], ends[1]});
  return has_moved;
}

static TwMemberRange *find_unset(TwMemberRanges ranges) {
  for (int d = 0; d < ranges.count; d++)
    if (!ranges.at[d]->now.low)
      return ranges.at[d];
  return NULL;
}

/* Each end moves at most twice, so this stops. A range that no read reaches is taken whole. */
static void close_boxes(const TwClosure *closure) {
  for (bool has_moved = true; has_moved;) {
    has_moved = false;
    for (int i = closure->loads.count - 1; i >= 0; i--) {
      TwMemberLoad load = closure->loads.at[i];
      for (int d = 0; d < load.indices.count && !find_unset(closure->ranges[load.reader]); d++)
        has_moved |= make_room(closure, load, d);
    }
    for (int i = 0; !has_moved && i < closure->members.count; i++) {
      TwMemberRange *range = find_unset(closure->ranges[i]);
      if ((has_moved = range))
        include(closure, range, (TwInterval){0});
    }
  }
}

static bool are_in_step(const TwClosure *closure, const TwMemberRegion *regions) {
  for (int i = 1; i < closure->members.count; i++) {
    for (int d = 0; d < MIN(closure->ranges[i].count, closure->ranges[i - 1].count); d++) {
      TwInterval a = regions[i - 1].box.at[d], b = regions[i].box.at[d];
      if (closure->ranges[i].at[d] == closure->ranges[i - 1].at[d] &&
          (!tw_expr_equal(a.low, b.low) || !tw_expr_equal(a.high, b.high)))
        return false;
    }
  }
  return true;
}

/* Members that would resume at different points of a shared loop all start afresh. */
static bool slide_members(const TwClosure *closure, TwMemberRegion *regions) {
  TwLowering *lowering = closure->lowering;
  int count = closure->members.count;
  TwMemberRegion *slid = tw_arena_copy(lowering->arena, regions, count * sizeof *regions);
  for (int i = 0; i < count; i++)
    if (!tw_slide_window(lowering, closure->members.at[i], &slid[i].region, &slid[i].box))
      return false;
  bool resumes = are_in_step(closure, slid);
  for (int i = 0; i < count; i++) {
    regions[i].region = slid[i].region;
    if (resumes)
      regions[i].box = slid[i].box;
    else
      regions[i].region.entry_tests = (TwExprs){0};
  }
  return true;
}

/* A note for a member that each visit computes anew, up to an end that moves. */
static const char *describe_waste(const TwClosure *closure, int member,
                                  const TwMemberRegion *found) {
  TwLowering *lowering = closure->lowering;
  const TwStageNode *node = closure->members.at[member];
  const TwSite *root = lowering->placement->root;
  for (int d = 0; node->store == node->place && d < found->box.count; d++) {
    const TwMemberRange *range = closure->ranges[member].at[d];
    TwInterval box = found->box.at[d];
    bool is_reversed = tw_plan_stage_is_reversed(node->stage, d);
    if (range->moves[is_reversed] > 1 && !tw_expr_is_int(range->extent, NULL) &&
        tw_is_known_at(lowering, is_reversed ? box.high : box.low, root) &&
        !tw_is_known_at(lowering, is_reversed ? box.low : box.high, root))
      return tw_arena_printf(lowering->arena,
                             _("%s runs along %s from its start again in each iteration of %s; "
                               "with store_at further out it resumes"),
                             node->stage->name, node->stage->roots.at[d]->name,
                             tw_site_describe(lowering->arena, node->place));
  }
  return tw_describe_waste(lowering, node, found->box, false);
}

static bool refuse_unread(TwLowering *lowering, const TwStageNode *node) {
  return tw_refuse(lowering,
                   _("only its own recurrence reads %s, so no part of it is needed at %s"),
                   node->stage->name, tw_site_describe(lowering->arena, node->place));
}

const TwMemberRegion *tw_close_recurrence(TwLowering *lowering, TwStageNodes members) {
  TwArena *arena = lowering->arena;
  const TwStageNode *first = members.at[0];
  TwClosure closure = tw_start_closure(lowering, members);
  if (!include_needs(&closure) && !refuse_unread(lowering, members.at[members.count - 1]))
    return NULL;
  close_boxes(&closure);
  TwMemberRegion *regions = tw_new_array(arena, TwMemberRegion, members.count);
  for (int i = 0; i < members.count; i++) {
    for (int d = 0; d < closure.ranges[i].count; d++)
      tw_append(arena, &regions[i].box, closure.ranges[i].at[d]->now);
    regions[i].region = tw_start_region(arena, members.at[i]);
    regions[i].region.kept = regions[i].box;
  }
  if (first->store == first->place)
    tw_cut_cones(&closure, regions);
  else if (!slide_members(&closure, regions))
    return NULL;
  for (int i = 0; i < members.count; i++)
    if (regions[i].region.entry_tests.count == 0 &&
        tw_stage_node_list_demands(arena, members.at[i]).count > 0)
      regions[i].region.note = describe_waste(&closure, i, &regions[i]);
  return regions;
}
