#include "tests/property/random-steps.h"

#include "core/ir/walk.h"
#include "tests/property/dice.h"

typedef struct {
  TwArena *arena;
  GRand *random;
  const TwSchedule *schedule;
  const TwStageInfo *stage; /* it is not inlined, and has loops */
  int number;               /* of the step, for fresh names */
  TwSteps steps;            /* proposed so far */
} Chooser;

#define TEXT(...) tw_arena_printf(chooser->arena, __VA_ARGS__)
#define ROLL(count) tw_roll(chooser->random, count)
#define CHANCE(percent) tw_chance(chooser->random, percent)
#define FRESH(stem, offset) TEXT("%s%d", stem, chooser->number + (offset))
#define PROPOSE(...)                                                                               \
  tw_append(chooser->arena, &chooser->steps, tw_step(chooser->arena, __VA_ARGS__))

static TwPlace get_loop(const TwStageInfo *stage, int index) {
  return tw_loop(stage->name, stage->loops.at[index].name);
}

static TwPlace any_loop_of(const Chooser *chooser, const TwStageInfo *stage) {
  return get_loop(stage, ROLL(stage->loops.count));
}

static TwPlace any_loop(const Chooser *chooser) {
  return any_loop_of(chooser, chooser->stage);
}

static TwPlace any_place(const Chooser *chooser) {
  return CHANCE(8) ? TW_ROOT : any_loop(chooser);
}

static const char *any_read(const Chooser *chooser) {
  return chooser->stage->reads.count ? TW_PICK_FROM(chooser->random, chooser->stage->reads) : NULL;
}

/* A stage that the chosen one reads, directly or not. */
static const TwStageInfo *any_producer(const Chooser *chooser) {
  const TwStageInfo *reader = chooser->stage, *producer = NULL;
  for (int tries = 0; tries < 4 && reader->reads.count > 0; tries++) {
    const TwStageInfo *read =
        tw_schedule_find_stage(chooser->schedule, TW_PICK_FROM(chooser->random, reader->reads));
    if (!read)
      continue;
    reader = producer = read;
    if (!read->is_inlined && CHANCE(75))
      break;
  }
  return producer;
}

static int any_factor(const Chooser *chooser) {
  static const int FACTORS[] = {1, 2, 2, 3, 3, 4, 4, 4, 5, 8, 8, 16};
  return TW_PICK(chooser->random, FACTORS);
}

static TwTail any_tail(const Chooser *chooser) {
  static const TwTail TAILS[] = {TW_TAIL_GUARD, TW_TAIL_GUARD, TW_TAIL_GUARD, TW_TAIL_GUARD,
                                 TW_TAIL_PEEL,  TW_TAIL_SHIFT, TW_TAIL_PAD};
  return TW_PICK(chooser->random, TAILS);
}

static void propose_split(Chooser *chooser) {
  TwPlace loop = any_loop(chooser);
  bool is_by_parts = CHANCE(15);
  int count = is_by_parts ? 1 + ROLL(4) : any_factor(chooser);
  TwTail tail = any_tail(chooser);
  if (is_by_parts)
    PROPOSE(TW_STEP_SPLIT, loop, tw_parts(count), FRESH("o", 0), FRESH("i", 0), tail);
  else
    PROPOSE(TW_STEP_SPLIT, loop, count, FRESH("o", 0), FRESH("i", 0), tail);
}

/* The index of a loop with another inside it, or -1. */
static int any_outer_loop(const Chooser *chooser) {
  return chooser->stage->loops.count < 2 ? -1 : ROLL(chooser->stage->loops.count - 1);
}

static void propose_tile(Chooser *chooser) {
  int outer = any_outer_loop(chooser), height = any_factor(chooser);
  if (outer >= 0)
    PROPOSE(TW_STEP_TILE, get_loop(chooser->stage, outer), get_loop(chooser->stage, outer + 1),
            height, any_factor(chooser), FRESH("a", 0), FRESH("b", 0), FRESH("c", 0),
            FRESH("e", 0));
}

static void propose_fuse(Chooser *chooser) {
  int outer = any_outer_loop(chooser);
  if (outer >= 0)
    PROPOSE(TW_STEP_FUSE, get_loop(chooser->stage, outer), get_loop(chooser->stage, outer + 1),
            FRESH("f", 0));
}

static TwStrings shuffle(const Chooser *chooser, TwStrings names, int count) {
  TwStrings shuffled = {0};
  for (int i = 0; i < count; i++) {
    int drawn = i + ROLL(names.count - i);
    tw_append(chooser->arena, &shuffled, names.at[drawn]);
    names.at[drawn] = names.at[i];
  }
  return shuffled;
}

static void propose_reorder(Chooser *chooser) {
  TwStrings names = {0};
  for (int i = 0; i < chooser->stage->loops.count; i++)
    tw_append(chooser->arena, &names, chooser->stage->loops.at[i].name);
  if (names.count >= 2)
    PROPOSE(TW_STEP_REORDER, chooser->stage->name,
            shuffle(chooser, names, 2 + ROLL(names.count - 1)));
}

static void propose_reorder_storage(Chooser *chooser) {
  static const char *const AXES[] = {"i", "j", "l"};
  int rank = chooser->stage->tensor->shape.count;
  if (rank < 2 || rank > 3)
    return;
  TwStrings names = {0};
  for (int i = 0; i < rank; i++)
    tw_append(chooser->arena, &names,
              chooser->stage->kind == TW_STAGE_CACHE_READ ? TEXT("d%d", i) : AXES[i]);
  PROPOSE(TW_STEP_REORDER_STORAGE, chooser->stage->name, shuffle(chooser, names, rank));
}

static void propose_vectorize(Chooser *chooser) {
  int index = chooser->stage->loops.count - 1;
  while (index > 0 && chooser->stage->loops.at[index].is_reduction)
    index--;
  PROPOSE(TW_STEP_VECTORIZE, CHANCE(75) ? get_loop(chooser->stage, index) : any_loop(chooser));
}

/* Few, because they multiply the C compiler's work. */
static void propose_unroll(Chooser *chooser) {
  TwStmts loops =
      tw_stmt_list(chooser->arena, tw_schedule_get_nest(chooser->schedule)->body, TW_STMT_FOR);
  int64_t copies = 1;
  for (int i = 0; i < loops.count && copies <= 4; i++)
    if (loops.at[i]->loop.mark == TW_LOOP_UNROLLED && loops.at[i]->origin.role != TW_ROLE_INIT)
      copies *= loops.at[i]->loop.bound;
  if (copies <= 4)
    PROPOSE(TW_STEP_UNROLL, any_loop(chooser));
}

static void propose_parallel(Chooser *chooser) {
  PROPOSE(TW_STEP_PARALLEL, any_loop(chooser));
}

static void propose_inline(Chooser *chooser) {
  PROPOSE(TW_STEP_INLINE, chooser->stage->name);
}

static void propose_compute_at(Chooser *chooser) {
  const TwStageInfo *producer = any_producer(chooser);
  if (producer)
    PROPOSE(TW_STEP_COMPUTE_AT, producer->name, any_place(chooser));
}

static void propose_store_at(Chooser *chooser) {
  TwPlace place = chooser->stage->compute_place;
  if (!place.loop)
    return;
  const TwStageInfo *host = tw_schedule_find_stage(chooser->schedule, place.stage);
  PROPOSE(TW_STEP_STORE_AT, chooser->stage->name,
          CHANCE(30) ? TW_ROOT : any_loop_of(chooser, host));
}

static void propose_compute_with(Chooser *chooser) {
  TwStageInfos stages = tw_schedule_get_stages(chooser->schedule);
  const TwStageInfo *other = &TW_PICK_FROM(chooser->random, stages);
  if (other == chooser->stage || other->is_inlined || other->loops.count == 0)
    return;
  int depth = ROLL(MIN(other->loops.count, chooser->stage->loops.count));
  PROPOSE(TW_STEP_COMPUTE_WITH, get_loop(chooser->stage, depth), get_loop(other, depth));
}

static void propose_compute_after(Chooser *chooser) {
  const TwStageInfo *producer = any_producer(chooser);
  if (producer && producer->loops.count > 0)
    PROPOSE(TW_STEP_COMPUTE_AFTER, chooser->stage->name, any_loop_of(chooser, producer));
}

static void propose_cache_write(Chooser *chooser) {
  PROPOSE(TW_STEP_CACHE_WRITE, chooser->stage->name, any_place(chooser), FRESH("W", 0));
}

static void propose_cache_read(Chooser *chooser) {
  const char *read = any_read(chooser);
  if (read)
    PROPOSE(TW_STEP_CACHE_READ, read, any_place(chooser), FRESH("R", 0));
}

static void propose_pack(Chooser *chooser) {
  const char *read = any_read(chooser);
  if (!read)
    return;
  PROPOSE(TW_STEP_PACK, read, any_place(chooser), FRESH("P", 0));
  const TwStep **pack = &chooser->steps.at[chooser->steps.count - 1];
  if (CHANCE(30))
    *pack = tw_step_with_option(chooser->arena, *pack, "reader", chooser->stage->name);
  if (CHANCE(50))
    *pack = tw_step_with_option(chooser->arena, *pack, "read", CHANCE(60) ? 1 : 2);
}

static void propose_rfactor(Chooser *chooser) {
  int index = ROLL(chooser->stage->loops.count);
  if (chooser->stage->loops.at[index].is_reduction)
    PROPOSE(TW_STEP_RFACTOR, get_loop(chooser->stage, index), FRESH("F", 0));
}

static void propose_prefetch(Chooser *chooser) {
  const char *read = any_read(chooser);
  TwPlace loop = any_loop(chooser);
  if (read)
    PROPOSE(TW_STEP_PREFETCH, read, loop, 1 + ROLL(3));
}

static void propose_specialize(Chooser *chooser) {
  TwVars sizes = tw_schedule_get_kernel(chooser->schedule)->sizes;
  /* It would change the signature, which versions share. */
  if (sizes.count == 0 || tw_schedule_get_kernel(chooser->schedule)->condition)
    return;
  const TwVar *size = TW_PICK_FROM(chooser->random, sizes);
  const TwStep *pass = tw_step(chooser->arena, TW_STEP_PASS, "specialize");
  pass = tw_step_with_option(chooser->arena, pass, size->name, TEXT("%d", ROLL(14)));
  tw_append(chooser->arena, &chooser->steps, pass);
}

/* The rest take several steps to reach what single ones seldom would. */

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

const char *tw_random_step_intrinsics(TwArena *arena, TwType type) {
  const char *name = tw_type_name(type);
  return tw_arena_printf(
      arena,
      "intrinsic bus_%s(p: %s[]) -> v {\n  v[] = p[]\n"
      "  impl generic { body \"\"\"v_base[v_offset] = p_base[p_offset];\"\"\" }\n}\n"
      "intrinsic move_%s(a: %s[n]) -> b {\n  b[i < n] = a[i]\n"
      "  impl generic { body \"\"\"for (int64_t i = 0; i < n; i++) b[i] = a[i];\"\"\" }\n}\n",
      name, name, name, name);
}

/* One of those above, for the type of the chosen stage; or NULL. */
static const char *find_intrinsic(const Chooser *chooser, const char *stem) {
  const char *name = TEXT("%s_%s", stem, tw_type_name(chooser->stage->tensor->type));
  return tw_program_find_intrinsic(tw_schedule_get_program(chooser->schedule), name, NULL) ? name
                                                                                           : NULL;
}

static void propose_call(Chooser *chooser) {
  const TwStageInfo *stage = chooser->stage;
  if (stage->kind != TW_STAGE_COMPUTED && CHANCE(75)) {
    TwPlace loop = get_loop(stage, stage->loops.count - 1);
    if (stage->loops.count > 1 && CHANCE(50)) {
      PROPOSE(TW_STEP_FUSE, get_loop(stage, stage->loops.count - 2), loop, FRESH("f", 0));
      PROPOSE(TW_STEP_SPLIT, tw_loop(stage->name, FRESH("f", 0)), any_factor(chooser),
              FRESH("o", 1), FRESH("i", 1), any_tail(chooser));
      loop = tw_loop(stage->name, FRESH("i", 1));
    }
    PROPOSE(TW_STEP_TENSORIZE, loop, find_intrinsic(chooser, "move"));
    return;
  }
  const char *read = CHANCE(50) ? any_read(chooser) : NULL;
  PROPOSE(read ? TW_STEP_REPLACE_LOAD : TW_STEP_REPLACE_STORE, read ? read : stage->name,
          find_intrinsic(chooser, "bus"));
}

/* The weights make up for how often each kind is refused. */
static const struct {
  void (*propose)(Chooser *chooser);
  int weight;
} PROPOSERS[] = {
    {propose_split, 12},        {propose_tile, 3},          {propose_fuse, 5},
    {propose_reorder, 8},       {propose_vectorize, 9},     {propose_unroll, 4},
    {propose_parallel, 3},      {propose_inline, 8},        {propose_compute_at, 16},
    {propose_store_at, 14},     {propose_compute_with, 20}, {propose_compute_after, 20},
    {propose_cache_write, 4},   {propose_cache_read, 3},    {propose_pack, 4},
    {propose_rfactor, 8},       {propose_prefetch, 1},      {propose_reorder_storage, 3},
    {propose_specialize, 1},    {propose_window, 8},        {propose_padded_tile, 3},
    {propose_accumulator, 5},   {propose_moved_pack, 4},    {propose_second_copy, 6},
    {propose_vectors, 20},      {propose_vector_sum, 8},    {propose_cascade, 14},
    {propose_inlined_chain, 4},
};

static void propose_any(Chooser *chooser) {
  int total = 0;
  for (size_t i = 0; i < G_N_ELEMENTS(PROPOSERS); i++)
    total += PROPOSERS[i].weight;
  int kind = 0;
  for (int drawn = ROLL(total); drawn >= PROPOSERS[kind].weight; kind++)
    drawn -= PROPOSERS[kind].weight;
  PROPOSERS[kind].propose(chooser);
}

const char *tw_random_step(TwArena *arena, GRand *random, const TwSchedule *schedule) {
  TwStageInfos stages = tw_schedule_get_stages(schedule);
  int own_stages = tw_schedule_get_kernel(schedule)->stages.count;
  int index = tw_roll(random, tw_chance(random, 50) ? own_stages : stages.count);
  Chooser chooser = {arena, random, schedule, &stages.at[index],
                     .number = tw_schedule_count_steps(schedule) + 1};
  if (chooser.stage->is_inlined || chooser.stage->loops.count == 0)
    return NULL;
  if (find_intrinsic(&chooser, "move") &&
      tw_chance(random, chooser.stage->kind == TW_STAGE_COMPUTED ? 2 : 10))
    propose_call(&chooser);
  else
    propose_any(&chooser);
  return chooser.steps.count > 0 ? tw_steps_format(arena, chooser.steps) : NULL;
}

const char *tw_random_placement(TwArena *arena, GRand *random, const TwSchedule *schedule) {
  TwStageInfos stages = tw_schedule_get_stages(schedule);
  Chooser *chooser =
      &(Chooser){arena, random, schedule, &TW_PICK_FROM(random, stages), .number = 1};
  const char *read = chooser->stage->loops.count > 0 ? any_read(chooser) : NULL;
  if (!read)
    return NULL;
  TwPlace place = any_loop(chooser);
  if (CHANCE(30)) {
    PROPOSE(TW_STEP_SPLIT, place, any_factor(chooser), "o", "t", TW_TAIL_GUARD);
    place.loop = "o";
  }
  if (tw_schedule_find_stage(schedule, read) && CHANCE(60))
    PROPOSE(TW_STEP_COMPUTE_AT, read, place);
  else
    PROPOSE(TW_STEP_CACHE_READ, read, place, "R");
  return tw_steps_format(arena, chooser->steps);
}
