/* The parts of the language that a plain random kernel seldom or never has. */
#pragma once

typedef enum {
  TW_WITH_RECURRENCES = 1 << 0,
  TW_WITH_CHOICES = 1 << 1,    /* a reduction to scatter, or an argmax */
  TW_WITH_RESHAPES = 1 << 2,   /* products of sizes, and assumptions on data */
  TW_WITH_BOUNDS = 1 << 3,     /* of reductions, by other axes or by data */
  TW_WITH_SIGNATURES = 1 << 4, /* views, and outputs in place */
  TW_WITH_HALVES = 1 << 5,     /* as the type of the first input and of many stages */
  TW_WITH_FUNCTIONS = 1 << 6,
  TW_WITH_QUEUES = 1 << 7, /* setups and small memories too; only when it is asked for */
} TwConstructs;
