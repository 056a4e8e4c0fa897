#include "core/target/target.h"

#include <string.h>

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

static const char *const nothing[] = {NULL};

/* Best first. */
static const TwTarget targets[] = {
    {"avx512", 64, 32, LIST("avx2", "generic", "c99"),
     "avx512f,avx512bw,avx512dq,avx512vl,avx2,fma",
     LIST("-mavx512f", "-mavx512bw", "-mavx512dq", "-mavx512vl", "-mavx2", "-mfma"), true},
    {"avx2", 32, 16, LIST("generic", "c99"), "avx2,fma", LIST("-mavx2", "-mfma"), true},
    {"neon", 16, 32, LIST("generic", "c99"), NULL, nothing, true},
    {"generic", 16, 16, LIST("c99"), NULL, nothing, true},
    {"c99", 0, 16, LIST("generic"), NULL, nothing, true},
};

static const char *const names[] = {"native", "generic", "avx2", "avx512", "neon", "c99", NULL};

const char *const *tw_target_names(void) {
  return names;
}

bool tw_target_runs_here(const TwTarget *target) {
#if defined(__x86_64__)
  bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  if (g_str_equal(target->name, "avx512"))
    return has_avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
           __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
  if (g_str_equal(target->name, "avx2"))
    return has_avx2;
#elif defined(__aarch64__)
  if (g_str_equal(target->name, "neon"))
    return true;
#endif
  return !g_strv_contains(LIST("avx512", "avx2", "neon"), target->name);
}

TwTarget tw_target_from_name(const char *name) {
  bool is_native = !name || g_str_equal(name, "native");
  for (size_t i = 0; i < G_N_ELEMENTS(targets); i++)
    if (is_native ? tw_target_runs_here(&targets[i]) : g_str_equal(name, targets[i].name))
      return targets[i];
  static const char *const portable[] = {"generic", "c99", NULL};
  return (TwTarget){name, 16, 16, portable, NULL, nothing, false};
}

int tw_target_rank(const TwTarget *target, const char *name) {
  if (g_str_equal(name, target->name))
    return 0;
  for (int i = 0; target->includes[i]; i++)
    if (g_str_equal(name, target->includes[i]))
      return i + 1;
  return -1;
}
