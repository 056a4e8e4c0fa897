/* One text of an intrinsic as a function to call, and as a kernel that says what it should give. */
#pragma once

#include "core/ir/stmt.h"
#include "core/target/target.h"

/* A size cannot be negative, so each stride is passed with this added. */
#define TW_STRIDE_BIAS (INT64_C(1) << 40)

/* A tensor of the intrinsic, as a view of a flat buffer. All but `buffer` are sizes of the
 * function. */
typedef struct {
  TwDemand demand;
  const TwTensor *buffer;
  const TwVar *length;
  const TwVar *offset;
  TwVars strides;
} TwSubjectView;

typedef struct {
  const TwIntrinsic *intrinsic;
  const TwImpl *impl;
  TwCallMode mode;
  TW_LIST(TwSubjectView) views; /* as the intrinsic's demands */
  /* Takes the sizes, scalars and tensors of the description, and the sizes of each view. */
  const TwFunc *func;
  /* The description, for this mode. Its one more input is the output as it was before. */
  const TwKernel *kernel;
} TwSubject;

bool tw_subject_init(TwSubject *subject, TwArena *arena, const TwIntrinsic *intrinsic,
                     const TwImpl *impl, TwCallMode mode, const TwTarget *target, GError **error);
