/* The loads and stores that the C of a nest makes, as a small program that gives their addresses.
 */
#pragma once

#include "core/insight/formula.h"
#include "core/insight/insight.h"

typedef enum { TW_ACCESSES_ONE, TW_ACCESSES_LOOP, TW_ACCESSES_TEST } TwAccessNodeKind;

typedef struct TwAccessNode TwAccessNode;
typedef TW_LIST(TwAccessNode *) TwAccessNodes;

/* An access makes one load or store of `bytes` at each of its offsets from `first`. A loop takes
 * `cell` from `first` up to `end`, by `step`. A test runs its body if `first` is not 0. */
struct TwAccessNode {
  TwAccessNodeKind kind;
  const TwFormula *first;
  const TwFormula *end;
  int64_t *cell;
  int64_t step;
  int64_t period; /* the most trips for which it moves an access within one line; at least 1 */
  TwAccessNodes body;
  TW_LIST(int64_t) offsets;
  int bytes;
  bool is_write;
  double accesses; /* about how many one run of it makes */

  /* While it is being built. */
  const TwTensor *buffer;
  const TwVar *var;
  const TwExpr *first_expr;
  const TwExpr *end_expr;
  bool is_flat; /* it becomes straight code */
};

typedef struct {
  TwAccessNodes nodes;
  double bytes; /* of all the buffers */
} TwAccessProgram;

TwAccessProgram tw_access_program_new(TwArena *arena, const TwInsight *insight,
                                      const TwMachine *machine);
double tw_count_accesses(TwAccessNodes nodes);
