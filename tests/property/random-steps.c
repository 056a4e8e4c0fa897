#include "tests/property/random-steps.h"

#include "core/ir/walk.h"
#include "tests/property/dice.h"

typedef struct {
  TwArena *arena;
  GRand *random;
  const TwSchedule *schedule;
  const TwStageInfo *stage; /* it is not inlined, and has loops */
  int number;               /* of the step, for fresh names */
} Chooser;

#define TEXT(...) tw_arena_printf(chooser->arena, __VA_ARGS__)
#define ROLL(count) tw_roll(chooser->random, count)
#define CHANCE(percent) tw_chance(chooser->random, percent)

static const char *name_loop(const Chooser *chooser, const TwStageInfo *stage, int index) {
  return TEXT("%s.%s", stage->name, stage->loops.at[index].name);
}

static const char *any_loop(const Chooser *chooser) {
  return name_loop(chooser, chooser->stage, ROLL(chooser->stage->loops.count));
}

static const char *any_place(const Chooser *chooser) {
  return CHANCE(8) ? "root" : any_loop(chooser);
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

static const char *any_tail(const Chooser *chooser) {
  static const char *const TAILS[] = {
      "", "", "", " tail=guard", " tail=peel", " tail=shift", " tail=pad"};
  return TW_PICK(chooser->random, TAILS);
}

static const char *propose_split(const Chooser *chooser) {
  const char *loop = any_loop(chooser);
  const char *amount = CHANCE(15) ? TEXT("parts=%d", 1 + ROLL(4)) : TEXT("%d", any_factor(chooser));
  return TEXT("split %s %s -> o%d i%d%s", loop, amount, chooser->number, chooser->number,
              any_tail(chooser));
}

static const char *any_adjacent_loops(const Chooser *chooser) {
  const TwStageInfo *stage = chooser->stage;
  if (stage->loops.count < 2)
    return NULL;
  int outer = ROLL(stage->loops.count - 1);
  return TEXT("%s %s", name_loop(chooser, stage, outer), name_loop(chooser, stage, outer + 1));
}

static const char *propose_tile(const Chooser *chooser) {
  const char *loops = any_adjacent_loops(chooser);
  int number = chooser->number, height = any_factor(chooser);
  return loops ? TEXT("tile %s %d %d -> a%d b%d c%d e%d", loops, height, any_factor(chooser),
                      number, number, number, number)
               : NULL;
}

static const char *propose_fuse(const Chooser *chooser) {
  const char *loops = any_adjacent_loops(chooser);
  return loops ? TEXT("fuse %s -> f%d", loops, chooser->number) : NULL;
}

static const char *shuffle(const Chooser *chooser, TwStrings names, int count) {
  const char *text = "";
  for (int i = 0; i < count; i++) {
    int drawn = i + ROLL(names.count - i);
    text = TEXT("%s %s", text, names.at[drawn]);
    names.at[drawn] = names.at[i];
  }
  return text;
}

static const char *propose_reorder(const Chooser *chooser) {
  TwStrings names = {0};
  for (int i = 0; i < chooser->stage->loops.count; i++)
    tw_append(chooser->arena, &names, chooser->stage->loops.at[i].name);
  if (names.count < 2)
    return NULL;
  int count = 2 + ROLL(names.count - 1);
  return TEXT("reorder %s%s", chooser->stage->name, shuffle(chooser, names, count));
}

static const char *propose_reorder_storage(const Chooser *chooser) {
  static const char *const AXES[] = {"i", "j", "l"};
  int rank = chooser->stage->tensor->shape.count;
  if (rank < 2 || rank > 3)
    return NULL;
  TwStrings names = {0};
  for (int i = 0; i < rank; i++)
    tw_append(chooser->arena, &names,
              chooser->stage->kind == TW_STAGE_CACHE_READ ? TEXT("d%d", i) : AXES[i]);
  return TEXT("reorder_storage %s%s", chooser->stage->name, shuffle(chooser, names, rank));
}

static const char *propose_vectorize(const Chooser *chooser) {
  int index = chooser->stage->loops.count - 1;
  while (index > 0 && chooser->stage->loops.at[index].is_reduction)
    index--;
  return TEXT("vectorize %s",
              CHANCE(75) ? name_loop(chooser, chooser->stage, index) : any_loop(chooser));
}

/* Few, because they multiply the C compiler's work. */
static const char *propose_unroll(const Chooser *chooser) {
  TwStmts loops =
      tw_stmt_list(chooser->arena, tw_schedule_get_nest(chooser->schedule)->body, TW_STMT_FOR);
  int64_t copies = 1;
  for (int i = 0; i < loops.count && copies <= 4; i++)
    if (loops.at[i]->loop.mark == TW_LOOP_UNROLLED && loops.at[i]->origin.role != TW_ROLE_INIT)
      copies *= loops.at[i]->loop.bound;
  return copies <= 4 ? TEXT("unroll %s", any_loop(chooser)) : NULL;
}

static const char *propose_parallel(const Chooser *chooser) {
  return TEXT("parallel %s", any_loop(chooser));
}

static const char *propose_inline(const Chooser *chooser) {
  return TEXT("inline %s", chooser->stage->name);
}

static const char *propose_compute_at(const Chooser *chooser) {
  const TwStageInfo *producer = any_producer(chooser);
  return producer ? TEXT("compute_at %s %s", producer->name, any_place(chooser)) : NULL;
}

static const char *propose_store_at(const Chooser *chooser) {
  const char *place = chooser->stage->compute_place, *dot = strchr(place, '.');
  if (!dot)
    return NULL;
  Chooser host = *chooser;
  host.stage = tw_schedule_find_stage(chooser->schedule, TEXT("%.*s", (int)(dot - place), place));
  return TEXT("store_at %s %s", chooser->stage->name, CHANCE(30) ? "root" : any_loop(&host));
}

static const char *propose_compute_with(const Chooser *chooser) {
  TwStageInfos stages = tw_schedule_get_stages(chooser->schedule);
  const TwStageInfo *other = &TW_PICK_FROM(chooser->random, stages);
  if (other == chooser->stage || other->is_inlined || other->loops.count == 0)
    return NULL;
  int depth = ROLL(MIN(other->loops.count, chooser->stage->loops.count));
  return TEXT("compute_with %s %s", name_loop(chooser, chooser->stage, depth),
              name_loop(chooser, other, depth));
}

static const char *propose_compute_after(const Chooser *chooser) {
  Chooser producer = *chooser;
  producer.stage = any_producer(chooser);
  if (!producer.stage || producer.stage->loops.count == 0)
    return NULL;
  return TEXT("compute_after %s %s", chooser->stage->name, any_loop(&producer));
}

static const char *propose_cache_write(const Chooser *chooser) {
  return TEXT("cache_write %s at %s -> W%d", chooser->stage->name, any_place(chooser),
              chooser->number);
}

static const char *propose_cache_read(const Chooser *chooser) {
  const char *read = any_read(chooser);
  return read ? TEXT("cache_read %s at %s -> R%d", read, any_place(chooser), chooser->number)
              : NULL;
}

static const char *propose_pack(const Chooser *chooser) {
  const char *read = any_read(chooser);
  return read ? TEXT("pack %s at %s -> P%d", read, any_place(chooser), chooser->number) : NULL;
}

static const char *propose_rfactor(const Chooser *chooser) {
  int index = ROLL(chooser->stage->loops.count);
  if (!chooser->stage->loops.at[index].is_reduction)
    return NULL;
  return TEXT("rfactor %s -> F%d", name_loop(chooser, chooser->stage, index), chooser->number);
}

static const char *propose_prefetch(const Chooser *chooser) {
  const char *read = any_read(chooser), *loop = any_loop(chooser);
  return read ? TEXT("prefetch %s at %s distance=%d", read, loop, 1 + ROLL(3)) : NULL;
}

static const char *propose_specialize(const Chooser *chooser) {
  TwVars sizes = tw_schedule_get_kernel(chooser->schedule)->sizes;
  const TwVar *size = sizes.count ? TW_PICK_FROM(chooser->random, sizes) : NULL;
  return size ? TEXT("pass specialize %s=%d", size->name, ROLL(14)) : NULL;
}

/* The rest take several steps to reach what single ones seldom would. */

static const char *propose_window(const Chooser *chooser) {
  const TwStageInfo *producer = any_producer(chooser), *stage = chooser->stage;
  int inner = ROLL(stage->loops.count), outer = ROLL(inner + 1) - 1;
  return producer ? TEXT("compute_at %s %s\nstore_at %s %s", producer->name,
                         name_loop(chooser, stage, inner), producer->name,
                         outer < 0 ? "root" : name_loop(chooser, stage, outer))
                  : NULL;
}

static const char *propose_padded_tile(const Chooser *chooser) {
  const TwStageInfo *stage = chooser->stage;
  int number = chooser->number, index = ROLL(stage->loops.count);
  const char *steps = TEXT("split %s %d -> o%d i%d tail=pad", name_loop(chooser, stage, index),
                           any_factor(chooser), number, number);
  for (int i = -1; i < stage->reads.count; i++) {
    int level = ROLL(index + 1);
    const char *place = level < index && CHANCE(50) ? name_loop(chooser, stage, level)
                                                    : TEXT("%s.o%d", stage->name, number);
    const char *copy = i < 0 ? "cache_write" : CHANCE(30) ? "pack" : "cache_read";
    steps = TEXT("%s\n%s %s at %s -> T%d", steps, copy, i < 0 ? stage->name : stage->reads.at[i],
                 place, number + i + 2);
  }
  return steps;
}

/* A reduction loop outside a spatial tile that has a cache. */
static const char *propose_accumulator(const Chooser *chooser) {
  const TwStageInfo *stage = chooser->stage;
  int number = chooser->number, last = stage->loops.count - 1, index = ROLL(stage->loops.count);
  if (!stage->loops.at[last].is_reduction || stage->loops.at[index].is_reduction)
    return NULL;
  const char *steps = "";
  for (int i = 0; i < 2; i++) {
    int factor = any_factor(chooser);
    steps = TEXT("%ssplit %s %d -> o%d i%d%s\n", steps, name_loop(chooser, stage, i ? last : index),
                 factor, number + i, number + i, any_tail(chooser));
  }
  return TEXT("%sreorder %s o%d o%d i%d i%d\ncache_write %s at %s.o%d -> W%d", steps, stage->name,
              number + 1, number, number + 1, number, stage->name, stage->name, number, number + 3);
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

static const char *propose_call(const Chooser *chooser) {
  const TwStageInfo *stage = chooser->stage;
  if (stage->kind != TW_STAGE_COMPUTED && CHANCE(75))
    return TEXT("tensorize %s with %s", name_loop(chooser, stage, stage->loops.count - 1),
                find_intrinsic(chooser, "move"));
  const char *read = CHANCE(50) ? any_read(chooser) : NULL, *bus = find_intrinsic(chooser, "bus");
  return read ? TEXT("replace_load %s with %s", read, bus)
              : TEXT("replace_store %s with %s", stage->name, bus);
}

/* The weights make up for how often each kind is refused. */
static const struct {
  const char *(*propose)(const Chooser *chooser);
  int weight;
} PROPOSERS[] = {
    {propose_split, 12},      {propose_tile, 3},          {propose_fuse, 5},
    {propose_reorder, 8},     {propose_vectorize, 9},     {propose_unroll, 4},
    {propose_parallel, 3},    {propose_inline, 8},        {propose_compute_at, 16},
    {propose_store_at, 14},   {propose_compute_with, 20}, {propose_compute_after, 20},
    {propose_cache_write, 4}, {propose_cache_read, 3},    {propose_pack, 4},
    {propose_rfactor, 8},     {propose_prefetch, 1},      {propose_reorder_storage, 3},
    {propose_specialize, 1},  {propose_window, 8},        {propose_padded_tile, 3},
    {propose_accumulator, 5},
};

const char *tw_random_step(TwArena *arena, GRand *random, const TwSchedule *schedule) {
  TwStageInfos stages = tw_schedule_get_stages(schedule);
  int own_stages = tw_schedule_get_kernel(schedule)->stages.count;
  int index = tw_roll(random, tw_chance(random, 50) ? own_stages : stages.count);
  Chooser chooser = {arena, random, schedule, &stages.at[index],
                     tw_schedule_count_steps(schedule) + 1};
  if (chooser.stage->is_inlined || chooser.stage->loops.count == 0)
    return NULL;
  if (find_intrinsic(&chooser, "move") &&
      tw_chance(random, chooser.stage->kind == TW_STAGE_COMPUTED ? 2 : 10))
    return propose_call(&chooser);
  int total = 0;
  for (size_t i = 0; i < G_N_ELEMENTS(PROPOSERS); i++)
    total += PROPOSERS[i].weight;
  int kind = 0;
  for (int drawn = tw_roll(random, total); drawn >= PROPOSERS[kind].weight; kind++)
    drawn -= PROPOSERS[kind].weight;
  return PROPOSERS[kind].propose(&chooser);
}
