/* The elements that a part of a nest touches, without going through its iterations one by one. */
#pragma once

#include "core/insight/element-set.h"
#include "core/ir/stmt.h"

/* Where the elements of some accesses gather. */
typedef struct {
  bool is_ignored;
  bool finds_repeats;
  TwElementSet elements;
  TwElementSet repeats; /* those touched more than once, if it finds them */
  double accesses;
  bool is_rough; /* it may hold too much: an index comes from data, or is too irregular to follow */
} TwTouches;

/* An access to follow. What lies outside `extents` is left out. */
typedef struct {
  TwExprs indices;
  const int64_t *extents;
  int gatherer; /* which of the TwTouches it goes to */
} TwProbe;
typedef TW_LIST(TwProbe) TwProbes;

/* Adds what `stmt` touches for all values of `vars`, which are the sizes and the variables around
 * it. `probes` maps stores to their TwProbes. */
void tw_gather_touches(TwArena *arena, const TwStmt *stmt, TwVarRanges vars, GHashTable *probes,
                       TwTouches *gatherers);
