#include "app/editor/arrangement.h"

#include "app/editor/model/settings.h"

#include <stddef.h>

enum { SMALL_WINDOW = 1280, LEAST_CANVAS = 400, MOST_PIXELS = 8192 };

static const char settings_key[] = "layout";
static const char tab_prefix[] = "tab:";

static const char *const pane_names[] = {
    [TW_PANE_ID_NONE] = "",         [TW_PANE_ID_KERNEL] = "kernel", [TW_PANE_ID_STEPS] = "steps",
    [TW_PANE_ID_CANVAS] = "canvas", [TW_PANE_ID_TABS] = "tabs",
};

/* A length is kept as its name and its value, and a flag as its name if it is set. */
static const struct {
  const char *prefix;
  size_t offset;
  int least;
} lengths[] = {
    {"width:", offsetof(TwArrangement, width), 640},
    {"height:", offsetof(TwArrangement, height), 400},
    {"left:", offsetof(TwArrangement, left_width), 1},
    {"right:", offsetof(TwArrangement, right_width), 1},
    {"kernel:", offsetof(TwArrangement, kernel_height), 1},
};

static const struct {
  const char *name;
  size_t offset;
} flags[] = {
    {"maximized", offsetof(TwArrangement, is_maximized)},
    {"hides-left", offsetof(TwArrangement, hides_left)},
    {"hides-right", offsetof(TwArrangement, hides_right)},
    {"shows-one", offsetof(TwArrangement, shows_one)},
    {"shows-kernel", offsetof(TwArrangement, shows_kernel)},
};

static void read_item(TwArrangement *self, const char *item) {
  if (g_str_has_prefix(item, tab_prefix))
    g_strlcpy(self->tab, item + strlen(tab_prefix), sizeof self->tab);
  for (size_t i = 0; i < G_N_ELEMENTS(flags); i++)
    if (g_str_equal(item, flags[i].name))
      G_STRUCT_MEMBER(bool, self, flags[i].offset) = true;
  for (size_t i = 0; i < G_N_ELEMENTS(lengths); i++) {
    gint64 value;
    if (g_str_has_prefix(item, lengths[i].prefix) &&
        g_ascii_string_to_signed(item + strlen(lengths[i].prefix), 10, lengths[i].least,
                                 MOST_PIXELS, &value, NULL))
      G_STRUCT_MEMBER(int, self, lengths[i].offset) = (int)value;
  }
}

TwArrangement tw_arrangement_load(void) {
  TwArrangement self = {.width = 1500, .height = 900};
  g_auto(GStrv) items = tw_settings_get_list(settings_key);
  for (int i = 0; items[i]; i++)
    read_item(&self, items[i]);
  return self;
}

void tw_arrangement_store(const TwArrangement *self) {
  g_autoptr(GPtrArray) items = g_ptr_array_new_null_terminated(0, g_free, true);
  for (size_t i = 0; i < G_N_ELEMENTS(lengths); i++) {
    int value = G_STRUCT_MEMBER(const int, self, lengths[i].offset);
    if (value > 0)
      g_ptr_array_add(items, g_strdup_printf("%s%d", lengths[i].prefix, value));
  }
  for (size_t i = 0; i < G_N_ELEMENTS(flags); i++)
    if (G_STRUCT_MEMBER(const bool, self, flags[i].offset))
      g_ptr_array_add(items, g_strdup(flags[i].name));
  g_ptr_array_add(items, g_strconcat(tab_prefix, self->tab, NULL));
  tw_settings_set_list(settings_key, (const char *const *)items->pdata);
}

TwPaneId tw_pane_id_find(const char *name) {
  for (TwPaneId pane = 0; pane < G_N_ELEMENTS(pane_names); pane++)
    if (g_str_equal(name, pane_names[pane]))
      return pane;
  return TW_PANE_ID_NONE;
}

const char *tw_pane_id_get_name(TwPaneId pane) {
  return pane_names[pane];
}

static bool is_left(TwPaneId pane) {
  return pane == TW_PANE_ID_KERNEL || pane == TW_PANE_ID_STEPS;
}

static bool is_open(const TwArrangement *self, TwPaneId left) {
  return !(self->is_short || self->shows_one) || self->shows_kernel == (left == TW_PANE_ID_KERNEL);
}

bool tw_arrangement_shows(const TwArrangement *self, TwPaneId pane) {
  if (self->alone != TW_PANE_ID_NONE)
    return pane == self->alone;
  if (is_left(pane))
    return !self->hides_left && is_open(self, pane);
  return pane == TW_PANE_ID_CANVAS || (pane == TW_PANE_ID_TABS && !self->hides_right);
}

void tw_arrangement_reveal(TwArrangement *self, TwPaneId pane) {
  if (tw_arrangement_shows(self, pane))
    return;
  self->alone = TW_PANE_ID_NONE;
  if (pane == TW_PANE_ID_TABS)
    self->hides_right = false;
  if (!is_left(pane))
    return;
  self->hides_left = false;
  if (self->is_short)
    self->shows_kernel = pane == TW_PANE_ID_KERNEL;
  else if (!is_open(self, pane))
    self->shows_one = false;
}

void tw_arrangement_collapse(TwArrangement *self, TwPaneId pane) {
  self->alone = TW_PANE_ID_NONE;
  if (pane == TW_PANE_ID_TABS)
    self->hides_right = true;
  if (!is_left(pane))
    return;
  self->shows_kernel = pane == TW_PANE_ID_STEPS;
  self->shows_one = self->shows_one || !self->is_short;
}

/* Of the room beyond a small window's, the canvas gets most, and the tabs most of the rest. */
static int choose_left(const TwArrangement *self, int width) {
  return self->left_width > 0 ? self->left_width : 290 + (width - SMALL_WINDOW) * 8 / 100;
}

static int choose_right(const TwArrangement *self, int width) {
  return self->right_width > 0 ? self->right_width : 370 + (width - SMALL_WINDOW) * 38 / 100;
}

/* Widths that were chosen in a larger window shrink alike, and leave the canvas some room. */
static int fit_column(const TwArrangement *self, int column, int width) {
  int sides = (self->hides_left ? 0 : choose_left(self, width)) +
              (self->hides_right ? 0 : choose_right(self, width));
  int room = MAX(width - LEAST_CANVAS, 0);
  return sides > room ? column * room / sides : column;
}

int tw_arrangement_measure_left(const TwArrangement *self, int width) {
  return fit_column(self, choose_left(self, width), width);
}

int tw_arrangement_measure_right(const TwArrangement *self, int width) {
  return fit_column(self, choose_right(self, width), width);
}

void tw_arrangement_accept_widths(TwArrangement *self, int width) {
  int left = tw_arrangement_measure_left(self, width);
  int right = tw_arrangement_measure_right(self, width);
  self->left_width = MIN(self->left_width, left);
  self->right_width = MIN(self->right_width, right);
}
