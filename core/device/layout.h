/* Where buffers lie in the memories that the user declared, and how full those are. */
#pragma once

#include "core/device/lives.h"

/* Gives each allocation in a declared memory its `bytes`, and its `offset` if the memory has a
 * capacity. Two buffers share bytes only if their lives do not overlap, and the memory has no room
 * to keep them apart. Builds in `arena`. Its refusal has the detail TW_CROWDED_BUFFERS. */
const TwFunc *tw_lay_out_memories(TwArena *arena, const TwFunc *func, GError **error);
/* A TwStrings: the buffers that do not fit together, largest first. */
#define TW_CROWDED_BUFFERS "crowded buffers"

/* Whether the buffers still fit their ranges, and none share a byte while they are alive. */
bool tw_layout_holds(TwArena *arena, const TwFunc *func, TwLives lives);

/* What one thread takes of a memory, in bytes. */
typedef struct {
  const TwMemory *memory;
  TwLives buffers; /* the last life of each, whose `alloc` has its offset and bytes */
  int64_t peak;    /* the most that is alive at once; -1 if that grows with the sizes */
  int64_t end;     /* of the highest buffer, if the memory has a capacity */
} TwOccupancy;
typedef TW_LIST(TwOccupancy) TwOccupancies;

/* Those that a lowered function uses, in the order of their first buffers. It takes one walk. */
TwOccupancies tw_list_occupancies(TwArena *arena, const TwFunc *func);
