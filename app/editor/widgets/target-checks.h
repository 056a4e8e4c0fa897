/* A check button for each target of a document, in a flow box. */
#pragma once

#include "app/editor/widgets/widgets.h"

/* Calls `changed(owner)` whenever one is toggled. */
void tw_target_checks_fill(GtkFlowBox *box, const TwDocument *document, TwStrings ticked,
                           GCallback changed, void *owner);
/* Those that are ticked, best first. */
TwStrings tw_target_checks_read(TwArena *arena, GtkFlowBox *box);
