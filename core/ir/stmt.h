/* The loop IR: immutable statements, and the functions that hold them. */
#pragma once

#include "core/ir/kernel.h"

typedef struct TwStmt TwStmt;
typedef TW_LIST(const TwStmt *) TwStmts;

/* What a statement, and the loops that exist only for it, do for their stage. */
typedef enum {
  TW_ROLE_COMPUTE, /* buffer = value */
  TW_ROLE_INIT,    /* buffer = identity */
  TW_ROLE_UPDATE,  /* buffer = reducer(buffer, value), in this order */
  TW_ROLE_COPY,    /* buffer = other buffer: a cache read, a pack or a write-back */
  TW_ROLE_RELOAD,  /* a copy that brings a partial result back into a write cache */
  TW_ROLE_FILL,    /* buffer = 0, in the margin of a padded buffer; it has no claim */
  TW_ROLE_PREFETCH,
  /* In a pipeline, the FOR that is its prologue, and the IF in its loop that fills for a later
   * iteration. The prologue holds a second copy of those loops, with their own roles. */
  TW_ROLE_AHEAD,
} TwRole;

/* Links the canvas, the IR and the C. Passes keep it. */
typedef struct {
  const char *stage; /* as steps name it, or NULL */
  const char *loop;  /* TW_STMT_FOR, and a call's outermost loop: as steps name it, or NULL */
  int step;          /* the step that made it, counting from 1; 0 for the kernel */
  TwRole role;
} TwOrigin;

typedef struct {
  const char *step;      /* the step that sets it */
  const char *adjective; /* as the IR prints it */
  bool is_concurrent;    /* iterations run at once, so none may depend on another */
  bool is_expanded;      /* the loop becomes straight code, so it needs a constant extent */
} TwLoopMarkInfo;

/* clang-format off */
#define TW_LOOP_MARKS(ROW) \
  ROW(TW_LOOP_SERIAL,   "",          "",           false, false) \
  ROW(TW_LOOP_VECTOR,   "vectorize", "vectorized", true,  true) \
  ROW(TW_LOOP_UNROLLED, "unroll",    "unrolled",   false, true) \
  ROW(TW_LOOP_PARALLEL, "parallel",  "parallel",   true,  false)
/* clang-format on */

typedef enum { TW_LOOP_MARKS(TW_ROW_ENUMERATOR) } TwLoopMark;
enum { TW_LOOP_MARK_COUNT = TW_LOOP_MARKS(TW_ROW_COUNT) };
extern const TwLoopMarkInfo tw_loop_marks[TW_LOOP_MARK_COUNT];

typedef enum { TW_TAIL_GUARD, TW_TAIL_PEEL, TW_TAIL_SHIFT, TW_TAIL_PAD } TwTail;

/* The element that a write stands for. Lowering states it; the proof checks it and never trusts it.
 * Later passes may drop it. */
typedef struct {
  const TwTensor *tensor; /* of the kernel, or the partial stage of a factoring */
  TwExprs element;
  TwExprs point; /* updates: the values of the reduction axes */
  /* NULL, or where it is false the write is padding. Padding of a spatial loop writes junk that no
   * live statement reads; padding of a reduction loop adds the identity to `element`. */
  const TwExpr *live;
  const TwExpr *live_point; /* as `live`, for the padding of reduction loops */
} TwClaim;

/* A view of a buffer as one of an intrinsic's tensors: formal[f0, f1, …] is
 * buffer[origin + f0 * steps[0] + f1 * steps[1] + …]. */
typedef struct {
  const TwTensor *formal;
  const TwTensor *buffer;
  TwExprs origin; /* for each dimension of the buffer; after flattening, one offset */
  TwExprs steps;  /* formal rank × origin.count, row-major; after flattening, the strides */
  /* A bit for each dimension whose index may run past its extent, on into the next rows. With it,
   * element 9 of a row of 7 is element 2 of the next row, which is where memory has it. */
  guint64 carries;
} TwOperand;

typedef enum {
  TW_CALL_BODY,   /* output = the result */
  TW_CALL_UPDATE, /* output = reducer(output, the result) */
  TW_CALL_INIT,   /* output = the identity */
} TwCallMode;

/* Numbers of calls in one queue, kept at run time for later waits. A queue counts its calls from 1,
 * and each slot starts at 0. Compared by identity. */
typedef struct {
  const char *name;
  int64_t slots;
} TwTickets;

typedef struct {
  const TwTickets *tickets; /* NULL if there is no ticket */
  const TwExpr *slot;
} TwTicket;

typedef struct {
  const TwIntrinsic *intrinsic;
  TwCallMode mode;
  TwExprs sizes;               /* for each size of the description */
  TwExprs scalars;             /* for each scalar input */
  TW_LIST(TwOperand) operands; /* for each input tensor, then the output */
  const TwClaim *claim;        /* in terms of the axes of the description's stage */
  const TwExpr *when;          /* NULL, or where it is false the statement's `body` runs instead */
  const TwImpl *impl;          /* NULL while the call is abstract */
  TW_LIST(TwTicket) tickets;   /* if the impl has a queue: where the call leaves its number */
} TwCall;

typedef enum {
  TW_STMT_BLOCK,
  TW_STMT_FOR,
  TW_STMT_IF,
  TW_STMT_LET,
  TW_STMT_ALLOC,
  TW_STMT_STORE,
  TW_STMT_CALL,
  TW_STMT_PREFETCH, /* its address may be out of bounds, so it is never read */
  TW_STMT_EVAL,     /* evaluates a TW_OP_EXTERN for its effect */
  TW_STMT_SETUP,    /* gives a state of the device its values */
  TW_STMT_WAIT,     /* returns once the call in a ticket has finished, and so all before it */
} TwStmtKind;

typedef struct {
  const TwVar *var;
  const TwExpr *begin;
  const TwExpr *end; /* exclusive; the loop is empty if it is not above `begin` */
  TwLoopMark mark;
  int64_t bound; /* a constant that end - begin never exceeds, or 0 if none is known */
  bool is_reduction;
  bool is_short_vector; /* a serial copy of a vector loop, so its iterations are independent */
  TwExprs peels;        /* conditions for full tiles, whose iterations get a loop of their own */
  /* For display, on the outer loop of a split: it covers `tiled_extent` in tiles of `tile`. */
  int64_t tile;
  const TwExpr *tiled_extent;
  TwTail tail; /* the one in force, which is a guard where padding was not possible */
  int depth;   /* for display: that of its pipeline, or 0 */
} TwFor;

typedef enum { TW_STORAGE_UNPLANNED, TW_STORAGE_STACK, TW_STORAGE_WORKSPACE } TwStorage;

struct TwStmt {
  TwStmtKind kind;
  TwOrigin origin;
  /* FOR, IF, LET, ALLOC: what is inside. CALL: the loops that it stands for, or NULL. */
  const TwStmt *body;
  union {
    TwStmts block;
    TwFor loop;
    struct {
      const TwExpr *test;
      const TwStmt *otherwise; /* or NULL */
    } branch;
    struct {
      const TwVar *var;
      const TwExpr *value;
    } let;
    struct {
      const TwTensor *buffer;
      TwStorage storage;
      int slot;       /* of the workspace or of a memory's pool; buffers take turns in it */
      int64_t offset; /* in a memory that has a capacity: where it starts there, in bytes */
      int64_t bytes;  /* in a declared memory: the most that it takes, or -1 if there is no limit */
    } alloc;
    struct {
      const TwTensor *buffer;
      TwExprs indices;
      const TwExpr *value; /* NULL in a PREFETCH */
      const TwClaim *claim;
    } store;
    TwCall call;
    const TwExpr *eval;
    struct {
      const TwImpl *impl; /* whose prelude the text may need */
      const TwStateSetup *text;
      TwExprs arguments; /* for each of the text's; a pointer is a TW_OP_ADDRESS */
    } setup;
    struct {
      const TwImpl *impl; /* its queue is the one waited for */
      TwTicket ticket;    /* with none, it waits for all calls in the queue */
    } wait;
  };
};

/* `rfactor` restates `whole` as `merge` over `partial`. The axes of `partial` are those of `whole`,
 * then one more, which `merge` reduces. `merge` defines the tensor of `whole`. */
typedef struct {
  const TwStage *whole;
  const TwStage *partial;
  const TwStage *merge;
  TwExprs point; /* the reduction axes of `whole`, in terms of the axes of `partial` */
} TwFactoring;
typedef TW_LIST(TwFactoring) TwFactorings;

/* The kernel's tensor of which `tensor` holds partial results, or else `tensor` itself. */
const TwTensor *tw_factorings_find_whole(TwFactorings factorings, const TwTensor *tensor);

/* `whole`, which a factoring may have made or may go on from, with its terms in another form. That
 * of `scatter` is select(INDEX == axis, …, identity), and in the nest a LET gives the axis INDEX.
 * That of `extract` reads a new stage. */
typedef struct {
  const TwStage *whole;
  const TwStage *restated;
  const TwStage *operand; /* that new stage, or NULL */
} TwRestatement;
typedef TW_LIST(TwRestatement) TwRestatements;

typedef struct {
  TwArena *arena; /* holds it, and keeps all that it points to */
  const char *name;
  const TwKernel *kernel;
  TwParams params;     /* sizes, inputs, outputs: the order of the C function */
  TwTensors constants; /* tables at file scope */
  TwExprs assumptions; /* tested on entry */
  TwAttrs attrs;
  TwFactorings factorings; /* in the order in which they were made */
  TwRestatements restatements;
  TwStrings notes; /* what the user should know, such as a loop that stayed scalar */
  const TwStmt *body;
} TwFunc;

TwFunc *tw_func_ref(const TwFunc *func);
void tw_func_unref(TwFunc *func);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TwFunc, tw_func_unref)

/* A writable copy in `arena`, which then keeps the arena of `func`. It is not a new reference. */
TwFunc *tw_func_copy(TwArena *arena, const TwFunc *func);
const TwFunc *tw_func_with_body(TwArena *arena, const TwFunc *func, const TwStmt *body);

/* Flattens blocks and skips NULLs; a block of one statement is that statement. */
const TwStmt *tw_block(TwArena *arena, TwStmts items);
const TwStmt *tw_sequence(TwArena *arena, const TwStmt *first, const TwStmt *second);
bool tw_stmt_is_empty(const TwStmt *stmt); /* NULL, or a block of nothing */
bool tw_stmt_is_loop(const TwStmt *stmt, TwLoopMark mark);
/* The variable or the buffer that it binds in its body, or NULL. */
const void *tw_stmt_get_declared(const TwStmt *stmt);
const TwStmt *tw_for(TwArena *arena, TwOrigin origin, TwFor loop, const TwStmt *body);
/* Just `body` if `test` is NULL. */
const TwStmt *tw_if(TwArena *arena, TwOrigin origin, const TwExpr *test, const TwStmt *body,
                    const TwStmt *otherwise);
const TwStmt *tw_let(TwArena *arena, TwOrigin origin, const TwVar *var, const TwExpr *value,
                     const TwStmt *body);
const TwStmt *tw_alloc(TwArena *arena, TwOrigin origin, const TwTensor *buffer, const TwStmt *body);
const TwStmt *tw_store(TwArena *arena, TwOrigin origin, const TwTensor *buffer, TwExprs indices,
                       const TwExpr *value, const TwClaim *claim);
/* A store, with no claim, to the element that the load `place` reads. */
const TwStmt *tw_store_to(TwArena *arena, TwOrigin origin, const TwExpr *place,
                          const TwExpr *value);
/* The element that a store writes, as a load. */
const TwExpr *tw_store_get_target(TwArena *arena, const TwStmt *store);
const TwStmt *tw_prefetch(TwArena *arena, TwOrigin origin, const TwTensor *buffer, TwExprs indices);
const TwStmt *tw_call(TwArena *arena, TwOrigin origin, TwCall call, const TwStmt *loops);
const TwStmt *tw_eval(TwArena *arena, TwOrigin origin, const TwExpr *call);
const TwStmt *tw_stmt_with_body(TwArena *arena, const TwStmt *stmt, const TwStmt *body);
