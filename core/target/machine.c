#include "core/target/machine.h"

TwMachine tw_machine_from_host(const TwHost *host, const char *target) {
  TwTarget vectors = tw_host_find_target(host, target);
  TwMachine machine = {.line_bytes = host->line_bytes,
                       .vector_bytes = MAX(vectors.vector_bytes, 16),
                       .vector_registers = vectors.registers,
                       .cores = host->cores};
  memcpy(machine.cache_bytes, host->cache_bytes, sizeof machine.cache_bytes);
  return machine;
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
