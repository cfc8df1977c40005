"""program.py MODE: an ordinary PyTorch program, some of whose operators use OpenCL."""

import json
import sys
import warnings
from collections import Counter

import opencl_operator
import torch
import torch.distributed as dist
from torch.profiler import record_function


class Scale(torch.autograd.Function):
    @staticmethod
    def forward(_context, tensor):
        opencl_operator.scale()
        return tensor * 2

    @staticmethod
    def backward(_context, gradient):
        opencl_operator.launch()
        return gradient * 2


def train(batches=3, workers=0):
    model = torch.nn.Linear(8, 16)
    optimiser = torch.optim.AdamW(model.parameters(), foreach=True)
    other = torch.optim.SGD(model.parameters(), lr=0.1)
    data = torch.utils.data.DataLoader(
        torch.ones(4 * batches, 8),
        4,
        num_workers=workers,
        multiprocessing_context="fork" if workers else None,
    )
    for batch in data:
        with record_function("iteration"):
            with record_function("forward"):
                loss = Scale.apply(model(batch)).sum()
            loss.backward()
            optimiser.step()
            other.step()
        optimiser.zero_grad()


def beside_the_profiler():
    train(1)
    schedule = torch.profiler.schedule(wait=0, warmup=0, active=9)
    with torch.profiler.profile(schedule=schedule, record_shapes=True) as profile:
        with record_function("compared"):
            train(2)
        profile.step()
    profile.export_chrome_trace("theirs.json")


def odd_tensors():
    plain = torch.ones(2, 3)
    jagged = torch.nested.nested_tensor([plain, plain[:1]], layout=torch.jagged)
    nested = torch.nested.nested_tensor([plain, plain[:1]])
    for tensor in plain.to_sparse(), nested, jagged, plain.to("meta"), torch.ones([1] * 7).half():
        tensor.neg()
    torch.cat([plain] * 31)
    torch.compile(lambda x: x.sin(), backend="aot_eager", dynamic=True)(plain)


def costly_operators():
    with torch.profiler.profile(record_shapes=True) as profile:
        images = torch.ones(2, 6, 9, 9)
        torch.nn.Conv2d(6, 4, 3, stride=2, padding=1, groups=2)(images).sum().backward()
        torch.nn.ConvTranspose2d(6, 4, 3, dilation=(2, 1))(images)
        for causal in True, False:
            torch.nn.functional.scaled_dot_product_attention(*[images] * 3, is_causal=causal)
    profile.export_chrome_trace("theirs.json")


def collectives():
    dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)
    kept = torch.ones(1000, dtype=torch.float64)
    dist.all_reduce(kept)
    dist.destroy_process_group()


def pretended_allocator():
    def totals(device):
        return {
            "allocated_bytes": {"all": {"current": 10 + device, "peak": 20}},
            "reserved_bytes": {"all": {"current": 30}},
        }

    model = torch.nn.Linear(2, 2)
    optimiser = torch.optim.SGD(model.parameters(), lr=0.1)
    optimiser.step()
    torch._C._cuda_getDevice, torch._C._cuda_memoryStats = lambda: 1, totals
    torch.cuda._initialized = True
    optimiser.step()
    optimiser.step()
    sum(number for number in range(9))
    torch.cuda._initialized = False


def in_profiles():
    import tracebay

    @tracebay.range("decorated")
    def add(tensor):
        return tensor + 1

    @torch.compile(fullgraph=True, backend="eager")
    def compiled(tensor):
        with tracebay.range("inside", size=3):
            tracebay.instant("mark")
            return add(tensor) * 2

    assert compiled(torch.ones(1)).item() == 4
    opencl_operator.scale()
    for batches in 1, 2:
        with tracebay.profile() as profile:
            train(batches)
        names = Counter(
            row.name for row in profile.activities() if row.category != "gpu_user_annotation"
        )
        print(
            json.dumps([names["aten::addmm"], names["scale"], names[f"ProfilerStep#{batches - 1}"]])
        )


warnings.simplefilter("ignore")
torch.set_num_threads(1)
modes = {"workers": lambda: train(workers=2), **globals()}
modes[sys.argv[1]]()
