"""What tracing costs on the CPU, beside Kineto and LTTng-UST. docs/performance.md explains it.

Within a round the contenders take turns, so that a change in the machine's load hits them alike.
"""

import argparse
import json
import shutil
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from harness import (
    BUILT,
    COMMAND,
    PREFIX,
    SOURCE,
    Results,
    expect,
    figure,
    machine,
    print_table,
    progress,
    record_job,
    report_of,
    run_measured,
)
from lttng import Lttng, private_daemon
from programs import kineto_program, lttng_program

KERNEL_ARGS = sorted(
    [
        "device",
        "stream",
        "correlation",
        "context",
        "registers per thread",
        "shared memory",
        "grid",
        "block",
    ]
)


@dataclass(frozen=True)
class Sizes:
    kernels: int
    ranges: int
    rounds: int
    long_rounds: int  # At ten times the kernels.
    launches: int


FULL = Sizes(kernels=1_000_000, ranges=2_000_000, rounds=7, long_rounds=3, launches=200)
QUICK = Sizes(kernels=10_000, ranges=10_000, rounds=1, long_rounds=1, launches=3)


def check_and_remove(trace: Path, count: int) -> None:
    """Counts the kernels by their last argument, and looks at all the arguments of the first."""
    mark, found, tail = b'"block"', 0, b""
    with trace.open("rb") as file:
        head = file.read(1 << 16).decode(errors="replace")
        file.seek(0)
        while piece := file.read(1 << 22):
            found += piece.count(mark) + (tail + piece[: len(mark) - 1]).count(mark)
            tail = piece[1 - len(mark) :]
    expect(f"kernels in {trace.name}", found, count)
    args, _ = json.JSONDecoder().raw_decode(head, head.rindex("{", 0, head.index(mark.decode())))
    expect(f"arguments in {trace.name}", sorted(args), KERNEL_ARGS)
    trace.unlink()


def measure_kernels(results: Results, sizes: Sizes, kineto: Path, folder: Path) -> None:
    capture, trace = folder / "capture", folder / "trace.json"

    def run_tracebay(contender: str, count: int, *output: Path) -> None:
        command = [BUILT / "kernels", BUILT / "bench.so", count, capture, *output]
        results.add(contender, report_of(command, {"TRACEBAY_PLUGIN_PATH": BUILT}))
        if output:
            check_and_remove(trace, count)
        export = run_measured([COMMAND, "export", capture, "-o", trace])
        results.add(contender, {"export": export.seconds, "export memory": export.peak_bytes})
        results.add(contender, {"export user": export.user_seconds})
        check_and_remove(trace, count)
        shutil.rmtree(capture)

    def run_commands() -> None:
        start = time.monotonic()
        record_job(capture, "kernels", sizes.kernels)
        run_measured([COMMAND, "export", capture, "-o", trace])
        results.add("commands", {"process": time.monotonic() - start})
        check_and_remove(trace, sizes.kernels)
        shutil.rmtree(capture)

    # A virtual machine is slow to hand out memory for the first time, which would hurt Kineto.
    report_of([kineto, sizes.kernels, trace])
    for number in range(sizes.rounds):
        progress(f"Kernels, round {number + 1} of {sizes.rounds}")
        start = time.monotonic()
        results.add("kineto", report_of([kineto, sizes.kernels, trace]))
        results.add("kineto", {"process": time.monotonic() - start})
        check_and_remove(trace, sizes.kernels)
        run_commands()
        run_tracebay("short", sizes.kernels, trace)
        if number < sizes.long_rounds:
            run_tracebay("long", 10 * sizes.kernels)


def measure_ranges(results: Results, sizes: Sizes, lttng: Lttng) -> None:
    program, count = BUILT / "ranges", sizes.ranges
    for number in range(sizes.rounds):
        progress(f"Ranges, round {number + 1} of {sizes.rounds}")
        for threads in (1, 2):
            report = report_of([program, "on", threads, count])
            expect("Tracebay's ranges", report["found"], threads * count)
            results.add(f"on{threads}", report)
            results.add(f"lttng{threads}", lttng.on(threads, count // 4))
        for floor in ("cycle_counter", "clock_gettime"):
            results.add(floor, report_of([program, floor, 1, count]))
        results.add("off", report_of([program, "off", 1, 100 * count]))
        results.add("lttng off", lttng.off(1, 100 * count))


def measure_python_ranges(results: Results, sizes: Sizes, folder: Path) -> None:
    progress("Ranges in Python")
    shutil.copytree(SOURCE / "python/tracebay", folder / "tracebay")
    (folder / "tracebay/lib").symlink_to(PREFIX / "lib")
    command = [sys.executable, Path(__file__).with_name("python_ranges.py"), sizes.ranges // 4]
    for _ in range(sizes.rounds):
        report = report_of(command, {"PYTHONPATH": folder})
        expect("ranges from Python", report["found"], sizes.ranges // 4)
        results.add("python", report)


def measure_launches(results: Results, sizes: Sizes, folder: Path) -> None:
    progress("Start-up")
    program = shutil.which("true")
    for number in range(sizes.launches):
        capture = folder / f"empty{number}"
        bare = run_measured([program]).seconds
        traced = run_measured([COMMAND, "record", "-o", capture, "--", program]).seconds
        results.add("launch", {"bare": bare, "added": traced - bare})
        expect("files left by a process that recorded nothing", list(capture.glob("*")), [])


def kernel_rows(results: Results, sizes: Sizes) -> list[list[str]]:
    short, long = f"{sizes.kernels:,}", f"{10 * sizes.kernels:,}"
    return [
        [
            f"{short} kernels, vendor buffer to JSON file",
            results["short total"].show("s"),
            "Kineto " + results["kineto total"].show("s"),
            f"{figure(results.ratio('kineto total', 'short total'))} times as fast",
        ],
        [
            "The same as whole processes: `record`, then `export`",
            results["commands process"].show("s"),
            "Kineto " + results["kineto process"].show("s"),
            f"{figure(results.ratio('kineto process', 'commands process'))} times as fast",
        ],
        [
            "Handing over one kernel",
            results["short handover"].show("ns"),
            "Kineto " + results["kineto handover"].show("ns"),
            f"{figure(results.ratio('kineto handover', 'short handover'))} times as fast",
        ],
        [
            f"Memory added to the traced process, at {short} and {long} kernels",
            f"{results['short memory'].show('MB')}; {results['long memory'].show('MB')}",
            f"Kineto {results['kineto memory'].show('MB')}; not run",
            f"{figure(results.ratio('long memory', 'short memory'))} times as much at {long}",
        ],
        [
            f"Export of {long} kernels",
            f"{results['long export'].show('s')} in {results['long export memory'].show('MB')}",
            f"Own {results['short export'].show('s')} for {short}",
            f"{figure(results.ratio('long export', 'short export'))} times as long; "
            f"{figure(results.ratio('long export user', 'short export user'))} in user CPU time",
        ],
    ]


def range_rows(results: Results, floor: str) -> list[list[str]]:
    return [
        [
            "Range with one integer argument, tracing on",
            results["on1 each"].show("ns"),
            f"LTTng-UST {results['lttng1 each'].show('ns')}; "
            f"floor {results['cycle_counter each'].show('ns')} with the cycle counter, "
            f"{results['clock_gettime each'].show('ns')} with `clock_gettime`",
            f"{figure(results.ratio('lttng1 each', 'on1 each'))} times as fast; "
            f"{figure(results.ratio('on1 each', floor + ' each'))} times the floor",
        ],
        [
            "The same from Python",
            results["python each"].show("ns"),
            "A `with` that does nothing " + results["python floor"].show("ns"),
            f"{figure(results.ratio('python each', 'python floor'))} times the cost",
        ],
        [
            "Range, tracing off",
            results["off each"].show("ns"),
            "LTTng-UST " + results["lttng off each"].show("ns"),
            f"{figure(results.ratio('off each', 'lttng off each'))} times the cost",
        ],
        [
            "Range on each of 2 threads",
            results["on2 each"].show("ns"),
            "LTTng-UST " + results["lttng2 each"].show("ns"),
            f"{figure(results.ratio('on2 each', 'on1 each'))} times one thread's cost; "
            f"{figure(results.ratio('on2 cpu_each', 'on1 cpu_each'))} in CPU time",
        ],
    ]


def launch_row(results: Results) -> list[str]:
    return [
        "Time that `record` adds to a process with no accelerator",
        results["launch added"].show("ms"),
        "Bare " + results["launch bare"].show("ms"),
        "",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="tiny sizes: checks only the counts")
    sizes = QUICK if parser.parse_args().quick else FULL

    kineto, torch_version = kineto_program()
    results = Results()
    with tempfile.TemporaryDirectory(prefix="tracebay-bench-") as folder:
        measure_launches(results, sizes, Path(folder))
        measure_python_ranges(results, sizes, Path(folder))
        with private_daemon(lttng_program()) as lttng:
            measure_ranges(results, sizes, lttng)
        measure_kernels(results, sizes, kineto, Path(folder))

    # Tracebay reads the cycle counter only where the kernel itself trusts it.
    source = Path("/sys/devices/system/clocksource/clocksource0/current_clocksource")
    clock = source.read_text().strip() if source.exists() else "unknown"
    floor = "cycle_counter" if clock == "tsc" else "clock_gettime"
    print(f"{machine()}, clock source `{clock}`.")
    print(f"The Kineto of PyTorch {torch_version}, and LTTng-UST {lttng.version()}.\n")
    print_table(
        ["Work", "Tracebay", "Peer", "Ratio of medians"],
        [*kernel_rows(results, sizes), *range_rows(results, floor), launch_row(results)],
    )


if __name__ == "__main__":
    main()
