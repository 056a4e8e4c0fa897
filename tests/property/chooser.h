/* A random step in the making, for the files that draw single steps and combinations. */
#pragma once

#include "core/schedule/schedule.h"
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

static inline TwPlace get_loop(const TwStageInfo *stage, int index) {
  return tw_loop(stage->name, stage->loops.at[index].name);
}

static inline TwPlace any_loop_of(const Chooser *chooser, const TwStageInfo *stage) {
  return get_loop(stage, ROLL(stage->loops.count));
}

static inline TwPlace any_loop(const Chooser *chooser) {
  return any_loop_of(chooser, chooser->stage);
}

static inline TwPlace any_place(const Chooser *chooser) {
  return CHANCE(8) ? TW_ROOT : any_loop(chooser);
}

static inline const char *any_read(const Chooser *chooser) {
  return chooser->stage->reads.count ? TW_PICK_FROM(chooser->random, chooser->stage->reads) : NULL;
}

/* A stage that the chosen one reads, directly or not. */
static inline const TwStageInfo *any_producer(const Chooser *chooser) {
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

static inline int any_factor(const Chooser *chooser) {
  static const int FACTORS[] = {1, 2, 2, 3, 3, 4, 4, 4, 5, 8, 8, 16};
  return TW_PICK(chooser->random, FACTORS);
}

static inline TwTail any_tail(const Chooser *chooser) {
  static const TwTail TAILS[] = {TW_TAIL_GUARD, TW_TAIL_GUARD, TW_TAIL_GUARD, TW_TAIL_GUARD,
                                 TW_TAIL_PEEL,  TW_TAIL_SHIFT, TW_TAIL_PAD};
  return TW_PICK(chooser->random, TAILS);
}

typedef struct {
  void (*propose)(Chooser *chooser);
  int weight;
} Proposer;

static inline void propose_any(Chooser *chooser, const Proposer *proposers, int count) {
  int total = 0;
  for (int i = 0; i < count; i++)
    total += proposers[i].weight;
  int kind = 0;
  for (int drawn = ROLL(total); drawn >= proposers[kind].weight; kind++)
    drawn -= proposers[kind].weight;
  proposers[kind].propose(chooser);
}

/* random-chores.c */
const char *tw_random_chore_intrinsics(TwArena *arena, TwType type);
/* The program's intrinsic of that stem for the type of the chosen stage, or NULL. */
const char *tw_chooser_find_intrinsic(const Chooser *chooser, const char *stem);
void tw_propose_chore(Chooser *chooser);
/* random-queues.c; the program must have its memories */
void tw_propose_transfer(Chooser *chooser);
/* random-skews.c */
void tw_propose_skew(Chooser *chooser);
/* random-combinations.c */
void tw_propose_combination(Chooser *chooser);
