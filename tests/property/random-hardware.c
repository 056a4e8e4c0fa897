#include "tests/property/random-hardware.h"

#include "tests/property/dice.h"

enum { ROOMY = 4096, STATES = 3 };

/* In these texts, E is the type of the inputs, and N, M and K are the extents. */
static const struct {
  const char *name;
  const char *parameters;
  const char *value;
  const char *work; /* the arguments of sim_start, after the queue */
  bool is_arithmetic;
} UNITS[TW_UNIT_COUNT] = {
#define D_TILE "SIM_TILE(d, d_stride0), "
#define A_TILE "SIM_TILE(a, a_stride0), "
#define B_TILE "SIM_TILE(b, b_stride0), "
#define COPY "SIM_COPY, " D_TILE A_TILE "SIM_NO_TILE, N, M, 0, 0"
#define SCALE_BY(factor) "SIM_SCALE, " D_TILE A_TILE "SIM_NO_TILE, N, M, 0, " factor
    [TW_UNIT_LOAD] = {"load", "a: E[N, M]", "a[i, j]", COPY, false},
    [TW_UNIT_FETCH] = {"fetch", "a: E[N, M]", "a[i, j]", COPY, false},
    [TW_UNIT_STORE] = {"store", "a: i32[N, M]", "a[i, j]", COPY, false},
    [TW_UNIT_NARROW] = {"narrow", "a: i32[N, M], factor: i32", "E(a[i, j] * factor)",
                        SCALE_BY("factor"), false},
    [TW_UNIT_MULTIPLY] = {"multiply", "a: E[N, K], b: E[K, M]",
                          "sum(r < K, i32(a[i, r]) * i32(b[r, j]))",
                          "SIM_MULTIPLY, " D_TILE A_TILE B_TILE "N, M, K, 0", true},
    [TW_UNIT_SCALE] = {"scale", "a: E[N, M], factor: E", "a[i, j] * factor", SCALE_BY("factor"),
                       true},
    [TW_UNIT_ADD] = {"add", "a: E[N, M], b: E[N, M]", "a[i, j] + b[i, j]",
                     "SIM_ADD, " D_TILE A_TILE B_TILE "N, M, 0, 0", true},
    [TW_UNIT_ZERO] = {"zero", "N: size, M: size", "E(0)",
                      "SIM_ZERO, " D_TILE "SIM_NO_TILE, SIM_NO_TILE, N, M, 0, 0", false},
};

/* What a setup may be given. */
typedef struct {
  const char *values;
  const char *arguments; /* of sim_set and sim_expect */
  const char *needed;    /* among the parameters of the intrinsic */
  bool is_of_output;     /* so an init needs it too */
} StateValues;

static const StateValues STATE_VALUES[] = {
    {"a_stride0", "a_stride0, 0", "a: ", false},
    {"a_stride0, d_stride0", "a_stride0, d_stride0", "a: ", false},
    {"d_stride0", "d_stride0, 0", "", true},
    {"N, M", "N, M", "", true},
    {"2 * M + 1", "2 * M + 1, 0", "", true},
    {"d", "(intptr_t)d, 1", "", true},
    {"b", "(intptr_t)b, 1", "b: ", false},
    {"factor", "factor, 0", "factor", false},
    {"factor", "factor, 0", "factor", false},
    {"factor, M", "factor, M", "factor", false},
};

const char *tw_unit_name(TwUnitKind kind) {
  return UNITS[kind].name;
}

static TwRandomUnit draw_unit(GRand *random, TwUnitKind kind, int queue_count) {
  TwRandomUnit unit = {.states = {-1, -1}};
  bool is_load = kind == TW_UNIT_LOAD || kind == TW_UNIT_FETCH;
  if (tw_chance(random, is_load ? 85 : 55))
    unit.queue = 1 + tw_roll(random, queue_count);
  unit.is_unlimited = !UNITS[kind].is_arithmetic && tw_chance(random, 25);
  int state = tw_roll(random, STATES);
  for (int i = 0; i < 2 && tw_chance(random, i ? 30 : 60); i++) {
    unit.states[i] = (state + i) % STATES;
    do
      unit.value_kinds[i] = tw_roll(random, G_N_ELEMENTS(STATE_VALUES));
    while (!strstr(UNITS[kind].parameters, STATE_VALUES[unit.value_kinds[i]].needed));
  }
  return unit;
}

TwRandomHardware tw_random_hardware(GRand *random, guint32 seed) {
  static const TwMemorySite SITES[] = {TW_SITE_DEVICE, TW_SITE_DEVICE, TW_SITE_POOL,
                                       TW_SITE_SCRATCH};
  static const int EAGERNESS[] = {0, 0, 0, 50, 50, 100}, ALIGNS[] = {1, 4, 16};
  TwRandomHardware hardware = {seed, .capacities = {ROOMY, ROOMY}};
  hardware.element = tw_chance(random, 50) ? "i8" : "i32";
  hardware.tile = 2 + tw_roll(random, 3);
  hardware.has_fixed_arithmetic = tw_chance(random, 30);
  hardware.site = TW_PICK(random, SITES);
  hardware.align = TW_PICK(random, ALIGNS);
  hardware.eagerness = TW_PICK(random, EAGERNESS);
  int queue_count = 1 + tw_roll(random, G_N_ELEMENTS(hardware.queues) - 1);
  for (int i = 1; i <= queue_count; i++) {
    hardware.queues[i].is_serial = tw_chance(random, 35);
    hardware.queues[i].capacity = tw_chance(random, 35) ? 1 + tw_roll(random, 5) : 0;
  }
  for (TwUnitKind kind = 0; kind < TW_UNIT_COUNT; kind++)
    hardware.units[kind] = draw_unit(random, kind, queue_count);
  return hardware;
}

const char *tw_hardware_name_memory(TwArena *arena, const TwRandomHardware *hardware,
                                    TwSimMemory memory) {
  return tw_arena_printf(arena, "%s%u", memory == TW_SIM_PAD ? "pad" : "sums", hardware->seed);
}

static void append_memory(GString *text, TwArena *arena, const TwRandomHardware *hardware,
                          TwSimMemory memory) {
  bool is_device = hardware->site == TW_SITE_DEVICE;
  g_string_append_printf(text, "memory %s {\n  capacity %" G_GINT64_FORMAT "\n  align %d\n%s",
                         tw_hardware_name_memory(arena, hardware, memory),
                         hardware->capacities[memory], hardware->align,
                         is_device ? "  device\n" : "");
  if (hardware->site != TW_SITE_SCRATCH)
    g_string_append_printf(text,
                           "  alloc \"\"\"return sim_claim(%d, bytes, %d);\"\"\"\n"
                           "  free \"\"\"sim_release(%d);\"\"\"\n",
                           memory, is_device, memory);
  g_string_append(text, "}\n");
}

static const char *spell_queue(TwArena *arena, const TwRandomHardware *hardware, int queue) {
  return tw_arena_printf(arena, "(SimQueue){%d, %d, %d, %d}", queue,
                         hardware->queues[queue].capacity, hardware->queues[queue].is_serial,
                         hardware->eagerness);
}

static void append_work(GString *text, TwArena *arena, const TwRandomHardware *hardware,
                        TwUnitKind kind, const char *mode) {
  const TwRandomUnit *unit = &hardware->units[kind];
  bool is_init = g_str_equal(mode, "init");
  g_string_append_printf(text, "    %s \"\"\"", mode);
  for (int i = 0; i < 2 && unit->states[i] >= 0; i++)
    if (!is_init || STATE_VALUES[unit->value_kinds[i]].is_of_output)
      g_string_append_printf(text, "sim_expect(%d, %s); ", unit->states[i],
                             STATE_VALUES[unit->value_kinds[i]].arguments);
  if (!unit->is_unlimited)
    g_string_append_printf(text, "sim_require(N <= %d && M <= %d, \"a tile is too large\"); ",
                           hardware->tile, hardware->tile);
  g_string_append_printf(text, "sim_start(%s, %s);\"\"\"\n",
                         spell_queue(arena, hardware, unit->queue),
                         UNITS[is_init ? TW_UNIT_ZERO : kind].work);
}

static void append_wait(GString *text, TwArena *arena, const TwRandomHardware *hardware,
                        int queue) {
  int capacity = hardware->queues[queue].capacity;
  g_string_append_printf(text, "    wait queue%d%s%s \"\"\"sim_wait(%s, pending);\"\"\"\n", queue,
                         hardware->queues[queue].is_serial ? " serial" : "",
                         capacity ? tw_arena_printf(arena, " capacity %d", capacity) : "",
                         spell_queue(arena, hardware, queue));
}

static void append_impl(GString *text, TwArena *arena, const TwRandomHardware *hardware,
                        TwUnitKind kind) {
  const TwRandomUnit *unit = &hardware->units[kind];
  g_string_append(text, "  impl " TW_SIMULATED_TARGET " {\n");
  for (int i = 0; i < 2 && unit->states[i] >= 0; i++) {
    const StateValues *values = &STATE_VALUES[unit->value_kinds[i]];
    g_string_append_printf(text, "    setup state%d(%s) \"\"\"sim_set(%d, %s);\"\"\"\n",
                           unit->states[i], values->values, unit->states[i], values->arguments);
  }
  if (kind == TW_UNIT_MULTIPLY)
    append_work(text, arena, hardware, kind, "init");
  append_work(text, arena, hardware, kind, kind == TW_UNIT_MULTIPLY ? "update" : "body");
  if (unit->queue)
    append_wait(text, arena, hardware, unit->queue);
  g_string_append(text, "  }\n");
}

static const char *replace_word(TwArena *arena, const char *text, const char *word,
                                const char *replacement) {
  g_autoptr(GRegex) pattern = g_regex_new(tw_arena_printf(arena, "\\b%s\\b", word), 0, 0, NULL);
  return tw_arena_adopt(arena, g_regex_replace_literal(pattern, text, -1, 0, replacement, 0, NULL),
                        g_free);
}

static const char *write_unit(TwArena *arena, const TwRandomHardware *hardware, TwUnitKind kind) {
  g_autoptr(GString) text = g_string_new(NULL);
  bool is_fixed = UNITS[kind].is_arithmetic && hardware->has_fixed_arithmetic;
  const char *tile = tw_arena_printf(arena, "%d", hardware->tile);
  g_string_append_printf(text, "intrinsic %s(%s) -> d {\n", UNITS[kind].name,
                         UNITS[kind].parameters);
  if (!is_fixed && !hardware->units[kind].is_unlimited)
    g_string_append_printf(text, "  assume N <= %s, M <= %s\n", tile, tile);
  g_string_append_printf(text, "  d[i < N, j < M] = %s\n", UNITS[kind].value);
  append_impl(text, arena, hardware, kind);
  g_string_append(text, "}\n");
  const char *result = replace_word(arena, text->str, "E", hardware->element);
  result = replace_word(arena, result, "N", is_fixed ? tile : "n");
  result = replace_word(arena, result, "M", is_fixed ? tile : "m");
  return replace_word(arena, result, "K", is_fixed ? tile : "k");
}

const char *tw_hardware_to_text(TwArena *arena, const TwRandomHardware *hardware,
                                const char *folder) {
  g_autoptr(GString) text = g_string_new(NULL);
  g_string_append_printf(text,
                         "target " TW_SIMULATED_TARGET " {\n"
                         "  prelude \"\"\"#include \"%s/simulator.h\" \"\"\"\n"
                         "  link \"%s/simulator.c\"\n}\n",
                         folder, folder);
  for (TwSimMemory memory = 0; memory < TW_SIM_MEMORY_COUNT; memory++)
    append_memory(text, arena, hardware, memory);
  for (TwUnitKind kind = 0; kind < TW_UNIT_COUNT; kind++)
    g_string_append(text, write_unit(arena, hardware, kind));
  return tw_arena_strdup(arena, text->str);
}

const char *tw_hardware_write_movers(TwArena *arena, const TwRandomHardware *hardware,
                                     TwType type) {
  static const struct {
    const char *name, *extent, *stage, *length;
    TwUnitKind model; /* whose queue it takes */
  } MOVERS[] = {{"row", "n", "d[i < n] = a[i]", "n", TW_UNIT_LOAD},
                {"block", "3", "d[i < 3] = a[i]", "3", TW_UNIT_FETCH},
                {"element", "", "d[] = a[]", "1", TW_UNIT_STORE}};
  g_autoptr(GString) text = g_string_new(NULL);
  for (size_t i = 0; i < G_N_ELEMENTS(MOVERS); i++) {
    int queue = MAX(hardware->units[MOVERS[i].model].queue, 1);
    g_string_append_printf(
        text,
        "intrinsic %1$s_%2$s(a: %2$s[%3$s]) -> d {\n  %4$s\n  impl " TW_SIMULATED_TARGET " {\n"
        "    setup state0(%5$s) \"\"\"sim_set(0, %5$s, 0);\"\"\"\n"
        "    body \"\"\"sim_expect(0, %5$s, 0); sim_start(%6$s, SIM_COPY, SIM_TILE(d, 0), "
        "SIM_TILE(a, 0), SIM_NO_TILE, 1, %5$s, 0, 0);\"\"\"\n",
        MOVERS[i].name, tw_type_name(type), MOVERS[i].extent, MOVERS[i].stage, MOVERS[i].length,
        spell_queue(arena, hardware, queue));
    append_wait(text, arena, hardware, queue);
    g_string_append(text, "  }\n}\n");
  }
  return tw_arena_strdup(arena, text->str);
}
