#include "core/autoschedule/offload.h"

#include "core/advice/covering.h"
#include "core/advice/devices.h"
#include "core/advice/flows.h"
#include "core/advice/repair.h"
#include "core/autoschedule/overlap.h"
#include "core/autoschedule/units.h"
#include "core/intrinsics/description.h"

/* The subject of choices that are about no one stage. No stage can have this name. */
static const char DEVICE[] = "the device";

typedef TW_LIST(const TwIntrinsic *) Units;

static int choose(void *draft, const char *stage, const char *what, TwInts options) {
  return tw_draft_choose(draft, stage, what, options);
}

static int count_products(const TwCandidateDraft *draft) {
  TwStages stages = tw_schedule_get_kernel(draft->schedule)->stages;
  int count = 0;
  for (int i = 0; i < stages.count; i++)
    count += stages.at[i]->reduction_axes.count > 0;
  return count;
}

static TwEquipment equip(TwCandidateDraft *draft) {
  TwEquipment equipment = tw_survey_equipment(draft->arena, draft->schedule, NULL, draft->target);
  equipment.chooser = (TwChooser){choose, draft};
  equipment.sizes = tw_draft_decide(draft, DEVICE, "blocks", true) ? &draft->sizes : NULL;
  equipment.keeps_results =
      count_products(draft) < 2 || tw_draft_decide(draft, DEVICE, "keep results", true);
  return equipment;
}

void tw_draft_wish_single_tiles(TwCandidateDraft *draft) {
  tw_draft_wish(draft, DEVICE, "blocks", false);
}

/* The best first. A product whose operands are inlined has no fittings, and may still be mapped. */
static Units list_units(const TwCandidateDraft *draft, const TwStageInfo *stage) {
  TwEquipment equipment = tw_survey_equipment(draft->arena, draft->schedule, NULL, draft->target);
  TwFittings fittings = tw_list_fittings(draft->arena, draft->schedule, &equipment, stage->name);
  Units units = {0};
  for (int i = 0; i < fittings.count; i++)
    if (tw_draft_is_unit(draft, fittings.at[i].intrinsic))
      tw_append(draft->arena, &units, fittings.at[i].intrinsic);
  bool takes_any = units.count == 0 && tw_stage_info_reduces(stage);
  for (int i = 0; takes_any && i < equipment.intrinsics.count; i++) {
    const TwIntrinsic *intrinsic = equipment.intrinsics.at[i];
    if (tw_draft_is_unit(draft, intrinsic) &&
        tw_intrinsic_get_stage(intrinsic)->reduction_axes.count > 0)
      tw_append(draft->arena, &units, intrinsic);
  }
  return units;
}

static bool map_with(TwCandidateDraft *draft, TwEquipment equipment, const TwStageInfo *stage,
                     const TwIntrinsic *unit) {
  TwProposal proposal = {draft->arena, .schedule = draft->schedule};
  TwRegion region = {unit, .kernel = tw_schedule_get_kernel(draft->schedule)};
  if (tw_equipment_serves(&equipment, unit)
          ? !tw_propose_mapping(&proposal, &equipment, tw_loop(stage->name, NULL), &region, 1)
          : !tw_proposal_repair(&proposal, stage->name, stage->loops.at[0].name, &region, 1))
    return false;
  if (proposal.gaps) {
    draft->gaps = proposal.gaps;
    return false;
  }
  TwCandidateDraft earlier = *draft;
  tw_draft_adopt(draft, proposal.steps, proposal.schedule);
  if (tw_draft_count_leftover(draft) < tw_draft_count_leftover(&earlier))
    return true;
  tw_draft_rewind(draft, &earlier);
  return false;
}

/* A block may not fit beside what the memories hold already. */
static bool map_onto(TwCandidateDraft *draft, const TwStageInfo *stage, const TwIntrinsic *unit) {
  TwEquipment equipment = equip(draft), modest = equipment;
  modest.sizes = NULL;
  return map_with(draft, equipment, stage, unit) ||
         (equipment.sizes && map_with(draft, modest, stage, unit));
}

static bool offload_stage(TwCandidateDraft *draft, const TwStageInfo *stage) {
  if (stage->is_inlined || stage->loops.count == 0 ||
      g_cancellable_is_cancelled(draft->cancellable) ||
      tw_find_call(draft->arena, draft->schedule, stage->name))
    return false;
  Units units = list_units(draft, stage);
  TwInts options = {0};
  for (int i = 0; i < units.count; i++)
    tw_append(draft->arena, &options, i);
  int first = units.count > 0 ? tw_draft_choose(draft, stage->name, "unit", options) : 0;
  for (int i = 0; i < units.count; i++)
    if (map_onto(draft, stage, units.at[(first + i) % units.count]))
      return true;
  return false;
}

/* Products go first, since they take their epilogues and their borders along. */
TwStrings tw_draft_offload(TwCandidateDraft *draft) {
  TwStages stages = tw_schedule_get_kernel(draft->schedule)->stages;
  TwStrings mapped = {0};
  for (int reduces = 1; reduces >= 0 && tw_draft_has_unit(draft); reduces--)
    for (int i = 0; i < stages.count; i++) {
      const char *name = stages.at[i]->tensor->name;
      if ((stages.at[i]->reduction_axes.count > 0) == reduces &&
          offload_stage(draft, tw_schedule_find_stage(draft->schedule, name)))
        tw_append(draft->arena, &mapped, name);
    }
  return mapped;
}

void tw_draft_finish_device(TwCandidateDraft *draft) {
  if (tw_draft_list_touching(draft).count == 0 || g_cancellable_is_cancelled(draft->cancellable))
    return;
  TwEquipment equipment = equip(draft);
  TwProposal proposal = {draft->arena, .schedule = draft->schedule};
  if (tw_propose_finish(&proposal, &equipment, NULL))
    tw_draft_adopt(draft, proposal.steps, proposal.schedule);
  draft->gaps = proposal.gaps ? proposal.gaps : draft->gaps;
}

/* The other rules know no copies, and would cut the loops that hold the device's work. */
static void vectorize_servants(TwCandidateDraft *draft) {
  TwStageInfos stages = tw_schedule_get_stages(draft->schedule);
  for (const TwStageInfo *stage = stages.at; stage < stages.at + stages.count; stage++)
    if ((stage->kind != TW_STAGE_COMPUTED || tw_strings_contain(draft->spared, stage->name)) &&
        !stage->is_inlined && !tw_find_call(draft->arena, draft->schedule, stage->name))
      tw_draft_follow_recipe(draft, TW_STEP_VECTORIZE, stage->name, TW_ROOT);
}

void tw_draft_use_device(TwCandidateDraft *draft) {
  tw_draft_offload(draft);
  tw_draft_finish_device(draft);
  tw_draft_pipeline(draft);
  draft->spared = tw_draft_list_device_stages(draft);
  if (draft->spared.count > 0 && tw_draft_list_touching(draft).count == 0)
    vectorize_servants(draft);
}
