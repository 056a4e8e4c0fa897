/* Measures and draws plain text. Shaping is the cost of a frame, so shaped text is kept. */
#pragma once

#include "canvas/scene/theme.h"

#include <cairo.h>

typedef enum {
  TW_FONT_TEXT,
  TW_FONT_SMALL,
  TW_FONT_LABEL, /* small and bold */
  TW_FONT_TAG,   /* smaller still */
  TW_FONT_TICK,  /* the numbers on a ruler */
  TW_FONT_CODE,
  TW_FONT_CHIP, /* small, bold code */
  TW_FONT_NAME, /* bold code */
  TW_FONT_COUNT,
} TwFont;

typedef struct {
  const char *text;
  TwFont font;
  double limit; /* 0, or the width beyond which it is cut short, or wrapped */
  bool wraps;
} TwText;

typedef struct {
  double width, height;
} TwSize;

/* One thread uses a typesetter. */
typedef struct TwTypesetter TwTypesetter;

TwTypesetter *tw_typesetter_new(void);
void tw_typesetter_free(TwTypesetter *typesetter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TwTypesetter, tw_typesetter_free)

TwSize tw_text_measure(TwTypesetter *typesetter, TwText text);
/* `x` is its left edge and `middle` its vertical centre. */
void tw_text_draw(TwTypesetter *typesetter, cairo_t *cr, TwText text, double x, double middle,
                  TwColor color);
