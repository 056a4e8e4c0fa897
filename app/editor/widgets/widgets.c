#include "app/editor/widgets/widgets.h"

void tw_widget_set_name(void *widget, const char *accessible_name) {
  gtk_accessible_update_property(GTK_ACCESSIBLE(widget), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                 accessible_name, -1);
}

void tw_widget_set_class(void *widget, const char *css_class, bool is_set) {
  if (is_set)
    gtk_widget_add_css_class(widget, css_class);
  else
    gtk_widget_remove_css_class(widget, css_class);
}

void tw_widget_set_tooltip(void *widget, const char *text) {
  if (g_strcmp0(gtk_widget_get_tooltip_text(widget), text) == 0)
    return;
  bool hides = !gtk_widget_get_parent(widget) && gtk_widget_get_visible(widget);
  if (hides)
    gtk_widget_set_visible(widget, false);
  gtk_widget_set_tooltip_text(widget, text);
  if (hides)
    gtk_widget_set_visible(widget, true);
}

void tw_widget_remove_children(void *widget) {
  for (GtkListBoxRow *row;
       GTK_IS_LIST_BOX(widget) && (row = gtk_list_box_get_row_at_index(widget, 0));)
    gtk_list_box_remove(widget, GTK_WIDGET(row));
  for (GtkWidget *child; !GTK_IS_LIST_BOX(widget) && (child = gtk_widget_get_first_child(widget));)
    if (GTK_IS_FLOW_BOX(widget))
      gtk_flow_box_remove(widget, child);
    else
      gtk_widget_unparent(child);
}

static GtkSizeRequestMode get_paragraph_mode(GtkWidget *label) {
  return GTK_SIZE_REQUEST_HEIGHT_FOR_WIDTH;
}

/* A label finds its least width by wrapping its text after each letter, and its width for a given
 * height by wrapping it a dozen times. Both take whole frames. A paragraph makes do with any width
 * of a few letters, so it needs neither. */
static void find_paragraph_widths(GtkLabel *label, int *least, int *natural) {
  enum { FEW_LETTERS = 2 };
  g_autoptr(PangoLayout) line = pango_layout_copy(gtk_label_get_layout(label));
  pango_layout_set_width(line, -1);
  pango_layout_get_pixel_size(line, natural, NULL);
  ++*natural; /* or rounding can still wrap it */
  PangoFontMetrics *font = pango_context_get_metrics(pango_layout_get_context(line), NULL, NULL);
  int letter = PANGO_PIXELS_CEIL(pango_font_metrics_get_approximate_digit_width(font));
  pango_font_metrics_unref(font);
  *least = MIN(*natural, letter * MAX(gtk_label_get_width_chars(label), FEW_LETTERS));
}

/* The height for no given width must be that for the natural width. A box searches for a width at
 * which its children are as low as they said, and GTK 4.8 never stops if there is none. */
static void measure_paragraph(GtkWidget *label, GtkOrientation orientation, int for_size,
                              int *least, int *natural, int *least_baseline,
                              int *natural_baseline) {
  bool is_one_line_natural = gtk_label_get_max_width_chars(GTK_LABEL(label)) < 0;
  if (is_one_line_natural && (orientation == GTK_ORIENTATION_HORIZONTAL || for_size < 0)) {
    find_paragraph_widths(GTK_LABEL(label), least, natural);
    if (orientation == GTK_ORIENTATION_HORIZONTAL)
      return;
    for_size = *natural;
  }
  GTK_WIDGET_GET_CLASS(label)->measure(label, orientation, for_size, least, natural, least_baseline,
                                       natural_baseline);
}

static GtkWidget *make_paragraph(GtkWidget *label) {
  gtk_widget_set_layout_manager(label,
                                gtk_custom_layout_new(get_paragraph_mode, measure_paragraph,
                                                      GTK_WIDGET_GET_CLASS(label)->size_allocate));
  g_object_set(label, "xalign", 0.0, "wrap", true, "wrap-mode", PANGO_WRAP_WORD_CHAR, NULL);
  return label;
}

static GtkWidget *make_tool(GtkWidget *button) {
  g_object_set(button, "has-frame", false, "valign", GTK_ALIGN_CENTER, NULL);
  tw_widget_set_name(button, gtk_widget_get_tooltip_text(button));
  return button;
}

static void follow_classes(GtkWidget *widget) {
  if (gtk_widget_has_css_class(widget, "paragraph"))
    make_paragraph(widget);
  if (gtk_widget_has_css_class(widget, "tool"))
    make_tool(widget);
  for (widget = gtk_widget_get_first_child(widget); widget;
       widget = gtk_widget_get_next_sibling(widget))
    follow_classes(widget);
}

void tw_widget_init_template(void *widget) {
  gtk_widget_init_template(widget);
  follow_classes(widget);
}

GtkWidget *tw_paragraph_new(const char *text, const char *css_class) {
  GtkWidget *label = make_paragraph(gtk_label_new(text));
  if (css_class)
    gtk_widget_add_css_class(label, css_class);
  return label;
}

void tw_label_show(GtkLabel *label, const char *text) {
  if (g_strcmp0(gtk_label_get_text(label), text ? text : "") != 0)
    gtk_label_set_text(label, text ? text : "");
  gtk_widget_set_visible(GTK_WIDGET(label), text && *text);
}

bool tw_style_is_dark(void) {
  return adw_style_manager_get_dark(adw_style_manager_get_default());
}

void tw_menu_append_name(GMenu *menu, const char *action, const char *name) {
  tw_menu_append_text(menu, action, name, name);
}

void tw_menu_append_text(GMenu *menu, const char *action, const char *name, const char *text) {
  g_autoptr(GString) label = g_string_new(text);
  g_string_replace(label, "_", "__", 0); /* One alone would mark a mnemonic. */
  g_autoptr(GMenuItem) item = g_menu_item_new(label->str, NULL);
  g_menu_item_set_action_and_target(item, action, "s", name);
  g_menu_append_item(menu, item);
}

GtkWidget *tw_box_new(GtkOrientation orientation, const char *css_class, ...) {
  GtkWidget *box = gtk_box_new(orientation, 0);
  if (css_class)
    gtk_widget_add_css_class(box, css_class);
  va_list children;
  va_start(children, css_class);
  for (GtkWidget *child; (child = va_arg(children, GtkWidget *));)
    gtk_box_append(GTK_BOX(box), child);
  va_end(children);
  return box;
}

GtkWidget *tw_icon_button_new(const char *icon, const char *tooltip) {
  GtkWidget *button = gtk_button_new_from_icon_name(icon);
  tw_widget_set_tooltip(button, tooltip);
  return make_tool(button);
}

GtkWidget *tw_picture_frame_new(GtkWidget *picture, int width, int height) {
  GtkWidget *place =
      g_object_new(GTK_TYPE_BOX, "width-request", width, "height-request", height, NULL);
  GtkWidget *frame = g_object_new(GTK_TYPE_OVERLAY, "child", place, NULL);
  gtk_overlay_add_overlay(GTK_OVERLAY(frame), picture);
  return frame;
}
