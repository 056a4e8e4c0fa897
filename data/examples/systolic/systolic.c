#include "systolic.h"

#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 16, QUEUE_LENGTH = 32, JUNK = 0x5a };

/* No system maps addresses as low as these. */
enum { SCRATCHPAD_START = 0x2000, SCRATCHPAD_BYTES = 32768 };
enum { ACCUMULATOR_START = 0xc000, ACCUMULATOR_BYTES = 8192 };

typedef struct {
  const void *from;
  int8_t *to;
  int64_t from_stride, to_stride, rows, columns;
  int32_t scale, low;
  uint64_t end; /* the cycle at which it is finished */
} Transfer;

typedef struct {
  int8_t (*read)(const Transfer *transfer, int64_t offset);
  Transfer queue[QUEUE_LENGTH];
  int64_t started, finished;
  uint64_t idle_from;
} Engine;

static int8_t scratchpad[SCRATCHPAD_BYTES];
static int32_t accumulator[ACCUMULATOR_BYTES / sizeof(int32_t)];
static int32_t store_scale, store_low;
static uint64_t now;

static void require(int holds, const char *rule) {
  if (!holds) {
    fprintf(stderr, "systolic: %s\n", rule);
    abort();
  }
}

static void require_tile(int64_t rows, int64_t columns) {
  require(rows <= SIDE && columns <= SIDE, "a tile is larger than the array");
}

static int is_in_scratchpad(const int8_t *address) {
  return (uintptr_t)address - SCRATCHPAD_START < SCRATCHPAD_BYTES;
}

static int8_t *in_scratchpad(const int8_t *address) {
  require(is_in_scratchpad(address), "an address is outside the scratchpad");
  return &scratchpad[(uintptr_t)address - SCRATCHPAD_START];
}

static int32_t *in_accumulator(const int32_t *address) {
  uintptr_t offset = (uintptr_t)address - ACCUMULATOR_START;
  require(offset < ACCUMULATOR_BYTES, "an address is outside the accumulator");
  return &accumulator[offset / sizeof(int32_t)];
}

static int8_t *find_destination(const Transfer *transfer, int64_t row, int64_t column) {
  int8_t *address = transfer->to + row * transfer->to_stride + column;
  return is_in_scratchpad(transfer->to) ? in_scratchpad(address) : address;
}

static uint64_t later(uint64_t a, uint64_t b) {
  return a > b ? a : b;
}

static void start(Engine *engine, Transfer transfer, int64_t cycles) {
  require_tile(transfer.rows, transfer.columns);
  require(engine->started - engine->finished < QUEUE_LENGTH, "a queue is full");
  transfer.end = engine->idle_from = later(engine->idle_from, now) + (uint64_t)cycles;
  engine->queue[engine->started++ % QUEUE_LENGTH] = transfer;
  for (int64_t i = 0; i < transfer.rows; i++)
    for (int64_t j = 0; j < transfer.columns; j++)
      *find_destination(&transfer, i, j) = JUNK;
}

static void finish(Engine *engine, int64_t pending) {
  for (; engine->started - engine->finished > pending; engine->finished++) {
    const Transfer *transfer = &engine->queue[engine->finished % QUEUE_LENGTH];
    for (int64_t i = 0; i < transfer->rows; i++)
      for (int64_t j = 0; j < transfer->columns; j++)
        *find_destination(transfer, i, j) = engine->read(transfer, i * transfer->from_stride + j);
    now = later(now, transfer->end);
  }
}

static int8_t read_byte(const Transfer *transfer, int64_t offset) {
  return ((const int8_t *)transfer->from)[offset];
}

static int8_t read_sum(const Transfer *transfer, int64_t offset) {
  uint32_t sum = (uint32_t)*in_accumulator((const int32_t *)transfer->from + offset);
  int32_t value = (int32_t)(sum * (uint32_t)transfer->scale) >> 16;
  value = value < transfer->low ? transfer->low : value;
  return (int8_t)(value > INT8_MAX ? INT8_MAX : value);
}

static Engine loads = {.read = read_byte}, stores = {.read = read_sum};

void *systolic_scratchpad(void) {
  return (void *)SCRATCHPAD_START;
}

void *systolic_accumulator(void) {
  return (void *)ACCUMULATOR_START;
}

uint64_t systolic_cycles(void) {
  return now;
}

void systolic_load(const int8_t *from, int64_t from_stride, int8_t *to, int64_t to_stride,
                   int64_t rows, int64_t columns) {
  require(rows * columns == 0 || is_in_scratchpad(to), "a load goes to the scratchpad");
  start(&loads, (Transfer){from, to, from_stride, to_stride, rows, columns, 0, 0, 0},
        2 + (rows * columns + 63) / 64);
}

void systolic_wait_loads(int64_t pending) {
  finish(&loads, pending);
}

void systolic_zero(int8_t *to, int64_t to_stride, int64_t rows, int64_t columns) {
  require_tile(rows, columns);
  for (int64_t i = 0; i < rows; i++)
    for (int64_t j = 0; j < columns; j++)
      *in_scratchpad(to + i * to_stride + j) = 0;
  now += 1;
}

void systolic_clear(int32_t *sums, int64_t sums_stride, int64_t rows, int64_t columns) {
  require_tile(rows, columns);
  for (int64_t i = 0; i < rows; i++)
    for (int64_t j = 0; j < columns; j++)
      *in_accumulator(sums + i * sums_stride + j) = 0;
  now += 1;
}

void systolic_multiply(const int8_t *a, int64_t a_stride, const int8_t *b, int64_t b_stride,
                       int32_t *sums, int64_t sums_stride, int64_t rows, int64_t columns,
                       int64_t depth) {
  require_tile(rows, columns);
  require_tile(depth, columns);
  for (int64_t i = 0; i < rows; i++)
    for (int64_t j = 0; j < columns; j++) {
      int32_t *sum = in_accumulator(sums + i * sums_stride + j);
      int32_t terms = 0;
      for (int64_t k = 0; k < depth; k++)
        terms += *in_scratchpad(a + i * a_stride + k) * *in_scratchpad(b + k * b_stride + j);
      *sum = (int32_t)((uint32_t)*sum + (uint32_t)terms);
    }
  now += SIDE;
}

void systolic_set_scale(int32_t scale, int32_t low) {
  now = later(now, stores.idle_from) + 12;
  store_scale = scale;
  store_low = low;
}

void systolic_store(const int32_t *from, int64_t from_stride, int8_t *to, int64_t to_stride,
                    int64_t rows, int64_t columns) {
  start(&stores,
        (Transfer){from, to, from_stride, to_stride, rows, columns, store_scale, store_low, 0},
        2 + rows);
}

void systolic_wait_stores(int64_t pending) {
  finish(&stores, pending);
}
