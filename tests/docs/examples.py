#!/usr/bin/python3
"""Runs the examples in README.md and docs/, and follows their links.

Usage: examples.py BUILD_FOLDER [PAGE…]

The fenced blocks of a page run in order, in one empty scratch folder. The
words after the backticks say what a block is:

    tw              a whole file, whose schedules must apply and pass `check`
    tw continued    is appended to the last whole file
    tw refused      must be refused; it may be continued too
    ANY file=NAME   is saved as NAME, for later blocks
    sh              is run by bash -e; `sh fails` must fail, and `sh skip` is not run
    text output     each line occurs in the output of the block before; `...` matches anything
"""
import collections
import os
import pathlib
import re
import subprocess
import sys
import tempfile
import textwrap

TOP = pathlib.Path(__file__).resolve().parents[2]
FENCE = re.compile(r"^( *)```([^\n]*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
WORDS = {"continued", "refused", "fails", "skip", "output"}

Block = collections.namedtuple("Block", "line language words file text")


class Failure(Exception):
    pass


def list_blocks(page):
    for match in FENCE.finditer(page):
        language, *words = match[2].split() or [""]
        files = [word[5:] for word in words if word.startswith("file=")]
        yield Block(page.count("\n", 0, match.start()) + 1, language,
                    {word for word in words if not word.startswith("file=")},
                    files[0] if files else None, textwrap.dedent(match[3]))


class Reader:
    """Does what a reader of one page would."""

    def __init__(self, folder, build):
        self.folder = folder
        self.whole_file = ""
        self.output = ""
        self.env = dict(
            os.environ, PATH=f"{build}/app:/usr/bin:{os.environ['PATH']}", LC_ALL="C.UTF-8",
            PKG_CONFIG_PATH=str(build / "meson-uninstalled"),
            LD_LIBRARY_PATH=str(build / "app/library"), XDG_CACHE_HOME=str(folder / ".cache"))

    def run(self, command, statuses):
        result = subprocess.run(command, cwd=self.folder, env=self.env, stdin=subprocess.DEVNULL,
                                stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=300)
        self.output = result.stdout.decode(errors="replace")
        if result.returncode not in statuses:
            raise Failure(f"exit status {result.returncode}:\n{self.output}")

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    def try_kernels(self, block):
        text = self.whole_file + block.text if "continued" in block.words else block.text
        if not block.words:
            self.whole_file = text
        name = block.file or "example.tw"
        self.write(name, text)
        if "refused" in block.words:
            self.run(["tilewright", "check", name, "--only-sizes"], [1, 2])
        elif re.search(r"^kernel ", text, re.MULTILINE):
            self.run(["tilewright", "check", name, "--only-sizes"], [0])
            for kernel, schedule in re.findall(r"^schedule (\w+) as (\w+)", block.text, re.M):
                self.run(["tilewright", "check", name, "--only-sizes", "--kernel", kernel,
                          "--schedule", schedule], [0])
        else:
            self.write("importer.tw", f'import "{name}"\nkernel one() -> B {{ B[] = 1 }}')
            self.run(["tilewright", "show", "importer.tw"], [0])

    def compare(self, expected):
        output = re.sub(r"[ \t]+", " ", self.output)
        for line in expected.splitlines():
            parts = " ".join(line.split()).split("...")
            if not re.search(".*".join(re.escape(part.strip()) for part in parts), output):
                raise Failure(f"expected {line!r} in:\n{self.output}")

    def follow(self, block):
        """Returns whether there was anything to try."""
        if block.words - WORDS:
            raise Failure(f"unknown words: {block.words - WORDS}")
        if block.language == "tw":
            self.try_kernels(block)
        elif block.file:
            self.write(block.file, block.text)
            return False
        elif block.language == "sh" and "skip" not in block.words:
            self.run(["bash", "-ec", block.text], range(1, 4) if "fails" in block.words else [0])
        elif "output" in block.words:
            self.compare(block.text)
        else:
            return False
        return True


def is_there(path, anchor):
    if not anchor or not path.exists():
        return path.exists()
    headings = re.findall(r"^#+ (.*)", FENCE.sub("", path.read_text()), re.MULTILINE)
    return anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]


def find_dead_links(path, page):
    prose = re.sub(r"`[^`\n]*`", "", FENCE.sub("", page))
    return [f"{name}#{anchor}" for name, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", prose)
            if not is_there(path.parent / name if name else path, anchor)]


def try_page(path, build):
    """Yields a name and a complaint, or None, for each thing that was tried."""
    page = path.read_text()
    dead = find_dead_links(path, page)
    yield f"{path.name}: links", f"no such files or headings: {dead}" if dead else None
    with tempfile.TemporaryDirectory(prefix="tw-docs-") as folder:
        reader = Reader(pathlib.Path(folder), build)
        for block in list_blocks(page):
            try:
                if reader.follow(block):
                    yield f"{path.name}:{block.line}", None
            except Failure as failure:
                yield f"{path.name}:{block.line}", str(failure)


def main():
    build = pathlib.Path(sys.argv[1]).resolve()
    pages = [pathlib.Path(page) for page in sys.argv[2:]]
    count = failures = 0
    for path in pages or [*TOP.glob("README.md"), *sorted(TOP.glob("docs/*.md"))]:
        for name, complaint in try_page(path, build):
            count += 1
            failures += bool(complaint)
            print(f"{'not ok' if complaint else 'ok'} {count} {name}")
            print(textwrap.indent(f"{complaint}\n" if complaint else "", "# "), end="", flush=True)
    print(f"1..{count}")
    return failures > 0


if __name__ == "__main__":
    sys.exit(main())
