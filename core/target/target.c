#include "core/target/target.h"

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})
#define AVX2 (TW_WITH(AVX2) | TW_WITH(FMA) | TW_WITH(F16C))
#define AVX512 (AVX2 | TW_WITH(AVX512F) | TW_WITH(AVX512BW) | TW_WITH(AVX512DQ) | TW_WITH(AVX512VL))

/* The first is for any processor that has none of its own. Of an architecture, the best is last. */
static const TwTarget targets[] = {
    {"generic", TW_ARCHITECTURE_ANY, 0, 16, 16, LIST("c99"), true},
    {"avx2", TW_ARCHITECTURE_X86, AVX2, 32, 16, LIST("generic", "c99"), true},
    {"avx512", TW_ARCHITECTURE_X86, AVX512, 64, 32, LIST("avx2", "generic", "c99"), true},
    {"neon", TW_ARCHITECTURE_ARM, 0, 16, 32, LIST("generic", "c99"), true},
    {"c99", TW_ARCHITECTURE_ANY, 0, 0, 16, LIST("generic"), true},
};
static const TwTarget users = {NULL, TW_ARCHITECTURE_ANY, 0, 16, 16, LIST("generic", "c99"), false};

TwCpuidBits tw_features_to_cpuid(TwFeatures features) {
#define BITS(id, name, ...) {__VA_ARGS__},
  static const TwCpuidBits table[] = {TW_X86_FEATURES(BITS)};
  TwCpuidBits bits = {.basic = TW_HAS_XGETBV};
  for (int i = 0; i < TW_FEATURE_COUNT; i++)
    if (features >> i & 1)
      bits = (TwCpuidBits){bits.basic | table[i].basic, bits.extended | table[i].extended,
                           bits.saved | table[i].saved};
  return bits;
}

TwTarget tw_target_find(const char *name) {
  for (size_t i = 0; i < G_N_ELEMENTS(targets); i++)
    if (g_str_equal(name, targets[i].name))
      return targets[i];
  TwTarget target = users;
  target.name = name;
  return target;
}

TwTarget tw_target_find_best(TwArchitecture architecture, TwFeatures features) {
  for (size_t i = G_N_ELEMENTS(targets) - 1; i > 0; i--)
    if (targets[i].architecture != TW_ARCHITECTURE_ANY &&
        tw_target_runs_on(&targets[i], architecture, features))
      return targets[i];
  return targets[0];
}

const char *const *tw_target_names(void) {
  static const char *names[G_N_ELEMENTS(targets) + 2];
  if (g_once_init_enter(&names[0])) {
    for (size_t i = 0; i < G_N_ELEMENTS(targets); i++)
      names[i + 1] = targets[i].name;
    g_once_init_leave(&names[0], "native");
  }
  return names;
}

bool tw_target_runs_on(const TwTarget *target, TwArchitecture architecture, TwFeatures features) {
  return (target->architecture == TW_ARCHITECTURE_ANY || target->architecture == architecture) &&
         !(target->features & ~features);
}

bool tw_target_has(const TwTarget *target, TwFeatures features) {
  return (target->features & features) == features;
}

int tw_target_rank(const TwTarget *target, const char *name) {
  if (g_str_equal(name, target->name))
    return 0;
  for (int i = 0; target->includes[i]; i++)
    if (g_str_equal(name, target->includes[i]))
      return i + 1;
  return -1;
}

void tw_target_add_features(TwArena *arena, const TwTarget *target, const char *prefix,
                            TwStrings *list) {
#define NAME(id, name, ...) name,
  static const char *const names[] = {TW_X86_FEATURES(NAME)};
  for (int i = 0; i < TW_FEATURE_COUNT; i++)
    if (target->features >> i & 1)
      tw_append(arena, list, tw_arena_printf(arena, "%s%s", prefix, names[i]));
}
