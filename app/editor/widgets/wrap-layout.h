/* Lays out a widget's children as words on a page: at their natural sizes, in as many rows as the
 * width needs. */
#pragma once

#include <gtk/gtk.h>

GtkLayoutManager *tw_wrap_layout_new(void);
