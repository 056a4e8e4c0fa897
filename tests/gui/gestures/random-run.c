/* Random gestures and keys, which must end with no warning, and with the same views as the saved
 * file has when it is opened again. Options: --count N, --run-seed N. */
#include "tests/gui/gestures/driver.h"

#include "app/editor/canvas/canvas-pane.h"
#include "app/editor/model/settings.h"
#include "app/editor/model/worker.h"
#include "app/editor/steps/step-row.h"
#include "canvas/gesture/drag.h"
#include "core/document/files.h"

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
         item->kind == TW_ITEM_ROOT || item->kind == TW_ITEM_STAGE;
}

/* A point on an item in view that `suits`; failing that, anywhere on the view. */
static TwPoint choose_point(Run *run, TwSceneView *view, bool (*suits)(const TwItem *item)) {
  const TwScene *scene = tw_scene_view_get_scene(view);
  TwPins pins = tw_viewport_get_pins(TW_VIEWPORT(view));
  for (int tries = 0;; tries++) {
    const TwItem *item = scene->items.at[roll(run, scene->items.count)];
    TwRect box = tries < 100 ? tw_item_get_face(item) : pins.view;
    TwPoint point = {box.x + box.width * g_rand_double_range(run->random, 0.05, 0.95),
                     box.y + box.height * g_rand_double_range(run->random, 0.2, 0.8)};
    if ((tries >= 100 || suits(item)) && tw_pins_show(&pins, (TwRect){point.x, point.y, 0, 0}))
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
  case 4: tw_driver_key(GDK_KEY_z); break; /* opens a folded stage */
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

/* The innermost, or NULL. */
static GtkWidget *find_open_popover(Run *run) {
  g_autoptr(GPtrArray) popovers = tw_driver_list_widgets(run->driver.window, GTK_TYPE_POPOVER);
  for (guint i = popovers->len; i > 0; i--)
    if (gtk_widget_get_mapped(popovers->pdata[i - 1]))
      return popovers->pdata[i - 1];
  return NULL;
}

static TwPoint choose_point_by(Run *run, GtkWidget *popover, bool is_inside) {
  int width = gtk_widget_get_width(popover), height = gtk_widget_get_height(popover);
  TwPoint point = {roll(run, MAX(width, 1)), roll(run, MAX(height, 1))};
  int gap = 3 + roll(run, 20);
  bool has_room_before = tw_driver_locate_in_widget(popover, (TwPoint){0, 0}).x > gap;
  if (!is_inside)
    point.x = has_room_before && roll(run, 2) ? -gap : width + gap;
  return tw_driver_locate_in_widget(popover, point);
}

/* A hand does not stop to press. All these events are on their way before the editor sees the
 * first, so the later ones are for a popover that the press has closed. */
static void rush_at(Run *run, GtkWidget *popover, bool may_press_inside) {
  tw_driver_send_motion(choose_point_by(run, popover, roll(run, 2)));
  tw_driver_send_motion(choose_point_by(run, popover, may_press_inside && roll(run, 2)));
  int button = roll(run, 4) ? 1 : 3;
  tw_driver_send_button(button, true);
  for (int i = 1 + roll(run, 3); i > 0; i--)
    tw_driver_send_motion(choose_point_by(run, popover, roll(run, 4)));
  if (roll(run, 2)) {
    TwPoint last = choose_point_by(run, popover, true);
    tw_driver_send_button(button, false);
    tw_driver_send_motion(last);
  }
  tw_driver_flush();
  gtk_widget_queue_allocate(GTK_WIDGET(run->driver.window));
  tw_driver_await_frame(&run->driver);
  tw_driver_button(button, false);
}

/* Takes some entry of whatever has popped up, or leaves it. */
static void answer_popovers(Run *run) {
  for (int round = 0; find_open_popover(run); round++) {
    g_assert_cmpint(round, <, 100);
    tw_driver_pause(20);
    if (round >= 3 || roll(run, 5) == 0) {
      tw_driver_key(GDK_KEY_Escape);
      continue;
    }
    if (find_open_popover(run) && roll(run, 3) == 0) {
      rush_at(run, find_open_popover(run), true);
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
  for (int i = 1 + roll(run, 3); i > 0 && !find_open_popover(run); i--)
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
  } else if (kind < 64) {
    guint modifier = roll(run, 2) ? GDK_KEY_Control_L : GDK_KEY_Shift_L;
    tw_driver_hold(modifier, true);
    click(target, 1);
    tw_driver_hold(modifier, false);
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
    if (item->is_folded && (item->kind == TW_ITEM_LOOP || item->kind == TW_ITEM_STAGE ||
                            item->kind == TW_ITEM_HEADING)) {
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
  tw_driver_show_tab(edited, "c");
  tw_driver_show_tab(reopened, "c");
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
  tw_driver_show_tab(&run->driver, roll(run, 2) ? "memory" : "c");
  for (int i = 0; i < count; i++)
    make_gesture(run);

  tw_driver_key(GDK_KEY_Escape);
  unfold_all(&run->driver);
  GtkWidget *canvas = gtk_widget_get_parent(GTK_WIDGET(run->driver.palette));
  g_object_set(canvas, "explicit", false, NULL);
  press_with(GDK_KEY_Control_L, GDK_KEY_s);
  tw_driver_await(!tw_history_is_modified(tw_model_get_history(run->driver.model)));
  TwDriver reopened = tw_driver_open(path, window_size);
  unfold_all(&reopened); /* its loops of one trip */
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

static void click_widget(GtkWidget *widget, int button) {
  TwPoint middle = {gtk_widget_get_width(widget) / 2.0, gtk_widget_get_height(widget) / 2.0};
  click(tw_driver_locate_in_widget(widget, middle), button);
}

/* One that is on show inside a widget of the named type, or NULL. */
static GtkWidget *choose_widget(Run *run, const char *inside, GType type) {
  g_autoptr(GPtrArray) widgets = tw_driver_list_widgets(run->driver.window, type);
  for (guint i = widgets->len; i > 0; i--)
    if (!gtk_widget_get_mapped(widgets->pdata[i - 1]) ||
        !gtk_widget_get_ancestor(widgets->pdata[i - 1], g_type_from_name(inside)))
      g_ptr_array_remove_index(widgets, i - 1);
  return widgets->len > 0 ? widgets->pdata[roll(run, (int)widgets->len)] : NULL;
}

/* Those that lead to a dialog are left out. */
static void press_button_in(Run *run, const char *pane) {
  GtkWidget *button = choose_widget(run, pane, GTK_TYPE_BUTTON);
  const char *id = button ? gtk_buildable_get_buildable_id(GTK_BUILDABLE(button)) : NULL;
  if (button && g_strcmp0(id, "export") != 0 && g_strcmp0(id, "tune_button") != 0 &&
      gtk_widget_is_sensitive(button))
    g_signal_emit_by_name(button, "clicked");
}

static void use_pane(Run *run) {
  static const char *const tabs[] = {"memory", "memory", "c", "assembly", "hints", "roofline"};
  static const char *const actions[] = {"step.open", "step.switch",   "step.up",
                                        "step.down", "step.separate", "step.delete"};
  GtkWidget *row = choose_widget(run, "TwStepRow", TW_TYPE_STEP_ROW);
  int kind = roll(run, 10);
  if (kind < 2) {
    tw_driver_show_tab(&run->driver, tabs[roll(run, G_N_ELEMENTS(tabs))]);
  } else if (kind < 4) {
    press_button_in(run, roll(run, 3) ? "TwNextHint" : "TwHintsPane");
  } else if (kind < 5) {
    press_button_in(run, "TwMemoryView");
  } else if (kind < 6) {
    press_button_in(run, "TwPaneHeader");
    tw_driver_await_frame(&run->driver);
    gtk_widget_activate_action(GTK_WIDGET(run->driver.window), "panes.restore", NULL);
  } else if (row && kind < 7) {
    gtk_widget_activate(row);
  } else if (row) {
    gtk_widget_activate_action(row, actions[roll(run, G_N_ELEMENTS(actions))], NULL);
  }
  tw_driver_pause(roll(run, 100));
}

static void assert_reads_back(const TwDocument *document, const char *name) {
  g_autofree char *path = g_build_filename(g_get_home_dir(), name, NULL);
  g_autoptr(TwDocument) saved = tw_document_save(document, path, NULL);
  g_autoptr(TwDocument) reopened = tw_document_open(path, NULL);
  g_autofree char *before = tw_document_format_text(saved);
  g_autofree char *after = tw_document_format_text(reopened);
  g_assert_cmpstr(before, ==, after);
}

/* Folded stages, entries, hints and the memory view, with runs under way when the window closes. */
static void test_panes(void) {
  g_autoptr(GRand) random = g_rand_new_with_seed(seed);
  g_autoptr(GString) text = g_string_new("kernel chain(s0: f32[H + 8, W]) -> s8 {\n");
  for (int i = 1; i <= 8; i++)
    g_string_append_printf(text, "  s%d[y < H + %d, x < W] = s%d[y, x] + s%d[y + 1, x]\n", i, 8 - i,
                           i - 1, i - 1);
  g_string_append(text, "}\n");
  g_autofree char *path = g_build_filename(g_get_home_dir(), "panes.tw", NULL);
  for (int file = 0; file <= gesture_count / 200; file++) {
    g_assert_true(g_file_set_contents(path, file % 2 ? kernels[0] : text->str, -1, NULL));
    Run run = {tw_driver_open(path, window_size), .random = random};
    for (int i = 0; i < MIN(gesture_count / 6, 100); i++) {
      if (i % 16 == 15)
        gtk_widget_activate_action(GTK_WIDGET(run.driver.window), "win.run", NULL);
      if (roll(&run, 3) == 0 && gtk_widget_get_mapped(GTK_WIDGET(run.driver.sheet)))
        make_gesture(&run);
      else
        use_pane(&run);
    }
    assert_reads_back(tw_model_catch_up(run.driver.model), "saved.tw");
    assert_reads_back(tw_model_catch_up(run.driver.model), "saved.twproj");
    gtk_widget_activate_action(GTK_WIDGET(run.driver.window), "win.run", NULL);
    tw_driver_pause(roll(&run, 300));
    tw_driver_close(&run.driver);
    tw_driver_await(tw_worker_count_running() == 0);
  }
}

static void open_offers(Run *run, GtkWidget *unused) {
  click(tw_driver_find(&run->driver, "loop Y.j", 0.6), 1);
  tw_driver_key('t');
}

static void open_canvas_menu(Run *run, GtkWidget *unused) {
  click(tw_driver_find(&run->driver, "loop Y.j", 0.6), 3);
}

static void open_renaming(Run *run, GtkWidget *unused) {
  click(tw_driver_find(&run->driver, "loop Y.io", 0.6), 1);
  tw_driver_key(GDK_KEY_F2);
}

static void open_by_click(Run *run, GtkWidget *widget) {
  click_widget(widget, GTK_IS_LIST_BOX_ROW(widget) ? 3 : 1);
}

static void rush_repeatedly(Run *run, void (*open)(Run *, GtkWidget *), GtkWidget *widget) {
  for (int round = 0; round < MAX(gesture_count / 20, 1); round++) {
    open(run, widget);
    tw_driver_await(find_open_popover(run));
    tw_driver_pause(60);
    rush_at(run, find_open_popover(run), false);
    while (find_open_popover(run))
      tw_driver_key(GDK_KEY_Escape);
    tw_driver_focus(&run->driver);
  }
}

/* Presses stay outside, since the window's own menus lead to dialogs. */
static void test_every_popover(void) {
  g_autoptr(GRand) random = g_rand_new_with_seed(seed);
  g_autofree char *path = g_build_filename(g_get_home_dir(), "popovers.tw", NULL);
  g_autofree char *text = g_strconcat("kernel other() -> B { B[] = 1 }\n", kernels[0],
                                      "schedule dense { split Y.i 4 -> io ii }\n", NULL);
  g_assert_true(g_file_set_contents(path, text, -1, NULL));
  g_object_set(gtk_settings_get_default(), "gtk-enable-animations", false, NULL);
  Run run = {tw_driver_open(path, window_size), .random = random};
  rush_repeatedly(&run, open_offers, NULL);
  rush_repeatedly(&run, open_canvas_menu, NULL);
  rush_repeatedly(&run, open_renaming, NULL);

  g_autoptr(GPtrArray) openers = g_ptr_array_new();
  g_autoptr(GPtrArray) widgets = tw_driver_list_widgets(run.driver.window, GTK_TYPE_WIDGET);
  for (guint i = 0; i < widgets->len; i++) {
    GtkWidget *widget = widgets->pdata[i];
    if (gtk_widget_get_mapped(widget) &&
        (GTK_IS_MENU_BUTTON(widget) || gtk_widget_has_css_class(widget, "proof") ||
         (TW_IS_STEP_ROW(widget) && gtk_list_box_row_get_index(GTK_LIST_BOX_ROW(widget)) > 0)))
      g_ptr_array_add(openers, widget);
  }
  g_assert_cmpuint(openers->len, >=, 8);
  for (guint i = 0; i < openers->len; i++)
    rush_repeatedly(&run, open_by_click, openers->pdata[i]);
  g_assert_cmpint(tw_model_count_viewed(run.driver.model), ==, 1);
  tw_driver_close(&run.driver);
}

/* The text goes straight to the model, since the keyboard would first move the focus. */
static void test_pending_text(void) {
  static const char before[] = "kernel k(A: f32[N]) -> B { B[i < N] = A[i] }\n";
  static const char after[] = "kernel k(A: f32[N]) -> B { B[j < N] = A[j] }\n";
  g_autofree char *path = g_build_filename(g_get_home_dir(), "pending.tw", NULL);
  g_assert_true(g_file_set_contents(path, before, -1, NULL));
  TwDriver driver = tw_driver_open(path, window_size);

  /* A drop does not bring a step for the old text into the new. */
  TwPoint start = tw_driver_find(&driver, "ruler B.i", 0.98);
  TwPoint end = tw_driver_find(&driver, "ruler B.i", 0.4);
  tw_driver_move(start);
  tw_driver_button(1, true);
  tw_driver_move(end);
  tw_driver_await(tw_model_get_preview(driver.model));
  tw_model_type_source(driver.model, after);
  tw_driver_button(1, false);
  tw_driver_await(!tw_model_is_pending(driver.model));
  g_assert_cmpstr(tw_model_get_source(driver.model), ==, after);
  g_assert_cmpint(tw_model_count_viewed(driver.model), ==, 0);

  /* A press takes hold of the loop that the new text puts there. */
  tw_driver_await_frame(&driver);
  tw_driver_move(start);
  tw_model_type_source(driver.model, before);
  tw_driver_button(1, true);
  tw_driver_move(end);
  tw_driver_await(tw_model_get_preview(driver.model));
  tw_driver_button(1, false);
  tw_driver_await(tw_model_count_viewed(driver.model) == 1);
  g_assert_cmpstr(tw_model_get_source(driver.model), ==, before);
  g_assert_cmpstr(tw_schedule_get_step(tw_model_get_schedule(driver.model), 0)->words.at[0].text,
                  ==, "B.i");
  tw_driver_close(&driver);
}

static bool is_on_view(const TwDriver *driver, const char *name) {
  const TwItem *item = tw_scene_find_named(tw_scene_view_get_scene(driver->sheet), name);
  TwPins pins = tw_viewport_get_pins(TW_VIEWPORT(driver->sheet));
  return item && tw_pins_show(&pins, tw_item_get_face(item));
}

/* Other panes and the guided start reach the canvas through calls, not through the pointer. */
static void test_revealing(void) {
  g_autoptr(GString) text = g_string_new("kernel chain(s0: f32[H, W]) -> s9 {\n");
  for (int i = 1; i <= 9; i++)
    g_string_append_printf(text, "  s%d[y < H, x < W] = s%d[y, x] + 1\n", i, i - 1);
  g_autofree char *path = g_build_filename(g_get_home_dir(), "chain.tw", NULL);
  g_assert_true(g_file_set_contents(path, g_string_append(text, "}\n")->str, -1, NULL));
  TwDriver driver = tw_driver_open(path, window_size);
  GtkWidget *sheet = GTK_WIDGET(driver.sheet);
  g_assert_false(is_on_view(&driver, "loop s9.x"));
  tw_model_select(driver.model, "s9", "x");
  g_assert_true(is_on_view(&driver, "loop s9.x"));

  GtkWidget *pane = gtk_widget_get_ancestor(sheet, tw_canvas_pane_get_type());
  tw_canvas_pane_point_at(TW_CANVAS_PANE(pane), "tool Fuse", "loop s1.y");
  g_assert_true(is_on_view(&driver, "loop s1.y"));
  g_assert_nonnull(tw_scene_find_named(tw_scene_view_get_scene(driver.palette), "tool Fuse"));

  gtk_widget_activate_action(sheet, "canvas.fold-all", NULL);
  g_assert_false(is_on_view(&driver, "stage s9"));
  gtk_widget_activate_action(sheet, "canvas.zoom-fit", NULL);
  g_assert_true(is_on_view(&driver, "stage s1") && is_on_view(&driver, "stage s9"));
  g_assert_cmpfloat(tw_viewport_get_zoom(TW_VIEWPORT(sheet)), >=, 0.9);
  tw_driver_close(&driver);
}

/* GTK 4.8 hangs on a box whose child is taller at its natural width than at no given width. */
static void test_paragraphs_fit_their_natural_width(void) {
  const char *text = "Run it in parallel · about 1.9× faster, with 16 × 6 tiles";
  for (const char *end = text; *end; end = g_utf8_next_char(end)) {
    g_autofree char *start = g_strndup(text, end - text);
    g_autoptr(GtkWidget) label = g_object_ref_sink(tw_paragraph_new(start, "heading"));
    int width, least_height, height;
    gtk_widget_measure(label, GTK_ORIENTATION_HORIZONTAL, -1, NULL, &width, NULL, NULL);
    gtk_widget_measure(label, GTK_ORIENTATION_VERTICAL, -1, &least_height, NULL, NULL, NULL);
    gtk_widget_measure(label, GTK_ORIENTATION_VERTICAL, width, &height, NULL, NULL, NULL);
    g_assert_cmpint(height, ==, least_height);
    gtk_widget_measure(label, GTK_ORIENTATION_VERTICAL, 10 * width, &height, NULL, NULL, NULL);
    g_assert_cmpint(height, ==, least_height);
  }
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
  g_test_add_func("/gestures/pending-text", test_pending_text);
  g_test_add_func("/gestures/revealing", test_revealing);
  g_test_add_func("/gestures/random-run", test_random_run);
  g_test_add_func("/gestures/every-popover", test_every_popover);
  g_test_add_func("/gestures/paragraphs", test_paragraphs_fit_their_natural_width);
  g_test_add_func("/gestures/panes", test_panes);
  return g_test_run();
}
