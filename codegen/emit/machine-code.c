/* The code of a row has its destination first. `r` is the result, `a` to `c` are the parameters and
 * `t` is a temporary like `a`. On x86, `xr` is the low 16 bytes of `r`, and code is written as for
 * AVX without the `v`: the two-operand form of SSE2 is derived from it. On NEON, an operand gets
 * the arrangement of its type unless it has one, and `sr` is the result as a scalar. In a mnemonic:
 *
 *   $e the letter of a lane of `a` on x86: b, w, d or q     $E the same of `r`
 *   $s s or u, as `a` is signed or not                      $u u if `a` is unsigned, else nothing
 *   $x sx or zx, likewise                                   $a a or l, likewise */
#include "codegen/emit/machine-code.h"

#include <string.h>

typedef enum { SSE2, F16C, AVX2, AVX512, NEON } InstructionSet;

#define OF(type) (1 << TW_##type)
enum {
  ANY = 0,
  BYTES = OF(I8) | OF(U8),
  WORDS = OF(I16) | OF(U16),
  DWORDS = OF(I32) | OF(U32),
  QWORDS = OF(I64) | OF(U64),
  NARROW = BYTES | WORDS | DWORDS,
  SIGNED = OF(I8) | OF(I16) | OF(I32),
  /* Sizes of vectors are bits too. */
  TO_16 = 4 | 8 | 16,
  ALL = TO_16 | 32 | 64,
  SCALAR = 128,
};

typedef struct {
  const char *name;
  InstructionSet set;
  int types;   /* of `a` */
  int results; /* the types of `r`, or ANY */
  int sizes;   /* of `a`, in bytes */
  const char *code;
} MachineRow;

/* The first that fits is taken. */
/* clang-format off */
static const MachineRow ROWS[] = {
    {"min", SSE2, OF(U8) | OF(I16), ANY, ALL,   "pmin$s$e r, a, b"},
    {"min", AVX2, NARROW, ANY, ALL,             "pmin$s$e r, a, b"},
    {"min", AVX512, QWORDS, ANY, ALL,           "pmin$sq r, a, b"},
    {"min", NEON, NARROW, ANY, TO_16,           "$smin r, a, b"},
    {"max", SSE2, OF(U8) | OF(I16), ANY, ALL,   "pmax$s$e r, a, b"},
    {"max", AVX2, NARROW, ANY, ALL,             "pmax$s$e r, a, b"},
    {"max", AVX512, QWORDS, ANY, ALL,           "pmax$sq r, a, b"},
    {"max", NEON, NARROW, ANY, TO_16,           "$smax r, a, b"},
    {"abs", AVX2, SIGNED, ANY, ALL,             "pabs$e r, a"},
    {"abs", NEON, SIGNED, ANY, TO_16,           "abs r, a"},
    {"distance", NEON, NARROW, ANY, TO_16,      "$sabd r, a, b"},

    {"add_saturated", SSE2, BYTES | WORDS, ANY, ALL,      "padd$us$e r, a, b"},
    {"add_saturated", NEON, NARROW, ANY, TO_16,           "$sqadd r, a, b"},
    {"subtract_saturated", SSE2, BYTES | WORDS, ANY, ALL, "psub$us$e r, a, b"},
    {"subtract_saturated", NEON, NARROW, ANY, TO_16,      "$sqsub r, a, b"},
    {"average_up", SSE2, OF(U8) | OF(U16), ANY, ALL,      "pavg$e r, a, b"},
    {"average_up", NEON, NARROW, ANY, TO_16,              "$srhadd r, a, b"},
    {"average", NEON, NARROW, ANY, TO_16,                 "$shadd r, a, b"},

    {"multiply", SSE2, WORDS, ANY, ALL,      "pmullw r, a, b"},
    {"multiply_high", SSE2, WORDS, ANY, ALL, "pmulh$uw r, a, b"},
    {"multiply_high", NEON, WORDS, ANY, TO_16,
     "$smull t.4s, a.4h, b.4h; $smull2 r.4s, a.8h, b.8h; uzp2 r, t, r"},
    {"multiply_high", NEON, DWORDS, ANY, TO_16,
     "$smull t.2d, a.2s, b.2s; $smull2 r.2d, a.4s, b.4s; uzp2 r, t, r"},
    {"multiply_rounded", AVX2, OF(I16), ANY, ALL,                       "pmulhrsw r, a, b"},
    {"multiply_rounded_wrapped", AVX2, OF(I16), ANY, ALL,               "pmulhrsw r, a, b"},
    {"multiply_rounded", NEON, OF(I16) | OF(I32), ANY, TO_16,           "sqrdmulh r, a, b"},
    {"multiply_rounded_saturated", NEON, OF(I16) | OF(I32), ANY, TO_16, "sqrdmulh r, a, b"},
    {"multiply_low_halves", SSE2, OF(U64), ANY, ALL,                    "pmuludq r, a, b"},
    {"multiply_low_halves", AVX2, OF(I64), ANY, ALL,                    "pmuldq r, a, b"},

    {"dot_pairs", SSE2, OF(I16), ANY, ALL,      "pmaddwd r, a, b"},
    {"dot_pairs", AVX2, OF(U8), ANY, ALL,       "pmaddubsw r, a, b"},
    {"dot_pairs", NEON, OF(I16), ANY, 16,
     "smull t.4s, a.4h, b.4h; smull2 r, a, b; addp r, t.4s, r"},
    {"sum_distances", SSE2, OF(U8), ANY, ALL,   "psadbw r, a, b"},
    {"sum_distances", NEON, OF(U8), ANY, 16,
     "uabd t, a, b; uaddlp t.8h, t; uaddlp t.4s, t.8h; uaddlp r, t.4s"},
    {"multiply_wide", NEON, NARROW, ANY, 8,     "$smull r, a, b"},
    {"add_product", NEON, NARROW, ANY, 8,       "$smlal c, a, b"},
    {"subtract_product", NEON, NARROW, ANY, 8,  "$smlsl c, a, b"},
    {"add_wide", NEON, NARROW, ANY, 8,          "$saddw r, b, a"},
    {"subtract_wide", NEON, NARROW, ANY, 8,     "$ssubw r, b, a"},
    {"sum_pairs", NEON, NARROW, ANY, 16,        "$saddlp r, a"},
    {"add_pairs", NEON, NARROW, ANY, 16,        "$sadalp b, a"},
    {"sum_lanes", NEON, NARROW, ANY, 16,        "addv sr, a"},
    {"min_lanes", NEON, NARROW, ANY, 16,        "$sminv sr, a"},
    {"max_lanes", NEON, NARROW, ANY, 16,        "$smaxv sr, a"},

    {"interleave", SSE2, BYTES, ANY, 4 | 8,     "punpcklbw r, a, b"},
    {"interleave", SSE2, WORDS, ANY, 4 | 8,     "punpcklwd r, a, b"},
    {"interleave", AVX2, BYTES, ANY, 16,
     "punpckhbw t, a, b; punpcklbw xr, a, b; inserti128 r, r, t, 1"},
    {"interleave", AVX2, WORDS, ANY, 16,
     "punpckhwd t, a, b; punpcklwd xr, a, b; inserti128 r, r, t, 1"},
    {"interleave", NEON, BYTES, ANY, 4 | 8,     "zip1 r.16b, a.16b, b.16b"},
    {"interleave", NEON, WORDS, ANY, 4 | 8,     "zip1 r.8h, a.8h, b.8h"},

    {"narrow_saturated", SSE2, OF(I16), OF(I8), TO_16,  "packsswb r, a, a"},
    {"narrow_saturated", SSE2, OF(I16), OF(U8), TO_16,  "packuswb r, a, a"},
    {"narrow_saturated", SSE2, OF(I32), OF(I16), TO_16, "packssdw r, a, a"},
    {"narrow_saturated", AVX2, OF(I32), OF(U16), TO_16, "packusdw r, a, a"},
    {"narrow_saturated", AVX2, OF(I16), OF(I8), 32,     "extracti128 r, a, 1; packsswb r, xa, r"},
    {"narrow_saturated", AVX2, OF(I16), OF(U8), 32,     "extracti128 r, a, 1; packuswb r, xa, r"},
    {"narrow_saturated", AVX2, OF(I32), OF(I16), 32,    "extracti128 r, a, 1; packssdw r, xa, r"},
    {"narrow_saturated", AVX2, OF(I32), OF(U16), 32,    "extracti128 r, a, 1; packusdw r, xa, r"},
    {"narrow_saturated", AVX512, OF(I16) | OF(I32), SIGNED, 64, "pmovs$e$E r, a"},
    {"narrow_saturated", AVX512, OF(I16) | OF(I32), ANY, 64,
     "pxord t, a, a; pmaxs$e t, t, a; pmovus$e$E r, t"},
    {"narrow_saturated", NEON, OF(I16) | OF(I32), SIGNED, TO_16, "sqxtn r, a"},
    {"narrow_saturated", NEON, OF(I16) | OF(I32), ANY, TO_16,    "sqxtun r, a"},
    {"narrow_saturated", NEON, OF(U16) | OF(U32), ANY, TO_16,    "uqxtn r, a"},

    {"truncate", AVX512, WORDS | DWORDS | QWORDS, ANY, ALL, "pmov$e$E r, a"},
    {"truncate", SSE2, WORDS, ANY, TO_16,      "psllw r, a, 8; psraw r, r, 8; packsswb r, r, r"},
    {"truncate", SSE2, DWORDS, WORDS, TO_16,   "pslld r, a, 16; psrad r, r, 16; packssdw r, r, r"},
    {"truncate", NEON, WORDS, ANY, TO_16,      "xtn r, a"},
    {"truncate", NEON, DWORDS, WORDS, TO_16,   "xtn r, a"},
    {"truncate", NEON, QWORDS, DWORDS, TO_16,  "xtn r, a"},
    {"widen", AVX2, NARROW, ANY, ALL,          "pmov$x$e$E r, a"},
    {"widen", SSE2, BYTES, WORDS, 4 | 8,       "punpcklbw r, a, a; psr$aw r, r, 8"},
    {"widen", SSE2, WORDS, DWORDS, 4 | 8,      "punpcklwd r, a, a; psr$ad r, r, 16"},
    {"widen", NEON, BYTES, WORDS, 4 | 8,       "$sxtl r, a"},
    {"widen", NEON, WORDS, DWORDS, 4 | 8,      "$sxtl r, a"},
    {"widen", NEON, DWORDS, QWORDS, 8,         "$sxtl r, a"},

    {"convert", F16C, OF(F16), ANY, ALL | SCALAR, "cvtph2ps r, a"},
    {"convert", F16C, OF(F32), ANY, ALL | SCALAR, "cvtps2ph r, a, 0"},
    {"convert", NEON, OF(F16), ANY, TO_16,        "fcvtl r, a"},
    {"convert", NEON, OF(F32), ANY, TO_16,        "fcvtn r, a"},
    {"convert", NEON, OF(F16) | OF(F32), ANY, SCALAR, "fcvt sr, sa"},

    {"popcount", NEON, BYTES, ANY, TO_16,  "cnt r, a"},
    {"popcount", NEON, WORDS, ANY, TO_16,  "cnt r.16b, a.16b; uaddlp r, r.16b"},
    {"popcount", NEON, DWORDS, ANY, TO_16, "cnt r.16b, a.16b; uaddlp r.8h, r.16b; uaddlp r, r.8h"},
    {"popcount", NEON, QWORDS, ANY, TO_16,
     "cnt r.16b, a.16b; uaddlp r.8h, r.16b; uaddlp r.4s, r.8h; uaddlp r, r.4s"},
};
/* clang-format on */

typedef enum { TWO_OPERANDS, THREE_OPERANDS, ARRANGED } AssemblyStyle;

typedef struct {
  TwUnit *unit;
  const TwHelperShape *shape;
  AssemblyStyle style;
  const char *code;
  GString *operands; /* their letters, in the order of their numbers */
} AssemblyWriter;

static int size_of(TwVectorType vector) {
  return vector.lanes * tw_type_size(vector.type);
}

static bool has_set(const TwTarget *target, InstructionSet set, bool is_arm) {
  if (is_arm || set == NEON)
    return is_arm && set == NEON && target->architecture != TW_ARCHITECTURE_X86;
  static const TwFeatures features[] = {
      [SSE2] = 0, [F16C] = TW_WITH(F16C), [AVX2] = TW_WITH(AVX2), [AVX512] = TW_WITH(AVX512VL)};
  return target->architecture != TW_ARCHITECTURE_ARM && tw_target_has(target, features[set]);
}

static const MachineRow *find_row(const TwTarget *target, const TwHelperShape *shape, bool is_arm) {
  TwVectorType a = shape->operands[0];
  TwVectorType result = shape->result;
  int size = a.lanes == 1 ? SCALAR : size_of(a);
  if ((result.lanes > 1 && size_of(result) < 4) ||
      MAX(size_of(a), size_of(result)) > target->vector_bytes)
    return NULL;
  for (size_t i = 0; i < G_N_ELEMENTS(ROWS); i++) {
    const MachineRow *row = &ROWS[i];
    if (row->types & 1 << a.type && row->sizes & size &&
        (row->results == ANY || row->results & 1 << result.type) &&
        has_set(target, row->set, is_arm) && g_str_equal(row->name, shape->name))
      return row;
  }
  return NULL;
}

bool tw_has_machine_code(const TwTarget *target, const TwHelperShape *shape) {
  return find_row(target, shape, false) || find_row(target, shape, true);
}

static TwVectorType type_of(const AssemblyWriter *writer, char letter) {
  const TwHelperShape *shape = writer->shape;
  return letter == 'r' ? shape->result : shape->operands[letter == 't' ? 0 : letter - 'a'];
}

static char letter_of(TwType type, const char *letters) {
  return letters[__builtin_ctz(tw_type_size(type))];
}

static const char *spell_mnemonic(const AssemblyWriter *writer, const char *text) {
  TwType type = writer->shape->operands[0].type;
  bool is_signed = tw_type_is_signed(type);
  g_autoptr(GString) out = g_string_new(writer->style == THREE_OPERANDS ? "v" : "");
  for (; *text; text++) {
    switch (*text == '$' ? *++text : 0) {
    case 'e': g_string_append_c(out, letter_of(type, "bwdq")); break;
    case 'E': g_string_append_c(out, letter_of(writer->shape->result.type, "bwdq")); break;
    case 's': g_string_append(out, is_signed ? "s" : "u"); break;
    case 'u': g_string_append(out, is_signed ? "" : "u"); break;
    case 'x': g_string_append(out, is_signed ? "sx" : "zx"); break;
    case 'a': g_string_append(out, is_signed ? "a" : "l"); break;
    default: g_string_append_c(out, *text);
    }
  }
  return tw_arena_strdup(writer->unit->arena, out->str);
}

/* A short vector is the start of a longer one, whose other lanes are of no interest. */
static const char *spell_arrangement(const AssemblyWriter *writer, TwVectorType vector) {
  int widest = MAX(size_of(writer->shape->result), size_of(writer->shape->operands[0]));
  return tw_arena_printf(writer->unit->arena, "%d%c", vector.lanes * 16 / widest,
                         letter_of(vector.type, "bhsd"));
}

static const char *spell_operand(const AssemblyWriter *writer, const char *text, bool is_att) {
  TwArena *arena = writer->unit->arena;
  if (g_ascii_isdigit(*text))
    return tw_arena_printf(arena, is_att ? "$%s" : "%s", text);
  char part = *text == 'x' || *text == 's' ? *text++ : '\0';
  int number = (int)(strchr(writer->operands->str, *text) - writer->operands->str);
  TwVectorType vector = type_of(writer, *text);
  if (part)
    return tw_arena_printf(arena, "%%%c%d", part == 'x' ? 'x' : letter_of(vector.type, "bhsd"),
                           number);
  if (writer->style != ARRANGED)
    return tw_arena_printf(arena, "%%%d", number);
  return tw_arena_printf(arena, "%%%d.%s", number,
                         text[1] ? text + 2 : spell_arrangement(writer, vector));
}

static const char *spell_operands(const AssemblyWriter *writer, TwStrings operands, bool is_att) {
  TwStrings texts = {0};
  for (int i = 0; i < operands.count; i++)
    tw_append(writer->unit->arena, &texts,
              spell_operand(writer, operands.at[is_att ? operands.count - 1 - i : i], is_att));
  return tw_join(writer->unit->arena, texts, ", ");
}

/* On x86 the operands are in both orders, since -masm=intel reverses them. */
static void add_line(const AssemblyWriter *writer, TwStrings *lines, const char *mnemonic,
                     TwStrings operands) {
  TwArena *arena = writer->unit->arena;
  const char *forward = spell_operands(writer, operands, false);
  tw_append(arena, lines,
            writer->style == ARRANGED
                ? tw_arena_printf(arena, "%s %s", mnemonic, forward)
                : tw_arena_printf(arena, "%s {%s|%s}", mnemonic,
                                  spell_operands(writer, operands, true), forward));
}

static TwStrings spell_lines(const AssemblyWriter *writer) {
  TwStrings lines = {0};
  g_auto(GStrv) instructions = g_strsplit(writer->code, "; ", -1);
  for (int i = 0; instructions[i]; i++) {
    g_auto(GStrv) halves = g_strsplit(instructions[i], " ", 2);
    g_auto(GStrv) words = g_strsplit(halves[1], ", ", -1);
    TwStrings operands = {.at = (const char **)words, .count = (int)g_strv_length(words)};
    if (writer->style == TWO_OPERANDS) {
      if (!g_str_equal(words[0], words[1]))
        add_line(writer, &lines, "movaps", (TwStrings){.at = operands.at, .count = 2});
      operands = tw_list_copy(writer->unit->arena, operands);
      operands.at[1] = operands.at[2];
      operands.count = 2;
    }
    add_line(writer, &lines, spell_mnemonic(writer, halves[0]), operands);
  }
  return lines;
}

static bool mentions(const char *code, char letter) {
  for (const char *at = strchr(code, ' '); at; at = strchr(at + 1, ' ')) {
    const char *name = at + 1 + (at[1] == 'x' || at[1] == 's');
    if (at[-1] != ';' && *name == letter)
      return true;
  }
  return false;
}

/* No compiler takes all short vectors as operands, but each keeps an integer in a vector register.
 */
static const char *spell_carrier(const AssemblyWriter *writer, char letter) {
  TwVectorType vector = type_of(writer, letter);
  int bytes = size_of(vector);
  bool is_float = vector.lanes == 1 && tw_type_is(vector.type, TW_CLASS_FLOAT);
  return bytes < 16 && !is_float ? tw_unit_type(writer->unit, bytes == 8 ? TW_U64 : TW_U32, 1)
                                 : tw_unit_type(writer->unit, vector.type, vector.lanes);
}

static const char *spell_input(const AssemblyWriter *writer, const char *constraint, char letter) {
  TwArena *arena = writer->unit->arena;
  if (size_of(type_of(writer, letter)) >= 16)
    return tw_arena_printf(arena, "\"%s\"(%c)", constraint, letter);
  return tw_arena_printf(arena, "\"%s\"((%s)%c)", constraint, spell_carrier(writer, letter),
                         letter);
}

static const char *choose_registers(const AssemblyWriter *writer) {
  if (writer->style == ARRANGED)
    return "w";
  /* "v" allows registers that only the instructions of AVX-512 can name. */
  return tw_target_has(writer->unit->target, TW_WITH(AVX512VL)) && !strstr(writer->code, "i128")
             ? "v"
             : "x";
}

static void write_assembly(GString *out, AssemblyWriter writer) {
  TwUnit *unit = writer.unit;
  TwArena *arena = unit->arena;
  const char *registers = choose_registers(&writer);
  /* Code with no `r` updates its first operand. */
  char result = mentions(writer.code, 'r') ? 'r' : strchr(writer.code, ' ')[1];
  bool is_several = writer.style == TWO_OPERANDS || strchr(writer.code, ';');
  g_autoptr(GString) operands = writer.operands = g_string_new(NULL);
  TwStrings outputs = {0};
  TwStrings inputs = {0};
  for (const char *at = (char[]){result, 't', '\0'}; *at && mentions(writer.code, *at); at++) {
    bool is_new = *at == 'r' || *at == 't';
    if (is_new)
      g_string_append_printf(out, "  %s %c;\n", spell_carrier(&writer, *at), *at);
    tw_append(arena, &outputs,
              tw_arena_printf(arena, "\"%s%s\"(%c)",
                              !is_new      ? "+"
                              : is_several ? "=&"
                                           : "=",
                              registers, *at));
    g_string_append_c(operands, *at);
  }
  /* The instruction reads from memory just what it widens, if its result fills a register. */
  bool may_load = g_str_equal(writer.shape->name, "widen") && !is_several &&
                  writer.style != ARRANGED && size_of(writer.shape->result) >= 16;
  for (const char *at = "abc"; *at; at++) {
    if (*at == result || !mentions(writer.code, *at))
      continue;
    tw_append(
        arena, &inputs,
        spell_input(&writer, tw_arena_printf(arena, "%s%s", registers, may_load ? "m" : ""), *at));
    g_string_append_c(operands, *at);
  }
  TwStrings lines = spell_lines(&writer);
  g_string_append_printf(out, "  __asm__(\"%s\"%s: %s : %s);\n",
                         tw_join(arena, lines, "\\n\\t\"\n          \""),
                         lines.count > 1 ? "\n          " : " ", tw_join(arena, outputs, ", "),
                         tw_join(arena, inputs, ", "));
  TwVectorType type = writer.shape->result;
  if (size_of(type) < 16)
    g_string_append_printf(out, "  return (%s)%c;\n", tw_unit_type(unit, type.type, type.lanes),
                           result);
  else
    g_string_append_printf(out, "  return %c;\n", result);
}

static void write_branch(GString *out, const char *condition, AssemblyWriter writer) {
  /* clang converts as well by itself, and can then see through the conversion. */
  bool is_for_gcc =
      g_str_equal(writer.shape->name, "widen") || g_str_equal(writer.shape->name, "truncate");
  g_string_append_printf(out, "#%s %s && !defined(TW_PORTABLE)%s\n", out->len ? "elif" : "if",
                         condition, is_for_gcc ? " && !defined(__clang__)" : "");
  write_assembly(out, writer);
}

const char *tw_write_machine_code(TwUnit *unit, const TwHelperShape *shape) {
  const MachineRow *x86 = find_row(unit->target, shape, false);
  const MachineRow *arm = find_row(unit->target, shape, true);
  g_autoptr(GString) out = g_string_new(NULL);
  bool has_avx = tw_target_has(unit->target, TW_WITH(AVX2));
  if (x86)
    write_branch(out, has_avx ? "defined(__x86_64__)" : "defined(__x86_64__) && defined(__AVX__)",
                 (AssemblyWriter){unit, shape, THREE_OPERANDS, .code = x86->code});
  if (x86 && !has_avx)
    write_branch(out, "defined(__x86_64__) && defined(__SSE2__)",
                 (AssemblyWriter){unit, shape, TWO_OPERANDS, .code = x86->code});
  if (arm)
    write_branch(out, "defined(__AARCH64EL__) && defined(__ARM_NEON)",
                 (AssemblyWriter){unit, shape, ARRANGED, .code = arm->code});
  return out->len ? tw_arena_strdup(unit->arena, out->str) : NULL;
}
