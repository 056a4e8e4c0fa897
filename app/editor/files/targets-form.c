#include "app/editor/files/targets-form.h"

#include "app/editor/widgets/target-checks.h"
#include "codegen/emit/writer.h"
#include "core/document/versions.h"
#include "core/target/target-list.h"

struct _TwTargetsForm {
  TwPane pane;
  GtkFlowBox *targets;
  GtkLabel *versions;
  GtkLabel *problem;
  TwAnswerFunc answered;
  void *data;
};

TW_DEFINE_PANE(TwTargetsForm, tw_targets_form)

static const char accept_id[] = "export";

static bool describe_versions(TwArena *arena, const TwDocument *document, TwStrings targets,
                              TwStrings *lines, GError **error) {
  for (int i = 0; i < targets.count; i++) {
    TwStrings names;
    if (!tw_document_list_versions(arena, document, document->kernel, NULL, targets.at[i], &names,
                                   error))
      return false;
    for (int j = 0; j < names.count; j++) {
      TwHeading heading = tw_heading_read(arena, names.at[j]);
      heading.targets = (TwStrings){0};
      bool has_steps = !g_str_equal(heading.name, TW_NO_SCHEDULE);
      tw_append(
          arena, lines,
          tw_arena_printf(arena, "%-8s %s", j == 0 ? targets.at[i] : "",
                          has_steps ? tw_heading_format(arena, heading) : _("(no schedule)")));
    }
  }
  return true;
}

static void on_changed(TwTargetsForm *self) {
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autoptr(GError) error = NULL;
  TwStrings targets = tw_target_checks_read(arena, self->targets), lines = {0};
  bool is_sound =
      (targets.count > 0 ||
       tw_fail(&error, TW_ERROR_INPUT, NULL, _("Tick at least one target."))) &&
      tw_check_targets(tw_join(arena, targets, ","), targets, &error) &&
      describe_versions(arena, tw_model_get_latest(self->pane.model), targets, &lines, &error);
  tw_label_show(self->versions, is_sound ? tw_join(arena, lines, "\n") : NULL);
  tw_label_show(self->problem, is_sound ? NULL : error->message);
  tw_allow_choice(GTK_WIDGET(self), accept_id, is_sound);
}

static void on_answered(GtkWidget *owner, const char *answer, void *data) {
  TwTargetsForm *self = data;
  g_autoptr(TwArena) arena = tw_arena_new();
  self->answered(owner, tw_join(arena, tw_target_checks_read(arena, self->targets), ","),
                 self->data);
}

/* The built-in ones that have schedules, the present one, and one for any processor. */
static TwStrings suggest_targets(TwArena *arena, const TwDocument *document) {
  TwStrings listed = tw_document_list_schedules(arena, document, document->kernel), names = {0};
  for (int i = 0; i < listed.count; i++) {
    TwStrings own = tw_heading_read(arena, listed.at[i]).targets;
    for (int j = 0; j < own.count; j++)
      tw_append(arena, &names, own.at[j]);
  }
  tw_append(arena, &names, tw_document_get_target(document));
  tw_append(arena, &names, "generic");
  return tw_sort_targets(arena, names);
}

void tw_ask_for_targets(GtkWidget *owner, TwModel *model, const char *earlier,
                        TwAnswerFunc answered, void *data) {
  g_autoptr(TwArena) arena = tw_arena_new();
  const TwDocument *document = tw_model_get_latest(model);
  TwTargetsForm *self = g_object_ref_sink(g_object_new(tw_targets_form_get_type(), NULL));
  tw_attach_panes(self, model, NULL);
  self->answered = answered;
  self->data = data;
  const char *list = earlier ? earlier : tw_join(arena, suggest_targets(arena, document), ",");
  tw_target_checks_fill(self->targets, document,
                        tw_list_targets(arena, tw_model_get_host(model), list),
                        G_CALLBACK(on_changed), self);
  TwQuestion question = {.heading = _("Export for several targets"),
                         .body = _("One function runs the first of them that the processor has."),
                         .choices = {{accept_id, _("_Export…"), ADW_RESPONSE_SUGGESTED}},
                         .form = GTK_WIDGET(self)};
  tw_ask(owner, question, on_answered, self, g_object_unref);
  on_changed(self);
}

static void tw_targets_form_class_init(TwTargetsFormClass *class) {
  TW_SET_UP_PANE(class, "targets-form.ui", NULL, NULL);
  TW_BIND_CHILDREN(class, TwTargetsForm, targets, versions, problem);
}
