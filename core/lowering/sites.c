#include "core/lowering/sites.h"

#include "core/ir/walk.h"

bool tw_site_is_within(const TwSite *site, const TwSite *outer) {
  while (site->depth > outer->depth)
    site = site->parent;
  return site == outer;
}

const TwSite *tw_site_find_common(const TwSite *a, const TwSite *b) {
  while (!tw_site_is_within(b, a))
    a = a->parent;
  return a;
}

bool tw_site_is_in_call(const TwSite *site) {
  const TwPlanStage *stage = site->members.at[0]->stage;
  return stage->tensorization.loop &&
         tw_plan_stage_find_level(stage, stage->tensorization.loop) <= site->level;
}

TwSites tw_site_list_path(TwArena *arena, const TwSite *site, const TwSite *outer) {
  TwSites path = {.count = site->depth - outer->depth};
  path.at = tw_new_array(arena, const TwSite *, path.count);
  for (int i = path.count - 1; i >= 0; i--, site = site->parent)
    path.at[i] = site;
  return path;
}

TwPlace tw_site_get_place(const TwSite *site) {
  return site->var ? tw_loop(site->members.at[0]->stage->name, site->var->name) : TW_ROOT;
}

const char *tw_site_describe(TwArena *arena, const TwSite *site) {
  return tw_place_format(arena, tw_site_get_place(site));
}

const TwSite *tw_stage_node_get_body(const TwStageNode *node) {
  return node->sites[node->stage->loops.count];
}

const TwSite *tw_stage_node_get_site(const TwStageNode *node, int level) {
  return level < 0 ? node->place : node->sites[level];
}

const TwStageNode *tw_stage_node_get_leader(const TwStageNode *node) {
  while (node->stage->is_epilogue)
    node = node->host;
  return node;
}

int tw_stage_node_match_dimension(const TwStageNode *node, const TwStageNode *ancestor,
                                  int dimension) {
  if (node == ancestor)
    return dimension;
  dimension = tw_stage_node_match_dimension(node->host, ancestor, dimension);
  return node->dimensions ? node->dimensions[dimension] : dimension;
}

bool tw_stage_node_keeps_its_past(const TwStageNode *node) {
  return node->recurrence.count > 0 && !node->store->parent && node->store == node->place &&
         node->write_backs.count == 0;
}

bool tw_stage_node_is_output(const TwStageNode *node) {
  return node->stage->kind == TW_STAGE_COMPUTED && node->stage->tensor->kind == TW_TENSOR_OUTPUT;
}

bool tw_stage_node_is_read_copy(const TwStageNode *node) {
  return !node->stage->definition && !node->host;
}

bool tw_stage_node_is_reduction(const TwStageNode *node) {
  return node->stage->roots.count > node->stage->spatial_count;
}

int tw_stage_node_find_init_level(const TwStageNode *node) {
  int level = tw_plan_stage_find_reduction(node->stage);
  if (!tw_stage_node_is_reduction(node) ||
      (node->write_backs.count > 0 &&
       node->write_backs.at[node->write_backs.count - 1]->host_level >= level))
    return -1;
  const TwVar *region = node->stage->tensorization.loop;
  return region ? MIN(level, tw_plan_stage_find_level(node->stage, region)) : level;
}

int tw_stage_node_find_innermost(const TwStageNode *node, const TwExpr *expr) {
  int level = node->stage->loops.count - 1;
  while (level >= 0 && !tw_expr_uses_var(expr, node->sites[level]->var))
    level--;
  return level;
}

bool tw_stage_node_is_slanted(const TwStageNode *node) {
  for (int i = 0; node->stage->kind == TW_STAGE_PACK && i < node->readers.count; i++)
    if (tw_stage_node_is_slanted(node->readers.at[i].reader))
      return true;
  return tw_plan_stage_find_slanted(node->stage) ||
         (node->host && tw_stage_node_is_slanted(node->host));
}

TwVars tw_stage_node_list_loops(TwArena *arena, const TwStageNode *node, int level) {
  TwVars loops = {0};
  for (int i = level + 1; i < node->stage->loops.count; i++)
    tw_append(arena, &loops, node->sites[i]->var);
  return loops;
}

const TwStageNode *tw_stage_node_find_holder(const TwStageNode *node, int level) {
  const TwStageNode *holder = node;
  for (int i = 0; i < node->write_backs.count && node->write_backs.at[i]->host_level <= level; i++)
    holder = node->write_backs.at[i];
  return holder;
}

const TwStageNode *tw_stage_node_find_writer(const TwStageNode *holder) {
  const TwStageNode *host = holder->stage->kind == TW_STAGE_WRITE_BACK ? holder->host : holder;
  const TwStageNode *writer = host;
  for (int i = host->write_backs.count - 1; i >= 0 && host->write_backs.at[i] != holder; i--)
    writer = host->write_backs.at[i];
  return writer;
}

static bool may_read_device(const TwStageNode *epilogue, const TwMemory *memory) {
  const TwIntrinsic *intrinsic = epilogue->stage->tensorization.intrinsic;
  for (int i = 0; intrinsic && !intrinsic->is_builtin && i < intrinsic->demands.count - 1; i++) {
    const TwDemand *demand = &intrinsic->demands.at[i];
    if (demand->memory ? demand->memory == memory : !demand->is_global)
      return true;
  }
  for (int i = 0; i < epilogue->epilogues.count; i++)
    if (may_read_device(epilogue->epilogues.at[i], memory))
      return true;
  return false;
}

bool tw_write_back_precedes_epilogues(const TwStageNode *write_back) {
  const TwStageNode *host = write_back->host;
  const TwMemory *memory = write_back->stage->memory;
  if (!tw_is_device(memory) || !write_back->stage->tensorization.loop)
    return false;
  bool has_epilogue = false;
  for (int i = 0; i < host->epilogues.count; i++) {
    if (host->epilogues.at[i]->host_level != write_back->host_level)
      continue;
    if (may_read_device(host->epilogues.at[i], memory))
      return false;
    has_epilogue = true;
  }
  const TwStageNode *inner = tw_stage_node_find_writer(write_back);
  return has_epilogue && (inner == host || inner->host_level != write_back->host_level ||
                          tw_write_back_precedes_epilogues(inner));
}

bool tw_write_back_is_needed(const TwStageNode *write_back) {
  const TwStageNode *host = write_back->host;
  if (tw_write_back_precedes_epilogues(write_back))
    return true;
  for (int i = 0; i < host->readers.count; i++) {
    const TwStageNode *follower = tw_read_find_follower(&host->readers.at[i]);
    if (!follower || follower->host_level < write_back->host_level)
      return true;
  }
  return tw_stage_node_is_output(host) || host->readers.count == 0;
}

/* A read by a member, or by a copy that stands in for such a read. */
static bool is_own_read(const TwStageRead *read) {
  const TwStageNode *reader = read->reader;
  return !read->source->host && tw_read_is_recurrent(read) &&
         (reader->stage->recurrence == read->source->stage->recurrence ||
          tw_stage_node_is_read_copy(reader));
}

static void add_demands(TwArena *arena, const TwStageNode *node, TwReads *reads) {
  for (int i = 0; i < node->readers.count; i++)
    if (!tw_read_find_follower(&node->readers.at[i]) && !is_own_read(&node->readers.at[i]))
      tw_append(arena, reads, node->readers.at[i]);
  for (int i = 0; i < node->epilogues.count; i++)
    add_demands(arena, node->epilogues.at[i], reads);
}

TwReads tw_stage_node_list_demands(TwArena *arena, const TwStageNode *node) {
  TwReads reads = {0};
  if (!node->host && (node->place->parent || !node->stage->definition))
    add_demands(arena, node, &reads);
  return reads;
}

const TwStageRead *tw_stage_node_find_read(const TwStageNode *node, const TwTensor *tensor) {
  for (int i = 0; i < node->reads.count; i++)
    if (node->reads.at[i].tensor == tensor)
      return &node->reads.at[i];
  return NULL;
}

const TwStageNode *tw_read_find_follower(const TwStageRead *read) {
  for (const TwStageNode *node = read->reader; node->stage->is_epilogue; node = node->host)
    if (node->host == read->source)
      return node;
  return NULL;
}

bool tw_site_is_in_recurrence(const TwSite *site, const TwStageNode *node) {
  for (int i = 0; i < node->recurrence.count; i++)
    if (tw_site_is_within(site, node->recurrence.at[i]->sites[0]))
      return true;
  return false;
}

bool tw_read_is_recurrent(const TwStageRead *read) {
  return read->source &&
         tw_site_is_in_recurrence(tw_stage_node_get_body(read->reader), read->source);
}

TwExprs tw_list_loads_of(TwArena *arena, const TwExpr *value, const TwTensor *tensor) {
  TwExprs all = tw_expr_list_loads(arena, value);
  TwExprs loads = {0};
  for (int i = 0; i < all.count; i++)
    if (all.at[i]->tensor == tensor)
      tw_append(arena, &loads, all.at[i]);
  return loads;
}

static void add_different_loads(TwArena *arena, const TwExpr *expr, const TwTensor *tensor,
                                TwExprs *loads) {
  if (expr->op == TW_OP_LOAD && (expr->tensor == tensor || expr->tensor->holds == tensor) &&
      tw_exprs_find(*loads, expr) < 0)
    tw_append(arena, loads, expr);
  for (int i = 0; i < expr->args.count; i++)
    add_different_loads(arena, expr->args.at[i], tensor, loads);
}

TwExprs tw_list_different_loads(TwArena *arena, const TwExpr *value, const TwTensor *tensor) {
  TwExprs loads = {0};
  add_different_loads(arena, value, tensor, &loads);
  return loads;
}

static const TwExpr *drop_alias(const TwExpr *expr, void *arena) {
  return expr->op == TW_OP_LOAD && expr->tensor->holds
             ? tw_load(arena, expr->tensor->holds, expr->args)
             : expr;
}

const TwExpr *tw_expr_drop_aliases(TwArena *arena, const TwExpr *expr) {
  return tw_expr_rewrite(expr, &(TwRewriter){arena, .after_expr = drop_alias, .data = arena});
}
