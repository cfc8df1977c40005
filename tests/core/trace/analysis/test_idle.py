"""Why a device was idle, on traces small enough to work out by eye."""

import random
from collections import Counter

import pytest
from support import real_traces
from support.kineto_files import (
    host,
    kernel,
    launch,
    operator,
    pick,
    span,
    step,
    summary,
    summary_of,
    write_trace,
)

LOADER = "enumerate(DataLoader)#_MultiProcessingDataLoaderIter.__next__"
TRACER = "Tracebay: waiting for the writer"


def causes(result, device=0):
    rows = [row for row in result["idle"] if row["device"] == device]
    return {row["cause"]: row["total_ns"] / 1000 for row in rows}


def step_causes(part):
    return {key[:-3]: time / 1000 for key, time in part["idle"].items() if time}


def gap(*events, **place):
    """From 10 to 110, ended by a launch at 100."""
    ends = [kernel("first", 0, 10), launch(100, 1, **place), kernel("next", 110, 5, correlation=1)]
    return [*ends, *events]


def test_each_part_of_a_gap_has_one_cause(tracebay):
    events = gap(
        span(LOADER, 5, 25),
        host("python_gc", "Python GC", 25, 15, tid=101),
        host("overhead", TRACER, 38, 10),
        host("cuda_runtime", "cudaMalloc", 46, 8),
        host("cuda_runtime", "cudaMalloc", 60, 30, tid=101),
        span(LOADER, 60, 30, tid=101),
    )
    expected = {"input": 20, "gc": 10, "tracer": 8, "call": 6, "host": 46, "launch": 10}
    assert causes(summary_of(tracebay, events)) == expected


def test_work_that_was_queued_or_has_no_launch(tracebay):
    events = [
        launch(1, 1),
        kernel("a", 0, 10),
        kernel("b", 13, 2, correlation=1),
        kernel("c", 20, 1),
    ]
    assert causes(summary_of(tracebay, events)) == {"launch": 3, "unknown": 5}


def test_work_that_is_stamped_before_its_launch(tracebay):
    events = [kernel("a", 0, 10), launch(30, 1), kernel("b", 20, 2, correlation=1)]
    assert causes(summary_of(tracebay, events)) == {"host": 10}


@pytest.mark.parametrize(
    ("name", "cause"), [("autograd::engine::evaluate_function: X", "input"), ("mm", "host")]
)
def test_only_autograds_thread_waits_for_anothers_loader(tracebay, name, cause):
    main = [launch(-5, 2), kernel("own", 0, 1, correlation=2), span("## data_load ##", 10, 90)]
    events = gap(*main, operator(name, 99, 5, tid=101), tid=101)
    assert causes(summary_of(tracebay, events)) == {cause: 90, "launch": 10}


def test_a_step_has_the_gaps_at_its_edges(tracebay):
    events = [step(1, 0, 100), span("load batch", 0, 20), launch(25, 1)]
    events += [kernel("k", 30, 40, correlation=1), host("cuda_runtime", "cudaFree", 60, 25)]
    (part,) = summary_of(tracebay, events)["steps"][0]["processes"]
    assert step_causes(part) == {"input": 20, "host": 5 + 15, "launch": 5, "call": 15}


@pytest.mark.parametrize("seed", range(8))
def test_causes_equal_a_count_of_each_microsecond(tracebay, seed):
    dice, events, during, works = random.Random(seed), [], {}, {0: [], 1: [], 2: []}
    kinds = {
        "input": ("user_annotation", LOADER),
        "gc": ("python_gc", "gc"),
        "tracer": ("overhead", TRACER),
        "call": ("cuda_runtime", "cudaMalloc"),
    }

    def note(cause, thread, start, length):
        for each in (1, 2) if cause == "gc" else (thread,):
            during.setdefault((cause, each), set()).update(range(start, start + length))

    for _ in range(120):
        cause, thread = dice.choice(list(kinds)), dice.randint(1, 2)
        start, length = dice.randrange(5000), dice.randrange(1, 90)
        events.append(host(*kinds[cause], start, length, tid=thread))
        note(cause, thread, start, length)
    for number, start in enumerate(dice.sample(range(5000), 150), 1):
        device, thread, length = dice.randrange(3), dice.choice([1, 2, None]), dice.randrange(1, 60)
        launched = start - dice.randrange(80)
        events.append(kernel("k", start, length, device=device, correlation=number))
        works[device].append((start, start + length, launched, thread))
        if thread:
            events.append(launch(launched, number, tid=thread))
            note("call", thread, launched, 1)
    events += [step(number, 500 * number, 480) for number in range(10)]

    result = summary_of(tracebay, events)
    for device, pieces in works.items():
        expected, busy_until = Counter(), min(pieces)[0]
        for start, end, launched, thread in sorted(pieces):
            for time in range(busy_until, start):
                before = next((c for c in kinds if time in during.get((c, thread), ())), "host")
                expected["unknown" if not thread else "launch" if time >= launched else before] += 1
            busy_until = max(busy_until, end)
        assert causes(result, device) == expected
    assert_causes_add_up(result)


def assert_causes_add_up(result):
    for device in result["devices"]:
        own = [
            r
            for r in result["idle"]
            if pick(r, "process", "label") == pick(device, "process", "label")
        ]
        assert sum(row["total_ns"] for row in own) == device["idle_ns"]
    for part in (part for each in result["steps"] for part in each["processes"]):
        assert sum(part["idle"].values()) == part["idle_ns"]


@pytest.mark.parametrize("trace", real_traces.ALL, ids=lambda trace: trace.path)
def test_the_causes_of_a_real_trace_add_up(tracebay, traces, trace):
    result = summary(tracebay, traces / trace.path)
    assert result["idle"]
    assert_causes_add_up(result)


def test_a_long_gap_says_what_the_host_was_doing(tracebay, tmp_path):
    events = gap(
        step(4, 0, 200),
        span("epoch", 0, 150),
        span("metrics", 20, 70),
        span("brief", 21, 5),
        operator("aten::nonzero", 30, 55),
        operator("aten::empty", 31, 53),
        host("cuda_runtime", "cudaMalloc", 32, 50),
        host("python_function", "train.py(7): main", 0, 200),
        host("python_function", "lib/metrics.py(12): count", 22, 66),
        host("python_function", "torch/_tensor.py(3): nonzero", 29, 58),
    )
    path = write_trace(tmp_path / "t.json", events)
    assert summary(tracebay, path)["gaps"] == [
        {
            **{"process": 0, "device": 0, "since_ns": 10_000, "total_ns": 100_000},
            **{"cause": "call", "step": 4, "warm_up": False, "range": "metrics"},
            **{"operator": "aten::nonzero", "call": "cudaMalloc"},
            "line": "lib/metrics.py(12): count",
        }
    ]
    assert "metrics > aten::nonzero > cudaMalloc" in tracebay.run("summary", path).stdout


def test_a_gap_without_a_frame_has_the_line_of_the_launch_that_ends_it(tracebay):
    stack = {"Call stack": "/x/site-packages/torch/a.py(1): f;job.py(9): step"}
    (found,) = summary_of(tracebay, gap(**stack))["gaps"]
    assert pick(found, "range", "line") == (None, "job.py(9): step")
