#include "tests/property/random-steps.h"

#include "core/ir/walk.h"
#include "core/schedule/calls.h"
#include "tests/property/chooser.h"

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

/* In random-choices.c, the bins are the axes b and c. A split of one is tried too. */
static void propose_scatter(Chooser *chooser) {
  TwPlace loop = any_loop(chooser);
  for (int i = 0; i < chooser->stage->loops.count; i++)
    if (g_str_equal(get_loop(chooser->stage, i).loop, CHANCE(70) ? "b" : "c"))
      loop = get_loop(chooser->stage, i);
  PROPOSE(TW_STEP_SCATTER, loop);
}

static void propose_extract(Chooser *chooser) {
  const char *read = any_read(chooser);
  if (!read)
    return;
  PROPOSE(TW_STEP_EXTRACT, read, chooser->stage->name, FRESH("E", 0));
  const TwStep **step = &chooser->steps.at[chooser->steps.count - 1];
  if (CHANCE(60))
    *step = tw_step_with_option(chooser->arena, *step, "read", CHANCE(70) ? 1 : 2);
}

/* Takes back a call, a fill, a reload or a write cache. */
static void propose_undoing(Chooser *chooser) {
  for (int i = 0; i < tw_schedule_count_steps(chooser->schedule); i++) {
    const TwStep *step = tw_schedule_get_step(chooser->schedule, i);
    TwStepId id = step->kind->id;
    if (id == TW_STEP_TENSORIZE)
      PROPOSE(id, step->words.at[0].place, TW_NO_INTRINSIC);
    else if (id == TW_STEP_FILL || id == TW_STEP_RELOAD)
      PROPOSE(id, step->words.at[0].text, TW_NO_INTRINSIC);
    else if (id == TW_STEP_CACHE_WRITE)
      PROPOSE(TW_STEP_INLINE, step->names.at[0].text);
  }
  if (chooser->steps.count > 1)
    chooser->steps = (TwSteps){&chooser->steps.at[ROLL(chooser->steps.count)], .count = 1};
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

const char *tw_random_step_intrinsics(TwArena *arena, TwType type) {
  const char *name = tw_type_name(type);
  return tw_arena_printf(
      arena,
      "intrinsic bus_%s(p: %s[]) -> v {\n  v[] = p[]\n"
      "  impl generic { body \"\"\"v_base[v_offset] = p_base[p_offset];\"\"\" }\n}\n"
      "intrinsic move_%s(a: %s[n]) -> b {\n  b[i < n] = a[i]\n"
      "  impl generic { body \"\"\"for (int64_t i = 0; i < n; i++) b[i] = a[i];\"\"\" }\n}\n%s",
      name, name, name, name, tw_random_chore_intrinsics(arena, type));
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
    PROPOSE(TW_STEP_TENSORIZE, loop, tw_chooser_find_intrinsic(chooser, "move"));
    return;
  }
  const char *read = CHANCE(50) ? any_read(chooser) : NULL;
  PROPOSE(read ? TW_STEP_REPLACE_LOAD : TW_STEP_REPLACE_STORE, read ? read : stage->name,
          tw_chooser_find_intrinsic(chooser, "bus"));
}

/* The weights make up for how often each kind is refused. */
static const Proposer PROPOSERS[] = {
    {propose_split, 12},      {propose_tile, 3},          {propose_fuse, 5},
    {propose_reorder, 8},     {propose_vectorize, 9},     {propose_unroll, 4},
    {propose_parallel, 3},    {propose_inline, 8},        {propose_compute_at, 16},
    {propose_store_at, 14},   {propose_compute_with, 20}, {propose_compute_after, 20},
    {propose_cache_write, 4}, {propose_cache_read, 3},    {propose_pack, 4},
    {propose_rfactor, 8},     {propose_prefetch, 1},      {propose_reorder_storage, 3},
    {propose_specialize, 1},  {tw_propose_skew, 9},       {tw_propose_combination, 72},
    {propose_scatter, 12},    {propose_extract, 10},      {propose_undoing, 8},
};

const char *tw_random_step(TwArena *arena, GRand *random, const TwSchedule *schedule) {
  TwStageInfos stages = tw_schedule_get_stages(schedule);
  int own_stages = tw_schedule_get_kernel(schedule)->stages.count;
  int index = tw_roll(random, tw_chance(random, 50) ? own_stages : stages.count);
  Chooser chooser = {arena, random, schedule, &stages.at[index],
                     .number = tw_schedule_count_steps(schedule) + 1};
  if (chooser.stage->is_inlined || chooser.stage->loops.count == 0)
    return NULL;
  if (tw_schedule_get_program(schedule)->memories.count > 0 &&
      tw_chance(random, chooser.stage->kind == TW_STAGE_COMPUTED ? 30 : 75))
    tw_propose_transfer(&chooser);
  else if (tw_chooser_find_intrinsic(&chooser, "move") &&
           tw_chance(random, chooser.stage->kind == TW_STAGE_COMPUTED ? 2 : 10))
    propose_call(&chooser);
  else if (tw_chooser_find_intrinsic(&chooser, "splat") && tw_chance(random, 8))
    tw_propose_chore(&chooser);
  else
    propose_any(&chooser, PROPOSERS, G_N_ELEMENTS(PROPOSERS));
  return chooser.steps.count > 0 ? tw_steps_format(arena, chooser.steps) : NULL;
}

const char *tw_random_member_skew(TwArena *arena, GRand *random, const TwSchedule *schedule) {
  TwStages defined = tw_schedule_get_kernel(schedule)->stages;
  int index = tw_roll(random, defined.count);
  Chooser chooser = {arena, random, schedule, &tw_schedule_get_stages(schedule).at[index],
                     .number = tw_schedule_count_steps(schedule) + 1};
  if (defined.at[index]->recurrence && !chooser.stage->is_inlined)
    tw_propose_skew(&chooser);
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
