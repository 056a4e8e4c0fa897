/* Draws that take several steps, to reach what single ones seldom would. */
#include "tests/property/chooser.h"

static void propose_window(Chooser *chooser) {
  const TwStageInfo *producer = any_producer(chooser), *stage = chooser->stage;
  int inner = ROLL(stage->loops.count), outer = ROLL(inner + 1) - 1;
  if (!producer)
    return;
  PROPOSE(TW_STEP_COMPUTE_AT, producer->name, get_loop(stage, inner));
  PROPOSE(TW_STEP_STORE_AT, producer->name, outer < 0 ? TW_ROOT : get_loop(stage, outer));
}

/* Vectors along the last spatial loop, which may first be fused with the one before it. */
static void propose_vectors(Chooser *chooser) {
  static const int LANES[] = {4, 4, 8, 8, 8, 16, 16, 32};
  const TwStageInfo *stage = chooser->stage;
  int last = stage->loops.count - 1;
  while (last > 0 && stage->loops.at[last].is_reduction)
    last--;
  TwPlace loop = get_loop(stage, last);
  if (last > 0 && CHANCE(20)) {
    PROPOSE(TW_STEP_FUSE, get_loop(stage, last - 1), loop, FRESH("f", 0));
    loop = tw_loop(stage->name, FRESH("f", 0));
  } else if (last > 0 && CHANCE(15)) {
    PROPOSE(TW_STEP_UNROLL, loop);
    loop = get_loop(stage, last - 1);
  }
  int lanes = TW_PICK(chooser->random, LANES);
  PROPOSE(TW_STEP_SPLIT, loop, lanes, FRESH("o", 0), FRESH("v", 0), any_tail(chooser));
  PROPOSE(TW_STEP_VECTORIZE, tw_loop(stage->name, FRESH("v", 0)));
}

/* Vectors along a reduction, whose lanes are added up at the end. */
static void propose_vector_sum(Chooser *chooser) {
  const TwStageInfo *stage = chooser->stage;
  int index = ROLL(stage->loops.count);
  if (!stage->loops.at[index].is_reduction)
    return;
  PROPOSE(TW_STEP_SPLIT, get_loop(stage, index), 4 << ROLL(4), FRESH("o", 0), FRESH("v", 0),
          TW_TAIL_GUARD);
  PROPOSE(TW_STEP_RFACTOR, tw_loop(stage->name, FRESH("v", 0)), FRESH("F", 0));
  PROPOSE(TW_STEP_VECTORIZE, tw_loop(FRESH("F", 0), FRESH("v", 0)));
}

/* A producer and its own producers, each at a loop of its reader, most often the outermost. As
 * windows, they are stored at one place or at several. */
static void propose_cascade(Chooser *chooser) {
  const TwStageInfo *reader = chooser->stage;
  bool slides = CHANCE(70);
  TwPlace store = CHANCE(60) ? TW_ROOT : get_loop(reader, 0);
  for (int depth = 0; depth < 4 && reader->loops.count > 0; depth++) {
    const TwStageInfo *producer = NULL;
    for (int i = 0; i < reader->reads.count && !producer; i++)
      producer = tw_schedule_find_stage(chooser->schedule, reader->reads.at[i]);
    if (!producer || producer->is_inlined)
      return;
    PROPOSE(TW_STEP_COMPUTE_AT, producer->name,
            CHANCE(60) ? get_loop(reader, MIN(depth == 0 && store.loop, reader->loops.count - 1))
                       : any_loop_of(chooser, reader));
    if (slides)
      PROPOSE(TW_STEP_STORE_AT, producer->name, CHANCE(20) ? TW_ROOT : store);
    reader = producer;
  }
}

static void propose_inlined_chain(Chooser *chooser) {
  TwStageInfos stages = tw_schedule_get_stages(chooser->schedule);
  TwStages defined = tw_schedule_get_kernel(chooser->schedule)->stages;
  for (int i = 0; i < defined.count; i++)
    if (!stages.at[i].is_inlined && stages.at[i].tensor->kind != TW_TENSOR_OUTPUT &&
        defined.at[i]->reduction_axes.count == 0)
      PROPOSE(TW_STEP_INLINE, stages.at[i].name);
}

/* A pack that is moved, perhaps after a step on its own loops or on those of its reader. */
static void propose_moved_pack(Chooser *chooser) {
  const TwStageInfo *stage = chooser->stage;
  for (int i = 0; i < stage->reads.count; i++) {
    const TwStageInfo *pack = tw_schedule_find_stage(chooser->schedule, stage->reads.at[i]);
    if (pack && pack->kind == TW_STAGE_PACK) {
      PROPOSE(TW_STEP_COMPUTE_AT, pack->name, CHANCE(30) ? TW_ROOT : any_loop(chooser));
      return;
    }
  }
  const char *read = any_read(chooser);
  if (!read)
    return;
  PROPOSE(TW_STEP_PACK, read, any_place(chooser), FRESH("T", 0));
  PROPOSE(TW_STEP_COMPUTE_AT, FRESH("T", 0), CHANCE(30) ? TW_ROOT : any_loop(chooser));
}

/* A copy of a copy, or of a stage that is inlined. */
static void propose_second_copy(Chooser *chooser) {
  const TwStageInfo *stage = chooser->stage;
  const char *read = any_read(chooser);
  if (!read)
    return;
  int inner = ROLL(stage->loops.count), outer = ROLL(inner + 2) - 1;
  const char *first = read;
  if (tw_schedule_find_stage(chooser->schedule, read) && CHANCE(50)) {
    PROPOSE(TW_STEP_INLINE, read);
  } else {
    first = FRESH("T", 0);
    TwPlace place = outer < 0 ? stage->compute_place : get_loop(stage, outer);
    if (CHANCE(25))
      PROPOSE(TW_STEP_CACHE_READ, read, place, first);
    else
      PROPOSE(TW_STEP_PACK, read, place, first, NULL, stage->name, 1);
  }
  TwStepId second = CHANCE(50) ? TW_STEP_PACK : TW_STEP_CACHE_READ;
  PROPOSE(second, first, get_loop(stage, inner), FRESH("T", 1));
}

static void propose_padded_tile(Chooser *chooser) {
  const TwStageInfo *stage = chooser->stage;
  int index = ROLL(stage->loops.count);
  PROPOSE(TW_STEP_SPLIT, get_loop(stage, index), any_factor(chooser), FRESH("o", 0), FRESH("i", 0),
          TW_TAIL_PAD);
  for (int i = -1; i < stage->reads.count; i++) {
    int level = ROLL(index + 1);
    TwPlace place =
        level < index && CHANCE(50) ? get_loop(stage, level) : tw_loop(stage->name, FRESH("o", 0));
    TwStepId copy = i < 0 ? TW_STEP_CACHE_WRITE : CHANCE(30) ? TW_STEP_PACK : TW_STEP_CACHE_READ;
    PROPOSE(copy, i < 0 ? stage->name : stage->reads.at[i], place, FRESH("T", i + 2));
  }
}

/* A reduction loop outside a spatial tile that has a cache. */
static void propose_accumulator(Chooser *chooser) {
  const TwStageInfo *stage = chooser->stage;
  int last = stage->loops.count - 1, index = ROLL(stage->loops.count);
  if (!stage->loops.at[last].is_reduction || stage->loops.at[index].is_reduction)
    return;
  for (int i = 0; i < 2; i++) {
    int factor = any_factor(chooser);
    PROPOSE(TW_STEP_SPLIT, get_loop(stage, i ? last : index), factor, FRESH("o", i), FRESH("i", i),
            any_tail(chooser));
  }
  const char *names[] = {FRESH("o", 1), FRESH("o", 0), FRESH("i", 1), FRESH("i", 0)};
  TwStrings order = {.at = names, .count = G_N_ELEMENTS(names)};
  PROPOSE(TW_STEP_REORDER, stage->name, order);
  PROPOSE(TW_STEP_CACHE_WRITE, stage->name, tw_loop(stage->name, FRESH("o", 0)), FRESH("W", 3));
}

/* At the place of a copy that there is, or with a new one. That may slide, or have its source
 * computed in the same loop. */
static void propose_pipeline(Chooser *chooser) {
  const TwStageInfo *stage = chooser->stage;
  TwPlace loop = stage->compute_place;
  if (!loop.loop || (stage->kind != TW_STAGE_CACHE_READ && stage->kind != TW_STAGE_PACK)) {
    const char *read = any_read(chooser);
    loop = any_loop(chooser);
    if (!read)
      return;
    if (tw_schedule_find_stage(chooser->schedule, read) && CHANCE(25))
      PROPOSE(TW_STEP_COMPUTE_AT, read, loop);
    TwStepId copy = CHANCE(30) ? TW_STEP_PACK : TW_STEP_CACHE_READ;
    PROPOSE(copy, read, loop, FRESH("T", 0));
    if (CHANCE(20))
      PROPOSE(TW_STEP_STORE_AT, FRESH("T", 0), stage->compute_place);
  }
  PROPOSE(TW_STEP_PIPELINE, loop, 2 + ROLL(3));
}

void tw_propose_combination(Chooser *chooser) {
  static const Proposer PROPOSERS[] = {
      {propose_window, 8},     {propose_padded_tile, 3}, {propose_accumulator, 5},
      {propose_moved_pack, 4}, {propose_second_copy, 6}, {propose_vectors, 20},
      {propose_vector_sum, 8}, {propose_cascade, 14},    {propose_inlined_chain, 4},
      {propose_pipeline, 7},
  };
  propose_any(chooser, PROPOSERS, G_N_ELEMENTS(PROPOSERS));
}
