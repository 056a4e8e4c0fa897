"""The kernels for the simulated accelerator are proved, pass their checks, and keep their ticks."""

import re
from functools import partial
from pathlib import Path

from program import main, refused, run, run_json

FOLDER = Path(__file__).resolve().parents[2] / "data/examples/systolic"

# The ticks at the samples, and those of the multiplies alone.
SCHEDULES = {
    ("product", "fastest"): (10740, 10240),
    ("strided_conv", "default"): (27228, 25920),
    ("two_layers", "default"): (9188, 8400),
}


def try_schedule(name, schedule):
    most, least = SCHEDULES[name, schedule]
    chosen = [FOLDER / f"{name}.tw", "--schedule", schedule]
    assert "covers the waits" in run("prove", *chosen, "--all-sizes")
    checked = run_json("check", *chosen)["kernels"][0]["sizes"]
    for size in checked[0]:
        assert {0, 1, 15, 17} <= {sizes[size] for sizes in checked}, size
    assert least < run_json("bench", *chosen)["ticks"] <= most


def test_repair_keeps_the_array_busy():
    """From no schedule, the fix that a refusal lists and a pipeline are enough."""
    plain = [FOLDER / "product.tw", "--schedule", "none"]
    message = refused("show", *plain, "--step", "tensorize S.i with multiply",
                      saying="multiply fit")
    steps = [*re.findall(r"^    (.*)", message.partition("help:")[2], re.M), "pipeline S.ko"]
    sizes = [f"--size={size}=256" for size in "MKN"]
    ticks = run_json("bench", *plain, *sizes, *(f"--step={step}" for step in steps))["ticks"]
    assert 0.9 < 256**3 / 16**2 / ticks < 1


main({**globals(), **{f"test_{name}/{schedule}": partial(try_schedule, name, schedule)
                      for name, schedule in SCHEDULES}})
