/* Each kind of kernel has a plan of steps with choices in it. A step that is refused is left out,
 * so some of the work stays with the processor. If that then touches a device, the case is drawn
 * again for memories that it may touch. */
#include "tests/property/random-mapping.h"

#include "core/device/layout.h"
#include "tests/property/mapper.h"
#include "tests/property/random-steps.h"
#include "tests/support/support.h"

static void finish_kernel(Mapper *mapper) {
  g_autoptr(GError) error = NULL;
  mapper->schedule = tw_mapper_build(mapper->arena, &mapper->draft, &error);
  tw_test_assert_no_error(error);
}

static const char *get_extent(const Mapper *mapper, const char *size) {
  return mapper->has_whole_tiles ? TEXT("%d * %s", mapper->hardware->tile, size) : size;
}

static void add_matrix(Mapper *mapper, const char *name, const char *rows, const char *columns) {
  tw_append(mapper->arena, &mapper->draft.params,
            TEXT("%s: %s[%s, %s]", name, mapper->hardware->element, get_extent(mapper, rows),
                 get_extent(mapper, columns)));
  if (CHANCE(15))
    tw_append(mapper->arena, &mapper->draft.lines, TEXT("view %s", name));
}

static void add_stage(Mapper *mapper, const char *name, const char *columns, const char *value) {
  TwDraftStage stage = {
      name,
      TEXT("%s[i < %s, j < %s] = ", name, get_extent(mapper, "m"), get_extent(mapper, columns)),
      .joint = "", .tail = ""};
  tw_append(mapper->arena, &stage.terms, value);
  tw_append(mapper->arena, &mapper->draft.stages, stage);
}

/* A constant, a scalar, or a value for each row of tiles, which an earlier stage may compute. */
static const char *draw_factor(Mapper *mapper, const char *type) {
  int number = mapper->draft.params.count, kind = ROLL(5);
  if (kind == 0)
    return TEXT("%d", 2 + ROLL(5));
  if (kind <= 2) {
    tw_append(mapper->arena, &mapper->draft.params, TEXT("f%d: %s", number, type));
    return TEXT("f%d", number);
  }
  const char *rows = get_extent(mapper, "m");
  tw_append(mapper->arena, &mapper->draft.params, TEXT("G%d: %s[%s]", number, type, rows));
  if (kind == 4) {
    TwDraftStage stage = {TEXT("F%d", number), TEXT("F%d[i < %s] = ", number, rows), .joint = "",
                          .tail = ""};
    tw_append(mapper->arena, &stage.terms, TEXT("G%d[i] + 1", number));
    tw_append(mapper->arena, &mapper->draft.stages, stage);
  }
  return TEXT("%c%d[i / %d]", kind == 4 ? 'F' : 'G', number, mapper->hardware->tile);
}

static bool leaves_to_processor(const Mapper *mapper) {
  return mapper->hardware->site != TW_SITE_DEVICE && CHANCE(20);
}

/* Gives the last two loops of a stage to the unit, in tiles if it must. */
static void call(Mapper *mapper, const char *name, TwUnitKind kind) {
  const TwStageInfo *stage = tw_schedule_find_stage(mapper->schedule, name);
  const char *unit = tw_unit_name(kind);
  if (!stage || stage->loops.count < 2 || leaves_to_processor(mapper))
    return;
  const char *rows = stage->loops.at[stage->loops.count - 2].name;
  const char *columns = stage->loops.at[stage->loops.count - 1].name;
  int tile = mapper->hardware->tile;
  if (!TRY("tensorize %s.%s with %s", name, rows, unit))
    TRY("tile %s.%s %s.%s %d %d -> to uo ti ui\ntensorize %s.ti with %s", name, rows, name, columns,
        tile, tile, name, unit);
}

/* At one of `places`, which are from the outside in; the innermost is the last resort. */
static void cache(Mapper *mapper, const char *tensor, TwStrings places) {
  for (int i = CHANCE(45) ? places.count - 1 : ROLL(places.count); i < places.count; i++)
    if (TRY("cache_read %s at %s -> %ss scope=%s", tensor, places.at[i], tensor, mapper->pad)) {
      tw_append(mapper->arena, &mapper->feeders, places.at[i]);
      if (i > 0 && CHANCE(15))
        TRY("store_at %ss %s", tensor, places.at[i - 1]);
      return;
    }
}

static void load(Mapper *mapper, const char *tensor) {
  if (*mapper->tail)
    TRY("fill %ss with zero", tensor);
  call(mapper, TEXT("%ss", tensor), CHANCE(50) ? TW_UNIT_LOAD : TW_UNIT_FETCH);
}

static void add_place(Mapper *mapper, TwStrings *places, const char *stage, const char *loop) {
  tw_append(mapper->arena, places, TEXT("%s.%s", stage, loop));
}

/* Tiles a stage, and returns the loops over the tiles. */
static TwStrings tile_stage(Mapper *mapper, const char *name, bool may_mix_rows) {
  TwStrings places = {0};
  int tile = mapper->hardware->tile, form = may_mix_rows ? ROLL(10) : 9;
  TRY("tile %s.i %s.j %d %d -> io jo ii ji%s", name, name, tile, tile, mapper->tail);
  if (form == 0 && TRY("fuse %s.io %s.jo -> t", name, name)) {
    add_place(mapper, &places, name, "t");
    return places;
  }
  bool is_swapped = form == 1 && TRY("reorder %s jo io", name);
  add_place(mapper, &places, name, is_swapped ? "jo" : "io");
  if (form >= 7 && CHANCE(60) && TRY("split %s.jo 2 -> jb jp", name)) {
    add_place(mapper, &places, name, "jb");
    add_place(mapper, &places, name, "jp");
  } else {
    add_place(mapper, &places, name, is_swapped ? "io" : "jo");
  }
  return places;
}

/* Splits the depth of a product, and returns the loops over its tiles, apart by spaces. */
static const char *split_depth(Mapper *mapper, const char *name, TwStrings *places) {
  TRY("split %s.k %d -> ko ki%s", name, mapper->hardware->tile, mapper->tail);
  if (!CHANCE(40)) {
    add_place(mapper, places, name, "ko");
    return "ko";
  }
  TRY("split %s.ko %d -> kb kp", name, 2 + ROLL(2));
  add_place(mapper, places, name, "kb");
  add_place(mapper, places, name, "kp");
  return "kb kp";
}

static void multiply(Mapper *mapper, const char *loop) {
  if (!leaves_to_processor(mapper))
    TRY("tensorize %s with multiply", loop);
}

static void add_product(Mapper *mapper, const char *name, const char *a, const char *b,
                        const char *depth, const char *columns) {
  add_stage(mapper, name, columns,
            TEXT("sum(k < %s, i32(%s[i, k]) * i32(%s[k, j]))", get_extent(mapper, depth), a, b));
}

/* Its partial sums may go out and come back, under a loop over the depth. */
static void map_product(Mapper *mapper) {
  add_matrix(mapper, "A", "m", "p");
  add_matrix(mapper, "B", "p", "n");
  add_product(mapper, "C", "A", "B", "p", "n");
  if (CHANCE(25))
    tw_append(mapper->arena, &mapper->draft.lines, "assume p <= 12");
  finish_kernel(mapper);
  TwStrings places = tile_stage(mapper, "C", true);
  int tiles = places.count;
  const char *depths = split_depth(mapper, "C", &places);
  TRY("reorder C %s ii ji ki", depths);
  const char *home = places.at[MAX(tiles - 1 - CHANCE(25), 0)];
  bool reloads = places.count - tiles == 2 && CHANCE(40) &&
                 TRY("reorder C kb %s", places.at[tiles - 1] + strlen("C."));
  if (reloads) {
    home = places.at[tiles - 1];
    places.at[tiles - 1] = places.at[tiles];
    places.at[tiles] = home;
  }
  if (!TRY("cache_write C at %s -> Cs scope=%s", home, mapper->sums))
    TRY("cache_write C at %s -> Cs scope=%s", places.at[tiles - 1], mapper->sums);
  cache(mapper, "A", places);
  cache(mapper, "B", places);
  load(mapper, "A");
  load(mapper, "B");
  multiply(mapper, "C.ii");
  if (reloads)
    TRY("reload Cs with store");
  call(mapper, "Cs", TW_UNIT_STORE);
}

static void add_layer(Mapper *mapper, const char *name, const char *input, const char *depth,
                      const char *columns) {
  add_matrix(mapper, TEXT("W%s", name), depth, columns);
  add_product(mapper, TEXT("S%s", name), input, TEXT("W%s", name), depth, columns);
  const char *factor = draw_factor(mapper, "i32");
  add_stage(mapper, name, columns,
            TEXT("%s(S%s[i, j] * %s)", mapper->hardware->element, name, factor));
}

/* `places` are the loops over the layer's tiles. `input` is NULL if it is on the device already. */
static void map_layer(Mapper *mapper, const char *name, const char *input, TwStrings places) {
  const char *sum = TEXT("S%s", name), *weights = TEXT("W%s", name);
  TRY("compute_at %s %s scope=%s", sum, places.at[places.count - 1], mapper->sums);
  const char *depths = split_depth(mapper, sum, &places);
  TRY("reorder %s %s i j ki", sum, depths);
  if (input)
    cache(mapper, input, places);
  cache(mapper, weights, places);
  if (input)
    load(mapper, input);
  load(mapper, weights);
  multiply(mapper, TEXT("%s.i", sum));
  call(mapper, name, TW_UNIT_NARROW);
}

static void map_one_layer(Mapper *mapper) {
  add_matrix(mapper, "A", "m", "p");
  add_layer(mapper, "Y", "A", "p", "n");
  finish_kernel(mapper);
  map_layer(mapper, "Y", "A", tile_stage(mapper, "Y", true));
}

static void map_two_layers(Mapper *mapper) {
  add_matrix(mapper, "A", "m", "p");
  add_layer(mapper, "H", "A", "p", "q");
  add_layer(mapper, "Y", "H", "q", "n");
  tw_append(mapper->arena, &mapper->draft.lines, "assume q <= 11");
  finish_kernel(mapper);
  TwStrings places = tile_stage(mapper, "Y", false), hidden = {0};
  TRY("compute_at H Y.io scope=%s", mapper->pad);
  TRY("split H.j %d -> jo ji\nreorder H jo i ji", mapper->hardware->tile);
  add_place(mapper, &hidden, "H", "jo");
  map_layer(mapper, "H", "A", hidden);
  map_layer(mapper, "Y", NULL, places);
}

/* Stages of one operation each. The first adds two windows of A, which may straddle its tiles. */
static void map_chain(Mapper *mapper) {
  TwUnitKind units[5] = {TW_UNIT_ADD};
  int count = CHANCE(50) ? 5 : 2 + ROLL(3), down = ROLL(3), right = ROLL(2);
  tw_append(mapper->arena, &mapper->draft.params,
            TEXT("A: %s[%s + %d, %s + %d]", mapper->hardware->element, get_extent(mapper, "m"),
                 down, get_extent(mapper, "n"), right));
  add_matrix(mapper, "B", "m", "n");
  add_stage(mapper, "P0", "n",
            down + right ? TEXT("A[i, j] + A[i + %d, j + %d]", down, right) : "A[i, j] + B[i, j]");
  for (int i = 1; i < count; i++) {
    units[i] = CHANCE(60) ? TW_UNIT_SCALE : TW_UNIT_ADD;
    const char *other = units[i] == TW_UNIT_SCALE
                            ? TEXT("* %s", draw_factor(mapper, mapper->hardware->element))
                        : CHANCE(50) ? "+ B[i, j]"
                                     : TEXT("+ P%d[i, j]", ROLL(i));
    add_stage(mapper, TEXT("P%d", i), "n", TEXT("P%d[i, j] %s", i - 1, other));
  }
  if (mapper->draft.lines.count == 0 && CHANCE(30))
    mapper->draft.stages.at[mapper->draft.stages.count - 1].home = "B";
  finish_kernel(mapper);
  const char *last = TEXT("P%d", count - 1);
  TwStrings places = tile_stage(mapper, last, true);
  const char *inner = places.at[places.count - 1];
  for (int i = count - 2; i >= 0; i--)
    TRY("compute_at P%d %s scope=%s", i, inner, CHANCE(90) ? mapper->pad : mapper->sums);
  cache(mapper, "A", places);
  cache(mapper, "B", places);
  if (CHANCE(50))
    TRY("cache_write %s at %s -> Ys scope=%s", last, inner, mapper->pad);
  load(mapper, "A");
  load(mapper, "B");
  for (int i = 0; i < count; i++)
    call(mapper, TEXT("P%d", i), units[i]);
  call(mapper, "Ys", TW_UNIT_FETCH);
}

/* Along the rows of A, with a border of zeros that a fill makes. */
static void map_convolution(Mapper *mapper) {
  const char *type = mapper->hardware->element, *rows = get_extent(mapper, "m");
  const char *depth = get_extent(mapper, "p");
  int stride = 1 + ROLL(2);
  tw_append(mapper->arena, &mapper->draft.params, TEXT("A: %s[%s, %s]", type, rows, depth));
  tw_append(mapper->arena, &mapper->draft.params,
            TEXT("W: %s[3, %s, %s]", type, depth, get_extent(mapper, "n")));
  add_stage(mapper, "P", "p", TEXT("select(1 <= i and i <= %s, A[i - 1, j], 0)", rows));
  mapper->draft.stages.at[0].head = TEXT("P[i < %d * %s + 2, j < %s] = ", stride, rows, depth);
  add_stage(mapper, "C", "n",
            TEXT("sum(r < 3, k < %s, i32(P[%d * i + r, k]) * i32(W[r, k, j]))", depth, stride));
  finish_kernel(mapper);
  TwStrings places = tile_stage(mapper, "C", true);
  const char *home = places.at[places.count - 1];
  TRY("reorder C %s r ii ji ki", split_depth(mapper, "C", &places));
  TRY("cache_write C at %s -> Cs scope=%s", home, mapper->sums);
  const char *place = CHANCE(50) ? "C.r" : places.at[places.count - 1];
  TRY("compute_at P %s scope=%s", place, mapper->pad);
  tw_append(mapper->arena, &mapper->feeders, place);
  add_place(mapper, &places, "C", "r");
  cache(mapper, "W", places);
  TRY("fill P with zero");
  call(mapper, "P", TW_UNIT_FETCH);
  load(mapper, "W");
  multiply(mapper, "C.ii");
  call(mapper, "Cs", TW_UNIT_STORE);
}

static void add_pipelines(Mapper *mapper) {
  for (int i = 0; i < mapper->feeders.count; i++)
    if (CHANCE(60))
      TRY("pipeline %s depth=%d", mapper->feeders.at[i], CHANCE(60) ? 2 : 3 + ROLL(2));
}

static void add_any_steps(Mapper *mapper) {
  for (int tries = CHANCE(50) ? 2 + ROLL(8) : 0; tries > 0; tries--)
    tw_mapper_try_safely(mapper, tw_random_step(mapper->arena, mapper->random, mapper->schedule));
}

static Mapper map(TwArena *arena, GRand *random, const TwRandomHardware *hardware,
                  const char *folder) {
  static void (*const KINDS[])(Mapper *) = {map_product,    map_product,    map_one_layer,
                                            map_two_layers, map_chain,      map_chain,
                                            map_chain,      map_convolution};
  Mapper mapper = {arena,
                   random,
                   hardware,
                   tw_hardware_name_memory(arena, hardware, TW_SIM_PAD),
                   tw_hardware_name_memory(arena, hardware, TW_SIM_SUMS),
                   .draft = {tw_arena_printf(arena, "k%u", hardware->seed),
                             .prelude = tw_hardware_to_text(arena, hardware, folder)}};
  int tails = tw_roll(random, hardware->site == TW_SITE_DEVICE ? 2 : 4);
  mapper.has_whole_tiles = hardware->has_fixed_arithmetic && tails == 0;
  mapper.tail = hardware->has_fixed_arithmetic && tails == 1 ? " tail=pad" : "";
  if (tw_chance(random, 30) && tw_map_any_kernel(&mapper))
    return mapper;
  TW_PICK(random, KINDS)(&mapper);
  add_pipelines(&mapper);
  add_any_steps(&mapper);
  return mapper;
}

/* Leaves each memory just the room for what is alive at once, if the steps can do with that. */
static void tighten(Mapper *mapper, const char *folder) {
  TwRandomHardware tight = *mapper->hardware;
  TwOccupancies all = tw_list_occupancies(mapper->arena, tw_schedule_get_nest(mapper->schedule));
  for (int i = 0; i < all.count; i++)
    tight.capacities[g_str_equal(all.at[i].memory->name, mapper->pad) ? TW_SIM_PAD : TW_SIM_SUMS] =
        MAX(all.at[i].peak, 1);
  TwDraft draft = mapper->draft;
  draft.prelude = tw_hardware_to_text(mapper->arena, &tight, folder);
  g_autoptr(GError) error = NULL;
  TwSchedule *schedule = tw_mapper_build(mapper->arena, &draft, &error);
  if (schedule) {
    mapper->draft = draft;
    mapper->schedule = schedule;
  }
}

TwMapping tw_random_mapping(TwArena *arena, guint32 seed, const char *folder) {
  g_autoptr(GRand) random = g_rand_new_with_seed(seed);
  TwRandomHardware hardware = tw_random_hardware(random, seed);
  Mapper mapper = map(arena, random, &hardware, folder);
  if (!tw_mapper_runs(&mapper)) {
    hardware.site = TW_SITE_POOL;
    mapper = map(arena, random, &hardware, folder);
  }
  if (tw_chance(random, 85))
    tighten(&mapper, folder);
  return (TwMapping){mapper.draft, mapper.schedule};
}
