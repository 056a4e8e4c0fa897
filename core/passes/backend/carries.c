/* A load of what the iteration before has just stored waits for that store, which doubles the time
 * of a running sum. So the value is also kept in a buffer with constant offsets, which a C compiler
 * holds in a register:
 *
 *                                          carry = S[0]
 *   for 1 <= i < n:                        for 1 <= i < n:
 *     S[i] = A[i] + S[i - 1]                 carry = A[i] + carry
 *                                            S[i] = carry
 *
 * Memory is still written, so any load that is not replaced stays right. */
#include "core/passes/backend/carries.h"

#include "core/analysis/scoped.h"
#include "core/analysis/simplify.h"
#include "core/ir/walk.h"
#include "core/passes/backend/overlap.h"
#include "core/passes/backend/vector-access.h"

enum { MOST_CARRIES = 16, MOST_STORES = 256 };

typedef struct {
  int store;              /* its number in the body */
  const TwExpr *previous; /* the load of what it stored in the iteration before */
  const TwExpr *held;
} Carry;

typedef struct {
  TwFacts *facts;
  TwArena *arena;
  const TwFor *loop;
  TwStmts stores; /* of the body, in order */
  TW_LIST(Carry) carries;
  int next; /* the number of the store that is being rewritten */
} Carrier;

static bool check_straight(const TwStmt *stmt, void *data) {
  bool *is_plain = data;
  *is_plain &= tw_stmt_is_straight(stmt) && stmt->kind != TW_STMT_LET;
  return *is_plain;
}

static bool check_no_call(const TwExpr *expr, void *data) {
  bool *is_plain = data;
  *is_plain &= expr->op != TW_OP_EXTERN;
  return *is_plain;
}

/* The element, or dense vector, that an access has at another iteration; NULL for any other. */
static const TwExpr *move_access(const Carrier *carrier, const TwExpr *access,
                                 const TwExpr *iteration) {
  TwArena *arena = carrier->arena;
  TwExprs indices = tw_list_copy(arena, access->args);
  for (int i = 0; i < indices.count; i++) {
    const TwExpr *index = indices.at[i], *first = NULL;
    if (!tw_index_span(index, &first) || !tw_is_about_indices(first))
      return NULL;
    first =
        tw_simplify(carrier->facts, tw_expr_replace(arena, first, carrier->loop->var, iteration));
    TwExprs args = tw_list_copy(arena, index->args);
    if (index->lanes > 1)
      args.at[0] = first;
    indices.at[i] = index->lanes > 1 ? tw_expr_with_args(arena, index, args) : first;
  }
  return tw_load(arena, access->tensor, indices);
}

static const TwExpr *step_access(const Carrier *carrier, const TwExpr *access, int steps) {
  return move_access(carrier, access,
                     tw_offset(carrier->arena, tw_var(carrier->arena, carrier->loop->var), steps));
}

/* Only a load that is sure to be made may be made before the loop. */
static const TwExpr *find_previous(const Carrier *carrier, const TwExpr *expr,
                                   const TwExpr *target) {
  if (expr->op == TW_OP_LOAD && expr->tensor == target->tensor && expr->lanes == target->lanes) {
    const TwExpr *next = step_access(carrier, expr, 1);
    if (next && tw_expr_equal(next, target))
      return expr;
  }
  const TwExpr *found = NULL;
  for (int i = 0; !found && i < expr->args.count && !tw_operand_get_guard(carrier->arena, expr, i);
       i++)
    found = find_previous(carrier, expr->args.at[i], target);
  return found;
}

/* Whether no other store reaches `target` before store `number` runs again. */
static bool is_undisturbed(const Carrier *carrier, int number, const TwExpr *target) {
  for (int i = 0; i < carrier->stores.count; i++) {
    if (i == number || carrier->stores.at[i]->store.buffer != target->tensor)
      continue;
    const TwExpr *other = step_access(
        carrier, tw_store_get_target(carrier->arena, carrier->stores.at[i]), i < number);
    if (!other || !tw_elements_are_apart(carrier->facts, other, target))
      return false;
  }
  return true;
}

static void add_carry(Carrier *carrier, int number) {
  TwArena *arena = carrier->arena;
  const TwExpr *target =
      step_access(carrier, tw_store_get_target(arena, carrier->stores.at[number]), 0);
  const TwExpr *previous = NULL;
  for (int i = number; target && !previous && i >= 0; i--)
    previous = find_previous(carrier, carrier->stores.at[i]->store.value, target);
  if (!previous || !is_undisturbed(carrier, number, target))
    return;
  TwTensor *buffer = tw_new(arena, TwTensor);
  *buffer =
      (TwTensor){tw_arena_printf(arena, "%s_carry%d", target->tensor->name, carrier->carries.count),
                 TW_TENSOR_SCRATCH, .type = target->type};
  tw_append(arena, &buffer->shape, tw_int(arena, target->lanes));
  const TwExpr *index = tw_int(arena, 0);
  if (target->lanes > 1)
    index = tw_ramp(arena, index, tw_int(arena, 1), target->lanes);
  tw_append(arena, &carrier->carries,
            (Carry){number, previous, tw_load(arena, buffer, TW_EXPRS(index))});
}

static const TwExpr *redirect_load(const TwExpr *expr, void *data) {
  const Carrier *carrier = data;
  for (int i = 0; expr->op == TW_OP_LOAD && i < carrier->carries.count; i++) {
    Carry carry = carrier->carries.at[i];
    if (tw_expr_equal(expr,
                      carrier->next <= carry.store
                          ? carry.previous
                          : tw_store_get_target(carrier->arena, carrier->stores.at[carry.store])))
      return carry.held;
  }
  return NULL;
}

static const TwStmt *redirect_store(const TwStmt *stmt, void *data) {
  Carrier *carrier = data;
  TwArena *arena = carrier->arena;
  if (stmt->kind != TW_STMT_STORE)
    return NULL;
  const TwExpr *target = tw_store_get_target(arena, stmt);
  const TwExpr *value = tw_expr_rewrite(
      stmt->store.value, &(TwRewriter){arena, .before_expr = redirect_load, .data = carrier});
  const TwStmt *result = tw_store_to(arena, stmt->origin, target, value);
  for (int i = 0; i < carrier->carries.count; i++) {
    const TwExpr *held = carrier->carries.at[i].held;
    if (carrier->carries.at[i].store == carrier->next)
      result = tw_sequence(arena, tw_store_to(arena, stmt->origin, held, value),
                           tw_store_to(arena, stmt->origin, target, held));
  }
  carrier->next++;
  return result;
}

static const TwStmt *write_loop(Carrier *carrier, const TwStmt *loop) {
  TwArena *arena = carrier->arena;
  const TwStmt *body =
      tw_stmt_rewrite(loop->body, &(TwRewriter){arena, redirect_store, .data = carrier});
  const TwStmt *result = tw_stmt_with_body(arena, loop, body);
  TwOrigin origin = loop->origin;
  origin.loop = NULL;
  for (int i = carrier->carries.count - 1; i >= 0; i--) {
    Carry carry = carrier->carries.at[i];
    const TwStmt *start = tw_store_to(arena, carrier->stores.at[carry.store]->origin, carry.held,
                                      move_access(carrier, carry.previous, loop->loop.begin));
    result = tw_sequence(arena, start, result);
  }
  for (int i = carrier->carries.count - 1; i >= 0; i--)
    result = tw_alloc(arena, origin, carrier->carries.at[i].held->tensor, result);
  const TwExpr *runs =
      tw_simplify(carrier->facts, tw_binary(arena, TW_OP_LT, loop->loop.begin, loop->loop.end));
  return tw_if(arena, origin, tw_expr_equals_int(runs, 1) ? NULL : runs, result, NULL);
}

static bool is_allocated(TwStmts allocs, const TwTensor *buffer) {
  for (int i = 0; i < allocs.count; i++)
    if (allocs.at[i]->alloc.buffer == buffer)
      return true;
  return false;
}

static const TwStmt *carry_in(TwFacts *facts, const TwStmt *stmt, void *data) {
  TwArena *arena = tw_facts_get_arena(facts);
  bool is_plain = tw_stmt_is_loop(stmt, TW_LOOP_SERIAL) && !stmt->loop.is_reduction;
  if (is_plain)
    tw_stmt_visit(stmt->body,
                  &(TwVisitor){check_straight, .enter_expr = check_no_call, .data = &is_plain});
  if (!is_plain)
    return stmt->kind == TW_STMT_CALL ? stmt : tw_rewrite_children(facts, stmt, carry_in, data);
  Carrier carrier = {facts, arena, &stmt->loop,
                     .stores = tw_stmt_list(arena, stmt->body, TW_STMT_STORE)};
  TwStmts allocs = tw_stmt_list(arena, stmt->body, TW_STMT_ALLOC);
  for (int i = 0; carrier.stores.count <= MOST_STORES && i < carrier.stores.count; i++)
    if (carrier.carries.count < MOST_CARRIES &&
        !is_allocated(allocs, carrier.stores.at[i]->store.buffer))
      add_carry(&carrier, i);
  return carrier.carries.count > 0 ? write_loop(&carrier, stmt) : stmt;
}

const TwStmt *tw_carry_values(TwFacts *facts, const TwKernel *kernel, const TwStmt *body) {
  return kernel && tw_kernel_has_recurrence(kernel) ? carry_in(facts, body, NULL) : body;
}
