#include "core/insight/device-work.h"

bool tw_call_is_on_device(const TwStmt *call) {
  for (int i = 0; i < call->call.operands.count; i++)
    if (tw_buffer_is_on_device(call->call.operands.at[i].buffer))
      return true;
  return false;
}

bool tw_store_is_on_device(const TwStoreInsight *store) {
  for (int i = 0; i < store->accesses.count; i++)
    if (tw_buffer_is_on_device(store->accesses.at[i].buffer))
      return true;
  return false;
}

const TwQueue *tw_call_find_queue(const TwStmt *call, const TwTarget *target) {
  const TwIntrinsic *intrinsic = call->call.intrinsic;
  const TwImpl *best = call->call.impl;
  for (int i = 0, best_rank = G_MAXINT; !call->call.impl && i < intrinsic->impls.count; i++) {
    const TwImpl *impl = &intrinsic->impls.at[i];
    int rank = target ? tw_target_rank(target, impl->target) : !impl->queue;
    if (rank >= 0 && rank < best_rank) {
      best = impl;
      best_rank = rank;
    }
  }
  return best ? best->queue : NULL;
}
