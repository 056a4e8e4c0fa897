#include "app/editor/steps/step-completion.h"

#include "core/ir/attributes.h"

typedef struct {
  TwArena *arena;
  const TwSchedule *schedule;
  const char *prefix;
  TwStrings typed; /* the words before the prefix */
  TwStrings words;
} Completer;

static void offer(Completer *completer, const char *word) {
  if (g_str_has_prefix(word, completer->prefix) && !tw_strings_contain(completer->words, word))
    tw_append(completer->arena, &completer->words, tw_arena_strdup(completer->arena, word));
}

static void offer_stages(Completer *completer) {
  TwStageInfos stages = tw_schedule_get_stages(completer->schedule);
  for (int i = 0; i < stages.count; i++)
    if (!stages.at[i].is_inlined)
      offer(completer, stages.at[i].name);
}

static void offer_inputs(Completer *completer) {
  TwParams inputs = tw_schedule_get_kernel(completer->schedule)->inputs;
  for (int i = 0; i < inputs.count; i++)
    if (inputs.at[i].tensor)
      offer(completer, inputs.at[i].tensor->name);
}

static void offer_loops(Completer *completer) {
  TwStageInfos stages = tw_schedule_get_stages(completer->schedule);
  for (int i = 0; i < stages.count; i++)
    for (int j = 0; !stages.at[i].is_inlined && j < stages.at[i].loops.count; j++)
      offer(completer, tw_arena_printf(completer->arena, "%s.%s", stages.at[i].name,
                                       stages.at[i].loops.at[j].name));
}

/* Those of the stage that the step has named, but for the ones that it has listed already. */
static void offer_own_loops(Completer *completer) {
  const TwStageInfo *stage =
      completer->typed.count > 1
          ? tw_schedule_find_stage(completer->schedule, completer->typed.at[1])
          : NULL;
  for (int i = 0; stage && i < stage->loops.count; i++)
    if (!tw_strings_contain(completer->typed, stage->loops.at[i].name))
      offer(completer, stage->loops.at[i].name);
}

static void offer_intrinsics(Completer *completer) {
  const TwProgram *program = tw_schedule_get_program(completer->schedule);
  for (int i = 0; i < program->intrinsics.count; i++)
    offer(completer, program->intrinsics.at[i]->description->name);
}

static void offer_value(Completer *completer, const TwStepParameter *option, const char *value) {
  offer(completer, tw_arena_printf(completer->arena, "%s=%s", option->key, value));
}

static void offer_memories(Completer *completer, const TwStepParameter *option) {
  const TwProgram *program = tw_schedule_get_program(completer->schedule);
  for (int i = 0; i < program->memories.count; i++)
    offer_value(completer, option, program->memories.at[i]->name);
}

static void offer_for(Completer *completer, const TwStepParameter *parameter) {
  if (parameter->key && parameter->repeats) /* Any key will do, so there is none to offer. */
    return;
  switch (parameter->kind) {
  case TW_WORD_KEYWORD: offer(completer, parameter->label); break;
  case TW_WORD_STAGE: offer_stages(completer); break;
  case TW_WORD_TENSOR:
    offer_stages(completer);
    offer_inputs(completer);
    break;
  case TW_WORD_LOOP: offer_loops(completer); break;
  case TW_WORD_PLACE:
    offer_loops(completer);
    offer(completer, tw_place_format(completer->arena, TW_ROOT));
    break;
  case TW_WORD_OWN_LOOP: offer_own_loops(completer); break;
  case TW_WORD_INTRINSIC: offer_intrinsics(completer); break;
  case TW_WORD_MEMORY: offer_memories(completer, parameter); break;
  case TW_WORD_CHOICE:
    for (const char *const *choice = parameter->choices; *choice; choice++)
      offer_value(completer, parameter, *choice);
    break;
  case TW_WORD_AXIS:
  case TW_WORD_COUNT:
  case TW_WORD_SLOPE:
  case TW_WORD_NEW_LOOP:
  case TW_WORD_NEW_STAGE:
  case TW_WORD_TEXT:
    if (parameter->key)
      offer_value(completer, parameter, "");
  }
}

TwCompletion tw_complete_step(TwArena *arena, const TwSchedule *schedule, const char *typed) {
  TwExpectation expected = tw_step_expect(arena, typed);
  Completer completer = {arena, schedule, typed + expected.start, .typed = expected.words};
  int count;
  const TwStepKind *kinds = tw_step_kinds(&count);
  for (int i = 0; expected.words.count == 0 && i < count; i++)
    offer(&completer, kinds[i].name);
  for (int i = 0; i < expected.parameters.count; i++)
    offer_for(&completer, expected.parameters.at[i]);
  return (TwCompletion){expected.kind, expected.start, completer.words};
}
