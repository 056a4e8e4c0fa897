/* One document, or the welcome page, under a header bar. */
#pragma once

#include "app/editor/files/document-file.h"

#include <adwaita.h>

#define TW_TYPE_WINDOW tw_window_get_type()
G_DECLARE_FINAL_TYPE(TwWindow, tw_window, TW, WINDOW, AdwApplicationWindow)

TwWindow *tw_window_new(GtkApplication *application);
TwDocumentFile *tw_window_get_file(TwWindow *self);
