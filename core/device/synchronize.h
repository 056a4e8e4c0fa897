/* Turns a function whose calls each finish before the next statement into one that drives a device.
 */
#pragma once

#include "core/ir/stmt.h"
#include "core/target/target.h"

/* Selects the impl of each call that has a setup or a queue on `target`, and adds the setups, waits
 * and tickets that make the function do what it did. No statement moves, and only those go that
 * would touch a device and never run. Returns `func` itself if it has no such call and no device.
 * Refuses a queue in a loop whose iterations run at once. */
const TwFunc *tw_synchronize(TwArena *arena, const TwFunc *func, const TwTarget *target,
                             GError **error);
