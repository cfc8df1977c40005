"""What a plugin can say about the program, and the C API's share of the same."""

import json
import textwrap

import pytest
from support import puppet
from support.accounts import account
from support.kineto_files import pick, summary
from support.product import LIBRARY, compile_program


def figures(result, key):
    return {row["name"]: pick(row, "count", "device_ns", "self_device_ns") for row in result[key]}


def test_a_plugins_spans_own_the_launches_of_another_backend(tracebay):
    script = """
        device = Puppet("puppet2")
        outer = p.begin("layer", index=3)
        linear = p.begin("linear", OPERATOR_SPAN)
        with api.range("the program's"):
            mm = p.begin("mm", OPERATOR_SPAN)
            device.work("gemm", 700)
            p.end(mm)
        device.work("bias", 30)
        p.end(linear)
        p.end(outer, loss=0.5)
    """
    recording = puppet.record(tracebay, script, backends="puppet,puppet2", flags=["--strict"])
    result, trace = summary(tracebay, recording.capture), recording.export()
    assert figures(result, "operators") == {"mm": (1, 700, 700), "linear": (1, 730, 30)}
    assert figures(result, "ranges") == {"layer": (1, 730, 30), "the program's": (1, 700, 700)}
    assert summary(tracebay, trace.path) == result
    (layer,) = trace.slices("user_annotation", name="layer")
    assert pick(layer["args"], "index", "loss") == (3, 0.5)
    (mm,), (gemm,) = trace.slices("cpu_op", name="mm"), trace.slices("kernel", name="gemm")
    assert gemm["args"]["External id"] == mm["args"]["External id"]
    assert account(trace, "puppet")["written"] == 3


@pytest.mark.concurrent
@pytest.mark.parametrize("afterwards", ["", "p.end(p.begin('later'))"])
def test_a_span_that_another_thread_ends_owns_nothing_later(tracebay, afterwards):
    script = f"""
        import threading
        span = p.begin("handed over")
        p.work("inside", 100)
        other = threading.Thread(target=p.end, args=[span]); other.start(); other.join()
        time.sleep(0.002)
        p.work("outside", 5)
        {afterwards}
    """
    recording = puppet.record(tracebay, script)
    assert figures(summary(tracebay, recording.capture), "ranges")["handed over"] == (1, 100, 100)
    (event,) = recording.export().slices("user_annotation", name="handed over")
    assert "unfinished" not in event["args"]


@pytest.mark.concurrent
def test_detached_ranges_overlap_end_anywhere_and_own_nothing(tracebay):
    script = """
        import threading
        first, second = u64(), p.begin("second", DETACHED_SPAN)
        api.must(api.range_start(b"first", None, size(0), c.byref(first)))
        p.begin("left open", DETACHED_SPAN)
        p.work("k")
        p.end(second, status=200)
        other = threading.Thread(target=lambda: api.must(api.range_finish(first)))
        other.start(); other.join()
        print(api.range_finish(first), api.range_finish(u64(0)), api.range_close(first))
    """
    recording = puppet.record(tracebay, script, flags=["--strict"])
    assert recording.stdout == f"{puppet.WRONG_STATE} 0 {puppet.WRONG_STATE}\n"
    trace = recording.export()
    ranges = {event["name"]: event for event in trace.slices("user_annotation")}
    assert ranges["second"]["args"]["status"] == 200
    assert [name for name, e in ranges.items() if "unfinished" in e["args"]] == ["left open"]
    assert trace.slices("puppet_runtime")[0]["tid"] not in {e["tid"] for e in ranges.values()}
    assert {row["device_ns"] for row in summary(tracebay, trace.path)["ranges"]} == {0}


def test_spans_that_are_open_at_the_end_are_marked(tracebay):
    trace = puppet.record(tracebay, "p.begin('r'); p.begin('op', OPERATOR_SPAN)").export()
    assert [(e["cat"], e["args"]["unfinished"]) for e in trace.select(ph="X")] == [
        ("user_annotation", True),
        ("cpu_op", True),
    ]


@pytest.mark.parametrize(
    "call", ["api.begin('r')", "api.step(u64(3))", "p.begin('r', DETACHED_SPAN)"]
)
def test_a_range_that_never_ends_is_kept_even_if_it_is_the_only_record(tracebay, call):
    assert len(puppet.record(tracebay, call).export().slices("user_annotation")) == 1


def test_only_steps_that_end_are_recorded_until_the_program_has_its_own(tracebay):
    script = """
        mark = lambda edge: p.context.mark_step(p.sink, edge)
        mark(STEP_ENDS)
        p.work("k", 10); mark(STEP_ENDS)
        p.work("between", 99); time.sleep(0.002)
        mark(STEP_BEGINS); p.work("k", 20); time.sleep(0.001); mark(STEP_ENDS)
        api.step(u64(7)); p.work("k", 30); mark(STEP_ENDS)
    """
    steps = summary(tracebay, puppet.record(tracebay, script).capture)["steps"]
    assert [(s["step"], s["processes"][0]["compute_ns"]) for s in steps] == [
        (0, 10),
        (1, 20),
        (7, 30),
    ]


def test_arrays_keep_their_values_and_their_nesting(tracebay):
    arrays = {
        "dims": [[8, -512], [], [2**62]],
        "texts": ['a"\\', "", "é" * 9],
        "flags": [True, False],
        "deep": [[[[0.5]]]],
        "after": 7,
    }
    script = f"""
        with api.range("r", {arrays!r}): pass
        odd = args_of({{"a": [float("nan"), 1.5], "b": [b"\\xff"]}})
        p.context.instant(p.sink, b"odd", odd, 2)
    """
    recording = puppet.record(tracebay, script)
    trace = recording.export()
    assert trace.slices("user_annotation")[0]["args"].items() >= arrays.items()
    assert trace.select(name="odd")[0]["args"] == {"a": [None, 1.5], "b": ["\ufffd"]}
    assert "were repaired: 1" in recording.stderr


def test_what_is_wrong_with_a_span_is_counted_or_refused(tracebay):
    script = """
        too_deep = args_of({"a": [[[[[1]]]]]})
        print(p.context.begin(p.sink, RANGE_SPAN, b"r", too_deep, 1), end=" ")
        print(p.begin(None), p.begin("r", 9))
        print(p.begin("r", a=[0] * 140_000), p.context.begin(p.sink + 1, RANGE_SPAN, b"r", None, 0))
        print(api.instant(b"i", too_deep, size(1)), api.last_error().decode())
        for junk in (0, 1, 2**63, 2**64 - 1): p.end(junk)
    """
    recording = puppet.record(tracebay, script)
    assert recording.stdout.startswith(f"0 0 0\n0 0\n{puppet.INVALID_ARGUMENT} ")
    assert "more than four deep" in recording.stdout
    assert pick(account(recording.export(), "puppet"), "written", "dropped") == (0, 4)


def test_a_thread_takes_the_name_that_a_plugin_gives(tracebay):
    script = "p.context.name_thread(p.sink, 0, 'loader é'.encode()); p.end(p.begin('r'))"
    (name,) = puppet.record(tracebay, script).export().select(name="thread_name")
    assert name["args"]["name"].endswith("(loader é)")


def test_the_flag_for_detail_beats_the_configuration_and_reaches_children(tracebay):
    show = ["sh", "-c", "echo $TRACEBAY_CONFIG"]
    config = {"Detail": "light", "stop_wait_ms": 5}
    shown = tracebay.record(*show, config=config, flags=["--detail", " Full"]).stdout
    assert json.loads(shown) == {"detail": "full", "stop_wait_ms": 5}
    refused = tracebay.record(*show, flags=["--detail", "most"], check=2)
    assert "--detail: expected light, normal or full, not 'most'" in refused.stderr


def test_a_program_can_do_with_or_without_the_library(tracebay):
    source = """
        #include <stdio.h>
        #include <tracebay/optional.h>
        int main(int count, char** words) {
          tracebay_api tracer;
          const int found = tracebay_api_load(&tracer, count > 1 ? words[1] : NULL);
          const tracebay_range range = tracebay_api_range_begin(&tracer, "optional", NULL, 0);
          tracebay_api_range_end(&tracer, range);
          printf("%d %d %d", found, range != 0, tracer.session_create != NULL);
          return 0;
        }
    """
    strict = ["-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Werror"]
    program = compile_program(tracebay, textwrap.dedent(source), *strict, name="program.c")
    assert tracebay.execute(program).stdout == "0 0 0"
    assert tracebay.execute(program, "absent.so").stdout == "0 0 0"
    assert tracebay.execute(program, LIBRARY).stdout == "1 0 1"
    recording = tracebay.record(program)
    assert recording.stdout == "1 1 1"
    assert len(recording.export().slices("user_annotation", name="optional")) == 1
