/* Turns what is painted into the bytes of a file. */
#pragma once

#include "canvas/scene/text.h"

typedef enum { TW_PICTURE_SVG, TW_PICTURE_PNG, TW_PICTURE_PDF, TW_PICTURE_DOT } TwPictureFormat;

typedef void (*TwPaintFunc)(cairo_t *cr, const void *data);

/* For any format but TW_PICTURE_DOT. */
GBytes *tw_paint_file(TwPictureFormat format, TwSize size, TwColor background, TwPaintFunc paint,
                      const void *data, GError **error);
