/* A process times one graph on one set of buffers, which its first call, not timed, builds. With
 * REPACK, that call also gives the weights the layout that llama.cpp gives them as it loads. */
#include <ggml-alloc.h>
#include <ggml-backend.h>
#include <ggml-cpu.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_TENSORS = 32 };

static struct ggml_context *context;
static struct ggml_cgraph *graph;
static struct ggml_cplan plan;

const char *version(void) {
  static char text[200];
  snprintf(text, sizeof text, "ggml %s, from %s, with %s", ggml_version(), GGML_SOURCE,
           ggml_cpu_has_avx512() ? "AVX-512"
           : ggml_cpu_has_avx2() ? "AVX2"
                                 : "neither AVX2 nor AVX-512");
  return text;
}

static void log_troubles(enum ggml_log_level level, const char *text, void *unused) {
  if (level == GGML_LOG_LEVEL_WARN || level == GGML_LOG_LEVEL_ERROR)
    fputs(text, stderr);
}

static void start(void) {
  ggml_log_set(log_troubles, NULL);
  ggml_cpu_init();
#ifdef __AVX2__
  GGML_ASSERT(ggml_cpu_has_avx2());
#endif
  size_t bytes = MOST_TENSORS * ggml_tensor_overhead() + ggml_graph_overhead();
  context = ggml_init((struct ggml_init_params){bytes, NULL, true});
}

/* Over the caller's memory. The extents are in ggml's order, the innermost first. */
static struct ggml_tensor *wrap(const void *data, enum ggml_type type, int64_t columns,
                                int64_t rows, int64_t planes) {
  struct ggml_tensor *tensor = ggml_new_tensor_3d(context, type, columns, rows, planes);
  tensor->data = (void *)data;
  return tensor;
}

static void finish(struct ggml_tensor *result, void *data) {
  result->data = data;
  graph = ggml_new_graph(context);
  ggml_build_forward_expand(graph, result);
  struct ggml_threadpool_params one_thread = ggml_threadpool_params_default(1);
  plan = ggml_graph_plan(graph, 1, ggml_threadpool_new(&one_thread));
  plan.work_data = malloc(plan.work_size);
}

static int compute(void) {
  return ggml_graph_compute(graph, &plan) != GGML_STATUS_SUCCESS;
}

#ifdef REPACK
static void repack(struct ggml_tensor *weights) {
  ggml_backend_reg_t cpu = ggml_backend_cpu_reg();
  ggml_backend_dev_get_extra_bufts_t list =
      (ggml_backend_dev_get_extra_bufts_t)ggml_backend_reg_get_proc_address(
          cpu, "ggml_backend_dev_get_extra_bufts");
  ggml_backend_buffer_type_t *kind = list(ggml_backend_reg_dev_get(cpu, 0));
  while (*kind && strcmp(ggml_backend_buft_name(*kind), "CPU_REPACK") != 0)
    kind++;
  GGML_ASSERT(*kind);
  const void *plain = weights->data;
  weights->data = NULL;
  ggml_backend_buffer_t buffer = ggml_backend_buft_alloc_buffer(*kind, ggml_nbytes(weights));
  ggml_backend_tensor_alloc(buffer, weights, ggml_backend_buffer_get_base(buffer));
  ggml_backend_tensor_set(weights, plain, 0, ggml_nbytes(weights));
}
#endif

static int multiply(enum ggml_type type, int64_t n, int64_t k, const void *w, const float *x,
                    float *y) {
  if (!graph) {
    start();
    struct ggml_tensor *weights = wrap(w, type, k, n, 1);
#ifdef REPACK
    repack(weights);
#endif
    finish(ggml_mul_mat(context, weights, wrap(x, GGML_TYPE_F32, k, 1, 1)), y);
  }
  return compute();
}

int matvec_bf16(int64_t n, int64_t k, const void *w, const float *x, float *y) {
  return multiply(GGML_TYPE_BF16, n, k, w, x, y);
}

int matvec_q8_0(int64_t n, int64_t blocks, const void *w, const float *x, float *y) {
  return multiply(GGML_TYPE_Q8_0, n, 32 * blocks, w, x, y);
}

int matvec_q4_0(int64_t n, int64_t blocks, const void *w, const float *x, float *y) {
  return multiply(GGML_TYPE_Q4_0, n, 32 * blocks, w, x, y);
}
