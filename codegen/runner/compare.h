/* Judges the outputs of a trial against the interpreter. */
#pragma once

#include "codegen/runner/check.h"
#include "codegen/runner/doubts.h"
#include "codegen/runner/trial.h"

typedef struct {
  double budget; /* of the interpreter's work; beyond it, a sample is judged */
  int poison;    /* elements that still hold this byte are judged first */
  GCancellable *cancellable;
  /* One element of a recurrence may cost more than the budget. Beyond this, none is judged. */
  double patience;
  bool is_unfused; /* the C rounds every product */
} TwJudging;

typedef struct {
  int64_t elements; /* that were judged */
  double work;
  bool is_sampled;
  TwDoubt doubt;          /* of any output, if the kernel has a recurrence */
  TwCheckFailure failure; /* its tensor is NULL if all is right */
} TwJudgement;

/* A failure lives in `arena`, which then keeps the trial. */
bool tw_trial_judge(TwArena *arena, const TwTrial *trial, const TwJudging *judging,
                    TwJudgement *judgement, GError **error);

/* A sentence or two on the first wrong element. */
const char *tw_check_failure_describe(TwArena *arena, const TwCheckFailure *failure);

TwInterpreter *tw_trial_new_interpreter(const TwTrial *trial, GCancellable *cancellable,
                                        GError **error);
/* Element `number` of a sample of `array`: the first and last, then edges and inner ones in turn.
 */
int64_t tw_array_sample_offset(const TwArray *array, GRand *random, int64_t number);
