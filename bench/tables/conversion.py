"""`tracebay export -o x.parquet`: its size, its memory, and its speed beside HTA's load."""

import json
import os
import shutil
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from harness import (
    COMMAND,
    PEERS,
    Samples,
    expect,
    figure,
    machine,
    print_table,
    progress,
    record_job,
    run_measured,
)
from training_trace import write_trace

HERE = Path(__file__).parent
ENGINES = PEERS / "engines/bin/python"
REAL_TRACE = "h100/gpt2_eager.json.gz"


@dataclass(frozen=True)
class Conversion:
    records: int
    size: int
    seconds: Samples
    cpu_seconds: float
    memory: Samples

    def cells(self) -> list[str]:
        return [
            f"{self.records:,}",
            figure(self.size / self.records),
            self.seconds.show("s"),
            f"{round(self.records / self.cpu_seconds, -3):,.0f}",
            self.memory.show("MB"),
        ]


def convert(trace: Path, folder: Path, rounds: int) -> Conversion:
    progress(f"Converting {trace.name}")
    output = folder / "x.parquet"
    command = [COMMAND, "export", trace, "-o", output]
    runs = [run_measured(command, {"TRACEBAY_PYTHON": ENGINES}) for _ in range(rounds)]
    found = json.loads(run_measured([ENGINES, HERE / "parquet_totals.py", output]).stdout)
    summary = json.loads(run_measured([COMMAND, "summary", trace, "--format", "json"]).stdout)
    expect(f"totals of {trace.name}", found, {key: summary["totals"][key] for key in found})
    size = sum(file.stat().st_size for file in output.glob("*/*"))
    shutil.rmtree(output)
    return Conversion(
        found["records"],
        size,
        Samples(run.seconds for run in runs),
        Samples(run.cpu_seconds for run in runs).median,
        Samples([max(run.peak_bytes for run in runs)]),
    )


def beside_hta(trace: Path, ours: Conversion) -> list[str]:
    progress(f"Loading {trace.name} in HTA")
    run = run_measured([PEERS / "hta/bin/python", HERE / "hta_load.py", trace])
    load = Samples([float(run.stdout.splitlines()[-1])])
    return [
        load.show("s"),
        f"{load.median / ours.seconds.median:.1f}",
        Samples([run.seconds]).show("s"),
        f"{run.seconds / ours.seconds.median:.1f}",
        Samples([run.peak_bytes]).show("MB"),
    ]


def kineto_folders(folder: Path, quick: bool) -> dict[str, Path]:
    """HTA reads whole folders."""
    simulated, real = folder / "simulated", folder / "real"
    simulated.mkdir()
    write_trace(simulated / "rank0.json", steps=10, layers=10 if quick else 2500)
    folders = {"Kineto, a simulated training job": simulated}
    source = Path(os.environ.get("TRACEBAY_TEST_TRACES", "")) / REAL_TRACE
    if not source.exists():
        progress(f"TRACEBAY_TEST_TRACES has no {REAL_TRACE}, so that row is left out")
    elif not quick:
        real.mkdir()
        shutil.copy(source, real)
        folders["Kineto, GPT-2 on an H100, with shapes and stacks"] = real
    return folders


def main() -> None:
    quick = "--quick" in sys.argv[1:]
    rounds = 1 if quick else 5
    conversions, comparisons = {}, {}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for title, trace in kineto_folders(folder, quick).items():
            conversions[title] = convert(trace, folder, rounds)
            comparisons[title] = beside_hta(trace, conversions[title])
        if not quick:
            record = [COMMAND, "record", "--strict", "-o", folder / "clpeak", "--"]
            run_measured([*record, "clpeak", "--kernel-latency"])
            title = "Capture, `clpeak --kernel-latency` on PoCL"
            conversions[title] = convert(folder / "clpeak", folder, rounds)
        for length, launches in ("short", 500_000), ("long", 5_000_000):
            record_job(folder / length, "launches", launches // 500 if quick else launches)
            conversions[f"Capture, a {length} simulated job"] = convert(
                folder / length, folder, min(rounds, 3)
            )

    print(f"`tracebay export INPUT -o x.parquet`, on {machine()}\n")
    print_table(
        ["Input", "Records", "Bytes a record", "Time", "Records a second and core", "Peak memory"],
        [[title, *conversion.cells()] for title, conversion in conversions.items()],
    )
    short, long = list(conversions.values())[-2:]
    print(
        f"\n{long.records / short.records:.0f} times the records take "
        f"{long.memory.median / short.memory.median:.2f} times the memory.\n"
    )
    print_table(
        ["Input", "HTA's load", "Times ours", "With its start", "Times ours", "Peak memory"],
        [[title, *cells] for title, cells in comparisons.items()],
    )
