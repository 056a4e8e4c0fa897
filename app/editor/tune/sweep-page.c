#include "app/editor/tune/sweep-page.h"

#include "app/editor/model/figures.h"
#include "app/editor/tune/search-bar.h"
#include "codegen/tuner/sweep.h"

#include <math.h>

enum { DEFAULT_SECONDS = 10, HEAT_LEVELS = 6, BAR_WIDTH = 560 };

typedef struct {
  TwSweepPoint point; /* with no time and no refusal until it is measured */
  GtkWidget *button;
  GtkWidget *bar; /* NULL in a heat map */
  GtkLabel *time;
} SweepCell;

struct _TwSweepPage {
  TwPane pane;
  TwArena *arena;
  TwFactors factors; /* all that can be swept */
  GtkDropDown *first, *second;
  GtkWidget *form;
  TwSearchBar *bar;
  AdwBin *plot;
  TwFactors swept;
  SweepCell *cells;
  int cell_count;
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

static char *name_point(TwSweepPage *self, const TwSweepPoint *point) {
  GString *name = g_string_new(NULL);
  for (int i = 0; i < self->swept.count; i++)
    g_string_append_printf(name, "%s%s = %d", i > 0 ? ", " : "", self->swept.at[i].label,
                           point->values[i]);
  return g_string_free(name, false);
}

static void build_cell(TwSweepPage *self, SweepCell *cell) {
  cell->time = g_object_new(GTK_TYPE_LABEL, "css-classes", (const char *[]){"numeric", NULL}, NULL);
  GtkWidget *child = GTK_WIDGET(cell->time);
  if (self->swept.count == 1) {
    cell->bar = tw_box_new(GTK_ORIENTATION_HORIZONTAL, "time-bar", NULL);
    g_object_set(cell->bar, "valign", GTK_ALIGN_CENTER, "margin-end", 8, NULL);
    child = tw_box_new(GTK_ORIENTATION_HORIZONTAL, NULL, cell->bar, child, NULL);
  } else {
    gtk_label_set_width_chars(cell->time, 9);
  }
  cell->button =
      g_object_new(GTK_TYPE_BUTTON, "child", child, "hexpand", true, "has-frame", !cell->bar, NULL);
  g_autofree char *name = name_point(self, &cell->point);
  tw_widget_set_name(cell->button, name);
  bool is_current = true;
  for (int i = 0; i < self->swept.count; i++)
    is_current &= cell->point.values[i] == self->swept.at[i].value;
  tw_widget_set_class(cell->button, "current", is_current);
  g_object_set_data(G_OBJECT(cell->button), "point", &cell->point);
  tw_listen(cell->button, "clicked", adopt, self);
}

static bool is_timed(const TwSweepPoint *point) {
  return !point->refusal && point->timing.seconds > 0;
}

static double get_amount(const TwSweepPoint *point) {
  return is_timed(point) ? tw_timing_get_duration(&point->timing).amount : 0;
}

static void describe_cell(TwSweepPage *self, const SweepCell *cell, bool is_best) {
  const TwSweepPoint *point = &cell->point;
  g_autofree char *time = tw_format_duration(tw_timing_get_duration(&point->timing));
  g_autofree char *text = g_strconcat(is_best ? "★ " : "", time, NULL);
  tw_label_show(cell->time, is_timed(point) ? text : point->refusal ? "—" : "·");
  gtk_widget_set_sensitive(cell->button, is_timed(point));
  tw_widget_set_class(cell->button, "best", is_best);
  tw_widget_set_class(cell->button, "waiting", !is_timed(point) && !point->refusal);
  g_autofree char *name = name_point(self, point);
  g_autofree char *detail = tw_describe_time(tw_timing_get_duration(&point->timing),
                                             point->timing.spread, point->timing.is_busy);
  g_autofree char *tooltip = g_strjoin("\n", name, is_timed(point) ? detail : point->refusal, NULL);
  tw_widget_set_tooltip(cell->button, tooltip);
}

/* The steps of colour are finest near the fastest, where the choice is made. */
static void scale_cell(const SweepCell *cell, double fastest, double slowest) {
  double time = get_amount(&cell->point);
  if (cell->bar) {
    gtk_widget_set_visible(cell->bar, time > 0);
    if (time > 0)
      gtk_widget_set_size_request(cell->bar, MAX((int)(BAR_WIDTH * time / slowest), 2), -1);
    return;
  }
  int level = -1;
  if (time > 0) {
    double heat = sqrt(log(time / fastest) / log(MAX(slowest / fastest, 1.2)));
    level = MIN((int)(heat * HEAT_LEVELS), HEAT_LEVELS - 1);
  }
  for (int i = 0; i < HEAT_LEVELS; i++) {
    g_autofree char *css_class = g_strdup_printf("heat%d", i);
    tw_widget_set_class(cell->button, css_class, i == level);
  }
}

/* Cells stay, and only change, so that one can be clicked while the others come. */
static void show_cells(TwSweepPage *self) {
  double fastest = INFINITY, slowest = 0;
  int best = -1;
  for (int i = 0; i < self->cell_count; i++) {
    double time = get_amount(&self->cells[i].point);
    if (time == 0)
      continue;
    best = time < fastest ? i : best;
    fastest = MIN(fastest, time);
    slowest = MAX(slowest, time);
  }
  for (int i = 0; i < self->cell_count; i++) {
    describe_cell(self, &self->cells[i], i == best);
    scale_cell(&self->cells[i], fastest, slowest);
  }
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

static void build_plot(TwSweepPage *self) {
  GtkGrid *grid = g_object_new(GTK_TYPE_GRID, "row-spacing", 2, "column-spacing", 2, NULL);
  gtk_widget_add_css_class(GTK_WIDGET(grid), "sweep");
  adw_bin_set_child(self->plot, GTK_WIDGET(grid));
  bool is_map = self->swept.count == 2;
  TwInts down = self->swept.at[0].values,
         across = is_map ? self->swept.at[1].values : (TwInts){.at = (int[]){0}, .count = 1};
  self->cell_count = down.count * across.count;
  self->cells = tw_new_array(self->arena, SweepCell, self->cell_count);
  add_heading(grid, self->swept.at[0].label, 0, 1, 1);
  if (is_map)
    add_heading(grid, self->swept.at[1].label, 1, 0, across.count);
  for (int i = 0; i < self->cell_count; i++) {
    int column = i % across.count, row = i / across.count;
    if (is_map && row == 0)
      add_value(grid, across.at[column], 1 + column, 1);
    if (column == 0)
      add_value(grid, down.at[row], 0, 2 + row);
    self->cells[i].point = (TwSweepPoint){.values = {down.at[row], across.at[column]}};
    build_cell(self, &self->cells[i]);
    gtk_grid_attach(grid, self->cells[i].button, 1 + column, 2 + row, 1, 1);
  }
}

static void show_trials(GtkWidget *widget, TwTuneTrials trials) {
  TwSweepPage *self = TW_SWEEP_PAGE(widget);
  if (trials.count == 0)
    build_plot(self);
  for (int i = 0; i < trials.count; i++) {
    TwSweepPoint *point = &self->cells[trials.at[i].point].point;
    point->timing = trials.at[i].timing;
    point->refusal = trials.at[i].refusal;
  }
  show_cells(self);
}

/* A point that was the fastest, and then failed its check, now has a refusal. */
static void show_sweep(GtkWidget *widget, void *result) {
  TwSweepPage *self = TW_SWEEP_PAGE(widget);
  const TwSweep *sweep = result;
  if (!sweep) {
    adw_bin_set_child(self->plot, NULL);
    return;
  }
  for (int i = 0; i < self->cell_count; i++)
    self->cells[i].point = sweep->points.at[i];
  show_cells(self);
}

static void *sweep(TwSetup *setup, void *factors, const TwTuneRequest *request,
                   GCancellable *cancellable, GError **error) {
  TwSweep *result = tw_sweep(setup->schedule, *(TwFactors *)factors, &setup->options, request,
                             cancellable, error);
  return result ? tw_arena_adopt(setup->arena, result, (GDestroyNotify)tw_sweep_free) : NULL;
}

static void start(TwSweepPage *self, TwSearchBar *bar) {
  static const TwSearchKind sweeping = {sweep, show_trials, show_sweep};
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
