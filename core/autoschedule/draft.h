/* A candidate schedule, as the rules build it: the steps so far, and the choices that led there. */
#pragma once

#include "core/schedule/schedule.h"
#include "core/target/machine.h"

typedef struct {
  const char *name; /* "C/tile" */
  int value;
  TwInts options; /* the rule's favourite first */
} TwChoice;
typedef TW_LIST(TwChoice) TwChoices;

typedef struct {
  TwArena *arena;
  TwBindings sizes;
  TwMachine machine; /* its cores are the threads to use */
  GHashTable *tried; /* from tw_tried_steps_new, shared by drafts so that no step is judged twice */
  TwChoices wishes;  /* values to take, where a rule offers them */

  const TwSchedule *schedule; /* kept by `tried` */
  TwChoices choices;
  TwSteps steps;
} TwCandidateDraft;

GHashTable *tw_tried_steps_new(void);

int tw_draft_choose(TwCandidateDraft *draft, const char *stage, const char *what, TwInts options);
#define TW_INTS(...)                                                                               \
  ((TwInts){.at = (int[]){__VA_ARGS__}, .count = sizeof((int[]){__VA_ARGS__}) / sizeof(int)})
bool tw_draft_decide(TwCandidateDraft *draft, const char *stage, const char *what, bool favourite);

/* Adds the step if it is legal, and tells whether it was. */
bool tw_draft_add(TwCandidateDraft *draft, const TwStep *step);
/* Likewise, with the arguments of tw_step. */
#define tw_draft_try(draft, ...) tw_draft_add(draft, tw_step((draft)->arena, __VA_ARGS__))

typedef struct {
  const char *outer; /* NULL if the loop was not split */
  const char *inner;
} TwHalves;

/* The halves are named `base` and a letter of `suffixes` each.  */
TwHalves tw_draft_split(TwCandidateDraft *draft, const char *stage, const char *loop, int factor,
                        TwTail tail, const char *base, const char *suffixes);
/* Skips the NULLs among `loops`, and adds no step if they are in that order already. */
bool tw_draft_reorder(TwCandidateDraft *draft, const char *stage, TwStrings loops);
