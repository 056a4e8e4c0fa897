/* Expressions: immutable, pure, and shared by kernels and the loop IR. */
#pragma once

#include "core/base/error.h"
#include "core/ir/op.h"

typedef struct TwExpr TwExpr;
typedef struct TwTensor TwTensor;
typedef struct TwMemory TwMemory;
typedef TW_LIST(const TwExpr *) TwExprs;
typedef TW_LIST(const TwTensor *) TwTensors;

/* A list on the stack, for passing to a builder. */
#define TW_EXPRS(...)                                                                              \
  ((TwExprs){.at = (const TwExpr *[]){__VA_ARGS__},                                                \
             .count = sizeof((const TwExpr *[]){__VA_ARGS__}) / sizeof(const TwExpr *)})

/* Variables are compared by identity; names may repeat. Sibling statements may bind the same
 * variable, but nested ones may not. */
typedef struct {
  const char *name;
  TwType type;
  int lanes;
  bool is_data_end; /* a bound of a reduction that comes from data; it is never negative */
  /* What counts take such a bound to be, in the sizes. The starts of rows rise evenly to that. */
  const TwExpr *typical;
  bool starts_row;
} TwVar;
typedef TW_LIST(const TwVar *) TwVars;

typedef enum {
  TW_TENSOR_INPUT,
  TW_TENSOR_OUTPUT,
  TW_TENSOR_CONSTANT,
  TW_TENSOR_SCRATCH, /* an intermediate stage, or a buffer under a TW_STMT_ALLOC */
} TwTensorKind;

/* Row-major, and dense unless it has strides; compared by identity. */
struct TwTensor {
  const char *name;
  TwTensorKind kind;
  TwType type;
  TwExprs shape;          /* in the sizes alone, and never negative */
  const void *data;       /* constants: the elements */
  const TwTensor *holds;  /* buffers: the kernel's tensor whose elements they hold, or NULL */
  const TwMemory *memory; /* buffers: a memory that the user declared, or NULL */
  int align;              /* buffers: bytes that an intrinsic demands, or 0 */
  const TwTensor *home;   /* outputs: the input in which it is stored, or NULL */
  /* Views: the strides of its first dimensions, in elements, which the caller passes. */
  TwVars strides;
  int depth; /* 0, or its first dimension counts this many copies, for a pipeline */
};

/* The tensor whose elements a buffer holds, which may be itself. */
const TwTensor *tw_tensor_held(const TwTensor *buffer);
/* Whether it is an input or a table, which no stage computes. */
bool tw_tensor_is_given(const TwTensor *tensor);

/* Both operands of a binary operation, shifts too, have one type and one number of lanes. */
struct TwExpr {
  TwOp op;
  TwType type;
  int lanes;
  guint hash; /* equal expressions have equal hashes */
  TwExprs args;
  union {
    TwValue value;
    const TwVar *var;
    const TwTensor *tensor;
    const char *callee;
    const int *picks; /* one for each lane */
  };
  const TwLocation *where; /* loads in a kernel: their place in the text */
};

const TwVar *tw_var_new(TwArena *arena, const char *name, TwType type);

/* Builders copy the lists that they are given, and do not simplify. */
const TwExpr *tw_const(TwArena *arena, TwType type, TwValue value);
const TwExpr *tw_int(TwArena *arena, int64_t value); /* a TW_INDEX */
const TwExpr *tw_bool(TwArena *arena, bool value);
const TwExpr *tw_var(TwArena *arena, const TwVar *var);
const TwExpr *tw_load(TwArena *arena, const TwTensor *tensor, TwExprs indices);
const TwExpr *tw_load_at(TwArena *arena, const TwTensor *tensor, TwExprs indices,
                         const TwLocation *where);
const TwExpr *tw_address(TwArena *arena, const TwTensor *tensor, TwExprs indices);
const TwExpr *tw_cast(TwArena *arena, TwType type, const TwExpr *value); /* itself, if no change */
/* The same, but a constant stays a constant. */
const TwExpr *tw_cast_folded(TwArena *arena, TwType type, const TwExpr *value);
/* The same bits as another type of that width, which between integers is a plain cast. */
const TwExpr *tw_bitcast(TwArena *arena, TwType type, const TwExpr *value);
const TwExpr *tw_unary(TwArena *arena, TwOp op, const TwExpr *a);
const TwExpr *tw_binary(TwArena *arena, TwOp op, const TwExpr *a, const TwExpr *b);
const TwExpr *tw_select(TwArena *arena, const TwExpr *test, const TwExpr *yes, const TwExpr *no);
const TwExpr *tw_ramp(TwArena *arena, const TwExpr *base, const TwExpr *stride, int lanes);
const TwExpr *tw_broadcast(TwArena *arena, const TwExpr *value, int lanes);
const TwExpr *tw_shuffle(TwArena *arena, TwExprs vectors, const int *picks, int lanes);
const TwExpr *tw_extern(TwArena *arena, TwType type, const char *callee, TwExprs args);
/* `name` is static. */
const TwExpr *tw_instruction(TwArena *arena, const char *name, TwType type, int lanes,
                             TwExprs args);
/* The same operation on other arguments, whose lanes it takes; `expr` itself if they are the same.
 */
const TwExpr *tw_expr_with_args(TwArena *arena, const TwExpr *expr, TwExprs args);

/* Index arithmetic and logic, which fold constants and identities. NULL is a true condition. */
const TwExpr *tw_add(TwArena *arena, const TwExpr *a, const TwExpr *b);
const TwExpr *tw_sub(TwArena *arena, const TwExpr *a, const TwExpr *b);
const TwExpr *tw_mul(TwArena *arena, const TwExpr *a, const TwExpr *b);
const TwExpr *tw_min(TwArena *arena, const TwExpr *a, const TwExpr *b);
const TwExpr *tw_max(TwArena *arena, const TwExpr *a, const TwExpr *b);
const TwExpr *tw_offset(TwArena *arena, const TwExpr *a, int64_t amount);
const TwExpr *tw_scale(TwArena *arena, const TwExpr *a, int64_t factor);
const TwExpr *tw_and(TwArena *arena, const TwExpr *a, const TwExpr *b);
const TwExpr *tw_and_all(TwArena *arena, TwExprs conditions);

/* Whether it is an integer or bool constant; `value` may be NULL. */
bool tw_expr_is_int(const TwExpr *expr, int64_t *value);
bool tw_expr_equals_int(const TwExpr *expr, int64_t value);
/* Structural equality. With tw_expr_hash, it suits a GHashTable. */
gboolean tw_expr_equal(gconstpointer a, gconstpointer b);
guint tw_expr_hash(gconstpointer expr);
bool tw_exprs_equal(TwExprs a, TwExprs b);
/* The position of the first that equals `expr`, or -1. */
int tw_exprs_find(TwExprs exprs, const TwExpr *expr);
bool tw_tensors_contain(TwTensors tensors, const TwTensor *tensor);
/* Appends `tensor`, unless it is there. */
void tw_tensors_add(TwArena *arena, TwTensors *tensors, const TwTensor *tensor);

/* The values of sizes, or of any variables of type TW_INDEX. */
typedef struct {
  const TwVar *var;
  int64_t value;
} TwBinding;
typedef TW_LIST(TwBinding) TwBindings;

/* The last binding of `var`, or NULL. */
const TwBinding *tw_bindings_find(TwBindings bindings, const TwVar *var);

/* Evaluates an integer or bool expression. False if it loads, or has an unbound variable. */
bool tw_expr_evaluate(const TwExpr *expr, TwBindings bindings, int64_t *value);
