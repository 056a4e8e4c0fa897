/* Where a nest's buffers would lie in memory. */
#pragma once

#include "core/insight/insight.h"

typedef struct {
  GHashTable *starts; /* from a buffer to its first byte, an int64_t */
  double bytes;       /* of them all */
} TwAddresses;

/* Each buffer starts on a cache line. Scratch buffers that are never in use together take turns in
 * one place, as they do in the workspace of the C function. */
TwAddresses tw_assign_addresses(TwArena *arena, const TwInsight *insight, int line_bytes);
