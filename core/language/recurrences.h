/* Stages that depend on each other: their types, and the loops that they share. */
#pragma once

#include "core/language/stages.h"

typedef TW_LIST(TwDeclaredStage *) TwDeclaredStages;

/* Adds the members to their kernel, in their order, as the recurrence with that number. */
bool tw_build_recurrence(TwDeclaredStages members, int number);
