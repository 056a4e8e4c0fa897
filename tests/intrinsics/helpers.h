/* What the tests of intrinsics share. Each fails the test unless it says otherwise. */
#pragma once

#include "core/advice/advice.h"
#include "tests/support/support.h"

/* The first kernel of `text` with `steps`, one a line. The second gives a refusal back. */
TwSchedule *schedule_with(const char *text, const char *steps);
TwSchedule *try_schedule_with(const char *text, const char *steps, GError **error);

TwStmts list_calls(const TwSchedule *schedule);
/* For all sizes. */
void assert_proved(const TwSchedule *schedule);
/* Also compiles it for `target`, and compares it with the interpreter. */
void assert_right(const TwSchedule *schedule, const char *target);
void assert_contains(const char *text, const char *part);

/* Adds a test for each of an array of structures that have a `name`. */
#define ADD_CASES(folder, cases, function)                                                         \
  for (size_t i_ = 0; i_ < G_N_ELEMENTS(cases); i_++) {                                            \
    g_autofree char *path_ = g_strconcat(folder, (cases)[i_].name, NULL);                          \
    g_test_add_data_func(path_, &(cases)[i_], function);                                           \
  }
