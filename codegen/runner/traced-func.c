#include "codegen/runner/traced-func.h"

#include "codegen/runner/child/protocol.h"
#include "core/intrinsics/description.h"
#include "core/ir/attributes.h"
#include "core/ir/walk.h"

typedef struct {
  TwArena *arena;
  bool waits_at_once;
  TwEventSites *sites;
} EventMarker;

static int number_site(const EventMarker *marker, TwEventSite site) {
  TwEventSites *sites = marker->sites;
  for (int i = 0; i < sites->count; i++)
    if (sites->at[i].kind == site.kind && g_str_equal(sites->at[i].name, site.name) &&
        g_strcmp0(sites->at[i].stage, site.stage) == 0 &&
        g_strcmp0(sites->at[i].queue, site.queue) == 0)
      return i;
  tw_append(marker->arena, sites, site);
  return sites->count - 1;
}

static const TwStmt *tell(const EventMarker *marker, const TwStmt *stmt, const char *callee,
                          int site) {
  TwArena *arena = marker->arena;
  return tw_eval(arena, stmt->origin,
                 tw_extern(arena, TW_I32, callee, TW_EXPRS(tw_int(arena, site))));
}

/* A call may have to wait too, for room in its queue. */
static const TwStmt *begin(const EventMarker *marker, const TwStmt *stmt, const TwQueue *queue) {
  int site = queue && !marker->waits_at_once
                 ? number_site(marker, (TwEventSite){TW_EVENT_WAIT, queue->name, stmt->origin.stage,
                                                     .queue = queue->name})
                 : TW_NO_SITE;
  return tw_sequence(marker->arena, tell(marker, stmt, "tw_trace_begin", site), stmt);
}

static const TwStmt *end(const EventMarker *marker, const TwStmt *stmt, const TwStmt *begun,
                         TwEventSite site) {
  site.stage = stmt->origin.stage;
  return tw_sequence(marker->arena, begun,
                     tell(marker, stmt, "tw_trace_end", number_site(marker, site)));
}

static const TwStmt *trace_call(const EventMarker *marker, const TwStmt *stmt) {
  const TwCall *call = &stmt->call;
  const TwQueue *queue = call->impl->queue;
  const TwStmt *begun = begin(marker, stmt, queue);
  if (queue && marker->waits_at_once) {
    TwStmt wait = {TW_STMT_WAIT, stmt->origin, .wait = {.impl = call->impl}};
    begun = tw_sequence(marker->arena, begun, tw_clone(marker->arena, TwStmt, &wait));
  }
  return end(
      marker, stmt, begun,
      (TwEventSite){call->mode == TW_CALL_INIT ? TW_EVENT_INIT : TW_EVENT_CALL,
                    call->intrinsic->description->name, .queue = queue ? queue->name : NULL,
                    .reduces = tw_intrinsic_get_stage(call->intrinsic)->reduction_axes.count > 0});
}

/* Like a wait, it ends its own event, and only where its text runs. */
static const TwStmt *trace_setup(const EventMarker *marker, const TwStmt *stmt) {
  TwEventSite site = {TW_EVENT_SETUP, stmt->setup.text->state, .stage = stmt->origin.stage};
  return tw_sequence(marker->arena, tell(marker, stmt, "tw_trace_begin", number_site(marker, site)),
                     stmt);
}

static const TwStmt *trace_stmt(const TwStmt *stmt, void *data) {
  const EventMarker *marker = data;
  switch (stmt->kind) {
  case TW_STMT_CALL: return trace_call(marker, stmt);
  case TW_STMT_WAIT: return begin(marker, stmt, stmt->wait.impl->queue);
  case TW_STMT_SETUP: return trace_setup(marker, stmt);
  default: return NULL;
  }
}

const TwFunc *tw_make_traced(TwArena *arena, const TwFunc *func, bool waits_at_once,
                             TwEventSites *sites) {
  EventMarker marker = {arena, waits_at_once, sites};
  const TwStmt *body =
      tw_stmt_rewrite(func->body, &(TwRewriter){arena, trace_stmt, .data = &marker});
  return tw_func_set_attr(arena, tw_func_with_body(arena, func, body),
                          (TwAttr){"c.traced", .value = "true"});
}
