"""The schedule `vectorized` of data/examples/matmul.tw, in TVM, for fixed sizes.

TVM has no padded or shifted tails, so the padding is written into the stages.
"""

import tvm
from tvm import te

ROWS, COLUMNS, PANELS = 6, 64, 2


def describe(m, k, n):
    a, b = te.placeholder((m, k), name="A"), te.placeholder((k, n), name="B")
    blocks, r = -(-n // (COLUMNS * PANELS)), te.reduce_axis((0, k), "k")

    def pack(jo, jr, kk, ji):
        j = (jo * PANELS + jr) * COLUMNS + ji
        return b[kk, j] if n % (COLUMNS * PANELS) == 0 else te.if_then_else(j < n, b[kk, j], 0.0)

    packed = te.compute((blocks, PANELS, k, COLUMNS), pack, "packed")
    tile = te.compute(
        (blocks, -(-m // ROWS), PANELS, ROWS, COLUMNS),
        lambda jo, io, jr, ii, ji: te.sum(
            a[te.min(io * ROWS + ii, m - 1), r] * packed[jo, jr, r, ji], r), "tile")
    c = te.compute((m, n), lambda i, j: tile[j // (COLUMNS * PANELS), i // ROWS,
                                             j // COLUMNS % PANELS, i % ROWS, j % COLUMNS], "C")
    return te.create_prim_func([a, b, c])


def build(m, k, n):
    schedule = tvm.s_tir.Schedule(describe(m, k, n))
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
    target = {"kind": "llvm", "mcpu": tvm.target.codegen.llvm_get_system_cpu()}
    return tvm.tirx.build(schedule.mod, tvm.target.Target(target))
