/* The nest runs once, with a range of values for each loop. Wherever the values would part ways,
 * such as in a min(), a test or a loop's end, one range is cut in two and each half runs alone.
 * With
 *
 *   for io < 17:  for ii < min(6, 100 - 6 * io):  C[6 * io + ii]
 *
 * the min() cuts io into 0..15 and 16. In each half the index is a sum of multiples of variables
 * that vary freely, so its values are known exactly: 0..95, and 96..99. The work depends on the
 * kinds of tile, and not on their number. Where cuts run out, intervals give a set that is too
 * large.
 *
 * A diagonal, such as D[i, w - i], is exact only if its ranges are cut down to single values. Where
 * that would take too many cuts, they are cut into a few equal pieces, and it becomes a staircase.
 */
#include "core/insight/touches.h"

#include "core/analysis/linear.h"
#include "core/insight/range-sums.h"
#include "core/insight/scope.h"
#include "core/ir/domain.h"
#include "core/ir/walk.h"

enum { MOST_CUTS = 3000, MOST_RANGES = 8192 };
enum { USUAL_PROBES = 4, MOST_STAIRS = 24 };

static bool evaluate_uniform(TwRangeRun *run, const TwExpr *expr, int64_t *value) {
  TwRangeSum sum;
  if (!tw_range_sum_find(run, expr, &sum))
    return false;
  *value = sum.constant;
  return sum.count == 0 ||
         tw_range_run_ask_for_values(run, sum.terms[0].var, USUAL_PROBES * MOST_STAIRS);
}

static bool can_cut(const TwRangeRun *run) {
  return run->cut_var != TW_NO_CUT && run->cuts_left > 0 &&
         (run->cut_var >= 64 || !(run->is_stair >> run->cut_var & 1));
}

typedef void (*RangeRunFunc)(TwRangeRun *run, const void *subject);

static void run_pieces(TwRangeRun *run, RangeRunFunc func, const void *subject) {
  int var = run->cut_var;
  TwRange whole = tw_range_run_get_values(run, var);
  double count = tw_range_count(whole), repeats = run->repeats;
  double affordable = MOST_CUTS / (repeats * run->cuts_for_a_value);
  int pieces = (int)(count <= affordable ? count : MIN(count, CLAMP(affordable, 1, MOST_STAIRS)));
  run->repeats *= pieces;
  run->cuts_left -= pieces - 1;
  run->is_stair ^= (guint64)1 << var;
  for (int i = 0; i < pieces; i++) {
    run->vars.at[var].range = (TwRange){whole.low + (int64_t)(count * i / pieces),
                                        whole.low + (int64_t)(count * (i + 1) / pieces) - 1};
    func(run, subject);
  }
  run->is_stair ^= (guint64)1 << var;
  run->repeats = repeats;
  run->vars.at[var].range = whole;
}

static void run_cut(TwRangeRun *run, RangeRunFunc func, const void *subject) {
  if (run->cuts_for_a_value > 0) {
    run_pieces(run, func, subject);
    return;
  }
  int var = run->cut_var;
  TwRange whole = tw_range_run_get_values(run, var), upper = {run->cut_after + 1, whole.high};
  run->cuts_left--;
  run->vars.at[var].range.high = run->cut_after;
  func(run, subject);
  run->vars.at[var].range = upper;
  func(run, subject);
  run->vars.at[var].range = whole;
}

/* `values` and their copies at each of `count` steps. `repeats` gains those that coincide. */
static TwRanges spread(TwRangeRun *run, TwRanges values, int64_t step, int64_t count,
                       TwRanges *repeats) {
  TwRanges all = {0};
  if (values.count == 0)
    return all;
  TwRange first = values.at[0];
  TwRange whole = {first.low, values.at[values.count - 1].high + step * (count - 1)};
  int64_t length = values.count == 1 ? first.high - first.low + 1 : 0;
  bool is_dense = length == step || length >= (repeats ? 2 * step : step);
  if (is_dense || count > MOST_RANGES / values.count) {
    run->is_rough = run->is_rough || !is_dense;
    if (repeats && length > step)
      tw_append(run->arena, repeats, (TwRange){whole.low + step, whole.high - step});
    tw_append(run->arena, &all, whole);
    return all;
  }
  for (int64_t i = 0; i < count; i++)
    for (int j = 0; j < values.count; j++)
      tw_append(run->arena, &all,
                (TwRange){values.at[j].low + i * step, values.at[j].high + i * step});
  tw_ranges_tidy(run->arena, &all, repeats);
  return all;
}

static int compare_steps(const void *a, const void *b) {
  int64_t left = ABS(((const TwRangeTerm *)a)->factor),
          right = ABS(((const TwRangeTerm *)b)->factor);
  return (left > right) - (left < right);
}

static TwRanges list_values(TwRangeRun *run, TwRangeSum *sum, TwRanges *repeats) {
  int64_t low = tw_range_sum_bound(run, sum).low;
  TwRanges values = {0};
  tw_append(run->arena, &values, (TwRange){low, low});
  qsort(sum->terms, (size_t)sum->count, sizeof(TwRangeTerm), compare_steps);
  for (int i = 0; i < sum->count; i++) {
    TwRange range = tw_range_run_get_values(run, sum->terms[i].var);
    int64_t step = ABS(sum->terms[i].factor), count = range.high - range.low + 1;
    if (repeats)
      *repeats = spread(run, *repeats, step, count, NULL);
    values = spread(run, values, step, count, repeats);
    if (repeats)
      tw_ranges_tidy(run->arena, repeats, NULL);
  }
  return values;
}

static TwRanges clip(TwArena *arena, TwRanges ranges, int64_t extent) {
  TwRanges inside = {0};
  for (int i = 0; i < ranges.count; i++) {
    TwRange range = {MAX(ranges.at[i].low, 0), MIN(ranges.at[i].high, extent - 1)};
    if (range.low <= range.high)
      tw_append(arena, &inside, range);
  }
  return inside;
}

/* A variable in two indices would tie them to each other, as on a diagonal. */
static bool claim_vars(TwRangeRun *run, const TwRangeSum *sum, bool *is_used) {
  for (int i = 0; i < sum->count; i++) {
    if (is_used[sum->terms[i].var])
      return tw_range_run_ask_for_values(run, sum->terms[i].var, USUAL_PROBES);
    is_used[sum->terms[i].var] = true;
  }
  return true;
}

static void add_repeats(TwRangeRun *run, TwTouches *touches, TwPatch patch, TwPatch repeats,
                        const bool *is_used) {
  TwArena *arena = run->arena;
  TwElementSet shared =
      tw_elements_intersect(arena, touches->elements, (TwElementSet){&patch, 1, NULL});
  for (int i = 0; !touches->is_rough && i < run->vars.count; i++)
    if (!is_used[i] && tw_range_count(tw_range_run_get_values(run, i)) > 1)
      tw_elements_add(arena, &shared, patch);
  for (int i = 0; i < patch.count; i++) {
    TwPatch part = tw_list_copy(arena, patch);
    part.at[i] = repeats.at[i];
    if (part.at[i].count > 0)
      tw_elements_add(arena, &shared, part);
  }
  for (int i = 0; i < shared.count; i++)
    tw_elements_add(arena, &touches->repeats, shared.at[i]);
}

static void run_probe(TwRangeRun *run, const void *subject) {
  const TwProbe *probe = subject;
  TwTouches *touches = &run->gatherers[probe->gatherer];
  TwPatch patch = {0}, repeats = {0};
  g_autofree bool *is_used = g_new0(bool, run->vars.count + 1);
  for (int i = 0; i < probe->indices.count; i++) {
    TwRanges values = {0}, repeated = {0};
    TwRangeSum sum;
    if (tw_range_sum_find(run, probe->indices.at[i], &sum) && claim_vars(run, &sum, is_used)) {
      values = list_values(run, &sum, touches->finds_repeats ? &repeated : NULL);
    } else if (can_cut(run)) {
      run_cut(run, run_probe, probe);
      return;
    } else {
      tw_append(run->arena, &values, tw_expr_get_range(probe->indices.at[i], run->vars));
      touches->is_rough = true;
    }
    tw_append(run->arena, &patch, clip(run->arena, values, probe->extents[i]));
    tw_append(run->arena, &repeats, clip(run->arena, repeated, probe->extents[i]));
    if (patch.at[i].count == 0)
      return;
  }
  double accesses = 1;
  for (int i = 0; i < run->vars.count; i++)
    accesses *= tw_range_count(tw_range_run_get_values(run, i));
  touches->accesses += accesses;
  touches->is_rough = touches->is_rough || run->is_rough;
  if (touches->finds_repeats)
    add_repeats(run, touches, patch, repeats, is_used);
  tw_elements_add(run->arena, &touches->elements, patch);
}

static void run_stmt(TwRangeRun *run, const void *subject);

static void run_with(TwRangeRun *run, const TwVar *var, TwRange values, const TwStmt *body) {
  TwVarRanges outside = run->vars;
  if (values.low > values.high)
    return;
  tw_append(run->arena, &run->vars, (TwVarRange){var, values});
  run_stmt(run, body);
  run->vars = outside;
}

/* Runs the inside of a loop, a test or a let, unless it differs between the values around it. */
static bool run_uniformly(TwRangeRun *run, const TwStmt *stmt) {
  int64_t value = 0, end = 0;
  if (stmt->kind == TW_STMT_IF && evaluate_uniform(run, stmt->branch.test, &value))
    run_stmt(run, value ? stmt->body : stmt->branch.otherwise);
  else if (stmt->kind == TW_STMT_LET &&
           evaluate_uniform(run, tw_let_guess_value(run->arena, stmt), &value))
    run_with(run, stmt->let.var, (TwRange){value, value}, stmt->body);
  else if (stmt->kind == TW_STMT_FOR && evaluate_uniform(run, stmt->loop.begin, &value) &&
           evaluate_uniform(run, stmt->loop.end, &end))
    run_with(run, stmt->loop.var, (TwRange){value, end - 1}, stmt->body);
  else
    return false;
  return true;
}

static void run_roughly(TwRangeRun *run, const TwStmt *stmt) {
  const int64_t far = INT64_C(1) << 48; /* no size is larger */
  bool was_rough = run->is_rough;
  run->is_rough = true;
  if (stmt->kind == TW_STMT_IF) {
    run_stmt(run, stmt->body);
    run_stmt(run, stmt->branch.otherwise);
  } else {
    TwRange values = tw_scope_get_values(&(TwScope){.stmt = stmt}, run->vars);
    run_with(run, tw_stmt_get_declared(stmt),
             (TwRange){MAX(values.low, -far), MIN(values.high, far)}, stmt->body);
  }
  run->is_rough = was_rough;
}

static void run_store(TwRangeRun *run, const TwStmt *store) {
  const TwProbes *probes = g_hash_table_lookup(run->probes, store);
  bool was_rough = run->is_rough;
  for (int i = 0; probes && i < probes->count; i++) {
    if (!run->gatherers[probes->at[i].gatherer].is_ignored)
      run_probe(run, &probes->at[i]);
    run->is_rough = was_rough;
  }
}

static void run_stmt(TwRangeRun *run, const void *subject) {
  const TwStmt *stmt = subject;
  if (!stmt)
    return;
  switch (stmt->kind) {
  case TW_STMT_BLOCK:
    for (int i = 0; i < stmt->block.count; i++)
      run_stmt(run, stmt->block.at[i]);
    break;
  case TW_STMT_FOR:
  case TW_STMT_IF:
  case TW_STMT_LET:
    if (run_uniformly(run, stmt))
      break;
    if (can_cut(run))
      run_cut(run, run_stmt, stmt);
    else
      run_roughly(run, stmt);
    break;
  case TW_STMT_STORE: run_store(run, stmt); break;
  default: run_stmt(run, stmt->body);
  }
}

static bool is_diagonal(TwArena *arena, const TwStmt *loop, GHashTable *probes) {
  TwStmts stores = tw_stmt_list(arena, loop, TW_STMT_STORE);
  for (int i = 0; i < stores.count; i++) {
    const TwProbes *own = g_hash_table_lookup(probes, stores.at[i]);
    for (int j = 0; own && j < own->count; j++) {
      int moved = 0;
      for (int k = 0; k < own->at[j].indices.count; k++) {
        const TwExpr *index = own->at[j].indices.at[k];
        moved +=
            tw_expr_uses_var(index, loop->loop.var) && !tw_expr_divides_var(index, loop->loop.var);
      }
      if (moved > 1)
        return true;
    }
  }
  return false;
}

void tw_gather_touches(TwArena *arena, const TwStmt *stmt, TwVarRanges vars, GHashTable *probes,
                       TwTouches *gatherers) {
  TwRangeRun run = {arena,     tw_list_copy(arena, vars), probes,
                    gatherers, .cuts_left = MOST_CUTS,    .repeats = 1};
  TwStmts loops = tw_stmt_list(arena, stmt, TW_STMT_FOR);
  for (int i = 0; i < loops.count && !run.has_diagonal; i++)
    run.has_diagonal = is_diagonal(arena, loops.at[i], probes);
  run_stmt(&run, stmt);
}
