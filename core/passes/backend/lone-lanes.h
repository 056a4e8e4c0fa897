/* The vector accesses that still go lane by lane, for the notes and for the canvas. */
#pragma once

#include "core/ir/stmt.h"

typedef struct {
  TwOrigin origin;
  const char *tensor;
  bool is_write;
  const char *note;
} TwLoneLanes;
typedef TW_LIST(TwLoneLanes) TwLoneLanesList;

/* Whether both are reads, or both writes, of one tensor by one statement of a stage. */
bool tw_is_same_access(const TwLoneLanes *a, const TwLoneLanes *b);

/* `body` is as tw_shuffle_lanes leaves it. An access is not listed if some copy of its statement
 * moves whole vectors of the tensor and no single lanes, since the others are then its borders. */
TwLoneLanesList tw_list_lone_lanes(TwArena *arena, const TwStmt *body);
