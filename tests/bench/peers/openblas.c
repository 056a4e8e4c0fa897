#include <cblas.h>
#include <stdint.h>

const char *version(void) {
  return openblas_get_config();
}

int matmul(int64_t m, int64_t k, int64_t n, const float *a, const float *b, float *c) {
  cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, m, n, k, 1, a, k, b, n, 0, c, n);
  return 0;
}

int dense(int64_t m, int64_t k, int64_t n, const float *x, const float *w,
          const float *restrict bias, float *restrict y) {
  matmul(m, k, n, x, w, y);
  for (int64_t i = 0; i < m; i++)
    for (int64_t j = 0; j < n; j++) {
      float sum = y[i * n + j] + bias[j];
      y[i * n + j] = sum > 0 ? sum : 0;
    }
  return 0;
}
