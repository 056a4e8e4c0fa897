/* From the syntax of a kernel or an intrinsic to the IR. */
#pragma once

#include "core/language/scope.h"

const TwKernel *tw_build_kernel(TwChecker *checker, const TwKernelSyntax *syntax);
/* `program` has the memories. A built-in intrinsic is trusted to read within bounds. */
const TwIntrinsic *tw_build_intrinsic(TwChecker *checker, const TwKernelSyntax *syntax,
                                      const TwProgram *program, bool is_builtin);
