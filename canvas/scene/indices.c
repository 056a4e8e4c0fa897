#include "canvas/scene/indices.h"

#include "core/analysis/linear.h"
#include "core/ir/print.h"
#include "core/ir/walk.h"

enum { MOST_TERMS_KEPT = 3 };

typedef struct {
  TwRewriter rewriter;
  TwStmts loops;
  int kept; /* terms of each sum */
  const TwExpr *ellipsis;
} Abridger;

/* The innermost loop that it changes with, or -1. */
static int find_depth(const Abridger *abridger, const TwExpr *atom) {
  int depth = abridger->loops.count - 1;
  while (depth >= 0 && !tw_expr_uses_var(atom, abridger->loops.at[depth]->loop.var))
    depth--;
  return depth;
}

/* Where a sliding window starts is a long choice, and the same in every index. */
static bool is_kept(const Abridger *abridger, TwLinear sum, int term) {
  TwTerm own = sum.terms.at[term];
  if (sum.terms.count <= 2 && own.atom->op == TW_OP_VAR && own.factor == 1)
    return true; /* an ellipsis would be no shorter */
  int depth = find_depth(abridger, own.atom), deeper = 0;
  for (int i = 0; i < sum.terms.count; i++)
    deeper += sum.terms.at[i].atom->op != TW_OP_SELECT &&
              find_depth(abridger, sum.terms.at[i].atom) > depth;
  bool is_size = depth < 0 && own.atom->op == TW_OP_VAR;
  return own.atom->op != TW_OP_SELECT && (is_size || deeper < abridger->kept);
}

static const TwExpr *abridge(const TwExpr *expr, void *data) {
  const Abridger *abridger = data;
  TwArena *arena = abridger->rewriter.arena;
  if (expr->op == TW_OP_SELECT && expr->type == TW_INDEX && expr->lanes == 1)
    return abridger->ellipsis;
  if (!tw_is_index_sum(expr))
    return NULL;
  TwLinear sum = tw_linear_from_expr(arena, expr);
  const TwExpr *result = NULL;
  for (int i = 0; i < sum.terms.count; i++) {
    if (sum.terms.at[i].atom == expr) /* too large to take apart */
      return NULL;
    result = is_kept(abridger, sum, i) ? result : abridger->ellipsis;
  }
  for (int i = 0; i < sum.terms.count; i++) {
    if (!is_kept(abridger, sum, i))
      continue;
    int64_t factor = sum.terms.at[i].factor;
    bool subtracts = result && factor < 0 && factor != INT64_MIN;
    const TwExpr *term = tw_scale(arena, tw_expr_rewrite(sum.terms.at[i].atom, &abridger->rewriter),
                                  subtracts ? -factor : factor);
    result = !result ? term : subtracts ? tw_sub(arena, result, term) : tw_add(arena, result, term);
  }
  return result ? tw_offset(arena, result, sum.constant) : expr;
}

static const char *print(TwArena *arena, const TwTensor *buffer, TwExprs indices) {
  g_autofree char *plain = tw_access_to_text(buffer, indices);
  g_autoptr(GString) text = g_string_new(plain);
  g_string_replace(text, " * ", "·", 0);
  return tw_arena_strdup(arena, text->str);
}

const char *tw_abridge_access(TwArena *arena, const TwTensor *buffer, TwExprs indices,
                              TwStmts loops, int most) {
  const char *text = print(arena, buffer, indices);
  for (int kept = MOST_TERMS_KEPT; kept > 0 && g_utf8_strlen(text, -1) > most; kept--) {
    Abridger abridger = {{.arena = arena, .before_expr = abridge, .data = &abridger},
                         loops,
                         kept,
                         tw_var(arena, tw_var_new(arena, "…", TW_INDEX))};
    text = print(arena, buffer, tw_exprs_rewrite(indices, &abridger.rewriter));
  }
  return text;
}
