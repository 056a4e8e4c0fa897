#include "core/passes/backend/overlap.h"

#include "core/analysis/linear.h"
#include "core/passes/backend/fused.h"
#include "core/passes/backend/vector-access.h"

int tw_index_span(const TwExpr *index, const TwExpr **first) {
  *first = index->lanes > 1 && index->args.count > 0 ? index->args.at[0] : index;
  if (index->lanes == 1 || index->op == TW_OP_BROADCAST)
    return 1;
  return tw_is_dense(index) ? index->lanes : 0;
}

/* The rows p and p + 1 of a fused loop are [p / W, p % W] and [(p + 1) / W, (p + 1) % W]. No index
 * tells them apart, but their offsets do. */
static bool are_fused_rows_apart(TwFacts *facts, const TwExpr *a, const TwExpr *b) {
  TwArena *arena = tw_facts_get_arena(facts);
  TwExprs a_row = {0};
  TwExprs b_row = {0};
  for (int i = 0; i < a->args.count; i++) {
    const TwExpr *a_first = NULL;
    const TwExpr *b_first = NULL;
    int spans = tw_index_span(a->args.at[i], &a_first) * tw_index_span(b->args.at[i], &b_first);
    bool is_along_row = spans > 1 && i == a->args.count - 1;
    if (spans != 1 && !is_along_row)
      return false;
    tw_append(arena, &a_row, is_along_row ? tw_int(arena, 0) : a_first);
    tw_append(arena, &b_row, is_along_row ? tw_int(arena, 0) : b_first);
  }
  a_row = tw_undo_fuses(facts, a->tensor, a_row);
  b_row = tw_undo_fuses(facts, b->tensor, b_row);
  int differences = 0;
  for (int i = 0; i < a_row.count; i++) {
    int64_t gap = 0;
    if (!tw_linear_difference(arena, b_row.at[i], a_row.at[i], &gap))
      return false;
    differences += gap != 0;
  }
  return differences == 1;
}

bool tw_elements_are_apart(TwFacts *facts, const TwExpr *a, const TwExpr *b) {
  TwArena *arena = tw_facts_get_arena(facts);
  for (int i = a->args.count - 1; i >= 0; i--) {
    const TwExpr *a_first = NULL;
    const TwExpr *b_first = NULL;
    int a_span = tw_index_span(a->args.at[i], &a_first);
    int b_span = tw_index_span(b->args.at[i], &b_first);
    int64_t gap = 0;
    if (a_span && b_span && tw_linear_difference(arena, b_first, a_first, &gap) &&
        (gap >= a_span || -gap >= b_span))
      return true;
  }
  return are_fused_rows_apart(facts, a, b);
}
