/* Each cache is set-associative, drops the line that was used longest ago, and takes in a line on
 * any miss, a write's too.
 *
 * A loop with more accesses than its budget runs only its first trips. The earlier half of those
 * warm the caches and count once; the later half stand for all the rest. The trips that are left
 * out would have pushed lines out, so each cache then ages by the lines that they would have
 * brought in. With 1,000 trips and a budget for 64, trips 32 to 63 count 968 / 32 times each.
 *
 * A loop that moves along lines misses in only one trip of its period. It counts a whole period
 * even if the loops inside must then be sampled too. */
#include "core/insight/caches.h"

#include "core/insight/accesses.h"

#include <math.h>

/* Accesses that are tried in all, and in one trip of a loop that must run its whole period. */
static const double BUDGET = 2.5e6, LEAST_BUDGET = 1000;
/* Misses recur with the elements of a line, so the trips that are counted are a multiple of it. */
enum { PERIOD = 16 };

typedef struct {
  uint64_t line; /* its number, from 1; 0 if there is none */
  uint64_t age;  /* of the cache, when it was last used */
} CacheWay;

typedef struct {
  CacheWay *ways; /* each set has its latest first. NULL if the cache holds everything */
  uint32_t set_count;
  uint32_t way_count;
  uint64_t age; /* the lines that trips which were left out would have brought in */
  double fills; /* those, and the ones that it did bring in */
} ModelCache;

typedef struct {
  ModelCache caches[TW_CACHE_LEVELS];
  int line_shift;
  GCancellable *cancellable;
  double weight; /* the accesses for which each now stands */
  double reads[TW_MEMORY_LEVELS];
  double lines[TW_MEMORY_LEVELS];
  double bytes_read, bytes_written;
  bool is_sampled;
} Simulation;

static bool look_up(ModelCache *cache, uint64_t line) {
  if (!cache->ways)
    return true;
  CacheWay *set = cache->ways + (size_t)(line % cache->set_count) * cache->way_count;
  CacheWay moved = {line, cache->age};
  for (uint32_t way = 0; way < cache->way_count; way++) {
    CacheWay found = set[way];
    set[way] = moved;
    moved = found;
    if (found.line == line)
      return cache->age - found.age < (uint64_t)(cache->way_count - way) * cache->set_count;
  }
  return false;
}

/* Returns the level that has it. */
static int fetch(Simulation *simulation, uint64_t line) {
  int level = 0;
  while (level < TW_CACHE_LEVELS && !look_up(&simulation->caches[level], line + 1)) {
    simulation->caches[level++].fills++;
    simulation->lines[level] += simulation->weight;
  }
  return level;
}

static void run_access(Simulation *simulation, const TwAccessNode *access) {
  uint64_t first = (uint64_t)tw_formula_evaluate(access->first);
  for (int i = 0; i < access->offsets.count; i++) {
    uint64_t address = first + (uint64_t)access->offsets.at[i];
    uint64_t line = address >> simulation->line_shift;
    int level = fetch(simulation, line);
    if ((address + (uint64_t)access->bytes - 1) >> simulation->line_shift != line) {
      int next = fetch(simulation, line + 1);
      level = MAX(level, next);
    }
    if (!access->is_write)
      simulation->reads[level] += simulation->weight;
  }
  *(access->is_write ? &simulation->bytes_written : &simulation->bytes_read) +=
      simulation->weight * access->offsets.count * access->bytes;
}

static void run_loop(Simulation *simulation, const TwAccessNode *loop, double budget);

/* They share the budget by their sizes, but a small one gets enough to run whole. */
static void run_nodes(Simulation *simulation, TwAccessNodes nodes, double budget) {
  double total = isinf(budget) ? 0 : tw_count_accesses(nodes);
  for (int i = 0; i < nodes.count; i++) {
    const TwAccessNode *node = nodes.at[i];
    double part = total > budget ? fmax(node->accesses / total, 0.25 / nodes.count) : 1;
    if (node->kind == TW_ACCESSES_ONE)
      run_access(simulation, node);
    else if (node->kind == TW_ACCESSES_LOOP)
      run_loop(simulation, node, part * budget);
    else if (tw_formula_evaluate(node->first))
      run_nodes(simulation, node->body, part * budget);
  }
}

static void run_trips(Simulation *simulation, const TwAccessNode *loop, int64_t count,
                      double budget) {
  for (int64_t trip = 0; trip < count; trip++, *loop->cell += loop->step)
    run_nodes(simulation, loop->body, budget);
}

static void run_sample(Simulation *simulation, const TwAccessNode *loop, int64_t trips,
                       int64_t affordable, int64_t counted, double budget) {
  run_trips(simulation, loop, affordable - counted, budget);
  double fills[TW_CACHE_LEVELS], weight = simulation->weight;
  /* They are counted from 0, since one more is lost on a very large number. */
  for (int level = 0; level < TW_CACHE_LEVELS; level++) {
    fills[level] = simulation->caches[level].fills;
    simulation->caches[level].fills = 0;
  }
  double left_out = (double)(trips - affordable) / (double)counted;
  simulation->weight *= 1 + left_out;
  run_trips(simulation, loop, counted, budget);
  simulation->weight = weight;
  for (int level = 0; level < TW_CACHE_LEVELS; level++) {
    ModelCache *cache = &simulation->caches[level];
    double lines = left_out * cache->fills;
    cache->fills += fills[level] + lines;
    cache->age += (uint64_t)fmin(lines, (double)cache->set_count * cache->way_count);
  }
  simulation->is_sampled = true;
}

static void run_loop(Simulation *simulation, const TwAccessNode *loop, double budget) {
  int64_t first = tw_formula_evaluate(loop->first), end = tw_formula_evaluate(loop->end);
  if (first >= end)
    return;
  int64_t trips = (end - first + loop->step - 1) / loop->step;
  *loop->cell = first;
  double each = isinf(budget) ? 0 : tw_count_accesses(loop->body);
  if ((double)trips * each <= budget) {
    run_trips(simulation, loop, trips, INFINITY);
    return;
  }
  if (g_cancellable_is_cancelled(simulation->cancellable))
    return;
  int64_t affordable = (int64_t)(budget / each);
  int64_t counted = affordable / 2, period = loop->period;
  counted -= counted > PERIOD ? counted % PERIOD : 0;
  if (period > 1 && counted < period && trips > period + 1 &&
      budget / (double)period >= LEAST_BUDGET)
    run_sample(simulation, loop, trips, period + 1, period,
               affordable > period ? INFINITY : budget / (double)(period + 1));
  else if (affordable >= 2)
    run_sample(simulation, loop, trips, affordable, counted, INFINITY);
  else if (trips > 2)
    run_sample(simulation, loop, trips, 2, 1, budget / 2);
  else
    run_trips(simulation, loop, trips, budget / (double)trips);
}

/* Processors have a page of L1 in each way, and elsewhere a power of two of sets. */
int tw_count_cache_ways(const TwMachine *machine, int level) {
  int64_t bytes = machine->cache_bytes[level], lines = MAX(bytes / machine->line_bytes, 1);
  int64_t least = level == 0 || bytes <= 512 << 10 ? 8 : bytes < 2 << 20 ? 10 : 11, sets = 1;
  while (lines / (2 * sets) >= least)
    sets *= 2;
  return (int)(lines / sets);
}

const char *tw_name_memory_level(int level) {
  static const char *const caches[TW_CACHE_LEVELS] = {"L1", "L2", "L3"};
  return level < TW_CACHE_LEVELS ? caches[level] : C_("beyond the caches", "memory");
}

bool tw_simulate_caches(const TwInsight *insight, const TwMachine *machine,
                        GCancellable *cancellable, TwCacheUse *use) {
  g_autoptr(TwArena) arena = tw_arena_new();
  TwAccessProgram program = tw_access_program_new(arena, insight, machine);
  Simulation simulation = {.line_shift = g_bit_nth_msf(machine->line_bytes, -1),
                           .cancellable = cancellable};
  /* A short run is made twice, to warm the caches. In a long one, that matters only to a cache that
   * holds all the data. */
  bool is_short = tw_count_accesses(program.nodes) <= BUDGET / 2;
  for (int level = 0; level < TW_CACHE_LEVELS; level++) {
    ModelCache *cache = &simulation.caches[level];
    cache->way_count = tw_count_cache_ways(machine, level);
    cache->set_count = MAX(machine->cache_bytes[level] / machine->line_bytes / cache->way_count, 1);
    if (program.bytes > (double)machine->cache_bytes[level])
      cache->ways = tw_arena_adopt(
          arena, g_new0(CacheWay, (size_t)cache->set_count * cache->way_count), g_free);
  }
  if (is_short && simulation.caches[0].ways)
    run_nodes(&simulation, program.nodes, BUDGET);
  simulation.weight = 1;
  run_nodes(&simulation, program.nodes, BUDGET);

  *use = (TwCacheUse){.is_sampled = simulation.is_sampled};
  for (int level = 0; level < TW_MEMORY_LEVELS; level++)
    use->reads += simulation.reads[level];
  for (int level = 0; level < TW_MEMORY_LEVELS; level++) {
    use->shares[level] = use->reads > 0 ? simulation.reads[level] / use->reads : 0;
    use->bytes[level] = simulation.lines[level] * machine->line_bytes;
  }
  use->bytes[0] = fmax(simulation.bytes_read, simulation.bytes_written);
  return !g_cancellable_is_cancelled(cancellable);
}
