/* What passes between the runner and the driver of a compiled kernel. Every field has 64 bits, so
 * that the layout is the same under a cross compiler. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
  TW_COMMAND_CALL,
  TW_COMMAND_TIME,
  TW_COMMAND_PROFILE,
  TW_COMMAND_COUNT_TICKS,
  TW_COMMAND_TRACE
};

/* Each buffer touches one of its two guards, or lies as a caller's aligned allocation would. */
enum { TW_PLACE_AT_END, TW_PLACE_AT_START, TW_PLACE_FOR_SPEED };

/* Sizes and scalars are passed by value, so the kernel never sees their address. */
enum { TW_BUFFER_READ = 1, TW_BUFFER_WRITTEN = 2, TW_BUFFER_BY_VALUE = 4 };

/* A TwBufferHead follows for each argument, and after each the data of one that is read. */
typedef struct {
  int64_t command;
  int64_t function;
  int64_t buffers;
  int64_t placement;
  int64_t threads;
  int64_t microseconds; /* to time or profile for */
  int64_t memory_limit; /* bytes */
} TwRequestHead;

typedef struct {
  int64_t use;
  int64_t bytes;
  int64_t align;
  int64_t poison; /* the byte that fills it if it is not read */
  /* Unless these are 0, it has a row every `row_period` bytes, and the pages between are guards. */
  int64_t row_bytes;
  int64_t row_period;
} TwBufferHead;

enum {
  TW_REPLY_DONE,   /* what was written follows; or `detail` samples */
  TW_REPLY_STATUS, /* the function returned `detail` */
  TW_REPLY_NO_MEMORY,
  TW_REPLY_BEFORE, /* buffer `detail` was overrun; one past the last is the workspace */
  TW_REPLY_AFTER,
  TW_REPLY_BETWEEN,
  TW_REPLY_READ_ONLY,
};

#define TW_REPLY_MAGIC INT64_C(0x54574c5752495445)

typedef struct {
  int64_t magic;
  int64_t kind;
  int64_t detail;
} TwReplyHead;

enum { TW_MAX_SAMPLES = 20000, TW_STACK_DEPTH = 32 };

/* Where the program was interrupted, then the calls that led there, from the innermost; then 0.
 * The addresses are those of the program's file, wherever it was loaded. */
typedef struct {
  int64_t addresses[TW_STACK_DEPTH];
} TwCallStack;

/* One call, for TW_COMMAND_COUNT_TICKS. The calls end early if the ticks repeat. */
typedef struct {
  int64_t ticks;
  int64_t nanoseconds;
} TwTickSample;

/* Whether they have repeated so often that they will always. A first call is often the slowest, so
 * two that are alike prove more at the start than later. */
static inline int tw_ticks_repeat(const TwTickSample *samples, int64_t count) {
  return count >= 2 && samples[count - 1].ticks == samples[count - 2].ticks &&
         (count == 2 || (count <= 4 && samples[count - 1].ticks == samples[count - 3].ticks));
}

enum { TW_MAX_TRACE_SITES = 2000, TW_NO_SITE = -1 };

/* For TW_COMMAND_TRACE, in ticks, or in nanoseconds if there is no clock. The first events come
 * first, then the sum of all events at each site, and last the whole call, with TW_NO_SITE. */
typedef struct {
  int64_t site;
  int64_t begin;
  int64_t length;
  int64_t count;    /* in a sum; 0 for an event */
  int64_t finished; /* after a wait: how many calls of its queue have */
} TwTraceRecord;

/* A traced kernel calls these: the first before a call, a setup or a wait, with the site of any
 * setup or wait to come; the second after each of those that runs; the last after a call. */
void tw_trace_begin(int64_t wait_site);
void tw_trace_stall(int64_t finished);
void tw_trace_end(int64_t site);

/* NULL if the target has no clock. */
extern uint64_t (*const tw_entry_clock)(void);
/* Generated for each kernel. Without a workspace, the function allocates its own. */
int tw_entry_call(int function, void **arguments, void *workspace, int threads);
size_t tw_entry_workspace_size(int function, void **arguments, int threads);
