/* A code view marks every line of the selection. This marks its hot loop more strongly, and brings
 * that into view. */
#pragma once

#include "app/editor/widgets/code-view.h"

typedef struct TwHotMarks TwHotMarks;

TwHotMarks *tw_hot_marks_new(TwCodeView *view);
void tw_hot_marks_free(TwHotMarks *marks);

/* `lines` count from 0, and replace those that were marked. */
void tw_hot_marks_set(TwHotMarks *marks, TwInts lines);
/* Puts the line near the top. Call it after the view has scrolled, since the last word wins. */
void tw_hot_marks_reveal(TwHotMarks *marks, int line);
/* Whether the reader has just moved the cursor to a line, and so wants the text to stay put. */
bool tw_hot_marks_is_pointed_at(TwHotMarks *marks);
