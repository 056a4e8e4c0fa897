/* Which computed elements the interpreter keeps. One that is dropped is computed again. */
#pragma once

#include "core/interpreter/state.h"

void tw_remember(TwInterpreter *interpreter, TwBoundElement element, const TwReference *result);
void tw_forget_all(TwInterpreter *interpreter);
