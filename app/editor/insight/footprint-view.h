/* What one iteration of the selected loop touches, drawn on the tensors, with a slider. */
#pragma once

#include "app/editor/model/model.h"

#include <gtk/gtk.h>

GtkWidget *tw_footprint_view_new(TwModel *model);
