#include "core/lowering/pipeline-refusals.h"

enum { STRIP = 8 }; /* the iterations that a thread takes at a time */

/* That is no way forward if the refused step is the one that asks for the pipeline. */
static bool offer_to_undo(TwLowering *lowering, const TwSite *site) {
  const TwPlanStage *owner = tw_plan_find_owner(lowering->plan->earlier, site->var);
  if (owner && owner->loops.at[tw_plan_stage_find_level(owner, site->var)].depth > 0)
    tw_offer(lowering, _("Do without the pipeline"), TW_STEP_PIPELINE, tw_site_get_place(site), 1);
  return false;
}

/* The split keeps whichever of the two the loop had, so the other step is offered after it. */
static void offer_strips(TwLowering *lowering, const TwSite *site, int depth) {
  TwArena *arena = lowering->arena;
  TwPlace loop = tw_site_get_place(site);
  TwPlace outer = tw_loop(loop.stage, tw_arena_printf(arena, "%so", loop.loop));
  TwPlace inner = tw_loop(loop.stage, tw_arena_printf(arena, "%si", loop.loop));
  const TwStep *split = tw_step(arena, TW_STEP_SPLIT, loop, STRIP, outer.loop, inner.loop);
  const char *label = _("Give each thread strips, with a pipeline in each");
  tw_error_offer(lowering->error, label, TW_STEPS(split, tw_step(arena, TW_STEP_PARALLEL, outer)));
  tw_error_offer(lowering->error, label,
                 TW_STEPS(split, tw_step(arena, TW_STEP_PIPELINE, inner, depth)));
}

bool tw_refuse_concurrent_pipeline(TwLowering *lowering, const TwSite *site, int depth) {
  tw_refuse(lowering,
            _("%s cannot take both %s and pipeline, since the iterations of a pipeline follow each "
              "other"),
            tw_site_describe(lowering->arena, site), tw_loop_marks[site->mark].step);
  if (site->mark == TW_LOOP_PARALLEL)
    offer_strips(lowering, site, depth);
  return offer_to_undo(lowering, site);
}

static const char *join_names(TwArena *arena, TwTensors buffers) {
  TwStrings names = {0};
  for (int i = 0; i < buffers.count; i++)
    tw_append(arena, &names, buffers.at[i]->name);
  return tw_arena_adopt(arena, tw_join_names(names, G_MAXINT), g_free);
}

bool tw_refuse_early_read(TwLowering *lowering, const TwSite *site, TwTensors filled,
                          const TwTensor *source) {
  TwArena *arena = lowering->arena;
  tw_refuse(lowering,
            _("the pipeline of %s fills %s ahead, and so may read elements of %s before an earlier "
              "iteration has written them"),
            tw_site_describe(arena, site), join_names(arena, filled), source->name);
  const TwSite *inner = site->members.at[0]->sites[site->level + 1];
  for (int i = 0; inner->var && filled.count > 1 && i < filled.count; i++)
    if (tw_tensor_held(filled.at[i]) == tw_tensor_held(source))
      tw_offer(lowering, _("Copy it further in, when it is needed"), TW_STEP_COMPUTE_AT,
               filled.at[i]->name, tw_site_get_place(inner));
  return offer_to_undo(lowering, site);
}

bool tw_refuse_early_write(TwLowering *lowering, const TwSite *site, TwTensors filled,
                           const TwTensor *source) {
  tw_refuse(lowering,
            _("the pipeline of %s fills %s ahead, so %s would be computed ahead too, over elements "
              "that the loop may still use"),
            tw_site_describe(lowering->arena, site), join_names(lowering->arena, filled),
            source->name);
  if (source->kind == TW_TENSOR_SCRATCH)
    tw_offer(lowering, _("Store it where it is computed"), TW_STEP_STORE_AT, source->name,
             tw_site_get_place(site));
  tw_offer(lowering, _("Compute it before the loop"), TW_STEP_COMPUTE_AT, source->name,
           tw_site_get_place(site->parent));
  return offer_to_undo(lowering, site);
}
