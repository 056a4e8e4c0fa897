#include "core/target/machine.h"

#include "core/target/target.h"

#include <sched.h>
#include <unistd.h>

/* The C library knows the caches of x86 processors; others get those of a common core. */
static int64_t ask_system(int name, int64_t usual) {
  long answer = sysconf(name);
  return answer > 0 ? answer : usual;
}

/* Older versions of GLib count the processors that are online, whatever the mask. */
int tw_count_usable_processors(void) {
  cpu_set_t masks[16]; /* the system refuses a mask that is narrower than the machine */
  if (sched_getaffinity(getpid(), sizeof masks, masks) != 0)
    return (int)g_get_num_processors();
  return CPU_COUNT_S(sizeof masks, masks);
}

TwMachine tw_machine_detect(const char *target) {
  TwTarget vectors = tw_target_from_name(target);
  return (TwMachine){
      .cache_bytes = {ask_system(_SC_LEVEL1_DCACHE_SIZE, 32 << 10),
                      ask_system(_SC_LEVEL2_CACHE_SIZE, 512 << 10),
                      ask_system(_SC_LEVEL3_CACHE_SIZE, 8 << 20)},
      .line_bytes = (int)ask_system(_SC_LEVEL1_DCACHE_LINESIZE, 64),
      .vector_bytes = MAX(vectors.vector_bytes, 16),
      .vector_registers = vectors.registers,
      .cores = tw_count_usable_processors(),
  };
}

int tw_machine_find_level(const TwMachine *machine, double bytes) {
  int level = 0;
  while (level < TW_CACHE_LEVELS && bytes > (double)machine->cache_bytes[level])
    level++;
  return level;
}

char *tw_machine_describe_bytes(const TwMachine *machine, double bytes) {
  g_autofree char *size = g_format_size_full((guint64)MIN(bytes, 1e19), G_FORMAT_SIZE_IEC_UNITS);
  int level = tw_machine_find_level(machine, bytes);
  return level < TW_CACHE_LEVELS ? g_strdup_printf(_("%s, fits L%d"), size, level + 1)
                                 : g_strdup_printf(_("%s, beyond the caches"), size);
}
