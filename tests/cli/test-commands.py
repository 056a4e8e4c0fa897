"""Each command, its options and its messages."""

import json
import os
import resource
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from program import PROGRAM, call, main, refused, run, run_json, write

DENSE = """\
kernel dense(X: f32[M, K], W: f32[K, N], alpha: f32) -> Y {
  sample M = 8, N = 24, K = 5
  P[i < M, j < N] = sum(k < K, X[i, k] * W[k, j])
  Y[i < M, j < N] = max(alpha * P[i, j], 0)
}
schedule dense as rows {
  compute_at P Y.i
}
schedule dense {
  # Eight at a time.
  split Y.j 8 -> jo ji
  vectorize Y.ji
}
"""
TWO = """\
kernel twice(A: i32[n]) -> B {
  assume n % 2 == 0
  B[i < n] = A[i] * 2
}
kernel total(A: u8[m]) -> S, odd {
  S[] = sum(k < m, i64(A[k]))
  odd[i < m] = A[i] % 2 == 1
}
"""
STRICT = ["-std=c11", "-Wall", "-Wextra", "-Werror"]


def test_usage():
    assert "export" in run("--help") and "--all-sizes" in run("help", "prove")
    assert run("--version").startswith("tilewright ")
    refused(saying="Usage")
    refused("exprot", saying="Did you mean export?")
    refused("check", saying="FILE")
    refused("check", "missing.tw", saying="missing.tw")
    assert "split" in [step["name"] for step in run_json("list", "steps")["steps"]]
    for kind, name in ("intrinsics", "dot_f32"), ("passes", "specialize"), ("targets", "neon"):
        assert name in run("list", kind)


def test_bad_options():
    file = write("k.tw", DENSE)
    for options, saying in [
        (["--kernal", "dense"], "--kernel"), (["--kernel", "dens"], "dense"),
        (["--schedule", "row"], "rows"), (["--target", "avx3"], "avx2"),
        (["--size", "Q=1"], "no size `Q`"), (["--size", "M=-1"], "whole number"),
        (["--size", "M"], "NAME=VALUE"), (["--threads", "-1"], "--threads"),
        (["--opt-level", "9"], "0 to 3"), (["--plugin", "none.so"], "none.so"),
        (["--step", "unroll Y.q"], "--step:1:"), (["--disable-pass", "flatten"], "flatten"),
        (["--size", "M=99999999,N=99999"], "memory limit"), (["--time-limit", "nan"], "nan"),
    ]:
        refused("check", file, *options, saying=saying)


def test_a_message_has_the_place_the_line_and_a_caret():
    file = write("k.tw", DENSE.replace("W[k, j]", "V[k, j]"))
    first, line, caret = refused("show", file, saying="V").splitlines()[:3]
    assert first.startswith("k.tw:3:42: error: ") and line[caret.index("^")] == "V"
    error = run_json("show", file, status=2)["error"]
    assert (error["file"], error["line"], error["column"]) == ("k.tw", 3, 42)


def test_export_needs_no_compiler_and_repeats():
    file, env = write("k.tw", DENSE), os.environ | {"CC": "/nonexistent"}
    result = run_json("export", file, "-o", "é k.c", env=env)
    assert result["files"] == ["é k.c", "é k.h"] and result["kernels"][0]["symbol"] == "dense"
    first = Path("é k.c").read_bytes()
    run("export", file, "-o", "é k.c", env=env | {"LC_ALL": "C"})
    assert Path("é k.c").read_bytes() == first
    refused("export", file, saying="-o")
    refused("export", file, "-o", "k.tw", saying=".c")
    refused("export", file, "-o", "nowhere/k.c", saying="cannot write")


def test_a_failed_export_leaves_the_old_files():
    file, old = write("k.tw", DENSE), write("k.c", "old")
    os.mkdir("k.h")
    refused("export", file, "-o", old, "--force", saying="k.h")
    os.rmdir("k.h")
    refused("export", file, "-o", old, "--force", saying="cannot write",
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200)))
    assert Path(old).read_text() == "old" and sorted(os.listdir()) == ["k.c", "k.tw"]


def test_the_exported_main_tests_and_times():
    run("export", write("k.tw", DENSE + TWO), "-o", "k.c", "--main", "--size", "M=3")
    call("cc", *STRICT, "k.c", "k_main.c", "-lm")
    printed = call("./a.out").stdout
    assert printed.count(": ok") == 6 and "dense(M = 3," in printed and "GFLOP/s" in printed
    run("export", write("k.tw", DENSE + TWO.replace("* 2", "* 3")), "-o", "other.c")
    call("clang", *STRICT, "other.c", "k_main.c", "-lm")
    assert "FAILED" in call("./a.out", status=1).stdout


def test_show_as_text():
    file = write("k.tw", DENSE)
    assert "jo" in run("show", file) and "jo" not in run("show", file, "--schedule", "none")
    assert "read(X, " in run("show", file, "--view", "explicit")
    assert run("show", file, "--view", "steps", "--schedule", "rows", "--step", "unroll Y.q",
               status=2) == ""
    assert (run("show", file, "--view", "steps", "--schedule", "rows")
            == "schedule dense {\n  compute_at P Y.i\n}\n")
    assert "P <- X, W" in run("show", file, "--view", "graph")
    assert "int dense(" in run("show", file, "--view", "c")
    assert "dense:" in run("show", file, "--view", "assembly")
    stages = [run("show", file, *options) for options in
              ([], ["--after", "separate_tiles"], ["--after", "vectorize"], ["--view", "lowered"])]
    assert len(set(stages)) == 4
    refused("show", file, "--after", "vectorise", saying="vectorize")
    refused("show", file, "--view", "steps", "--after", "vectorize", saying="--after")
    refused("show", file, "--view", "steps", "--format", "svg", saying="cannot be drawn")


def test_show_memory():
    file = write("k.tw", "kernel k(A: f32[N, N]) -> B {\n  sample N = 64\n"
                         "  B[i < N, j < N] = A[j, i]\n}\n")
    memory = ["show", file, "--view", "memory"]
    assert "A[0:64, 63:64] · a column" in run(*memory, "--loop", "B.i", "--at", "100")
    kernel = run_json(*memory)["kernels"][0]
    assert kernel["loop"] == "B.i" and kernel["tensors"][0]["lines"] == 64
    assert abs(sum(kernel["shares"].values()) - 1) < 1e-6
    assert "@keyframes" in run(*memory, "--format", "svg", "--frames", "2")
    run(*memory, "-o", "still.png")
    assert Path("still.png").read_bytes().startswith(b"\x89PNG")
    refused(*memory, "--format", "svg", "--frames", "1", "-o", file, saying="--force")
    refused(*memory, "--loop", "B.ii", saying="B.i")
    refused(*memory, "--at", "half", saying="0 to 100")
    refused("show", file, "--loop", "B.i", saying="memory")


def test_show_as_json():
    file = write("k.tw", DENSE)
    for view in "loops", "explicit", "lowered":
        assert run_json("show", file, "--view", view)["functions"][0]["name"] == "dense"
    stages = run_json("show", file, "--view", "graph", "--schedule", "rows")["kernels"][0]["stages"]
    assert stages[0]["compute_at"] == "Y.i" and stages[1]["loops"] == ["i", "j"]
    passes = run_json("show", file, "--view", "passes", "--opt-level", "0",
                      "--require-pass", "unroll")["passes"]
    states = {each["name"]: each["state"] for each in passes}
    assert (states["vectorize"], states["unroll"]) == ("above_level", "ran")
    hint = run_json("show", file, "--view", "hints", "--size", "M=512,N=512,K=512")
    run("show", file, *(f"--step={step}" for step in hint["kernels"][0]["hints"][0]["steps"]))


def test_show_as_pictures():
    file = write("k.tw", DENSE)
    for view in "loops", "explicit", "lowered", "graph":
        assert ElementTree.fromstring(run("show", file, "--view", view, "--format", "svg"))
    for name, magic in ("k.png", b"\x89PNG"), ("k.pdf", b"%PDF"), ("k.dot", b"digraph"):
        run("show", file, "-o", name)
        assert Path(name).read_bytes().startswith(magic)
    run("show", write("two.tw", TWO), "-o", "two.svg")
    assert Path("two-twice.svg").exists() and Path("two-total.svg").exists()


def test_several_kernels():
    file = write("two.tw", TWO)
    for command in "check", "prove":
        assert [k["kernel"] for k in run_json(command, file)["kernels"]] == ["twice", "total"]
    for command in "run", "bench", "tune":
        refused(command, file, saying=["--kernel", "twice, total"])
    refused("check", file, "--size", "n=3", saying="n % 2 == 0")
    refused("prove", write("empty.tw", ""), saying="no kernel")


def test_a_proof_beyond_its_budget_has_an_outcome_of_its_own():
    splits = "".join(f"split B.i {factor} -> o{depth} i tail=shift\n"
                     for depth, factor in enumerate([9973, 3001, 997, 331, 101, 37, 11, 3]))
    file = write("k.tw", "kernel k(A: f32[100003]) -> B {\n P[i < 100003] = A[i] * 2\n"
                 " B[i < 100000] = P[i] + P[i + 3]\n}\n"
                 f"schedule k {{\n{splits}compute_at P B.o6\nstore_at P B.o0\n}}")
    assert run_json("prove", file, status=1)["kernels"][0]["outcome"] == "not_proved"


def test_check_tries_the_sizes_that_hurt():
    result = run_json("check", write("k.tw", DENSE), "--size", "M=6")
    sizes = result["kernels"][0]["sizes"]
    assert result["passed"] and result["ran_on"] == "hardware"
    assert sizes[0] == {"M": 6, "K": 5, "N": 24}
    assert {0, 1, 7, 8, 9} <= {each["N"] for each in sizes}


def test_run_on_numpy_files():
    file = write("k.tw", DENSE)
    x, w = np.arange(-6, 6, dtype="f").reshape(3, 4), np.arange(44, dtype="f").reshape(4, 11)
    np.save("x.npy", x)
    np.save("w.npy", np.asfortranarray(w))
    inputs = ["--in", "X=x.npy", "--in", "W=w.npy"]
    result = run_json("run", file, *inputs, "--in", "alpha=0.5", "--out", "Y=y.npy")
    assert result["outputs"] == [{"name": "Y", "type": "f32", "shape": [3, 11], "file": "y.npy"}]
    assert np.array_equal(np.load("y.npy"), np.maximum(0.5 * x @ w, 0))
    run("run", file, *inputs, "--pass", "specialize alpha=2", "--out", "Y=y.npy")
    assert np.array_equal(np.load("y.npy"), np.maximum(2 * x @ w, 0))
    assert run_json("check", file, *inputs)["kernels"][0]["sizes"][0] == {"M": 3, "K": 4, "N": 11}

    refused("run", file, *inputs, saying="--in alpha=")
    refused("run", file, *inputs, "--in", "alpha=two", saying="f32")
    refused("run", file, *inputs, "--in", "alpha=1", "--out", "Z=z.npy", saying="no output `Z`")
    refused("run", file, "--in", "X=x.npy", "--in", "W=x.npy", "--in", "alpha=1", saying="[3, 4]")
    refused("run", file, *inputs, "--in", "alpha=1", "--pass", "specialize M=4", saying="[3, 4]")
    np.save("x.npy", x.astype("d"))
    refused("run", file, *inputs, "--in", "alpha=1", saying=["f64", "f32"])


def test_bench():
    result = run_json("bench", write("k.tw", DENSE), "--seconds", "0.1", "--size", "K=300",
                      "--profile")
    assert 0 < result["seconds"] <= result["median_seconds"]
    assert result["operations"] == 8 * 24 * (2 * 300 + 2)
    assert np.isclose(result["gflops"], result["operations"] / result["seconds"] / 1e9, 1e-4)
    assert result["profile"][0]["stage"] == "P"
    assert np.isclose(sum(each["share"] for each in result["profile"]), 1, 1e-4)


def test_a_sweep_saves_a_project_that_every_command_takes():
    result = run_json("tune", write("k.tw", DENSE), "--sweep", "Y.j=4,8,5000", "--seconds", "0.1",
                      "-o", "k.twproj")
    points = result["points"]
    assert [bool(point["refusal"]) for point in points] == [False, False, True]
    (best,) = [point for point in points if point["is_best"]]
    assert best["seconds"] == min(point["seconds"] for point in points[:2])
    assert f"split Y.j {best['values'][0]} " in run("show", "k.twproj", "--view", "steps")
    assert "Eight at a time" in Path("k.twproj").read_text()

    project = json.loads(Path("k.twproj").read_text())
    project |= {"sizes": {"M": 2}, "target": "c99", "compiler": "touch ran"}
    result = run_json("check", write("k.twproj", json.dumps(project)), "--schedule", "rows")
    assert result["target"] == "c99" and result["kernels"][0]["sizes"][0]["M"] == 2
    assert not Path("ran").exists()
    refused("tune", "k.tw", "--sweep", "Y.i", saying="Y.j")


def test_tune_keeps_the_users_steps():
    result = run_json("tune", write("k.tw", DENSE), "--seconds", "0.5", "--size", "K=64,N=64",
                      "--threads", "1", "-o", "tuned.tw")
    assert result["steps"][:2] == ["split Y.j 8 -> jo ji", "vectorize Y.ji"]
    assert result["measured"] >= 2
    assert run_json("show", "tuned.tw", "--view", "steps")["kernels"][0]["steps"] == result["steps"]
    refused("tune", "k.tw", "-o", "tuned.c", saying=".twproj")


def test_a_full_standard_output_is_an_error():
    call("sh", "-c", '"$0" show "$1" >/dev/full', PROGRAM, write("k.tw", DENSE), status=2)


main(globals())
