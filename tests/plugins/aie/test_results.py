"""From dtrace results to layers, counters and the verdict table.

The stand-in's counters count the event that they are programmed for. In a microsecond, each
column's ports run for 500 and 250 cycles inwards, and for 100 and 25 outwards.
"""

import json
import signal
from decimal import Decimal

import pytest
from support.aie import SHORTHAND, program, record, script_names

FIRST, SECOND = "aie_runtime_control0.asm:8-22", "aie_runtime_control0.asm:22-27"
OTHER_UC = "aie_runtime_control1.asm:8-17"
TITLE = "AIE layers of DPU, context 0"


def figures(layer):
    frame = {"timing", "inference", "slot", "ticks", "device", "stream", "correlation"}
    return {key: value for key, value in layer["args"].items() if key not in frame}


def test_the_shorthand_gives_a_verdict_for_each_layer(tracebay):
    seen = record(tracebay, aie=SHORTHAND)
    assert (seen.warnings, seen.lost) == ([], {})
    ddr = {"est. us": 1, "read GB/s": 24, "write GB/s": 4}
    ddr |= {"DDR read stall": 4 * (3 + 4), "DDR write stall": 4 * (11 + 12)}
    core = ["total cycles", "compute cycles", "memory stall", "stream stall", "cascade stall"]
    core += ["lock stall", "verdict", "compute %"]

    def row(layer, uc, *cells):
        return {"layer": layer, "uC": uc, **ddr, **dict(zip(core, cells, strict=True))}

    assert seen.tables == {
        TITLE: [
            row(FIRST, 0, 1000, 400, 50, 100, 0, 450, "IO-bound", 40),
            row(SECOND, 0, 1000, 900, 10, 20, 30, 40, "compute-bound", 90),
            row(OTHER_UC, 4, *[None] * 8),
        ]
    }
    for text in (TITLE, "IO-bound", "compute-bound"):
        assert text in seen.stdout + seen.stderr


def test_the_verdict_and_its_evidence_fit_100_columns(tracebay):
    seen = record(tracebay, aie=SHORTHAND)
    lines = (seen.stdout + seen.stderr).splitlines()
    head = next(line for line in lines if "verdict" in line)
    words = "layer uC verdict compute % est. us read GB/s write GB/s"
    assert " ".join(head[:100].split()).startswith(words)


def test_the_table_survives_a_kill(tracebay):
    seen = record(tracebay, "then=die", SHORTHAND, check=-signal.SIGKILL)
    assert len(seen.tables[TITLE]) == 3


def test_an_unfinished_sequence_shows_only_what_it_measured(tracebay):
    row = record(tracebay, "count=3", SHORTHAND).tables[TITLE][0]
    assert (row["verdict"], row["read GB/s"], row["write GB/s"]) == ("IO-bound", 24, None)


def test_every_metric_set_reaches_its_layers(tracebay):
    expected = {
        ("interface_tile", "ddr_bandwidth"): {"read_bytes": 24000, "write_bytes": 4000},
        ("interface_tile", "peak_read_bandwidth"): {"read_bytes": 24000, "read_port_stall": 300},
        ("interface_tile", "peak_write_bandwidth"): {"write_bytes": 4000, "write_port_stall": 48},
        ("interface_tile", "detailed_ddr_read_bandwidth:1"): {
            "read_bytes": 8000,
            "read_lock_stall": 8,
            "read_memory_starvation": 16,
            "read_stream_backpressure": 24,
        },
        ("interface_tile", "detailed_ddr_write_bandwidth:0"): {
            "write_bytes": 3200,
            "write_lock_stall": 28,
            "write_stream_starvation": 36,
            "write_memory_backpressure": 44,
        },
        ("mem_tile", "2:output_channels_details"): {
            "memtile_memory_starvation": 31,
            "memtile_stream_backpressure": 32,
            "memtile_lock_stall": 33,
        },
        ("mem_tile", "input_ports"): {"memtile_input_bytes": 800, "memtile_input_stall": 10},
        ("mem_tile", "memory_conflicts"): {"memtile_bank_conflict": 255 + 8},
        ("interface_tile", "1:2:peak_read_bandwidth"): {
            "read_bytes": 12000,
            "read_port_stall": 150,
        },
        ("aie_tile", "compute_io_bound"): {
            "verdict": "IO-bound",
            "compute_cycles": 400,
            "total_cycles": 1000,
            "group_stall": 600,
            "memory_stall": 50,
            "stream_stall": 100,
            "cascade_stall": 0,
            "lock_stall": 450,
            "lock_starvation_ch0": 21,
            "lock_starvation_ch1": 22,
            "lock_backpressure_ch0": 23,
            "lock_backpressure_ch1": 24,
        },
    }
    settings = {
        "profile_runs": [{key: value} for key, value in expected],
        "memory_tile_input_ports": "{1,1:1},{1,1:2}",
        "memory_tile_conflict_points": "{1,1:all},{3,2:3},{4,1:0}",
    }
    seen = record(tracebay, f"count={len(expected)}", {"control_instrumentation": settings})
    assert [figures(layer) for layer in seen.layers(FIRST)] == list(expected.values())


def test_layers_and_counters_are_placed_from_the_start_call(tracebay):
    """The timer and every counter wrap within the first layer."""
    settings = {
        "interface_tile": "ddr_bandwidth",
        "aie_tile": "compute_io_bound",
        "clock_mhz": 2000,
    }
    seen = record(tracebay, "count=1 scale=1000", settings, {"XRT_STANDIN_FIRST_SLOT": 5})
    (run,), (first,), (second,) = seen.runs, seen.layers(FIRST), seen.layers(SECOND)
    near = lambda value: pytest.approx(Decimal(value), rel=Decimal("0.01"), abs=Decimal("0.002"))  # noqa: E731
    assert first["ts"] - run["ts"] == near("0.05")
    assert (first["dur"], second["ts"] - first["ts"]) == (near(500), near(500))
    assert (first["args"]["timing"], first["args"]["slot"]) == ("estimated", 5)
    assert first["args"]["correlation"] == run["args"]["correlation"]
    assert len({event["tid"] for event in (run, first, *seen.layers(OTHER_UC))}) == 3

    bandwidth = seen.trace.select(ph="C", name="DDR GB/s, context 0 uC 0")
    assert [point["ts"] for point in bandwidth[:2]] == [first["ts"], second["ts"]]
    assert [point["args"] for point in bandwidth] == [{"read": 48, "write": 8}] * 2 + [
        {"read": 0, "write": 0}
    ]
    stalls = seen.trace.select(ph="C", name="Core stall cycles, context 0 uC 0")
    assert [point["args"]["lock_stall"] for point in stalls] == [450_000, 40_000, 0]


def test_a_clock_that_is_set_too_slow_is_noticed(tracebay):
    assert record(tracebay, "count=1 scale=5000", {"clock_mhz": 1}).warned("check clock_mhz")


@pytest.mark.parametrize("old", [None, "1"], ids=["new", "filler"])
@pytest.mark.parametrize("way", ["wait", "wait2", "twice", "poll_then_wait"])
def test_results_of_timed_out_waits_are_merged(tracebay, way, old):
    seen = record(tracebay, f"count=2 timeouts=3 wait={way}", env={"XRT_STANDIN_OLD_AIEBU": old})
    assert [run["args"]["state"] for run in seen.runs] == [4, 4]
    assert [layer["args"]["read_bytes"] for layer in seen.layers()] == [24000] * 6
    assert (seen.files, seen.warnings, seen.lost) == (script_names(0), [], {})


def test_a_run_that_is_only_polled_has_no_result(tracebay):
    seen = record(tracebay, "count=3 wait=poll")
    assert (len(seen.runs), seen.layers()) == (3, [])
    assert seen.lost == {"XRT writes dtrace results only in a wait": 3}


def test_a_result_that_is_cut_off_is_counted_and_kept(tracebay):
    seen = record(tracebay, "count=2", env={"XRT_STANDIN_RESULT_BYTES": 50})
    assert seen.warned("was left in place: malformed JSON")
    assert (len(seen.runs), len(seen.files), list(seen.lost.values())) == (2, 3, [2])


@pytest.mark.unsanitized
def test_a_result_with_too_many_values_is_refused(tracebay):
    assert "1 assertion" in tracebay.execute(program("aie_test"), "[large]").stdout


@pytest.mark.concurrent
def test_concurrent_runs_of_one_script_each_get_their_own_result(tracebay):
    seen = record(tracebay, "threads count=20", flags=["--quiet"])
    scale_of_thread = dict(map(int, line.split()) for line in seen.stdout.splitlines()[:8])
    starts = seen.trace.slices("privateuse1_runtime", name="xrt::run::start")
    thread_of = {start["args"]["correlation"]: start["tid"] for start in starts}
    layers = seen.layers(FIRST)
    assert (len(layers), seen.lost, seen.files) == (160, {}, script_names(0))
    for layer in layers:
        thread = thread_of[layer["args"]["correlation"]]
        assert layer["args"]["ticks"] == 1000 * scale_of_thread[thread]


def test_a_script_that_is_removed_or_replaced_on_disk_still_gets_set(tracebay):
    second, third = script_names(1, 2)
    seen = record(tracebay, f"remove={second} overwrite={third}", SHORTHAND)
    assert (seen.tables[TITLE][0]["read GB/s"], seen.tables[TITLE][0]["write GB/s"]) == (24, 4)
    assert seen.files == script_names(0, 2, 3)


def test_results_that_the_user_has_coalesced_are_read_and_kept(tracebay):
    seen = record(tracebay, aie=SHORTHAND, env={"Debug.dtrace_coalesce_result": "true"})
    assert (len(seen.tables[TITLE]), seen.measured, seen.lost) == (3, [0, 1, 2, 3], {})
    assert len([name for name in seen.files if name.endswith(".json")]) == 1


def test_python_results_are_never_asked_for(tracebay):
    seen = record(tracebay, env={"Debug.dtrace_output_json_format": "false"})
    assert seen.warned("dtrace_output_json_format is not true")
    assert (len(seen.runs), seen.files) == (4, [])


@pytest.mark.parametrize("coalesce", [None, "true"])
def test_an_xrt_that_ignores_the_json_setting_leaves_no_results(tracebay, coalesce):
    env = {"XRT_STANDIN_NO_JSON": 1, "Debug.dtrace_coalesce_result": coalesce}
    seen = record(tracebay, "three_devices count=2", env=env)
    assert seen.warned("They need XRT 2.23.244 or later")
    armed = ["idle" if name[0] == "." else name for _, name in seen.log("start")]
    assert armed == [*script_names(0), "idle", *["none"] * 6]
    assert (len(seen.runs), seen.files) == (8, script_names(0))
    assert seen.lost == {"XRT wrote the dtrace result as Python": 1}


def test_files_of_one_name_need_a_newer_aiebu(tracebay):
    seen = record(tracebay, "count=1 elf=same_names")
    assert (len(seen.layers("a/aie_runtime_control.asm:1-2")), seen.warnings) == (1, [])
    seen = record(tracebay, "count=2 elf=same_names", env={"XRT_STANDIN_OLD_AIEBU": 1})
    assert seen.warned("may lack layers: no probe fired in 'a/aie_runtime_control.asm'")
    assert [layer["name"] for layer in seen.layers()] == [OTHER_UC] * 2


def test_without_the_counter_activity_no_script_is_set(tracebay):
    seen = record(tracebay, config={"activities": ["kernel"]})
    assert (len(seen.runs), seen.files, seen.warnings) == (4, [], [])
    assert seen.trace.slices("privateuse1_runtime") == []


@pytest.fixture
def their_script(tmp_path):
    """Like AMD's for ddr_bandwidth: its metadata names no event."""
    counter = {"col": 4, "row": 0, "ctr": 0, "ch": 0, "mod": "shim", "dir": "i"}
    path = tmp_path / "their.ct"
    path.write_text(f"""begin
{{
    ts_start = timestamp32()
    write_reg(0x000803ff00, 0x00000005)
    write_reg(0x0008031000, 0x8a8a8686)
@blockopen
# COUNTER_METADATA_BEGIN
# {json.dumps({"1": [counter]})}
# COUNTER_METADATA_END
@blockclose
}}
jprobe:aie_runtime_control1.asm:uc4:line8,17
{{
    ts_1 = timestamp32()
    _0 = read_reg(0x0008031020)
}}
""")
    return path


@pytest.mark.parametrize(
    ("names", "coalesce", "result_files"), [("run", None, 1), ("inf", "false", 3)]
)
def test_beside_amds_plugin(tracebay, their_script, names, coalesce, result_files):
    env = {
        "Debug.aie_dtrace": "true",
        "Debug.dtrace_coalesce_result": coalesce,
        "XRT_STANDIN_XDP_SCRIPT": their_script,
        "XRT_STANDIN_XDP_NAMES": names,
        "XRT_STANDIN_FIRST_SLOT": 2,
    }
    seen = record(tracebay, "count=3", SHORTHAND, env)
    assert seen.warned("AMD's plugin sets the control files")
    assert seen.log("set") == [(0, f"aie_dtrace_ctx_2_{names}_0.ct")]
    assert (len(seen.runs), seen.measured, seen.lost) == (3, [0, 1, 2], {})
    assert [figures(layer) for layer in seen.layers()] == [{"read_bytes": 4000}] * 3
    assert len(seen.files) == 1 + result_files


def record_beside_amds_plugin(tracebay, script, **env):
    env |= {"Debug.aie_dtrace": "true", "XRT_STANDIN_XDP_SCRIPT": script}
    return record(tracebay, "pool_in_reverse", env={**env, "Debug.dtrace_coalesce_result": "false"})


@pytest.mark.parametrize("change", [("_0 =", "_ ="), ('"mod": "shim", ', "")], ids=["reads", "mod"])
def test_the_scripts_of_amds_older_plugin_are_reported_once(tracebay, their_script, change):
    their_script.write_text(their_script.read_text().replace(*change))
    seen = record_beside_amds_plugin(tracebay, their_script)
    _, warning = seen.warnings
    assert "layers have no counters" in warning
    assert "from XRT 2.26 on" in warning
    assert [figures(layer) for layer in seen.layers()] == [{}] * 4


def test_python_results_of_amds_plugin_are_reported_and_kept(tracebay, their_script):
    seen = record_beside_amds_plugin(tracebay, their_script, XRT_STANDIN_NO_JSON=1)
    assert "only as Python" in seen.warnings[1]
    assert len([name for name in seen.files if name.endswith(".py")]) == 4


def test_amds_plio_counters_do_not_pass_for_ddr(tracebay, their_script):
    clock = '"i"}, {"col": 4, "row": 0, "ctr": 2, "ch": 0, "mod": "shim", "dir": "i", "event": "c"}'
    read = "0x0008031020)\n    _1 = read_reg(0x0008031028)"
    text = their_script.read_text().replace('"i"}', clock).replace("0x0008031020)", read)
    their_script.write_text(text)
    seen = record_beside_amds_plugin(tracebay, their_script)
    assert [figures(layer) for layer in seen.layers()] == [{"plio_read_bytes": 4000}] * 4


def test_a_control_file_in_xrts_settings_is_kept(tracebay, their_script):
    env = {
        "Debug.dtrace_control_file_path": their_script,
        "Debug.dtrace_output_json_format": "true",
    }
    seen = record(tracebay, "count=1", env=env)
    assert seen.warned("names the control file")
    assert seen.log("start") == [(0, "their.ct")]
    assert [figures(layer) for layer in seen.layers()] == [{"read_bytes": 4000}]


def test_a_control_file_of_the_programs_own_is_kept(tracebay, their_script):
    seen = record(tracebay, f"script={their_script}", SHORTHAND)
    assert seen.warned("the program has set its own")
    assert seen.log("start") == [(0, "their.ct")] * 4
    assert len([name for name in seen.files if name.endswith(".json")]) == 4
