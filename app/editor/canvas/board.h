/* What the parts of one canvas share: what it shows, and the way to the model. */
#pragma once

#include "app/editor/canvas/scene-view.h"
#include "app/editor/model/gather-finder.h"
#include "app/editor/model/jobs.h"
#include "canvas/scene/layout.h"

typedef struct {
  GtkWidget *widget; /* the canvas, which is the parent of popovers */
  TwModel *model;    /* NULL for a fixed picture */
  TwJobs *jobs;      /* likewise */
  TwSceneView *sheet;
  TwSceneView *palette;
  TwTypesetter *typesetter;
  TwPlacer *placer;

  TwSchedule *schedule; /* or NULL */
  TwInsight *insight;
  TwMachine machine;
  TwTarget target; /* the model's, whose name the schedule's insight keeps */
  TwGatherFinder *gathers;
  TwGatherFinder *preview_gathers;
  GHashTable *folded;
  GHashTable *shares;
  bool is_explicit;
  bool is_palette_open;
  int height;    /* for which the sheet was laid out */
  bool is_stale; /* see tw_board_update_soon() */
  guint update;

  const TwDrag *drag;  /* that is going on, or NULL */
  GPtrArray *opened;   /* names of the stages that it has opened */
  bool hides_preview;  /* since the drag has opened a stage, to get at its loops as they are */
  GPtrArray *selected; /* names of stages, when they are selected together */
  bool is_selecting;

  GtkLabel *tip;
  GStrv learned;
} TwBoard;

/* The caller gives the sheet and the palette their parents. */
void tw_board_init(TwBoard *board, GtkWidget *widget, GtkLabel *tip);
void tw_board_clear(TwBoard *board);

/* `schedule` may be NULL. */
void tw_board_show(TwBoard *board, const TwSchedule *schedule, TwBindings sizes, TwMachine machine);
/* Follows that change of the model. */
void tw_board_show_preview(TwBoard *board);
/* Lays the sheet out again if it `is_stale` or has another height; but not under a drag, nor
 * while the result of one is still to come. */
void tw_board_update_soon(TwBoard *board);
/* As the sheet's own scene is laid out. */
TwLayout tw_board_make_layout(const TwBoard *board);
double tw_board_get_sheet_width(const TwBoard *board);

/* Shows any pending edit, which ends a drag. Call it before finding what the user points at. */
void tw_board_catch_up(TwBoard *board);
bool tw_board_is_editable(const TwBoard *board);
/* An empty list for the scene of the sheet, with no arena. */
TwMoveList tw_board_begin_moves(const TwBoard *board);
/* One undo, or a refusal that the window shows. */
void tw_board_commit(TwBoard *board, TwEdit edit);
/* Lists the intrinsics for a loop or a statement; just one, if `intrinsic` is not NULL. */
void tw_board_offer(TwBoard *board, const TwItem *item, const char *intrinsic);
/* Selects just this item, which may be NULL. */
void tw_board_select(TwBoard *board, const TwItem *item);
/* Sets the model's selection, and leaves the stages that are selected together as they are. */
void tw_board_tell_selection(TwBoard *board, const char *stage, const char *loop);
TwStrings tw_board_get_selected(const TwBoard *board);
void tw_board_toggle_palette(TwBoard *board);
/* Where an item of the sheet is in the canvas, for a popover to point at. */
GdkRectangle tw_board_locate(const TwBoard *board, const TwItem *item);

/* Shows the first-time hint that suits the item under the pointer, which may be NULL. */
void tw_board_teach(TwBoard *board, const TwItem *hovered);
void tw_board_learn(TwBoard *board, const char *lesson);
