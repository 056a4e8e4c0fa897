/* Random accelerators, whose C text drives simulator.c. Their target is TW_SIMULATED_TARGET. */
#pragma once

#include "core/base/arena.h"
#include "core/ir/type.h"

#define TW_SIMULATED_TARGET "sim"

/* The intrinsics, with the names that they have in the text. E is the type of the inputs. */
typedef enum {
  TW_UNIT_LOAD,     /* load: a copy of E */
  TW_UNIT_FETCH,    /* fetch: the same, by other means */
  TW_UNIT_STORE,    /* store: a copy of i32 */
  TW_UNIT_NARROW,   /* narrow: E(an i32 * factor) */
  TW_UNIT_MULTIPLY, /* multiply: a product of matrices of E, in i32 */
  TW_UNIT_SCALE,    /* scale: E * factor */
  TW_UNIT_ADD,      /* add: E + E */
  TW_UNIT_ZERO,     /* zero: a fill of E */
  TW_UNIT_COUNT,
} TwUnitKind;

typedef enum { TW_SIM_PAD, TW_SIM_SUMS, TW_SIM_MEMORY_COUNT } TwSimMemory;

/* Where the memories `pad` and `sums` are. */
typedef enum {
  TW_SITE_DEVICE,
  TW_SITE_POOL,    /* they have an `alloc`, and the processor may touch them */
  TW_SITE_SCRATCH, /* they have none */
} TwMemorySite;

typedef struct {
  int queue;          /* from 1, or 0 for none */
  int states[2];      /* of its setups; -1 for none */
  int value_kinds[2]; /* what each of those is given */
  bool is_unlimited;  /* it takes any extents */
} TwRandomUnit;

typedef struct {
  guint32 seed;        /* which is in its names, so that many can be compiled together */
  const char *element; /* E */
  int tile;
  bool has_fixed_arithmetic; /* multiply, scale and add take only whole tiles */
  TwMemorySite site;
  int64_t capacities[TW_SIM_MEMORY_COUNT];
  int align;
  int eagerness;
  struct {
    int capacity;
    bool is_serial;
  } queues[4];
  TwRandomUnit units[TW_UNIT_COUNT];
} TwRandomHardware;

TwRandomHardware tw_random_hardware(GRand *random, guint32 seed);
const char *tw_unit_name(TwUnitKind kind);
const char *tw_hardware_name_memory(TwArena *arena, const TwRandomHardware *hardware,
                                    TwSimMemory memory);
/* `folder` holds the simulator. */
const char *tw_hardware_to_text(TwArena *arena, const TwRandomHardware *hardware,
                                const char *folder);
/* More intrinsics, which copy any type in a queue: row_TYPE, block_TYPE of 3, and element_TYPE. */
const char *tw_hardware_write_movers(TwArena *arena, const TwRandomHardware *hardware, TwType type);
