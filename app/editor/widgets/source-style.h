/* What the editable and the read-only views of code have in common. */
#pragma once

#include "core/schedule/schedule.h"

#include <gtksourceview/gtksource.h>

/* Makes the languages and the colour schemes known. */
void tw_source_style_init(void);
/* Gives the name of each tensor of `schedule`, which may be NULL, its colour. */
void tw_source_buffer_color_tensors(GtkSourceBuffer *source, const TwSchedule *schedule);
char *tw_source_buffer_copy_text(GtkSourceBuffer *buffer);
/* Highlights `language`, follows the light or dark style, and leaves undo to the document. `view`
 * is in a scrolled window. */
void tw_source_view_set_up(GtkTextView *view, const char *language);
