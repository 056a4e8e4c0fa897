/* Has the tuner complete the schedule on view, and offers the steps that it found. */
#pragma once

#include "app/editor/widgets/pane.h"

G_DECLARE_FINAL_TYPE(TwSearchPage, tw_search_page, TW, SEARCH_PAGE, TwPane)
