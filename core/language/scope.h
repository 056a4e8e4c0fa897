/* What the checker knows at a point in the text: the names in force, and the budgets left. */
#pragma once

#include "core/base/dependencies.h"
#include "core/language/syntax.h"

typedef enum {
  TW_SYMBOL_TENSOR, /* a parameter or a stage */
  TW_SYMBOL_TABLE,
  TW_SYMBOL_SIZE,
  TW_SYMBOL_SCALAR,
  TW_SYMBOL_AXIS,
  TW_SYMBOL_NUMBER,   /* a constant that is no table */
  TW_SYMBOL_ARGUMENT, /* a parameter of a `fn` that is no tensor */
  TW_SYMBOL_KIND_COUNT,
} TwSymbolKind;

typedef struct TwFunction TwFunction;
typedef struct TwArgumentValue TwArgumentValue;
typedef struct TwCallFrame TwCallFrame;

enum { TW_SYMBOL_BUCKETS = 31 };

/* Each also stands for all that was in force once it was added. */
typedef struct TwSymbol TwSymbol;
struct TwSymbol {
  TwSymbolKind kind;
  const TwToken *name;
  const TwSymbol *previous;
  const TwTensor *tensor;
  const TwTyping *typing;   /* arguments; stages: that of an element, as far as it is known */
  const TwExpr *value;      /* for all but tensors, and numbers that have no type yet */
  const TwSyntaxNode *open; /* for those numbers */
  TwAxis axis;              /* axes */
  const TwExpr *is_taken;   /* axes: the test of its bounds, or NULL */
  double magnitude;         /* sizes and axes: a bound on the value */
  TwArgumentValue *argument;
  int position;
  const TwSymbol *newest[TW_SYMBOL_BUCKETS]; /* by the hash of the name */
  const TwSymbol *next_in_bucket;
};

/* A load in the body of a `fn`. */
typedef struct {
  const TwLocation *where; /* the load's own pointer */
  const TwCallFrame *call;
} TwCalledRead;

/* Shared by all that one program holds. */
typedef struct {
  TwArena *arena;   /* the program's */
  TwArena *scratch; /* gone once it is checked */
  const TwSymbol *globals;
  GHashTable *lifted_names; /* of the stages that inner reductions became, in this kernel */
  int nodes;
  int64_t table_elements;
  double table_work;
  TwDependencies *dependencies; /* or NULL */
  GError **error;
  GHashTable *functions; /* from names to TwFunctions */
  int called_nodes;
  TW_LIST(TwCalledRead) called_reads;
  TwTargetBlocks targets;
} TwChecker;

/* Passed by value where an inner part of the text adds to it. */
typedef struct {
  TwChecker *checker;
  const TwSymbol *symbols;      /* innermost first */
  TwKernel *kernel;             /* which takes the stages and the constants that are read */
  const TwKernelSyntax *syntax; /* NULL at the top of a file */
  /* Within a stage: */
  const char *stage_name;
  TwAxisSyntaxes recurring_axes; /* the stage's, if it is a member of a recurrence */
  const TwExpr *condition;       /* under which this part is evaluated, or NULL */
  int node_limit;                /* for checker->nodes */
  int depth;
  bool guards_empty_axes;  /* see lift_stage */
  const TwCallFrame *call; /* in whose body this part is, or NULL */
} TwKernelScope;

struct TwCallFrame {
  const TwToken *name;
  TwKernelScope caller;
};

/* Both are false, for `return TW_REFUSE(...)`. */
#define TW_REFUSE(scope, token, ...) TW_REFUSE_WITH(TW_ERROR_INPUT, scope, token, __VA_ARGS__)
#define TW_REFUSE_LIMIT(scope, token, ...) TW_REFUSE_WITH(TW_ERROR_LIMIT, scope, token, __VA_ARGS__)
#define TW_REFUSE_WITH(code, scope, token, ...)                                                    \
  (tw_fail((scope)->checker->error, code, &(token)->where, __VA_ARGS__),                           \
   tw_name_calls((scope)->checker->error, (scope)->call))

/* Adds to an error in the body of a `fn` the calls that led there. Returns false. */
bool tw_name_calls(GError **error, const TwCallFrame *call);

const TwSymbol *tw_kernel_scope_find(const TwKernelScope *scope, const char *name);
/* Refuses an unknown name, with the nearest ones. */
const TwSymbol *tw_kernel_scope_resolve(const TwKernelScope *scope, const TwToken *name);
/* Refuses a name that is taken; only the file's constants may be hidden. */
bool tw_kernel_scope_add(TwKernelScope *scope, TwSymbol symbol);
/* The axes around this point, innermost first. */
TwAxes tw_kernel_scope_list_axes(const TwKernelScope *scope);
/* The stage or constant of the kernel's text that has the name, even a later one; or NULL. */
const TwDefinition *tw_kernel_scope_find_definition(const TwKernelScope *scope, const char *name);
