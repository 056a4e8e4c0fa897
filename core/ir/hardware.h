/* What a `.tw` file says about an accelerator: its target, memories, states and queues. C text is
 * NULL where it is absent. */
#pragma once

#include "core/ir/expr.h"

/* A `target` block. */
typedef struct {
  const char *name;
  const char *prelude;
  const char *clock;
  TwStrings cflags; /* one word each */
  TwStrings links;  /* absolute paths */
  TwLocation where;
} TwTargetBlock;
typedef TW_LIST(const TwTargetBlock *) TwTargetBlocks;

/* NULL if none has the name. */
const TwTargetBlock *tw_target_blocks_find(TwTargetBlocks blocks, const char *name);

struct TwMemory {
  const char *name;
  int64_t capacity; /* bytes, or 0 for no limit */
  int align;
  bool is_device; /* only intrinsics may touch it */
  const char *prelude;
  const char *alloc;
  const char *free;
  bool has_address; /* a device's, in place of `alloc` */
  int64_t address;
  TwLocation where;
};

/* Whether its buffers lie where `alloc` or `address` says, and not in ordinary scratch. */
static inline bool tw_memory_has_pool(const TwMemory *memory) {
  return memory && (memory->alloc || memory->has_address);
}

static inline bool tw_is_device(const TwMemory *memory) {
  return memory && memory->is_device;
}

static inline bool tw_buffer_is_on_device(const TwTensor *buffer) {
  return tw_is_device(buffer->memory);
}

static inline bool tw_buffer_has_offset(const TwTensor *buffer) {
  return buffer->memory && buffer->memory->capacity > 0;
}

/* Whether its address is that of its memory's pool plus its offset. */
static inline bool tw_buffer_is_laid_out(const TwTensor *buffer) {
  return tw_memory_has_pool(buffer->memory) && tw_buffer_has_offset(buffer);
}

typedef enum {
  TW_ARGUMENT_VALUE, /* a size or a scalar */
  TW_ARGUMENT_STRIDE,
  TW_ARGUMENT_OFFSET,
  TW_ARGUMENT_BASE,
  TW_ARGUMENT_POINTER,
} TwArgumentKind;

/* Something that a call passes to its C text, such as `n` or `a_stride0`. */
typedef struct {
  const TwVar *var; /* has that name; a VALUE's is the description's own */
  TwArgumentKind kind;
  int operand; /* but for a VALUE: its position among the call's operands */
  int dimension;
} TwFormalArgument;

/* `setup STATE(VALUES…) """text"""`. */
typedef struct {
  const char *state;
  TW_LIST(TwFormalArgument) arguments; /* those that the values use; the text gets no others */
  TwExprs values;                      /* of their variables */
  const char *text;
  TwLocation where;
} TwStateSetup;

/* `wait QUEUE """text"""`. Queues of one name are one queue. */
typedef struct {
  const char *name;
  const char *text;
  int64_t capacity; /* the most calls that may be unfinished, or 0 for any number */
  bool is_serial;   /* a call does nothing until the one before it has finished */
  TwLocation where;
} TwQueue;
