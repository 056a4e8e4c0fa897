#include "core/advice/proposal.h"

#include "core/ir/attributes.h"
#include "core/schedule/read-numbers.h"
#include "core/schedule/splits.h"

static bool add(TwProposal *proposal, const TwStep *step, GError **error) {
  TwSchedule *next = tw_schedule_apply_step(proposal->schedule, step, error);
  if (!next)
    return false;
  proposal->schedule = tw_arena_adopt(proposal->arena, next, (GDestroyNotify)tw_schedule_unref);
  tw_append(proposal->arena, &proposal->steps, step);
  return true;
}

bool tw_proposal_add(TwProposal *proposal, const TwStep *step) {
  GError *error = NULL;
  if (add(proposal, step, &error))
    return true;
  proposal->refusal = tw_arena_adopt(proposal->arena, error, (GDestroyNotify)g_error_free);
  return false;
}

bool tw_proposal_try_step(TwProposal *proposal, const TwStep *step) {
  return add(proposal, step, NULL);
}

bool tw_proposal_split(TwProposal *proposal, TwPlace *loop, int64_t factor, TwTail tail,
                       TwPlace *outer) {
  const TwStep *split =
      tw_schedule_make_split(proposal->arena, proposal->schedule, *loop, factor, false);
  if (!tw_proposal_add(proposal, tw_step_with_option(proposal->arena, split, "tail", tail)))
    return false;
  if (outer)
    *outer = tw_loop(loop->stage, split->names.at[0].text);
  loop->loop = split->names.at[1].text;
  return true;
}

bool tw_proposal_pack(TwProposal *proposal, const TwStmt *store, const TwExpr *load, TwPlace place,
                      const char *name, const char *scope) {
  TwArena *arena = proposal->arena;
  const TwStep *step = tw_step(arena, TW_STEP_PACK, load->tensor->name, place, name, scope);
  int number = tw_number_read(arena, store->store.value, load);
  if (number > 0)
    step = tw_step_with_option(arena, step, "read", number);
  return tw_proposal_try_step(proposal, step) ||
         tw_proposal_try_step(proposal,
                              tw_step_with_option(arena, step, "reader", store->origin.stage));
}

bool tw_proposal_sink(TwProposal *proposal, const char *stage, TwStrings loops) {
  const TwStageInfo *info = tw_schedule_find_stage(proposal->schedule, stage);
  TwStrings order = {0};
  for (int i = 0; i < info->loops.count; i++)
    if (!tw_strings_contain(loops, info->loops.at[i].name))
      tw_append(proposal->arena, &order, info->loops.at[i].name);
  for (int i = 0; i < loops.count; i++)
    tw_append(proposal->arena, &order, loops.at[i]);
  TwStrings moved = {0};
  for (int i = 0; i < order.count; i++)
    if (moved.count > 0 || !g_str_equal(order.at[i], info->loops.at[i].name))
      tw_append(proposal->arena, &moved, order.at[i]);
  return moved.count == 0 ||
         tw_proposal_add(proposal, tw_step(proposal->arena, TW_STEP_REORDER, stage, moved));
}

void tw_proposal_say(TwProposal *proposal, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *sentence = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  proposal->summary = proposal->summary
                          ? tw_arena_printf(proposal->arena, "%s %s", proposal->summary, sentence)
                          : tw_arena_strdup(proposal->arena, sentence);
}

bool tw_proposal_fail(const TwProposal *proposal, GError **error) {
  if (error)
    *error = g_error_copy(proposal->refusal);
  return false;
}

bool tw_proposal_tensorize(TwProposal *proposal, const char *stage, const char *loop,
                           const TwRegion *region) {
  TwArena *arena = proposal->arena;
  const TwStep *step =
      tw_step(arena, TW_STEP_TENSORIZE, tw_loop(stage, loop), region->intrinsic->description->name);
  for (int i = 0; i < region->choices.count; i++)
    step = tw_step_with_option(arena, step, region->choices.at[i].formal,
                               region->choices.at[i].actual);
  return tw_proposal_add(proposal, step);
}
