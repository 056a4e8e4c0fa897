/* How quickly the editor answers: its first frame, frames in a drag, in a pan and while typing, a
 * check after a drop, and its memory over many edits. Arguments choose among start, drag, pan,
 * type, check and memory. After `--tabs` come the titles of the only tabs to type with. The memory
 * view is playing whenever its tab is on show. */
#include "app/editor/insight/memory-view.h"
#include "tests/gui/gestures/driver.h"

#include <malloc.h>
#include <math.h>
#include <stdio.h>

enum { STARTS = 5, DROPS = 7, MOTION_MS = 8, STAGES = 100, EDITS = 1000, WARM_UP_EDITS = 100 };
enum { KEY_MS = 120, READING_MS = 300, TYPING_GOAL_MS = 50 };
static const TwSize window_size = {1600, 960};

static const char matmul[] = "kernel matmul(A: f32[M, K], B: f32[K, N]) -> C {\n"
                             "  sample M = %d, N = %d, K = %d\n"
                             "  C[i < M, j < N] = sum(k < K, A[i, k] * B[k, j])\n"
                             "}\n%s";
static const char packed[] = "schedule matmul {\n"
                             "  split C.k 256 -> ko ki\n"
                             "  split C.j 128 -> jo jt\n"
                             "  split C.jt 16 -> jr ji\n"
                             "  split C.i 6 -> io ii\n"
                             "  reorder C ko jo io jr ki ii ji\n"
                             "  pack A at C.ko -> Ap\n"
                             "  pack B at C.jo -> Bp\n"
                             "  cache_write C at C.jr -> Cw\n"
                             "  tensorize C.ki with gemm_6x16\n"
                             "}\n";

static bool is_wanted(char **arguments, const char *name) {
  return !arguments[0] || g_strv_contains((const char *const *)arguments, name);
}

static char *write_file(const char *name, char *text) {
  char *path = g_build_filename(g_get_home_dir(), name, NULL);
  g_assert_true(g_file_set_contents(path, text, -1, NULL));
  g_free(text);
  return path;
}

static char *write_matmul(const char *name, int size, const char *schedule) {
  return write_file(name, g_strdup_printf(matmul, size, size, size, schedule));
}

static double milliseconds_since(gint64 start) {
  return (double)(g_get_monotonic_time() - start) / 1000;
}

/* On a busy machine, only the processor time of the main thread says anything. */
static gint64 read_processor_time(void) {
  struct timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec * G_USEC_PER_SEC + time.tv_nsec / 1000;
}

static int compare_times(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double find_quantile(GArray *times, double quantile) {
  g_assert_cmpuint(times->len, >, 0);
  g_array_sort(times, compare_times);
  return g_array_index(times, double, (guint)ceil(quantile * times->len) - 1);
}

/* The goal is for `times`, by the clock. `processor_times` may be NULL. */
static double report(const char *what, GArray *times, GArray *processor_times, double quantile,
                     double goal) {
  double figure = find_quantile(times, quantile);
  printf("%-46s %7.1f ms  goal %3.0f  %-6s (median %.1f, most %.1f, of %u)", what, figure, goal,
         figure <= goal ? "met" : "MISSED", find_quantile(times, 0.5), find_quantile(times, 1),
         times->len);
  if (processor_times)
    printf("  processor %.1f ms", find_quantile(processor_times, quantile));
  printf("\n");
  fflush(stdout);
  return figure;
}

/* A new process each time, from before its start to its first painted canvas. */
static void time_first_frame(const char *program, const char *path) {
  g_autoptr(GArray) times = g_array_new(false, false, sizeof(double));
  for (int i = 0; i < STARTS; i++) {
    g_autofree char *output = NULL;
    gint64 start = g_get_monotonic_time();
    g_assert_true(g_spawn_sync(NULL, (char *[]){(char *)program, "--open", (char *)path, NULL},
                               NULL, 0, NULL, NULL, &output, NULL, NULL, NULL));
    double time = (double)(g_ascii_strtoll(output, NULL, 10) - start) / 1000;
    g_assert_cmpfloat(time, >, 0);
    g_array_append_val(times, time);
  }
  report("First frame, packed matmul, median", times, NULL, 0.5, 500);
}

/* A frame costs all the time that the main thread has not slept since the frame before. */
static struct {
  gint64 start;
  gint64 slept;
  gint64 processor;
  GArray *times;
  GArray *processor_times;
  gulong handler;
} frames;

static int poll_and_count(GPollFD *descriptors, guint count, int timeout) {
  gint64 start = g_get_monotonic_time();
  int result = g_poll(descriptors, count, timeout);
  frames.slept += g_get_monotonic_time() - start;
  return result;
}

static void start_frame(void) {
  frames.start = g_get_monotonic_time();
  frames.processor = read_processor_time();
  frames.slept = 0;
}

static void end_frame(void) {
  double time = milliseconds_since(frames.start + frames.slept);
  double processor_time = (double)(read_processor_time() - frames.processor) / 1000;
  g_array_append_val(frames.times, time);
  g_array_append_val(frames.processor_times, processor_time);
  start_frame();
}

static GdkFrameClock *get_clock(const TwDriver *driver) {
  return gtk_widget_get_frame_clock(GTK_WIDGET(driver->window));
}

static void start_timing(const TwDriver *driver) {
  tw_driver_pause(500);
  g_main_context_set_poll_func(NULL, poll_and_count);
  frames.handler = g_signal_connect_after(get_clock(driver), "after-paint", end_frame, NULL);
  frames.times = g_array_new(false, false, sizeof(double));
  frames.processor_times = g_array_new(false, false, sizeof(double));
  start_frame();
}

static double finish_timing(const TwDriver *driver, const char *what, double quantile,
                            double goal) {
  g_signal_handler_disconnect(get_clock(driver), frames.handler);
  g_autoptr(GArray) times = frames.times, processor_times = frames.processor_times;
  return report(what, times, processor_times, quantile, goal);
}

static void count_change(int *count) {
  ++*count;
}

static GtkWidget *find_widget(void *root, GType type, const char *tooltip) {
  g_autoptr(GPtrArray) widgets = tw_driver_list_widgets(root, type);
  for (guint i = 0; i < widgets->len; i++)
    if (!tooltip || g_strcmp0(gtk_widget_get_tooltip_text(widgets->pdata[i]), tooltip) == 0)
      return widgets->pdata[i];
  g_error("there is no %s", tooltip ? tooltip : g_type_name(type));
}

static int iterations_played;

/* It goes on by itself, so each call presses the button only if it has stopped. */
static void play_memory(const TwDriver *driver) {
  GtkWidget *view = find_widget(driver->window, tw_memory_view_get_type(), NULL);
  GtkWidget *button = find_widget(view, GTK_TYPE_BUTTON, "Play or pause");
  GtkWidget *slider = find_widget(view, GTK_TYPE_SCALE, NULL);
  tw_driver_show_tab(driver, "memory");
  tw_driver_await(gtk_widget_get_mapped(button) && gtk_widget_is_sensitive(button));
  g_signal_handlers_disconnect_by_data(slider, &iterations_played);
  g_signal_connect_swapped(slider, "value-changed", G_CALLBACK(count_change), &iterations_played);
  if (!strstr(gtk_button_get_icon_name(GTK_BUTTON(button)), "pause"))
    g_signal_emit_by_name(button, "clicked");
  iterations_played = 0;
  tw_driver_await(iterations_played > 0);
}

static void assert_played(void) {
  g_assert_cmpint(iterations_played, >=, 10);
}

static void glide(TwPoint from, TwPoint to, int motions) {
  for (int i = 1; i <= motions; i++) {
    tw_driver_send_motion(
        (TwPoint){from.x + (to.x - from.x) * i / motions, from.y + (to.y - from.y) * i / motions});
    tw_driver_pause(MOTION_MS);
  }
}

static void count_preview(TwModel *model, int *count) {
  *count += tw_model_get_preview(model) != NULL;
}

/* Rests on each target for long enough to see its preview, then cancels. */
static void tour(const TwDriver *driver, const char *source, const char *const *targets) {
  TwPoint at = tw_driver_find(driver, source, 0.5);
  tw_driver_move(at);
  tw_driver_button(1, true);
  for (; *targets; targets++) {
    TwPoint next = tw_driver_find(driver, *targets, 0.4);
    glide(at, next, 25);
    at = (TwPoint){next.x + 40, next.y};
    glide(next, at, 40);
  }
  tw_driver_key(GDK_KEY_Escape);
  tw_driver_button(1, false);
}

static void tour_matmul(const TwDriver *driver) {
  tour(driver, "ruler C.io", (const char *[]){"ruler C.io", "fold C.io", "cut C.io", NULL});
  tour(driver, "read Ap in C", (const char *[]){"loop C.jr", "loop C.io", NULL});
  tour(driver, "grip C.jr", (const char *[]){"loop C.io", "loop C.jo", NULL});
  tour(driver, "tool Parallel", (const char *[]){"loop C.jo", "loop C.io", "loop C.jr", NULL});
}

static void tour_pipeline(const TwDriver *driver) {
  tour(driver, "tool Vectorize", (const char *[]){"stage blur_x", "stage dilated", NULL});
  tour(driver, "stage detail", (const char *[]){"stage sharp", NULL});
  tour(driver, "tool Parallel", (const char *[]){"stage luminance", "stage result", NULL});
}

static void time_tours(const TwDriver *driver, void (*make_tours)(const TwDriver *),
                       const char *what) {
  int previews = 0;
  g_signal_connect(driver->model, "preview-changed", G_CALLBACK(count_preview), &previews);
  start_timing(driver);
  for (int round = 0; round < 2; round++)
    make_tours(driver);
  g_assert_cmpint(previews, >=, 8);
  finish_timing(driver, what, 0.95, 16);
  g_signal_handlers_disconnect_by_data(driver->model, &previews);
}

static char *copy_kernel(const char *name) {
  g_autofree char *path = g_build_filename(TW_KERNELS_PATH, name, NULL);
  char *text = NULL;
  g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
  return write_file(name, text);
}

static void time_drags(const char *path) {
  TwDriver driver = tw_driver_open(path, window_size);
  tw_driver_show_tab(&driver, "c");
  time_tours(&driver, tour_matmul, "Frame in a drag beside the C, 95th percentile");
  play_memory(&driver);
  time_tours(&driver, tour_matmul, "Frame in a drag, packed matmul, 95th percentile");
  assert_played();
  tw_driver_close(&driver);

  g_autofree char *pipeline = copy_kernel("enhance.tw");
  driver = tw_driver_open(pipeline, window_size);
  play_memory(&driver);
  time_tours(&driver, tour_pipeline, "Frame in a drag, 12 stages, 95th percentile");
  assert_played();
  tw_driver_close(&driver);
}

static void time_panning(void) {
  GString *text = g_string_new("kernel chain(s0: f32[H, W]) -> s100 {\n");
  for (int i = 1; i <= STAGES; i++)
    g_string_append_printf(text, "  s%d[y < H, x < W] = s%d[y, x] * 0.5 + s%d[y, x]\n", i, i - 1,
                           MAX(i - 2, 0));
  g_autofree char *path =
      write_file("chain.tw", g_string_free(g_string_append(text, "}\n"), FALSE));
  TwDriver driver = tw_driver_open(path, window_size);
  gtk_widget_activate_action(GTK_WIDGET(driver.sheet), "canvas.fold-all", NULL); /* opens them */
  play_memory(&driver);
  TwPoint top = tw_driver_locate_in_widget(driver.sheet, (TwPoint){300, 50}),
          low = {top.x, top.y + 600};
  start_timing(&driver);
  for (int stroke = 0; stroke < 10; stroke++) {
    tw_driver_move(low);
    tw_driver_button(2, true);
    glide(low, top, 40);
    tw_driver_button(2, false);
  }
  g_assert_cmpfloat(tw_viewport_get_pins(TW_VIEWPORT(driver.sheet)).view.y, >, 5000);
  finish_timing(&driver, "Frame in a pan, 100 stages, 95th percentile", 0.95, 16);
  assert_played();
  tw_driver_close(&driver);
}

static void await_pane(TwPane *pane) {
  do
    tw_driver_pause(READING_MS);
  while (tw_model_is_pending(pane->model) ||
         (tw_worker_is_busy(pane->worker) && !TW_IS_MEMORY_VIEW(pane))); /* which never rests */
  tw_driver_pause(READING_MS);
}

/* Types `text` at a typist's pace and then erases it, and waits for each of the two to be shown. */
static void type_and_erase(TwPane *pane, const char *text) {
  for (int is_erasing = 0; is_erasing < 2; is_erasing++) {
    for (const char *key = text; *key; key++) {
      tw_driver_key(is_erasing ? GDK_KEY_BackSpace : gdk_unicode_to_keyval(*key));
      tw_driver_pause(KEY_MS);
    }
    await_pane(pane);
  }
}

static void type_after(const TwDriver *driver, TwPane *pane, const char *place, const char *text) {
  g_autoptr(GPtrArray) views = tw_driver_list_widgets(driver->window, GTK_TYPE_TEXT_VIEW);
  GtkTextBuffer *buffer = gtk_text_view_get_buffer(views->pdata[0]);
  GtkTextIter cursor;
  gtk_text_buffer_get_start_iter(buffer, &cursor);
  g_assert_true(gtk_text_iter_forward_search(&cursor, place, 0, NULL, &cursor, NULL));
  gtk_text_buffer_place_cursor(buffer, &cursor);
  if (!gtk_widget_get_mapped(views->pdata[0]))
    gtk_widget_activate_action(views->pdata[0], "panes.collapse", "s", "kernel");
  tw_driver_await(gtk_widget_grab_focus(views->pdata[0]));
  type_and_erase(pane, text);
}

/* The edits change numbers, break and mend the text, and change the graph. */
static double type_beside(const TwDriver *driver, GtkStackPage *tab) {
  TwPane *pane = TW_PANE(gtk_stack_page_get_child(tab));
  GtkStack *stack = GTK_STACK(gtk_widget_get_parent(GTK_WIDGET(pane)));
  GtkWidget *usual = gtk_stack_get_visible_child(stack);
  gtk_stack_set_visible_child(stack, GTK_WIDGET(pane));
  await_pane(pane);
  if (TW_IS_MEMORY_VIEW(pane))
    play_memory(driver);
  int changes = 0;
  g_signal_connect_swapped(driver->model, "schedule-changed", G_CALLBACK(count_change), &changes);
  start_timing(driver);
  type_after(driver, pane, "S[h,t,s]*0.125", "0625");
  type_after(driver, pane, "X[t,k]*r1[t]*g1[k]", " - g2[k]");
  type_after(driver, pane, "X2[t,j]+D[t,j]", " - r1[t]");
  type_after(driver, pane, "sum(k<1536", "/2");
  g_assert_cmpint(changes, >=, 8);
  if (TW_IS_MEMORY_VIEW(pane))
    assert_played();
  g_autofree char *what = g_strdup_printf("  with the tab %s", gtk_stack_page_get_title(tab));
  double longest = finish_timing(driver, what, 1, TYPING_GOAL_MS);
  g_signal_handlers_disconnect_by_data(driver->model, &changes);
  gtk_stack_set_visible_child(stack, usual);
  return longest;
}

static GPtrArray *list_tabs(const TwDriver *driver) {
  GPtrArray *tabs = g_ptr_array_new();
  g_autoptr(GPtrArray) switchers = tw_driver_list_widgets(driver->window, GTK_TYPE_STACK_SWITCHER);
  for (guint i = 0; i < switchers->len; i++) {
    GtkStack *stack = gtk_stack_switcher_get_stack(switchers->pdata[i]);
    for (GtkWidget *pane = gtk_widget_get_first_child(GTK_WIDGET(stack)); pane;
         pane = gtk_widget_get_next_sibling(pane))
      g_ptr_array_add(tabs, gtk_stack_get_page(stack, pane));
  }
  return tabs;
}

static void time_typing(char **titles) {
  g_autofree char *path = copy_kernel("layer.tw");
  TwDriver driver = tw_driver_open(path, window_size);
  const TwReplay *replay = tw_model_get_replay(driver.model);
  g_assert_cmpint(tw_schedule_count_steps(replay->schedule), ==, 90);
  g_autoptr(GPtrArray) tabs = list_tabs(&driver);
  const char *worst_tab = NULL;
  double worst = 0;
  for (guint i = 0; i < tabs->len; i++) {
    const char *title = gtk_stack_page_get_title(tabs->pdata[i]);
    double longest = is_wanted(titles, title) ? type_beside(&driver, tabs->pdata[i]) : 0;
    worst_tab = longest > worst ? title : worst_tab;
    worst = MAX(worst, longest);
  }
  g_assert_nonnull(worst_tab);
  printf("%-46s %7.1f ms  goal %3d  %-6s (with the tab %s)\n",
         "Frame while typing, 27 stages, 90 steps, longest", worst, TYPING_GOAL_MS,
         worst <= TYPING_GOAL_MS ? "met" : "MISSED", worst_tab);
  tw_driver_close(&driver);
}

static bool is_checked(void) {
  return tw_driver_get_jobs() && tw_jobs_get_check(tw_driver_get_jobs());
}

/* Each drop has another factor, so that none finds its C compiled already. */
static void time_checks(void) {
  g_autofree char *path = write_matmul("small.tw", 64, "");
  g_autoptr(GArray) times = g_array_new(false, false, sizeof(double));
  TwDriver driver = tw_driver_open(path, window_size);
  for (int i = 0; i < DROPS; i++) {
    TwPoint from = tw_driver_find(&driver, "ruler C.j", 0.98);
    tw_driver_move(from);
    tw_driver_button(1, true);
    glide(from, tw_driver_find(&driver, "ruler C.j", (i + 0.5) / (DROPS + 1)), 30);
    gint64 start = g_get_monotonic_time();
    tw_driver_button(1, false);
    tw_driver_await(tw_model_count_viewed(driver.model) == 1 && is_checked());
    double time = milliseconds_since(start);
    g_array_append_val(times, time);
    tw_model_undo(driver.model);
    tw_jobs_cancel(tw_driver_get_jobs());
  }
  report("From a drop to the check, 64³ matmul, median", times, NULL, 0.5, 500);
  tw_driver_close(&driver);
}

static double count_used_megabytes(void) {
  tw_driver_pause(300);
  struct mallinfo2 heap = mallinfo2();
  return (double)(heap.uordblks + heap.hblkhd) / (1 << 20);
}

static void measure_memory(const char *path) {
  TwDriver driver = tw_driver_open(path, window_size);
  g_action_group_activate_action(G_ACTION_GROUP(driver.window), "automatic", NULL);
  double before = 0;
  for (int i = 0; i < WARM_UP_EDITS + EDITS; i++) {
    if (i == WARM_UP_EDITS)
      before = count_used_megabytes();
    g_autofree char *step = g_strdup_printf("split C.io %d -> a b", 2 + i % 40);
    g_assert_true(tw_model_add_steps(driver.model, step, NULL));
    tw_driver_await_frame(&driver);
    tw_model_undo(driver.model);
  }
  printf("%-46s %7.1f MiB, then %.1f MiB\n", "Heap over 1,000 edits and undos", before,
         count_used_megabytes());
  tw_driver_close(&driver);
}

int main(int argc, char **argv) {
  if (argc == 3 && g_str_equal(argv[1], "--open")) {
    tw_driver_start();
    tw_driver_open(argv[2], window_size);
    printf("%lld\n", (long long)g_get_monotonic_time());
    return 0;
  }
  if (argc > 2 && g_str_equal(argv[1], "--tabs")) {
    tw_driver_start();
    time_typing(argv + 2);
    return 0;
  }
  g_autofree char *path = write_matmul("packed.tw", 1000, packed);
  if (is_wanted(argv + 1, "start"))
    time_first_frame(argv[0], path);
  tw_driver_start();
  if (is_wanted(argv + 1, "drag"))
    time_drags(path);
  if (is_wanted(argv + 1, "pan"))
    time_panning();
  if (is_wanted(argv + 1, "type"))
    time_typing(argv + argc);
  if (is_wanted(argv + 1, "check"))
    time_checks();
  if (is_wanted(argv + 1, "memory"))
    measure_memory(path);
  return 0;
}
