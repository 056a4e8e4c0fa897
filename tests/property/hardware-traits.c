#include "tests/property/hardware-traits.h"

#include "core/ir/calls.h"
#include "core/ir/walk.h"

#define NAME_TRAIT(id, name) name,

const char *tw_hardware_trait_name(TwHardwareTrait trait) {
  static const char *const NAMES[] = {TW_HARDWARE_TRAITS(NAME_TRAIT)};
  return NAMES[trait];
}

static bool is_pipelined(const TwStmt *loop) {
  return loop->loop.depth > 1;
}

static void note_loops(TwArena *arena, const TwFunc *func, bool *has) {
  TwStmts loops = tw_stmt_list(arena, func->body, TW_STMT_FOR);
  for (int i = 0; i < loops.count; i++) {
    if (!is_pipelined(loops.at[i]))
      continue;
    has[TW_HAS_PIPELINE] = true;
    has[TW_HAS_DEEP_PIPELINE] |= loops.at[i]->loop.depth > 2;
    TwStmts inner = tw_stmt_list(arena, loops.at[i]->body, TW_STMT_FOR);
    for (int j = 0; j < inner.count; j++)
      has[TW_HAS_NESTED_PIPELINES] |= is_pipelined(inner.at[j]);
  }
}

static void note_pair(const TwImpl *a, const TwImpl *b, bool *has) {
  if (a->queue && b->queue)
    has[g_str_equal(a->queue->name, b->queue->name) ? TW_HAS_SHARED_QUEUE : TW_HAS_SEVERAL_QUEUES] =
        true;
  for (int i = 0; i < a->setups.count; i++)
    for (int j = 0; j < b->setups.count; j++)
      has[TW_HAS_SHARED_STATE] |= g_str_equal(a->setups.at[i].state, b->setups.at[j].state);
}

static void note_queued(const TwStmt *stmt, TwStmts stores, bool *has) {
  const TwCall *call = &stmt->call;
  const TwTensor *output = tw_call_get_output(call)->buffer;
  has[TW_HAS_SERIAL_QUEUE] |= call->impl->queue->is_serial;
  has[TW_HAS_LIMITED_QUEUE] |= call->impl->queue->capacity > 0;
  has[TW_HAS_QUEUED_LOAD] |=
      stmt->origin.role == TW_ROLE_COPY && call->operands.at[0].buffer->kind == TW_TENSOR_INPUT;
  has[TW_HAS_QUEUED_STORE] |= output->kind == TW_TENSOR_OUTPUT;
  has[TW_HAS_QUEUED_ARITHMETIC] |= call->operands.count > 2;
  has[TW_HAS_ORDINARY_SCRATCH] |= output->memory && !tw_memory_has_pool(output->memory);
  for (int i = 0; i < stores.count; i++)
    has[TW_HAS_PROCESSOR_READS] |= tw_expr_loads_from(stores.at[i]->store.value, output);
}

static void note_calls(TwArena *arena, const TwFunc *func, bool *has) {
  TwStmts calls = tw_stmt_list(arena, func->body, TW_STMT_CALL);
  TwStmts stores = tw_stmt_list(arena, func->body, TW_STMT_STORE);
  for (int i = 0; i < calls.count; i++) {
    const TwCall *call = &calls.at[i]->call;
    if (!call->impl)
      continue;
    has[call->sizes.count > 0 ? TW_HAS_FREE_TILE : TW_HAS_FIXED_TILE] = true;
    if (call->impl->queue)
      note_queued(calls.at[i], stores, has);
    for (int j = 0; j < i; j++)
      if (calls.at[j]->call.impl && calls.at[j]->call.impl != call->impl)
        note_pair(call->impl, calls.at[j]->call.impl, has);
  }
}

static void note_buffers(TwArena *arena, const TwFunc *func, bool *has) {
  TwStmts allocs = tw_stmt_list(arena, func->body, TW_STMT_ALLOC);
  for (int i = 0; i < allocs.count; i++) {
    const TwStmt *a = allocs.at[i];
    const TwMemory *memory = a->alloc.buffer->memory;
    has[TW_HAS_DEVICE] |= memory && memory->is_device;
    for (int j = 0; tw_memory_has_pool(memory) && j < i; j++) {
      const TwStmt *b = allocs.at[j];
      has[TW_HAS_SHARED_BYTES] |= b->alloc.buffer->memory == memory &&
                                  b->alloc.buffer != a->alloc.buffer &&
                                  a->alloc.offset < b->alloc.offset + b->alloc.bytes &&
                                  b->alloc.offset < a->alloc.offset + a->alloc.bytes;
    }
  }
}

TwHardwareTraits tw_find_hardware_traits(const TwFunc *func) {
  g_autoptr(TwArena) arena = tw_arena_new();
  TwHardwareTraits traits = {0};
  note_loops(arena, func, traits.has);
  note_calls(arena, func, traits.has);
  note_buffers(arena, func, traits.has);
  TwStmts setups = tw_stmt_list(arena, func->body, TW_STMT_SETUP);
  for (int i = 0; i < setups.count; i++)
    for (int j = 0; j < setups.at[i]->setup.arguments.count; j++)
      traits.has[TW_HAS_SETUP_OF_DATA] |=
          tw_expr_list_loads(arena, setups.at[i]->setup.arguments.at[j]).count > 0;
  return traits;
}
