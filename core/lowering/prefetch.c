/* A prefetch asks for each cache line of the box that a later iteration touches. */
#include "core/analysis/bends.h"
#include "core/analysis/linear.h"
#include "core/analysis/simplify.h"
#include "core/ir/walk.h"
#include "core/lowering/phases.h"

enum { CACHE_LINE = 64, MOST_BENDS = 48, BENDS_KEPT = 12 };

typedef struct {
  TwFacts *facts;
  TwArena *arena;
  const char *name;
  TwStmts loops;
  const TwTensor *buffer;
  TwIntervals box;
  TwVars data_ends; /* that the iteration loads */
  TwVars bins;      /* that it scatters to, which may be any */
  bool is_local, follows_data;
} AccessSearch;

static const TwExpr *sweep(const AccessSearch *search, const TwExpr *index, bool upper) {
  index = tw_is_about_indices(index) ? index : NULL;
  for (int i = search->loops.count - 1; i >= 0; i--) {
    const TwFor *loop = &search->loops.at[i]->loop;
    TwInterval range = {loop->begin, tw_offset(search->arena, loop->end, -1)};
    /* Past a short tile the addresses are only wasted, and a full one has constant bounds. */
    if (loop->bound > 0)
      range.high = tw_offset(search->arena, loop->begin, loop->bound - 1);
    index = tw_bound_over(search->facts, index, loop->var, range, upper);
  }
  if (index && tw_expr_uses_any(index, search->bins))
    return NULL;
  /* A very intricate end would cost more to simplify, and to compute, than the lines it spares. */
  if (index && tw_count_bends(index) > MOST_BENDS)
    return tw_straighten_bound(search->arena, index, upper, BENDS_KEPT);
  return index;
}

static void add_access(AccessSearch *search, const TwTensor *buffer, TwExprs indices) {
  if (!g_str_equal(buffer->name, search->name))
    return;
  search->buffer = buffer;
  for (int i = 0; i < indices.count; i++) {
    TwInterval range = {sweep(search, indices.at[i], false), sweep(search, indices.at[i], true)};
    search->follows_data |= (range.low && tw_expr_uses_any(range.low, search->data_ends)) ||
                            (range.high && tw_expr_uses_any(range.high, search->data_ends));
    if (!range.low || !range.high)
      range = tw_interval_below(search->arena, buffer->shape.at[i]);
    if (i == search->box.count)
      tw_append(search->arena, &search->box, range);
    else
      search->box.at[i] = (TwInterval){tw_min(search->arena, search->box.at[i].low, range.low),
                                       tw_max(search->arena, search->box.at[i].high, range.high)};
  }
}

static bool enter_stmt(const TwStmt *stmt, void *data) {
  AccessSearch *search = data;
  if (stmt->kind == TW_STMT_FOR)
    tw_append(search->arena, &search->loops, stmt);
  else if (stmt->kind == TW_STMT_STORE)
    add_access(search, stmt->store.buffer, stmt->store.indices);
  else if (stmt->kind == TW_STMT_LET)
    tw_append(search->arena, stmt->let.var->is_data_end ? &search->data_ends : &search->bins,
              stmt->let.var);
  else if (stmt->kind == TW_STMT_ALLOC)
    search->is_local |= g_str_equal(stmt->alloc.buffer->name, search->name);
  return true;
}

static void leave_stmt(const TwStmt *stmt, void *data) {
  ((AccessSearch *)data)->loops.count -= stmt->kind == TW_STMT_FOR;
}

static void leave_expr(const TwExpr *expr, void *data) {
  if (expr->op == TW_OP_LOAD)
    add_access(data, expr->tensor, expr->args);
}

static const TwStmt *build_requests(const AccessSearch *search, const TwPrefetch *prefetch,
                                    const TwSite *site) {
  TwArena *arena = search->arena;
  TwOrigin origin = {site->members.at[0]->stage->name, NULL, prefetch->step, TW_ROLE_PREFETCH};
  const TwVar *loop = site->var;
  const TwExpr *later = tw_offset(arena, tw_var(arena, loop), prefetch->distance);
  TW_LIST(TwFor) loops = {0};
  TwExprs indices = {0};
  for (int i = 0; i < search->box.count; i++) {
    int64_t step = i + 1 < search->box.count ? 1 : CACHE_LINE / tw_type_size(search->buffer->type);
    const TwExpr *low = tw_simplify(search->facts, search->box.at[i].low);
    const TwExpr *high = tw_simplify(search->facts, search->box.at[i].high);
    const TwExpr *count = tw_floor_div(arena, tw_sub(arena, high, low), step);
    count = tw_simplify(search->facts, tw_offset(arena, count, 1));
    const TwExpr *index = low;
    if (!tw_expr_equals_int(count, 1)) {
      TwFor line = {tw_var_new(arena, tw_arena_printf(arena, "p%d", i), TW_INDEX), tw_int(arena, 0),
                    .end = tw_expr_replace(arena, count, loop, later)};
      tw_append(arena, &loops, line);
      index = tw_add(arena, low, tw_scale(arena, tw_var(arena, line.var), step));
    }
    tw_append(arena, &indices,
              tw_linear_normalize(arena, tw_expr_replace(arena, index, loop, later)));
  }
  const TwStmt *requests = tw_prefetch(arena, origin, search->buffer, indices);
  for (int i = loops.count - 1; i >= 0; i--)
    requests = tw_for(arena, origin, loops.at[i], requests);
  return requests;
}

static const TwStmt *build_prefetch(TwLowering *lowering, const TwPrefetch *prefetch,
                                    const TwSite *site, const TwStmt *body) {
  AccessSearch search = {lowering->facts, lowering->arena, .name = prefetch->buffer};
  const char *place = tw_site_describe(lowering->arena, site);
  tw_enter_site(lowering, site);
  tw_stmt_visit(body, &(TwVisitor){enter_stmt, leave_stmt, NULL, leave_expr, &search});
  const TwSite *around = site;
  while (around &&
         (!around->var || around->members.at[0]->stage->tensorization.loop != around->var))
    around = around->parent;
  if (around)
    tw_refuse(lowering, _("%s becomes one call, so a prefetch must be outside it"),
              tw_site_describe(lowering->arena, around));
  else if (!search.buffer)
    tw_refuse(lowering, _("nothing inside %s touches %s, so there is nothing to prefetch"), place,
              search.name);
  else if (search.is_local)
    tw_refuse(lowering,
              _("%s is made anew in each iteration of %s, so it cannot be prefetched there"),
              search.name, place);
  else if (search.follows_data)
    tw_refuse(lowering,
              _("data decides which part of %s a later iteration of %s reads; prefetch at the loop "
                "that the data bounds"),
              search.name, place);
  else
    return build_requests(&search, prefetch, site);
  return NULL;
}

const TwStmt *tw_add_prefetches(TwLowering *lowering, const TwSite *site, const TwStmt *body) {
  const TwStmt *all = NULL;
  for (int i = 0; site->var && i < lowering->plan->prefetches.count; i++) {
    const TwPrefetch *prefetch = &lowering->plan->prefetches.at[i];
    for (int j = 0; j < site->members.count; j++) {
      if (site->members.at[j]->stage->loops.at[site->level].var != prefetch->place)
        continue;
      const TwStmt *requests = build_prefetch(lowering, prefetch, site, body);
      if (!requests)
        return NULL;
      all = tw_sequence(lowering->arena, all, requests);
    }
  }
  return tw_sequence(lowering->arena, all, body);
}
