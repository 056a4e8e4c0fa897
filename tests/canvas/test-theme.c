#include "canvas/scene/theme.h"

#include <math.h>

static double linearize(double channel) {
  return channel <= 0.04045 ? channel / 12.92 : pow((channel + 0.055) / 1.055, 2.4);
}

static double luminance(TwColor color) {
  return 0.2126 * linearize(color.red) + 0.7152 * linearize(color.green) +
         0.0722 * linearize(color.blue);
}

/* Chips are text in the surface's colour on a tensor's. */
static void test_contrast(void) {
  for (int is_dark = 0; is_dark <= 1; is_dark++)
    for (int i = 0; i < TW_THEME_TENSOR_COLORS; i++) {
      const TwTheme *theme = tw_theme_get(is_dark);
      double a = luminance(theme->surface) + 0.05, b = luminance(theme->tensors[i]) + 0.05;
      g_assert_cmpfloat(MAX(a, b) / MIN(a, b), >=, 4.5);
    }
}

static TwColor transform(const double matrix[3][3], TwColor color) {
  double out[3];
  for (int i = 0; i < 3; i++)
    out[i] =
        MAX(matrix[i][0] * color.red + matrix[i][1] * color.green + matrix[i][2] * color.blue, 0);
  return (TwColor){out[0], out[1], out[2]};
}

/* The CIELAB coordinates of what an eye sees. */
static TwColor perceive(const double eye[3][3], TwColor color) {
  static const double to_xyz[3][3] = {
      {0.4339, 0.3762, 0.1899}, {0.2126, 0.7152, 0.0722}, {0.0177, 0.1095, 0.8728}};
  TwColor linear = {linearize(color.red), linearize(color.green), linearize(color.blue)};
  TwColor xyz = transform(to_xyz, transform(eye, linear));
  double x = cbrt(xyz.red), y = cbrt(xyz.green), z = cbrt(xyz.blue);
  return (TwColor){116 * y - 16, 500 * (x - y), 200 * (y - z)};
}

/* Normal sight, then protanopia and deuteranopia as Machado, Oliveira and Fernandes model them. */
static void test_colour_blindness(void) {
  static const double eyes[][3][3] = {
      {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}},
      {{0.152, 1.053, -0.205}, {0.115, 0.786, 0.099}, {-0.004, -0.048, 1.052}},
      {{0.367, 0.861, -0.228}, {0.280, 0.673, 0.047}, {-0.012, 0.043, 0.969}}};
  for (int is_dark = 0; is_dark <= 1; is_dark++)
    for (size_t eye = 0; eye < G_N_ELEMENTS(eyes); eye++)
      for (int i = 0; i < TW_THEME_TENSOR_COLORS; i++)
        for (int j = 0; j < i; j++) {
          const TwColor *colors = tw_theme_get(is_dark)->tensors;
          TwColor a = perceive(eyes[eye], colors[i]), b = perceive(eyes[eye], colors[j]);
          g_assert_cmpfloat(hypot(a.red - b.red, hypot(a.green - b.green, a.blue - b.blue)), >=,
                            12);
        }
}

static double measure_distance(TwColor first, TwColor second) {
  static const double eye[3][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
  TwColor a = perceive(eye, first), b = perceive(eye, second);
  return hypot(a.red - b.red, hypot(a.green - b.green, a.blue - b.blue));
}

/* Tensors are written on them, and they must not be taken for each other, or for trouble. */
static void test_grounds_of_memories(void) {
  for (int is_dark = 0; is_dark <= 1; is_dark++) {
    const TwTheme *theme = tw_theme_get(is_dark);
    for (int i = 0; i < TW_THEME_MEMORY_COLORS; i++) {
      TwColor ground = theme->memories[i];
      for (int j = 0; j < TW_THEME_TENSOR_COLORS; j++) {
        double a = luminance(ground) + 0.05, b = luminance(theme->tensors[j]) + 0.05;
        g_assert_cmpfloat(MAX(a, b) / MIN(a, b), >=, 3.3);
      }
      for (int j = 0; j < i; j++)
        g_assert_cmpfloat(measure_distance(ground, theme->memories[j]), >=, 15);
      g_assert_cmpfloat(measure_distance(ground, theme->surface), >=, 12);
      g_assert_cmpfloat(measure_distance(ground, tw_color_mix(theme->surface, theme->error, 0.15)),
                        >=, 12);
    }
  }
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/theme/contrast", test_contrast);
  g_test_add_func("/theme/colour-blindness", test_colour_blindness);
  g_test_add_func("/theme/grounds-of-memories", test_grounds_of_memories);
  return g_test_run();
}
