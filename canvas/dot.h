/* The graph and the nest in Graphviz's language. */
#pragma once

#include "canvas/scene/scene.h"

/* Either scene may be NULL. */
char *tw_write_dot(const TwSchedule *schedule, const TwScene *graph, const TwScene *nest);
