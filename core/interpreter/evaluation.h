/* The value of one element of a tensor. */
#pragma once

#include "core/interpreter/state.h"

/* If it leaves the interpreter stopped, `result` means nothing. */
void tw_evaluate_element(TwInterpreter *interpreter, TwBoundTensor *source, int64_t offset,
                         TwReference *result);
