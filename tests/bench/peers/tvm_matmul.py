"""The schedule `vectorized` of data/examples/matmul.tw, in TVM, for fixed sizes.

TVM has no padded or shifted tails, so the padding is written into the stages.
"""

from pathlib import Path

import tvm
from tvm import te

ROWS, BLOCK = 6, 128


def describe(m, k, n, columns):
    a, b = te.placeholder((m, k), name="A"), te.placeholder((k, n), name="B")
    panels = BLOCK // columns
    blocks, r = -(-n // BLOCK), te.reduce_axis((0, k), "k")

    def pack(jo, jr, kk, ji):
        j = (jo * panels + jr) * columns + ji
        return b[kk, j] if n % BLOCK == 0 else te.if_then_else(j < n, b[kk, j], 0.0)

    packed = te.compute((blocks, panels, k, columns), pack, "packed")
    tile = te.compute(
        (blocks, -(-m // ROWS), panels, ROWS, columns),
        lambda jo, io, jr, ii, ji: te.sum(
            a[te.min(io * ROWS + ii, m - 1), r] * packed[jo, jr, r, ji], r), "tile")
    c = te.compute((m, n), lambda i, j: tile[j // BLOCK, i // ROWS,
                                             j // columns % panels, i % ROWS, j % columns], "C")
    return te.create_prim_func([a, b, c])


def build(m, k, n, limit):
    processor = tvm.target.codegen.llvm_get_system_cpu()
    target = {"kind": "llvm", "mcpu": processor, "mattr": ["-avx512f"] if limit == "avx2" else []}
    is_wide = limit != "avx2" and "avx512f" in Path("/proc/cpuinfo").read_text()
    schedule = tvm.s_tir.Schedule(describe(m, k, n, 64 if is_wide else 16))
    packed, tile, c = map(schedule.get_sblock, ["packed", "tile", "C"])
    jo, io, jr, ii, ji, r = schedule.get_loops(tile)
    schedule.reorder(r, ii, ji)
    schedule.reverse_compute_at(c, jr)
    schedule.compute_at(packed, jo)
    panel, depth, column = schedule.get_loops(packed)[-3:]
    schedule.reorder(depth, panel)
    schedule.vectorize(column)
    schedule.vectorize(schedule.get_loops(c)[-1])
    schedule.unroll(ii)
    schedule.vectorize(ji)
    schedule.decompose_reduction(tile, r)
    return tvm.tirx.build(schedule.mod, tvm.target.Target(target))
