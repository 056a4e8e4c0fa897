/* Fixes that take several steps. Lowering offers those that take one. */
#include "core/advice/advice.h"

#include "core/advice/devices.h"
#include "core/advice/placing.h"
#include "core/advice/repair.h"
#include "core/advice/stand-ins.h"
#include "core/lowering/sites.h"
#include "core/schedule/device.h"

/* Each returns the label of the steps that it has proposed in place of `step`, or NULL. */

static const char *repair_call(TwProposal *proposal, const TwStep *step, const GError *refusal) {
  if (step->kind->id != TW_STEP_TENSORIZE)
    return NULL;
  TwArena *arena = proposal->arena;
  const TwSchedule *schedule = proposal->schedule;
  const char *name = step->words.at[1].text;
  TwRegion region = {tw_program_find_intrinsic(tw_schedule_get_program(schedule), name, NULL),
                     .kernel = tw_schedule_get_kernel(schedule)};
  if (!region.intrinsic || tw_place_find_level(schedule, step->words.at[0].place) < 0)
    return NULL;
  /* The caches of a mapping also mend what is no mismatch, such as an output in place. */
  TwEquipment equipment = tw_survey_equipment(arena, schedule, region.intrinsic, NULL);
  if (!tw_error_get_mismatch(refusal) && !tw_equipment_serves(&equipment, region.intrinsic))
    return NULL;
  for (int i = 0; i < step->options.count; i++)
    tw_append(arena, &region.choices,
              (TwOperandChoice){step->options.at[i].key.text, step->options.at[i].value.text});
  TwPlace place = step->words.at[0].place;
  if (!tw_proposal_repair(proposal, place.stage, place.loop, &region, 1))
    return NULL;
  const char *label = tw_arena_printf(arena, _("Make %s fit"), name);
  const char *remark = proposal->gaps ? proposal->gaps : proposal->hindrance;
  if (proposal->gaps && proposal->hindrance)
    remark = tw_arena_printf(arena, "%s %s", remark, proposal->hindrance);
  return remark ? tw_arena_printf(arena, "%s. %s", label, remark) : label;
}

static const char *lay_out_again(TwProposal *proposal, const TwStep *step, const GError *refusal) {
  const char *pack = tw_error_get_detail(refusal, TW_DETAIL_OUTDATED_PACK);
  return pack && tw_proposal_add_around_packs(proposal, step)
             ? tw_arena_printf(proposal->arena, _("Lay %s out for the new loops"), pack)
             : NULL;
}

static bool names_place(const TwSchedule *schedule, const TwWord *word) {
  return tw_place_find_level(schedule, word->place) >= 0 || g_str_equal(word->text, "root");
}

static const char *bring_along(TwProposal *proposal, const TwStep *step, const GError *refusal) {
  if (step->kind->id != TW_STEP_COMPUTE_AT || !names_place(proposal->schedule, &step->words.at[1]))
    return NULL;
  const char *stage = step->words.at[0].text;
  const TwWord *place = &step->words.at[1];
  if (!tw_propose_placement(proposal, (TwStrings){&stage, .count = 1}, place->place))
    return NULL;
  TwStrings brought =
      tw_proposal_list_moved(proposal, place->place, (TwStrings){&stage, .count = 1});
  g_autofree char *names = tw_join_names(brought, G_MAXINT);
  return brought.count > 0
             ? tw_arena_printf(proposal->arena, _("Compute %s at %s, and bring along %s"), stage,
                               place->text, names)
             : NULL;
}

/* Any other fix that has the same steps goes. */
static void offer_first(GError **error, const char *label, const char *steps) {
  int others = tw_error_count_fixes(*error);
  tw_error_add_fix(error, label, steps);
  for (int i = 0; i < others; i++) {
    const TwFix *fix = tw_error_get_fix(*error, 0);
    g_autofree char *old_label = g_strdup(fix->label);
    g_autofree char *old_steps = g_strjoinv("\n", fix->steps);
    tw_error_remove_fix(error, 0);
    if (!g_str_equal(old_steps, steps))
      tw_error_add_fix(error, old_label, old_steps);
  }
}

/* The first line of a message may have a table below it. */
static void add_sentence(GError *error, const char *sentence) {
  g_autofree char *cause = error->message;
  int length = (int)strcspn(cause, "\n");
  error->message = g_strdup_printf("%.*s. %s%s", length, cause, sentence, cause + length);
}

static void advise(const TwSchedule *schedule, const TwStep *step, GError **error) {
  const char *(*const advisers[])(TwProposal *, const TwStep *,
                                  const GError *) = {repair_call, lay_out_again, bring_along};
  g_autoptr(TwArena) arena = tw_arena_new();
  for (size_t i = 0; i < G_N_ELEMENTS(advisers); i++) {
    TwProposal proposal = {.arena = arena, .schedule = schedule};
    const char *label = advisers[i](&proposal, step, *error);
    if (label) {
      offer_first(error, label, tw_steps_format(arena, proposal.steps));
      return;
    }
    if (proposal.hindrance)
      add_sentence(*error, proposal.hindrance);
  }
}

TwSchedule *tw_schedule_apply_advised(const TwSchedule *schedule, const char *line,
                                      const TwLocation *where, GError **error) {
  TwSchedule *next = tw_schedule_apply(schedule, line, where, error);
  if (next || !error)
    return next;
  g_autoptr(TwArena) arena = tw_arena_new();
  const TwStep *step = tw_step_parse(arena, line, where, NULL);
  if (!step)
    return NULL;
  /* A fault in one word, such as an unknown name, is not mended by other steps. */
  const TwLocation *fault = tw_error_get_location(*error);
  bool is_about_all = fault->column == step->where.column && fault->length == step->where.length &&
                      !tw_error_get_mismatch(*error);
  advise(schedule, step, error);
  if (is_about_all)
    tw_offer_stand_ins(schedule, step, error);
  if (is_about_all && tw_error_count_fixes(*error) == 0)
    tw_blame_earlier_step(schedule, step, error);
  return NULL;
}

TwSchedule *tw_schedule_apply_text_advised(const TwSchedule *schedule, const char *lines,
                                           GError **error) {
  return tw_schedule_apply_lines(schedule, lines, tw_schedule_apply_advised, error);
}

void tw_offer_finish(GError **error) {
  const TwUnfinished *unfinished = tw_error_get_detail(*error, TW_DETAIL_UNFINISHED);
  if (!unfinished)
    return;
  g_autoptr(TwArena) arena = tw_arena_new();
  TwEquipment equipment =
      tw_survey_equipment(arena, unfinished->schedule, NULL, unfinished->target);
  TwProposal proposal = {arena, .schedule = unfinished->schedule};
  if (tw_propose_finish(&proposal, &equipment, NULL))
    tw_error_offer(error, _("Add to the end of the schedule"), proposal.steps);
  if (proposal.gaps)
    add_sentence(*error, proposal.gaps);
}
