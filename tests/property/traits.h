/* What a case has in the end, as read from its kernel and its accepted steps. */
#pragma once

#include "core/schedule/schedule.h"

typedef enum {
  TW_TRAIT_RECURRENCE,
  TW_TRAIT_SKEW,
  TW_TRAIT_DEPENDENT_BOUND,
  TW_TRAIT_DATA_BOUND,
  TW_TRAIT_SCATTER,
  TW_TRAIT_ARGMAX,
  TW_TRAIT_VIEW,
  TW_TRAIT_IN_PLACE,
  TW_TRAIT_HALF,
  TW_TRAIT_PRODUCT,
  TW_TRAIT_FUNCTION,
  TW_TRAIT_ASSUMED_DATA,
  TW_TRAIT_AFFINE, /* so are the kernel's extents, bounds and indices, whatever its steps are */
  TW_TRAIT_COUNT,
} TwTrait;

typedef struct {
  bool has[TW_TRAIT_COUNT];
} TwTraits;

/* How many cases had both of two traits; on the diagonal, how many had one. */
typedef struct {
  int both[TW_TRAIT_COUNT][TW_TRAIT_COUNT];
} TwTraitCounts;

/* `text` is the source, since a kernel keeps nothing of its `fn`s. */
TwTraits tw_find_traits(const TwSchedule *schedule, const char *text);
void tw_count_traits(TwTraitCounts *counts, TwTraits traits);
/* "recurrence 70, skew 31, …" */
char *tw_format_trait_counts(const TwTraitCounts *counts);
/* The same for all pairs, as a table. */
char *tw_format_trait_pairs(const TwTraitCounts *counts);
/* The name of one that no case had, or NULL. */
const char *tw_find_missing_trait(const TwTraitCounts *counts);
