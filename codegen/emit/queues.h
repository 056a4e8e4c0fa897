/* Calls that only start their work, and the waits for them, as C. A queue has two counters, which
 * are local to one call of the kernel:
 *
 *   load(…);                              if (dma_finished < As_written[k % 2]) {
 *   As_written[k % 2] = ++dma_started;      dma_finished = As_written[k % 2];
 *                                           wait_for_dma(dma_started - dma_finished);
 *                                         }
 */
#pragma once

#include "codegen/emit/unit.h"

typedef struct {
  const TwQueue *queue; /* the first of its name, whose text serves for all */
  const char *started;
  const char *finished;
} TwQueueCounter;
typedef TW_LIST(TwQueueCounter) TwQueueCounters;

/* Declares the counters of the queues that `body` waits for, and the tickets that it reads. */
TwQueueCounters tw_declare_queues(TwUnit *unit, TwWriter *out, const TwStmt *body);
/* Any call of an intrinsic. If it has a queue, it first waits for room there, and is counted. */
void tw_write_call(TwUnit *unit, TwWriter *out, TwQueueCounters queues, const TwCall *call);
void tw_write_wait(TwUnit *unit, TwWriter *out, TwQueueCounters queues, const TwStmt *wait);
