"""The PyTorch backend, on unmodified programs in three releases of the real PyTorch."""

import json
import shutil
import sys
from collections import Counter
from pathlib import Path

import pytest
from support.kineto_files import pick, summary
from support.product import PREFIX, SOURCE, Trace, compile_program
from support.readers.run import hta, tensorboard

PROGRAM = Path(__file__).with_name("program.py")
FULL = ["--detail", "full"]


class Torch:
    def __init__(self, tracebay, python):
        self.tracebay, self.python = tracebay, python
        self.env = {"PYTHONPATH": f"{SOURCE}/tests/python/programs:."}

    def record(self, mode, *flags, **options):
        command = [self.python, "-B", PROGRAM, mode]
        return self.tracebay.record(*command, env=self.env, flags=["--strict", *flags], **options)


def torch_fixture(*versions):
    @pytest.fixture(params=[pytest.param(version, marks=pytest.mark.slow) for version in versions])
    def fixture(request, tracebay, peer):
        return Torch(tracebay, peer(f"torch-{request.param}") / "bin/python")

    return fixture


torch = torch_fixture("2.5", "oldest", "newest")
newest = torch_fixture("newest")


def by_name(rows):
    return {row["name"]: row for row in rows}


def test_training_has_steps_and_device_time_by_range_operator_and_line(tracebay, torch):
    recording = torch.record("workers", *FULL)
    assert "warning" not in recording.stderr
    assert len(list(recording.capture.iterdir())) == 1
    result, trace = summary(tracebay, recording.capture), recording.export()
    assert summary(tracebay, trace.path) == result
    assert [step["step"] for step in result["steps"]] == [0, 1, 2]
    ranges, operators = by_name(result["ranges"]), by_name(result["operators"])
    assert pick(ranges["forward"], "count", "device_count") == (3, 9)
    assert ranges["iteration"]["device_count"] == 12
    assert pick(operators["demo::scale"], "count", "device_count") == (3, 9)
    assert operators["Scale"]["device_ns"] == operators["demo::scale"]["self_device_ns"]
    assert operators["ScaleBackward"]["device_count"] == 3

    forward, backward = (
        trace.slices("cpu_op", name=n)[0] for n in ("aten::addmm", "AddmmBackward0")
    )
    assert pick(forward["args"], "Sequence number", "Fwd thread id") == (
        backward["args"]["Sequence number"],
        0,
    )
    assert backward["args"]["Fwd thread id"] > 0
    (of_backward,) = (row for row in result["lines"] if row["name"].endswith("train"))
    assert of_backward["device_ns"] == operators["ScaleBackward"]["device_ns"]


@pytest.mark.parametrize("flags", [[], FULL])
def test_tensorboard_and_hta_read_the_operators(tracebay, newest, flags):
    capture = newest.record("train", *flags).capture
    for tool in "tensorboard", "hta":
        tracebay.run("export", capture, "--for", tool, "-o", tool)
    ours = by_name(summary(tracebay, capture)["operators"])["demo::scale"]
    [shown] = tensorboard(tracebay.folder / "tensorboard")[0].values()
    scale = shown["operators"]["demo::scale"]
    assert scale["calls"] == 3
    assert scale["device_self_duration"] == pytest.approx(ours["self_device_ns"] / 1000, abs=1)
    assert shown["operators"]["aten::addmm"]["calls"] == 3
    [ranks] = hta(tracebay.folder / "hta")
    assert len(ranks[0]["launches"]) == 12
    assert ranks[0]["critical_path"]["cpu_bound"] > 0


def test_operators_and_shapes_equal_those_of_the_profiler_beside_it(tracebay, torch):
    ours = torch.record("beside_the_profiler", *FULL).export()

    def compared(trace):
        (around,) = trace.slices("user_annotation", name="compared")
        return Counter(
            (e["cat"], e["name"], *tensors_of(e["args"]))
            for e in trace.select(ph="X")
            if e["cat"] in ("cpu_op", "user_annotation")
            and around["ts"] < e["ts"] < around["ts"] + around["dur"]
            and not e["name"].startswith("ProfilerStep#")
        )

    def tensors_of(args):
        inputs = zip(args.get("Input Dims", []), args.get("Input type", []), strict=True)
        return [(str(dims), kind) for dims, kind in inputs if dims not in ([], [0])]

    assert compared(ours) == compared(Trace(tracebay.folder / "theirs.json"))
    assert compared(ours).total() > 300
    steps = [e["name"] for e in ours.slices("user_annotation") if "ProfilerStep#" in e["name"]]
    assert sorted(steps) == [
        *(f"ProfilerStep#{number}" for number in range(3)),
        *(f"torch.profiler.ProfilerStep#{number}" for number in range(2)),
    ]


def test_strides_and_flags_equal_those_of_the_profiler_beside_it(tracebay, torch):
    def values(trace):
        """Kineto also has the numbers that are not whole."""
        return [
            (
                e["name"],
                [value for value in e["args"]["Concrete Inputs"] if value not in ("", "0.")],
            )
            for e in trace.slices("cpu_op")
            if e["name"].startswith(("aten::convolution", "aten::_scaled_dot_product_"))
        ]

    ours = values(torch.record("costly_operators", *FULL).export())
    assert ours == values(Trace(tracebay.folder / "theirs.json"))
    assert ours[1][1][-1] == "[False, True, True]"
    assert [found for _, found in ours[-2:]] == [["True"], ["False"]]


def test_tensors_without_plain_sizes_disturb_nothing(torch):
    recording = torch.record("odd_tensors", "--quiet", *FULL)
    assert recording.stderr == ""
    trace = recording.export()
    shapes = [
        pick(e["args"], "Input Dims", "Input type")
        for e in trace.slices("cpu_op", name="aten::neg")
    ]
    assert ([[1] * 7], ["c10::Half"]) in shapes
    assert ([[]], ["float"]) in shapes
    assert any(
        e["args"]["Input Dims"] == [[], []] for e in trace.slices("cpu_op", name="aten::cat")
    )


def test_light_keeps_ranges_steps_and_the_size_of_a_collective(torch):
    trace = torch.record("collectives", "--detail", "light").export()
    assert not trace.slices("cpu_op")
    (reduce,) = trace.slices("user_annotation", name="gloo:all_reduce")
    assert pick(reduce["args"], "Input Dims", "Input type") == ([[1000]], ["double"])


def test_a_setting_names_the_range_that_is_a_step(newest):
    trace = newest.record("train", config={"pytorch": {"step": "iter*"}}).export()
    steps = [e for e in trace.slices("user_annotation") if e["name"].startswith("ProfilerStep#")]
    iterations = trace.slices("user_annotation", name="iteration")
    others = trace.slices("user_annotation", name="Optimizer.zero_grad#AdamW.zero_grad")
    for step, iteration, after in zip(steps, iterations, others, strict=True):
        assert step["ts"] <= iteration["ts"]
        assert iteration["ts"] + iteration["dur"] <= step["ts"] + step["dur"] <= after["ts"]
    assert steps[1]["ts"] > others[0]["ts"]
    assert not any("Input Dims" in e["args"] for e in trace.slices("cpu_op"))


def test_the_allocator_is_sampled_at_each_step_once_its_device_runs(newest):
    samples = newest.record("pretended_allocator").export().select(ph="C")
    totals = {"allocated bytes": 11, "peak allocated bytes": 20, "reserved bytes": 30}
    assert [pick(e, "name", "args") for e in samples] == [("PyTorch allocator, cuda:1", totals)] * 2


def test_profiles_have_operators_and_ranges_do_not_break_compiled_graphs(tracebay, torch):
    shutil.copytree(SOURCE / "python/tracebay", tracebay.folder / "tracebay")
    (tracebay.folder / "tracebay/lib").symlink_to(PREFIX / "lib")
    shown = tracebay.execute(torch.python, "-B", PROGRAM, "in_profiles", env=torch.env).stdout
    assert [json.loads(line) for line in shown.splitlines()] == [[1, 2, 1], [2, 4, 1]]


def test_it_stands_back_from_a_library_that_it_does_not_know(tracebay):
    compile_program(tracebay, "int x;", "-shared", name="empty.c", output="libtorch_cpu.so")
    code = "import ctypes; ctypes.CDLL('./libtorch_cpu.so'); import csv; print('ran')"
    recording = tracebay.record(sys.executable, "-c", code, backends="pytorch")
    assert recording.stdout == "ran\n"
    assert (
        "differs from the releases that are known: it lacks _ZN2at17addGlobal" in recording.stderr
    )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"shape": True}, "there are operators, shapes and step"),
        ({"step": 3}, "step must be a text"),
    ],
)
def test_a_bad_setting_is_named(tracebay, settings, message):
    assert message in tracebay.record("true", config={"pytorch": settings}, check=2).stderr


def test_a_pause_has_no_operators_and_its_steps_keep_their_numbers(tracebay, torch):
    script = """if True:
        import ctypes, torch
        api = ctypes.CDLL("libtracebay.so.0")
        weight = torch.ones(3, requires_grad=True)
        optimiser = torch.optim.SGD([weight], lr=0.1)
        for step in range(12):
            if step in (2, 8):
                assert api.tracebay_resume() == 0
            if step in (5, 11):
                assert api.tracebay_pause() == 0
            weight.cos().sum().backward()
            optimiser.step()
    """
    recording = tracebay.record(torch.python, "-c", script, flags=["--paused", "--strict"])
    result = summary(tracebay, recording.capture)
    assert by_name(result["operators"])["CosBackward0"]["count"] == 6
    # A step begins as the one before it ends, so 2 and 8 began in a pause.
    assert [step["step"] for step in result["steps"]] == [3, 4, 9, 10]
