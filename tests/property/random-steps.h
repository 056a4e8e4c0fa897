/* Random steps that have a fair chance of being accepted. */
#pragma once

#include "core/schedule/schedule.h"

/* The text of intrinsics that move elements of a type. Steps that call an intrinsic are drawn only
 * for a program that has these. */
const char *tw_random_step_intrinsics(TwArena *arena, TwType type);
/* Ones of the same names that have queues and setups, and some small memories. */
const char *tw_random_queued_intrinsics(TwArena *arena, TwType type);
/* A step or a few, which may well be refused; NULL if what was drawn has nothing to act on. They
 * come printed, so that applying them tests the printer and the parser too. */
const char *tw_random_step(TwArena *arena, GRand *random, const TwSchedule *schedule);
/* Likewise, a skew of a member of a recurrence. */
const char *tw_random_member_skew(TwArena *arena, GRand *random, const TwSchedule *schedule);
/* Likewise, one that places in a loop something that the loop's stage reads, or a copy of it. */
const char *tw_random_placement(TwArena *arena, GRand *random, const TwSchedule *schedule);

/* The step that takes the buffer of a stage, a cache or a pack to `memory`, or to ordinary memory
 * if that is NULL, and leaves it in its place. */
const TwStep *tw_step_to_memory(TwArena *arena, const TwStageInfo *stage, const TwMemory *memory);
