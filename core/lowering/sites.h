/* The result of placement: the shape of the loop nest, with no bounds yet. A node is a stage that
 * is not inlined. A site is somewhere that code can stand: the root, the inside of a loop, or the
 * inside of the test around a node's store. After `compute_at bx by.y` the tree of sites is
 *
 *   root
 *     by.y             the place of bx; its `producers` are [bx.y]
 *       bx.y
 *         bx.x
 *           store bx
 *       by.x
 *         store by
 *
 * A follower runs after each part of another stage, its host, on the elements of that part. It is
 * the write-back of a `cache_write`, or an epilogue: a stage placed by `compute_after`. */
#pragma once

#include "core/lowering/plan.h"

/* The detail of a refusal that is for a pack's layout alone: the name of that pack. */
#define TW_DETAIL_OUTDATED_PACK "outdated pack"

typedef struct TwStageNode TwStageNode;
typedef struct TwSite TwSite;
typedef TW_LIST(const TwStageNode *) TwStageNodes;
typedef TW_LIST(const TwSite *) TwSites;

struct TwSite {
  int index; /* among all sites */
  const TwSite *parent;
  int depth;
  int level;            /* the position of the loop in its stages */
  TwStageNodes members; /* whose loop or store it is; several where stages share a loop */
  const TwVar *var;     /* NULL at the root and around a store */
  TwLoopMark mark;      /* as the steps asked */
  bool is_reduction;    /* in any of its members */
  TwSites producers; /* the outermost sites of the stages computed here, in the order of running */
  TwStageNodes stored; /* stages stored here and computed further in */
};

/* How a stage gets one tensor. */
typedef struct {
  const TwStageNode *reader;
  const TwTensor *tensor;
  const TwStageNode *source; /* a stage or a cache; NULL for a tensor that is given */
} TwStageRead;
typedef TW_LIST(TwStageRead) TwReads;

struct TwStageNode {
  int index; /* among all nodes, which are in the order of the plan */
  const TwPlanStage *stage;
  /* Its definition, in terms of its roots and with inlined stages written out. A copy has none. */
  const TwExpr *value;
  TwExprs conditions;
  TwDataEnds data_ends;
  /* A cache_read or a pack: the value of the element `element_vars`, which is mostly a load. */
  TwVars element_vars;
  const TwExpr *element_value;
  const TwSite *place;
  const TwSite *store;
  const TwSite **sites; /* one for each loop, then that of its store */
  const TwStageNode *host;
  int host_level;           /* the loop of its host that it is in, or -1 if it is after them all */
  const int *dimensions;    /* elementwise epilogues: its own for each of its host's */
  TwStageNodes write_backs; /* outermost first */
  TwStageNodes epilogues;
  TwStageNodes recurrence; /* the members of its own, in the order of running; or none */
  TwReads reads;
  TwReads readers;
};

typedef struct {
  TwStageNodes nodes;
  const TwSite *root;
  /* The outermost site of each node, after those of the nodes on whose loops its region depends. */
  TwSites inference_order;
} TwStagePlacement;

bool tw_site_is_within(const TwSite *site, const TwSite *outer);
/* The innermost site that both are within. */
const TwSite *tw_site_find_common(const TwSite *a, const TwSite *b);
/* Whether an intrinsic stands for its iterations, and so may take them in any order. */
bool tw_site_is_in_call(const TwSite *site);
/* The sites inside `outer` down to `site`, outermost first. */
TwSites tw_site_list_path(TwArena *arena, const TwSite *site, const TwSite *outer);
TwPlace tw_site_get_place(const TwSite *site);
/* "Stage.loop" or "root". */
const char *tw_site_describe(TwArena *arena, const TwSite *site);

/* The site of its store. */
const TwSite *tw_stage_node_get_body(const TwStageNode *node);
/* The site of its loop at `level`; for -1, its place. */
const TwSite *tw_stage_node_get_site(const TwStageNode *node, int level);
/* The stage in whose loops, and on whose region, it runs: itself, unless it is an epilogue. */
const TwStageNode *tw_stage_node_get_leader(const TwStageNode *node);
/* The dimension of `node` that runs with `dimension` of `ancestor`, which it is or follows. */
int tw_stage_node_match_dimension(const TwStageNode *node, const TwStageNode *ancestor,
                                  int dimension);
/* Whether it is a member of a recurrence whose epilogues find its earlier parts in its buffer. */
bool tw_stage_node_keeps_its_past(const TwStageNode *node);
bool tw_stage_node_is_output(const TwStageNode *node);
/* Whether it is a cache_read or a pack. */
bool tw_stage_node_is_read_copy(const TwStageNode *node);
bool tw_stage_node_is_reduction(const TwStageNode *node);
/* The level before which a reduction is initialised; -1 if a cache does that, or it is none. */
int tw_stage_node_find_init_level(const TwStageNode *node);
/* The level of the innermost of its loops that `expr` uses, or -1. */
int tw_stage_node_find_innermost(const TwStageNode *node, const TwExpr *expr);
/* Whether it is skewed, or follows or packs for a stage that is. Its loops need not start at 0. */
bool tw_stage_node_is_slanted(const TwStageNode *node);
/* The variables of its loops inside `level`. */
TwVars tw_stage_node_list_loops(TwArena *arena, const TwStageNode *node, int level);
/* The node whose buffer takes its results inside its loop at `level`: itself, or a write-back. */
const TwStageNode *tw_stage_node_find_holder(const TwStageNode *node, int level);
/* The reverse: the node that fills its buffer, which is the next write-back inside, or the stage.
 */
const TwStageNode *tw_stage_node_find_writer(const TwStageNode *holder);
/* Whether a call empties it from a device before the epilogues in its place run, since none of
 * them is a call that could read it there. */
bool tw_write_back_precedes_epilogues(const TwStageNode *write_back);
/* Whether anything reads its host's finished results from outside its own buffer. */
bool tw_write_back_is_needed(const TwStageNode *write_back);
/* The reads that decide its region: its own and those of its epilogues, but not those by them, or
 * by its recurrence. There are none for a follower, or for a stage that is computed at the root. */
TwReads tw_stage_node_list_demands(TwArena *arena, const TwStageNode *node);

/* NULL if the node does not read it. */
const TwStageRead *tw_stage_node_find_read(const TwStageNode *node, const TwTensor *tensor);
/* For an epilogue's read of a stage that it follows, perhaps through other epilogues: the one that
 * follows that stage directly. Else NULL. */
const TwStageNode *tw_read_find_follower(const TwStageRead *read);
/* Whether the site is in the nest of some member of the node's recurrence. */
bool tw_site_is_in_recurrence(const TwSite *site, const TwStageNode *node);
/* Whether it reads a member of a recurrence while that runs. Only the order of their iterations
 * then tells whether the element is there. */
bool tw_read_is_recurrent(const TwStageRead *read);
TwExprs tw_list_loads_of(TwArena *arena, const TwExpr *value, const TwTensor *tensor);
/* Those of `tensor` and of what holds it, in the order of writing, as `read=` counts them. */
TwExprs tw_list_different_loads(TwArena *arena, const TwExpr *value, const TwTensor *tensor);
/* With loads of the kernel's tensors for those of their aliases: see sources.c. */
const TwExpr *tw_expr_drop_aliases(TwArena *arena, const TwExpr *expr);
