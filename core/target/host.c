#include "core/target/host.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <spawn.h>
#include <string.h>
#include <unistd.h>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

enum { MOST_SPAWN_TRIES = 1000 };

static int start_here(const TwHost *host, const TwLaunch *launch, GPid *pid) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int i = 0; i < 3; i++)
    if (launch->fds[i] >= 0)
      posix_spawn_file_actions_adddup2(&actions, launch->fds[i], i);
    else
      posix_spawn_file_actions_addopen(&actions, i, "/dev/null", O_RDWR, 0);

  sigset_t none, all;
  sigemptyset(&none);
  sigfillset(&all);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setpgroup(&attributes, launch->group);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "TMPDIR", launch->folder, TRUE);
  if (launch->has_sleepy_threads)
    environment = g_environ_setenv(environment, "OMP_WAIT_POLICY", "passive", FALSE);
  /* A program that was just copied from the cache is still open in any process that another thread
   * is starting. */
  int failure = ETXTBSY;
  for (int tries = 0; failure == ETXTBSY && tries < MOST_SPAWN_TRIES; tries++) {
    if (tries > 0)
      g_usleep(1000);
    failure = posix_spawnp(pid, launch->argv[0], &actions, &attributes, (char *const *)launch->argv,
                           environment);
  }
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return failure;
}

static double get_waiting_here(const TwHost *host, GPid pid) {
  g_autofree char *folder = g_strdup_printf("/proc/%d/task", pid);
  g_autoptr(GDir) threads = g_dir_open(folder, 0, NULL);
  double running = 0, waiting = 0;
  for (const char *thread; threads && (thread = g_dir_read_name(threads));) {
    g_autofree char *path = g_build_filename(folder, thread, "schedstat", NULL);
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
      continue;
    char *rest;
    running += g_ascii_strtod(text, &rest);
    waiting += g_ascii_strtod(rest, NULL);
  }
  return waiting / MAX(running + waiting, 1);
}

/* The C library knows the caches of x86 processors; others get those of a common core. */
static int64_t ask_system(int name, int64_t usual) {
  long answer = sysconf(name);
  return answer > 0 ? answer : usual;
}

/* The C library may give the L3 of a whole processor, of which a core can use only its own part. */
static int64_t find_l3_bytes(void) {
  g_autofree char *text = NULL;
  g_file_get_contents("/sys/devices/system/cpu/cpu0/cache/index3/size", &text, NULL, NULL);
  char *unit = NULL;
  int64_t size = text ? g_ascii_strtoll(text, &unit, 10) : 0;
  return size > 0 && *unit == 'K' ? size << 10 : ask_system(_SC_LEVEL3_CACHE_SIZE, 8 << 20);
}

/* Older versions of GLib count the processors that are online, whatever the mask. */
static int count_usable_processors(void) {
  cpu_set_t masks[16]; /* the system refuses a mask that is narrower than the machine */
  if (sched_getaffinity(getpid(), sizeof masks, masks) != 0)
    return (int)g_get_num_processors();
  return CPU_COUNT_S(sizeof masks, masks);
}

static void probe_processor(TwHost *host) {
#if defined(__x86_64__)
  host->architecture = TW_ARCHITECTURE_X86;
  TwCpuidBits has = {0};
  uint32_t unused[3];
  __get_cpuid(1, &unused[0], &unused[1], &has.basic, &unused[2]);
  __get_cpuid_count(7, 0, &unused[0], &has.extended, &unused[1], &unused[2]);
  if (has.basic & TW_HAS_XGETBV)
    __asm__ volatile("xgetbv" : "=a"(has.saved), "=d"(unused[0]) : "c"(0));
  for (int i = 0; i < TW_FEATURE_COUNT; i++) {
    TwCpuidBits needs = tw_features_to_cpuid((TwFeatures)1 << i);
    if (!(needs.basic & ~has.basic) && !(needs.extended & ~has.extended) &&
        !(needs.saved & ~has.saved))
      host->features |= (TwFeatures)1 << i;
  }
#elif defined(__aarch64__)
  host->architecture = TW_ARCHITECTURE_ARM;
#endif
}

static void *probe(void *unused) {
  static TwHost host;
  host = (TwHost){
      .name = g_get_host_name(),
      .cache_bytes = {ask_system(_SC_LEVEL1_DCACHE_SIZE, 32 << 10),
                      ask_system(_SC_LEVEL2_CACHE_SIZE, 512 << 10), find_l3_bytes()},
      .line_bytes = (int)ask_system(_SC_LEVEL1_DCACHE_LINESIZE, 64),
      .cores = count_usable_processors(),
      .start = start_here,
      .get_waiting = get_waiting_here,
  };
  probe_processor(&host);
  return &host;
}

const TwHost *tw_host_get_local(void) {
  static GOnce once = G_ONCE_INIT;
  return g_once(&once, probe, NULL);
}

static TwTarget find_one_target(const TwHost *host, const char *name) {
  bool is_native = !name || g_str_equal(name, "native");
  return is_native ? tw_target_find_best(host->architecture, host->features) : tw_target_find(name);
}

TwTarget tw_host_find_target(const TwHost *host, const char *name) {
  if (!name || !strchr(name, ','))
    return find_one_target(host, name);
  g_auto(GStrv) names = g_strsplit(name, ",", -1);
  for (GStrv each = names; *each; each++) {
    TwTarget target = find_one_target(host, g_intern_string(g_strstrip(*each)));
    if (tw_host_runs(host, &target))
      return target;
  }
  return find_one_target(host, g_intern_string(names[0]));
}

bool tw_host_runs(const TwHost *host, const TwTarget *target) {
  return tw_target_runs_on(target, host->architecture, host->features);
}
