/* The text of the helpers. In a template, for the type that it is written for:
 *
 *   $T its C type        $E that of one lane     $N the lanes        $B the bits of a lane
 *   $M its signed mask   $U its unsigned twin    $X `x` for each lane
 *   $f the suffix of a float function or literal $S that of an x86 instruction: ps, sd, uw
 *   $F the type converted from                   $G the mask of that
 *   $l $h its limits     $L $H the same, in the type converted from
 *   $W itself, or i32 lanes if its own are narrower
 *   $K the type of a second operand              $D half the lanes, twice as wide   $Q unsigned
 *   $w the integer as large as all of $F         $v a vector of those, as large as $T
 *   $Y `a` with its halves exchanged; its line is repeated for ever smaller parts
 *   $y the lane that has met all the others after those lines
 *   $P the bits of a float's fraction            $I the bias of its exponent   $J twice that
 *   $r the constraint of a vector register in x86 assembly
 *
 * `@name` is another helper of the same type, `@.name` one for a lane and `@<name` one for the type
 * converted from, and `@>name` one for $D. `@` alone is the helper's own name. */
#pragma once

#include "core/ir/type.h"

/* The classes of the types that a template is for, and then further conditions. */
typedef enum {
  TW_FOR_FLOATS = TW_CLASS_FLOAT,
  TW_FOR_HALVES = TW_CLASS_HALF,
  TW_FOR_SIGNED = TW_CLASS_SIGNED,
  TW_FOR_UNSIGNED = TW_CLASS_UNSIGNED,
  TW_FOR_INTEGERS = TW_CLASSES_INTEGER,
  TW_FOR_ALL = TW_CLASSES_ANY,
  TW_FOR_F32 = 1 << 12, /* it knows the format */
  TW_FOR_F64 = 1 << 13,
  TW_ON_NEON = 1 << 14,
  /* These two take only vectors that fill a register. */
  TW_ON_AVX2 = 1 << 15,
  TW_ON_AVX512 = 1 << 16,
  TW_MOVES_BITS = 1 << 17, /* and does no arithmetic on floats, which a flag could change */
} TwTemplateUse;

typedef struct {
  const char *name;
  int use;            /* of TwTemplateUse */
  const char *text;   /* from the result type on */
  const char *header; /* that it needs, or NULL */
} TwTemplate;

/* The first that fits is taken. Each ends with a NULL name. */
extern const TwTemplate tw_scalar_templates[];
extern const TwTemplate tw_scalar_bits_templates[];
extern const TwTemplate tw_vector_bits_templates[];
extern const TwTemplate tw_vector_templates[];
extern const TwTemplate tw_integer_templates[];
extern const TwTemplate tw_vector_math_templates[];
extern const TwTemplate tw_vector_angle_templates[];
