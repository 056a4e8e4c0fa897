/* Takes test cases through the whole compiler, in a process that may crash. */
#pragma once

#include "core/proof/proof.h"
#include "tests/property/draft.h"
#include "tests/property/traits.h"

typedef enum {
  TW_PHASE_PARSE,
  TW_PHASE_SCHEDULE,
  TW_PHASE_WORK,
  TW_PHASE_PROVE,
  TW_PHASE_EMIT,
  TW_PHASE_COMPILE,
  TW_PHASE_RUN,
} TwPhase;

typedef struct {
  TwPhase last_phase;
  bool skips_proof;
  bool wants_all_sizes; /* any lesser proof is a fault */
  const char *compiler;
  const char *flags;
  const char *target;
  const char *runner;
} TwExamination;

/* Plain data, since it comes from another process. */
typedef struct {
  char steps[2048];      /* one on each line, with any that crashed */
  TwPhase phase;         /* the last that was begun */
  char fault[2048];      /* empty if there is none */
  int bounded_stages;    /* those whose work was judged */
  bool is_too_intricate; /* a random kernel met a limit of the language, which is no fault */
  TwTraits traits;
  bool has_proof;
  TwProofOutcome outcome;
  double proof_seconds; /* of processor time */
} TwFinding;

typedef struct {
  TwDraft draft;
  guint32 seed;
  int random_steps;      /* to add to those of the draft */
  bool may_refuse_steps; /* those of the draft, which were drawn before its kernel was changed */
  TwFinding finding;
} TwSubject;

/* Fills in each finding. All of the kernels go through the C compiler together. */
void tw_examine(TwSubject *subjects, int count, const TwExamination *examination);
