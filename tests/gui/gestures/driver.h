/* Runs the editor inside a test program, and works it with real pointer and key events from the X
 * server. That is fast enough for thousands of gestures, and can time each frame. */
#pragma once

#include "app/editor/canvas/scene-view.h"
#include "app/editor/model/jobs.h"

typedef struct {
  GtkWindow *window;
  TwModel *model;
  TwSceneView *sheet;
  TwSceneView *palette;
} TwDriver;

/* Once, before all else. */
void tw_driver_start(void);
/* A new window on a file, once it has painted the canvas. */
TwDriver tw_driver_open(const char *path, TwSize size);
void tw_driver_close(TwDriver *driver);
/* By its name in the workspace: "memory", "c". */
void tw_driver_show_tab(const TwDriver *driver, const char *name);
/* The jobs that last had news, or NULL. */
TwJobs *tw_driver_get_jobs(void);

/* Handles the events that have been sent. */
void tw_driver_flush(void);
void tw_driver_pause(int milliseconds);
void tw_driver_await_frame(const TwDriver *driver);
/* Fails the test if it takes minutes. */
#define tw_driver_await(condition)                                                                 \
  for (gint64 deadline_ = g_get_monotonic_time() + 120 * G_TIME_SPAN_SECOND; !(condition);         \
       tw_driver_pause(1))                                                                         \
  g_assert_cmpint(g_get_monotonic_time(), <, deadline_)

/* Where a point of a widget, or of a scene, is on the screen. */
TwPoint tw_driver_locate_in_widget(void *widget, TwPoint point);
TwPoint tw_driver_locate(TwSceneView *view, TwPoint point);
/* A point of the named item, `across` its width, which is first scrolled into view. */
TwPoint tw_driver_find(const TwDriver *driver, const char *name, double across);

/* These send the event; all but the first two also handle it. Keys are GDK's key values. */
void tw_driver_send_motion(TwPoint point);
void tw_driver_send_button(int button, bool is_down);
void tw_driver_move(TwPoint point);
void tw_driver_button(int button, bool is_down);
void tw_driver_hold(guint key, bool is_down);
void tw_driver_key(guint key);
/* Gives the window the keyboard, as a window manager would. */
void tw_driver_focus(const TwDriver *driver);

/* Every widget of a type inside `root`, in order. */
GPtrArray *tw_driver_list_widgets(void *root, GType type);
