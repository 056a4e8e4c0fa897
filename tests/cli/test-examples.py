"""Every schedule of every example is proved for all sizes, and passes its check."""

import re
from functools import partial
from pathlib import Path

from program import main, run

EXAMPLES = Path(__file__).resolve().parents[2] / "data/examples"


def try_schedule(path, name):
    run("prove", path, "--schedule", name, "--all-sizes")
    run("check", path, "--schedule", name)


main({f"test_{path.stem}/{name or 'default'}": partial(try_schedule, path, name or "default")
      for path in sorted(EXAMPLES.glob("*.tw"))
      for name in re.findall(r"^schedule \w+(?: as (\w+))? \{", path.read_text(), re.M)})
