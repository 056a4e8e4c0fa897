/* A line above code that is not the final code of the whole schedule, which says what it is. */
#pragma once

#include "app/editor/widgets/pane.h"

G_DECLARE_FINAL_TYPE(TwViewNote, tw_view_note, TW, VIEW_NOTE, TwPane)

/* The code is that after `pass`, and later passes change it; NULL if it is not. */
void tw_view_note_set_pass(TwViewNote *self, const char *pass);
