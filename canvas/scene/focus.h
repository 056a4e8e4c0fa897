/* The order in which the arrow keys visit a scene. */
#pragma once

#include "canvas/scene/scene.h"

/* The next item after `from`, or with a `direction` of -1 the one before; NULL at the ends. `from`
 * may be NULL. `by_rows` skips the parts of loops and statements. */
const TwItem *tw_scene_step(const TwScene *scene, const TwItem *from, int direction, bool by_rows);

/* What stands in `scene` for an item of an earlier scene: its namesake, or what took its place. */
const TwItem *tw_scene_follow(const TwScene *scene, const TwItem *earlier);
