/* The IR as text, for people. Expressions are in the kernel language. Free strings with g_free. */
#pragma once

#include "core/ir/stmt.h"

/* With no more parentheses than its meaning needs. */
char *tw_expr_to_text(const TwExpr *expr);
/* What its outermost node does: "+", "exp", the type of a cast, the name of a C function. */
const char *tw_expr_get_operation(const TwExpr *expr);
/* `A[i, k + 1]` */
char *tw_access_to_text(const TwTensor *tensor, TwExprs indices);
/* `f32[M, K]` */
char *tw_tensor_type_to_text(const TwTensor *tensor);

/* Appends to `out`. `hook`, which may be NULL, sees each node first: it returns true if it has
 * appended its own text, which must need no parentheses. The canvas finds its chips this way. */
typedef bool (*TwPrintHook)(GString *out, const TwExpr *expr, void *data);
void tw_expr_print(GString *out, const TwExpr *expr, TwPrintHook hook, void *data);

/* "for", "store" */
const char *tw_stmt_kind_name(TwStmtKind kind);
/* The first line of a statement, without a brace: `for i < 16`, `C[i] += A[i]`. "" for a block. */
char *tw_stmt_heading(const TwStmt *stmt);
char *tw_stmt_to_text(const TwStmt *stmt);
char *tw_func_to_text(const TwFunc *func);

typedef enum {
  TW_LISTING_LOOPS,    /* a statement a line */
  TW_LISTING_EXPLICIT, /* a read, a computation or a write a line */
} TwListingStyle;

typedef struct {
  const TwStmt *stmt; /* NULL on the lines of the function itself */
  TwOrigin origin;    /* that of `stmt` */
} TwListingLine;

/* A function as text, with what each line stands for. It keeps the function. */
typedef struct {
  TwArena *arena;
  const char *text;             /* every line ends in a newline */
  TW_LIST(TwListingLine) lines; /* from 0 */
} TwListing;

TwListing *tw_listing_new(const TwFunc *func, TwListingStyle style);
void tw_listing_free(TwListing *listing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TwListing, tw_listing_free)
