"""Runs clang-tidy on each C file that has changed since it last passed: tidy.py BUILD JOBS

A file has changed if its object file is newer than its stamp, which covers its headers too.
"""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
# Without the cleanups, a function that only frees seems unused. The build's warnings find the rest.
SHORTCUT = [f"--extra-arg=-include{TOP}/tests/lint/no-cleanups.h",
            "--extra-arg=-Wno-unused-function"]
BATCH = 16  # Starting clang-tidy takes half as long as checking a file.


def list_objects(build: Path) -> dict[Path, Path]:
    """An object file for each source that people wrote."""
    entries = json.loads((build / "compile_commands.json").read_text())
    objects = {(build / entry["file"]).resolve(): build / entry["output"] for entry in entries}
    return {source: made for source, made in objects.items()
            if build not in source.parents and made.exists()}


def has_changed(made: Path) -> bool:
    stamp = made.with_suffix(".tidy")
    changed = max(path.stat().st_mtime for path in (made, TOP / ".clang-tidy"))
    return not stamp.exists() or stamp.stat().st_mtime <= changed


def tidy(build: Path, objects: dict[Path, Path]) -> bool:
    done = subprocess.run(["clang-tidy", "--quiet", "-p", str(build), *SHORTCUT, *objects],
                          capture_output=True, text=True)
    if done.returncode != 0:
        print(done.stdout or done.stderr, end="", flush=True)
        return False
    for made in objects.values():
        made.with_suffix(".tidy").touch()
    return True


def main(build: Path, jobs: int) -> int:
    due = [(source, made) for source, made in list_objects(build).items() if has_changed(made)]
    batches = [dict(due[start:start + BATCH]) for start in range(0, len(due), BATCH)]
    with ThreadPoolExecutor(jobs) as pool:
        results = list(pool.map(lambda batch: tidy(build, batch), batches))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), int(sys.argv[2])))
