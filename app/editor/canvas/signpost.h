/* Points a newcomer at one or two named parts of the canvas, with rings and an arrow. */
#pragma once

#include "app/editor/canvas/board.h"

typedef struct {
  char *names[2]; /* either may be NULL */
  bool is_revealed;
} TwSignpost;

void tw_signpost_set(TwSignpost *signpost, const char *from_name, const char *to_name);
/* Brings the parts into view once, as soon as the scenes have them. */
void tw_signpost_reveal(TwSignpost *signpost, TwBoard *board);
/* Paints over the whole canvas. */
void tw_signpost_snapshot(const TwSignpost *signpost, const TwBoard *board, GtkSnapshot *snapshot);
