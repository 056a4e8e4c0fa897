/* The first page: ways to start, recent files, and the gallery of examples. */
#pragma once

#include <gtk/gtk.h>
#include <stdbool.h>

/* With `can_go_back` it also has a button that returns to the open document. */
GtkWidget *tw_welcome_new(bool can_go_back);
