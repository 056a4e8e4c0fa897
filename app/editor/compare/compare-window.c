#include "app/editor/compare/compare-window.h"

#include "app/editor/canvas/canvas-view.h"
#include "app/editor/code/code-pane.h"
#include "app/editor/model/figures.h"
#include "app/editor/model/setup.h"
#include "app/editor/model/worker.h"
#include "app/editor/widgets/consent.h"
#include "app/editor/widgets/dialogs.h"
#include "app/editor/widgets/widgets.h"

enum { SIDES = 2, ROUNDS = 3 };
static const double round_seconds = 0.1;

typedef struct {
  TwModel *model; /* of a copy of the document, with this side's schedule chosen */
  GtkDropDown *names;
  GtkLabel *time;
  AdwBin *nest;
} Contender;

struct _TwCompareWindow {
  AdwWindow parent_instance;
  TwModel *model;
  TwJobs *jobs;
  TwWorker *worker;
  Contender sides[SIDES];
  GtkButton *time_button;
  GtkLabel *verdict;
};

G_DEFINE_FINAL_TYPE(TwCompareWindow, tw_compare_window, ADW_TYPE_WINDOW)

static char *make_key(const Contender *side) {
  const TwDocument *document = tw_model_get_document(side->model);
  TwListedSteps steps = tw_document_get_steps(document);
  return tw_document_make_key(document, steps, steps.count);
}

static const char *name_of(const Contender *side) {
  return gtk_string_object_get_string(gtk_drop_down_get_selected_item(side->names));
}

static void show_times(TwCompareWindow *self) {
  const TwMeasurement *times[SIDES];
  for (int i = 0; i < SIDES; i++) {
    g_autofree char *key = make_key(&self->sides[i]);
    times[i] = tw_document_find_measurement(tw_model_get_document(self->model), key);
    g_autofree char *time =
        times[i] ? tw_describe_time(times[i]->seconds, times[i]->spread, times[i]->is_busy) : NULL;
    g_autofree char *text = time ? g_strdup_printf("%s    %.1f GFLOP/s", time, times[i]->gflops)
                                 : g_strdup(_("Not timed yet"));
    tw_label_show(self->sides[i].time, text);
  }
  g_autofree char *verdict = NULL;
  if (times[0] && times[1] && times[0] != times[1]) {
    int faster = times[1]->seconds < times[0]->seconds;
    verdict = g_strdup_printf(_("%s is %.2f times as fast"), name_of(&self->sides[faster]),
                              times[1 - faster]->seconds / times[faster]->seconds);
  }
  tw_label_show(self->verdict, verdict);
  gtk_button_set_label(self->time_button,
                       tw_worker_is_busy(self->worker) ? _("Stop Timing") : _("Time Both"));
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
        (timing.is_busy == kept->is_busy ? timing.seconds < kept->seconds : kept->is_busy))
      *kept = timing;
  }
}

static void on_raced(void *owner, void *data, const GError *error) {
  TwCompareWindow *self = owner;
  for (int i = 0; !error && i < SIDES; i++) {
    g_autofree char *key = make_key(&self->sides[i]);
    tw_record_timing(self->model, key, &((Race *)data)->timings[i]);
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
  static const TwJobKind racing = {race, on_raced, race_free};
  TwCompareWindow *self = TW_COMPARE_WINDOW(widget);
  Race *job = g_new0(Race, 1);
  for (int i = 0; i < SIDES; i++)
    job->setups[i] = tw_setup_new(self->sides[i].model, NULL);
  tw_jobs_cancel(self->jobs);
  tw_worker_start(self->worker, &racing, job);
  show_times(self);
}

static void on_time_clicked(TwCompareWindow *self) {
  if (tw_worker_is_busy(self->worker)) {
    tw_worker_cancel(self->worker);
    show_times(self);
  } else {
    tw_ask_to_run(self->model, GTK_WIDGET(self), start_race);
  }
}

/* The first name in the list stands for no steps. */
static void load_side(TwCompareWindow *self, Contender *side) {
  const TwDocument *whole = tw_model_get_document(self->model);
  g_autoptr(TwDocument) document = gtk_drop_down_get_selected(side->names) == 0
                                       ? tw_document_with_steps(whole, (TwListedSteps){0})
                                       : tw_document_choose_schedule(whole, name_of(side));
  TwModel *model = side->model;
  tw_model_load(model, document, tw_model_get_replay(self->model), true);
  adw_bin_set_child(side->nest, tw_canvas_view_new_fixed(tw_model_get_schedule(model),
                                                         tw_model_get_sizes(model),
                                                         tw_model_get_target(model)));
}

static void on_name_chosen(TwCompareWindow *self, GParamSpec *property, GtkDropDown *names) {
  tw_worker_cancel(self->worker);
  load_side(self, &self->sides[names == self->sides[1].names]);
  show_times(self);
}

static GtkWidget *side_header_new(TwCompareWindow *self, Contender *side, TwStrings names,
                                  int chosen, const char *accessible_name) {
  GtkStringList *list = gtk_string_list_new(NULL);
  for (int i = 0; i < names.count; i++)
    gtk_string_list_append(list, names.at[i]);
  side->names = GTK_DROP_DOWN(gtk_drop_down_new(G_LIST_MODEL(list), NULL));
  g_object_set(side->names, "selected", chosen, "valign", GTK_ALIGN_CENTER, NULL);
  tw_widget_set_name(side->names, accessible_name);
  tw_listen(side->names, "notify::selected", on_name_chosen, self);
  side->time = g_object_new(GTK_TYPE_LABEL, "margin-start", 10, NULL);
  return tw_box_new(GTK_ORIENTATION_HORIZONTAL, "pane-header", side->names, side->time, NULL);
}

static GtkWidget *pair_new(void *left, void *right) {
  GtkWidget *box = tw_box_new(GTK_ORIENTATION_HORIZONTAL, "pair", left, right, NULL);
  gtk_box_set_homogeneous(GTK_BOX(box), true);
  return box;
}

static GtkWidget *headers_new(TwCompareWindow *self) {
  const TwDocument *document = tw_model_get_document(self->model);
  g_autoptr(TwArena) arena = tw_arena_new();
  TwStrings listed = tw_document_list_schedules(arena, document, document->kernel), names = {0};
  tw_append(arena, &names, _("(no schedule)"));
  int chosen = 0, other = 0;
  for (int i = 0; i < listed.count; i++) {
    *(g_str_equal(listed.at[i], document->schedule) ? &chosen : &other) = names.count;
    tw_append(arena, &names, listed.at[i]);
  }
  return pair_new(side_header_new(self, &self->sides[0], names, other, _("Left schedule")),
                  side_header_new(self, &self->sides[1], names, chosen, _("Right schedule")));
}

static GtkWidget *code_pair_new(TwCompareWindow *self, TwCodeKind kind) {
  return pair_new(tw_code_pane_new(self->sides[0].model, kind),
                  tw_code_pane_new(self->sides[1].model, kind));
}

void tw_show_compare_window(GtkWindow *parent, TwModel *model, TwJobs *jobs) {
  tw_model_catch_up(model);
  if (!tw_model_get_schedule(model))
    return;
  TwCompareWindow *self =
      g_object_new(TW_TYPE_COMPARE_WINDOW, "title", _("Compare Schedules"), "default-width",
                   gtk_widget_get_width(GTK_WIDGET(parent)) - 60, "default-height",
                   gtk_widget_get_height(GTK_WIDGET(parent)) - 60, NULL);
  self->model = g_object_ref(model);
  self->jobs = g_object_ref(jobs);
  GtkStack *pages = g_object_new(GTK_TYPE_STACK, "vexpand", true, NULL);
  gtk_stack_add_titled(pages, pair_new(self->sides[0].nest, self->sides[1].nest), NULL, _("Nests"));
  gtk_stack_add_titled(pages, code_pair_new(self, TW_CODE_LOOPS), NULL, _("Loop IR"));
  gtk_stack_add_titled(pages, code_pair_new(self, TW_CODE_C), NULL, "C");
  GtkWidget *body = tw_box_new(GTK_ORIENTATION_VERTICAL, NULL, headers_new(self),
                               gtk_separator_new(GTK_ORIENTATION_HORIZONTAL), pages, NULL);
  AdwHeaderBar *bar = tw_set_up_dialog(ADW_WINDOW(self), parent, pages, body);
  adw_header_bar_pack_start(bar, GTK_WIDGET(self->time_button));
  adw_header_bar_pack_start(bar, GTK_WIDGET(self->verdict));
  for (int i = 0; i < SIDES; i++) {
    tw_model_set_registry(self->sides[i].model, tw_model_get_registry(model));
    load_side(self, &self->sides[i]);
  }
  tw_listen(model, "measurements-changed", show_times, self);
  show_times(self);
  gtk_window_present(GTK_WINDOW(self));
}

static void tw_compare_window_finalize(GObject *object) {
  TwCompareWindow *self = TW_COMPARE_WINDOW(object);
  tw_worker_free(self->worker);
  for (int i = 0; i < SIDES; i++)
    g_object_unref(self->sides[i].model);
  g_object_unref(self->jobs);
  g_object_unref(self->model);
  G_OBJECT_CLASS(tw_compare_window_parent_class)->finalize(object);
}

static void tw_compare_window_class_init(TwCompareWindowClass *class) {
  G_OBJECT_CLASS(class)->finalize = tw_compare_window_finalize;
}

static void tw_compare_window_init(TwCompareWindow *self) {
  self->worker = tw_worker_new(self);
  for (int i = 0; i < SIDES; i++)
    self->sides[i] = (Contender){.model = tw_model_new(), .nest = ADW_BIN(adw_bin_new())};
  self->verdict = g_object_new(GTK_TYPE_LABEL, "margin-start", 8, NULL);
  self->time_button = GTK_BUTTON(gtk_button_new());
  gtk_widget_add_css_class(GTK_WIDGET(self->time_button), "suggested-action");
  tw_listen(self->time_button, "clicked", on_time_clicked, self);
}
