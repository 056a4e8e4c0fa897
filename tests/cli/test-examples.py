"""Every schedule of every example is proved for all sizes, and passes its check."""

import re
from functools import partial
from pathlib import Path

from program import main, run, write

EXAMPLES = Path(__file__).resolve().parents[2] / "data/examples"
SCHEDULE = re.compile(r"^schedule (\w+)(?: as (\w+))?(?: for (\w+)(?:, \w+)*)?( when .*)? "
                      r"(\{\n(?:.*\n)*?\})", re.M)


def try_schedule(block):
    """It stands alone and loses its `for`, so that this processor runs it."""
    text = SCHEDULE.sub("", block.string) + block.expand(r"schedule \1 as tried\4 \5\n")
    write("example.tw", text)
    run("prove", "example.tw", "--schedule", "tried", "--all-sizes")
    run("check", "example.tw", "--schedule", "tried")


def list_blocks(path):
    text = path.read_text()
    blocks = list(SCHEDULE.finditer(text))
    assert len(blocks) == text.count("\nschedule "), path
    return blocks


main({f"test_{path.stem}/{block[2] or 'default'}/{block[3] or 'any'}": partial(try_schedule, block)
      for path in sorted(EXAMPLES.glob("*.tw")) for block in list_blocks(path)})
