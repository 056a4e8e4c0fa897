/* The window that lists the keys. */
#pragma once

#include <gtk/gtk.h>

void tw_show_shortcuts(GtkWindow *parent);
