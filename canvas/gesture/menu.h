/* All that can be done to an item, for its context menu and its keys. */
#pragma once

#include "canvas/gesture/move.h"

/* One move, or a submenu of them by their `choice`. */
typedef struct {
  const char *title;
  const char *key; /* as an accelerator, "v" or "<Alt>Up"; or NULL */
  bool is_submenu;
  bool starts_section;
  TwMoves moves; /* never empty */
} TwMenuEntry;
typedef TW_LIST(TwMenuEntry) TwMenu;

/* `list` gives the schedule, the scene and the arena; its own moves are left alone. */
TwMenu tw_make_menu(TwMoveList list, const TwItem *item);
