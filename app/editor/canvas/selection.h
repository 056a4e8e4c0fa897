/* Selects several stages. The model knows only the last of them. */
#pragma once

#include "app/editor/canvas/board.h"

/* These take any item of a stage, and do nothing with another. The first adds the stage or takes it
 * out; the second selects the rows from the stage that was selected first as far as this one. */
void tw_board_toggle_selected(TwBoard *board, const TwItem *item);
void tw_board_select_as_far_as(TwBoard *board, const TwItem *item);
void tw_board_select_all(TwBoard *board);

/* Follows that change of the model. */
void tw_board_show_selection(TwBoard *board);
