/* A schedule is a value: a kernel, and steps that are known to be legal. Any thread may read one.
 */
#pragma once

#include "core/ir/stmt.h"
#include "core/language/step-text.h"
#include "core/lowering/dependence.h"
#include "core/lowering/stage-kind.h"

typedef struct TwSchedule TwSchedule;

/* The schedule of no steps. */
TwSchedule *tw_schedule_new(const TwProgram *program, const TwKernel *kernel, GError **error);
/* These return a new schedule, with copies of the steps, or a refusal with its fixes. Finding the
 * fixes takes time, so pass no `error` only to ask whether a step is legal. */
TwSchedule *tw_schedule_apply_step(const TwSchedule *schedule, const TwStep *step, GError **error);
TwSchedule *tw_schedule_apply_steps(const TwSchedule *schedule, TwSteps steps, GError **error);
/* Likewise for a step as it was typed, whose refusal has a place. `where` may be NULL. */
TwSchedule *tw_schedule_apply(const TwSchedule *schedule, const char *line, const TwLocation *where,
                              GError **error);
/* Applies each line of `lines`, as found in a TwFix. */
TwSchedule *tw_schedule_apply_text(const TwSchedule *schedule, const char *lines, GError **error);
/* Likewise, by another function. */
typedef TwSchedule *(*TwLineApplier)(const TwSchedule *, const char *, const TwLocation *,
                                     GError **);
TwSchedule *tw_schedule_apply_lines(const TwSchedule *schedule, const char *text,
                                    TwLineApplier apply, GError **error);
TwSchedule *tw_schedule_ref(const TwSchedule *schedule);
void tw_schedule_unref(TwSchedule *schedule);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TwSchedule, tw_schedule_unref)

const TwProgram *tw_schedule_get_program(const TwSchedule *schedule);
const TwKernel *tw_schedule_get_kernel(const TwSchedule *schedule);
/* The schedule before the last step, or NULL if there are no steps. */
const TwSchedule *tw_schedule_get_parent(const TwSchedule *schedule);
int tw_schedule_count_steps(const TwSchedule *schedule);
/* Counts from 0. The pass manager finds the `pass` steps here. */
const TwStep *tw_schedule_get_step(const TwSchedule *schedule, int index);

/* The loop nest, for the canvas and the proof. Each loop of the schedule is one TW_STMT_FOR whose
 * role is COMPUTE, UPDATE or COPY; short tiles show as min() in its end. Calls are abstract and
 * indices are not flattened. The first call may lower the whole kernel, and the others wait. */
const TwFunc *tw_schedule_get_nest(const TwSchedule *schedule);
/* The nest with `replace_load` and `replace_store` applied, and with one tensor for an output and
 * the input that it is stored in. The passes start from this. */
const TwFunc *tw_schedule_get_func(const TwSchedule *schedule);
/* Those of the recurrences. The first call may take as long as a step does. */
TwDependences tw_schedule_get_dependences(const TwSchedule *schedule);
/* The result of each phase of lowering, as text. */
char *tw_schedule_describe_phases(const TwSchedule *schedule);

typedef struct {
  const char *name;
  bool is_reduction;
  TwLoopMark mark;
  TwInts axes; /* those that it runs over: spatial ones from 0, then the reduction axes */
  int depth;   /* that of its pipeline, or 0 */
} TwLoopInfo;

/* A stage as the steps have left it. */
typedef struct {
  const char *name;
  TwStageKind kind;
  const TwTensor *tensor; /* what it computes, or what it holds a copy of */
  const char *source;
  bool is_inlined;
  TW_LIST(TwLoopInfo) loops; /* outermost first */
  TwStrings reads;           /* tensors and stages, by name, with caches in between */
  TwPlace compute_place;
  TwPlace store_place;
  int step;               /* the step that made it, or 0 */
  TwStrings scattered;    /* the loops that `scatter` has taken away */
  bool is_epilogue;       /* `compute_after` has placed it */
  const TwMemory *memory; /* of its buffer; NULL for ordinary memory */
  int memory_step;        /* the step that put it there */
} TwStageInfo;
typedef TW_LIST(TwStageInfo) TwStageInfos;

/* The kernel's stages in order, then those that steps made. */
TwStageInfos tw_schedule_get_stages(const TwSchedule *schedule);
const TwStageInfo *tw_schedule_find_stage(const TwSchedule *schedule, const char *name);

/* `base` and `suffix`, with a number if a tensor or a stage has that name. */
const char *tw_schedule_name_stage(TwArena *arena, const TwSchedule *schedule, const char *base,
                                   const char *suffix);
/* Likewise from the name of a loop, among the loops that its stage has or had. */
const char *tw_schedule_name_loop(TwArena *arena, const TwSchedule *schedule, TwPlace base,
                                  const char *suffix);
