/* The base of a widget that shows part of a scene, scrolled and zoomed under its pins.
 *
 * Signal: moved, after the part on view has changed. */
#pragma once

#include "canvas/gesture/pins.h"

#include <gtk/gtk.h>

#define TW_TYPE_VIEWPORT tw_viewport_get_type()
G_DECLARE_DERIVABLE_TYPE(TwViewport, tw_viewport, TW, VIEWPORT, GtkWidget)

struct _TwViewportClass {
  GtkWidgetClass parent_class;
};

/* Call it when the scene, which may be NULL, or the widget's size has changed. A narrow scene is
 * centred. */
void tw_viewport_set_scene(TwViewport *self, const TwScene *scene);

/* Between the scene's points and the widget's, as they are painted: see tw_pins_place(). */
TwPoint tw_viewport_to_picture(TwViewport *self, TwPoint point);
TwPoint tw_viewport_to_widget(TwViewport *self, TwPoint point);
TwRect tw_viewport_place(TwViewport *self, TwRect rect);
/* Where the scene's origin would be with no pins. */
TwPoint tw_viewport_get_origin(TwViewport *self);
TwPins tw_viewport_get_pins(TwViewport *self);

double tw_viewport_get_zoom(TwViewport *self);
/* What is at the widget's point `anchor` stays there; NULL is its top left corner. */
void tw_viewport_set_zoom(TwViewport *self, double zoom, const TwPoint *anchor);
/* The zoom at which the whole scene would just be on view. */
double tw_viewport_find_fitting_zoom(TwViewport *self);
/* In the widget's pixels. Returns whether it moved. */
bool tw_viewport_scroll_by(TwViewport *self, double dx, double dy);
/* Scrolls as little as brings a rectangle of the scene into view, clear of the pins. */
void tw_viewport_reveal(TwViewport *self, TwRect rect);
