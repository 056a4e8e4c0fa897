/* The last check in full: where it ran and at which sizes, or the wrong elements on the output. */
#pragma once

#include "app/editor/widgets/pane.h"

G_DECLARE_FINAL_TYPE(TwCheckPane, tw_check_pane, TW, CHECK_PANE, TwPane)
