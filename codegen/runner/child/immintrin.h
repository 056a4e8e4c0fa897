/* Stands in for the compiler's header on a processor that lacks the instructions. */
#pragma once

#include <simde/x86/avx512.h>
#include <simde/x86/fma.h>

typedef simde__mmask8 __mmask8;
typedef simde__mmask16 __mmask16;
typedef simde__mmask32 __mmask32;
typedef simde__mmask64 __mmask64;
