#include "tests/emit/support.h"

#define STRICT                                                                                     \
  "-std=c11 -Wall -Wextra -Werror -fsanitize=undefined,float-cast-overflow "                       \
  "-fsanitize-undefined-trap-on-error"

TwRunOptions tw_strict_options(const char *compiler, const char *target) {
  TwRunOptions options = TW_RUN_OPTIONS_INIT;
  options.compiler = compiler;
  options.passes.target = target;
  options.threads = 3;
  options.flags = g_test_thorough() ? "-O2 " STRICT : "-O0 " STRICT;
  return options;
}

void tw_assert_check_passes(const TwSchedule *schedule, const TwRunOptions *options,
                            const TwCheckRequest *request) {
  g_autoptr(GError) error = NULL;
  g_autoptr(TwCheck) check = tw_check(schedule, options, request, NULL, &error);
  tw_test_assert_no_error(error);
  if (!check->passed)
    g_error("%s for %s: %s", options->compiler, options->passes.target, check->summary);
}

TwCode *tw_code_from_text(const char *text, const char *target) {
  g_autoptr(TwSchedule) schedule = tw_test_schedule(text);
  g_autoptr(GError) error = NULL;
  TwPassConfig config = TW_PASS_CONFIG_INIT;
  config.target = target;
  TwCode *code = tw_generate(schedule, &config, "k.h", &error);
  tw_test_assert_no_error(error);
  return code;
}

int tw_count_matches(const char *text, const char *pattern) {
  g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;
  int count = 0;
  for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
       g_match_info_next(match, NULL))
    count++;
  return count;
}
