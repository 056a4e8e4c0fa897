/* Statements that only get a buffer ready, which the canvas tells in a line of words. */
#pragma once

#include "core/ir/stmt.h"

typedef struct {
  const char *text; /* "C starts at 0.0"; NULL if the statement does any other work */
  TwOrigin origin;
} TwChore;

TwChore tw_describe_chore(TwArena *arena, const TwStmt *stmt);
