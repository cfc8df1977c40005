"""Which range and operator work belongs to, and which ids have nothing to do with that."""

import shutil
from pathlib import Path

import pytest
from support import aiu
from support.framework import Framework
from support.product import Trace, built

# As IBM's newer runtime does, `launch` takes the caller's ids to a thread of its own.
RUNTIME = """
import aiupti
aiu, batches = aiupti.StandIn(), iter(range(1, 100))
flex = ctypes.CDLL(os.environ["LIBAIUPTI_INSTALL_DIR"] + "/lib/libflex.so")

def happen(kind, subject, **fields):
    now = time.time_ns()
    aiu.add(kind, subject, start=now, end=now + 1000, **fields)
    aiupti.sleep_until(now + 2000)

def launch(name):
    flex.flex_external_id.restype = ctypes.c_uint64
    ids = {"operator_id": flex.flex_external_id(0), "range_id": flex.flex_external_id(1)}
    batch = next(batches)
    happen("RUNTIME", "SUBMIT_TO_HARDWARE", correlation=batch, thread=4242, **ids)
    happen("RUNTIME", "LAUNCH_CB_CMPT", correlation=batch, thread=4242)
    happen("CMPT", name, correlation=batch)

def export(session):
    api.must(api.session_export(session, b"trace.json"))
"""


@pytest.fixture
def embed(tracebay):
    """Gives the trace that the script exports, and its stderr."""

    def run(script, layout="newest", runtime="libflex_with_ids.so"):
        env = aiu.install(tracebay.folder, layout, preload=False)
        target = Path(env["LIBAIUPTI_INSTALL_DIR"]) / "lib/libflex.so"
        shutil.copy(built(f"tests/plugins/aiu/{runtime}"), target)
        framework = Framework(tracebay, "aiu", RUNTIME, modules=[env.pop("PYTHONPATH")])
        stderr = framework.embed(script, **env).stderr
        return Trace(tracebay.folder / "trace.json"), stderr

    return run


def owners(trace):
    """For each piece of work, the name of its range, or else its operator id."""
    ranges = {e["args"]["External id"]: e["name"] for e in trace.slices("user_annotation")}
    work = [e for e in trace.select(ph="X", pid=0) if e["cat"] != "gpu_user_annotation"]
    return [ranges.get(owner := e["args"].get("External id"), owner) for e in work]


@pytest.mark.parametrize("layout", ["older", "newest"])
def test_equal_numbers_from_other_series_join_nothing(embed, layout):
    trace, _ = embed(
        """
        with api.session() as session:
            with api.range("compute"):
                happen("RUNTIME", "LAUNCH_CB_CMPT", correlation=1)
            happen("CMPT", "mm", correlation=1)
            happen("MEMSET", "", correlation=1)
            happen("MEMORY", "RELEASE", correlation=1)
            with api.range("unrelated"):
                happen("RUNTIME", "COMPILE_GRAPH", correlation=2)
            happen("MEMCPY", "HTOD", correlation=2)
        export(session)
        """,
        layout,
    )

    assert owners(trace) == ["compute", None, None, None]
    assert trace.slices("gpu_memset")[0]["args"]["aiupti correlation"] == 1


def test_work_from_the_runtimes_thread_belongs_where_it_was_asked_for(embed):
    trace, stderr = embed("""
        with api.session() as session:
            with api.range("outer"):
                with api.range("inner"):
                    launch("first")
                launch("second")
            for operator in (77, 2**60):
                api.must(api.correlation_push(u64(operator)))
                launch("in an operator")
                api.must(api.correlation_pop())
            launch("outside")
        export(session)
    """)

    assert owners(trace) == ["inner", "outer", 77, None, None]
    assert "ids of more than 48 bits" in stderr


def test_an_id_that_an_earlier_session_left_open_owns_nothing(embed):
    trace, stderr = embed("""
        with api.session():
            api.must(api.correlation_push(u64(77)))
        api.correlation_pop()
        assert flex.flex_external_id(0) != 0
        with api.session() as session:
            launch("mm")
        export(session)
    """)

    assert (owners(trace), stderr) == ([None], "")


def test_ids_are_pushed_and_popped_only_while_the_runtime_has_its_stacks(tracebay):
    env = aiu.install(tracebay.folder, "newest")
    runtime = shutil.copy(
        built("tests/plugins/aiu/libflex_with_ids.so"), tracebay.folder / "libflex.so"
    )
    script = f"""
        with api.range("before the runtime"):
            flex = ctypes.CDLL("{runtime}")
            is_passed_on = False
            while not is_passed_on:
                with api.range("inner"):
                    is_passed_on = flex.flex_external_id(1) != 0
                time.sleep(0.01)
        print(flex.flex_external_id(1))
        # An exit handler runs once the thread's stacks are gone.
        ctypes.CDLL(None).__cxa_atexit(api.range_close, api.begin("until the exit"), None)
    """
    del env["PYTHONPATH"]

    assert Framework(tracebay, "aiu").record(script, env=env, timeout=60).stdout == "0\n"


@pytest.mark.parametrize(("layout", "is_reported"), [("newer", False), ("newest", True)])
def test_a_runtime_that_should_take_ids_and_does_not_is_reported(embed, layout, is_reported):
    _, stderr = embed("with api.session() as session: pass\nexport(session)", layout, "libflex.so")

    assert ("does not export flex::telemetry::Push" in stderr) == is_reported
