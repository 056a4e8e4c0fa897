/* Stands in for the compiler's header on a processor that lacks the instructions. */
#pragma once

#include <simde/x86/avx512.h>
#include <simde/x86/f16c.h>
#include <simde/x86/fma.h>
#include <string.h>

typedef simde__mmask8 __mmask8;
typedef simde__mmask16 __mmask16;
typedef simde__mmask32 __mmask32;
typedef simde__mmask64 __mmask64;

/* What SIMDe lacks. Its own masked loads for AVX read the lanes that they should leave alone. */
#define TW_MASKED_LOAD(name, Vector, Lane)                                                         \
  static inline Vector name(uint64_t live, const void *from) {                                     \
    Vector result = {0};                                                                           \
    for (size_t at = 0; at < sizeof result; at += sizeof(Lane), live >>= 1)                        \
      if (live & 1)                                                                                \
        memcpy((char *)&result + at, (const char *)from + at, sizeof(Lane));                       \
    return result;                                                                                 \
  }
#define TW_MASKED_STORE(name, Vector, Lane)                                                        \
  static inline void name(void *to, uint64_t live, Vector value) {                                 \
    for (size_t at = 0; at < sizeof value; at += sizeof(Lane), live >>= 1)                         \
      if (live & 1)                                                                                \
        memcpy((char *)to + at, (const char *)&value + at, sizeof(Lane));                          \
  }

TW_MASKED_LOAD(tw_load_8_floats, simde__m256, float)
TW_MASKED_LOAD(tw_load_4_doubles, simde__m256d, double)
#undef _mm256_maskload_ps
#undef _mm256_maskload_pd
#define _mm256_maskload_ps(from, live)                                                             \
  tw_load_8_floats(_mm256_movemask_ps(_mm256_castsi256_ps(live)), from)
#define _mm256_maskload_pd(from, live)                                                             \
  tw_load_4_doubles(_mm256_movemask_pd(_mm256_castsi256_pd(live)), from)

#ifndef _mm512_maskz_loadu_ps
TW_MASKED_LOAD(_mm512_maskz_loadu_ps, simde__m512, float)
TW_MASKED_LOAD(_mm512_maskz_loadu_pd, simde__m512d, double)
TW_MASKED_LOAD(_mm512_maskz_loadu_epi32, simde__m512i, int32_t)
TW_MASKED_LOAD(_mm512_maskz_loadu_epi8, simde__m512i, int8_t)
TW_MASKED_LOAD(_mm256_maskz_loadu_epi8, simde__m256i, int8_t)
#endif

#ifndef _mm512_mask_storeu_ps
TW_MASKED_STORE(_mm512_mask_storeu_ps, simde__m512, float)
TW_MASKED_STORE(_mm512_mask_storeu_pd, simde__m512d, double)
TW_MASKED_STORE(_mm512_mask_storeu_epi32, simde__m512i, int32_t)
#endif

#ifndef _mm512_cvtepu8_epi16
#define _mm512_cvtepu8_epi16(x) _mm512_and_si512(_mm512_cvtepi8_epi16(x), _mm512_set1_epi16(0xff))
#endif

#ifndef _mm512_reduce_add_ps
static inline float _mm512_reduce_add_ps(simde__m512 x) {
  float lanes[16], sum = 0;
  _mm512_storeu_ps(lanes, x);
  for (int i = 0; i < 16; i++)
    sum += lanes[i];
  return sum;
}
#endif

/* SIMDe 0.7 gives this alias the wrong arguments. */
#undef _mm512_madd_epi16
#define _mm512_madd_epi16 simde_mm512_madd_epi16
