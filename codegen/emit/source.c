#include "codegen/emit/source.h"

#include "codegen/emit/envelope.h"
#include "codegen/emit/user-text.h"
#include "core/ir/attributes.h"

#include <string.h>

/* What a prelude defines, another exported file in the same translation unit may have defined. */
static void write_prelude(const TwUnit *unit, TwEnvelope *envelope, const char *prelude) {
  TwWriter *out = envelope->out;
  if (!tw_strings_contain(unit->preludes_to_guard, prelude)) {
    tw_write_paragraph(out, prelude);
    return;
  }
  /* Under another target, TW_TARGET would make it other code. But the sections of one file share
   * what the first of them has compiled, whose target is the least. */
  bool is_for_target = strstr(prelude, "TW_TARGET") && !unit->is_section;
  const char *key =
      tw_arena_printf(unit->arena, "%s %s", is_for_target ? unit->target->name : "", prelude);
  g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, key, -1);
  /* The impls for two targets may well give their functions the same names. */
  if (unit->is_section)
    tw_envelope_make_private(envelope, tw_list_static_names(unit->arena, prelude),
                             tw_arena_printf(unit->arena, "%.8s", digest));
  tw_write_gap(out);
  tw_write(out, "#ifndef TW_PRELUDE_%.16s", digest);
  tw_write(out, "#define TW_PRELUDE_%.16s", digest);
  tw_write_verbatim(out, prelude);
  tw_write(out, "#endif");
}

static TwStrings list_exposed(const TwUnit *unit) {
  TwStrings names = {0};
  for (int i = 0; i < unit->local_names.count; i++)
    if (g_hash_table_contains(unit->exposed, unit->local_names.at[i]))
      tw_append(unit->arena, &names, unit->local_names.at[i]);
  return names;
}

int tw_write_unit(TwWriter *out, const TwUnit *unit) {
  TwEnvelope envelope = {.out = out};
  tw_envelope_add_pragmas(&envelope, unit);
  tw_write_includes(out, unit->headers);
  tw_envelope_add_macros(&envelope, unit);
  tw_envelope_make_private(&envelope, unit->helper_names, unit->first_symbol);
  tw_write_part(out, &unit->types);
  tw_write_part(out, &unit->helpers);
  for (int i = 0; i < unit->preludes.count; i++)
    write_prelude(unit, &envelope, unit->preludes.at[i]);
  /* The user's names are touched only after the last header, and those of the kernels only after
   * the user's C text, which may need the macros. */
  tw_envelope_hide_macros(&envelope, unit->static_names);
  tw_envelope_make_private(&envelope, unit->static_names, unit->first_symbol);
  tw_write_before_tables(unit, out);
  tw_write_part(out, &unit->tables);
  tw_write_part(out, &unit->user_code);
  tw_envelope_hide_macros(&envelope, list_exposed(unit));
  tw_write_part(out, &unit->parts);
  tw_write_part(out, &unit->functions);
  int first_entry = out->lines.count;
  tw_write_part(out, &unit->entries);
  tw_envelope_close(&envelope);
  return first_entry;
}
