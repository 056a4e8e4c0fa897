/* A bar for a time, with its gain over the time before written at its end. */
#pragma once

#include "app/editor/model/figures.h"

#include <gtk/gtk.h>

G_DECLARE_FINAL_TYPE(TwTimeBar, tw_time_bar, TW, TIME_BAR, GtkWidget)

/* `length` is from 0, for no bar, to 1. `gain` is 0 if it is not known. */
void tw_time_bar_set(TwTimeBar *self, double length, double gain, bool is_doubtful);
