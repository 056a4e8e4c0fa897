/* The colours of every picture. A tensor has one colour everywhere, and its caches are shades of
 * it. */
#pragma once

#include "core/schedule/schedule.h"

typedef struct {
  double red, green, blue;
} TwColor;

enum { TW_THEME_TENSOR_COLORS = 12, TW_THEME_MEMORY_COLORS = 4 };

typedef struct {
  bool is_dark;
  TwColor background;
  TwColor surface; /* cards and statements */
  TwColor text;
  TwColor muted; /* secondary text */
  TwColor line;  /* borders and separators */
  TwColor accent;
  TwColor intrinsic;
  TwColor tail; /* the hatching of short tiles */
  TwColor time; /* the bars of measured shares */
  TwColor good;
  TwColor warning;
  TwColor error;
  /* They differ in lightness as well as hue, for users who confuse red with green. None is red,
   * which is for trouble, or grey, which is for what is untouched. */
  TwColor tensors[TW_THEME_TENSOR_COLORS];
  /* A tensor's colour is ink, and a memory's is the ground under it. */
  TwColor memories[TW_THEME_MEMORY_COLORS];
} TwTheme;

const TwTheme *tw_theme_get(bool is_dark);

/* The colour of a tensor or a buffer. No two tensors of a statement have the same. */
TwColor tw_theme_color_tensor(const TwTheme *theme, const TwSchedule *schedule,
                              const TwTensor *tensor);
/* Likewise by the name of a tensor or a stage; `muted` if there is none. */
TwColor tw_theme_color_name(const TwTheme *theme, const TwSchedule *schedule, const char *name);
/* Quicker, for many colours: in a table from tw_choose_swatches. A buffer that a pass made takes
 * the colour of what it `holds`, which may be NULL. */
TwColor tw_theme_look_up(const TwTheme *theme, GHashTable *swatches, const char *name,
                         const TwTensor *holds);

/* The ground of what is in one of the program's memories; `surface` for NULL. */
TwColor tw_theme_color_memory(const TwTheme *theme, const TwProgram *program,
                              const TwMemory *memory);

/* `from` at 0, `to` at 1. Tints are mixed from `background` or `surface`. */
TwColor tw_color_mix(TwColor from, TwColor to, double amount);
/* "#rrggbb" */
char *tw_color_format(TwColor color);
