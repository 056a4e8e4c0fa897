/* The least arithmetic that a kernel needs, whatever its schedule. */
#pragma once

#include "core/ir/kernel.h"

/* What a core can do only so much of at once. The order is that of the program which measures it.
 */
typedef enum {
  TW_UNIT_MULTIPLY, /* of floats, with or without a fused add */
  TW_UNIT_ADD,      /* of floats, not fused */
  TW_UNIT_FLOAT,    /* those two, and all else on floats */
  TW_UNIT_DIVIDE,   /* and square roots */
  TW_UNIT_INTEGER,  /* all on integers */
  TW_UNIT_INTEGER_MULTIPLY,
  TW_ARITHMETIC_UNITS,
} TwArithmeticUnit;

/* For each unit, the bytes of the vector lanes that must pass through it. */
typedef struct {
  double bytes[TW_ARITHMETIC_UNITS];
} TwArithmetic;

/* `sizes` has all the kernel's. */
TwArithmetic tw_kernel_count_arithmetic(const TwKernel *kernel, TwBindings sizes);
