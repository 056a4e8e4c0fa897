/* What would make the schedule on view faster, each with steps to apply. */
#pragma once

#include "app/editor/model/model.h"

#include <gtk/gtk.h>

GtkWidget *tw_hints_pane_new(TwModel *model);
