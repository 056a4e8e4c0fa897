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
#include "core/insight/scope.h"
#include "core/ir/domain.h"
#include "core/ir/walk.h"

enum { MOST_CUTS = 3000, MOST_RANGES = 8192, MOST_TERMS = 8, NO_CUT = -1 };
enum { USUAL_PROBES = 4, MOST_STAIRS = 24 };

typedef struct {
  int var; /* its place in the run's `vars` */
  int64_t factor;
} Multiple;

/* Its variables are distinct, and each has several values. */
typedef struct {
  int64_t constant;
  int count;
  Multiple terms[MOST_TERMS];
} Sum;

typedef struct {
  TwArena *arena;
  TwVarRanges vars;
  GHashTable *probes;
  TwTouches *gatherers;
  int cuts_left;
  bool is_rough;
  /* After a failure: the variable to cut, or NO_CUT if none would help, and its lower half's end.
   */
  int cut_var;
  int64_t cut_after;
  int cuts_for_a_value; /* if it must be cut to single values, about what each takes; else 0 */
  bool has_diagonal;
  double repeats;   /* the pieces of the ranges around, for each of which the run gets here */
  guint64 is_stair; /* a bit for each variable that is cut no further */
} RangeRun;

static TwRange get_values(const RangeRun *run, int var) {
  return run->vars.at[var].range;
}

static bool ask_to_halve(RangeRun *run, int var) {
  TwRange values = get_values(run, var);
  run->cut_var = var;
  run->cut_after = values.low + (values.high - values.low) / 2;
  run->cuts_for_a_value = 0;
  return false;
}

static bool ask_for_values(RangeRun *run, int var, int cuts_for_each) {
  ask_to_halve(run, var);
  run->cuts_for_a_value = run->has_diagonal && var < 64 ? cuts_for_each : 0;
  return false;
}

static TwRange bound_term(const RangeRun *run, Multiple term) {
  TwRange values = get_values(run, term.var);
  int64_t a = values.low * term.factor, b = values.high * term.factor;
  return (TwRange){MIN(a, b), MAX(a, b)};
}

static TwRange bound_sum(const RangeRun *run, const Sum *sum) {
  TwRange range = {sum->constant, sum->constant};
  for (int i = 0; i < sum->count; i++) {
    TwRange part = bound_term(run, sum->terms[i]);
    range = (TwRange){range.low + part.low, range.high + part.high};
  }
  return range;
}

static bool add_scaled(RangeRun *run, Sum *sum, const Sum *other, int64_t factor) {
  sum->constant += other->constant * factor;
  for (int i = 0; factor != 0 && i < other->count; i++) {
    int at = 0;
    while (at < sum->count && sum->terms[at].var != other->terms[i].var)
      at++;
    if (at == MOST_TERMS)
      return ask_to_halve(run, other->terms[i].var);
    if (at == sum->count)
      sum->terms[sum->count++] = (Multiple){other->terms[i].var, 0};
    sum->terms[at].factor += other->terms[i].factor * factor;
    if (sum->terms[at].factor == 0)
      sum->terms[at] = sum->terms[--sum->count];
  }
  return true;
}

/* Asks for the cut that best parts the values of `sum` below `limit` from the others. */
static bool ask_to_part(RangeRun *run, const Sum *sum, int64_t limit) {
  Multiple widest = sum->terms[0];
  for (int i = 1; i < sum->count; i++)
    if (tw_range_count(bound_term(run, sum->terms[i])) > tw_range_count(bound_term(run, widest)))
      widest = sum->terms[i];
  TwRange whole = bound_sum(run, sum), own = bound_term(run, widest);
  TwRange values = get_values(run, widest.var);
  const int64_t others[] = {whole.low - own.low, whole.high - own.high};
  ask_to_halve(run, widest.var);
  for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
    int64_t last = widest.factor > 0 ? tw_int_floor_div(limit - 1 - others[i], widest.factor)
                                     : tw_int_floor_div(others[i] - limit, -widest.factor);
    if (last >= values.low && last < values.high)
      run->cut_after = last;
  }
  return false;
}

/* Finds whether a - b >= margin, if that is the same for all values. */
static bool compare(RangeRun *run, Sum a, const Sum *b, int64_t margin, bool *holds) {
  if (!add_scaled(run, &a, b, -1))
    return false;
  TwRange range = bound_sum(run, &a);
  *holds = range.low >= margin;
  return *holds || range.high < margin || ask_to_part(run, &a, margin);
}

/* (16 * a + b) / 16 is a + b / 16, which is a sum while b / 16 has one value. */
static bool divide(RangeRun *run, const Sum *sum, int64_t divisor, bool wants_rest, Sum *result) {
  Sum quotient = {0}, rest = {.constant = sum->constant};
  for (int i = 0; i < sum->count; i++) {
    Multiple term = sum->terms[i];
    if (term.factor % divisor == 0)
      quotient.terms[quotient.count++] = (Multiple){term.var, term.factor / divisor};
    else
      rest.terms[rest.count++] = term;
  }
  TwRange range = bound_sum(run, &rest);
  int64_t low = tw_int_floor_div(range.low, divisor), high = tw_int_floor_div(range.high, divisor);
  if (low < high)
    return ask_to_part(run, &rest, (low + (high - low + 1) / 2) * divisor);
  quotient.constant = low;
  rest.constant -= low * divisor;
  *result = wants_rest ? rest : quotient;
  return true;
}

/* For what has no rule of its own: it must have one value. */
static bool evaluate_constant(RangeRun *run, const TwExpr *expr, Sum *result) {
  TwRange range = tw_expr_get_range(expr, run->vars);
  *result = (Sum){.constant = range.low};
  if (range.low == range.high)
    return true;
  run->cut_var = NO_CUT;
  for (int i = 0; !tw_expr_has_op(expr, TW_OPS_MEMORY) && i < run->vars.count; i++)
    if (tw_range_count(get_values(run, i)) > 1 && tw_expr_uses_var(expr, run->vars.at[i].var))
      return ask_to_halve(run, i);
  return false;
}

static bool evaluate(RangeRun *run, const TwExpr *expr, Sum *result);

static bool evaluate_binary(RangeRun *run, const TwExpr *expr, Sum *result) {
  Sum a, b;
  if (!evaluate(run, expr->args.at[0], &a) || !evaluate(run, expr->args.at[1], &b))
    return false;
  TwOp op = expr->op;
  bool holds = false;
  *result = (Sum){0};
  if (op == TW_OP_ADD || op == TW_OP_SUB) {
    *result = a;
    return add_scaled(run, result, &b, op == TW_OP_ADD ? 1 : -1);
  }
  if (op == TW_OP_MUL && (a.count == 0 || b.count == 0))
    return add_scaled(run, result, a.count > 0 ? &a : &b, a.count > 0 ? b.constant : a.constant);
  if ((op == TW_OP_DIV || op == TW_OP_MOD) && b.count == 0 && b.constant > 0)
    return divide(run, &a, b.constant, op == TW_OP_MOD, result);
  if (!tw_op_is(op, TW_OPS_EXTREME | TW_OPS_ORDER))
    return evaluate_constant(run, expr, result);
  if (!compare(run, a, &b, op == TW_OP_GT || op == TW_OP_LE, &holds))
    return false;
  if (tw_op_is(op, TW_OPS_EXTREME))
    *result = holds == (op == TW_OP_MAX) ? a : b;
  else
    result->constant = holds == (op == TW_OP_GT || op == TW_OP_GE);
  return true;
}

static bool evaluate(RangeRun *run, const TwExpr *expr, Sum *result) {
  const TwExpr *const *args = expr->args.at;
  for (int i = run->vars.count - 1; expr->op == TW_OP_VAR && i >= 0; i--) {
    if (run->vars.at[i].var == expr->var && tw_range_count(get_values(run, i)) > 1) {
      *result = (Sum){0, 1, {{i, 1}}};
      return true;
    }
  }
  if (expr->op == TW_OP_SELECT)
    return evaluate(run, args[0], result) && evaluate(run, args[result->constant ? 1 : 2], result);
  if (expr->op == TW_OP_AND || expr->op == TW_OP_OR)
    return evaluate(run, args[0], result) &&
           (result->constant == (expr->op == TW_OP_OR) || evaluate(run, args[1], result));
  bool is_on_indices = expr->op != TW_OP_LOAD && expr->args.count == 2 && args[0]->type == TW_INDEX;
  return is_on_indices ? evaluate_binary(run, expr, result) : evaluate_constant(run, expr, result);
}

static bool evaluate_uniform(RangeRun *run, const TwExpr *expr, int64_t *value) {
  Sum sum;
  if (!evaluate(run, expr, &sum))
    return false;
  *value = sum.constant;
  return sum.count == 0 || ask_for_values(run, sum.terms[0].var, USUAL_PROBES * MOST_STAIRS);
}

static bool can_cut(const RangeRun *run) {
  return run->cut_var != NO_CUT && run->cuts_left > 0 &&
         (run->cut_var >= 64 || !(run->is_stair >> run->cut_var & 1));
}

typedef void (*RangeRunFunc)(RangeRun *run, const void *subject);

static void run_pieces(RangeRun *run, RangeRunFunc func, const void *subject) {
  int var = run->cut_var;
  TwRange whole = get_values(run, var);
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

static void run_cut(RangeRun *run, RangeRunFunc func, const void *subject) {
  if (run->cuts_for_a_value > 0) {
    run_pieces(run, func, subject);
    return;
  }
  int var = run->cut_var;
  TwRange whole = get_values(run, var), upper = {run->cut_after + 1, whole.high};
  run->cuts_left--;
  run->vars.at[var].range.high = run->cut_after;
  func(run, subject);
  run->vars.at[var].range = upper;
  func(run, subject);
  run->vars.at[var].range = whole;
}

/* `values` and their copies at each of `count` steps. `repeats` gains those that coincide. */
static TwRanges spread(RangeRun *run, TwRanges values, int64_t step, int64_t count,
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
  int64_t left = ABS(((const Multiple *)a)->factor), right = ABS(((const Multiple *)b)->factor);
  return (left > right) - (left < right);
}

static TwRanges list_values(RangeRun *run, Sum *sum, TwRanges *repeats) {
  int64_t low = bound_sum(run, sum).low;
  TwRanges values = {0};
  tw_append(run->arena, &values, (TwRange){low, low});
  qsort(sum->terms, (size_t)sum->count, sizeof(Multiple), compare_steps);
  for (int i = 0; i < sum->count; i++) {
    TwRange range = get_values(run, sum->terms[i].var);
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
static bool claim_vars(RangeRun *run, const Sum *sum, bool *is_used) {
  for (int i = 0; i < sum->count; i++) {
    if (is_used[sum->terms[i].var])
      return ask_for_values(run, sum->terms[i].var, USUAL_PROBES);
    is_used[sum->terms[i].var] = true;
  }
  return true;
}

static void add_repeats(RangeRun *run, TwTouches *touches, TwPatch patch, TwPatch repeats,
                        const bool *is_used) {
  TwArena *arena = run->arena;
  TwElementSet shared =
      tw_elements_intersect(arena, touches->elements, (TwElementSet){&patch, 1, NULL});
  for (int i = 0; !touches->is_rough && i < run->vars.count; i++)
    if (!is_used[i] && tw_range_count(get_values(run, i)) > 1)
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

static void run_probe(RangeRun *run, const void *subject) {
  const TwProbe *probe = subject;
  TwTouches *touches = &run->gatherers[probe->gatherer];
  TwPatch patch = {0}, repeats = {0};
  g_autofree bool *is_used = g_new0(bool, run->vars.count + 1);
  for (int i = 0; i < probe->indices.count; i++) {
    TwRanges values = {0}, repeated = {0};
    Sum sum;
    if (evaluate(run, probe->indices.at[i], &sum) && claim_vars(run, &sum, is_used)) {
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
    accesses *= tw_range_count(get_values(run, i));
  touches->accesses += accesses;
  touches->is_rough = touches->is_rough || run->is_rough;
  if (touches->finds_repeats)
    add_repeats(run, touches, patch, repeats, is_used);
  tw_elements_add(run->arena, &touches->elements, patch);
}

static void run_stmt(RangeRun *run, const void *subject);

static void run_with(RangeRun *run, const TwVar *var, TwRange values, const TwStmt *body) {
  TwVarRanges outside = run->vars;
  if (values.low > values.high)
    return;
  tw_append(run->arena, &run->vars, (TwVarRange){var, values});
  run_stmt(run, body);
  run->vars = outside;
}

/* Runs the inside of a loop, a test or a let, unless it differs between the values around it. */
static bool run_uniformly(RangeRun *run, const TwStmt *stmt) {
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

static void run_roughly(RangeRun *run, const TwStmt *stmt) {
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

static void run_store(RangeRun *run, const TwStmt *store) {
  const TwProbes *probes = g_hash_table_lookup(run->probes, store);
  bool was_rough = run->is_rough;
  for (int i = 0; probes && i < probes->count; i++) {
    if (!run->gatherers[probes->at[i].gatherer].is_ignored)
      run_probe(run, &probes->at[i]);
    run->is_rough = was_rough;
  }
}

static void run_stmt(RangeRun *run, const void *subject) {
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
  RangeRun run = {arena,     tw_list_copy(arena, vars), probes,
                  gatherers, .cuts_left = MOST_CUTS,    .repeats = 1};
  TwStmts loops = tw_stmt_list(arena, stmt, TW_STMT_FOR);
  for (int i = 0; i < loops.count && !run.has_diagonal; i++)
    run.has_diagonal = is_diagonal(arena, loops.at[i], probes);
  run_stmt(&run, stmt);
}
