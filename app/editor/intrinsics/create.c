#include "app/editor/intrinsics/create.h"

#include "codegen/emit/new-intrinsic.h"

void tw_create_intrinsic(TwModel *model, const char *stage, const char *loop) {
  const TwDocument *document = tw_model_catch_up(model);
  if (tw_model_get_problem(model)) {
    tw_model_tell(model, _("Mend the error in the kernel text first."));
    return;
  }
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autoptr(GError) error = NULL;
  TwNewIntrinsic draft;
  if (!tw_draft_intrinsic(arena, tw_model_get_schedule(model), stage, loop, &draft, &error)) {
    tw_model_tell(model, error->message);
    return;
  }
  const char *text = g_strchomp(tw_arena_adopt(arena, g_strdup(document->source), g_free));
  g_autoptr(TwDocument) extended =
      tw_document_with_source(document, tw_arena_printf(arena, "%s\n\n%s", text, draft.source));
  if (extended->source_error) {
    tw_model_tell(model, extended->source_error->message);
    return;
  }
  int viewed = tw_model_count_viewed(model);
  tw_model_edit(model, tw_document_splice_steps(extended, viewed, 0, draft.step),
                _("New intrinsic"));
  tw_model_view_listed(model, viewed + 1);
  tw_model_tell(model,
                tw_arena_printf(arena, _("%s is at the end of the kernel text, for you to edit."),
                                draft.name));
}
