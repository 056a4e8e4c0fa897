/* `check` tests intrinsics that use a device through each other, and blames only the wrong ones. */
#include "tests/device/hardware.h"

static const double effort = 0.1;

typedef struct {
  const char *name;
  const char *old;
  const char *new;
  const char *suspects; /* in the order of their calls */
  const char *remark;
} Mutant;

static const Mutant mutants[] = {
    {"no-setup", "setup pitch(s_stride0) \"\"\"pitch = s_stride0; /* left */\"\"\"", "", "left",
     "s_stride0"},
    {"no-wait", "wait loads capacity 16 \"\"\"drain(pending); /* left */\"\"\"", "", "left", ""},
    {"multiply", "r < k; r++", "r < k && r < 3; r++", "left, multiply, store", "One"},
    {"init", "i % m) = 0;", "i % m) *= i == 5;", "multiply, store", "(`init`)"},
    {"store", "d[i / m * d_stride0 + i % m]", "d[i / m * (d_stride0 > m ? m : d_stride0) + i % m]",
     "store", ""},
    {"abort", "fetch(s, d, d_stride0, n, m); /* left */",
     "need(n != 3, \"three rows\"); fetch(s, d, d_stride0, n, m);", "left", "array: three rows"},
};

static const Mutant more_mutants[] = {
    {"wrong-setup", "pitch = s_stride0;", "pitch = s_stride0 & ~1;", "left", ""},
    {"short-load", "n, m); /* left */", "n, m - (m == 3)); /* left */", "left", ""},
    /* That both loads fail clears neither. */
    {"both-loads", "j < queue[q].m;", "j < queue[q].m && j < 3;", "left, multiply, store", "One"},
    {"overwrites", ") +=", ") = (r ? *in_sums(c, i / m * c_stride0 + i % m) : 0) +",
     "left, multiply, store", "`update`"},
    {"short-store", "i < n * m; i++)\n        d[", "i < n * m && i < 15; i++)\n        d[", "store",
     ""},
};

static void test_mutant(gconstpointer data) {
  const Mutant *mutant = data;
  g_autofree char *text = join_hardware(PRODUCT, "array", mutant->old, mutant->new);
  g_autoptr(TwSchedule) schedule = schedule_with(text, MAPPED);
  g_autoptr(TwCheck) check = check_on(schedule, "array", effort);
  g_test_message("%s", check->summary);
  g_assert_false(check->passed);
  g_assert_cmpstr(tw_join_all(check->arena, check->failure.suspects), ==, mutant->suspects);
  g_assert_cmpstr(check->failure.intrinsic, ==,
                  check->failure.suspects.count == 1 ? mutant->suspects : NULL);
  assert_contains(check->summary, mutant->remark);
}

static bool has_sizes(const TwCheck *check, int64_t m, int64_t k, int64_t n) {
  for (int i = 0; i < check->sizes.count; i++) {
    const TwBinding *sizes = check->sizes.at[i].at;
    if (sizes[0].value == m && sizes[1].value == k && sizes[2].value == n)
      return true;
  }
  return false;
}

static void test_right_array(void) {
  g_autofree char *text = join_hardware(PRODUCT, "array", NULL, NULL);
  g_autoptr(TwSchedule) schedule = schedule_with(text, MAPPED "pipeline C.ko depth=2");
  g_autoptr(TwCheck) check = check_on(schedule, "array", effort);
  g_assert_true(check->passed);
  g_assert_cmpint(check->on_device.count, ==, 4);
  g_assert_true(has_sizes(check, 4, 4, 4) && has_sizes(check, 4, 20, 4));
}

/* A device's rows may have one length. Only a kernel that makes them longer is wrong then. */
static void test_fixed_pitch(void) {
  g_autofree char *text = join_hardware(PRODUCT, "array", "i / m * s_stride0", "i / m * 4");
  g_autoptr(TwSchedule) narrow = schedule_with(text, MAPPED);
  g_autoptr(TwCheck) passed = check_on(narrow, "array", effort);
  g_assert_true(passed->passed);
  g_autoptr(TwSchedule) wide = schedule_with(
      text, "tile C.i C.j 4 8 -> io jo ii ji\nsplit C.ji 4 -> jm jj\nsplit C.k 4 -> ko ki\n"
            "reorder C io jo jm ko ii jj ki\ncache_write C at C.jo -> Ca scope=accumulator\n"
            "cache_read A at C.ko -> As scope=scratchpad\ncache_read B at C.ko -> Bs "
            "scope=scratchpad\n" LOADS "tensorize C.ii with multiply\nsplit Ca.j 4 -> o j\nreorder "
            "Ca o i j\ntensorize Ca.i with store");
  g_autoptr(TwCheck) failed = check_on(wide, "array", effort);
  g_assert_false(failed->passed);
  assert_contains(failed->summary, "store does not use s_stride0");
}

/* The transfers have fewer dimensions than the sums, which name no memory. */
static void test_rows(void) {
  g_autofree char *text = join_hardware(EIGHTH, "vector", NULL, NULL);
  g_autoptr(TwSchedule) schedule = schedule_with(text, EIGHTH_MAPPED);
  g_autoptr(TwCheck) check = check_on(schedule, "vector", effort);
  g_assert_true(check->passed);
  g_assert_cmpint(check->on_device.count, ==, 3);
}

/* That the transfers pass through each other does not clear them: they may fail in other rows. */
static void test_wrong_sum(void) {
  g_autofree char *text = join_hardware(EIGHTH, "vector", "0.5f", "(i == 31 ? 1 : 0.5f)");
  g_autoptr(TwSchedule) schedule = schedule_with(text, EIGHTH_MAPPED);
  g_autoptr(TwCheck) check = check_on(schedule, "vector", effort);
  g_assert_false(check->passed);
  g_assert_cmpstr(tw_join_all(check->arena, check->failure.suspects), ==, "row_in, halve, row_out");
}

static void test_overlap_is_suspected(void) {
  g_autofree char *text = join_hardware(PRODUCT, "array", "drain(pending)", "drain(2 * pending)");
  g_autoptr(TwSchedule) schedule = schedule_with(text, MAPPED "pipeline C.ko depth=2");
  g_autoptr(TwCheck) check = check_on(schedule, "array", effort);
  g_assert_false(check->passed);
  g_assert_cmpint(check->failure.suspects.count, ==, 0);
  assert_contains(check->summary, "`pending`");
}

/* A circuit keeps to an assumption about data on the device only if that data is a copy. */
#define NARROW(text)                                                                               \
  "kernel f(X: i32[N]) -> Y {\n Q[i < N] = X[i] & 15\n Y[i < N] = Q[i] + 1\n}\n"                   \
  "memory box { device }\n"                                                                        \
  "intrinsic mask(s: i32[n]) -> d {\n scope d box\n d[i < n] = s[i] & 15\n"                        \
  " impl generic { body \"\"\"for (int i = 0; i < n; i++) d[i] = s[i] & 15;\"\"\" }\n}\n"          \
  "intrinsic bump(s: i32[n]) -> d {\n assume s < 16\n scope s box\n d[i < n] = s[i] + 1\n"         \
  " impl generic { body \"\"\"for (int i = 0; i < n; i++) d[i] = " text ";\"\"\" }\n}\n"
#define NARROW_MAPPED                                                                              \
  "compute_at Q root scope=box\ntensorize Q.i with mask\ntensorize Y.i with bump"

static void test_within_kernel(void) {
  g_autoptr(TwSchedule) right = schedule_with(NARROW("s[i] + 1"), NARROW_MAPPED);
  g_autoptr(TwCheck) passed = check_on(right, "generic", effort);
  g_assert_true(passed->passed);
  assert_contains(passed->summary, "only within the kernel: mask, bump");
  g_autoptr(TwSchedule) wrong = schedule_with(NARROW("s[i] | 1"), NARROW_MAPPED);
  g_autoptr(TwCheck) failed = check_on(wrong, "generic", effort);
  g_assert_false(failed->passed);
  g_assert_cmpstr(tw_join_all(failed->arena, failed->failure.suspects), ==, "mask, bump");
}

#define LATE(wait)                                                                                 \
  "kernel f(X: i32[N], g: i32) -> Y { Y[i < N] = X[i] ^ g }\n"                                     \
  "intrinsic late(s: i32[n], g: i32) -> d {\n assume n <= 8\n d[i < n] = s[i] ^ g\n"               \
  " impl generic {\n prelude \"\"\"static int32_t key, *to; static const int32_t *from;\n"         \
  " static int64_t left;\"\"\"\n setup key(g) \"\"\"key = g;\"\"\"\n"                              \
  " body \"\"\"to = d, from = s, left = n;\"\"\"\n"                                                \
  " wait jobs capacity 1 \"\"\"" wait "\"\"\"\n }\n}\n"
#define LATE_MAPPED "split Y.i 8 -> io ii\ntensorize Y.ii with late"

static void test_ordinary_memory(void) {
  g_autoptr(TwSchedule) right = schedule_with(
      LATE("while (!pending && left) left--, to[left] = from[left] ^ key;"), LATE_MAPPED);
  g_autoptr(TwCheck) passed = check_on(right, "generic", effort);
  g_assert_true(passed->passed);
  g_assert_cmpint(passed->intrinsics.count, ==, 1);
  g_autoptr(TwSchedule) wrong = schedule_with(LATE("(void)pending;"), LATE_MAPPED);
  g_autoptr(TwCheck) failed = check_on(wrong, "generic", effort);
  g_assert_cmpstr(failed->failure.intrinsic, ==, "late");
}

/* The bank has no room for gaps around a tile of 7, and `alloc` is never asked for more. */
static void test_small_memory(void) {
  g_autoptr(TwSchedule) schedule = schedule_with(
      "kernel f(X: i32[N]) -> Y { Y[i < N] = X[i] ^ 1 }\n"
      "memory bank {\n capacity 64\n"
      " alloc \"\"\"static int64_t bank[8]; if (bytes > 64) abort(); return bank;\"\"\"\n}\n"
      "intrinsic flip(s: i32[n]) -> d {\n scope s bank, d bank\n d[i < n] = s[i] ^ 1\n"
      " impl generic { body \"\"\"for (int i = 0; i < n; i++) d[i] = s[i] ^ (n != 7);\"\"\" }\n}\n",
      "split Y.i 8 -> io ii\ncache_read X at Y.io -> R scope=bank\n"
      "cache_write Y at Y.io -> W scope=bank\ntensorize Y.ii with flip");
  g_autoptr(TwCheck) check = check_on(schedule, "generic", effort);
  g_assert_cmpstr(check->failure.intrinsic, ==, "flip");
  assert_contains(check->summary, "With n = 7");
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
  g_test_add_func("/right/array", test_right_array);
  g_test_add_func("/right/rows", test_rows);
  ADD_CASES("/wrong/", mutants, test_mutant);
  if (g_test_slow())
    ADD_CASES("/wrong/", more_mutants, test_mutant);
  g_test_add_func("/wrong/sum", test_wrong_sum);
  g_test_add_func("/wrong/overlap", test_overlap_is_suspected);
  g_test_add_func("/fixed-pitch", test_fixed_pitch);
  g_test_add_func("/within-kernel", test_within_kernel);
  g_test_add_func("/ordinary-memory", test_ordinary_memory);
  g_test_add_func("/small-memory", test_small_memory);
  return g_test_run();
}
