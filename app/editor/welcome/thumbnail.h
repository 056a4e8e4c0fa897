/* Small pictures of the default schedules in files, drawn one after another on another thread. */
#pragma once

#include <gtk/gtk.h>

#define TW_TYPE_THUMBNAILS tw_thumbnails_get_type()
G_DECLARE_FINAL_TYPE(TwThumbnails, tw_thumbnails, TW, THUMBNAILS, GObject)

TwThumbnails *tw_thumbnails_new(void);
/* The widget stays empty until its turn, which comes only while `self` lives. */
GtkWidget *tw_thumbnails_add(TwThumbnails *self, const char *path);
