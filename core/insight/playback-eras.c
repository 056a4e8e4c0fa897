/* The sets of a moment are boxes, of which a long diagonal needs too many. For a few elements it is
 * cheaper to search for the iteration of each. Every loop has a range, and one range is halved
 * while the claim may still be that element. To find D[3, 4] in
 *
 *   for w:  for i:  D[i, w - i]
 *
 * i is halved down to 3, since the first index has the fewest loops, and then w down to 7. The
 * earlier iterations are a few such boxes: those that first fall short of the present at each loop.
 */
#include "core/insight/playback-eras.h"

#include "core/ir/walk.h"

enum { MOST_HALVINGS = 400 };

typedef struct {
  TwExprs claimed;
  TwRanges element;
  const TwScope **scopes; /* around the store, outermost first */
  int depth;
  int first; /* of their variables, which follow the sizes */
  int halvings_left;
} EraSearch;

static bool keep_within_loops(const EraSearch *search, TwVarRanges vars) {
  for (int i = 0; i < search->depth; i++) {
    TwRange *range = &vars.at[search->first + i].range;
    TwRange values = tw_scope_get_values(search->scopes[i],
                                         (TwVarRanges){.at = vars.at, .count = search->first + i});
    *range = (TwRange){MAX(range->low, values.low), MIN(range->high, values.high)};
    if (range->low > range->high)
      return false;
  }
  return true;
}

/* The outermost open variable of the index that has the fewest; -1 if none has any. */
static int choose_var(const EraSearch *search, TwVarRanges vars) {
  int chosen = -1, fewest = G_MAXINT;
  for (int i = 0; i < search->claimed.count; i++) {
    int outermost = -1, count = 0;
    for (int j = vars.count - 1; j >= search->first; j--) {
      if (vars.at[j].var && vars.at[j].range.low < vars.at[j].range.high &&
          tw_expr_uses_var(search->claimed.at[i], vars.at[j].var)) {
        outermost = j;
        count++;
      }
    }
    if (count > 0 && count < fewest) {
      chosen = outermost;
      fewest = count;
    }
  }
  return chosen;
}

static bool is_computed_in(EraSearch *search, TwVarRanges given) {
  g_autofree TwVarRange *copy = g_memdup2(given.at, sizeof *given.at * (size_t)given.count);
  TwVarRanges vars = {.at = copy, .count = given.count};
  if (search->halvings_left-- <= 0 || !keep_within_loops(search, vars))
    return false;
  for (int i = 0; i < search->claimed.count; i++) {
    TwRange index = tw_expr_get_range(search->claimed.at[i], vars);
    if (index.low > search->element.at[i].high || index.high < search->element.at[i].low)
      return false;
  }
  int var = choose_var(search, vars);
  if (var < 0)
    return true;
  TwRange whole = vars.at[var].range;
  int64_t middle = whole.low + (int64_t)(((guint64)whole.high - (guint64)whole.low) / 2);
  vars.at[var].range.high = middle;
  if (is_computed_in(search, vars))
    return true;
  vars.at[var].range = (TwRange){middle + 1, whole.high};
  return is_computed_in(search, vars);
}

TwElementState tw_moment_find_era(const TwMoment *moment, const TwStoreInsight *store,
                                  TwRanges element) {
  g_autoptr(TwArena) arena = tw_arena_new();
  TwVarRanges present = moment->iteration.position.vars, vars = tw_list_copy(arena, present);
  int depth = store->scope ? store->scope->depth : 0;
  EraSearch search = {store->stmt->store.claim->element,
                      element,
                      tw_new_array(arena, const TwScope *, depth + 1),
                      depth,
                      moment->playback->insight->start.vars.count,
                      MOST_HALVINGS};
  for (const TwScope *scope = store->scope; scope; scope = scope->outer)
    search.scopes[scope->depth - 1] = scope;
  while (vars.count < search.first + depth)
    tw_append(arena, &vars,
              (TwVarRange){search.scopes[vars.count - search.first]->var, TW_RANGE_ANY});
  if (is_computed_in(&search, vars))
    return TW_ELEMENT_WRITTEN;
  for (int i = present.count - 1; i >= search.first; i--) {
    vars.at[i].range = (TwRange){INT64_MIN, present.at[i].range.low - 1};
    search.halvings_left = MOST_HALVINGS;
    if (search.scopes[i - search.first]->stmt->kind == TW_STMT_FOR && is_computed_in(&search, vars))
      return TW_ELEMENT_DONE;
    vars.at[i].range = TW_RANGE_ANY;
  }
  return TW_ELEMENT_UNTOUCHED;
}
