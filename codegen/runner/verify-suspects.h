/* Whose fault it is when a circuit gives a wrong result. */
#pragma once

#include "codegen/runner/verify-run.h"

typedef struct {
  TwStrings suspects;  /* intrinsics, of which at least one is wrong */
  const char *message; /* names them and their texts, and tells of the mistake */
} TwAccusation;

/* Narrows the calls of the run's circuit down by more runs, some with others of `parts`. */
TwAccusation tw_accuse(TwSubjectRun *run, const TwMistake *mistake, TwCircuitParts parts,
                       double effort);
