/* What the description of a call needs, and neither its text nor its setups are given. */
#pragma once

#include "codegen/runner/circuit.h"

/* The name of a scalar, or of a stride in the processor's memory, which makes it wrong; or NULL. */
const char *tw_find_unheeded(TwArena *arena, const TwCircuitCall *call);
/* A sentence if it ignores a stride on the device, whose rows may well have one length; or NULL. */
const char *tw_describe_fixed_pitch(TwArena *arena, const TwCircuitCall *call);
