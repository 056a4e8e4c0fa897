/* A skew alone seldom changes the order, so most come with the steps that it is for. */
#include "tests/property/chooser.h"

static void propose_wavefront(Chooser *chooser, TwPlace by, TwPlace front) {
  const char *order[] = {front.loop, by.loop};
  PROPOSE(TW_STEP_REORDER, by.stage, ((TwStrings){.at = order, .count = 2}));
  if (CHANCE(40))
    PROPOSE(TW_STEP_PARALLEL, by);
}

static void propose_tiles(Chooser *chooser, TwPlace by, TwPlace skewed) {
  int height = any_factor(chooser);
  PROPOSE(TW_STEP_TILE, by, skewed, height, any_factor(chooser), FRESH("a", 1), FRESH("b", 1),
          FRESH("c", 1), FRESH("e", 1));
  TwPlace rows = tw_loop(by.stage, FRESH("a", 1));
  if (CHANCE(30)) {
    PROPOSE(CHANCE(70) ? TW_STEP_VECTORIZE : TW_STEP_UNROLL, tw_loop(by.stage, FRESH("e", 1)));
  } else if (CHANCE(30)) {
    PROPOSE(TW_STEP_SKEW, tw_loop(by.stage, FRESH("b", 1)), rows, 1, FRESH("w", 2));
    propose_wavefront(chooser, rows, tw_loop(by.stage, FRESH("w", 2)));
  }
}

void tw_propose_skew(Chooser *chooser) {
  static const int FACTORS[] = {1, 1, 1, 1, 2, 2, 3, -1, -2};
  int count = chooser->stage->loops.count;
  if (count < 2)
    return;
  int outer = ROLL(count - 1);
  int inner = CHANCE(70) ? outer + 1 : outer + 1 + ROLL(count - 1 - outer);
  bool is_by_inner = CHANCE(15);
  TwPlace by = get_loop(chooser->stage, is_by_inner ? inner : outer);
  TwPlace skewed = tw_loop(by.stage, FRESH("w", 0));
  TwPlace loop = get_loop(chooser->stage, is_by_inner ? outer : inner);
  int factor = TW_PICK(chooser->random, FACTORS);
  if (ABS(factor) == 2)
    PROPOSE(TW_STEP_SKEW, loop, by, factor, skewed.loop, count);
  else
    PROPOSE(TW_STEP_SKEW, loop, by, factor, skewed.loop);
  if (CHANCE(35))
    propose_wavefront(chooser, by, skewed);
  else if (CHANCE(55))
    propose_tiles(chooser, by, skewed);
}
