#include "app/editor/widgets/closed-popovers.h"

#include <gtk/gtk.h>

static const char deaf_key[] = "tw-is-deaf";

static gboolean set_deaf(GSignalInvocationHint *hint, guint count, const GValue *values,
                         void *is_deaf) {
  GtkWidget *widget = g_value_get_object(&values[0]);
  GdkSurface *surface = GTK_IS_POPOVER(widget) ? gtk_native_get_surface(GTK_NATIVE(widget)) : NULL;
  if (!surface || g_object_get_data(G_OBJECT(surface), deaf_key) == is_deaf)
    return TRUE;
  g_object_set_data(G_OBJECT(surface), deaf_key, is_deaf);
  (is_deaf ? g_signal_handlers_block_matched : g_signal_handlers_unblock_matched)(
      surface, G_SIGNAL_MATCH_ID | G_SIGNAL_MATCH_DATA, g_signal_lookup("event", GDK_TYPE_SURFACE),
      0, NULL, NULL, widget);
  return TRUE;
}

void tw_deafen_closed_popovers(void) {
  g_type_class_ref(GTK_TYPE_WIDGET);
  g_signal_add_emission_hook(g_signal_lookup("unmap", GTK_TYPE_WIDGET), 0, set_deaf,
                             GINT_TO_POINTER(TRUE), NULL);
  g_signal_add_emission_hook(g_signal_lookup("map", GTK_TYPE_WIDGET), 0, set_deaf, NULL, NULL);
}
