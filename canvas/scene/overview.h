/* What the graph and the rows of a sheet show of the whole kernel: where the time goes, and what is
 * wrong. */
#pragma once

#include "canvas/scene/layout.h"
#include "core/insight/device-work.h"
#include "core/insight/trouble.h"

typedef struct {
  bool uses_device;   /* then there are no shares, which would be the processor's */
  bool is_measured;   /* otherwise the cost model has estimated the shares */
  GHashTable *shares; /* from a stage's name to a double */
  GHashTable *totals; /* likewise, with the caches in its loops */
  double largest;     /* of those */
  TwTroubles troubles;
  TwDeviceTouches touches;
} TwOverview;

TwOverview tw_layout_get_overview(const TwLayout *layout, TwArena *arena);

double tw_overview_get_share(const TwOverview *overview, const char *stage);
/* From 0 for a stage that is not worth a look, to 1 for those that take most. */
double tw_overview_get_heat(const TwOverview *overview, const char *stage);

/* Adds a track in `box`, filled as far as `share` is of the largest. */
void tw_layout_share_bar(const TwLayout *layout, const TwOverview *overview, TwScene *scene,
                         const TwItem *parent, TwRect box, double share);
