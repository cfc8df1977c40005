"""`tracebay check-plugin` passes sound plugins, and names the fault of each broken one."""

import re
import shutil

import pytest
from support.product import PLUGINS, built

# The fault of faulty_plugin.c, the one check that must fail, and part of what that says.
FAULTS = [
    ("next_major", "versions", "built for ABI 2.0, and this host has 1."),
    ("exact_version", "versions", "later minor version"),
    ("short_table", "tables", "its table has 32 bytes"),
    ("long_table", "tables", "its table gives its size as"),
    ("null_flush", "tables", "null"),
    ("bad_name", "tables", "Acme Inc"),
    ("unsized_extension", "tables", "tracebay.fork/1 gives its size as 0"),
    ("any_extension", "tables", "a name that it cannot know"),
    ("upper_case_setting", "tables", 'the setting "Card" cannot be set'),
    ("repeated_setting", "tables", 'the setting "card" is described twice'),
    ("no_help", "tables", 'the setting "mode" has no help'),
    ("exact_options_size", "tables", "a later host's longer tables failed: wrong size"),
    ("undeclared_export", "exports", "exports acme_hook, which it did not declare"),
    ("missing_export", "exports", "declares acme_other_hook"),
    ("probe_starts_thread", "side effects", "started a thread"),
    ("probe_loads_library", "side effects", "libanl.so.1"),
    ("always_suspicious", "side effects", "ran_unseen suspects a process that has run nothing"),
    ("no_message", "statuses", "probe failed without a message"),
    ("unknown_status", "statuses", "start may not return 7"),
    ("unterminated_text", "statuses", "does not end within its buffer"),
    ("declares_in_create", "lifecycle", "intern was called before start"),
    ("cuts_sink", "lifecycle", "a sink that the host never gave"),
    ("start_fails", "lifecycle", "it did not start: already subscribed"),
    ("starts_once", "repeated sessions", "the second session failed: already subscribed"),
    ("keeps_ids", "repeated sessions", "an id from an earlier session"),
    ("crashes_in_child", "fork", "signal 11"),
    ("undeclared_device", "declarations", "device 1, which this session has not declared"),
    ("reserved_key", "declarations", 'the field "correlation"'),
    ("unsized_schema", "declarations", "its size is less than"),
    ("bad_unit", "declarations", "a unit that is no short text"),
    ("no_width", "declarations", "width is not from 1 to 64 bits"),
    ("bad_variable", "declarations", "a variable with a bad name"),
    ("no_track", "records", 'the track of the kernel "gemm"'),
    ("text_for_id", "records", "a string argument"),
    ("unset_time", "times", "has a time of 0"),
    ("reversed_times", "times", 'the kernel "gemm" ends before it starts'),
    ("wrong_clock", "times", 'starts before the session; is "CLOCK_REALTIME" its clock?'),
    ("ten_minutes", "times", "ends after the session"),
    ("unsampled_clock", "times", "never sampled"),
    ("wrong_rate", "times", "declared rate"),
    ("wider_than_declared", "times", 'more bits than the clock "card" declares'),
    ("hides_wraps", "times", "declared rate"),
    ("ignores_kinds", "kinds", "did not ask for"),
    ("emits_after_stop", "records after stop", "after stop had returned"),
    ("prints", "stdout", r'"hello \x1b[2J'),
    ("crashes_in_start", "crashes", "signal 11 (Segmentation fault) in start"),
    ("exits_in_start", "crashes", "exit status 0 in start"),
    ("crashes_at_exit", "crashes", "while the process exited"),
    ("slow_stop", "hangs", "stop emitted nothing for 2 s"),
    ("hangs_in_stop", "hangs", "stuck for 2 s in stop"),
]
RECORD_CHECKS = {"declarations", "records", "times", "kinds", "records after stop"}


def checks(result, verdict):
    return set(re.findall(rf"^  {verdict} +([a-z ]+)", result.stdout, re.MULTILINE))


@pytest.fixture
def check_faulty(tracebay):
    def run(fault, *options, check=True):
        plugin = built("tests/cli/check/faulty.so")
        return tracebay.run("check-plugin", plugin, *options, env={"FAULT": fault}, check=check)

    return run


def test_a_sound_plugin_passes_every_check_and_each_check_has_a_fault(check_faulty):
    result = check_faulty("none")

    assert result.stdout.startswith("acme 1 (")
    assert result.stdout.endswith(" passed, 0 failed, 0 could not run\n")
    assert checks(result, "passed") == {check for _, check, _ in FAULTS} | {"loading"}


@pytest.mark.parametrize(("fault", "check", "text"), FAULTS, ids=[row[0] for row in FAULTS])
def test_a_fault_fails_its_check(check_faulty, fault, check, text):
    result = check_faulty(fault, *(["--timeout", "2"] if fault == "hangs_in_stop" else []), check=1)

    # A refused declaration also leaves the records without an id.
    follow_on = {"records"} if check == "declarations" or fault == "cuts_sink" else set()
    assert checks(result, "FAILED") - follow_on == {check}
    assert re.search(rf"FAILED +{check}: .*{re.escape(text)}", result.stdout), result.stdout


@pytest.mark.parametrize(
    ("content", "text"),
    [
        ("text", "not a shared library"),
        ("half", "cut short"),
        ("other library", "does not export tracebay_plugin_entry"),
    ],
)
def test_what_is_no_plugin_fails_to_load(tracebay, content, text):
    plugin = built("tests/cli/check/faulty.so").read_bytes()
    contents = {
        "text": b"hello",
        "half": plugin[:5000],
        "other library": plugin.replace(b"tracebay_plugin_entry", b"tracebay_plugin_extry"),
    }
    (tracebay.folder / "plugin.so").write_bytes(contents[content])

    result = tracebay.run("check-plugin", "plugin.so", check=1)

    assert checks(result, "FAILED") == {"loading"}
    assert checks(result, "passed") == set()
    assert text in result.stdout


def test_a_plugin_without_its_vendor_is_told_what_could_not_run(check_faulty):
    result = check_faulty("no_vendor")

    assert "Its vendor is absent: no libacme" in result.stdout
    assert checks(result, "not run") == RECORD_CHECKS | {"repeated sessions", "fork"}


def test_a_plugin_that_stays_armed_is_told_to_bring_a_workload(check_faulty):
    result = check_faulty("stays_armed")

    assert checks(result, "not run") == RECORD_CHECKS
    assert "--workload" in result.stdout


def test_a_clock_may_wrap_if_it_says_so(check_faulty):
    assert "times" in checks(check_faulty("wraps"), "passed")


def test_settings_reach_the_plugin(check_faulty):
    assert 'set "card"' in check_faulty("needs_setting", check=1).stdout
    check_faulty("needs_setting", "--config", '{"acme": {"card": 0}}')


def test_sessions_get_the_variables_that_the_plugin_asks_for(check_faulty, monkeypatch):
    monkeypatch.setenv("ACME_LAYERS", "theirs")

    assert "it did not start: theirs:ours\n" in check_faulty("needs_variable").stdout


def test_a_workload_without_its_function_is_named(check_faulty):
    result = check_faulty("none", "--workload", built("tests/cli/check/rusage.so"), check=1)

    assert "undefined symbol: tracebay_workload" in result.stdout


@pytest.mark.parametrize(
    ("arguments", "text"),
    [
        (["absent.so"], "absent.so: No such file"),
        (["rusage.so", "--timeout", "0"], "--timeout"),
        (["rusage.so", "--workload", "absent.so"], "absent.so: No such file"),
    ],
)
def test_misuse_is_an_error(tracebay, arguments, text):
    shutil.copy(built("tests/cli/check/rusage.so"), tracebay.folder)

    assert text in tracebay.run("check-plugin", *arguments, check=2).stderr


@pytest.mark.parametrize(
    "name",
    ["aie", "aiu", "cuda", "itt", "nvml", "nvtx", "opencl", "python", "pytorch", "rocm", "xpu"],
)
def test_the_shipped_plugins_pass(tracebay, name):
    plugin = built(PLUGINS / f"{name}.so")

    result = tracebay.run("check-plugin", plugin)

    assert {"exports", "lifecycle", "side effects", "crashes"} <= checks(result, "passed")
    assert "another check failed first" not in result.stdout


@pytest.mark.parametrize("name", ["aie", "opencl"])
def test_shipped_plugins_pass_the_checks_of_records_under_a_workload(tracebay, name):
    env = {
        "WORKLOAD_LIBRARY": built(f"tests/plugins/{name}/lib{name}_workload.so"),
        "WORKLOAD_FUNCTION": f"{name}_workload",
    }
    workload = built("tests/cli/check/libworkload.so")

    result = tracebay.run("check-plugin", PLUGINS / f"{name}.so", "--workload", workload, env=env)

    assert checks(result, "passed") >= RECORD_CHECKS, result.stdout
