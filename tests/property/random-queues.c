/* Gives any random kernel calls that only start their work, setups, and memories so small that
 * buffers must share their bytes. test-hardware.c maps a few kinds of kernel all the way; this
 * crosses the waits with the rest of the language, and with the passes. */
#include "tests/property/chooser.h"
#include "tests/property/random-steps.h"

/* A copy spoils its destination when it starts, and is made only when it is waited for. It aborts
 * if either side has changed by then. A fill is a copy of the job's own value. */
static const char ENGINE[] =
    "#include <stdlib.h>\n#include <string.h>\n"
    "typedef struct { char *to; const char *from; int64_t n, m, to0, from0, from1, size;\n"
    "  char value[8]; uint32_t digest; } LazyJob;\n"
    "static struct { LazyJob jobs[64]; int64_t started, finished; } lazy_queues[2];\n"
    "static int64_t lazy_pitch;\n"
    "static inline uint32_t lazy_visit(const LazyJob *job, int spoils, int copies) {\n"
    "  uint32_t digest = 0;\n"
    "  for (int64_t e = 0; e < job->n * job->m; e++) {\n"
    "    int64_t i = e / job->m, j = e % job->m;\n"
    "    char *to = job->to + (i * job->to0 + j) * job->size;\n"
    "    const char *from =\n"
    "        job->from ? job->from + (i * job->from0 + j * job->from1) * job->size : job->value;\n"
    "    if (spoils) memset(to, 1, (size_t)job->size);\n"
    "    for (int b = 0; b < job->size; b++)\n"
    "      digest = digest * 31 + (uint8_t)to[b] * 257u + (uint8_t)from[b];\n"
    "    if (copies) memcpy(to, from, (size_t)job->size);\n"
    "  }\n"
    "  return digest;\n}\n"
    "static inline void lazy_start(int queue, void *to, const void *from, const void *value,\n"
    "    int64_t size, int64_t n, int64_t m, int64_t to0, int64_t from0, int64_t from1) {\n"
    "  if (lazy_queues[queue].started - lazy_queues[queue].finished == 64) abort();\n"
    "  LazyJob *job = &lazy_queues[queue].jobs[lazy_queues[queue].started++ % 64];\n"
    "  *job = (LazyJob){(char *)to, (const char *)from, n, m, to0, from0, from1, size, {0}, 0};\n"
    "  if (value) memcpy(job->value, value, (size_t)size);\n"
    "  job->digest = lazy_visit(job, 1, 0);\n}\n"
    "static inline void lazy_wait(int queue, int64_t pending) {\n"
    "  while (lazy_queues[queue].started - lazy_queues[queue].finished > pending) {\n"
    "    const LazyJob *job = &lazy_queues[queue].jobs[lazy_queues[queue].finished++ % 64];\n"
    "    if (lazy_visit(job, 0, 1) != job->digest) abort();\n"
    "  }\n}\n";

/* They have the names of those in random-steps.c and random-chores.c. `$` stands for the type. */
static const struct {
  const char *heading, *setup;
  int queue;
  const char *arguments; /* of lazy_start */
} CALLS[] = {
    {"bus_$(p: $[]) -> v {\n  v[] = p[]", NULL, 0, "v, p, 0, sizeof *v, 1, 1, 0, 0, 0"},
    {"move_$(a: $[n]) -> b {\n  b[i < n] = a[i]", "n", 0,
     "b, a, 0, sizeof *b, 1, lazy_pitch, 0, 0, 1"},
    {"fetch_$(s: $[n, m]) -> d {\n  assume n <= 2, m <= 3\n  strided s\n"
     "  d[i < n, j < m] = s[i, j]",
     "s_stride0", 1, "d, s, 0, sizeof *d, n, m, d_stride0, lazy_pitch, s_stride1"},
    {"splat_$(v: $, n: size, m: size) -> d {\n  assume n <= 3, m <= 5\n  d[i < n, j < m] = v",
     "d_stride0", 1, "d, 0, &v, sizeof *d, n, m, lazy_pitch, 0, 0"},
    {"stamp_$(v: $) -> d {\n  d[i < 2] = v", NULL, 0, "d, 0, &v, sizeof *d, 1, 2, 0, 0, 0"},
};

const char *tw_random_queued_intrinsics(TwArena *arena, TwType type) {
  GString *text = g_string_new(NULL);
  for (int capacity = 32; capacity <= 2048; capacity *= 4)
    g_string_append_printf(text,
                           "memory near%d {\n  capacity %d\n"
                           "  alloc \"\"\"return malloc(bytes);\"\"\"\n"
                           "  free \"\"\"free(pointer);\"\"\"\n}\n",
                           capacity, capacity);
  g_string_append_printf(text, "target generic {\n  prelude \"\"\"\n%s\"\"\"\n}\n", ENGINE);
  for (size_t i = 0; i < G_N_ELEMENTS(CALLS); i++) {
    g_string_append_printf(text, "intrinsic %s\n  impl generic {\n", CALLS[i].heading);
    if (CALLS[i].setup)
      g_string_append_printf(text, "    setup pitch(%s) \"\"\"lazy_pitch = %s;\"\"\"\n",
                             CALLS[i].setup, CALLS[i].setup);
    g_string_append_printf(text,
                           "    body \"\"\"lazy_start(%d, %s);\"\"\"\n"
                           "    wait q%d capacity 64 \"\"\"lazy_wait(%d, pending);\"\"\"\n  }\n}\n",
                           CALLS[i].queue, CALLS[i].arguments, CALLS[i].queue, CALLS[i].queue);
  }
  g_string_replace(text, "$", tw_type_name(type), 0);
  return tw_arena_adopt(arena, g_string_free(text, FALSE), g_free);
}

const TwStep *tw_step_to_memory(TwArena *arena, const TwStageInfo *stage, const TwMemory *memory) {
  return tw_step(arena, TW_STEP_COMPUTE_AT, stage->name, stage->compute_place,
                 memory ? memory->name : "global");
}

static void propose_memory(Chooser *chooser) {
  const TwProgram *program = tw_schedule_get_program(chooser->schedule);
  tw_append(chooser->arena, &chooser->steps,
            tw_step_to_memory(chooser->arena, chooser->stage,
                              TW_PICK_FROM(chooser->random, program->memories)));
}

static void propose_queued_copy(Chooser *chooser) {
  TwPlace loop = get_loop(chooser->stage, chooser->stage->loops.count - 1);
  if (CHANCE(40)) {
    PROPOSE(TW_STEP_SPLIT, loop, any_factor(chooser), FRESH("o", 0), FRESH("i", 0));
    loop.loop = FRESH("i", 0);
  }
  PROPOSE(TW_STEP_TENSORIZE, loop, tw_chooser_find_intrinsic(chooser, "move"));
}

static void propose_cache(Chooser *chooser) {
  const char *read = any_read(chooser);
  TwPlace loop = any_loop(chooser);
  if (CHANCE(50)) {
    PROPOSE(TW_STEP_SPLIT, loop, any_factor(chooser), FRESH("o", 0), FRESH("i", 0));
    loop.loop = FRESH("o", 0);
  }
  if (!read || CHANCE(35)) {
    PROPOSE(TW_STEP_CACHE_WRITE, chooser->stage->name, loop, FRESH("W", 0));
    return;
  }
  PROPOSE(CHANCE(75) ? TW_STEP_CACHE_READ : TW_STEP_PACK, read, loop, FRESH("T", 0));
  if (CHANCE(40))
    PROPOSE(TW_STEP_PIPELINE, loop, 2 + ROLL(2));
}

void tw_propose_transfer(Chooser *chooser) {
  if (CHANCE(35))
    propose_memory(chooser);
  else if (chooser->stage->kind == TW_STAGE_COMPUTED)
    propose_cache(chooser);
  else if (tw_chooser_find_intrinsic(chooser, "move"))
    propose_queued_copy(chooser);
}
