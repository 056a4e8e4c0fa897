/* What many tests share. Link with `test_support_dep`. Each fails the test, showing the error,
 * where it says nothing else. */
#pragma once

#include "core/interpreter/interpreter.h"
#include "core/language/parse.h"
#include "core/schedule/schedule.h"

/* The text is named "test.tw" in messages. */
TwProgram *tw_test_parse(const char *text);
/* The first kernel of the text, with its last `schedule` block if it has one. */
TwSchedule *tw_test_schedule(const char *text);
/* Likewise, but returns NULL and the error of the text or of a step. */
TwSchedule *tw_test_try_schedule(const char *text, GError **error);
/* Likewise for the steps of any block. */
TwSchedule *tw_test_apply_lines(const TwProgram *program, const TwKernel *kernel, TwStepLines steps,
                                GError **error);

/* As g_assert_no_error, but shows the place and the fixes. */
void tw_test_assert_no_error(const GError *error);
/* Asserts that there is an error, at `line` unless that is 0, and that its message holds each of
 * the space-separated `words`. */
void tw_test_assert_error(const GError *error, int line, const char *words);

/* The absolute path of a file, from the top of the source tree. */
char *tw_test_path(const char *relative);
/* Writes a file, unless `text` is NULL, in the test's own folder, and returns its path. Needs
 * G_TEST_OPTION_ISOLATE_DIRS, which also removes it. */
char *tw_test_write(const char *relative, const char *text);

/* The first output of the text's first kernel at its samples, by the interpreter. */
TwArray *tw_test_interpret(const char *text, const void *const *inputs);
