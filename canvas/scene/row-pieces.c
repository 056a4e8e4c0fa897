#include "canvas/scene/row-pieces.h"

#include "canvas/scene/buffers.h"
#include "canvas/scene/figures.h"
#include "canvas/scene/stencil.h"
#include "canvas/scene/touch-marks.h"
#include "core/analysis/box-loops.h"
#include "core/ir/attributes.h"
#include "core/ir/walk.h"

TwItem tw_row_make_words(TwRowDraft *row, const char *text, TwColor ink) {
  TwText words = {text, TW_FONT_SMALL, row->right - row->left, false};
  TwItem item = tw_layout_label(row->layout, words, ink, 0, 0);
  item.box.height = TW_TAG_HEIGHT;
  return item;
}

static void add_tag(TwRowDraft *row, const char *text, const char *tip, TwColor color,
                    TwPieceRank rank) {
  TwArena *arena = row->scene->arena;
  for (int i = 0; i < row->pieces.count; i++)
    if (rank != TW_RANK_TROUBLE && row->pieces.at[i].item.kind == TW_ITEM_TAG &&
        g_str_equal(row->pieces.at[i].item.text.text, text))
      return;
  TwItem tag = tw_layout_tag(row->layout, text, color, 0);
  tag.kind = TW_ITEM_TAG;
  tag.stage = row->stage->stage;
  tag.tip = tip;
  if (rank != TW_RANK_TROUBLE && row->is_tinted)
    tag.look.fill = row->layout->theme->surface;
  if (rank == TW_RANK_TROUBLE) {
    tag.name = tw_arena_printf(arena, _("trouble %s in %s"), text, row->stage->stage);
    tag.look.stroke = tw_layout_tint(row->layout, color, 0.55);
    tag.look.line_width = 1;
  }
  tw_append(arena, &row->pieces, (TwRowPiece){.item = tag, .rank = rank});
}

static const char *find_shape(TwRowDraft *row, TwStencils stencils, const TwTensor *buffer) {
  const char *shape = NULL;
  for (int i = 0; !shape && i < stencils.count; i++)
    if (stencils.at[i].tensor == tw_tensor_held(buffer))
      shape = tw_stencil_describe_shape(row->scene->arena, &stencils.at[i]);
  return shape;
}

static void add_read(TwRowDraft *row, const TwTensor *buffer, const char *shape) {
  TwArena *arena = row->scene->arena;
  TwRowPiece read = {tw_row_make_words(row, buffer->name, tw_layout_color(row->layout, buffer)),
                     .rank = row->pieces.count == 0 ? TW_RANK_FIRST_READ : TW_RANK_READ};
  read.item.tensor = buffer->name;
  read.item.tip = tw_arena_printf(arena, shape ? _("Reads %s, %s") : _("Reads %s"), buffer->name,
                                  shape ? shape : "");
  if (shape)
    read.suffix =
        tw_row_make_words(row, tw_arena_printf(arena, ", %s", shape), row->layout->theme->muted);
  if (row->stage->is_folded) { /* when it is open, its statement has the handles */
    read.item.kind = TW_ITEM_READ;
    read.item.look.fill = read.item.look.ink;
    read.item.stage = row->stage->stage;
    read.item.name = tw_arena_printf(arena, _("read %s in %s"), buffer->name, row->stage->stage);
  }
  tw_append(arena, &row->pieces, read);
}

static void add_reads(TwRowDraft *row, const TwStageInfo *info) {
  TwArena *arena = row->scene->arena;
  TwStencils stencils =
      info ? tw_find_stage_stencils(arena, row->layout->schedule, info, row->layout->insight->sizes)
           : (TwStencils){0};
  if (info && info->kind == TW_STAGE_WRITE_BACK) {
    add_tag(row, tw_arena_printf(arena, _("copied to %s"), info->tensor->name),
            _("These loops empty the write cache."), row->layout->theme->muted, TW_RANK_RUN);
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

static void add_vectors(TwRowDraft *row, int64_t lanes) {
  TwTroubles troubles = row->overview->troubles;
  for (int i = 0; i < troubles.count; i++)
    if (troubles.at[i].kind == TW_TROUBLE_SCALAR && is_in(&troubles.at[i], row->stage->stage))
      return;
  add_tag(row, tw_arena_printf(row->scene->arena, _("vectors of %lld"), (long long)lanes),
          _("Its iterations run side by side in vector registers."), row->layout->theme->good,
          TW_RANK_RUN);
}

static void add_manner(TwRowDraft *row, const TwStmt *stmt) {
  const TwTheme *theme = row->layout->theme;
  TwArena *arena = row->scene->arena;
  const char *name = stmt->origin.loop ? stmt->origin.loop : stmt->loop.var->name;
  const TwLoopInsight *loop = tw_insight_get_loop(row->layout->insight, stmt);
  if (stmt->loop.mark == TW_LOOP_VECTOR)
    add_vectors(row, stmt->loop.bound > 0 || !loop ? stmt->loop.bound : loop->trips);
  else if (stmt->loop.mark == TW_LOOP_PARALLEL)
    add_tag(row, _("parallel"), tw_arena_printf(arena, _("Threads share the loop %s."), name),
            theme->good, TW_RANK_RUN);
  else if (stmt->loop.mark == TW_LOOP_UNROLLED)
    add_tag(row, _("unrolled"), tw_arena_printf(arena, _("The loop %s is unrolled."), name),
            theme->good, TW_RANK_ASIDE);
}

/* The loop that slides may be one that it shares with another stage. */
static bool slides(const TwRowDraft *row, const TwStageInfo *info) {
  for (int i = 0; !tw_place_equal(info->compute_place, info->store_place) && i < row->stores.count;
       i++)
    for (int j = 0; j < row->stores.at[i]->loops.count; j++)
      if (tw_loop_slides(row->layout, row->stores.at[i]->loops.at[j]))
        return true;
  return false;
}

static bool is_recurrent(const TwRowDraft *row, const TwStageInfo *info) {
  const TwStage *stage = tw_kernel_find_stage(row->layout->func->kernel, info->tensor);
  return info->kind == TW_STAGE_COMPUTED && stage && stage->recurrence;
}

/* An open row leaves the name of a device's call to its statement. */
static void add_call(TwRowDraft *row, const TwStmt *call) {
  const TwLayout *layout = row->layout;
  TwArena *arena = row->scene->arena;
  const char *name = call->call.intrinsic->description->name;
  const TwQueue *queue = tw_call_find_queue(call, layout->target);
  bool is_on_device = tw_call_is_on_device(call);
  if (!is_on_device || row->stage->is_folded)
    add_tag(row, is_on_device ? name : _("tensorized"),
            tw_arena_printf(arena, _("Its inner loops are a call of %s."), name),
            layout->theme->intrinsic, TW_RANK_RUN);
  if (queue)
    add_tag(row, tw_arena_printf(arena, _("queue %s"), queue->name),
            tw_arena_printf(arena,
                            _("A call of %s only starts its work, in the queue %s. The kernel "
                              "waits for it as late as it may."),
                            name, queue->name),
            layout->theme->muted, TW_RANK_RUN);
}

/* From the innermost, which matters most. */
static void add_manners(TwRowDraft *row) {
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
static void add_touches(TwRowDraft *row) {
  TwArena *arena = row->scene->arena;
  for (int i = 0; i < (row->stage->is_folded ? row->members.count : 1); i++) {
    TwDeviceTouches touches =
        tw_touches_of_stage(arena, row->overview->touches, row->members.at[i]);
    if (touches.count > 0)
      tw_append(
          arena, &row->pieces,
          (TwRowPiece){tw_layout_touch(row->layout, arena, touches, (row->right - row->left) * 0.7),
                       .rank = TW_RANK_TROUBLE});
  }
}

/* No model says what a device's copies cost, so this is only a figure, and no trouble. */
static void add_repeats(TwRowDraft *row) {
  const TwStageInsight *stage = tw_insight_find_stage(row->layout->insight, row->stage->stage);
  if (stage && stage->recomputation >= 1.5 && tw_layout_find_memory(row->layout, stage->name))
    add_tag(row, tw_arena_printf(row->scene->arena, _("%.0f times over"), stage->recomputation),
            _("Each element is copied or computed this often on average, counting padding."),
            row->layout->theme->muted, TW_RANK_ASIDE);
}

/* An inlined stage whose values are shared has stores, and so a row, of its own. */
static bool has_store(const TwInsight *insight, const char *stage) {
  for (int i = 0; i < insight->stores.count; i++)
    if (g_strcmp0(insight->stores.at[i].stmt->origin.stage, stage) == 0)
      return true;
  return false;
}

static void list_inlined(TwRowDraft *row, const TwStageInfo *reader, TwStrings *names) {
  for (int i = 0; i < reader->reads.count; i++) {
    const TwStageInfo *read = tw_schedule_find_stage(row->layout->schedule, reader->reads.at[i]);
    if (read && read->is_inlined && !tw_strings_contain(*names, read->name) &&
        !has_store(row->layout->insight, read->name)) {
      tw_append(row->scene->arena, names, read->name);
      list_inlined(row, read, names);
    }
  }
}

static void add_inlined(TwRowDraft *row, const TwStageInfo *info) {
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
          row->layout->theme->muted, TW_RANK_ASIDE);
}

static void add_troubles(TwRowDraft *row) {
  for (int i = 0; i < row->overview->troubles.count; i++) {
    const TwTrouble *trouble = &row->overview->troubles.at[i];
    if (!is_in(trouble, row->stage->stage))
      continue;
    const char *text = /* that of an inlined stage says whose it is */
        g_str_equal(trouble->stage, row->stage->stage)
            ? trouble->label
            : tw_arena_printf(row->scene->arena, "%s %s", trouble->stage, trouble->label);
    add_tag(row, text, trouble->cause, row->layout->theme->error, TW_RANK_TROUBLE);
  }
}

/* One tag for all that is wrong with a cache. Copying it again and again is the root of the rest.
 */
static void add_cache_troubles(TwRowDraft *row, const char *cache) {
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
            tw_arena_strdup(arena, causes->str), row->layout->theme->error, TW_RANK_TROUBLE);
}

static const char *describe_cache(TwArena *arena, const TwStageInfo *cache) {
  if (cache->kind == TW_STAGE_WRITE_BACK)
    return _("writes cached");
  return tw_arena_printf(arena, cache->kind == TW_STAGE_PACK ? _("%s packed") : _("%s cached"),
                         cache->tensor->name);
}

static void add_caches(TwRowDraft *row) {
  for (int i = 0; row->stage->is_folded && i < row->allocs.count; i++) {
    TwItem chip = tw_layout_buffer(row->layout, row->scene, row->allocs.at[i], TW_WORDING_BARE, 0);
    const TwStageInfo *cache = tw_schedule_find_stage(row->layout->schedule, chip.tensor);
    if (cache && cache->kind != TW_STAGE_COMPUTED) {
      TwItem words =
          tw_layout_tag(row->layout, describe_cache(row->scene->arena, cache), chip.look.ink, 0);
      chip.text = words.text;
      chip.box = words.box;
    }
    tw_append(row->scene->arena, &row->pieces, (TwRowPiece){.item = chip, .rank = TW_RANK_CACHE});
    add_cache_troubles(row, chip.tensor);
  }
}

void tw_row_list_pieces(TwRowDraft *row, const TwStageInfo *info) {
  add_reads(row, info);
  add_manners(row);
  if (row->stage->lead > 0)
    add_tag(row, tw_arena_printf(row->scene->arena, _("%d ahead"), row->stage->lead),
            _("The loop's pipeline fills it for a later iteration."), row->layout->theme->accent,
            TW_RANK_RUN);
  if (row->overview->uses_device)
    add_repeats(row);
  if (info && row->stage->is_folded && is_recurrent(row, info))
    add_tag(row, _("recurrence"),
            _("It needs its own earlier elements, so some loops keep their order."),
            row->layout->theme->accent, TW_RANK_RUN);
  if (info && slides(row, info))
    add_tag(row, _("slides"), _("It keeps what it has computed, and computes only what is new."),
            row->layout->theme->good, TW_RANK_RUN);
  if (info)
    add_inlined(row, info);
  add_touches(row);
  add_troubles(row);
  add_caches(row);
}
