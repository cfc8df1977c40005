"""A pyopencl program as a user would trace it. With "profile" it traces itself."""

import contextlib
import json
import sys

import numpy
import pyopencl
import tracebay

SOURCE = "kernel void saxpy(global float* y) { y[get_global_id(0)] += 2; }"


@tracebay.range("launch")
def launch(kernel, queue, buffer):
    kernel(queue, (1024,), None, buffer)


context = pyopencl.Context(pyopencl.get_platforms()[0].get_devices()[:1])
queue = pyopencl.CommandQueue(context)
kernel = pyopencl.Program(context, SOURCE).build().saxpy
values = numpy.zeros(1024, numpy.float32)
flags = pyopencl.mem_flags
buffer = pyopencl.Buffer(context, flags.READ_WRITE | flags.COPY_HOST_PTR, hostbuf=values)

# OpenCL runs already, so the hooks must be those of the import.
schedule = tracebay.Schedule(wait=1, warmup=1, active=3)
profile = tracebay.profile(backends="opencl", schedule=schedule) if "profile" in sys.argv else None

with profile or contextlib.nullcontext():
    for _ in range(6):
        launch(kernel, queue, buffer)
        pyopencl.enqueue_copy(queue, values, buffer)
        if profile:
            profile.step()
assert (values == 12).all()

if profile:
    profile.export("trace.json")
if "pandas" in sys.argv:
    import pandas

    frame = pandas.DataFrame(profile.activities())
    work = frame[frame.kind.isin(["kernel", "copy"])]
    ranges = frame[(frame.kind == "range") & (frame.device < 0)].set_index("range_id").name
    print(json.dumps(list(zip(work.kind, work.range_id.map(ranges), strict=True))))
