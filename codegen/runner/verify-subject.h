/* A circuit as a function to call. Each call in it has its setups, and is waited for at once. */
#pragma once

#include "codegen/runner/circuit.h"
#include "core/target/target.h"

/* A size cannot be negative, so each stride is passed with this added. */
#define TW_STRIDE_BIAS (INT64_C(1) << 40)

/* An input or the output of the circuit, as a view of a flat buffer. `length`, `offset` and
 * `strides` are sizes of the function. */
typedef struct {
  TwDemand demand;
  const TwIntrinsic *intrinsic; /* whose operand it is */
  const TwTensor *buffer;
  const TwVar *length;
  const TwVar *offset;
  TwVars strides;
} TwSubjectView;

typedef struct {
  TwCircuit circuit;            /* with sizes that fit the device's memories */
  TW_LIST(TwSubjectView) views; /* for each input tensor of its kernel; the last is the output */
  /* Takes the sizes, scalars and tensors of that kernel, and the sizes of each view. */
  const TwFunc *func; /* NULL if the circuit's buffers fit at no sizes */
  /* Two more sizes, if it uses the device: how many of the calls run, and whether each tile there
   * is the right half of a buffer twice as wide. */
  const TwVar *calls_run;
  const TwVar *is_spread;
} TwSubject;

bool tw_subject_init(TwSubject *subject, TwArena *arena, const TwCircuit *circuit,
                     const TwTarget *target, GError **error);
