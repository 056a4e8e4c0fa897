#include "codegen/runner/doubts.h"

#include "core/ir/attributes.h"
#include "core/ir/walk.h"

#include <math.h>

/* Of a value, the widest range that still counts as tight. */
static const double widest_share = 1.0 / 32;

TwDoubt tw_reference_find_doubt(const TwReference *reference, TwType type) {
  double value = tw_value_cast(type, TW_F64, reference->value).f;
  double low = tw_value_cast(type, TW_F64, reference->low).f;
  double high = tw_value_cast(type, TW_F64, reference->high).f;
  if (!isfinite(value))
    return low < high ? TW_DOUBT_ROUNDING : TW_DOUBT_OVERFLOW;
  double widest = fmax(fabs(value) * widest_share, !tw_type_is_float(type) && type != TW_BOOL);
  return reference->may_be_nan || high - low > widest ? TW_DOUBT_ROUNDING : TW_DOUBT_NONE;
}

/* Some values are near 0 by chance, and some are infinite by design, as under a mask. */
TwDoubt tw_weigh_doubts(const int64_t counts[TW_DOUBT_COUNT]) {
  int64_t tight = counts[TW_DOUBT_NONE];
  if (counts[TW_DOUBT_WORK] > 0)
    return TW_DOUBT_WORK;
  if (4 * counts[TW_DOUBT_ROUNDING] > tight + counts[TW_DOUBT_OVERFLOW])
    return TW_DOUBT_ROUNDING;
  return counts[TW_DOUBT_OVERFLOW] > 2 * tight ? TW_DOUBT_OVERFLOW : TW_DOUBT_NONE;
}

const char *tw_doubt_describe(TwDoubt doubt) {
  return doubt == TW_DOUBT_WORK       ? _("the recurrence takes too long to interpret")
         : doubt == TW_DOUBT_ROUNDING ? _("the recurrence magnifies its rounding")
                                      : _("most values are infinite or NaN");
}

bool tw_kernel_has_float_recurrence(const TwKernel *kernel) {
  for (int i = 0; i < kernel->stages.count; i++)
    if (kernel->stages.at[i]->recurrence && tw_type_is_float(kernel->stages.at[i]->tensor->type))
      return true;
  return false;
}

static bool find_extern(const TwExpr *expr, void *is_found) {
  *(bool *)is_found |= expr->op == TW_OP_EXTERN;
  return true;
}

const TwFunc *tw_func_forbid_fusing(TwArena *arena, const TwFunc *func) {
  bool has_text = tw_stmt_list(arena, func->body, TW_STMT_CALL).count > 0;
  tw_stmt_visit(func->body, &(TwVisitor){.enter_expr = find_extern, .data = &has_text});
  return has_text ? NULL : tw_func_set_attr(arena, func, (TwAttr){"c.unfused", .value = "true"});
}
