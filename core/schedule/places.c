/* The steps that say where a stage is computed and stored. */
#include "core/schedule/effects.h"
#include "core/schedule/sharers.h"

static TwPlanStage *find_movable_stage(TwPlan *plan, const TwWord *word, GError **error) {
  TwPlanStage *stage = tw_word_find_stage(plan, word, error);
  if (!stage || stage->kind != TW_STAGE_WRITE_BACK)
    return stage;
  tw_fail(error, TW_ERROR_REFUSED, &word->where,
          _("%s is the write cache of %s, and is stored where it is written back"), stage->name,
          stage->tensor->name);
  return NULL;
}

static void offer_places(const TwPlan *plan, const TwPlanStage *stage, GError **error) {
  for (int i = 0; i < plan->stages.count; i++) {
    const TwPlanStage *reader = plan->stages.at[i];
    for (int j = 0; j < reader->reads.count && reader->loops.count > 0; j++) {
      if (!reader->definition || reader->reads.at[j] != stage->tensor)
        continue;
      int innermost = tw_plan_stage_count_loops(reader) - 1;
      TwPlace place = {reader->name, reader->loops.at[innermost].var->name};
      tw_error_offer(error,
                     tw_arena_printf(plan->arena, _("Compute %s at %s"), stage->name,
                                     tw_place_format(plan->arena, place)),
                     TW_STEPS(tw_step(plan->arena, TW_STEP_COMPUTE_AT, stage->name, place)));
      return;
    }
  }
}

static bool is_shared(const TwPlan *plan, const TwPlanStage *stage) {
  for (int i = 0; i < plan->stages.count; i++)
    if (tw_plan_stage_find_level(stage, plan->stages.at[i]->partner_loop) >= 0)
      return true;
  return stage->shared_loop;
}

static bool has_prefetch(const TwPlan *plan, const TwPlanStage *stage) {
  for (int i = 0; i < plan->prefetches.count; i++)
    if (tw_plan_stage_find_level(stage, plan->prefetches.at[i].place) >= 0)
      return true;
  return false;
}

/* Whether the value of `reader`, with inlined members written out, reads `tensor`. Those do not
 * read each other in a circle. */
static bool reads_member(const TwPlan *plan, const TwPlanStage *reader, const TwTensor *tensor) {
  TwInts members = tw_plan_get_members(plan, reader);
  for (int i = 0; i < members.count; i++) {
    const TwPlanStage *member = plan->stages.at[members.at[i]];
    bool is_read = false;
    for (int j = 0; j < reader->reads.count; j++)
      is_read |= reader->reads.at[j] == member->tensor;
    if (is_read &&
        (member->tensor == tensor || (member->is_inlined && reads_member(plan, member, tensor))))
      return true;
  }
  return false;
}

bool tw_apply_inline(TwPlan *plan, const TwStep *step, GError **error) {
  TwPlanStage *stage = tw_word_find_stage(plan, &step->words.at[0], error);
  if (!stage)
    return false;
  if (stage->definition && stage->tensor->kind == TW_TENSOR_OUTPUT)
    return tw_fail(error, TW_ERROR_REFUSED, NULL,
                   _("%s is an output, so it must be stored and cannot be inlined"), stage->name);
  if (stage->roots.count > stage->spatial_count) {
    tw_fail(error, TW_ERROR_REFUSED, NULL,
            _("%s is a reduction, which needs loops of its own, so it can be placed by compute_at "
              "but not inlined"),
            stage->name);
    offer_places(plan, stage, error);
    return false;
  }
  if (is_shared(plan, stage) || has_prefetch(plan, stage) || stage->tensorization.loop)
    return tw_fail(error, TW_ERROR_REFUSED, NULL,
                   _("an earlier compute_with, prefetch or tensorize uses the loops of %s, so it "
                     "cannot be inlined"),
                   stage->name);
  if (reads_member(plan, stage, stage->tensor))
    return tw_fail(error, TW_ERROR_REFUSED, NULL,
                   _("%s reads its own earlier elements, so they must be stored, and it cannot be "
                     "inlined; compute_at places it, and it keeps only what will still be read"),
                   stage->name);
  stage->is_inlined = true;
  stage->memory = NULL;
  stage->fill = stage->reload = (TwChoreCall){0};
  if (stage->recurrence) /* it keeps the places that all members have */
    return true;
  stage->is_epilogue = stage->has_store_place = false;
  stage->place = stage->store_place = NULL;
  return true;
}

/* Stages that share loops move together, and so do the members of a recurrence. */
static void move_stage(TwPlan *plan, const TwPlanStage *stage, const TwVar *place) {
  if (!stage || stage->place == place)
    return;
  tw_plan_edit(plan, stage)->place = place;
  TwInts members = tw_plan_get_members(plan, stage);
  for (int i = 0; i < members.count; i++)
    move_stage(plan, plan->stages.at[members.at[i]], place);
  move_stage(plan, tw_plan_find_owner(plan, stage->partner_loop), place);
  for (int i = 0; i < plan->stages.count; i++)
    if (tw_plan_stage_find_level(stage, plan->stages.at[i]->partner_loop) >= 0)
      move_stage(plan, plan->stages.at[i], place);
}

/* A step that names the place which a stage has, and a memory, leaves a pack its layout and an
 * epilogue its host. `is_store_place` asks for where that host is. */
static bool changes_only_memory(const TwPlan *plan, const TwPlanStage *stage, const TwStep *step,
                                const TwVar *place, bool is_store_place) {
  if (!tw_step_find_option(step, "scope") || stage->is_inlined)
    return false;
  if (stage->kind == TW_STAGE_WRITE_BACK && !stage->place)
    stage = tw_plan_find_producer(plan, stage->tensor);
  while (is_store_place && stage->is_epilogue)
    stage = tw_plan_find_owner(plan, stage->place);
  return stage->place == place;
}

/* Whether it has a place of its own to be stored in. */
static bool takes_store_at(const TwPlan *plan, const TwPlanStage *stage) {
  for (int i = 0; i < plan->stages.count; i++)
    if (plan->stages.at[i]->is_epilogue &&
        tw_plan_stage_find_level(stage, plan->stages.at[i]->place) >= 0)
      return false;
  return stage->kind != TW_STAGE_WRITE_BACK && stage->kind != TW_STAGE_PACK && !stage->is_epilogue;
}

bool tw_apply_compute_at(TwPlan *plan, const TwStep *step, GError **error) {
  TwPlanStage *stage = tw_word_find_stage(plan, &step->words.at[0], error);
  const TwVar *place = NULL;
  if (!stage || !tw_word_find_place(plan, &step->words.at[1], &place, error) ||
      !tw_apply_scope(plan, stage, step, error))
    return false;
  if (stage->kind == TW_STAGE_WRITE_BACK) {
    stage->is_inlined = false;
    return tw_place_write_cache(plan, stage, place, error);
  }
  if (changes_only_memory(plan, stage, step, place, false))
    return true;
  stage->is_inlined = false;
  const TwPlanStage *owner = tw_plan_find_owner(plan, place);
  if (stage->recurrence && owner && owner != stage && owner->recurrence == stage->recurrence)
    return tw_share_member_loops(plan, stage, tw_plan_edit(plan, owner),
                                 tw_plan_stage_find_level(owner, place) + 1, error);
  TwEditedStages members = tw_list_members(plan, stage);
  for (int i = 0; i < members.count; i++)
    members.at[i]->is_epilogue = false;
  move_stage(plan, stage, place);
  return stage->kind != TW_STAGE_PACK || tw_lay_out_again(plan, stage, step, error);
}

/* A recurrence shares a loop with an earlier stage through its first member. */
static bool find_first_member(TwPlan *plan, TwNamedLoop *loop, GError **error) {
  TwEditedStages members = tw_list_members(plan, loop->stage);
  TwEditedStages sharers = tw_list_sharers(plan, loop->stage, loop->level);
  TwPlanStage **first = members.at;
  while ((*first)->is_inlined)
    first++;
  for (int i = 0; i < sharers.count; i++) {
    if (sharers.at[i] == *first) {
      *loop = (TwNamedLoop){*first, loop->level, (*first)->loops.at[loop->level].var};
      return true;
    }
  }
  return tw_fail(error, TW_ERROR_REFUSED, NULL,
                 _("%s runs after %s in their recurrence, and does not share %s with it, so it "
                   "cannot share that loop with an earlier stage"),
                 loop->stage->name, (*first)->name, loop->var->name);
}

/* The later of the two follows the earlier, whose results it may then read. */
static bool share_with_recurrence(TwPlan *plan, TwNamedLoop a, TwNamedLoop b, GError **error) {
  if (a.level != b.level)
    return tw_fail(error, TW_ERROR_REFUSED, NULL,
                   _("%s.%s is loop %d of its stage and %s.%s is loop %d; shared loops must be "
                     "equally deep"),
                   a.stage->name, a.var->name, a.level + 1, b.stage->name, b.var->name,
                   b.level + 1);
  if (a.stage->recurrence == b.stage->recurrence)
    return tw_share_member_loops(plan, a.stage, b.stage, a.level + 1, error);
  TwNamedLoop later = a.stage->index > b.stage->index ? a : b;
  TwNamedLoop earlier = later.stage == a.stage ? b : a;
  if (!find_first_member(plan, &later, error))
    return false;
  const TwPlanStage *followed = tw_plan_find_owner(plan, later.stage->partner_loop);
  if (followed && followed != earlier.stage)
    return tw_fail(error, TW_ERROR_REFUSED, NULL, _("%s shares loops with %s already"),
                   later.stage->name, followed->name);
  later.stage->shared_loop = later.var;
  later.stage->partner_loop = earlier.var;
  return true;
}

bool tw_apply_compute_with(TwPlan *plan, const TwStep *step, GError **error) {
  TwNamedLoop own;
  TwNamedLoop partner;
  if (!tw_word_find_loop(plan, &step->words.at[0], &own, error) ||
      !tw_word_find_loop(plan, &step->words.at[1], &partner, error))
    return false;
  if (own.stage == partner.stage)
    return tw_fail(error, TW_ERROR_REFUSED, NULL, _("compute_with needs loops of two stages"));
  if (own.stage->recurrence || partner.stage->recurrence)
    return share_with_recurrence(plan, own, partner, error);
  /* Each stage follows at most one other, so a third joins from the side that is free. */
  const TwPlanStage *followed = tw_plan_find_owner(plan, own.stage->partner_loop);
  if ((followed && followed != partner.stage) ||
      tw_plan_find_owner(plan, partner.stage->partner_loop) == own.stage) {
    TwNamedLoop other = own;
    own = partner;
    partner = other;
  }
  followed = tw_plan_find_owner(plan, own.stage->partner_loop);
  if (followed && followed != partner.stage)
    return tw_fail(error, TW_ERROR_REFUSED, NULL,
                   _("%s and %s each share loops with a stage already"), own.stage->name,
                   partner.stage->name);
  own.stage->shared_loop = own.var;
  own.stage->partner_loop = partner.var;
  return true;
}

bool tw_apply_compute_after(TwPlan *plan, const TwStep *step, GError **error) {
  TwPlanStage *stage = find_movable_stage(plan, &step->words.at[0], error);
  TwNamedLoop loop;
  if (!stage || !tw_word_find_loop(plan, &step->words.at[1], &loop, error))
    return false;
  if (!stage->definition || !loop.stage->definition)
    return tw_fail(error, TW_ERROR_REFUSED, NULL,
                   _("%s is a copy, and compute_after is for stages that compute"),
                   (stage->definition ? loop.stage : stage)->name);
  stage->is_inlined = false;
  TwEditedStages members = tw_list_members(plan, stage);
  for (int i = 0; i < members.count; i++) {
    members.at[i]->is_epilogue = true;
    members.at[i]->place = loop.var;
  }
  return true;
}

bool tw_apply_store_at(TwPlan *plan, const TwStep *step, GError **error) {
  TwPlanStage *stage = tw_word_find_stage(plan, &step->words.at[0], error);
  const TwVar *place = NULL;
  if (!stage || !tw_word_find_place(plan, &step->words.at[1], &place, error) ||
      !tw_apply_scope(plan, stage, step, error))
    return false;
  if (!takes_store_at(plan, stage) && changes_only_memory(plan, stage, step, place, true))
    return true;
  if (!find_movable_stage(plan, &step->words.at[0], error))
    return false;
  if (stage->is_inlined)
    return tw_refuse_unstored(plan, stage, error);
  if (stage->kind == TW_STAGE_PACK)
    return tw_fail(error, TW_ERROR_REFUSED, NULL,
                   _("%s is laid out anew at each visit, so there is nothing to keep"),
                   stage->name);
  TwEditedStages members = tw_list_members(plan, stage);
  for (int i = 0; i < members.count; i++) {
    members.at[i]->has_store_place = true;
    members.at[i]->store_place = place;
  }
  return true;
}
