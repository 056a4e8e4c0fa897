/* The colours of every picture. A tensor has one colour everywhere, and its caches share it. */
#pragma once

#include "core/schedule/schedule.h"

typedef struct {
  double red, green, blue;
} TwColor;

enum { TW_THEME_TENSOR_COLORS = 8 };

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
  TwColor good;
  TwColor warning;
  TwColor error;
  /* They differ in lightness as well as hue, for users who confuse red with green. */
  TwColor tensors[TW_THEME_TENSOR_COLORS];
} TwTheme;

const TwTheme *tw_theme_get(bool is_dark);

/* The colour of a tensor of `kernel`, or of a buffer that holds one. No step changes it. */
TwColor tw_theme_color_tensor(const TwTheme *theme, const TwKernel *kernel, const TwTensor *tensor);
/* Likewise by the name of a tensor or a stage; `muted` if there is none. */
TwColor tw_theme_color_name(const TwTheme *theme, const TwSchedule *schedule, const char *name);

/* `from` at 0, `to` at 1. Tints are mixed from `background` or `surface`. */
TwColor tw_color_mix(TwColor from, TwColor to, double amount);
/* "#rrggbb" */
char *tw_color_format(TwColor color);
