#include "app/editor/widgets/consent.h"

#include "app/editor/widgets/dialogs.h"
#include "core/document/consent.h"

typedef struct {
  TwModel *model;
  TwDocument *document; /* the one that the question was about */
  void (*run)(GtkWidget *owner);
} ConsentQuestion;

static void request_free(void *data) {
  ConsentQuestion *request = data;
  g_object_unref(request->model);
  tw_document_unref(request->document);
  g_free(request);
}

static void on_agreed(GtkWidget *owner, const char *answer, void *data) {
  ConsentQuestion *request = data;
  g_autoptr(GError) error = NULL;
  if (tw_consent_give(request->document, &error))
    tw_ask_to_run(request->model, owner, request->run);
  else
    tw_show_error(owner, _("Could not remember the answer"), error);
}

void tw_ask_to_run(TwModel *model, GtkWidget *owner, void (*run)(GtkWidget *owner)) {
  tw_model_catch_up(model);
  if (!tw_model_get_schedule(model) || tw_model_get_problem(model))
    return;
  g_auto(GStrv) pending = tw_model_list_unconsented(model);
  if (!pending[0]) {
    run(owner);
    return;
  }
  ConsentQuestion *request = g_new(ConsentQuestion, 1);
  *request =
      (ConsentQuestion){g_object_ref(model), tw_document_ref(tw_model_get_document(model)), run};
  g_autofree char *list = g_strjoinv("\n", pending);
  TwQuestion question = {
      .heading = _("Run code that came with this document?"),
      .body = _("It can do anything that you can do on this computer. Run it only if you trust "
                "where the document came from."),
      .detail = list,
      .choices = {{"run", _("_Trust and Run"), ADW_RESPONSE_DESTRUCTIVE}},
  };
  tw_ask(owner, question, on_agreed, request, request_free);
}
