"""Compiles a Halide pipeline, in each of its schedules: halide-pipelines.py NAME FOLDER TARGET

Writes FOLDER/NAME_SCHEDULE.o. The benchmark times them all, and takes the fastest as the peer.
"""

import sys

import halide as hl

TARGET = hl.get_host_target().with_feature(hl.TargetFeature.NoAsserts)
TARGET = TARGET.with_feature(hl.TargetFeature.NoBoundsQuery)
if sys.argv[-1] == "avx2":
    for label, feature in hl.TargetFeature.__members__.items():
        if label.startswith(("AVX512", "AVX10")):
            TARGET = TARGET.without_feature(feature)
x, y, strip, xi = hl.Var("x"), hl.Var("y"), hl.Var("strip"), hl.Var("xi")


def blur(schedule):
    image, bx, out = hl.ImageParam(hl.UInt(16), 2), hl.Func("bx"), hl.Func("out")
    bx[x, y] = (image[x, y] + image[x + 1, y] + image[x + 2, y]) / 3
    out[x, y] = (bx[x, y] + bx[x, y + 1] + bx[x, y + 2]) / 3
    lanes = TARGET.natural_vector_size(hl.UInt(16))
    if schedule == "tiles":
        out.tile(x, y, x, strip, xi, y, 256, 32).vectorize(xi, lanes)
        bx.compute_at(out, x).vectorize(x, lanes)
    elif schedule == "inline":
        out.split(y, strip, y, 4).reorder(y, x, strip).unroll(y).vectorize(x, lanes)
    else:
        out.split(y, strip, y, 32).vectorize(x, lanes)
        bx.store_at(out, strip).compute_at(out, x if schedule == "vectors" else y)
        bx.vectorize(x, lanes)
    return image, out


def harris(schedule):
    rgb = hl.ImageParam(hl.Float(32), 3)
    gray, ix, iy, out = (hl.Func(name) for name in ("gray", "ix", "iy", "out"))
    f32 = hl.f32
    gray[x, y] = f32(0.299) * rgb[x, y, 0] + f32(0.587) * rgb[x, y, 1] + f32(0.114) * rgb[x, y, 2]
    ix[x, y] = (gray[x + 2, y] - gray[x, y] + 2 * (gray[x + 2, y + 1] - gray[x, y + 1])
                + gray[x + 2, y + 2] - gray[x, y + 2]) * f32(1 / 12)
    iy[x, y] = (gray[x, y + 2] - gray[x, y] + 2 * (gray[x + 1, y + 2] - gray[x + 1, y])
                + gray[x + 2, y + 2] - gray[x + 2, y]) * f32(1 / 12)

    def window(a, b):
        first, *rest = (a[x + s, y + r] * b[x + s, y + r] for r in range(3) for s in range(3))
        return sum(rest, first)

    sxx, syy, sxy = window(ix, ix), window(iy, iy), window(ix, iy)
    out[x, y] = sxx * syy - sxy * sxy - f32(0.04) * (sxx + syy) * (sxx + syy)
    lanes = TARGET.natural_vector_size(hl.Float(32))
    out.split(y, strip, y, 32 if schedule == "strips" else 256).vectorize(x, lanes)
    for stage in gray, ix, iy:
        stage.store_at(out, strip).compute_at(out, y).vectorize(x, lanes)
        if schedule == "aligned":
            stage.align_storage(x, lanes)
    ix.compute_with(iy, x)
    return rgb, out


def recursive_blur(schedule):
    """Each half blurs columns and transposes, as Halide's own iir_blur does; or, in `bands`, one
    plane is blurred in place, and then its bands of rows are transposed there and back."""
    image, c, xo = hl.ImageParam(hl.Float(32), 3), hl.Var("c"), hl.Var("xo")
    height, width = image.dim(1).extent(), image.dim(0).extent()
    lanes, alpha = TARGET.natural_vector_size(hl.Float(32)), hl.f32(0.1)

    def blur_columns(source, length):
        blurred, r = hl.Func(), hl.RDom([(1, length - 1)])
        blurred[x, y, c] = hl.undef(hl.Float(32))
        blurred[x, 0, c] = source[x, 0, c]
        blurred[x, r, c] = (1 - alpha) * blurred[x, r - 1, c] + alpha * source[x, r, c]
        back = length - 1 - r
        blurred[x, back, c] = (1 - alpha) * blurred[x, back + 1, c] + alpha * blurred[x, back, c]
        blurred.update(0).vectorize(x, lanes)
        for update in 1, 2:
            blurred.update(update).reorder(x, r).vectorize(x, lanes)
        turned = hl.Func()
        turned[x, y, c] = blurred[y, x, c]
        return blurred, turned

    columns, turned = blur_columns(image, height)
    rows, out = blur_columns(turned, width)
    band = {"app": 4 * lanes, "wide": 16 * lanes}.get(schedule, 2 * lanes)
    yo = hl.Var("yo")
    if schedule == "app":
        for blurred, result in (columns, turned), (rows, out):
            result.compute_root().tile(x, y, xo, yo, x, y, lanes, band).vectorize(x)
            blurred.compute_at(result, yo)
        return image, out
    if schedule == "bands":
        out.split(y, strip, y, band).tile(x, y, xo, yo, x, y, lanes, lanes).reorder(yo, xo)
        turned.compute_at(out, strip).tile(x, y, xo, yo, x, y, lanes, lanes)
        columns.compute_at(out, c)
    else:
        for result in turned, out:
            result.split(y, strip, y, band).tile(x, y, xo, yo, x, y, lanes, lanes).reorder(yo, xo)
        turned.compute_at(out, c)
        columns.compute_at(turned, strip)
    rows.compute_at(out, strip)
    for blurred, result, tile in (columns, turned, xo), (rows, out, yo):
        result.vectorize(x).unroll(y)
        tile = tile if schedule == "bands" else yo
        blurred.in_(result).compute_at(result, tile).vectorize(x).unroll(y)
    return image, out


def equalize(schedule):
    """The schedule is the number of copies of the counts, and how the curve is looked up."""
    copies, lookup = schedule.split("-")
    image = hl.ImageParam(hl.UInt(8), 2)
    count, below, curve, out = (hl.Func(name) for name in ("count", "below", "curve", "out"))
    pixel, level = hl.RDom([(0, image.width()), (0, image.height())]), hl.RDom([(1, 255)])
    count[x] = hl.u32(0)
    count[hl.i32(image[pixel.x, pixel.y])] += hl.u32(1)
    below[x] = count[x]
    below[level.x] += below[level.x - 1]
    curve[x] = hl.u8(hl.u64(below[x]) * 255 / hl.u64(below[255]))
    out[x, y] = curve[hl.i32(image[x, y])]
    for stage in count, below, curve:
        stage.compute_root().bound(x, 0, 256)
    outer, inner = hl.RVar("outer"), hl.RVar("inner")
    count.update().split(pixel.x, outer, inner, max(int(copies), 4))
    if copies == "1":
        count.update().unroll(inner)
    else:
        partial = count.update().rfactor(inner, xi).compute_root().vectorize(x, 8)
        partial.update().reorder(xi, outer, pixel.y).unroll(xi)
    if lookup == "vectors":
        out.vectorize(x, TARGET.natural_vector_size(hl.UInt(8)))
    else:
        out.unroll(x, 8)
    return image, out


SCHEDULES = {blur: ["vectors", "rows", "tiles", "inline"], harris: ["strips", "tall", "aligned"],
             recursive_blur: ["app", "narrow", "wide", "bands"],
             equalize: ["1-scalars", "4-scalars", "8-scalars", "4-vectors", "8-vectors"]}

if __name__ == "__main__":
    name, folder, _ = sys.argv[1:]
    for schedule in SCHEDULES[globals()[name]]:
        source, result = globals()[name](schedule)
        result.compile_to_object(f"{folder}/{name}_{schedule}.o", [source], "pipeline", TARGET)
