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

/* It hides what lies ahead of each position. Like llama.cpp, it pads its rows to a multiple of 64.
 */
static struct ggml_tensor *make_causal_mask(int64_t s) {
  int64_t rows = GGML_PAD(s, 64);
  ggml_fp16_t *mask = malloc(rows * s * sizeof *mask);
  for (int64_t i = 0; i < rows * s; i++)
    mask[i] = ggml_fp32_to_fp16(i % s <= i / s ? 0 : -__builtin_inff());
  return wrap(mask, GGML_TYPE_F16, s, rows, 1);
}

static struct ggml_tensor *give_room(struct ggml_tensor *tensor) {
  tensor->data = aligned_alloc(64, GGML_PAD(ggml_nbytes(tensor), 64));
  return tensor;
}

/* llama.cpp's two ways: with FLASH, one fused operation, and otherwise two products. */
int causal_attention(int64_t h, int64_t s, const float *q, const float *k, const float *v,
                     float *o) {
  if (graph)
    return compute();
  start();
  struct ggml_tensor *queries = wrap(q, GGML_TYPE_F32, 64, s, h);
  struct ggml_tensor *keys = wrap(k, GGML_TYPE_F32, 64, s, h);
  struct ggml_tensor *values = wrap(v, GGML_TYPE_F32, 64, s, h), *mask = make_causal_mask(s);
#ifdef FLASH
  struct ggml_tensor *mixed =
      give_room(ggml_flash_attn_ext(context, queries, keys, values, mask, 0.125F, 0, 0));
  finish(ggml_cont(context, ggml_permute(context, mixed, 0, 2, 1, 3)), o);
#else
  struct ggml_tensor *scores = give_room(ggml_mul_mat(context, keys, queries));
  struct ggml_tensor *weights = give_room(ggml_soft_max_ext(context, scores, mask, 0.125F, 0));
  values = give_room(ggml_cont(context, ggml_transpose(context, values)));
  finish(ggml_mul_mat(context, values, weights), o);
#endif
  return compute();
}
