/* Every step must leave a legal schedule, and a stage must be computed around all of its readers.
 * So on the way in, the last reader moves first; and on the way out, the first producer. For
 * a → b → c, with a dropped on c.y, that is `compute_at b c.y` and then `compute_at a c.y`. */
#include "core/advice/placing.h"

#include "core/ir/attributes.h"
#include "core/lowering/sites.h"

typedef struct {
  TwProposal *proposal;
  TwPlace place;
  TwStrings wanted; /* the stages that were asked for, which go to the place itself */
  TwStrings seen;
} Mover;

int tw_place_find_level(const TwSchedule *schedule, TwPlace place) {
  const TwStageInfo *owner = place.stage ? tw_schedule_find_stage(schedule, place.stage) : NULL;
  for (int i = 0; owner && i < owner->loops.count; i++)
    if (g_strcmp0(owner->loops.at[i].name, place.loop) == 0)
      return i;
  return -1;
}

bool tw_place_is_within(const TwSchedule *schedule, TwPlace place, TwPlace outer) {
  while (outer.loop && place.loop) {
    const TwStageInfo *owner = tw_schedule_find_stage(schedule, place.stage);
    if (g_str_equal(place.stage, outer.stage))
      return tw_place_find_level(schedule, place) >= tw_place_find_level(schedule, outer);
    place = owner->compute_place;
  }
  return !outer.loop;
}

/* At the root, no loop of its reader can cross its place. At the reader's outermost loop, no loop
 * that the reader is moved into is part of its layout. */
static TwPlace find_refuge(const TwSchedule *schedule, const char *pack, const TwStep *step) {
  TwStageInfos stages = tw_schedule_get_stages(schedule);
  for (int i = 0; step->kind->id == TW_STEP_COMPUTE_AT && i < stages.count; i++)
    if (stages.at[i].loops.count > 0 && tw_strings_contain(stages.at[i].reads, pack))
      return tw_loop(stages.at[i].name, stages.at[i].loops.at[0].name);
  return TW_ROOT;
}

bool tw_proposal_add_around_packs(TwProposal *proposal, const TwStep *step) {
  if (tw_proposal_add(proposal, step))
    return true;
  const char *pack = tw_error_get_detail(proposal->refusal, TW_DETAIL_OUTDATED_PACK);
  if (!pack)
    return false;
  TwPlace home = tw_schedule_find_stage(proposal->schedule, pack)->compute_place;
  TwPlace refuge = find_refuge(proposal->schedule, pack, step);
  TwProposal trial = *proposal;
  if (tw_place_equal(home, refuge) || !tw_proposal_try(&trial, TW_STEP_COMPUTE_AT, pack, refuge) ||
      !tw_proposal_add_around_packs(&trial, step))
    return false;
  tw_proposal_try(&trial, TW_STEP_COMPUTE_AT, pack, home);
  *proposal = trial;
  return true;
}

static const TwStageInfo *find(const Mover *mover, const char *name) {
  return name ? tw_schedule_find_stage(mover->proposal->schedule, name) : NULL;
}

static bool is_inside(const Mover *mover, TwPlace place) {
  return tw_place_is_within(mover->proposal->schedule, place, mover->place);
}

static bool reads(const TwStageInfo *reader, const char *name) {
  return reader->kind != TW_STAGE_WRITE_BACK && tw_strings_contain(reader->reads, name);
}

/* Whether it runs by compute_after, and so goes wherever the owner of its place goes. */
static bool is_epilogue(const Mover *mover, const TwStageInfo *stage) {
  const TwSchedule *schedule = mover->proposal->schedule;
  for (int i = tw_schedule_count_steps(schedule) - 1; !stage->is_inlined && i >= 0; i--) {
    const TwStep *step = tw_schedule_get_step(schedule, i);
    TwStepId id = step->kind->id;
    if ((id == TW_STEP_COMPUTE_AT || id == TW_STEP_COMPUTE_AFTER) &&
        g_str_equal(step->words.at[0].text, stage->name))
      return id == TW_STEP_COMPUTE_AFTER;
  }
  return false;
}

static bool is_new(Mover *mover, const char *name) {
  if (tw_strings_contain(mover->seen, name))
    return false;
  tw_append(mover->proposal->arena, &mover->seen, name);
  return true;
}

/* What the stage reads from outside its loops, itself or through the stages that it carries. */
static TwStrings list_sources(const Mover *mover, const TwStageInfo *stage) {
  TwArena *arena = mover->proposal->arena;
  TwStrings carried = {0}, sources = {0};
  tw_append(arena, &carried, stage->name);
  for (int i = 0; i < carried.count; i++) {
    TwStrings names = find(mover, carried.at[i])->reads;
    for (int j = 0; j < names.count; j++) {
      const TwStageInfo *source = find(mover, names.at[j]);
      if (!source || tw_strings_contain(carried, source->name))
        continue;
      bool is_carried = source->is_inlined ||
                        (stage->loops.count > 0 &&
                         tw_place_is_within(mover->proposal->schedule, source->compute_place,
                                            tw_loop(stage->name, stage->loops.at[0].name)));
      tw_append(arena, is_carried ? &carried : &sources, source->name);
    }
  }
  return sources;
}

/* First it takes out the producers that it would leave behind, and a buffer that it would. */
static bool move(Mover *mover, const char *name) {
  TwProposal *proposal = mover->proposal;
  TwStrings sources = list_sources(mover, find(mover, name));
  for (int i = 0; i < sources.count; i++) {
    const TwStageInfo *source = find(mover, sources.at[i]);
    if (!is_epilogue(mover, source) && is_inside(mover, source->compute_place) &&
        !tw_place_equal(source->compute_place, mover->place) && !move(mover, source->name))
      return false;
  }
  const TwStageInfo *stage = find(mover, name);
  if (!stage->is_inlined && !tw_place_equal(stage->store_place, stage->compute_place) &&
      !tw_place_is_within(proposal->schedule, mover->place, stage->store_place))
    tw_proposal_try(proposal, TW_STEP_STORE_AT, name,
                    is_inside(mover, stage->store_place) ? mover->place : TW_ROOT);
  return tw_proposal_add_around_packs(
      proposal, tw_step(proposal->arena, TW_STEP_COMPUTE_AT, name, mover->place));
}

static bool bring(Mover *mover, const char *name) {
  if (g_strcmp0(name, mover->place.stage) == 0 || !find(mover, name) || !is_new(mover, name))
    return true;
  bool is_wanted = tw_strings_contain(mover->wanted, name);
  if (!is_wanted && !find(mover, name)->is_inlined &&
      is_inside(mover, find(mover, name)->compute_place))
    return true;
  TwStageInfos stages = tw_schedule_get_stages(mover->proposal->schedule);
  for (int i = stages.count - 1; i >= 0; i--)
    if (reads(&stages.at[i], name) && !bring(mover, stages.at[i].name))
      return false;
  const TwStageInfo *stage = find(mover, name);
  if (is_wanted ? !stage->is_inlined && tw_place_equal(stage->compute_place, mover->place)
                : stage->is_inlined || is_inside(mover, stage->compute_place))
    return true;
  return !is_wanted && is_epilogue(mover, stage) ? bring(mover, stage->compute_place.stage)
                                                 : move(mover, name);
}

bool tw_propose_placement(TwProposal *proposal, TwStrings stages, TwPlace place) {
  Mover mover = {proposal, place, .wanted = stages};
  for (int i = 0; i < stages.count; i++)
    if (!bring(&mover, stages.at[i]))
      return false;
  return true;
}

TwStrings tw_proposal_list_moved(const TwProposal *proposal, TwPlace place, TwStrings except) {
  TwStrings moved = {0};
  for (int i = proposal->steps.count - 1; i >= 0; i--) {
    const TwStep *step = proposal->steps.at[i];
    const char *name = step->words.at[0].text;
    if (step->kind->id == TW_STEP_COMPUTE_AT && tw_place_equal(step->words.at[1].place, place) &&
        !tw_strings_contain(except, name) && !tw_strings_contain(moved, name))
      tw_append(proposal->arena, &moved, name);
  }
  return moved;
}
