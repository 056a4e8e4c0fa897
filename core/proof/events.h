/* A function as the second proof sees it (device.c): a list of events, each with what is around it.
 */
#pragma once

#include "core/ir/stmt.h"

typedef struct TwProvedEvent TwProvedEvent;

/* A loop, a test, or with only `var` a datum: a value loaded from memory that the function writes,
 * which may differ each time that it is loaded. */
typedef struct {
  const TwVar *var;
  const TwExpr *begin, *end;
  const TwExpr *test;
  const TwStmt *loop;          /* NULL for an axis of a call, whose points have no order */
  const TwProvedEvent *finish; /* of a `loop`: the end of each iteration */
} TwEventFrame;

typedef struct TwProvedLife TwProvedLife;

struct TwProvedEvent {
  const TwStmt *stmt;                   /* NULL for the entry and the return */
  TW_LIST(const TwEventFrame *) frames; /* outermost first */
  int depth;                            /* how many of them are loops of the function */
  int order;                            /* in the text; the events of one statement share it */
  const TwProvedLife *scope;            /* the innermost around it */
  TW_LIST(TwTicket) tickets;            /* that a call writes, or that a wait reads */
  /* An access has the rest. */
  const TwTensor *tensor;
  TwExprs indices;
  const TwProvedLife *life; /* NULL for a tensor of the caller */
  bool reads, writes;
  bool is_operand;     /* a call makes it as part of its work, and not before it starts */
  bool is_approximate; /* data decides whether it is made */
};
typedef TW_LIST(const TwProvedEvent *) TwProvedEvents;

/* One ALLOC. */
struct TwProvedLife {
  const TwTensor *buffer;
  int64_t offset;
  int64_t most_bytes; /* at any sizes; layouts.c finds it */
  const TwProvedEvent *start, *end;
  const TwProvedLife *outer;
};

typedef struct {
  const TwProvedEvent *entry, *exit;
  TwProvedEvents calls; /* those that have an impl */
  TwProvedEvents waits;
  TwProvedEvents setups;
  TwProvedEvents accesses; /* to what the function writes; nothing else can conflict */
  TW_LIST(TwProvedLife *) lives;
} TwEventLog;

TwEventLog tw_log_events(TwArena *arena, const TwFunc *func);

/* The queue of a wait, of a call, or of the access of a call to an operand. Otherwise NULL. */
const TwQueue *tw_event_get_queue(const TwProvedEvent *event);
/* Who acts, for a message: the intrinsic of a call, or else the stage. */
const char *tw_event_get_name(const TwProvedEvent *event);
/* The loop of the function at a level, from 0. */
const TwEventFrame *tw_event_get_loop(const TwProvedEvent *event, int level);
int tw_events_count_common_loops(const TwProvedEvent *a, const TwProvedEvent *b);
/* The life of a buffer that is in scope, or NULL. */
const TwProvedLife *tw_event_find_life(const TwProvedEvent *event, const TwTensor *buffer);
/* Whether each life of the buffer has the same addresses, which nothing outside the log uses. */
bool tw_life_keeps_address(const TwProvedLife *life);
