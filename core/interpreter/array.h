/* A dense, row-major array that owns its elements. A scalar has rank 0. */
#pragma once

#include "core/ir/kernel.h"

enum { TW_MAX_RANK = 16 };

typedef struct {
  TwType type;
  int rank;
  int64_t shape[TW_MAX_RANK];
  int64_t count; /* of elements */
  void *data;    /* never NULL; use tw_value_load and tw_value_store */
  char *file;    /* that it was read from, for messages; or NULL */
} TwArray;

/* Zeroed. Fails with TW_ERROR_LIMIT if its size overflows or there is no memory. */
TwArray *tw_array_new(TwType type, int rank, const int64_t *shape, GError **error);
TwArray *tw_array_new_for_tensor(const TwTensor *tensor, TwBindings sizes, GError **error);
void tw_array_free(TwArray *array);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TwArray, tw_array_free)

size_t tw_array_count_bytes(const TwArray *array);
/* "f32[3, 4]" */
char *tw_array_describe(const TwArray *array);
/* "A[1, 2]" */
const char *tw_array_name_element(TwArena *arena, const char *name, const TwArray *array,
                                  int64_t offset);

/* Fills `shape`, which has room for the tensor's rank, and returns the number of elements. Returns
 * -1 with TW_ERROR_LIMIT if the bytes would overflow. */
int64_t tw_tensor_measure(const TwTensor *tensor, TwBindings sizes, int64_t *shape, GError **error);

/* The sizes at which the kernel takes `inputs`, one for each of kernel->inputs (NULL for scalars is
 * fine). Those in `given` are kept; one that no shape decides has its sample. Refuses a wrong type
 * or shape, naming both sides, and sizes that break an assumption. */
bool tw_kernel_infer_sizes(TwArena *arena, const TwKernel *kernel, const TwArray *const *inputs,
                           TwBindings given, TwBindings *sizes, GError **error);
/* Refuses a size that is missing or negative, and sizes that break an assumption. */
bool tw_kernel_check_sizes(const TwKernel *kernel, TwBindings sizes, GError **error);
/* Refuses sizes whose products could overflow, as the above does too. */
bool tw_kernel_check_products(const TwKernel *kernel, TwBindings sizes, GError **error);
