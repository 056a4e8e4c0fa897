#include "core/schedule/read-numbers.h"

#include "core/lowering/sites.h"

int tw_number_read(TwArena *arena, const TwExpr *value, const TwExpr *load) {
  TwExprs reads = tw_list_different_loads(arena, value, tw_tensor_held(load->tensor));
  return reads.count > 1 ? tw_exprs_find(reads, load) + 1 : 0;
}
