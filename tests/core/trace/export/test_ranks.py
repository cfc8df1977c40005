"""Jobs of many processes: merged on one time axis, or a file for each rank."""

import json
import os
import shutil
import socket
import sys

import pytest
from support import capture_builder as cb
from support import puppet, training_job
from support.peers import missing
from support.product import COMMAND, Trace, built


def per_rank(tracebay, *arguments, output="out"):
    result = tracebay.run("export", *arguments, "--per-rank", "-o", output)
    return {line: Trace(tracebay.folder / line) for line in result.stdout.splitlines()}


def ranks_of(trace):
    return [(p["rank"], p["world_size"], p["host"]) for p in trace.json["tracebay"]["processes"]]


def starts(trace, name):
    return [trace.unix_ns(event) for event in trace.select(ph="X", name=name)]


def test_merged_and_per_rank_files_share_one_time_axis(tracebay, tmp_path):
    folder = training_job.write_ranks(tmp_path / "in")
    first, second = per_rank(tracebay, folder).values()
    assert [ranks_of(first), ranks_of(second)] == [[(0, 2, "node0")], [(1, 2, "node1")]]
    assert starts(second, "gemmSync") == [time + 2_000_000 for time in starts(first, "gemmSync")]
    merged = tracebay.export(folder)
    assert starts(merged, "gemmSync") == sorted(
        starts(first, "gemmSync") + starts(second, "gemmSync")
    )
    assert len({event["pid"] for event in merged.select(ph="X")}) == 6


def test_ranks_on_either_side_of_a_base_time_get_the_same_one(tracebay, tmp_path):
    boundary = 228 * 7_889_238 * cb.SECOND
    for rank, start in enumerate((boundary - 1000, boundary + 1000)):
        training_job.build(rank=rank, pid=10 + rank, start=start).write(tmp_path / "in")
    assert len({t.json["baseTimeNanoseconds"] for t in per_rank(tracebay, "in").values()}) == 1


def test_a_part_means_the_same_moments_on_each_rank(tracebay, tmp_path):
    folder = training_job.write_ranks(tmp_path / "in")
    files = per_rank(tracebay, folder, "--from", "0.004", "--to", "0.005").values()
    assert [len(trace.select(name="gemmSync")) for trace in files] == [0, 1]


def test_a_rank_without_the_steps_is_left_out_and_named(tracebay, tmp_path):
    folder = training_job.write_ranks(tmp_path / "in")
    idle = cb.CaptureBuilder(pid=9, rank=2)
    idle.kernel("k", 1000, 2000)
    idle.write(folder)
    result = tracebay.run("export", folder, "--per-rank", "--steps", "1", "-o", "x.pftrace")
    assert result.stdout.split() == ["x.rank0.pftrace", "x.rank1.pftrace"]
    assert "rank2 is left out: it has none of these steps" in result.stderr
    result = tracebay.run("export", folder, "--per-rank", "--steps", "8", "-o", "y", check=False)
    assert result.returncode != 0
    assert not (tmp_path / "y").exists()


def test_the_processes_of_a_rank_share_its_file_and_its_warnings(tracebay, tmp_path):
    folder = training_job.write_ranks(tmp_path / "in")
    child = cb.CaptureBuilder(pid=9, rank=1, world_size=2)
    child.kernel("in a child", 1000, 2000)
    child.note("loss", reason="no room", count=3)
    child.write(folder)
    files = per_rank(tracebay, folder, output="x.json.gz")
    found = {name: len(trace.select(name="in a child")) for name, trace in files.items()}
    assert found == {"x.rank0.json.gz": 0, "x.rank1.json.gz": 1}
    assert "rank1: acme" in tracebay.run("export", folder, "--per-rank", "-o", "again").stderr


def test_nothing_recorded_or_nowhere_to_write(tracebay, tmp_path):
    (tmp_path / "in").mkdir()
    assert "no rank" in tracebay.run("export", "in", "--per-rank", "-o", "out", check=1).stderr
    training_job.write_ranks(tmp_path / "in")
    (tmp_path / "taken").write_text("mine")
    result = tracebay.run("export", "in", "--per-rank", "-o", "taken", check=1)
    assert "cannot make the folder taken" in result.stderr
    assert (tmp_path / "taken").read_text() == "mine"


LAUNCHERS = {
    "torchrun": lambda rank: {"RANK": rank, "WORLD_SIZE": 2, "LOCAL_RANK": 0},
    "mpich": lambda rank: {"PMI_RANK": rank, "PMI_SIZE": 2},
    "slurm": lambda rank: {"SLURM_PROCID": rank, "SLURM_NTASKS": 2, "SLURMD_NODENAME": f"n{rank}"},
    "torchrun under slurm": lambda rank: {
        **{"SLURM_PROCID": 0, "SLURM_NTASKS": 1, "SLURMD_NODENAME": f"n{rank}"},
        **{"RANK": rank, "WORLD_SIZE": 2, "LOCAL_RANK": rank},
    },
}


@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_ranks_come_from_the_launchers_variables(tracebay, launcher):
    for rank in (1, 0):
        env = {**puppet.puppet_environment(), **LAUNCHERS[launcher](rank)}
        program = puppet.program(f"p.kernel('of rank {rank}')")
        tracebay.run("record", "-o", "job", "--backends", "puppet", "--", *program, env=env)
    files = per_rank(tracebay, "job")
    assert list(files) == ["out/rank0.json", "out/rank1.json"]
    for rank, trace in enumerate(files.values()):
        host = f"n{rank}" if "slurm" in launcher else socket.gethostname()
        assert ranks_of(trace) == [(rank, 2, host)]
        assert trace.json["distributedInfo"] == {"rank": rank, "world_size": 2}
        assert [kernel["name"] for kernel in trace.slices("kernel")] == [f"of rank {rank}"]


def test_each_rank_can_export_as_it_ends(tracebay, tmp_path):
    for rank in (0, 1):
        env = {**puppet.puppet_environment(), **LAUNCHERS["torchrun"](rank)}
        program = puppet.program(f"p.kernel('of rank {rank}')")
        tracebay.run("record", "-o", "x.json", "--backends", "puppet", "--", *program, env=env)
    for rank in (0, 1):
        kernels = Trace(tmp_path / f"x.rank{rank}.json").slices("kernel")
        assert [kernel["name"] for kernel in kernels] == [f"of rank {rank}"]


# Rank r runs r + 1 rounds of three kernels in each of two steps.
MPI_PROGRAM = """
import ctypes, sys
mpi = ctypes.CDLL("libmpi.so.40", ctypes.RTLD_GLOBAL)
work, api, rank = ctypes.CDLL(sys.argv[1]), ctypes.CDLL(None), ctypes.c_int()
world = ctypes.byref(ctypes.c_char.in_dll(mpi, "ompi_mpi_comm_world"))
assert mpi.MPI_Init(None, None) == 0
mpi.MPI_Comm_rank(world, ctypes.byref(rank))
assert work.opencl_workload(0) == 0
for step in range(2):
    mpi.MPI_Barrier(world)
    span = ctypes.c_uint64()
    api.tracebay_range_open(b"ProfilerStep#%d" % step, None, ctypes.c_size_t(0), ctypes.byref(span))
    assert work.opencl_workload(rank.value + 1) == 0
    api.tracebay_range_close(span)
mpi.MPI_Finalize()
"""
RANKS = 3


def mpirun():
    """Starts ranks on this machine only, which talk through shared memory and loopback."""
    program = shutil.which("mpirun.openmpi") or missing("Open MPI is not installed")
    local = ["--mca", "btl", "self,vader", "--mca", "pml", "ob1", "--mca", "plm", "isolated"]
    local += ["--mca", "oob_tcp_if_include", "lo", "--mca", "mpi_yield_when_idle", "1"]
    root = ["--allow-run-as-root"] if os.geteuid() == 0 else []
    return [program, *root, *local, "--oversubscribe", "--bind-to", "none", "-n", RANKS]


@pytest.mark.slow
@pytest.mark.unsanitized
@pytest.mark.parametrize("outermost", ["record", "mpirun"])
def test_open_mpi_ranks_running_opencl(tracebay, outermost):
    record = [COMMAND, "record", "-o", "job", "--"]
    launch = [*record, *mpirun()] if outermost == "record" else [*mpirun(), *record]
    workload = built("tests/plugins/opencl/libopencl_workload.so")
    tracebay.execute(*launch, sys.executable, "-c", MPI_PROGRAM, workload)

    files = per_rank(tracebay, "job")
    assert list(files) == [f"out/rank{rank}.json" for rank in range(RANKS)]
    for rank, trace in enumerate(files.values()):
        assert ranks_of(trace) == [(rank, RANKS, socket.gethostname())]
        assert len(trace.slices("kernel")) == 2 * 3 * (rank + 1)

    # No rank leaves the barrier before the last has ended the step before it.
    merged = tracebay.export("job")
    first, second = (merged.slices("user_annotation", name=f"ProfilerStep#{n}") for n in (0, 1))
    assert len(first) == len(second) == RANKS
    assert max(step["ts"] + step["dur"] for step in first) <= min(step["ts"] for step in second)
    assert len({kernel["args"]["correlation"] for kernel in merged.slices("kernel")}) == 36

    summary = json.loads(tracebay.run("summary", "job", "--format", "json").stdout)
    assert [process["rank"] for process in summary["processes"]] == list(range(RANKS))
    assert summary["totals"]["kernels"]["count"] == 36
    slowest = [summary["processes"][step["slowest"]]["rank"] for step in summary["steps"]]
    lengths = [[t.slices("user_annotation")[n]["dur"] for t in files.values()] for n in (0, 1)]
    assert slowest == [each.index(max(each)) for each in lengths]
