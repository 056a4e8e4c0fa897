#include "app/editor/canvas/proxies.h"

#include <math.h>

enum { MAX_ITEMS_COVERED = 1200 };

G_DECLARE_FINAL_TYPE(TwProxy, tw_proxy, TW, PROXY, GtkWidget)

struct _TwProxy {
  GtkWidget parent_instance;
  int index; /* of its item */
  char *name;
  char *description;
  GdkRectangle box; /* from the scene's origin, zoomed */
};

G_DEFINE_FINAL_TYPE(TwProxy, tw_proxy, GTK_TYPE_WIDGET)

static void remove_from(GtkWidget *child) {
  while (child) {
    GtkWidget *next = gtk_widget_get_next_sibling(child);
    gtk_widget_unparent(child);
    child = next;
  }
}

static void allocate_inside(GtkWidget *widget) {
  GdkRectangle outer = TW_PROXY(widget)->box;
  for (GtkWidget *child = gtk_widget_get_first_child(widget); child;
       child = gtk_widget_get_next_sibling(child)) {
    GdkRectangle box = TW_PROXY(child)->box;
    gtk_widget_measure(child, GTK_ORIENTATION_HORIZONTAL, -1, NULL, NULL, NULL, NULL);
    gtk_widget_size_allocate(
        child, &(GtkAllocation){box.x - outer.x, box.y - outer.y, box.width, box.height}, -1);
    allocate_inside(child);
  }
}

static void tw_proxy_size_allocate(GtkWidget *widget, int width, int height, int baseline) {
  if (!TW_IS_PROXY(gtk_widget_get_parent(widget)))
    allocate_inside(widget);
}

static void tw_proxy_dispose(GObject *object) {
  remove_from(gtk_widget_get_first_child(GTK_WIDGET(object)));
  g_clear_pointer(&TW_PROXY(object)->name, g_free);
  g_clear_pointer(&TW_PROXY(object)->description, g_free);
  G_OBJECT_CLASS(tw_proxy_parent_class)->dispose(object);
}

static void tw_proxy_class_init(TwProxyClass *class) {
  G_OBJECT_CLASS(class)->dispose = tw_proxy_dispose;
  GTK_WIDGET_CLASS(class)->size_allocate = tw_proxy_size_allocate;
  gtk_widget_class_set_accessible_role(GTK_WIDGET_CLASS(class), GTK_ACCESSIBLE_ROLE_GROUP);
}

static void tw_proxy_init(TwProxy *self) {
  self->index = -1;
  gtk_widget_set_can_target(GTK_WIDGET(self), false);
}

GtkWidget *tw_proxies_new(void) {
  return g_object_new(tw_proxy_get_type(), NULL);
}

static void set_text(TwProxy *self, GtkAccessibleProperty property, char **field,
                     const char *text) {
  if (g_strcmp0(*field, text) == 0)
    return;
  g_free(*field);
  *field = g_strdup(text);
  gtk_accessible_update_property(GTK_ACCESSIBLE(self), property, text ? text : "", -1);
}

typedef struct {
  const TwScene *scene;
  const TwPins *pins;
  double zoom;
} Update;

/* Gives the items from `begin` to `end` the children of `parent` from `*next` on. Widgets are
 * reused by position, since making them is the slow part. */
static void assign(const Update *update, GtkWidget *parent, GtkWidget **next, int begin, int end) {
  for (int i = begin; i < end; i = update->scene->items.at[i]->end) {
    const TwItem *item = update->scene->items.at[i];
    if (!tw_proxies_cover(update->scene) && !item->is_rowless &&
        !tw_pins_show(update->pins, item->box))
      continue;
    if (!item->name) {
      assign(update, parent, next, i + 1, item->end);
      continue;
    }
    GtkWidget *widget = *next ? *next : g_object_new(tw_proxy_get_type(), "focusable", true, NULL);
    TwProxy *proxy = TW_PROXY(widget);
    TwRect face = tw_pins_place(update->pins, tw_item_get_face(item));
    proxy->index = i;
    proxy->box = (GdkRectangle){lround(face.x * update->zoom), lround(face.y * update->zoom),
                                ceil(face.width * update->zoom), ceil(face.height * update->zoom)};
    set_text(proxy, GTK_ACCESSIBLE_PROPERTY_LABEL, &proxy->name, item->name);
    set_text(proxy, GTK_ACCESSIBLE_PROPERTY_DESCRIPTION, &proxy->description, item->tip);
    if (!*next)
      gtk_widget_set_parent(widget, parent);
    *next = gtk_widget_get_next_sibling(widget);
    GtkWidget *inner = gtk_widget_get_first_child(widget);
    assign(update, widget, &inner, i + 1, item->end);
    remove_from(inner);
  }
}

void tw_proxies_update(GtkWidget *root, const TwScene *scene, const TwPins *pins, double zoom) {
  GtkWidget *next = gtk_widget_get_first_child(root);
  if (scene)
    assign(&(Update){scene, pins, zoom}, root, &next, 0, scene->items.count);
  remove_from(next);
  allocate_inside(root);
}

GtkWidget *tw_proxies_find(GtkWidget *root, const TwItem *item) {
  for (GtkWidget *child = gtk_widget_get_last_child(root); child;
       child = gtk_widget_get_prev_sibling(child))
    if (TW_PROXY(child)->index <= item->index)
      return TW_PROXY(child)->index == item->index ? child : tw_proxies_find(child, item);
  return NULL;
}

bool tw_proxies_cover(const TwScene *scene) {
  return scene->items.count <= MAX_ITEMS_COVERED;
}
