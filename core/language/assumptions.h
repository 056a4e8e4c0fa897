/* What `assume` says of a kernel's sizes and of its data. */
#pragma once

#include "core/language/scope.h"

/* Sets the assumptions of the scope's kernel, and samples that meet them. */
bool tw_build_assumptions(const TwKernelScope *scope);
