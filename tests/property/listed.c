#include "tests/property/listed.h"

#include "tests/property/examine.h"

TwDraft tw_listed_case_to_draft(TwArena *arena, const TwListedCase *listed, const char *name) {
  TwDraft draft = {name, .prelude = listed->prelude};
  tw_append(arena, &draft.params, listed->params);
  tw_append(arena, &draft.stages, (TwDraftStage){"Out", listed->lines, .tail = ""});
  tw_append(arena, &draft.steps, listed->steps);
  return draft;
}

void tw_assert_listed_cases(const TwListedCase *cases, int count, bool wants_all_sizes) {
  g_autoptr(TwArena) arena = tw_arena_new();
  TwSubject *subjects = tw_new_array(arena, TwSubject, count);
  for (int i = 0; i < count; i++)
    subjects[i] = (TwSubject){
        tw_listed_case_to_draft(arena, &cases[i], tw_arena_printf(arena, "k%d", i)), .seed = i};
  TwExamination examination = {TW_PHASE_RUN, .wants_all_sizes = wants_all_sizes,
                               .flags = "-std=c11 -O0 -Wall -Wextra -Werror "
                                        "-fsanitize=address,undefined -fno-sanitize-recover=all"};
  tw_examine(subjects, count, &examination);
  for (int i = 0; i < count; i++) {
    if (!*subjects[i].finding.fault)
      continue;
    g_autofree char *text = tw_draft_to_text(&subjects[i].draft);
    g_test_message("Fault: %s\n%s", subjects[i].finding.fault, text);
    g_test_fail();
  }
}
