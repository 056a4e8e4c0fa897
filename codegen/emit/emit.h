/* Writes lowered functions as a C file and its header.
 *
 * A function NAME is exported as `int NAME(params…)`, in the order of its `params`. A parameter
 * that is a TW_TENSOR_CONSTANT has its data exported too, as `NAME_table`. With scratch there are
 * also
 *
 *   size_t NAME_workspace_size(sizes…, int threads);   SIZE_MAX if the sizes are refused
 *   int NAME_with_workspace(params…, void *workspace, int threads);   any alignment will do
 *
 * NAME itself uses omp_get_max_threads() threads.
 *
 * A memory's `alloc` text is the body of `void *f(size_t bytes)`, and its `free` text that of
 * `void f(void *pointer)`. They run once in a call, for all the buffers in that memory.
 *
 * The callee of a TW_OP_EXTERN is declared from the types of its arguments, unless the C library or
 * a prelude has it. A function's attributes `c.prelude` and `c.link`, which only a
 * pass can set, act as those of an impl.
 *
 * For x86 targets the functions carry a target attribute, so they need no flags. Compiling with
 * -DTW_PORTABLE leaves it out, for running through SIMDe. */
#pragma once

#include "core/ir/stmt.h"
#include "core/target/target.h"

/* What an exported function returns. */
typedef enum {
  TW_STATUS_OK,
  TW_STATUS_BAD_SIZE, /* negative, or above 2^48 */
  TW_STATUS_BROKEN_ASSUMPTION,
  TW_STATUS_NO_MEMORY,
} TwStatus;

typedef struct {
  const TwFunc *func;
  const char *symbol;
  bool has_workspace; /* SYMBOL_workspace_size and SYMBOL_with_workspace exist */
  bool is_parallel;
} TwExport;

/* Immutable, and counted by its arena, which keeps the functions. */
typedef struct {
  TwArena *arena;
  const char *source;
  const char *header;
  TW_LIST(TwExport) exports; /* one for each function, in order */
  TwStrings links;           /* absolute paths of files to compile or link with it, each once */
  TwStrings flags;           /* for compiling and linking, after the files: -fopenmp, -lm */
  TwStrings cflags;          /* what compiling needs besides -O2: -march=native, -iquote/folder */
  TW_LIST(TwOrigin) origins; /* for each line of `source`, from 0; `stage` is NULL if it has none */
} TwCode;

/* `funcs` have been flattened and their storage planned. The source includes the header as
 * `header_name`; with NULL it stands alone. Refuses a name that C or its library owns. */
TwCode *tw_emit_c(const TwFunc *const *funcs, int count, const TwTarget *target,
                  const char *header_name, GError **error);
TwCode *tw_code_ref(const TwCode *code);
void tw_code_unref(TwCode *code);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TwCode, tw_code_unref)

/* "float", "int64_t", "bool". */
const char *tw_c_type_name(TwType type);
