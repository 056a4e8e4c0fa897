#include "canvas/scene/stage-row.h"

#include "canvas/scene/buffers.h"
#include "canvas/scene/figures.h"
#include "canvas/scene/loop-header.h"
#include "canvas/scene/outline.h"
#include "canvas/scene/stencil.h"
#include "canvas/scene/touch-marks.h"
#include "core/analysis/box-loops.h"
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

/* When a row is short of room, it keeps the first of these. */
typedef enum {
  RANK_TROUBLE,
  RANK_FIRST_READ,
  RANK_CACHE,
  RANK_RUN,
  RANK_READ,
  RANK_ASIDE,
  RANK_COUNT
} Rank;

typedef struct {
  TwItem item;
  TwItem suffix; /* of a read: its stencil, and a comma */
  Rank rank;
  bool is_shown;
} Piece;

typedef struct {
  const TwLayout *layout;
  const TwOverview *overview;
  TwScene *scene;
  TwItem *stage;
  TwStrings members; /* the stage, then the caches inside it */
  TwStmts allocs;
  TwStmts work; /* the stage's own loops, calls and stores */
  TW_LIST(const TwStoreInsight *) stores;
  TW_LIST(Piece) pieces;
  bool is_tinted;
  double middle, left, right; /* the room that is still free */
} Row;

static bool note_content(const TwStmt *stmt, void *data) {
  Row *row = data;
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

static TwItem make_words(Row *row, const char *text, TwColor ink) {
  TwText words = {text, TW_FONT_SMALL, row->right - row->left, false};
  TwItem item = tw_layout_label(row->layout, words, ink, 0, 0);
  item.box.height = TW_TAG_HEIGHT;
  return item;
}

static void add_tag(Row *row, const char *text, const char *tip, TwColor color, Rank rank) {
  TwArena *arena = row->scene->arena;
  for (int i = 0; i < row->pieces.count; i++)
    if (rank != RANK_TROUBLE && row->pieces.at[i].item.kind == TW_ITEM_TAG &&
        g_str_equal(row->pieces.at[i].item.text.text, text))
      return;
  TwItem tag = tw_layout_tag(row->layout, text, color, 0);
  tag.kind = TW_ITEM_TAG;
  tag.stage = row->stage->stage;
  tag.tip = tip;
  if (rank != RANK_TROUBLE && row->is_tinted)
    tag.look.fill = row->layout->theme->surface;
  if (rank == RANK_TROUBLE) {
    tag.name = tw_arena_printf(arena, _("trouble %s in %s"), text, row->stage->stage);
    tag.look.stroke = tw_layout_tint(row->layout, color, 0.55);
    tag.look.line_width = 1;
  }
  tw_append(arena, &row->pieces, (Piece){.item = tag, .rank = rank});
}

static const char *find_shape(Row *row, TwStencils stencils, const TwTensor *buffer) {
  const char *shape = NULL;
  for (int i = 0; !shape && i < stencils.count; i++)
    if (stencils.at[i].tensor == tw_tensor_held(buffer))
      shape = tw_stencil_describe_shape(row->scene->arena, &stencils.at[i]);
  return shape;
}

static void add_read(Row *row, const TwTensor *buffer, const char *shape) {
  TwArena *arena = row->scene->arena;
  Piece read = {make_words(row, buffer->name, tw_layout_color(row->layout, buffer)),
                .rank = row->pieces.count == 0 ? RANK_FIRST_READ : RANK_READ};
  read.item.tensor = buffer->name;
  read.item.tip = tw_arena_printf(arena, shape ? _("Reads %s, %s") : _("Reads %s"), buffer->name,
                                  shape ? shape : "");
  if (shape)
    read.suffix = make_words(row, tw_arena_printf(arena, ", %s", shape), row->layout->theme->muted);
  if (row->stage->is_folded) { /* when it is open, its statement has the handles */
    read.item.kind = TW_ITEM_READ;
    read.item.look.fill = read.item.look.ink;
    read.item.stage = row->stage->stage;
    read.item.name = tw_arena_printf(arena, _("read %s in %s"), buffer->name, row->stage->stage);
  }
  tw_append(arena, &row->pieces, read);
}

static void add_reads(Row *row, const TwStageInfo *info) {
  TwArena *arena = row->scene->arena;
  TwStencils stencils =
      info ? tw_find_stage_stencils(arena, row->layout->schedule, info, row->layout->insight->sizes)
           : (TwStencils){0};
  if (info && info->kind == TW_STAGE_WRITE_BACK) {
    add_tag(row, tw_arena_printf(arena, _("copied to %s"), info->tensor->name),
            _("These loops empty the write cache."), row->layout->theme->muted, RANK_RUN);
    return;
  }
  TwTensors written = {0}, read = {0};
  for (int i = 0; i < row->stores.count; i++)
    tw_tensors_add(arena, &written, row->stores.at[i]->stmt->store.buffer);
  read = written;
  for (int i = 0; i < row->stores.count; i++)
    for (int j = 0; j < row->stores.at[i]->accesses.count; j++)
      tw_tensors_add(arena, &read, row->stores.at[i]->accesses.at[j].buffer);
  for (int i = written.count; i < read.count; i++)
    add_read(row, read.at[i], find_shape(row, stencils, read.at[i]));
}

static bool is_in(const TwTrouble *trouble, const char *stage) {
  return g_strcmp0(trouble->store ? trouble->store->stmt->origin.stage : trouble->stage, stage) ==
         0;
}

static void add_vectors(Row *row, int64_t lanes) {
  TwTroubles troubles = row->overview->troubles;
  for (int i = 0; i < troubles.count; i++)
    if (troubles.at[i].kind == TW_TROUBLE_SCALAR && is_in(&troubles.at[i], row->stage->stage))
      return;
  add_tag(row, tw_arena_printf(row->scene->arena, _("vectors of %lld"), (long long)lanes),
          _("Its iterations run side by side in vector registers."), row->layout->theme->good,
          RANK_RUN);
}

static void add_manner(Row *row, const TwStmt *stmt) {
  const TwTheme *theme = row->layout->theme;
  TwArena *arena = row->scene->arena;
  const char *name = stmt->origin.loop ? stmt->origin.loop : stmt->loop.var->name;
  const TwLoopInsight *loop = tw_insight_get_loop(row->layout->insight, stmt);
  if (stmt->loop.mark == TW_LOOP_VECTOR)
    add_vectors(row, stmt->loop.bound > 0 || !loop ? stmt->loop.bound : loop->trips);
  else if (stmt->loop.mark == TW_LOOP_PARALLEL)
    add_tag(row, _("parallel"), tw_arena_printf(arena, _("Threads share the loop %s."), name),
            theme->good, RANK_RUN);
  else if (stmt->loop.mark == TW_LOOP_UNROLLED)
    add_tag(row, _("unrolled"), tw_arena_printf(arena, _("The loop %s is unrolled."), name),
            theme->good, RANK_ASIDE);
}

/* The loop that slides may be one that it shares with another stage. */
static bool slides(const Row *row, const TwStageInfo *info) {
  for (int i = 0; !tw_place_equal(info->compute_place, info->store_place) && i < row->stores.count;
       i++)
    for (int j = 0; j < row->stores.at[i]->loops.count; j++)
      if (tw_loop_slides(row->layout, row->stores.at[i]->loops.at[j]))
        return true;
  return false;
}

static bool is_recurrent(const Row *row, const TwStageInfo *info) {
  const TwStage *stage = tw_kernel_find_stage(row->layout->func->kernel, info->tensor);
  return info->kind == TW_STAGE_COMPUTED && stage && stage->recurrence;
}

/* An open row leaves the name of a device's call to its statement. */
static void add_call(Row *row, const TwStmt *call) {
  const TwLayout *layout = row->layout;
  TwArena *arena = row->scene->arena;
  const char *name = call->call.intrinsic->description->name;
  const TwQueue *queue = tw_call_find_queue(call, layout->target);
  bool is_on_device = tw_call_is_on_device(call);
  if (!is_on_device || row->stage->is_folded)
    add_tag(row, is_on_device ? name : _("tensorized"),
            tw_arena_printf(arena, _("Its inner loops are a call of %s."), name),
            layout->theme->intrinsic, RANK_RUN);
  if (queue)
    add_tag(row, tw_arena_printf(arena, _("queue %s"), queue->name),
            tw_arena_printf(arena,
                            _("A call of %s only starts its work, in the queue %s. The kernel "
                              "waits for it as late as it may."),
                            name, queue->name),
            layout->theme->muted, RANK_RUN);
}

/* From the innermost, which matters most. */
static void add_manners(Row *row) {
  for (int i = row->work.count - 1; i >= 0; i--) {
    const TwStmt *stmt = row->work.at[i];
    if (stmt->kind == TW_STMT_FOR && !tw_is_box_loop(stmt))
      add_manner(row, stmt);
    else if (stmt->kind == TW_STMT_STORE && stmt->store.value->lanes > 1)
      add_vectors(row, stmt->store.value->lanes);
    else if (stmt->kind == TW_STMT_CALL)
      add_call(row, stmt);
  }
}

/* A folded row has those of the caches inside it too. */
static void add_touches(Row *row) {
  TwArena *arena = row->scene->arena;
  for (int i = 0; i < (row->stage->is_folded ? row->members.count : 1); i++) {
    TwDeviceTouches touches =
        tw_touches_of_stage(arena, row->overview->touches, row->members.at[i]);
    if (touches.count > 0)
      tw_append(arena, &row->pieces,
                (Piece){tw_layout_touch(row->layout, arena, touches), .rank = RANK_TROUBLE});
  }
}

/* No model says what a device's copies cost, so this is only a figure, and no trouble. */
static void add_repeats(Row *row) {
  const TwStageInsight *stage = tw_insight_find_stage(row->layout->insight, row->stage->stage);
  if (stage && stage->recomputation >= 1.5 && tw_layout_find_memory(row->layout, stage->name))
    add_tag(row, tw_arena_printf(row->scene->arena, _("%.0f times over"), stage->recomputation),
            _("Each element is made this often, on average. Further out, it would take more memory "
              "and fewer calls."),
            row->layout->theme->muted, RANK_ASIDE);
}

/* An inlined stage whose values are shared has stores, and so a row, of its own. */
static bool has_store(const TwInsight *insight, const char *stage) {
  for (int i = 0; i < insight->stores.count; i++)
    if (g_strcmp0(insight->stores.at[i].stmt->origin.stage, stage) == 0)
      return true;
  return false;
}

static void list_inlined(Row *row, const TwStageInfo *reader, TwStrings *names) {
  for (int i = 0; i < reader->reads.count; i++) {
    const TwStageInfo *read = tw_schedule_find_stage(row->layout->schedule, reader->reads.at[i]);
    if (read && read->is_inlined && !tw_strings_contain(*names, read->name) &&
        !has_store(row->layout->insight, read->name)) {
      tw_append(row->scene->arena, names, read->name);
      list_inlined(row, read, names);
    }
  }
}

static void add_inlined(Row *row, const TwStageInfo *info) {
  TwArena *arena = row->scene->arena;
  TwStrings names = {0};
  list_inlined(row, info, &names);
  if (names.count == 0)
    return;
  g_autofree char *list = tw_join_names(names, G_MAXINT);
  add_tag(row,
          names.count == 1 ? tw_arena_printf(arena, _("%s inlined"), list)
                           : tw_arena_printf(arena, _("%d stages inlined"), names.count),
          tw_arena_printf(arena, _("Computed in its statement, with no buffer: %s."), list),
          row->layout->theme->muted, RANK_ASIDE);
}

static void add_troubles(Row *row) {
  for (int i = 0; i < row->overview->troubles.count; i++) {
    const TwTrouble *trouble = &row->overview->troubles.at[i];
    if (!is_in(trouble, row->stage->stage))
      continue;
    const char *text = /* that of an inlined stage says whose it is */
        g_str_equal(trouble->stage, row->stage->stage)
            ? trouble->label
            : tw_arena_printf(row->scene->arena, "%s %s", trouble->stage, trouble->label);
    add_tag(row, text, trouble->cause, row->layout->theme->error, RANK_TROUBLE);
  }
}

/* One tag for all that is wrong with a cache. Copying it again and again is the root of the rest.
 */
static void add_cache_troubles(Row *row, const char *cache) {
  const TwTrouble *chief = NULL;
  g_autoptr(GString) causes = g_string_new(NULL);
  for (int i = 0; i < row->overview->troubles.count; i++) {
    const TwTrouble *trouble = &row->overview->troubles.at[i];
    if (!is_in(trouble, cache))
      continue;
    g_string_append_printf(causes, "%s%s", chief ? "\n" : "", trouble->cause);
    chief = !chief || trouble->kind == TW_TROUBLE_RECOMPUTED ? trouble : chief;
  }
  TwArena *arena = row->scene->arena;
  if (chief)
    add_tag(row,
            chief->kind == TW_TROUBLE_RECOMPUTED
                ? chief->label
                : tw_arena_printf(arena, _("copy: %s"), chief->label),
            tw_arena_strdup(arena, causes->str), row->layout->theme->error, RANK_TROUBLE);
}

static const char *describe_cache(TwArena *arena, const TwStageInfo *cache) {
  if (cache->kind == TW_STAGE_WRITE_BACK)
    return _("writes cached");
  return tw_arena_printf(arena, cache->kind == TW_STAGE_PACK ? _("%s packed") : _("%s cached"),
                         cache->tensor->name);
}

static void add_caches(Row *row) {
  for (int i = 0; row->stage->is_folded && i < row->allocs.count; i++) {
    TwItem chip = tw_layout_buffer(row->layout, row->scene, row->allocs.at[i], TW_WORDING_BARE, 0);
    const TwStageInfo *cache = tw_schedule_find_stage(row->layout->schedule, chip.tensor);
    if (cache && cache->kind != TW_STAGE_COMPUTED) {
      TwItem words =
          tw_layout_tag(row->layout, describe_cache(row->scene->arena, cache), chip.look.ink, 0);
      chip.text = words.text;
      chip.box = words.box;
    }
    tw_append(row->scene->arena, &row->pieces, (Piece){.item = chip, .rank = RANK_CACHE});
    add_cache_troubles(row, chip.tensor);
  }
}

static bool is_read(const Piece *piece) {
  return piece->rank == RANK_FIRST_READ || piece->rank == RANK_READ;
}

/* Returns how many pieces it leaves out. */
static int choose_pieces(Row *row, double room) {
  int hidden = 0;
  for (Rank rank = 0; rank < RANK_COUNT; rank++)
    for (int i = 0; i < row->pieces.count; i++) {
      Piece *piece = &row->pieces.at[i];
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

static void put(Row *row, TwItem item, double gap) {
  item.box.x = row->left;
  item.box.y = round(row->middle - item.box.height / 2);
  row->left += tw_scene_add(row->scene, row->stage, item)->box.width + gap;
}

static const char *join_pieces(Row *row, bool with_shown) {
  g_autoptr(GString) text = g_string_new(NULL);
  for (int i = 0; i < row->pieces.count; i++) {
    const Piece *piece = &row->pieces.at[i];
    if (piece->is_shown && !with_shown)
      continue;
    g_string_append(text, text->len > 0 ? "\n" : "");
    if (piece->rank == RANK_TROUBLE)
      g_string_append_printf(text, "%s: %s", piece->item.text.text, piece->item.tip);
    else
      g_string_append(text,
                      piece->item.kind == TW_ITEM_TAG ? piece->item.text.text : piece->item.tip);
  }
  return text->len > 0 ? tw_arena_strdup(row->scene->arena, text->str) : NULL;
}

static void put_pieces(Row *row) {
  const TwTheme *theme = row->layout->theme;
  /* The word is worth its room only if nothing has to make way for it. */
  TwItem from = make_words(row, _("from"), theme->muted);
  if (row->pieces.count > 0 && is_read(&row->pieces.at[0]) &&
      choose_pieces(row, row->right - row->left - from.box.width - GAP) == 0)
    put(row, from, GAP);
  int hidden = choose_pieces(row, row->right - row->left);
  if (hidden > 0)
    hidden = choose_pieces(row, row->right - row->left - OVERFLOW_WIDTH);
  bool hides_trouble = false;
  for (int i = 0; i < row->pieces.count; i++) {
    const Piece *piece = &row->pieces.at[i];
    hides_trouble |= !piece->is_shown && piece->rank == RANK_TROUBLE;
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

static void add_share(Row *row) {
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
static void add_definition(Row *row, const TwStageInfo *info) {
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
static int count_single_trips(const Row *row) {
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
  Row row = {.layout = layout,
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
  add_reads(&row, info);
  add_manners(&row);
  if (stage->lead > 0)
    add_tag(&row, tw_arena_printf(scene->arena, _("%d ahead"), stage->lead),
            _("The loop's pipeline fills it for a later iteration."), layout->theme->accent,
            RANK_RUN);
  if (overview->uses_device)
    add_repeats(&row);
  if (info && stage->is_folded && is_recurrent(&row, info))
    add_tag(&row, _("recurrence"),
            _("It needs its own earlier elements, so some loops keep their order."),
            layout->theme->accent, RANK_RUN);
  if (info && slides(&row, info))
    add_tag(&row, _("slides"), _("It keeps what it has computed, and computes only what is new."),
            layout->theme->good, RANK_RUN);
  if (info)
    add_inlined(&row, info);
  add_touches(&row);
  add_troubles(&row);
  add_caches(&row);
  double kept = stage->is_folded ? 0 : MIN(count_single_trips(&row), 2) * LOOP_TAG_WIDTH;
  row.right -= kept;
  put_pieces(&row);
  row.right += kept;
  if (info && info->kind == TW_STAGE_COMPUTED && stage->is_folded && face.width >= ROOMY_WIDTH)
    add_definition(&row, info);
  stage->tip = join_pieces(&row, true);
  return (TwRect){row.left, face.y, row.right - row.left, face.height};
}
