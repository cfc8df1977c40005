"""The findings of a GPT-2 job with one planted cause, beside its healthy twin, on a real GPU."""

import statistics
import sys

import pytest
from support.kineto_files import summary

JOB = """
import sys, time, torch
from transformers import GPT2Config, GPT2LMHeadModel

cause = sys.argv[1]
with torch.device("cuda"):
    model = GPT2LMHeadModel(GPT2Config(use_cache=False))
optimiser = torch.optim.AdamW(model.parameters(), fused=True)
tokens = torch.randint(50_000, (1, 32) if cause == "launch_bound" else (32, 512))
extra = torch.ones(1 << 26) if cause == "pageable_copies" else torch.ones(1).pin_memory()

class Batches(torch.utils.data.IterableDataset):
    def __iter__(self):
        for _ in range(24):
            time.sleep(0.2 if cause == "input_stall" else 0)
            yield tokens

for batch in torch.utils.data.DataLoader(Batches(), batch_size=None, pin_memory=True):
    batch = batch.cuda(non_blocking=True)
    extra.cuda(non_blocking=True)
    with torch.autocast("cuda", torch.bfloat16):
        logits = model(batch, attention_mask=None).logits
        loss = torch.nn.functional.cross_entropy(logits.flatten(0, 1), batch.flatten())
    loss.backward()
    if cause == "blocking_sync":
        loss.item()
    with torch.profiler.record_function("log"):
        time.sleep(0.02 if cause in ("healthy", "blocking_sync") else 0)
    optimiser.step()
    optimiser.zero_grad()
torch.cuda.synchronize()
"""


def run(tracebay, cause):
    recording = tracebay.record(sys.executable, "-c", JOB, cause)
    print(recording.stderr)
    return summary(tracebay, recording.capture)


def median_of(result, key):
    return statistics.median(step["processes"][0][key] for step in result["steps"])


@pytest.mark.parametrize("cause", ["input_stall", "blocking_sync", "pageable_copies"])
def test_the_top_finding_has_the_time_that_the_healthy_twin_saves(tracebay, cause):
    healthy, planted = run(tracebay, "healthy"), run(tracebay, cause)
    assert healthy["findings"] == []
    top, steps = planted["findings"][0], planted["steady_state"][0]["steps"]
    assert top["kind"] == cause
    lost = median_of(planted, "span_ns") - median_of(healthy, "span_ns")
    assert top["at_stake_ns"] / steps == pytest.approx(lost, rel=0.1)


def test_equal_runs_pass_the_gate_and_a_slower_one_does_not(tracebay):
    first, second, slower = (
        tracebay.record(sys.executable, "-c", JOB, cause).capture
        for cause in ("healthy", "healthy", "pageable_copies")
    )
    tracebay.run("diff", first, second, "--fail-above", "2%")
    assert (
        "aten::copy_" in tracebay.run("diff", first, slower, "--fail-above", "5%", check=3).stdout
    )


def test_a_tiny_batch_is_bound_by_its_launches(tracebay):
    result = run(tracebay, "launch_bound")
    top, steps = result["findings"][0], result["steady_state"][0]["steps"]
    assert top["kind"] == "launch_bound"
    assert top["at_stake_ns"] / steps == pytest.approx(median_of(result, "idle_ns"), rel=0.1)
