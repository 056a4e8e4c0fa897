/* The phases of lowering, in their order, and the parts that they are made of. Each returns NULL or
 * false for a refusal. */
#pragma once

#include "core/lowering/lowering.h"

/* 1. Placement: placement.c, with the files of placer.h. */
const TwStagePlacement *tw_place_stages(TwLowering *lowering);

/* 2. Regions: regions.c. It needs the loops of the node's readers, and those around its place. */
const TwNodeRegion *tw_find_region(TwLowering *lowering, const TwStageNode *node);
/* closure.c: comes before that for a recurrence in a loop, and gives one for each member. */
const TwMemberRegion *tw_close_recurrence(TwLowering *lowering, TwStageNodes members);
/* sweep.c: a bound of `index`, of the reader's roots, over all that it does inside `place`; or
 * NULL if none is found. */
const TwExpr *tw_bound_read(TwLowering *lowering, const TwStageNode *reader, const TwExpr *index,
                            const TwSite *place, bool upper);
/* coverage.c: the range of each root inside `place`, counted from the start of its region. */
TwIntervals tw_find_axis_ranges(TwLowering *lowering, const TwStageNode *reader,
                                const TwSite *place);
/* The box around what the node writes inside its loop at `level`. */
TwIntervals tw_find_written_box(TwLowering *lowering, const TwStageNode *node, int level,
                                bool with_padding);
/* The same for a loop that it has or had. */
TwInterval tw_find_written_range(TwLowering *lowering, const TwStageNode *node, int level,
                                 const TwVar *var);
/* fused-tiles.c: the follower's tile, in its host's dimensions and roots, if that alone makes the
 * `gaps` in the box that the host has `written`. It then changes that box to the tile's own. */
const TwFusedTile *tw_find_fused_tile(TwLowering *lowering, const TwStageNode *follower,
                                      TwCuts gaps, TwIntervals written, TwExprs *conditions);
/* The coordinates of a plain point in a region that is `fused`. */
TwExprs tw_fuse_coordinates(TwArena *arena, const TwNodeRegion *region, TwExprs point);
/* followers.c: sets the conditions, besides its box, under which the follower's host has written
 * `element` inside the follower's place. */
bool tw_pick_written(TwLowering *lowering, const TwStageNode *follower, TwExprs element,
                     TwExprs *conditions);
/* Where one of these is false, a visit of the follower does nothing. */
TwExprs tw_list_follower_tests(TwLowering *lowering, const TwStageNode *node);
/* tracing.c: whether it and all epilogues between it and its leader read element by element. */
bool tw_follows_by_elements(const TwStageNode *node);
/* The box of its leader that a box of the epilogue needs. Ends may be NULL in both. */
TwIntervals tw_trace_to_leader(TwLowering *lowering, const TwStageNode *node, TwIntervals box);
/* changed.c: narrows the region of an output that is stored in an input, or of its write-back. */
void tw_leave_out_unchanged(TwLowering *lowering, const TwStageNode *node, TwNodeRegion *region,
                            TwIntervals *box);
/* outputs.c: judges the finished region of an output. */
bool tw_check_output_region(TwLowering *lowering, const TwStageNode *node);
/* These finish a region, and give the box of a visit: epilogues.c, followers.c, sliding.c and
 * packing.c. */
bool tw_fit_epilogue(TwLowering *lowering, const TwStageNode *node, TwNodeRegion *region,
                     TwIntervals *box);
bool tw_follow_host(TwLowering *lowering, const TwStageNode *node, TwNodeRegion *region,
                    TwIntervals *box);
bool tw_slide_window(TwLowering *lowering, const TwStageNode *node, TwNodeRegion *region,
                     TwIntervals *box);
bool tw_lay_out_pack(TwLowering *lowering, const TwStageNode *node, TwNodeRegion *region,
                     TwIntervals *box);
/* The loops on which the one read of a cache depends, outermost first. */
bool tw_find_layout(TwLowering *lowering, const TwStageNode *cache, TwVars *layout);

/* 3. Loops: loops.c. One result for each member of `site`, an outermost one, from their regions. */
const TwNodeLoops *tw_find_loops(TwLowering *lowering, const TwSite *site);
/* projection.c: adds the constraints that those of inner loops put on the outer ones. */
void tw_project_constraints(TwLowering *lowering, const TwStageNode *node, TwNodeLoops *loops);
/* padding.c: for each relation of the node, whether its tiles can run whole. */
const bool *tw_choose_padding(TwLowering *lowering, const TwStageNode *node);
/* holders.c: the nodes whose buffers its reads take. It needs the loops of all nodes. */
TwStageNodes tw_find_holders(TwLowering *lowering, const TwStageNode *node);

/* 4. Storage: buffers.c. It needs the loops of all nodes. */
const TwBuffer *tw_plan_buffer(TwLowering *lowering, const TwStageNode *node);
/* The coordinates that a buffer holds, as TwNodeRegion and TwBuffer have them. */
typedef struct {
  TwIntervals box;
  int folded_dimension;
  int64_t fold;
  const TwExpr *ring_origin; /* NULL for 0; the tiles of a reversed axis count from its end */
  const TwSite *site;
} TwKeeping;
/* keeping.c: cuts that down, for a node in a recurrence, to what will still be read. */
void tw_keep_less(TwLowering *lowering, const TwStageNode *node, TwKeeping *keeping);
/* The indices in the buffer of the point at these spatial coordinates. */
TwExprs tw_buffer_locate(TwArena *arena, const TwBuffer *buffer, TwExprs coordinates);
/* The same in a region that has `parts`. `box` is a number, or a choice between numbers. */
TwExprs tw_buffer_locate_in_part(TwArena *arena, const TwBuffer *buffer, const TwNodeRegion *region,
                                 const TwExpr *box, TwExprs coordinates);

/* 5. The statements: nest.c, with statements.h and these two. */
const TwStmt *tw_lower_nest(TwLowering *lowering);
/* prefetch.c: puts the prefetches at `site` before its `body`. */
const TwStmt *tw_add_prefetches(TwLowering *lowering, const TwSite *site, const TwStmt *body);
/* shadows.c */
const TwStmt *tw_rename_shadows(TwLowering *lowering, const TwStmt *nest);

/* print.c: the results so far, as text. */
char *tw_lowering_to_text(const TwLowering *lowering);
