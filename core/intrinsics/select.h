/* The passes that concern intrinsics and tables. Each builds in `arena`, and runs before buffers
 * are flattened. */
#pragma once

#include "core/ir/stmt.h"
#include "core/target/target.h"

/* Picks the impl for the first of `targets` that has one, else that for `generic`.
 * Runs after full tiles are separated. Afterwards each call has an `impl` that has the text for its
 * mode, and no `body`; the constants of its description are among the function's constants or
 * parameters. A call with no impl becomes the loops of its description, with a note. */
const TwFunc *tw_select_intrinsics(TwArena *arena, const TwFunc *func, TwStrings targets);

/* The names for `targets`: the target's own, and then those that it includes. */
TwStrings tw_list_impl_targets(TwArena *arena, const TwTarget *target);
/* Selects only the calls whose impl has a setup or a queue, and those that run one for their short
 * tiles. Returns `func` itself if there are none. */
const TwFunc *tw_select_device_calls(TwArena *arena, const TwFunc *func, TwStrings targets);

enum { TW_INLINE_CONSTANTS_LIMIT = 16, TW_INLINE_CONSTANTS_MAX_LIMIT = 256 };

/* Turns each read of a table of at most `limit` elements into selects. A table stays where a call
 * is given its address. */
const TwFunc *tw_inline_constants(TwArena *arena, const TwFunc *func, int64_t limit);

/* Moves every table, those of intrinsics too, from `constants` to `params`, before the outputs.
 * They keep their kind and their data, which the emitter exports beside the function. */
const TwFunc *tw_hoist_constants(TwArena *arena, const TwFunc *func);
