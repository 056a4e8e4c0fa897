/* Writes lowered functions as a C file and its header. interface.h says what they export.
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

#include "codegen/emit/interface.h"
#include "codegen/emit/passage.h"
#include "core/target/target.h"

/* A file for several targets has a section for each, which is written like a file of its own with
 * static functions. A last section holds the exported functions, which choose among them. */

/* Immutable, and counted by its arena, which keeps the functions. */
typedef struct {
  TwArena *arena;
  const char *source;
  const char *header;
  const char *header_name;   /* by which the source includes it, or NULL */
  TW_LIST(TwExport) exports; /* one for each function, in order */
  TwStrings links;           /* absolute paths of files to compile or link with it, each once */
  TwStrings flags;           /* for compiling and linking, after the files: -fopenmp, -lm */
  TwStrings cflags;          /* what compiling needs besides -O2: -march=native, -iquote/folder */
  TwStrings own_cflags;      /* those of them that hold wherever it runs: all but the processor's */
  const char *clock;         /* the exported function that reads the target's, or NULL */
  TW_LIST(TwOrigin) origins; /* for each line of `source`, from 0; `stage` is NULL if it has none */
  TW_LIST(const TwPassage *) passages; /* likewise; NULL outside the bodies of the functions */
  int first_entry_line;                /* from there on, functions only choose among versions */
  TwStrings targets;
} TwCode;

/* `funcs` have been flattened and their storage planned. The source includes the header as
 * `header_name`; with NULL it stands alone. Refuses a name that C or its library owns. */
TwCode *tw_emit_c(const TwFunc *const *funcs, int count, const TwTarget *target,
                  const char *header_name, GError **error);
/* The same for versions that are lowered. Those of a kernel become one function. */
TwCode *tw_emit_versions(TwVersions versions, const char *header_name, GError **error);
void tw_code_unref(TwCode *code);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TwCode, tw_code_unref)
