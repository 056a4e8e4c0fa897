/* An accumulator is an element, or a dense vector of them, that a reduction loop updates at an
 * index that the loop does not change. It is read before the loop and written after it, even if the
 * loop is empty, so it must be in bounds there and belong to this thread, and no unfinished call
 * may be writing it. */
#include "core/analysis/scoped.h"
#include "core/ir/calls.h"
#include "core/ir/walk.h"
#include "core/passes/backend/backend.h"
#include "core/passes/backend/carries.h"
#include "core/passes/backend/overlap.h"

enum { MOST_ACCUMULATORS = 256 };

typedef struct {
  const TwExpr *element; /* as a load */
  TwOrigin origin;
  int group;
  const TwExpr *held; /* the load that replaces it, or NULL */
} Accumulator;
typedef TW_LIST(Accumulator) Accumulators;

/* What is inside one loop. */
typedef struct {
  TwFacts *facts;
  TwArena *arena;
  GHashTable *bound; /* the variables and buffers that it binds */
  TwStmts stores;
  TwExprs loads;
  bool has_guard;       /* a test, or a loop that is not a reduction */
  bool is_opaque;       /* a call, or a parallel loop */
  bool must_be_started; /* the buffer's elements are known to be at rest only if just stored to */
  Accumulators accumulators;
  int group;      /* the one being written */
  TwStmts starts; /* the stores of constants just before the loop; NULL once taken */
} AccessSurvey;

typedef struct {
  const TwTarget *target;
  GHashTable *allocs; /* buffer to its statement */
  bool is_parallel;
  GHashTable *is_private; /* buffer to whether each thread has its own */
  TwTensors queued;       /* the outputs of calls that only start their work */
} Promoter;

static bool survey_stmt(const TwStmt *stmt, void *data) {
  AccessSurvey *survey = data;
  if (tw_stmt_get_declared(stmt))
    g_hash_table_add(survey->bound, (void *)tw_stmt_get_declared(stmt));
  if (stmt->kind == TW_STMT_STORE)
    tw_append(survey->arena, &survey->stores, stmt);
  survey->has_guard |=
      stmt->kind == TW_STMT_IF || (stmt->kind == TW_STMT_FOR && !stmt->loop.is_reduction);
  survey->is_opaque |= stmt->kind == TW_STMT_CALL || tw_stmt_is_loop(stmt, TW_LOOP_PARALLEL);
  return !survey->is_opaque;
}

static bool survey_expr(const TwExpr *expr, void *data) {
  AccessSurvey *survey = data;
  if (expr->op == TW_OP_LOAD)
    tw_append(survey->arena, &survey->loads, expr);
  survey->is_opaque |= expr->op == TW_OP_EXTERN;
  return expr->type != TW_INDEX || !tw_is_about_indices(expr);
}

static bool is_steady(const AccessSurvey *survey, const TwExpr *expr) {
  for (int i = 0; i < expr->args.count; i++)
    if (!is_steady(survey, expr->args.at[i]))
      return false;
  return expr->op != TW_OP_LOAD &&
         (expr->op != TW_OP_VAR || !g_hash_table_contains(survey->bound, expr->var));
}

static bool is_started(const AccessSurvey *survey, const TwExpr *element) {
  for (int i = 0; i < survey->starts.count; i++)
    if (tw_expr_equal(tw_store_get_target(survey->arena, survey->starts.at[i]), element))
      return true;
  return false;
}

/* What has just been stored to is inside, even where the facts cannot show it, as for p / W < H. */
static bool is_steady_and_inside(TwFacts *facts, const AccessSurvey *survey,
                                 const TwExpr *element) {
  bool is_inside = is_started(survey, element);
  if (survey->must_be_started && !is_inside)
    return false;
  for (int i = 0; i < element->args.count; i++) {
    const TwExpr *first = NULL;
    int span = tw_index_span(element->args.at[i], &first);
    if (!span || !is_steady(survey, first))
      return false;
    if (!is_inside && !(tw_facts_prove_le(facts, tw_int(survey->arena, 0), first) &&
                        tw_facts_prove_le(facts, tw_offset(survey->arena, first, span),
                                          element->tensor->shape.at[i])))
      return false;
  }
  return true;
}

static Accumulator *find_accumulator(Accumulators accumulators, const TwExpr *element) {
  for (int i = 0; i < accumulators.count; i++)
    if (tw_expr_equal(accumulators.at[i].element, element))
      return &accumulators.at[i];
  return NULL;
}

/* Adds the accumulators of one buffer, if all its accesses in the loop are of those. */
static void add_accumulators(TwFacts *facts, AccessSurvey *survey, const TwTensor *buffer) {
  TwArena *arena = survey->arena;
  Accumulators found = survey->accumulators;
  for (int i = 0; i < survey->stores.count; i++) {
    const TwStmt *store = survey->stores.at[i];
    const TwExpr *element =
        store->store.buffer == buffer ? tw_store_get_target(arena, store) : NULL;
    if (element && store->origin.role != TW_ROLE_UPDATE)
      return;
    if (!element || find_accumulator(found, element))
      continue;
    if (found.count == MOST_ACCUMULATORS || !is_steady_and_inside(facts, survey, element))
      return;
    for (int j = survey->accumulators.count; j < found.count; j++)
      if (!tw_elements_are_apart(facts, found.at[j].element, element))
        return;
    tw_append(arena, &found, (Accumulator){.element = element, .origin = store->origin});
  }
  for (int i = 0; i < survey->loads.count; i++)
    if (survey->loads.at[i]->tensor == buffer && !find_accumulator(found, survey->loads.at[i]))
      return;
  survey->accumulators = found;
}

/* Whether each store updates an accumulator, and reads no other. */
static bool are_independent(const AccessSurvey *survey) {
  int own_loads = 0;
  for (int i = 0; i < survey->stores.count; i++) {
    const TwStmt *store = survey->stores.at[i];
    const TwExpr *element = tw_store_get_target(survey->arena, store);
    const TwExpr *value = store->store.value;
    if (element->lanes == 1 || !find_accumulator(survey->accumulators, element) ||
        value->args.count == 0 || !tw_expr_equal(value->args.at[0], element))
      return false;
  }
  for (int i = 0; i < survey->loads.count; i++)
    own_loads += find_accumulator(survey->accumulators, survey->loads.at[i]) != NULL;
  return own_loads == survey->stores.count;
}

/* A tile made for a larger register file is cut into whole columns of vectors where it can be, so
 * that each group loads few operands. Returns the number of groups. */
static int form_groups(AccessSurvey *survey, const TwTarget *target) {
  Accumulators all = survey->accumulators;
  if (all.count <= target->registers - 2 || !are_independent(survey))
    return 1;
  int most = target->registers * 3 / 4;
  int group = 1;
  int size = 0;
  for (int i = 0; i < all.count; i++) {
    if (all.at[i].group)
      continue;
    TwExprs indices = all.at[i].element->args;
    TwInts column = {0};
    for (int j = i; j < all.count; j++) {
      TwExprs other = all.at[j].element->args;
      if (tw_expr_equal(other.at[other.count - 1], indices.at[indices.count - 1]))
        tw_append(survey->arena, &column, j);
    }
    int pieces = (column.count + most - 1) / most;
    int limit = pieces > 1 ? (column.count + pieces - 1) / pieces : most;
    for (int j = 0; j < column.count; j++) {
      if (size >= limit || (j == 0 && size > 0 && size + column.count > most)) {
        group++;
        size = 0;
      }
      all.at[column.at[j]].group = group;
      size++;
    }
  }
  for (int i = 0; i < all.count; i++)
    all.at[i].group--;
  return group;
}

typedef struct {
  const TwTensor *buffer;
  bool has_moving_index;
} IndexSearch;

static void note_indices(IndexSearch *search, const TwTensor *buffer, TwExprs indices) {
  for (int i = 0; buffer == search->buffer && i < indices.count; i++) {
    const TwExpr *first = NULL;
    search->has_moving_index |= !tw_index_span(indices.at[i], &first) || first->op != TW_OP_CONST;
  }
}

static bool search_stmt(const TwStmt *stmt, void *data) {
  IndexSearch *search = data;
  if (stmt->kind == TW_STMT_STORE)
    note_indices(search, stmt->store.buffer, stmt->store.indices);
  search->has_moving_index |= stmt->kind == TW_STMT_CALL;
  return !search->has_moving_index;
}

static bool search_expr(const TwExpr *expr, void *search) {
  if (expr->op == TW_OP_LOAD)
    note_indices(search, expr->tensor, expr->args);
  return true;
}

/* Whether the buffer is as good as registers already. */
static bool has_constant_indices(const Promoter *promoter, const TwTensor *buffer) {
  const TwStmt *alloc = g_hash_table_lookup(promoter->allocs, buffer);
  IndexSearch search = {buffer, !alloc || tw_buffer_get_pool(buffer)};
  tw_stmt_visit(alloc, &(TwVisitor){search_stmt, .enter_expr = search_expr, .data = &search});
  return !search.has_moving_index;
}

static const TwExpr *redirect_load(const TwExpr *expr, void *data) {
  const AccessSurvey *survey = data;
  const Accumulator *found =
      expr->op == TW_OP_LOAD ? find_accumulator(survey->accumulators, expr) : NULL;
  return found ? found->held : NULL;
}

static const TwStmt *redirect_store(const TwStmt *stmt, void *data) {
  const AccessSurvey *survey = data;
  TwArena *arena = survey->arena;
  const Accumulator *found =
      stmt->kind == TW_STMT_STORE
          ? find_accumulator(survey->accumulators, tw_store_get_target(arena, stmt))
          : NULL;
  if ((found && found->group != survey->group) ||
      (stmt->kind == TW_STMT_PREFETCH && survey->group > 0))
    return tw_block(arena, (TwStmts){0});
  return found && found->held ? tw_store_to(arena, stmt->origin, found->held, stmt->store.value)
                              : stmt;
}

/* Gives a buffer to the group's accumulators that are like number `first`. */
static const TwTensor *hold(AccessSurvey *survey, int first) {
  TwArena *arena = survey->arena;
  const TwExpr *model = survey->accumulators.at[first].element;
  TwTensor *buffer = tw_new(arena, TwTensor);
  *buffer = (TwTensor){tw_arena_printf(arena, "%s_acc", model->tensor->name), TW_TENSOR_SCRATCH,
                       .type = model->type};
  int length = 0;
  for (int i = first; i < survey->accumulators.count; i++) {
    Accumulator *each = &survey->accumulators.at[i];
    if (each->group != survey->group || each->element->tensor != model->tensor ||
        each->element->lanes != model->lanes)
      continue;
    const TwExpr *index = tw_int(arena, length);
    if (model->lanes > 1)
      index = tw_ramp(arena, index, tw_int(arena, 1), model->lanes);
    each->held = tw_load(arena, buffer, TW_EXPRS(index));
    length += model->lanes;
  }
  tw_append(arena, &buffer->shape, tw_int(arena, length));
  return buffer;
}

/* The constant that has just been stored to the element, which then need not be; or else a load. */
static const TwExpr *take_start(AccessSurvey *survey, const TwExpr *element) {
  int found = -1;
  for (int i = 0; i < survey->starts.count; i++) {
    const TwStmt *store = survey->starts.at[i];
    if (!store || store->store.buffer != element->tensor)
      continue;
    const TwExpr *stored = tw_store_get_target(survey->arena, store);
    if (found < 0 && tw_expr_equal(stored, element))
      found = i;
    else if (!tw_elements_are_apart(survey->facts, stored, element))
      return element;
  }
  return found < 0 ? element : g_steal_pointer(&survey->starts.at[found])->store.value;
}

static const TwStmt *write_group(const Promoter *promoter, AccessSurvey *survey, const TwStmt *loop,
                                 bool is_alone) {
  TwArena *arena = survey->arena;
  TwTensors buffers = {0};
  TwStmts before = {0};
  TwStmts after = {0};
  const TwTensor *left_alone = NULL;
  for (int i = 0; i < survey->accumulators.count; i++) {
    const Accumulator *each = &survey->accumulators.at[i];
    const TwTensor *buffer = each->element->tensor;
    if (each->group != survey->group || buffer == left_alone)
      continue;
    if (!each->held && is_alone && has_constant_indices(promoter, buffer)) {
      left_alone = buffer;
      continue;
    }
    if (!each->held)
      tw_append(arena, &buffers, hold(survey, i));
    const TwExpr *start = take_start(survey, each->element);
    tw_append(arena, &before, tw_store_to(arena, each->origin, each->held, start));
    tw_append(arena, &after, tw_store_to(arena, each->origin, each->element, each->held));
  }
  TwRewriter rewriter = {arena, .after_stmt = redirect_store, .before_expr = redirect_load,
                         .data = survey};
  tw_append(arena, &before, tw_stmt_rewrite(loop, &rewriter));
  const TwStmt *result = tw_sequence(arena, tw_block(arena, before), tw_block(arena, after));
  TwOrigin origin = loop->origin;
  origin.loop = NULL;
  for (int i = buffers.count - 1; i >= 0; i--)
    result = tw_alloc(arena, origin, buffers.at[i], result);
  return result;
}

static bool may_be_in_flight(const Promoter *promoter, const TwTensor *buffer) {
  for (int i = 0; i < promoter->queued.count; i++)
    if (promoter->queued.at[i] == buffer ||
        (buffer->memory && promoter->queued.at[i]->memory == buffer->memory))
      return true;
  return false;
}

/* NULL unless every update in the loop is of an accumulator or of the loop's own buffers. */
static const TwStmt *promote_in_loop(TwFacts *facts, const Promoter *promoter, const TwStmt *loop,
                                     TwStmts starts) {
  if (!tw_stmt_is_loop(loop, TW_LOOP_SERIAL) || !loop->loop.is_reduction)
    return NULL;
  g_autoptr(GHashTable) bound = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) tried = g_hash_table_new(NULL, NULL);
  AccessSurvey survey = {
      .facts = facts, .arena = tw_facts_get_arena(facts), .bound = bound, .starts = starts};
  tw_stmt_visit(loop, &(TwVisitor){survey_stmt, .enter_expr = survey_expr, .data = &survey});
  for (int i = 0; !survey.is_opaque && i < survey.stores.count; i++) {
    const TwTensor *buffer = survey.stores.at[i]->store.buffer;
    if (g_hash_table_contains(bound, buffer) || !g_hash_table_add(tried, (void *)buffer))
      continue;
    bool is_shared = promoter->is_parallel && !g_hash_table_lookup(promoter->is_private, buffer);
    int known = survey.accumulators.count;
    survey.must_be_started = may_be_in_flight(promoter, buffer);
    if (!is_shared || !survey.has_guard)
      add_accumulators(facts, &survey, buffer);
    if (survey.accumulators.count == known && survey.stores.at[i]->origin.role == TW_ROLE_UPDATE)
      return NULL;
  }
  if (survey.accumulators.count == 0)
    return NULL;
  int groups = form_groups(&survey, promoter->target);
  g_assert(groups >= 1 && groups <= survey.accumulators.count);
  TwStmts result = {0};
  for (; survey.group < groups; survey.group++)
    tw_append(survey.arena, &result, write_group(promoter, &survey, loop, groups == 1));
  return tw_block(survey.arena, result);
}

static bool stores_constant(const TwStmt *stmt) {
  if (stmt->kind != TW_STMT_STORE || stmt->origin.role != TW_ROLE_INIT)
    return false;
  const TwExpr *value = stmt->store.value;
  return (value->op == TW_OP_BROADCAST ? value->args.at[0] : value)->op == TW_OP_CONST;
}

/* A loop that runs only in full tiles ends at `select(is_full, end, begin)`. Its accumulators are
 * in bounds only in those. */
static const TwStmt *promote_in_full_tiles(TwFacts *facts, const Promoter *promoter,
                                           const TwStmt *loop) {
  TwArena *arena = tw_facts_get_arena(facts);
  if (loop->kind != TW_STMT_FOR || loop->loop.end->op != TW_OP_SELECT ||
      !tw_expr_equal(loop->loop.end->args.at[2], loop->loop.begin))
    return NULL;
  const TwExpr *is_full = loop->loop.end->args.at[0];
  TwFor range = loop->loop;
  range.end = range.end->args.at[1];
  int depth = tw_facts_depth(facts);
  tw_facts_assume(facts, is_full);
  const TwStmt *promoted = promote_in_loop(
      facts, promoter, tw_for(arena, loop->origin, range, loop->body), (TwStmts){0});
  tw_facts_drop_to(facts, depth);
  TwOrigin origin = loop->origin;
  origin.loop = NULL;
  return promoted ? tw_if(arena, origin, is_full, promoted, NULL) : NULL;
}

static const TwStmt *promote(TwFacts *facts, const TwStmt *stmt, void *data);

static const TwStmt *promote_inside(TwFacts *facts, const TwStmt *stmt, Promoter inner) {
  if (stmt->kind == TW_STMT_ALLOC) {
    g_hash_table_insert(inner.allocs, (void *)stmt->alloc.buffer, (void *)stmt);
    g_hash_table_insert(inner.is_private, (void *)stmt->alloc.buffer,
                        GINT_TO_POINTER(inner.is_parallel));
  }
  inner.is_parallel |= tw_stmt_is_loop(stmt, TW_LOOP_PARALLEL);
  return tw_rewrite_children(facts, stmt, promote, &inner);
}

static const TwStmt *promote(TwFacts *facts, const TwStmt *stmt, void *data) {
  const Promoter *promoter = data;
  TwArena *arena = tw_facts_get_arena(facts);
  TwStmts items = stmt->kind == TW_STMT_BLOCK ? stmt->block : (TwStmts){.at = &stmt, .count = 1};
  items = tw_list_copy(arena, items);
  for (int i = 0, first = 0; i < items.count; i++) {
    const TwStmt *item = items.at[i];
    if (stores_constant(item))
      continue;
    TwStmts starts = {.at = &items.at[first], .count = i - first};
    const TwStmt *promoted = promote_in_loop(facts, promoter, item, starts);
    promoted = promoted ? promoted : promote_in_full_tiles(facts, promoter, item);
    items.at[i] = promoted ? promoted : promote_inside(facts, item, *promoter);
    first = i + 1;
  }
  return tw_block(arena, items);
}

const TwFunc *tw_promote_accumulators(TwArena *arena, const TwFunc *func, const TwTarget *target,
                                      GError **error) {
  g_autoptr(TwFacts) facts = tw_facts_new_for_func(arena, func);
  g_autoptr(GHashTable) allocs = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) is_private = g_hash_table_new(NULL, NULL);
  Promoter promoter = {target, allocs, false, .is_private = is_private};
  TwStmts calls = tw_stmt_list(arena, func->body, TW_STMT_CALL);
  for (int i = 0; i < calls.count; i++)
    if (tw_stmt_drives_device(calls.at[i]))
      tw_tensors_add(arena, &promoter.queued, tw_call_get_output(&calls.at[i]->call)->buffer);
  const TwStmt *body = promote(facts, func->body, &promoter);
  return tw_func_with_body(arena, func, tw_carry_values(facts, func->kernel, body));
}
