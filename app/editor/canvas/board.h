/* What the parts of one canvas share: what it shows, and the way to the model. */
#pragma once

#include "app/editor/canvas/scene-view.h"
#include "app/editor/model/model.h"
#include "canvas/scene/layout.h"

typedef struct {
  GtkWidget *widget; /* the canvas, which is the parent of popovers */
  TwModel *model;    /* NULL for a fixed picture */
  TwSceneView *sheet;
  TwSceneView *palette;
  TwTypesetter *typesetter;
  TwPlacer *placer;

  TwSchedule *schedule; /* or NULL */
  TwInsight *insight;
  TwMachine machine;
  GHashTable *folded;
  GHashTable *shares;
  bool is_explicit;
  bool is_palette_open;

  const TwDrag *drag; /* that is going on, or NULL */
  bool is_selecting;

  GtkLabel *tip;
  GStrv learned;
} TwBoard;

/* The caller gives the sheet and the palette their parents. */
void tw_board_init(TwBoard *board, GtkWidget *widget, GtkLabel *tip);
void tw_board_clear(TwBoard *board);

/* `schedule` may be NULL. */
void tw_board_show(TwBoard *board, const TwSchedule *schedule, TwBindings sizes, TwMachine machine);
/* Each follows that change of the model. */
void tw_board_show_preview(TwBoard *board);
void tw_board_show_selection(TwBoard *board);

/* Shows any pending edit, which ends a drag. Call it before finding what the user points at. */
void tw_board_catch_up(TwBoard *board);
bool tw_board_is_editable(const TwBoard *board);
/* An empty list for the scene of the sheet, with no arena. */
TwMoveList tw_board_begin_moves(const TwBoard *board);
/* One undo, or a refusal that the window shows. */
void tw_board_commit(TwBoard *board, TwEdit edit);
/* Lists the intrinsics for a loop or a statement; just one, if `intrinsic` is not NULL. */
void tw_board_offer(TwBoard *board, const TwItem *item, const char *intrinsic);
/* `item` may be NULL. */
void tw_board_select(TwBoard *board, const TwItem *item);
void tw_board_toggle_fold(TwBoard *board, const TwItem *item);
void tw_board_toggle_palette(TwBoard *board);
/* Brings the part with an accessible name into view. Returns whether there is one. */
bool tw_board_reveal_named(TwBoard *board, const char *name);
/* Where an item of the sheet is in the canvas, for a popover to point at. */
GdkRectangle tw_board_locate(const TwBoard *board, const TwItem *item);

/* Shows the first-time hint that suits the item under the pointer, which may be NULL. */
void tw_board_teach(TwBoard *board, const TwItem *hovered);
void tw_board_learn(TwBoard *board, TwGesture gesture);
