/* Calls the function of a subject, and compares what it gives with the interpreter. */
#pragma once

#include "codegen/runner/child.h"
#include "codegen/runner/verify-cases.h"

typedef enum {
  TW_MISTAKE_NONE,
  TW_MISTAKE_CRASH,
  TW_MISTAKE_VALUE,
  TW_MISTAKE_STRAY_WRITE, /* between the elements of the output */
} TwMistakeKind;

/* One call. `random` decides its layouts, and is left as the next call needs it. */
typedef struct {
  TwCase test;
  GRand *random;
  int calls_run;               /* of the circuit's, or 0 for all */
  const TwIntrinsic *relaying; /* NULL, or it finds other layouts and another old output */
} TwSubjectCall;

typedef struct {
  TwMistakeKind kind;
  const char *text; /* the sizes and strides, and what went wrong */
  guint result;     /* a hash of the output */
  TwSubjectCall call;
} TwMistake;

typedef struct {
  TwArena *arena; /* for mistakes */
  TwChild *child;
  const TwSubject *subject;
  int function;  /* among the child's */
  int compared;  /* calls so far */
  GError *error; /* ends the test without a verdict */
} TwSubjectRun;

/* Compiles their functions, in order. */
TwChild *tw_compile_subjects(TwArena *arena, const TwSubject *subjects, int count,
                             const TwRunOptions *options, GCancellable *cancellable,
                             GError **error);
/* Goes through the subject's cases, up to the first mistake. */
TwMistake tw_subject_run_all(TwSubjectRun *run, double effort);
/* Repeats the call of a mistake in a new process, as often as is wanted. */
TwMistake tw_subject_run_again(TwSubjectRun *run, TwSubjectCall call);
