/* Slots follow each other in their pool, and a private one is repeated for each thread.
 *
 * In a memory with a capacity the buffers have offsets, and every slot starts where the pool does.
 * Each further thread moves the private buffers on by the distance from the lowest of them to the
 * end of the layout. With a shared buffer at 0 to 96 and a private one at 96 to 128, thread 1 has
 * its own at 128 to 160. */
#include "codegen/emit/scratch.h"

#include "codegen/emit/helpers.h"
#include "codegen/emit/scalar.h"
#include "codegen/emit/stack.h"
#include "core/ir/walk.h"
#include "core/passes/backend/backend.h"

enum { LARGEST_SAFE_FACTOR = 256 }; /* of a size, which is at most 2^48 */

typedef struct {
  TwArena *arena;
  TwScratch scratch;
  int parallel_depth;
} ScratchSurvey;

static int pool_align(const TwScratch *scratch, const TwMemory *memory) {
  return GPOINTER_TO_INT(g_hash_table_lookup(scratch->aligns, memory));
}

static void add_to_pool(ScratchSurvey *survey, const TwMemory *memory, const TwTensor *buffer) {
  TwScratch *scratch = &survey->scratch;
  int least = MAX(pool_align(scratch, memory), memory ? 1 : TW_SCRATCH_ALIGN);
  int align = MAX(least, tw_buffer_get_align(buffer));
  scratch->has_workspace |= !memory;
  if (g_hash_table_insert(scratch->aligns, (void *)memory, GINT_TO_POINTER(align)) && memory)
    tw_append(survey->arena, &scratch->pools, memory);
}

static bool enter(const TwStmt *stmt, void *data) {
  ScratchSurvey *survey = data;
  TwScratch *scratch = &survey->scratch;
  survey->parallel_depth += tw_stmt_is_loop(stmt, TW_LOOP_PARALLEL);
  scratch->is_parallel |= tw_stmt_is_loop(stmt, TW_LOOP_PARALLEL);
  if (stmt->kind != TW_STMT_ALLOC || stmt->alloc.storage != TW_STORAGE_WORKSPACE)
    return true;
  while (scratch->slots.count <= stmt->alloc.slot)
    tw_append(survey->arena, &scratch->slots, NULL);
  TwSlot **slot = &scratch->slots.at[stmt->alloc.slot];
  const TwTensor *buffer = stmt->alloc.buffer;
  if (!*slot) {
    *slot = tw_new(survey->arena, TwSlot);
    (*slot)->memory = tw_buffer_get_pool(buffer);
    (*slot)->low = stmt->alloc.offset;
    (*slot)->is_private = survey->parallel_depth > 0;
    scratch->has_private_slots |= (*slot)->is_private;
  }
  (*slot)->low = MIN((*slot)->low, stmt->alloc.offset);
  (*slot)->high = MAX((*slot)->high, stmt->alloc.offset + stmt->alloc.bytes);
  add_to_pool(survey, (*slot)->memory, buffer);
  tw_append(survey->arena, &(*slot)->buffers, buffer);
  return true;
}

static void leave(const TwStmt *stmt, void *data) {
  ScratchSurvey *survey = data;
  survey->parallel_depth -= tw_stmt_is_loop(stmt, TW_LOOP_PARALLEL);
}

TwScratch tw_scratch_from_func(TwArena *arena, const TwFunc *func) {
  ScratchSurvey survey = {.arena = arena};
  survey.scratch.aligns =
      tw_arena_adopt(arena, g_hash_table_new(NULL, NULL), (GDestroyNotify)g_hash_table_unref);
  tw_stmt_visit(func->body, &(TwVisitor){enter, leave, .data = &survey});
  return survey.scratch;
}

static bool is_in_pool(const TwSlot *slot, const TwMemory *memory) {
  return slot && slot->memory == memory;
}

static bool is_laid_out(const TwMemory *memory) {
  return memory && memory->capacity > 0;
}

static int64_t find_layout_end(const TwScratch *scratch, const TwMemory *memory) {
  int64_t end = 0;
  for (int i = 0; i < scratch->slots.count; i++)
    if (is_in_pool(scratch->slots.at[i], memory))
      end = MAX(end, scratch->slots.at[i]->high);
  return end;
}

static int64_t find_thread_step(const TwScratch *scratch, const TwSlot *slot) {
  int align = pool_align(scratch, slot->memory);
  return (find_layout_end(scratch, slot->memory) - slot->low + align - 1) / align * align;
}

/* A memory's allocator gives what malloc does, or the memory's own `align` if that is more. */
static bool needs_aligning(const TwScratch *scratch, const TwMemory *memory) {
  return !memory || pool_align(scratch, memory) > MAX(memory->align, (int)sizeof(int64_t));
}

static bool may_overflow(const TwExpr *expr) {
  int64_t factor = G_MAXINT64;
  if (expr->op == TW_OP_MUL)
    tw_expr_is_int(expr->args.at[0], &factor);
  bool may = expr->op == TW_OP_MUL && ABS(factor) > LARGEST_SAFE_FACTOR;
  for (int i = 0; i < expr->args.count; i++)
    may = may || may_overflow(expr->args.at[i]);
  return may;
}

/* An extent, with its products taken in doubles. */
static const TwExpr *as_double(TwArena *arena, const TwExpr *expr) {
  if (expr->op == TW_OP_CONST)
    return tw_const(arena, TW_F64, (TwValue){.f = (double)expr->value.i});
  TwOp op = expr->op == TW_OP_QUOT ? TW_OP_DIV : expr->op;
  bool is_division = op == TW_OP_DIV && expr->args.at[1]->op == TW_OP_CONST;
  bool is_exact = tw_op_is(op, TW_OPS_ARITHMETIC | TW_OPS_EXTREME) && expr->args.count == 2;
  if (!may_overflow(expr) || (!is_exact && !is_division))
    return tw_cast(arena, TW_F64, expr);
  const TwExpr *result =
      tw_binary(arena, op, as_double(arena, expr->args.at[0]), as_double(arena, expr->args.at[1]));
  return is_division ? tw_unary(arena, TW_OP_FLOOR, result) : result;
}

static const TwExpr *count_bytes(TwArena *arena, const TwTensor *buffer) {
  double constant = tw_type_size(buffer->type);
  for (int i = 0; i < buffer->shape.count; i++)
    if (buffer->shape.at[i]->op == TW_OP_CONST)
      constant *= (double)buffer->shape.at[i]->value.i;
  const TwExpr *bytes = tw_const(arena, TW_F64, (TwValue){.f = constant});
  for (int i = 0; i < buffer->shape.count; i++)
    if (buffer->shape.at[i]->op != TW_OP_CONST)
      bytes = tw_binary(arena, TW_OP_MUL, bytes, as_double(arena, buffer->shape.at[i]));
  return bytes;
}

static const char *name_slot(TwUnit *unit, const TwSlot *slot, int number, const char *suffix) {
  for (int i = 1; i < slot->buffers.count; i++)
    if (!g_str_equal(slot->buffers.at[i]->name, slot->buffers.at[0]->name))
      return tw_arena_printf(unit->arena, "shared%d_%s", number, suffix);
  return tw_arena_printf(unit->arena, "%s_%s", slot->buffers.at[0]->name, suffix);
}

static const char *spell_size(TwUnit *unit, const TwExpr *bytes, int align) {
  if (bytes->op == TW_OP_CONST && bytes->value.f < G_MAXINT32)
    return tw_arena_printf(unit->arena, "%" G_GINT64_FORMAT,
                           ((int64_t)bytes->value.f + align - 1) / align * align);
  const char *text = tw_c_scalar(unit, bytes).text;
  return tw_arena_printf(unit->arena, "%s(%s, %d)", tw_plain_helper(unit, "slot_size"), text,
                         align);
}

static void write_slot_size(TwUnit *unit, TwWriter *out, TwSlot *slot, int number, int align) {
  slot->bytes = tw_names_add_local(unit->names, &slot->bytes,
                                   name_slot(unit, slot, number, "bytes"), NULL, "int64_t ")
                    ->name;
  tw_stack_count_call(unit, 2); /* its size and address, and the helpers that find them */
  g_autoptr(GHashTable) seen = g_hash_table_new(tw_expr_hash, tw_expr_equal);
  for (int i = 0; i < slot->buffers.count; i++) {
    const TwExpr *bytes = count_bytes(unit->arena, slot->buffers.at[i]);
    if (!g_hash_table_add(seen, (void *)bytes))
      continue;
    const char *text = spell_size(unit, bytes, align);
    if (i == 0)
      tw_write(out, "int64_t %s = %s;", slot->bytes, text);
    else
      tw_write(out, "%s = %s(%s, %s);", slot->bytes, tw_plain_helper(unit, "max"), slot->bytes,
               text);
  }
}

void tw_write_slot_sizes(TwUnit *unit, TwWriter *out, TwScratch *scratch, bool only_workspace) {
  bool has_float_math = unit->has_float_math;
  for (int i = 0; i < scratch->slots.count; i++) {
    TwSlot *slot = scratch->slots.at[i];
    if (slot && !is_laid_out(slot->memory) && !(only_workspace && slot->memory))
      write_slot_size(unit, out, slot, i, pool_align(scratch, slot->memory));
  }
  unit->has_float_math = has_float_math;
  unit->counts_in_doubles |= scratch->slots.count > 0;
}

static const char *spell_layout_size(TwUnit *unit, const TwScratch *scratch, const TwMemory *memory,
                                     const char *threads) {
  long long end = find_layout_end(scratch, memory);
  for (int i = 0; i < scratch->slots.count; i++) {
    const TwSlot *slot = scratch->slots.at[i];
    if (!is_in_pool(slot, memory) || !slot->is_private)
      continue;
    unit->counts_in_doubles = true;
    return tw_arena_printf(unit->arena, "%s(%lld.0 + %lld.0 * (%s - 1))",
                           tw_plain_helper(unit, "pool_size"), end,
                           (long long)find_thread_step(scratch, slot), threads);
  }
  return tw_arena_printf(unit->arena, "%lld", end);
}

const char *tw_c_pool_size(TwUnit *unit, const TwScratch *scratch, const TwMemory *memory,
                           const char *threads) {
  TwArena *arena = unit->arena;
  if (is_laid_out(memory))
    return spell_layout_size(unit, scratch, memory, threads);
  TwStrings terms = {0};
  if (needs_aligning(scratch, memory))
    tw_append(arena, &terms, tw_arena_printf(arena, "%d.0", pool_align(scratch, memory)));
  for (int i = 0; i < scratch->slots.count; i++) {
    const TwSlot *slot = scratch->slots.at[i];
    if (is_in_pool(slot, memory))
      tw_append(arena, &terms,
                tw_arena_printf(arena, "(double)%s%s%s", slot->bytes, slot->is_private ? " * " : "",
                                slot->is_private ? threads : ""));
  }
  return tw_arena_printf(arena, "%s(%s)", tw_plain_helper(unit, "pool_size"),
                         tw_join(arena, terms, " + "));
}

const char *tw_c_buffer_start(TwUnit *unit, const TwSlot *slot, const TwStmt *alloc) {
  const char *start = tw_names_read(unit->names, slot);
  if (!is_laid_out(slot->memory) || alloc->alloc.offset == 0)
    return start;
  /* A device's pool may be at address 0, and C adds nothing to a null pointer. */
  return tw_arena_printf(unit->arena,
                         slot->memory->is_device ? "((uintptr_t)%s + %lld)" : "(%s + %lld)", start,
                         (long long)alloc->alloc.offset);
}

void tw_write_slots(TwUnit *unit, TwWriter *out, const TwScratch *scratch, const TwMemory *memory,
                    const char *start, const char *threads) {
  TwArena *arena = unit->arena;
  if (needs_aligning(scratch, memory))
    start = tw_arena_printf(arena, "%s(%s, %d)", tw_plain_helper(unit, "align"), start,
                            pool_align(scratch, memory));
  for (int i = 0; i < scratch->slots.count; i++) {
    const TwSlot *slot = scratch->slots.at[i];
    if (!is_in_pool(slot, memory))
      continue;
    TwName *local = tw_names_add_local(unit->names, slot, name_slot(unit, slot, i, "slot"), NULL,
                                       "char *restrict ");
    tw_write(out, "char *%s = %s;", local->name, start);
    if (is_laid_out(memory)) {
      if (slot->is_private)
        local->bytes_per_thread =
            tw_arena_printf(arena, "INT64_C(%lld)", (long long)find_thread_step(scratch, slot));
      continue;
    }
    local->bytes_per_thread = slot->is_private ? slot->bytes : NULL;
    start = tw_arena_printf(arena, "%s + %s%s%s", local->name, slot->bytes,
                            slot->is_private ? " * " : "", slot->is_private ? threads : "");
  }
}
