/* Only the order of accesses matters here, so a load gives a small number that changes with its
 * address and with each write there. */
#include "tests/proof/replay.h"

#include "core/intrinsics/view.h"
#include "core/ir/calls.h"
#include "core/ir/walk.h"
#include "core/proof/calls.h"

enum { MOST_QUEUES = 4 };

typedef struct {
  int64_t written_by[MOST_QUEUES], read_by[MOST_QUEUES]; /* the last call of each queue */
  const void *owner;                                     /* the Tenancy that wrote it last */
  int writes;
} Byte;

/* One life of a buffer. */
typedef struct {
  GHashTable *bytes; /* its own or its memory's, by address */
  int64_t offset;
  GHashTable *written;          /* the addresses */
  int64_t used_by[MOST_QUEUES]; /* the last call of each queue */
} Tenancy;

typedef struct {
  TwArena *arena;
  GHashTable *values;    /* from variables */
  GHashTable *tenancies; /* from tensors */
  GHashTable *memories;  /* to their bytes */
  GHashTable *tickets;   /* to their slots */
  GHashTable *states;    /* from names to the text of their values */
  TwStrings queues;
  int64_t started[MOST_QUEUES], finished[MOST_QUEUES];
  const TwQueue *worker; /* of the call whose description is running */
  int parallel_depth;
  const char *fault;
} Replay;

static TwValue evaluate(Replay *replay, const TwExpr *expr);

static void require(Replay *replay, bool holds, const char *fault) {
  if (!holds && !replay->fault)
    replay->fault = fault;
}

static GHashTable *make_table(Replay *replay) {
  return tw_arena_adopt(replay->arena, g_hash_table_new(NULL, NULL),
                        (GDestroyNotify)g_hash_table_unref);
}

static int find_queue(Replay *replay, const TwQueue *queue) {
  for (int i = 0; i < replay->queues.count; i++)
    if (g_str_equal(replay->queues.at[i], queue->name))
      return i;
  tw_append(replay->arena, &replay->queues, queue->name);
  g_assert_cmpint(replay->queues.count, <=, MOST_QUEUES);
  return replay->queues.count - 1;
}

static bool stays(const TwTensor *buffer) {
  return tw_memory_has_pool(buffer->memory) && buffer->memory->capacity > 0;
}

static Tenancy *move_in(Replay *replay, const TwTensor *buffer, int64_t offset) {
  Tenancy *tenancy = tw_new(replay->arena, Tenancy);
  if (stays(buffer) && !g_hash_table_contains(replay->memories, buffer->memory))
    g_hash_table_insert(replay->memories, (void *)buffer->memory, make_table(replay));
  tenancy->bytes =
      stays(buffer) ? g_hash_table_lookup(replay->memories, buffer->memory) : make_table(replay);
  tenancy->offset = offset;
  tenancy->written = make_table(replay);
  g_hash_table_insert(replay->tenancies, (void *)buffer, tenancy);
  return tenancy;
}

static Tenancy *find_tenancy(Replay *replay, const TwTensor *buffer) {
  Tenancy *tenancy = g_hash_table_lookup(replay->tenancies, buffer);
  return tenancy ? tenancy : move_in(replay, buffer, 0);
}

static int64_t locate(Replay *replay, const TwTensor *buffer, TwExprs indices) {
  int64_t position = 0;
  for (int i = 0; i < indices.count; i++)
    position =
        position * evaluate(replay, buffer->shape.at[i]).i + evaluate(replay, indices.at[i]).i;
  return find_tenancy(replay, buffer)->offset + position * tw_type_size(buffer->type);
}

static int touch_byte(Replay *replay, Tenancy *tenancy, int64_t address, bool is_write) {
  void *key = GINT_TO_POINTER((int)address);
  Byte *byte = g_hash_table_lookup(tenancy->bytes, key);
  if (!byte)
    g_hash_table_insert(tenancy->bytes, key, byte = tw_new(replay->arena, Byte));
  int own = replay->worker ? find_queue(replay, replay->worker) : -1;
  for (int i = 0; i < replay->queues.count; i++) {
    int64_t last = MAX(byte->written_by[i], is_write ? byte->read_by[i] : 0);
    require(replay,
            last <= replay->finished[i] ||
                (i == own && (replay->worker->is_serial || last == replay->started[i])),
            "an access to what an unfinished call uses");
  }
  if (own >= 0)
    (is_write ? byte->written_by : byte->read_by)[own] = tenancy->used_by[own] =
        replay->started[own];
  require(replay,
          is_write || byte->owner == tenancy || !g_hash_table_contains(tenancy->written, key),
          "a read of what another buffer has overwritten");
  if (is_write) {
    g_hash_table_add(tenancy->written, key);
    byte->owner = tenancy;
  }
  return byte->writes += is_write;
}

static TwValue touch(Replay *replay, const TwTensor *buffer, TwExprs indices, bool is_write) {
  int64_t address = locate(replay, buffer, indices), number = address / tw_type_size(buffer->type);
  int writes = 0;
  for (int i = 0; i < tw_type_size(buffer->type); i++)
    writes = touch_byte(replay, find_tenancy(replay, buffer), address + i, is_write);
  number += writes + g_str_hash(buffer->name) % 61;
  return tw_value_cast(TW_I64, buffer->type, (TwValue){.i = number});
}

static TwValue evaluate(Replay *replay, const TwExpr *expr) {
  const TwExpr *const *args = expr->args.at;
  if (expr->op == TW_OP_CONST)
    return expr->value;
  if (expr->op == TW_OP_VAR) {
    const TwValue *value = g_hash_table_lookup(replay->values, expr->var);
    return value ? *value
                 : tw_value_cast(TW_I64, expr->type,
                                 (TwValue){.i = g_str_hash(expr->var->name) % 101});
  }
  if (expr->op == TW_OP_LOAD)
    return touch(replay, expr->tensor, expr->args, false);
  if (expr->op == TW_OP_ADDRESS)
    return (TwValue){.i = (intptr_t)find_tenancy(replay, expr->tensor)->bytes * 4096 +
                          locate(replay, expr->tensor, expr->args)};
  TwValue a = evaluate(replay, args[0]);
  if (tw_op_is(expr->op, TW_OPS_CONVERSION))
    return tw_value_convert(expr->op, args[0]->type, expr->type, a);
  if (expr->op == TW_OP_SELECT)
    return evaluate(replay, args[a.i ? 1 : 2]);
  if ((expr->op == TW_OP_AND && !a.i) || (expr->op == TW_OP_OR && a.i))
    return a;
  return tw_op_apply(expr->op, args[0]->type, a,
                     expr->args.count > 1 ? evaluate(replay, args[1]) : a);
}

static void set_var(Replay *replay, const TwVar *var, TwValue value) {
  g_hash_table_insert(replay->values, (void *)var, tw_clone(replay->arena, TwValue, &value));
}

static int64_t *find_slot(Replay *replay, TwTicket ticket) {
  int64_t slot = evaluate(replay, ticket.slot).i;
  bool is_inside = slot >= 0 && slot < ticket.tickets->slots;
  require(replay, is_inside, "a slot out of bounds");
  if (!g_hash_table_contains(replay->tickets, ticket.tickets))
    g_hash_table_insert(replay->tickets, (void *)ticket.tickets,
                        tw_new_array(replay->arena, int64_t, ticket.tickets->slots));
  return (int64_t *)g_hash_table_lookup(replay->tickets, ticket.tickets) + (is_inside ? slot : 0);
}

static const char *spell_values(Replay *replay, const TwStateSetup *setup, TwExprs arguments) {
  const char *text = "";
  for (int i = 0; i < arguments.count; i++)
    set_var(replay, setup->arguments.at[i].var, evaluate(replay, arguments.at[i]));
  for (int i = 0; i < setup->values.count; i++)
    text = tw_arena_printf(replay->arena, "%s %" G_GINT64_FORMAT, text,
                           evaluate(replay, setup->values.at[i]).i);
  return text;
}

static const TwExpr *get_argument(TwArena *arena, const TwCall *call, TwFormalArgument formal) {
  if (formal.kind == TW_ARGUMENT_VALUE)
    return tw_call_translate(arena, call, tw_var(arena, formal.var));
  const TwOperand *view = tw_call_find_operand(call, formal.operand);
  g_assert_true(formal.kind == TW_ARGUMENT_STRIDE || formal.kind == TW_ARGUMENT_POINTER);
  return formal.kind == TW_ARGUMENT_STRIDE ? tw_view_get_stride(arena, view, formal.dimension)
                                           : tw_address(arena, view->buffer, view->origin);
}

static void require_setups(Replay *replay, const TwCall *call) {
  for (int i = 0; call->impl && i < call->impl->setups.count; i++) {
    const TwStateSetup *setup = &call->impl->setups.at[i];
    TwExprs arguments = {0};
    if (!tw_call_needs_setup(call, setup))
      continue;
    for (int j = 0; j < setup->arguments.count; j++)
      tw_append(replay->arena, &arguments,
                get_argument(replay->arena, call, setup->arguments.at[j]));
    require(replay,
            g_strcmp0(g_hash_table_lookup(replay->states, setup->state),
                      spell_values(replay, setup, arguments)) == 0,
            "a wrong state");
  }
}

static void execute(Replay *replay, const TwStmt *stmt);

static void execute_call(Replay *replay, const TwStmt *stmt) {
  TwStmt started = *stmt;
  TwCall *call = &started.call;
  call->scalars = tw_list_copy(replay->arena, call->scalars);
  for (int i = 0; i < call->scalars.count; i++)
    call->scalars.at[i] =
        tw_const(replay->arena, call->scalars.at[i]->type, evaluate(replay, call->scalars.at[i]));
  require_setups(replay, call);
  const TwQueue *queue = call->impl ? call->impl->queue : NULL;
  require(replay, !queue || replay->parallel_depth == 0, "a queue in a parallel loop");
  int64_t number = queue ? ++replay->started[find_queue(replay, queue)] : 0;
  for (int i = 0; i < call->tickets.count; i++)
    *find_slot(replay, call->tickets.at[i]) = number;
  replay->worker = queue;
  /* Twice, since the call may write all of its output before it reads any input. */
  const TwStmt *description = tw_call_describe(replay->arena, &started);
  execute(replay, description);
  execute(replay, description);
  replay->worker = NULL;
}

static void execute_wait(Replay *replay, const TwStmt *stmt) {
  int queue = find_queue(replay, stmt->wait.impl->queue);
  int64_t number =
      stmt->wait.ticket.tickets ? *find_slot(replay, stmt->wait.ticket) : replay->started[queue];
  require(replay, replay->parallel_depth == 0, "a wait in a parallel loop");
  replay->finished[queue] = MAX(replay->finished[queue], number);
}

static void execute_alloc(Replay *replay, const TwStmt *stmt) {
  const TwTensor *buffer = stmt->alloc.buffer;
  const TwMemory *memory = buffer->memory;
  int64_t offset = stmt->alloc.offset, bytes = tw_type_size(buffer->type);
  const Tenancy *tenancy = move_in(replay, buffer, offset);
  require(replay, offset % MAX(bytes, memory ? memory->align : 0) == 0, "a misaligned buffer");
  for (int i = 0; i < buffer->shape.count; i++)
    bytes *= evaluate(replay, buffer->shape.at[i]).i;
  require(replay, !memory || !memory->capacity || offset + bytes <= memory->capacity,
          "a buffer outside its memory");
  execute(replay, stmt->body);
  for (int i = 0; !stays(buffer) && i < replay->queues.count; i++)
    require(replay, tenancy->used_by[i] <= replay->finished[i], "scratch that ends while in use");
}

static void execute_loop(Replay *replay, const TwStmt *stmt) {
  int64_t end = evaluate(replay, stmt->loop.end).i;
  replay->parallel_depth += stmt->loop.mark == TW_LOOP_PARALLEL;
  for (int64_t i = evaluate(replay, stmt->loop.begin).i; i < end && !replay->fault; i++) {
    set_var(replay, stmt->loop.var, (TwValue){.i = i});
    execute(replay, stmt->body);
  }
  replay->parallel_depth -= stmt->loop.mark == TW_LOOP_PARALLEL;
}

static void execute(Replay *replay, const TwStmt *stmt) {
  if (!stmt)
    return;
  switch (stmt->kind) {
  case TW_STMT_BLOCK:
    for (int i = 0; i < stmt->block.count; i++)
      execute(replay, stmt->block.at[i]);
    break;
  case TW_STMT_FOR: execute_loop(replay, stmt); break;
  case TW_STMT_IF:
    execute(replay, evaluate(replay, stmt->branch.test).i ? stmt->body : stmt->branch.otherwise);
    break;
  case TW_STMT_LET:
    set_var(replay, stmt->let.var, evaluate(replay, stmt->let.value));
    execute(replay, stmt->body);
    break;
  case TW_STMT_ALLOC: execute_alloc(replay, stmt); break;
  case TW_STMT_STORE:
    evaluate(replay, stmt->store.value);
    touch(replay, stmt->store.buffer, stmt->store.indices, true);
    break;
  case TW_STMT_CALL:
    if (!stmt->call.when || evaluate(replay, stmt->call.when).i)
      execute_call(replay, stmt);
    else
      execute(replay, stmt->body);
    break;
  case TW_STMT_SETUP:
    require(replay, replay->parallel_depth == 0, "a setup in a parallel loop");
    g_hash_table_insert(replay->states, (void *)stmt->setup.text->state,
                        (void *)spell_values(replay, stmt->setup.text, stmt->setup.arguments));
    break;
  case TW_STMT_WAIT: execute_wait(replay, stmt); break;
  case TW_STMT_PREFETCH:
  case TW_STMT_EVAL: break;
  }
}

const char *tw_test_replay(const TwFunc *func, TwBindings sizes) {
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autoptr(GHashTable) states = g_hash_table_new(g_str_hash, g_str_equal);
  Replay replay = {arena, .states = states};
  replay.values = make_table(&replay);
  replay.tenancies = make_table(&replay);
  replay.memories = make_table(&replay);
  replay.tickets = make_table(&replay);
  for (int i = 0; i < sizes.count; i++)
    set_var(&replay, sizes.at[i].var, (TwValue){.i = sizes.at[i].value});
  execute(&replay, func->body);
  for (int i = 0; i < replay.queues.count; i++)
    require(&replay, replay.started[i] == replay.finished[i], "unfinished calls at the return");
  return replay.fault;
}
