/* Most stages do not affect each other's lowering. One that is computed at the root fills its whole
 * tensor, whatever its readers do, and they can read that tensor like an input, however it was
 * computed. Two stages for which that fails are tied. They are so if
 *
 * - one is placed or stored in a loop of the other, shares a loop with it, or is its write-back;
 * - they are members of one recurrence;
 * - one reads the other, which is inlined, or computed in a loop, or a cache at the root, or has
 *   both a write cache and an epilogue;
 * - one reads the other, and has a padded tail or is tensorized.
 *
 * A step is judged by lowering the stages that it changed, and all that a chain of ties leads to,
 * before the step or after it. With
 *
 *   A → B → C → D      compute_at B C.y
 *
 * `split C.x 8` lowers B and C, with A as an input. `split D.x 8` lowers D alone, but with tail=pad
 * it lowers B, C and D. The whole plan is lowered if a step fixes a size, if any access is replaced
 * or any memory is limited, if an output is stored in an input, or if the stages may wait for
 * each other in a circle.
 *
 * A tie that is not needed costs only time. One that is missing lets an illegal step through, and
 * tw_schedule_get_nest then fails its assertion. So whatever lowering learns to look at across
 * stages needs a tie here; the test `schedule-neighbourhood` compares the two judgements. */
#include "core/lowering/neighbourhood.h"

typedef bool (*Link)(const TwPlan *plan, const TwPlanStage *from, const TwPlanStage *to);

static bool has_loop(const TwPlanStage *stage, const TwVar *loop) {
  return loop && tw_plan_stage_find_level(stage, loop) >= 0;
}

static bool is_write_back_of(const TwPlanStage *stage, const TwPlanStage *host) {
  return stage->kind == TW_STAGE_WRITE_BACK && host->definition && stage->tensor == host->tensor;
}

static inline bool is_placed_in(const TwPlanStage *stage, const TwPlanStage *owner) {
  return has_loop(owner, stage->place) || has_loop(owner, stage->store_place) ||
         has_loop(owner, stage->partner_loop) || is_write_back_of(stage, owner);
}

static bool reads(const TwPlanStage *stage, const TwTensor *tensor) {
  for (int i = 0; i < stage->reads.count; i++)
    if (stage->reads.at[i] == tensor)
      return true;
  return false;
}

/* Whether its lowering is the same whoever reads it. Where a stage has both a write cache and an
 * epilogue, its other readers decide whether the cache is written back. */
static bool is_computed_whole(const TwPlan *plan, const TwPlanStage *stage) {
  bool has_write_back = false;
  bool has_epilogue = false;
  for (int i = 0; i < plan->guests.count; i++) {
    const TwPlanStage *other = plan->stages.at[plan->guests.at[i]];
    has_write_back |= is_write_back_of(other, stage);
    has_epilogue |= other->is_epilogue && other != stage &&
                    (has_loop(stage, other->place) || other->place == stage->place);
  }
  const TwPlanStage *leader = stage;
  for (int i = 0; leader->is_epilogue && i < plan->stages.count; i++) /* they may form a circle */
    leader = tw_plan_find_owner(plan, leader->place);
  return !stage->is_inlined && !leader->place && !(has_write_back && has_epilogue);
}

/* Whether the buffers that it reads matter to it: padding needs margins, and a call needs strides.
 */
static bool looks_at_buffers(const TwPlan *plan, const TwPlanStage *stage) {
  for (int i = 0; i < stage->relations.count; i++)
    if (stage->relations.at[i].tail == TW_TAIL_PAD)
      return true;
  for (int i = 0; stage->is_inlined && i < plan->stages.count; i++) {
    const TwPlanStage *reader = plan->stages.at[i];
    if (reads(reader, stage->tensor) && (reader->is_inlined || looks_at_buffers(plan, reader)))
      return true;
  }
  return stage->tensorization.loop;
}

/* A cache in a loop serves only stages that are placed with it, but one at the root serves all. */
static inline bool is_tied_to_source(const TwPlan *plan, const TwPlanStage *reader,
                                     const TwPlanStage *source) {
  if (!reads(reader, source->tensor))
    return false;
  if (!source->definition)
    return source->kind != TW_STAGE_WRITE_BACK && !source->place;
  return looks_at_buffers(plan, reader) || !is_computed_whole(plan, source);
}

static bool are_tied(const TwPlan *plan, const TwPlanStage *a, const TwPlanStage *b) {
  return (a->recurrence && a->recurrence == b->recurrence) || is_placed_in(a, b) ||
         is_placed_in(b, a) || is_tied_to_source(plan, a, b) || is_tied_to_source(plan, b, a);
}

static bool may_run_before(const TwPlan *plan, const TwPlanStage *a, const TwPlanStage *b) {
  return reads(b, a->tensor) || is_placed_in(a, b) || is_placed_in(b, a);
}

/* Adds to `members`, which are indices of stages, all that they reach by `link`. A member may be
 * too new for the plan. */
static TwInts spread(TwArena *arena, const TwPlan *plan, TwInts members, Link link) {
  bool *is_member = tw_new_array(arena, bool, plan->stages.count + 1);
  for (int i = 0; i < members.count; i++)
    is_member[MIN(members.at[i], plan->stages.count)] = true;
  for (int i = 0; i < members.count; i++) {
    int member = members.at[i];
    if (member >= plan->stages.count)
      continue;
    /* Unless one of two stages is a guest, only a read in the kernel can link them. */
    bool is_guest = tw_plan_stage_is_guest(plan->stages.at[member]);
    TwInts adjacent = is_guest ? (TwInts){0} : plan->adjacent[member];
    for (int j = 0; j < (is_guest ? plan->stages.count : adjacent.count + plan->guests.count);
         j++) {
      int other = is_guest             ? j
                  : j < adjacent.count ? adjacent.at[j]
                                       : plan->guests.at[j - adjacent.count];
      if (!is_member[other] && link(plan, plan->stages.at[member], plan->stages.at[other])) {
        is_member[other] = true;
        tw_append(arena, &members, other);
      }
    }
  }
  return members;
}

/* A nest with several results, from an epilogue or from shared loops, can both feed another nest
 * and need it. Only the whole plan shows whether they can be put in order. */
static bool may_be_on_circle(TwArena *arena, const TwPlan *plan, TwInts members) {
  bool has_several_results = false;
  for (int i = 0; i < members.count; i++)
    has_several_results |=
        plan->stages.at[members.at[i]]->is_epilogue || plan->stages.at[members.at[i]]->shared_loop;
  TwInts later = has_several_results ? spread(arena, plan, members, may_run_before) : members;
  for (int i = members.count; i < later.count; i++)
    for (int j = 0; j < members.count; j++)
      if (reads(plan->stages.at[members.at[j]], plan->stages.at[later.at[i]]->tensor))
        return true;
  return false;
}

static int compare_ints(const void *a, const void *b) {
  return *(const int *)a - *(const int *)b;
}

const TwPlan *tw_plan_narrow(TwArena *arena, const TwPlan *plan) {
  /* Fixed sizes, replaced accesses, capacities and the one device concern the whole function. */
  const TwPlan *earlier = plan->earlier;
  if (!earlier || plan->assumptions.count > earlier->assumptions.count ||
      plan->replacements.count > 0 || plan->has_limited_memory ||
      tw_kernel_works_in_place(plan->kernel))
    return plan;
  TwInts members = spread(arena, plan, spread(arena, earlier, plan->changed, are_tied), are_tied);
  if (members.count == plan->stages.count || may_be_on_circle(arena, plan, members))
    return plan;
  members = tw_list_copy(arena, members);
  if (members.count > 0)
    qsort(members.at, members.count, sizeof *members.at, compare_ints);
  TwPlan *part = tw_clone(arena, TwPlan, plan);
  part->stages = (TwPlanStages){0};
  for (int i = 0; i < members.count; i++)
    tw_append(arena, &part->stages, plan->stages.at[members.at[i]]);
  return part;
}
