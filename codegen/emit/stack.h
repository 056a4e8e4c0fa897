/* A bound on the stack that the written code takes.
 *
 * It supposes what an unoptimizing compiler does: every value has a place of its own in the frame,
 * and so has every value of a helper, each time that the helper is inlined. */
#pragma once

#include "codegen/emit/unit.h"

/* Counts a variable, or the result of one operation. */
void tw_stack_count_value(TwUnit *unit, TwType type, int lanes);
/* Counts an operation that a processor may lack for vectors, so that it is done lane by lane. */
void tw_stack_count_lanes(TwUnit *unit, int lanes);
void tw_stack_count_array(TwUnit *unit, int64_t bytes, int align);
/* Counts a call with that many arguments, and the frame of the function that is called. */
void tw_stack_count_call(TwUnit *unit, int arguments);
/* Counts the values in a helper's own C text, whose widest is of `type`. */
void tw_stack_count_text(TwUnit *unit, const char *text, TwType type, int lanes);

/* Ends a kernel. The next does not add to it, since only one runs at a time. */
void tw_stack_end_kernel(TwUnit *unit);
/* The most that any kernel of the unit needs, rounded up. */
int64_t tw_stack_kibibytes(const TwUnit *unit);
