#include "codegen/runner/version-sizes.h"

#include "core/ir/walk.h"
#include "core/language/conditions.h"

#include <math.h>

enum { FARTHEST = 1 << 22, SMALL_SIZE = 19 };
static const double most_points = 2e6;

/* Moves size `index` from where the condition holds towards `direction`, in steps that double, and
 * then bisects. Leaves it at the last value at which the condition holds. */
static bool find_edge(const TwKernel *restricted, TwBindings sizes, int index, int direction) {
  int64_t *value = &sizes.at[index].value, inside = *value, outside = *value;
  for (int64_t step = 1; tw_kernel_condition_holds(restricted, sizes); step *= 2) {
    inside = *value;
    if (step > FARTHEST || (inside == 0 && direction < 0))
      return false;
    outside = *value = MAX(inside + direction * step, 0);
  }
  while (ABS(outside - inside) > 1) {
    *value = (inside + outside) / 2;
    *(tw_kernel_condition_holds(restricted, sizes) ? &inside : &outside) = *value;
  }
  *value = inside;
  return true;
}

static void offer(TwArena *arena, TwSizeSets *sets, const TwFunc *func, TwBindings sizes,
                  int kept) {
  sizes = tw_list_copy(arena, sizes);
  if (tw_fit_sizes(func->kernel, func, sizes, kept, INFINITY))
    tw_size_sets_add(arena, sets, sizes);
}

/* Makes the sizes that do not decide the condition small and odd, while the run would be long. */
static TwBindings shrink_samples(TwArena *arena, const TwKernel *restricted) {
  TwBindings sizes = tw_list_copy(arena, restricted->samples);
  for (int i = 0; i < sizes.count && tw_kernel_count_points(restricted, sizes) > most_points; i++)
    if (!tw_expr_uses_var(restricted->condition, sizes.at[i].var))
      sizes.at[i].value = MIN(sizes.at[i].value, SMALL_SIZE);
  return sizes;
}

void tw_add_threshold_sizes(TwArena *arena, TwSizeSets *sets, const TwFunc *func,
                            const TwKernel *restricted) {
  if (!restricted->condition)
    return;
  TwBindings start = shrink_samples(arena, restricted);
  offer(arena, sets, func, start, -1);
  for (int i = 0; i < start.count; i++)
    for (int direction = -1; direction <= 1; direction += 2) {
      TwBindings sizes = tw_list_copy(arena, start);
      if (!find_edge(restricted, sizes, i, direction))
        continue;
      offer(arena, sets, func, sizes, i);
      sizes.at[i].value += direction;
      offer(arena, sets, func, sizes, i);
    }
}
