/* What a schedule's `for` and `when` mean in a program. */
#pragma once

#include "core/language/heading.h"
#include "core/language/scope.h"

/* The file's constants that are whole numbers. */
TwBindings tw_list_numbers(const TwChecker *checker);

/* The built-in targets, and then those that the program's impls name. */
TwStrings tw_program_list_targets(TwArena *arena, const TwProgram *program);
/* The one target of the user's that it declares. NULL, which is "native", if there are none or
 * several, or if `program` is NULL. */
const char *tw_program_get_default_target(const TwProgram *program);
/* Refuses a name that `for` cannot take. */
bool tw_program_check_target(const TwProgram *program, const char *target, GError **error);

/* A copy of `kernel` in `arena` that assumes the condition, whose text is `text`. Refuses one that
 * is not a test of the sizes, or that no sizes are found to meet. */
const TwKernel *tw_kernel_restrict(TwArena *arena, const TwProgram *program, const TwKernel *kernel,
                                   TwSyntaxNode *condition, const char *text, GError **error);
/* Judges a heading for `*kernel`, and replaces that with the kernel under any condition. Returns a
 * program like `program` that keeps it. */
TwProgram *tw_program_restrict(const TwProgram *program, TwHeading heading, const TwKernel **kernel,
                               GError **error);
/* Whether `sizes`, which binds them all, meet the kernel's condition, or it has none. */
bool tw_kernel_condition_holds(const TwKernel *kernel, TwBindings sizes);
