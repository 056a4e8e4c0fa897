/* The footprint model: traffic for the roofline, and a cost by which to rank schedules. */
#pragma once

#include "core/insight/insight.h"

/* Vector registers that a tile must leave for its operands. */
enum { TW_OPERAND_REGISTERS = 3 };

typedef struct {
  /* Bytes brought into L1, L2 and L3 from the level beyond, in whole lines. */
  double traffic[TW_CACHE_LEVELS];
  double cycles; /* a rough estimate, good only for comparing schedules of one kernel */
} TwCost;

/* Parallel loops use `machine->cores`. */
TwCost tw_insight_estimate_cost(const TwInsight *insight, const TwMachine *machine);

/* Of one store, on one core: for its arithmetic and its accesses, without the traffic of the
 * caches. */
double tw_store_estimate_cycles(const TwInsight *insight, const TwStoreInsight *store,
                                const TwMachine *machine);
/* The innermost vector loop around the store, or NULL. */
const TwStmt *tw_store_find_vector_loop(const TwStoreInsight *store);
/* How many registers hold what the store updates, if the innermost serial loop around it updates
 * the same elements in every trip; else 0. */
double tw_store_count_accumulators(const TwInsight *insight, const TwStoreInsight *store,
                                   const TwMachine *machine);
