"""The ITT backend, with PyPI's ittapi and the oneDNN inside PyTorch."""

import textwrap

import pytest


@pytest.mark.parametrize(("backends", "is_on"), [(None, False), ("all", False), ("all,itt", True)])
def test_it_is_off_unless_it_is_named(tracebay, backends, is_on):
    shown = tracebay.record("sh", "-c", "echo $INTEL_LIBITTNOTIFY64", backends=backends).stdout
    assert shown.endswith("/itt.so\n") == is_on


@pytest.mark.slow
def test_tasks_overlapped_tasks_and_the_name_of_a_thread(tracebay, peer):
    script = """
        import ittapi
        ittapi.thread_set_name("worker")
        first, second = (ittapi.overlapped_task(name, domain="net") for name in ("first", "second"))
        with ittapi.nested_task("outer", domain="solver"), ittapi.nested_task("inner"):
            first.begin(); second.begin(); first.end(); second.end()
    """
    python = peer("annotations") / "bin/python"
    command = [python, "-c", textwrap.dedent(script)]
    trace = tracebay.record(*command, backends="itt", flags=["--strict"]).export()
    outer, inner, first, second = events = trace.slices("user_annotation")
    assert [event["name"] for event in events] == ["outer", "inner", "first", "second"]
    assert (outer["args"]["domain"], first["args"]["domain"]) == ("solver", "net")
    assert outer["tid"] == inner["tid"] != first["tid"] != second["tid"]
    assert not any("unfinished" in event["args"] for event in events)
    assert trace.select(name="thread_name", tid=outer["tid"])[0]["args"]["name"].endswith(
        "(worker)"
    )


@pytest.mark.slow
def test_onednn_reports_its_primitives_inside_pytorchs_operators(tracebay, peer):
    code = "import torch; torch.nn.Conv2d(8, 8, 3)(torch.ones(4, 8, 32, 32))"
    python = peer("torch-newest") / "bin/python"
    trace = tracebay.record(python, "-c", code, backends="itt,pytorch").export()
    (operator,) = trace.slices("cpu_op", name="aten::conv2d")
    tasks = trace.slices("user_annotation", name="convolution", tid=operator["tid"])
    (task, *_) = (e for e in tasks if e["args"]["domain"] == "dnnl::primitive::execute")
    assert operator["ts"] < task["ts"] < operator["ts"] + operator["dur"]
