"""What is measured, against whom, and the right answers."""

from dataclasses import dataclass

import numpy as np


@dataclass
class Row:
    name: str
    example: str  # in data/examples; it also names the peers' function
    sizes: dict  # in the order of the exported function
    peers: list  # the goal is against the first
    goal: float = None
    schedule: str = None
    threads: int = 1


def gemm(m, n, k):
    return {"M": m, "K": k, "N": n}


GEMMS = {"1024": gemm(1024, 1024, 1024), "odd": gemm(1000, 999, 1001), "256": gemm(256, 256, 256)}
ROWS = [
    *(Row(f"sgemm-{name}", "matmul", sizes, ["openblas", "onednn"], 1.00)
      for name, sizes in GEMMS.items()),
    Row("sgemm-deep", "matmul", gemm(1024, 1024, 4096), ["openblas", "onednn"], 1.00),
    Row("sgemm-1-row", "matmul", gemm(1, 1024, 1024), ["openblas", "onednn"], 1.00),
    Row("sgemm-4-rows", "matmul", gemm(4, 1024, 1024), ["openblas", "onednn"], 1.00),
    *(Row(f"vectorized-{name}", "matmul", sizes, ["openblas", "tvm"], 1.00, "vectorized")
      for name, sizes in GEMMS.items()),
    Row("sgemm-threads", "matmul", GEMMS["1024"], ["openblas"], 1.00, "parallel", threads=2),
    Row("sgemm-64", "matmul", gemm(64, 64, 64), ["libxsmm", "openblas"], 1.00, "small"),
    Row("dense", "dense", gemm(512, 512, 128), ["openblas"], 1.10),
    Row("conv", "conv", {"H": 56, "W": 56, "CI": 64, "CO": 64}, ["onednn"], 1.00),
    Row("conv-fixed", "conv", {"H": 56, "W": 56, "CI": 64, "CO": 64}, ["onednn"], 1.00, "fixed"),
    Row("blur", "blur", {"H": 1920, "W": 2560}, ["halide"], 1.00),
    Row("harris", "harris", {"H": 2560, "W": 1536}, ["halide"], 1.00),
    Row("recursive_blur", "recursive_blur", {"C": 3, "H": 2560, "W": 1536}, ["halide"], 1.00),
    Row("heat", "heat", {"H": 4000, "W": 4000, "T": 32}, ["loops"], 1.50),
    Row("equalize", "equalize", {"H": 1080, "W": 1920}, ["halide"], 1.00),
    Row("softmax", "softmax", {"M": 1024, "N": 1024}, ["onednn"], 1.00),
    Row("layer_norm", "layer_norm", {"M": 1024, "N": 1024}, ["onednn"], 1.00),
    Row("causal_attention", "causal_attention", {"H": 8, "S": 1024}, ["ggml", "ggml-flash"]),
    Row("sparse_matvec", "sparse_matvec", {"M": 16384, "Z": 524288, "K": 16384}, ["scipy"], 1.00),
    Row("sparse_matvec-short", "sparse_matvec", {"M": 65536, "Z": 327680, "K": 65536},
        ["scipy"], 1.00),
    Row("sparse_matmul", "sparse_matmul", {"M": 4096, "Z": 131072, "K": 4096, "N": 64},
        ["scipy"], 1.00),
    Row("matmul_i8", "matmul_i8", gemm(512, 512, 512), ["onednn"]),
    Row("matvec_bf16", "matvec_bf16", {"N": 1536, "K": 576}, ["ggml"]),
    Row("matvec_q8_0", "matvec_q8_0", {"N": 1536, "B": 18}, ["ggml"]),
    Row("matvec_q4_0", "matvec_q4_0", {"N": 1536, "B": 18}, ["ggml", "ggml-repack"]),
]

RANDOM = np.random.default_rng(1)


def floats(*shape):
    return RANDOM.uniform(-1, 1, shape).astype(np.float32)


def windows(array, size=3):
    """The views of an image that a window of size × size sees."""
    height, width = array.shape[0] - size + 1, array.shape[1] - size + 1
    return {(r, s): array[r:r + height, s:s + width] for r in range(size) for s in range(size)}


# Each returns the inputs and the right output, in f64 where it is not exact.

def matmul(M, K, N):
    a, b = floats(M, K), floats(K, N)
    return [a, b], a.astype(float) @ b


def dense(M, K, N):
    inputs, product = matmul(M, K, N)
    bias = floats(N)
    return [*inputs, bias], np.maximum(product + bias, 0)


def matmul_i8(M, K, N):
    a, b = RANDOM.integers(0, 256, (M, K), np.uint8), RANDOM.integers(-128, 128, (K, N), np.int8)
    return [a, b], (a.astype(float) @ b).astype(np.int32)


def activations(count):
    """ggml first rounds them to bf16, or to bytes with a scale for each 32. These lose nothing."""
    whole = RANDOM.integers(-127, 128, count)
    whole[::32] = 127
    return (whole / 128).astype(np.float32)


def matvec_bf16(N, K):
    bits, x = floats(N, K).view(np.uint32) >> 16, activations(K)
    return [bits.astype(np.uint16), x], (bits << 16).view(np.float32).astype(float) @ x


def matvec_blocks(weights, packed):
    """Puts a scale before the bytes of each block."""
    scales, x = floats(*packed.shape[:2], 1).astype(np.float16), activations(weights[0].size)
    blocks = np.concatenate([scales.view(np.uint8), packed], axis=2)
    return [blocks, x], (scales.astype(float) * weights).reshape(len(weights), -1) @ x


def matvec_q8_0(N, B):
    weights = RANDOM.integers(-127, 128, (N, B, 32), np.int8)
    return matvec_blocks(weights, weights.view(np.uint8))


def matvec_q4_0(N, B):
    nibbles = RANDOM.integers(0, 16, (N, B, 32), np.uint8)
    return matvec_blocks(nibbles - 8.0, nibbles[..., :16] | nibbles[..., 16:] << 4)


def conv(H, W, CI, CO):
    image, weights = floats(H, W, CI), floats(3, 3, CI, CO)
    padded = np.pad(image.astype(float), [(1, 1), (1, 1), (0, 0)])
    return [image, weights], sum(view @ weights[at] for at, view in windows(padded).items())


def blur(H, W):
    image = RANDOM.integers(0, 1 << 14, (H + 2, W + 2), np.uint16)
    bx = (image[:, :-2] + image[:, 1:-1] + image[:, 2:]) // 3
    return [image], (bx[:-2] + bx[1:-1] + bx[2:]) // 3


def harris(H, W):
    rgb = floats(3, H + 4, W + 4)
    gray = windows(np.tensordot([0.299, 0.587, 0.114], rgb, 1))
    ix = sum(weight * (gray[r, 2] - gray[r, 0]) for r, weight in enumerate([1, 2, 1])) / 12
    iy = sum(weight * (gray[2, s] - gray[0, s]) for s, weight in enumerate([1, 2, 1])) / 12
    sxx, syy, sxy = (sum(windows(product).values()) for product in (ix * ix, iy * iy, ix * iy))
    return [rgb], sxx * syy - sxy * sxy - 0.04 * (sxx + syy) ** 2


def recursive_blur(C, H, W):
    image = floats(C, H, W)
    blurred = image.astype(float)
    for axis in 1, 2:
        lines = np.moveaxis(blurred, axis, 0)
        for run in lines, lines[::-1]:
            for i in range(1, len(run)):
                run[i] = 0.9 * run[i - 1] + 0.1 * run[i]
    return [image], blurred


def heat(H, W, T):
    plate = floats(H, W)
    u = plate.astype(float)
    for _ in range(T):
        u[1:-1, 1:-1] = 0.2 * (u[:-2, 1:-1] + u[1:-1, :-2] + u[1:-1, 1:-1]
                               + u[1:-1, 2:] + u[2:, 1:-1])
    return [plate], u


def equalize(H, W):
    """A part of a dim picture, with smooth shading, noise, and a sky of one level."""
    y, x = np.mgrid[:H + 200, :W + 300]
    shading = 110 + 50 * np.sin(x / 97) * np.cos(y / 61) - 80 * (y / H - 0.5)
    whole = np.clip(shading + RANDOM.normal(0, 2, shading.shape), 0, 160).astype(np.uint8)
    part = np.s_[100:100 + H, 150:150 + W]
    below = np.bincount(whole[part].ravel(), minlength=256).cumsum()
    return [whole[part]], (below * 255 // below[-1]).astype(np.uint8)[whole][part]


def softmax(M, N):
    x = 4 * floats(M, N)
    powers = np.exp(x.astype(float))
    return [x], powers / powers.sum(1, keepdims=True)


def layer_norm(M, N):
    x, gain, bias = floats(M, N), floats(N), floats(N)
    centred = x - x.mean(1, float, keepdims=True)
    return [x, gain, bias], centred / np.sqrt(centred.var(1, keepdims=True) + 1e-5) * gain + bias


def causal_attention(H, S):
    q, k, v = (floats(H, S, 64) for _ in range(3))
    powers = np.tril(np.exp(q.astype(float) @ k.transpose(0, 2, 1) / 8))
    return [q, k, v], powers / powers.sum(2, keepdims=True) @ v


def sparse_matmul(M, Z, K, N):
    """The entries are strewn evenly, so the rows vary in length."""
    rows, columns = np.divmod(np.sort(RANDOM.choice(M * K, Z, replace=False)), K)
    values, b, product = floats(Z), floats(K, N), np.zeros((M, N))
    np.add.at(product, rows, values[:, None].astype(float) * b[columns])
    start = np.searchsorted(rows, np.arange(M + 1))
    return [start.astype(np.int32), columns.astype(np.int32), values, b], product


def sparse_matvec(M, Z, K):
    (*matrix, x), product = sparse_matmul(M, Z, K, 1)
    return [*matrix, x.ravel()], product.ravel()


def make_data(row):
    return globals()[row.example](**row.sizes)
