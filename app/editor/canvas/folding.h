/* Folds and opens what is on the sheet: at the user's word, to fit it, or to show a part of it. */
#pragma once

#include "app/editor/canvas/board.h"

/* For a stage, a loop, the arrow of either, or the graph's heading. */
void tw_board_toggle_fold(TwBoard *board, const TwItem *item);
bool tw_board_has_folded_stage(const TwBoard *board);
void tw_board_fold_stages(TwBoard *board, bool is_folded);
/* Shows as much as can still be read: it folds stages, then the graph, and shrinks only a little.
 */
void tw_board_fit(TwBoard *board);

/* These open whatever hides a part, and scroll to it. A stage may stay folded unless `loop` is set.
 * The second takes an accessible name, and returns whether the sheet or the palette has it. */
void tw_board_reveal(TwBoard *board, const char *stage, const char *loop);
bool tw_board_reveal_named(TwBoard *board, const char *name);
