/* The user's own inputs, and the inputs and outputs of a run as images. */
#pragma once

#include "app/editor/model/model.h"

#include <gtk/gtk.h>

#define TW_TYPE_DATA_PANE tw_data_pane_get_type()
G_DECLARE_FINAL_TYPE(TwDataPane, tw_data_pane, TW, DATA_PANE, GtkBox)

GtkWidget *tw_data_pane_new(TwModel *model);
