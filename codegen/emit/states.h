/* Setups as C. Where a state may be set more than once, the function remembers its values, and a
 * setup that would not change them is skipped:
 *
 *   int64_t stride_state[2] = {0};
 *   if (stride_state[0] != 1 || stride_state[1] != N) {
 *     stride_state[0] = 1;
 *     stride_state[1] = N;
 *     load_stride(N);
 *   }
 *
 * The first element tells the types of the values, and is 0 while there are none. */
#pragma once

#include "codegen/emit/unit.h"

typedef struct {
  const char *name; /* in C */
  TwStmts setups;   /* all those of its state */
} TwStateRecord;
typedef TW_LIST(TwStateRecord) TwStateRecords;

TwStateRecords tw_declare_states(TwUnit *unit, TwWriter *out, const TwStmt *body);
void tw_write_setup(TwUnit *unit, TwWriter *out, TwStateRecords records, const TwStmt *setup);
