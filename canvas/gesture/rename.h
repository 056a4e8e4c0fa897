/* Gives a loop or a stage that a step made another name, in that step and in all later ones. */
#pragma once

#include "canvas/gesture/edit.h"
#include "canvas/scene/scene.h"

/* The name that a step gave to the loop, or to the stage, that `item` stands for; else NULL. */
const char *tw_item_get_given_name(const TwSchedule *schedule, const TwItem *item);
/* For an item that has a given name. Whether `name` will do shows when the edit is tried. */
TwEdit tw_edit_rename(TwArena *arena, const TwSchedule *schedule, const TwItem *item,
                      const char *name);
