#include "tests/gui/gestures/driver.h"

#include "app/editor/application.h"
#include "app/editor/window.h"

#include <X11/extensions/XTest.h>
#include <gdk/x11/gdkx.h>

static GApplication *application;
static TwModel *last_model;
static TwJobs *last_jobs;

static Display *get_display(void) {
  return gdk_x11_display_get_xdisplay(gdk_display_get_default());
}

static Window get_window(void *native) {
  return gdk_x11_surface_get_xid(gtk_native_get_surface(GTK_NATIVE(native)));
}

static gboolean note_emitter(GSignalInvocationHint *hint, guint count, const GValue *values,
                             void *slot) {
  g_set_weak_pointer((GObject **)slot, g_value_get_object(&values[0]));
  return true;
}

static void watch(GType type, const char *signal, void *slot) {
  g_type_class_ref(type);
  g_signal_add_emission_hook(g_signal_lookup(signal, type), 0, note_emitter, slot, NULL);
}

void tw_driver_start(void) {
  application = tw_application_new();
  g_assert_true(g_application_register(application, NULL, NULL));
  watch(TW_TYPE_MODEL, "loaded", &last_model);
  watch(TW_TYPE_JOBS, "changed", &last_jobs);
}

TwJobs *tw_driver_get_jobs(void) {
  return last_jobs;
}

void tw_driver_flush(void) {
  XSync(get_display(), False);
  /* An animation always has another frame to show, so this must not wait for quiet. */
  for (int i = 0; i < 50 && g_main_context_iteration(NULL, false);)
    i++;
}

void tw_driver_pause(int milliseconds) {
  g_autoptr(GMainLoop) loop = g_main_loop_new(NULL, false);
  g_timeout_add_once(milliseconds, (GSourceOnceFunc)g_main_loop_quit, loop);
  g_main_loop_run(loop);
}

void tw_driver_await_frame(const TwDriver *driver) {
  GdkFrameClock *clock = gtk_widget_get_frame_clock(GTK_WIDGET(driver->window));
  g_autoptr(GMainLoop) loop = g_main_loop_new(NULL, false);
  gulong handler =
      g_signal_connect_swapped(clock, "after-paint", G_CALLBACK(g_main_loop_quit), loop);
  gdk_frame_clock_request_phase(clock, GDK_FRAME_CLOCK_PHASE_AFTER_PAINT);
  g_main_loop_run(loop);
  g_signal_handler_disconnect(clock, handler);
}

static void collect(GtkWidget *widget, GType type, GPtrArray *found) {
  if (G_TYPE_CHECK_INSTANCE_TYPE(widget, type))
    g_ptr_array_add(found, widget);
  for (GtkWidget *child = gtk_widget_get_first_child(widget); child;
       child = gtk_widget_get_next_sibling(child))
    collect(child, type, found);
}

GPtrArray *tw_driver_list_widgets(void *root, GType type) {
  GPtrArray *found = g_ptr_array_new();
  collect(root, type, found);
  return found;
}

void tw_driver_focus(const TwDriver *driver) {
  XSetInputFocus(get_display(), get_window(driver->window), RevertToParent, CurrentTime);
  tw_driver_flush();
}

TwDriver tw_driver_open(const char *path, TwSize size) {
  TwWindow *window = tw_window_new(GTK_APPLICATION(application));
  g_clear_weak_pointer(&last_model);
  gtk_window_set_default_size(GTK_WINDOW(window), (int)size.width, (int)size.height);
  tw_document_file_open(tw_window_get_file(window), path);
  gtk_window_present(GTK_WINDOW(window));
  tw_driver_await(last_model);
  g_autoptr(GPtrArray) views = tw_driver_list_widgets(window, TW_TYPE_SCENE_VIEW);
  g_assert_cmpuint(views->len, ==, 2);
  TwDriver driver = {GTK_WINDOW(window), last_model, views->pdata[1], views->pdata[0]};
  tw_driver_await(tw_scene_view_get_scene(driver.sheet));
  tw_driver_await_frame(&driver);
  tw_driver_focus(&driver);
  return driver;
}

void tw_driver_close(TwDriver *driver) {
  g_object_add_weak_pointer(G_OBJECT(driver->window), (void **)&driver->window);
  gtk_window_destroy(driver->window);
  tw_driver_await(!driver->window);
}

void tw_driver_show_tab(const TwDriver *driver, const char *name) {
  g_autoptr(GPtrArray) switchers = tw_driver_list_widgets(driver->window, GTK_TYPE_STACK_SWITCHER);
  gtk_stack_set_visible_child_name(gtk_stack_switcher_get_stack(switchers->pdata[0]), name);
}

TwPoint tw_driver_locate_in_widget(void *widget, TwPoint point) {
  GtkNative *native = gtk_widget_get_native(widget);
  TwPoint border;
  gtk_widget_translate_coordinates(widget, GTK_WIDGET(native), point.x, point.y, &point.x,
                                   &point.y);
  gtk_native_get_surface_transform(native, &border.x, &border.y);
  int x, y;
  Window child;
  XTranslateCoordinates(get_display(), get_window(native), DefaultRootWindow(get_display()), 0, 0,
                        &x, &y, &child);
  return (TwPoint){x + border.x + point.x, y + border.y + point.y};
}

TwPoint tw_driver_locate(TwSceneView *view, TwPoint point) {
  return tw_driver_locate_in_widget(view, tw_viewport_to_widget(TW_VIEWPORT(view), point));
}

TwPoint tw_driver_find(const TwDriver *driver, const char *name, double across) {
  TwSceneView *view = driver->sheet;
  if (!tw_scene_find_named(tw_scene_view_get_scene(view), name))
    view = driver->palette;
  const TwItem *item = tw_scene_find_named(tw_scene_view_get_scene(view), name);
  if (!item)
    g_error("the canvas has no %s", name);
  TwRect face = tw_item_get_face(item);
  tw_viewport_reveal(TW_VIEWPORT(view), face);
  return tw_driver_locate(view, (TwPoint){face.x + across * face.width, face.y + face.height / 2});
}

void tw_driver_send_motion(TwPoint point) {
  XTestFakeMotionEvent(get_display(), -1, (int)point.x, (int)point.y, CurrentTime);
  XFlush(get_display());
}

void tw_driver_move(TwPoint point) {
  tw_driver_send_motion(point);
  tw_driver_flush();
}

void tw_driver_send_button(int button, bool is_down) {
  XTestFakeButtonEvent(get_display(), button, is_down, CurrentTime);
}

void tw_driver_button(int button, bool is_down) {
  tw_driver_send_button(button, is_down);
  tw_driver_flush();
}

void tw_driver_hold(guint key, bool is_down) {
  XTestFakeKeyEvent(get_display(), XKeysymToKeycode(get_display(), key), is_down, CurrentTime);
  tw_driver_flush();
}

/* The release is sent at once, or the server would repeat the key during a slow step. */
void tw_driver_key(guint key) {
  XTestFakeKeyEvent(get_display(), XKeysymToKeycode(get_display(), key), true, CurrentTime);
  tw_driver_hold(key, false);
}
