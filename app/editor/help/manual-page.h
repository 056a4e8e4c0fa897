/* A page of the manual as widgets. */
#pragma once

#include <gtk/gtk.h>

/* Pictures are relative to `folder`. A link activates the action "help.open" with its address. */
GtkWidget *tw_manual_page_new(const char *markdown, const char *folder);
/* The heading that a link names, as in "#tails"; or NULL. */
GtkWidget *tw_manual_page_find_heading(GtkWidget *page, const char *anchor);
