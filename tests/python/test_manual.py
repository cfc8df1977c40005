"""The README and the walk-through, with PyTorch on the CPU. on_gpu/ checks their findings."""

import os

import pytest
from support.kineto_files import summary
from support.manual import follow
from support.product import COMMAND, Trace

pytestmark = [pytest.mark.slow, pytest.mark.unsanitized]


@pytest.fixture
def env(peer, source_package):
    path = f"{COMMAND.parent}:{peer('torch-newest')}/bin:{os.environ['PATH']}"
    return {"PATH": path, "PYTHONPATH": source_package, "OMP_NUM_THREADS": 1}


def test_the_readme(tracebay, env):
    outputs = follow(tracebay, "README.md", env)
    assert "Capture: run" in outputs["tracebay record -o run -- python3 examples/train.py"][1]
    assert "aten::conv2d" in (tracebay.folder / "run.html").read_text()
    assert (tracebay.folder / "spike.pftrace").stat().st_size > 1000
    assert Trace(tracebay.folder / "solve.json").slices("cpu_op", name="aten::linalg_inv")


def test_the_walk_through(tracebay, env):
    outputs = follow(tracebay, "docs/walk-through.md", env)
    assert all("step time: " in text for text in outputs["tracebay diff slow fixed --top 3"])
    for run, loader in ("slow", "_SingleProcess"), ("fixed", "_MultiProcessing"):
        figures = summary(tracebay, run)
        assert len(figures["steps"]) == 60
        assert any(loader in row["name"] for row in figures["ranges"])
