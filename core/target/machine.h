/* What the cost model knows of a processor. */
#pragma once

#include "core/base/arena.h"

enum { TW_CACHE_LEVELS = 3 };

typedef struct {
  int64_t cache_bytes[TW_CACHE_LEVELS]; /* L1 data, L2, L3 */
  int line_bytes;
  int vector_bytes;
  int vector_registers;
  int cores;
} TwMachine;

/* Those in the affinity mask of this process, as `taskset` or a container sets it. */
int tw_count_usable_processors(void);
/* This machine, with the vectors of `target` if that is avx2, avx512 or neon. It may be NULL. */
TwMachine tw_machine_detect(const char *target);
/* The first cache that holds `bytes`, from 0; TW_CACHE_LEVELS if none does. */
int tw_machine_find_level(const TwMachine *machine, double bytes);
/* "62.6 KiB, fits L2" */
char *tw_machine_describe_bytes(const TwMachine *machine, double bytes);
