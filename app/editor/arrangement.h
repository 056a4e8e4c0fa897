/* Which panes of a window are on view and how large they are, as a value that is kept from one run
 * to the next. It has no GTK. */
#pragma once

#include <stdbool.h>

typedef enum {
  TW_PANE_ID_NONE,
  TW_PANE_ID_KERNEL,
  TW_PANE_ID_STEPS,
  TW_PANE_ID_CANVAS,
  TW_PANE_ID_TABS,
} TwPaneId;

typedef struct {
  int width, height; /* of the window, while it is not maximized */
  bool is_maximized;
  /* Each is 0, and follows the window's size, until the user drags its divider. */
  int left_width, right_width, kernel_height;
  bool hides_left, hides_right;
  bool shows_one;    /* of the kernel and the steps, even where both would fit */
  bool shows_kernel; /* when only one is open */
  char tab[24];

  /* These are not kept. */
  TwPaneId alone; /* the pane that fills the window */
  bool is_short;  /* there is room for only one of the kernel and the steps */
} TwArrangement;

/* What is missing from the settings, or makes no sense, has its default. */
TwArrangement tw_arrangement_load(void);
void tw_arrangement_store(const TwArrangement *self);

/* "kernel", "steps", "canvas" or "tabs". No pane has an empty name. */
TwPaneId tw_pane_id_find(const char *name);
const char *tw_pane_id_get_name(TwPaneId pane);

/* Whether its content is on view, and not just its heading. */
bool tw_arrangement_shows(const TwArrangement *self, TwPaneId pane);
void tw_arrangement_reveal(TwArrangement *self, TwPaneId pane);
/* Collapsing the kernel opens the steps, and the other way round. The canvas does not collapse. */
void tw_arrangement_collapse(TwArrangement *self, TwPaneId pane);

/* The widths of the side columns in a window of this `width`. */
int tw_arrangement_measure_left(const TwArrangement *self, int width);
int tw_arrangement_measure_right(const TwArrangement *self, int width);
/* Widths that were chosen in a larger window become what they measure in this one. */
void tw_arrangement_accept_widths(TwArrangement *self, int width);
