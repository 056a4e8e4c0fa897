/* A widget that paints nothing for each named item of a scene, nested like the items, so that
 * screen readers and the keyboard focus can find what the canvas paints. */
#pragma once

#include "canvas/gesture/pins.h"

#include <gtk/gtk.h>

/* The root of such widgets. Its parent allocates it at the scene's origin. */
GtkWidget *tw_proxies_new(void);
/* `scene` may be NULL. In a large scene only the items in the view of `pins` get widgets. */
void tw_proxies_update(GtkWidget *root, const TwScene *scene, const TwPins *pins, double zoom);
/* The widget of an item of that scene, or NULL. */
GtkWidget *tw_proxies_find(GtkWidget *root, const TwItem *item);
/* Whether every named item of the scene gets a widget, wherever it is. */
bool tw_proxies_cover(const TwScene *scene);
