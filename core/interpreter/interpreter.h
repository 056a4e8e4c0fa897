/* The reference: runs an unscheduled kernel with bounds checks, an element at a time, and remembers
 * the elements of stages that it has computed. One thread uses an interpreter at a time. */
#pragma once

#include "core/interpreter/array.h"
#include "core/interpreter/reference.h"

#include <gio/gio.h>

typedef struct TwInterpreter TwInterpreter;

/* `inputs` has a pointer for each of kernel->inputs: to a tensor's dense elements, or to a scalar
 * in its C type. The kernel and the data must outlive the interpreter. `sizes` binds every size;
 * negative ones and broken assumptions are refused. `cancellable` may be NULL. */
TwInterpreter *tw_interpreter_new(const TwKernel *kernel, TwBindings sizes,
                                  const void *const *inputs, GCancellable *cancellable,
                                  GError **error);
void tw_interpreter_free(TwInterpreter *interpreter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TwInterpreter, tw_interpreter_free)

/* These two come before any element is asked for. */
/* The members of the tensor's recurrence, if it is in one, read it from `elements`, which are
 * dense. Each of its own is then one step from those, so that neither work nor ranges add up. */
void tw_interpreter_trust(TwInterpreter *interpreter, const TwTensor *tensor, const void *elements);
/* For C that rounds every product before it adds it. */
void tw_interpreter_forbid_fusing(TwInterpreter *interpreter);

/* After `work` more, computing an element of a recurrence fails with TW_ERROR_LIMIT. */
void tw_interpreter_limit_recurrences(TwInterpreter *interpreter, double work);

/* Element `offset`, in row-major order, of any stage. Computes only what that element needs, so it
 * suits a loop over all elements as well as a sample. Fails on a read out of bounds
 * or of an element that is not yet computed (TW_ERROR_REFUSED) or with G_IO_ERROR_CANCELLED. */
bool tw_interpreter_get(TwInterpreter *interpreter, const TwTensor *tensor, int64_t offset,
                        TwReference *reference, GError **error);
typedef struct {
  const TwTensor *tensor;
  int64_t offset;
} TwRead;
/* The TwRead of each input element that an element needs; NULL if there are more than `most`. */
GArray *tw_interpreter_list_reads(TwInterpreter *interpreter, const TwTensor *tensor,
                                  int64_t offset, int most);
/* The values of a whole stage. */
TwArray *tw_interpreter_compute(TwInterpreter *interpreter, const TwTensor *tensor, GError **error);

/* Work is counted in nodes of expressions; 30 to 100 million take a second. */
double tw_interpreter_estimate_work(const TwInterpreter *interpreter); /* for every stage, whole */
int64_t tw_interpreter_count_work(const TwInterpreter *interpreter);   /* so far */
