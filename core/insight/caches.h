/* Which level of memory serves a nest's reads, found by running its addresses through a model of
 * the caches. */
#pragma once

#include "core/insight/insight.h"

#include <gio/gio.h>

/* L1, L2 and L3, then memory. */
enum { TW_MEMORY_LEVELS = TW_CACHE_LEVELS + 1 };

/* Of one call on one core, with the caches as an earlier call left them. A read is one load of an
 * element or of a vector; what stays in a register is not read again. */
typedef struct {
  double reads;
  double shares[TW_MEMORY_LEVELS]; /* of the reads. They add up to 1, unless there are none */
  /* What each level delivers towards the core: L1 the bytes that are loaded or stored, whichever
   * are more, and the others whole lines. */
  double bytes[TW_MEMORY_LEVELS];
  bool is_sampled; /* only a part of the run was tried */
} TwCacheUse;

/* Takes up to about 100 ms, so call it from a worker. False if `cancellable`, which may be NULL,
 * is cancelled. */
bool tw_simulate_caches(const TwInsight *insight, const TwMachine *machine,
                        GCancellable *cancellable, TwCacheUse *use);

/* "L1", "L2", "L3" or "memory". */
const char *tw_name_memory_level(int level);
/* The lines in one set of a cache of the model. */
int tw_count_cache_ways(const TwMachine *machine, int level);
