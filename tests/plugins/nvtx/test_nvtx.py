"""The NVTX backend, with the real headers, PyPI's nvtx and the real NCCL."""

import sys
import textwrap
from pathlib import Path

import pytest
from support import puppet
from support.accounts import account
from support.kineto_files import pick, summary
from support.product import SOURCE


@pytest.fixture
def packages(peer):
    return next(peer("annotations").glob("lib/python3*/site-packages"))


@pytest.fixture
def client(tracebay, packages):
    (header,) = packages.glob("nvidia/*/include/nvtx3/nvToolsExt.h")
    source = Path(__file__).with_name("client.cpp")
    includes = ["-isystem", header.parents[1], f"-I{SOURCE}"]
    tracebay.execute("c++", "-std=c++20", *includes, source, "-o", "client")
    return tracebay.folder / "client"


def args_by_name(trace):
    events = trace.slices("user_annotation") + trace.select(ph="i")
    return {e["name"]: {k: v for k, v in e["args"].items() if k != "External id"} for e in events}


@pytest.mark.slow
def test_ranges_marks_domains_and_names(tracebay, client):
    recording = tracebay.record(client, "ranges", flags=["--strict"])
    assert recording.stdout == "0 0 1 1 0 0 -1 "
    trace = recording.export()
    assert args_by_name(trace) == {
        "first": {},
        "registered": {"domain": "solver", "category": "setup", "payload": -5},
        "wide é😀": {},
        "mark": {"category": 9, "payload": 1.5},
        "started": {},
    }
    ends = {e["name"]: e["ts"] + e["dur"] for e in trace.slices("user_annotation")}
    assert ends["first"] < ends["registered"]
    rows = {e["tid"]: e["args"]["name"] for e in trace.select(name="thread_name")}
    assert rows[trace.select(name="first")[0]["tid"]].endswith("(main loop)")
    assert rows[trace.select(name="started")[0]["tid"]] == "ranges across threads"


@pytest.mark.slow
def test_payloads_are_decoded_or_marked(tracebay, client):
    common = {"small": -3, "domain": "d", "payload not decoded": True}
    assert args_by_name(tracebay.record(client, "payloads").export()) == {
        "titled": {**common, "ratio": 0.25, "code": "abc", "colour": "green", "payload": 7},
        "(unnamed)": common,
    }


@pytest.mark.slow
def test_nesting_beyond_the_limit_is_counted(tracebay, client):
    trace = tracebay.record(client, "deep").export()
    assert pick(account(trace, "nvtx"), "written", "dropped") == (512, 3)
    assert not any("unfinished" in event["args"] for event in trace.select(ph="X"))


@pytest.mark.slow
def test_a_forked_helper_leaves_no_file(tracebay, client):
    recording = tracebay.record(client, "forked", flags=["--strict"])
    assert args_by_name(recording.export()) == {"parent": {}}
    assert len(list(recording.capture.iterdir())) == 1


@pytest.mark.slow
def test_pythons_ranges_own_launches(tracebay, packages):
    script = f"""
        sys.path.append({str(packages)!r})
        import nvtx
        with nvtx.annotate("outer", domain="mine", category="io", payload=3):
            request = nvtx.start_range("request")
            p.work("k", 50)
            nvtx.end_range(request)
    """
    recording = puppet.record(tracebay, script, backends="puppet,nvtx")
    ranges = summary(tracebay, recording.capture)["ranges"]
    assert [pick(row, "name", "device_ns") for row in ranges] == [("outer", 50), ("request", 0)]
    outer = args_by_name(recording.export())["outer"]
    assert pick(outer, "domain", "category", "payload") == ("mine", "io", 3)


@pytest.mark.slow
def test_a_forked_child_is_traced_once_it_records_something_else(tracebay, packages):
    script = f"""
        sys.path.append({str(packages)!r})
        import nvtx
        if os.fork() != 0:
            sys.exit(os.wait()[1])
        nvtx.mark("before")
        api.instant(b"own", None, size(0))
        nvtx.mark("after")
    """
    trace = puppet.record(tracebay, script, backends="puppet,nvtx").export()
    assert list(args_by_name(trace)) == ["own", "after"]


@pytest.mark.slow
def test_nccl_tells_the_size_of_a_collective_even_without_a_gpu(tracebay, packages):
    script = f"""
        import ctypes
        nccl = ctypes.CDLL({str(packages / "nvidia/nccl/lib/libnccl.so.2")!r})
        float32, maximum = 7, 2
        nccl.ncclAllReduce(None, None, ctypes.c_size_t(1000), float32, maximum, None, None)
    """
    trace = tracebay.record(sys.executable, "-c", textwrap.dedent(script), backends="nvtx").export()
    assert args_by_name(trace)["ncclAllReduce"] == {
        "domain": "NCCL",
        "NCCL communicator ID": 0,
        "Message size [bytes]": 4000,
        "payload not decoded": True,  # NCCL declares its reductions only with a communicator.
    }


def test_another_tool_keeps_the_variable(tracebay):
    show = ["sh", "-c", "echo $NVTX_INJECTION64_PATH"]
    assert tracebay.record(*show).stdout.endswith("/nvtx.so\n")
    recording = tracebay.record(*show, env={"NVTX_INJECTION64_PATH": "/opt/theirs.so"})
    assert recording.stdout == "/opt/theirs.so\n"
    assert "names another tool, which gets the annotations: /opt/theirs.so" in recording.stderr
