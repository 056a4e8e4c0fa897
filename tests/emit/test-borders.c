/* Interiors, fused loops and loops that end early. Each case's loops are read on their own, and the
 * values of all are checked together, as the outputs of one kernel. */
#include "core/ir/walk.h"
#include "tests/emit/support.h"

typedef struct {
  const char *name;
  const char *stages; /* `@` stands for the name, which is the output's */
  const char *steps;
  int interiors; /* innermost loops that read A, B, U, P, Q or S with no choice and no division */
  int lanes;     /* that their loads have at least */
} Case;

#define INPUTS                                                                                     \
  "A: f32[H, W], B: f32[H, V], U: u8[H, W], P: f32[H, W, 3], Q: i32[2, H, W, 4], S: i32[W, W], "   \
  "K: f32[V], T: f32[4], k: i8"
#define VECTORS "split @.x 8 -> xo xi\nvectorize @.xi"
#define TAPS "split @.x 8 -> xo xi\nreorder @ xo r s xi\nvectorize @.xi"
#define CLAMPED "A[clamp(y + r - 1, 0, H - 1), clamp(x + s - 1, 0, W - 1)]"
#define PADDED "select(1 <= y + r <= H and 1 <= x + s <= W, A[y + r - 1, x + s - 1], 0) * T[s]"
#define FUSED "split @.f 8 -> fo fi\nvectorize @.fi"

static const Case cases[] = {
    {"bytes", "@[y < H, x < W] = reduce_max(r < 1, s < 3, U[y, clamp(x + s - 1, 0, W - 1)])",
     "split @.x 32 -> xo xi\nreorder @ xo r s xi\nunroll @.s\nvectorize @.xi", 1, 32},
    {"rolled", "@[y < H, x < W] = sum(r < 3, s < 3, " CLAMPED ")", TAPS, 1, 8},
    {"zeros", "@[y < H, x < W] = sum(r < 3, s < 3, " PADDED ")", TAPS "\nunroll @.s", 1, 8},
    {"any_taps", "@[y < H, x < W] = sum(r < 1, s < V, A[y, clamp(x + s - V / 2, 0, W - 1)] * K[s])",
     TAPS, 1, 8},
    {"shifted", "@[y < H, x < W] = A[y, max(x - 2, 0)] - A[y, min(x + 1, W - 1)]",
     "split @.x 8 tail=shift -> xo xi\nvectorize @.xi\nparallel @.y", 1, 8},
    {"mirror", "@[y < H, x < W] = A[y, abs(x - 1)] + A[y, W - 1 - abs(W - 2 - x)]", VECTORS, 1, 8},
    {"reflect",
     "@[y < H, x < W + 2] = A[y, select(x < 1, 1 - x, select(x > W, 2 * W - 1 - x, x - 1))]",
     VECTORS, 1, 8},
    {"ring", "@[y < H, x < W] = A[(y + 1) % H, (x + W - 2) % W] * A[y, (x + 1) % W]", VECTORS, 1,
     8},
    {"wrapped_pad", "@[y < H, x < W + 4] = A[y, (x - 2) % W]", VECTORS, 1, 8},
    {"roll", "@[y < H, x < W] = A[y, (x - V) % W]", VECTORS, 2, 8},
    {"moved", "@[y < H, x < W] = A[y, (x + i64(k)) % W]", VECTORS, 2, 8},
    {"moved_taps", "@[y < H, x < W] = sum(r < 1, s < 3, A[y, (x + s + V) % W])", TAPS, 2, 8},
    {"repeated", "@[y < H, x < 3 * W] = A[y, x % W] - A[y, (V - 2 * x) % W]", VECTORS, 0, 8},
    {"joined",
     "@[y < H, x < 2 * W + V] = select(x < W, A[y, x], select(x < W + V, B[y, x - W], A[y, x - W - "
     "V]))",
     VECTORS, 3, 8},
    {"placed",
     "@_edge[y < H, x < W + 2] = A[y, clamp(x - 1, 0, W - 1)]\n"
     "@[y < H, x < W] = @_edge[y, x] + @_edge[y, x + 2]",
     "tile @.y @.x 2 32 -> yo xo yi xi\ncompute_at @_edge @.xo\nsplit @_edge.x 8 -> xo xi\n"
     "vectorize @_edge.xi",
     1, 8},
    {"scalars", "@[y < H, x < W] = A[y, max(x - 1, 0)] + select(x == W - 1, 0, A[y, (x + 1) % W])",
     "", 3, 1},
    {"pixels", "@[y < H, x < W, c < 3] = P[y, x, c] - P[y, max(x - 1, 0), c]",
     "fuse @.x @.c -> f\n" FUSED, 1, 8},
    {"planes", "@[n < 2, y < H, x < W, c < 4] = Q[n, y, x, c] + 1",
     "fuse @.x @.c -> g\nfuse @.y @.g -> f\n" FUSED, 1, 8},
    {"rows", "@[n < 2, y < H, x < W, c < 4] = Q[n, y, x, c] + 1",
     "fuse @.y @.x -> g\nfuse @.g @.c -> f\n" FUSED, 1, 8},
    {"flat", "@[y < H, x < W] = select(x > 0, A[y, x - 1], 0) + A[y, min(x + 1, W - 1)]",
     "fuse @.y @.x -> f\n" FUSED, 0, 8},
    {"band", "@[i < W] = sum(j < W, select(i - 4 < j <= i, S[i, j], 0))", "", 1, 1},
    {"causal", "@[i < W] = reduce_min(j < W, select(j > i, 2147483647, S[i, j]))",
     "split @.j 8 -> jo ji\nrfactor @.ji -> @_part\nvectorize @_part.ji", 1, 8},
    {"earlier",
     "@_mask[i < W, j < W] = select(j <= i, S[i, j], 0)\n@[i < W] = sum(j < W, @_mask[i, j])",
     "compute_at @_mask @.i", 1, 1},
    {"masked", "@[i < W] = sum(j < W, i32(abs(i - j) < 20) * S[i, j])", "", 2, 1},
};

static char *write_kernel(const Case *first, int count) {
  g_autoptr(GString) outputs = g_string_new(NULL);
  g_autoptr(GString) stages = g_string_new(NULL);
  g_autoptr(GString) steps = g_string_new(NULL);
  for (const Case *each = first; each < first + count; each++) {
    g_string_append_printf(outputs, "%s%s", each == first ? "" : ", ", each->name);
    g_string_append_printf(stages, "%s\n", each->stages);
    g_string_append_printf(steps, "%s\n", each->steps);
    g_string_replace(stages, "@", each->name, 0);
    g_string_replace(steps, "@", each->name, 0);
  }
  return g_strdup_printf("kernel k(" INPUTS ") -> %s {\nsample H = 3, W = 96, V = 19\n"
                         "assume W >= 2\n%s}\nschedule k {\n%s}\n",
                         outputs->str, stages->str, steps->str);
}

typedef struct {
  int lanes;
  int plain_loads;
  bool is_spoilt;
} LoopReading;

static bool read_expr(const TwExpr *expr, void *data) {
  LoopReading *reading = data;
  reading->is_spoilt |= expr->op == TW_OP_SELECT && expr->type != TW_INDEX;
  if (expr->op != TW_OP_LOAD || expr->tensor->kind != TW_TENSOR_INPUT ||
      expr->tensor->shape.count == 1)
    return true;
  const TwExpr *offset = expr->args.at[0];
  bool is_dense = offset->op == TW_OP_RAMP && tw_expr_equals_int(offset->args.at[1], 1);
  bool is_linear = !tw_expr_has_op(offset, TW_OPS_EXTREME | TW_OPS_CHOICE | TW_OPS_DIVISION);
  reading->plain_loads++;
  reading->is_spoilt |= expr->lanes < reading->lanes || !(expr->lanes > 1 ? is_dense : is_linear);
  return false;
}

static void test_loops(const void *data) {
  const Case *each = data;
  g_autofree char *text = write_kernel(each, 1);
  g_autoptr(TwCode) code = tw_code_from_text(text, "avx2");
  g_autoptr(TwArena) arena = tw_arena_new();
  TwStmts loops = tw_stmt_list(arena, code->exports.at[0].func->body, TW_STMT_FOR);
  int interiors = 0;
  for (int i = 0; i < loops.count; i++) {
    const TwStmt *body = loops.at[i]->body;
    if (tw_stmt_list(arena, body, TW_STMT_FOR).count || tw_stmt_list(arena, body, TW_STMT_IF).count)
      continue;
    LoopReading reading = {.lanes = each->lanes};
    tw_stmt_visit(body, &(TwVisitor){.enter_expr = read_expr, .data = &reading});
    interiors += reading.plain_loads > 0 && !reading.is_spoilt;
  }
  if (interiors != each->interiors)
    g_printerr("%s\n", code->source);
  g_assert_cmpint(interiors, ==, each->interiors);
  /* A vector that goes lane by lane, at a border too, would have a note. */
  g_assert_cmpint(code->exports.at[0].func->notes.count, ==, 0);
}

/* How many terms its sums take. It has no tests. */
static int64_t count_updates(const TwStmt *stmt, TwArena *arena, TwBindings known) {
  int64_t count = 0;
  int64_t begin = 0;
  int64_t end = 0;
  switch (stmt->kind) {
  case TW_STMT_BLOCK:
    for (int i = 0; i < stmt->block.count; i++)
      count += count_updates(stmt->block.at[i], arena, known);
    return count;
  case TW_STMT_FOR:
    g_assert_true(tw_expr_evaluate(stmt->loop.begin, known, &begin));
    g_assert_true(tw_expr_evaluate(stmt->loop.end, known, &end));
    tw_append(arena, &known, (TwBinding){stmt->loop.var, begin});
    for (TwBinding *own = &known.at[known.count - 1]; own->value < end; own->value++)
      count += count_updates(stmt->body, arena, tw_list_copy(arena, known));
    return count;
  case TW_STMT_LET:
    if (tw_expr_evaluate(stmt->let.value, known, &begin))
      tw_append(arena, &known, (TwBinding){stmt->let.var, begin});
    return count_updates(stmt->body, arena, known);
  case TW_STMT_ALLOC: return count_updates(stmt->body, arena, known);
  default:
    g_assert_cmpint(stmt->kind, ==, TW_STMT_STORE);
    return stmt->origin.role == TW_ROLE_UPDATE && stmt->store.value->op == TW_OP_ADD;
  }
}

static void assert_terms(const char *term, int64_t expected) {
  g_autofree char *text = g_strdup_printf("kernel k(X: f32[n, n], I: i32[n, n]) -> Out {\n"
                                          "Low[i < n, j < n] = select(j <= i, X[i, j], 0)\n"
                                          "Out[i < n] = sum(j < n, %s)\n}",
                                          term);
  g_autoptr(TwCode) code = tw_code_from_text(text, "avx2");
  g_autoptr(TwArena) arena = tw_arena_new();
  const TwFunc *func = code->exports.at[0].func;
  TwBindings sizes = {0};
  tw_append(arena, &sizes, (TwBinding){func->params.at[0].var, 40});
  g_assert_cmpint(count_updates(func->body, arena, sizes), ==, expected);
}

static void test_reductions_end(void) {
  enum { SQUARE = 40 * 40, TRIANGLE = 40 * 41 / 2 };
  assert_terms("select(i - 4 < j <= i, X[i, j], 0)", 4 * 40 - 6);
  assert_terms("select(j == i, X[i, j], 0)", 40);
  assert_terms("select(j / 8 == i / 8, X[i, j], 0)", 8 * 40);
  assert_terms("Low[i, j]", TRIANGLE);
  assert_terms("Low[j, i] * Low[j, i]", TRIANGLE);
  assert_terms("select(j <= i, I[i, j], 0) * I[j, i]", TRIANGLE);
  assert_terms("select(j <= i, X[i, j], 1)", SQUARE);
  /* The other factor may be a NaN. */
  assert_terms("Low[i, j] * X[j, i]", SQUARE);
  assert_terms("select(j <= i, X[i, j], 0) * X[j, i]", SQUARE);
}

#define MASKED_ROWS                                                                                \
  "kernel k(A: f32[H, W], M: i32[H]) -> Out {\nsample H = 5, W = 9\n"                              \
  "F[y < H, x < W] = A[y, x] * 2\nG[y < H, x < W] = F[y, x] + 1\n"                                 \
  "P[y < H, x < W] = A[y, x] * 3\nQ[y < H, x < W] = A[y, x] * 5\n"                                 \
  "Out[y < H, x < W] = select(M[y] > 0, G[y, x], 0) + select(A[y, x] > 0, P[y, x], 0) + "          \
  "select(y + 1 < H and M[y + 1] > 0, Q[y, x], 0)\n}\n"                                            \
  "schedule k {\ncompute_at G Out.y\ncompute_at F Out.y\ncompute_at P Out.y\ncompute_at Q "        \
  "Out.y\n}"

static void test_unread_producers(void) {
  g_autoptr(TwCode) code = tw_code_from_text(MASKED_ROWS, "avx2");
  tw_assert_matches(code->source, "if \\(M\\[y\\] > 0\\) \\{\\s+for", 2);
  /* M has no row for the last y, and each x has a test of its own. */
  tw_assert_matches(code->source, "if \\((M\\[y \\+ 1|A\\[)", 0);
  g_autoptr(TwSchedule) schedule = tw_test_schedule(MASKED_ROWS);
  TwRunOptions options = tw_strict_options("gcc", "avx2");
  tw_assert_check_passes(schedule, &options, &(TwCheckRequest){.effort = 1});
}

static void test_values(void) {
  g_autofree char *text = write_kernel(cases, G_N_ELEMENTS(cases));
  g_autoptr(TwSchedule) schedule = tw_test_schedule(text);
  TwRunOptions options = tw_strict_options("gcc", "avx2");
  tw_assert_check_passes(schedule, &options, &(TwCheckRequest){.effort = 1});
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autofree char *path = g_strconcat("/emit/borders/", cases[i].name, NULL);
    g_test_add_data_func(path, &cases[i], test_loops);
  }
  g_test_add_func("/emit/borders/reductions-end", test_reductions_end);
  g_test_add_func("/emit/borders/unread-producers", test_unread_producers);
  g_test_add_func("/emit/borders/values", test_values);
  return g_test_run();
}
