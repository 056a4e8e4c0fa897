"""Runs tests of the real program, each in an empty folder: test_NAME.py PROGRAM [WORD]"""

import json
import os
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path

PROGRAM = Path(sys.argv[1]).resolve()


def call(*command, status=0, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True,
                          errors="replace", **options)
    assert done.returncode == status, f"{command}: exit {done.returncode}\n{done.stderr}"
    return done


def run(*arguments, **options):
    return call(PROGRAM, *arguments, **options).stdout


def run_json(*arguments, **options):
    return json.loads(run(*arguments, "--json", **options))


def refused(*arguments, saying, status=2, **options):
    """The program fails, and its message has each of the phrases."""
    message = call(PROGRAM, *arguments, status=status, **options).stderr
    for phrase in [saying] if isinstance(saying, str) else saying:
        assert phrase in message, f"{phrase!r} is not in {message!r}"
    return message


def write(name, text):
    Path(name).write_text(text)
    return name


def main(names):
    """Runs the functions whose names start with test_, and reports in TAP."""
    wanted = "".join(sys.argv[2:])
    tests = {name[5:]: test for name, test in names.items()
             if name.startswith("test_") and wanted in name}
    print(f"1..{len(tests)}")
    failures = 0
    with tempfile.TemporaryDirectory() as home:
        os.environ["XDG_CACHE_HOME"] = home
        os.environ.pop("CC", None)
        for number, (name, test) in enumerate(tests.items(), 1):
            os.chdir(tempfile.mkdtemp(dir=home))
            try:
                test()
                print("ok", number, name, flush=True)
            except Exception:
                failures += 1
                traceback.print_exc()
                print("not ok", number, name, flush=True)
    sys.exit(failures > 0)
