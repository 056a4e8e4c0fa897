"""Each rule of structure.py catches what it should, and lets its near misses pass."""

import unittest

from structure import RULES, Graph, Tree

ENUMERATORS = ["TW_OP_ADD", "TW_I8"]
STEPS = ["split", "inline", "pass"]


def including(*paths: str) -> str:
    return "".join(f'#include "{path}"\n' for path in paths)


class Rules(unittest.TestCase):
    def expect(self, words: str | None, texts: dict[str, str], calls: Graph | None = None) -> None:
        """Some complaint has the words; with None, there is no complaint."""
        tree = Tree(texts, calls or {}, ENUMERATORS, STEPS)
        complaints = "\n".join(complaint for rule in RULES for complaint in rule(tree))
        if words:
            self.assertIn(words, complaints, texts)
        else:
            self.assertEqual(complaints, "", texts)

    def expect_of_each(self, words: str | None, *codes: str) -> None:
        for code in codes:
            self.expect(words, {"core/ir/a.c": code})

    def test_folder_order(self) -> None:
        for early, late in [("core/ir", "core/proof"), ("core/document", "codegen/emit"),
                            ("canvas/gesture", "app/library"), ("app/library", "app/editor")]:
            first, second = f"{early}/a.h", f"{late}/b.h"
            self.expect(None, {first: "", second: including(first)})
            self.expect("does not come before", {first: including(second), second: ""})
            self.expect("does not come before", {first: "", second: ""}, {first: {second}})
        self.expect("does not come before",
                    {"app/editor/a.c": including("app/cli/b.h"), "app/cli/b.h": ""})
        self.expect("no place in the order", {"core/new/a.c": ""})

    def test_gtk(self) -> None:
        self.expect("GTK", {"canvas/scene/a.c": "#include <gtk/gtk.h>"})
        self.expect(None, {"app/editor/a.c": "#include <gtk/gtk.h>"})

    def test_subfolders(self) -> None:
        texts = {"app/editor/a.h": "", "app/editor/a.c": including("app/editor/part/b.h"),
                 "app/editor/part/b.h": ""}
        self.expect(None, texts)
        self.expect("folders use each other",
                    texts | {"app/editor/part/b.c": including("app/editor/a.h")})

    def test_files(self) -> None:
        a, b, c = (f"core/ir/{name}.c" for name in "abc")
        self.expect(None, {}, {a: {b, c}, b: {c}})
        self.expect(f"{a}, {b}, {c}: these files call", {}, {a: {b}, b: {c}, c: {a}})
        self.expect("files include",
                    {"core/ir/a.h": including("core/ir/b.h"), "core/ir/b.h": including("a.h")})

    def test_file_names(self) -> None:
        for path in ["core/ir/a_b.c", "docs/a_b/c.md", "tests/a_b.py"]:
            self.expect("hyphens", {path: ""})
        self.expect(None, {"tests/a_b.py": "", "tests/c-d.py": "import a_b", "po/pt_BR.po": ""})

    def test_type_names(self) -> None:
        definitions = ["typedef int T;", "typedef struct { union { int a; } b; } T;",
                       "struct T { int a; };", "struct _T { int a; };", "typedef TW_LIST(int) T;",
                       "typedef void (*T)(int a);", "typedef struct T { int a; } T;"]
        for code in definitions:
            self.expect("T has several", {"core/ir/a.h": "typedef char T;", "app/cli/b.c": code})
            self.expect(None, {"core/ir/a.h": "typedef struct T T;", "app/cli/b.c": code})

    def test_editor_top(self) -> None:
        self.expect(None, {f"app/editor/{number}.c": "" for number in range(12)})
        self.expect("13 C files", {f"app/editor/{number}.c": "" for number in range(13)})

    def test_positions(self) -> None:
        self.expect_of_each("order of an enum", "op >= TW_OP_ADD", "TW_I8 < type",
                            "names[op - TW_OP_ADD]", "TW_I8 + 4", "case TW_I8 ... LAST:")
        self.expect_of_each(None, "e->op == TW_OP_ADD", "1 << TW_I8", "/* type >= TW_I8 */",
                            "[TW_I8] = -1", "n < TW_I8_COUNT")

    def test_step_text(self) -> None:
        self.expect_of_each("builds a step", 'f("split %s 4", loop)', 'f("%s\\ninline %s")',
                            '"split C.i 4 -> a b"', 'g_strconcat("inline ", name, NULL)')
        self.expect_of_each("compares a step", 'g_str_equal(step->kind->name, wanted)',
                            'strcmp(kind, "split")')
        self.expect_of_each(None, '_("pass %s: ")', '"inline int long"', '"static inline %s"',
                            'g_str_equal(flag, "pass")', 'puts(step->kind->name)')
        self.expect(None, {"core/language/step-text.c": 'f("pass %s")'})


if __name__ == "__main__":
    unittest.main()
