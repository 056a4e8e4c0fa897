/* The C interface of a kernel, from which its prototypes, definitions, calls and comments follow.
 *
 * A function NAME is exported as `int NAME(params…)`, in the order of its `params`, with the
 * strides of a view after its pointer. A parameter
 * that is a TW_TENSOR_CONSTANT has its data exported too, as `NAME_table`. With scratch there are
 * also
 *
 *   size_t NAME_workspace_size(sizes…, int threads);   SIZE_MAX if the sizes are refused
 *   int NAME_with_workspace(params…, void *workspace, int threads);   any alignment will do
 *
 * NAME itself uses omp_get_max_threads() threads. */
#pragma once

#include "core/passes/versions.h"

/* What an exported function returns. */
typedef enum {
  TW_STATUS_OK,
  TW_STATUS_BAD_SIZE,
  TW_STATUS_BROKEN_ASSUMPTION,
  TW_STATUS_NO_MEMORY,
  TW_STATUS_NO_TARGET,
  TW_STATUS_COUNT,
} TwStatus;
/* Each but the first, as the header says it: "lack of memory". */
extern const char *const tw_status_causes[TW_STATUS_COUNT];

typedef enum {
  TW_PASSES_SIZE,
  TW_PASSES_SCALAR,
  TW_PASSES_TENSOR, /* the caller's elements */
  TW_PASSES_STRIDE, /* of the view before it */
  TW_PASSES_TABLE,  /* elements that are exported with the function */
  TW_PASSES_WORKSPACE,
  TW_PASSES_THREADS,
} TwCRole;

typedef struct {
  TwCRole role;
  const char *name; /* the kernel's; the emitter changes it where C has taken that */
  const char *type; /* of the value, or of what it points at: "float", "void" */
  bool is_pointer;
  bool is_const;
  TwParam param;     /* what it stands for; empty for the workspace and the threads */
  const char *table; /* TW_PASSES_TABLE: the symbol of the data */
} TwCParam;
typedef TW_LIST(TwCParam *) TwCParams;

typedef struct {
  const char *result;
  const char *symbol;
  TwCParams params;
  const char *comment; /* for the header, or NULL */
  bool is_static;
} TwCFunction;

/* The functions of a kernel, or the static ones of one of its versions. They share their
 * parameters. */
typedef struct {
  const TwFunc *func;
  const char *symbol;
  bool has_workspace;
  bool is_parallel;
  bool is_static;
  TwVersions versions; /* lowered, in the order in which they are tried; `func` is the last's */
  TwCParam *workspace;
  TwCParam *threads;
  const TwCFunction *plain;
  const TwCFunction *workspace_size; /* these two are NULL without `has_workspace` */
  const TwCFunction *with_workspace;
  TW_LIST(const TwCFunction *) functions; /* all that it has */
} TwExport;

TwExport tw_describe_export(TwArena *arena, const TwFunc *func, bool has_workspace,
                            bool is_parallel);
/* A version of `whole`. If that has a workspace, it has no plain function but in name. The size
 * function of an only version is that of `whole` itself. */
TwExport tw_describe_version(TwArena *arena, const TwFunc *func, const char *symbol,
                             const TwExport *whole);
/* Those of its functions' passes. If it has several versions, each says which it is about. */
TwStrings tw_list_notes(TwArena *arena, const TwExport *export);
/* Those of the plain function. */
TwCParams tw_list_c_params(TwArena *arena, const TwFunc *func);

typedef enum {
  TW_PARAMS_NAMELESS,   /* const float * */
  TW_PARAMS_NAMED,      /* const float *a */
  TW_PARAMS_RESTRICTED, /* const float *restrict a */
} TwParamStyle;

/* What goes before the parameter's name, with any space that it needs. */
const char *tw_c_param_type(TwArena *arena, const TwCParam *param, TwParamStyle style);
/* `int f(int64_t n, float *y)` */
const char *tw_c_heading(TwArena *arena, const TwCFunction *function, TwParamStyle style);
/* `f(n, y)`. `spell` gives each argument in turn; with NULL they are the parameters' names. */
typedef const char *(*TwArgumentSpeller)(TwArena *arena, const TwCParam *param, void *data);
const char *tw_c_call(TwArena *arena, const TwCFunction *function, TwArgumentSpeller spell,
                      void *data);
