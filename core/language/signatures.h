/* Where the caller keeps a kernel's tensors: `view` and `strided`. */
#pragma once

#include "core/language/scope.h"

/* Gives the inputs and outputs their strides, once all of them are defined. */
bool tw_build_signature(const TwKernelScope *scope);
