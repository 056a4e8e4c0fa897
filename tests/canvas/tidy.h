/* What must hold of every scene. */
#pragma once

#include "canvas/scene/scene.h"

/* Nothing leaves its parent or the scene, no siblings collide, and each handle can be hit. */
void tw_test_assert_tidy(const TwScene *scene);
bool tw_test_has_text(const TwScene *scene, const char *text);
