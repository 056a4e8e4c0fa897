/* Why a step was refused, with a button for each way forward. */
#pragma once

#include <gtk/gtk.h>

/* A button calls `fix(owner, lines)`, which may destroy the view. `owner` must outlive the view. */
GtkWidget *tw_refusal_new(const GError *error, GtkWidget *owner,
                          void (*fix)(GtkWidget *owner, const char *lines));
