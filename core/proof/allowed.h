/* Examples of the values that a kernel's assumptions allow its inputs. */
#pragma once

#include "core/ir/assumed.h"

/* All of a call but its tensors. */
typedef struct {
  const TwKernel *kernel;
  TwBindings sizes;
  TwValue *scalars; /* one for each input; those of tensors mean nothing */
} TwCallSetting;

typedef struct {
  TwType type;
  const TwExpr *test;     /* whose one variable is the element; NULL if nothing is assumed */
  TW_LIST(TwValue) edges; /* ascending: the ends of each allowed range, and some values inside */
} TwAllowed;

/* The test with the setting's values in it, so that its element is its one variable. */
const TwExpr *tw_settle_test(TwArena *arena, TwCallSetting setting,
                             const TwDataAssumption *assumption);
/* NULL is a true test. */
bool tw_settled_test_holds(const TwExpr *test, TwValue element);

/* For a scalar, only the setting's earlier scalars count. With no edges, no value was found. */
TwAllowed tw_find_allowed(TwArena *arena, TwCallSetting setting, int input);
/* Changes the scalars that are not given until the assumptions about scalars hold, and each tensor
 * that has elements has a value for them. Tells whether it could. `is_given` may be NULL. */
bool tw_settle_scalars(TwCallSetting setting, const bool *is_given);
/* Whether some data is found that meets the kernel's assumptions at these sizes. */
bool tw_kernel_has_data(const TwKernel *kernel, TwBindings sizes);
