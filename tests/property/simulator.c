/* A call spoils its destination when it starts, and reads and writes only when a wait forces it to,
 * unless it is one of those that do everything at once. Calls that one wait forces work in reverse
 * order, but in a serial queue. */
#include "simulator.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { QUEUES = 4, STATES = 4, MEMORIES = 2, MOST_SUMS = 16, JUNK = 0x5b };
/* No system maps addresses as low as the first few multiples of this. */
enum { DEVICE_SPAN = 0x10000 };

typedef struct {
  SimOperation operation;
  SimTile d, a, b;
  int64_t rows, columns, depth, factor;
  uint32_t sums[MOST_SUMS]; /* what a multiply found in `d` */
  int has_begun, is_done;
} Job;

static struct {
  Job *jobs; /* the unfinished ones */
  int64_t count;
} queues[QUEUES];

static struct {
  int is_set;
  int64_t first, second;
} states[STATES];

static struct {
  char *bytes;
  size_t count;
} memories[MEMORIES];

static uint32_t dice = 1;

void sim_require(int holds, const char *rule) {
  if (!holds) {
    fprintf(stderr, "simulator: error: %s\n", rule);
    abort();
  }
}

static char *locate(SimTile tile, int64_t row, int64_t column) {
  uintptr_t address =
      (uintptr_t)tile.start + (uintptr_t)((row * tile.stride + column) * tile.bytes);
  uintptr_t memory = address / DEVICE_SPAN - 1, offset = address % DEVICE_SPAN;
  sim_require(address % (uintptr_t)tile.bytes == 0, "an element is not aligned");
  if (memory >= MEMORIES)
    return (char *)tile.start + (row * tile.stride + column) * tile.bytes;
  sim_require(offset + (size_t)tile.bytes <= memories[memory].count,
              "an address is outside what was claimed");
  return memories[memory].bytes + offset;
}

static uint32_t get(SimTile tile, int64_t row, int64_t column) {
  const char *element = locate(tile, row, column);
  return (uint32_t)(tile.bytes == 1 ? *(const int8_t *)element : *(const int32_t *)element);
}

static void put(SimTile tile, int64_t row, int64_t column, uint32_t value) {
  char *element = locate(tile, row, column);
  if (tile.bytes == 1)
    *(uint8_t *)element = (uint8_t)value;
  else
    *(uint32_t *)element = value;
}

static void begin(Job *job) {
  for (int64_t i = 0; i < job->rows * job->columns; i++) {
    if (job->operation == SIM_MULTIPLY) {
      sim_require(i < MOST_SUMS, "a tile is larger than the array");
      job->sums[i] = get(job->d, i / job->columns, i % job->columns);
    }
    memset(locate(job->d, i / job->columns, i % job->columns), JUNK, (size_t)job->d.bytes);
  }
  job->has_begun = 1;
}

static uint32_t compute(const Job *job, int64_t row, int64_t column) {
  if (job->operation == SIM_ZERO)
    return 0;
  if (job->operation == SIM_SCALE)
    return get(job->a, row, column) * (uint32_t)job->factor;
  if (job->operation == SIM_ADD)
    return get(job->a, row, column) + get(job->b, row, column);
  uint32_t sum = job->sums[row * job->columns + column];
  for (int64_t k = 0; k < job->depth; k++)
    sum += get(job->a, row, k) * get(job->b, k, column);
  return sum;
}

static void finish(Job *job) {
  if (!job->has_begun)
    begin(job);
  for (int64_t i = 0; !job->is_done && i < job->rows; i++)
    for (int64_t j = 0; j < job->columns; j++)
      if (job->operation == SIM_COPY)
        memcpy(locate(job->d, i, j), locate(job->a, i, j), (size_t)job->d.bytes);
      else
        put(job->d, i, j, compute(job, i, j));
  job->is_done = 1;
}

void sim_start(SimQueue queue, SimOperation operation, SimTile d, SimTile a, SimTile b,
               int64_t rows, int64_t columns, int64_t depth, int64_t factor) {
  Job job = {operation, d, a, b, rows, columns, depth, factor, {0}, 0, 0};
  if (queue.number == 0) {
    finish(&job);
    return;
  }
  int64_t count = queues[queue.number].count++;
  sim_require(queue.capacity == 0 || count < queue.capacity, "a queue is full");
  Job *jobs = realloc(queues[queue.number].jobs, (size_t)(count + 1) * sizeof job);
  sim_require(jobs != NULL, "there is no memory");
  dice = dice * 1664525 + 1013904223;
  if (!queue.is_serial || count == 0 || jobs[count - 1].is_done) {
    begin(&job);
    if ((int)(dice >> 16) % 100 < queue.eagerness)
      finish(&job);
  }
  jobs[count] = job;
  queues[queue.number].jobs = jobs;
}

void sim_wait(SimQueue queue, int64_t pending) {
  sim_require(pending >= 0, "a wait is for fewer calls than none");
  Job *jobs = queues[queue.number].jobs;
  int64_t forced = queues[queue.number].count - pending;
  if (forced <= 0)
    return;
  for (int64_t i = 0; i < forced; i++)
    finish(&jobs[queue.is_serial ? i : forced - 1 - i]);
  memmove(jobs, jobs + forced, (size_t)pending * sizeof *jobs);
  queues[queue.number].count = pending;
}

void sim_set(int state, int64_t first, int64_t second) {
  states[state].is_set = 1;
  states[state].first = first;
  states[state].second = second;
}

void sim_expect(int state, int64_t first, int64_t second) {
  sim_require(states[state].is_set, "a state was never set");
  sim_require(states[state].first == first && states[state].second == second,
              "a state has other values than the call needs");
}

void *sim_claim(int memory, size_t bytes, int is_device) {
  sim_require(bytes < DEVICE_SPAN && !memories[memory].bytes, "a memory is claimed wrongly");
  memories[memory].bytes = malloc(bytes + !bytes);
  memories[memory].count = bytes;
  sim_require(memories[memory].bytes != NULL, "there is no memory");
  memset(memories[memory].bytes, JUNK, bytes);
  return is_device ? (void *)(uintptr_t)((memory + 1) * DEVICE_SPAN) : memories[memory].bytes;
}

/* A kernel with no memory of its own is found out here at the latest. */
__attribute__((destructor)) static void require_rest(void) {
  for (int i = 0; i < QUEUES; i++)
    sim_require(queues[i].count == 0, "there is unfinished work at the return");
}

void sim_release(int memory) {
  require_rest();
  memset(states, 0, sizeof states);
  free(memories[memory].bytes);
  memories[memory].bytes = NULL;
  memories[memory].count = 0;
}
