/* What a `.tw` file says, once it is parsed and its types are checked. */
#pragma once

#include "core/ir/hardware.h"

typedef struct {
  const TwVar *var;
  const TwExpr *extent; /* in the sizes alone; wrapped in max(…, 0) if it could be negative */
  bool is_reversed;     /* a stage's own axis: its loop runs downwards */
  /* Reduction axes of a kernel: each is NULL unless it has one. The extent is the hull of
   * low <= var < high, which restate the stage's conditions for evaluation, and may load. */
  const TwExpr *low;
  const TwExpr *high;
  const TwExpr *origin; /* the axis as it is written is origin + var */
} TwAxis;
typedef TW_LIST(TwAxis) TwAxes;

/* Stands in a stage's conditions for a bound that comes from data. */
typedef struct {
  const TwVar *var;
  const TwExpr *value; /* of the axes; it may be loaded wherever those that it uses are in range */
} TwDataEnd;
typedef TW_LIST(TwDataEnd) TwDataEnds;

/* tensor[axes] = value, or its reduction over `reduction_axes`. `value` holds no reduction. */
typedef struct {
  const TwTensor *tensor; /* its name is the stage's */
  TwAxes axes;
  TwAxes reduction_axes; /* empty unless it is a reduction */
  TwOp reducer;          /* that of a row in reducer.h */
  const TwExpr *value;
  TwExprs conditions; /* of indices: a point is taken only where these all hold (domain.h) */
  TwDataEnds data_ends;
  TwLocation where;
  /* Stages that depend on each other form a recurrence, with the reductions inside them. They are
   * neighbours in their kernel, in the order of running, and have one number, from 1; others 0. */
  int recurrence;
  int shared_axes; /* how many leading axes are common loops with the stage before it there */
} TwStage;
typedef TW_LIST(const TwStage *) TwStages;

/* One of the two is set. */
typedef struct {
  const TwVar *var; /* a size, of type TW_INDEX, or a scalar */
  const TwTensor *tensor;
} TwParam;
typedef TW_LIST(TwParam) TwParams;

typedef struct {
  const char *name;
  const char *value;
  bool is_text; /* it was quoted; otherwise a number or a bool, as written */
} TwAttr;
typedef TW_LIST(TwAttr) TwAttrs;

/* `test` holds for each element of the input, which it names as the variable `element`. */
typedef struct {
  const TwTensor *tensor; /* NULL if the input is the scalar `element` itself */
  const TwVar *element;
  const TwExpr *test; /* of that, the sizes and scalars */
  TwLocation where;
} TwDataAssumption;
typedef TW_LIST(TwDataAssumption) TwDataAssumptions;

typedef struct TwKernel TwKernel;
struct TwKernel {
  const char *name;
  TwVars sizes;        /* in order of first appearance */
  TwParams inputs;     /* tensors and scalars, as declared */
  TwTensors outputs;   /* as named after the arrow */
  TwTensors constants; /* its own, and those of the file that it reads */
  TwStages stages;     /* producers before their readers, but within a recurrence */
  TwExprs assumptions; /* of the sizes */
  TwBindings samples;  /* one for each size, in order; they meet the assumptions */
  TwAttrs attrs;
  TwLocation where;
  TwDataAssumptions data_assumptions;
  TwExprs products; /* of sizes, that must not overflow (products.h) */
  /* Under a schedule's `when`, a kernel is a copy of `whole` that also assumes `condition`, and has
   * samples that meet it. Otherwise these are NULL. */
  const TwKernel *whole;
  const TwExpr *condition;
  const char *condition_text;
  TwTargetBlocks targets; /* those of its program */
};

/* C text is NULL where it is absent. */
typedef struct {
  const char *target;
  const char *prelude;
  const char *body;
  const char *update;
  const char *init;
  TwStrings links; /* absolute paths */
  TwLocation where;
  TW_LIST(TwStateSetup) setups;
  const TwQueue *queue; /* NULL, or its calls only start their work */
} TwImpl;

/* What an intrinsic demands of one of its tensors. */
typedef struct {
  const TwTensor *tensor;
  bool strided;
  int align;              /* bytes, or 0 */
  int pitch;              /* elements from one row to the next, or 0 for any number */
  const TwMemory *memory; /* or NULL for any */
  bool is_global;         /* `scope x global`: any memory but a device's */
} TwDemand;

typedef struct {
  const TwKernel *description; /* its name is the intrinsic's */
  TW_LIST(TwDemand) demands;   /* one for each input tensor, then each output */
  TW_LIST(TwImpl) impls;
  bool is_builtin; /* from the library in data/, whose C text needs no consent to run */
} TwIntrinsic;

/* A step as it was typed, without its comment; `where` is at its first character. */
typedef struct {
  const char *text;
  TwLocation where;
} TwStepLine;
typedef TW_LIST(TwStepLine) TwStepLines;

/* A `schedule` block. */
typedef struct {
  const TwKernel *kernel; /* under the block's condition, if it has one */
  const char *name;       /* with any `for` and `when`: see core/language/heading.h */
  TwStepLines steps;
  TwLocation where;
} TwScript;

/* A file with its imports and the built-in intrinsics. */
typedef struct {
  TwArena *arena;
  const char *path;
  TW_LIST(const TwKernel *) kernels;
  TW_LIST(const TwIntrinsic *) intrinsics; /* the user's first; they hide built-in ones */
  TW_LIST(const TwMemory *) memories;
  TwTargetBlocks targets;
  TW_LIST(const TwScript *) scripts;
  TwBindings numbers; /* the file's constants that are whole numbers, for conditions */
} TwProgram;

void tw_program_unref(TwProgram *program);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TwProgram, tw_program_unref)

/* Each refuses an unknown name with the nearest known ones. */
const TwKernel *tw_program_find_kernel(const TwProgram *program, const char *name, GError **error);
const TwIntrinsic *tw_program_find_intrinsic(const TwProgram *program, const char *name,
                                             GError **error);
const TwMemory *tw_program_find_memory(const TwProgram *program, const char *name, GError **error);

static inline const TwKernel *tw_kernel_get_whole(const TwKernel *kernel) {
  return kernel->whole ? kernel->whole : kernel;
}
/* Its sizes, and then its scalars. */
TwVars tw_kernel_list_vars(TwArena *arena, const TwKernel *kernel);
/* Its samples, with the values in `given` in place of theirs. */
TwBindings tw_kernel_complete_sizes(TwArena *arena, const TwKernel *kernel, TwBindings given);
/* The variable of each axis, as an index. */
TwExprs tw_axes_to_indices(TwArena *arena, TwAxes axes);
/* The stage that defines `tensor`, or NULL. */
const TwStage *tw_kernel_find_stage(const TwKernel *kernel, const TwTensor *tensor);
bool tw_kernel_has_recurrence(const TwKernel *kernel);
bool tw_kernel_has_data_ends(const TwKernel *kernel);
bool tw_kernel_works_in_place(const TwKernel *kernel); /* some output has a home */
/* What an empty reduction gives. */
TwValue tw_reducer_identity(TwOp reducer, TwType type);
