#include "core/device/lives.h"

#include "core/ir/walk.h"

/* A statement, from its own time to that of the last one inside it. */
typedef struct {
  const TwStmt *stmt;
  int first;
  int last;
} Period;

typedef struct {
  int life; /* its index */
  int loop_depth;
  const Period *latest; /* the one that ends last, of those in which it is used */
} Biography;

typedef struct {
  TwArena *arena;
  TwUseLength length;
  TwLives lives;
  GHashTable *open; /* from a buffer to its Biography */
  GPtrArray *around;
  GPtrArray *loops;
  int clock;
  int parallel_depth;
} LifeSurvey;

static const Period *find_period(LifeSurvey *survey, const Biography *biography) {
  if ((int)survey->loops->len > biography->loop_depth)
    return survey->loops->pdata[biography->loop_depth];
  if (survey->length == TW_USE_THROUGHOUT)
    return survey->around->pdata[survey->around->len - 1];
  return tw_clone(survey->arena, Period, (&(Period){NULL, survey->clock, survey->clock}));
}

static TwLife *use(LifeSurvey *survey, const TwTensor *buffer) {
  Biography *biography = g_hash_table_lookup(survey->open, buffer);
  if (!biography)
    return NULL;
  TwLife *life = &survey->lives.at[biography->life];
  const Period *period = find_period(survey, biography);
  if (!biography->latest) {
    life->first = period->first;
    for (guint i = 0; i < survey->loops->len; i++)
      tw_append(survey->arena, &life->loops, ((const Period *)survey->loops->pdata[i])->stmt);
  }
  if (!biography->latest || biography->latest->last < period->first)
    biography->latest = period;
  return life;
}

static bool enter_expr(const TwExpr *expr, void *survey) {
  if (expr->op == TW_OP_LOAD || expr->op == TW_OP_ADDRESS)
    use(survey, expr->tensor);
  return true;
}

static bool enter_stmt(const TwStmt *stmt, void *data) {
  LifeSurvey *survey = data;
  Period *period = tw_clone(survey->arena, Period, (&(Period){stmt, ++survey->clock, G_MAXINT}));
  g_ptr_array_add(survey->around, period);
  survey->parallel_depth += tw_stmt_is_loop(stmt, TW_LOOP_PARALLEL);
  if (stmt->kind == TW_STMT_FOR)
    g_ptr_array_add(survey->loops, period);
  if (stmt->kind == TW_STMT_STORE || stmt->kind == TW_STMT_PREFETCH)
    use(survey, stmt->store.buffer);
  for (int i = 0; stmt->kind == TW_STMT_CALL && i < stmt->call.operands.count; i++) {
    TwLife *life = use(survey, stmt->call.operands.at[i].buffer);
    if (life && stmt->call.impl && stmt->call.impl->queue)
      life->is_queued = true;
  }
  if (stmt->kind != TW_STMT_ALLOC)
    return true;
  Biography biography = {survey->lives.count, .loop_depth = (int)survey->loops->len};
  g_hash_table_insert(survey->open, (void *)stmt->alloc.buffer,
                      tw_clone(survey->arena, Biography, &biography));
  tw_append(survey->arena, &survey->lives,
            (TwLife){stmt, survey->clock, .is_private = survey->parallel_depth > 0});
  return true;
}

static void leave_stmt(const TwStmt *stmt, void *data) {
  LifeSurvey *survey = data;
  Period *period = g_ptr_array_steal_index(survey->around, survey->around->len - 1);
  period->last = survey->clock;
  survey->parallel_depth -= tw_stmt_is_loop(stmt, TW_LOOP_PARALLEL);
  if (stmt->kind == TW_STMT_FOR)
    g_ptr_array_steal_index(survey->loops, survey->loops->len - 1);
  if (stmt->kind != TW_STMT_ALLOC)
    return;
  const Biography *biography = g_hash_table_lookup(survey->open, stmt->alloc.buffer);
  TwLife *life = &survey->lives.at[biography->life];
  life->last = biography->latest ? biography->latest->last : life->first;
  life->end = survey->clock;
  g_hash_table_remove(survey->open, stmt->alloc.buffer);
}

TwLives tw_list_lives(TwArena *arena, const TwStmt *body, TwUseLength length) {
  g_autoptr(GHashTable) open = g_hash_table_new(NULL, NULL);
  g_autoptr(GPtrArray) around = g_ptr_array_new();
  g_autoptr(GPtrArray) loops = g_ptr_array_new();
  LifeSurvey survey = {arena, length, .open = open, .around = around, .loops = loops};
  tw_stmt_visit(body, &(TwVisitor){enter_stmt, leave_stmt, enter_expr, .data = &survey});
  g_assert(g_hash_table_size(open) == 0); /* every life has ended */
  return survey.lives;
}
