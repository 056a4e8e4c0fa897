/* A check under way: its calls, and what they have shown. */
#pragma once

#include "codegen/runner/compare.h"

typedef struct {
  TwTrialRequest request;
  double budget;
  TwDoubt doubt;
} TwDoubtedSizes;

typedef struct {
  TwCheck *check;
  const TwFunc *func;
  const TwRunOptions *options;
  const TwCheckRequest *request;
  GCancellable *cancellable;
  TwChild *child;
  double effort;
  int calls;
  const char *strides; /* of the call that is being judged, or NULL */
  GError *error;       /* ends the check without a verdict */
  /* Of a kernel with a recurrence: */
  double patience; /* what the calls at the sizes under way may still spend on single elements */
  bool is_unfused; /* the child's C rounds every product */
  bool has_one_version; /* so that `func` is all of the child's C */
  TW_LIST(TwDoubtedSizes) doubted;
} TwCheckRun;

/* Whether it has neither an error nor a verdict. */
bool tw_check_goes_on(const TwCheckRun *checker);
/* One call, with the data that the request names. `budget` is of the interpreter's work. */
TwDoubt tw_check_try_once(TwCheckRun *checker, TwTrialRequest request, double budget);
/* Some calls with the usual data, which share the budget. The sizes then pass, or are doubted. */
TwDoubt tw_check_try_sizes(TwCheckRun *checker, TwTrialRequest request, int calls, double budget);
/* For sizes that have had only special values, which show little of a recurrence. */
void tw_check_note_sweep(const TwCheckRun *checker, TwBindings sizes);
/* Like tw_check_try_sizes. Where that shows little, it goes on to smaller sizes. */
void tw_check_try_chosen(TwCheckRun *checker, TwTrialRequest request, int calls, double budget);
/* Ends the child, and settles the doubts that it can. A check that has shown nothing is an error.
 */
void tw_check_finish(TwCheckRun *checker);
/* A sentence on the sizes that are still in doubt, or NULL. */
const char *tw_check_describe_doubts(const TwCheckRun *checker);
