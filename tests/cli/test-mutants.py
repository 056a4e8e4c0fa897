"""Plants faults in the C of intrinsics, and holds `check` to rejecting every one.

Each file in mutants/ has intrinsics whose C is right. Comments after each one change its C:

  # wrong NAME: OLD => NEW    a fault, which the check must reject
  # right NAME: OLD => NEW    another way that the language allows, which it must accept

OLD stands once in the `impl`. The calls that test an intrinsic come from a fixed seed, so the
verdicts are the same in every run.
"""

import json
import re
import subprocess
from functools import partial
from pathlib import Path

from program import PROGRAM, main, write

CHANGE = re.compile(r"^# (wrong|right) (\w+): (.*?) => ?(.*)$", re.M)


def list_variants(text):
    """The name, the text, and whether it is right, of each intrinsic and each change to it."""
    for name, rest, comments in re.findall(r"^intrinsic (\w+)(.*?^}\n)((?:#[^\n]*\n)*)", text,
                                           re.M | re.S):
        yield name, f"intrinsic {name}{rest}", True
        description, impl = rest.split("  impl ")
        for verdict, change, old, new in CHANGE.findall(comments):
            assert impl.count(old) == 1, f"{name}: {old!r} stands {impl.count(old)} times"
            variant = f"{name}_{change}"
            yield (variant, f"intrinsic {variant}{description}  impl {impl.replace(old, new)}",
                   verdict == "right")


def try_file(path):
    text = path.read_text()
    variants = list(list_variants(text))
    assert len(variants) == len(re.findall(r"^(intrinsic|# wrong|# right) ", text, re.M))
    # One file for all, so that they are compiled together.
    file = write("mutants.tw", "".join(variant for _, variant, _ in variants))
    target = "avx2" if "impl avx2" in text else "generic"
    done = subprocess.run([PROGRAM, "check", file, "--target", target, "--json"],
                          capture_output=True, text=True)
    assert done.returncode in (0, 1), done.stderr
    verdicts = {entry["intrinsic"]: entry for entry in json.loads(done.stdout)["intrinsics"]}
    faults = [name for name, _, is_right in variants if not is_right]
    missed = [name for name in faults if verdicts[name]["passed"]]
    alarms = [verdicts[name]["summary"] for name, _, is_right in variants
              if is_right and not verdicts[name]["passed"]]
    rights = len(variants) - len(faults)
    print(f"# {path.stem}: caught {len(faults) - len(missed)} of {len(faults)} faults, and passed "
          f"{rights - len(alarms)} of {rights} right texts")
    assert not missed and not alarms, "\n".join([f"missed: {missed}", *alarms])


main({f"test_{path.stem}": partial(try_file, path)
      for path in sorted(Path(__file__).resolve().parent.glob("mutants/*.tw"))})
