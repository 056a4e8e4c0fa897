#include "core/device/concurrency.h"

#include "core/analysis/scoped.h"
#include "core/ir/calls.h"
#include "core/ir/walk.h"

static bool refuse_queue(TwArena *arena, const TwStmt *loop, const TwCall *call, GError **error) {
  const char *name = tw_loop_get_name(arena, loop);
  return tw_fail(error, TW_ERROR_REFUSED, NULL,
                 _("%s starts its work in the queue %s, whose calls must start one after another, "
                   "but it is inside the %s loop %s. Leave %s serial, or make the call outside it"),
                 call->intrinsic->description->name, call->impl->queue->name,
                 tw_loop_marks[loop->loop.mark].adjective, name, name);
}

/* Nothing says whether threads share a state or each has its own, so no place would be right. */
static bool check_setups(TwArena *arena, const TwStmt *loop, const TwCall *call, GError **error) {
  for (int i = 0; call->impl && loop->loop.mark == TW_LOOP_PARALLEL && i < call->impl->setups.count;
       i++)
    if (tw_call_needs_setup(call, &call->impl->setups.at[i]))
      return tw_fail(error, TW_ERROR_REFUSED, NULL,
                     _("%s needs the setup %s, which threads cannot share, but it is called in "
                       "the parallel loop %s. Leave that loop serial, or move the setup's text "
                       "into the body"),
                     call->intrinsic->description->name, call->impl->setups.at[i].state,
                     tw_loop_get_name(arena, loop));
  return true;
}

bool tw_check_calls_in_order(const TwFunc *func, GError **error) {
  g_autoptr(TwArena) arena = tw_arena_new();
  TwStmts loops = tw_stmt_list(arena, func->body, TW_STMT_FOR);
  for (int i = 0; i < loops.count; i++) {
    bool is_concurrent = tw_loop_marks[loops.at[i]->loop.mark].is_concurrent;
    TwStmts calls = tw_stmt_list(arena, is_concurrent ? loops.at[i] : NULL, TW_STMT_CALL);
    for (int j = 0; j < calls.count; j++) {
      if (tw_stmt_drives_device(calls.at[j]))
        return refuse_queue(arena, loops.at[i], &calls.at[j]->call, error);
      if (!check_setups(arena, loops.at[i], &calls.at[j]->call, error))
        return false;
    }
  }
  return true;
}
