#include "core/insight/formula.h"

#include "core/analysis/linear.h"

/* A multiple of a variable, or of an operation that is not linear. */
typedef struct {
  int64_t factor;
  const int64_t *cell;
  const TwExpr *operation;
  const TwFormula **operands;
} FormulaTerm;

struct TwFormula {
  int64_t constant;
  TW_LIST(FormulaTerm) terms;
};

TwVariables tw_variables_new(TwArena *arena) {
  return (TwVariables){arena, tw_arena_adopt(arena, g_hash_table_new(NULL, NULL),
                                             (GDestroyNotify)g_hash_table_unref)};
}

int64_t *tw_variables_get_cell(TwVariables variables, const TwVar *var) {
  if (!g_hash_table_contains(variables.cells, var))
    g_hash_table_insert(variables.cells, (void *)var, tw_new(variables.arena, int64_t));
  return g_hash_table_lookup(variables.cells, var);
}

static int64_t scramble(const FormulaTerm *term) {
  uint64_t bits = 1;
  for (int i = 0; i < term->operation->args.count; i++) {
    bits = (bits + (uint64_t)tw_formula_evaluate(term->operands[i])) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 32) * 0x9e3779b97f4a7c15U;
  }
  return (int64_t)(bits >> 24);
}

static int64_t apply(const FormulaTerm *term) {
  const TwExpr *operation = term->operation;
  if (tw_op_is(operation->op, TW_OPS_OPAQUE))
    return scramble(term);
  TwValue a = {tw_formula_evaluate(term->operands[0])};
  if (operation->op == TW_OP_SELECT)
    return tw_formula_evaluate(term->operands[a.i ? 1 : 2]);
  TwType type = operation->args.at[0]->type;
  if (tw_op_is(operation->op, TW_OPS_CONVERSION))
    return tw_value_convert(operation->op, type, operation->type, a).i;
  TwValue b = {operation->args.count > 1 ? tw_formula_evaluate(term->operands[1]) : 0};
  return tw_op_apply(operation->op, type, a, b).i;
}

int64_t tw_formula_evaluate(const TwFormula *formula) {
  uint64_t sum = (uint64_t)formula->constant;
  for (int i = 0; i < formula->terms.count; i++) {
    const FormulaTerm *term = &formula->terms.at[i];
    sum += (uint64_t)term->factor * (uint64_t)(term->cell ? *term->cell : apply(term));
  }
  return (int64_t)sum;
}

static void add_term(TwVariables variables, TwFormula *formula, TwTerm given) {
  const TwExpr *atom = given.atom;
  int64_t value = atom->op == TW_OP_CONST ? atom->value.i : 0;
  if (atom->op == TW_OP_CONST ||
      (!tw_type_is_float(atom->type) && tw_expr_evaluate(atom, (TwBindings){0}, &value))) {
    formula->constant =
        (int64_t)((uint64_t)formula->constant + (uint64_t)given.factor * (uint64_t)value);
    return;
  }
  FormulaTerm term = {given.factor, .operation = atom};
  if (atom->op == TW_OP_VAR)
    term.cell = tw_variables_get_cell(variables, atom->var);
  term.operands = tw_new_array(variables.arena, const TwFormula *, atom->args.count);
  for (int i = 0; i < atom->args.count; i++)
    term.operands[i] = tw_formula_new(variables, atom->args.at[i]);
  tw_append(variables.arena, &formula->terms, term);
}

const TwFormula *tw_formula_new(TwVariables variables, const TwExpr *expr) {
  TwFormula *formula = tw_new(variables.arena, TwFormula);
  if (expr->type != TW_INDEX) {
    add_term(variables, formula, (TwTerm){expr, 1});
    return formula;
  }
  TwLinear linear = tw_linear_from_expr(variables.arena, expr);
  formula->constant = linear.constant;
  for (int i = 0; i < linear.terms.count; i++)
    add_term(variables, formula, linear.terms.at[i]);
  return formula;
}
