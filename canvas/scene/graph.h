/* The dataflow graph: inputs, stages and caches, and what reads what. */
#pragma once

#include "canvas/scene/overview.h"

/* Adds it at the top of `room`, and returns its size. Nodes lose their second line, and then
 * shrink, if the graph would be wider than the room. */
TwSize tw_layout_graph(const TwLayout *layout, const TwOverview *overview, TwScene *scene,
                       TwRect room);

/* The names of the nodes that `stage` takes its values from, as the graph draws them. */
TwStrings tw_graph_list_sources(TwArena *arena, const TwSchedule *schedule,
                                const TwStageInfo *stage);
