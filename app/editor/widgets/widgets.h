/* Small things that every view needs. */
#pragma once

#include "app/editor/model/model.h"

#include <adwaita.h>
#include <stdbool.h>

#define TW_RESOURCE(name) "/org/tilewright/Tilewright/" name

/* Calls `f(a, b, item)` for each of up to six items. */
#define TW_EACH(f, a, b, ...) TW_PICK(__VA_ARGS__, 6, 5, 4, 3, 2, 1, )(f, a, b, __VA_ARGS__)
#define TW_PICK(a, b, c, d, e, f, count, ...) TW_EACH_##count
#define TW_EACH_1(f, a, b, item) f(a, b, item)
#define TW_EACH_2(f, a, b, item, ...) f(a, b, item), TW_EACH_1(f, a, b, __VA_ARGS__)
#define TW_EACH_3(f, a, b, item, ...) f(a, b, item), TW_EACH_2(f, a, b, __VA_ARGS__)
#define TW_EACH_4(f, a, b, item, ...) f(a, b, item), TW_EACH_3(f, a, b, __VA_ARGS__)
#define TW_EACH_5(f, a, b, item, ...) f(a, b, item), TW_EACH_4(f, a, b, __VA_ARGS__)
#define TW_EACH_6(f, a, b, item, ...) f(a, b, item), TW_EACH_5(f, a, b, __VA_ARGS__)

/* For a class with a template: the fields that hold its objects, and its signals' handlers. */
#define TW_BIND_CHILDREN(class, Type, ...)                                                         \
  TW_EACH(gtk_widget_class_bind_template_child, GTK_WIDGET_CLASS(class), Type, __VA_ARGS__)
#define TW_BIND_CALLBACKS(class, ...) TW_EACH(TW_BIND_CALLBACK, class, , __VA_ARGS__)
#define TW_BIND_CALLBACK(class, unused, name)                                                      \
  gtk_widget_class_bind_template_callback(GTK_WIDGET_CLASS(class), name)

/* In templates two style classes stand for what CSS cannot say. A "paragraph" is a label as from
 * tw_paragraph_new(), and a "tool" is a button as from tw_icon_button_new(). */
void tw_widget_init_template(void *widget);

void tw_widget_set_name(void *widget, const char *accessible_name);
void tw_widget_set_class(void *widget, const char *css_class, bool is_set);
/* GTK 4.8 asks the X server where the pointer is whenever a visible widget gets a tooltip. This
 * does not for the same text, nor for a widget that has no parent yet. */
void tw_widget_set_tooltip(void *widget, const char *text);
/* Empties a box, a grid, a flow box or a list box. */
void tw_widget_remove_children(void *widget);
/* Plain text that starts at the left and wraps. `css_class` may be NULL. */
GtkWidget *tw_paragraph_new(const char *text, const char *css_class);
/* Sets its plain text, and hides it if that is NULL or empty. */
void tw_label_show(GtkLabel *label, const char *text);
bool tw_style_is_dark(void);
/* An item that shows a user's `name` as it is, and passes it to `action`. */
void tw_menu_append_name(GMenu *menu, const char *action, const char *name);
/* The same, with other text on show. */
void tw_menu_append_text(GMenu *menu, const char *action, const char *name, const char *text);
/* A box with a CSS class, which may be NULL, and the children that follow, up to a NULL. */
GtkWidget *tw_box_new(GtkOrientation orientation, const char *css_class,
                      ...) G_GNUC_NULL_TERMINATED;
/* A flat button whose tooltip is also its accessible name. */
GtkWidget *tw_icon_button_new(const char *icon, const char *tooltip);
/* Asks for this size, where `picture` alone would ask for that of its pixels. */
GtkWidget *tw_picture_frame_new(GtkWidget *picture, int width, int height);
