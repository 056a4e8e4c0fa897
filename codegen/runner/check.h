/* Compiles a kernel once, runs it at many sizes, and compares it with the interpreter. */
#pragma once

#include "codegen/runner/options.h"
#include "codegen/runner/sizes.h"
#include "core/interpreter/interpreter.h"
#include "core/passes/versions.h"

/* NULL or zero asks for the usual check. */
typedef struct {
  TwBindings sizes;     /* in place of the kernel's samples, for the sizes that it names */
  bool only_sizes;      /* no awkward sizes */
  bool skip_intrinsics; /* do not verify each intrinsic by itself */
  bool tests_library;   /* built-in intrinsics get the whole test, not a short one */
  double effort;        /* scales the interpreter's budget and the number of cases; 0 is 1 */
  guint32 seed;
  /* NULL, or one for each of kernel->inputs, NULL where it is to be random. They are used at
   * `sizes`, which must fit their shapes. */
  const TwArray *const *inputs;
} TwCheckRequest;

typedef struct {
  TwBindings sizes;
  const TwTensor *tensor; /* the output of the kernel; NULL if the run gave no result */
  const char *element;    /* the first wrong one: "C[3, 4]" */
  const char *actual;     /* its values, as text */
  const char *expected;   /* the interpreter's */
  const char *reads;      /* what it was computed from, if that is little: "A[3] = nan"; or NULL */
  bool is_unwritten;      /* it still holds the poison that filled it */
  const TwArray *output;  /* what the C gave, with the tensor's shape */
  TW_LIST(int64_t) wrong; /* row-major offsets, ascending */
  int64_t judged;         /* fewer than output->count if only a sample was judged */
  const char *intrinsic;  /* one whose C disagrees with its description, or NULL */
  TwStrings suspects;     /* that one, or several that cannot be tested apart */
} TwCheckFailure;

typedef struct {
  TwArena *arena;
  bool passed;
  const char *summary; /* a sentence or two for users: the verdict, where it ran, any failure */
  TwVenue venue;
  TwSizeSets sizes;        /* those that passed */
  TwSizeSets inconclusive; /* those that did not fail, but where a fault could hardly have shown */
  int64_t elements;        /* compared in all */
  bool is_sampled;         /* whether some outputs were too large to judge whole */
  TwStrings intrinsics;    /* those that were verified apart from the kernel */
  TwStrings on_device;     /* of those, the ones that others had to load for or store from */
  TwStrings within_kernel; /* those that only the kernel's own runs could test */
  TwStrings caveats;       /* sentences on those that ignore a stride on the device */
  TwStrings notes;         /* of the passes */
  TwCheckFailure failure;
} TwCheck;

/* A wrong result, a crash and a hang are results that have not `passed`. NULL is for the rest: a
 * refusal by a pass, the compiler's failure, a limit, a cancel. */
TwCheck *tw_check(const TwSchedule *schedule, const TwRunOptions *options,
                  const TwCheckRequest *request, GCancellable *cancellable, GError **error);
/* Checks `func`, which is ready for the emitter, against its kernel. `schedule` only suggests
 * awkward sizes, and may be NULL. */
TwCheck *tw_check_func(const TwFunc *func, const TwSchedule *schedule, const TwRunOptions *options,
                       const TwCheckRequest *request, GCancellable *cancellable, GError **error);
/* Checks the one function that lowered `versions` of a kernel are exported as, and so its choice
 * among them: at the requested sizes, and on either side of each condition. */
TwCheck *tw_check_choice(TwVersions versions, const TwRunOptions *options,
                         const TwCheckRequest *request, GCancellable *cancellable, GError **error);
/* Whether a single element costs the interpreter so much that a check overruns its budget by
 * seconds. */
bool tw_check_is_slow(const TwKernel *kernel, TwBindings sizes);
void tw_check_free(TwCheck *check);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TwCheck, tw_check_free)
