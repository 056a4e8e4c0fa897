#include "core/ir/print.h"

typedef struct {
  GString *out;
  TwPrintHook hook;
  void *data;
} Printer;

static void print(const Printer *printer, const TwExpr *expr, TwPrecedence least, bool is_typed);

const char *tw_expr_get_operation(const TwExpr *expr) {
  switch (expr->op) {
  case TW_OP_CAST: return tw_type_name(expr->type);
  case TW_OP_INSTRUCTION:
  case TW_OP_EXTERN: return expr->callee;
  default: return tw_op_name(expr->op);
  }
}

/* A literal takes the type that it meets. Where it meets none, it says its own. */
static void print_constant(GString *out, const TwExpr *expr, bool is_typed) {
  g_autofree char *text = tw_value_format(expr->type, expr->value);
  TwType type = expr->type;
  if (is_typed || type == TW_BOOL || type == TW_I32 || type == TW_F32 || type == TW_INDEX)
    g_string_append(out, text);
  else
    g_string_append_printf(out, "%s(%s)", tw_type_name(type), text);
}

static bool any_gives_type(TwExprs args, int first) {
  for (int i = first; i < args.count; i++)
    if (args.at[i]->op != TW_OP_CONST)
      return true;
  return false;
}

static void print_list(const Printer *printer, TwExprs args, bool is_typed) {
  for (int i = 0; i < args.count; i++) {
    g_string_append(printer->out, i > 0 ? ", " : "");
    print(printer, args.at[i], TW_BINDS_OR, is_typed);
  }
}

static void print_access(const Printer *printer, const TwTensor *tensor, TwExprs indices) {
  g_string_append_printf(printer->out, "%s[", tensor->name);
  print_list(printer, indices, true);
  g_string_append_c(printer->out, ']');
}

static void print_call(const Printer *printer, const TwExpr *expr) {
  g_string_append_printf(printer->out, "%s(", tw_expr_get_operation(expr));
  if (expr->op == TW_OP_BITCAST)
    g_string_append_printf(printer->out, "%s, ", tw_type_name(expr->type));
  print_list(printer, expr->args,
             expr->op != TW_OP_EXTERN && any_gives_type(expr->args, expr->op == TW_OP_SELECT));
  if (tw_op_is(expr->op, TW_OPS_LANES))
    g_string_append_printf(printer->out, ", %d", expr->lanes);
  for (int i = 0; expr->op == TW_OP_SHUFFLE && i < expr->lanes; i++)
    g_string_append_printf(printer->out, ", %d", expr->picks[i]);
  g_string_append_c(printer->out, ')');
}

static void print_operator(const Printer *printer, const TwExpr *expr, TwPrecedence binding) {
  TwOp op = expr->op;
  if (expr->args.count == 1) {
    g_string_append(printer->out, op == TW_OP_NOT ? "not " : tw_op_name(op));
    print(printer, expr->args.at[0], binding, false);
    return;
  }
  bool is_typed = any_gives_type(expr->args, 0);
  /* Comparisons chain, so one inside another keeps its parentheses on either side. */
  print(printer, expr->args.at[0], binding + (binding == TW_BINDS_COMPARE), is_typed);
  g_string_append_printf(printer->out, " %s ", tw_expr_get_operation(expr));
  bool associates = op == TW_OP_AND || op == TW_OP_OR;
  print(printer, expr->args.at[1], binding + !associates, is_typed);
}

/* Users see an index as an i64, so they write no cast between the two. */
static bool is_silent_cast(const TwExpr *expr) {
  if (expr->op != TW_OP_CAST)
    return false;
  TwType from = expr->args.at[0]->type;
  return (from == TW_INDEX && expr->type == TW_I64) || (from == TW_I64 && expr->type == TW_INDEX);
}

static void print(const Printer *printer, const TwExpr *expr, TwPrecedence least, bool is_typed) {
  if (printer->hook && printer->hook(printer->out, expr, printer->data))
    return;
  TwPrecedence binding = tw_ops[expr->op].precedence;
  if (is_silent_cast(expr)) {
    print(printer, expr->args.at[0], least, is_typed);
  } else if (expr->op == TW_OP_CONST) {
    print_constant(printer->out, expr, is_typed);
  } else if (expr->op == TW_OP_VAR) {
    g_string_append(printer->out, expr->var->name);
  } else if (expr->op == TW_OP_LOAD || expr->op == TW_OP_ADDRESS) {
    g_string_append(printer->out, expr->op == TW_OP_ADDRESS ? "&" : "");
    print_access(printer, expr->tensor, expr->args);
  } else if (binding == TW_BINDS_ATOM) {
    print_call(printer, expr);
  } else {
    g_string_append(printer->out, binding < least ? "(" : "");
    print_operator(printer, expr, binding);
    g_string_append(printer->out, binding < least ? ")" : "");
  }
}

void tw_expr_print(GString *out, const TwExpr *expr, TwPrintHook hook, void *data) {
  print(&(Printer){out, hook, data}, expr, TW_BINDS_OR, false);
}

char *tw_expr_to_text(const TwExpr *expr) {
  GString *out = g_string_new(NULL);
  tw_expr_print(out, expr, NULL, NULL);
  return g_string_free(out, FALSE);
}

char *tw_access_to_text(const TwTensor *tensor, TwExprs indices) {
  GString *out = g_string_new(NULL);
  print_access(&(Printer){.out = out}, tensor, indices);
  return g_string_free(out, FALSE);
}

char *tw_tensor_type_to_text(const TwTensor *tensor) {
  return tw_access_to_text(&(TwTensor){.name = tw_type_name(tensor->type)}, tensor->shape);
}
