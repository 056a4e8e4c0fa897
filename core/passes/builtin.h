/* The passes that come with Tilewright. */
#pragma once

#include "core/passes/pass.h"

/* Those that run for every function, in order. */
TwPasses tw_list_standard_passes(TwArena *arena);
/* Those that run only when a step adds them, and then the standard ones. */
TwPasses tw_list_builtin_passes(TwArena *arena);
