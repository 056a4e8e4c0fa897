#include "app/editor/code/pass-row.h"

#include "app/editor/model/setup.h"
#include "app/editor/widgets/dialogs.h"
#include "app/editor/widgets/widgets.h"
#include "codegen/runner/bench.h"

/* What an edit needs. It outlives its row while a dialog is open. */
typedef struct {
  TwSetup *setup; /* its arena holds the rest */
  TwModel *model;
  const TwStep *bare; /* a step for the pass, with no options */
  const TwStep *step; /* that added or switched it; otherwise the bare one, whose number is 0 */
  const char *help;
  bool is_standard;
} Subject;

static char *describe_options(const TwPass *pass) {
  g_autoptr(GString) help = g_string_new(pass->summary ? _(pass->summary) : NULL);
  g_string_append(help, help->len ? "\n\n" : "");
  if (pass->usage && !g_str_equal(pass->usage, "*"))
    g_string_append_printf(help, _("Its options: %s"), pass->usage);
  else
    g_string_append(help, _("Write each option as NAME=VALUE."));
  if (!pass->is_pinned)
    g_string_append_printf(help, "\n%s", _("before=PASS or after=PASS moves it."));
  return g_strdup(help->str);
}

static Subject *subject_new(TwModel *model, const TwSchedule *schedule, const TwPassRun *run) {
  Subject *subject = tw_job_new(Subject, model, schedule);
  TwArena *arena = subject->setup->arena;
  subject->model = tw_arena_adopt(arena, g_object_ref(model), g_object_unref);
  subject->bare = tw_step(arena, TW_STEP_PASS, run->pass.name);
  subject->step = run->step > 0 ? tw_schedule_get_step(schedule, run->step - 1) : subject->bare;
  subject->help = tw_arena_adopt(arena, describe_options(&run->pass), g_free);
  subject->is_standard = run->is_standard;
  return subject;
}

/* Puts `step` in the place of the pass's own, or deletes that if it is NULL. */
static void write_step(Subject *subject, const TwStep *step) {
  g_autoptr(TwArena) kept = tw_arena_ref(subject->setup->arena);
  tw_model_catch_up(subject->model);
  /* Steps have other numbers in another schedule, and the list is about to be made again. */
  if (subject->setup->schedule != tw_model_get_schedule(subject->model))
    return;
  g_autofree char *line = step ? tw_step_format(step) : NULL;
  if (subject->step->number > 0)
    tw_model_replace_step(subject->model, subject->step->number, line, NULL);
  else
    tw_model_add_steps(subject->model, line, NULL);
}

static const TwStep *switch_step(const Subject *subject, const TwStep *step, bool is_on) {
  return tw_step_with_option(subject->setup->arena, step, "enabled", is_on ? NULL : "false");
}

static void on_toggled(GtkCheckButton *check, Subject *subject) {
  bool is_on = gtk_check_button_get_active(check);
  if (subject->is_standard && is_on && subject->step->number > 0)
    write_step(subject, NULL);
  else
    write_step(subject,
               switch_step(subject, subject->is_standard ? subject->bare : subject->step, is_on));
}

static void on_options_given(GtkWidget *owner, const char *options, void *data) {
  Subject *subject = data;
  g_autofree char *text = g_strjoin(" ", subject->bare->words.at[0].text, options, NULL);
  g_autoptr(GError) error = NULL;
  const TwStep *step = tw_step_parse_pass(subject->setup->arena, text, &error);
  if (step)
    write_step(subject, step);
  else
    g_signal_emit_by_name(subject->model, "refused", error);
}

static void ask_for_options(GtkWidget *owner, Subject *subject, const TwStep *step) {
  g_autofree char *options = tw_step_format_options(step);
  g_autofree char *heading = g_strdup_printf(_("Options of %s"), step->words.at[0].text);
  TwDialogChoice choice = {"apply", subject->step->number > 0 ? _("_Apply") : _("_Add"),
                           ADW_RESPONSE_SUGGESTED};
  tw_ask(GTK_WIDGET(gtk_widget_get_root(owner)),
         (TwQuestion){heading, subject->help, {choice}, .editable = options}, on_options_given,
         tw_job_ref(subject), tw_job_unref);
}

static void on_configure(GtkWidget *button, Subject *subject) {
  ask_for_options(button, subject, subject->step);
}

static void on_remove(GtkWidget *button, Subject *subject) {
  write_step(subject, NULL);
}

void tw_pass_add(TwModel *model, GtkWidget *owner, const TwPass *pass) {
  Subject *subject = subject_new(model, tw_model_get_schedule(model), &(TwPassRun){.pass = *pass});
  TwArena *arena = subject->setup->arena;
  TwBindings sizes = subject->setup->sizes;
  const TwStep *step = subject->bare;
  for (int i = 0; g_str_equal(pass->name, "specialize") && i < sizes.count; i++)
    step = tw_step_with_option(arena, step, sizes.at[i].var->name,
                               tw_arena_printf(arena, "%lld", (long long)sizes.at[i].value));
  if (pass->usage)
    ask_for_options(owner, subject, step);
  else
    write_step(subject, step);
  tw_job_unref(subject);
}

static GtkWidget *add_label(GtkBox *box, const char *text, const char *css_class,
                            const char *tooltip) {
  GtkWidget *label = g_object_new(GTK_TYPE_LABEL, "label", text, "xalign", 0.0, NULL);
  gtk_widget_add_css_class(label, css_class);
  tw_widget_set_tooltip(label, tooltip);
  gtk_box_append(box, label);
  return label;
}

static void add_button(GtkBox *box, const char *icon, char *name, GCallback clicked,
                       Subject *subject) {
  GtkWidget *button = tw_icon_button_new(icon, name);
  g_signal_connect(button, "clicked", clicked, subject);
  gtk_box_append(box, button);
  g_free(name);
}

static void add_switch(GtkBox *box, const TwPassRun *run, Subject *subject) {
  bool is_off = run->is_off || run->except.count > 0 || run->state == TW_PASS_ABOVE_LEVEL;
  GtkWidget *check = g_object_new(GTK_TYPE_CHECK_BUTTON, "active", !is_off, "sensitive",
                                  !run->pass.is_essential, NULL);
  g_autofree char *name = g_strdup_printf(_("run %s"), run->pass.name);
  tw_widget_set_name(check, name);
  tw_widget_set_tooltip(check, run->pass.is_essential
                                   ? _("The C would not be right without this pass")
                                   : _("Switch this pass on or off"));
  g_signal_connect(check, "toggled", G_CALLBACK(on_toggled), subject);
  gtk_box_append(box, check);
}

static char *describe_outcome(const TwPassRun *run) {
  switch (run->state) {
  case TW_PASS_RAN: return tw_format_seconds(run->seconds);
  case TW_PASS_ABOVE_LEVEL: return g_strdup_printf(_("level %d"), run->pass.opt_level);
  case TW_PASS_DISABLED: return g_strdup(_("off"));
  case TW_PASS_MISSING: return g_strdup(_("not loaded"));
  case TW_PASS_FAILED: return g_strdup(_("failed"));
  case TW_PASS_PENDING: break;
  }
  return g_strdup(_("not reached"));
}

static void fill_row(GtkBox *box, const TwPassRun *run, Subject *subject) {
  add_switch(box, run, subject);
  g_autofree char *options =
      run->is_standard || !run->step
          ? NULL
          : tw_step_format_options(switch_step(subject, subject->step, true));
  g_autofree char *title = g_strjoin(" ", run->pass.name, options, NULL);
  GtkWidget *name = add_label(box, title, "code", run->pass.summary ? _(run->pass.summary) : NULL);
  g_object_set(name, "hexpand", true, "ellipsize", PANGO_ELLIPSIZE_END, NULL);
  bool is_broken = run->state == TW_PASS_MISSING || run->state == TW_PASS_FAILED;
  tw_widget_set_class(name, "dim-label", !run->has_changed && !is_broken);
  if (options) {
    add_button(box, "document-edit-symbolic", g_strdup_printf(_("Configure %s"), run->pass.name),
               G_CALLBACK(on_configure), subject);
    add_button(box, "user-trash-symbolic", g_strdup_printf(_("Remove %s"), run->pass.name),
               G_CALLBACK(on_remove), subject);
  } else if (run->state == TW_PASS_RAN && !run->has_changed) {
    gtk_widget_add_css_class(add_label(box, _("no change"), "dim-label", NULL), "caption");
  }
  g_autofree char *outcome = describe_outcome(run);
  GtkWidget *time = add_label(box, outcome, is_broken ? "error" : "dim-label", NULL);
  g_object_set(time, "xalign", 1.0, "width-chars", 8, NULL);
  gtk_widget_add_css_class(time, "numeric");
  gtk_widget_add_css_class(time, "caption");
}

GtkWidget *tw_pass_row_new(TwModel *model, const TwSchedule *schedule, const TwTrace *trace,
                           int index) {
  GtkBox *box = g_object_new(GTK_TYPE_BOX, "spacing", 6, NULL);
  GtkWidget *row = g_object_new(GTK_TYPE_LIST_BOX_ROW, "child", box, NULL);
  if (index < 0) {
    gtk_widget_set_margin_start(add_label(box, _("Before any pass"), "dim-label", NULL), 4);
    tw_widget_set_name(row, _("Before any pass"));
    return row;
  }
  const TwPassRun *run = &trace->runs.at[index];
  Subject *subject = subject_new(model, schedule, run);
  g_object_set_data_full(G_OBJECT(row), "subject", subject, tw_job_unref);
  fill_row(box, run, subject);
  g_autofree char *name = g_strdup_printf(_("pass %s"), run->pass.name);
  tw_widget_set_name(row, name);
  return row;
}
