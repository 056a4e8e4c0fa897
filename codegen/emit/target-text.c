#include "codegen/emit/target-text.h"

#include "codegen/emit/user-text.h"
#include "core/language/c-words.h"

void tw_add_target_text(TwUnit *unit, const TwFunc *func, const char *target) {
  const TwTargetBlock *block =
      func->kernel ? tw_target_blocks_find(func->kernel->targets, target) : NULL;
  if (!block || tw_target_blocks_find(unit->target_blocks, target))
    return;
  tw_append(unit->arena, &unit->target_blocks, block);
  tw_includes_add_text(unit->includes, block->prelude, block->where.file);
  tw_includes_add_text(unit->includes, block->clock, block->where.file);
  unit->quiet |= block->prelude ? TW_QUIET_UNUSED : 0;
  tw_add_user_prelude(unit, block->prelude);
  tw_add_user_text(unit, block->clock);
  for (int i = 0; i < block->links.count; i++)
    tw_strings_add_once(unit->arena, &unit->links, block->links.at[i]);
}

const char *tw_unit_get_clock(const TwUnit *unit) {
  const TwTargetBlock *own = tw_target_blocks_find(unit->target_blocks, unit->target->name);
  return own ? own->clock : NULL;
}

const char *tw_join_target_macros(const TwUnit *unit) {
  TwStrings preludes = {0};
  for (int i = 0; i < unit->target_blocks.count; i++)
    if (tw_c_text_mentions(unit->target_blocks.at[i]->prelude, "define"))
      tw_append(unit->arena, &preludes, unit->target_blocks.at[i]->prelude);
  return preludes.count ? tw_join(unit->arena, preludes, "\n") : NULL;
}
