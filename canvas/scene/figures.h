/* The figures beside loops, buffers and accesses, in words. Free the strings with g_free. */
#pragma once

#include "canvas/scene/layout.h"

/* `first` binds the sizes, and each loop around this one to its first iteration. */
TwRuler tw_measure_loop(const TwLayout *layout, const TwStmt *loop, TwBindings first);
/* "63 tiles of 16, the last has 7" */
char *tw_describe_loop(const TwStmt *loop, TwRuler ruler);
/* "63 tiles of 16, the last has 7" for an extent and a factor. */
char *tw_describe_tiles(int64_t extent, int64_t tile);

/* "f32[6, 16]", at the sizes shown. */
char *tw_describe_shape(const TwLayout *layout, const TwTensor *buffer);
/* "62.6 KiB, fits L2", or "12 of 16 registers" for a buffer that `stmt` can keep in them. */
char *tw_describe_footprint(const TwLayout *layout, const TwTensor *buffer, const TwStmt *stmt);

/* "stride 1024" for an access that jumps about in the innermost loop; else NULL. */
char *tw_describe_jump(const TwAccessInsight *access);
/* A sentence about any access's stride, or NULL if it is in no loop. */
char *tw_describe_stride(const TwStoreInsight *store, const TwAccessInsight *access);

/* "computed 3.0 times", and its share of the time; NULL if there is nothing to say. */
char *tw_describe_work(const TwLayout *layout, const char *stage);
