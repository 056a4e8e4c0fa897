/* The stages and constants of a kernel, taken in an order in which they can run. */
#pragma once

#include "core/language/scope.h"

/* Adds each to the scope, and the stages to its kernel. Those named in `outputs` are outputs. */
bool tw_add_definitions(TwKernelScope *scope, TwDefinitions definitions, TwTokens outputs);
