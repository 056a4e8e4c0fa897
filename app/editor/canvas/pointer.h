/* What the pointer does on the sheet and on the palette. */
#pragma once

#include "app/editor/canvas/commands.h"

/* The arguments must last for as long as `view` has a parent. */
void tw_attach_pointer(TwSceneView *view, TwBoard *board, TwCarrier *carrier, TwCommands *commands);
