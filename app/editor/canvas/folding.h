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

/* Opens the folded stage under the drag, if it has a target for it, and returns whether it did. The
 * caller then refreshes the sheet. A drag that `is_resting` on a target may be waiting for its
 * time, so a stage stays folded if that target would go. */
bool tw_board_open_for_drag(TwBoard *board, bool is_resting);
/* Folds those stages again, but for any around `target`, which may be NULL. */
void tw_board_close_after_drag(TwBoard *board, const TwItem *target);

/* These open whatever hides a part, and scroll to it. A stage may stay folded unless `loop` is set.
 * The second takes an accessible name, and returns whether the sheet or the palette has it. */
void tw_board_reveal(TwBoard *board, const char *stage, const char *loop);
bool tw_board_reveal_named(TwBoard *board, const char *name);
