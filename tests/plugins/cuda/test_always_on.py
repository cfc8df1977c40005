"""Whole graphs, a shared CUPTI, and the program's own windows, on the stand-in GPU."""

import pytest
from support.product import Trace

LIGHT = ["--strict", "--detail", "light"]
CAN_SHARE = {"STAND_IN_CUPTI_VERSION": 130300}
GRAPH = """
def make_graph():
    gpu.begin_capture()
    for _ in range(3):
        gpu.capture_kernel()
    gpu.instantiate()
"""
REPLAY = GRAPH + "make_graph(); gpu.replay_graph()"
WHOLE, NODES = ["CUDA graph 9"], ["node"] * 3


def kernels(trace):
    return [kernel["name"] for kernel in trace.slices("kernel")]


@pytest.mark.parametrize("env", [{}, CAN_SHARE])
def test_at_the_level_light_a_graph_is_one_record_that_belongs_to_its_launch(framework, env):
    script = GRAPH + "make_graph()\nwith api.range('request'): gpu.replay_graph_for(195)"
    trace = framework.record(script, flags=LIGHT, env=env).export()

    [whole], [launch] = trace.slices("kernel"), trace.slices("cuda_runtime", name="cudaGraphLaunch")
    assert (whole["name"], whole["pid"], whole["args"]["graph id"]) == ("CUDA graph 9", 1, 9)
    assert float(whole["dur"]) == pytest.approx(195, rel=0.01)
    assert whole["args"]["correlation"] == launch["args"]["correlation"]
    assert -1000 < whole["ts"] - launch["ts"] < 10_000_000
    assert [each["name"] for each in trace.slices("gpu_user_annotation")] == ["request"]


@pytest.mark.parametrize(
    ("detail", "settings", "expected"),
    [
        ("normal", {}, NODES),
        ("normal", {"whole_graphs": True}, WHOLE),
        ("light", {"whole_graphs": False}, NODES),
    ],
)
def test_the_setting_beats_the_level(framework, detail, settings, expected):
    recording = framework.record(REPLAY, config={"detail": detail, "cuda": settings})
    assert kernels(recording.export()) == expected


def test_a_late_attach_records_nodes_since_older_graphs_would_crash(framework):
    script = GRAPH + "make_graph(); api.must(api.resume()); gpu.replay_graph()"
    assert kernels(framework.record(script, flags=[*LIGHT, "--paused"]).export()) == NODES


@pytest.mark.parametrize("env", [{}, CAN_SHARE])
def test_a_graph_that_is_made_in_a_pause_is_recorded_whole_and_only_afterwards(framework, env):
    script = f"""{REPLAY}
api.must(api.pause())
make_graph(); gpu.replay_graph()
api.must(api.resume())
gpu.replay_graph()
"""
    assert kernels(framework.record(script, flags=LIGHT, env=env).export()) == WHOLE * 2


def test_after_whole_graphs_cupti_stays_ours_and_a_later_session_is_told(framework, tmp_path):
    script = f"""{GRAPH}
for detail in "light", "normal":
    os.environ["TRACEBAY_CONFIG"] = json.dumps({{"detail": detail}})
    with api.session() as session:
        make_graph(); gpu.replay_graph(); gpu.synchronize()
    make_graph(); gpu.replay_graph()
api.must(api.session_export(session, b"later.json"))
print(gpu.stand_in_finalisations(), gpu.subscribe() == 0)
"""
    result = framework.embed(script)

    assert result.stdout == "0 False\n"
    assert result.stderr.count("graphs are recorded whole, without their kernels") == 1
    assert kernels(Trace(tmp_path / "later.json")) == WHOLE


@pytest.mark.parametrize("detail", ["light", "normal"])
@pytest.mark.parametrize(("other_wants_whole", "expected"), [(0, NODES), (1, WHOLE)])
def test_it_joins_a_client_that_shares_and_leaves_that_unharmed(
    framework, tmp_path, detail, other_wants_whole, expected
):
    script = f"""{GRAPH}
gpu.stand_in_add_sharing_client({other_wants_whole})
with api.session() as session:
    make_graph(); gpu.replay_graph(); gpu.synchronize()
api.must(api.session_export(session, b"shared.json"))
print(gpu.stand_in_finalisations(), gpu.stand_in_forced_flushes())
"""
    result = framework.embed(script, TRACEBAY_CONFIG=f'{{"detail": "{detail}"}}', **CAN_SHARE)

    assert result.stdout == "0 0\n"
    assert kernels(Trace(tmp_path / "shared.json")) == expected


@pytest.mark.parametrize(
    ("config", "env", "shares"),
    [
        ({"detail": "light"}, CAN_SHARE, True),
        ({"detail": "light"}, {"STAND_IN_CUPTI_VERSION": 130200}, False),
        ({"detail": "light", "cuda": {"share": False}}, CAN_SHARE, False),
        ({}, CAN_SHARE, False),
        ({"activities": ["kernel"], "cuda": {"share": True}}, CAN_SHARE, True),
    ],
)
def test_when_cupti_is_shared(framework, config, env, shares):
    script = "gpu.launch_kernels(0)\nwith api.range('r'): gpu.launch_kernels(2)"
    recording = framework.record(script, config=config, env={**env, "TRACEBAY_LOG": "debug"})

    assert (", shared" in recording.stderr) == shares
    trace = recording.export()
    assert (kernels(trace), len(trace.slices("gpu_user_annotation"))) == (["tiny"] * 2, 1)


WINDOWS = """
    for name in b"first", b"second":
        gpu.start_named(b"outside", 5, 1, 7)
        gpu.start_named(b"outside", 1, 100_000, 7)
        gpu.switch_profiling(1)
        gpu.start_named(name, 2, 1000, 7)
        gpu.switch_profiling(0)
    gpu.start_named(b"outside", 5, 1, 7)
"""


def test_the_program_opens_and_closes_windows_through_cudas_profiler_api(framework):
    config = {"cuda": {"profiler_api": True}}
    trace = framework.record(WINDOWS, flags=["--paused", "--strict"], config=config).export()

    assert kernels(trace) == ["first", "first", "second", "second"]
    assert len(trace.slices("cuda_runtime")) == 4


def test_without_the_setting_the_profiler_api_changes_nothing(framework):
    assert len(kernels(framework.record(WINDOWS, flags=["--strict"]).export())) == 21
