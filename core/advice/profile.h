/* What a recipe needs to know of a stage: how long its loops are, and how each moves through
 * memory. */
#pragma once

#include "core/insight/insight.h"
#include "core/schedule/schedule.h"

typedef struct {
  TwPlace place;
  const TwStmt *stmt;
  int64_t trips;
} TwLoopProfile;
typedef TW_LIST(const TwLoopProfile *) TwLoopProfiles;

typedef struct {
  const TwSchedule *schedule;
  const TwStageInfo *stage;
  const TwMachine *machine;
  const TwInsight *insight;
  const TwStoreInsight *store;
  TwLoopProfiles around; /* all loops around the store, outermost first */
  TwLoopProfiles loops;  /* the last of those, which are the stage's own */
  int lanes;             /* of the narrowest type that it reads or writes */
} TwStageProfile;

/* Refuses a stage that has no loops of its own, as when it is inlined. */
bool tw_profile_stage(TwArena *arena, const TwSchedule *schedule, const char *stage,
                      TwBindings sizes, const TwMachine *machine, TwStageProfile *profile,
                      GError **error);

/* The position of one of its own loops, or -1. */
int tw_profile_find_loop(const TwStageProfile *profile, const char *loop);
/* The outermost loop around the store that has the mark, or NULL. */
const TwLoopProfile *tw_profile_find_mark(const TwStageProfile *profile, TwLoopMark mark);
/* How many elements apart the access is in two trips of the loop; very many if that varies. */
int64_t tw_profile_get_stride(const TwStageProfile *profile, const TwAccessInsight *access,
                              const TwLoopProfile *loop);
/* The outermost loop in several trips of which a read takes the same elements, as in a product; or
 * NULL. Such a read can afford to be packed. */
const TwLoopProfile *tw_profile_find_reuse(const TwStageProfile *profile,
                                           const TwAccessInsight *access);
/* The reduction loops from the position `first` on, and the product of their trips. */
TwLoopProfiles tw_profile_list_reductions(TwArena *arena, const TwStageProfile *profile, int first);
double tw_count_trips(TwLoopProfiles loops);
/* Whether there are some, and they are so short at all sizes that they are best written out. */
bool tw_is_small_window(TwLoopProfiles loops);
