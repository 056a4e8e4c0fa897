/* A fused loop divides by a size, and a split into parts multiplies by one. Neither is affine,
 * so these rewrites undo them, from the inside out. Each checks its own conditions, and none
 * trusts the schedule.
 *
 *   unfuse        for f < A * B: S(f / B, f % B)      to  for a < A: for b < B: S(a, b)
 *   join          for o: for i < min(s, n - s * o):   to  for w < n: S(w)
 *                   S(s * o + i)
 *   join_shifted  the same for overlapping tiles      to  for w < n: for again < 2: S(w)
 *
 * A buffer of a tile, of which iteration i touches only slice i, becomes one of that iteration.
 * So a fused loop that was then split is first joined, and then unfused. Where a rewrite changes
 * the order of iterations it marks the new loop parallel, which makes the proof show that the
 * order does not matter. */
#include "core/proof/restate.h"

#include "core/ir/walk.h"
#include "core/proof/affine.h"
#include "core/proof/canonical.h"
#include "core/proof/open-calls.h"
#include "core/proof/privatize.h"
#include "core/proof/unknowns.h"

enum { OPERATIONS_PER_QUESTION = 100000 };

typedef struct {
  TwArena *arena;
  isl_ctx *ctx;
  const TwFunc *func;
  TwExprs tests; /* of the IFs around */
} Restater;

static const TwStmt *restate(Restater *restater, const TwStmt *stmt);

/* Loop variables may have any values. */
static isl_set *start_question(const Restater *restater, TwAffine *affine) {
  isl_ctx_reset_error(restater->ctx);
  isl_ctx_reset_operations(restater->ctx);
  *affine = (TwAffine){.ctx = restater->ctx, restater->arena, restater->func->kernel->sizes};
  isl_set *where = tw_affine_start(affine, restater->func->assumptions);
  for (int i = 0; i < restater->tests.count; i++)
    where = tw_affine_narrow(affine, where, restater->tests.at[i], true);
  return where;
}

static bool is_at_most(const Restater *restater, const TwExpr *a, const TwExpr *b) {
  TwAffine affine;
  isl_set *where = start_question(restater, &affine);
  return tw_set_is_empty(
      tw_affine_narrow(&affine, where, tw_binary(restater->arena, TW_OP_GT, a, b), true));
}

static bool is_never_negative(const Restater *restater, const TwExpr *expr) {
  if (expr->op == TW_OP_MUL)
    return is_never_negative(restater, expr->args.at[0]) &&
           is_never_negative(restater, expr->args.at[1]);
  return is_at_most(restater, tw_int(restater->arena, 0), expr);
}

typedef struct {
  TwArena *arena;
  const TwVar *var;
  const TwExpr *dividend; /* the first that has it, of a division by more than a constant */
  bool feeds_product;
  bool is_used;
  TwExprs divisors; /* of the variable by itself */
} Uses;

static bool is_division(const TwExpr *expr) {
  return expr->type == TW_INDEX && (expr->op == TW_OP_DIV || expr->op == TW_OP_MOD);
}

static bool is_var(const TwExpr *expr, const TwVar *var) {
  return expr->op == TW_OP_VAR && expr->var == var;
}

static const TwExpr *note_use(const TwExpr *expr, void *data) {
  Uses *uses = data;
  const TwExpr *const *args = expr->args.at;
  uses->is_used |= is_var(expr, uses->var);
  if (is_division(expr) && is_var(args[0], uses->var))
    tw_append(uses->arena, &uses->divisors, args[1]);
  if (is_division(expr) && args[1]->op != TW_OP_CONST && !uses->dividend &&
      tw_expr_uses_var(args[0], uses->var))
    uses->dividend = args[0];
  if (expr->type == TW_INDEX && expr->op == TW_OP_MUL && args[0]->op != TW_OP_CONST &&
      args[1]->op != TW_OP_CONST)
    uses->feeds_product |= tw_expr_uses_var(expr, uses->var);
  return expr;
}

/* The rewriter, unlike the visitor, looks into claims. */
static Uses find_uses(TwArena *arena, const TwStmt *stmt, const TwVar *var) {
  Uses uses = {.arena = arena, var};
  tw_stmt_rewrite(stmt, &(TwRewriter){arena, .after_expr = note_use, .data = &uses});
  return uses;
}

static bool uses_inner_loop(TwArena *arena, const TwExpr *expr, const TwStmt *loop) {
  TwStmts loops = tw_stmt_list(arena, loop, TW_STMT_FOR);
  for (int i = 0; i < loops.count; i++)
    if (tw_expr_uses_var(expr, loops.at[i]->loop.var))
      return true;
  return tw_expr_needs_data(expr);
}

static const TwStmt *make_loop(TwArena *arena, const TwStmt *like, const TwVar *var,
                               const TwExpr *end, TwLoopMark mark, const TwStmt *body) {
  TwFor loop = {var, tw_int(arena, 0), end, mark, .is_reduction = like->loop.is_reduction};
  return tw_for(arena, like->origin, loop, body);
}

/* The count for which `end` is count * row, or NULL. */
static const TwExpr *count_rows(TwArena *arena, const TwExpr *end, const TwExpr *row) {
  if (end->op != TW_OP_MIN)
    return tw_divide_exactly(arena, end, row);
  const TwExpr *a = count_rows(arena, end->args.at[0], row);
  const TwExpr *b = count_rows(arena, end->args.at[1], row);
  return a && b ? tw_min(arena, a, b) : NULL;
}

typedef struct {
  TwArena *arena;
  const TwVar *fused;
  const TwExpr *row, *outer, *inner;
} Unfusing;

static const TwExpr *unfuse_index(const TwExpr *expr, void *data) {
  const Unfusing *unfusing = data;
  TwArena *arena = unfusing->arena;
  if (is_division(expr) && is_var(expr->args.at[0], unfusing->fused) &&
      tw_same_canonical(arena, expr->args.at[1], unfusing->row))
    return expr->op == TW_OP_DIV ? unfusing->outer : unfusing->inner;
  return is_var(expr, unfusing->fused)
             ? tw_add(arena, tw_mul(arena, unfusing->outer, unfusing->row), unfusing->inner)
             : NULL;
}

/* The same iterations in the same order; or NULL. */
static const TwStmt *unfuse(const Restater *restater, const TwStmt *loop, const TwExpr *row) {
  TwArena *arena = restater->arena;
  const TwExpr *count = count_rows(arena, loop->loop.end, row);
  if (!count || uses_inner_loop(arena, row, loop) ||
      !(is_never_negative(restater, row) || is_never_negative(restater, count)))
    return NULL;
  const TwVar *outer = tw_var_new(arena, loop->loop.var->name, TW_INDEX);
  const TwVar *inner = tw_var_new(arena, loop->loop.var->name, TW_INDEX);
  Unfusing unfusing = {arena, loop->loop.var, row, tw_var(arena, outer), tw_var(arena, inner)};
  const TwStmt *body = tw_stmt_rewrite(
      loop->body, &(TwRewriter){arena, .before_expr = unfuse_index, .data = &unfusing});
  body = make_loop(arena, loop, inner, row, loop->loop.mark, body);
  return make_loop(arena, loop, outer, count, loop->loop.mark, body);
}

static const TwExpr *make_canonical(const TwExpr *expr, void *arena) {
  return expr->type == TW_INDEX ? tw_canonical(arena, expr) : NULL;
}

typedef struct {
  TwArena *arena;
  const TwStmt *inner; /* siblings may repeat it, or have a loop with the same range */
  TwTensors shared;    /* the buffers around those loops */
  bool has_failed;
} Dissolving;

static bool has_loop(TwArena *arena, const TwStmt *stmt, const TwVar *var) {
  TwStmts loops = tw_stmt_list(arena, stmt, TW_STMT_FOR);
  for (int i = 0; i < loops.count; i++)
    if (loops.at[i]->loop.var == var)
      return true;
  return false;
}

/* Takes out the inner loop, which every statement must be in. */
static const TwStmt *dissolve_inner(const TwStmt *stmt, void *data) {
  Dissolving *dissolving = data;
  const TwFor *inner = &dissolving->inner->loop;
  TwArena *arena = dissolving->arena;
  if (stmt->kind == TW_STMT_FOR && tw_expr_equals_int(stmt->loop.begin, 0) &&
      tw_same_canonical(arena, stmt->loop.end, inner->end) &&
      (stmt->loop.var == inner->var || !has_loop(arena, stmt, inner->var))) {
    return tw_stmt_replace(arena, stmt->body, stmt->loop.var, tw_var(arena, inner->var));
  }
  if (stmt->kind == TW_STMT_ALLOC)
    tw_tensors_add(arena, &dissolving->shared, stmt->alloc.buffer);
  else if (stmt->kind == TW_STMT_FOR)
    dissolving->has_failed |= stmt->loop.var == inner->var;
  else
    dissolving->has_failed |= stmt->kind != TW_STMT_BLOCK && stmt->kind != TW_STMT_IF;
  return NULL;
}

/* `body`, of one iteration of `inner`, with that iteration's slice of `buffer` as the first. NULL
 * unless each iteration keeps to a slice of its own, which is inside the buffer. */
static const TwStmt *privatize(const Restater *restater, const TwStmt *body, const TwFor *inner,
                               const TwTensor *buffer) {
  TwArena *arena = restater->arena;
  for (int i = 0; i < buffer->shape.count; i++) {
    const TwStmt *result = tw_privatize_slice(arena, body, buffer, i, tw_var(arena, inner->var));
    if (result && is_at_most(restater, inner->end, buffer->shape.at[i]))
      return result;
  }
  return NULL;
}

static const TwExpr *find_least(const Restater *restater, TwExprs ends) {
  const TwExpr *least = NULL;
  for (int i = 0; i < ends.count; i++) {
    for (int j = 0; j < ends.count && ends.at[i]; j++)
      if (j != i && ends.at[j] && is_at_most(restater, ends.at[j], ends.at[i]))
        ends.at[i] = NULL;
    if (ends.at[i])
      least = least ? tw_min(restater->arena, least, ends.at[i]) : ends.at[i];
  }
  return least;
}

/* For o < count and i < min(stride, n - stride * o), stride * o + i takes each value below
 * min(stride * count, n) once. */
static const TwExpr *find_joined_end(const Restater *restater, const TwStmt *outer,
                                     TwExprs inner_ends, const TwExpr *stride) {
  TwArena *arena = restater->arena;
  TwExprs counts = tw_chain_operands(arena, (TwExprs){0}, outer->loop.end, TW_OP_MIN), ends = {0};
  const TwExpr *start = tw_mul(arena, tw_var(arena, outer->loop.var), stride);
  for (int i = 0; i < counts.count; i++)
    tw_append(arena, &ends, tw_canonical(arena, tw_mul(arena, counts.at[i], stride)));
  for (int i = 0; i < inner_ends.count; i++)
    if (inner_ends.at[i] != stride)
      tw_append(arena, &ends, tw_canonical(arena, tw_add(arena, inner_ends.at[i], start)));
  for (int i = 0; i < ends.count; i++)
    if (uses_inner_loop(arena, ends.at[i], outer))
      return NULL;
  return is_never_negative(restater, stride) || is_never_negative(restater, outer->loop.end)
             ? find_least(restater, ends)
             : NULL;
}

/* The body of `outer` without `inner`, in terms of whole = start + inner; or NULL. */
static const TwStmt *join_body(const Restater *restater, const TwStmt *outer, const TwStmt *inner,
                               const TwExpr *start, const TwVar *whole) {
  TwArena *arena = restater->arena;
  Dissolving dissolving = {arena, inner, .has_failed = false};
  const TwStmt *body = tw_stmt_rewrite(
      outer->body, &(TwRewriter){arena, .before_stmt = dissolve_inner, .data = &dissolving});
  if (dissolving.has_failed || uses_inner_loop(arena, start, outer->body))
    return NULL;
  for (int i = 0; i < dissolving.shared.count; i++)
    if (!(body = privatize(restater, body, &inner->loop, dissolving.shared.at[i])))
      return NULL;
  body = tw_stmt_replace(arena, body, inner->loop.var, tw_sub(arena, tw_var(arena, whole), start));
  body = tw_stmt_rewrite(body, &(TwRewriter){arena, .before_expr = make_canonical, .data = arena});
  return find_uses(arena, body, outer->loop.var).is_used ? NULL : body;
}

/* Unless the halves run in order, one directly inside the other, the joined loop is marked
 * parallel: if its iterations are independent, then any way to interleave them is right. */
static const TwStmt *join(const Restater *restater, const TwStmt *outer, const TwStmt *inner,
                          TwExprs inner_ends, const TwExpr *stride) {
  TwArena *arena = restater->arena;
  const TwVar *whole = tw_var_new(arena, outer->loop.var->name, TW_INDEX);
  const TwStmt *body = join_body(restater, outer, inner,
                                 tw_mul(arena, tw_var(arena, outer->loop.var), stride), whole);
  const TwExpr *end = body ? find_joined_end(restater, outer, inner_ends, stride) : NULL;
  bool is_serial = outer->body == inner && !tw_loop_marks[outer->loop.mark].is_concurrent &&
                   !tw_loop_marks[inner->loop.mark].is_concurrent;
  return end ? make_loop(arena, outer, whole, end, is_serial ? TW_LOOP_SERIAL : TW_LOOP_PARALLEL,
                         body)
             : NULL;
}

/* Whether start + inner takes just the values below `end`. */
static bool covers(const Restater *restater, const TwStmt *outer, const TwStmt *inner,
                   const TwExpr *start, const TwExpr *end) {
  TwArena *arena = restater->arena;
  const TwExpr *zero = tw_int(arena, 0);
  TwAffine affine;
  g_autoptr(isl_set) wanted = start_question(restater, &affine);
  g_autoptr(isl_set) taken = tw_affine_enter_loop(&affine, isl_set_copy(wanted), outer->loop.var,
                                                  zero, tw_canonical(arena, outer->loop.end));
  taken = tw_affine_enter_loop(&affine, taken, inner->loop.var, zero,
                               tw_canonical(arena, inner->loop.end));
  const TwExpr *value = tw_canonical(arena, tw_add(arena, start, tw_var(arena, inner->loop.var)));
  taken = isl_map_range(tw_affine_map(&affine, taken, TW_EXPRS(value)));
  for (int i = 0; i < affine.unknowns.count; i++)
    if (uses_inner_loop(arena, affine.unknowns.at[i], outer))
      return false;
  affine.loops = (TwVars){0};
  wanted = tw_affine_enter_loop(&affine, wanted, outer->loop.var, zero, tw_canonical(arena, end));
  return !uses_inner_loop(arena, end, outer) && isl_set_is_equal(taken, wanted) == isl_bool_true;
}

/* Shifted tiles overlap. If independent iterations are right when each runs twice, then they are
 * however often they run. */
static const TwStmt *join_shifted(const Restater *restater, const TwStmt *outer,
                                  const TwStmt *inner, const TwExpr *index) {
  TwArena *arena = restater->arena;
  const TwExpr *start = tw_canonical(arena, tw_sub(arena, index, tw_var(arena, inner->loop.var)));
  const TwVar *whole = tw_var_new(arena, outer->loop.var->name, TW_INDEX);
  const TwStmt *body = join_body(restater, outer, inner, start, whole);
  if (!body || !covers(restater, outer, inner, start, outer->loop.tiled_extent))
    return NULL;
  body = make_loop(arena, outer, tw_var_new(arena, "again", TW_INDEX), tw_int(arena, 2),
                   outer->loop.mark, body);
  return make_loop(arena, outer, whole, outer->loop.tiled_extent, TW_LOOP_PARALLEL, body);
}

/* The iterations of a reduction are not independent, so its halves must be adjacent. */
static const TwStmt *join_any(const Restater *restater, const TwStmt *outer,
                              const TwExpr *dividend) {
  TwStmts loops = tw_stmt_list(restater->arena, outer->body, TW_STMT_FOR);
  for (int i = 0; i < loops.count; i++) {
    if (outer->loop.is_reduction && loops.at[i] != outer->body)
      continue;
    const TwStmt *joined = outer->loop.tiled_extent && dividend
                               ? join_shifted(restater, outer, loops.at[i], dividend)
                               : NULL;
    TwExprs ends =
        tw_chain_operands(restater->arena, (TwExprs){0}, loops.at[i]->loop.end, TW_OP_MIN);
    for (int j = 0; !joined && j < ends.count; j++)
      joined = join(restater, outer, loops.at[i], ends, ends.at[j]);
    if (joined)
      return joined;
  }
  return NULL;
}

/* What only the canvas and the passes read would count as a use. The extent under shifted tiles
 * stays, as a guess to check. */
static const TwStmt *drop_hints(const TwStmt *stmt, void *arena) {
  if (stmt->kind != TW_STMT_FOR)
    return stmt;
  TwFor loop = {stmt->loop.var, stmt->loop.begin, stmt->loop.end, stmt->loop.mark,
                .is_reduction = stmt->loop.is_reduction};
  loop.tiled_extent = stmt->loop.tail == TW_TAIL_SHIFT ? stmt->loop.tiled_extent : NULL;
  return tw_for(arena, stmt->origin, loop, stmt->body);
}

static const TwStmt *restate_loop(const TwStmt *stmt, void *data) {
  Restater *restater = data;
  if (stmt->kind != TW_STMT_FOR || !tw_expr_equals_int(stmt->loop.begin, 0))
    return stmt;
  Uses uses = find_uses(restater->arena, stmt->body, stmt->loop.var);
  const TwStmt *result = NULL;
  for (int i = 0; uses.dividend && !result && i < uses.divisors.count; i++)
    result = unfuse(restater, stmt, uses.divisors.at[i]);
  if (!result && (uses.dividend || uses.feeds_product))
    result = join_any(restater, stmt, uses.dividend);
  return result ? restate(restater, result) : stmt;
}

typedef struct {
  const TwExpr *old, *new;
} Swap;

static const TwExpr *swap_expr(const TwExpr *expr, void *data) {
  const Swap *swap = data;
  return tw_expr_equal(expr, swap->old) ? swap->new : NULL;
}

/* A max(x, c) in `part` for which the loop is empty where it is the constant c; or NULL. */
static const TwExpr *find_clamp(TwArena *arena, const TwExpr *end, const TwExpr *part) {
  int64_t value;
  if (part->op == TW_OP_MAX && part->args.at[1]->op == TW_OP_CONST) {
    TwRewriter swapper = {arena, .before_expr = swap_expr, .data = &(Swap){part, part->args.at[1]}};
    if (tw_expr_is_int(tw_canonical(arena, tw_expr_rewrite(end, &swapper)), &value) && value <= 0)
      return part;
  }
  const TwExpr *clamp = NULL;
  for (int i = 0; !clamp && i < part->args.count; i++)
    clamp = find_clamp(arena, end, part->args.at[i]);
  return clamp;
}

/* The end of a fused loop may say max(x, 0) where its body says x. A test makes them agree. */
static const TwStmt *enter_stmt(const TwStmt *stmt, void *data) {
  Restater inner = *(Restater *)data;
  TwArena *arena = inner.arena;
  if (stmt->kind == TW_STMT_IF && !stmt->branch.otherwise) {
    tw_append(arena, &inner.tests, stmt->branch.test);
    return tw_stmt_with_body(arena, stmt, restate(&inner, stmt->body));
  }
  const TwExpr *clamp = stmt->kind == TW_STMT_FOR && tw_expr_equals_int(stmt->loop.begin, 0)
                            ? find_clamp(arena, stmt->loop.end, stmt->loop.end)
                            : NULL;
  if (!clamp || !find_uses(arena, stmt->body, stmt->loop.var).dividend)
    return NULL;
  TwRewriter swapper = {arena, .before_expr = swap_expr, .data = &(Swap){clamp, clamp->args.at[0]}};
  const TwExpr *test = tw_binary(arena, TW_OP_GT, clamp->args.at[0], clamp->args.at[1]);
  return restate(&inner, tw_if(arena, stmt->origin, test, tw_stmt_rewrite(stmt, &swapper), NULL));
}

static const TwStmt *restate(Restater *restater, const TwStmt *stmt) {
  return tw_stmt_rewrite(
      stmt, &(TwRewriter){restater->arena, enter_stmt, restate_loop, .data = restater});
}

const TwFunc *tw_restate_loops(TwArena *arena, const TwFunc *func) {
  g_autoptr(isl_ctx) ctx = tw_isl_ctx_new(OPERATIONS_PER_QUESTION);
  const TwStmt *plain = tw_stmt_rewrite(
      tw_open_calls(arena, func), &(TwRewriter){arena, .after_stmt = drop_hints, .data = arena});
  const TwStmt *body = restate(&(Restater){arena, ctx, .func = func}, plain);
  return body == plain ? func : tw_func_with_body(arena, func, body);
}
