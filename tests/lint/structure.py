"""Holds the product's code to its structure: structure.py BUILD

Each rule is a function from a `Tree` to its complaints. None has a list of excused files.
"""

import json
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

TOP = Path(__file__).resolve().parents[2]

# Each may use only those before it.
FOLDERS = [
    "core/base", "core/ir", "core/target", "core/analysis", "core/proof", "core/interpreter",
    "core/language", "core/intrinsics", "core/device", "core/lowering", "core/schedule",
    "core/passes", "core/insight", "core/advice", "core/autoschedule", "core/document",
    "codegen/emit", "codegen/runner", "codegen/tuner",
    "canvas/scene", "canvas/gesture",
    "app/library",
]
# These may use all of the above, but not each other.
FRONT_ENDS = ["app/cli", "app/editor", "app/python"]
PRODUCT = ("core/", "codegen/", "canvas/", "app/")
MOST_EDITOR_FILES = 12
# The table of steps, and their parser and printer.
STEP_GRAMMAR = ("core/language/step-kinds.c", "core/language/step-text.c")
TABULATED_ENUMS = ("TwOp", "TwType", "TwLoopMark")

STRING = r'"(?:\\.|[^"\\\n])*"'
COMMENT_OR_LITERAL = re.compile(rf"/\*.*?\*/|//[^\n]*|{STRING}|'(?:\\.|[^'\\\n])+'", re.S)

Graph = dict[str, set[str]]


@dataclass
class Tree:
    texts: dict[str, str]  # every file by its path; empty unless it is C or Python
    calls: Graph = field(default_factory=dict)  # the files whose symbols each source uses
    enumerators: list[str] = field(default_factory=list)  # of TABULATED_ENUMS
    steps: list[str] = field(default_factory=list)  # the name of each kind

    def product(self, keeps_strings: bool = False) -> Iterator[tuple[str, str]]:
        """Each C file of the product, without comments but with its lines in place."""
        def blank(match: re.Match[str]) -> str:
            is_kept = keeps_strings and match[0].startswith('"')
            return match[0] if is_kept else " " + "\n" * match[0].count("\n")

        for path, text in sorted(self.texts.items()):
            if path.startswith(PRODUCT) and path.endswith((".c", ".h")):
                yield path, COMMENT_OR_LITERAL.sub(blank, text)

    def includes(self) -> Graph:
        graph: Graph = {}
        for path, code in self.product(keeps_strings=True):
            names = re.findall(r'^\s*#\s*include\s*"([^"]+)"', code, re.M)
            places = {place for name in names for place in (name, f"{folder_of(path)}/{name}")}
            graph[path] = places & self.texts.keys()
        return graph

    def uses(self) -> list[tuple[str, str]]:
        return sorted({(user, used) for graph in (self.includes(), self.calls)
                       for user in graph for used in graph[user]})


def folder_of(path: str) -> str:
    return str(PurePosixPath(path).parent)


def locate(path: str, code: str, offset: int) -> str:
    return f"{path}:{len(code[:offset + 1].splitlines())}"


def find_circles(graph: Graph) -> list[list[str]]:
    """The largest sets of nodes in which each leads to all."""
    def reach(start: str) -> set[str]:
        seen: set[str] = set()
        waiting = [start]
        while waiting:
            new = graph.get(waiting.pop(), set()) - seen
            seen |= new
            waiting += new
        return seen

    reached = {node: reach(node) for node in graph}
    circles = {frozenset(other for other in reached[node] if node in reached.get(other, ()))
               for node in graph}
    return sorted(sorted(circle) for circle in circles if circle)


def check_folder_order(tree: Tree) -> Iterator[str]:
    ranks = {folder: rank for rank, folder in enumerate(FOLDERS)}
    ranks |= {folder: len(FOLDERS) for folder in FRONT_ENDS}

    def part_of(path: str) -> str:
        return "/".join(path.split("/")[:2])

    for path, code in tree.product():
        if part_of(path) not in ranks:
            yield f"{path}: its folder has no place in the order, in tests/lint/structure.py"
        if part_of(path) != "app/editor" and re.search(r"#\s*include\s*<(gtk|gdk|gsk|adw)", code):
            yield f"{path}: only app/editor may use GTK"
    for user, used in tree.uses():
        mine, theirs = part_of(user), part_of(used)
        if mine != theirs and mine in ranks and ranks.get(theirs, len(ranks)) >= ranks[mine]:
            yield f"{user}: uses {used}, but {theirs} does not come before {mine}"


def check_folder_circles(tree: Tree) -> Iterator[str]:
    graph: Graph = defaultdict(set)
    examples: dict[tuple[str, str], str] = {}
    for user, used in tree.uses():
        if folder_of(user) != folder_of(used):
            graph[folder_of(user)].add(folder_of(used))
            examples.setdefault((folder_of(user), folder_of(used)), f"\n  {user} uses {used}")
    for circle in find_circles(graph):
        links = "".join(text for ends, text in examples.items() if set(ends) <= set(circle))
        yield f"{', '.join(circle)}: these folders use each other in a circle{links}"


def check_file_circles(tree: Tree) -> Iterator[str]:
    for verb, graph in (("call", tree.calls), ("include", tree.includes())):
        for circle in find_circles(graph):
            yield f"{', '.join(circle)}: these files {verb} each other in a circle"


def check_file_names(tree: Tree) -> Iterator[str]:
    python = "\n".join(text for path, text in tree.texts.items() if path.endswith(".py"))
    modules = re.findall(r"\b(?:import|from) (\w+)", python)
    fixed_by_others = "|".join([
        r"meson_options\.txt",
        r"po/[a-z]+_[A-Z]+\.po",  # a locale
        r"data/shell/_\w+",  # where zsh looks
        r"codegen/runner/child/arm_neon\.h",  # stands in for the compiler's own
        r"data/examples/[\w/]+\.tw",  # installed under the names of their kernels
        *(rf"[^_]*/{module}\.py" for module in modules),
    ])
    for path in sorted(tree.texts):
        if re.search("[_ ]", path) and not re.fullmatch(fixed_by_others, path):
            yield f"{path}: join the words of a file's name with hyphens"


def list_type_definitions(code: str) -> Iterator[tuple[str, int]]:
    """Names with their offsets. `typedef struct T T;` defines nothing, but `struct T {` does."""
    for match in re.finditer(r"\btypedef\b|\b(?:struct|union)\s+_?(\w+)\s*\{", code):
        if match[1]:
            if not code[:match.start()].rstrip().endswith("typedef"):
                yield match[1], match.start()
            continue
        rest = code[match.end():]
        while (body := re.match(r"([^;{]*\{[^}]*|[^;{]*)\{[^{}]*\}", rest)):
            rest = body[1] + "@" + rest[body.end():]
        declaration = rest.partition(";")[0].strip()
        if re.fullmatch(r"(?:struct|union)\s+_?(\w+)\s+\1", declaration):
            continue
        if name := re.search(r"\(\s*\*\s*(\w+)\s*\)\s*\(|(\w+)\s*(?:\[.*\])?$", declaration):
            yield name[1] or name[2], match.start()


def check_type_names(tree: Tree) -> Iterator[str]:
    places = defaultdict(list)
    for path, code in tree.product():
        for name, offset in list_type_definitions(code):
            places[name].append(locate(path, code, offset))
    for name, found in sorted(places.items()):
        if len(found) > 1:
            yield f"{', '.join(found)}: the type {name} has several meanings"


def check_editor_top(tree: Tree) -> Iterator[str]:
    count = sum(folder_of(path) == "app/editor" and path.endswith(".c") for path in tree.texts)
    if count > MOST_EDITOR_FILES:
        yield f"app/editor: has {count} C files at its top, and may have {MOST_EDITOR_FILES}"


def check_positions(tree: Tree) -> Iterator[str]:
    enumerator = rf"\b(?:{'|'.join(tree.enumerators)})\b"
    # A shift is left out, since a set of bits does not depend on the order.
    operator = r"(?:(?<![<>-])[<>]=?(?![<>])|[-+*/%]=?(?!>)|\.\.\.)"
    pattern = re.compile(rf"{operator}\s*{enumerator}|{enumerator}\s*{operator}")
    for path, code in tree.product():
        for match in pattern.finditer(code):
            yield (f"{locate(path, code, match.start())}: `{match[0]}` depends on the order of an "
                   "enum; ask its table for a property")


def check_step_text(tree: Tree) -> Iterator[str]:
    name = f"(?:{'|'.join(tree.steps)})"
    operand = r'(?:[^"\\]*(?:%|\w\.\w|\broot\b)|\w+\\n)'
    builds = rf'(?:"|\\n) *{name} {operand}|(?:g_strconcat|g_string_new)\("{name} "'
    compare = r"\b(?:g_str_equal|g_strcmp0|strn?cmp|g_str_has_(?:prefix|suffix)|strstr)\("
    kind_name = r"\bkind(?:s\[\w+\]|\([^()]*\))?(?:->|\.)name\b"
    picks = rf'{compare}(?:[^;()]*{kind_name}|[^;()]*\bkind\b[^;()]*"{name}")'
    for path, code in tree.product(keeps_strings=True):
        if path in STEP_GRAMMAR:
            continue
        # What is translated is prose, which may well start with "pass" or "split".
        code = re.sub(rf"\bN?_\((?:\s*{STRING})+", lambda text: "\n" * text[0].count("\n"), code)
        for match in re.finditer(builds, code):
            yield f"{locate(path, code, match.start())}: builds a step as text; use tw_step()"
        for match in re.finditer(picks, code):
            yield f"{locate(path, code, match.start())}: compares a step's name; use its kind's id"


RULES = [check_folder_order, check_folder_circles, check_file_circles, check_file_names,
         check_type_names, check_editor_top, check_positions, check_step_text]


def output_of(*command: str | Path) -> str:
    return subprocess.check_output(command, cwd=TOP, encoding="utf-8")


def read_calls(build: Path) -> Graph:
    """By the symbols of the object files."""
    sources = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source = (build / entry["file"]).resolve()
        if build not in source.parents and entry["output"].startswith(PRODUCT):
            sources[str(build / entry["output"])] = str(source.relative_to(TOP))
    definers, needs = {}, []
    for line in output_of("nm", "--extern-only", "--print-file-name", *sources).splitlines():
        made, _, rest = line.rpartition(":")
        kind, symbol = rest.split()[-2:]
        if kind == "U":
            needs.append((sources[made], symbol))
        else:
            definers[symbol] = sources[made]
    calls: Graph = defaultdict(set)
    for source, symbol in needs:
        if symbol in definers:
            calls[source].add(definers[symbol])
    return calls


def read_enumerators() -> list[str]:
    flags = output_of("pkg-config", "--cflags", "glib-2.0").split()
    code = output_of("cc", "-E", "-P", "-DGETTEXT_PACKAGE", "-I.", *flags,
                     "-include", "core/ir/stmt.h", "-xc", "/dev/null")
    bodies = {name: body for body, name in re.findall(r"typedef enum \{([^}]*)\} (\w+);", code)}
    return [name for enum in TABULATED_ENUMS for name in re.findall(r"TW_\w+", bodies[enum])]


def read_tree(build: Path) -> Tree:
    listed = output_of("git", "-c", f"safe.directory={TOP}", "ls-files", "-z", "--cached",
                       "--others", "--exclude-standard").split("\0")
    texts = {path: (TOP / path).read_text("utf-8") if path.endswith((".c", ".h", ".py")) else ""
             for path in listed if (TOP / path).is_file()}
    steps = json.loads(output_of(build / "app/tilewright", "list", "steps", "--json"))["steps"]
    return Tree(texts, read_calls(build), read_enumerators(), [step["name"] for step in steps])


def main(build: Path) -> int:
    tree = read_tree(build)
    complaints = [complaint for rule in RULES for complaint in rule(tree)]
    for complaint in complaints:
        print(complaint)
    return 1 if complaints else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve()))
