"""Which targets `prove` takes for the waits and setups, and what it says of them."""

from program import main, run, run_json, write

KERNEL = '''
kernel doubled(X: i32[n]) -> Y {
  Y[i < n] = X[i] * 2
}

intrinsic fetch(s: i32[k]) -> d {
  d[i < k] = s[i]
  impl queued {
    body """start(s, d, k);"""
    wait dma """finish(pending);"""
  }
  impl stateful {
    setup length(k) """set_length(k);"""
    body """copy(s, d);"""
  }
  impl plain {
    body """copy_all(s, d, k);"""
  }
}
'''
STEPS = """{
  split Y.i 64 -> io ii
  cache_read X at Y.io -> Xs
  tensorize Xs.d0 with fetch
}
"""


def list_proofs(*arguments):
    return [(entry["schedule"], entry["when"], entry.get("waits_and_setups"))
            for entry in run_json("prove", "k.tw", "--all-sizes", *arguments)["kernels"]]


def test_every_target_with_waits_or_setups_is_proved():
    write("k.tw", f"{KERNEL}schedule doubled {STEPS}")
    assert run("prove", "k.tw") == (
        "doubled: Proved for all sizes. That covers the waits and setups on queued, stateful.\n")
    assert list_proofs("--target", "stateful") == [("default", None, ["stateful"])]
    assert run("prove", "k.tw", "--target", "plain") == "doubled: Proved for all sizes.\n"
    assert list_proofs("--schedule", "none") == [("none", None, None)]


def test_each_version_is_proved_for_its_own_targets():
    write("k.tw", f"{KERNEL}schedule doubled as ahead for queued {STEPS}"
                  f"schedule doubled as long for stateful when n > 100 {STEPS}")
    assert list_proofs() == [("none", None, None), ("ahead", None, ["queued"]),
                             ("long", "n > 100", ["stateful"])]


def test_a_schedule_that_cannot_run_on_a_target_is_not_proved():
    write("k.tw", f"{KERNEL}schedule doubled {STEPS}")
    arguments = "prove", "k.tw", "--step", "parallel Y.io"
    run(*arguments, "--target", "plain")
    proof, = run_json(*arguments, status=1)["kernels"]
    assert proof["outcome"] == "not_proved" and "queued" in proof["reason"], proof


main(globals())
