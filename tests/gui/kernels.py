"""Small kernels for the tests of the window."""

MATMUL = """kernel matmul(A: f32[M, K], B: f32[K, N]) -> C {
  sample M = 24, N = 32, K = 16
  C[i < M, j < N] = sum(k < K, A[i, k] * B[k, j])
}
"""

SCALE = """kernel scale(A: f32[H, W], alpha: f32) -> B {
  sample H = 20, W = 32
  B[y < H, x < W] = alpha * A[y, x] + 0.5
}
"""


def scheduled(kernel, *steps, name=None):
    heading = kernel.split()[1].partition("(")[0] + (f" as {name}" if name else "")
    return kernel + f"schedule {heading} {{\n" + "".join(f"  {step}\n" for step in steps) + "}\n"


def doubling(body, prelude=""):
    """A kernel whose inner loop is the C text `body`, which should set b to twice a."""
    return scheduled(f'''kernel twice(A: f32[H, 8]) -> B {{
  sample H = 12
  B[y < H, x < 8] = A[y, x] * 2
}}
intrinsic double8(a: f32[8]) -> b {{
  b[x < 8] = a[x] * 2
  impl generic {{
    prelude """{prelude}"""
    body """{body}"""
  }}
}}
''', "tensorize B.x with double8")


RIGHT_BODY = "for (int x = 0; x < 8; x++) b[x] = a[x] * 2;"
