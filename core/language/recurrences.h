/* Stages that depend on each other: their types, and the loops that they share. */
#pragma once

#include "core/language/stages.h"

typedef TW_LIST(TwDeclaredStage *) TwDeclaredStages;

/* Appends the name of the tensor of each load under `node`. */
void tw_list_loaded_names(TwArena *arena, const TwDefinition *definition, TwStrings *names);
/* Adds the members to their kernel, in their order, as the recurrence with that number. */
bool tw_build_recurrence(TwDeclaredStages members, int number);
