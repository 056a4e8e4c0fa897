/* Small things that every view needs. */
#pragma once

#include "app/editor/model/model.h"

#include <adwaita.h>
#include <stdbool.h>

#define TW_RESOURCE(name) "/org/tilewright/Tilewright/" name

void tw_widget_set_name(void *widget, const char *accessible_name);
void tw_widget_set_class(void *widget, const char *css_class, bool is_set);
/* GTK 4.8 asks the X server where the pointer is, even for the same text. This does not. */
void tw_widget_set_tooltip(void *widget, const char *text);
void tw_box_clear(GtkBox *box);
/* Plain text that starts at the left and wraps. `css_class` may be NULL. */
GtkWidget *tw_paragraph_new(const char *text, const char *css_class);
/* Sets its plain text, and hides it if that is NULL or empty. */
void tw_label_show(GtkLabel *label, const char *text);
bool tw_style_is_dark(void);
/* An item that shows a user's `name` as it is, and passes it to `action`. */
void tw_menu_append_name(GMenu *menu, const char *action, const char *name);
/* A box with a CSS class, which may be NULL, and the children that follow, up to a NULL. */
GtkWidget *tw_box_new(GtkOrientation orientation, const char *css_class,
                      ...) G_GNUC_NULL_TERMINATED;
/* A flat button whose tooltip is also its accessible name. */
GtkWidget *tw_icon_button_new(const char *icon, const char *tooltip);
/* Scrolls `child` up and down, and gives it all the width. */
GtkWidget *tw_scroller_new(GtkWidget *child);
/* Asks for this size, where `picture` alone would ask for that of its pixels. */
GtkWidget *tw_picture_frame_new(GtkWidget *picture, int width, int height);
