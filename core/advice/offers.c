#include "core/advice/advice.h"

#include "core/advice/devices.h"
#include "core/advice/flows.h"
#include "core/advice/repair.h"
#include "core/advice/stage-loops.h"
#include "core/ir/walk.h"

static const char *describe_preparation(TwArena *arena, const TwStep *step) {
  const TwWord *words = step->words.at;
  switch (step->kind->id) {
  case TW_STEP_SPLIT:
    return tw_arena_printf(arena, _("split %s by %s"), words[0].place.loop, words[1].text);
  case TW_STEP_REORDER: return _("reorder the loops");
  case TW_STEP_PACK: return tw_arena_printf(arena, _("pack %s"), words[0].text);
  case TW_STEP_REORDER_STORAGE: return tw_arena_printf(arena, _("transpose %s"), words[0].text);
  default: return tw_arena_printf(arena, _("give %s a cache"), words[0].text);
  }
}

/* The last step is the tensorize. */
static const char *summarize(TwArena *arena, TwSteps steps) {
  const TwWord *call = steps.at[steps.count - 1]->words.at;
  if (steps.count == 1)
    return tw_arena_printf(arena, _("Will replace %s and the loops inside it with a call of %s."),
                           call[0].text, call[1].text);
  TwStrings phrases = {0};
  for (int i = 0; i < steps.count - 1; i++)
    tw_append(arena, &phrases, describe_preparation(arena, steps.at[i]));
  g_autofree char *joined = tw_join_names(phrases, G_MAXINT);
  return tw_arena_printf(arena, _("Will %s, and then call %s for each tile."), joined,
                         call[1].text);
}

static TwOffer accept(TwOffer offer, const TwProposal *proposal) {
  TwStmts calls =
      tw_stmt_list(proposal->arena, tw_schedule_get_nest(proposal->schedule)->body, TW_STMT_CALL);
  int newest = tw_schedule_count_steps(proposal->schedule) - proposal->steps.count;
  for (int i = 0; i < calls.count; i++)
    if (calls.at[i]->call.intrinsic == offer.intrinsic && calls.at[i]->origin.step > newest &&
        tw_role_is_own(calls.at[i]->origin.role))
      offer.fit = tw_call_get_fit(calls.at[i]);
  offer.cure = proposal->steps;
  offer.steps = tw_steps_format(proposal->arena, offer.cure);
  offer.summary = proposal->summary ? proposal->summary : summarize(proposal->arena, offer.cure);
  if ((offer.gaps = proposal->gaps))
    offer.summary = tw_arena_printf(proposal->arena, "%s %s", offer.summary, offer.gaps);
  if (proposal->hindrance)
    offer.summary = tw_arena_printf(proposal->arena, "%s %s", offer.summary, proposal->hindrance);
  return offer;
}

/* A free axis also fits no loop at all, so a matmul tile fits the loop of one dot product. That is
 * seldom what is meant: this is the mismatch to show if other loops can be brought in. */
static const TwMismatch *find_idle_axis(const TwProposal *proposal, const char *stage,
                                        const char *loop, const TwRegion *region, int *busy_axes) {
  TwArena *arena = proposal->arena;
  TwStageLoops site;
  TwBox box;
  TwMatch match;
  if (!tw_stage_loops_find(arena, proposal->schedule, stage, loop, &site) ||
      !tw_stage_loops_match(&site, site.region, region, &box, &match))
    return NULL;
  *busy_axes = box.loops.count;
  const TwStage *description = tw_intrinsic_get_stage(region->intrinsic);
  for (int i = 0; match.flaws.count == 0 && i < tw_stage_count_axes(description); i++) {
    TwAxis axis = tw_stage_get_axis(description, i);
    if (!match.loops[i] && !tw_expr_equals_int(axis.extent, 1)) {
      tw_append(arena, &match.flaws, tw_flaw_for_missing_loop(arena, description, i));
      return tw_match_explain(arena, region->intrinsic, &box, &match);
    }
  }
  return NULL;
}

static const TwMismatch *explain_refusal(const TwProposal *proposal, const TwIntrinsic *intrinsic) {
  const TwMismatch *mismatch = tw_error_get_mismatch(proposal->refusal);
  return mismatch
             ? mismatch
             : tw_mismatch_new_for_nest(proposal->arena, intrinsic, proposal->refusal->message);
}

TwOffer tw_make_offer(TwArena *arena, const TwSchedule *schedule, const char *stage,
                      const char *loop, const TwIntrinsic *intrinsic) {
  const TwStageInfo *info = tw_schedule_find_stage(schedule, stage);
  if (!loop && (!info || info->loops.count == 0))
    return (TwOffer){intrinsic, .mismatch = tw_mismatch_new_for_nest(arena, intrinsic,
                                                                     _("the stage has no loops"))};
  loop = loop ? loop : info->loops.at[0].name;
  TwRegion region = {intrinsic, .kernel = tw_schedule_get_kernel(schedule)};
  TwProposal direct = {.arena = arena, .schedule = schedule};
  TwProposal repaired = direct;
  int busy_axes = 0;
  bool fits = tw_proposal_tensorize(&direct, stage, loop, &region);
  TwOffer offer = {.intrinsic = intrinsic,
                   .mismatch = fits ? find_idle_axis(&repaired, stage, loop, &region, &busy_axes)
                                    : explain_refusal(&direct, intrinsic)};
  if (offer.mismatch && tw_proposal_repair(&repaired, stage, loop, &region, busy_axes + 1))
    return accept(offer, &repaired);
  if (!fits && repaired.hindrance) {
    TwMismatch *explained = tw_clone(arena, TwMismatch, offer.mismatch);
    explained->reason = tw_arena_printf(arena, "%s. %s", explained->reason, repaired.hindrance);
    offer.mismatch = explained;
  }
  if (!fits)
    return offer;
  TwEquipment equipment = tw_survey_equipment(arena, schedule, intrinsic, NULL);
  if (tw_equipment_serves(&equipment, intrinsic)) {
    const TwProposal start = {.arena = arena, .schedule = schedule};
    tw_complete_proposal(&direct, &start, &equipment, tw_list_unrelated(arena, schedule, stage));
    direct.summary = direct.steps.count > 1 ? direct.summary : NULL;
  }
  return accept((TwOffer){.intrinsic = intrinsic}, &direct);
}

/* The lower the better. Within each class the user's own intrinsics come first. */
static int rank_offer(const TwOffer *offer) {
  int class = !offer->mismatch ? 0 : offer->steps ? 1 : 2;
  return 2 * class + offer->intrinsic->is_builtin;
}

/* How much one call can do. An axis with no limit counts as a long one. */
static double count_points(TwArena *arena, const TwIntrinsic *intrinsic) {
  double points = 1;
  for (int i = 0; i < tw_stage_count_axes(tw_intrinsic_get_stage(intrinsic)); i++)
    points *= (double)tw_axis_find_length(arena, intrinsic, i, 0);
  return points;
}

static int compare_offers(const void *a, const void *b, void *arena) {
  const TwOffer *first = a;
  const TwOffer *second = b;
  if (rank_offer(first) != rank_offer(second))
    return rank_offer(first) - rank_offer(second);
  double excess = count_points(arena, second->intrinsic) - count_points(arena, first->intrinsic);
  return (excess > 0) - (excess < 0);
}

TwOffers tw_list_offers(TwArena *arena, const TwSchedule *schedule, const char *stage,
                        const char *loop) {
  const TwProgram *program = tw_schedule_get_program(schedule);
  TwOffers offers = {0};
  for (int i = 0; i < program->intrinsics.count; i++) {
    const TwIntrinsic *intrinsic = program->intrinsics.at[i];
    if (tw_intrinsic_is_access(intrinsic))
      continue;
    TwOffer offer = tw_make_offer(arena, schedule, stage, loop, intrinsic);
    if (offer.steps || !intrinsic->is_builtin ||
        offer.mismatch->difference > TW_DIFFERENCE_OPERATOR)
      tw_append(arena, &offers, offer);
  }
  g_qsort_with_data(offers.at, offers.count, sizeof *offers.at, compare_offers, arena);
  return offers;
}
