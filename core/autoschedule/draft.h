/* A candidate schedule, as the rules build it: the steps so far, and the choices that led there. */
#pragma once

#include "core/insight/insight.h"
#include "core/ir/attributes.h"
#include "core/schedule/schedule.h"

#include <gio/gio.h>

/* Each rule serves one idea, and goes on from any loops. So the tuner applies all at once, and the
 * hints one after another. */
typedef enum {
  TW_IDEA_ALL,
  TW_IDEA_TILES,   /* products, in tiles of registers */
  TW_IDEA_BLOCKS,  /* products, in blocks for the caches with their operands packed */
  TW_IDEA_INLINE,  /* stages that are read once */
  TW_IDEA_VECTORS, /* all but products */
  TW_IDEA_STRIPS,  /* stages inside the loops of their readers */
  TW_IDEA_SCATTER, /* reductions that pick their terms for each element */
  TW_IDEA_TIME,    /* recurrences, tiled in time */
  TW_IDEA_THREADS,
} TwIdea;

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
  TwIdea idea;
  TwStrings stages;          /* to which the rules keep, unless there are none */
  GCancellable *cancellable; /* may be NULL; once it is cancelled, no step is added */
  const char *target;        /* whose device, if it has one, should do the work; NULL is generic */
  bool is_clock_still;       /* the target's clock is known not to count the processor's work */
  TwStrings spared;          /* the device's stages, which the processor's rules leave alone */

  const TwSchedule *schedule; /* kept by `tried` */
  TwChoices choices;
  TwSteps steps;
  const TwInsight *insight; /* NULL, or of the schedule as it was after `surveyed` steps */
  int surveyed;
  const char *gaps; /* NULL, or sentences on the intrinsics that a mapping lacked */
} TwCandidateDraft;

GHashTable *tw_tried_steps_new(void);

bool tw_draft_pursues(const TwCandidateDraft *draft, TwIdea idea);
bool tw_draft_covers(const TwCandidateDraft *draft, const char *stage);
/* An insight that is up to date for the loops of `stage`, or for all if that is NULL. */
const TwInsight *tw_draft_survey(TwCandidateDraft *draft, const char *stage);
/* Takes back the steps since `earlier`, a copy of the draft. The choices since stay on offer. */
void tw_draft_rewind(TwCandidateDraft *draft, const TwCandidateDraft *earlier);

void tw_draft_wish(TwCandidateDraft *draft, const char *stage, const char *what, int value);
/* If it is asked again, the later options replace the earlier. */
int tw_draft_choose(TwCandidateDraft *draft, const char *stage, const char *what, TwInts options);
#define TW_INTS(...)                                                                               \
  ((TwInts){.at = (int[]){__VA_ARGS__}, .count = sizeof((int[]){__VA_ARGS__}) / sizeof(int)})
bool tw_draft_decide(TwCandidateDraft *draft, const char *stage, const char *what, bool favourite);

/* Adds the step if it is legal, and tells whether it was. */
bool tw_draft_add(TwCandidateDraft *draft, const TwStep *step);
/* Likewise, with the arguments of tw_step. */
#define tw_draft_try(draft, ...) tw_draft_add(draft, tw_step((draft)->arena, __VA_ARGS__))

/* Adds steps that are known to lead to `result`. */
void tw_draft_adopt(TwCandidateDraft *draft, TwSteps steps, const TwSchedule *result);
/* Each returns whether it added steps. The second adds those of tw_find_recipe. */
bool tw_draft_add_all(TwCandidateDraft *draft, TwSteps steps);
bool tw_draft_follow_recipe(TwCandidateDraft *draft, TwStepId step, const char *stage,
                            TwPlace place);
/* As a vector loop or an unrolled one. Adds no step if the loop has that mark already. */
bool tw_draft_mark(TwCandidateDraft *draft, TwPlace loop, TwLoopMark mark);

typedef struct {
  const char *outer; /* NULL if the loop was not split */
  const char *inner;
} TwHalves;

/* The halves are named `base` and a letter of `suffixes` each. For a space, it is the loop's name.
 */
TwHalves tw_draft_split(TwCandidateDraft *draft, const char *stage, const char *loop, int factor,
                        TwTail tail, const char *base, const char *suffixes);
/* Adds no step if the loops are in that order already. */
bool tw_draft_reorder(TwCandidateDraft *draft, const char *stage, TwStrings loops);

/* Adds the name unless it is there. */
void tw_names_add(TwArena *arena, TwStrings *names, const char *name);
