"""What tracing adds to an eager GPT-2 training step, beside torch.profiler."""

import json
import statistics
import sys
import tempfile
from pathlib import Path

import harness
from harness import Results, Samples

LEVELS = {
    "light": "Device work and launches",
    "normal": "With operators",
    "full": "With shapes and stacks",
}


def operators_of(trace: Path) -> dict[str, dict[str, int]]:
    output = harness.run_measured([harness.COMMAND, "summary", trace, "--format", "json"])
    return {row["name"]: row for row in json.loads(output.stdout)["operators"]}


def worst_difference(folder: Path) -> float:
    """Between the self device times of the operators that have 1% of it. Counts must be equal."""
    ours, theirs = (operators_of(folder / f"{name}.json") for name in ("tracebay", "kineto"))
    counts = [{(name, row["count"]) for name, row in rows.items()} for rows in (ours, theirs)]
    harness.expect("operators whose counts differ", sorted(counts[0] ^ counts[1]), [])
    whole = sum(row["self_device_ns"] for row in theirs.values())
    return max(
        abs(ours[name]["self_device_ns"] / row["self_device_ns"] - 1)
        for name, row in theirs.items()
        if row["self_device_ns"] > whole / 100
    )


def compare_training(rounds: int, steps: int) -> None:
    results, differences = Results(), []
    program = Path(__file__).with_name("gpt2_steps.py")
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(rounds):
            for profiler in "tracebay", "kineto":
                harness.progress(f"{profiler}: GPT-2")
                library = harness.PREFIX / "lib/libtracebay.so"
                command = [sys.executable, program, profiler, steps, folder, library]
                times = json.loads(harness.run_measured(command, {"TMPDIR": folder}).stdout)
                bare = statistics.median(times["bare"])
                results.add(profiler, {"bare": bare})
                for level in LEVELS:
                    results.add(profiler, {level: statistics.median(times[level]) - bare})
            differences.append(100 * worst_difference(Path(folder)))

    def row(title: str, key: str) -> list[str]:
        ours, theirs = f"tracebay {key}", f"kineto {key}"
        share = "" if key == "bare" else f"{100 * results.ratio(ours, theirs):.0f}%"
        return [title, results[ours].show("ms"), results[theirs].show("ms"), share]

    rows = [row(f"Added: {title} (`{level}`)", level) for level, title in LEVELS.items()]
    harness.print_table(
        ["A GPT-2 step", "Tracebay", "torch.profiler", "Ratio"], [row("Bare", "bare"), *rows]
    )
    worst = Samples(differences).values[-1]
    print(f"\nOperator counts are equal. Large ones' device times differ by up to {worst:.1f}%.")
