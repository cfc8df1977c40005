"""The rank that the others wait for."""

import json
import re
from pathlib import Path

import pytest
from support.cluster import FIRST_STEP, NCCL, Cluster
from support.kineto_files import kernel, launch, pick, step, summary, write_trace

US, MS = 1000, 1_000_000


def stragglers(result):
    return [process["rank"] for process in result["processes"] if process["straggler"]]


def finding(result):
    found = [row for row in result["findings"] if row["kind"] == "straggler"]
    assert len(found) == bool(stragglers(result))
    return found[0] if found else None


@pytest.mark.unsanitized
@pytest.mark.parametrize("slow", [{}, {613: 1.1}])
def test_a_thousand_ranks(tracebay, tmp_path, slow):
    job = Cluster(hosts=128, ranks_in_host=8, steps=12, jitter=0.02, slow_devices=slow)
    result = summary(tracebay, job.write(tmp_path / "job"))
    assert len(result["processes"]) == 1024
    assert stragglers(result) == list(slow)
    assert bool(finding(result)) == bool(slow)
    for process in result["processes"]:
        for time in FIRST_STEP, job.end:
            true = job.offset(process["rank"], time) * US
            assert abs(process["clock_offset_ns"] - true) <= process["clock_error_ns"] < 10 * MS


@pytest.mark.unsanitized
def test_processes_that_are_swept_apart_give_the_same_figures(tracebay, tmp_path):
    """The ranks of a merged export are read together, and those of many files a few at a time."""
    job = Cluster(hosts=8, steps=500, max_offset=0, slow_loaders={30: 9000})
    folder = job.write(tmp_path / "job")
    tracebay.run("export", folder, "--own-clocks", "-o", "merged.json")
    apart, together = (summary(tracebay, path, "--own-clocks") for path in (folder, "merged.json"))
    assert apart["totals"]["records"] > 2 * 60_000
    assert apart == together
    assert stragglers(apart) == [30]
    charts = []
    for path in folder, "merged.json":
        tracebay.run("report", path, "--own-clocks", "-o", "page.html")
        data = (tmp_path / "page.html").read_text().partition('type="application/json">')[2]
        charts.append(json.loads(data.partition("<")[0])["report"]["utilisation"]["shares"])
    for ours, exact in zip(*charts, strict=True):
        assert ours == pytest.approx(exact, abs=6)


def test_the_slow_device_is_named_and_not_those_that_it_makes_late(tracebay, tmp_path):
    folder = Cluster(slow_devices={6: 1.1}, jitter=0.002).write(tmp_path / "job")
    result = summary(tracebay, folder)
    assert stragglers(result) == [6]
    found = finding(result)
    assert found["process"] == 6
    assert found["at_stake_ns"] == pytest.approx(20 * 10 * MS, rel=0.03)
    assert found["caveat"] is None
    assert re.fullmatch(
        r"They waited (9\.\d\d|10\.\d) ms a step for it; it was late in 20 of 20 steps. "
        r"Its kernels and copies ran for 110 ms a step, against 100 ms on rank \d+; "
        r"most of the difference is in gemm.",
        found["evidence"],
    )
    assert {row["slowest"] for row in result["steps"]} == {6}
    assert result["processes"][6]["slowest_in_steps"] == 20
    assert re.search(r"\nRanks\n.*\n  rank 6 .*straggler\n", tracebay.run("summary", folder).stdout)


def test_a_slow_host_thread_is_named_with_its_innermost_range(tracebay, tmp_path):
    folder = Cluster(slow_loaders={2: 20_000}).write(tmp_path / "job")
    found = finding(summary(tracebay, folder))
    assert found["process"] == 2
    assert "It was in decode images for 21.0 ms a step, against 1.00 ms on" in found["evidence"]


def test_the_ranks_of_a_slow_host_do_not_hide_each_other(tracebay, tmp_path):
    job = Cluster(slow_devices=dict.fromkeys(range(8, 12), 1.1))
    result = summary(tracebay, job.write(tmp_path / "job"))
    assert stragglers(result) == [8, 9, 10, 11]
    assert finding(result)["evidence"].endswith("3 other ranks are late too, all on node2.")


@pytest.mark.parametrize(("hosts", "steps"), [(1, 2), (1, 5), (1, 40), (8, 2), (8, 5)])
def test_a_balanced_job_has_none_however_noisy_and_short(tracebay, tmp_path, hosts, steps):
    for seed in range(6):
        job = Cluster(hosts, 2, steps, seed, jitter=0.08)
        assert stragglers(summary(tracebay, job.write(tmp_path / str(seed)))) == []


def test_a_job_without_steps_or_communicators_gets_one_with_its_caveats(tracebay, tmp_path):
    job = Cluster(steps=60, slow_devices={3: 1.1}, recorded=(), groups_hosts=False)
    folder = job.write(tmp_path / "job", lambda _, event: "ProfilerStep" not in event["name"])
    (folder / "15.json").unlink()
    result = summary(tracebay, folder)
    assert stragglers(result) == [3]
    assert finding(result)["at_stake_ns"] == pytest.approx(57 * 10 * MS, rel=0.15)
    assert "Only 15 of 16 ranks" in finding(result)["caveat"]
    assert "names no communicator" in finding(result)["caveat"]


def test_a_wait_that_hides_behind_compute_costs_nothing(tracebay, tmp_path):
    for rank, lateness in enumerate([0, 3000]):
        events = []
        for number in range(10):
            at = 10_000 * number
            events += [step(number, at, 10_000), launch(at, number + 1)]
            events += [kernel("gemm", at + 10, 9000, correlation=number + 1)]
            events += [kernel(NCCL, at + 1000 + lateness, 4000 - lateness, stream=9)]
        write_trace(tmp_path / f"job/{rank}.json", events, rank, host_name="node")
    result = summary(tracebay, "job")
    assert [pick(p, "wait_ns", "straggler") for p in result["processes"]] == [
        (30 * MS, False),
        (0, False),
    ]


@pytest.mark.slow
@pytest.mark.parametrize("slow", [-1, 1])
def test_real_ranks_on_gloo(tracebay, peer, slow):
    """Each rank claims a host of its own, so the true offsets are known to be none."""
    python, program = peer("torch-newest") / "bin/python", Path(__file__).with_name("ddp_job.py")
    torchrun = [python, "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    rank = f"SLURMD_NODENAME=node$RANK exec {python} -B {program} {slow}"
    recording = tracebay.record(
        *(*torchrun, "--nproc-per-node=3", "--no-python", "sh", "-c", rank),
        env={"GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": 1},
    )
    result = summary(tracebay, recording.capture)
    assert stragglers(result) == ([slow] if slow >= 0 else [])
    reduces = next(row for row in result["collectives"] if row["name"] == "all_reduce")
    assert pick(reduces, "count", "matched", "ranks", "size") == (20, 20, 3, 4 * (65 * 64 + 65))
    for process in result["processes"]:
        assert abs(process["clock_offset_ns"]) <= process["clock_error_ns"]
    if slow >= 0:
        assert "It was in enumerate(DataLoader)" in finding(result)["evidence"]
        assert "straggler" in recording.stderr
