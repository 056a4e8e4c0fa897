/* What the cost model knows of a processor: the caches and cores of a host, and the vectors of a
 * target. */
#pragma once

#include "core/target/host.h"

typedef struct {
  int64_t cache_bytes[TW_CACHE_LEVELS]; /* L1 data, L2, L3 */
  int line_bytes;
  int vector_bytes;
  int vector_registers;
  int cores;
} TwMachine;

/* `target` is a name, as for tw_host_find_target. */
TwMachine tw_machine_from_host(const TwHost *host, const char *target);
/* The first cache that holds `bytes`, from 0; TW_CACHE_LEVELS if none does. */
int tw_machine_find_level(const TwMachine *machine, double bytes);
/* "62.6 KiB, fits L2" */
char *tw_machine_describe_bytes(const TwMachine *machine, double bytes);
