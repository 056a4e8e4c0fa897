#!/usr/bin/python3
"""Exported C stays within what compilers can parse, and within the stack that its header states."""
import re
import shlex
import unittest

from exporting import COMPILERS, EXAMPLES, PROGRAM, Case, write_stages

ISO_NESTING = 63


def nest(form, levels, innermost):
    for _ in range(levels):
        innermost = form.replace("@", innermost)
    return innermost


class Nesting(Case):
    def assert_compiles_right(self, text, target="generic"):
        self.export(text, target)
        self.run_command(f"clang -std=c11 -Wall -Wextra -Werror -fbracket-depth={ISO_NESTING} "
                         "-fsyntax-only k.c")
        self.run_command(f"{shlex.quote(PROGRAM)} check k.tw --target {target} --compiler clang "
                         "--cflags=-O0")

    def test_expressions(self):
        values = [nest("max(a[i], @)", 300, "x"),
                  f"select(x > 0, {nest('max(@, a[i])', 300, 'x')}, 0)",
                  nest("min(@, x + 1)", 300, "x") + " + a[i]",
                  f"select(i > 0, {nest('u[i - 1] - (@)', 300, 'u[i]')}, 0)",
                  nest("select(x > 0, @, a[i])", 300, "x"),
                  nest("x > 0 and (a[i] > 1 or @)", 150, "a[i] < 3")]
        for lanes in 0, 4:
            self.assert_compiles_right(write_stages("a: f32[n], u: i32[n], x: f32", values, lanes))

    def test_deepest_expression(self):
        value = f"select(i > 0, {nest('max(@, a[i - 1])', 990, 'a[i]')}, 0)"
        self.export(write_stages("a: f32[n]", [value]), "c99")
        for compiler in *COMPILERS, "tcc":
            self.run_command(f"{compiler} -c k.c")


class Stack(Case):
    def assert_bound_holds(self):
        stated = 1024 * int(re.search(r"at most (\d+) KiB of stack", self.read("k.h"))[1])
        most = 0
        for compiler in "gcc -fopenmp", "clang":
            for level in "-O0", "-O2":
                self.run_command(f"{compiler} {level} -fstack-usage -c k.c")
                frames = [int(line.split("\t")[1]) for line in self.read("k.su").splitlines()]
                self.assertLessEqual(sum(frames), stated, f"{compiler} {level}")
                most = max(most, sum(frames))
        return most, stated

    def test_examples(self):
        for name, target in ("softmax", "avx512"), ("blur", "generic"), ("conv", "avx2"):
            self.export((EXAMPLES / f"{name}.tw").read_text(), target)
            self.assert_bound_holds()

    def test_unrolled(self):
        self.export("kernel k(A: f32[256]) -> B {\nB[i < 256] = erf(A[i]) + tanh(A[i])\n}\n"
                    "schedule k {\nvectorize B.i\n}\n", "avx2")
        most, stated = self.assert_bound_holds()
        self.assertLess(stated, 8 * most)


if __name__ == "__main__":
    unittest.main()
