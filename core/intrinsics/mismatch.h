/* Why a region is not what an intrinsic computes: the two side by side. */
#pragma once

#include "core/base/error.h"

/* From the deepest difference to the slightest. */
typedef enum {
  TW_DIFFERENCE_NEST, /* the loops are not a plain nest around one statement */
  TW_DIFFERENCE_OPERATOR,
  TW_DIFFERENCE_TYPE,
  TW_DIFFERENCE_OPERAND, /* a scalar that varies, or a tensor other than the one chosen */
  TW_DIFFERENCE_LOOPS,   /* too many or too few */
  TW_DIFFERENCE_LOOP_ORDER,
  TW_DIFFERENCE_INDEX,
  TW_DIFFERENCE_EXTENT,
  TW_DIFFERENCE_ASSUMPTION, /* of data, which the kernel does not guarantee */
  TW_DIFFERENCE_STRIDE,
  TW_DIFFERENCE_UPDATE, /* it can only overwrite, and the region accumulates */
  TW_DIFFERENCE_MEMORY,
  TW_DIFFERENCE_ALIGNMENT,
} TwDifference;

/* Plain text, translated. */
typedef struct {
  const char *aspect; /* "computes", "loop", "stride" */
  const char *region;
  const char *intrinsic;
} TwComparison;

typedef struct {
  const char *intrinsic; /* its name */
  TwDifference difference;
  const char *reason; /* one clause: "X has stride 24 along i, but a must be contiguous" */
  TW_LIST(TwComparison) rows;
  int marked; /* the row of the first real difference */
} TwMismatch;

/* "stride", "extent"; translated. */
const char *tw_difference_name(TwDifference difference);

/* Refuses with the reason on the first line and the table below it. `arena` holds `mismatch`. */
bool tw_fail_mismatch(GError **error, const TwMismatch *mismatch, TwArena *arena);
/* The mismatch behind a refusal, which lives as long as `error`; or NULL. */
const TwMismatch *tw_error_get_mismatch(const GError *error);
