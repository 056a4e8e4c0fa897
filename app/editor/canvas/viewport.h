/* The base of a widget that shows part of a larger picture, scrolled and zoomed.
 *
 * Signal: moved, after the part on view has changed. */
#pragma once

#include "canvas/scene/scene.h"

#include <gtk/gtk.h>

#define TW_TYPE_VIEWPORT tw_viewport_get_type()
G_DECLARE_DERIVABLE_TYPE(TwViewport, tw_viewport, TW, VIEWPORT, GtkWidget)

struct _TwViewportClass {
  GtkWidgetClass parent_class;
};

/* Call it when the picture or the widget has changed size. A narrow picture is centred. */
void tw_viewport_set_content(TwViewport *self, TwSize size);

/* Between the picture's points and the widget's. */
TwPoint tw_viewport_to_picture(TwViewport *self, TwPoint point);
TwPoint tw_viewport_to_widget(TwViewport *self, TwPoint point);
TwRect tw_viewport_place(TwViewport *self, TwRect rect);
TwRect tw_viewport_get_visible(TwViewport *self);

double tw_viewport_get_zoom(TwViewport *self);
/* What is at the widget's point `anchor` stays there; NULL is its top left corner. */
void tw_viewport_set_zoom(TwViewport *self, double zoom, const TwPoint *anchor);
void tw_viewport_fit(TwViewport *self);
/* In the widget's pixels. Returns whether it moved. */
bool tw_viewport_scroll_by(TwViewport *self, double dx, double dy);
/* Scrolls as little as brings a rectangle of the picture into view. */
void tw_viewport_reveal(TwViewport *self, TwRect rect);
