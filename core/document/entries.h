/* The steps that one gesture, hint or tuning made are an entry: neighbours in a list, with a title.
 * Entries change nothing of what the steps do. */
#pragma once

#include "core/document/document.h"

typedef struct {
  int first; /* the index of its first step */
  int count;
  const char *title; /* NULL for a step on its own */
  bool is_open;
} TwEntry;

/* The entry that has the step at `index`, or else that step on its own. */
TwEntry tw_find_entry(TwListedSteps steps, int index);

/* Makes one entry of `count` steps at `first`, in place. `title` is not copied, and may be NULL. */
void tw_join_steps(TwListedSteps steps, int first, int count, const char *title);
/* Ends an edit of `steps`, which were `old` before it and may now have any numbers for their
 * entries. An entry of one step is dissolved. One that lacks a title, or whose title the edit has
 * made untrue, gets one from its steps. */
void tw_settle_entries(TwArena *arena, TwListedSteps steps, TwListedSteps old);
