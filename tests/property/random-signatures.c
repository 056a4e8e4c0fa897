/* An output gets a new input of its type and shape to be stored in, and reads it at its own
 * element, or at others, which some orders of the loops would have overwritten:
 *
 *   kernel k(…, Old: f32[n, m]) -> S in Old
 *   S[i < n, j < m] = select(i == m / 2, … + Old[i, min(j + 1, m - 1)], Old[i, j])
 */
#include "tests/property/random-signatures.h"

#include "core/ir/print.h"
#include "core/language/parse.h"
#include "tests/property/maker.h"

static TwProgram *parse(const TwDraft *draft) {
  g_autofree char *text = tw_draft_to_text(draft);
  return tw_program_parse(text, "random.tw", NULL);
}

static TwDraftStage *find_stage(const TwDraft *draft, const char *name) {
  TwDraftStage *stage = draft->stages.at;
  while (!g_str_equal(stage->name, name))
    stage++;
  return stage;
}

static const char *spell(Maker *maker, const TwExpr *expr) {
  return tw_arena_adopt(maker->arena, tw_expr_to_text(expr), g_free);
}

static const char *move_index(Maker *maker, TwAxis axis) {
  const char *name = axis.var->name, *extent = spell(maker, axis.extent);
  switch (ROLL(8)) {
  case 0:
  case 1:
  case 2: return TEXT("min(%s + %d, %s - 1)", name, 1 + ROLL(3), extent);
  case 3:
  case 4: return TEXT("max(%s - 1, 0)", name);
  case 5: return TEXT("%s - 1 - %s", extent, name);
  case 6: return CHANCE(50) ? "0" : TEXT("%s - 1", extent);
  default: return TEXT("clamp(i64(alpha) + %s, 0, %s - 1)", name, extent);
  }
}

static const char *read_old(Maker *maker, const TwStage *stage, const char *old,
                            int percent_moved) {
  const char *indices = "";
  for (int i = 0; i < stage->axes.count; i++)
    indices = tw_maker_join(maker, indices, ", ",
                            CHANCE(percent_moved) ? move_index(maker, stage->axes.at[i])
                                                  : stage->axes.at[i].var->name);
  return TEXT("%s[%s]", old, indices);
}

static const char *draw_test(Maker *maker, const TwStage *stage, const char *old) {
  TwAxis axis = TW_PICK_FROM(maker->random, stage->axes);
  const char *name = axis.var->name, *extent = spell(maker, axis.extent);
  const char *other = TW_PICK_FROM(maker->random, stage->axes).var->name;
  switch (ROLL(10)) {
  case 0: return TEXT("%s == (%s) / 2", name, extent);
  case 1: return TEXT("0 < %s < %s - 1", name, extent);
  case 2: return TEXT("2 <= %s < %d", name, 3 + ROLL(9));
  case 3: return TEXT("%s %% 2 == %d", name, ROLL(2));
  case 4: return TEXT("%s %s %s", name, CHANCE(50) ? "<=" : ">", other);
  case 5: return TEXT("%s == 0 or %s == %s - 1", name, name, extent);
  case 6: return TEXT("%s == i64(alpha)", name);
  case 7: return TEXT("i64(alpha) <= %s and %s < i64(alpha) + 3", name, name);
  case 8: return TEXT("%s > 1", read_old(maker, stage, old, 0));
  default: return TEXT("%s != 1", name);
  }
}

static void keep_some_elements(Maker *maker, const TwStage *stage, TwDraftStage *text) {
  const char *value = strstr(text->head, "] = ") + strlen("] = ");
  const char *start = TEXT("%.*s", (int)(value - text->head), text->head);
  const char *old = read_old(maker, stage, text->home, 0);
  const char *test = draw_test(maker, stage, text->home);
  if (CHANCE(30))
    test = TEXT("(%s) and (%s)", test, draw_test(maker, stage, text->home));
  bool keeps_if_true = CHANCE(25);
  text->head =
      TEXT("%sselect(%s, %s%s", start, test, keeps_if_true ? TEXT("%s, ", old) : "", value);
  text->tail = keeps_if_true ? TEXT("%s)", text->tail) : TEXT("%s, %s)", text->tail, old);
}

/* A stage that reads the old values and the new. */
static void add_witness(Maker *maker, const TwStage *stage, const char *old) {
  const char *axes = "";
  for (int i = 0; i < stage->axes.count; i++)
    axes = tw_maker_join(
        maker, axes, ", ",
        TEXT("%s < %s", stage->axes.at[i].var->name, spell(maker, stage->axes.at[i].extent)));
  TwDraftStage witness = {TEXT("W%s", stage->tensor->name), .joint = " - ", .tail = ""};
  witness.head = TEXT("%s[%s] = ", witness.name, axes);
  if (CHANCE(60))
    tw_append(maker->arena, &witness.terms, read_old(maker, stage, old, 20));
  if (witness.terms.count == 0 || CHANCE(60))
    tw_append(maker->arena, &witness.terms, read_old(maker, stage, stage->tensor->name, 20));
  tw_append(maker->arena, &maker->draft.stages, witness);
}

static void store_in_place(Maker *maker, const TwStage *stage) {
  TwDraftStage *text = find_stage(&maker->draft, stage->tensor->name);
  g_autofree char *type = tw_tensor_type_to_text(stage->tensor);
  const char *old = text->home = TEXT("Old%s", text->name);
  text->is_output = true;
  tw_append(maker->arena, &maker->draft.params, TEXT("%s: %s", old, type));
  /* The terms of a half are of the type that it is converted from, and those of an argmax too. */
  bool converts =
      (stage->value->op == TW_OP_CAST && *text->tail) || tw_op_is(stage->value->op, TW_OPS_PAIR);
  for (int count = CHANCE(10) ? 0 : 1 + CHANCE(30); count > 0; count--) {
    const char *read = read_old(maker, stage, old, CHANCE(60) ? 0 : 50);
    tw_append(maker->arena, &text->terms,
              !converts ? read
                        : TEXT("%s(%s)", tw_type_name(stage->value->args.at[0]->type), read));
  }
  if (!text->joint || !*text->joint)
    text->joint = " + ";
  if (stage->axes.count > 0 && CHANCE(45))
    keep_some_elements(maker, stage, text);
  if (CHANCE(25))
    add_witness(maker, stage, old);
}

static void add_view(Maker *maker, const TwTensor *tensor) {
  if (tensor && CHANCE(60))
    tw_append(maker->arena, &maker->draft.lines,
              TEXT("%s %s", CHANCE(70) ? "view" : "strided", tensor->name));
}

void tw_draw_signature(TwArena *arena, GRand *random, TwDraft *draft) {
  g_autoptr(TwProgram) program = parse(draft);
  if (!program)
    return;
  const TwKernel *kernel = program->kernels.at[0];
  Maker *maker = tw_clone(arena, Maker, (&(Maker){arena, random, .draft = *draft}));
  bool has_views = CHANCE(55);
  for (int i = 0; has_views && i < kernel->inputs.count; i++)
    add_view(maker, kernel->inputs.at[i].tensor);
  for (int i = 0; has_views && i < kernel->outputs.count; i++) {
    find_stage(&maker->draft, kernel->outputs.at[i]->name)->is_output = true;
    add_view(maker, kernel->outputs.at[i]);
  }
  for (int i = 0; i < kernel->outputs.count; i++) {
    if (!CHANCE(has_views ? 40 : 90))
      continue;
    TwDraft before = maker->draft;
    maker->draft.stages = tw_list_copy(arena, before.stages);
    store_in_place(maker, tw_kernel_find_stage(kernel, kernel->outputs.at[i]));
    /* Its terms may be of another type than its result, as those of a comparison are. */
    g_autoptr(TwProgram) changed = parse(&maker->draft);
    if (!changed)
      maker->draft = before;
  }
  *draft = maker->draft;
}
