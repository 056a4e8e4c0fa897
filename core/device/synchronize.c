#include "core/device/synchronize.h"

#include "core/device/concurrency.h"
#include "core/device/setups.h"
#include "core/device/touches.h"
#include "core/device/waits.h"
#include "core/intrinsics/select.h"

const TwFunc *tw_synchronize(TwArena *arena, const TwFunc *func, const TwTarget *target,
                             GError **error) {
  func = tw_drop_idle_touches(arena, func, target);
  const TwFunc *selected = tw_select_device_calls(arena, func, tw_list_impl_targets(arena, target));
  if (selected == func)
    return func;
  if (!tw_check_calls_in_order(selected, error))
    return NULL;
  /* Setups come first, since their arguments may load, and so need waits too. */
  return tw_place_waits(arena, tw_place_setups(arena, selected));
}
