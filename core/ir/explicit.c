#include "core/ir/explicit.h"

#include "core/ir/print.h"
#include "core/ir/walk.h"

typedef struct {
  TwArena *arena;
  TwInstructions list;
  GHashTable *results; /* expression → its instruction, from 1 */
  TwInts inputs;       /* of the instruction being printed */
  const TwExpr *guard; /* under which the present operand is evaluated, or NULL */
} Splitter;

static bool stays_inline(const TwExpr *expr) {
  if (tw_op_is(expr->op, TW_OPS_LEAF) || expr->op == TW_OP_ADDRESS ||
      (expr->op == TW_OP_CAST && expr->type == TW_INDEX))
    return true;
  return (expr->type == TW_INDEX || expr->type == TW_BOOL) &&
         !tw_expr_has_op(expr, TW_OPS_MEMORY | TW_OPS_FOREIGN);
}

static bool print_result(GString *out, const TwExpr *expr, void *data) {
  Splitter *splitter = data;
  int number = GPOINTER_TO_INT(g_hash_table_lookup(splitter->results, expr));
  if (number == 0)
    return false;
  g_string_append(out, splitter->list.at[number - 1].result);
  tw_append(splitter->arena, &splitter->inputs, number - 1);
  return true;
}

static void print_access(Splitter *splitter, GString *out, const char *verb, const TwTensor *tensor,
                         TwExprs indices) {
  g_string_append_printf(out, "%s(%s", verb, tensor->name);
  for (int i = 0; i < indices.count; i++) {
    g_string_append(out, ", ");
    tw_expr_print(out, indices.at[i], print_result, splitter);
  }
}

static void finish(Splitter *splitter, TwInstruction instruction, const GString *text) {
  instruction.text = tw_arena_strdup(splitter->arena, text->str);
  instruction.inputs = splitter->inputs;
  splitter->inputs = (TwInts){0};
  tw_append(splitter->arena, &splitter->list, instruction);
}

static void add_instruction(Splitter *splitter, const TwExpr *expr) {
  TwInstruction instruction = {
      .kind = TW_INSTRUCTION_COMPUTE,
      .result = tw_arena_printf(splitter->arena, "t%d", splitter->list.count),
      .expr = expr,
  };
  g_autoptr(GString) text = g_string_new(instruction.result);
  g_string_append(text, " = ");
  if (expr->op == TW_OP_LOAD) {
    instruction.kind = TW_INSTRUCTION_READ;
    instruction.tensor = expr->tensor;
    print_access(splitter, text, "read", expr->tensor, expr->args);
    g_string_append_c(text, ')');
  } else {
    tw_expr_print(text, expr, print_result, splitter);
  }
  if (splitter->guard && (expr->op == TW_OP_LOAD || expr->op == TW_OP_EXTERN)) {
    g_string_append(text, " if ");
    tw_expr_print(text, splitter->guard, print_result, splitter);
  }
  finish(splitter, instruction, text);
  g_hash_table_insert(splitter->results, (void *)expr, GINT_TO_POINTER(splitter->list.count));
}

/* The condition under which `expr` evaluates its operand `index`, or NULL if it always does. */
static const TwExpr *guard_of_operand(TwArena *arena, const TwExpr *expr, int index) {
  if (index == 0 || !tw_op_is(expr->op, TW_OPS_LAZY))
    return NULL;
  bool when_false = expr->op == TW_OP_OR || index == 2;
  return when_false ? tw_unary(arena, TW_OP_NOT, expr->args.at[0]) : expr->args.at[0];
}

/* Returns a node of its own for each use of `expr`, which inlining may have shared. */
static const TwExpr *split(Splitter *splitter, const TwExpr *shared) {
  TwExpr *expr = tw_clone(splitter->arena, TwExpr, shared);
  expr->args = tw_list_copy(splitter->arena, shared->args);
  const TwExpr *outer = splitter->guard;
  for (int i = 0; i < expr->args.count; i++) {
    const TwExpr *guard = guard_of_operand(splitter->arena, expr, i);
    splitter->guard = guard && outer ? tw_binary(splitter->arena, TW_OP_AND, outer, guard)
                      : guard        ? guard
                                     : outer;
    expr->args.at[i] = split(splitter, expr->args.at[i]);
  }
  splitter->guard = outer;
  if (!stays_inline(expr))
    add_instruction(splitter, expr);
  return expr;
}

TwInstructions tw_store_list_instructions(TwArena *arena, const TwStmt *store) {
  g_autoptr(GHashTable) results = g_hash_table_new(NULL, NULL);
  Splitter splitter = {.arena = arena, .results = results};
  TwExprs indices = tw_list_copy(arena, store->store.indices);
  for (int i = 0; i < indices.count; i++)
    indices.at[i] = split(&splitter, indices.at[i]);
  const TwExpr *value = split(&splitter, store->store.value);

  g_autoptr(GString) text = g_string_new(NULL);
  print_access(&splitter, text, "write", store->store.buffer, indices);
  g_string_append(text, ", ");
  tw_expr_print(text, value, print_result, &splitter);
  g_string_append_c(text, ')');
  finish(&splitter,
         (TwInstruction){.kind = TW_INSTRUCTION_WRITE,
                         .tensor = store->store.buffer,
                         .expr = store->store.value},
         text);
  return splitter.list;
}
