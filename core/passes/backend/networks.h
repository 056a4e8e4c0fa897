/* Rearrangements of lanes, as networks of the shuffles that a target does well.
 *
 * x86 moves lanes cheaply only within 16 bytes. So a vector is taken as blocks, and most networks
 * do the same in each block; loads and stores put the blocks in their places. */
#pragma once

#include "core/passes/backend/vector-access.h"
#include "core/target/target.h"

enum { TW_BLOCK_BYTES = 16 };

typedef struct {
  TwArena *arena;
  int lane_bytes;
  int lanes;       /* of a vector */
  int block;       /* lanes */
  bool has_lookup; /* one instruction puts the bytes of a block in any order */
  bool has_blends; /* one takes each lane from either of two vectors, for less than a lookup */
} TwNetwork;

TwNetwork tw_network_new(TwArena *arena, const TwTarget *target, TwType type, int lanes);
/* Whether it can do no more than zip the lanes, as SSE2 with those of one or two bytes. */
bool tw_network_only_zips(const TwNetwork *network);

/* In each block, from {a0 a1 a2 a3} {b0 b1 b2 b3} to {a0 b0 a1 b1} {a2 b2 a3 b3}. */
TwExprs tw_interleave(const TwNetwork *network, TwExprs vectors);
/* The reverse. */
TwExprs tw_deinterleave(const TwNetwork *network, TwExprs vectors);
/* Moves the lanes of each block towards its start. Those that come in at its end are junk. */
const TwExpr *tw_slide_lanes(const TwNetwork *network, const TwExpr *vector, int distance);
const TwExpr *tw_reverse_lanes(const TwNetwork *network, const TwExpr *vector);

/* What tw_shuffle means, with no more than two vectors in each shuffle. */
const TwExpr *tw_pick_lanes(TwArena *arena, TwExprs vectors, const int *picks, int lanes);
/* End to end. Their number is a power of two. */
const TwExpr *tw_join_vectors(TwArena *arena, TwExprs vectors);
const TwExpr *tw_slice_vector(TwArena *arena, const TwExpr *vector, int first, int lanes);
