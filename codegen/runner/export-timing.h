/* The part of an exported test program that times a call. The elements of each tensor are in the C
 * variable tw_NAME_data. */
#pragma once

#include "codegen/runner/trial.h"

/* Before the first call: points an output at the input that it is stored in, and keeps a copy of
 * that in tw_NAME_before, which the program must free. */
void tw_write_home(GString *out, const TwTensor *output, const TwArray *array);
/* After it. Each timed call starts from the inputs of the first. */
void tw_write_timing(GString *out, const TwTrial *trial, const char *call);
/* In place of that, for a target whose clock the function `clock` reads. */
void tw_write_tick_count(GString *out, const TwTrial *trial, const char *call, const char *clock);
