/* A small picture of the default schedule in a file, which is read on another thread. */
#pragma once

#include <gtk/gtk.h>

GtkWidget *tw_thumbnail_new(const char *path);
