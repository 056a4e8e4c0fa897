/* A store as instructions: each read, each computation, and the write. */
#pragma once

#include "core/ir/stmt.h"

typedef enum {
  TW_INSTRUCTION_READ,
  TW_INSTRUCTION_COMPUTE,
  TW_INSTRUCTION_WRITE
} TwInstructionKind;

typedef struct {
  TwInstructionKind kind;
  const char *result;     /* "t0"; NULL for a write */
  const char *text;       /* "t0 = read(A, i)", "t2 = t0 + t1", "write(C, i, t2)" */
  const TwTensor *tensor; /* what is read or written, or NULL */
  const TwExpr *expr;     /* equal to the value that it gives, or that it writes */
  TwInts inputs;          /* the earlier instructions whose results it uses */
} TwInstruction;
typedef TW_LIST(TwInstruction) TwInstructions;

/* The instructions of a TW_STMT_STORE, in order; the last is its write. Arithmetic on indices alone
 * stays inline. A read that `select`, `and` or `or` guards ends in `if CONDITION`. */
TwInstructions tw_store_list_instructions(TwArena *arena, const TwStmt *store);
