/* The C that asks whether the processor runs a target. */
#pragma once

#include "codegen/emit/unit.h"

/* A call that tells it, whose function it defines; NULL if the target needs no features. */
const char *tw_c_runs_target(TwUnit *unit, const TwTarget *target);
/* The `#if` under which the target's code can be compiled; NULL if that is everywhere. */
const char *tw_c_if_architecture(const TwTarget *target);
