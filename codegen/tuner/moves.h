/* Where measurements are exact, a search need not draw lots: it changes one choice at a time, and
 * takes the changes in turn. */
#pragma once

#include "core/autoschedule/draft.h"

typedef struct {
  TwArena *arena;
  GHashTable *counts; /* how often a choice was given a value: in all, and from each parent */
} TwMoveTally;

TwMoveTally tw_moves_start(TwArena *arena);
/* The `wishes` for a change of `choices` that `parent` has not had yet. Returns the name of that
 * choice, or NULL if there is none. The choice `lucky`, which may be NULL, is changed sooner. */
const char *tw_moves_pick(TwMoveTally *moves, const void *parent, TwChoices choices,
                          const char *lucky, TwChoices *wishes);
