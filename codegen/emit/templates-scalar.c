#include "codegen/emit/templates.h"

/* clang-format off */
#define FROM_OPENMP(call, otherwise) \
  "int @(void) {\n#ifdef _OPENMP\n  return " call ";\n#else\n  return " otherwise ";\n#endif\n}"

const TwTemplate tw_scalar_templates[] = {
    {"min", TW_FOR_ALL,
     "$T @($T a, $T b) {\n"
     "  return a < b ? a : b;\n"
     "}", NULL},
    {"max", TW_FOR_ALL,
     "$T @($T a, $T b) {\n"
     "  return a > b ? a : b;\n"
     "}", NULL},
    {"abs", TW_FOR_SIGNED,
     "$T @($T a) {\n"
     "  return a < 0 ? ($T)(0 - ($U)a) : a;\n"
     "}", NULL},
    {"div", TW_FOR_SIGNED,
     "$T @($T a, $T b) {\n"
     "  if (b == 0 || b == -1)\n"
     "    return b == 0 ? 0 : ($T)(0 - ($U)a);\n"
     "  return ($T)(a / b - (a % b != 0 && (a < 0) != (b < 0)));\n"
     "}", NULL},
    {"div", TW_FOR_UNSIGNED,
     "$T @($T a, $T b) {\n"
     "  return b == 0 ? 0 : a / b;\n"
     "}", NULL},
    {"mod", TW_FOR_SIGNED,
     "$T @($T a, $T b) {\n"
     "  $T rest = b == 0 || b == -1 ? 0 : a % b;\n"
     "  return rest != 0 && (rest < 0) != (b < 0) ? ($T)(rest + b) : rest;\n"
     "}", NULL},
    {"mod", TW_FOR_UNSIGNED,
     "$T @($T a, $T b) {\n"
     "  return b == 0 ? 0 : a % b;\n"
     "}", NULL},
    {"saturate", TW_FOR_INTEGERS,
     "$T @($F x) {\n"
     "  if (x >= $H)\n"
     "    return $h;\n"
     "  if (x > $L)\n"
     "    return ($T)x;\n"
     "  return x <= $L ? $l : 0;\n"
     "}", NULL},
    {"is_size", TW_FOR_ALL,
     "int @(int64_t size) {\n"
     "  return 0 <= size && size <= INT64_C(1) << 48;\n"
     "}", NULL},
    {"prefetch", TW_FOR_ALL,
     "void @(const void *base, int64_t bytes) {\n"
     "  __builtin_prefetch((const void *)((uintptr_t)base + (uintptr_t)bytes));\n"
     "}", NULL},
    {"fence", TW_FOR_ALL,
     "void @(void) {\n"
     "  /* A device uses memory unseen by the compiler, which must move no access past this. */\n"
     "#ifdef __GNUC__\n"
     "  __asm__ __volatile__(\"\" : : : \"memory\");\n"
     "#endif\n"
     "}", NULL},
    {"slot_size", TW_FOR_ALL,
     "int64_t @(double bytes, int64_t align) {\n"
     "  /* Doubles cannot overflow here, and are exact for any memory that exists. */\n"
     "  return ((int64_t)(bytes < 9e15 ? bytes : 9e15) + align - 1) / align * align;\n"
     "}", NULL},
    {"pool_size", TW_FOR_ALL,
     "size_t @(double bytes) {\n"
     "  return bytes < 9e15 && bytes < (double)SIZE_MAX ? (size_t)bytes : SIZE_MAX;\n"
     "}", "stddef.h"},
    {"align", TW_FOR_ALL,
     "char *@(void *memory, uintptr_t align) {\n"
     "  return (char *)memory + (align - (uintptr_t)memory % align) % align;\n"
     "}", NULL},
    {"max_threads", TW_FOR_ALL, FROM_OPENMP("omp_get_max_threads()", "1"), "omp.h"},
    {"thread", TW_FOR_ALL, FROM_OPENMP("omp_get_thread_num()", "0"), "omp.h"},
    {0},
};
/* clang-format on */
