/* Random kernels that suit a random accelerator, with random schedules that run on it. */
#pragma once

#include "core/schedule/schedule.h"
#include "tests/property/draft.h"

typedef struct {
  TwDraft draft;
  TwSchedule *schedule; /* of the draft; the arena keeps it */
} TwMapping;

/* `folder` holds the simulator. */
TwMapping tw_random_mapping(TwArena *arena, guint32 seed, const char *folder);
