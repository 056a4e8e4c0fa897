#include "codegen/runner/child.h"

#include "codegen/runner/entry.h"
#include "core/passes/pipeline.h"

#include <glib/gstdio.h>
#include <signal.h>

TwFunc *tw_lower_for_run(const TwSchedule *schedule, const TwRunOptions *options,
                         GCancellable *cancellable, GError **error) {
  TwPassConfig config = options->passes;
  config.target = tw_run_options_get_target(options).name;
  config.cancellable = cancellable;
  return tw_pipeline_lower(schedule, &config, error);
}

static bool compile_driver(const TwSandbox *scratch, GError **error) {
  const char *const *files =
      TW_NAMES("driver.c", "buffers.h", "channel.h", "protocol.h", "restore.h", "trace.h");
  TwCompile driver = {.output = "driver.o",
                      .sources = TW_NAMES(files[0]),
                      .headers = files + 1,
                      .mode = "-c -O0 -w",
                      .is_portable = true};
  for (int i = 0; files[i]; i++)
    if (!tw_sandbox_unpack(scratch, files[i], error))
      return false;
  bool is_compiled = tw_compile(scratch, &driver, error);
  /* Beside the kernel, they would hide the user's headers of the same names. */
  for (int i = 0; files[i]; i++)
    g_unlink(tw_sandbox_get_path(scratch, files[i]));
  return is_compiled;
}

static bool compile(const TwSandbox *scratch, const TwCode *code, GError **error) {
  g_autofree char *entry = tw_write_entry(code);
  TwCompile program = {.output = TW_CHILD_PROGRAM,
                       .sources = TW_NAMES(TW_CHILD_SOURCE, "entry.c", "driver.o"),
                       .code = code};
  return compile_driver(scratch, error) && tw_sandbox_write(scratch, "entry.c", entry, error) &&
         tw_sandbox_write(scratch, TW_CHILD_SOURCE, code->source, error) &&
         tw_compile(scratch, &program, error);
}

TwChild *tw_child_new(const TwCode *code, const TwRunOptions *options, GCancellable *cancellable,
                      GError **error) {
  g_autoptr(TwSandbox) scratch = tw_sandbox_new(options, cancellable, error);
  if (!scratch || !compile(scratch, code, error))
    return NULL;
  tw_arena_keep(scratch->arena, code->arena);
  TwChild *child = tw_new(scratch->arena, TwChild);
  *child = (TwChild){g_steal_pointer(&scratch), .code = code};
  return child;
}

TwChild *tw_child_new_for_func(const TwFunc *func, const TwRunOptions *options,
                               GCancellable *cancellable, GError **error) {
  TwTarget target = tw_run_options_get_target(options);
  g_autoptr(TwCode) code = tw_emit_c(&func, 1, &target, NULL, error);
  return code ? tw_child_new(code, options, cancellable, error) : NULL;
}

void tw_child_free(TwChild *child) {
  g_clear_pointer(&child->process, tw_process_free);
  tw_sandbox_free(child->scratch);
}

/* Ends the process, and turns `cause` into what the user should hear. */
static bool explain(TwChild *child, const GError *cause, GError **error) {
  g_autoptr(TwProcess) process = g_steal_pointer(&child->process);
  if (cause->domain == TW_ERROR || g_error_matches(cause, G_IO_ERROR, G_IO_ERROR_CANCELLED)) {
    g_propagate_error(error, g_error_copy(cause));
    return false;
  }
  if (g_error_matches(cause, G_IO_ERROR, G_IO_ERROR_TIMED_OUT)) {
    g_autoptr(TwArena) arena = tw_arena_new();
    tw_fail(error, TW_ERROR_RUN, NULL,
            _("The kernel did not finish within the time limit of %.3g s."), child->time_limit);
    tw_error_set_detail(error, TW_DETAIL_TIME_LIMIT,
                        tw_arena_copy(arena, &child->time_limit, sizeof(double)), arena);
    return false;
  }
  g_autoptr(GError) ending = NULL;
  if (g_error_matches(cause, G_IO_ERROR, G_IO_ERROR_CLOSED)) {
    tw_process_allow(process, 10);
    tw_process_finish(process, NULL, &ending);
  }
  return tw_fail(error, TW_ERROR_RUN, NULL, _("The kernel crashed: %s.%s"),
                 (ending ? ending : cause)->message, tw_process_get_remarks(process));
}

/* The driver greets first, so that a runner's failure is not taken for the kernel's. */
static bool start(TwChild *child, GError **error) {
  g_autoptr(TwProcess) process =
      tw_start_program(child->scratch, TW_CHILD_PROGRAM, child->is_timed, error);
  if (!process)
    return false;
  TwReplyHead greeting;
  tw_process_allow(process, TW_DEFAULT_TIME_LIMIT);
  if (tw_process_read(process, &greeting, sizeof greeting, NULL) &&
      greeting.magic == TW_REPLY_MAGIC) {
    child->process = g_steal_pointer(&process);
    return true;
  }
  tw_process_allow(process, 1);
  tw_process_finish(process, NULL, NULL);
  if (g_cancellable_set_error_if_cancelled(child->scratch->cancellable, error))
    return false;
  g_autofree char *venue = tw_run_options_describe_venue(child->scratch->options);
  return tw_fail(error, TW_ERROR_COMPILER, NULL, _("the compiled program did not start %s.%s"),
                 venue, tw_process_get_remarks(process));
}

static bool judge_reply(const TwChild *child, const TwInvocation *invocation, TwReplyHead reply,
                        GError **error) {
  bool is_argument = reply.detail >= 0 && reply.detail < invocation->arguments.count;
  const char *name = is_argument ? invocation->arguments.at[reply.detail].name : _("its workspace");
  if (!name && (reply.kind == TW_REPLY_BEFORE || reply.kind == TW_REPLY_AFTER ||
                reply.kind == TW_REPLY_READ_ONLY))
    return tw_fail(error, TW_ERROR_RUN, NULL, _("The kernel crashed: %s.%s"), g_strsignal(SIGSEGV),
                   "");
  if (reply.kind == TW_REPLY_STATUS && reply.detail == TW_STATUS_NO_MEMORY)
    reply.kind = TW_REPLY_NO_MEMORY;
  if (reply.kind == TW_REPLY_STATUS && reply.detail == TW_STATUS_NO_TARGET)
    return tw_fail(error, TW_ERROR_INPUT, NULL,
                   _("the processor has none of the kernel's targets, so it returned 4."));
  switch (reply.magic == TW_REPLY_MAGIC ? reply.kind : -1) {
  case TW_REPLY_DONE: return true;
  case TW_REPLY_NO_MEMORY:
    return tw_fail(error, TW_ERROR_LIMIT, NULL,
                   _("the kernel ran out of memory; the memory limit of a run is %d MiB."),
                   (int)(tw_run_options_get_memory_limit(child->scratch->options) >> 20));
  case TW_REPLY_STATUS:
    return tw_fail(error, TW_ERROR_RUN, NULL, _("The kernel refused these sizes, with status %d."),
                   (int)reply.detail);
  case TW_REPLY_BEFORE:
    return tw_fail(error, TW_ERROR_RUN, NULL, _("The kernel reached before the start of %s."),
                   name);
  case TW_REPLY_AFTER:
    return tw_fail(error, TW_ERROR_RUN, NULL, _("The kernel reached past the end of %s."), name);
  case TW_REPLY_BETWEEN:
    return tw_fail(error, TW_ERROR_RUN, NULL, _("The kernel reached between the elements of %s."),
                   name);
  case TW_REPLY_READ_ONLY:
    return tw_fail(error, TW_ERROR_RUN, NULL, _("The kernel wrote to its input %s."), name);
  default:
    return tw_fail(error, TW_ERROR_RUN, NULL, _("The kernel damaged the program around it."));
  }
}

static double choose_time_limit(const TwRunOptions *options, double work) {
  if (options->time_limit > 0)
    return options->time_limit;
  return work > 0 ? MIN(10 + work * 1e-5, TW_DEFAULT_TIME_LIMIT) : TW_DEFAULT_TIME_LIMIT;
}

/* Small parts go together, since each write wakes the driver. */
static void send_request(TwProcess *process, TwRequestHead head, const TwInvocation *invocation) {
  enum { LARGEST_COPIED = 1 << 16 };
  g_autoptr(GByteArray) parts = g_byte_array_new();
  g_byte_array_append(parts, (const void *)&head, sizeof head);
  for (int i = 0; i < invocation->arguments.count; i++) {
    TwArgument argument = invocation->arguments.at[i];
    size_t bytes = argument.head.use & TW_BUFFER_READ ? argument.head.bytes : 0;
    if (!argument.name && argument.head.use == TW_BUFFER_READ)
      argument.head.use |= TW_BUFFER_BY_VALUE;
    g_byte_array_append(parts, (const void *)&argument.head, sizeof argument.head);
    if (bytes <= LARGEST_COPIED) {
      if (bytes > 0)
        g_byte_array_append(parts, argument.data, (guint)bytes);
      continue;
    }
    if (!tw_process_write(process, parts->data, parts->len, NULL) ||
        !tw_process_write(process, argument.data, bytes, NULL))
      return;
    g_byte_array_set_size(parts, 0);
  }
  tw_process_write(process, parts->data, parts->len, NULL);
}

static bool exchange(TwChild *child, const TwInvocation *invocation, int command, double seconds,
                     TwReplyHead *reply, GError **error) {
  if (!child->process && !start(child, error))
    return false;
  TwProcess *process = child->process;
  TwRequestHead head = {.command = command,
                        .function = invocation->function,
                        .buffers = invocation->arguments.count,
                        .placement = invocation->placement,
                        .threads = tw_run_options_get_threads(child->scratch->options),
                        .microseconds = (int64_t)(seconds * G_USEC_PER_SEC),
                        .memory_limit = tw_run_options_get_memory_limit(child->scratch->options)};
  child->time_limit = TW_DEFAULT_TIME_LIMIT;
  tw_process_allow(process, child->time_limit);
  /* A driver that runs out of memory says so and leaves, and then its reply is all that counts. */
  send_request(process, head, invocation);
  child->time_limit = choose_time_limit(child->scratch->options, invocation->work);
  tw_process_allow(process, child->time_limit + seconds);
  if (!tw_process_read(process, reply, sizeof *reply, error))
    return false;
  tw_process_allow(process, TW_DEFAULT_TIME_LIMIT);
  return judge_reply(child, invocation, *reply, error);
}

bool tw_child_call(TwChild *child, const TwInvocation *invocation, GError **error) {
  g_autoptr(GError) cause = NULL;
  TwReplyHead reply;
  exchange(child, invocation, TW_COMMAND_CALL, 0, &reply, &cause);
  for (int i = 0; !cause && i < invocation->arguments.count; i++) {
    const TwArgument *argument = &invocation->arguments.at[i];
    if (argument->head.use & TW_BUFFER_WRITTEN)
      tw_process_read(child->process, argument->data, argument->head.bytes, &cause);
  }
  return !cause || explain(child, cause, error);
}

GArray *tw_child_sample(TwChild *child, const TwInvocation *invocation, int command, double seconds,
                        GError **error) {
  /* OpenMP decides how its threads wait when the program starts. */
  if (!child->is_timed && !tw_child_finish(child, error))
    return NULL;
  child->is_timed = true;
  g_autoptr(GError) cause = NULL;
  static const guint sizes[] = {[TW_COMMAND_TIME] = sizeof(double),
                                [TW_COMMAND_PROFILE] = sizeof(TwCallStack),
                                [TW_COMMAND_COUNT_TICKS] = sizeof(TwTickSample),
                                [TW_COMMAND_TRACE] = sizeof(TwTraceRecord)};
  guint size = sizes[command];
  g_autoptr(GArray) samples = g_array_new(FALSE, FALSE, size);
  TwReplyHead reply;
  if (exchange(child, invocation, command, seconds, &reply, &cause)) {
    g_array_set_size(samples, CLAMP(reply.detail, 0, TW_MAX_SAMPLES));
    tw_process_read(child->process, samples->data, (size_t)samples->len * size, &cause);
  }
  return !cause || explain(child, cause, error) ? g_steal_pointer(&samples) : NULL;
}

bool tw_child_finish(TwChild *child, GError **error) {
  if (!child->process)
    return true;
  g_autoptr(GError) cause = NULL;
  child->time_limit = TW_DEFAULT_TIME_LIMIT;
  tw_process_allow(child->process, child->time_limit);
  if (!tw_process_finish(child->process, NULL, &cause))
    return explain(child, cause, error);
  g_clear_pointer(&child->process, tw_process_free);
  return true;
}
