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

/* From a body before and after it is given shuffles, and the loads that tw_load_whole_vectors left
 * `unserved`. Borders and short tiles do not count. */
TwLoneLanesList tw_list_lone_lanes(TwArena *arena, const TwStmt *before, const TwStmt *after,
                                   GHashTable *unserved);
