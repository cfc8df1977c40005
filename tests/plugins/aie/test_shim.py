"""The preloaded shim: what it exports, whom it leaves alone, and sessions that a program embeds."""

import re
import shutil
import sys

import pytest
from support import puppet
from support.aie import Outcome, program, record, script_names, work_folder
from support.product import PLUGINS, PREFIX, SANITIZER, Trace

SHIM, BACKEND = PLUGINS / "aie.so", PLUGINS / "aie/backend.so"
PRELOAD = {"LD_PRELOAD": f"{SANITIZER}:{SHIM}".lstrip(":")}


def exported(tracebay, library):
    table = tracebay.execute("readelf", "--wide", "--dyn-syms", library).stdout
    return set(re.findall(r" FUNC +\w+ +\w+ +\d+ ([^@\s]+)", table))


def test_each_mangled_name_is_one_that_the_compiler_gives_to_xrts_declarations(tracebay):
    """The stand-in is compiled from those declarations, while our names are written out."""
    interposed = {name for name in exported(tracebay, SHIM) if name.startswith("_Z")}
    called = set(re.findall(r"_ZNK?(?:3xrt|8xrt_core)\w+", BACKEND.read_text("latin-1")))
    assert (len(interposed), len(called)) == (51, 11)
    assert interposed | called <= exported(tracebay, program("libxrt_coreutil.so.2"))
    assert exported(tracebay, BACKEND) == {"tracebay_aie_backend"}


@pytest.mark.unsanitized
def test_the_shim_needs_only_libc(tracebay):
    dynamic = tracebay.execute("readelf", "--dynamic", SHIM).stdout
    needed = set(re.findall(r"NEEDED.*\[(.*)\]", dynamic))
    assert {name for name in needed if not name.startswith("ld-linux")} == {"libc.so.6"}


def test_a_program_that_looks_for_xrt_finds_none(tracebay):
    seen = record(tracebay, command=[program("xrt_seeker")])
    assert seen.stdout.startswith("dlsym: 0 0\nopened: 0\nmapped: 0 0\n")
    assert (seen.warnings, seen.files) == ([], [])


@pytest.mark.parametrize("scenario", ["errors", "cancel", "run_list"])
def test_without_a_session_calls_pass_through(tracebay, scenario):
    folder = work_folder(tracebay)
    result = tracebay.execute(program(), scenario, env=PRELOAD, cwd=folder)
    assert (result.stderr, list(folder.iterdir())) == ("", [])


def test_a_shim_without_its_backend_says_so_and_harms_nothing(tracebay):
    folder = tracebay.folder / "plugins"
    folder.mkdir()
    shutil.copy(SHIM, folder)
    seen = record(tracebay, "errors", env={"TRACEBAY_PLUGIN_PATH": folder})
    assert f"{folder}/aie/backend.so" in seen.stderr
    assert len(seen.log("start")) == 4


def test_a_moved_installation_finds_its_backend(tracebay):
    moved = tracebay.folder / "with space"
    shutil.copytree(PREFIX / "lib/tracebay/plugins", moved)
    assert len(record(tracebay, env={"TRACEBAY_PLUGIN_PATH": moved}).runs) == 4


def test_a_library_with_xrt_linked_in(tracebay):
    library = str(program("libaie_workload_with_xrt_linked_in.so"))
    script = f"import ctypes; assert ctypes.CDLL({library!r}).aie_workload(2) == 0"
    seen = record(tracebay, command=[sys.executable, "-S", "-c", script])
    assert (len(seen.runs), seen.measured, seen.warnings) == (2, [0, 1], [])


def test_the_backend_knows_each_setting_that_has_help(tracebay):
    script = f"""
import ctypes as c
entry = c.CDLL({str(SHIM)!r}).tracebay_plugin_entry
entry.restype = words = c.POINTER(c.c_size_t)
get_extension = c.CFUNCTYPE(words, c.c_char_p)(entry(0x10001)[10])
_, settings, count = get_extension(b"tracebay.settings/1")[:3]
print(*(key.decode() for key in c.cast(settings, c.POINTER(c.c_char_p))[: 3 * count : 3]))"""
    keys = record(tracebay, command=[sys.executable, "-S", "-c", script], flags=["--quiet"])
    settings = dict.fromkeys(keys.stdout.split(), "")
    assert {"interface_tile", "memory_tile_conflict_points", "clock_mhz"} < set(settings)
    warnings = record(tracebay, "count=1", {**settings, "colour": ""}).warnings
    assert [text for text in warnings if "unknown" in text] == [
        "the unknown setting 'colour' is ignored"
    ]


def embed(tracebay, script, env=None):
    """Python loads XRT with RTLD_LOCAL. The script exports one session to trace.json."""
    load = f"load = lambda: c.CDLL({str(program('libaie_workload.so'))!r})\n"
    folder = work_folder(tracebay)
    env = {"XRT_STANDIN_LOG": tracebay.folder / "xrt.log", **(env or {})}
    export = "\napi.must(api.session_export(session, b'../trace.json'))"
    result = puppet.embed(tracebay, load + script + export, backends="aie", env=env, cwd=folder)
    return Outcome(folder, result.stderr, lambda: Trace(tracebay.folder / "trace.json"))


@pytest.mark.parametrize("when", ["load()", ""], ids=["loaded_before", "loaded_within"])
def test_an_embedded_session_without_the_preload_says_what_to_do(tracebay, when):
    script = f"""{when}
with api.session() as session:
    assert load().aie_workload(2) == 0"""
    seen = embed(tracebay, script)
    assert f"`tracebay record`, or with LD_PRELOAD={SHIM}" in seen.stderr
    assert (seen.runs, seen.files) == ([], [])


def test_sessions_on_a_model_that_was_loaded_earlier(tracebay):
    """Between and after sessions the run is disarmed, and leaves no results behind."""
    script = """
infer = load().aie_resident_workload
assert infer(1) == 0
for count in (3, 2):
    with api.session() as session:
        assert infer(count) == 0
    assert infer(2) == 0"""
    seen = embed(tracebay, script, PRELOAD)
    armed = ["idle" if name[0] == "." else name for _, name in seen.log("start")]
    ours, idle = script_names(0), ["idle"] * 2
    assert armed == ["none", *ours * 3, *idle, *ours * 2, *idle]
    assert (len(seen.runs), seen.measured, seen.files) == (2, [0, 1], ours)


@pytest.mark.concurrent
def test_sessions_start_and_stop_while_threads_use_xrt(tracebay):
    script = """
import threading
workload, done, failures = load().aie_workload, threading.Event(), []
def work():
    while not done.wait(0.002):
        failures.append(workload(3))
threads = [threading.Thread(target=work) for _ in range(3)]
for thread in threads:
    thread.start()
for _ in range(20):
    with api.session() as session:
        failures.append(workload(3))
done.set()
for thread in threads:
    thread.join()
assert not any(failures)"""
    seen = embed(tracebay, script, PRELOAD)
    assert len(seen.runs) >= 3
    assert all(re.fullmatch(r"aie_dtrace_ctx_\d+_inf_0\.ct", name) for name in seen.files)
