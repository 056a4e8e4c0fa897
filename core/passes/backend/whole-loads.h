#pragma once

#include "core/passes/backend/networks.h"

/* Replaces the vector loads of a flat body whose lanes are not consecutive with loads whose lanes
 * are, and shuffles, where it can. They read nothing outside their tensors.
 * The set `unserved` gets those whose shuffles the target has no instructions for. */
const TwStmt *tw_load_whole_vectors(TwArena *arena, const TwTarget *target, const TwStmt *body,
                                    GHashTable *unserved);
