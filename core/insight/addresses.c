#include "core/insight/addresses.h"

#include <math.h>

/* So that buffers of a round size do not all start in the same set of a cache. */
enum { GAP_LINES = 5 };

typedef struct {
  int64_t start;
  double bytes;
  int busy_until; /* the store, by its index, from which it is free */
} BufferPlace;

typedef TW_LIST(BufferPlace *) BufferPlaces;

/* The stores that run by turns with store `index`, since they share a loop. */
static TwRange find_turn(const TwInsight *insight, int index) {
  TwStmts loops = insight->stores.at[index].loops;
  const TwLoopInsight *loop = loops.count > 0 ? tw_insight_get_loop(insight, loops.at[0]) : NULL;
  return loop ? (TwRange){loop->first_store, loop->end_store - 1} : (TwRange){index, index};
}

static TwRange find_life(const TwInsight *insight, const TwTensor *buffer) {
  if (buffer->kind != TW_TENSOR_SCRATCH)
    return (TwRange){0, insight->stores.count};
  TwRange life = TW_RANGE_EMPTY;
  for (int i = 0; i < insight->stores.count; i++)
    for (int j = 0; j < insight->stores.at[i].accesses.count; j++)
      if (insight->stores.at[i].accesses.at[j].buffer == buffer)
        life = tw_range_join(life, find_turn(insight, i));
  return life;
}

static BufferPlace *take_place(TwArena *arena, BufferPlaces *places, TwRange life, double bytes) {
  int index = 0;
  while (index < places->count && places->at[index]->busy_until > life.low)
    index++;
  if (index == places->count)
    tw_append(arena, places, tw_new(arena, BufferPlace));
  BufferPlace *place = places->at[index];
  place->bytes = fmax(place->bytes, bytes);
  place->busy_until = (int)life.high + 1;
  return place;
}

TwAddresses tw_assign_addresses(TwArena *arena, const TwInsight *insight, int line_bytes) {
  TwAddresses addresses = {.starts = tw_arena_adopt(arena, g_hash_table_new(NULL, NULL),
                                                    (GDestroyNotify)g_hash_table_unref)};
  BufferPlaces places = {0};
  for (int i = 0; i < insight->stores.count; i++) {
    for (int j = 0; j < insight->stores.at[i].accesses.count; j++) {
      const TwTensor *buffer = insight->stores.at[i].accesses.at[j].buffer;
      if (g_hash_table_contains(addresses.starts, buffer))
        continue;
      const TwTensor *memory = tw_tensor_get_memory(buffer);
      double bytes = tw_insight_count_elements(insight, buffer) * tw_type_size(buffer->type);
      int64_t *start = g_hash_table_lookup(addresses.starts, memory);
      start = start ? start : &take_place(arena, &places, find_life(insight, buffer), bytes)->start;
      g_hash_table_insert(addresses.starts, (void *)memory, start);
      g_hash_table_insert(addresses.starts, (void *)buffer, start);
    }
  }
  double next = 0;
  for (int i = 0; i < places.count; i++) {
    places.at[i]->start = (int64_t)fmin(next, 0x1p60);
    next += (ceil(places.at[i]->bytes / line_bytes) + GAP_LINES) * line_bytes;
    addresses.bytes += places.at[i]->bytes;
  }
  return addresses;
}
