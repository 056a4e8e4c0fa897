/* The processor is asked with cpuid, and not through __builtin_cpu_supports, whose data is in the
 * compiler's own library, which the linkers of other languages leave out. */
#include "codegen/emit/processor.h"

#define IS_X86 "(defined(__x86_64__) || defined(__i386__))"

/* The bits that must be set in what the processor answers. */
typedef struct {
  uint32_t basic;    /* cpuid 1, ecx */
  uint32_t extended; /* cpuid 7, ebx */
  uint32_t saved;    /* xgetbv 0, eax: the registers that the system keeps for each thread */
} Bits;

enum { HAS_FMA = 1 << 12, HAS_XGETBV = 1 << 27, HAS_AVX = 1 << 28 };
enum { SAVES_YMM = 0x06, SAVES_ZMM = 0xe6 };

static Bits find_bits(TwFeatures features) {
  static const Bits table[TW_FEATURE_COUNT] = {
      [TW_FEATURE_AVX512F] = {0, 1U << 16, SAVES_ZMM},
      [TW_FEATURE_AVX512BW] = {0, 1U << 30, SAVES_ZMM},
      [TW_FEATURE_AVX512DQ] = {0, 1U << 17, SAVES_ZMM},
      [TW_FEATURE_AVX512VL] = {0, 1U << 31, SAVES_ZMM},
      [TW_FEATURE_AVX2] = {HAS_AVX, 1U << 5, SAVES_YMM},
      [TW_FEATURE_FMA] = {HAS_AVX | HAS_FMA, 0, SAVES_YMM},
  };
  Bits bits = {.basic = HAS_XGETBV};
  for (int i = 0; i < TW_FEATURE_COUNT; i++) {
    g_assert(table[i].saved); /* each feature has a row */
    if (features >> i & 1)
      bits = (Bits){bits.basic | table[i].basic, bits.extended | table[i].extended,
                    bits.saved | table[i].saved};
  }
  return bits;
}

/* clang-format off */
#define TEST \
  "/* Whether the processor has %s, and the system saves its registers. It asks once. */\n" \
  "static inline %sint %s(void) {\n" \
  "#if defined(__GNUC__) && " IS_X86 " && !defined(TW_PORTABLE)\n" \
  "  static int tw_known;\n" \
  "  int tw_answer = __atomic_load_n(&tw_known, __ATOMIC_RELAXED);\n" \
  "  if (__builtin_expect(!tw_answer, 0)) {\n" \
  "    unsigned tw_last = 0, tw_a = 1, tw_b, tw_c, tw_d, tw_basic, tw_saved = 0;\n" \
  "    __asm__ volatile(\"cpuid\" : \"+a\"(tw_last), \"=b\"(tw_b), \"=c\"(tw_c), \"=d\"(tw_d));\n" \
  "    __asm__ volatile(\"cpuid\" : \"+a\"(tw_a), \"=b\"(tw_b), \"=c\"(tw_basic), \"=d\"(tw_d));\n" \
  "    __asm__ volatile(\"cpuid\" : \"=a\"(tw_a), \"=b\"(tw_b), \"=c\"(tw_c), \"=d\"(tw_d) : " \
  "\"0\"(7), \"2\"(0));\n" \
  "    if (tw_last >= 7 && !(~tw_basic & 0x%xu) && !(~tw_b & 0x%xu))\n" \
  "      __asm__ volatile(\"xgetbv\" : \"=a\"(tw_saved), \"=d\"(tw_d) : \"c\"(0));\n" \
  "    tw_answer = ~tw_saved & 0x%xu ? -1 : 1;\n" \
  "    __atomic_store_n(&tw_known, tw_answer, __ATOMIC_RELAXED);\n" \
  "  }\n" \
  "  return tw_answer > 0;\n" \
  "#else\n" \
  "  return 1;\n" \
  "#endif\n" \
  "}"
/* clang-format on */

const char *tw_c_runs_target(TwUnit *unit, const TwTarget *target) {
  if (!target->features)
    return NULL;
  const char *name = tw_arena_printf(unit->arena, "tw_runs_%s", target->name);
  if (tw_unit_should_define(unit, name)) {
    Bits bits = find_bits(target->features);
    const char *text = tw_arena_printf(unit->arena, TEST, target->name, tw_unit_plain_prefix(unit),
                                       name, bits.basic, bits.extended, bits.saved);
    tw_append(unit->arena, &unit->helper_names, name);
    tw_write_gap(&unit->helpers);
    if (unit->is_section)
      tw_write_directive(&unit->helpers, tw_c_if_architecture(target));
    tw_write_verbatim(&unit->helpers, text);
    if (unit->is_section)
      tw_write_directive(&unit->helpers, "#endif");
  }
  return tw_arena_printf(unit->arena, "%s()", name);
}

/* A compiler without the GNU extensions is left with the versions for `c99`. */
const char *tw_c_if_architecture(const TwTarget *target) {
  switch (target->architecture) {
  case TW_ARCHITECTURE_X86:
    return "#if defined(__GNUC__) && (defined(__x86_64__) || defined(__i386__) || "
           "defined(TW_PORTABLE))";
  case TW_ARCHITECTURE_ARM: return "#if defined(__GNUC__) && defined(__aarch64__)";
  case TW_ARCHITECTURE_ANY: break;
  }
  return NULL;
}
