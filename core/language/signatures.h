/* Where the caller keeps a kernel's tensors: `-> y in x`, `view` and `strided`. */
#pragma once

#include "core/language/scope.h"

/* Gives the inputs and outputs their homes and strides, once all of them are defined. */
bool tw_build_signature(const TwKernelScope *scope);
