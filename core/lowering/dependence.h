/* What the order of a nest shows to its user: its dependences, and the two iterations for which a
 * step is refused. order.h finds them. */
#pragma once

#include "core/language/step.h"

/* The least and the most of a difference. An end that nothing bounds is -TW_FAR or TW_FAR. */
typedef struct {
  int64_t low;
  int64_t high;
} TwDistance;
typedef TW_LIST(TwDistance) TwDistances;
#define TW_FAR G_MAXINT32

typedef TW_LIST(TwPlace) TwLoopNames;

/* The pairs of a write and a later read of one element that one loop carries. A load has such a set
 * for each loop that carries some. All distances are those of the read less those of the write. */
typedef struct {
  const char *writer; /* stages, as steps name them */
  const char *reader;
  const TwExpr *load; /* in the reader's value */
  TwLoopNames loops;  /* those around both, outermost first */
  int carrier;        /* the first of them whose iterations differ; -1 if none does */
  TwDistances in_loops;
  TwDistances in_elements; /* of the elements that the two compute; none if their ranks differ */
} TwDependence;
typedef TW_LIST(TwDependence) TwDependences;

typedef TW_LIST(int64_t) TwIndexValues;

/* One run of a stage's statement. */
typedef struct {
  const char *stage;
  TwIndexValues element; /* that it computes */
  TwLoopNames loops;     /* all around it, outermost first */
  TwIndexValues values;  /* of those loops */
} TwInstance;

/* The detail of a refusal that is for the order of a read and a write: a TwConflict. */
#define TW_DETAIL_CONFLICT "conflict"

/* A read and a write of the element that `write` computes, which would run in the wrong order. */
typedef struct {
  const char *tensor; /* that is read */
  TwPlace loop;       /* the first whose iterations differ; the root if none does */
  bool is_race;       /* that loop runs its iterations at once */
  bool has_example;   /* otherwise the iterations have only their `stage` */
  bool rests_on_data; /* the example is one only for some data */
  TwInstance read;
  TwInstance write;
  TwBindings sizes;
} TwConflict;
