/* The memory view: one iteration on the tensors, and the share of reads that each cache serves. */
#pragma once

#include "canvas/scene/memory-footer.h"

typedef struct {
  const TwTheme *theme;
  const TwMoment
      *typical;          /* from tw_playback_find_typical(); it decides what is drawn, and where */
  const char *selected;  /* a tensor or a stage to draw whatever else is left out; or NULL */
  const TwCacheUse *use; /* NULL while it is unknown */
  TwSize size;           /* with a height of 0, as high as it needs */
  bool has_title;
} TwMemoryPage;

/* Each tensor is an item named "region A", whose tip begins with the ranges that are touched. */
TwMemoryDrawing tw_layout_memory(const TwMemoryPage *page, TwTypesetter *typesetter,
                                 const TwMoment *now);
void tw_memory_drawing_clear(TwMemoryDrawing *drawing);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TwMemoryDrawing, tw_memory_drawing_clear)

void tw_paint_memory(cairo_t *cr, const TwMemoryDrawing *drawing);
