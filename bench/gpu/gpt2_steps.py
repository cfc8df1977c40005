"""gpt2_steps.py PROFILER STEPS FOLDER [LIBTRACEBAY]: times eager training steps at each level.

Prints the steps' times as JSON, in seconds. With operators on, it leaves their figures in FOLDER.
"""

import json
import os
import sys
import time
from pathlib import Path
from typing import Any

import torch
from gpt2 import training_step
from session import Tracebay
from torch.profiler import ProfilerActivity

WITH_OPERATORS = [ProfilerActivity.CPU, ProfilerActivity.CUDA]
KINETO_LEVELS: dict[str, dict[str, Any]] = {
    "light": {"activities": [ProfilerActivity.CUDA]},
    "normal": {"activities": WITH_OPERATORS},
    "full": {"activities": WITH_OPERATORS, "record_shapes": True, "with_stack": True},
}


def main() -> None:
    name, count, folder = sys.argv[1], int(sys.argv[2]), Path(sys.argv[3])
    train = training_step()

    def step() -> float:
        start = time.perf_counter()
        train()
        torch.cuda.synchronize()
        return time.perf_counter() - start

    # CUPTI may stay in a process after a profile, so the bare steps come first.
    times = {"bare": [step() for _ in range(10 + 3 * count)][10:]}
    for level, options in KINETO_LEVELS.items():
        os.environ["TRACEBAY_CONFIG"] = json.dumps({"detail": level})
        profiler: Any = (
            Tracebay(sys.argv[4]) if name == "tracebay" else torch.profiler.profile(**options)
        )
        profiler.start()
        times[level] = [step() for _ in range(count)]
        if name == "kineto" and level == "full":
            break  # Its stop would take long, and is not measured.
        profiler.stop()
        if level == "normal":
            profiler.export_chrome_trace(str(folder / f"{name}.json"))
    print(json.dumps(times), flush=True)
    os._exit(0)


main()
