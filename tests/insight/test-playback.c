/* Playbacks, against running the loops element by element. `-m slow` tries more random ones. */
#include "core/insight/playback-words.h"
#include "tests/property/random-kernel.h"
#include "tests/property/random-steps.h"
#include "tests/support/support.h"

static const TwMachine machine = {{32 << 10, 512 << 10, 32 << 20}, 64, 32, 16, 3};

static const char matmul[] = "kernel k(A: f32[M, K], B: f32[K, N]) -> C {\n"
                             "  sample M = 7, N = 19, K = 5\n"
                             "  C[i < M, j < N] = sum(k < K, A[i, k] * B[k, j])\n"
                             "}\n";
static const char blur[] = "kernel k(A: f32[H + 2, W + 3]) -> B {\n"
                           "  sample H = 14, W = 9\n"
                           "  T[y < H + 2, x < W + 2] = A[y, x] + A[y, x + 1]\n"
                           "  B[y < H, x < W] = T[y, x] + T[y + 1, x + 1] + T[y + 2, x + 2]\n"
                           "}\n";
static const char strides[] = "kernel k(A: u8[2 * N, 3 * N], D: f64[N, N]) -> B {\n"
                              "  sample N = 11\n"
                              "  B[y < N, x < N] = (f64(A[2 * y, 3 * x]) + D[x, x]\n"
                              "    + D[max(y - 1, 0), (x + y) / 2])\n"
                              "}\n";
static const char sliding[] = "split B.y 8 -> yo yi\ncompute_at T B.yi\nstore_at T B.yo";
static const char packed[] = "tile C.i C.j 3 8 -> io jo ii ji\nreorder C jo io k ii ji\n"
                             "pack B at C.jo -> Bp\ncache_write C at C.io -> Cw";

static TwSchedule *make_schedule(const char *kernel, const char *steps) {
  g_autofree char *text = g_strdup_printf("%sschedule k {\n%s\n}\n", kernel, steps);
  return tw_test_schedule(text);
}

/* Time is the count of stores so far. An event knows the life of the buffer that it met. */
typedef struct {
  int time, tensor, life;
  int64_t shown, address;
  int64_t started; /* the kernel's element whose computation it begins, or -1 */
  bool is_write;
} Event;

typedef struct {
  int begin, end;
  int *lives; /* of each tensor's buffer, or 0 if it has none then */
} Span;

typedef struct {
  TwArena *arena;
  const TwPlayback *playback;
  int time, life_count;
  int *lives;
  GHashTable **contents; /* of each buffer: from an address to the place shown of what it holds */
  TW_LIST(Event) events;
  TW_LIST(Span) iterations;
} Trace;

static int64_t evaluate(const TwExpr *expr, TwBindings values) {
  int64_t value = 0;
  g_assert_true(tw_expr_evaluate(expr, values, &value));
  return value;
}

static int64_t flatten(TwExprs indices, const int *axes, const int64_t *extents,
                       TwBindings values) {
  int64_t place = 0;
  for (int i = 0; i < indices.count; i++)
    place = place * extents[i] + evaluate(indices.at[axes ? axes[i] : i], values);
  return place;
}

static int find_tensor(const TwPlayback *playback, const TwTensor *buffer) {
  int index = 0;
  while (playback->tensors.at[index].buffer != buffer)
    index++;
  return index;
}

/* What a read stands for is found from what was written there, and not from the kernel. */
static void record(Trace *trace, const TwStoreInsight *store, const TwAccessInsight *access,
                   TwBindings values) {
  int index = find_tensor(trace->playback, access->buffer);
  const TwPlayedTensor *tensor = &trace->playback->tensors.at[index];
  const TwClaim *claim = store->stmt->store.claim;
  TwRole role = store->stmt->origin.role;
  int64_t address =
      flatten(tw_store_get_indices(store, access), NULL, tensor->buffer_extents, values);
  Event event = {trace->time, index, trace->lives[index], address, address, -1, access->is_write};
  if (tensor->alloc && !tensor->copy) {
    if (access->is_write)
      g_hash_table_insert(
          trace->contents[index], GINT_TO_POINTER(address),
          GINT_TO_POINTER(flatten(claim->element, tensor->axes, tensor->extents, values)));
    event.shown =
        GPOINTER_TO_INT(g_hash_table_lookup(trace->contents[index], GINT_TO_POINTER(address)));
  }
  if (access->is_write && !tensor->copy && (role == TW_ROLE_COMPUTE || role == TW_ROLE_INIT))
    event.started = event.shown;
  tw_append(trace->arena, &trace->events, event);
}

static void execute(Trace *trace, const TwStmt *stmt, TwBindings values);

static void execute_loop(Trace *trace, const TwStmt *loop, TwBindings values) {
  int64_t end = evaluate(loop->loop.end, values);
  tw_append(trace->arena, &values, (TwBinding){loop->loop.var, evaluate(loop->loop.begin, values)});
  for (int64_t *at = &values.at[values.count - 1].value; *at < end; ++*at) {
    int begin = trace->time;
    execute(trace, loop->body, values);
    size_t size = sizeof(int) * (size_t)trace->playback->tensors.count;
    if (loop == trace->playback->loop->stmt)
      tw_append(trace->arena, &trace->iterations,
                (Span){begin, trace->time, tw_arena_copy(trace->arena, trace->lives, size)});
  }
}

static void execute(Trace *trace, const TwStmt *stmt, TwBindings values) {
  if (!stmt)
    return;
  const TwStoreInsight *store = tw_insight_get_store(trace->playback->insight, stmt);
  if (stmt->kind == TW_STMT_BLOCK) {
    for (int i = 0; i < stmt->block.count; i++)
      execute(trace, stmt->block.at[i], values);
  } else if (stmt->kind == TW_STMT_FOR) {
    execute_loop(trace, stmt, values);
  } else if (stmt->kind == TW_STMT_IF) {
    execute(trace, evaluate(stmt->branch.test, values) ? stmt->body : stmt->branch.otherwise,
            values);
  } else if (stmt->kind == TW_STMT_ALLOC) {
    int *life = &trace->lives[find_tensor(trace->playback, stmt->alloc.buffer)];
    *life = ++trace->life_count;
    execute(trace, stmt->body, values);
    *life = 0;
  } else if (store) {
    for (int i = 0; i < store->accesses.count; i++)
      record(trace, store, &store->accesses.at[i], values);
    trace->time++;
  } else {
    execute(trace, stmt->body, values);
  }
}

typedef struct {
  bool is_written, is_read, was_touched, was_in_buffer, will_be_read;
  int starts_before, starts;
} Fate;

static TwElementState get_state(Fate fate) {
  return fate.is_written                           ? TW_ELEMENT_WRITTEN
         : fate.is_read                            ? TW_ELEMENT_READ
         : fate.was_in_buffer && fate.will_be_read ? TW_ELEMENT_KEPT
         : fate.was_touched                        ? TW_ELEMENT_DONE
                                                   : TW_ELEMENT_UNTOUCHED;
}

static void assert_tensor(const Trace *trace, Span span, const TwMoment *moment, int index) {
  const TwTensorMoment *played = &moment->tensors.at[index];
  const TwPlayedTensor *tensor = played->tensor;
  int64_t count = 1;
  for (int i = 0; i < tensor->rank; i++)
    count *= tensor->extents[i];
  g_autofree Fate *fates = g_new0(Fate, count + 1);
  g_autoptr(GHashTable) lines = g_hash_table_new(NULL, NULL);
  for (const Event *event = trace->events.at; event < trace->events.at + trace->events.count;
       event++) {
    if (event->tensor != index)
      continue;
    Fate *fate = &fates[event->shown];
    bool is_same_buffer = event->life == span.lives[index];
    if (event->time < span.begin) {
      fate->was_touched |= is_same_buffer || !tensor->copy;
      fate->was_in_buffer |= is_same_buffer;
      fate->starts_before += event->started >= 0;
    } else if (event->time < span.end) {
      *(event->is_write ? &fate->is_written : &fate->is_read) = true;
      fate->starts += event->started >= 0;
      g_hash_table_add(lines, GINT_TO_POINTER(event->address * tw_type_size(tensor->buffer->type) /
                                              machine.line_bytes));
    } else {
      fate->will_be_read |= is_same_buffer && !event->is_write;
    }
  }
  g_assert_false(played->is_rough);
  g_assert_cmpfloat(played->lines, ==, g_hash_table_size(lines));
  g_autofree TwRange *cell = g_new0(TwRange, tensor->rank + 1);
  double touched = 0;
  for (int64_t place = 0; place < count; place++) {
    for (int64_t i = tensor->rank - 1, rest = place; i >= 0; rest /= tensor->extents[i--])
      cell[i] = (TwRange){rest % tensor->extents[i], rest % tensor->extents[i]};
    Fate fate = fates[place];
    touched += fate.is_written || fate.is_read;
    g_assert_cmpint(tw_moment_get_state(played, cell), ==, get_state(fate));
    if (!tensor->copy)
      g_assert_cmpint(tw_elements_meets(played->again, cell), ==,
                      fate.starts > 0 && fate.starts + fate.starts_before > 1);
  }
  g_assert_cmpfloat(played->elements, ==, touched);
}

/* Checks the first iterations, the last, and some between. */
static void assert_playback(const TwPlayback *playback) {
  g_autoptr(TwArena) arena = tw_arena_new();
  int count = playback->tensors.count;
  Trace trace = {arena, playback, .lives = tw_new_array(arena, int, count),
                 .contents = tw_new_array(arena, GHashTable *, count)};
  for (int i = 0; i < count; i++)
    trace.contents[i] =
        tw_arena_adopt(arena, g_hash_table_new(NULL, NULL), (GDestroyNotify)g_hash_table_unref);
  execute(&trace, playback->insight->nest->body, playback->insight->sizes);
  double fraction = 0;
  int seen = 0, last = trace.iterations.count - 1;
  do {
    if (tw_playback_seek(arena, playback, fraction).position.is_skipped)
      continue;
    g_assert_cmpint(seen, <=, last);
    if (seen < 2 || seen == last || seen % (last / 5 + 1) == 0) {
      g_autoptr(TwMoment) moment = tw_moment_new(playback, fraction);
      for (int i = 0; i < count; i++)
        assert_tensor(&trace, trace.iterations.at[seen], moment, i);
    }
    seen++;
  } while (tw_playback_step(playback, 1, &fraction));
  g_assert_cmpint(seen, ==, last + 1);
}

static void assert_every_loop(const TwSchedule *schedule) {
  TwStageInfos stages = tw_schedule_get_stages(schedule);
  for (const TwStageInfo *stage = stages.at; stage < stages.at + stages.count; stage++) {
    for (int i = 0; !stage->is_inlined && i < stage->loops.count; i++) {
      g_autoptr(TwPlayback) playback = tw_playback_new(schedule, (TwBindings){0}, &machine,
                                                       stage->name, stage->loops.at[i].name);
      assert_playback(playback);
    }
  }
}

static void test_against_execution(void) {
  static const char *const cases[][2] = {
      {matmul, ""},
      {matmul, packed},
      {matmul, "split C.k 2 -> ko ki\nreorder C ko i j ki\ncache_write C at C.i -> Cw\n"
               "cache_read A at C.ko -> Ac"},
      {matmul, "split C.j 8 -> jo ji tail=shift\nreorder C jo k i ji"},
      {matmul, "tile C.i C.j 2 4 -> io jo ii ji\nfuse C.io C.jo -> t\nparallel C.t"},
      {matmul, "split C.j 4 -> jo ji\nreorder C ji i jo\nsplit C.k 2 -> ko ki\nrfactor C.ki -> P"},
      {blur, ""},
      {blur, sliding},
      {blur, "compute_at T B.y"},
      {blur, "compute_at T B.y\npack T at B.y -> P read=2"},
      {blur, "compute_at T B.x\nstore_at T root"},
      {blur, "tile B.y B.x 4 4 -> yo xo yi xi\ncompute_at T B.xo\nparallel B.yo"},
      {blur, "reorder B x y\ncompute_at T B.x\nstore_at T root\nreorder_storage T x y"},
      {blur, "fuse B.y B.x -> f\nsplit B.f 16 -> fo fi\ncache_read T at B.fo -> Tc"},
      {strides, "split B.x 4 -> xo xi\nreorder B xi y xo"},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_test_message("%s", cases[i][1]);
    g_autoptr(TwSchedule) schedule = make_schedule(cases[i][0], cases[i][1]);
    assert_every_loop(schedule);
  }
}

static TwSchedule *add_random_steps(TwSchedule *schedule, GRand *random, bool takes_all) {
  g_autoptr(TwArena) arena = tw_arena_new();
  for (int i = 0; i < 10; i++) {
    const char *line = tw_random_step(arena, random, schedule);
    bool is_wanted = line && (takes_all || (!strstr(line, "pad") && !strstr(line, "specialize")));
    TwSchedule *next = is_wanted ? tw_schedule_apply(schedule, line, NULL, NULL) : NULL;
    if (next) {
      g_test_message("%s", line);
      tw_schedule_unref(schedule);
      schedule = next;
    }
  }
  return schedule;
}

/* Padding stands for none of a tensor's elements, and specializing would change the sizes. */
static void test_random_schedules(void) {
  for (guint32 seed = 0; seed < (g_test_slow() ? 150 : 4); seed++) {
    g_test_message("seed %u", seed);
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    const char *kernel = (const char *[]){blur, matmul, blur, strides}[seed % 4];
    g_autoptr(TwSchedule) schedule = add_random_steps(make_schedule(kernel, ""), random, false);
    assert_every_loop(schedule);
  }
}

static void test_random_kernels(void) {
  for (guint32 seed = 0; seed < (g_test_slow() ? 300 : 10); seed++) {
    g_autoptr(TwArena) arena = tw_arena_new();
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    TwDraft draft = tw_random_kernel(arena, random, "k");
    g_autofree char *text = tw_draft_to_text(&draft);
    g_autoptr(TwSchedule) schedule = add_random_steps(tw_test_schedule(text), random, true);
    g_autoptr(TwPlayback) playback =
        tw_playback_new(schedule, (TwBindings){0}, &machine, NULL, NULL);
    g_autoptr(TwMoment) moment = tw_moment_new(playback, g_rand_double(random));
    for (int i = 0; i < moment->tensors.count; i++) {
      g_assert_cmpfloat(moment->tensors.at[i].lines, <=, moment->tensors.at[i].buffer_elements);
      g_assert_null(strstr(tw_describe_tensor(arena, moment, i), "nan"));
    }
  }
}

/* `sizes` replaces the kernel's samples. A `fraction` below 0 is the typical iteration. */
static TwMoment *play(const char *kernel, const char *sizes, const char *steps, TwPlace loop,
                      double fraction) {
  g_autoptr(GRegex) sample = g_regex_new("(?<=sample ).*", 0, 0, NULL);
  g_autofree char *text = g_regex_replace_literal(sample, kernel, -1, 0, sizes, 0, NULL);
  g_autoptr(TwSchedule) schedule = make_schedule(text, steps);
  g_autoptr(TwPlayback) playback =
      tw_playback_new(schedule, (TwBindings){0}, &machine, loop.stage, loop.loop);
  return tw_moment_new(playback, fraction < 0 ? tw_playback_find_typical(playback) : fraction);
}

static int find_named(const TwMoment *moment, const char *name) {
  int index = 0;
  while (!g_str_equal(moment->tensors.at[index].tensor->buffer->name, name))
    index++;
  return index;
}

static const char *describe(const TwMoment *moment, const char *name) {
  return tw_describe_tensor(moment->arena, moment, find_named(moment, name));
}

static void test_a_column_takes_whole_lines(void) {
  g_autoptr(TwMoment) moment = play(matmul, "M = 256, N = 256, K = 256", "", TW_ROOT, 0);
  g_assert_cmpstr(tw_describe_played_loop(moment->arena, moment->playback), ==,
                  "One iteration of C.j");
  g_assert_cmpfloat(moment->tensors.at[find_named(moment, "B")].lines * 64, ==, 16 << 10);
  g_assert_true(g_str_has_prefix(describe(moment, "B"),
                                 "B[0:256, 0:1] · a column, 6% of each line · 256 lines, 16.0"));
  g_assert_true(
      g_str_has_prefix(tw_describe_lines(moment->arena, moment), "Touches 273 cache lines: 17.1"));

  /* Its 4 KiB of elements would fit L1. */
  g_autoptr(TwMoment) larger = play(matmul, "M = 1024, N = 1024, K = 1024", "", TW_ROOT, 0);
  g_assert_true(g_str_has_suffix(tw_describe_lines(larger->arena, larger), "fits L2"));
}

static void test_rings_and_halos(void) {
  g_autoptr(TwMoment) ring = play(blur, "H = 100000, W = 70000", sliding, TW_ROOT, -1);
  g_assert_cmpstr(tw_describe_iteration(ring->arena, ring), ==, "yo = 11, yi = 3");
  g_assert_false(ring->is_rough);
  g_assert_nonnull(strstr(describe(ring, "T"), "T[91:94, 0:70002] · a ring of 4 rows · "));
  g_assert_nonnull(strstr(describe(ring, "B"), "1 row, written once"));
  TwRange held = ring->tensors.at[find_named(ring, "T")].held.at[0];
  g_assert_cmpint(held.low, ==, 90);
  g_assert_cmpint(held.high, ==, 93);

  g_autoptr(TwMoment) halo = play(blur, "H = 64, W = 64", "compute_at T B.y", TW_ROOT, -1);
  g_assert_nonnull(strstr(describe(halo, "T"), "3 rows, 2 of them again"));

  /* No row of S is needed twice, so its buffer is no ring, though it is stored at the root. */
  static const char chain[] = "kernel k(A: f32[H + 2, W]) -> B {\n  sample H = 9\n"
                              "  S[y < H + 2, x < W] = A[y, x] * 2\n"
                              "  T[y < H + 2, x < W] = S[y, x] + 1\n"
                              "  B[y < H, x < W] = T[y, x] + T[y + 2, x]\n}\n";
  g_autoptr(TwMoment) reused =
      play(chain, "H = 64, W = 64",
           "compute_at T B.y\ncompute_at S B.y\nstore_at T root\nstore_at S root",
           tw_loop("B", "y"), 0.5);
  const TwTensorMoment *rows = &reused->tensors.at[find_named(reused, "S")];
  g_assert_cmpint(rows->held.count, ==, 2);
  g_assert_cmpfloat(tw_range_count(rows->held.at[0]), <=, 3);
}

static void test_packs(void) {
  const char *sizes = "M = 20, N = 39, K = 11";
  g_autoptr(TwMoment) tail = play(matmul, sizes, packed, tw_loop("C", "io"), 1);
  g_assert_cmpstr(describe(tail, "B"), ==, "B[0:11, 32:39] · used through Bp");
  g_assert_true(g_str_has_prefix(describe(tail, "Bp"), "Bp[0:11, 0:7] · a pack of B · 6 lines"));
  g_autoptr(TwMoment) again = play(matmul, sizes, "pack B at C.i -> Bp", tw_loop("C", "i"), 0.5);
  g_assert_nonnull(strstr(describe(again, "Bp"), "a pack of B, copied again"));
}

static void test_threads(void) {
  g_autoptr(TwMoment) moment =
      play(blur, "H = 28, W = 64", "split B.y 4 -> yo yi\ncompute_at T B.yo\nparallel B.yo",
           tw_loop("B", "yi"), 0.5);
  g_assert_cmpstr(tw_describe_iteration(moment->arena, moment), ==,
                  "yo = 3, yi = 2 · thread 2 of 3");
  g_assert_true(moment->tensors.at[find_named(moment, "T")].is_private);
  const TwTensorMoment *output = &moment->tensors.at[find_named(moment, "B")];
  const TwRange rows[] = {{0, 11}, {12, 19}, {20, 27}};
  g_assert_cmpint(output->threads.count, ==, 3);
  for (int i = 0; i < 3; i++)
    g_assert_cmpmem(output->threads.at[i].at, sizeof(TwRange), &rows[i], sizeof(TwRange));
}

static void test_an_index_from_data_is_a_bound(void) {
  g_autoptr(TwMoment) moment = play("kernel k(A: u8[N], T: f32[256]) -> B {\n  sample N = 1\n"
                                    "  B[i < N] = T[A[i]]\n}\n",
                                    "N = 64", "split B.i 8 -> io ii", tw_loop("B", "io"), 0);
  g_assert_true(g_str_has_prefix(tw_describe_lines(moment->arena, moment), "Touches at most 18 "));
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/playback/against-execution", test_against_execution);
  g_test_add_func("/playback/a-column-takes-whole-lines", test_a_column_takes_whole_lines);
  g_test_add_func("/playback/rings-and-halos", test_rings_and_halos);
  g_test_add_func("/playback/packs", test_packs);
  g_test_add_func("/playback/threads", test_threads);
  g_test_add_func("/playback/an-index-from-data-is-a-bound", test_an_index_from_data_is_a_bound);
  g_test_add_func("/playback/random-schedules", test_random_schedules);
  g_test_add_func("/playback/random-kernels", test_random_kernels);
  return g_test_run();
}
