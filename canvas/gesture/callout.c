#include "canvas/gesture/callout.h"

#include <math.h>

enum { CALLOUT_PADDING = 10 };

typedef struct {
  TwTypesetter *typesetter;
  TwScene *scene;
  TwItem *card;
  double width;
} Callout;

static void add_paragraph(Callout *callout, const char *words, TwFont font, TwColor ink) {
  TwText text = {tw_arena_strdup(callout->scene->arena, words), font,
                 callout->width - 2 * CALLOUT_PADDING, true};
  TwSize size = tw_text_measure(callout->typesetter, text);
  TwRect *box = &callout->card->box;
  tw_scene_add(callout->scene, callout->card,
               (TwItem){.box = {CALLOUT_PADDING, box->height, size.width, size.height},
                        .look.ink = ink,
                        .text = text});
  box->width = MAX(box->width, size.width + 2 * CALLOUT_PADDING);
  box->height += ceil(size.height) + 3;
}

static void explain_refusal(Callout *callout, const TwTheme *theme, const GError *refusal) {
  TwArena *arena = callout->scene->arena;
  g_autofree char *reason = g_strndup(refusal->message, strcspn(refusal->message, "\n"));
  callout->card->look.stroke = theme->error;
  callout->card->name = tw_arena_printf(arena, _("refused %s"), reason);
  add_paragraph(callout, reason, TW_FONT_SMALL, theme->error);
  if (tw_error_count_fixes(refusal) == 0)
    return;
  callout->card->tip = tw_arena_printf(arena, _("Drop it to be offered this instead: %s"),
                                       tw_error_get_fix(refusal, 0)->label);
  add_paragraph(callout, callout->card->tip, TW_FONT_SMALL, theme->text);
}

static void explain_move(Callout *callout, const TwTheme *theme, const TwDropTarget *target) {
  TwArena *arena = callout->scene->arena;
  const TwMove *move = &target->move;
  const TwTryout *tryout = tw_drop_target_is_explained(target) ? target->tryout : NULL;
  const char *steps = tryout ? tryout->text : NULL;
  if (!tryout && move->act == TW_ACT_OFFER)
    steps = tw_steps_format(
        arena, TW_STEPS(tw_step(arena, TW_STEP_TENSORIZE, tw_item_get_place(move->item), "…")));
  if (steps && *steps)
    add_paragraph(callout, steps, TW_FONT_CHIP, theme->text);
  if (tryout && tryout->refusal) {
    explain_refusal(callout, theme, tryout->refusal);
    return;
  }
  const char *note = move->note ? move->note
                     : move->act == TW_ACT_OFFER
                         ? _("Let go to see the intrinsics that fit these loops.")
                     : tryout ? _(move->kind->help)
                              : _("Trying…");
  add_paragraph(callout, note, TW_FONT_SMALL, theme->muted);
  callout->card->name = steps ? tw_arena_printf(arena, _("preview %s"), steps) : NULL;
  callout->card->tip = tw_arena_strdup(arena, note);
  if (tryout && tryout->casualty)
    add_paragraph(callout,
                  tw_arena_printf(arena, _("“%s” would no longer apply."), tryout->casualty),
                  TW_FONT_SMALL, theme->warning);
}

TwScene *tw_layout_callout(TwTypesetter *typesetter, const TwTheme *theme, const TwDrag *drag,
                           double width) {
  Callout callout = {.typesetter = typesetter, .scene = tw_scene_new(), .width = width};
  if (!drag->hovered && drag->targets.count > 0)
    return callout.scene;
  TwLook look =
      tw_look_bordered(theme->surface, tw_color_mix(theme->line, theme->muted, 0.5), 1, 8);
  callout.card =
      tw_scene_add(callout.scene, NULL, (TwItem){.box.height = CALLOUT_PADDING - 3, .look = look});
  if (drag->hovered)
    explain_move(&callout, theme, drag->hovered);
  else
    add_paragraph(&callout, _("There is nowhere for this to go in these loops."), TW_FONT_SMALL,
                  theme->muted);
  callout.card->box.height += CALLOUT_PADDING - 6;
  callout.scene->size = (TwSize){callout.card->box.width, callout.card->box.height};
  return callout.scene;
}
