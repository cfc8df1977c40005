"""`summary` of a simulated job of many ranks. docs/performance.md explains it."""

import argparse
import json
import os
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from harness import (
    BUILD,
    COMMAND,
    Results,
    expect,
    figure,
    machine,
    print_table,
    progress,
    run_measured,
)

RANKS_IN_HOST = 8
RECORDS_IN_STEP = 486  # Of one rank in fleet.cpp, with the spans of its 34 ranges on the device.
UNIX_NS = 1_790_000_000_000_000_000


@dataclass(frozen=True)
class Sizes:
    hosts: int
    steps: int
    slow_rank: int
    rounds: int

    def records(self, steps: int) -> int:
        return self.hosts * RANKS_IN_HOST * steps * RECORDS_IN_STEP


FULL = Sizes(hosts=128, steps=44, slow_rank=613, rounds=3)
QUICK = Sizes(hosts=4, steps=12, slow_rank=13, rounds=1)

Clocks = dict[str, tuple[float, float]]


def simulate(folder: Path, hosts: int, steps: int, slow_rank: int) -> Clocks:
    """Gives each host's true offset at the start, and its drift."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    lines = run_measured([BUILD / "bench/ranks/fleet", folder, hosts, steps, slow_rank]).stdout
    return {host: (float(a), float(b)) for host, a, b in map(str.split, lines.splitlines())}


def check(path: Path, clocks: Clocks, records: int, stragglers: list[int]) -> None:
    summary = json.loads(path.read_text())
    expect("records", summary["totals"]["records"], records)
    expect("stragglers", [p["rank"] for p in summary["processes"] if p["straggler"]], stragglers)
    middle = summary["start_ns"] + summary["duration_ns"] / 2 - UNIX_NS
    for process in summary["processes"]:
        offset, drift = clocks[process["host"]]
        miss = abs(process["clock_offset_ns"] - offset - drift * middle)
        expect(f"{process['host']} is within its bound", miss <= process["clock_error_ns"], True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    sizes = QUICK if parser.parse_args().quick else FULL
    cores = sorted(os.sched_getaffinity(0))
    results, rows = Results(), []
    with tempfile.TemporaryDirectory() as name:
        job, checks = Path(name) / "job", []
        for steps, stragglers in (sizes.steps // 4, []), (sizes.steps, [sizes.slow_rank]):
            progress(f"{sizes.records(steps):,} records")
            clocks = simulate(job, sizes.hosts, steps, stragglers[0] if stragglers else -1)
            output = Path(name) / f"{steps}.json"
            checks.append((output, clocks, sizes.records(steps), stragglers))
            for used in [cores, cores[:1]] if stragglers and len(cores) > 1 else [cores]:
                key = f"{steps} {len(used)}"
                summary = ["taskset", "-c", ",".join(map(str, used)), COMMAND, "summary", job]
                for _ in range(sizes.rounds):
                    run = run_measured(["sh", "-c", '"$@" --format json >"$0"', output, *summary])
                    results.add(key, {"time": run.seconds, "memory": run.peak_bytes})
                rate = sizes.records(steps) / results[f"{key} time"].median / 1e6
                times, memory = results[f"{key} time"], results[f"{key} memory"]
                row = [f"{sizes.records(steps):,}", str(len(used)), times.show("s")]
                rows.append([*row, f"{figure(rate)} million", memory.show("MB")])
        # Only now, since Linux charges a program with the memory that its parent held.
        for arguments in checks:
            check(*arguments)
    print(f"`summary` of {sizes.hosts * RANKS_IN_HOST:,} ranks. {machine()}.\n")
    print_table(["Records", "Cores", "Time", "Records a second", "Peak memory"], rows)


if __name__ == "__main__":
    main()
