/* The header bar's buttons for the sizes, and for the target, the compiler and the threads. */
#pragma once

#include "app/editor/model/model.h"

#include <gtk/gtk.h>

#define TW_TYPE_CHOICES tw_choices_get_type()
G_DECLARE_FINAL_TYPE(TwChoices, tw_choices, TW, CHOICES, GtkBox)

GtkWidget *tw_choices_new(TwModel *model);
