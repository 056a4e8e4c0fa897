/* What the tests of the emitter share. Each fails the test on any error. */
#pragma once

#include "codegen/runner/check.h"
#include "codegen/runner/generate.h"
#include "tests/support/support.h"

/* Options under which a warning or undefined behaviour is a failure. */
TwRunOptions tw_strict_options(const char *compiler, const char *target);
void tw_assert_check_passes(const TwSchedule *schedule, const TwRunOptions *options,
                            const TwCheckRequest *request);

/* The C of the text's first kernel, with the header "k.h". */
TwCode *tw_code_from_text(const char *text, const char *target);
int tw_count_matches(const char *text, const char *pattern);

#define tw_assert_matches(text, pattern, count)                                                    \
  do {                                                                                             \
    if (tw_count_matches(text, pattern) != (count))                                                \
      g_printerr("%s\n", text);                                                                    \
    g_assert_cmpint(tw_count_matches(text, pattern), ==, count);                                   \
  } while (0)
