#include "core/insight/scope.h"

#include "core/ir/domain.h"
#include "core/ir/walk.h"

#include <math.h>

/* Work for one question, in loop iterations tried. Beyond it, answers are rougher. */
enum { BUDGET = 3000 };
/* A loop this short is counted trip by trip, while half of the budget is left. */
enum { FEW_TRIPS = 12 };

static int depth_of(const TwScope *scope) {
  return scope ? scope->depth : 0;
}

static void add_needs(TwArena *arena, TwInts *needs, const TwScope *around, const TwExpr *expr) {
  for (const TwScope *scope = around; expr->op == TW_OP_VAR && scope; scope = scope->outer)
    if (scope->var == expr->var)
      tw_append(arena, needs, scope->depth);
  for (int i = 0; i < expr->args.count; i++)
    add_needs(arena, needs, around, expr->args.at[i]);
}

const TwScope *tw_scope_enter(TwArena *arena, const TwScope *outer, const TwStmt *stmt,
                              bool is_else) {
  TwScope scope = {outer, stmt, .is_else = is_else, .depth = depth_of(outer) + 1};
  if (stmt->kind == TW_STMT_FOR) {
    scope.var = stmt->loop.var;
    add_needs(arena, &scope.needs, outer, stmt->loop.begin);
    add_needs(arena, &scope.needs, outer, stmt->loop.end);
  } else if (stmt->kind == TW_STMT_LET) {
    scope.var = stmt->let.var;
    add_needs(arena, &scope.needs, outer, tw_let_guess_value(arena, stmt));
  } else if (stmt->kind == TW_STMT_IF) {
    add_needs(arena, &scope.needs, outer, stmt->branch.test);
  } else {
    return outer;
  }
  return tw_clone(arena, TwScope, &scope);
}

/* A test has one value where it can hold, and none where it cannot. */
TwRange tw_scope_get_values(const TwScope *scope, TwVarRanges vars) {
  const TwStmt *stmt = scope->stmt;
  if (stmt->kind == TW_STMT_LET) {
    g_autoptr(TwArena) arena = stmt->let.var->is_data_end ? tw_arena_new() : NULL;
    return tw_expr_get_range(arena ? tw_let_guess_value(arena, stmt) : stmt->let.value, vars);
  }
  if (stmt->kind == TW_STMT_IF) {
    TwRange test = tw_expr_get_range(stmt->branch.test, vars);
    return (scope->is_else ? !test.low : test.high) ? (TwRange){0, 0} : TW_RANGE_EMPTY;
  }
  int64_t begin = tw_expr_get_range(stmt->loop.begin, vars).low;
  int64_t end = tw_expr_get_range(stmt->loop.end, vars).high;
  const int64_t far = INT64_C(1) << 61;
  return begin < end ? (TwRange){CLAMP(begin, -far, far), CLAMP(end - 1, -far, far)}
                     : TW_RANGE_EMPTY;
}

TwPosition tw_position_start(TwArena *arena, TwBindings sizes) {
  TwPosition position = {0};
  for (int i = 0; i < sizes.count; i++)
    tw_append(arena, &position.vars,
              (TwVarRange){sizes.at[i].var, {sizes.at[i].value, sizes.at[i].value}});
  return position;
}

TwPosition tw_position_enter(TwArena *arena, TwPosition position, const TwScope *scope,
                             int64_t value) {
  position.scope = scope;
  tw_append(arena, &position.vars, (TwVarRange){scope->var, {value, value}});
  return position;
}

TwPosition tw_position_go_to(TwArena *arena, TwPosition position, const TwScope *scope,
                             double fraction) {
  if (scope == position.scope)
    return position;
  position = tw_position_go_to(arena, position, scope->outer, fraction);
  TwRange values = tw_scope_get_values(scope, position.vars);
  if (values.low > values.high) {
    position.is_skipped = true;
    return tw_position_enter(arena, position, scope, 0);
  }
  if (scope->stmt->kind == TW_STMT_FOR)
    values.low += (int64_t)(fraction * (double)(values.high - values.low));
  return tw_position_enter(arena, position, scope, values.low);
}

/* One of the scopes between a position and a statement. */
typedef struct {
  const TwScope *scope;
  int group;      /* scopes of different groups do not depend on each other */
  bool steers;    /* the bounds or the test of another depend on its variable */
  bool is_steady; /* the extremes being sought are at its ends */
  TwRange *value;
  double most_trips;
} Level;

typedef struct {
  Level *levels; /* outermost first */
  int count;
  int first_depth;
  TwVarRanges vars;
  int group; /* the one being walked */
  int budget;
} Walk;

static Walk start_walk(TwPosition position, const TwScope *scope) {
  Walk walk = {.first_depth = depth_of(position.scope) + 1, .budget = BUDGET};
  walk.count = depth_of(scope) - depth_of(position.scope);
  walk.levels = g_new(Level, walk.count);
  walk.vars.count = position.vars.count + walk.count;
  walk.vars.at = g_new(TwVarRange, walk.vars.count);
  for (int i = 0; i < position.vars.count; i++)
    walk.vars.at[i] = position.vars.at[i];
  for (int i = walk.count - 1; i >= 0; i--, scope = scope->outer) {
    TwVarRange *slot = &walk.vars.at[position.vars.count + i];
    *slot = (TwVarRange){scope->var, TW_RANGE_ANY};
    walk.levels[i] = (Level){scope, i, .value = &slot->range};
  }
  return walk;
}

static void end_walk(Walk *walk) {
  g_free(walk->levels);
  g_free(walk->vars.at);
}

/* The level whose variable is the `index`th need of `level`; NULL if the position fixes it. */
static Level *find_needed(const Walk *walk, const Level *level, int index) {
  int at = level->scope->needs.at[index] - walk->first_depth;
  return at < 0 ? NULL : &walk->levels[at];
}

static Level *next_in_group(const Walk *walk, const Level *after) {
  for (int i = after ? (int)(after - walk->levels) + 1 : 0; i < walk->count; i++)
    if (walk->levels[i].group == walk->group)
      return &walk->levels[i];
  return NULL;
}

static double count_from(Walk *walk, const Level *level);

typedef struct {
  int64_t at;
  double runs;
} Sample;

static Sample take_sample(Walk *walk, const Level *level, int64_t at) {
  walk->budget--;
  *level->value = (TwRange){at, at};
  return (Sample){at, count_from(walk, next_in_group(walk, level))};
}

/* The runs of the iterations strictly between two, halving until they lie on a line. */
static double count_between(Walk *walk, const Level *level, Sample a, Sample b) {
  double gap = (double)(b.at - a.at);
  if (gap < 2)
    return 0;
  if (walk->budget > 0) {
    Sample middle = take_sample(walk, level, a.at + (b.at - a.at) / 2);
    bool is_short = gap < FEW_TRIPS && walk->budget > BUDGET / 2;
    if (is_short ||
        fabs((middle.runs - a.runs) * gap - (b.runs - a.runs) * (double)(middle.at - a.at)) > 0.5)
      return count_between(walk, level, a, middle) + middle.runs +
             count_between(walk, level, middle, b);
  }
  return (gap - 1) * (a.runs + b.runs) / 2;
}

static double count_from(Walk *walk, const Level *level) {
  if (!level)
    return 1;
  TwRange values = tw_scope_get_values(level->scope, walk->vars);
  if (values.low > values.high)
    return 0;
  if (level->scope->stmt->kind != TW_STMT_FOR) {
    *level->value = values;
    return count_from(walk, next_in_group(walk, level));
  }
  if (!level->steers || walk->budget <= 0)
    return tw_range_count(values) *
           take_sample(walk, level, values.low + (values.high - values.low) / 2).runs;
  Sample last = take_sample(walk, level, values.low);
  double runs = last.runs;
  const int64_t stops[] = {values.low + 1, values.high - 1, values.high};
  for (size_t i = 0; i < G_N_ELEMENTS(stops); i++) {
    if (stops[i] <= last.at || stops[i] > values.high)
      continue;
    Sample next = take_sample(walk, level, stops[i]);
    runs += count_between(walk, level, last, next) + next.runs;
    last = next;
  }
  return runs;
}

static void merge_groups(Walk *walk, int from, int to) {
  for (int i = 0; from != to && i < walk->count; i++)
    if (walk->levels[i].group == from)
      walk->levels[i].group = to;
}

double tw_position_count_runs(TwPosition position, const TwScope *scope) {
  Walk walk = start_walk(position, scope);
  for (int i = 0; i < walk.count; i++) {
    for (int j = 0; j < walk.levels[i].scope->needs.count; j++) {
      Level *needed = find_needed(&walk, &walk.levels[i], j);
      if (needed) {
        needed->steers = true;
        merge_groups(&walk, walk.levels[i].group, needed->group);
      }
    }
  }
  double runs = 1;
  for (; walk.group < walk.count; walk.group++)
    runs *= count_from(&walk, next_in_group(&walk, NULL));
  end_walk(&walk);
  return runs;
}

/* Intervals forget that the last tile is the short one, so a loop that steers is tried at its first
 * tile, its last full one and its last, unless nothing runs in one of them. */
static TwRange sweep_from(Walk *walk, Level *level, const TwExpr *expr) {
  if (!level)
    return tw_expr_get_range(expr, walk->vars);
  TwRange values = tw_scope_get_values(level->scope, walk->vars);
  if (values.low > values.high)
    return TW_RANGE_EMPTY;
  Level *next = next_in_group(walk, level);
  if (level->scope->stmt->kind == TW_STMT_FOR)
    level->most_trips = MAX(level->most_trips, tw_range_count(values));
  bool has_ends = level->is_steady && walk->budget > 0;
  TwRange range = TW_RANGE_EMPTY;
  for (int64_t at = values.low; has_ends && at <= values.high; at = MAX(at + 1, values.high - 1)) {
    walk->budget--;
    *level->value = (TwRange){at, at};
    TwRange part = sweep_from(walk, next, expr);
    has_ends = part.low <= part.high;
    range = tw_range_join(range, part);
  }
  if (has_ends)
    return range;
  /* A sliding window computes more in its first trip than in the others. */
  if (level->steers && walk->budget-- > 0 && values.low < values.high) {
    *level->value = (TwRange){values.low, values.low};
    range = sweep_from(walk, next, expr);
    values.low++;
  }
  *level->value = values;
  return tw_range_join(range, sweep_from(walk, next, expr));
}

/* Whether `expr` moves only one way as `var` grows, as far as its form shows. */
static bool is_monotone(const TwExpr *expr, const TwVar *var) {
  int moving = 0;
  for (int i = 0; i < expr->args.count; i++) {
    if (!is_monotone(expr->args.at[i], var))
      return false;
    moving += tw_expr_uses_var(expr->args.at[i], var);
  }
  TwOp op = expr->op;
  bool keeps_order = tw_op_is(op, TW_OPS_ARITHMETIC | TW_OPS_EXTREME | TW_OPS_LANES) ||
                     op == TW_OP_DIV || op == TW_OP_QUOT;
  return moving == 0 || (moving == 1 && keeps_order && expr->type == TW_INDEX);
}

/* Whether the extremes of `expr` are at the ends of the loop of `level`. */
static bool is_steady(const Walk *walk, const Level *level, const TwExpr *expr) {
  for (const Level *inner = level; inner; inner = next_in_group(walk, inner)) {
    const TwStmt *stmt = inner->scope->stmt;
    if (!is_monotone(expr, inner->scope->var) ||
        (stmt->kind == TW_STMT_LET && !is_monotone(stmt->let.value, level->scope->var)) ||
        (stmt->kind == TW_STMT_FOR && (tw_expr_divides_var(stmt->loop.begin, level->scope->var) ||
                                       tw_expr_divides_var(stmt->loop.end, level->scope->var))))
      return false;
  }
  return true;
}

TwRange tw_position_sweep(TwPosition position, const TwScope *scope, const TwExpr *expr,
                          double *distinct) {
  Walk walk = start_walk(position, scope);
  walk.group = -1;
  for (int i = walk.count - 1; i >= 0; i--) {
    Level *level = &walk.levels[i];
    if (level->scope->var && tw_expr_uses_var(expr, level->scope->var))
      level->group = walk.group;
    bool is_loop = level->scope->stmt->kind == TW_STMT_FOR;
    level->steers = level->steers && is_loop;
    level->is_steady = level->steers && is_steady(&walk, level, expr);
    for (int j = 0; level->group == walk.group && j < level->scope->needs.count; j++) {
      Level *needed = find_needed(&walk, level, j);
      if (needed) {
        needed->group = walk.group;
        needed->steers = needed->steers || is_loop;
      }
    }
  }
  TwRange range = sweep_from(&walk, next_in_group(&walk, NULL), expr);
  if (distinct) {
    double points = 1;
    for (int i = 0; i < walk.count; i++)
      points *= MAX(walk.levels[i].most_trips, 1);
    *distinct = MIN(points, tw_range_count(range));
  }
  end_walk(&walk);
  return range;
}
