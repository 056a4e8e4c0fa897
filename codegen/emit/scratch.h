/* The slots that storage planning gave to buffers, and the pools of memory that hold them. */
#pragma once

#include "codegen/emit/unit.h"

typedef struct {
  TwTensors buffers;      /* that take turns in it */
  const TwMemory *memory; /* whose `alloc` or `address` gives its pool; NULL for the workspace */
  bool is_private;        /* there is one for each thread */
  const char *bytes;      /* the C variable that holds its size */
  int64_t low, high;      /* if its buffers are laid out: the bytes of the pool that they span */
} TwSlot;

/* The name of a slot's pointer has the slot as its key. */
typedef struct {
  TW_LIST(TwSlot *) slots;         /* by number; NULL where one is unused */
  TW_LIST(const TwMemory *) pools; /* of memories */
  GHashTable *aligns;              /* of each pool, by its memory; NULL is the workspace */
  bool has_workspace;
  bool has_private_slots;
  bool is_parallel;
} TwScratch;

TwScratch tw_scratch_from_func(TwArena *arena, const TwFunc *func);

/* Declares the size of each slot. With `only_workspace`, not those in memories. */
void tw_write_slot_sizes(TwUnit *unit, TwWriter *out, TwScratch *scratch, bool only_workspace);
/* C for the size_t that a pool needs, which is SIZE_MAX if that is too large. */
const char *tw_c_pool_size(TwUnit *unit, const TwScratch *scratch, const TwMemory *memory,
                           const char *threads);
/* C for the address of the buffer that `alloc` declares in the slot. */
const char *tw_c_buffer_start(TwUnit *unit, const TwSlot *slot, const TwStmt *alloc);
/* Declares a pointer to each slot of the pool that starts at `start`. */
void tw_write_slots(TwUnit *unit, TwWriter *out, const TwScratch *scratch, const TwMemory *memory,
                    const char *start, const char *threads);
