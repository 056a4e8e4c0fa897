#include "codegen/emit/reserved.h"

#include <glib.h>
#include <string.h>

/* Each list has a space on both sides of every word. */
static const char keywords[] =
    " auto break case char const continue default do double else enum extern float for goto if "
    "inline int long register restrict return short signed sizeof static struct switch typedef "
    "union unsigned void volatile while ";

static const char newer_keywords[] =
    " alignas alignof and and_eq asm bitand bitor bool catch char16_t char32_t char8_t class "
    "co_await co_return co_yield compl concept const_cast consteval constexpr constinit decltype "
    "defined delete dynamic_cast explicit export false friend mutable namespace new noexcept not "
    "not_eq nullptr operator or or_eq private protected public reinterpret_cast requires "
    "static_assert static_cast template this thread_local throw true try typeid typename typeof "
    "typeof_unqual using virtual wchar_t xor xor_eq ";

static const char macros[] =
    " BIG_ENDIAN BUFSIZ BYTE_ORDER CHAR_BIT EOF EXIT_FAILURE EXIT_SUCCESS FD_SETSIZE HUGE HUGE_VAL"
    " HUGE_VALF HUGE_VALL INFINITY LITTLE_ENDIAN MATH_ERREXCEPT MATH_ERRNO MAXFLOAT MB_CUR_MAX NAN"
    " NDEBUG NFDBITS NULL PDP_ENDIAN RAND_MAX SNAN SNANF SNANL WCONTINUED WEXITED WNOHANG WNOWAIT"
    " WSTOPPED WUNTRACED FP_INFINITE FP_NAN FP_NORMAL FP_SUBNORMAL FP_ZERO FP_ILOGB0 FP_ILOGBNAN"
    " FP_FAST_FMA FP_FAST_FMAF M_E M_LOG2E M_LOG10E M_LN2 M_LN10 M_PI M_PI_2 M_PI_4 M_1_PI M_2_PI"
    " M_2_SQRTPI M_SQRT2 M_SQRT1_2 errno i386 linux math_errhandling stderr stdin stdout unix"
    " size_t ptrdiff_t int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t"
    " uintptr_t malloc free ";

/* These two also come with the suffixes of other types: sinf, sinl, sinf32x, sind64. */
static const char called_math[] =
    " acos asin atan atan2 ceil cos erf exp exp2 expm1 fabs floor log log1p log2 ldexp nearbyint"
    " pow sin sqrt tan tanh trunc ";
static const char c23_math[] =
    " acospi asinpi atan2pi atanpi compoundn cospi exp10m1 exp2m1 log10p1 log2p1 logp1 pown powr"
    " rootn rsqrt sinpi tanpi ";
/* These exist only with such a suffix, so `quantize` is free. */
static const char decimal_math[] =
    " decodebin decodedec encodebin encodedec llquantexp quantize quantum samequantum ";

/* What library-names.inc cannot learn from a library that is older than C23 and POSIX 2024. */
static const char newer_names[] =
    " main std gets ckd_add ckd_mul ckd_sub free_aligned_sized free_sized getlocalename_l"
    " memalignment memset_explicit nullptr_t posix_close posix_getdents sig2str str2sig strlcat"
    " strlcpy tcgetwinsize tcsetwinsize unreachable wcslcat wcslcpy imaginary savectx ";

/* The words in the file's own attributes and OpenMP pragmas. */
static const char annotations[] =
    " always_inline min_vector_width num_threads omp parallel target ";

#include "codegen/emit/library-names.inc"

static bool has_word(const char *list, const char *name, size_t length) {
  char padded[80] = " ";
  if (length + 3 > sizeof padded)
    return false;
  memcpy(padded + 1, name, length);
  padded[length + 1] = ' ';
  return strstr(list, padded) != NULL;
}

static bool has_math_word(const char *list, const char *name) {
  size_t length = strlen(name);
  bool has_suffix = g_str_has_suffix(name, "f") || g_str_has_suffix(name, "l");
  return has_word(list, name, length) || (has_suffix && has_word(list, name, length - 1));
}

static bool has_word_in_lines(const char *const *lines, const char *name) {
  while (*lines && !has_word(*lines, name, strlen(name)))
    lines++;
  return *lines != NULL;
}

static bool is_c23_math(const char *name) {
  static const char *const suffixes[] = {"f16",  "f32",   "f64", "f128", "f32x",
                                         "f64x", "f128x", "d32", "d64",  "d128"};
  for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
    if (!g_str_has_suffix(name, suffixes[i]))
      continue;
    g_autofree char *stem = g_strndup(name, strlen(name) - strlen(suffixes[i]));
    if (has_word(c23_math, stem, strlen(stem)) || has_word(decimal_math, stem, strlen(stem)) ||
        tw_c_name_is_math(stem))
      return true;
  }
  return has_math_word(c23_math, name);
}

/* INT32_MAX, SIZE_MAX and the other limits of <stdint.h>, <limits.h> and <float.h>. */
static bool is_limit(const char *name) {
  static const char start[] = "^(U?INT|(SIZE|PTRDIFF|W?CHAR|WINT|SIG|FLT|DBL|LONG|SHRT)_)";
  return (g_str_has_suffix(name, "_MAX") || g_str_has_suffix(name, "_MIN") ||
          g_str_has_suffix(name, "_WIDTH") || g_str_has_suffix(name, "_C")) &&
         g_regex_match_simple(start, name, G_REGEX_RAW, 0);
}

bool tw_c_name_is_keyword(const char *name) {
  return has_word(keywords, name, strlen(name));
}

bool tw_c_name_is_reserved(const char *name) {
  if (name[0] == '_' && (name[1] == '_' || g_ascii_isupper(name[1])))
    return true;
  if (g_str_has_prefix(name, "tw_") || g_str_has_prefix(name, "TW_"))
    return true;
  return tw_c_name_is_keyword(name) || has_word(newer_keywords, name, strlen(name)) ||
         has_word(macros, name, strlen(name)) || has_math_word(called_math, name) || is_limit(name);
}

bool tw_c_name_may_be_macro(const char *name) {
  return !g_ascii_islower(name[0]) || strlen(name) > 2;
}

bool tw_c_name_is_annotation(const char *name) {
  return has_word(annotations, name, strlen(name));
}

bool tw_c_name_is_math(const char *name) {
  return has_word_in_lines(math_names, name);
}

bool tw_c_name_is_common(const char *name) {
  return has_word_in_lines(common_names, name);
}

bool tw_c_name_is_library(const char *name) {
  return name[0] == '_' || g_str_has_prefix(name, "omp_") || g_str_has_prefix(name, "stdc_") ||
         has_word(newer_names, name, strlen(name)) || is_c23_math(name) ||
         tw_c_name_is_math(name) || tw_c_name_is_common(name) ||
         has_word_in_lines(other_names, name);
}
