/* A mapping in the making, for the files that draw its kinds. */
#pragma once

#include "core/schedule/schedule.h"
#include "tests/property/dice.h"
#include "tests/property/draft.h"
#include "tests/property/random-hardware.h"

typedef struct {
  TwArena *arena;
  GRand *random;
  const TwRandomHardware *hardware;
  const char *pad, *sums; /* the memories */
  bool has_whole_tiles;   /* every extent is a multiple of the tile */
  const char *tail;       /* of the tiles */
  TwDraft draft;
  TwSchedule *schedule;
  TwStrings feeders; /* the loops at which caches are read */
} Mapper;

#define TEXT(...) tw_arena_printf(mapper->arena, __VA_ARGS__)
#define ROLL(count) tw_roll(mapper->random, count)
#define CHANCE(percent) tw_chance(mapper->random, percent)
#define TRY(...) tw_mapper_try(mapper, TEXT(__VA_ARGS__))

/* Adds the steps to the draft and the schedule, unless one is refused. */
bool tw_mapper_try(Mapper *mapper, const char *lines);
/* Likewise, unless the schedule could then not run on the hardware. */
bool tw_mapper_try_safely(Mapper *mapper, const char *lines);
bool tw_mapper_runs(const Mapper *mapper);
/* The arena keeps it. */
TwSchedule *tw_mapper_build(TwArena *arena, const TwDraft *draft, GError **error);

/* random-transfers.c: any kernel of the other property test, whose copies go through queues. False
 * if the one drawn is beyond a limit of the language. */
bool tw_map_any_kernel(Mapper *mapper);
