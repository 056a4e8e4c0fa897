/* A change to a schedule's steps, and what comes of trying it. */
#pragma once

#include "canvas/gesture/relocation.h"
#include "core/advice/recipes.h"

/* It adds `lines`, or makes `changes`. Or it finds out which when it is tried, to grant `wish` or
 * to fit `intrinsic` to a loop. Its steps are printed, as a document holds them. */
typedef struct {
  const char *title; /* of its entry in the list of steps; NULL if its steps say it */
  /* Besides those of recipes.h, a wish to tensorize hands to the device what the processor touches
   * in its stages, or with none in all. */
  const TwWish *wish;
  const char *memory; /* as `scope=` names it: the wish is to keep its stages or tensors there */
  const char *lines;
  TwStepChanges changes; /* in the order of the steps */
  const TwIntrinsic *intrinsic;
  const char *stage;
  const char *loop; /* NULL for the stage as a whole */
} TwEdit;

typedef struct {
  TwArena *arena;
  TwEdit edit;          /* unless it is refused, as `lines` or `changes`: the edit to commit */
  const char *title;    /* "Vectorize 4 stages", or NULL */
  const char *summary;  /* what its steps do, in sentences; NULL if the step's help says it */
  const char *text;     /* the steps that it adds, or the first that it changes */
  TwSchedule *schedule; /* NULL if it is refused */
  GError *refusal;      /* NULL unless it is refused and was to be explained */
  const char *casualty; /* the first later step that would no longer apply, or NULL */
} TwTryout;

/* Any thread may try an edit. The tryout borrows the edit's strings. To `explain` a refusal takes
 * longer, as its fixes are tried too. */
TwTryout *tw_edit_try(const TwSchedule *schedule, TwEdit edit, bool explain);
void tw_tryout_free(TwTryout *tryout);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TwTryout, tw_tryout_free)

/* `edit`, which now also puts `step` in the place of the step that has its number. */
TwEdit tw_edit_change(TwArena *arena, TwEdit edit, const TwStep *step);
TwEdit tw_edit_delete(TwArena *arena, int step);
