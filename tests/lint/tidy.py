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


def list_objects(build: Path) -> dict[Path, Path]:
    """An object file for each source that people wrote."""
    entries = json.loads((build / "compile_commands.json").read_text())
    objects = {(build / entry["file"]).resolve(): build / entry["output"] for entry in entries}
    return {source: made for source, made in objects.items()
            if build not in source.parents and made.exists()}


def tidy(build: Path, source: Path, made: Path) -> bool:
    stamp = made.with_suffix(".tidy")
    changed = max(path.stat().st_mtime for path in (made, TOP / ".clang-tidy"))
    if stamp.exists() and stamp.stat().st_mtime > changed:
        return True
    done = subprocess.run(["clang-tidy", "--quiet", "-p", str(build), *SHORTCUT, str(source)],
                          capture_output=True, text=True)
    if done.returncode == 0:
        stamp.touch()
    else:
        print(done.stdout or done.stderr, end="", flush=True)
    return done.returncode == 0


def main(build: Path, jobs: int) -> int:
    objects = list_objects(build)
    with ThreadPoolExecutor(jobs) as pool:
        results = list(pool.map(lambda source: tidy(build, source, objects[source]), objects))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), int(sys.argv[2])))
