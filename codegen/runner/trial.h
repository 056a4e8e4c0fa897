/* The data of one call of a kernel. */
#pragma once

#include "codegen/runner/child.h"
#include "core/interpreter/array.h"

/* No one kind of data shows every fault. */
typedef enum {
  TW_DATA_WHOLE,    /* small and never 0: sums are exact, so that a dropped term shows */
  TW_DATA_RICH,     /* floats with all their digits; integers of any size, the extremes too */
  TW_DATA_POSITIVE, /* where `sqrt` and `log` give numbers */
  TW_DATA_KINDS,
} TwDataKind;

typedef struct {
  const TwFunc *func; /* for the scalars that its passes fixed; may be NULL */
  TwBindings sizes;
  const TwArray *const *inputs; /* NULL, or for each input of the kernel an array or NULL */
  TwDataKind kind;              /* of those that are not given */
  uint64_t seed;
} TwTrialRequest;

typedef struct {
  TwArena *arena;
  const TwKernel *kernel;
  TwBindings sizes;
  const TwArray **inputs; /* one for each of the kernel's */
  TwArray **outputs;      /* likewise */
} TwTrial;

/* Refuses tensors beyond the memory limit of `options` before it allocates any. */
TwTrial *tw_trial_new(const TwKernel *kernel, const TwTrialRequest *request,
                      const TwRunOptions *options, GError **error);
/* At `sizes`, or the samples of those that it lacks, with data that no operation is slow on. */
TwTrial *tw_trial_new_for_timing(const TwFunc *func, TwBindings sizes, const TwRunOptions *options,
                                 GError **error);
void tw_trial_free(TwTrial *trial);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TwTrial, tw_trial_free)

/* The array that a parameter of the C function stands for; NULL for a size or a hoisted table. */
const TwArray *tw_trial_find_array(const TwTrial *trial, TwParam param);
/* A call of `func` on the trial's data, in its arena. The placement also picks the poison. */
TwInvocation tw_trial_prepare(const TwTrial *trial, const TwFunc *func, int placement);
/* The byte that fills outputs before the call. */
int tw_placement_get_poison(int placement);

void tw_array_fill(TwArray *array, TwDataKind kind, uint64_t seed);
/* From 0 to 7: what TW_DATA_WHOLE is made from. It is a macro so that it can be exported as text.
 */
#define TW_WHOLE_HASH(index, seed)                                                                 \
  ((((index) + (seed)*7919) * ((index) + 1000003) * 0x9e3779b97f4a7c15) >> 61)

TwArgument tw_argument_for_size(TwArena *arena, int64_t value);
