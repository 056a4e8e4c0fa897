/* Any text can be opened and saved. An accepted kernel reads within bounds, and its steps are
 * applied or refused. */
#include "core/document/files.h"
#include "core/document/project.h"
#include "core/document/replay.h"
#include "core/interpreter/interpreter.h"
#include "tests/fuzz/harness.h"

#define PATH "/nowhere/fuzz.tw"

enum { LARGEST_SIZE = 5, LARGEST_INPUT = 1 << 16, MOST_WORK = 100000 };

static void interpret(const TwKernel *kernel) {
  _Alignas(8) static uint8_t bytes[8 * LARGEST_INPUT];
  if (!bytes[1])
    for (size_t i = 0; i < sizeof bytes; i++)
      bytes[i] = (uint8_t)(i * 73);
  g_autoptr(TwArena) arena = tw_arena_new();
  const void **inputs = tw_new_array(arena, const void *, kernel->inputs.count);
  TwBindings sizes = tw_list_copy(arena, kernel->samples);
  for (int i = 0; i < sizes.count; i++)
    sizes.at[i].value %= LARGEST_SIZE;
  for (int i = 0; i < kernel->inputs.count; i++) {
    const TwTensor *tensor = kernel->inputs.at[i].tensor;
    int64_t shape[TW_MAX_RANK];
    if (tensor && tw_tensor_measure(tensor, sizes, shape, NULL) > LARGEST_INPUT)
      return;
    inputs[i] = bytes;
  }
  g_autoptr(TwInterpreter) interpreter = tw_interpreter_new(kernel, sizes, inputs, NULL, NULL);
  if (!interpreter || tw_interpreter_estimate_work(interpreter) > MOST_WORK)
    return;
  for (int i = 0; i < kernel->outputs.count; i++) {
    const TwTensor *output = kernel->outputs.at[i];
    int64_t shape[TW_MAX_RANK];
    for (int64_t left = tw_tensor_measure(output, sizes, shape, NULL); left > 0; left--) {
      TwReference element;
      g_assert_true(tw_interpreter_get(interpreter, output, left - 1, &element, NULL));
      g_assert_true(tw_reference_allows(&element, output->type, element.value));
    }
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  g_autofree char *text = g_strndup((const char *)data, size);
  g_autoptr(TwDocument) document = tw_document_new(text ? text : "", PATH);
  g_free(tw_document_format_text(document));
  g_autofree char *saved = tw_document_format_project(document, false);
  g_autoptr(TwDocument) again = tw_document_parse_project(saved, PATH, NULL);
  g_assert_true(again && tw_document_equal(document, again));
  if (document->source_error) {
    g_autofree char *message = tw_error_format(document->source_error);
    g_assert_true(g_utf8_validate(message, -1, NULL));
  } else if (tw_document_get_kernel(document)) {
    interpret(tw_document_get_kernel(document));
    g_autoptr(GError) error = NULL;
    g_autoptr(TwReplay) replay = tw_document_replay(document, NULL, &error);
    g_assert_true(!replay != !error);
  }
  return 0;
}
