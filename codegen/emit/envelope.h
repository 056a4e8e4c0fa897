/* The pragmas and macros around the code of a C file. Each is undone at the file's end, so that
 * another file may include it. */
#pragma once

#include "codegen/emit/unit.h"

/* The lines that undo what was written so far, in the order in which it was written. */
typedef struct {
  TwWriter *out;
  TwStrings closings;
} TwEnvelope;

/* These come before the C library's headers, whose inline functions they reach too. */
void tw_envelope_add_pragmas(TwEnvelope *envelope, const TwUnit *unit);
/* TW_TARGET, TW_IEEE, TW_INLINE and the macros of tw_write_guarded. */
void tw_envelope_add_macros(TwEnvelope *envelope, const TwUnit *unit);
/* Frees `names` from any macros that they may be. */
void tw_envelope_hide_macros(TwEnvelope *envelope, TwStrings names);
/* Gives static `names` a suffix from `symbol`, so that they clash with those of no other file. */
void tw_envelope_make_private(TwEnvelope *envelope, TwStrings names, const char *symbol);
void tw_envelope_close(TwEnvelope *envelope);

/* Outside functions, gcc forgets the pragmas at the end of each. */
void tw_write_before_tables(const TwUnit *unit, TwWriter *out);
/* Writes the body of a function, between TW_BEGIN and TW_END if the unit computes with floats. */
void tw_write_guarded(const TwUnit *unit, TwWriter *out, const TwWriter *body);
