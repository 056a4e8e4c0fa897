/* The data of one call of a kernel. */
#pragma once

#include "codegen/runner/child.h"
#include "codegen/runner/data.h"

typedef struct {
  const TwFunc *func; /* for the scalars that its passes fixed; may be NULL */
  TwBindings sizes;
  const TwArray *const *inputs; /* NULL, or for each input of the kernel an array or NULL */
  TwData data;                  /* of those that are not given */
} TwTrialRequest;

typedef struct {
  TwArena *arena;
  const TwKernel *kernel;
  TwBindings sizes;
  const TwArray **inputs; /* one for each of the kernel's */
  TwArray **outputs;      /* likewise */
  bool has_given_data;
} TwTrial;

/* Refuses tensors beyond the memory limit of `options` before it allocates any. */
TwTrial *tw_trial_new(const TwKernel *kernel, const TwTrialRequest *request,
                      const TwRunOptions *options, GError **error);
void tw_trial_free(TwTrial *trial);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TwTrial, tw_trial_free)

/* The array that a scalar or a tensor of the C function stands for. Of an input that an output is
 * stored in, it is the output's, which each tw_trial_prepare fills from the input's. */
const TwArray *tw_trial_find_array(const TwTrial *trial, TwParam param);
/* A call of `func` on the trial's data, in its arena. The placement also picks the poison.
 * Views are dense in it; see views.h. */
TwInvocation tw_trial_prepare(const TwTrial *trial, const TwFunc *func, int placement);
/* The byte that fills outputs before the call. */
int tw_placement_get_poison(int placement);

/* The value of one of the function's sizes, or of a stride if its view is dense. */
int64_t tw_trial_get_size(const TwTrial *trial, const TwVar *size);
