#include "app/editor/steps/step-completion.h"

#include "core/passes/module.h"

typedef struct {
  TwArena *arena;
  const TwSchedule *schedule;
  const char *prefix;
  const char *stage; /* the one that the step has named, or NULL */
  GStrv typed;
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
      completer->stage ? tw_schedule_find_stage(completer->schedule, completer->stage) : NULL;
  for (int i = 0; stage && i < stage->loops.count; i++)
    if (!g_strv_contains((const char *const *)completer->typed, stage->loops.at[i].name))
      offer(completer, stage->loops.at[i].name);
}

static void offer_intrinsics(Completer *completer) {
  const TwProgram *program = tw_schedule_get_program(completer->schedule);
  for (int i = 0; i < program->intrinsics.count; i++)
    offer(completer, program->intrinsics.at[i]->description->name);
}

/* `option` is as in the syntax: "[tail=guard|peel]", "[scope=MEMORY]". */
static void offer_option(Completer *completer, const char *option) {
  g_auto(GStrv) parts = g_strsplit_set(option + (option[0] == '['), "=|]", -1);
  const TwProgram *program = tw_schedule_get_program(completer->schedule);
  if (!g_ascii_islower(parts[0][0]) || !parts[1])
    return;
  if (g_str_equal(parts[1], "MEMORY"))
    for (int i = 0; i < program->memories.count; i++)
      offer(completer,
            tw_arena_printf(completer->arena, "%s=%s", parts[0], program->memories.at[i]->name));
  else if (!g_ascii_islower(parts[1][0]))
    offer(completer, tw_arena_printf(completer->arena, "%s=", parts[0]));
  else
    for (int i = 1; parts[i] && *parts[i]; i++)
      offer(completer, tw_arena_printf(completer->arena, "%s=%s", parts[0], parts[i]));
}

static void offer_for(Completer *completer, const char *placeholder) {
  if (g_str_equal(placeholder, "STAGE") || g_str_equal(placeholder, "TENSOR"))
    offer_stages(completer);
  if (g_str_equal(placeholder, "TENSOR"))
    offer_inputs(completer);
  if (g_str_equal(placeholder, "PLACE") || strchr(placeholder, '.'))
    offer_loops(completer);
  if (g_str_equal(placeholder, "PLACE"))
    offer(completer, "root");
  if (g_str_has_prefix(placeholder, "LOOP"))
    offer_own_loops(completer);
  if (g_str_equal(placeholder, "INTRINSIC"))
    offer_intrinsics(completer);
  if (!g_ascii_isupper(placeholder[0]))
    offer(completer, placeholder);
}

static void offer_arguments(Completer *completer, const TwStepKind *kind, int position) {
  g_auto(GStrv) syntax = g_strsplit(kind->syntax, " ", -1);
  int fixed = 0;
  while (syntax[fixed] && syntax[fixed][0] != '[')
    fixed++;
  if (g_str_has_suffix(syntax[fixed - 1], "…"))
    position = MIN(position, fixed - 1);
  if (position < fixed)
    offer_for(completer, syntax[position]);
  for (int i = fixed; position >= fixed && syntax[i]; i++)
    offer_option(completer, syntax[i]);
}

TwCompletion tw_complete_step(TwArena *arena, const TwSchedule *schedule, const char *typed) {
  const char *space = strrchr(typed, ' ');
  TwCompletion completion = {.start = space ? space + 1 - typed : 0};
  g_autofree char *before = g_strstrip(g_strndup(typed, completion.start));
  g_auto(GStrv) words = *before ? g_regex_split_simple(" +", before, 0, 0) : g_new0(char *, 1);
  Completer completer = {arena, schedule, typed + completion.start, words[0] ? words[1] : NULL,
                         .typed = words};
  int count;
  const TwStepKind *kinds = tw_step_kinds(&count);
  for (int i = 0; i < count; i++)
    if (!words[0])
      offer(&completer, kinds[i].name);
    else if (g_str_equal(words[0], kinds[i].name))
      completion.kind = &kinds[i];
  if (completion.kind)
    offer_arguments(&completer, completion.kind, g_strv_length(words));
  completion.words = completer.words;
  return completion;
}
