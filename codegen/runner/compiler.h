/* Runs the C compiler on files in a scratch folder, through the cache. */
#pragma once

#include "codegen/emit/emit.h"
#include "codegen/runner/process.h"

/* Files are named as in the scratch folder. Arrays end in NULL, and may be NULL. */
typedef struct {
  const char *output;
  const char *const *sources; /* given to the compiler */
  const char *const *headers; /* what they include from the folder */
  const char *mode;           /* more flags, as -c; with none, the files of `code` are linked */
  const TwCode *code;         /* that of the sources, for what it links and includes; or NULL */
  bool is_portable;           /* it has no use for the target's instructions */
} TwCompile;

bool tw_compile(const TwSandbox *scratch, const TwCompile *compile, GError **error);

/* Starts a program that was compiled so, through the runner command if there is one. */
TwProcess *tw_start_program(const TwSandbox *scratch, const char *name, bool is_timed,
                            GError **error);

#define TW_NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})
