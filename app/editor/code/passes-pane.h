/* The passes that ran, the IR after each, and the means to add and configure them. */
#pragma once

#include "app/editor/model/model.h"

#include <gtk/gtk.h>

GtkWidget *tw_passes_pane_new(TwModel *model);
