"""launches.py PROFILER LAUNCHES TRACE [LIBTRACEBAY]: times tiny kernels around one profile.

Prints its measurements as JSON, in seconds and bytes.
"""

import json
import resource
import statistics
import sys
import time
from collections.abc import Callable

import torch
from session import Tracebay

BLOCKS = 100


def timed(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def peak_bytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024


def main() -> None:
    name, launches, trace = sys.argv[1], int(sys.argv[2]), sys.argv[3]
    block = launches // BLOCKS
    x = torch.zeros(1, device="cuda")

    def run_block() -> None:
        for _ in range(block):
            x.add_(1)
        torch.cuda.synchronize()

    def costs(blocks: int) -> list[float]:
        return [timed(run_block) / block for _ in range(blocks)]

    # Without operators, Kineto records what Tracebay does: API calls and device work.
    profiler = (
        Tracebay(sys.argv[4])
        if name == "tracebay"
        else torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA])
    )
    costs(BLOCKS // 10)
    result = {"bare": statistics.median(costs(BLOCKS // 4))}
    memory_before = peak_bytes()
    result["start"] = timed(profiler.start)
    # The mean, so that a profiler's occasional stalls count.
    result["traced"] = statistics.mean(costs(BLOCKS))
    result["stop"] = timed(profiler.stop)
    result["memory"] = peak_bytes() - memory_before
    result["after"] = statistics.median(costs(BLOCKS // 4))
    result["export"] = timed(lambda: profiler.export_chrome_trace(trace))
    result["memory with export"] = peak_bytes() - memory_before
    software = f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}"
    print(json.dumps({"figures": result, "software": software}))


main()
