#include "core/intrinsics/search.h"

#include "core/ir/walk.h"

enum { MOST_FLAWS_COUNTED = 99 };

/* Slighter flaws are better, then fewer. */
static int rate(int deepest, int count) {
  return (deepest + 1) * (MOST_FLAWS_COUNTED + 1) - MIN(count, MOST_FLAWS_COUNTED);
}

static int rate_match(const TwMatch *match) {
  const TwFlaw *flaw = tw_match_get_flaw(match);
  return flaw ? rate(flaw->difference, match->flaws.count) : G_MAXINT;
}

const TwFlaw *tw_match_get_flaw(const TwMatch *match) {
  const TwFlaw *deepest = NULL;
  for (int i = 0; i < match->flaws.count; i++)
    if (!deepest || match->flaws.at[i].difference < deepest->difference)
      deepest = &match->flaws.at[i];
  return deepest;
}

const TwExpr *tw_match_find_uneven(const TwMatch *match, const TwTensor *formal) {
  for (int i = 0; i < match->pairs.count; i++)
    if (match->pairs.at[i].formal == formal && match->pairs.at[i].is_uneven)
      return match->pairs.at[i].actual;
  return NULL;
}

const TwExpr *tw_match_look_up(const TwMatch *match, const TwVar *var) {
  for (int i = 0; i < match->vars.count; i++)
    if (match->vars.at[i] == var)
      return match->values.at[i];
  return NULL;
}

bool tw_search_tolerates(const TwSearch *search, const TwMatch *match, TwDifference difference) {
  const TwFlaw *flaw = tw_match_get_flaw(match);
  int deepest = flaw ? MIN(flaw->difference, difference) : difference;
  return rate(deepest, match->flaws.count + 1) > search->best_score;
}

void tw_search_add_flaw(TwSearch *search, TwMatch *match, TwFlaw flaw, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  flaw.reason = tw_arena_adopt(search->arena, g_strdup_vprintf(format, arguments), g_free);
  va_end(arguments);
  tw_append(search->arena, &match->flaws, flaw);
}

bool tw_search_continues(TwSearch *search, const TwMatch *match) {
  bool has_result = search->best_score > 0;
  return (--search->budget > 0 || !has_result) && rate_match(match) > search->best_score;
}

void tw_search_submit(TwSearch *search, const TwMatch *match) {
  if (rate_match(match) <= search->best_score)
    return;
  search->best = *match;
  search->best_score = rate_match(match);
}

void tw_search_bind(TwSearch *search, TwMatch *match, const TwVar *var, const TwExpr *value) {
  tw_append(search->arena, &match->vars, var);
  tw_append(search->arena, &match->values, tw_cast(search->arena, var->type, value));
}

const TwExpr *tw_search_translate(const TwSearch *search, const TwMatch *match,
                                  const TwExpr *expr) {
  return tw_expr_substitute(search->arena, expr, match->vars, match->values);
}

static bool is_own(const TwKernel *description, const TwExpr *expr) {
  for (int i = 0; expr->op == TW_OP_VAR && i < description->sizes.count; i++)
    if (description->sizes.at[i] == expr->var)
      return true;
  for (int i = 0; i < description->inputs.count; i++) {
    TwParam input = description->inputs.at[i];
    if ((expr->op == TW_OP_VAR && input.var == expr->var) ||
        (expr->op == TW_OP_LOAD && input.tensor == expr->tensor))
      return true;
  }
  for (int i = 0; expr->op == TW_OP_LOAD && i < description->constants.count; i++)
    if (description->constants.at[i] == expr->tensor)
      return true;
  return false;
}

bool tw_search_is_closed(const TwSearch *search, const TwExpr *expr) {
  for (int i = 0; i < expr->args.count; i++)
    if (!tw_search_is_closed(search, expr->args.at[i]))
      return false;
  return !is_own(search->description, expr);
}

const char *tw_search_find_choice(const TwSearch *search, const char *formal) {
  TwOperandChoices choices = search->region->choices;
  for (int i = 0; i < choices.count; i++)
    if (strcmp(choices.at[i].formal, formal) == 0)
      return choices.at[i].actual;
  return NULL;
}
