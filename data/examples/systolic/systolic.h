/* A simulated accelerator: a 16 × 16 array of multipliers, two memories, and two engines that move
 * tiles beside the array's work. Strides are in elements, and a tile is at most 16 × 16.
 *
 * It is strict, so that a wrong driver cannot pass. The processor faults if it touches an address
 * of the device. A transfer spoils its destination when it starts, and moves its data only when it
 * is waited for. Any other misuse aborts. */
#ifndef SYSTOLIC_H
#define SYSTOLIC_H

#include <stdint.h>

void *systolic_scratchpad(void);  /* 32 KiB of int8_t */
void *systolic_accumulator(void); /* 8 KiB of int32_t */
uint64_t systolic_cycles(void);

/* The load engine takes 2 cycles, and 1 for each 64 bytes. */
void systolic_load(const int8_t *from, int64_t from_stride, int8_t *to, int64_t to_stride,
                   int64_t rows, int64_t columns);
/* Returns once at most `pending` loads are unfinished. */
void systolic_wait_loads(int64_t pending);

/* These take 1 cycle, 1 cycle and 16 cycles. */
void systolic_zero(int8_t *to, int64_t to_stride, int64_t rows, int64_t columns);
void systolic_clear(int32_t *sums, int64_t sums_stride, int64_t rows, int64_t columns);
void systolic_multiply(const int8_t *a, int64_t a_stride, const int8_t *b, int64_t b_stride,
                       int32_t *sums, int64_t sums_stride, int64_t rows, int64_t columns,
                       int64_t depth);

/* Sums leave the accumulator as clamp((sum * scale) >> 16, low, 127), in 32 bits that wrap. Setting
 * these waits for the store engine, and then takes 12 cycles. */
void systolic_set_scale(int32_t scale, int32_t low);
/* The store engine takes 2 cycles, and 1 for each row. It writes to the processor's memory or to
 * the scratchpad. */
void systolic_store(const int32_t *from, int64_t from_stride, int8_t *to, int64_t to_stride,
                    int64_t rows, int64_t columns);
void systolic_wait_stores(int64_t pending);

#endif
