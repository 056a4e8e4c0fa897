/* A schedule laid out as the editor would, for tests. */
#pragma once

#include "canvas/gesture/drag.h"
#include "canvas/scene/layout.h"
#include "tests/support/support.h"

#define TW_TEST_MATMUL                                                                             \
  "kernel matmul(A: f32[M, K], B: f32[K, N]) -> C {\n"                                             \
  "  sample M = 1000, N = 999, K = 64\n"                                                           \
  "  C[i < M, j < N] = sum(k < K, A[i, k] * B[k, j])\n"                                            \
  "}\n"

typedef struct {
  TwLayout layout; /* for a machine with 32-byte vectors and caches of 32 KiB, 512 KiB and 32 MiB */
  TwScene *scene;
  TwScene *palette;
  TwMoveList list;
} TwTestSheet;

/* Takes over `schedule`. */
TwTestSheet tw_test_lay_out(TwSchedule *schedule, double width);
/* `kernel` with `steps`, one on each line. */
TwTestSheet tw_test_sheet(const char *kernel, const char *steps);
void tw_test_sheet_clear(TwTestSheet *sheet);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TwTestSheet, tw_test_sheet_clear)

/* An item of the sheet or of its palette, which must exist. */
const TwItem *tw_test_item(const TwTestSheet *sheet, const char *name);
/* Each with a semicolon after it; none if `schedule` is NULL. */
char *tw_test_list_steps(const TwSchedule *schedule);
