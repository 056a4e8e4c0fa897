#include "canvas/scene/theme.h"

#include <math.h>

#define RGB(hex)                                                                                   \
  { ((hex) >> 16 & 255) / 255.0, ((hex) >> 8 & 255) / 255.0, ((hex)&255) / 255.0 }

static const TwTheme light = {
    .background = RGB(0xfafafa),
    .surface = RGB(0xffffff),
    .text = RGB(0x241f31),
    .muted = RGB(0x6b6a70),
    .line = RGB(0xd5d4d2),
    .accent = RGB(0x1c71d8),
    .intrinsic = RGB(0x813d9c),
    .tail = RGB(0xd99a00),
    .good = RGB(0x1b8553),
    .warning = RGB(0x9c6e03),
    .error = RGB(0xc01c28),
    .tensors = {RGB(0x256fd7), RGB(0xcc4a0d), RGB(0x098561), RGB(0x742460), RGB(0x5b4611),
                RGB(0x3a2cc4), RGB(0x157da5), RGB(0x60302e)},
};

static const TwTheme dark = {
    .is_dark = true,
    .background = RGB(0x242424),
    .surface = RGB(0x1b1b1d),
    .text = RGB(0xf2f1f0),
    .muted = RGB(0xa9a8ad),
    .line = RGB(0x47474a),
    .accent = RGB(0x78aeed),
    .intrinsic = RGB(0xcf9bea),
    .tail = RGB(0xf5c211),
    .good = RGB(0x8ff0a4),
    .warning = RGB(0xf8e45c),
    .error = RGB(0xff7b63),
    .tensors = {RGB(0x7db2fa), RGB(0xf58f3c), RGB(0x62e3a8), RGB(0xc983a8), RGB(0xf5e87f),
                RGB(0x877ff7), RGB(0xbee9f9), RGB(0xd17760)},
};

const TwTheme *tw_theme_get(bool is_dark) {
  return is_dark ? &dark : &light;
}

/* The last stage, the first stage and the inputs meet in most statements, so they come first.
 * It is -1 if the kernel has no tensor of that name. */
static int rank_by_name(const TwKernel *kernel, const char *name) {
  int last = kernel->stages.count - 1;
  int rank = 2;
  for (int i = 0; i < kernel->inputs.count; i++) {
    const TwTensor *input = kernel->inputs.at[i].tensor;
    if (input && g_str_equal(input->name, name))
      return last == 0 && rank == 3 ? 1 : rank - (last == 0 && rank > 3);
    rank += input != NULL;
  }
  for (int i = 0; i <= last; i++)
    if (g_str_equal(kernel->stages.at[i]->tensor->name, name))
      return i == last ? 0 : i == 0 ? 1 : rank + i - 1;
  for (int i = 0; i < kernel->constants.count; i++)
    if (g_str_equal(kernel->constants.at[i]->name, name))
      return rank + last + i;
  return -1;
}

TwColor tw_theme_color_tensor(const TwTheme *theme, const TwKernel *kernel,
                              const TwTensor *tensor) {
  const char *name = tensor->holds ? tensor->holds->name : tensor->name;
  int rank = rank_by_name(kernel, name);
  if (rank < 0) /* made by rfactor or by a pass */
    rank = (int)(g_str_hash(name) % 4) + 4;
  return theme->tensors[rank % TW_THEME_TENSOR_COLORS];
}

TwColor tw_theme_color_name(const TwTheme *theme, const TwSchedule *schedule, const char *name) {
  const TwKernel *kernel = tw_schedule_get_kernel(schedule);
  const TwStageInfo *stage = name ? tw_schedule_find_stage(schedule, name) : NULL;
  if (stage)
    return tw_theme_color_tensor(theme, kernel, stage->tensor);
  int rank = name ? rank_by_name(kernel, name) : -1;
  return rank < 0 ? theme->muted : theme->tensors[rank % TW_THEME_TENSOR_COLORS];
}

TwColor tw_color_mix(TwColor from, TwColor to, double amount) {
  return (TwColor){from.red + (to.red - from.red) * amount,
                   from.green + (to.green - from.green) * amount,
                   from.blue + (to.blue - from.blue) * amount};
}

char *tw_color_format(TwColor color) {
  return g_strdup_printf("#%02lx%02lx%02lx", lround(color.red * 255), lround(color.green * 255),
                         lround(color.blue * 255));
}
