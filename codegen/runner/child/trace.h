/* For the driver. Keeps the events of a traced call, which runs on one thread. */
#pragma once

#include "protocol.h"

#include <string.h>
#include <time.h>

enum { MOST_EVENTS = TW_MAX_SAMPLES - TW_MAX_TRACE_SITES - 1 };

static struct {
  TwTraceRecord records[TW_MAX_SAMPLES];
  TwTraceRecord sums[TW_MAX_TRACE_SITES];
  int64_t count;
  int64_t wait_site;
  uint64_t origin;
  uint64_t since;
} trace;

static uint64_t read_clock(void) {
  if (tw_entry_clock)
    return tw_entry_clock();
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

void tw_trace_begin(int64_t wait_site) {
  trace.wait_site = wait_site;
  trace.since = read_clock();
}

/* What follows starts here, as a call does after it has waited for room in its queue. */
static void end_event(int64_t site, int64_t finished) {
  uint64_t end = read_clock();
  TwTraceRecord event = {site, (int64_t)(trace.since - trace.origin), (int64_t)(end - trace.since),
                         0, finished};
  trace.since = end;
  trace.sums[site].site = site;
  trace.sums[site].length += event.length;
  trace.sums[site].count++;
  if (trace.count < MOST_EVENTS)
    trace.records[trace.count++] = event;
}

void tw_trace_end(int64_t site) {
  end_event(site, 0);
}

void tw_trace_stall(int64_t finished) {
  if (trace.wait_site != TW_NO_SITE)
    end_event(trace.wait_site, finished);
}

static void start_trace(void) {
  memset(trace.sums, 0, sizeof trace.sums);
  trace.count = 0;
  trace.origin = read_clock();
}

static void finish_trace(void) {
  TwTraceRecord whole = {TW_NO_SITE, 0, (int64_t)(read_clock() - trace.origin), 1, 0};
  for (int site = 0; site < TW_MAX_TRACE_SITES; site++)
    if (trace.sums[site].count > 0)
      trace.records[trace.count++] = trace.sums[site];
  trace.records[trace.count++] = whole;
}
