/* Makes a lowered function tell the driver of each call, setup and wait: see child/protocol.h. */
#pragma once

#include "core/ir/stmt.h"

typedef enum { TW_EVENT_CALL, TW_EVENT_INIT, TW_EVENT_SETUP, TW_EVENT_WAIT } TwEventKind;

/* The statements of a stage that do the same. Its position in the list is its number in a trace. */
typedef struct {
  TwEventKind kind;
  const char *name;  /* of the intrinsic, the state or the queue */
  const char *stage; /* or NULL */
  const char *queue; /* that a call joins, or that a wait is for; or NULL */
  bool reduces;      /* a call's intrinsic does */
} TwEventSite;
typedef TW_LIST(TwEventSite) TwEventSites;

/* Adds to `sites` those that it lacks. With `waits_at_once`, each call of a queue is waited for
 * within its own event, which so has its whole length. */
const TwFunc *tw_make_traced(TwArena *arena, const TwFunc *func, bool waits_at_once,
                             TwEventSites *sites);
