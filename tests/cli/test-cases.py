"""Exports, checks and proves each file in cases/. A case says more in its comments:

  # sizes: m=129; m=0     sizes to check at, one set between semicolons
  # input A = [1, 2]      an input, repeated to fill its tensor
  # c-has: REGEX          the exported C matches; `c-lacks` is the reverse
  # not-affine            the proof may settle for fixed sizes
  # check-fails           the check must fail, whatever the seed
  STEP  # refused: WORDS  it is refused at this line, in a message with these words
"""

import re
from functools import partial
from pathlib import Path

import numpy as np
from program import call, main, refused, run, write


def stated(key, text):
    return re.findall(rf"^# {key}:? (.*)$", text, re.M)


def save_inputs(text, sizes):
    options = []
    for name, values in (line.split(" = ") for line in stated("input", text)):
        kind, bits, extents = re.search(rf"\b{name}: ([fiu])(\d+)(\[.*?\])?", text).groups()
        values = values.strip("[]")
        if extents:
            data = np.array(values.split(","), f"{kind}{int(bits) // 8}")
            values = f"{name}.npy"
            np.save(values, np.resize(data, eval(extents.replace("/", "//"), dict(sizes))))
        options += ["--in", f"{name}={values}"]
    return options


def try_case(path):
    text = path.read_text()
    if refusal := re.search(r"# refused: (.*)", text):
        line = text.count("\n", 0, refusal.start()) + 1
        copy = write("case.tw", text.replace(refusal[0], ""))
        refused("export", copy, "-o", "k.c", saying=[f"case.tw:{line}:", *refusal[1].split()])
        return
    if "# check-fails" in text:
        for seed in range(4):
            run("check", path, f"--seed={seed}", status=1)
        return
    run("export", path, "-o", "k.c")
    call("cc", "-std=c11", "-fopenmp", "-Wall", "-Wextra", "-Werror", "-fsyntax-only", "k.c")
    for key, is_wanted in ("c-has", True), ("c-lacks", False):
        for pattern in stated(key, text):
            assert bool(re.search(pattern, Path("k.c").read_text())) == is_wanted, pattern
    for number, group in enumerate((stated("sizes", text) or [""])[0].split(";")):
        sizes = {name: int(value) for name, value in re.findall(r"(\w+)=(\d+)", group)}
        run("check", path, *(f"--size={name}={value}" for name, value in sizes.items()),
            *save_inputs(text, sizes), *["--only-sizes"] * (number > 0))
    run("prove", path, *["--all-sizes"] * ("# not-affine" not in text))


main({f"test_{path.parent.name}/{path.stem}": partial(try_case, path)
      for path in sorted(Path(__file__).resolve().parent.glob("cases/*/*.tw"))})
