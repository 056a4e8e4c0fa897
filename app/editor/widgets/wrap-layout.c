#include "app/editor/widgets/wrap-layout.h"

#include <stdbool.h>

typedef struct {
  int widest_child, width, height;
} Extent;

static Extent flow(GtkWidget *widget, int width, bool allocates) {
  Extent extent = {0};
  GtkAllocation place = {0};
  for (GtkWidget *child = gtk_widget_get_first_child(widget); child;
       child = gtk_widget_get_next_sibling(child)) {
    if (!gtk_widget_should_layout(child))
      continue;
    place.x += place.width;
    gtk_widget_measure(child, GTK_ORIENTATION_HORIZONTAL, -1, NULL, &place.width, NULL, NULL);
    gtk_widget_measure(child, GTK_ORIENTATION_VERTICAL, -1, NULL, &place.height, NULL, NULL);
    if (place.x > 0 && place.x + place.width > width) {
      place.x = 0;
      place.y = extent.height;
    }
    if (allocates)
      gtk_widget_size_allocate(child, &place, -1);
    extent.widest_child = MAX(extent.widest_child, place.width);
    extent.width = MAX(extent.width, place.x + place.width);
    extent.height = MAX(extent.height, place.y + place.height);
  }
  return extent;
}

static GtkSizeRequestMode get_request_mode(GtkWidget *widget) {
  return GTK_SIZE_REQUEST_HEIGHT_FOR_WIDTH;
}

static void measure(GtkWidget *widget, GtkOrientation orientation, int for_size, int *minimum,
                    int *natural, int *minimum_baseline, int *natural_baseline) {
  bool is_height = orientation == GTK_ORIENTATION_VERTICAL;
  Extent extent = flow(widget, is_height && for_size >= 0 ? for_size : G_MAXINT, false);
  *minimum = is_height ? extent.height : extent.widest_child;
  *natural = is_height ? extent.height : extent.width;
}

static void allocate(GtkWidget *widget, int width, int height, int baseline) {
  flow(widget, width, true);
}

GtkLayoutManager *tw_wrap_layout_new(void) {
  return gtk_custom_layout_new(get_request_mode, measure, allocate);
}
