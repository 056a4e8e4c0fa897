#include "tests/property/maker.h"

const char *tw_maker_spell(Maker *maker, Extent extent) {
  return extent.halo ? TEXT("%s + %d", extent.base->text, extent.halo) : extent.base->text;
}

const char *tw_maker_join(Maker *maker, const char *text, const char *joint, const char *item) {
  return *text ? TEXT("%s%s%s", text, joint, item) : item;
}

TwType tw_maker_choose_type(Maker *maker, int percent_usual) {
  static const TwType TYPES[] = {TW_F32, TW_F32, TW_F32, TW_F32, TW_F64, TW_I8,
                                 TW_I16, TW_I32, TW_I32, TW_I32, TW_I64, TW_U8,
                                 TW_U8,  TW_U8,  TW_I16, TW_U16, TW_U32, TW_U64};
  return CHANCE(percent_usual) ? maker->draft.usual_type : TW_PICK(maker->random, TYPES);
}

Tensor tw_maker_add_input(Maker *maker, Tensor input) {
  input.name = TEXT("A%d", maker->input_count++);
  const char *shape = "";
  for (int i = 0; i < input.shape.count; i++)
    shape = tw_maker_join(maker, shape, ", ", tw_maker_spell(maker, input.shape.at[i]));
  tw_append(maker->arena, &maker->draft.params,
            TEXT("%s: %s[%s]", input.name, tw_type_name(input.type), shape));
  tw_append(maker->arena, &maker->tensors, input);
  return input;
}

Tensor tw_maker_add_fitting_input(Maker *maker, TwType type) {
  Tensor input = {.type = type};
  bool is_transposed = CHANCE(25);
  for (int i = 0; i < maker->axes.count && input.shape.count < 3; i++) {
    Extent extent = maker->axes.at[is_transposed ? maker->axes.count - 1 - i : i].extent;
    extent.halo += extent.base->kind == BASE_OWN && CHANCE(25) ? 2 : 0;
    if (CHANCE(70))
      tw_append(maker->arena, &input.shape, extent);
  }
  return tw_maker_add_input(maker, input);
}
