#include "app/editor/compare/compare-pane.h"

#include "app/editor/canvas/canvas-view.h"
#include "app/editor/code/code-pane.h"
#include "app/editor/model/figures.h"
#include "app/editor/model/setup.h"
#include "app/editor/widgets/consent.h"
#include "app/editor/widgets/dialogs.h"
#include "app/editor/widgets/find-bar.h"
#include "core/document/versions.h"
#include "core/language/conditions.h"

enum { SIDES = 2, ROUNDS = 3 };
static const double round_seconds = 0.1;

typedef struct {
  TwModel *model; /* of a copy of the document, with this side's schedule chosen */
  GtkDropDown *names;
  GtkLabel *time;
  AdwBin *nest;
} Contender;

struct _TwComparePane {
  TwPane pane;
  Contender sides[SIDES];
  GtkWidget *headers;
  GtkWidget *pages;
  GtkButton *time_button;
  GtkLabel *verdict;
};

TW_DEFINE_PANE(TwComparePane, tw_compare_pane)

static char *make_key(const Contender *side) {
  const TwDocument *document = tw_model_get_document(side->model);
  TwListedSteps steps = tw_document_get_steps(document);
  return tw_document_make_key(document, steps, steps.count);
}

static const char *name_of(const Contender *side) {
  return gtk_string_object_get_string(gtk_drop_down_get_selected_item(side->names));
}

static bool have_same_sizes(const TwComparePane *self) {
  TwBindings a = tw_model_get_sizes(self->sides[0].model);
  TwBindings b = tw_model_get_sizes(self->sides[1].model);
  for (int i = 0; i < MIN(a.count, b.count); i++)
    if (a.at[i].value != b.at[i].value)
      return false;
  return true;
}

static char *describe_side(const TwMeasurement *measured) {
  if (!measured)
    return g_strdup(_("Not timed yet"));
  g_autofree char *time =
      tw_describe_time(tw_measurement_get_duration(measured), measured->spread, measured->is_busy);
  return measured->has_ticks ? g_steal_pointer(&time)
                             : g_strdup_printf("%s    %.1f GFLOP/s", time, measured->gflops);
}

static char *judge(TwComparePane *self, const TwMeasurement *const *times) {
  double gain = tw_duration_find_gain(tw_measurement_get_duration(times[0]),
                                      tw_measurement_get_duration(times[1]));
  if (gain == 0 || tw_leaves_work_uncounted(self->pane.model, times[0]) ||
      tw_leaves_work_uncounted(self->pane.model, times[1]))
    return g_strdup(_("The clock does not count the processor’s work, so they do not compare"));
  return g_strdup_printf(_("%s is %.2f times as fast"), name_of(&self->sides[gain > 1]),
                         gain > 1 ? gain : 1 / gain);
}

static void show_times(TwComparePane *self) {
  const TwMeasurement *times[SIDES];
  for (int i = 0; i < SIDES; i++) {
    g_autofree char *key = make_key(&self->sides[i]);
    times[i] = tw_document_find_measurement(tw_model_get_document(self->pane.model), key);
    g_autofree char *text = describe_side(times[i]);
    tw_label_show(self->sides[i].time, text);
  }
  g_autofree char *verdict = NULL;
  if (!have_same_sizes(self)) {
    verdict = g_strdup(_("Their conditions give them different sizes"));
  } else if (times[0] && times[1] && times[0] != times[1]) {
    verdict = judge(self, times);
  }
  tw_label_show(self->verdict, verdict);
  gtk_button_set_label(self->time_button,
                       tw_worker_is_busy(self->pane.worker) ? _("Stop Timing") : _("Time Both"));
}

typedef struct {
  TwSetup *setups[SIDES];
  TwTiming timings[SIDES];
} Race;

/* They take turns, so that a busy moment does not fall on one alone. */
static void race(void *data, GCancellable *cancellable, GError **error) {
  Race *job = data;
  for (int turn = 0; turn < ROUNDS * SIDES; turn++) {
    TwSetup *setup = job->setups[turn % SIDES];
    TwBenchRequest request = {setup->sizes, round_seconds};
    TwTiming timing;
    if (!tw_bench(setup->schedule, &setup->options, &request, cancellable, &timing, error))
      return;
    TwTiming *kept = &job->timings[turn % SIDES];
    if (turn < SIDES ||
        (timing.is_busy == kept->is_busy ? tw_timing_get_cost(&timing) < tw_timing_get_cost(kept)
                                         : kept->is_busy))
      *kept = timing;
  }
}

static void on_raced(void *owner, void *data, const GError *error) {
  TwComparePane *self = owner;
  for (int i = 0; !error && i < SIDES; i++) {
    g_autofree char *key = make_key(&self->sides[i]);
    tw_record_timing(self->pane.model, key, &((Race *)data)->timings[i]);
  }
  show_times(self);
  if (error)
    tw_show_error(GTK_WIDGET(self), _("Could not time"), error);
}

static void race_free(void *data) {
  for (int i = 0; i < SIDES; i++)
    tw_setup_free(((Race *)data)->setups[i]);
  g_free(data);
}

static void start_race(GtkWidget *widget) {
  static const TwJobKind racing = {race, on_raced, .free = race_free};
  TwComparePane *self = TW_COMPARE_PANE(widget);
  Race *job = g_new0(Race, 1);
  for (int i = 0; i < SIDES; i++)
    job->setups[i] = tw_setup_new(self->sides[i].model, NULL);
  tw_jobs_cancel(self->pane.jobs);
  tw_worker_start(self->pane.worker, &racing, job);
  show_times(self);
}

static void on_time_clicked(TwComparePane *self) {
  if (tw_worker_is_busy(self->pane.worker)) {
    tw_worker_cancel(self->pane.worker);
    show_times(self);
  } else {
    tw_ask_to_run(self->pane.model, GTK_WIDGET(self), start_race);
  }
}

/* The first name in the list stands for no steps. */
static const char *find_schedule(const Contender *side) {
  return gtk_drop_down_get_selected(side->names) == 0 ? TW_NO_SCHEDULE : name_of(side);
}

/* The sizes of a schedule that has a condition; or none, if it has none. Fails if it is invalid. */
static bool find_sizes(TwArena *arena, const TwDocument *document, const char *name,
                       TwBindings *sizes) {
  const TwKernel *kernel = tw_document_get_kernel(document);
  g_autoptr(TwProgram) program =
      tw_program_restrict(document->program, tw_heading_read(arena, name), &kernel, NULL);
  if (program && kernel->condition)
    *sizes = tw_document_get_sizes(arena, document, kernel);
  return program != NULL;
}

/* Times compare only at the same sizes, so a condition of either side decides those of both. */
static TwDocument *make_document(const TwComparePane *self, const Contender *side) {
  g_autoptr(TwArena) arena = tw_arena_new();
  TwDocument *document =
      tw_document_choose_schedule(tw_model_get_document(self->pane.model), find_schedule(side));
  for (int i = 0; i < SIDES; i++) {
    TwBindings sizes = {0};
    find_sizes(arena, document, find_schedule(&self->sides[i]), &sizes);
    for (int j = 0; j < sizes.count; j++) {
      g_autoptr(TwDocument) old = document;
      document = tw_document_with_size(old, sizes.at[j].var->name, sizes.at[j].value);
    }
  }
  return document;
}

static void load_side(TwComparePane *self, Contender *side) {
  g_autoptr(TwDocument) document = make_document(self, side);
  TwModel *model = side->model;
  tw_model_load(model, document, tw_model_get_replay(self->pane.model), true);
  adw_bin_set_child(side->nest, tw_canvas_view_new_fixed(tw_model_get_schedule(model),
                                                         tw_model_get_sizes(model),
                                                         tw_model_get_machine(model)));
}

static void on_name_chosen(TwComparePane *self) {
  tw_worker_cancel(self->pane.worker);
  for (int i = 0; i < SIDES; i++)
    load_side(self, &self->sides[i]);
  show_times(self);
}

/* `pick` gives this side's half of a pair. */
static void set_up_side(TwComparePane *self, Contender *side, GtkWidget *(*pick)(GtkWidget *),
                        GtkStringList *names, int chosen) {
  *side =
      (Contender){tw_model_new(), GTK_DROP_DOWN(gtk_widget_get_first_child(pick(self->headers))),
                  GTK_LABEL(gtk_widget_get_last_child(pick(self->headers))),
                  ADW_BIN(pick(gtk_widget_get_first_child(self->pages)))};
  for (GtkWidget *pair = gtk_widget_get_first_child(self->pages); pair;
       pair = gtk_widget_get_next_sibling(pair))
    tw_attach_panes(pick(pair), side->model, NULL);
  g_object_set(side->names, "model", names, "selected", chosen, NULL);
  tw_listen(side->names, "notify::selected", on_name_chosen, self);
  tw_model_set_registry(side->model, tw_model_get_registry(self->pane.model));
}

void tw_show_comparison(GtkWindow *parent, TwModel *model, TwJobs *jobs) {
  tw_model_catch_up(model);
  if (!tw_model_get_schedule(model))
    return;
  TwComparePane *self = g_object_new(tw_compare_pane_get_type(), NULL);
  tw_attach_panes(self, model, jobs);
  tw_show_dialog(parent, _("Compare Schedules"), gtk_widget_get_width(GTK_WIDGET(parent)) - 60,
                 gtk_widget_get_height(GTK_WIDGET(parent)) - 60, self);
}

static void attach(TwComparePane *self) {
  const TwDocument *document = tw_model_get_document(self->pane.model);
  g_autoptr(TwArena) arena = tw_arena_new();
  TwStrings listed = tw_document_list_schedules(arena, document, document->kernel);
  g_autoptr(GtkStringList) names = gtk_string_list_new((const char *[]){_("(no schedule)"), NULL});
  int chosen = 0, other = 0;
  for (int i = 0; i < listed.count; i++) {
    if (!find_sizes(arena, document, listed.at[i], &(TwBindings){0}))
      continue;
    TwHeading heading = tw_heading_read(arena, listed.at[i]);
    int position = (int)g_list_model_get_n_items(G_LIST_MODEL(names));
    if (g_str_equal(listed.at[i], document->schedule))
      chosen = position;
    else if (!heading.condition && tw_heading_suits(heading, tw_document_get_target(document)))
      other = position;
    gtk_string_list_append(names, listed.at[i]);
  }
  set_up_side(self, &self->sides[0], gtk_widget_get_first_child, names, other);
  set_up_side(self, &self->sides[1], gtk_widget_get_last_child, names, chosen);
  tw_listen(self->pane.model, "measurements-changed", show_times, self);
  on_name_chosen(self);
}

static void clear(TwComparePane *self) {
  for (int i = 0; i < SIDES; i++)
    g_clear_object(&self->sides[i].model);
}

static gboolean find(GtkWidget *widget, GVariant *arguments, void *data) {
  return tw_start_finding(widget);
}

static void tw_compare_pane_class_init(TwComparePaneClass *class) {
  g_type_ensure(tw_code_pane_get_type());
  TW_SET_UP_PANE(class, "compare-pane.ui", attach, clear);
  TW_BIND_CHILDREN(class, TwComparePane, time_button, verdict, headers, pages);
  TW_BIND_CALLBACKS(class, on_time_clicked);
  gtk_widget_class_add_binding(GTK_WIDGET_CLASS(class), GDK_KEY_f, GDK_CONTROL_MASK, find, NULL);
}
