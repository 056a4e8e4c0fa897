/* Read-only code whose lines are linked to the model's selection, with each tensor in its colour.
 */
#pragma once

#include "app/editor/widgets/pane.h"

G_DECLARE_FINAL_TYPE(TwCodeView, tw_code_view, TW, CODE_VIEW, TwPane)

/* `language` is "c", "tilewright", "tilewright-ir" or "tilewright-assembly". */
void tw_code_view_set_up(TwCodeView *self, const char *language, const char *accessible_name);
/* `origins` has one for each of the first `count` lines, and is copied. */
void tw_code_view_set_text(TwCodeView *self, const char *text, const TwOrigin *origins, int count);
/* Shows the lines that differ, marked, with a few around them. `origins` are those of `after`. */
void tw_code_view_set_diff(TwCodeView *self, const char *before, const char *after,
                           const TwOrigin *origins, int count);
/* Lines count from 0. The marks take the place of the last ones. */
void tw_code_view_mark_hot_lines(TwCodeView *self, TwInts lines);
/* Scrolls to the line, unless it is a click in this view that changes the selection. */
void tw_code_view_reveal_hot_loop(TwCodeView *self, int line);
