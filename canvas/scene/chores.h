/* Statements that only get a buffer ready, which the canvas tells in a line of words. */
#pragma once

#include "core/ir/stmt.h"

typedef struct {
  const char *text; /* "C starts at 0.0"; NULL if the statement does any other work */
  TwOrigin origin;
  const char *buffer; /* that it starts, pads or reloads; else NULL */
} TwChore;

TwChore tw_describe_chore(TwArena *arena, const TwStmt *stmt);
/* Whether both are told in the same words, as the sides of a border are. */
bool tw_repeats_chore(TwArena *arena, const TwStmt *before, const TwStmt *stmt);
