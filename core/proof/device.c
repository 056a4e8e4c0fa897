/* The second proof. The first (proof.c) reads the nest as if each call finished at once, found its
 * device ready, and each buffer had memory of its own. This one shows that the function does the
 * same once it has its waits, setups and offsets. It knows nothing of how they were chosen, and
 * nothing of values: it asks only what happens between what.
 *
 *   events.c    lists the accesses, calls, waits and setups, with the loops and tests around them
 *   instants.c  sets of executions in a given order; with quotients.c for fused loops
 *   inquiry.c   turns what is left of such a set into a counterexample
 *   layouts.c   buffers that share bytes are never both live
 *   waits.c     a call is waited for before whatever conflicts with it
 *   setups.c    a call finds its own values in each state; with differences.c */
#include "core/proof/device.h"

#include "core/proof/layouts.h"
#include "core/proof/setups.h"
#include "core/proof/waits.h"

/* A queue's counters and a state belong to one thread, and the rest takes the text for the order.
 */
static void check_serial(TwInquiry *inquiry, const TwProvedEvent *event) {
  for (int i = 0; i < event->depth; i++) {
    const TwStmt *loop = tw_event_get_loop(event, i)->loop;
    if (!tw_loop_marks[loop->loop.mark].is_concurrent)
      continue;
    const TwQueue *queue = tw_event_get_queue(event);
    const char *fault = tw_arena_printf(
        inquiry->arena,
        queue ? _("The queue %s is used in the loop %s, whose iterations run at once.")
              : _("The state %s is set in the loop %s, whose iterations run at once."),
        queue ? queue->name : event->stmt->setup.text->state, loop->loop.var->name);
    tw_inquiry_reject_event(inquiry, event, fault);
    return;
  }
}

static void run_checks(TwInquiry *inquiry) {
  const TwEventLog *log = &inquiry->log;
  for (int i = 0; i < log->calls.count; i++)
    if (tw_event_get_queue(log->calls.at[i]))
      check_serial(inquiry, log->calls.at[i]);
  for (int i = 0; i < log->waits.count; i++)
    check_serial(inquiry, log->waits.at[i]);
  for (int i = 0; i < log->setups.count; i++)
    check_serial(inquiry, log->setups.at[i]);
  tw_check_layouts(inquiry);
  tw_check_setups(inquiry);
  tw_check_waits(inquiry);
  tw_inquiry_goes_on(inquiry); /* the last check may have spent its budget */
}

TwAttempt tw_attempt_device_proof(TwArena *arena, const TwFunc *func, TwBindings fixed,
                                  GCancellable *cancellable) {
  g_autoptr(isl_ctx) ctx = tw_isl_ctx_new(TW_OPERATIONS_PER_CHECK);
  g_autoptr(TwArena) scratch = tw_arena_new();
  gulong handler = tw_abort_on_cancel(ctx, cancellable);
  TwInquiry inquiry = {arena, func, tw_log_events(scratch, func),
                       .verdict.outcome = TW_ATTEMPT_PROVED};
  TwAffine *affine = &inquiry.sizes.affine;
  *affine = (TwAffine){.ctx = ctx, scratch, fixed.count ? (TwVars){0} : func->kernel->sizes, fixed};
  inquiry.sizes.points = tw_set_keep(scratch, tw_affine_start(affine, func->assumptions));
  affine->unknowns = (TwExprs){0}; /* the set has dropped those of the assumptions */
  run_checks(&inquiry);
  g_cancellable_disconnect(cancellable, handler);
  return inquiry.verdict;
}
