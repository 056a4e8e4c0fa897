/* A member's type may depend on its own. So each starts with a type that yields to any other, and
 * all are inferred again until none changes. A type only ever narrows: from any, through that of an
 * integer literal and of a float literal, to a fixed one.
 *
 *   S[i < n] = select(i > 0, S[i - 1], 0) + A[i]      the select is a literal, so S is as A */
#include "core/language/recurrences.h"

#include "core/ir/attributes.h"
#include "core/language/typing.h"
#include "core/proof/canonical.h"

static void list_loaded(TwArena *arena, const TwSyntaxNode *node, TwStrings axes,
                        TwStrings *names) {
  for (int i = 0; i < node->axes.count; i++)
    tw_append(arena, &axes, node->axes.at[i].name->text);
  if (node->kind == TW_SYNTAX_LOAD)
    tw_append(arena, names, node->token->text);
  TwSyntaxNodes children = tw_syntax_list_children(arena, node);
  for (int i = 0; i < children.count; i++) {
    const TwSyntaxNode *child = children.at[i];
    /* The argument of a `fn` may be a whole tensor. */
    if (node->kind == TW_SYNTAX_CALL && child->kind == TW_SYNTAX_NAME &&
        !tw_strings_contain(axes, child->token->text))
      tw_append(arena, names, child->token->text);
    list_loaded(arena, child, axes, names);
  }
}

void tw_list_loaded_names(TwArena *arena, const TwDefinition *definition, TwStrings *names) {
  TwStrings axes = {0};
  for (int i = 0; i < definition->axes.count; i++)
    tw_append(arena, &axes, definition->axes.at[i].name->text);
  list_loaded(arena, definition->value, axes, names);
}

static bool infer_member(const TwDeclaredStage *member) {
  static const TwExpr any_index = {.type = TW_INDEX};
  TwKernelScope scope = member->scope;
  TwAxisSyntaxes axes = member->definition->axes;
  for (int i = 0; i < axes.count; i++)
    if (!tw_kernel_scope_add(&scope,
                             (TwSymbol){TW_SYMBOL_AXIS, axes.at[i].name, .value = &any_index}))
      return false;
  return tw_infer_type(&scope, member->definition->value);
}

static int rank_typing(TwTyping typing) {
  return typing.is_any ? 0 : !typing.is_open ? 3 : tw_type_is_float(typing.type) ? 2 : 1;
}

static bool infer_types(TwDeclaredStages members) {
  for (int i = 0; i < members.count; i++)
    members.at[i]->typing = (TwTyping){TW_I32, .is_open = true, .is_any = true};
  for (bool has_changed = true; has_changed;) {
    has_changed = false;
    for (int i = 0; i < members.count; i++) {
      TwDeclaredStage *member = members.at[i];
      if (!infer_member(member))
        return false;
      TwTyping found = member->definition->value->typing;
      if (rank_typing(found) > rank_typing(member->typing)) {
        member->typing = found;
        has_changed = true;
      }
    }
  }
  for (int i = 0; i < members.count; i++) {
    TwDeclaredStage *member = members.at[i];
    member->tensor->type = member->typing.type;
    member->typing = (TwTyping){.type = member->typing.type};
  }
  return true;
}

static bool is_same_axis(TwArena *arena, TwAxis a, TwAxis b) {
  return g_str_equal(a.var->name, b.var->name) && a.is_reversed == b.is_reversed &&
         tw_same_canonical(arena, a.extent, b.extent);
}

static int count_common_axes(TwArena *arena, TwAxes a, TwAxes b) {
  int count = 0;
  while (count < MIN(a.count, b.count) && is_same_axis(arena, a.at[count], b.at[count]))
    count++;
  return count;
}

/* The stages from `first` on are one member, after the reductions inside it. Those share just its
 * axes, even where they have more, so that the order does not depend on the names of those. */
static void join(const TwKernelScope *scope, int first, int number) {
  TwStages stages = scope->kernel->stages;
  TwAxes axes = stages.at[stages.count - 1]->axes;
  int common = first > 0 && stages.at[first - 1]->recurrence == number
                   ? count_common_axes(scope->checker->scratch, stages.at[first - 1]->axes, axes)
                   : 0;
  for (int i = first; i < stages.count; i++) {
    TwStage *stage = tw_clone(scope->checker->arena, TwStage, stages.at[i]);
    stage->recurrence = number;
    stage->shared_axes = i == first ? common : axes.count;
    stages.at[i] = stage;
  }
}

bool tw_build_recurrence(TwDeclaredStages members, int number) {
  if (!infer_types(members))
    return false;
  for (int i = 0; i < members.count; i++) {
    TwDeclaredStage *member = members.at[i];
    TwType type = member->typing.type;
    int first = member->scope.kernel->stages.count;
    member->scope.recurring_axes = member->definition->axes;
    if (!tw_build_stage(member, &type))
      return false;
    join(&member->scope, first, number);
  }
  return true;
}
