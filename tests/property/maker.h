/* A random kernel in the making, for the files that draw its stages, values and reads. */
#pragma once

#include "tests/property/constructs.h"
#include "tests/property/dice.h"
#include "tests/property/draft.h"

enum { MAX_INPUTS = 12 }; /* past which a draw that needs another is avoided */

/* An extent: a base, plus a halo. */
typedef struct Base Base;
typedef struct {
  const Base *base;
  int halo;
} Extent;

typedef enum {
  BASE_OWN,
  BASE_STRIDED,  /* for each i below it, scale * i + (0 to slack) is below its parent */
  BASE_REPEATED, /* scale times its parent */
  BASE_JOINED,   /* its parent, and then `rest` */
} BaseKind;

struct Base {
  const char *text;
  BaseKind kind;
  Extent parent, rest;
  int scale, slack;
};

typedef struct {
  const char *name;
  Extent extent;
} Axis;

typedef struct {
  const char *name;
  TwType type;
  TW_LIST(Extent) shape;
} Tensor;

typedef struct {
  TwArena *arena;
  GRand *random;
  TwDraft draft;
  TwConstructs constructs;
  TW_LIST(const Base *) bases;
  TW_LIST(Tensor) tensors;
  int input_count;
  int percent_unusual; /* of the indices */
  /* Of the stage in the making: */
  TW_LIST(Axis) axes;
  const char *window; /* a reduction axis of 0, 1 and 2; or NULL */
} Maker;

#define TEXT(...) tw_arena_printf(maker->arena, __VA_ARGS__)
#define ROLL(count) tw_roll(maker->random, count)
#define CHANCE(percent) tw_chance(maker->random, percent)
#define CHANCE_WITH(construct, percent) ((maker->constructs & (construct)) && CHANCE(percent))

const char *tw_maker_spell(Maker *maker, Extent extent);
/* `text` may be empty. */
const char *tw_maker_join(Maker *maker, const char *text, const char *joint, const char *item);
TwType tw_maker_choose_type(Maker *maker, int percent_usual);
/* Returns it with its name. */
Tensor tw_maker_add_input(Maker *maker, Tensor input);
/* One that some of the stage's axes index. */
Tensor tw_maker_add_fitting_input(Maker *maker, TwType type);
