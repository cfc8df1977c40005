"""Has HTA load a folder. Prints the seconds, without Python's start."""

import sys
import time

from hta.trace_analysis import TraceAnalysis

began = time.perf_counter()
TraceAnalysis(trace_dir=sys.argv[1], include_last_profiler_step=True)
print(time.perf_counter() - began)
