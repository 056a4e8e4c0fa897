#include "canvas/gesture/callout.h"

#include "canvas/gesture/conflict-picture.h"
#include "canvas/gesture/tips.h"
#include "codegen/runner/bench.h"

#include <math.h>

enum { CALLOUT_PADDING = 10, MAX_LINES = 6 };
static const double LEAST_CHANGE = 1.05; /* two timings of one kernel differ by less */

typedef struct {
  TwTypesetter *typesetter;
  const TwTheme *theme;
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

/* What a screen reader says after the steps. */
static void describe(Callout *callout, const char *words) {
  const char *before = callout->card->tip;
  callout->card->tip = tw_arena_printf(callout->scene->arena, "%s%s%s", before ? before : "",
                                       before ? "\n" : "", words);
}

static void say(Callout *callout, const char *words, TwFont font, TwColor ink) {
  add_paragraph(callout, words, font, ink);
  describe(callout, words);
}

static void add_steps(Callout *callout, const char *steps, TwColor ink) {
  g_auto(GStrv) lines = g_strsplit(steps, "\n", -1);
  int count = (int)g_strv_length(lines), shown = count > MAX_LINES ? MAX_LINES - 1 : count;
  for (int i = 0; i < shown; i++) {
    add_paragraph(callout, lines[i], TW_FONT_CHIP, ink);
    callout->card->box.height -= i + 1 < count ? 3 : 0;
  }
  if (shown == count)
    return;
  g_autofree char *rest = g_strdup_printf(
      g_dngettext(GETTEXT_PACKAGE, "and %d more step", "and %d more steps", count - shown),
      count - shown);
  add_paragraph(callout, rest, TW_FONT_SMALL, ink);
}

static void add_times(Callout *callout, TwDropTimes times) {
  const TwTheme *theme = callout->theme;
  TwArena *arena = callout->scene->arena;
  const char *before = tw_arena_adopt(
      arena, tw_format_duration((TwDuration){times.before, times.is_in_ticks}), g_free);
  if (times.is_measuring)
    say(callout,
        times.before > 0 ? tw_arena_printf(arena, _("%s → measuring…"), before) : _("Measuring…"),
        TW_FONT_LABEL, theme->muted);
  if (times.after <= 0)
    return;
  g_autofree char *after = tw_format_duration((TwDuration){times.after, times.is_in_ticks});
  if (times.before <= 0) {
    say(callout, after, TW_FONT_LABEL, theme->text);
    return;
  }
  double gain = times.before / times.after;
  bool is_faster = gain >= LEAST_CHANGE, is_slower = 1 / gain >= LEAST_CHANGE;
  const char *verdict = is_faster   ? tw_arena_printf(arena, _("%.1f× faster"), gain)
                        : is_slower ? tw_arena_printf(arena, _("%.1f× slower"), 1 / gain)
                                    : _("about the same");
  say(callout, tw_arena_printf(arena, "%s → %s · %s", before, after, verdict), TW_FONT_LABEL,
      is_faster   ? theme->good
      : is_slower ? theme->error
                  : theme->text);
  if (times.is_busy)
    say(callout, _("The machine was busy, so these times are rough."), TW_FONT_SMALL,
        theme->warning);
}

static void add_conflict(Callout *callout, const TwConflict *conflict) {
  TwRect *box = &callout->card->box;
  TwRect room = {CALLOUT_PADDING, box->height + 3, callout->width - 2 * CALLOUT_PADDING, 0};
  TwSize size = tw_layout_conflict(callout->typesetter, callout->theme, callout->scene,
                                   callout->card, conflict, room);
  box->width = MAX(box->width, size.width + 2 * CALLOUT_PADDING);
  box->height += size.height > 0 ? size.height + 6 : 0;
}

static void explain_refusal(Callout *callout, const TwTryout *tryout) {
  const TwTheme *theme = callout->theme;
  const GError *refusal = tryout->refusal;
  TwArena *arena = callout->scene->arena;
  g_autofree char *reason = g_strndup(refusal->message, strcspn(refusal->message, "\n"));
  callout->card->look.stroke = theme->error;
  callout->card->name = tw_arena_printf(arena, _("refused %s"), reason);
  if (tryout->title)
    add_paragraph(callout, tryout->title, TW_FONT_LABEL, theme->text);
  else if (tryout->text)
    add_steps(callout, tryout->text, theme->text);
  const TwConflict *conflict = tw_error_get_detail(refusal, TW_DETAIL_CONFLICT);
  if (conflict)
    add_conflict(callout, conflict);
  add_paragraph(callout, reason, TW_FONT_SMALL, theme->error);
  if (tw_error_count_fixes(refusal) > 0)
    say(callout,
        tw_arena_printf(arena, _("Drop it to be offered this instead: %s"),
                        tw_error_get_fix(refusal, 0)->label),
        TW_FONT_SMALL, theme->text);
}

static void explain_edit(Callout *callout, const TwMove *move, const TwTryout *tryout) {
  const TwTheme *theme = callout->theme;
  TwArena *arena = callout->scene->arena;
  callout->card->name = tw_arena_printf(arena, _("preview %s"), tryout->text);
  if (tryout->title)
    say(callout, tryout->title, TW_FONT_LABEL, theme->text);
  say(callout,
      tryout->summary ? tryout->summary
      : move->note    ? move->note
                      : _(move->kind->help),
      TW_FONT_SMALL, theme->text);
  add_steps(callout, tryout->text, theme->muted);
  if (tryout->casualty)
    say(callout, tw_arena_printf(arena, _("“%s” would no longer apply."), tryout->casualty),
        TW_FONT_SMALL, theme->warning);
}

static void explain_offer(Callout *callout, const TwMove *move) {
  TwArena *arena = callout->scene->arena;
  TwPlace loop = tw_loop(move->item->stage, move->item->loop ? move->item->loop : "…");
  const char *step = tw_steps_format(arena, TW_STEPS(tw_step(arena, TW_STEP_TENSORIZE, loop, "…")));
  callout->card->name = tw_arena_printf(arena, _("preview %s"), step);
  say(callout, _("Let go to see the intrinsics that fit these loops."), TW_FONT_SMALL,
      callout->theme->text);
  add_steps(callout, step, callout->theme->muted);
}

static void explain_target(Callout *callout, const TwDropTarget *target, TwDropTimes times) {
  if (target->move.act == TW_ACT_OFFER) {
    explain_offer(callout, &target->move);
  } else if (!tw_drop_target_is_explained(target)) {
    say(callout, target->move.note ? target->move.note : _("Trying…"), TW_FONT_SMALL,
        callout->theme->muted);
  } else if (target->tryout->refusal) {
    explain_refusal(callout, target->tryout);
  } else {
    add_times(callout, times);
    explain_edit(callout, &target->move, target->tryout);
  }
}

/* It is dark in both styles, to stand out from the rows that it covers. */
TwScene *tw_layout_callout(TwTypesetter *typesetter, const TwDrag *drag, TwDropTimes times,
                           double width) {
  const TwTheme *theme = tw_theme_get(true);
  Callout callout = {typesetter, theme, tw_scene_new(), .width = width};
  if (!drag->hovered && drag->targets.count > 0)
    return callout.scene;
  TwLook look = tw_look_bordered(tw_color_mix(theme->background, theme->text, 0.09),
                                 tw_color_mix(theme->line, theme->muted, 0.5), 1, 8);
  callout.card =
      tw_scene_add(callout.scene, NULL, (TwItem){.box.height = CALLOUT_PADDING - 3, .look = look});
  if (drag->hovered)
    explain_target(&callout, drag->hovered, times);
  else
    say(&callout,
        tw_drag_may_open_stages(drag) && tw_count_stage_rows(drag->list.scene, true) > 0
            ? _("This goes on a loop. Rest on a stage to open it.")
            : _("There is nowhere for this to go in these loops."),
        TW_FONT_SMALL, theme->text);
  callout.card->box.height += CALLOUT_PADDING - 6;
  callout.scene->size = (TwSize){callout.card->box.width, callout.card->box.height};
  return callout.scene;
}
