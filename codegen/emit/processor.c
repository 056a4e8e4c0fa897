/* The processor is asked with cpuid, and not through __builtin_cpu_supports, whose data is in the
 * compiler's own library, which the linkers of other languages leave out. */
#include "codegen/emit/processor.h"

#define IS_X86 "(defined(__x86_64__) || defined(__i386__))"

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
    TwCpuidBits bits = tw_features_to_cpuid(target->features);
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
