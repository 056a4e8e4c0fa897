/* A file as it is written, before its names and types are checked. */
#pragma once

#include "core/ir/kernel.h"
#include "core/language/lexer.h"

typedef struct TwSyntaxNode TwSyntaxNode;
typedef TW_LIST(TwSyntaxNode *) TwSyntaxNodes;
typedef TW_LIST(const TwToken *) TwTokens;

typedef enum {
  TW_SYNTAX_INTEGER,
  TW_SYNTAX_FLOAT,
  TW_SYNTAX_BOOL,
  TW_SYNTAX_NAME,
  TW_SYNTAX_LOAD,
  TW_SYNTAX_CAST,      /* or, as its `op` says, a bitcast */
  TW_SYNTAX_OPERATION, /* an operator or a function; clamp is a MIN of a MAX */
  TW_SYNTAX_REDUCTION,
  TW_SYNTAX_LIST,
  TW_SYNTAX_CALL, /* of a `fn` */
} TwSyntaxKind;

typedef struct {
  const TwToken *name;
  TwSyntaxNode *extent; /* with a low bound, a list of that and the high one */
  bool is_reversed;
  bool has_low;
  bool skips_low;  /* low < name */
  bool takes_high; /* name <= high */
} TwAxisSyntax;
typedef TW_LIST(TwAxisSyntax) TwAxisSyntaxes;

/* An expression of literals alone has no type until it meets one; `type` is then its default. */
typedef struct {
  TwType type;
  bool is_open;
  bool is_any; /* a member of a recurrence of whose type nothing is known yet */
} TwTyping;

struct TwSyntaxNode {
  TwSyntaxKind kind;
  const TwToken *token; /* the name, operator or digits */
  TwOp op;
  bool is_negative; /* numbers */
  TwSyntaxNodes args;
  TwAxisSyntaxes axes; /* reductions */
  TwSyntaxNode *body;  /* calls: a copy of the function's, from tw_infer_type */
  int height;
  TwTyping typing; /* casts: from the parser. Others: from tw_infer_type */
};

#define tw_syntax_is_number(node)                                                                  \
  ((node)->kind == TW_SYNTAX_INTEGER || (node)->kind == TW_SYNTAX_FLOAT)

/* `name: TYPE`, `name: TYPE[shape]` or `name: size`. */
typedef struct {
  const TwToken *name;
  TwType type; /* TW_INDEX for a size */
  bool is_tensor;
  TwSyntaxNodes shape;
} TwDeclaration;

/* A stage or a constant. */
typedef struct {
  TwDeclaration declared;
  bool is_constant;
  bool has_type;
  bool has_axes;
  TwAxisSyntaxes axes;
  TwSyntaxNode *value;
  const TwToken *file; /* in place of `value`: a .npy file */
} TwDefinition;
typedef TW_LIST(const TwDefinition *) TwDefinitions;

typedef struct {
  const TwToken *name;
  TwTokens params;
  const TwSyntaxNode *body;
} TwFunctionSyntax;
typedef TW_LIST(const TwFunctionSyntax *) TwFunctionSyntaxes;

typedef struct {
  const TwToken *name;
  int64_t value;
} TwSample;

/* `strided a`, `align a 32`, `pitch a 16` or `scope a NAME`; in a kernel, `view a` or `strided a`.
 */
typedef struct {
  const TwToken *operand;
  bool is_strided;
  int align;
  int pitch;
  const TwToken *memory;
} TwDemandSyntax;

typedef struct {
  TwStateSetup setup; /* without its arguments and values */
  TwSyntaxNodes values;
} TwSetupSyntax;

typedef struct {
  TwImpl impl; /* without its setups */
  TW_LIST(TwSetupSyntax) setups;
} TwImplSyntax;

/* A kernel or an intrinsic. Text that reaches the program is already in its arena. */
typedef struct {
  const TwToken *name;
  bool is_intrinsic;
  TW_LIST(TwDeclaration) params;
  TwTokens outputs;
  TwTokens homes; /* for each output: the name after its `in`, or NULL */
  TwDefinitions definitions;
  TwSyntaxNodes assumptions;
  TW_LIST(TwSample) samples;
  TwAttrs attrs;
  TW_LIST(TwDemandSyntax) demands;
  TW_LIST(TwImplSyntax) impls;
} TwKernelSyntax;

typedef struct TwHeadingSyntax TwHeadingSyntax;
typedef struct {
  const TwToken *kernel;
  TwHeadingSyntax *heading;
  TwScript script; /* without its kernel */
} TwScriptSyntax;

typedef struct {
  TwDefinitions constants;
  TwFunctionSyntaxes functions;
  TW_LIST(const TwMemory *) memories;
  TwTargetBlocks targets;
  TW_LIST(const TwKernelSyntax *) kernels; /* and intrinsics */
  TW_LIST(TwScriptSyntax) scripts;
} TwFileSyntax;

/* The syntax lives in the cursor's arena, and what a program keeps of it in `lasting`, as `path`
 * must. */
bool tw_parse_file(TwCursor *cursor, TwArena *lasting, const char *path, TwFileSyntax *file);

TwSyntaxNode *tw_parse_expr(TwCursor *cursor);
/* These read items between commas, and then the symbol `close`. */
bool tw_parse_exprs(TwCursor *cursor, const char *close, TwSyntaxNodes *exprs);
bool tw_parse_axes(TwCursor *cursor, const char *close, TwAxisSyntaxes *axes);
/* After an item of a list: accepts a comma, or fails unless `close` is next. */
bool tw_parse_separator(TwCursor *cursor, const char *close);

/* Its arguments, and the bounds of its axes. */
TwSyntaxNodes tw_syntax_list_children(TwArena *arena, const TwSyntaxNode *node);
/* A deep copy, since a node can take only one type. Each node counts `*room` down, and at 0 the
 * copy is unfinished. */
TwSyntaxNode *tw_syntax_copy(TwArena *arena, const TwSyntaxNode *node, int *room);

/* The value of an INTEGER node's digits. False if it is beyond 64 bits. */
bool tw_read_integer(const char *digits, uint64_t *value);
/* Our name for a type of another language, such as "f32" for "float32"; or NULL. */
const char *tw_translate_type_name(const char *name);
