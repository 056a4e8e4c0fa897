/* Asks where to, and writes the memory view as an animation. */
#pragma once

#include "app/editor/widgets/pane.h"
#include "core/insight/playback.h"

/* Plays `playback` from the iteration at `fraction`. Of `pane` it uses the model, and `worker` must
 * be one of which that is the owner. */
void tw_save_memory_animation(TwPane *pane, TwWorker *worker, const TwPlayback *playback,
                              double fraction);
