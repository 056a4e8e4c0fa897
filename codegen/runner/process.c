#include "codegen/runner/process.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>

enum { MAX_REMARK_BYTES = 4000 };

struct TwProcess {
  const TwHost *host;
  const TwSandbox *scratch;
  GPid pid;    /* 0 once it is reaped */
  int channel; /* its input and output: a socket, which can be written to without SIGPIPE */
  int errors;  /* -1 after its end */
  GString *remarks;
  int64_t deadline;
  int cancel_fd;
};

TwProcess *tw_process_new(const TwHost *host, const TwSandbox *scratch, TwStrings argv,
                          bool has_sleepy_threads, GError **error) {
  int channel[2] = {-1, -1}, errors[2] = {-1, -1};
  bool is_open = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel) == 0 &&
                 socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, errors) == 0;
  GPid pid = 0;
  tw_append(scratch->arena, &argv, NULL);
  TwLaunch launch = {argv.at,
                     {channel[1], channel[1], errors[1]},
                     scratch->group,
                     scratch->folder,
                     has_sleepy_threads};
  int failure = is_open ? host->start(host, &launch, &pid) : errno;
  close(channel[1]);
  close(errors[1]);
  if (failure) {
    close(channel[0]);
    close(errors[0]);
    g_set_error_literal(error, G_SPAWN_ERROR, G_SPAWN_ERROR_NOENT, g_strerror(failure));
    return NULL;
  }
  TwProcess *process = tw_new(scratch->arena, TwProcess);
  *process = (TwProcess){.host = host,
                         .scratch = scratch,
                         .pid = pid,
                         .channel = channel[0],
                         .errors = errors[0],
                         .remarks = g_string_new(NULL),
                         .cancel_fd = g_cancellable_get_fd(scratch->cancellable)};
  return process;
}

void tw_process_free(TwProcess *process) {
  if (process->pid) {
    kill(process->pid, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(process->pid, NULL, 0));
  }
  if (process->cancel_fd >= 0)
    g_cancellable_release_fd(process->scratch->cancellable);
  close(process->channel);
  if (process->errors >= 0)
    close(process->errors);
  g_string_free(process->remarks, TRUE);
}

void tw_process_allow(TwProcess *process, double seconds) {
  process->deadline = g_get_monotonic_time() + (int64_t)(MIN(seconds, 1e9) * G_USEC_PER_SEC);
}

/* Returns whether there was any. */
static bool take_remarks(TwProcess *process) {
  char buffer[4096];
  ssize_t length = recv(process->errors, buffer, sizeof buffer, MSG_DONTWAIT);
  if (length == 0) {
    close(process->errors);
    process->errors = -1;
  }
  if (length > 0 && process->remarks->len < MAX_REMARK_BYTES)
    g_string_append_len(process->remarks, buffer, length);
  return length > 0;
}

static bool may_go_on(const TwProcess *process, GError **error) {
  if (g_cancellable_set_error_if_cancelled(process->scratch->cancellable, error))
    return false;
  if (g_get_monotonic_time() < process->deadline)
    return true;
  g_set_error_literal(error, G_IO_ERROR, G_IO_ERROR_TIMED_OUT, _("it took too long"));
  return false;
}

/* Returns the bytes moved, 0 if the other end is closed, or -1 with an error. */
static ssize_t transfer_some(TwProcess *process, bool is_write, char *data, size_t size,
                             GError **error) {
  while (may_go_on(process, error)) {
    struct pollfd fds[] = {{process->channel, is_write ? POLLOUT : POLLIN, 0},
                           {process->errors, POLLIN, 0},
                           {process->cancel_fd, POLLIN, 0}};
    int64_t milliseconds = (process->deadline - g_get_monotonic_time()) / 1000 + 1;
    poll(fds, G_N_ELEMENTS(fds), (int)CLAMP(milliseconds, 0, 60000));
    if (fds[1].revents)
      take_remarks(process);
    if (!fds[0].revents)
      continue;
    ssize_t moved = is_write ? send(process->channel, data, size, MSG_DONTWAIT | MSG_NOSIGNAL)
                             : recv(process->channel, data, size, MSG_DONTWAIT);
    if (moved >= 0 || (errno != EAGAIN && errno != EINTR))
      return MAX(moved, 0);
  }
  return -1;
}

static bool transfer(TwProcess *process, bool is_write, char *data, size_t size, GError **error) {
  for (size_t done = 0; done < size;) {
    ssize_t moved = transfer_some(process, is_write, data + done, size - done, error);
    if (moved == 0)
      g_set_error_literal(error, G_IO_ERROR, G_IO_ERROR_CLOSED, _("it stopped early"));
    if (moved <= 0)
      return false;
    done += moved;
  }
  return true;
}

bool tw_process_write(TwProcess *process, const void *data, size_t size, GError **error) {
  return transfer(process, true, (char *)data, size, error);
}

bool tw_process_read(TwProcess *process, void *data, size_t size, GError **error) {
  return transfer(process, false, data, size, error);
}

static bool reap(TwProcess *process, GError **error) {
  int status = 0;
  for (gulong pause = 50; waitpid(process->pid, &status, WNOHANG) == 0;
       pause = MIN(2 * pause, 10000)) {
    if (!may_go_on(process, error))
      return false;
    if (!take_remarks(process))
      g_usleep(pause);
  }
  process->pid = 0;
  while (process->remarks->len < MAX_REMARK_BYTES && take_remarks(process))
    continue;

  if (WIFSIGNALED(status))
    g_set_error_literal(error, G_SPAWN_ERROR, G_SPAWN_ERROR_FAILED, g_strsignal(WTERMSIG(status)));
  else if (status != 0)
    g_set_error(error, G_SPAWN_ERROR, G_SPAWN_ERROR_FAILED, _("exit status %d"),
                WEXITSTATUS(status));
  return status == 0;
}

bool tw_process_finish(TwProcess *process, GString *output, GError **error) {
  shutdown(process->channel, SHUT_WR);
  char buffer[16384];
  ssize_t length;
  while ((length = transfer_some(process, false, buffer, sizeof buffer, error)) > 0)
    if (output)
      g_string_append_len(output, buffer, length);
  return length == 0 && reap(process, error);
}

double tw_process_get_waiting(const TwProcess *process) {
  return process->host->get_waiting(process->host, process->pid);
}

const char *tw_process_get_remarks(const TwProcess *process) {
  g_autofree char *valid = g_utf8_make_valid(process->remarks->str, (gssize)process->remarks->len);
  g_autoptr(GString) text = g_string_new(g_strstrip(valid));
  g_string_replace(text, tw_sandbox_get_path(process->scratch, ""), "", 0);
  return tw_arena_printf(process->scratch->arena, "%s%s", text->len > 0 ? "\n" : "", text->str);
}

const char *tw_run_tool(const TwSandbox *scratch, TwStrings argv, const char *role,
                        GError **error) {
  g_autoptr(GError) cause = NULL;
  g_autoptr(TwProcess) process = tw_process_new(tw_host_get_local(), scratch, argv, false, &cause);
  if (!process) {
    tw_fail(error, TW_ERROR_COMPILER, NULL, _("cannot run %s `%s`: %s."), role, argv.at[0],
            cause->message);
    return NULL;
  }
  g_autoptr(GString) output = g_string_new(NULL);
  tw_process_allow(process, TW_COMPILE_TIME_LIMIT);
  if (tw_process_finish(process, output, &cause))
    return tw_arena_strdup(scratch->arena, output->str);
  if (!g_cancellable_set_error_if_cancelled(scratch->cancellable, error))
    tw_fail(error, TW_ERROR_COMPILER, NULL, _("running %s `%s` failed: %s.%s"), role, argv.at[0],
            cause->message, tw_process_get_remarks(process));
  return NULL;
}

bool tw_add_words(TwArena *arena, TwStrings *argv, const char *command, GError **error) {
  g_auto(GStrv) words = NULL;
  g_autoptr(GError) cause = NULL;
  if (command && g_shell_parse_argv(command, NULL, &words, &cause))
    for (GStrv word = words; *word; word++)
      tw_append(arena, argv, tw_arena_strdup(arena, *word));
  if (!cause || cause->code == G_SHELL_ERROR_EMPTY_STRING)
    return true;
  return tw_fail(error, TW_ERROR_INPUT, NULL, _("cannot split `%s` into words: %s"), command,
                 cause->message);
}
