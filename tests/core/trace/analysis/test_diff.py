"""`tracebay diff`, on made-up runs."""

import json
import random

import pytest
from support.kineto_files import kernel, launch, operator, pick, span, step, write_trace

USUAL = {"aten::mm": 6000, "aten::relu": 4000}


def events_of(times=None, steps=12, jitter=0, seed=0, pause=lambda _number: 0, vendor="a", start=0):
    """Each step waits for input, and then runs each operator's kernel in turn."""
    dice, events, now = random.Random(seed), [], start
    for number in range(steps):
        began = now
        events.append(span("load batch", now, pause(number)))
        now += pause(number)
        model = now
        for name, time in (times or USUAL).items():
            length, correlation = round(time * dice.gauss(1, jitter)), len(events)
            events += [operator(f"outer::{name[6:]}", now, 20), launch(now, correlation)]
            events.append(operator(name if vendor == "a" else f"{vendor}::{name}", now, 10))
            events.append(kernel(f"{vendor}_{name[6:]}", now, length, correlation=correlation))
            now += length
        events += [span("model", model, now - model), step(number, began, now - began)]
    return events


@pytest.fixture
def run(tmp_path):
    def write(name, rank=None, device="A", **options):
        properties = {"deviceProperties": [{"id": 0, "name": device}]}
        return write_trace(tmp_path / f"{name}.json", events_of(**options), rank, **properties)

    return write


def diff(tracebay, *arguments, **options):
    return json.loads(tracebay.run("diff", *arguments, "--format", "json", **options).stdout)


def changes(rows):
    return [
        (row["name"], row["change_ns"] / 1000, row["verdict"])
        for row in rows
        if row["verdict"] != "same"
    ]


def test_runs_of_different_lengths_compare_step_by_step(tracebay, run):
    before = run("before", steps=30, pause=lambda number: 900_000 * (number == 0))
    after = run("after", steps=8, times={"aten::mm": 7000, "aten::gelu": 4500}, pause=lambda _: 300)
    result = diff(tracebay, before, after)
    assert (result["before"]["steps"], result["after"]["steps"], result["regression"]) == (
        29,
        8,
        None,
    )
    assert changes(result["step"])[0] == ("step time", 1800, "slower")
    assert changes(result["breakdown"]) == [("compute", 1500, "slower"), ("idle", 300, "slower")]
    assert changes(result["idle"]) == [("input", 300, "slower")]
    assert changes(result["operators"]) == [
        ("aten::gelu", 4500, "new"),
        ("aten::relu", -4000, "gone"),
        ("aten::mm", 1000, "slower"),
    ]
    assert [row["name"] for row in result["kernels"]] == ["a_gelu", "a_relu", "a_mm"]
    assert changes(result["ranges"]) == [("model", 1500, "slower")]
    assert changes(result["ranges_on_host"])[1] == ("load batch", 300, "slower")
    text = tracebay.run("diff", before, after, "--top", 1).stdout
    assert "step time: 10.0 ms to 11.8 ms, +18.0%: slower, beyond the noise of 200 us" in text
    assert "aten::gelu\n  and 2 more" in text


@pytest.mark.parametrize(("limit", "status"), [("3%", 3), (" 4.5 ", 3), ("6%", 0)])
def test_the_gate(tracebay, run, limit, status):
    runs = run("before"), run("after", times={**USUAL, "aten::relu": 4500})
    result = tracebay.run("diff", *runs, "--fail-above", limit, check=status)
    assert ("slower by more than" in result.stderr) == (status == 3)
    tracebay.run("diff", *reversed(runs), "--fail-above", limit)


def test_noise_is_no_change_and_hides_no_regression(tracebay, run):
    noisy = {"steps": 60, "jitter": 0.05}
    for seed in range(20):
        before, after = run("before", seed=seed, **noisy), run("after", seed=seed + 100, **noisy)
        assert changes(diff(tracebay, before, after, "--fail-above", 0)["operators"]) == []
    slower = run("slower", times={**USUAL, "aten::relu": 4500}, **noisy)
    result = diff(tracebay, before, slower, "--fail-above", "3%", check=3)
    assert [row[0] for row in changes(result["operators"])] == ["aten::relu"]
    few = {"steps": 4, "jitter": 0.1}
    result = diff(
        tracebay,
        run("a", **few),
        run("b", seed=5, times={**USUAL, "aten::relu": 4500}, **few),
        "--fail-above",
        0,
    )
    assert result["step"][0]["noise_ns"] > abs(result["step"][0]["change_ns"]) > 200_000


def test_one_hiccup_neither_fails_the_gate_nor_hides_a_regression(tracebay, run):
    hiccup = {"steps": 30, "pause": lambda number: 500_000 * (number == 9)}
    before = run("before", steps=30)
    usual, with_slow = diff(tracebay, before, run("after", **hiccup), "--fail-above", "1%")["step"]
    assert (usual["change_ns"], with_slow["change_ns"]) == (0, round(500e6 / 30))
    slower = run("slower", times={**USUAL, "aten::relu": 4500}, **hiccup)
    tracebay.run("diff", before, slower, "--fail-above", "3%", check=3)


def test_recurring_stalls_fail_the_gate(tracebay, run):
    after = run("after", steps=200, pause=lambda number: 50_000 * (number % 10 == 9))
    result = tracebay.run("diff", run("before"), after, "--fail-above", "5%", check=3)
    assert "slow steps included: 10.0 ms to 15.0 ms" in result.stderr


def test_ranks_are_averaged(tracebay, run):
    for rank, time in enumerate([6000, 8000]):
        run(f"job/{rank}", rank, times={**USUAL, "aten::mm": time})
    result = diff(tracebay, run("one"), "job")
    assert changes(result["operators"]) == [("aten::mm", 1000, "slower")]
    assert result["after"]["steps"] == 12


def test_vendors_compare_by_the_operators_that_the_program_called(tracebay, run):
    other = run("other", device="B", vendor="b", times={**USUAL, "aten::mm": 9000})
    result = diff(tracebay, run("one"), other)
    assert changes(result["operators"]) == [("outer::mm", 3000, "slower")]
    assert pick(result["after"], "devices") == (["B"],)


def test_runs_without_steps_compare_their_totals(tracebay, tmp_path, run):
    for name, time in ("a", 10), ("b", 15):
        write_trace(tmp_path / f"{name}.json", [kernel("k", 0, time), kernel("k", 20, time)])
    result = diff(tracebay, "a.json", "b.json")
    assert changes(result["step"]) == [("total time", 5, "slower")]
    assert changes(result["kernels"]) == [("k", 10, "slower")]
    assert "noise is not known" in result["notices"][0]
    assert (
        "stepped.json has steps and a.json has none"
        in tracebay.run("diff", "a.json", run("stepped"), check=1).stderr
    )


def test_operators_that_only_one_run_recorded_are_not_all_new(tracebay, tmp_path, run):
    light = write_trace(tmp_path / "light.json", [e for e in events_of() if e["cat"] != "cpu_op"])
    result = diff(tracebay, light, run("normal"))
    assert result["operators"] == []
    assert result["notices"] == ["only normal.json has operators, so those are not compared"]


def test_bad_input_is_named(tracebay, tmp_path, run):
    good, empty = run("good"), write_trace(tmp_path / "empty.json", [])
    assert (
        "empty.json has neither steps nor device work"
        in tracebay.run("diff", good, empty, check=1).stderr
    )
    assert "absent" in tracebay.run("diff", good, "absent", check=1).stderr
    assert "must end in .html" in tracebay.run("diff", good, good, "-o", good, check=2).stderr
    for limit in "-1", "nan", "5%%", "five", "%":
        assert (
            "takes a percentage"
            in tracebay.run("diff", good, good, f"--fail-above={limit}", check=2).stderr
        )


def test_summary_points_to_diff_only_for_two_runs(tracebay, tmp_path, run):
    def points(*inputs):
        return "tracebay diff" in tracebay.run("summary", *inputs).stderr

    def later(name, rank=None):
        events = [{**e, "pid": e["pid"] and 200} for e in events_of(start=10**7)]
        return write_trace(tmp_path / name, events, rank)

    assert points(run("a"), later("b.json"))
    assert points(run("one/0", 0).parent, later("two/0.json", 0).parent)
    assert not points(run("a", 0), later("b.json", 1))
    assert not points(run("a"), run("its next cycle", start=10**7))
