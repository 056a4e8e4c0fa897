/* What the parts of the second proof (device.c) share: the events, and the verdict so far. */
#pragma once

#include "core/proof/attempt.h"
#include "core/proof/instants.h"

typedef struct {
  TwArena *arena; /* for the verdict; it outlives the isl context */
  const TwFunc *func;
  TwEventLog log;
  TwCaseSet sizes; /* that are still of interest: after a counterexample, the smaller ones */
  TwAttempt verdict;
} TwInquiry;

/* Begins a check, with a budget of its own, whose sets live in `arena`. The result has a case for
 * each time at which the instant occurs. */
TwCaseSet tw_inquiry_begin(TwInquiry *inquiry, TwArena *arena, const TwInstant *instant);
/* Gives a further check on the same cases a budget of its own. False if the verdict is final. */
bool tw_inquiry_goes_on(TwInquiry *inquiry);
/* The executions of `events` before an instant, or since the start of a life that is around it. */
TwInstants tw_inquiry_list_earlier(const TwInquiry *inquiry, TwArena *arena, TwProvedEvents events,
                                   const TwInstant *instant, const TwProvedLife *life);

/* Each of the cases is a fault, which shows at the instant. */
void tw_inquiry_reject(TwInquiry *inquiry, TwCaseSet faulty, const TwInstant *instant,
                       const char *format, ...) G_GNUC_PRINTF(4, 5);
/* Each execution of the event is a fault. */
void tw_inquiry_reject_event(TwInquiry *inquiry, const TwProvedEvent *event, const char *fault);

#define TW_ONE_EVENT(event) ((TwProvedEvents){.at = (const TwProvedEvent *[]){event}, .count = 1})
