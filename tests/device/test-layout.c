/* Offsets in memories that have a capacity. */
#include "core/device/first-fit.h"
#include "core/device/layout.h"
#include "tests/device/hardware.h"

/* Its `alloc` holds the C to the capacity, for each thread. */
#define BANK(capacity)                                                                             \
  "memory bank {\n capacity " capacity "\n prelude \"\"\"#include <omp.h>\"\"\"\n"                 \
  " alloc \"\"\"return bytes > " capacity                                                          \
  "u * omp_get_max_threads() ? NULL : malloc(bytes);\"\"\"\n"                                      \
  " free \"\"\"free(pointer);\"\"\"\n}\n"
#define CHAIN                                                                                      \
  "kernel f(X: i32[N], W: i8[5]) -> Y {\n A[i < N] = X[i] + 1\n B[i < N] = A[i] * 3\n"             \
  " C[i < N] = B[i] ^ 5\n Y[i < N] = C[i] + i32(W[i % 5])\n}\n"
#define IN_BANK                                                                                    \
  "split Y.i 8 -> io ii\ncompute_at C Y.io scope=bank\ncompute_at B Y.io scope=bank\n"             \
  "compute_at A Y.io scope=bank\n"

static char *describe(const TwSchedule *schedule) {
  g_autoptr(TwArena) arena = tw_arena_new();
  TwOccupancies all = tw_list_occupancies(arena, tw_schedule_get_nest(schedule));
  g_assert_cmpint(all.count, ==, 1);
  GString *text = g_string_new(NULL);
  for (int i = 0; i < all.at->buffers.count; i++) {
    const TwStmt *alloc = all.at->buffers.at[i].alloc;
    g_string_append_printf(text, "%s %d+%d, ", alloc->alloc.buffer->name, (int)alloc->alloc.offset,
                           (int)alloc->alloc.bytes);
  }
  g_string_append_printf(text, "peak %d, end %d", (int)all.at->peak, (int)all.at->end);
  return g_string_free(text, FALSE);
}

typedef struct {
  const char *name;
  const char *text;
  const char *steps;
  const char *layout;
} Case;

static const Case cases[] = {
    {"apart", CHAIN BANK("96"), IN_BANK, "A 0+32, B 32+32, C 64+32, peak 64, end 96"},
    {"shared", CHAIN BANK("95"), IN_BANK, "A 0+32, B 32+32, C 0+32, peak 64, end 64"},
    /* In the order of the statements, the gap after W would not fit. */
    {"aligned", CHAIN BANK("69"), IN_BANK "cache_read W at root -> V scope=bank",
     "V 64+5, A 0+32, B 32+32, C 0+32, peak 69, end 69"},
    {"threads", CHAIN BANK("72"), IN_BANK "cache_read W at root -> V scope=bank\nparallel Y.io",
     "V 0+5, A 8+32, B 40+32, C 8+32, peak 69, end 72"},
    /* The prologue allocates C too. */
    {"pipelined", CHAIN BANK("96"),
     "split Y.i 8 -> io ii\ncache_read C at Y.io -> R scope=bank\ncompute_at C R.d0 "
     "scope=bank\npipeline Y.io",
     "R 0+64, C 64+4, peak 68, end 68"},
    {"unrolled", CHAIN BANK("64"), IN_BANK "unroll Y.ii\nvectorize B.i",
     "A 0+32, B 32+32, C 0+32, peak 64, end 64"},
};

static void test_case(gconstpointer data) {
  const Case *test = data;
  g_autoptr(TwSchedule) schedule = schedule_with(test->text, test->steps);
  g_autofree char *layout = describe(schedule);
  g_assert_cmpstr(layout, ==, test->layout);
  TwRunOptions options = TW_RUN_OPTIONS_INIT;
  options.flags = "-O0 -fopenmp";
  options.threads = strstr(test->steps, "parallel") ? 3 : 1;
  g_autoptr(GError) error = NULL;
  g_autoptr(TwCheck) check =
      tw_check(schedule, &options, &(TwCheckRequest){.effort = 0.05}, NULL, &error);
  tw_test_assert_no_error(error);
  g_assert_true(check->passed);
}

static void test_bounded_sizes(void) {
  const char *text = "kernel f(X: i32[N]) -> Y {\n assume N <= 10\n A[i < N] = X[i] + 1\n"
                     " Y[i < N] = A[i] * 3\n}\n" BANK("40");
  g_autoptr(TwSchedule) schedule = schedule_with(text, "compute_at A root scope=bank");
  g_autofree char *layout = describe(schedule);
  g_assert_cmpstr(layout, ==, "A 0+40, peak 40, end 40");
}

static void assert_offered(const char *text, const char *steps, const char *words,
                           const char *offer) {
  g_autoptr(GError) error = NULL;
  g_assert_null(try_schedule_with(text, steps, &error));
  tw_test_assert_error(error, 0, words);
  g_assert_cmpint(tw_error_count_fixes(error), >, 0);
  g_autofree char *first = g_strjoinv("; ", tw_error_get_fix(error, 0)->steps);
  g_assert_cmpstr(first, ==, offer);
}

static void test_refusals(void) {
  assert_offered(CHAIN BANK("64"), "split Y.i 8 -> io ii\ncompute_at C root scope=bank",
                 "C grows bank", "compute_at C Y.io scope=bank");
  assert_offered(CHAIN BANK("35"),
                 "split Y.i 8 -> io ii\ncompute_at C Y.io scope=bank\n"
                 "cache_read W at root -> V scope=bank",
                 "bank 35 37 V C", "compute_at C Y.ii; cache_read W at root -> V scope=bank");
  assert_offered(CHAIN BANK("100"),
                 "split Y.i 8 -> io ii\ncache_read C at Y.io -> R scope=bank\n"
                 "pipeline Y.io depth=8",
                 "bank 100 256", "pipeline Y.io depth=3");
  assert_offered(CHAIN BANK("100"),
                 "split Y.i 8 -> io ii\npipeline Y.io depth=8\n"
                 "cache_read C at Y.io -> R scope=bank",
                 "bank 100 256", "pipeline Y.io depth=3; cache_read C at Y.io -> R scope=bank");
}

/* Tenants whose lives meet are apart, and so are all of them if there is room for that. */
static void test_random_tenants(void) {
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  for (int round = 0; round < 500; round++) {
    g_autoptr(TwArena) arena = tw_arena_new();
    TwTenants tenants = {0};
    int64_t total = 0;
    for (int i = g_rand_int_range(random, 1, 10); i > 0; i--) {
      TwLife life = {.first = g_rand_int_range(random, 0, 12)};
      life.last = life.first + g_rand_int_range(random, 0, 5);
      int align = 1 << g_rand_int_range(random, 0, 4);
      TwTenant tenant = {{.at = tw_clone(arena, TwLife, &life), .count = 1},
                         align * g_rand_int_range(random, 0, 6),
                         .align = align};
      tw_append(arena, &tenants, tw_clone(arena, TwTenant, &tenant));
      total += tenant.bytes;
    }
    int64_t capacity = round % 2 ? total : total * 2 / 3;
    bool fits = tw_house_tenants(arena, tenants, capacity);
    g_assert_true(fits || capacity < total);
    for (int i = 0; fits && i < tenants.count; i++) {
      const TwTenant *a = tenants.at[i];
      g_assert_true(a->offset >= 0 && a->offset % a->align == 0 &&
                    a->offset + a->bytes <= capacity);
      for (int j = 0; j < i; j++) {
        const TwTenant *b = tenants.at[j];
        if (capacity == total || tw_lives_overlap(a->lives.at, b->lives.at))
          g_assert_cmpint(MAX(a->offset, b->offset), >=,
                          MIN(a->offset + a->bytes, b->offset + b->bytes));
      }
    }
  }
}

/* Four tiles of 128 bytes take turns in a bank of 384, however that is declared. */
static void test_device(gconstpointer data) {
  const char *const *change = data;
  g_autofree char *text = join_hardware(EIGHTH, "vector", change[0], change[1]);
  g_autoptr(TwSchedule) schedule = schedule_with(text, EIGHTH_MAPPED);
  assert_proved(schedule);
  TwRunOptions options = TW_RUN_OPTIONS_INIT;
  options.passes.target = "vector";
  options.flags = "-O0";
  TwCheckRequest request = {.skip_intrinsics = true, .effort = 0.05};
  g_autoptr(GError) error = NULL;
  g_autoptr(TwCheck) check = tw_check(schedule, &options, &request, NULL, &error);
  tw_test_assert_no_error(error);
  g_assert_true(check->passed);
}

static void test_failed_device_alloc(void) {
  g_autofree char *text = join_hardware(EIGHTH, "vector", "(void *)4096", "NULL");
  g_autoptr(TwSchedule) schedule = schedule_with(text, EIGHTH_MAPPED);
  TwRunOptions options = TW_RUN_OPTIONS_INIT;
  options.passes.target = "vector";
  g_autoptr(GError) error = NULL;
  g_assert_null(
      tw_check(schedule, &options, &(TwCheckRequest){.skip_intrinsics = true}, NULL, &error));
  tw_test_assert_error(error, 0, "out of memory");
}

static void test_bad_addresses(void) {
  static const char *const refused[][2] = {
      {"device capacity 64 address 0 alloc \"\"\"return 0;\"\"\"", "`address` `alloc`"},
      {"device capacity 64 address 0 free \"\"\"\"\"\"", "`address` `free`"},
      {"capacity 64 address 0", "`device`"},
      {"device address 0", "`capacity`"},
      {"device capacity 64 address 0x24", "multiple 8"},
      {"device capacity 64 address 0x20 align 64", "multiple 64"},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(refused); i++) {
    g_autofree char *text = g_strdup_printf("memory m { %s }\n%s", refused[i][0], CHAIN);
    g_autoptr(GError) error = NULL;
    g_assert_null(tw_test_try_schedule(text, &error));
    tw_test_assert_error(error, 1, refused[i][1]);
  }
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
  ADD_CASES("/", cases, test_case);
  g_test_add_func("/bounded-sizes", test_bounded_sizes);
  g_test_add_func("/refusals", test_refusals);
  g_test_add_func("/random-tenants", test_random_tenants);
  static const char *const tight[] = {"capacity 384", "capacity 256"};
  static const char *const unlimited[] = {"capacity 384", ""};
  g_test_add_data_func("/device/tight", tight, test_device);
  g_test_add_data_func("/device/no-capacity", unlimited, test_device);
  static const char *const fixed[] = {"alloc \"\"\"return (void *)4096;\"\"\"", "address 0x1000"};
  g_test_add_data_func("/device/address", fixed, test_device);
  g_test_add_func("/device/bad-addresses", test_bad_addresses);
  g_test_add_func("/device/failed-alloc", test_failed_device_alloc);
  return g_test_run();
}
