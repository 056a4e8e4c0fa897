#include "canvas/scene/theme.h"

#include "canvas/scene/coloring.h"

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
    .time = RGB(0xe66100),
    .good = RGB(0x1b8553),
    .warning = RGB(0x9c6e03),
    .error = RGB(0xc01c28),
    .tensors = {RGB(0x2e6fd6), RGB(0x9f4700), RGB(0x05855b), RGB(0x8b2a7c), RGB(0x007fa1),
                RGB(0x5a4413), RGB(0x2124b5), RGB(0x527c26), RGB(0x9347f4), RGB(0x004a33),
                RGB(0xca2c82), RGB(0x01307c)},
    .memories = {RGB(0xcdf1f4), RGB(0xfdf0b8), RGB(0xd6f5cd), RGB(0xe2e0fd)},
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
    .time = RGB(0xffa348),
    .good = RGB(0x8ff0a4),
    .warning = RGB(0xf8e45c),
    .error = RGB(0xff7b63),
    .tensors = {RGB(0x80b1fd), RGB(0xf4a83d), RGB(0x5ce4aa), RGB(0xdc8aba), RGB(0x7fe7fb),
                RGB(0xf3ef7c), RGB(0x7e89ff), RGB(0x89a947), RGB(0xce46e4), RGB(0x2aa088),
                RGB(0xffbad0), RGB(0x0c8ebd)},
    .memories = {RGB(0x0d363d), RGB(0x3a310c), RGB(0x143818), RGB(0x2a2752)},
};

const TwTheme *tw_theme_get(bool is_dark) {
  return is_dark ? &dark : &light;
}

/* Hues beyond the palette go from yellow to magenta by the golden ratio, and so leave out red. */
static TwColor make_hue(const TwTheme *theme, int number) {
  double angle = (50 + 260 * fmod(number * 0.618034, 1)) * G_PI / 180;
  double middle = theme->is_dark ? 0.72 : 0.27, swing = 0.22;
  return (TwColor){middle + swing * cos(angle), middle + swing * cos(angle - 2 * G_PI / 3),
                   middle + swing * cos(angle + 2 * G_PI / 3)};
}

TwColor tw_theme_look_up(const TwTheme *theme, GHashTable *swatches, const char *name,
                         const TwTensor *holds) {
  const TwSwatch *swatch = name ? g_hash_table_lookup(swatches, name) : NULL;
  if (!swatch)
    return holds ? tw_theme_look_up(theme, swatches, holds->name, NULL) : theme->muted;
  TwColor hue = swatch->hue < TW_THEME_TENSOR_COLORS ? theme->tensors[swatch->hue]
                                                     : make_hue(theme, swatch->hue);
  return tw_color_mix(theme->text, hue, pow(0.7, swatch->shade));
}

static TwColor choose(const TwTheme *theme, const TwSchedule *schedule, const char *name,
                      const TwTensor *holds) {
  g_autoptr(TwArena) arena = tw_arena_new();
  return tw_theme_look_up(theme, tw_choose_swatches(arena, schedule, TW_THEME_TENSOR_COLORS), name,
                          holds);
}

TwColor tw_theme_color_tensor(const TwTheme *theme, const TwSchedule *schedule,
                              const TwTensor *tensor) {
  return choose(theme, schedule, tensor->name, tensor->holds);
}

TwColor tw_theme_color_name(const TwTheme *theme, const TwSchedule *schedule, const char *name) {
  return choose(theme, schedule, name, NULL);
}

TwColor tw_theme_color_memory(const TwTheme *theme, const TwProgram *program,
                              const TwMemory *memory) {
  for (int i = 0; i < program->memories.count; i++)
    if (program->memories.at[i] == memory)
      return theme->memories[i % TW_THEME_MEMORY_COLORS];
  return theme->surface;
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
