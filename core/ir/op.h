/* Operations: the table of their properties, and their meaning on values. */
#pragma once

#include "core/ir/type.h"

/* Bits, for asking about several groups at once. Each operation is in exactly one of the first
 * groups, and in any of the last three. */
typedef enum {
  TW_OPS_LEAF = 1 << 0,
  TW_OPS_MEMORY = 1 << 1,
  TW_OPS_LANES = 1 << 2,   /* makes a vector of scalars */
  TW_OPS_FOREIGN = 1 << 3, /* belongs to a call of a C function */
  TW_OPS_CONVERSION = 1 << 4,
  TW_OPS_ARITHMETIC = 1 << 5, /* those of a ring */
  TW_OPS_DIVISION = 1 << 6,   /* quotients and remainders */
  TW_OPS_BITWISE = 1 << 7,    /* each bit by itself, so no shift */
  TW_OPS_SHIFT = 1 << 8,
  TW_OPS_EQUALITY = 1 << 9,
  TW_OPS_ORDER = 1 << 10,
  TW_OPS_LOGIC = 1 << 11,
  TW_OPS_CHOICE = 1 << 12,
  TW_OPS_EXTREME = 1 << 13,
  TW_OPS_EXACT = 1 << 14,       /* other functions with one right result */
  TW_OPS_APPROXIMATE = 1 << 15, /* functions that may be off by a few ulp */
  TW_OPS_ROUNDING = 1 << 16,    /* to a whole number */
  TW_OPS_SHUFFLE = 1 << 24,     /* makes a vector of the lanes of others */
  TW_OPS_MACHINE = 1 << 25,     /* chosen for the instruction that computes it */
  TW_OPS_PAIR = 1 << 26,        /* makes or combines the terms of argmax and argmin: reducer.h */

  TW_OPS_COMMUTE = 1 << 17,
  TW_OPS_LAZY = 1 << 18,    /* its first operand decides which others are evaluated */
  TW_OPS_DERIVED = 1 << 19, /* passes make it from another, whose spelling it shares */

  TW_OPS_COMPARISON = TW_OPS_EQUALITY | TW_OPS_ORDER,
  /* Written as a call, in the language and in C. */
  TW_OPS_FUNCTION = TW_OPS_EXTREME | TW_OPS_EXACT | TW_OPS_APPROXIMATE | TW_OPS_ROUNDING,
  /* Not a function of its operands' values, lane by lane. */
  TW_OPS_OPAQUE =
      TW_OPS_MEMORY | TW_OPS_LANES | TW_OPS_SHUFFLE | TW_OPS_FOREIGN | TW_OPS_MACHINE | TW_OPS_PAIR,
} TwOpGroup;

/* How tightly the language binds an operator, from the loosest. A call is an atom. */
typedef enum {
  TW_BINDS_OR,
  TW_BINDS_AND,
  TW_BINDS_NOT,
  TW_BINDS_COMPARE,
  TW_BINDS_BIT_OR,
  TW_BINDS_BIT_XOR,
  TW_BINDS_BIT_AND,
  TW_BINDS_SHIFT,
  TW_BINDS_SUM,
  TW_BINDS_PRODUCT,
  TW_BINDS_SIGN,
  TW_BINDS_ATOM,
} TwPrecedence;

typedef struct {
  const char *name; /* as the language spells it */
  int arity;        /* -1 for any number */
  TwPrecedence precedence;
  TwTypeClass takes;
  TwOpGroup groups;
} TwOpInfo;

/* Each operation with its TwOpInfo. The order means nothing.
 *
 * LOAD       args: the indices; after flattening, one offset
 * BITCAST    between a float and an integer of its width, either way
 * DIV, MOD   integers round down, and give 0 for a divisor of 0
 * QUOT, REM  DIV and MOD of indices where the dividend is >= 0 and the divisor > 0
 * CANDIDATE  args: a value, and its position, an index
 * RAMP       args: base, stride; lane l is base + l * stride
 * BROADCAST  args: a scalar
 * SHUFFLE    args: vectors of one length; lane l is lane `picks[l]` of them all, end to end
 * EXTERN     a call of the C function `callee`
 * ADDRESS    like LOAD, but the element's address; only an argument of EXTERN
 * INSTRUCTION  the pure function of vectors that `callee` names in docs/ir.md; its operands have
 *            types and lanes of their own */
/* clang-format off */
#define TW_OPS(ROW) \
  ROW(TW_OP_CONST, "const", 0, TW_BINDS_ATOM, TW_CLASSES_ANY, TW_OPS_LEAF) \
  ROW(TW_OP_VAR, "var", 0, TW_BINDS_ATOM, TW_CLASSES_ANY, TW_OPS_LEAF) \
  ROW(TW_OP_LOAD, "load", -1, TW_BINDS_ATOM, TW_CLASSES_ANY, TW_OPS_MEMORY) \
  ROW(TW_OP_CAST, "cast", 1, TW_BINDS_ATOM, TW_CLASSES_ANY, TW_OPS_CONVERSION) \
  ROW(TW_OP_BITCAST, "bitcast", 1, TW_BINDS_ATOM, TW_CLASSES_ANY, TW_OPS_CONVERSION) \
  ROW(TW_OP_NEG, "-", 1, TW_BINDS_SIGN, TW_CLASSES_NATIVE, TW_OPS_ARITHMETIC) \
  ROW(TW_OP_NOT, "not", 1, TW_BINDS_NOT, TW_CLASS_BOOL, TW_OPS_LOGIC) \
  ROW(TW_OP_BIT_NOT, "~", 1, TW_BINDS_SIGN, TW_CLASSES_WHOLE, TW_OPS_BITWISE) \
  ROW(TW_OP_ADD, "+", 2, TW_BINDS_SUM, TW_CLASSES_NATIVE, TW_OPS_ARITHMETIC | TW_OPS_COMMUTE) \
  ROW(TW_OP_SUB, "-", 2, TW_BINDS_SUM, TW_CLASSES_NATIVE, TW_OPS_ARITHMETIC) \
  ROW(TW_OP_MUL, "*", 2, TW_BINDS_PRODUCT, TW_CLASSES_NATIVE, TW_OPS_ARITHMETIC | TW_OPS_COMMUTE) \
  ROW(TW_OP_DIV, "/", 2, TW_BINDS_PRODUCT, TW_CLASSES_NATIVE, TW_OPS_DIVISION) \
  ROW(TW_OP_MOD, "%", 2, TW_BINDS_PRODUCT, TW_CLASSES_WHOLE, TW_OPS_DIVISION) \
  ROW(TW_OP_QUOT, "/", 2, TW_BINDS_PRODUCT, TW_CLASSES_WHOLE, TW_OPS_DIVISION | TW_OPS_DERIVED) \
  ROW(TW_OP_REM, "%", 2, TW_BINDS_PRODUCT, TW_CLASSES_WHOLE, TW_OPS_DIVISION | TW_OPS_DERIVED) \
  ROW(TW_OP_BIT_AND, "&", 2, TW_BINDS_BIT_AND, TW_CLASSES_WHOLE, TW_OPS_BITWISE | TW_OPS_COMMUTE) \
  ROW(TW_OP_BIT_OR, "|", 2, TW_BINDS_BIT_OR, TW_CLASSES_WHOLE, TW_OPS_BITWISE | TW_OPS_COMMUTE) \
  ROW(TW_OP_BIT_XOR, "^", 2, TW_BINDS_BIT_XOR, TW_CLASSES_WHOLE, TW_OPS_BITWISE | TW_OPS_COMMUTE) \
  ROW(TW_OP_SHL, "<<", 2, TW_BINDS_SHIFT, TW_CLASSES_WHOLE, TW_OPS_SHIFT) \
  ROW(TW_OP_SHR, ">>", 2, TW_BINDS_SHIFT, TW_CLASSES_WHOLE, TW_OPS_SHIFT) \
  ROW(TW_OP_EQ, "==", 2, TW_BINDS_COMPARE, TW_CLASSES_NATIVE, TW_OPS_EQUALITY | TW_OPS_COMMUTE) \
  ROW(TW_OP_NE, "!=", 2, TW_BINDS_COMPARE, TW_CLASSES_NATIVE, TW_OPS_EQUALITY | TW_OPS_COMMUTE) \
  ROW(TW_OP_LT, "<", 2, TW_BINDS_COMPARE, TW_CLASSES_NATIVE, TW_OPS_ORDER) \
  ROW(TW_OP_LE, "<=", 2, TW_BINDS_COMPARE, TW_CLASSES_NATIVE, TW_OPS_ORDER) \
  ROW(TW_OP_GT, ">", 2, TW_BINDS_COMPARE, TW_CLASSES_NATIVE, TW_OPS_ORDER) \
  ROW(TW_OP_GE, ">=", 2, TW_BINDS_COMPARE, TW_CLASSES_NATIVE, TW_OPS_ORDER) \
  ROW(TW_OP_AND, "and", 2, TW_BINDS_AND, TW_CLASS_BOOL, TW_OPS_LOGIC | TW_OPS_LAZY) \
  ROW(TW_OP_OR, "or", 2, TW_BINDS_OR, TW_CLASS_BOOL, TW_OPS_LOGIC | TW_OPS_LAZY) \
  ROW(TW_OP_SELECT, "select", 3, TW_BINDS_ATOM, TW_CLASSES_ANY, TW_OPS_CHOICE | TW_OPS_LAZY) \
  ROW(TW_OP_MIN, "min", 2, TW_BINDS_ATOM, TW_CLASSES_NATIVE, TW_OPS_EXTREME | TW_OPS_COMMUTE) \
  ROW(TW_OP_MAX, "max", 2, TW_BINDS_ATOM, TW_CLASSES_NATIVE, TW_OPS_EXTREME | TW_OPS_COMMUTE) \
  ROW(TW_OP_ABS, "abs", 1, TW_BINDS_ATOM, TW_CLASSES_NATIVE, TW_OPS_EXACT) \
  ROW(TW_OP_SQRT, "sqrt", 1, TW_BINDS_ATOM, TW_CLASS_FLOAT, TW_OPS_EXACT) \
  ROW(TW_OP_EXP, "exp", 1, TW_BINDS_ATOM, TW_CLASS_FLOAT, TW_OPS_APPROXIMATE) \
  ROW(TW_OP_LOG, "log", 1, TW_BINDS_ATOM, TW_CLASS_FLOAT, TW_OPS_APPROXIMATE) \
  ROW(TW_OP_SIN, "sin", 1, TW_BINDS_ATOM, TW_CLASS_FLOAT, TW_OPS_APPROXIMATE) \
  ROW(TW_OP_COS, "cos", 1, TW_BINDS_ATOM, TW_CLASS_FLOAT, TW_OPS_APPROXIMATE) \
  ROW(TW_OP_TANH, "tanh", 1, TW_BINDS_ATOM, TW_CLASS_FLOAT, TW_OPS_APPROXIMATE) \
  ROW(TW_OP_ERF, "erf", 1, TW_BINDS_ATOM, TW_CLASS_FLOAT, TW_OPS_APPROXIMATE) \
  ROW(TW_OP_POW, "pow", 2, TW_BINDS_ATOM, TW_CLASS_FLOAT, TW_OPS_APPROXIMATE) \
  ROW(TW_OP_EXP2, "exp2", 1, TW_BINDS_ATOM, TW_CLASS_FLOAT, TW_OPS_APPROXIMATE) \
  ROW(TW_OP_LOG2, "log2", 1, TW_BINDS_ATOM, TW_CLASS_FLOAT, TW_OPS_APPROXIMATE) \
  ROW(TW_OP_LOG1P, "log1p", 1, TW_BINDS_ATOM, TW_CLASS_FLOAT, TW_OPS_APPROXIMATE) \
  ROW(TW_OP_EXPM1, "expm1", 1, TW_BINDS_ATOM, TW_CLASS_FLOAT, TW_OPS_APPROXIMATE) \
  ROW(TW_OP_TAN, "tan", 1, TW_BINDS_ATOM, TW_CLASS_FLOAT, TW_OPS_APPROXIMATE) \
  ROW(TW_OP_ASIN, "asin", 1, TW_BINDS_ATOM, TW_CLASS_FLOAT, TW_OPS_APPROXIMATE) \
  ROW(TW_OP_ACOS, "acos", 1, TW_BINDS_ATOM, TW_CLASS_FLOAT, TW_OPS_APPROXIMATE) \
  ROW(TW_OP_ATAN, "atan", 1, TW_BINDS_ATOM, TW_CLASS_FLOAT, TW_OPS_APPROXIMATE) \
  ROW(TW_OP_ATAN2, "atan2", 2, TW_BINDS_ATOM, TW_CLASS_FLOAT, TW_OPS_APPROXIMATE) \
  ROW(TW_OP_FLOOR, "floor", 1, TW_BINDS_ATOM, TW_CLASS_FLOAT, TW_OPS_ROUNDING) \
  ROW(TW_OP_CEIL, "ceil", 1, TW_BINDS_ATOM, TW_CLASS_FLOAT, TW_OPS_ROUNDING) \
  ROW(TW_OP_ROUND, "round", 1, TW_BINDS_ATOM, TW_CLASS_FLOAT, TW_OPS_ROUNDING) \
  ROW(TW_OP_TRUNC, "trunc", 1, TW_BINDS_ATOM, TW_CLASS_FLOAT, TW_OPS_ROUNDING) \
  ROW(TW_OP_POPCOUNT, "popcount", 1, TW_BINDS_ATOM, TW_CLASSES_INTEGER, TW_OPS_EXACT) \
  ROW(TW_OP_CANDIDATE, "candidate", 2, TW_BINDS_ATOM, TW_CLASSES_NATIVE, TW_OPS_PAIR) \
  ROW(TW_OP_ARGMAX, "argmax", 2, TW_BINDS_ATOM, TW_CLASSES_NATIVE, TW_OPS_PAIR) \
  ROW(TW_OP_ARGMIN, "argmin", 2, TW_BINDS_ATOM, TW_CLASSES_NATIVE, TW_OPS_PAIR) \
  ROW(TW_OP_RAMP, "ramp", 2, TW_BINDS_ATOM, TW_CLASSES_ANY, TW_OPS_LANES) \
  ROW(TW_OP_BROADCAST, "broadcast", 1, TW_BINDS_ATOM, TW_CLASSES_ANY, TW_OPS_LANES) \
  ROW(TW_OP_SHUFFLE, "shuffle", -1, TW_BINDS_ATOM, TW_CLASSES_ANY, TW_OPS_SHUFFLE) \
  ROW(TW_OP_EXTERN, "extern", -1, TW_BINDS_ATOM, TW_CLASSES_ANY, TW_OPS_FOREIGN) \
  ROW(TW_OP_ADDRESS, "address", -1, TW_BINDS_ATOM, TW_CLASSES_ANY, TW_OPS_FOREIGN) \
  ROW(TW_OP_INSTRUCTION, "instruction", -1, TW_BINDS_ATOM, TW_CLASSES_ANY, TW_OPS_MACHINE)
/* clang-format on */

typedef enum { TW_OPS(TW_ROW_ENUMERATOR) } TwOp;
enum { TW_OP_COUNT = TW_OPS(TW_ROW_COUNT) };
extern const TwOpInfo tw_ops[TW_OP_COUNT];

/* Whether it is in any of the groups. */
#define tw_op_is(op, any_groups) ((tw_ops[op].groups & (any_groups)) != 0)
#define tw_op_is_comparison(op) tw_op_is(op, TW_OPS_COMPARISON)
#define tw_op_takes(op, type) tw_type_is(type, tw_ops[op].takes)
const char *tw_op_name(TwOp op);
/* The operator or function that users write so. An `arity` of 0 matches any. */
bool tw_op_from_name(const char *name, int arity, TwOp *op);

/* The one meaning of each operation, for the interpreter and for folding. `type` is that of the
 * operands; unary operations ignore `b`. Not for leaves, conversions, SELECT or TW_OPS_OPAQUE. */
TwValue tw_op_apply(TwOp op, TwType type, TwValue a, TwValue b);
/* For either of TW_OPS_CONVERSION. */
TwValue tw_value_convert(TwOp op, TwType from, TwType to, TwValue value);
TwValue tw_value_cast(TwType from, TwType to, TwValue value);
