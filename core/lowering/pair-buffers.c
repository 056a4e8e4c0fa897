/* The values go beside the positions, with their shape and for as long. But only a reduction's own
 * updates need them, unless it is merged or copied. They then last for one run of those updates,
 * and have room for just the elements of that run:
 *
 *   for o:  { for i < 8: at[8 * o + i] = 0;  for k: for i < 8: at[8 * o + i] = argmax(…) }
 *
 * needs 8 values inside o, whose origin is 8 * o. */
#include "core/lowering/pair-buffers.h"

#include "core/analysis/linear.h"
#include "core/ir/reducer.h"
#include "core/ir/walk.h"

typedef struct {
  const TwTensor *buffer;
  const TwPairKind *kind;
  const TwStmt *allocation; /* NULL for an output */
  TW_LIST(TwStmts) stores;  /* each after the statements around it */
  bool is_handed_on;        /* its values are read for another buffer, or come from one */
} Usage;

typedef struct {
  TwArena *arena;
  GHashTable *kinds; /* by tensor */
  TW_LIST(Usage *) usages;
  TwStmts around;
} PairSurvey;

static const TwPairKind *find_kind(TwArena *arena, const TwStage *stage) {
  g_assert(stage->value->op == TW_OP_CANDIDATE);
  TwAxis axis = stage->reduction_axes.at[0];
  TwType type = stage->value->args.at[0]->type;
  const TwExpr *position = stage->value->args.at[1];
  bool is_plain = position->op == TW_OP_VAR && position->var == axis.var;
  /* No float that is a term is a NaN. And if the axis starts at 0, the worst integer at position 0
   * is no better than the term that is there. */
  TwPairKind kind = {stage->reducer, type,
                     .needs_flag = !tw_type_is_float(type) && (axis.low || !is_plain)};
  return tw_clone(arena, TwPairKind, &kind);
}

/* NULL unless it holds pairs. */
static Usage *find_usage(PairSurvey *survey, const TwTensor *buffer) {
  const TwPairKind *kind = g_hash_table_lookup(survey->kinds, tw_tensor_held(buffer));
  for (int i = 0; kind && i < survey->usages.count; i++)
    if (survey->usages.at[i]->buffer == buffer)
      return survey->usages.at[i];
  if (!kind)
    return NULL;
  Usage *usage = tw_clone(survey->arena, Usage, (&(Usage){buffer, .kind = kind}));
  tw_append(survey->arena, &survey->usages, usage);
  return usage;
}

static void note_sources(PairSurvey *survey, const TwExpr *pair) {
  if (pair->op == TW_OP_LOAD)
    find_usage(survey, pair->tensor)->is_handed_on = true;
  for (int i = 1; pair->op == TW_OP_SELECT && i < pair->args.count; i++)
    note_sources(survey, pair->args.at[i]);
}

static bool enter_stmt(const TwStmt *stmt, void *data) {
  PairSurvey *survey = data;
  tw_append(survey->arena, &survey->around, stmt);
  Usage *usage = NULL;
  if (stmt->kind == TW_STMT_ALLOC && (usage = find_usage(survey, stmt->alloc.buffer)))
    usage->allocation = stmt;
  if (stmt->kind != TW_STMT_STORE || !(usage = find_usage(survey, stmt->store.buffer)))
    return true;
  TwRole role = stmt->origin.role;
  tw_append(survey->arena, &usage->stores, survey->around);
  usage->is_handed_on |= role != TW_ROLE_INIT && role != TW_ROLE_UPDATE;
  note_sources(survey, role == TW_ROLE_UPDATE ? stmt->store.value->args.at[1] : stmt->store.value);
  return true;
}

static void leave_stmt(const TwStmt *stmt, void *survey) {
  ((PairSurvey *)survey)->around.count--;
}

static const TwStmt *get_store(TwStmts path) {
  return path.at[path.count - 1];
}

/* The depth of the innermost statement around all the stores, if it holds whole runs; or -1. */
static int find_run(const Usage *usage) {
  if (usage->is_handed_on || usage->stores.count < 2)
    return -1;
  TwStmts first = usage->stores.at[0];
  int shared = first.count;
  for (int i = 1; i < usage->stores.count; i++)
    for (int j = 0; j < shared; j++)
      if (usage->stores.at[i].at[j] != first.at[j])
        shared = j;
  for (int i = 0; i < usage->stores.count; i++) {
    TwExprs point = get_store(usage->stores.at[i])->store.claim->point;
    for (int j = 0; j < shared; j++)
      if (first.at[j]->kind == TW_STMT_FOR && first.at[j]->loop.is_reduction &&
          tw_exprs_use_var(point, first.at[j]->loop.var))
        return -1;
  }
  return shared - 1;
}

/* The least that an index of the store is inside `depth`, and in `*count` how many values it has
 * there; NULL if that is no constant. */
static const TwExpr *find_origin(TwArena *arena, TwStmts path, int depth, int dimension,
                                 int64_t *count) {
  const TwExpr *index = get_store(path)->store.indices.at[dimension];
  *count = 1;
  for (int i = path.count - 1; i >= depth; i--) {
    const TwStmt *stmt = path.at[i];
    int64_t step = 0;
    if (stmt->kind == TW_STMT_LET && tw_expr_uses_var(index, stmt->let.var))
      return NULL;
    if (stmt->kind != TW_STMT_FOR || !tw_expr_uses_var(index, stmt->loop.var))
      continue;
    if (!tw_linear_isolate(arena, index, stmt->loop.var, &step, &index) || step != *count ||
        stmt->loop.bound == 0 || !tw_expr_equals_int(stmt->loop.begin, 0))
      return NULL;
    *count *= stmt->loop.bound;
  }
  return index;
}

/* Narrows a dimension of `shape` to a run, where all stores agree on its origin. */
static const TwExpr *fit_to_run(TwArena *arena, const Usage *usage, int depth, int dimension,
                                TwExprs shape) {
  const TwExpr *origin = NULL;
  int64_t most = 1;
  for (int i = 0; i < usage->stores.count; i++) {
    int64_t count = 0, gap = 0;
    const TwExpr *own = find_origin(arena, usage->stores.at[i], depth, dimension, &count);
    if (!own || (origin && (!tw_linear_difference(arena, own, origin, &gap) || gap != 0)))
      return tw_int(arena, 0);
    origin = own;
    most = MAX(most, count);
  }
  shape.at[dimension] = tw_int(arena, most);
  return origin;
}

static const TwTensor *make_part(TwArena *arena, const Usage *usage, const char *suffix,
                                 TwExprs shape) {
  TwTensor part = {tw_arena_printf(arena, "%s_%s", usage->buffer->name, suffix), TW_TENSOR_SCRATCH,
                   usage->kind->type, .shape = shape};
  return tw_clone(arena, TwTensor, &part);
}

static TwPairBuffer plan_buffer(TwArena *arena, const TwFunc *nest, const Usage *usage) {
  const TwTensor *buffer = usage->buffer;
  int depth = find_run(usage);
  TwPairBuffer plan = {buffer, usage->kind,
                       .scope = depth >= 0          ? usage->stores.at[0].at[depth]
                                : usage->allocation ? usage->allocation->body
                                                    : nest->body};
  TwExprs shape = tw_list_copy(arena, buffer->shape);
  for (int i = 0; i < shape.count; i++)
    tw_append(arena, &plan.origins,
              depth < 0 ? tw_int(arena, 0) : fit_to_run(arena, usage, depth, i, shape));
  plan.values = make_part(arena, usage, "best", shape);
  plan.flags = usage->kind->needs_flag ? make_part(arena, usage, "found", shape) : NULL;
  return plan;
}

TwPairBuffers tw_plan_pair_buffers(TwArena *arena, const TwFunc *nest) {
  g_autoptr(GHashTable) kinds = g_hash_table_new(NULL, NULL);
  TwStages stages = nest->kernel->stages;
  for (int i = 0; i < stages.count; i++)
    if (tw_reducer_takes_pairs(stages.at[i]->reducer))
      g_hash_table_insert(kinds, (void *)stages.at[i]->tensor,
                          (void *)find_kind(arena, stages.at[i]));
  TwPairBuffers buffers = {0};
  if (g_hash_table_size(kinds) == 0)
    return buffers;
  for (int i = 0; i < nest->factorings.count; i++)
    g_hash_table_insert(kinds, (void *)nest->factorings.at[i].partial->tensor,
                        g_hash_table_lookup(kinds, nest->factorings.at[i].whole->tensor));
  PairSurvey survey = {arena, .kinds = kinds};
  tw_stmt_visit(nest->body, &(TwVisitor){enter_stmt, leave_stmt, .data = &survey});
  for (int i = 0; i < survey.usages.count; i++)
    tw_append(arena, &buffers, plan_buffer(arena, nest, survey.usages.at[i]));
  return buffers;
}
