#include "canvas/scene/overview.h"

#include "core/insight/cost.h"
#include "core/schedule/device.h"

#include <math.h>

static double *find_slot(TwArena *arena, GHashTable *table, const char *name) {
  double *slot = g_hash_table_lookup(table, name);
  if (!slot)
    g_hash_table_insert(table, (char *)name, slot = tw_new(arena, double));
  return slot;
}

static GHashTable *new_table(TwArena *arena) {
  return tw_arena_adopt(arena, g_hash_table_new(g_str_hash, g_str_equal),
                        (GDestroyNotify)g_hash_table_unref);
}

static GHashTable *estimate_shares(TwArena *arena, const TwLayout *layout) {
  const TwInsight *insight = layout->insight;
  g_autofree double *cycles = g_new(double, insight->stores.count);
  double total = 0;
  for (int i = 0; i < insight->stores.count; i++)
    total += cycles[i] = tw_store_estimate_cycles(insight, &insight->stores.at[i], layout->machine);
  GHashTable *shares = new_table(arena);
  for (int i = 0; total > 0 && i < insight->stores.count; i++) {
    const char *stage = insight->stores.at[i].stmt->origin.stage;
    if (stage)
      *find_slot(arena, shares, stage) += cycles[i] / total;
  }
  return shares;
}

static void add_up(TwArena *arena, const TwSchedule *schedule, TwOverview *overview) {
  GHashTable *totals = overview->totals = new_table(arena);
  TwStageInfos stages = tw_schedule_get_stages(schedule);
  for (int i = 0; i < stages.count; i++) {
    const TwStageInfo *stage = &stages.at[i];
    bool is_guest = stage->kind != TW_STAGE_COMPUTED && stage->compute_place.stage;
    double *total = find_slot(arena, totals, is_guest ? stage->compute_place.stage : stage->name);
    *total += tw_overview_get_share(overview, stage->name);
    overview->largest = MAX(overview->largest, *total);
  }
}

TwOverview tw_layout_get_overview(const TwLayout *layout, TwArena *arena) {
  TwOverview overview = {.is_measured = layout->shares && g_hash_table_size(layout->shares) > 0};
  overview.uses_device = tw_func_uses_device(layout->insight->nest);
  overview.shares = overview.uses_device   ? new_table(arena)
                    : overview.is_measured ? layout->shares
                                           : estimate_shares(arena, layout);
  if (overview.uses_device)
    overview.touches = tw_schedule_list_touches(arena, layout->schedule, layout->target);
  add_up(arena, layout->schedule, &overview);
  overview.troubles = tw_list_measured_troubles(arena, layout->schedule, layout->insight,
                                                layout->machine, layout->shares);
  return overview;
}

double tw_overview_get_share(const TwOverview *overview, const char *stage) {
  const double *share = stage ? g_hash_table_lookup(overview->shares, stage) : NULL;
  return share ? *share : 0;
}

double tw_overview_get_heat(const TwOverview *overview, const char *stage) {
  if (overview->uses_device) /* the memories have the colour */
    return 0;
  if (overview->largest <= 0)
    return 1;
  const double *total = stage ? g_hash_table_lookup(overview->totals, stage) : NULL;
  double relative = (total ? *total : tw_overview_get_share(overview, stage)) / overview->largest;
  return CLAMP((relative - 0.1) / 0.5, 0, 1);
}

void tw_layout_share_bar(const TwLayout *layout, const TwOverview *overview, TwScene *scene,
                         const TwItem *parent, TwRect box, double share) {
  const TwTheme *theme = layout->theme;
  TwItem bar = {.box = box,
                .look = {.is_filled = true,
                         .fill = tw_layout_tint(layout, theme->muted, 0.14),
                         .radius = box.height / 2}};
  const TwItem *track = tw_scene_add(scene, parent, bar);
  bar.box.width = share > 0 ? round(box.width * MIN(share / overview->largest, 1)) : 0;
  bar.look.fill = overview->is_measured ? theme->time : tw_layout_tint(layout, theme->muted, 0.6);
  if (bar.box.width >= 1)
    tw_scene_add(scene, track, bar);
}
