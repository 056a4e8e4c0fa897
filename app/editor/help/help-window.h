/* The manual, in a window that stays open beside the editor. */
#pragma once

#include <gtk/gtk.h>

void tw_show_help(GtkWindow *parent);
