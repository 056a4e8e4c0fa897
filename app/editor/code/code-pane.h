/* The schedule on view as code of one kind, made only while the pane can be seen. During a preview
 * it shows the lines that would change. The widget's name is the kind: "loops", "explicit", "c" or
 * "assembly". */
#pragma once

#include "app/editor/widgets/pane.h"

G_DECLARE_FINAL_TYPE(TwCodePane, tw_code_pane, TW, CODE_PANE, TwPane)
