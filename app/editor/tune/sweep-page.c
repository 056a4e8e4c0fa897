#include "app/editor/tune/sweep-page.h"

#include "app/editor/model/figures.h"
#include "app/editor/tune/search-bar.h"
#include "codegen/tuner/sweep.h"

#include <math.h>

enum { DEFAULT_SECONDS = 10, HEAT_LEVELS = 6, BAR_WIDTH = 380 };

struct _TwSweepPage {
  TwPane pane;
  TwArena *arena;
  TwFactors factors; /* all that can be swept */
  GtkDropDown *first, *second;
  GtkWidget *form;
  TwSearchBar *bar;
  AdwBin *plot;
  TwFactors swept;
  const TwSweep *sweep;
};

TW_DEFINE_PANE(TwSweepPage, tw_sweep_page)

static void adopt(TwSweepPage *self, GtkWidget *button) {
  const TwSweepPoint *point = g_object_get_data(G_OBJECT(button), "point");
  TwDocument *document = tw_document_ref(tw_model_catch_up(self->pane.model));
  const TwReplay *replay = tw_model_get_replay(self->pane.model);
  g_autoptr(TwArena) arena = tw_arena_new();
  const TwStep *step = NULL;
  for (int i = 0; i < self->swept.count; i++) {
    TwFactor factor = self->swept.at[i];
    if (i == 0 || factor.step != self->swept.at[0].step)
      step = tw_schedule_get_step(replay->schedule, factor.step);
    step = tw_step_with_factor(arena, step, factor.slot, point->values[i]);
    int index = tw_replay_find_step(replay, factor.step + 1);
    g_autoptr(TwDocument) old = document;
    g_autofree char *line = tw_step_format(step);
    document = tw_document_splice_steps(old, index, 1, line);
  }
  tw_model_edit(self->pane.model, document, _("Change step"));
  gtk_window_close(GTK_WINDOW(gtk_widget_get_root(GTK_WIDGET(self))));
}

static GtkWidget *point_button_new(TwSweepPage *self, int index, GtkWidget *child) {
  const TwSweepPoint *point = &self->sweep->points.at[index];
  g_autoptr(GString) name = g_string_new(NULL);
  bool is_current = true;
  for (int i = 0; i < self->swept.count; i++) {
    g_string_append_printf(name, "%s%s = %d", i > 0 ? ", " : "", self->swept.at[i].label,
                           point->values[i]);
    is_current &= point->values[i] == self->swept.at[i].value;
  }
  g_autofree char *time =
      tw_describe_time(point->timing.seconds, point->timing.spread, point->timing.is_busy);
  g_autofree char *tooltip =
      g_strjoin("\n", name->str, point->refusal ? point->refusal : time, NULL);
  GtkWidget *button = g_object_new(GTK_TYPE_BUTTON, "child", child, "tooltip-text", tooltip,
                                   "sensitive", !point->refusal, "hexpand", true, NULL);
  tw_widget_set_name(button, name->str);
  tw_widget_set_class(button, "best", index == self->sweep->best);
  tw_widget_set_class(button, "current", is_current);
  g_object_set_data(G_OBJECT(button), "point", (void *)point);
  tw_listen(button, "clicked", adopt, self);
  return button;
}

static GtkWidget *time_label_new(const TwSweep *sweep, int index) {
  const TwSweepPoint *point = &sweep->points.at[index];
  g_autofree char *time = tw_format_seconds(point->timing.seconds);
  g_autofree char *text = g_strconcat(index == sweep->best ? "★ " : "", time, NULL);
  GtkWidget *label = gtk_label_new(point->refusal ? "—" : text);
  gtk_widget_add_css_class(label, "figure");
  return label;
}

static GtkWidget *bar_new(TwSweepPage *self, int index, double slowest) {
  const TwSweepPoint *point = &self->sweep->points.at[index];
  GtkWidget *bar = tw_box_new(GTK_ORIENTATION_HORIZONTAL, "time-bar", NULL);
  int width = point->refusal ? 0 : MAX(BAR_WIDTH * point->timing.seconds / slowest, 2);
  g_object_set(bar, "width-request", width, "valign", GTK_ALIGN_CENTER, "margin-end", 8, NULL);
  GtkWidget *button = point_button_new(
      self, index,
      tw_box_new(GTK_ORIENTATION_HORIZONTAL, NULL, bar, time_label_new(self->sweep, index), NULL));
  gtk_widget_add_css_class(button, "flat");
  return button;
}

/* The steps of colour are finest near the fastest, where the choice is made. */
static GtkWidget *cell_new(TwSweepPage *self, int index, double fastest, double slowest) {
  const TwSweepPoint *point = &self->sweep->points.at[index];
  GtkWidget *button = point_button_new(self, index, time_label_new(self->sweep, index));
  if (point->refusal)
    return button;
  double heat = sqrt(log(point->timing.seconds / fastest) / log(MAX(slowest / fastest, 1.2)));
  g_autofree char *level =
      g_strdup_printf("heat%d", MIN((int)(heat * HEAT_LEVELS), HEAT_LEVELS - 1));
  gtk_widget_add_css_class(button, level);
  return button;
}

static void add_heading(GtkGrid *grid, const char *text, int column, int row, int width) {
  GtkWidget *label = g_object_new(GTK_TYPE_LABEL, "label", text, "margin-end", 4, NULL);
  gtk_widget_add_css_class(label, "caption-heading");
  gtk_grid_attach(grid, label, column, row, width, 1);
}

static void add_value(GtkGrid *grid, int value, int column, int row) {
  g_autofree char *text = g_strdup_printf("%d", value);
  add_heading(grid, text, column, row, 1);
}

static GtkWidget *plot_new(TwSweepPage *self) {
  const TwSweep *sweep = self->sweep;
  double fastest = INFINITY, slowest = 0;
  for (int i = 0; i < sweep->points.count; i++)
    if (!sweep->points.at[i].refusal) {
      fastest = MIN(fastest, sweep->points.at[i].timing.seconds);
      slowest = MAX(slowest, sweep->points.at[i].timing.seconds);
    }
  GtkGrid *grid = g_object_new(GTK_TYPE_GRID, "row-spacing", 2, "column-spacing", 2, NULL);
  gtk_widget_add_css_class(GTK_WIDGET(grid), "sweep");
  bool is_map = self->swept.count == 2;
  int columns = is_map ? self->swept.at[1].values.count : 1;
  add_heading(grid, self->swept.at[0].label, 0, 1, 1);
  if (is_map)
    add_heading(grid, self->swept.at[1].label, 1, 0, columns);
  for (int i = 0; i < sweep->points.count; i++) {
    int column = 1 + i % columns, row = 2 + i / columns;
    if (is_map && row == 2)
      add_value(grid, sweep->points.at[i].values[1], column, 1);
    if (column == 1)
      add_value(grid, sweep->points.at[i].values[0], 0, row);
    gtk_grid_attach(grid, is_map ? cell_new(self, i, fastest, slowest) : bar_new(self, i, slowest),
                    column, row, 1, 1);
  }
  return GTK_WIDGET(grid);
}

static void show_sweep(GtkWidget *widget, void *result) {
  TwSweepPage *self = TW_SWEEP_PAGE(widget);
  self->sweep = result;
  adw_bin_set_child(self->plot, result ? plot_new(self) : NULL);
}

static void *sweep(TwSetup *setup, void *factors, const TwTuneRequest *request,
                   GCancellable *cancellable, GError **error) {
  TwSweep *result = tw_sweep(setup->schedule, *(TwFactors *)factors, &setup->options, request,
                             cancellable, error);
  return result ? tw_arena_adopt(setup->arena, result, (GDestroyNotify)tw_sweep_free) : NULL;
}

static void start(TwSweepPage *self, TwSearchBar *bar) {
  static const TwSearchKind sweeping = {sweep, show_sweep};
  TwSetup *setup = tw_setup_new(self->pane.model, NULL);
  tw_arena_keep(setup->arena, self->arena);
  int first = gtk_drop_down_get_selected(self->first);
  int second = (int)gtk_drop_down_get_selected(self->second) - 1;
  self->swept = (TwFactors){0};
  tw_append(setup->arena, &self->swept, self->factors.at[first]);
  if (second >= 0 && second != first)
    tw_append(setup->arena, &self->swept, self->factors.at[second]);
  tw_search_bar_start(bar, &sweeping, setup, tw_clone(setup->arena, TwFactors, &self->swept));
}

static void list_factors(TwSweepPage *self, GtkDropDown *chooser, const char *none) {
  g_autoptr(GtkStringList) list = gtk_string_list_new((const char *[]){none, NULL});
  for (int i = 0; i < self->factors.count; i++) {
    TwFactor factor = self->factors.at[i];
    gtk_string_list_take(list, g_strdup_printf(_("%s, now %d"), factor.label, factor.value));
  }
  gtk_drop_down_set_model(chooser, G_LIST_MODEL(list));
}

static void attach(TwSweepPage *self) {
  self->arena = tw_arena_new();
  self->factors = tw_list_factors(self->arena, tw_model_get_schedule(self->pane.model),
                                  tw_model_get_sizes(self->pane.model));
  gtk_widget_set_visible(self->form, self->factors.count > 0);
  list_factors(self, self->first, NULL);
  list_factors(self, self->second, _("None"));
  tw_search_bar_set_up(self->bar, self, _("Measure"), DEFAULT_SECONDS);
}

static void clear(TwSweepPage *self) {
  g_clear_pointer(&self->arena, tw_arena_unref);
}

static void tw_sweep_page_class_init(TwSweepPageClass *class) {
  g_type_ensure(tw_search_bar_get_type());
  TW_SET_UP_PANE(class, "sweep-page.ui", attach, clear);
  TW_BIND_CHILDREN(class, TwSweepPage, form, first, second, bar, plot);
  TW_BIND_CALLBACKS(class, start);
}
