#!/usr/bin/python3
"""Scatters and argmaxes give what NumPy does, which shares nothing with the interpreter."""
import ctypes
import itertools
import unittest

import numpy as np
from exporting import STRICT, Case

RANDOM = np.random.default_rng(1)
SPLIT = "split @.j 8 -> jo ji"
LANES = f"{SPLIT}; rfactor @.ji -> @_lanes; vectorize @_lanes.ji"
ORDERS = [
    "", f"{SPLIT}; reorder @ ji jo", f"{SPLIT} tail=pad; unroll @.ji",
    f"{LANES}; compute_at @_lanes @.i",
    f"{SPLIT}; rfactor @.jo -> @_parts; parallel @_parts.jo",
    f"{LANES}; split @_lanes.jo 2 -> a b; rfactor @_lanes.b -> @_twice",
    "split @.i 8 -> io ii; reorder @ io j ii; vectorize @.ii; cache_write @ at @.io -> @_tile",
]
CORNERS = {"f32": [np.nan, -np.inf, -0.0, 0.0, np.inf], "i8": [-128, -127, 127],
           "u64": [0, 1 << 63, (1 << 64) - 1]}
CODES = {"f32": "f4", "i8": "i1", "u64": "u8"}


def find_first(row, pick, start):
    terms = [j for j in range(start, len(row)) if row[j] == row[j]]
    return pick(terms, key=lambda j: row[j], default=0)


def draw_rows(kind, length):
    """Each pair of corners, so that there are ties, and rows of the worst value alone."""
    pairs = itertools.combinations_with_replacement(CORNERS[kind], 2)
    return np.array([RANDOM.choice(np.array(pair, CODES[kind]), length) for pair in pairs])


class Choices(Case):
    def load(self, kernel, steps, name="k"):
        lines = steps.replace("; ", "\n")
        self.export(f"kernel {name}{kernel}\nschedule {name} {{\n{lines}\n}}\n", "native",
                    name=name)
        self.run_command(f"gcc -O1 {STRICT} -fopenmp -shared -fPIC {name}.c -o {name}.so -lm")
        function = ctypes.CDLL(str(self.folder / f"{name}.so"))[name]
        return lambda *arguments: self.assertEqual(0, function(
            *(a.ctypes if isinstance(a, np.ndarray) else ctypes.c_int64(a) for a in arguments)))

    def test_first_best_in_every_order(self):
        for kind, pick, start in [("f32", max, 0), ("f32", min, 2),
                                  ("i8", max, 2), ("u64", min, 0)]:
            names = [f"R{i}" for i in range(len(ORDERS))]
            value = f"arg{pick.__name__}({start} <= j < N, X[i, j])"
            stages = "".join(f"{name}[i < M] = {value}\n" for name in names)
            run = self.load(f"(X: {kind}[M, N]) -> {', '.join(names)} {{\n{stages}}}",
                            "; ".join(o.replace("@", name) for o, name in zip(ORDERS, names)),
                            f"{pick.__name__}_{kind}")
            for length in 0, 1, 3, 8, 45:
                rows = draw_rows(kind, length)
                results = np.full((len(names), len(rows)), -1)
                run(*rows.shape, rows, *results)
                for order, result in zip(ORDERS, results):
                    self.assertEqual(list(result), [find_first(row, pick, start) for row in rows],
                                     f"{kind} {value}, {length} long: {order}")

    def test_greedy_is_vectors(self):
        run = self.load("(X: f32[N]) -> T {\nT[] = argmax(j < N, X[j])\n}",
                        LANES.replace("@", "T"))
        self.assertRegex(self.read("k.c"), r"tw_select_i32x\d+\(")
        logits, token = RANDOM.integers(0, 9999, 50000).astype("f4"), np.zeros(1, "i8")
        run(len(logits), logits, token)
        self.assertEqual(token[0], logits.argmax())

    def test_positions_beyond_i32(self):
        run = self.load("(X: f32[40], N: size) -> T {\n"
                        "T[] = argmax(N <= j < N + 40, X[j - N])\n}", LANES.replace("@", "T"))
        self.assertRegex(self.read("k.c"), r"tw_select_i32x\d+\(")
        values, token = np.arange(40, dtype="f4"), np.zeros(1, "i8")
        for start in 0, (1 << 31) - 40, (1 << 31) - 39, 1 << 33:
            run(start, values, token)
            self.assertEqual(token[0], start + 39)

    def test_k_means(self):
        run = self.load("""(X: i32[N, D], C: i32[K, D]) -> total {
          near[n < N] = argmin(k < K, sum(d < D, abs(X[n, d] - C[k, d])))
          total[k < K, d < D] = sum(n < N, select(near[n] == k, X[n, d], 0))
        }""", ("scatter total.k; reorder total n d; split total.d 4 -> do di; vectorize total.di; "
               "compute_at near total.n; compute_at near_sum near.k"))
        points = RANDOM.integers(-3, 4, (99, 6), "i4")
        centres = RANDOM.integers(-3, 4, (5, 6), "i4")
        total, right = np.ones_like(centres), np.zeros_like(centres)
        run(99, 6, 5, points, centres, total)
        np.add.at(right, abs(points[:, None] - centres).sum(2).argmin(1), points)
        np.testing.assert_array_equal(total, right)

    def test_splat(self):
        run = self.load("""(P: f32[4 * H, 4 * W]) -> G {
          G[y < H, x < W, z < 8] = sum(r < 4, s < 4,
            select(i64(P[4 * y + r, 4 * x + s] / 8) == z, P[4 * y + r, 4 * x + s], 0))
        }""", "scatter G.z; parallel G.y")
        image = RANDOM.integers(0, 99, (12, 20)).astype("f4")
        grid, right = np.ones((3, 5, 8), "f4"), np.zeros((3, 5, 13), "f4")
        run(3, 5, image, grid)
        np.add.at(right, (*np.indices(image.shape) // 4, image.astype(int) // 8), image)
        np.testing.assert_array_equal(grid, right[..., :8])

    def test_pooling_and_back(self):
        run = self.load("""(X: u8[2 * H, 2 * W]) -> back {
          at[y < H, x < W] = argmax(t < 4, X[2 * y + t / 2, 2 * x + t % 2])
          back[y < H, x < W, t < 4] = sum(r < 1,
            select(at[y, x] == t, X[2 * y + at[y, x] / 2, 2 * x + at[y, x] % 2], 0))
        }""", ("split at.x 16 -> xo xi; reorder at xo t xi; unroll at.t; vectorize at.xi; "
               "scatter back.t"))
        image, back = RANDOM.integers(0, 3, (6, 70), "u1"), np.ones((3, 35, 4), "u1")
        run(3, 35, image, back)
        windows = image.reshape(3, 2, 35, 2).swapaxes(1, 2).reshape(back.shape)
        np.testing.assert_array_equal(back, windows * (windows.argmax(2)[..., None] == range(4)))


if __name__ == "__main__":
    unittest.main()
