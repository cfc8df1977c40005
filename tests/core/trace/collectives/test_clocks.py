"""Hosts' clocks, estimated from collectives and used by what reads a trace."""

import random

import pytest
from support import capture_builder as cb
from support.cluster import BASE_NS, FIRST_STEP, NCCL, Cluster
from support.kineto_files import kernel, pick, summary, write_trace

US, MS = 1000, 1_000_000


def true_offsets(job, rank):
    return [job.offset(rank, time) * US for time in (FIRST_STEP, job.end)]


@pytest.mark.parametrize("recorded", [("Process Group Name", "Seq"), ("Process Group Name",)])
def test_offset_and_drift_are_found(tracebay, tmp_path, recorded):
    job = Cluster(steps=60, recorded=recorded)
    for process in summary(tracebay, job.write(tmp_path / "job"))["processes"]:
        offset, error, drift = pick(process, "clock_offset_ns", "clock_error_ns", "clock_drift_ppm")
        middle = sum(true_offsets(job, process["rank"])) / 2
        assert abs(offset - middle) <= min(error, 15 * US)
        assert error < MS
        assert drift == pytest.approx(job.clocks[process["rank"] // 4][1] * 1e6, abs=2)


def largest_miss(job, trace):
    ranks = {p["pid"]: p["rank"] for p in trace.json["tracebay"]["processes"]}
    true = {(rank, e["name"]): e["ts"] for rank, own in enumerate(job.events) for e in own}
    return max(
        abs(trace.unix_ns(e) - BASE_NS - true[ranks[e["pid"]], e["name"]] * US)
        for e in trace.slices("user_annotation")
        if e["name"].startswith("ProfilerStep")
    )


def test_an_export_follows_the_drift_says_so_and_can_be_told_not_to(tracebay, tmp_path):
    job = Cluster(steps=100)
    folder = job.write(tmp_path / "job")
    aligned, own = tracebay.export(folder), tracebay.export(folder, "--own-clocks")
    assert largest_miss(job, aligned) < 20 * US < 10 * MS < largest_miss(job, own)
    assert "clock_offset_ns" not in own.json["tracebay"]["processes"][5]
    for command in ["export", "-o", "x.pftrace"], ["export", "--per-rank", "-o", "x"], ["summary"]:
        told, untold = (tracebay.run(*command, folder, *more) for more in ([], ["--own-clocks"]))
        assert (told.stdout + told.stderr).count("the clocks of 4 hosts are aligned") == 1
        assert "aligned" not in untold.stdout + untold.stderr

    # What was aligned once is not moved again, and keeps its figures.
    assert largest_miss(job, tracebay.export(aligned.path)) == largest_miss(job, aligned)
    direct, again = (summary(tracebay, source)["processes"] for source in (folder, aligned.path))
    assert [p["clock_offset_ns"] for p in again] == [p["clock_offset_ns"] for p in direct]


@pytest.mark.concurrent
def test_a_summary_keeps_every_duration(tracebay, tmp_path):
    folder = Cluster().write(tmp_path / "job")
    aligned, own = summary(tracebay, folder), summary(tracebay, folder, "--own-clocks")
    assert aligned["duration_ns"] < own["duration_ns"] - 10 * MS
    for key in "totals", "activities", "devices", "collectives", "steps", "ranges":
        assert aligned[key] == own[key]
    assert own["processes"][5]["clock_offset_ns"] is None


def write_chain(folder, offsets, groups, count=40, hosts=None, period=1000):
    """`offsets` gives a rank's at a time. Each group has `count` all-reduces of 100 us or more."""
    rng = random.Random(1)
    events = [[] for _ in offsets]
    for number, members in enumerate(groups):
        for index in range(count):
            end = 10_000_000 + period * index + 200 * number + rng.uniform(0, 50)
            for rank in members:
                length = rng.uniform(100, 150)
                args = {"Process Group Name": str(number), "Seq": index}
                start = end - length + offsets[rank](end)
                events[rank].append(kernel(NCCL, round(start, 3), round(length, 3), **args))
    for rank, own in enumerate(events):
        write_trace(folder / f"{rank}.json", own, rank, host_name=(hosts or "abcdef")[rank])
    return folder


def steady(*offsets):
    return [lambda time, offset=offset: offset for offset in offsets]


def test_errors_add_up_along_a_chain_and_a_host_outside_it_is_left(tracebay, tmp_path):
    groups = [(0, 3), (3, 2), (2, 1), (4, 5)]
    folder = write_chain(tmp_path / "job", steady(0, 7000, -2000, 500, 9, 9000), groups)
    processes = summary(tracebay, folder)["processes"]
    offsets = [p["clock_offset_ns"] for p in processes]
    assert offsets[:4] == pytest.approx([0, 7 * MS, -2 * MS, 500 * US], abs=10)
    assert offsets[4:] == [None, None]
    assert 0 == processes[0]["clock_error_ns"] < processes[3]["clock_error_ns"]
    assert (
        processes[3]["clock_error_ns"]
        < processes[2]["clock_error_ns"]
        < processes[1]["clock_error_ns"]
    )
    assert "2 more share none with them" in tracebay.run("summary", folder).stdout


def test_a_drift_that_turns_is_followed(tracebay, tmp_path):
    offsets = [lambda time: 0, lambda time: 100e-6 * abs(time - 60e6)]
    folder = write_chain(tmp_path / "job", offsets, [(0, 1)], count=1000, period=100_000)
    trace = tracebay.export(folder)
    ends = sorted(e["ts"] + e["dur"] for e in trace.slices("kernel"))
    error = trace.json["tracebay"]["processes"][1]["clock_error_ns"]
    assert max(b - a for a, b in zip(ends[::2], ends[1::2], strict=True)) * US < error < 400 * US


def test_a_clock_that_jumps_is_reported(tracebay, tmp_path):
    offsets = [lambda time: 0, lambda time: 5000 * (time > 10_020_000)]
    result = summary(tracebay, write_chain(tmp_path / "job", offsets, [(0, 1)]))
    assert "(rank 1): no steady clock explains" in result["notices"][0]


@pytest.mark.parametrize(("offset", "moved"), [(40, 0), (4000, 4 * MS)])
def test_ranks_that_name_no_host_move_only_if_they_must(tracebay, tmp_path, offset, moved):
    folder = write_chain(tmp_path / "job", steady(0, offset), [(0, 1)], hosts=["", ""])
    assert summary(tracebay, folder)["processes"][1]["clock_offset_ns"] == pytest.approx(
        moved, abs=2
    )


def test_ranks_of_one_host_have_one_clock(tracebay, tmp_path):
    folder = write_chain(tmp_path / "job", steady(0, 40), [(0, 1)], hosts="aa")
    for process in summary(tracebay, folder)["processes"]:
        assert pick(process, "clock_offset_ns", "clock_error_ns") == (0, 0)


@pytest.mark.concurrent
@pytest.mark.parametrize("offset", [30 * MS, -4 * cb.SECOND])
def test_a_part_of_captures_is_the_same_moments_on_each_host(tracebay, tmp_path, offset):
    for rank in range(2):
        process = {"rank": rank, "host": f"node{rank}", "start": cb.START + rank * offset}
        capture = cb.CaptureBuilder(duration=20 * cb.SECOND, **process)
        rng = random.Random(1)
        for index in range(2000):
            start = index * 10 * MS + rng.randrange(MS, 5 * MS)
            if index % 2 == 0:
                capture.new_chunk(time=index * 10 * MS)
            capture.kernel(NCCL, start + rank * 50 * US, start + 200 * US)
        capture.write(tmp_path / "job", name=f"rank{rank}")
    result = summary(tracebay, "job", "--from", 10, "--to", 10.1)
    assert result["processes"][1]["clock_offset_ns"] == offset
    assert pick(result["collectives"][0], "count", "matched", "wait_ns") == (10, 10, 500 * US)
    for flags, offsets in ([], [0, offset]), (["--own-clocks"], [None, None]):
        processes = tracebay.export_with("snapshot", "job", *flags).json["tracebay"]["processes"]
        assert [process.get("clock_offset_ns") for process in processes] == offsets
