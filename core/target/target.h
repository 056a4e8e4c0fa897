/* The processors that C is written for. Code asks a target for a property, never for its name. */
#pragma once

#include "core/base/error.h"

typedef enum { TW_ARCHITECTURE_ANY, TW_ARCHITECTURE_X86, TW_ARCHITECTURE_ARM } TwArchitecture;

/* The bits that an x86 sets in its answers if it has a feature. */
typedef struct {
  uint32_t basic;    /* cpuid 1, ecx */
  uint32_t extended; /* cpuid 7, ebx */
  uint32_t saved;    /* xgetbv 0, eax: the registers that the system keeps for each thread */
} TwCpuidBits;

enum { TW_HAS_XGETBV = 1 << 27, TW_HAS_AVX = 1 << 28, TW_SAVES_YMM = 0x06, TW_SAVES_ZMM = 0xe6 };

/* What a processor may have beyond its architecture, with the name that compilers give it and its
 * TwCpuidBits. */
#define TW_X86_FEATURES(X)                                                                         \
  X(AVX512F, "avx512f", 0, 1U << 16, TW_SAVES_ZMM)                                                 \
  X(AVX512BW, "avx512bw", 0, 1U << 30, TW_SAVES_ZMM)                                               \
  X(AVX512DQ, "avx512dq", 0, 1U << 17, TW_SAVES_ZMM)                                               \
  X(AVX512VL, "avx512vl", 0, 1U << 31, TW_SAVES_ZMM)                                               \
  X(AVX2, "avx2", TW_HAS_AVX, 1U << 5, TW_SAVES_YMM)                                               \
  X(FMA, "fma", TW_HAS_AVX | 1U << 12, 0, TW_SAVES_YMM)                                            \
  X(F16C, "f16c", TW_HAS_AVX | 1U << 29, 0, TW_SAVES_YMM)

#define TW_NUMBER_FEATURE(id, ...) TW_FEATURE_##id,
enum { TW_X86_FEATURES(TW_NUMBER_FEATURE) TW_FEATURE_COUNT };

/* A set of features, as TW_WITH(AVX2) | TW_WITH(FMA). */
typedef uint64_t TwFeatures;
#define TW_WITH(id) ((TwFeatures)1 << TW_FEATURE_##id)

TwCpuidBits tw_features_to_cpuid(TwFeatures features);

/* A value. It owns nothing: all but a user's `name` is static. */
typedef struct {
  const char *name; /* never "native" */
  TwArchitecture architecture;
  TwFeatures features;
  int vector_bytes;            /* the widest vector; 0 where only ISO C may be written */
  int registers;               /* vector registers */
  const char *const *includes; /* other targets whose impls it runs, best first; ends in NULL */
  bool is_builtin;
} TwTarget;

/* An unknown name is a user's target, which is like `generic` and points at `name`. What "native"
 * means is for a host to say: see tw_host_find_target. */
TwTarget tw_target_find(const char *name);
/* The best built-in target for a processor. */
TwTarget tw_target_find_best(TwArchitecture architecture, TwFeatures features);
/* "native", then the built-in targets; ends in NULL. */
const char *const *tw_target_names(void);

/* Whether a processor has the target's instructions. True for a user's target. */
bool tw_target_runs_on(const TwTarget *target, TwArchitecture architecture, TwFeatures features);
bool tw_target_has(const TwTarget *target, TwFeatures features);
/* How well an impl written for `name` suits: 0 for the target's own, more for those that it
 * includes, and -1 if it cannot run there. */
int tw_target_rank(const TwTarget *target, const char *name);

/* Appends the name of each feature, for `__attribute__((target(…)))`; or after "-m", as a flag. */
void tw_target_add_features(TwArena *arena, const TwTarget *target, const char *prefix,
                            TwStrings *list);
