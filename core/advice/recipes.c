#include "core/advice/recipes.h"

#include "core/advice/marks.h"
#include "core/advice/placing.h"
#include "core/ir/attributes.h"

enum { MANY_STARTS = 32 };

typedef struct {
  const TwWish *wish;
  TwProposal proposal;
  TwStrings served; /* the stages that have got the step */
} Granting;

static bool is_mark(TwStepId id) {
  return id == TW_STEP_VECTORIZE || id == TW_STEP_UNROLL || id == TW_STEP_PARALLEL;
}

/* `loop` may be NULL. */
static bool mark_stage(TwProposal *proposal, const TwWish *wish, const char *stage,
                       const char *loop, GError **error) {
  TwStageProfile profile;
  if (!tw_profile_stage(proposal->arena, proposal->schedule, stage, wish->sizes, &wish->machine,
                        &profile, error))
    return false;
  if (profile.store->call && wish->step != TW_STEP_PARALLEL)
    return tw_fail(error, TW_ERROR_REFUSED, NULL, _("%s already runs as calls of %s"), stage,
                   profile.store->call->call.intrinsic->description->name);
  int index = loop ? tw_profile_find_loop(&profile, loop) : -1;
  if (wish->step == TW_STEP_VECTORIZE)
    return tw_propose_vectors(proposal, &profile, index, error);
  return wish->step == TW_STEP_UNROLL ? tw_propose_unrolling(proposal, &profile, index, error)
                                      : tw_propose_threads(proposal, &profile, index, error);
}

static void warn_of_restarts(TwProposal *proposal, const TwWish *wish) {
  g_autoptr(TwInsight) insight =
      tw_insight_new(tw_schedule_get_nest(proposal->schedule), wish->sizes);
  const TwLoopInsight *loop = tw_insight_find_loop(insight, wish->place.stage, wish->place.loop);
  if (loop && loop->starts >= MANY_STARTS)
    tw_proposal_say(proposal,
                    _("The threads start %.0f times here, which is slow. A loop further out "
                      "would start them less often."),
                    loop->starts);
}

static bool mark_loop(Granting *granting, GError **error) {
  TwProposal *proposal = &granting->proposal;
  TwPlace loop = granting->wish->place;
  tw_append(proposal->arena, &granting->served, loop.stage);
  if (!tw_proposal_try(proposal, granting->wish->step, loop))
    return mark_stage(proposal, granting->wish, loop.stage, loop.loop, error);
  if (granting->wish->step == TW_STEP_PARALLEL)
    warn_of_restarts(proposal, granting->wish);
  return true;
}

static bool serve_stage(TwProposal *proposal, const TwWish *wish, const char *stage,
                        GError **error) {
  if (is_mark(wish->step))
    return mark_stage(proposal, wish, stage, NULL, error);
  const TwStep *step = wish->step == TW_STEP_INLINE
                           ? tw_step(proposal->arena, wish->step, stage)
                           : tw_step(proposal->arena, wish->step, stage, wish->place);
  return (error ? tw_proposal_add : tw_proposal_try_step)(proposal, step) ||
         tw_proposal_fail(proposal, error);
}

static int count_hosts(const TwSchedule *schedule, const TwStageInfo *stage) {
  int count = 0;
  for (; stage->compute_place.stage; count++)
    stage = tw_schedule_find_stage(schedule, stage->compute_place.stage);
  return count;
}

/* A stage comes before those in its loops, whose lengths its steps may change. */
static TwStrings order_stages(const TwProposal *proposal, TwStrings names) {
  TwStageInfos stages = tw_schedule_get_stages(proposal->schedule);
  TwStrings ordered = {0};
  for (int hosts = 0; hosts < stages.count && ordered.count < names.count; hosts++)
    for (int i = 0; i < stages.count; i++)
      if (tw_strings_contain(names, stages.at[i].name) &&
          count_hosts(proposal->schedule, &stages.at[i]) == hosts)
        tw_append(proposal->arena, &ordered, stages.at[i].name);
  return ordered;
}

static bool has_step(const Granting *granting, const char *name) {
  const TwStageInfo *stage = tw_schedule_find_stage(granting->proposal.schedule, name);
  const TwWish *wish = granting->wish;
  return wish->stages.count > 1 &&
         (stage->is_inlined ||
          (wish->step == TW_STEP_STORE_AT && tw_place_equal(stage->store_place, wish->place)));
}

/* If no stage can have the step, the refusal is that of the first. */
static bool serve_each(Granting *granting, GError **error) {
  TwProposal *proposal = &granting->proposal;
  TwArena *arena = proposal->arena;
  TwStrings stages = order_stages(proposal, granting->wish->stages), others = {0};
  g_autoptr(GError) first = NULL;
  for (int i = 0; i < stages.count; i++) {
    if (has_step(granting, stages.at[i]))
      continue;
    TwProposal trial = *proposal;
    bool is_served =
        serve_stage(&trial, granting->wish, stages.at[i], error && !first ? &first : NULL);
    if (is_served)
      *proposal = trial;
    tw_append(arena, is_served ? &granting->served : &others, stages.at[i]);
  }
  if (granting->served.count == 0 && first)
    g_propagate_error(error, g_steal_pointer(&first));
  else if (granting->served.count == 0)
    tw_fail(error, TW_ERROR_REFUSED, NULL, _("this would change none of the stages"));
  if (granting->served.count > 1) {
    proposal->summary = NULL;
    tw_proposal_say(proposal, _("For %s."), tw_join_all(arena, granting->served));
  }
  if (others.count > 0)
    tw_proposal_say(proposal, _("Left unchanged: %s."), tw_join_all(arena, others));
  return granting->served.count > 0;
}

static bool place_stages(Granting *granting, GError **error) {
  TwProposal *proposal = &granting->proposal;
  const TwWish *wish = granting->wish;
  TwProposal together = *proposal;
  if (wish->stages.count == 1 &&
      tw_proposal_try(proposal, TW_STEP_COMPUTE_AT, wish->stages.at[0], wish->place)) {
    granting->served = wish->stages;
    return true;
  }
  if (!tw_propose_placement(&together, wish->stages, wish->place))
    return tw_proposal_fail(&together, error);
  if (together.steps.count == 0)
    return serve_each(granting, error);
  *proposal = together;
  granting->served = tw_proposal_list_moved(proposal, wish->place, (TwStrings){0});
  TwStrings brought = tw_proposal_list_moved(proposal, wish->place, wish->stages);
  if (brought.count > 0)
    tw_proposal_say(proposal, _("Brings along %s, so that each is computed around its readers."),
                    tw_join_all(proposal->arena, brought));
  return true;
}

static const char *make_title(const Granting *granting) {
  TwArena *arena = granting->proposal.arena;
  const TwWish *wish = granting->wish;
  const char *place = tw_place_format(arena, wish->place);
  const char *what = is_mark(wish->step) && wish->place.loop && granting->proposal.steps.count == 1
                         ? place
                         : tw_name_stages(arena, granting->served);
  switch (wish->step) {
  case TW_STEP_VECTORIZE: return tw_arena_printf(arena, _("Vectorize %s"), what);
  case TW_STEP_UNROLL: return tw_arena_printf(arena, _("Unroll %s"), what);
  case TW_STEP_PARALLEL: return tw_arena_printf(arena, _("Run %s in parallel"), what);
  case TW_STEP_INLINE: return tw_arena_printf(arena, _("Inline %s"), what);
  case TW_STEP_STORE_AT: return tw_arena_printf(arena, _("Store %s at %s"), what, place);
  default: return tw_arena_printf(arena, _("Compute %s at %s"), what, place);
  }
}

bool tw_find_recipe(TwArena *arena, const TwSchedule *schedule, const TwWish *wish,
                    TwRecipe *recipe, GError **error) {
  /* The recipe's words point into the schedule. */
  tw_arena_adopt(arena, tw_schedule_ref(schedule), (GDestroyNotify)tw_schedule_unref);
  Granting granting = {wish, .proposal = {arena, .schedule = schedule}};
  bool is_found = is_mark(wish->step) && wish->place.loop ? mark_loop(&granting, error)
                  : wish->step == TW_STEP_COMPUTE_AT      ? place_stages(&granting, error)
                                                          : serve_each(&granting, error);
  if (is_found)
    *recipe = (TwRecipe){granting.proposal.steps, granting.proposal.schedule, make_title(&granting),
                         granting.proposal.summary};
  return is_found;
}
