/* These kernels have what no accelerator's has: recurrences, scatters, gathers, bounds from data
 * and outputs in place. */
#include "tests/property/mapper.h"
#include "tests/property/random-case.h"
#include "tests/property/random-steps.h"

static void queue_copy(Mapper *mapper, const TwStageInfo *stage) {
  const char *type = tw_type_name(stage->tensor->type), *name = stage->name;
  const char *loop = stage->loops.at[stage->loops.count - 1].name;
  tw_mapper_try_safely(
      mapper, CHANCE(75) ? TEXT("tensorize %s.%s with row_%s", name, loop, type)
                         : TEXT("split %s.%s 3 -> blocks block\ntensorize %s.block with block_%s",
                                name, loop, name, type));
  TwPlace place = stage->compute_place;
  if (place.loop && CHANCE(60))
    tw_mapper_try_safely(mapper,
                         TEXT("pipeline %s.%s depth=%d", place.stage, place.loop, 2 + ROLL(2)));
}

static void add_cache(Mapper *mapper, const TwStageInfo *stage) {
  if (stage->is_inlined || stage->loops.count == 0 || stage->reads.count == 0)
    return;
  const char *loop = TW_PICK_FROM(mapper->random, stage->loops).name;
  const char *read = TW_PICK_FROM(mapper->random, stage->reads);
  const TwStageInfo *source = tw_schedule_find_stage(mapper->schedule, read);
  const char *type = tw_type_name(source ? source->tensor->type : mapper->draft.usual_type);
  int kind = ROLL(10), number = mapper->draft.steps.count;
  tw_mapper_try_safely(
      mapper, kind < 5 ? TEXT("cache_read %s at %s.%s -> In%d", read, stage->name, loop, number)
              : kind < 8
                  ? TEXT("cache_write %s at %s.%s -> Out%d", stage->name, stage->name, loop, number)
              : kind < 9 ? TEXT("replace_load %s with element_%s", read, type)
                         : TEXT("replace_store %s with element_%s", stage->name,
                                tw_type_name(stage->tensor->type)));
}

bool tw_map_any_kernel(Mapper *mapper) {
  static const TwType TYPES[] = {TW_U8, TW_I8, TW_I32, TW_I64, TW_F32, TW_F64};
  TwDraft draft = tw_random_case(mapper->arena, mapper->hardware->seed, 0).draft;
  TwStrings steps = draft.steps;
  draft.steps = (TwStrings){0};
  draft.condition = NULL;
  draft.prelude = TEXT("%s%s%s", mapper->draft.prelude, draft.prelude,
                       tw_hardware_write_movers(mapper->arena, mapper->hardware, draft.usual_type));
  for (size_t i = 0; i < G_N_ELEMENTS(TYPES); i++)
    if (TYPES[i] != draft.usual_type)
      draft.prelude = TEXT("%s%s", draft.prelude,
                           tw_hardware_write_movers(mapper->arena, mapper->hardware, TYPES[i]));
  g_autoptr(GError) error = NULL;
  if (!(mapper->schedule = tw_mapper_build(mapper->arena, &draft, &error))) {
    g_assert_error(error, TW_ERROR, TW_ERROR_LIMIT);
    return false;
  }
  mapper->draft = draft;
  for (int i = 0; i < steps.count; i++)
    tw_mapper_try(mapper, steps.at[i]);
  for (int i = ROLL(10); i > 0; i--)
    tw_mapper_try_safely(mapper, tw_random_step(mapper->arena, mapper->random, mapper->schedule));
  for (int i = 0; i < 4; i++) {
    TwStageInfos stages = tw_schedule_get_stages(mapper->schedule);
    add_cache(mapper, &TW_PICK_FROM(mapper->random, stages));
  }
  TwStageInfos stages = tw_schedule_get_stages(mapper->schedule);
  for (int i = 0; i < stages.count; i++)
    if (stages.at[i].kind != TW_STAGE_COMPUTED && stages.at[i].loops.count > 0)
      queue_copy(mapper, &stages.at[i]);
  return true;
}
