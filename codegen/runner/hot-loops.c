#include "codegen/runner/hot-loops.h"

#include "core/insight/scope.h"
#include "core/intrinsics/description.h"
#include "core/ir/walk.h"

/* A loop's heading is shown with a stage's lines unless more than this lie between them. */
enum { MOST_LINES_TO_HEADING = 10, USUAL_LANES = 8 };
/* So that initialization is a stage's main work only if it has no other. */
static const double SETTING_UP = 1e-3;

typedef struct {
  TwArena *arena;
  TwPosition start;
  GHashTable *scopes; /* from a passage to the scope that it is in */
  GHashTable *runs;   /* from a scope to how often it runs, a double */
} HotLoopCounter;

/* Bounds and tests use only indices, so the many lets that hold data open no scope. */
static const TwScope *find_scope(HotLoopCounter *counter, const TwPassage *passage) {
  const TwPassage *outer = passage->outer;
  void *known;
  if (!outer || g_hash_table_lookup_extended(counter->scopes, passage, NULL, &known))
    return outer ? known : NULL;
  const TwScope *scope = find_scope(counter, outer);
  const TwStmt *stmt = outer->stmt;
  /* An `otherwise` is entered by the test and then by itself. */
  bool is_repeat = outer->is_else && stmt == passage->stmt;
  const TwVar *let = stmt->kind == TW_STMT_LET ? stmt->let.var : NULL;
  if (!is_repeat && (!let || ((let->type == TW_INDEX || let->type == TW_BOOL) && let->lanes == 1)))
    scope = tw_scope_enter(counter->arena, scope, stmt, passage->is_else);
  g_hash_table_insert(counter->scopes, (void *)passage, (void *)scope);
  return scope;
}

static double count_runs(HotLoopCounter *counter, const TwScope *scope) {
  while (scope && scope->stmt->kind == TW_STMT_LET)
    scope = scope->outer;
  if (!g_hash_table_contains(counter->runs, scope)) {
    double runs = tw_position_count_runs(counter->start, scope);
    g_hash_table_insert(counter->runs, (void *)scope, tw_clone(counter->arena, double, &runs));
  }
  return *(const double *)g_hash_table_lookup(counter->runs, scope);
}

static double count_points_of_call(HotLoopCounter *counter, const TwScope *scope,
                                   const TwCall *call) {
  const TwStage *stage = tw_intrinsic_get_stage(call->intrinsic);
  TwVarRanges vars = tw_position_go_to(counter->arena, counter->start, scope, 0).vars;
  double points = 1;
  int count = call->mode == TW_CALL_INIT ? stage->axes.count : tw_stage_count_axes(stage);
  for (int i = 0; i < count; i++) {
    const TwExpr *extent = tw_expr_substitute(counter->arena, tw_stage_get_axis(stage, i).extent,
                                              call->intrinsic->description->sizes, call->sizes);
    int64_t least = tw_expr_get_range(extent, vars).low;
    points *= (double)MAX(least, 1);
  }
  return points;
}

static double count_instructions(const TwExpr *expr) {
  if (expr->type == TW_INDEX || expr->args.count == 0)
    return 0;
  double count = tw_op_is(expr->op, TW_OPS_APPROXIMATE) ? 20 : 1;
  for (int i = 0; i < expr->args.count; i++)
    count += count_instructions(expr->args.at[i]);
  return count;
}

static const TwPassage *find_loop_around(const TwPassage *passage) {
  for (const TwPassage *at = passage; at; at = at->outer)
    if (at->stmt->kind == TW_STMT_FOR)
      return at;
  return passage;
}

static TwLoopWork *find_work(TwArena *arena, TwHeat *heat, const TwPassage *passage) {
  TwLoopWork work = {find_loop_around(passage), passage->stmt->origin.stage, .elements = 0};
  for (int i = heat->works.count - 1; i >= 0; i--)
    if (heat->works.at[i].loop == work.loop && g_str_equal(heat->works.at[i].stage, work.stage))
      return &heat->works.at[i];
  tw_append(arena, &heat->works, work);
  return &heat->works.at[heat->works.count - 1];
}

static void add_work(HotLoopCounter *counter, TwLoopWork *work, const TwPassage *passage) {
  const TwStmt *stmt = passage->stmt;
  const TwScope *scope = find_scope(counter, passage);
  double runs = count_runs(counter, scope);
  bool sets_up = stmt->origin.role == TW_ROLE_INIT || stmt->origin.role == TW_ROLE_FILL;
  if (stmt->kind == TW_STMT_LET) {
    work->effort += runs * count_instructions(stmt->let.value);
  } else if (stmt->kind == TW_STMT_STORE) {
    work->elements += runs * stmt->store.value->lanes * (sets_up ? SETTING_UP : 1);
    work->effort += runs * (1 + count_instructions(stmt->store.value));
  } else {
    sets_up |= stmt->call.mode == TW_CALL_INIT;
    double points =
        runs * count_points_of_call(counter, scope, &stmt->call) * (sets_up ? SETTING_UP : 1);
    work->elements += points;
    work->effort += 3 * points / USUAL_LANES;
    work->calls = true;
  }
}

TwHeat tw_measure_heat(TwArena *arena, const TwCode *code, TwBindings sizes) {
  g_autoptr(TwArena) scratch = tw_arena_new();
  g_autoptr(GHashTable) scopes = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) runs = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
  HotLoopCounter counter = {scratch, tw_position_start(scratch, sizes), scopes, runs};
  TwHeat heat = {.code = code};
  for (int line = 0; line < code->passages.count; line++) {
    const TwPassage *passage = code->passages.at[line];
    if (!code->origins.at[line].stage || !g_hash_table_add(seen, (void *)passage))
      continue;
    TwStmtKind kind = passage->stmt->kind;
    if (!passage->is_else && (kind == TW_STMT_STORE || kind == TW_STMT_CALL || kind == TW_STMT_LET))
      add_work(&counter, find_work(arena, &heat, passage), passage);
  }
  return heat;
}

static const TwPassage *find_copy(const TwLoopWork *work, const char *stage, const char *loop) {
  for (const TwPassage *at = work->loop; loop && at; at = at->outer)
    if (at->stmt->kind == TW_STMT_FOR && g_strcmp0(at->stmt->origin.stage, stage) == 0 &&
        g_strcmp0(at->stmt->origin.loop, loop) == 0)
      return at;
  return NULL;
}

static const TwLoopWork *find_main_work(const TwHeat *heat, const char *stage) {
  const TwLoopWork *best = NULL;
  for (int i = 0; i < heat->works.count; i++) {
    const TwLoopWork *work = &heat->works.at[i];
    if (g_str_equal(work->stage, stage) && (!best || work->elements > best->elements))
      best = work;
  }
  return best;
}

/* A loop that is vectorized or unrolled has no copy in the main work, though it may in a tail. */
const TwLoopWork *tw_heat_find_work(const TwHeat *heat, const char *stage, const char *loop) {
  const TwLoopWork *best = stage ? find_main_work(heat, stage) : NULL;
  if (stage && (!best || !find_copy(best, stage, loop)))
    return best;
  for (int i = 0; i < heat->works.count; i++) {
    const TwLoopWork *work = &heat->works.at[i];
    if ((!stage || find_copy(work, stage, loop)) && (!best || work->effort > best->effort))
      best = work;
  }
  return best;
}

static int find_first_line(const TwCode *code, const TwPassage *passage) {
  for (int line = 0; passage && line < code->passages.count; line++)
    if (code->passages.at[line] == passage)
      return line;
  return -1;
}

int tw_heat_find_heading(const TwHeat *heat, const TwLoopWork *work, const char *stage,
                         const char *loop) {
  return find_first_line(heat->code, find_copy(work, stage, loop));
}

TwInts tw_heat_list_lines(TwArena *arena, const TwHeat *heat, const TwLoopWork *work) {
  const TwCode *code = heat->code;
  int heading = find_first_line(code, work->loop);
  TwInts lines = {0};
  for (int line = 0; line < code->passages.count; line++) {
    const TwPassage *passage = code->passages.at[line];
    if (g_strcmp0(code->origins.at[line].stage, work->stage) != 0 ||
        find_loop_around(passage) != work->loop)
      continue;
    if (lines.count == 0 && heading < line && line - heading <= MOST_LINES_TO_HEADING)
      tw_append(arena, &lines, heading);
    tw_append(arena, &lines, line);
  }
  return lines;
}
