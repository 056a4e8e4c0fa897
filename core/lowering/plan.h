/* What the steps have declared: for each stage its loops, marks and places. Steps change a plan;
 * lowering derives all else from it, and judges it.
 *
 * A loop is known by its variable. A place is a loop's variable, or NULL for the root. */
#pragma once

#include "core/intrinsics/tensorize.h"
#include "core/language/step.h"
#include "core/lowering/stage-kind.h"

typedef struct {
  const TwVar *var;
  bool is_reduction;
  TwLoopMark mark;
  int step;  /* the one that made it */
  int depth; /* that of its pipeline, or 0 */
  int depth_step;
} TwPlanLoop;
typedef TW_LIST(TwPlanLoop) TwPlanLoops;

typedef enum {
  TW_RELATION_SPLIT,
  TW_RELATION_PARTS,
  TW_RELATION_FUSE,
  TW_RELATION_SKEW
} TwRelationKind;

/* A split makes `outer` and `inner` from `whole`; a fuse makes `whole` from them. A skew
 * makes `inner` from `whole`, as whole + factor * outer + delay, and `outer` stays a loop. */
typedef struct {
  TwRelationKind kind;
  const TwVar *whole;
  const TwVar *outer;
  const TwVar *inner;
  int64_t factor; /* or the number of parts */
  TwTail tail;
  bool is_reduction;
  int step;
  int64_t delay;
} TwRelation;
typedef TW_LIST(TwRelation) TwRelations;

typedef struct {
  const TwVar *loop; /* NULL if the stage is not tensorized */
  const TwIntrinsic *intrinsic;
  TwOperandChoices choices;
  int step;
} TwTensorization;

/* The intrinsic that a `fill` or a `reload` has chosen. */
typedef struct {
  const TwIntrinsic *intrinsic; /* or NULL */
  TwOperandChoices choices;
  int step;
} TwChoreCall;

typedef struct {
  const char *name;
  TwStageKind kind;
  const TwTensor *tensor;    /* what it computes, or holds a copy of */
  const TwStage *definition; /* computed stages */
  int step;
  int index;       /* in the plan; tw_plan_put sets this and `reads` */
  TwTensors reads; /* those that its definition loads, or the one that it copies */
  TwVars roots;    /* its loops before any step: the spatial ones, then those of a reduction */
  int spatial_count;
  TwRelations relations;
  TwPlanLoops loops;
  /* The last of `loops`, which `scatter` has taken away, in the order of its term's selects. */
  int scattered_count;
  bool is_scheduled; /* a step has changed its loops */
  bool is_inlined;
  bool is_epilogue;   /* compute_after: it follows the stage that owns `place` */
  const TwVar *place; /* for a write-back, NULL is around all loops of its stage */
  bool has_store_place;
  const TwVar *store_place;
  const TwVar *shared_loop; /* compute_with: this loop of its own is also `partner_loop` */
  const TwVar *partner_loop;
  int recurrence;       /* its number, or 0 */
  int shared_depth;     /* how many leading loops it shares with the member before it there */
  TwInts storage_order; /* the tensor's dimensions, outermost first; empty for their own order */
  const TwMemory *memory;
  int memory_step; /* the one that put it there */
  TwVars layout;   /* packs: the reading loop that each root stands for */
  int layout_step; /* packs: the step that made or last moved it, whose loops those are */
  /* Packs that serve only some reads: those of this stage, and of a stage's different reads of the
   * tensor the one with this number, from 1. */
  const char *chosen_reader;
  int64_t chosen_read;
  const char *copied_pack; /* a cache_read of that pack is a pack too, and has its dimensions */
  TwTensorization tensorization;
  TwChoreCall fill;
  TwChoreCall reload;
} TwPlanStage;
typedef TW_LIST(const TwPlanStage *) TwPlanStages;

typedef struct {
  const char *buffer;
  const TwVar *place;
  int64_t distance;
  int step;
} TwPrefetch;

typedef struct TwPlan TwPlan;
struct TwPlan {
  TwArena *arena;
  const TwKernel *kernel;
  TwParams params;     /* of the function */
  TwPlanStages stages; /* the kernel's, then those that steps added */
  /* So that a step need not look at every stage. The first two are of the kernel's stages alone. */
  GHashTable *index_of_name; /* plus 1 */
  const TwInts *adjacent;    /* for each: those that it reads, and those that read it */
  TwInts guests;             /* those that a step added or restated, or that name another's loop */
  TwExprs assumptions;       /* the kernel's, then the sizes that passes fix */
  TwFactorings factorings;
  TwRestatements restatements;
  TW_LIST(TwInts) recurrences; /* the indices of their members, in the order of running */
  TW_LIST(TwPrefetch) prefetches;
  TwReplacements replacements;
  bool has_limited_memory; /* some stage is on a device, or in a memory that has a capacity */
  const TwPlan *earlier;   /* the plan that it was copied from, or NULL */
  TwInts changed;          /* the stages that it does not share with that one */
  const TwPlan *whole;     /* itself, unless tw_plan_narrow has left out stages */
};

/* A bit for each loop of a stage, from the outermost. */
typedef guint64 TwLoopSet;

TwPlan *tw_plan_new(TwArena *arena, const TwKernel *kernel);
/* A copy that shares its stages, until they are edited. */
TwPlan *tw_plan_copy(TwArena *arena, const TwPlan *plan);
/* The plan's own version of a stage, to change. Its lists are still shared: copy one before writing
 * to it. */
TwPlanStage *tw_plan_edit(TwPlan *plan, const TwPlanStage *stage);
/* Brings `guests` up to date with the stages that have been edited. */
void tw_plan_find_guests(TwPlan *plan);
bool tw_plan_stage_is_guest(const TwPlanStage *stage);
/* Puts a stage in the stead of the one at `index`, or adds it if that is the number of stages. */
TwPlanStage *tw_plan_put(TwPlan *plan, int index, TwPlanStage stage);

/* Gives the stage a new axis, and a loop over it inside its others. */
const TwVar *tw_plan_add_root(TwArena *arena, TwPlanStage *stage, const char *name,
                              bool is_reduction);
/* The stage with a loop for each axis of its definition, and nothing else. */
TwPlanStage tw_plan_stage_from_definition(TwArena *arena, const TwStage *definition, int step);

const TwPlanStage *tw_plan_find_stage(const TwPlan *plan, const char *name);
/* The stage that computes `tensor`, or NULL. */
const TwPlanStage *tw_plan_find_producer(const TwPlan *plan, const TwTensor *tensor);
const TwPlanStage *tw_plan_find_owner(const TwPlan *plan, const TwVar *loop);
TwPlace tw_plan_name_place(const TwPlan *plan, const TwVar *place);

/* The indices in the whole plan of the members of its recurrence; none if it has none. */
TwInts tw_plan_get_members(const TwPlan *plan, const TwPlanStage *stage);

/* Whether the loops over a root take its values downwards. */
bool tw_plan_stage_is_reversed(const TwPlanStage *stage, int root);
/* Its first `count` roots, as expressions. */
TwExprs tw_plan_stage_list_roots(TwArena *arena, const TwPlanStage *stage, int count);
/* Those that steps can name, which are the first. */
int tw_plan_stage_count_loops(const TwPlanStage *stage);
/* The position of a loop, or -1. */
int tw_plan_stage_find_level(const TwPlanStage *stage, const TwVar *loop);
/* The position of its outermost reduction loop, or the number of its loops. */
int tw_plan_stage_find_reduction(const TwPlanStage *stage);
/* The loops that run over `var`, a loop that the stage has or had. */
TwLoopSet tw_plan_stage_find_heirs(const TwPlanStage *stage, const TwVar *var);
/* The loops that come from a skew, or by which another was skewed. Their ranges are no box. */
TwLoopSet tw_plan_stage_find_slanted(const TwPlanStage *stage);
/* Whether some of the loops over `var` are such. */
bool tw_plan_stage_is_slanted(const TwPlanStage *stage, const TwVar *var);
/* The loops inside the one at `level`, which may be -1. */
TwLoopSet tw_loops_inside(int level);
/* -1 if it is empty. */
int tw_loop_set_outermost(TwLoopSet set);
int tw_loop_set_innermost(TwLoopSet set);
