"""What the benchmark suites share: running a program, summing up samples and printing a table."""

import math
import os
import platform
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("TRACEBAY_BUILD", SOURCE / "build")).resolve()
PEERS = Path(os.environ.get("TRACEBAY_PEERS", Path.home() / ".cache/tracebay/peers"))
PREFIX = BUILD / "install"
COMMAND = PREFIX / "bin/tracebay"
BUILT = BUILD / "bench/cpu"

# Samples are kept in seconds or bytes.
UNITS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "KB": 1e3, "MB": 1e6, "GB": 1e9}


def figure(value: float) -> str:
    """Three significant digits, without an exponent."""
    size = abs(value)
    return f"{value:,.{0 if size >= 100 else 1 if size >= 10 else 2}f}"


class Samples:
    """Repeated measurements of one thing."""

    def __init__(self, values: Iterable[float]) -> None:
        self.values = sorted(values)
        self.median = statistics.median(self.values)

    def show(self, unit: str) -> str:
        """The median and the range, such as "4.20 s (4.11 to 4.62)"."""
        middle, low, high = (
            figure(value / UNITS[unit]) for value in (self.median, self.values[0], self.values[-1])
        )
        return f"{middle} {unit}" + (f" ({low} to {high})" if len(self.values) > 1 else "")

    def percent(self) -> str:
        """Of values that are percentages: "+1.2% (+0.9 to +1.6)"."""
        return f"{self.median:+.1f}% ({self.values[0]:+.1f} to {self.values[-1]:+.1f})"


Report = dict[str, float]


class Results:
    def __init__(self) -> None:
        self._values: dict[str, list[float]] = defaultdict(list)

    def add(self, contender: str, report: Report) -> None:
        for key, value in report.items():
            self._values[f"{contender} {key}"].append(value)

    def __getitem__(self, name: str) -> Samples:
        return Samples(self._values[name])

    def ratio(self, above: str, below: str) -> float:
        # A quick run can be too short for the kernel to count any CPU time.
        return self[above].median / self[below].median if self[below].median else math.nan


@dataclass(frozen=True)
class Measured:
    seconds: float
    peak_bytes: int  # Linux never reports less than this process held when it started the program.
    stdout: str
    user_seconds: float  # CPU time outside the kernel.
    cpu_seconds: float


def run_measured(command: Sequence[object], env: Mapping[str, object] | None = None) -> Measured:
    """Runs a program that must succeed, with `env` in place of the user's Tracebay settings."""
    words = [str(word) for word in command]
    variables = {key: value for key, value in os.environ.items() if not key.startswith("TRACEBAY_")}
    variables.update({key: str(value) for key, value in (env or {}).items()})
    with open(os.memfd_create("stderr"), "w+", errors="replace") as stderr:
        start = time.perf_counter()
        with subprocess.Popen(
            words, env=variables, stdout=subprocess.PIPE, stderr=stderr, text=True
        ) as process:
            assert process.stdout
            stdout = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
            process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != 0:
            stderr.seek(0)
            sys.exit(f"{stderr.read()}error: status {process.returncode} from {' '.join(words)}")
    cpu_seconds = usage.ru_utime + usage.ru_stime
    return Measured(seconds, usage.ru_maxrss * 1024, stdout, usage.ru_utime, cpu_seconds)


def report_of(command: Sequence[object], env: Mapping[str, object] | None = None) -> Report:
    lines = run_measured(command, env).stdout.splitlines()
    return {key: float(value) for key, value in map(str.split, lines)}


def record_job(capture: Path, *arguments: object) -> Report:
    """Records bench/cpu/job.cpp, which must lose nothing."""
    record = [COMMAND, "record", "--quiet", "--strict", "--backends", "bench", "-o", capture, "--"]
    job = [BUILT / "job", BUILT / "bench.so", *arguments]
    return report_of([*record, *job], {"TRACEBAY_PLUGIN_PATH": BUILT})


def expect(what: str, actual: object, wanted: object) -> None:
    """Ends the suite when a count is wrong: a time that was won by losing records is worthless."""
    if actual != wanted:
        sys.exit(f"error: {what}: expected {wanted}, found {actual}")


def progress(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print("| " + " | ".join(header) + " |")
    print("|" + "---|" * len(header))
    for row in rows:
        print("| " + " | ".join(row) + " |", flush=True)


def machine() -> str:
    """The hardware, in one line."""
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    models = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return (
        f"{models[0] if models else platform.machine()}, {len(os.sched_getaffinity(0))} cores, "
        f"{memory / 2**30:.0f} GiB, Linux {platform.release().partition('-')[0]}"
    )
