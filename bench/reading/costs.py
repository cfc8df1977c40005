"""What reading a capture costs, each beside a like task. docs/performance.md explains it."""

import argparse
import json
import os
import shutil
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from harness import (
    BUILD,
    BUILT,
    COMMAND,
    Measured,
    Results,
    expect,
    figure,
    machine,
    print_table,
    progress,
    record_job,
    run_measured,
)

HOUR = 3600
RANGES_A_SECOND = 16  # In long_job.cpp.
PROFILES = 100


@dataclass(frozen=True)
class Sizes:
    launches: int
    hours: int
    rounds: int
    ring_mb: int


FULL = Sizes(launches=1_000_000, hours=7 * 24, rounds=7, ring_mb=256)
QUICK = Sizes(launches=10_000, hours=2, rounds=1, ring_mb=4)


def summary_of(trace: Path, records: int) -> Measured:
    run = run_measured([COMMAND, "summary", trace, "--format", "json"])
    expect(f"records in {trace.name}", json.loads(run.stdout)["totals"]["records"], records)
    return run


def long_job_row(sizes: Sizes, folder: Path) -> list[str]:
    progress("A long job")
    results, capture = Results(), folder / "long.tbcap"
    for name, hours in ("short", 1), ("long", sizes.hours):
        run_measured([BUILD / "bench/reading/long_job", hours * HOUR, capture])
        run = summary_of(capture, hours * HOUR * RANGES_A_SECOND)
        results.add(name, {"memory": run.peak_bytes, "time": run.seconds})
        capture.unlink()
    return [
        f"`summary` of a job of {sizes.hours} hours",
        f"{results['long memory'].show('MB')}, in {results['long time'].show('s')}",
        f"Of one hour: {results['short memory'].show('MB')}",
        f"{figure(results.ratio('long memory', 'short memory'))} times the memory",
    ]


def closing_row(sizes: Sizes, folder: Path) -> list[str]:
    progress("The end of a recording")
    results, capture, records = Results(), folder / "capture", 3 * sizes.launches
    for _ in range(sizes.rounds):
        returned = record_job(capture, "launches", sizes.launches)["returned"]
        results.add("time", {"closing": time.monotonic() - returned})
        # Each range also gets a span on the device.
        results.add("time", {"summary": summary_of(capture, records + sizes.launches).seconds})
        shutil.rmtree(capture)
    return [
        f"`record --quiet`, once a program of {records:,} records has returned",
        results["time closing"].show("s"),
        "`summary`: " + results["time summary"].show("s"),
        f"{100 * results.ratio('time closing', 'time summary'):.1f}% of the time",
    ]


def profiles_row(sizes: Sizes, folder: Path) -> list[str]:
    progress("Profiles under one recording")
    results, capture, trace = Results(), folder / "capture", folder / "profile.json"
    launches = sizes.launches // PROFILES
    for _ in range(sizes.rounds):
        results.add("profile", record_job(capture, "profiles", launches, PROFILES, trace))
        events = json.loads(trace.read_text())["traceEvents"]
        expect(
            "kernels in the last profile", sum(e.get("cat") == "kernel" for e in events), launches
        )
        trace.unlink()
        shutil.rmtree(capture)
    return [
        f"Stop and export of the {PROFILES}th profile of {launches:,} launches under one `record`",
        results[f"profile {PROFILES}"].show("ms"),
        "The first: " + results["profile 1"].show("ms"),
        f"{figure(results.ratio(f'profile {PROFILES}', 'profile 1'))} times as long",
    ]


def perfetto_row(sizes: Sizes, folder: Path, work: str, title: str) -> list[str]:
    progress(f"Perfetto, {work}")
    results, capture = Results(), folder / "capture"
    record_job(capture, work, sizes.launches)
    for _ in range(sizes.rounds):
        for suffix in "json", "pftrace":
            trace = folder / f"trace.{suffix}"
            run = run_measured([COMMAND, "export", capture, "-o", trace])
            results.add(suffix, {"cpu": run.cpu_seconds, "size": trace.stat().st_size})
            trace.unlink()
    shutil.rmtree(capture)
    megabytes = {name: figure(results[f"{name} size"].median / 1e6) for name in ("json", "pftrace")}
    return [
        f"Export of {sizes.launches:,} {title} to `.pftrace`",
        f"{results['pftrace cpu'].show('s')} of CPU, {megabytes['pftrace']} MB",
        f"To JSON: {results['json cpu'].show('s')}, {megabytes['json']} MB",
        f"{figure(results.ratio('pftrace cpu', 'json cpu'))} times the CPU time",
    ]


def part_row(sizes: Sizes, folder: Path) -> list[str]:
    progress("A part")
    results, capture, trace = Results(), folder / "capture", folder / "trace.json"
    launches = 10 * sizes.launches // 3
    record_job(capture, "launches", launches)
    whole = json.loads(summary_of(capture, 4 * launches).stdout)
    middle = whole["duration_ns"] / 2e9
    for _ in range(min(sizes.rounds, 3)):
        results.add(
            "time", {"whole": run_measured([COMMAND, "export", capture, "-o", trace]).seconds}
        )
        trace.unlink()
        part = [COMMAND, "export", capture, "-o", trace, "--from", middle, "--to", middle + 0.001]
        results.add("time", {"part": run_measured(part).seconds})
        account = json.loads(trace.read_text())["tracebay"]["backends"]
        expect("records behind the part", sum(each["written"] for each in account), 3 * launches)
    shutil.rmtree(capture)
    return [
        f"Export of 1 ms of {3 * launches:,} records",
        results["time part"].show("ms"),
        "Of all: " + results["time whole"].show("s"),
        f"{100 * results.ratio('time part', 'time whole'):.1f}% of the time",
    ]


def snapshot_row(sizes: Sizes, folder: Path) -> list[str]:
    progress("A snapshot")
    results, capture, saved = Results(), folder / "capture", folder / "saved"
    record = [COMMAND, "record", "--quiet", "--backends", "bench", "-o", capture]
    record += ["--keep-size", f"{sizes.ring_mb}M", "--", BUILT / "job", BUILT / "bench.so", "serve"]
    variables = {**os.environ, "TRACEBAY_PLUGIN_PATH": str(BUILT)}
    with subprocess.Popen(
        [*map(str, record), str(sizes.ring_mb << 20)],
        env=variables,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as job:
        assert job.stdin and job.stdout
        job.stdout.readline()
        for _ in range(sizes.rounds):
            snapshot = run_measured([COMMAND, "snapshot", capture, "-o", saved])
            copy = run_measured(["cp", "-r", saved, folder / "copy"])
            results.add("time", {"snapshot": snapshot.seconds, "copy": copy.seconds})
            size = sum(path.stat().st_size for path in saved.iterdir())
            expect("a full ring", size > 0.7 * (sizes.ring_mb << 20), True)
            for made in saved, folder / "copy":
                shutil.rmtree(made)
        job.stdin.close()
        longest = float(job.stdout.read().split()[1])
    shutil.rmtree(capture)
    return [
        f"`snapshot` of a ring of {sizes.ring_mb} MB; the program's longest launch meanwhile",
        f"{results['time snapshot'].show('ms')}; {figure(longest * 1e3)} ms",
        "`cp -r`: " + results["time copy"].show("ms"),
        f"{figure(results.ratio('time snapshot', 'time copy'))} times as long",
    ]


def size_row(folder: Path) -> list[str]:
    progress("Bytes a record")
    capture, trace = folder / "capture", folder / "trace.pftrace"
    run_measured([COMMAND, "record", "--strict", "-o", capture, "--", "clpeak", "--kernel-latency"])
    summary = json.loads(run_measured([COMMAND, "summary", capture, "--format", "json"]).stdout)
    run_measured([COMMAND, "export", capture, "-o", trace])
    size = sum(path.stat().st_size for path in capture.iterdir())
    shutil.rmtree(capture)
    records, exported = summary["totals"]["records"], trace.stat().st_size
    return [
        "A record of `clpeak --kernel-latency` in the capture",
        f"{figure(size / records)} bytes",
        f"In `.pftrace`: {figure(exported / records)} bytes",
        f"{figure(size / exported)} times the size",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="tiny sizes: checks only the counts")
    sizes = QUICK if parser.parse_args().quick else FULL
    with tempfile.TemporaryDirectory(prefix="tracebay-bench-") as name:
        folder = Path(name)
        rows = [
            long_job_row(sizes, folder),
            size_row(folder),
            part_row(sizes, folder),
            snapshot_row(sizes, folder),
            closing_row(sizes, folder),
            profiles_row(sizes, folder),
            perfetto_row(sizes, folder, "launches", "launches in ranges"),
            perfetto_row(sizes, folder, "kernels", "bare kernels"),
        ]
    print(f"{machine()}.\n")
    print_table(["Work", "Cost", "Beside", "Ratio of medians"], rows)


if __name__ == "__main__":
    main()
