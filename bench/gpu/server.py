"""server.py graph|training [LIBCUPTI]: for each number that it reads, does its work that often.

Prints its pid, and then each median time in seconds. With LIBCUPTI, CUPTI records whole graphs, and
nobody reads them.
"""

import ctypes
import os
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import torch

GRAPH_TRACE = 51
kept_alive: list[object] = []


def trace_whole_graphs(library: str) -> None:
    size = 8 << 20

    def fill_in(buffer: Any, room: Any, most_records: Any) -> None:
        kept_alive.append(memory := ctypes.create_string_buffer(size))
        buffer[0], room[0], most_records[0] = ctypes.addressof(memory), size, 0

    lend = ctypes.CFUNCTYPE(None, *[ctypes.POINTER(ctypes.c_size_t)] * 3)(fill_in)
    take_back = ctypes.CFUNCTYPE(None)(lambda: None)
    kept_alive.extend([lend, take_back])
    cupti = ctypes.CDLL(library)
    if cupti.cuptiActivityRegisterCallbacks(lend, take_back) or cupti.cuptiActivityEnable(
        GRAPH_TRACE
    ):
        sys.exit("CUPTI refused to trace graphs")


def graph_of_60_kernels() -> Callable[[], None]:
    x = torch.randn(512, 1536, device="cuda", dtype=torch.bfloat16)
    weight = torch.randn(1536, 1536, device="cuda", dtype=torch.bfloat16) / 40

    def layers() -> None:
        y = x
        for _ in range(20):
            y = torch.tanh(y @ weight) + x

    layers()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        layers()
    kept_alive.append(layers)
    replay: Callable[[], None] = graph.replay
    return replay


def main() -> None:
    if sys.argv[2:]:
        trace_whole_graphs(sys.argv[2])
    if sys.argv[1] == "graph":
        work = graph_of_60_kernels()
    else:
        from gpt2 import training_step

        work = training_step()

    def timed() -> float:
        start = time.perf_counter()
        work()
        torch.cuda.synchronize()
        return time.perf_counter() - start

    print(os.getpid(), flush=True)
    for line in sys.stdin:
        print(statistics.median(timed() for _ in range(int(line))), flush=True)


main()
