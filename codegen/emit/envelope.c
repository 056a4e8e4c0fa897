#include "codegen/emit/envelope.h"

#define IF_GCC "#if defined(__GNUC__) && !defined(__clang__)\n"
/* On x86, gcc's -ffinite-math-only also changes how the processor is asked to compare. Only an
 * attribute undoes that: `#pragma GCC target` fails from the second function on. */
#define IEEE_OPTIONS "ieee-fp,fpmath=sse"
#define FINITE_MATH "(defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)"

static void add(TwEnvelope *envelope, const char *opening, const char *closing) {
  tw_write_verbatim(envelope->out, opening);
  if (closing)
    tw_append(envelope->out->arena, &envelope->closings, closing);
}

static void write_quiet(TwWriter *out, const char *warnings) {
  g_auto(GStrv) names = g_strsplit(warnings, " ", -1);
  for (int i = 0; names[i]; i++)
    tw_write_directive(
        out, tw_arena_printf(out->arena, "#pragma GCC diagnostic ignored \"-W%s\"", names[i]));
}

static void add_diagnostics(TwEnvelope *envelope, const TwUnit *unit) {
  TwWriter *out = envelope->out;
  if (!unit->quiet && !unit->needs_target)
    return;
  tw_write_gap(out);
  /* gcc places the warnings of TW_PORTABLE at the last line, so there it pops only if it must. */
  add(envelope, "#ifdef __GNUC__\n#pragma GCC diagnostic push",
      unit->needs_target ? "#if !defined(TW_PORTABLE) || __INCLUDE_LEVEL__\n"
                           "#pragma GCC diagnostic pop\n#endif"
                         : "#ifdef __GNUC__\n#pragma GCC diagnostic pop\n#endif");
  if (unit->quiet & TW_QUIET_UNUSED)
    write_quiet(out, "unused-function unused-parameter unused-variable unused-but-set-variable");
  if (unit->quiet & TW_QUIET_COMPARISON)
    write_quiet(out, "sign-compare tautological-compare type-limits");
  if (unit->quiet & (TW_QUIET_FLOW | TW_QUIET_COMPARISON)) {
    tw_write_directive(out, "#ifndef __clang__");
    if (unit->quiet & TW_QUIET_COMPARISON)
      write_quiet(out, "bool-compare");
    if (unit->quiet & TW_QUIET_FLOW) {
      tw_write_comment(out, "gcc cannot see which part of an array a short tile touches.");
      write_quiet(out, "aggressive-loop-optimizations array-bounds maybe-uninitialized "
                       "stringop-overflow uninitialized");
    }
    tw_write_directive(out, "#endif");
  }
  tw_write_directive(out, "#endif");
}

static bool fuses(const TwUnit *unit) {
  return unit->has_float_math && unit->target->vector_bytes > 0 && !unit->is_unfused;
}

/* Whether it may have two types of float. */
static bool user_text_may_round(const TwUnit *unit) {
  return __builtin_popcount(unit->user_text_floats) > 1;
}

/* Neither TW_IEEE nor tw_write_guarded reaches the functions of a user's prelude. */
static void refuse_flags_for_prelude(TwWriter *out, const char *test) {
  tw_write_verbatim(out, tw_arena_printf(out->arena,
                                         "#if %s\n#error \"These flags would change the results of "
                                         "a prelude. Add -fno-fast-math.\"\n#endif",
                                         test));
}

/* "no-fast-math" alone would leave on each of its parts that the command line names. */
static void write_gcc_arithmetic(TwWriter *out, const TwUnit *unit) {
  tw_write_verbatim(out, IF_GCC);
  if (unit->has_floats && unit->has_user_functions)
    refuse_flags_for_prelude(out, "defined(__SSE2__) && " FINITE_MATH);
  tw_write_verbatim(out, "#pragma GCC push_options\n"
                         "#pragma GCC optimize(\"no-unsafe-math-optimizations\", "
                         "\"no-associative-math\", \"signed-zeros\")\n"
                         "#pragma GCC optimize(\"no-reciprocal-math\", \"no-finite-math-only\", "
                         "\"no-single-precision-constant\")");
  if (fuses(unit))
    tw_write_directive(out, "#pragma GCC optimize(\"fp-contract=fast\")");
  if (unit->is_unfused)
    tw_write_directive(out, "#pragma GCC optimize(\"fp-contract=off\")");
  if (unit->has_data_ends) {
    tw_write_comment(out, "A short row is slower if the code of its loop spans two cache lines.");
    tw_write_directive(out, "#pragma GCC optimize(\"align-loops=64\")");
  }
  if (fuses(unit) && unit->target->architecture == TW_ARCHITECTURE_ARM) {
    tw_write_comment(out, "Or gcc would move a tile's loads up, and spill its sums to make room.");
    tw_write_directive(out, "#pragma GCC optimize(\"no-schedule-insns\")");
  }
  if (unit->rounds_to_f32 || user_text_may_round(unit)) {
    tw_write_comment(out, "gcc 12's vectorizer drops the rounding in (double)(float)x.");
    tw_write_directive(out, "#pragma GCC optimize(\"no-tree-slp-vectorize\")");
  } else if (unit->has_tiny_vectors) {
    tw_write_comment(out, "gcc 12's vectorizer can turn 1 into -1 in a vector of under 8 bytes.");
    tw_write_directive(out, "#pragma GCC optimize(\"no-tree-slp-vectorize\")");
  }
  /* Plain loops in an intrinsic owe their speed to this one, which keeps the rounding. */
  if (unit->rounds_to_f32)
    tw_write_directive(out, "#pragma GCC optimize(\"no-tree-loop-vectorize\")");
}

/* The targets for which clang has float_control. For others it warns, and ignores the pragma. */
#define ELIF_FLOAT_CONTROL                                                                         \
  "#elif defined(__clang__) && ((defined(__SSE2__) && __clang_major__ >= 13) || \\\n"              \
  "                             (defined(__aarch64__) && __clang_major__ >= 16))\n"

static void add_clang_arithmetic(TwEnvelope *envelope, const TwUnit *unit) {
  add(envelope, ELIF_FLOAT_CONTROL "#pragma float_control(precise, on, push)",
      IF_GCC "#pragma GCC pop_options\n" ELIF_FLOAT_CONTROL "#pragma float_control(pop)\n#endif");
  if (fuses(unit))
    tw_write_directive(envelope->out, "#pragma clang fp contract(on)");
  if (!unit->has_floats)
    return;
  /* From then on it takes no argument or result for a NaN, whatever the pragmas say. */
  tw_write_verbatim(envelope->out, "#if __clang_major__ >= 17 && __FINITE_MATH_ONLY__\n"
                                   "#error \"clang would change the results. Add "
                                   "-fno-finite-math-only.\"\n#endif");
  if (unit->has_user_functions || unit->has_user_vector_header)
    refuse_flags_for_prelude(envelope->out, "defined(__FAST_MATH__) || " FINITE_MATH);
}

static void add_arithmetic(TwEnvelope *envelope, const TwUnit *unit) {
  TwWriter *out = envelope->out;
  if (!unit->has_floats && !unit->counts_in_doubles && !unit->has_tiny_vectors)
    return;
  tw_write_gap(out);
  tw_write_comment(out, "Flags such as -ffast-math must not change the arithmetic.");
  write_gcc_arithmetic(out, unit);
  add_clang_arithmetic(envelope, unit);
  if (unit->has_floats)
    tw_write_verbatim(out, "#elif defined(__FAST_MATH__) || defined(_M_FP_FAST) || \\\n"
                           "    " FINITE_MATH "\n"
                           "#error \"This compiler would change the results. Add "
                           "-fno-fast-math.\"");
  tw_write_directive(out, "#endif");
  if (unit->has_floats)
    tw_write_verbatim(out, "#if (defined(__i386__) || defined(__x86_64__)) && defined(__GNUC__) && "
                           "!defined(__SSE2__)\n"
                           "#error \"The x87 unit would change the results. Add -msse2.\"\n#endif");
}

void tw_envelope_add_pragmas(TwEnvelope *envelope, const TwUnit *unit) {
  add_diagnostics(envelope, unit);
  add_arithmetic(envelope, unit);
}

static void write_target(TwWriter *out, const char *condition, const char *options,
                         const char *others) {
  tw_write_directive(out, condition);
  tw_write_long_directive(
      out, tw_arena_printf(out->arena, "#define TW_TARGET __attribute__((target(\"%s\")%s))",
                           options, others));
}

static void add_target(TwEnvelope *envelope, const TwUnit *unit) {
  TwWriter *out = envelope->out;
  const char *options = unit->features;
  tw_write_directive(out, "#ifdef TW_PORTABLE");
  add(envelope, unit->has_floats ? "#define TW_TARGET TW_IEEE" : "#define TW_TARGET",
      "#undef TW_TARGET");
  write_quiet(out, "psabi");
  /* Tuned for some processors, clang would split each vector in two. */
  write_target(out, "#elif defined(__clang__)", options,
               tw_target_has(unit->target, TW_WITH(AVX512F)) ? ", min_vector_width(512)" : "");
  write_target(
      out, "#else",
      unit->has_floats ? tw_arena_printf(out->arena, "%s," IEEE_OPTIONS, options) : options, "");
  tw_write_directive(out, "#endif");
}

/* The pragmas in the block are for the targets that lack float_control, where none at file scope
 * could be undone. */
static void add_guards(TwEnvelope *envelope, const TwUnit *unit) {
  add(envelope,
      "#if defined(__GNUC__) && !defined(__clang__) && defined(__SSE2__)\n"
      "#define TW_IEEE __attribute__((target(\"" IEEE_OPTIONS "\")))\n"
      "#else\n#define TW_IEEE\n#endif",
      "#undef TW_IEEE");
  tw_write_comment(envelope->out, "clang heeds its pragmas in a call, a negation or a choice only "
                                  "inside a cast to float.");
  add(envelope,
      tw_arena_printf(unit->arena,
                      "#if defined(__clang__) && __clang_major__ >= 13\n"
                      "#define TW_BEGIN (void)(float)__extension__({ "
                      "_Pragma(\"clang fp reassociate(off)%s\")\n"
                      "#define TW_END 0; });\n"
                      "#else\n#define TW_BEGIN\n#define TW_END\n#endif",
                      fuses(unit) ? " contract(on)" : ""),
      "#undef TW_BEGIN\n#undef TW_END");
}

/* gcc has the builtin from version 12. */
static void add_shuffle(TwEnvelope *envelope) {
  add(envelope,
      "#if defined(__clang__) || __GNUC__ >= 12\n"
      "#define TW_SHUFFLE(T, a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)\n"
      "#else\n"
      "#define TW_SHUFFLE(T, a, b, ...) __extension__({ \\\n"
      "  const int at[] = {__VA_ARGS__}, n = sizeof(a) / sizeof((a)[0]); \\\n"
      "  T r = {0}; \\\n"
      "  _Pragma(\"GCC unroll 64\") for (unsigned i = 0; i < sizeof r / sizeof r[0]; i++) \\\n"
      "    r[i] = at[i] < n ? (a)[at[i] % n] : (b)[at[i] % n]; \\\n"
      "  r; })\n"
      "#endif",
      "#undef TW_SHUFFLE");
}

void tw_envelope_add_macros(TwEnvelope *envelope, const TwUnit *unit) {
  tw_write_gap(envelope->out);
  if (unit->has_floats)
    add_guards(envelope, unit);
  tw_write_gap(envelope->out);
  if (unit->needs_target)
    add_target(envelope, unit);
  if (unit->has_vector_helpers)
    add(envelope,
        tw_arena_printf(unit->arena,
                        "#define TW_INLINE static inline %s__attribute__((always_inline))",
                        unit->needs_target ? "TW_TARGET " : tw_unit_plain_prefix(unit)),
        "#undef TW_INLINE");
  if (unit->has_shuffles)
    add_shuffle(envelope);
}

void tw_write_before_tables(const TwUnit *unit, TwWriter *out) {
  if (unit->has_double_tables)
    tw_write_paragraph(out,
                       IF_GCC "#pragma GCC optimize(\"no-single-precision-constant\")\n#endif");
}

void tw_write_guarded(const TwUnit *unit, TwWriter *out, const TwWriter *body) {
  if (unit->has_floats)
    tw_write(out, "TW_BEGIN");
  tw_write_all(out, body);
  if (unit->has_floats)
    tw_write(out, "TW_END");
}

void tw_envelope_hide_macros(TwEnvelope *envelope, TwStrings names) {
  TwArena *arena = envelope->out->arena;
  if (names.count)
    tw_write_gap(envelope->out);
  for (int i = 0; i < names.count; i++)
    add(envelope,
        tw_arena_printf(arena, "#pragma push_macro(\"%s\")\n#undef %s", names.at[i], names.at[i]),
        tw_arena_printf(arena, "#pragma pop_macro(\"%s\")", names.at[i]));
}

void tw_envelope_make_private(TwEnvelope *envelope, TwStrings names, const char *symbol) {
  TwArena *arena = envelope->out->arena;
  if (names.count)
    tw_write_gap(envelope->out);
  for (int i = 0; i < names.count; i++) {
    const char *name = names.at[i];
    add(envelope,
        tw_arena_printf(arena, "#define %s %s%s_in_%s", name,
                        g_str_has_prefix(name, "tw_") ? "" : "tw_own_", name, symbol),
        tw_arena_printf(arena, "#undef %s", name));
  }
}

void tw_envelope_close(TwEnvelope *envelope) {
  if (envelope->closings.count)
    tw_write_gap(envelope->out);
  while (envelope->closings.count > 0)
    tw_write_verbatim(envelope->out, envelope->closings.at[--envelope->closings.count]);
}
