/* The first page: ways to start, recent files, and the gallery of examples. */
#pragma once

#include "app/editor/widgets/pane.h"

G_DECLARE_FINAL_TYPE(TwWelcome, tw_welcome, TW, WELCOME, TwPane)
