#include "core/insight/footprint.h"

#include <math.h>

typedef struct {
  TwArena *arena;
  const TwInsight *insight;
  TwPosition position;
  TwRegions regions;
} FootprintCollector;

static double count_rows(TwRanges box) {
  double rows = 1;
  for (int i = 0; i + 1 < box.count; i++)
    rows *= tw_range_count(box.at[i]);
  return rows;
}

static void merge_region(TwTouchedBox *into, const TwTouchedBox *region) {
  bool is_inside = true;
  for (int i = 0; i < region->box.count; i++) {
    TwRange old = into->box.at[i];
    into->box.at[i] = tw_range_join(old, region->box.at[i]);
    is_inside = is_inside && tw_range_count(into->box.at[i]) == tw_range_count(old);
  }
  if (is_inside) {
    into->rows = fmax(into->rows, region->rows);
    into->elements = fmax(into->elements, region->elements);
    return;
  }
  double width = tw_range_count(into->box.at[into->box.count - 1]);
  into->rows = fmin(into->rows + region->rows, count_rows(into->box));
  into->elements = fmin(into->elements + region->elements, into->rows * width);
}

static void collect(FootprintCollector *collector, const TwScope *scope, const TwTensor *tensor,
                    TwExprs indices) {
  TwTouchedBox region = {tensor, .elements = 1, .rows = 1};
  for (int i = 0; i < indices.count; i++) {
    double distinct = 0;
    TwRange range = tw_position_sweep(collector->position, scope, indices.at[i], &distinct);
    range.low = MAX(range.low, 0);
    range.high = MIN(range.high, tw_insight_get_extent(collector->insight, tensor, i) - 1);
    if (range.low > range.high)
      return;
    tw_append(collector->arena, &region.box, range);
    region.rows = region.elements;
    region.elements *= fmin(distinct, tw_range_count(range));
  }
  for (int i = 0; i < collector->regions.count; i++) {
    if (collector->regions.at[i].tensor == tensor) {
      merge_region(&collector->regions.at[i], &region);
      return;
    }
  }
  tw_append(collector->arena, &collector->regions, region);
}

static int end_of_stores(const TwInsight *insight, const TwLoopInsight *loop) {
  return loop ? loop->end_store : insight->stores.count;
}

TwFootprint tw_insight_measure(TwArena *arena, const TwInsight *insight, const TwLoopInsight *loop,
                               TwPosition position) {
  FootprintCollector collector = {arena, insight, position, {0}};
  TwFootprint footprint = {0};
  for (int i = loop ? loop->first_store : 0; i < end_of_stores(insight, loop); i++) {
    const TwStoreInsight *store = &insight->stores.at[i];
    double runs = tw_position_count_runs(position, store->scope);
    footprint.runs += runs;
    footprint.operations += runs * store->operations;
    for (int j = 0; runs > 0 && j < store->accesses.count; j++) {
      const TwAccessInsight *access = &store->accesses.at[j];
      collect(&collector, store->scope, tw_tensor_get_memory(access->buffer),
              tw_store_get_indices(store, access));
    }
  }
  footprint.buffers = collector.regions;
  for (int i = 0; i < footprint.buffers.count; i++)
    footprint.bytes +=
        footprint.buffers.at[i].elements * tw_type_size(footprint.buffers.at[i].tensor->type);
  return footprint;
}

static double count_lines(const TwInsight *insight, const TwTouchedBox *region, int line_bytes) {
  double size = tw_type_size(region->tensor->type);
  double runs = region->rows;
  int last = region->box.count - 1;
  double run_bytes = last < 0 ? size : size * tw_range_count(region->box.at[last]);
  /* Whole rows lie end to end. */
  for (int i = last; i > 0 && tw_range_count(region->box.at[i]) ==
                                  (double)tw_insight_get_extent(insight, region->tensor, i);
       i--) {
    double joined = fmin(runs, tw_range_count(region->box.at[i - 1]));
    run_bytes *= joined;
    runs /= joined;
  }
  return fmin(runs * ceil(run_bytes / line_bytes), region->elements);
}

double tw_footprint_count_line_bytes(const TwInsight *insight, const TwFootprint *footprint,
                                     int line_bytes) {
  double lines = 0;
  for (int i = 0; i < footprint->buffers.count; i++)
    lines += count_lines(insight, &footprint->buffers.at[i], line_bytes);
  return lines * line_bytes;
}
