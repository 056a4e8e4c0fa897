#include "app/editor/steps/time-bar.h"

#include "app/editor/widgets/widgets.h"

/* The longest bar leaves room for a loss, whose words are the longest. */
enum { ROOM_FOR_WORDS = 76, GAP = 6, HEIGHT = 15 };

struct _TwTimeBar {
  GtkWidget parent_instance;
  GtkWidget *bar;
  GtkWidget *gain;
  double length;
};

G_DEFINE_FINAL_TYPE(TwTimeBar, tw_time_bar, GTK_TYPE_WIDGET)

void tw_time_bar_set(TwTimeBar *self, double length, double gain, bool is_doubtful) {
  int direction = gain > 0 ? tw_judge_gain(gain) : 0;
  g_autofree char *text = direction > 0   ? tw_describe_factor(gain)
                          : direction < 0 ? tw_describe_gain(gain)
                                          : NULL;
  tw_label_show(GTK_LABEL(self->gain), text);
  tw_widget_set_class(self, "loss", direction < 0 && !is_doubtful);
  tw_widget_set_class(self, "gain", direction > 0 && !is_doubtful);
  gtk_widget_set_visible(self->bar, length > 0);
  if (length != self->length)
    gtk_widget_queue_allocate(GTK_WIDGET(self));
  self->length = length;
}

static void tw_time_bar_measure(GtkWidget *widget, GtkOrientation orientation, int for_size,
                                int *least, int *natural, int *least_baseline, int *baseline) {
  *least = *natural = orientation == GTK_ORIENTATION_VERTICAL ? HEIGHT : 2 * ROOM_FOR_WORDS;
}

/* Centres it on the line. A `width` of 0 is the child's own. */
static void place(GtkWidget *child, int x, int width, int line_height) {
  GtkRequisition size;
  gtk_widget_get_preferred_size(child, NULL, &size);
  GtkAllocation box = {x, (line_height - size.height) / 2, MAX(width, size.width), size.height};
  gtk_widget_size_allocate(child, &box, -1);
}

static void tw_time_bar_size_allocate(GtkWidget *widget, int width, int height, int baseline) {
  TwTimeBar *self = TW_TIME_BAR(widget);
  int length = (int)(self->length * (width - ROOM_FOR_WORDS - GAP));
  place(self->bar, 0, length, height);
  place(self->gain, length + GAP, 0, height);
}

static void tw_time_bar_dispose(GObject *object) {
  tw_widget_remove_children(object);
  G_OBJECT_CLASS(tw_time_bar_parent_class)->dispose(object);
}

static void tw_time_bar_class_init(TwTimeBarClass *class) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
  G_OBJECT_CLASS(class)->dispose = tw_time_bar_dispose;
  widget_class->measure = tw_time_bar_measure;
  widget_class->size_allocate = tw_time_bar_size_allocate;
  gtk_widget_class_set_css_name(widget_class, "timebar");
  gtk_widget_class_set_template_from_resource(widget_class, TW_RESOURCE("time-bar.ui"));
  TW_BIND_CHILDREN(class, TwTimeBar, bar, gain);
}

static void tw_time_bar_init(TwTimeBar *self) {
  tw_widget_init_template(self);
}
