"""Operators by shape and with their backward pass, modelled rates, and short kernel names."""

import itertools
import json
from pathlib import Path

import pytest
from support.kineto_files import kernel, launch, operator, pick, summary, summary_of, write_trace

HALF = "c10::Half"


class Calls:
    def __init__(self):
        self.events, self.numbers = [], itertools.count(1)

    def add(self, name, at, length, device_us=0, dims=None, kind=HALF, values=None, **args):
        if dims is not None:
            args["Input Dims"] = dims
            args["Input type"] = [kind if each else "Scalar" for each in dims]
        if values is not None:
            args["Concrete Inputs"] = values
        self.events.append(operator(name, at, length, **args))
        if device_us:
            number = next(self.numbers)
            self.events.append(launch(at + length - 2, number, tid=args.get("tid", 100)))
            self.events.append(kernel("k", 10_000 * number, device_us, correlation=number))
        return self


def inputs(*given):
    return {
        "dims": [each if isinstance(each, list) else [] for each in given],
        "values": ["" if isinstance(each, list) else each for each in given],
    }


IMAGES, FILTERS = [2, 6, 9, 9], [4, 3, 3, 3]
STRIDED = ("[2, 2]", "[1, 1]", "[1, 1]")
QUERY, KEY, VALUE = [2, 8, 10, 16], [2, 4, 20, 16], [2, 4, 20, 32]
ATTENTION_ELEMENTS = 2560 + 2560 + 5120 + 5120
FLASH = "aten::_scaled_dot_product_flash_attention"


@pytest.mark.parametrize(
    ("name", "given", "flops", "elements"),
    [
        ("aten::mm", ([3, 5], [5, 7]), 2 * 3 * 5 * 7, 15 + 35 + 21),
        ("aten::addmm", ([7], [3, 5], [5, 7], "1", "1"), 210 + 21, 7 + 71),
        ("aten::bmm", ([2, 3, 5], [2, 5, 7]), 420, 142),
        # The output is 2 x 4 x 5 x 5, and transposed 2 x 6 x 18 x 18.
        (
            "aten::convolution",
            (IMAGES, FILTERS, "", *STRIDED, "False", "[0, 0]", "2"),
            2 * 200 * 27,
            972 + 108 + 200,
        ),
        (
            "aten::convolution",
            (IMAGES, [6, 3, 3, 3], "", *STRIDED, "True", "[1]", "2"),
            2 * 972 * 27,
            972 + 162 + 3888,
        ),
        (
            "aten::convolution_backward",
            (
                [2, 4, 5, 5],
                IMAGES,
                FILTERS,
                "[0]",
                *STRIDED,
                "False",
                "[0]",
                "2",
                "[True, True, False]",
            ),
            4 * 200 * 27,
            2 * 1280,
        ),
        (FLASH, (QUERY, KEY, VALUE, "0.", "False"), 2 * 160 * 20 * 48, ATTENTION_ELEMENTS),
        (FLASH, (QUERY, KEY, VALUE, "0.", "True"), 160 * 20 * 48, ATTENTION_ELEMENTS),
        (
            f"{FLASH}_backward",
            (QUERY, QUERY, KEY, VALUE, *[""] * 7, "False"),
            2 * 160 * 20 * 112,
            2 * ATTENTION_ELEMENTS,
        ),
    ],
)
def test_the_modelled_rates(tracebay, name, given, flops, elements):
    result = summary_of(tracebay, Calls().add(name, 0, 10, 4, **inputs(*given)).events)
    for (row,) in result["operators"], result["shapes"]:
        assert row["modelled_tflop_per_s"] == pytest.approx(flops / 4e6)
        assert row["modelled_gb_per_s"] == pytest.approx(2 * elements / 4e3)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        (FLASH, {"dims": [QUERY, KEY, VALUE, [], []]}),
        ("aten::convolution", {"dims": [IMAGES, FILTERS, *[[]] * 7]}),
        (
            "aten::convolution",
            inputs(IMAGES, FILTERS, "", "[0, 0]", *STRIDED[1:], "False", "[0]", "1"),
        ),
        ("aten::mm", {"dims": [[3, 5], [6, 7]]}),
        ("aten::mm", {"dims": [[3, 5]]}),
        ("aten::mm", {"dims": [[3, "x"], [{"a": 1}, [[[7]]]]]}),
        ("aten::mm", {"dims": [[3, 5], [5, 7]], "kind": "acme::Float3"}),
    ],
)
def test_nothing_is_modelled_from_inputs_that_do_not_tell(tracebay, name, arguments):
    (row,) = summary_of(tracebay, Calls().add(name, 0, 10, 4, **arguments).events)["shapes"]
    assert pick(row, "device_ns", "modelled_tflop_per_s", "modelled_gb_per_s") == (4000, None, None)


def test_autocasts_outer_call_is_not_modelled_again(tracebay, tmp_path):
    dims = [[100, 100], [100, 100]]
    calls = Calls().add("aten::mm", 0, 50, 6, dims, "float").add("aten::mm", 10, 20, 2, dims)
    path = write_trace(tmp_path / "t.json", calls.events)
    result = summary(tracebay, path)
    assert pick(result["operators"][0], "device_ns", "modelled_tflop_per_s") == (8000, 1)
    assert [
        pick(row, "shapes", "types", "device_ns", "modelled_tflop_per_s")
        for row in result["shapes"]
    ] == [
        ("[100, 100], [100, 100]", "float, float", 8000, None),
        ("[100, 100], [100, 100]", f"{HALF}, {HALF}", 2000, 1),
    ]
    assert "* modelled from the shapes" in tracebay.run("summary", path).stdout


@pytest.mark.parametrize("wrapper_has_number", [True, False], ids=["Kineto's", "ours"])
def test_the_backward_pass_goes_to_the_operator_that_made_its_node(tracebay, wrapper_has_number):
    def number(value, thread=0):
        return {"Sequence number": value, "Fwd thread id": thread}

    calls = Calls()
    for index, size in enumerate([4, 8]):
        calls.add("aten::linear", 100 * index, 50, 0, [[size]], **number(index))
        calls.add("aten::addmm", 100 * index + 10, 20, 1, [[size]], **number(index))
        at, back = 900 - 100 * index, number(index, 1)
        wrapper = "autograd::engine::evaluate_function: AddmmBackward0"
        calls.add(wrapper, at, 50, 1, tid=101, **(back if wrapper_has_number else {}))
        calls.add("AddmmBackward0", at + 10, 20, 10 * size, tid=101, **back)
    result = summary_of(tracebay, calls.events)
    backward = {row["name"]: row["backward_device_ns"] for row in result["operators"]}
    assert {name: time for name, time in backward.items() if time} == {"aten::addmm": 122_000}
    assert [pick(row, "name", "shapes", "backward_device_ns") for row in result["shapes"]] == [
        ("aten::addmm", "[8]", 81_000),
        ("aten::addmm", "[4]", 41_000),
    ]


@pytest.mark.slow
def test_operator_times_equal_key_averages(tracebay, traces, peer):
    path, script = traces / "h100/gpt2_eager.json.gz", Path(__file__).with_name("key_averages.py")
    theirs = json.loads(tracebay.execute(peer("torch-newest") / "bin/python", script, path).stdout)
    ours = {row["name"]: row for row in summary(tracebay, path)["operators"]}
    assert ours.keys() == theirs.keys()
    for name, (own_us, total_us) in theirs.items():
        assert ours[name]["self_device_ns"] == pytest.approx(1000 * own_us, abs=1)
        # Theirs counts an operator inside another of the same name twice.
        if name in ("aten::arange", "aten::addmm", "aten::pow", "aten::linear"):
            assert total_us / 2 <= ours[name]["device_ns"] / 1000 + 0.001 < total_us
        else:
            assert ours[name]["device_ns"] == pytest.approx(1000 * total_us, abs=1)


def shown_kernels(tracebay, path):
    table = (
        tracebay.run("summary", path, "--top", 500).stdout.split("\nKernels")[1].split("\n\n")[0]
    )
    _, titles, *rows = table.splitlines()
    return [row[titles.index("Name") :] for row in rows]


def test_a_short_name_keeps_what_differs(tracebay, tmp_path):
    def elementwise(width, functor):
        arguments = f"at::native::{functor}, std::array<char*, 3ul> "
        function = f"at::native::vectorized_elementwise_kernel<{width}, {arguments}>"
        return f"void {function}(int, {arguments})"

    tensile = "Cijk_Alik_Bljk_BBS_BH_MT128x128x64_MI16x16x1_SN_LDSB1_{}_AFC1_AFEM8_WG32_8_1_WGM8"
    names = {
        elementwise(
            4, "CUDAFunctor_add<float>"
        ): "vectorized_elementwise_kernel<CUDAFunctor_add> [4]",
        elementwise(
            8, "CUDAFunctor_add<c10::Half>"
        ): "vectorized_elementwise_kernel<CUDAFunctor_add> [8]",
        elementwise(
            4, "BinaryFunctor<float, internal::MulFunctor<float> >"
        ): "vectorized_elementwise_kernel<MulFunctor>",
        "void brief<float, 4>(int)": "void brief<float, 4>(int)",
    }
    long_names = [
        tensile.format("GSU1"),
        tensile.format("GSU2"),
        "x" * 99 + "é" * 99,
        "x" * 98 + "é" * 99,
        "<" * 99,
        "(" * 99 + ")",
    ]
    events = [
        kernel(name, 100 * index, 50 - index) for index, name in enumerate([*names, *long_names])
    ]
    shown = shown_kernels(tracebay, write_trace(tmp_path / "t.json", events))
    assert shown[:4] == list(names.values())
    assert [name[-6:] for name in shown[4:6]] == ["[GSU1]", "[GSU2]"]
    assert len(set(shown)) == len(events)


def test_no_two_kernels_of_a_real_job_look_the_same(tracebay, traces):
    shown = shown_kernels(tracebay, traces / "h100/gpt2_eager.json.gz")
    assert len(set(shown)) == len(shown) > 50
    assert "unrolled_elementwise_kernel<direct_copy_kernel_cuda>" in shown[1]


@pytest.mark.parametrize("value", ["0", "-1", "1.5", "many"])
def test_a_bad_top_is_refused(tracebay, value):
    assert (
        "--top takes a whole number"
        in tracebay.run("summary", "x", f"--top={value}", check=2).stderr
    )
