/* interpret FILE: runs its first kernel, which has no sizes, in the interpreter. Each input and
 * output is NAME.npy in the current folder. */
#include "core/interpreter/interpreter.h"
#include "core/interpreter/npy.h"
#include "tests/support/support.h"

int main(int argc, char **argv) {
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autofree char *text = NULL;
  g_assert_true(argc == 2 && g_file_get_contents(argv[1], &text, NULL, NULL));
  g_autoptr(TwProgram) program = tw_test_parse(text);
  const TwKernel *kernel = program->kernels.at[0];
  g_autoptr(GError) error = NULL;
  const void **inputs = tw_new_array(arena, const void *, kernel->inputs.count);
  for (int i = 0; i < kernel->inputs.count; i++) {
    const TwTensor *input = kernel->inputs.at[i].tensor;
    TwArray *array = tw_npy_load(tw_arena_printf(arena, "%s.npy", input->name), &error);
    tw_test_assert_no_error(error);
    g_assert_true(array->type == input->type);
    tw_arena_adopt(arena, array, (GDestroyNotify)tw_array_free);
    inputs[i] = array->data;
  }
  g_autoptr(TwInterpreter) interpreter =
      tw_interpreter_new(kernel, (TwBindings){0}, inputs, NULL, &error);
  for (int i = 0; !error && i < kernel->outputs.count; i++) {
    const TwTensor *output = kernel->outputs.at[i];
    g_autoptr(TwArray) array = tw_interpreter_compute(interpreter, output, &error);
    if (array)
      tw_npy_save(array, tw_arena_printf(arena, "%s.npy", output->name), &error);
  }
  tw_test_assert_no_error(error);
  return 0;
}
