"""Each figure of `tracebay summary`, on traces small enough to work out by eye."""

import random

import pytest
from support.kineto_files import (
    csv_rows,
    host,
    kernel,
    launch,
    pick,
    span,
    step,
    summary,
    summary_of,
    work,
    write_trace,
)
from support.product import COMMAND

WORK = "compute", "communication", "copy", "memset"


def in_us(time, *parts):
    return tuple(time[f"{part}_ns"] / 1000 for part in parts)


def copy(name, ts, dur, **args):
    return work("gpu_memcpy", name, ts, dur, **args)


def test_the_csv_has_a_row_for_each_category_and_name(tracebay, tmp_path):
    events = [
        kernel("a", 0, 1),
        kernel("a", 5, 2.001),
        kernel("b", 9, 4),
        host("cpu_op", "a", 0, 1),
    ]
    result = tracebay.run("summary", write_trace(tmp_path / "t.json", events), "--format", "CSV")
    assert result.stdout.splitlines() == [
        "category,name,count,total_ns,mean_ns,min_ns,max_ns",
        "kernel,b,1,4000,4000,4000,4000",
        "kernel,a,2,3001,1501,1000,2001",
        "cpu_op,a,1,1000,1000,1000,1000",
    ]


def test_the_csv_is_safe_in_a_spreadsheet(tracebay, tmp_path):
    formulas = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1", '=HYPERLINK("a",1)']
    texts = ['k<"a", b>', "two\nlines", "a;=1", "a-b"]
    events = [host("=cat", name, 0, 1) for name in formulas + texts]
    rows = csv_rows(tracebay, write_trace(tmp_path / "t.json", events))
    assert {row["name"] for row in rows} == {f"'{name}" for name in formulas} | set(texts)
    assert {row["category"] for row in rows} == {"'=cat"}


def test_a_name_cannot_drive_the_terminal(tracebay, tmp_path):
    path = write_trace(tmp_path / "t.json", [kernel("a\x1b[2J\x9b\n\0b", 0, 1)])
    assert "a\\x1b[2J\\x9b\\x0a\\x00b\n" in tracebay.run("summary", path).stdout


def test_device_time_counts_overlapping_work_once(tracebay):
    events = [
        *(kernel("a", 0, 10), kernel("b", 5, 10, stream=8), kernel("ncclKernel_x", 12, 8)),
        *(copy("Memcpy HtoD", 18, 6), work("gpu_memset", "Memset", 30, 2)),
        *(work("gpu_user_annotation", "range", 0, 90), work("cuda_sync", "Stream Sync", 0, 90)),
        kernel("elsewhere", 50, 1, device=1),
    ]
    first, second = summary_of(tracebay, events)["devices"]
    assert in_us(first, "span", *WORK, "overlap", "idle") == (32, 15, 8, 6, 2, 5, 6)
    assert in_us(first["exposed"], *WORK) == (15, 5, 4, 2)
    assert in_us(second, "span", "compute", "idle") == (1, 1, 0)


@pytest.mark.parametrize("seed", range(5))
def test_device_time_equals_a_count_of_each_microsecond(tracebay, seed):
    dice = random.Random(seed)
    kinds = [("kernel", "k"), ("kernel", "nccl"), ("gpu_memcpy", "c"), ("gpu_memset", "m")]
    covered = [set() for _ in kinds]
    events = []
    for _ in range(300):
        kind, start, length = dice.randrange(4), dice.randrange(5000), dice.randrange(1, 60)
        events.append(work(*kinds[kind], start, length))
        covered[kind].update(range(start, start + length))
    (device,) = summary_of(tracebay, events)["devices"]
    busy = set().union(*covered)
    assert in_us(device, *WORK) == tuple(len(times) for times in covered)
    assert in_us(device["exposed"], *WORK) == tuple(
        len(times.difference(*covered[:kind])) for kind, times in enumerate(covered)
    )
    assert in_us(device, "idle") == (max(busy) + 1 - min(busy) - len(busy),)


def test_copies_by_direction_and_between_devices(tracebay, tmp_path):
    events = [
        copy("Memcpy HtoD (Pinned -> Device)", 0, 3, bytes=6000),
        copy("Memcpy H2D (HOST -> DEVICE)", 5, 1, bytes=6000),
        copy("Memcpy (HtoD)", 7, 5),
        copy("Memcpy DtoH", 20, 0, bytes=200),
        copy("Memcpy D2D", 30, 4, bytes=8000, fromDevice=0, toDevice=1),
        copy("Memcpy DtoD", 40, 1, bytes=500, device=1),
    ]
    path = write_trace(tmp_path / "t.json", events)
    result = summary(tracebay, path)
    assert [pick(row, "direction", "count", "bytes", "gb_per_s") for row in result["copies"]] == [
        ("HtoD", 3, 12_000, 3),
        ("PtoP", 1, 8000, 2),
        ("DtoD", 1, 500, 0.5),
        ("DtoH", 1, 200, None),
    ]
    matrix = [pick(row, "from", "to", "bytes") for row in result["device_copies"]]
    assert matrix == [(0, 1, 8000), (1, 1, 500)]
    assert "0  8.00 kB at 2.00 GB/s" in tracebay.run("summary", path).stdout


def test_a_peer_that_did_no_work_keeps_its_number_among_ranks(tracebay, tmp_path):
    for rank in range(2):
        events = [copy("Memcpy PtoP", 0, 1, fromDevice=0, toDevice=1)]
        write_trace(tmp_path / f"job/{rank}.json", events, rank=rank)
    matrices = summary(tracebay, "job")["device_copies"]
    assert [pick(row, "process", "from", "to") for row in matrices] == [(0, 0, 1), (1, 0, 1)]


def test_launch_delay(tracebay):
    events = [kernel("early", 5, 1, correlation=500), launch(9, 500), kernel("alone", 3, 1)]
    for number in range(1, 101):
        events += [kernel("k", 1001 * number, 1, correlation=number), launch(1000 * number, number)]
    delay = summary_of(tracebay, events)["launch_delay"]
    assert in_us(delay, "min", "median", "mean", "p99", "max") == (1, 50, 50.5, 99, 100)
    assert pick(delay, "count", "early") == (100, 1)


def test_work_belongs_to_the_step_that_launched_it(tracebay):
    events = [
        *(step(1, 0, 10), launch(2, 1), kernel("long", 5, 25, correlation=1)),
        *(step(2, 10, 10), launch(12, 2, tid=101), kernel("late", 32, 8, correlation=2)),
        *(step(3, 50, 10), copy("no launch is known", 52, 3), kernel("between steps", 45, 1)),
    ]
    steps = [each["processes"][0] for each in summary_of(tracebay, events)["steps"]]
    assert [in_us(time, "host", "span", "compute", "copy", "idle") for time in steps] == [
        (10, 30, 25, 0, 5),
        (10, 10, 8, 0, 2),
        (10, 10, 0, 3, 7),
    ]


def test_a_range_has_the_work_of_the_ranges_inside_it(tracebay):
    events = [span("layer", 10, 30), span("layer", 20, 10), span("model", 0, 100)]
    events.append(span("other thread", 0, 100, tid=101))
    for number, (launched, length) in enumerate([(5, 1), (15, 2), (25, 4), (40, 8), (150, 16)], 1):
        events += [launch(launched, number), kernel("k", 200 * number, length, correlation=number)]
    ranges = summary_of(tracebay, events)["ranges"]
    assert [
        (*pick(row, "name", "count", "device_count"), *in_us(row, "host", "device", "self_device"))
        for row in ranges
    ] == [("model", 1, 4, 100, 15, 9), ("layer", 2, 2, 30, 6, 6), ("other thread", 1, 0, 100, 0, 0)]


def test_ranks_stand_side_by_side_and_the_slowest_is_named(tracebay, tmp_path):
    # All ranks use the same pid, device and correlation ids, as they do in containers.
    for rank, (first, second) in {10: (20, 70), 2: (50, 30), 0: (10, 10)}.items():
        events = [step(1, 0, first), launch(1, 1), kernel("k", 2, rank + 1, correlation=1)]
        write_trace(tmp_path / f"job/{rank}.json", [*events, step(2, 100, second)], rank=rank)
    result = summary(tracebay, "job")
    assert [
        pick(process, "label", "compute_ns", "mean_step_ns", "slowest_in_steps")
        for process in result["processes"]
    ] == [("rank 0", 1000, 10_000, 0), ("rank 2", 3000, 40_000, 1), ("rank 10", 11_000, 45_000, 1)]
    assert [pick(each, "step", "slowest") for each in result["steps"]] == [(1, 1), (2, 2)]
    text = tracebay.run("summary", "job").stdout
    assert "1  rank 2   50.0 us" in text
    assert "2  rank 10  70.0 us" in text
    kernels = tracebay.export("job").slices("kernel")
    assert len({k["pid"] for k in kernels}) == len({k["args"]["correlation"] for k in kernels}) == 3


def test_an_empty_trace_has_a_summary(tracebay, tmp_path):
    path = write_trace(tmp_path / "t.json", [])
    assert tracebay.run("summary", path).stdout.startswith("0 records")
    assert summary(tracebay, path)["devices"] == csv_rows(tracebay, path) == []


def test_names_beyond_the_budget_are_added_up_and_said_so(tracebay):
    calls = [host("cuda_runtime", f"{number:04000}", number, 1) for number in range(1200)]
    result = summary_of(tracebay, [*calls, kernel("k", 0, 1)])
    rows = {row["name"]: row["count"] for row in result["activities"]}
    assert rows.pop("k") == 1
    assert sum(rows.values()) == 1200 > len(rows)
    assert "(other names)" in rows
    assert "too many different names" in result["notices"][0]


def test_a_failed_write_is_an_error(tracebay, tmp_path):
    path = write_trace(tmp_path / "t.json", [kernel("k", 0, 1)])
    result = tracebay.execute("sh", "-c", '"$0" summary "$1" >/dev/full', COMMAND, path, check=1)
    assert "cannot write the summary: No space left on device" in result.stderr
