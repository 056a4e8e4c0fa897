/* A device that does all it may to break a kernel which drives it wrongly (random-hardware.c). */
#ifndef SIMULATOR_H
#define SIMULATOR_H

#include <stddef.h>
#include <stdint.h>

/* Arithmetic takes integers of 1 or 4 bytes, which wrap. */
typedef struct {
  const void *start;
  int64_t stride;
  int bytes;
} SimTile;
#define SIM_TILE(start, stride) ((SimTile){start, stride, (int)sizeof *(start)})
#define SIM_NO_TILE ((SimTile){NULL, 0, 0})

typedef struct {
  int number;   /* from 1; with 0 the work is done at once */
  int capacity; /* 0 for any */
  int is_serial;
  int eagerness; /* the percentage of calls that do their work as soon as they may */
} SimQueue;

typedef enum {
  SIM_COPY,     /* d = a, of any type */
  SIM_SCALE,    /* d = a * factor */
  SIM_ADD,      /* d = a + b */
  SIM_ZERO,     /* d = 0 */
  SIM_MULTIPLY, /* d += a b, over `depth` */
} SimOperation;

void sim_start(SimQueue queue, SimOperation operation, SimTile d, SimTile a, SimTile b,
               int64_t rows, int64_t columns, int64_t depth, int64_t factor);
void sim_wait(SimQueue queue, int64_t pending);

void sim_set(int state, int64_t first, int64_t second);
/* Aborts unless the state has these values. */
void sim_expect(int state, int64_t first, int64_t second);
void sim_require(int holds, const char *rule);

/* The processor faults at the addresses of a device. */
void *sim_claim(int memory, size_t bytes, int is_device);
/* It stands for the return: all work must be finished, and the states are forgotten. */
void sim_release(int memory);

#endif
