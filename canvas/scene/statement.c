#include "canvas/scene/statement.h"

#include "canvas/scene/arrows.h"
#include "canvas/scene/calls.h"
#include "canvas/scene/figures.h"
#include "canvas/scene/indices.h"
#include "canvas/scene/loop-header.h"
#include "canvas/scene/stencil.h"
#include "core/insight/cost.h"
#include "core/insight/gathers.h"
#include "core/ir/explicit.h"
#include "core/ir/print.h"
#include "core/ir/walk.h"
#include "core/schedule/read-numbers.h"

enum {
  PADDING = 8,
  ROW_HEIGHT = 22,
  MARGIN = 4,
  WORD_GAP = 5,
  CHIP_PADDING = 3,
  GRIP_WIDTH = 20,
  LONG_INDICES = 32, /* characters */
  CHARACTER_WIDTH = 8,
  LONG_TIP = 600, /* characters */
  /* A statement with more reads than this, of one stencil or in all, is summarized. */
  MAX_NEIGHBOURS = 3,
  MAX_READS = 10,
  MAX_STENCILS_OF_A_TENSOR = 3,
  MAX_PIECES = 240, /* of an expression, which inlining can make huge */
  GUTTER = 44,      /* for the edges between instructions */
};
#define CHIP_MARK "\x01"

typedef struct {
  const TwLayout *layout;
  TwScene *scene;
  const TwStmt *store;
  const TwStoreInsight *insight; /* or NULL */
  TwItem *card;
  TwFlow flow;
  bool slides;
  TwExprs loads; /* those that have chips */
} Card;

static const TwAccessInsight *find_access(const Card *card, const TwExpr *load) {
  for (int i = 0; card->insight && i < card->insight->accesses.count; i++) {
    const TwAccessInsight *access = &card->insight->accesses.at[i];
    if (load ? access->load && tw_expr_equal(access->load, load) : access->is_write)
      return access;
  }
  return NULL;
}

/* The `replace_load` or `replace_store` step that makes this access a call, or NULL. */
static const TwStep *find_replacement(const TwLayout *layout, const TwTensor *buffer,
                                      bool is_write) {
  if (layout->func != tw_schedule_get_nest(layout->schedule))
    return NULL;
  TwStepId id = is_write ? TW_STEP_REPLACE_STORE : TW_STEP_REPLACE_LOAD;
  return tw_find_last_step(layout->schedule, id, buffer->name);
}

static void add_label(Card *card, const char *text, TwFont font, TwColor ink, double gap) {
  TwText content = {text, font, card->flow.right - card->flow.left, false};
  tw_flow_add(&card->flow, card->scene, card->card,
              tw_layout_label(card->layout, content, ink, 0, 0), gap);
}

static void add_replacement(Card *card, const TwStep *step) {
  const char *intrinsic = tw_step_get(step, TW_WORD_INTRINSIC, 0)->text;
  TwItem tag = tw_layout_pill(card->layout, intrinsic, TW_FONT_CHIP, card->layout->theme->intrinsic,
                              card->flow.right - card->flow.left);
  tw_layout_soften(card->layout, &tag);
  tag.kind = TW_ITEM_BAND;
  tag.stage = card->store->origin.stage;
  tag.step = step->number;
  tag.name = tw_arena_printf(card->scene->arena, _("call %s"), intrinsic);
  tag.tip = tw_scene_take(card->scene, tw_step_format(step));
  tw_flow_add(&card->flow, card->scene, card->card, tag, WORD_GAP);
}

/* Lanes that are shuffled may have any stride. Only those that go one by one are marked. */
static const char *word_jump(Card *card, const TwAccessInsight *access, const char **note) {
  const TwLayout *layout = card->layout;
  const TwStmt *lanes = access ? tw_store_find_vector_loop(card->insight) : NULL;
  if (lanes)
    *note = tw_explain_gather(card->scene->arena, layout->schedule, layout->insight,
                              layout->machine, card->insight, access);
  if (*note)
    return _("lane by lane");
  return lanes && lanes == card->insight->innermost
             ? NULL
             : tw_scene_take(card->scene, tw_describe_jump(access));
}

/* A chip for `load`, or for the write if that is NULL. */
static const TwItem *add_chip(Card *card, const TwExpr *load, const char *text, double gap) {
  const TwLayout *layout = card->layout;
  TwArena *arena = card->scene->arena;
  const TwTensor *buffer = load ? load->tensor : card->store->store.buffer;
  const TwAccessInsight *access = find_access(card, load);
  const TwStep *replacement = find_replacement(layout, buffer, !load);
  const char *note = NULL;
  const char *jump = word_jump(card, access, &note);
  g_autofree char *stride = note ? g_strdup(note) : tw_describe_stride(card->insight, access);

  TwItem chip = tw_layout_pill(layout, text, TW_FONT_CHIP, tw_layout_color(layout, buffer),
                               card->flow.right - card->flow.left);
  chip.box.width -= 2 * (chip.look.padding - CHIP_PADDING);
  chip.look =
      (TwLook){.fill = chip.look.fill, .ink = chip.look.fill, .radius = 6, .padding = CHIP_PADDING};
  chip.kind = load ? TW_ITEM_READ : TW_ITEM_WRITE;
  chip.stage = card->store->origin.stage;
  chip.tensor = buffer->name;
  chip.read = load ? tw_number_read(arena, card->store->store.value, load) : 0;
  chip.name = load ? tw_arena_printf(arena, _("read %s in %s"), buffer->name, card->card->stage)
                   : tw_arena_printf(arena, _("write %s"), buffer->name);
  g_autofree char *whole =
      tw_access_to_text(buffer, load ? load->args : card->store->store.indices);
  chip.tip = tw_arena_printf(arena, "%s%s%s", layout->is_explicit ? text : whole,
                             stride ? "\n" : "", stride ? stride : "");
  const TwItem *added =
      tw_flow_add(&card->flow, card->scene, card->card, chip, jump || replacement ? 2 : gap);
  if (replacement)
    add_replacement(card, replacement);
  if (jump)
    add_label(card, jump, TW_FONT_SMALL, layout->theme->warning, MAX(gap, 3));
  return added;
}

static const char *word_access(Card *card, const TwTensor *buffer, TwExprs indices) {
  int room = (int)(card->flow.right - card->flow.left) / CHARACTER_WIDTH;
  return tw_abridge_access(card->scene->arena, buffer, indices,
                           card->insight ? card->insight->loops : (TwStmts){0},
                           MIN(room, LONG_INDICES + (int)strlen(buffer->name)));
}

/* Starts a new row unless a chip and the bracket beside it both fit on this one. */
static void keep_together(Card *card, const char *word, const char *access) {
  TwText chip = {.text = access, .font = TW_FONT_CHIP};
  TwTypesetter *typesetter = card->layout->typesetter;
  double width = tw_text_measure(typesetter, (TwText){.text = word, .font = TW_FONT_CODE}).width +
                 tw_text_measure(typesetter, chip).width + 3 * CHIP_PADDING;
  tw_flow_reserve(&card->flow, width);
}

static bool mark_load(GString *out, const TwExpr *expr, void *data) {
  Card *card = data;
  if (card->slides && expr->op == TW_OP_SELECT && expr->type == TW_INDEX) {
    g_string_append(out, "…"); /* where the window starts, as in the indices */
    return true;
  }
  if (expr->op != TW_OP_LOAD)
    return false;
  tw_append(card->scene->arena, &card->loads, expr);
  g_string_append(out, CHIP_MARK);
  return true;
}

/* Lines break at spaces and around chips. */
static void add_expression(Card *card, const TwExpr *value) {
  g_autoptr(GString) text = g_string_new(NULL);
  tw_expr_print(text, value, mark_load, card);
  TwColor ink = card->layout->theme->text;
  const char *rest = text->str;
  for (int pieces = 0, chips = 0; *rest; pieces++) {
    if (pieces == MAX_PIECES) {
      add_label(card, "…", TW_FONT_CODE, ink, 0);
      return;
    }
    size_t length = strcspn(rest, " " CHIP_MARK);
    const char *after = rest + MAX(length, 1);
    double gap = *after == ' ' ? WORD_GAP : 0;
    if (length > 0) {
      const char *word = tw_scene_take(card->scene, g_strndup(rest, length));
      if (*after == CHIP_MARK[0])
        keep_together(
            card, word,
            word_access(card, card->loads.at[chips]->tensor, card->loads.at[chips]->args));
      add_label(card, word, TW_FONT_CODE, ink, gap);
    } else {
      const TwExpr *load = card->loads.at[chips++];
      g_autofree char *closing = g_strndup(after, strcspn(after, " " CHIP_MARK));
      const char *access = word_access(card, load->tensor, load->args);
      if (rest == text->str || rest[-1] == ' ')
        keep_together(card, closing, access);
      add_chip(card, load, access, gap);
    }
    rest = after + strspn(after, " ");
  }
}

static int count_stencils(TwStencils stencils, int end, const TwTensor *tensor) {
  int count = 0;
  for (int i = 0; i < end; i++)
    count += stencils.at[i].tensor == tensor;
  return count;
}

/* `f(A[y, x + 0..4])`, and how much that stands for. The card's tooltip has the whole. */
static void add_summary(Card *card, const TwExpr *value, TwStencils stencils) {
  TwArena *arena = card->scene->arena;
  const TwTheme *theme = card->layout->theme;
  int reads = 0;
  for (int i = 0; i < stencils.count; i++) {
    const TwStencil *stencil = &stencils.at[i];
    reads += stencil->loads.count;
    bool is_scattered =
        count_stencils(stencils, stencils.count, stencil->tensor) > MAX_STENCILS_OF_A_TENSOR;
    if (is_scattered && count_stencils(stencils, i, stencil->tensor) > 0)
      continue;
    const char *text =
        is_scattered ? tw_arena_printf(arena, "%s[…]", stencil->tensor->name)
                     : word_access(card, stencil->tensor, tw_stencil_get_ranges(arena, stencil));
    if (i > 0)
      add_label(card, ",", TW_FONT_CODE, theme->text, WORD_GAP);
    keep_together(card, i > 0 ? ")" : "f()", text);
    if (i == 0)
      add_label(card, "f(", TW_FONT_CODE, theme->text, 0);
    add_chip(card, stencil->loads.at[0], text, 0);
  }
  add_label(card, ")", TW_FONT_CODE, theme->text, 2 * WORD_GAP);
  const char *format = g_dngettext(GETTEXT_PACKAGE, "%d read", "%d reads", reads);
  add_label(card, tw_scene_take(card->scene, g_strdup_printf(format, reads)), TW_FONT_SMALL,
            theme->muted, 0);
  g_autofree char *whole = tw_expr_to_text(value);
  card->card->tip = tw_scene_take(card->scene, g_utf8_strlen(whole, -1) > LONG_TIP
                                                   ? g_strdup_printf("%.*s…", LONG_TIP, whole)
                                                   : g_steal_pointer(&whole));
}

static void add_value(Card *card, const TwExpr *value) {
  TwExprs loads = tw_expr_list_loads(card->scene->arena, value);
  TwStencils stencils =
      loads.count > MAX_NEIGHBOURS ? tw_find_stencils(card->scene->arena, loads) : (TwStencils){0};
  bool is_long = loads.count > MAX_READS;
  for (int i = 0; i < stencils.count; i++)
    is_long |= stencils.at[i].loads.count > MAX_NEIGHBOURS;
  if (is_long)
    add_summary(card, value, stencils);
  else
    add_expression(card, value);
}

static void add_assignment(Card *card) {
  const TwStmt *store = card->store;
  const TwExpr *value = store->store.value;
  bool is_compound =
      store->origin.role == TW_ROLE_UPDATE && (value->op == TW_OP_ADD || value->op == TW_OP_MUL) &&
      value->args.at[0]->op == TW_OP_LOAD && value->args.at[0]->tensor == store->store.buffer;
  add_chip(card, NULL, word_access(card, store->store.buffer, store->store.indices), WORD_GAP);
  const char *sign = !is_compound ? "=" : value->op == TW_OP_ADD ? "+=" : "*=";
  add_label(card, sign, TW_FONT_CODE, card->layout->theme->text, WORD_GAP);
  add_value(card, is_compound ? value->args.at[1] : value);
}

static const TwItem *add_instruction(Card *card, const TwInstruction *instruction) {
  if (instruction->tensor)
    return add_chip(card, instruction->kind == TW_INSTRUCTION_READ ? instruction->expr : NULL,
                    instruction->text, WORD_GAP);
  TwItem node = tw_layout_pill(card->layout, instruction->text, TW_FONT_CHIP,
                               card->layout->theme->text, card->flow.right - card->flow.left);
  tw_layout_soften(card->layout, &node);
  node.look.stroke = card->layout->theme->muted;
  node.look.radius = 5;
  return tw_flow_add(&card->flow, card->scene, card->card, node, WORD_GAP);
}

/* An arc in the gutter, which swings wider the further it goes. */
static void add_arc(Card *card, const TwItem *from, const TwItem *to) {
  double x = card->flow.left, start = tw_rect_center(from->box).y + 3;
  double end = tw_rect_center(to->box).y - 3;
  double swing = MIN(16 + (end - start) / 5, GUTTER + 6);
  TwPoint points[] = {{x, start}, {x - swing, start}, {x - swing, end}, {x - 6, end}, {x, end}};
  TwLook look = {.ink = from->kind == TW_ITEM_READ ? from->look.fill : card->layout->theme->muted};
  tw_scene_add_curve(card->scene, card->card,
                     (TwPoints){.at = points, .count = G_N_ELEMENTS(points)}, look);
}

static void add_instructions(Card *card) {
  TwInstructions instructions = tw_store_list_instructions(card->scene->arena, card->store);
  int count = MIN(instructions.count, MAX_PIECES);
  g_autofree const TwItem **nodes = g_new(const TwItem *, count);
  card->flow.left += GUTTER - PADDING;
  for (int i = 0; i < count; i++) {
    const TwInstruction *instruction = &instructions.at[i];
    card->flow.next = (TwPoint){card->flow.left, card->flow.next.y + (i > 0 ? ROW_HEIGHT : 0)};
    nodes[i] = add_instruction(card, instruction);
    for (int j = 0; j < instruction->inputs.count; j++)
      add_arc(card, nodes[instruction->inputs.at[j]], nodes[i]);
  }
  if (count < instructions.count)
    add_label(card, "…", TW_FONT_CODE, card->layout->theme->text, 0);
}

/* Chips can fill a card, so one place is kept by which to pick up the stage itself. */
static void add_grip(Card *card) {
  TwRect box = {card->flow.left - PADDING + 2, card->flow.next.y, GRIP_WIDTH, ROW_HEIGHT};
  tw_scene_add(card->scene, card->card,
               (TwItem){.box = box, .look = {.ink = card->layout->theme->muted, .has_grip = true}});
  card->flow.next.x = card->flow.left = box.x + box.width;
}

static void add_call(Card *card, const TwStmt *call) {
  const TwLayout *layout = card->layout;
  card->card->look.stroke = tw_layout_tint(layout, layout->theme->intrinsic, 0.6);
  if (!layout->is_static) {
    TwItem owner = {.box = {0, card->flow.next.y, 0, ROW_HEIGHT},
                    .stage = call->origin.stage,
                    .loop = call->origin.loop,
                    .is_folded = true};
    TwItem fold = tw_layout_fold(layout, card->scene, &owner, card->flow.right + PADDING - MARGIN);
    card->flow.right = tw_scene_add(card->scene, card->card, fold)->box.x;
  }
  tw_flow_add(&card->flow, card->scene, card->card,
              tw_layout_folded_call_tag(layout, card->scene->arena, call,
                                        card->flow.right - card->flow.left),
              WORD_GAP);
}

TwItem *tw_layout_store(const TwLayout *layout, TwScene *scene, const TwItem *parent,
                        const TwStmt *store, const TwStmt *call, TwRect room) {
  const char *stage = store->origin.stage ? store->origin.stage : store->store.buffer->name;
  TwColor color = tw_layout_color(layout, store->store.buffer);
  Card card = {
      .layout = layout,
      .scene = scene,
      .store = store,
      .insight = tw_insight_get_store(layout->insight, store),
      .flow = tw_flow_begin(room.x + PADDING, room.x + room.width - PADDING, room.y + MARGIN,
                            ROW_HEIGHT),
  };
  for (int i = 0; card.insight && i < card.insight->loops.count; i++)
    card.slides |= tw_loop_slides(layout, card.insight->loops.at[i]);
  TwLook look = tw_look_bordered(layout->theme->surface, tw_layout_tint(layout, color, 0.3), 1, 6);
  look.ink = color;
  card.card =
      tw_scene_add(scene, parent,
                   (TwItem){.kind = TW_ITEM_STATEMENT,
                            .box = room,
                            .look = look,
                            .stage = stage,
                            .name = tw_arena_printf(scene->arena, _("statement %s"), stage)});
  if (!layout->is_static && !layout->is_read_only)
    add_grip(&card);
  if (call)
    add_call(&card, call);
  if (layout->is_explicit)
    add_instructions(&card);
  else
    add_assignment(&card);
  card.card->box.height = tw_flow_get_bottom(&card.flow) + MARGIN - room.y;
  return card.card;
}
