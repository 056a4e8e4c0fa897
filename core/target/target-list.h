/* Several targets as one text, "avx512,avx2,generic". A function that is exported for them runs the
 * first that the processor has. */
#pragma once

#include "core/target/host.h"

/* The targets that `text` names, with the host's for "native" and for NULL. One that an earlier one
 * keeps from ever running is left out. Never empty. */
TwStrings tw_list_targets(TwArena *arena, const TwHost *host, const char *text);
/* Each of `names` once, in the order of a list: those that need more of a processor first. */
TwStrings tw_sort_targets(TwArena *arena, TwStrings names);
/* Refuses a name that is neither "native" nor `known`, and a target that would never run. */
bool tw_check_targets(const char *text, TwStrings known, GError **error);
