"""Chooses among Meson's tests, and prints a word on each line: choose.py BUILD WHAT [PATTERN…]

WHAT is `alone` or `together`, for the tests that may not or may run beside others; `names`, for
those that match a pattern; or `targets`, for what must be built before those can run.
"""

import fnmatch
import json
import sys
from pathlib import Path


def main(build: Path, what: str, patterns: list[str]) -> None:
    tests = json.loads((build / "meson-info/intro-tests.json").read_text())
    if what in ("alone", "together"):
        chosen = [test for test in tests if test["is_parallel"] == (what == "together")]
    else:
        chosen = []
        for pattern in patterns:
            matches = [test for test in tests if fnmatch.fnmatch(test["name"], pattern)]
            if not matches:
                sys.exit(f"No test is named {pattern}.")
            chosen += matches
    words = [test["name"] for test in chosen]
    if what == "targets":
        needed = {target for test in chosen for target in test["depends"]}
        targets = json.loads((build / "meson-info/intro-targets.json").read_text())
        words = [str(Path(target["filename"][0]).relative_to(build))
                 for target in targets if target["id"] in needed]
    sys.stdout.writelines(f"{word}\n" for word in words)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2], sys.argv[3:])
