/* Constants, which are computed as the file is read. */
#pragma once

#include "core/language/scope.h"

/* Adds the constant to the scope. */
bool tw_define_constant(TwKernelScope *scope, const TwDefinition *definition);
/* Sets checker->globals to the constants at the top of the files, which come in any order. */
bool tw_define_globals(TwChecker *checker, TwDefinitions definitions);
