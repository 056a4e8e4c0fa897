#include "core/language/syntax-hardware.h"

#include "core/base/path.h"
#include "core/language/c-words.h"

static const char *resolve(const TwParser *parser, const char *path) {
  return tw_arena_adopt(parser->lasting, tw_path_resolve(parser->path, path), g_free);
}

static bool has_another_string(TwCursor *cursor) {
  return tw_cursor_accept(cursor, ",") && cursor->next->kind == TW_TOKEN_STRING;
}

static bool parse_links(TwParser *parser, TwStrings *links) {
  do {
    const TwToken *file = tw_parser_take_file_name(parser);
    if (!file || !tw_parser_check_count(parser, links->count))
      return false;
    tw_append(parser->lasting, links, resolve(parser, file->text));
  } while (has_another_string(parser->cursor));
  return true;
}

/* A path in a flag is relative to the file, as a link is. */
static const char *resolve_flag(const TwParser *parser, const char *flag) {
  const char *path = tw_c_flag_find_path(flag);
  return path && *path ? tw_arena_printf(parser->lasting, "%.*s%s", (int)(path - flag), flag,
                                         resolve(parser, path))
                       : flag;
}

static bool parse_flags(TwParser *parser, TwStrings *flags) {
  do {
    const TwToken *text = tw_cursor_take(parser->cursor, TW_TOKEN_STRING, _("flags in quotes"));
    int first = flags->count;
    if (!text || !tw_parser_check_count(parser, first))
      return false;
    if (!tw_c_flags_split(parser->lasting, text->text, flags))
      return TW_PARSER_FAIL(parser, text, _("a quote among these flags is never closed."));
    for (int i = first; i < flags->count; i++)
      flags->at[i] = resolve_flag(parser, flags->at[i]);
  } while (has_another_string(parser->cursor));
  return true;
}

static bool parse_target_statement(TwParser *parser, void *block) {
  static const char *const keywords[] = {"prelude", "link", "cflags", "clock", NULL};
  TwCursor *cursor = parser->cursor;
  TwTargetBlock *target = block;
  if (tw_cursor_accept(cursor, ","))
    return true;
  if (tw_cursor_accept(cursor, "link"))
    return parse_links(parser, &target->links);
  if (tw_cursor_accept(cursor, "cflags"))
    return parse_flags(parser, &target->cflags);
  const char **text = tw_cursor_accept(cursor, "prelude") ? &target->prelude
                      : tw_cursor_accept(cursor, "clock") ? &target->clock
                                                          : NULL;
  return text ? tw_parse_c_text(parser, text)
              : tw_parser_fail_keyword(parser, keywords, _("a property of the target"));
}

bool tw_parse_target(TwParser *parser, TwFileSyntax *file) {
  const TwToken *name = tw_cursor_take_name(parser->cursor, _("a name"));
  if (!name)
    return false;
  if (tw_token_is(name, "native"))
    return TW_PARSER_FAIL(parser, name,
                          _("'native' is another target on each machine. Choose another name."));
  TwTargetBlock *target = tw_new(parser->lasting, TwTargetBlock);
  target->name = tw_arena_strdup(parser->lasting, name->text);
  target->where = name->where;
  tw_append(parser->cursor->arena, &file->targets, target);
  return tw_parse_block(parser, parse_target_statement, target);
}

static bool parse_capacity(TwParser *parser, int64_t *capacity) {
  return tw_parse_count(parser, capacity) &&
         (*capacity > 0 ||
          TW_PARSER_FAIL(parser, parser->cursor->next - 1,
                         _("a capacity is 1 or more. Leave it out for no limit.")));
}

static bool parse_memory_statement(TwParser *parser, void *block) {
  static const char *const keywords[] = {"capacity", "align", "device",  "prelude",
                                         "alloc",    "free",  "address", NULL};
  TwCursor *cursor = parser->cursor;
  TwMemory *memory = block;
  if (tw_cursor_accept(cursor, ","))
    return true;
  if (tw_cursor_accept(cursor, "capacity"))
    return parse_capacity(parser, &memory->capacity);
  if (tw_cursor_accept(cursor, "device")) {
    memory->is_device = true;
    return true;
  }
  if (tw_cursor_accept(cursor, "align"))
    return tw_parse_alignment(parser, &memory->align);
  if (tw_cursor_accept(cursor, "address")) {
    memory->has_address = true;
    return tw_parse_count(parser, &memory->address);
  }
  const char **text = tw_cursor_accept(cursor, "prelude") ? &memory->prelude
                      : tw_cursor_accept(cursor, "alloc") ? &memory->alloc
                      : tw_cursor_accept(cursor, "free")  ? &memory->free
                                                          : NULL;
  return text ? tw_parse_c_text(parser, text)
              : tw_parser_fail_keyword(parser, keywords, _("a property of the memory"));
}

static bool check_address(TwParser *parser, const TwToken *name, const TwMemory *memory) {
  int align = MAX(memory->align, (int)sizeof(int64_t));
  if (memory->alloc || memory->free)
    return TW_PARSER_FAIL(
        parser, name,
        _("%s has an `address`, so it takes no `alloc` or `free`. Keep one or the other."),
        name->text);
  if (!memory->is_device || memory->capacity == 0)
    return TW_PARSER_FAIL(parser, name,
                          _("%s has an `address`, so it needs `device` and a `capacity`. Any other "
                            "memory takes an `alloc`."),
                          name->text);
  return memory->address % align == 0 ||
         TW_PARSER_FAIL(parser, name, _("the address of %s must be a multiple of %d."), name->text,
                        align);
}

bool tw_parse_memory(TwParser *parser, TwFileSyntax *file) {
  const TwToken *name = tw_cursor_take_name(parser->cursor, _("a name"));
  if (!name)
    return false;
  if (tw_token_is(name, "global"))
    return TW_PARSER_FAIL(parser, name, _("'global' is the default memory. Choose another name."));
  TwMemory *memory = tw_new(parser->lasting, TwMemory);
  memory->name = tw_arena_strdup(parser->lasting, name->text);
  memory->where = name->where;
  tw_append(parser->cursor->arena, &file->memories, memory);
  return tw_parse_block(parser, parse_memory_statement, memory) &&
         (!memory->has_address || check_address(parser, name, memory));
}

static bool parse_setup(TwParser *parser, TwImplSyntax *impl) {
  TwCursor *cursor = parser->cursor;
  const TwToken *state = tw_cursor_take_name(cursor, _("the name of a state"));
  if (!state || !tw_parser_check_count(parser, impl->setups.count))
    return false;
  for (int i = 0; i < impl->setups.count; i++)
    if (tw_token_is(state, impl->setups.at[i].setup.state))
      return TW_PARSER_FAIL(parser, state, _("'%s' is given twice."), state->text);
  TwSetupSyntax syntax = {
      .setup = {tw_arena_strdup(parser->lasting, state->text), .where = state->where}};
  if ((tw_cursor_accept(cursor, "(") && !tw_parse_exprs(cursor, ")", &syntax.values)) ||
      !tw_parse_c_text(parser, &syntax.setup.text))
    return false;
  tw_append(cursor->arena, &impl->setups, syntax);
  return true;
}

static bool parse_wait(TwParser *parser, TwImpl *impl) {
  TwCursor *cursor = parser->cursor;
  if (impl->queue)
    return TW_PARSER_FAIL(parser, cursor->next - 1,
                          _("a call is in one queue, and this impl already names %s."),
                          impl->queue->name);
  const TwToken *name = tw_cursor_take_name(cursor, _("the name of a queue"));
  if (!name)
    return false;
  TwQueue *queue = tw_new(parser->lasting, TwQueue);
  *queue = (TwQueue){tw_arena_strdup(parser->lasting, name->text), .where = name->where};
  impl->queue = queue;
  for (;;) {
    if (!queue->is_serial && tw_cursor_accept(cursor, "serial"))
      queue->is_serial = true;
    else if (queue->capacity || !tw_cursor_accept(cursor, "capacity"))
      return tw_parse_c_text(parser, &queue->text);
    else if (!parse_capacity(parser, &queue->capacity))
      return false;
  }
}

static bool parse_impl_statement(TwParser *parser, void *block) {
  static const char *const keywords[] = {"prelude", "link",  "body", "update",
                                         "init",    "setup", "wait", NULL};
  TwCursor *cursor = parser->cursor;
  TwImpl *impl = &((TwImplSyntax *)block)->impl;
  if (tw_cursor_accept(cursor, ","))
    return true;
  if (tw_cursor_accept(cursor, "link"))
    return parse_links(parser, &impl->links);
  if (tw_cursor_accept(cursor, "setup"))
    return parse_setup(parser, block);
  if (tw_cursor_accept(cursor, "wait"))
    return parse_wait(parser, impl);
  const char **text = tw_cursor_accept(cursor, "prelude")  ? &impl->prelude
                      : tw_cursor_accept(cursor, "body")   ? &impl->body
                      : tw_cursor_accept(cursor, "update") ? &impl->update
                      : tw_cursor_accept(cursor, "init")   ? &impl->init
                                                           : NULL;
  return text ? tw_parse_c_text(parser, text)
              : tw_parser_fail_keyword(parser, keywords, _("a part of the implementation"));
}

bool tw_parse_impl(TwParser *parser, TwKernelSyntax *kernel) {
  const TwToken *target = tw_cursor_take_name(parser->cursor, _("a target"));
  if (!target)
    return false;
  for (int i = 0; i < kernel->impls.count; i++)
    if (g_str_equal(kernel->impls.at[i].impl.target, target->text))
      return TW_PARSER_FAIL(parser, target, _("'%s' is given twice."), target->text);
  TwImplSyntax syntax = {
      .impl = {.target = tw_arena_strdup(parser->lasting, target->text), .where = target->where}};
  if (!tw_parse_block(parser, parse_impl_statement, &syntax))
    return false;
  if (!syntax.impl.body && !syntax.impl.update)
    return TW_PARSER_FAIL(parser, target,
                          _("the impl for %s needs a body, or an update for a reduction."),
                          target->text);
  tw_append(parser->cursor->arena, &kernel->impls, syntax);
  return tw_parser_check_count(parser, kernel->impls.count);
}
