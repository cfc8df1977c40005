"""What tracing adds to tiny launches, and what stopping and exporting take, beside Kineto."""

import json
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

import harness
from harness import Samples, figure

WANTED = re.compile(rb'"cat": ?"kernel"|"name": ?"cudaLaunchKernel"')

Run = dict[str, float]


def count_events(trace: Path) -> tuple[int, int]:
    """Kernels and launches. Neither writer splits a key from its value over two lines."""
    found: Counter[bytes] = Counter()
    with trace.open("rb") as file:
        while chunk := file.read(1 << 24) + file.readline():
            found.update(WANTED.findall(chunk))
    kernels = sum(count for text, count in found.items() if text.startswith(b'"cat"'))
    return kernels, found.total() - kernels


def measure(profiler: str, launches: int, folder: Path, finalize: bool = True) -> tuple[Run, str]:
    harness.progress(f"{profiler}: {launches:,} launches")
    trace = folder / "trace.json"
    # By default Kineto stops recording after 128 MB of CUPTI's records.
    config = folder / "kineto.conf"
    config.write_text("ACTIVITIES_MAX_GPU_BUFFER_SIZE_MB=4096\n")
    program = Path(__file__).with_name("launches.py")
    library = harness.PREFIX / "lib/libtracebay.so"
    output = harness.run_measured(
        [sys.executable, program, profiler, launches, trace, library],
        {
            "KINETO_CONFIG": config,
            "TRACEBAY_BACKENDS": "cuda",
            "TRACEBAY_CONFIG": json.dumps({"cuda": {"finalize": finalize}}),
        },
    )
    harness.expect(f"{profiler}'s kernels and launches", count_events(trace), (launches, launches))
    result = json.loads(output.stdout)
    run: Run = result["figures"]
    run["added"] = run["traced"] - run["bare"]
    run["stop and export"] = run["stop"] + run["export"]
    run["slowdown"] = 100 * (run["after"] / run["bare"] - 1)
    run["size"] = trace.stat().st_size
    trace.unlink()
    return run, result["software"]


def compare_launches(rounds: int, launches: int) -> None:
    runs: dict[str, list[Run]] = {"tracebay": [], "kineto": []}
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(rounds):
            for profiler, results in runs.items():
                run, software = measure(profiler, launches, Path(folder))
                results.append(run)
        unfinalised = [
            measure("tracebay", launches, Path(folder), finalize=False)[0] for _ in range(rounds)
        ]

    def both(key: str) -> tuple[Samples, Samples]:
        ours, theirs = (Samples(run[key] for run in results) for results in runs.values())
        return ours, theirs

    def row(title: str, key: str, unit: str, ratio: str = "") -> list[str]:
        ours, theirs = both(key)
        share = ours.median / theirs.median if theirs.median else float("nan")
        verdict = ratio.format(
            percent=f"{100 * share:.0f}", times=figure(1 / share) if share else ""
        )
        return [title, ours.show(unit), theirs.show(unit), verdict]

    faster = "{times} times faster"
    print(f"{software}; {harness.machine()}; {launches:,} launches, {rounds} runs of each\n")
    harness.print_table(
        ["Work", "Tracebay", "Kineto", "Ratio"],
        [
            row("Launch, before the profile", "bare", "us"),
            row("Cost added to a launch", "added", "us", "{percent}% of Kineto's"),
            row("Start", "start", "ms"),
            row("Stop", "stop", "ms", faster),
            row("Stop and JSON export", "stop and export", "s", faster),
            ["Launch cost after stop", *map(Samples.percent, both("slowdown")), ""],
            [
                "The same, if CUPTI is not finalised",
                Samples(run["slowdown"] for run in unfinalised).percent(),
                "",
                "",
            ],
            row("Memory added, to stop", "memory", "MB"),
            row("Memory added, with export", "memory with export", "MB"),
            row("Size of the JSON", "size", "MB"),
        ],
    )
