/* Walks the function once. A `let` is put in where it is used. A load from memory that the function
 * writes is an access, and where it decides a bound, a test or an index, a datum takes its place.
 * What is left of those is a function of the variables around it, so equal texts are equal values.
 *
 * A call reads what its description names, each operand over the axes that index it. So it counts
 * as reading a[i, k] even if it has no columns j, as a transfer would. */
#include "core/proof/events.h"

#include "core/ir/calls.h"
#include "core/ir/walk.h"
#include "core/proof/calls.h"
#include "core/proof/loads.h"

typedef struct {
  TwArena *arena;
  TwTensors written;
  TwEventLog log;
  int order;
} EventLogger;

static void add_frame(TwArena *arena, TwProvedEvent *event, TwEventFrame frame) {
  tw_append(arena, &event->frames, tw_clone(arena, TwEventFrame, &frame));
  event->depth += frame.loop != NULL;
}

static void add_test(TwArena *arena, TwProvedEvent *event, const TwExpr *test, bool truth) {
  if (test)
    add_frame(arena, event,
              (TwEventFrame){.test = truth ? test : tw_unary(arena, TW_OP_NOT, test)});
}

static const TwProvedEvent *keep(const EventLogger *logger, TwProvedEvent event) {
  return tw_clone(logger->arena, TwProvedEvent, &event);
}

typedef struct {
  const EventLogger *logger;
  TwProvedEvent *event;
} DatumNaming;

static const TwExpr *name_datum(const TwExpr *expr, void *data) {
  const DatumNaming *naming = data;
  TwArena *arena = naming->logger->arena;
  if (expr->op != TW_OP_LOAD || !tw_tensors_contain(naming->logger->written, expr->tensor))
    return NULL;
  const TwVar *datum = tw_var_new(arena, expr->tensor->name, expr->type);
  add_frame(arena, naming->event, (TwEventFrame){.var = datum});
  return tw_var(arena, datum);
}

#define NAMING_DATA(logger, event)                                                                 \
  (&(TwRewriter){(logger)->arena, .before_expr = name_datum, .data = &(DatumNaming){logger, event}})

static void log_access(EventLogger *logger, TwProvedEvent event, TwGuardedLoad load) {
  if (!tw_tensors_contain(logger->written, load.load->tensor))
    return;
  for (int i = 0; i < load.guards.count; i++) {
    TwGuard guard = load.guards.at[i];
    if (tw_expr_needs_data(guard.test))
      event.is_approximate = true;
    else
      add_test(logger->arena, &event, guard.test, guard.truth);
  }
  event.tensor = load.load->tensor;
  event.indices = tw_exprs_rewrite(load.load->args, NAMING_DATA(logger, &event));
  event.life = tw_event_find_life(&event, event.tensor);
  tw_append(logger->arena, &logger->log.accesses, keep(logger, event));
}

typedef struct {
  EventLogger *logger;
  TwProvedEvent event;
} ReadLogging;

static bool is_own_stmt(const TwStmt *stmt, void *data) {
  const ReadLogging *logging = data;
  return stmt == logging->event.stmt;
}

static bool log_loads(const TwExpr *expr, void *data) {
  const ReadLogging *logging = data;
  TwGuardedLoads loads = tw_list_guarded_loads(logging->logger->arena, expr);
  for (int i = 0; i < loads.count; i++)
    log_access(logging->logger, logging->event, loads.at[i]);
  return false;
}

/* The processor's, in the statement's own expressions. */
static void log_reads(EventLogger *logger, TwProvedEvent event) {
  event.reads = true;
  tw_stmt_visit(event.stmt, &(TwVisitor){.enter_stmt = is_own_stmt,
                                         .enter_expr = log_loads,
                                         .data = &(ReadLogging){logger, event}});
}

static bool load_uses(TwGuardedLoad load, const TwVar *var) {
  for (int i = 0; i < load.guards.count; i++)
    if (tw_expr_uses_var(load.guards.at[i].test, var))
      return true;
  return tw_expr_uses_var(load.load, var);
}

static void add_axes(TwArena *arena, TwProvedEvent *event, const TwCall *call, TwAxes axes,
                     TwGuardedLoad load) {
  for (int i = 0; i < axes.count; i++)
    if (load_uses(load, axes.at[i].var))
      add_frame(arena, event,
                (TwEventFrame){.var = axes.at[i].var,
                               tw_int(arena, 0),
                               tw_call_translate(arena, call, axes.at[i].extent)});
}

/* `load` is in the terms of the description. */
static void log_operand(EventLogger *logger, TwProvedEvent event, const TwCall *call,
                        const TwStage *stage, TwGuardedLoad load) {
  TwArena *arena = logger->arena;
  add_axes(arena, &event, call, stage->axes, load);
  add_axes(arena, &event, call, stage->reduction_axes, load);
  load.load = tw_call_translate(arena, call, load.load);
  load.guards = tw_list_copy(arena, load.guards);
  for (int i = 0; i < load.guards.count; i++)
    load.guards.at[i].test = tw_call_translate(arena, call, load.guards.at[i].test);
  log_access(logger, event, load);
}

static void log_call(EventLogger *logger, TwProvedEvent event, const TwCall *call) {
  TwArena *arena = logger->arena;
  const TwKernel *description = call->intrinsic->description;
  const TwStage *stage = tw_kernel_find_stage(description, description->outputs.at[0]);
  for (int i = 0; i < call->tickets.count; i++)
    tw_append(arena, &event.tickets, call->tickets.at[i]);
  if (call->impl)
    tw_append(arena, &logger->log.calls, keep(logger, event));
  event.is_operand = event.reads = true;
  TwGuardedLoads loads = tw_list_guarded_loads(arena, stage->value);
  for (int i = 0; call->mode != TW_CALL_INIT && i < loads.count; i++)
    log_operand(logger, event, call, stage, loads.at[i]);
  event.writes = true;
  event.reads = call->mode == TW_CALL_UPDATE;
  const TwExpr *output = tw_load(arena, stage->tensor, tw_axes_to_indices(arena, stage->axes));
  log_operand(logger, event, call, stage, (TwGuardedLoad){.load = output});
}

static void log_stmt(EventLogger *logger, TwProvedEvent event, const TwStmt *stmt);

static TwProvedEvent within(const EventLogger *logger, TwProvedEvent event, const TwExpr *test,
                            bool truth) {
  add_test(logger->arena, &event, test, truth);
  return event;
}

static void log_loop(EventLogger *logger, TwProvedEvent event, const TwStmt *stmt) {
  TwProvedEvent *finish = tw_new(logger->arena, TwProvedEvent);
  add_frame(logger->arena, &event,
            (TwEventFrame){stmt->loop.var, stmt->loop.begin, stmt->loop.end, .loop = stmt, finish});
  log_stmt(logger, event, stmt->body);
  event.order = ++logger->order;
  *finish = event;
}

static void log_life(EventLogger *logger, TwProvedEvent event) {
  TwProvedLife *life = tw_new(logger->arena, TwProvedLife);
  *life = (TwProvedLife){event.stmt->alloc.buffer, event.stmt->alloc.offset,
                         .start = keep(logger, event), .outer = event.scope};
  tw_append(logger->arena, &logger->log.lives, life);
  event.scope = life;
  log_stmt(logger, event, event.stmt->body);
  event.order = ++logger->order;
  life->end = keep(logger, event);
}

static void log_stmt(EventLogger *logger, TwProvedEvent event, const TwStmt *stmt) {
  TwArena *arena = logger->arena;
  if (!stmt)
    return;
  event.stmt = stmt;
  event.order = ++logger->order;
  log_reads(logger, event);
  if (stmt->kind != TW_STMT_STORE)
    stmt = tw_stmt_rewrite_exprs(stmt, NAMING_DATA(logger, &event));
  switch (stmt->kind) {
  case TW_STMT_BLOCK:
    for (int i = 0; i < stmt->block.count; i++)
      log_stmt(logger, event, stmt->block.at[i]);
    break;
  case TW_STMT_FOR: log_loop(logger, event, stmt); break;
  case TW_STMT_IF:
    log_stmt(logger, within(logger, event, stmt->branch.test, true), stmt->body);
    log_stmt(logger, within(logger, event, stmt->branch.test, false), stmt->branch.otherwise);
    break;
  case TW_STMT_LET:
    log_stmt(logger, event, tw_stmt_replace(arena, stmt->body, stmt->let.var, stmt->let.value));
    break;
  case TW_STMT_ALLOC: log_life(logger, event); break;
  case TW_STMT_STORE:
    event.writes = true;
    log_access(logger, event, (TwGuardedLoad){.load = tw_store_get_target(arena, stmt)});
    break;
  case TW_STMT_CALL:
    log_call(logger, within(logger, event, stmt->call.when, true), &stmt->call);
    if (stmt->call.when)
      log_stmt(logger, within(logger, event, stmt->call.when, false), stmt->body);
    break;
  case TW_STMT_SETUP: tw_append(arena, &logger->log.setups, keep(logger, event)); break;
  case TW_STMT_WAIT:
    if (stmt->wait.ticket.tickets)
      tw_append(arena, &event.tickets, stmt->wait.ticket);
    tw_append(arena, &logger->log.waits, keep(logger, event));
    break;
  case TW_STMT_PREFETCH:
  case TW_STMT_EVAL: break;
  }
}

static bool note_written(const TwStmt *stmt, void *data) {
  EventLogger *logger = data;
  if (stmt->kind == TW_STMT_STORE)
    tw_tensors_add(logger->arena, &logger->written, stmt->store.buffer);
  else if (stmt->kind == TW_STMT_ALLOC)
    tw_tensors_add(logger->arena, &logger->written, stmt->alloc.buffer);
  else if (stmt->kind == TW_STMT_CALL)
    tw_tensors_add(logger->arena, &logger->written, tw_call_get_output(&stmt->call)->buffer);
  return true;
}

TwEventLog tw_log_events(TwArena *arena, const TwFunc *func) {
  EventLogger logger = {.arena = arena};
  tw_stmt_visit(func->body, &(TwVisitor){.enter_stmt = note_written, .data = &logger});
  logger.log.entry = keep(&logger, (TwProvedEvent){0});
  log_stmt(&logger, *logger.log.entry, func->body);
  logger.log.exit = keep(&logger, (TwProvedEvent){.order = ++logger.order});
  return logger.log;
}

const TwQueue *tw_event_get_queue(const TwProvedEvent *event) {
  const TwStmt *stmt = event->stmt;
  if (!stmt || (event->tensor && !event->is_operand))
    return NULL;
  if (stmt->kind == TW_STMT_WAIT)
    return stmt->wait.impl->queue;
  return stmt->kind == TW_STMT_CALL && stmt->call.impl ? stmt->call.impl->queue : NULL;
}

const char *tw_event_get_name(const TwProvedEvent *event) {
  const TwStmt *stmt = event->stmt;
  if (stmt->kind == TW_STMT_CALL)
    return stmt->call.intrinsic->description->name;
  return stmt->origin.stage ? stmt->origin.stage : _("the function");
}

const TwEventFrame *tw_event_get_loop(const TwProvedEvent *event, int level) {
  g_assert(level < event->depth);
  const TwEventFrame *const *frame = event->frames.at;
  while (!(*frame)->loop || level-- > 0)
    frame++;
  return *frame;
}

int tw_events_count_common_loops(const TwProvedEvent *a, const TwProvedEvent *b) {
  int count = 0;
  for (int i = 0; i < MIN(a->frames.count, b->frames.count) && a->frames.at[i] == b->frames.at[i];
       i++)
    count += a->frames.at[i]->loop != NULL;
  return count;
}

const TwProvedLife *tw_event_find_life(const TwProvedEvent *event, const TwTensor *buffer) {
  const TwProvedLife *life = event->scope;
  while (life && life->buffer != buffer)
    life = life->outer;
  return life;
}

bool tw_life_keeps_address(const TwProvedLife *life) {
  const TwMemory *memory = life->buffer->memory;
  return tw_memory_has_pool(memory) && memory->capacity > 0;
}
