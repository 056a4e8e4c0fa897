/* The intrinsics that fit a region, those that a repair would make fit, and the near misses. */
#pragma once

#include "app/editor/model/model.h"

#include <gtk/gtk.h>

/* Pops up at `at` in `parent`, and goes when it is closed. The region is the loop and all inside
 * it. With the name of an `intrinsic`, it shows that one alone, and `loop` may be NULL. */
void tw_show_offers(GtkWidget *parent, const GdkRectangle *at, TwModel *model, const char *stage,
                    const char *loop, const char *intrinsic);
