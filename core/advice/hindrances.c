#include "core/advice/hindrances.h"

#include "core/advice/devices.h"
#include "core/advice/flows.h"
#include "core/advice/preparing.h"
#include "core/intrinsics/description.h"
#include "core/ir/walk.h"

enum { MOST_STEPS_BLAMED = 3 };

/* The loops that the intrinsic's newest call stands for. */
static int count_busy_axes(const TwProposal *mapped, const TwIntrinsic *intrinsic) {
  TwArena *arena = mapped->arena;
  TwStmts calls = tw_stmt_list(arena, tw_schedule_get_nest(mapped->schedule)->body, TW_STMT_CALL);
  const TwStmt *newest = NULL;
  for (int i = 0; i < calls.count; i++)
    if (calls.at[i]->call.intrinsic == intrinsic && tw_role_is_own(calls.at[i]->origin.role) &&
        (!newest || calls.at[i]->origin.step > newest->origin.step))
      newest = calls.at[i];
  TwStmts loops = newest ? tw_stmt_list(arena, newest->body, TW_STMT_FOR) : (TwStmts){0};
  int count = 0;
  for (int i = 0; i < loops.count; i++)
    count += tw_role_is_own(loops.at[i]->origin.role) && loops.at[i]->loop.bound != 1;
  return count;
}

/* The higher the better. */
static int rate_mapping(const TwProposal *mapped, const TwIntrinsic *intrinsic) {
  return !mapped ? -1 : mapped->gaps ? 0 : count_busy_axes(mapped, intrinsic);
}

/* No later step takes one of these back. */
static bool is_lasting(const TwStep *step) {
  TwStepId id = step->kind->id;
  return id == TW_STEP_PARALLEL || id == TW_STEP_FUSE || id == TW_STEP_SKEW ||
         id == TW_STEP_RFACTOR;
}

/* Without the lasting steps from `first` to `last`, and the later ones that then are refused. */
static int rate_without(const TwProposal *start, int first, int last, const char *stage,
                        const TwRegion *region) {
  TwProposal trial = {start->arena, .schedule = start->schedule};
  while (tw_schedule_count_steps(trial.schedule) > first)
    trial.schedule = tw_schedule_get_parent(trial.schedule);
  for (int i = first; i < tw_schedule_count_steps(start->schedule); i++) {
    const TwStep *step = tw_schedule_get_step(start->schedule, i);
    if (i > last || !is_lasting(step))
      tw_proposal_try_step(&trial, step);
  }
  TwEquipment equipment = tw_survey_equipment(trial.arena, trial.schedule, region->intrinsic, NULL);
  bool is_mapped = tw_propose_mapping(&trial, &equipment, tw_loop(stage, NULL), region, 1);
  return rate_mapping(is_mapped ? &trial : NULL, region->intrinsic);
}

static const char *quote_step(const TwProposal *start, int index) {
  const TwStep *step = tw_schedule_get_step(start->schedule, index);
  return tw_arena_printf(start->arena, _("step %d, “%s”"), index + 1,
                         tw_steps_format(start->arena, TW_STEPS(step)));
}

/* The first few lasting steps are left out together, and then each by itself. */
static const char *blame_steps(const TwProposal *start, int rating, const char *stage,
                               const TwRegion *region) {
  TwArena *arena = start->arena;
  TwInts lasting = {0};
  TwStrings quotes = {0};
  for (int i = 0; i < tw_schedule_count_steps(start->schedule); i++)
    if (lasting.count < MOST_STEPS_BLAMED && is_lasting(tw_schedule_get_step(start->schedule, i))) {
      tw_append(arena, &lasting, i);
      tw_append(arena, &quotes, quote_step(start, i));
    }
  int best = lasting.count > 0
                 ? rate_without(start, lasting.at[0], lasting.at[lasting.count - 1], stage, region)
                 : rating;
  if (best <= rating)
    return NULL;
  for (int i = 0; quotes.count > 1 && i < lasting.count; i++)
    if (rate_without(start, lasting.at[i], lasting.at[i], stage, region) >= best)
      quotes = (TwStrings){&quotes.at[i], .count = 1};
  g_autofree char *steps = tw_join_names(quotes, G_MAXINT);
  return tw_arena_printf(arena,
                         rating < 0    ? _("Without %s, it can be mapped onto %s.")
                         : rating == 0 ? _("Without %s, all can be mapped onto %s.")
                                       : _("Without %s, each call of %s would do more."),
                         steps, region->intrinsic->description->name);
}

static const char *suggest_restating(const TwProposal *start, const char *name,
                                     const TwRegion *region) {
  TwArena *arena = start->arena;
  const TwStageInfo *info = tw_schedule_find_stage(start->schedule, name);
  const TwStage *stage = info ? tw_kernel_find_stage(region->kernel, info->tensor) : NULL;
  const TwStage *description = tw_intrinsic_get_stage(region->intrinsic);
  if (!stage || stage->reduction_axes.count == 0 || stage->reducer != description->reducer ||
      stage->tensor->type != description->tensor->type)
    return NULL;
  int fixed_axes = 0;
  for (int i = 0; i < description->axes.count; i++)
    fixed_axes += tw_axis_find_grain(arena, region->intrinsic, i) > 1;
  if (fixed_axes > stage->axes.count)
    return tw_arena_printf(arena,
                           _("Only an axis that exists can be padded, so give %s %d axes. One that "
                             "is added, as in sum(k < K, A[i, k] * v[k, j]) with j < 1, changes no "
                             "layout."),
                           name, fixed_axes);
  if (stage->value->op != TW_OP_SELECT || tw_list_term_reads(start, name).count < 2)
    return NULL;
  return tw_type_is_float(stage->value->type)
             ? _("Put the select around the read that it guards, as in select(TEST, X[…], 0) * "
                 "K[…]. No step does that for floats, since 0 times an infinity is a NaN.")
             : _("Put the select around each read that it guards, as in select(TEST, X[…], 0) * "
                 "K[…].");
}

/* A store that does more than copy must stand for a loop. */
static const char *suggest_axis(const TwProposal *start, const TwProposal *mapped,
                                const char *name) {
  const TwStageInfo *reader = tw_find_sole_reader(start->arena, start->schedule, name);
  if (!mapped->gaps || !reader || reader->is_inlined || reader->loops.count > 0)
    return NULL;
  return tw_arena_printf(start->arena,
                         _("Only a loop can become a call, so to have a store compute %s, give it "
                           "and %s an axis of extent 1."),
                         reader->name, name);
}

const char *tw_find_hindrance(const TwProposal *start, const TwProposal *mapped, TwPlace loop,
                              const TwRegion *region) {
  const TwStage *description = tw_intrinsic_get_stage(region->intrinsic);
  int rating = rate_mapping(mapped, region->intrinsic);
  if (description->reduction_axes.count == 0 || rating >= tw_stage_count_axes(description))
    return NULL;
  const char *blame = blame_steps(start, rating, loop.stage, region);
  if (blame)
    return blame;
  return mapped ? suggest_axis(start, mapped, loop.stage)
                : suggest_restating(start, loop.stage, region);
}
