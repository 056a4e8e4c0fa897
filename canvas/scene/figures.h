/* The figures beside loops, buffers and accesses, in words. Free the strings with g_free. */
#pragma once

#include "canvas/scene/layout.h"

/* `first` binds the sizes, and each loop around this one to its first iteration. */
TwRuler tw_measure_loop(const TwLayout *layout, const TwStmt *loop, TwBindings first);
/* Whether it is a sliding window's loop, which is longer the first time. */
bool tw_loop_slides(const TwLayout *layout, const TwStmt *loop);
/* "63 tiles of 16, the last has 7" */
char *tw_describe_loop(const TwStmt *loop, TwRuler ruler);
/* "63 tiles of 16, the last has 7" for an extent and a factor. */
char *tw_describe_tiles(int64_t extent, int64_t tile);

/* "f32[6, 16]", at the sizes shown. */
char *tw_describe_shape(const TwLayout *layout, const TwTensor *buffer);
/* How much of its tensor a buffer holds: "8 rows", "6 × 16", "all 512 × 768". */
char *tw_describe_part(const TwLayout *layout, const TwTensor *buffer);
double tw_layout_count_bytes(const TwLayout *layout, const TwTensor *buffer);
/* "1.5 KiB" */
char *tw_describe_bytes(double bytes);
/* "63 KiB", or "12 of 16 registers" for a buffer that `stmt` can keep in them. */
char *tw_describe_footprint(const TwLayout *layout, const TwTensor *buffer, const TwStmt *stmt);

/* "sum over k"; NULL if `stage` is NULL or no reduction. */
char *tw_describe_reduction(const TwStage *stage);

/* "stride 1024" for an access that jumps about in the innermost loop; else NULL. */
char *tw_describe_jump(const TwAccessInsight *access);
/* A sentence about any access's stride, or NULL if it is in no loop. */
char *tw_describe_stride(const TwStoreInsight *store, const TwAccessInsight *access);
