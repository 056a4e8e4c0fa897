/* Shows that a polynomial in integers is 0 or more, given that others are. */
#pragma once

#include "core/proof/polynomials.h"

typedef TW_LIST(const double *) TwAtomValues;

typedef struct {
  TwPolynomials facts; /* each is 0 or more */
  uint64_t natural;    /* a bit for each atom that is known to be 0 or more */
  TwAtomValues points; /* at which the facts hold; they only shorten the search */
} TwPremises;

bool tw_is_refuted(const TwPremises *premises, TwPolynomial goal);
/* It takes at most `most` steps, and counts them off `*budget`. */
bool tw_find_certificate(const TwPremises *premises, TwPolynomial goal, int most, int *budget);
