/* The state of one lowering, which the files of this folder fill in turn. */
#pragma once

#include "core/lowering/axes.h"

typedef struct TwStageNode TwStageNode;
typedef struct TwSite TwSite;
typedef TW_LIST(TwStageNode *) TwStageNodes;
typedef TW_LIST(TwSite *) TwSites;

typedef enum { TW_PENDING, TW_UNDER_WAY, TW_DONE } TwProgress;

/* The inside of the root, of a loop, or of the guard around a stage's statement. Sites form the
 * tree of the nest: if (gate) for (loop) if (guards) { producers; the next sites; write-backs }. */
struct TwSite {
  TwSite *parent;
  int depth;
  int level;            /* the position of the loop in its stages */
  TwStageNodes members; /* several where stages share the loop */
  const TwExpr *gate;
  TwFor loop; /* `var` is NULL where there is none */
  const TwExpr *guards;
  TwSites producers; /* the outermost sites of the stages computed here, in the order of running */
  TwStageNodes stored; /* stages stored here and computed further in */
  TwSites needs;       /* an outermost site: its neighbours that must run first */
  TwProgress ordering;
  int facts_depth;
};

/* How a stage gets one tensor. */
typedef struct {
  TwStageNode *reader;
  const TwTensor *tensor;
  TwStageNode *source; /* a stage or a cache; NULL for an input or a constant */
} TwStageRead;
typedef TW_LIST(TwStageRead) TwReads;

/* Element e is at e - origin, or at e % fold in the folded dimension. */
typedef struct {
  const TwTensor *tensor;
  TwExprs origin;
  int folded_dimension;
  int64_t fold; /* or 0 */
} TwBuffer;

/* When a condition on a stage's loops is tested. */
typedef struct {
  const TwExpr *test;
  int level;         /* the innermost loop that it needs, or -1 */
  bool guards_value; /* it leaves out points of a reduction, not elements */
} TwConstraint;

/* A stage that is not inlined. */
struct TwStageNode {
  const TwPlanStage *stage;
  const TwExpr *value; /* with the stage's roots for its coordinates, and inlined stages expanded */

  /* Its place in the tree. */
  TwProgress placing;
  TwSite *place;
  TwSite *store;
  TwSite **sites;    /* one for each loop, then that of its statement */
  TwStageNode *host; /* write-backs and epilogues: the stage that they follow */
  int host_level;
  int *dimensions;     /* its own dimension for each of its host's */
  TwStageNodes caches; /* its write-backs, outermost first */
  TwStageNodes epilogues;
  TwReads reads;
  TwReads readers;

  /* What it computes at each visit. */
  TwProgress resolving;
  TwExprs starts; /* for each root */
  TwExprs extents;
  TwExprs conditions;  /* of its coordinates */
  TwExprs entry_tests; /* of the loops around it */
  const bool *may_pad;
  TwAxisTree *axes;
  TwExprs coordinates; /* for each root, in terms of the loops */
  TW_LIST(TwConstraint) constraints;
  TwExprs *untested;   /* for each site: the conditions that no site outside it has tested */
  TwExprs postponed;   /* tests of a reduction's points that wait for a site of its own */
  const TwExpr **ends; /* for each loop, where it would end if it were not shared */

  /* What it stores. */
  TwIntervals stored_box;
  TwExprs
      margin_ends; /* box buffers: for each dimension, NULL or the last index that padding reads */
  TwExprs margins; /* packs: where one is false, the element is padding */
  TwExprs slots;   /* packs: the conditions on its roots, padding included */
  TwExprs pack_index; /* packs: the index of the one read, in terms of the reader's loops */
  TwBuffer buffer;
};

typedef struct {
  TwArena *arena;
  const TwPlan *plan;
  TwFacts *facts;
  TwStageNodes nodes;
  GHashTable *node_of_loop;   /* TwVar to TwStageNode */
  GHashTable *node_of_tensor; /* TwTensor to the TwStageNode that computes it */
  TwSite *root;
  TwSite *current; /* the facts are those inside it */
  GError **error;
} TwLowering;

#define tw_refuse(lowering, ...) tw_fail((lowering)->error, TW_ERROR_REFUSED, NULL, __VA_ARGS__)

/* sites.c */
bool tw_mark_runs_at_once(TwLoopMark mark);
bool tw_place_stages(TwLowering *lowering);
bool tw_site_is_within(const TwSite *site, const TwSite *outer);
/* The site right under `outer` on the way to `site`, which is strictly inside it. */
TwSite *tw_site_find_branch(TwSite *site, const TwSite *outer);
/* The sites inside `outer` down to `site`, outermost first. */
TwSites tw_site_list_path(TwArena *arena, TwSite *site, const TwSite *outer);
const char *tw_site_describe(const TwLowering *lowering, const TwSite *site);
/* Makes the facts those inside `site`, and drops any that were added to them. */
void tw_enter_site(TwLowering *lowering, TwSite *site);
/* A bound of `expr` over the loops from `site` out to `outer`, which stays fixed; or NULL. */
const TwExpr *tw_bound_inside(TwLowering *lowering, const TwExpr *expr, TwSite *site,
                              const TwSite *outer, bool upper);
bool tw_is_about_sizes(const TwLowering *lowering, const TwExpr *expr);
/* Its extent under the current facts, which may be below 0. */
const TwExpr *tw_measure_interval(TwLowering *lowering, TwInterval interval);
TwSite *tw_stage_node_get_body(const TwStageNode *node);
/* The site of its loop at `level`; for -1, its place. */
TwSite *tw_stage_node_get_site(const TwStageNode *node, int level);
/* The stage in whose loops, and on whose region, it runs: itself, unless it is an epilogue. */
TwStageNode *tw_stage_node_get_leader(TwStageNode *node);
/* The dimension of `node` that runs with `dimension` of `ancestor`, which it is or follows. */
int tw_stage_node_match_dimension(const TwStageNode *node, const TwStageNode *ancestor,
                                  int dimension);
bool tw_stage_node_is_output(const TwStageNode *node);
bool tw_stage_node_is_reduction(const TwStageNode *node);
/* The variables of its loops inside `level`. */
TwVars tw_stage_node_list_loops(TwArena *arena, const TwStageNode *node, int level);
/* `expr`, of its coordinates, in terms of the loops. */
const TwExpr *tw_stage_node_express(const TwLowering *lowering, const TwStageNode *node,
                                    const TwExpr *expr);
/* Offers steps that may make way for the refused one, or stand in for it. */
void tw_offer(TwLowering *lowering, const char *label, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* inlining.c */
bool tw_expand_values(TwLowering *lowering);

/* reads.c */
bool tw_connect_reads(TwLowering *lowering);
/* The loads of the read's tensor in its reader's value. */
TwExprs tw_read_list_loads(TwArena *arena, const TwStageRead *read);
/* For an epilogue's read of a stage that it follows, perhaps through other epilogues: the one that
 * follows that stage directly. Else NULL. */
const TwStageNode *tw_read_find_follower(const TwStageRead *read);

/* rules.c */
bool tw_check_rules(TwLowering *lowering);

/* regions.c */
bool tw_resolve_stages(TwLowering *lowering);

/* ranges.c */
/* Gives the stages that start at `site` their loops, once each has its axes. */
bool tw_settle_loops(TwLowering *lowering, TwSite *site);
/* The end of the loop over `var` that `condition` amounts to, or NULL if it is not an upper bound.
 */
const TwExpr *tw_solve_for_end(TwArena *arena, const TwExpr *condition, const TwVar *var);
/* Sets the end of `loop` from `conditions`, and its bound if it has one. Returns the conditions
 * that must be tested inside it, or NULL. */
const TwExpr *tw_fit_loop(TwFacts *facts, TwFor *loop, TwExprs conditions);
/* All of them, simplified; NULL if that is true. */
const TwExpr *tw_join_conditions(TwFacts *facts, TwExprs conditions);
/* What must still be tested for anything that `node` does inside its loop at `level`. */
TwExprs tw_stage_node_list_untested(const TwStageNode *node, int level);
/* Whether the reduction loops of `node` down to `level` are in their first, or last, iteration;
 * NULL if there are none. */
const TwExpr *tw_stage_node_is_first(const TwLowering *lowering, const TwStageNode *node,
                                     int level);
const TwExpr *tw_stage_node_is_last(const TwLowering *lowering, const TwStageNode *node, int level);

/* coverage.c */
/* A bound of `index`, of the reader's coordinates, over all that it does inside `place`; or NULL.
 */
const TwExpr *tw_bound_read(TwLowering *lowering, const TwStageNode *reader, const TwExpr *index,
                            const TwSite *place, bool upper);
/* The box around what the node writes inside its loop at `level`. */
TwIntervals tw_find_written_box(TwLowering *lowering, const TwStageNode *node, int level,
                                bool with_padding);
/* Gives a write-back or an epilogue exactly the elements that its host has written. */
bool tw_follow_host(TwLowering *lowering, TwStageNode *node);

/* sliding.c */
/* Narrows `box`, which the readers need, to what is not left from earlier iterations. Sets the box
 * to store, and its fold. */
bool tw_slide_window(TwLowering *lowering, TwStageNode *node, TwIntervals *box);

/* packing.c */
bool tw_resolve_pack(TwLowering *lowering, TwStageNode *pack);
/* The loops on which the one read of a cache depends, outermost first. */
bool tw_find_layout(TwLowering *lowering, TwStageNode *cache, TwVars *layout);

/* padding.c */
/* For each relation of the node, whether its tiles can run whole. */
const bool *tw_choose_padding(TwLowering *lowering, const TwStageNode *node);
bool tw_find_margins(TwLowering *lowering, TwStageNode *node);

/* buffers.c */
bool tw_plan_buffers(TwLowering *lowering);
/* The buffer that holds the node's results inside its loop at `level`. */
const TwStageNode *tw_stage_node_find_holder(const TwStageNode *node, int level);
TwExprs tw_index_buffer(TwArena *arena, const TwStageNode *holder, TwExprs element);
/* Whether anything reads the node's results from outside `holder`, one of its write-backs. */
bool tw_stage_node_is_needed_beyond(const TwStageNode *node, const TwStageNode *holder);

/* statements.c */
TwRole tw_stage_node_get_role(const TwStageNode *node);
/* The node's own store, with its loads turned to their buffers. Indices are not yet simplified. */
const TwStmt *tw_lower_statement(TwLowering *lowering, const TwStageNode *node);
const TwStmt *tw_simplify_indices(TwLowering *lowering, const TwStmt *store);
/* These build whole nests, under the current facts and `given`. */
const TwStmt *tw_lower_init(TwLowering *lowering, const TwStageNode *node, int level,
                            TwExprs given);
const TwStmt *tw_lower_reload(TwLowering *lowering, const TwStageNode *cache);
const TwStmt *tw_lower_margins(TwLowering *lowering, const TwStageNode *node, TwExprs given);

/* prefetch.c */
/* Puts the prefetches at `site` before its `body`; NULL if one is refused. */
const TwStmt *tw_add_prefetches(TwLowering *lowering, TwSite *site, const TwStmt *body);

/* nest.c */
const TwStmt *tw_lower_nest(TwLowering *lowering);

/* shadows.c */
const TwStmt *tw_rename_shadows(TwLowering *lowering, const TwStmt *nest);
