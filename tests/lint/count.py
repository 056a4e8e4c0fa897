"""Prints how many test cases passed and how many failed: count.py JUNIT.xml"""

import sys
from pathlib import Path
from xml.etree import ElementTree


def main(log: Path) -> None:
    cases = list(ElementTree.parse(log).iter("testcase")) if log.exists() else []
    outcomes = [{child.tag for child in case} for case in cases]
    failed = sum(bool(tags & {"failure", "error"}) for tags in outcomes)
    passed = sum(not tags & {"failure", "error", "skipped"} for tags in outcomes)
    print(passed, failed)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
