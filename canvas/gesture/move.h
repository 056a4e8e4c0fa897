/* A move is one thing that the user can do at one place. Pointer, menu and keyboard all choose
 * among moves. Listing them asks no rules: a move may turn out to be refused when it is tried. */
#pragma once

#include "canvas/gesture/edit.h"
#include "canvas/scene/scene.h"

typedef enum {
  TW_ACT_EDIT,
  TW_ACT_OFFER, /* lists the intrinsics for the loop */
  TW_ACT_RENAME,
  TW_ACT_FOLD,
  TW_ACT_CARRY, /* picks the item up, for the keyboard */
} TwAct;

typedef struct {
  TwAct act;
  TwEdit edit;
  const TwStepKind *kind; /* of its step; NULL if it adds or changes none */
  const TwItem *item;     /* where it is made */
  const char *choice;     /* among the moves at that item: "Pack", "A", "16" */
  const char *note;       /* what it would give, if there is more to say than the step's help */
  int factor;             /* of a split */
  int weight;             /* its share of the item; 0 is 1 */
} TwMove;
typedef TW_LIST(TwMove) TwMoves;

/* A list being made, and what it is made from. */
typedef struct {
  TwArena *arena;
  const TwSchedule *schedule;
  const TwScene *scene;
  TwBindings sizes;
  TwMachine machine;
  TwStrings selected; /* stages: a move of one of them, or at one, is for them all */
  TwMoves moves;
} TwMoveList;

/* These add a move, and return it until the next is added: one that makes `edit`, that appends
 * `step`, or that puts `step` in the place of the step that has its number. */
TwMove *tw_moves_add(TwMoveList *list, TwStepId id, const TwItem *item, TwEdit edit);
TwMove *tw_moves_add_step(TwMoveList *list, const TwItem *item, const TwStep *step);
TwMove *tw_moves_add_change(TwMoveList *list, const TwItem *item, const TwStep *step);
/* One that takes the step `id` with all that it needs, for `stage` and any that are selected with
 * it. `stage` and `place` are as in a TwWish. */
TwMove *tw_moves_add_wish(TwMoveList *list, TwStepId id, const TwItem *item, const char *stage,
                          TwPlace place);
/* With the arguments of tw_step. */
#define tw_moves_add_new(list, item, ...)                                                          \
  tw_moves_add_step(list, item, tw_step((list)->arena, __VA_ARGS__))

/* The root, unless the item has a loop. */
TwPlace tw_item_get_place(const TwItem *item);

/* A free name for what is made from `base`: "Ap" from "A", "image_p" from "image". */
const char *tw_moves_name_stage(TwMoveList *list, const char *base, const char *suffix);

/* The position of a loop among those of its stage, from the outside; -1 if it is not one. */
int tw_moves_find_depth(TwMoveList *list, const TwItem *loop);
/* The loop of a stage at a position, or NULL if there is none in the scene. */
const TwItem *tw_moves_find_loop(TwMoveList *list, const char *stage, int depth);
