"""What unmodified programs say about themselves, with every backend, on a real GPU."""

import sys
import textwrap

from support.kineto_files import summary

MODEL = """
import torch
from transformers import GPT2Config, GPT2LMHeadModel
with torch.device("cuda"):
    model = GPT2LMHeadModel(GPT2Config(n_layer=2, use_cache=False))
    tokens = torch.randint(50_000, (4, 128))
"""


def record(tracebay, script, *flags, prelude=""):
    (tracebay.folder / "job.py").write_text(prelude + textwrap.dedent(script))
    recording = tracebay.record(sys.executable, "job.py", flags=flags)
    print(recording.stderr, tracebay.run("summary", recording.capture).stdout[-3000:])
    result = summary(tracebay, recording.capture)
    assert result["loss"] == []
    return result, recording.export()


def by_name(rows):
    return {row["name"]: row for row in rows}


def test_training_has_steps_operators_lines_and_memory(tracebay):
    script = """
        optimiser = torch.optim.AdamW(model.parameters())
        for _ in range(4):
            with torch.cuda.nvtx.range("forward"):
                loss = model(tokens, labels=tokens).loss
            with torch.profiler.record_function("backward"):
                loss.backward()
            optimiser.step()
            optimiser.zero_grad()
    """
    result, trace = record(tracebay, script, "--strict", "--detail", "full", prelude=MODEL)
    assert [step["step"] for step in result["steps"]] == [0, 1, 2, 3]
    ranges = by_name(result["ranges"])
    assert ranges["backward"]["device_ns"] > ranges["forward"]["device_ns"] > 0
    work = result["totals"]["kernels"]["total_ns"]
    assert sum(row["self_device_ns"] for row in result["operators"]) > 0.99 * work
    assert sum(row["device_ns"] for row in result["lines"]) > 0.99 * work
    in_model = sum(row["device_ns"] for row in result["lines"] if "transformers" in row["name"])
    assert in_model > ranges["backward"]["device_ns"]
    samples = trace.select(ph="C", name="PyTorch allocator, cuda:0")
    assert len(samples) == 4
    in_use = trace.select(ph="C", name="Memory in use")[-1]["args"]["bytes"]
    assert in_use >= samples[-1]["args"]["reserved bytes"] > samples[-1]["args"]["allocated bytes"]


def test_replays_belong_to_the_operators_and_ranges_of_the_capture(tracebay):
    script = """
        model.eval()
        graph = torch.cuda.CUDAGraph()
        with torch.no_grad():
            hidden = torch.randn(4, 128, 768, device="cuda")
            def forward(x=hidden):
                for block in model.transformer.h:
                    with torch.profiler.record_function("block"):
                        x = block(x)
                        x = x[0] if isinstance(x, tuple) else x
                return model.lm_head(x)
            forward()
            with torch.profiler.record_function("capture"), torch.cuda.graph(graph):
                forward()
        for _ in range(20):
            with torch.profiler.record_function("replay"):
                graph.replay()
        torch.cuda.synchronize()
    """
    result, trace = record(tracebay, script, "--strict", prelude=MODEL)
    replayed = [e for e in trace.select(ph="X") if "graph id" in e.get("args", {})]
    owned = sum(e["dur"] for e in replayed if "graph operators" in e["args"])
    whole = sum(e["dur"] for e in replayed)
    print(f"{owned} of {whole} us of replays have an operator")
    assert owned > whole * 95 / 100 > 0
    assert {e["args"].get("graph ranges") for e in replayed} == {"block", None}
    assert by_name(result["ranges"])["replay"]["device_ns"] == whole * 1000


def test_compiled_code(tracebay):
    script = """
        import torch
        f = torch.compile(lambda x: (x.sin() * 2).softmax(-1))
        for _ in range(5):
            f(torch.ones(256, 256, device="cuda"))
        torch.cuda.synchronize()
    """
    result, _ = record(tracebay, script, "--detail", "full")
    regions = [
        row for row in result["operators"] if row["name"].startswith("Torch-Compiled Region")
    ]
    assert max(row["device_count"] for row in regions) >= 5


def test_jax(tracebay):
    script = """
        import os; os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
        import jax, jax.numpy as jnp
        @jax.jit
        def layer(x): return jnp.tanh(x * 2).sum()
        for _ in range(5):
            layer(jnp.ones((512, 512))).block_until_ready()
    """
    result, _ = record(tracebay, script, "--detail", "full")
    assert any("layer" in row["name"] and row["device_ns"] > 0 for row in result["ranges"])
    assert any("job.py" in row["name"] for row in result["lines"])


def test_a_collective_of_nccl(tracebay):
    script = """
        import torch, torch.distributed as dist
        dist.init_process_group("nccl", f"file://{__file__}.store", rank=0, world_size=1)
        dist.all_reduce(torch.ones(1000, device="cuda"))
        dist.destroy_process_group()
    """
    _, trace = record(tracebay, script, "--strict")
    (reduce,) = [
        e["args"]
        for e in trace.slices("cpu_op", name="record_param_comms")
        if e["args"].get("Collective name") == "allreduce"
    ]
    assert (reduce["In msg nelems"], reduce["Group size"], reduce["dtype"]) == (1000, 1, "Float")
    (call,) = trace.slices("user_annotation", name="ncclAllReduce")
    assert call["args"]["Message size [bytes]"] == 4000
    assert call["args"]["Reduction operation"] == "Sum"
    assert any("No. of ranks" in e["args"] for e in trace.slices("user_annotation"))
