/* The graph and the nest in Graphviz's language. */
#pragma once

#include "canvas/scene/scene.h"

char *tw_write_dot(const TwSchedule *schedule, const TwScene *sheet);
