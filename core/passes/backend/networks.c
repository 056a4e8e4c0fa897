/* All is built of four shuffles of two blocks: a zip takes lanes from each in turn, an unzip takes
 * every second lane, a blend keeps each lane in its place, and a lookup does anything.
 *
 * Zipping pairs of vectors, then pairs of the results two lanes at a time, and so on, interleaves:
 *
 *   a0 a1 a2 a3      a0 b0 a1 b1      a0 b0 c0 d0
 *   b0 b1 b2 b3  ->  c0 d0 c1 d1  ->  a1 b1 c1 d1
 *   c0 c1 c2 c3      a2 b2 a3 b3      a2 b2 c2 d2
 *   d0 d1 d2 d3      c2 d2 c3 d3      a3 b3 c3 d3
 *
 * Zipping the first half of a sequence of n lanes with its second half doubles each position,
 * modulo n - 1. Done once for each bit of a block's length, that deinterleaves any number of
 * vectors, so it serves where there is no lookup. */
#include "core/passes/backend/networks.h"

#include <string.h>

TwNetwork tw_network_new(TwArena *arena, const TwTarget *target, TwType type, int lanes) {
  int bytes = tw_type_size(type);
  bool is_one_block = bytes > 1 && tw_target_has(target, TW_WITH(AVX512BW) | TW_WITH(AVX512VL));
  bool has_avx2 = tw_target_has(target, TW_WITH(AVX2));
  g_assert(lanes <= TW_MOST_LANES);
  return (TwNetwork){arena,
                     bytes,
                     lanes,
                     .block = is_one_block ? lanes : MIN(lanes, TW_BLOCK_BYTES / bytes),
                     .has_lookup = has_avx2 || target->architecture == TW_ARCHITECTURE_ARM,
                     .has_blends = has_avx2 && !is_one_block};
}

static bool only_zips(const TwNetwork *network, int unit) {
  return !network->has_lookup && unit * network->lane_bytes < 4;
}

bool tw_network_only_zips(const TwNetwork *network) {
  return only_zips(network, 1);
}

static const TwExpr *shuffle_two(TwArena *arena, const TwExpr *a, const TwExpr *b, int *picks,
                                 int lanes) {
  bool is_unmoved = lanes == a->lanes;
  for (int i = 0; a == b && i < lanes; i++) {
    picks[i] %= a->lanes;
    is_unmoved &= picks[i] == i;
  }
  if (a != b)
    return tw_shuffle(arena, TW_EXPRS(a, b), picks, lanes);
  return is_unmoved ? a : tw_shuffle(arena, TW_EXPRS(a), picks, lanes);
}

const TwExpr *tw_slice_vector(TwArena *arena, const TwExpr *vector, int first, int lanes) {
  int picks[TW_MOST_LANES];
  for (int i = 0; i < lanes; i++)
    picks[i] = first + i;
  return shuffle_two(arena, vector, vector, picks, lanes);
}

const TwExpr *tw_join_vectors(TwArena *arena, TwExprs vectors) {
  if (vectors.count == 1)
    return vectors.at[0];
  int lanes = vectors.count * vectors.at[0]->lanes, half = vectors.count / 2;
  int picks[TW_MOST_LANES];
  for (int i = 0; i < lanes; i++)
    picks[i] = i;
  if (lanes * tw_type_size(vectors.at[0]->type) <= TW_BLOCK_BYTES)
    return tw_shuffle(arena, vectors, picks, lanes);
  const TwExpr *low = tw_join_vectors(arena, (TwExprs){.at = vectors.at, .count = half});
  const TwExpr *high = tw_join_vectors(arena, (TwExprs){.at = vectors.at + half, .count = half});
  return tw_shuffle(arena, TW_EXPRS(low, high), picks, lanes);
}

const TwExpr *tw_pick_lanes(TwArena *arena, TwExprs vectors, const int *picks, int lanes) {
  int length = vectors.at[0]->lanes;
  TwInts used = {0};
  for (int source = 0; source < vectors.count; source++) {
    bool is_used = false;
    for (int i = 0; i < lanes; i++)
      is_used |= picks[i] / length == source;
    if (is_used)
      tw_append(arena, &used, source);
  }
  g_assert(used.count <= 2 || lanes <= length);
  const TwExpr *result = vectors.at[used.at[0]];
  int places[TW_MOST_LANES]; /* where `result` has each lane that it has so far */
  for (int i = 0; i < MAX(lanes, length); i++)
    places[i] = i < lanes && picks[i] / length == used.at[0] ? picks[i] % length : i % length;
  if (used.count == 1)
    return shuffle_two(arena, result, result, places, lanes);
  for (int step = 1; step < used.count; step++) {
    for (int i = 0; i < lanes; i++)
      if (picks[i] / length == used.at[step])
        places[i] = length + picks[i] % length;
    result = shuffle_two(arena, result, vectors.at[used.at[step]], places,
                         step == used.count - 1 ? lanes : length);
    for (int i = 0; i < length; i++)
      places[i] = i;
  }
  return result;
}

/* In each block, lane i is lane `pattern[i]` of that block of all the vectors, end to end. */
static const TwExpr *mix(const TwNetwork *network, TwExprs vectors, const int *pattern) {
  int block = network->block, picks[TW_MOST_LANES];
  for (int i = 0; i < network->lanes; i++) {
    int pick = pattern[i % block];
    picks[i] = pick / block * network->lanes + i / block * block + pick % block;
  }
  return tw_pick_lanes(network->arena, vectors, picks, network->lanes);
}

/* A lookup in the result of a lookup is one lookup. */
static const TwExpr *merge_lookups(const TwNetwork *network, const TwExpr *outer) {
  if (outer->op != TW_OP_SHUFFLE || only_zips(network, 1))
    return outer;
  TwExprs vectors = tw_list_copy(network->arena, outer->args);
  int picks[TW_MOST_LANES], lanes = network->lanes;
  memcpy(picks, outer->picks, sizeof *picks * (size_t)lanes);
  for (int source = 0; source < vectors.count; source++) {
    const TwExpr *inner = vectors.at[source];
    if (inner->op != TW_OP_SHUFFLE || inner->args.count > 1 || inner->args.at[0]->lanes != lanes)
      continue;
    vectors.at[source] = inner->args.at[0];
    for (int i = 0; i < lanes; i++)
      if (picks[i] / lanes == source)
        picks[i] = source * lanes + inner->picks[picks[i] % lanes];
  }
  return tw_shuffle(network->arena, vectors, picks, lanes);
}

const TwExpr *tw_slide_lanes(const TwNetwork *network, const TwExpr *vector, int distance) {
  int pattern[TW_MOST_LANES];
  for (int i = 0; i < network->block; i++)
    pattern[i] = i + distance;
  const TwExpr *zero = tw_const(network->arena, vector->type, (TwValue){0});
  /* SSE2 can shift zeros in, but cannot rotate. */
  const TwExpr *rest =
      only_zips(network, 1) ? tw_broadcast(network->arena, zero, network->lanes) : vector;
  return mix(network, TW_EXPRS(vector, rest), pattern);
}

/* One half of each, `unit` lanes from each in turn. */
static const TwExpr *zip(const TwNetwork *network, const TwExpr *a, const TwExpr *b, int half,
                         int unit) {
  int block = network->block, pattern[TW_MOST_LANES];
  for (int i = 0; i < block; i++)
    pattern[i] = i / unit % 2 * block + half * block / 2 + i / (2 * unit) * unit + i % unit;
  return mix(network, TW_EXPRS(a, b), pattern);
}

/* The even or the odd units of both. */
static const TwExpr *unzip(const TwNetwork *network, const TwExpr *a, const TwExpr *b, int parity,
                           int unit) {
  int pattern[TW_MOST_LANES];
  for (int i = 0; i < network->block; i++)
    pattern[i] = (2 * (i / unit) + parity) * unit + i % unit;
  return mix(network, TW_EXPRS(a, b), pattern);
}

static const TwExpr *swap_halves(const TwNetwork *network, const TwExpr *vector) {
  int pattern[TW_MOST_LANES];
  for (int i = 0; i < network->block; i++)
    pattern[i] = i ^ (network->block / 2);
  return mix(network, TW_EXPRS(vector), pattern);
}

const TwExpr *tw_reverse_lanes(const TwNetwork *network, const TwExpr *vector) {
  if (only_zips(network, 1)) {
    for (int rest = network->block; rest > 1; rest /= 2)
      vector = zip(network, swap_halves(network, vector), vector, 0, 1);
    return vector;
  }
  int lanes = network->lanes, picks[TW_MOST_LANES] = {0};
  int within = (network->lane_bytes < 4 ? network->block : lanes) - 1;
  for (int i = 0; i < lanes; i++)
    picks[i] = i ^ within;
  vector = tw_pick_lanes(network->arena, TW_EXPRS(vector), picks, lanes);
  for (int i = 0; i < lanes; i++)
    picks[i] = i ^ (lanes - 1 - within);
  return tw_pick_lanes(network->arena, TW_EXPRS(vector), picks, lanes);
}

/* Zips the first half of the sequence with the second. */
static TwExprs riffle(const TwNetwork *network, TwExprs vectors) {
  TwExprs result = {0};
  for (int i = 0; i < vectors.count; i++) {
    const TwExpr *b = vectors.at[(i + vectors.count) / 2];
    b = vectors.count % 2 ? swap_halves(network, b) : b;
    tw_append(network->arena, &result, zip(network, vectors.at[i / 2], b, i % 2, 1));
  }
  return result;
}

/* The even units of the sequence, and then the odd ones. */
static TwExprs unriffle(const TwNetwork *network, TwExprs vectors, int unit) {
  TwExprs result = {0};
  int count = vectors.count;
  for (int i = 0; i < 2 * count; i += 2) {
    const TwExpr *b = vectors.at[(i + 1) % count];
    b = i + 1 == count ? tw_slide_lanes(network, b, unit) : b;
    tw_append(network->arena, &result, unzip(network, vectors.at[i % count], b, i / count, unit));
  }
  return result;
}

/* An odd number has no factor in common with a block's length. So the units of one vector land in
 * different lanes: one lookup puts them there, and blends do the rest. */
static TwExprs interleave_odd(const TwNetwork *network, TwExprs vectors, int unit) {
  int block = network->block, count = vectors.count, pattern[TW_MOST_LANES];
  if (only_zips(network, unit)) {
    for (int rest = block / unit; rest > 1; rest /= 2)
      vectors = unriffle(network, vectors, unit);
    return vectors;
  }
  bool blends = network->has_blends && block / unit > 2;
  vectors = tw_list_copy(network->arena, vectors);
  for (int source = 0; blends && source < count; source++) {
    for (int i = 0; i < block; i++)
      pattern[((i / unit * count + source) * unit + i % unit) % block] = i;
    vectors.at[source] = mix(network, TW_EXPRS(vectors.at[source]), pattern);
  }
  TwExprs result = {0};
  for (int first = 0; first < count * block; first += block) {
    for (int i = 0; i < block; i++) {
      int place = (first + i) / unit;
      pattern[i] = place % count * block + (blends ? i : place / count * unit + i % unit);
    }
    tw_append(network->arena, &result, mix(network, vectors, pattern));
  }
  return result;
}

static TwExprs interleave(const TwNetwork *network, TwExprs vectors, int unit) {
  if (vectors.count == 1 || unit == network->block)
    return vectors;
  if (vectors.count % 2)
    return interleave_odd(network, vectors, unit);
  TwExprs result = {0};
  for (int half = 0; half < 2; half++) {
    TwExprs pairs = {0};
    for (int i = 0; i < vectors.count; i += 2)
      tw_append(network->arena, &pairs, zip(network, vectors.at[i], vectors.at[i + 1], half, unit));
    pairs = interleave(network, pairs, 2 * unit);
    for (int i = 0; i < pairs.count; i++)
      tw_append(network->arena, &result, pairs.at[i]);
  }
  return result;
}

TwExprs tw_interleave(const TwNetwork *network, TwExprs vectors) {
  return interleave(network, vectors, 1);
}

/* The reverse of interleave_odd. */
static const TwExpr *take_phase(const TwNetwork *network, TwExprs vectors, int phase) {
  int block = network->block, places[TW_MOST_LANES], blend[TW_MOST_LANES];
  for (int i = 0; i < block; i++)
    places[i] = i * vectors.count + phase;
  if (!network->has_blends || block == 2)
    return mix(network, vectors, places);
  for (int i = 0; i < block; i++) {
    blend[places[i] % block] = places[i];
    places[i] %= block;
  }
  return mix(network, TW_EXPRS(mix(network, vectors, blend)), places);
}

/* x86 has no unzip of narrow lanes. A lookup sorts each block by phase, and zips do the rest. */
static TwExprs sort_and_zip(const TwNetwork *network, TwExprs vectors) {
  int unit = network->block / vectors.count, pattern[TW_MOST_LANES];
  for (int i = 0; i < network->block; i++)
    pattern[i] = i % unit * vectors.count + i / unit;
  TwExprs sorted = {0};
  for (int i = 0; i < vectors.count; i++)
    tw_append(network->arena, &sorted,
              merge_lookups(network, mix(network, TW_EXPRS(vectors.at[i]), pattern)));
  return interleave(network, sorted, unit);
}

static TwExprs unzip_all(const TwNetwork *network, TwExprs vectors) {
  TwExprs result = tw_list_copy(network->arena, vectors);
  for (int phase = 0; vectors.count > 1 && vectors.count % 2 && phase < vectors.count; phase++)
    result.at[phase] = take_phase(network, vectors, phase);
  for (int parity = 0; vectors.count % 2 == 0 && parity < 2; parity++) {
    TwExprs half = {0};
    for (int i = 0; i < vectors.count; i += 2)
      tw_append(
          network->arena, &half,
          merge_lookups(network, unzip(network, vectors.at[i], vectors.at[i + 1], parity, 1)));
    half = unzip_all(network, half);
    for (int i = 0; i < half.count; i++)
      result.at[2 * i + parity] = half.at[i];
  }
  return result;
}

TwExprs tw_deinterleave(const TwNetwork *network, TwExprs vectors) {
  if (vectors.count == network->block)
    return interleave(network, vectors, 1);
  bool is_one_pack = vectors.count == 2 && network->lane_bytes == 1;
  if (only_zips(network, 1) && !is_one_pack) {
    for (int rest = network->block; rest > 1; rest /= 2)
      vectors = riffle(network, vectors);
    return vectors;
  }
  bool sorts = network->has_blends && network->lane_bytes < 4 && vectors.count < network->block &&
               network->block % vectors.count == 0;
  return sorts ? sort_and_zip(network, vectors) : unzip_all(network, vectors);
}
