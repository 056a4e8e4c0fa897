/* Random gestures and keys, which must end with no warning, and with the same views as the saved
 * file has when it is opened again. Options: --count N, --run-seed N. */
#include "tests/gui/gestures/driver.h"

#include "app/editor/settings.h"
#include "canvas/gesture/drag.h"

#include <glib/gstdio.h>

enum { GESTURES_PER_FILE = 250, CROWDED_STEPS = 12 };
static const TwSize window_size = {1280, 720};

static int gesture_count = 120;
static int seed = 1;

static const char *const kernels[] = {
    "kernel dense(X: f32[M, K], W: f32[K, N], bias: f32[N]) -> Y {\n"
    "  sample M = 50, N = 40, K = 24\n"
    "  P[i < M, j < N] = sum(k < K, X[i, k] * W[k, j])\n"
    "  Y[i < M, j < N] = max(P[i, j] + bias[j], 0)\n"
    "}\n",
    "intrinsic fetch(a: f32[]) -> c {\n  c[] = a[]\n}\n"
    "memory near {\n  capacity 4096\n}\n"
    "kernel edges(in: f32[H + 2, W + 2]) -> out {\n"
    "  sample H = 30, W = 37\n"
    "  a[y < H + 2, x < W] = in[y, x] + in[y, x + 2]\n"
    "  b[y < H + 2, x < W] = in[y, x + 1] * 2\n"
    "  out[y < H, x < W] = a[y, x] - a[y + 2, x] + b[y + 1, x]\n"
    "}\n",
};

typedef struct {
  TwDriver driver;
  GRand *random;
  int edits;
} Run;

static int roll(Run *run, int sides) {
  return g_rand_int_range(run->random, 0, sides);
}

static bool is_any(const TwItem *item) {
  return item->name != NULL;
}

static bool is_handle(const TwItem *item) {
  TwGesture gesture = tw_item_get_gesture(item);
  return gesture != TW_GESTURE_NONE && gesture != TW_GESTURE_BAND;
}

static bool is_target(const TwItem *item) {
  return item->kind == TW_ITEM_LOOP || item->kind == TW_ITEM_STATEMENT ||
         item->kind == TW_ITEM_ROOT;
}

/* A point on an item in view that `suits`; failing that, anywhere on the view. */
static TwPoint choose_point(Run *run, TwSceneView *view, bool (*suits)(const TwItem *item)) {
  const TwScene *scene = tw_scene_view_get_scene(view);
  TwRect visible = tw_viewport_get_visible(TW_VIEWPORT(view));
  for (int tries = 0;; tries++) {
    const TwItem *item = scene->items.at[roll(run, scene->items.count)];
    TwRect box = tries < 100 ? tw_item_get_face(item) : visible;
    TwPoint point = {box.x + box.width * g_rand_double_range(run->random, 0.05, 0.95),
                     box.y + box.height * g_rand_double_range(run->random, 0.2, 0.8)};
    if (tries >= 100 || (suits(item) && tw_rect_contains(visible, point)))
      return tw_driver_locate(view, point);
  }
}

static void press_with(guint modifier, guint key) {
  tw_driver_hold(modifier, true);
  tw_driver_key(key);
  tw_driver_hold(modifier, false);
}

static void drag(Run *run, TwPoint from, TwPoint to, int button) {
  tw_driver_move(from);
  tw_driver_button(button, true);
  for (int i = 1; i <= 2; i++) {
    tw_driver_move((TwPoint){from.x + (to.x - from.x) * i / 2, from.y + (to.y - from.y) * i / 2});
    tw_driver_await_frame(&run->driver);
  }
  switch (roll(run, 16)) {
  case 0: tw_driver_key(GDK_KEY_Escape); break;
  case 1: press_with(GDK_KEY_Control_L, GDK_KEY_z); break;
  case 2:
  case 3: tw_driver_pause(200); break; /* long enough for a preview */
  default: break;
  }
  tw_driver_button(button, false);
}

static void click(TwPoint point, int button) {
  tw_driver_move(point);
  tw_driver_button(button, true);
  tw_driver_button(button, false);
}

static bool has_open_popover(Run *run) {
  g_autoptr(GPtrArray) popovers = tw_driver_list_widgets(run->driver.window, GTK_TYPE_POPOVER);
  for (guint i = 0; i < popovers->len; i++)
    if (gtk_widget_get_mapped(popovers->pdata[i]))
      return true;
  return false;
}

/* Takes some entry of whatever has popped up, or leaves it. */
static void answer_popovers(Run *run) {
  for (int round = 0; has_open_popover(run); round++) {
    g_assert_cmpint(round, <, 100);
    tw_driver_pause(20);
    if (round >= 3 || roll(run, 5) == 0) {
      tw_driver_key(GDK_KEY_Escape);
      continue;
    }
    if (GTK_IS_TEXT(gtk_window_get_focus(run->driver.window)))
      tw_driver_key(GDK_KEY_a + roll(run, 26));
    else
      for (int i = roll(run, 12); i > 0; i--)
        tw_driver_key(GDK_KEY_Down);
    tw_driver_key(GDK_KEY_Return);
  }
}

static void press_keys(Run *run) {
  static const guint keys[] = {'a',
                               'c',
                               'e',
                               'f',
                               'i',
                               'j',
                               'k',
                               'l',
                               'm',
                               'o',
                               'p',
                               'r',
                               's',
                               't',
                               'u',
                               'v',
                               'w',
                               'x',
                               'z',
                               '0',
                               '0',
                               '3',
                               '-',
                               '=',
                               ' ',
                               GDK_KEY_Up,
                               GDK_KEY_Down,
                               GDK_KEY_Down,
                               GDK_KEY_Left,
                               GDK_KEY_Right,
                               GDK_KEY_Right,
                               GDK_KEY_Home,
                               GDK_KEY_End,
                               GDK_KEY_Return,
                               GDK_KEY_Escape,
                               GDK_KEY_Delete,
                               GDK_KEY_BackSpace,
                               GDK_KEY_F2};
  for (int i = 1 + roll(run, 3); i > 0 && !has_open_popover(run); i--)
    tw_driver_key(keys[roll(run, G_N_ELEMENTS(keys))]);
}

static void make_gesture(Run *run) {
  TwSceneView *sheet = run->driver.sheet;
  int kind = roll(run, 100);
  TwPoint anything = choose_point(run, sheet, is_any), target = choose_point(run, sheet, is_target);
  if (tw_model_count_viewed(run->driver.model) > CROWDED_STEPS || kind < 6) {
    for (int i = roll(run, 4); i >= 0; i--)
      press_with(GDK_KEY_Control_L, GDK_KEY_z);
  } else if (kind < 9) {
    press_with(GDK_KEY_Control_L, GDK_KEY_y);
  } else if (kind < 44) {
    drag(run, choose_point(run, sheet, is_handle), roll(run, 5) ? target : anything, 1);
  } else if (kind < 56) {
    drag(run, choose_point(run, run->driver.palette, is_any), roll(run, 3) ? target : anything, 1);
  } else if (kind < 62) {
    drag(run, target, anything, 1 + roll(run, 2));
  } else if (kind < 68) {
    click(roll(run, 3) ? anything : choose_point(run, run->driver.palette, is_any), 1);
  } else if (kind < 76) {
    click(anything, 3);
  } else if (kind < 79) {
    click(anything, 4 + roll(run, 2));
  } else if (kind < 82) {
    press_with(GDK_KEY_Alt_L, roll(run, 2) ? GDK_KEY_Up : GDK_KEY_Down);
  } else {
    click(anything, 1);
    press_keys(run);
  }
  tw_driver_await_frame(&run->driver);
  answer_popovers(run);
  tw_driver_focus(&run->driver);
}

static void unfold_all(const TwDriver *driver) {
  for (int i = 0; i < tw_scene_view_get_scene(driver->sheet)->items.count; i++) {
    const TwItem *item = tw_scene_view_get_scene(driver->sheet)->items.at[i];
    if (item->is_folded && (item->kind == TW_ITEM_LOOP || item->kind == TW_ITEM_HEADING)) {
      tw_scene_view_set_focus(driver->sheet, item, true);
      tw_driver_key('z');
    }
  }
}

/* The canvas item by item, whatever its width, the steps, and the text of each code view that is on
 * show. */
static char *describe_views(const TwDriver *driver) {
  GString *text = g_string_new(NULL);
  const TwScene *scene = tw_scene_view_get_scene(driver->sheet);
  for (int i = 0; i < scene->items.count; i++) {
    const TwItem *item = scene->items.at[i];
    bool is_code = item->parent && item->parent->kind == TW_ITEM_STATEMENT && item->text.text;
    if (item->name || is_code)
      g_string_append_printf(text, "%s|%s|%s|%s\n", item->name ? item->name : "",
                             is_code ? item->text.text : "", item->tip ? item->tip : "",
                             item->parent && item->parent->name ? item->parent->name : "");
  }
  g_autoptr(GPtrArray) labels = tw_driver_list_widgets(driver->window, GTK_TYPE_LABEL);
  for (guint i = 0; i < labels->len; i++)
    if (gtk_widget_has_css_class(labels->pdata[i], "step-text") &&
        gtk_widget_get_mapped(labels->pdata[i]))
      g_string_append_printf(text, "%s\n", gtk_label_get_text(labels->pdata[i]));
  g_autoptr(GPtrArray) views = tw_driver_list_widgets(driver->window, GTK_TYPE_TEXT_VIEW);
  for (guint i = 0; i < views->len; i++) {
    g_autofree char *content = NULL;
    g_object_get(gtk_text_view_get_buffer(views->pdata[i]), "text", &content, NULL);
    if (gtk_widget_get_mapped(views->pdata[i]))
      g_string_append(text, content);
  }
  return g_string_free(text, FALSE);
}

static void assert_same_views(const TwDriver *edited, const TwDriver *reopened) {
  gint64 deadline = g_get_monotonic_time() + 60 * G_TIME_SPAN_SECOND;
  for (;; tw_driver_pause(50)) { /* the C is made on another thread */
    g_autofree char *a = describe_views(edited), *b = describe_views(reopened);
    if (g_str_equal(a, b) && strstr(a, "int64_t"))
      return;
    size_t same = 0;
    while (a[same] && a[same] == b[same])
      same++;
    same -= MIN(same, 100);
    if (g_get_monotonic_time() > deadline)
      g_error("the views differ:\n%.400s\n--- reopened ---\n%.400s", a + same, b + same);
  }
}

static void count_edit(Run *run) {
  run->edits++;
}

static void edit_and_reopen(Run *run, const char *kernel, int count) {
  g_autofree char *path = g_build_filename(g_get_home_dir(), "random.tw", NULL);
  g_assert_true(g_file_set_contents(path, kernel, -1, NULL));
  run->driver = tw_driver_open(path, window_size);
  g_signal_connect_swapped(run->driver.model, "schedule-changed", G_CALLBACK(count_edit), run);
  for (int i = 0; i < count; i++)
    make_gesture(run);

  tw_driver_key(GDK_KEY_Escape);
  unfold_all(&run->driver);
  GtkWidget *canvas = gtk_widget_get_parent(GTK_WIDGET(run->driver.palette));
  g_object_set(canvas, "explicit", false, NULL);
  press_with(GDK_KEY_Control_L, GDK_KEY_s);
  tw_driver_await(!tw_history_is_modified(tw_model_get_history(run->driver.model)));
  TwDriver reopened = tw_driver_open(path, window_size);
  assert_same_views(&run->driver, &reopened);
  tw_driver_close(&reopened);
  tw_driver_close(&run->driver);
  g_remove(path);
}

static void test_random_run(void) {
  g_autoptr(GRand) random = g_rand_new_with_seed(seed);
  Run run = {.random = random};
  int per_file = MIN(GESTURES_PER_FILE, gesture_count / (int)G_N_ELEMENTS(kernels) + 1);
  for (int done = 0, file = 0; done < gesture_count; done += per_file, file++) {
    /* Gliding takes most of the time, so only some files have it. */
    g_object_set(gtk_settings_get_default(), "gtk-enable-animations", file % 3 == 0, NULL);
    edit_and_reopen(&run, kernels[file % G_N_ELEMENTS(kernels)],
                    MIN(per_file, gesture_count - done));
    g_test_message("%d gestures changed the schedule %d times", MIN(done + per_file, gesture_count),
                   run.edits);
  }
  g_assert_cmpint(run.edits, >=, gesture_count / 10);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  const GOptionEntry options[] = {
      {"count", 0, 0, G_OPTION_ARG_INT, &gesture_count, "Gestures to make", "N"},
      {"run-seed", 0, 0, G_OPTION_ARG_INT, &seed, "Chooses them", "N"},
      {0}};
  g_autoptr(GOptionContext) context = g_option_context_new(NULL);
  g_option_context_add_main_entries(context, options, NULL);
  g_assert_true(g_option_context_parse(context, &argc, &argv, NULL));
  tw_settings_set("automatic", "false"); /* or every edit would start the compiler */
  tw_driver_start();
  g_test_add_func("/gestures/random-run", test_random_run);
  return g_test_run();
}
