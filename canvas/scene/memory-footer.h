/* The foot of the memory view: its legend, and the share of reads that each cache serves. */
#pragma once

#include "canvas/scene/memory-grid.h"
#include "core/insight/caches.h"

typedef struct {
  const TwMachine *machine;
  const TwCacheUse *use; /* NULL while it is unknown */
  double left, width;
  bool is_roomy;
  bool has_caches; /* which a device does without */
} TwMemoryFooter;

/* Returns its bottom. */
double tw_drawing_add_footer(TwMemoryDrawing *drawing, const TwMemoryFooter *self, double top);

/* "L1", "L2", "L3" or "Memory"; NULL for a cache that the machine lacks. */
const char *tw_label_memory_level(const TwMachine *machine, int level);
