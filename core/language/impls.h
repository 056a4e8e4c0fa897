/* From the syntax of an intrinsic's impls to the IR. */
#pragma once

#include "core/language/scope.h"

/* `scope` is that at the end of the description, and the intrinsic has its demands. */
bool tw_add_impl(const TwKernelScope *scope, TwIntrinsic *intrinsic, const TwImplSyntax *syntax);
/* Gives each `wait` what the others for its target say of its queue, and refuses a contradiction.
 */
bool tw_unite_queues(const TwProgram *program, GError **error);
