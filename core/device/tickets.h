/* Writes planned waits, and the tickets that they read, into a function. */
#pragma once

#include "core/device/scoreboard.h"

/* The statements of `tree`, with the waits and with their tickets on the calls. Waits before one
 * statement keep their order. The facts are those of the function. */
const TwStmt *tw_write_waits(TwFacts *facts, const TwSpotTree *tree, TwPlannedWaits waits);
