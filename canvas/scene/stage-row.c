#include "canvas/scene/stage-row.h"

#include "canvas/scene/figures.h"
#include "canvas/scene/loop-header.h"
#include "canvas/scene/outline.h"
#include "canvas/scene/row-pieces.h"
#include "core/ir/attributes.h"
#include "core/ir/walk.h"

#include <math.h>

enum {
  INDENT = 13,
  GAP = 5,
  WIDE_GAP = 10,
  PERCENT_WIDTH = 40,
  MIN_TRACK_WIDTH = 36,
  MAX_TRACK_WIDTH = 80,
  OVERFLOW_WIDTH = 34,
  LOOP_TAG_WIDTH = 66,
  ROOMY_HEIGHT = 28,
  ROOMY_WIDTH = 700,
};

static bool note_content(const TwStmt *stmt, void *data) {
  TwRowDraft *row = data;
  TwArena *arena = row->scene->arena;
  const TwStoreInsight *store = tw_insight_get_store(row->layout->insight, stmt);
  if (tw_is_prologue(stmt))
    return false;
  if (stmt->kind == TW_STMT_ALLOC)
    tw_append(arena, &row->allocs, stmt);
  else if (g_strcmp0(stmt->origin.stage, row->stage->stage) == 0 &&
           stmt->origin.role != TW_ROLE_INIT)
    tw_append(arena, &row->work, stmt);
  if (store)
    tw_append(arena, &row->stores, store);
  if (store && stmt->origin.stage && !tw_strings_contain(row->members, stmt->origin.stage))
    tw_append(arena, &row->members, stmt->origin.stage);
  return !store;
}

static bool is_read(const TwRowPiece *piece) {
  return piece->rank == TW_RANK_FIRST_READ || piece->rank == TW_RANK_READ;
}

/* Returns how many pieces it leaves out. */
static int choose_pieces(TwRowDraft *row, double room) {
  int hidden = 0;
  for (TwPieceRank rank = 0; rank < TW_RANK_COUNT; rank++)
    for (int i = 0; i < row->pieces.count; i++) {
      TwRowPiece *piece = &row->pieces.at[i];
      double width =
          piece->item.box.width + piece->suffix.box.width + (is_read(piece) ? WIDE_GAP : GAP);
      if (piece->rank != rank)
        continue;
      piece->is_shown = width <= room;
      room -= piece->is_shown ? width : 0;
      hidden += !piece->is_shown;
    }
  return hidden;
}

static void put(TwRowDraft *row, TwItem item, double gap) {
  item.box.x = row->left;
  item.box.y = round(row->middle - item.box.height / 2);
  row->left += tw_scene_add(row->scene, row->stage, item)->box.width + gap;
}

static const char *join_pieces(TwRowDraft *row, bool with_shown) {
  g_autoptr(GString) text = g_string_new(NULL);
  for (int i = 0; i < row->pieces.count; i++) {
    const TwRowPiece *piece = &row->pieces.at[i];
    if (piece->is_shown && !with_shown)
      continue;
    g_string_append(text, text->len > 0 ? "\n" : "");
    if (piece->rank == TW_RANK_TROUBLE)
      g_string_append_printf(text, "%s: %s", piece->item.text.text, piece->item.tip);
    else
      g_string_append(text,
                      piece->item.kind == TW_ITEM_TAG ? piece->item.text.text : piece->item.tip);
  }
  return text->len > 0 ? tw_arena_strdup(row->scene->arena, text->str) : NULL;
}

static void put_pieces(TwRowDraft *row) {
  const TwTheme *theme = row->layout->theme;
  /* The word is worth its room only if nothing has to make way for it. */
  TwItem from = tw_row_make_words(row, _("from"), theme->muted);
  if (row->pieces.count > 0 && is_read(&row->pieces.at[0]) &&
      choose_pieces(row, row->right - row->left - from.box.width - GAP) == 0)
    put(row, from, GAP);
  int hidden = choose_pieces(row, row->right - row->left);
  if (hidden > 0)
    hidden = choose_pieces(row, row->right - row->left - OVERFLOW_WIDTH);
  bool hides_trouble = false;
  for (int i = 0; i < row->pieces.count; i++) {
    const TwRowPiece *piece = &row->pieces.at[i];
    hides_trouble |= !piece->is_shown && piece->rank == TW_RANK_TROUBLE;
    if (!piece->is_shown)
      continue;
    put(row, piece->item, piece->suffix.text.text ? 0 : is_read(piece) ? WIDE_GAP : GAP);
    if (piece->suffix.text.text)
      put(row, piece->suffix, WIDE_GAP);
  }
  TwItem more = tw_layout_tag(row->layout, tw_arena_printf(row->scene->arena, "+%d", hidden),
                              hides_trouble ? theme->error : theme->muted, 0);
  more.kind = TW_ITEM_TAG;
  more.stage = row->stage->stage;
  more.tip = join_pieces(row, false);
  if (hidden > 0 && row->left + more.box.width <= row->right)
    put(row, more, GAP);
}

static void add_share(TwRowDraft *row) {
  const TwLayout *layout = row->layout;
  TwArena *arena = row->scene->arena;
  double share = 0;
  /* A folded row speaks for the caches inside it. An open one leaves them their own rows. */
  for (int i = 0; i < (row->stage->is_folded ? row->members.count : 1); i++)
    share += tw_overview_get_share(row->overview, row->members.at[i]);
  bool is_measured = row->overview->is_measured;
  /* xgettext:c-format */
  const char *percent = share < 0.005 ? _("<1%") : tw_arena_printf(arena, _("%.0f%%"), share * 100);
  double track = round(CLAMP(row->stage->box.width / 11, MIN_TRACK_WIDTH, MAX_TRACK_WIDTH));
  double width = track + GAP + PERCENT_WIDTH;
  row->right -= width;
  const TwItem *figure =
      tw_scene_add(row->scene, row->stage,
                   (TwItem){.kind = TW_ITEM_TAG,
                            .box = {row->right, row->middle - 10, width, 20},
                            .stage = row->stage->stage,
                            .name = tw_arena_printf(arena, _("share %s"), row->stage->stage),
                            .tip = tw_arena_printf(
                                arena,
                                is_measured ? _("%s of the time")
                                            : _("An estimated %s of the time. Run measures it."),
                                percent)});
  tw_layout_share_bar(layout, row->overview, row->scene, figure,
                      (TwRect){row->right, round(row->middle - 3), track, 6}, share);
  bool is_largest = is_measured && share >= row->overview->largest * 0.999;
  TwText text = {.text = is_measured || share < 0.005 ? percent
                                                      : tw_arena_printf(arena, "~%s", percent),
                 .font = is_largest ? TW_FONT_LABEL : TW_FONT_SMALL};
  TwItem label = tw_layout_label(
      layout, text, is_measured ? layout->theme->text : layout->theme->muted, 0, row->middle);
  label.box.x = row->right + width - label.box.width;
  tw_scene_add(row->scene, figure, label);
  row->right -= GAP;
}

/* What it computes, where the row has room to spare. */
static void add_definition(TwRowDraft *row, const TwStageInfo *info) {
  g_autofree char *shape = tw_describe_shape(row->layout, info->tensor);
  g_autofree char *reduction =
      tw_describe_reduction(tw_kernel_find_stage(row->layout->func->kernel, info->tensor));
  TwText text = {.text = reduction ? tw_arena_printf(row->scene->arena, "%s · %s", reduction, shape)
                                   : tw_arena_strdup(row->scene->arena, shape),
                 .font = TW_FONT_SMALL};
  TwItem label = tw_layout_label(row->layout, text, row->layout->theme->muted, 0, row->middle);
  label.box.x = row->right - label.box.width - WIDE_GAP;
  if (label.box.x > row->left + WIDE_GAP)
    tw_scene_add(row->scene, row->stage, label);
}

/* Of its outermost loops, which will want a place on the row. */
static int count_single_trips(const TwRowDraft *row) {
  int count = 0;
  while (count < row->work.count) {
    const TwLoopInsight *loop = tw_insight_get_loop(row->layout->insight, row->work.at[count]);
    if (!loop || loop->trips != 1)
      break;
    count++;
  }
  return count;
}

static TwText get_title(const char *name, double limit, double height) {
  return (TwText){name, height >= ROOMY_HEIGHT ? TW_FONT_NAME : TW_FONT_CHIP, limit, false};
}

double tw_measure_stage_names(const TwLayout *layout, TwSize row) {
  TwStageInfos stages = tw_schedule_get_stages(layout->schedule);
  const char *longest = "";
  for (int i = 0; i < stages.count; i++)
    if (strlen(stages.at[i].tensor->name) > strlen(longest))
      longest = stages.at[i].tensor->name;
  return tw_text_measure(layout->typesetter, get_title(longest, row.width / 6, row.height)).width;
}

TwRect tw_layout_stage_row(const TwLayout *layout, const TwOverview *overview, TwScene *scene,
                           TwItem *stage, TwStmts stmts, double name_width) {
  TwRect face = tw_item_get_face(stage);
  TwRowDraft row = {.layout = layout,
                    .overview = overview,
                    .scene = scene,
                    .stage = stage,
                    .is_tinted = tw_layout_find_memory(layout, stage->stage) != NULL,
                    .middle = face.y + face.height / 2,
                    .left = face.x + INDENT,
                    .right = face.x + face.width - GAP};
  tw_append(scene->arena, &row.members, stage->stage);
  for (int i = 0; i < stmts.count; i++)
    tw_stmt_visit(stmts.at[i], &(TwVisitor){.enter_stmt = note_content, .data = &row});

  TwItem title = tw_layout_label(layout, get_title(stage->stage, face.width / 3, face.height),
                                 stage->look.ink, row.left, row.middle);
  tw_scene_add(scene, stage, title);
  row.left += MAX(title.box.width, name_width) + WIDE_GAP;
  row.right =
      layout->is_static
          ? row.right - GAP
          : tw_scene_add(scene, stage, tw_layout_fold(layout, scene, stage, row.right))->box.x;
  if (!overview->uses_device)
    add_share(&row);

  const TwStageInfo *info = tw_schedule_find_stage(layout->schedule, stage->stage);
  tw_row_list_pieces(&row, info);
  double kept = stage->is_folded ? 0 : MIN(count_single_trips(&row), 2) * LOOP_TAG_WIDTH;
  row.right -= kept;
  put_pieces(&row);
  row.right += kept;
  if (info && info->kind == TW_STAGE_COMPUTED && stage->is_folded && face.width >= ROOMY_WIDTH)
    add_definition(&row, info);
  stage->tip = join_pieces(&row, true);
  return (TwRect){row.left, face.y, row.right - row.left, face.height};
}
