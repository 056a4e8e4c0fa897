/* The schedule on view as code of one kind, made only while the pane can be seen. During a preview
 * it shows the lines that would change. */
#pragma once

#include "app/editor/model/model.h"

#include <gtk/gtk.h>

typedef enum { TW_CODE_LOOPS, TW_CODE_EXPLICIT, TW_CODE_C, TW_CODE_ASSEMBLY } TwCodeKind;

#define TW_TYPE_CODE_PANE tw_code_pane_get_type()
G_DECLARE_FINAL_TYPE(TwCodePane, tw_code_pane, TW, CODE_PANE, GtkBox)

GtkWidget *tw_code_pane_new(TwModel *model, TwCodeKind kind);
