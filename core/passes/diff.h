/* A line diff, for the IR before and after a pass, or the C before and after a step. */
#pragma once

#include "core/base/arena.h"

typedef enum { TW_DIFF_SAME, TW_DIFF_REMOVED, TW_DIFF_ADDED } TwDiffKind;

typedef struct {
  TwDiffKind kind;
  int line;         /* from 0: in `before` if it was removed, else in `after` */
  const char *text; /* without its newline */
} TwDiffLine;
typedef TW_LIST(TwDiffLine) TwDiff;

/* Every line of both, in order. Lines that differ only in their indentation are the same. */
TwDiff tw_diff_lines(TwArena *arena, const char *before, const char *after);
