/* A question about order, stated as conditions on two instances, for meetings.c. */
#pragma once

#include "core/analysis/relaxation.h"
#include "core/lowering/meetings.h"

/* One instance of a pair. */
typedef struct {
  TwLowering *lowering;
  const TwInstances *instances;
  TwVars loops;
  TwVars copies;  /* of the loops; those around `within` are their own */
  TwVars element; /* that it computes */
  TwExprs data, data_copies;
  const TwVar *free_index;
  const TwExpr *domain;
} TwPairSide;

typedef struct {
  const TwVar *var;
  const TwSite *site;
  bool is_concurrent;
} TwCommonLoop;

/* The conditions of a question. The numbers of their sets are in this order. */
typedef struct {
  TwLowering *lowering;
  const TwOrderQuestion *question;
  int free_dimension; /* along which the elements may differ, or -1 */
  TwPairSide sides[2];
  TwPairSide *write, *other;
  const TwSite *common;        /* the innermost around both */
  TW_LIST(TwCommonLoop) loops; /* inside `within` */
  int outer_count;             /* the loops around those */
  int case_count;              /* one for each loop, and perhaps one for none */
  TwRelaxation relaxation;
  TwExprs conditions; /* the domains, the order of multiples, each use, each case */
  bool *is_exact;     /* for each use: none of its pairs is there only by relaxation */
} TwPairs;

enum { TW_PAIRS_DOMAINS, TW_PAIRS_MULTIPLES, TW_PAIRS_FIRST_USE };

/* False if the shape of the nest alone shows that there are no pairs. */
bool tw_pose_pairs(TwPairs *pairs, TwLowering *lowering, const TwOrderQuestion *question,
                   int free_dimension, TwBindings sizes);
/* Adds pairs that are not real, where that makes the sets far simpler, and returns whether it did.
 */
bool tw_loosen_starts(TwPairs *pairs);
