"""A capture, its JSON export and that file's own export give one summary."""

import random
from collections import Counter, defaultdict

import pytest
from support import capture_builder as cb
from support import pftrace
from support.capture_builder import CaptureBuilder
from support.kineto_files import pick, summary
from support.trace_checks import span

MS = 1_000_000


def json_arrows(trace):
    """The Unix times of both ends. An end belongs to the latest start of its id and name."""
    arrows, starts_of = [], defaultdict(list)
    for start in trace.select(ph="s"):
        starts_of[start["id"], start["name"]].append(trace.unix_ns(start))
    for end in trace.select(ph="f"):
        starts, time = starts_of[end["id"], end["name"]], trace.unix_ns(end)
        arrows.append((max([start for start in starts if start <= time] or starts[:1]), time))
    assert len(arrows) == len(trace.select(ph="s"))
    return sorted(arrows)


def one_summary(tracebay, *captures):
    for index, capture in enumerate(captures):
        capture.write(tracebay.folder / "c", name=f"file{index}")
    first = tracebay.export("c")
    second = tracebay.export(first.path)
    expected = summary(tracebay, "c")
    for trace in (first, second):
        found = summary(tracebay, trace.path)
        assert [key for key in expected if found[key] != expected[key]] == []
    for source in ("c", first.path):
        tracebay.run("export", source, "-o", "t.pftrace")
        assert pftrace.arrows(tracebay.folder / "t.pftrace") == json_arrows(first)
    assert json_arrows(second) == json_arrows(first)
    return expected


def device_times(result, key="ranges"):
    return {row["name"]: pick(row, "device_ns", "self_device_ns") for row in result[key]}


def test_a_correlation_that_is_used_twice(tracebay):
    capture = CaptureBuilder()
    for name, time, length in [("one", 0, 10), ("two", 1000, 30)]:
        capture.annotation(name, time, time + 100)
        capture.launch(time + 10, time + 20, 1)
        capture.kernel("k", time + 200, time + 200 + length, 1)
    assert device_times(one_summary(tracebay, capture)) == {"one": (10, 10), "two": (30, 30)}


def test_a_call_that_starts_just_before_its_range(tracebay):
    capture = CaptureBuilder()
    capture.annotation("r", 100, 200)
    capture.launch(95, 125, 1)
    capture.kernel("k", 300, 340, 1)
    assert device_times(one_summary(tracebay, capture)) == {"r": (40, 40)}


@pytest.mark.parametrize("with_operator", [False, True])
def test_work_that_only_a_link_ties_to_its_range(tracebay, with_operator):
    capture = CaptureBuilder()
    capture.link(1, cb.RANGE_SCOPE, capture.annotation("r", 100, 200))
    if with_operator:
        capture.link(1, cb.OPERATOR_SCOPE, 77)
    capture.kernel("k", 300, 340, 1)
    assert device_times(one_summary(tracebay, capture)) == {"r": (40, 40)}


def test_a_collective_whose_name_does_not_tell(tracebay):
    capture = CaptureBuilder()
    capture.kernel("gemm", 0, 100)
    capture.record(capture.schema("kernel", cb.COMMUNICATION), "exchange", 100, 140)
    (device,) = one_summary(tracebay, capture)["devices"]
    assert pick(device, "compute_ns", "communication_ns") == (100, 40)


def test_a_plugins_ranges_and_operators_own_their_work(tracebay):
    capture = CaptureBuilder()
    capture.annotation("outer", 0, 1000)
    capture.record(capture.schema("acme_marker", cb.RANGE, place=0), "marked", 100, 200)
    capture.record(capture.schema("cpu_op", cb.OTHER, place=0), "mm", 110, 190)
    for correlation, time in enumerate([150, 500], 1):
        capture.launch(time, time + 10, correlation)
        capture.kernel("k", time + 2000, time + 2000 + 10 * correlation, correlation)
    result = one_summary(tracebay, capture)
    assert device_times(result) == {"outer": (30, 20), "marked": (10, 10)}
    assert device_times(result, "operators") == {"mm": (10, 10)}


def test_a_range_on_an_extra_lane_stays_its_threads(tracebay):
    capture = CaptureBuilder()
    capture.launch(90, 105, 1)
    capture.annotation("r", 100, 200)
    capture.scope(9, 100, 200)
    capture.launch(150, 160, 2)
    capture.kernel("k", 300, 340, 2)
    assert device_times(one_summary(tracebay, capture)) == {"r": (40, 40)}


def test_autograds_thread_works_in_the_range_around_backward(tracebay):
    capture = CaptureBuilder()
    capture.note("thread", source=0, tid=9, name="pt_autograd_0")
    capture.annotation("backward", 100, 900)
    for correlation, thread in enumerate([9, 10], 1):
        capture.launch(200, 210, correlation, thread)
        capture.kernel("k", 1000 * correlation, 1000 * correlation + 40, correlation)
    assert device_times(one_summary(tracebay, capture)) == {"backward": (40, 40)}


def test_the_sessions_of_one_process_are_one_rank_and_the_pause_is_not_idle(tracebay):
    sessions = [CaptureBuilder(rank=3, start=cb.START + n * 10 * cb.SECOND) for n in range(3)]
    for number, capture in enumerate(sessions):
        capture.annotation(f"ProfilerStep#{number}", 0, 1000)
        capture.kernel("k", 100, 200)
        capture.kernel("k", 250, 300)
    result = one_summary(tracebay, *sessions)
    assert [pick(row, "label", "steps") for row in result["processes"]] == [("rank 3", 3)]
    assert [pick(row, "span_ns", "idle_ns") for row in result["devices"]] == [(600, 150)]


def random_rank(rng, **process):
    capture = CaptureBuilder(("a", "b"), **process)
    length, actions, ranges = 10 * MS, [], []

    def interval(longest):
        start = rng.randrange(0, length, 500)
        return start, start + rng.choice([0, 500, rng.randrange(0, longest, 500)])

    capture.note("thread", source=0, tid=3, name="pt_autograd_0")
    for thread in (1, 2, 3):
        capture.new_chunk(thread)
        for number in range(4 * (thread == 1)):
            capture.annotation(f"ProfilerStep#{number}", number * 2 * MS, (number + 1) * 2 * MS)
        for _ in range(20):
            ranges.append(capture.annotation(f"r{rng.randrange(4)}", *interval(2 * MS)))
            capture.scope(rng.randrange(1, 40), *interval(MS // 4))
    for source in rng.choice([[1], [1, 2]]):
        marks = [
            capture.schema(c, k, source=source, place=0)
            for c, k in [("marker", cb.RANGE), ("cpu_op", cb.OTHER)]
        ]
        calls = [
            capture.schema("acme_runtime", cb.RUNTIME, source=source, place=0, flow=cb.FLOW_START),
            capture.schema(
                "acme_runtime", rng.choice([cb.RUNTIME, cb.SYNC]), source=source, place=0
            ),
        ]
        kinds = [
            ("kernel", cb.KERNEL),
            ("kernel", cb.COMMUNICATION),
            ("gpu_memcpy", cb.COPY),
            ("own", cb.FILL),
            ("own", cb.SYNC),
        ]
        work = [capture.schema(*kind, source=source, flow=cb.FLOW_END) for kind in kinds]
        for _ in range(40):
            mark = (rng.choice(marks), f"m{rng.randrange(3)}", *interval(MS), rng.randint(1, 3))
            actions.append((capture.record, *mark))
        for _ in range(150):
            correlation, (start, end), thread = (
                rng.randrange(100),
                interval(20_000),
                rng.randint(1, 3),
            )
            if rng.random() < 0.9:
                actions.append(
                    (
                        capture.record,
                        calls[0],
                        "launch",
                        start + 1,
                        end + 1 + rng.randrange(99),
                        thread,
                        correlation,
                    )
                )
                actions.append(
                    (capture.record, calls[1], "more", start + 2, end + 2, thread, correlation)
                )
            if rng.random() < 0.15:
                scope = rng.choice([cb.RANGE_SCOPE, cb.OPERATOR_SCOPE])
                actions.append((capture.link, correlation, scope, rng.choice(ranges), source))
            for _ in range(rng.choice([0, 1, 1, 3])):
                begin, track = (
                    start + rng.randrange(3, 300_000),
                    capture.track(rng.randrange(2), rng.randrange(2), source),
                )
                name = rng.choice(["gemm", "ncclKernel", "__amd_rocclr_copyBuffer"])
                actions.append(
                    (
                        capture.record,
                        rng.choice(work),
                        name,
                        begin,
                        begin + rng.randrange(90_000),
                        track,
                        correlation,
                    )
                )
    rng.shuffle(actions)
    for act, *arguments in actions:
        if rng.random() < 0.05:
            capture.new_chunk()
        act(*arguments)
    return capture


@pytest.mark.parametrize("seed", range(24))
def test_seeded_jobs(tracebay, seed):
    rng = random.Random(seed)
    ranks = [random_rank(rng, rank=rank, pid=rng.choice([50, 51])) for rank in range(1 + seed % 3)]
    if seed % 4 == 0:
        ranks.append(
            random_rank(rng, rank=0, pid=ranks[0].process["pid"], start=cb.START + 5 * cb.SECOND)
        )
    result = one_summary(tracebay, *ranks)
    assert all(row["device_ns"] > 0 for row in [result["ranges"][0], result["operators"][0]])
    assert len(result["processes"]) == 1 + seed % 3


@pytest.mark.parametrize("seed", range(4))
def test_a_part_holds_what_the_whole_has_there(tracebay, seed):
    """Only some chunks are linked for it, while the device runs far behind."""
    rng, capture = random.Random(seed), CaptureBuilder()
    for number in range(1, 400):
        time = number * MS
        if number % 5 == 0:
            capture.new_chunk()
        capture.launch(time + 10, time + 20, number)
        capture.kernel("k", time + 30 * MS, time + 30 * MS + 500, number)
        capture.annotation("inner", time, time + 100)
        if number % 40 == 0:
            capture.annotation("outer", time - 39 * MS, time + 200)
    path = capture.write(tracebay.folder / "c")
    start = rng.randrange(40, 350)
    part = tracebay.export(path, "--from", start / 1000, "--to", (start + 2) / 1000)
    whole = tracebay.export(path)

    def slices(trace):
        found = [(e["cat"], *span(trace, e), str(e["args"])) for e in trace.select(ph="X")]
        return Counter(e for e in found if e[2] > start * MS and e[1] < (start + 2) * MS)

    assert slices(part) == slices(whole)
    assert slices(part).total() == len(part.select(ph="X")) > 8
