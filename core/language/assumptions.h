/* What `assume` says of a kernel's sizes and of its data. */
#pragma once

#include "core/language/scope.h"

/* Sets the assumptions of the scope's kernel, and samples that meet them. */
bool tw_build_assumptions(const TwKernelScope *scope);
/* Sets those of them that can be stated so far, for the hulls of bounded axes. It refuses none. */
void tw_foresee_assumptions(const TwKernelScope *scope);
