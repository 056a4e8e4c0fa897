/* What is wrong with the parts of a nest that take its time. */
#pragma once

#include "core/insight/insight.h"
#include "core/schedule/schedule.h"

typedef enum {
  TW_TROUBLE_SPILL,
  TW_TROUBLE_SCALAR,
  TW_TROUBLE_GATHER,
  TW_TROUBLE_RECOMPUTED,
} TwTroubleKind;

typedef struct {
  TwTroubleKind kind;
  const char *stage;             /* as steps name it */
  const TwStoreInsight *store;   /* for an inlined stage, the hottest store that computes it */
  const TwStmt *loop;            /* the loop at fault, or NULL */
  const TwAccessInsight *access; /* of a gather: the first, or that which jumps farthest */
  const char *label;             /* "scalar", "computed 3 times" */
  const char *cause;             /* a sentence */
  double share;                  /* of the time, from 0 to 1, that the troubled work takes */
} TwTrouble;
typedef TW_LIST(TwTrouble) TwTroubles;

/* The largest share first, and at most one of each kind for a stage. Work that takes little of the
 * time, by the cost model, has none, unless it is vectorized in vain or moves lanes one by one.
 * Nor has work in device memory. They point into `insight`, which is of the nest of `schedule`. */
TwTroubles tw_list_troubles(TwArena *arena, const TwSchedule *schedule, const TwInsight *insight,
                            const TwMachine *machine);
/* Likewise by measured times. `shares` maps a stage's name to a pointer to its share, a double. If
 * it is NULL or empty, the cost model's are used. */
TwTroubles tw_list_measured_troubles(TwArena *arena, const TwSchedule *schedule,
                                     const TwInsight *insight, const TwMachine *machine,
                                     GHashTable *shares);
