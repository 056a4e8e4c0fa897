/* A region and an intrinsic side by side, with their first real difference marked. */
#pragma once

#include "core/intrinsics/mismatch.h"

#include <gtk/gtk.h>

/* Copies what it shows. The reason is left to the caller. */
GtkWidget *tw_mismatch_view_new(const TwMismatch *mismatch);
