/* Arrays as pictures. The last dimension runs across, and all the others down. */
#pragma once

#include "core/interpreter/array.h"

#include <gtk/gtk.h>

/* In greys, from the least finite value to the greatest; NaN and infinities are yellow. `marked`
 * holds row-major offsets to show in red, and none is lost when a large array is shrunk. NULL if
 * the array is empty. Any thread may call it. */
GdkTexture *tw_array_draw(const TwArray *array, const int64_t *marked, int marked_count);
/* `texture` over its `caption`, which is also its accessible name. */
GtkWidget *tw_tensor_image_new(GdkTexture *texture, const char *caption);
