/* What the words of a step name in a plan. Each function refuses with the place of its word. */
#pragma once

#include "core/language/step-text.h"
#include "core/lowering/plan.h"

typedef struct {
  TwPlanStage *stage;
  int level;
  const TwVar *var;
} TwNamedLoop;

/* A stage that a word names, alone or with its loop, is edited: see tw_plan_edit. */
TwPlanStage *tw_word_find_stage(TwPlan *plan, const TwWord *word, GError **error);
/* An input, a constant, or what a stage computes or copies. */
const TwTensor *tw_word_find_tensor(const TwPlan *plan, const TwWord *word, GError **error);
bool tw_word_find_loop(TwPlan *plan, const TwWord *word, TwNamedLoop *loop, GError **error);
/* Refuses a loop of another stage than `own`, unless that is NULL. */
bool tw_word_find_own_loop(TwPlan *plan, const TwPlanStage *own, const TwWord *word,
                           TwNamedLoop *loop, GError **error);
bool tw_word_find_place(TwPlan *plan, const TwWord *word, const TwVar **place, GError **error);
/* A whole number from 1 to TW_MAX_SPLIT_FACTOR. */
bool tw_word_read_count(const TwWord *word, int64_t *count, GError **error);
bool tw_word_check_name(const TwWord *word, GError **error);
/* Refuses a name that a tensor, a stage, a size or a scalar has. */
bool tw_word_check_new_stage(const TwPlan *plan, const TwWord *word, GError **error);

/* Refuses a step that needs the buffer of a stage which is inlined. */
bool tw_refuse_unstored(const TwPlan *plan, const TwPlanStage *stage, GError **error);

/* `wanted`, with a number if the stage has a loop of that name. */
const char *tw_plan_stage_choose_name(TwArena *arena, const TwPlanStage *stage, const char *wanted);
TwStrings tw_plan_stage_list_loops(TwArena *arena, const TwPlanStage *stage);
