/* The main program of a compiled kernel: serves requests from standard input until it ends.
 * The user's compiler builds it, so it needs only C99 and Linux. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include "buffers.h"
#include "restore.h"
#include "trace.h"

#include <elf.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#ifdef __GLIBC__
#include <execinfo.h>
#else
#define backtrace(frames, most) 0
#endif

#if defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define IS_SANITIZED
#endif
#elif defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define IS_SANITIZED
#endif

/* Signal handlers need these. */
static struct sigaction earlier_on_fault;
static TwCallStack stacks[TW_MAX_SAMPLES];
static volatile sig_atomic_t stack_count, is_restoring;
static int64_t ticks, ticks_in_a_sample;

static void on_fault(int number, siginfo_t *info, void *context) {
  uintptr_t address = (uintptr_t)info->si_addr;
  (void)context;
  for (int i = 0; i < buffer_count; i++) {
    uintptr_t begin = (uintptr_t)buffers[i].room, end = begin + buffers[i].room_bytes;
    if (begin && address >= begin - NEAR && address < end + NEAR)
      fail(address < begin                         ? TW_REPLY_BEFORE
           : address >= end                        ? TW_REPLY_AFTER
           : is_between_rows(&buffers[i], address) ? TW_REPLY_BETWEEN
                                                   : TW_REPLY_READ_ONLY,
           i);
  }
  /* Not one of ours: let it kill the process, or let a sanitizer explain it. */
  sigaction(number, &earlier_on_fault, NULL);
  if (info->si_code <= 0)
    raise(number);
}

static void on_tick(int number, siginfo_t *info, void *context) {
  const ucontext_t *state = context;
  (void)number, (void)info, (void)state;
  /* The first thread is always where the time goes. The others may only be waiting for work. */
  if (is_restoring || syscall(SYS_gettid) != getpid() || ticks++ % ticks_in_a_sample != 0)
    return;
  /* So that the end of a long call counts as much as its start. */
  if (stack_count == TW_MAX_SAMPLES) {
    for (int i = 0; i < TW_MAX_SAMPLES / 2; i++)
      stacks[i] = stacks[2 * i];
    stack_count = TW_MAX_SAMPLES / 2;
    ticks_in_a_sample *= 2;
  }
  int64_t *addresses = stacks[stack_count++].addresses;
#if defined(__x86_64__)
  addresses[0] = state->uc_mcontext.gregs[REG_RIP];
#elif defined(__aarch64__)
  addresses[0] = (int64_t)state->uc_mcontext.pc;
#endif
  /* A return address may belong to the line after the call. */
  void *frames[TW_STACK_DEPTH];
  int depth = backtrace(frames, TW_STACK_DEPTH);
  for (int i = 1; i < TW_STACK_DEPTH; i++)
    addresses[i] = i < depth ? (int64_t)(uintptr_t)frames[i] - 1 : 0;
}

static void handle(int number, void (*handler)(int, siginfo_t *, void *),
                   struct sigaction *earlier) {
  struct sigaction action;
  memset(&action, 0, sizeof action);
  action.sa_sigaction = handler;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  sigaction(number, &action, earlier);
}

static void set_limit(int resource, int64_t value) {
  struct rlimit limit;
  if (getrlimit(resource, &limit) == 0 && (rlim_t)value <= limit.rlim_max) {
    limit.rlim_cur = (rlim_t)value;
    setrlimit(resource, &limit);
  }
}

typedef struct {
  TwRequestHead head;
  void **arguments;
  void *workspace;
  SavedParts originals; /* of the buffers that are both read and written */
  SavedParts changes;   /* to undo before each call */
} Request;

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

/* Returns the seconds that they took. */
static double call_in_a_row(const Request *request, int64_t times) {
  double start = now();
  for (int64_t i = 0; i < times; i++) {
    int status = tw_entry_call((int)request->head.function, request->arguments, request->workspace,
                               (int)request->head.threads);
    if (status != 0)
      fail(TW_REPLY_STATUS, status);
  }
  return now() - start;
}

/* The same, on the original data. Neither restoring that nor reading the clock counts. */
static double call(const Request *request, int64_t times) {
  if (request->changes.count == 0)
    return call_in_a_row(request, times);
  double seconds = 0, clock_seconds = 1;
  for (int64_t i = 0; i < times; i++) {
    is_restoring = 1;
    restore(request->changes);
    double idle = call_in_a_row(request, 0);
    clock_seconds = idle < clock_seconds ? idle : clock_seconds;
    is_restoring = 0;
    seconds += call_in_a_row(request, 1);
  }
  seconds -= clock_seconds * (double)times;
  return seconds > 0 ? seconds : 0;
}

/* The first of many calls, which shows what they change in their inputs. */
static double call_first(Request *request) {
  is_restoring = 1;
  for (int i = 0; i < request->head.buffers; i++) {
    size_t bytes = (size_t)buffers[i].head.bytes;
    if (buffers[i].head.use != (TW_BUFFER_READ | TW_BUFFER_WRITTEN))
      continue;
    void *original = malloc(bytes + 1);
    if (!original || !add_part(&request->originals, (SavedPart){buffers[i].data, original, bytes}))
      fail(TW_REPLY_NO_MEMORY, 0);
    memcpy(original, buffers[i].data, bytes);
  }
  is_restoring = 0;
  double seconds = call_in_a_row(request, 1);
  is_restoring = 1;
  for (size_t i = 0; i < request->originals.count; i++)
    if (!add_changes(&request->changes, request->originals.at[i]))
      fail(TW_REPLY_NO_MEMORY, 0);
  is_restoring = 0;
  return seconds;
}

/* Takes away the whole pages between the rows of views, or gives them back. */
static void fence_rows(int is_closed) {
  uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
  for (int i = 0; i < buffer_count; i++) {
    TwBufferHead head = buffers[i].head;
    int open = head.use & TW_BUFFER_WRITTEN ? PROT_READ | PROT_WRITE : PROT_READ;
    for (int64_t next = head.row_period; next > 0 && next < head.bytes; next += head.row_period) {
      unsigned char *start = buffers[i].data + (next - head.row_period + head.row_bytes);
      unsigned char *end = buffers[i].data + next;
      start += (page - (uintptr_t)start % page) % page;
      end -= (uintptr_t)end % page;
      if (start < end)
        mprotect(start, (size_t)(end - start), is_closed ? PROT_NONE : open);
    }
  }
}

static void serve_call(const Request *request) {
  fence_rows(1);
  call(request, 1);
  fence_rows(0);
  check_canaries();
  reply(TW_REPLY_DONE, 0);
  for (int i = 0; i < request->head.buffers; i++)
    if (buffers[i].head.use & TW_BUFFER_WRITTEN)
      transfer(1, buffers[i].data, (size_t)buffers[i].head.bytes);
}

/* Quick calls are timed in batches, long beside the clock. The first call only warms the caches,
 * unless it uses up all the time. */
static void serve_time(Request *request) {
  static double samples[TW_MAX_SAMPLES];
  int64_t batch = 1, count = 0;
  samples[0] = call_first(request);
  double end = now() + (double)request->head.microseconds * 1e-6 - samples[0];
  while (count < TW_MAX_SAMPLES && now() < end) {
    double seconds = call(request, batch);
    if (count == 0 && seconds < 100e-6)
      batch *= 2;
    else
      samples[count++] = seconds / (double)batch;
  }
  count += count == 0;
  reply(TW_REPLY_DONE, count);
  transfer(1, samples, (size_t)count * sizeof *samples);
}

/* A slow simulator gets only one call. Otherwise there are two at least, whatever the time. */
static void serve_ticks(Request *request) {
  static TwTickSample samples[TW_MAX_SAMPLES];
  double end = now() + (double)request->head.microseconds * 1e-6, seconds;
  int64_t count = 0;
  do {
    restore(request->changes);
    uint64_t start = read_clock();
    seconds = count ? call_in_a_row(request, 1) : call_first(request);
    samples[count].ticks = (int64_t)(read_clock() - start);
    samples[count++].nanoseconds = (int64_t)(seconds * 1e9);
  } while (count < TW_MAX_SAMPLES && !tw_ticks_repeat(samples, count) &&
           (now() < end || (count == 1 && seconds < 0.5)));
  reply(TW_REPLY_DONE, count);
  transfer(1, samples, (size_t)count * sizeof *samples);
}

/* The first call only warms the caches, unless it is slow. */
static void serve_trace(Request *request) {
  start_trace();
  if (call_first(request) < 0.5) {
    restore(request->changes);
    start_trace();
    call_in_a_row(request, 1);
  }
  finish_trace();
  reply(TW_REPLY_DONE, trace.count);
  transfer(1, trace.records, (size_t)trace.count * sizeof *trace.records);
}

static void set_ticks(int microseconds) {
  struct itimerval timer = {{0, microseconds}, {0, microseconds}};
  setitimer(ITIMER_REAL, &timer, NULL);
}

#if UINTPTR_MAX > 0xffffffffU
#define PROGRAM_HEADER Elf64_Phdr
#else
#define PROGRAM_HEADER Elf32_Phdr
#endif

/* How far the program lies from the addresses in its file. */
static int64_t find_load_address(void) {
  const PROGRAM_HEADER *headers = (const PROGRAM_HEADER *)getauxval(AT_PHDR);
  for (unsigned long i = 0; i < getauxval(AT_PHNUM); i++)
    if (headers[i].p_type == PT_PHDR)
      return (int64_t)((uintptr_t)headers - headers[i].p_vaddr);
  return 0;
}

/* As in a timing, the first call counts only if it uses up all the time. */
static void serve_profile(Request *request) {
  double seconds = (double)request->head.microseconds * 1e-6;
  void *frame;
  (void)backtrace(&frame, 1); /* the first call loads a library, which a handler may not do */
  stack_count = 0;
  ticks_in_a_sample = 1;
  handle(SIGALRM, on_tick, NULL);
  set_ticks(149);
  double first = call_first(request);
  if (first < seconds) {
    stack_count = 0;
    for (double spent = 0; spent < seconds;)
      spent += call(request, 1 + (int64_t)(1e-3 / (first + 1e-7)));
  }
  set_ticks(0);
  int count = stack_count;
  int64_t load_address = find_load_address();
  for (int i = 0; i < count; i++)
    for (int j = 0; j < TW_STACK_DEPTH; j++)
      stacks[i].addresses[j] -= stacks[i].addresses[j] ? load_address : 0;
  reply(TW_REPLY_DONE, count);
  transfer(1, stacks, (size_t)count * sizeof *stacks);
}

static void receive_arguments(Request *request) {
  const TwRequestHead *head = &request->head;
  int placement = (int)head->placement;
  for (int i = 0; i < head->buffers; i++) {
    TwBufferHead buffer;
    if (!receive(&buffer, sizeof buffer))
      _exit(1);
    request->arguments[i] =
        buffer.use & TW_BUFFER_BY_VALUE ? add_value(buffer) : add_buffer(buffer, placement);
  }
  /* One placement leaves the workspace to the function, so that both of its forms run. */
  size_t bytes =
      tw_entry_workspace_size((int)head->function, request->arguments, (int)head->threads);
  if (bytes == 0 || bytes == SIZE_MAX || placement == TW_PLACE_AT_START)
    return;
  if (bytes > (uint64_t)head->memory_limit)
    fail(TW_REPLY_NO_MEMORY, 0);
  TwBufferHead workspace = {TW_BUFFER_WRITTEN, (int64_t)bytes, 1, 0xff, 0, 0};
  request->workspace = add_buffer(workspace, placement);
}

static void serve(TwRequestHead head) {
#ifndef IS_SANITIZED /* a sanitizer's shadow memory would count */
  set_limit(RLIMIT_DATA, head.memory_limit + (head.threads + 2) * (16 << 20));
#endif
  Request request = {head, calloc((size_t)head.buffers + 1, sizeof(void *)), NULL, {0}, {0}};
  buffers = calloc((size_t)head.buffers + 1, sizeof *buffers);
  if (!buffers || !request.arguments)
    fail(TW_REPLY_NO_MEMORY, 0);
  receive_arguments(&request);

  if (head.command == TW_COMMAND_CALL)
    serve_call(&request);
  else if (head.command == TW_COMMAND_TIME)
    serve_time(&request);
  else if (head.command == TW_COMMAND_COUNT_TICKS)
    serve_ticks(&request);
  else if (head.command == TW_COMMAND_TRACE)
    serve_trace(&request);
  else
    serve_profile(&request);

  release_rooms();
  free(buffers);
  free(request.arguments);
  for (size_t i = 0; i < request.originals.count; i++)
    free((void *)request.originals.at[i].original);
  free(request.originals.at);
  free(request.changes.at);
}

/* Linking with -ffast-math flushes subnormal numbers to zero before `main`. That belongs to the
 * program, and not to the kernel that is being judged. Later threads inherit the mode. */
static void keep_subnormals(void) {
#if defined(__SSE__)
  enum { FLUSHES_RESULTS = 1 << 15, FLUSHES_OPERANDS = 1 << 6 };
  __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() & ~(FLUSHES_RESULTS | FLUSHES_OPERANDS));
#elif defined(__aarch64__) && defined(__GNUC__)
  __asm__ volatile("msr fpcr, xzr");
#endif
}

int main(void) {
  keep_subnormals();
  /* What the user's C prints must not mix with the replies. */
  replies = dup(1);
  dup2(2, 1);
  set_limit(RLIMIT_CORE, 0);
  handle(SIGSEGV, on_fault, &earlier_on_fault);
  reply(TW_REPLY_DONE, 0);
  for (TwRequestHead head; receive(&head, sizeof head);)
    serve(head);
  return 0;
}
