/* Cases that a test spells out, taken through the same examination as random ones. */
#pragma once

#include "tests/property/draft.h"

typedef struct {
  const char *params;
  const char *lines; /* of the kernel, whose output is Out */
  const char *steps;
  const char *prelude; /* or NULL */
} TwListedCase;

/* As the kernel `name`. */
TwDraft tw_listed_case_to_draft(TwArena *arena, const TwListedCase *listed, const char *name);
/* Proves each case, and runs them all under the sanitizers, against the interpreter. */
void tw_assert_listed_cases(const TwListedCase *cases, int count, bool wants_all_sizes);
