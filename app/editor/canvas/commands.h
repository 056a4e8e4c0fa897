/* The context menu of an item, and the keys that stand for its entries. */
#pragma once

#include "app/editor/canvas/carrier.h"

typedef struct TwCommands TwCommands;

TwCommands *tw_commands_new(TwBoard *board, TwCarrier *carrier);
void tw_commands_free(TwCommands *commands);

/* `at` is a point of the canvas, or NULL to point at the item. */
void tw_commands_show_menu(TwCommands *commands, const TwItem *item, const TwPoint *at);
/* Returns whether the key means something for the item. A key with a choice opens a small menu. */
bool tw_commands_press_key(TwCommands *commands, const TwItem *item, guint key,
                           GdkModifierType modifiers);
