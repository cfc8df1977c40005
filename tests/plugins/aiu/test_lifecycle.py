"""When libaiupti is mapped, what is enabled, and what happens when that fails."""

import json
import re
import shutil
import sys
import textwrap
from pathlib import Path

import pytest
from support import aiu
from support.product import LIBRARY, PLUGINS, Trace, built

PROLOGUE = f"""
import ctypes, json, os, time
import aiupti

def is_mapped():
    return "libaiupti" in open("/proc/self/maps").read()

def load_runtime(mode=ctypes.RTLD_LOCAL):
    return ctypes.CDLL(os.environ["LIBAIUPTI_INSTALL_DIR"] + "/lib/libflex.so", mode)

def start_runtime():
    os.makedirs("dev/vfio", exist_ok=True)
    open("dev/vfio/0", "w").close()
    assert load_runtime().flex_open_card(b"dev/vfio/0") >= 0

class Session:
    def __init__(self, output="trace.json"):
        self.host, self.id, self.output = ctypes.CDLL("{LIBRARY}"), ctypes.c_uint64(), output
        assert self.host.tracebay_session_create(None, ctypes.byref(self.id)) == 0
    def __enter__(self):
        assert self.host.tracebay_session_start(self.id) == 0
        return self.host
    def __exit__(self, *error):
        assert self.host.tracebay_session_stop(self.id) == 0
        assert self.host.tracebay_session_export(self.id, self.output.encode()) == 0
        assert self.host.tracebay_session_destroy(self.id) == 0
"""


def program(script):
    return sys.executable, "-Sc", PROLOGUE + textwrap.dedent(script)


@pytest.fixture
def env(tmp_path):
    return aiu.install(tmp_path, preload=False) | {"TRACEBAY_BACKENDS": "aiu"}


def installed_library(env):
    return Path(env["LIBAIUPTI_INSTALL_DIR"]) / "lib/libaiupti.so"


def kernel_names(trace):
    return [kernel["name"] for kernel in trace.slices("kernel")]


def test_case_1_the_library_is_mapped_only_by_a_start_after_the_runtimes(tracebay, env):
    script = """
        load_runtime()
        with Session():
            assert not is_mapped()
        start_runtime()
        session = Session()
        assert not is_mapped()
        with session:
            assert is_mapped()
            aiupti.StandIn().run("mm")
    """
    tracebay.execute(*program(script), env=env)

    assert kernel_names(Trace(tracebay.folder / "trace.json")) == ["mm"]


@pytest.mark.parametrize("fault", ["library", "symbol", "marker"])
def test_case_1_what_is_missing_is_named_and_other_backends_carry_on(tracebay, env, fault):
    library = installed_library(env)
    library.unlink()
    if fault != "library":
        other = {"symbol": "without_flush", "marker": "older"}[fault]
        shutil.copy(built(f"tests/plugins/aiu/libaiupti_{other}.so"), library)
    shutil.copy(built("tests/cli/check/rusage.so"), env["TRACEBAY_PLUGIN_PATH"])
    env["TRACEBAY_BACKENDS"] = "aiu,rusage"

    result = tracebay.execute(*program("start_runtime()\nwith Session(): pass"), env=env)

    for expected in {
        "library": [str(library), "/opt/ibm/spyre/runtime/lib/libaiupti.so", "search path"],
        "symbol": ["lacks the symbol _Z24aiuptiFlushAllActivitiesv"],
        "marker": ["lacks the symbol stand_in_newer"],
    }[fault]:
        assert expected in result.stderr
    assert Trace(tracebay.folder / "trace.json").select(ph="C")


@pytest.mark.parametrize(
    ("variable", "folder"),
    [
        ("RUNTIME_FULL_INSTALL_DIR", "lib"),
        ("SENDNN_DIR", "lib64"),
        ("LD_LIBRARY_PATH", ""),
    ],
)
def test_the_library_is_found_under_each_root(tracebay, env, variable, folder):
    root = tracebay.folder / "elsewhere"
    (root / folder).mkdir(parents=True)
    moved = shutil.move(installed_library(env), root / folder)

    assert str(moved) in tracebay.run("plugins", env=env | {variable: root}).stdout


def test_a_mapped_copy_is_preferred_to_the_installed_one(tracebay, env):
    other = aiu.install(tracebay.folder)["LIBAIUPTI_INSTALL_DIR"]
    script = f"""
        installed = os.environ["LIBAIUPTI_INSTALL_DIR"]
        os.environ["LIBAIUPTI_INSTALL_DIR"] = "{other}"
        aiu = aiupti.StandIn()
        os.environ["LIBAIUPTI_INSTALL_DIR"] = installed
        with Session():
            aiu.run("mm")
        assert installed + "/lib" not in open("/proc/self/maps").read()
    """
    tracebay.execute(*program(script), env=env)

    assert kernel_names(Trace(tracebay.folder / "trace.json")) == ["mm"]


def test_without_its_hook_record_finds_the_card_by_polling(tracebay, env):
    script = """
        assert os.system("! grep -q libaiupti /proc/$$/maps") == 0
        load_runtime()
        time.sleep(1.3)
        assert not is_mapped()
        start_runtime()
        while not is_mapped():
            time.sleep(0.01)
        aiu = aiupti.StandIn()
        aiu.wait_until_attached()
        aiu.run("mm")
    """
    recording = tracebay.record(*program(script), env=env, timeout=60)

    assert kernel_names(recording.export()) == ["mm"]
    (missed_ms,) = re.findall(r"up to (\d+) ms of the first work may be missing", recording.stderr)
    assert int(missed_ms) >= 50  # The time between two polls.
    assert "add libaiupti.so to LD_PRELOAD" in recording.stderr


@pytest.fixture
def hooked(env):
    shutil.copytree(PLUGINS / "aiu", Path(env["TRACEBAY_PLUGIN_PATH"]) / "aiu")
    return env


@pytest.mark.parametrize("forks", [pytest.param(False, marks=pytest.mark.concurrent), True])
def test_record_has_the_very_first_work_also_of_a_forked_worker(tracebay, hooked, forks):
    script = f"""
        assert not {forks} or os.system("! grep -q libaiupti /proc/$$/maps") == 0
        load_runtime()
        child = os.fork() if {forks} else None
        assert not is_mapped()
        start_runtime()
        assert is_mapped()
        aiupti.StandIn().run("child" if child == 0 else "parent")
        assert not child or os.waitpid(child, 0)[1] == 0
    """
    recording = tracebay.record(*program(script), env=hooked)

    assert sorted(kernel_names(recording.export())) == ["child"] * forks + ["parent"]


def test_the_hook_does_not_hang_a_runtime_that_libaiupti_waits_for(tracebay, hooked):
    script = """
        load_runtime(ctypes.RTLD_GLOBAL)
        start_runtime()
        aiu = aiupti.StandIn()
        aiu.wait_until_attached()
        aiu.run("mm")
    """
    recording = tracebay.record(*program(script), env=hooked, timeout=60)

    assert kernel_names(recording.export()) == ["mm"]
    assert "first work may be missing" in recording.stderr


def test_the_hook_passes_requests_on_and_leaves_other_users_of_vfio_alone(tracebay, hooked):
    script = """
        import errno, fcntl, termios
        assert "aiu/hook.so" in open("/proc/self/maps").read()
        reader, writer = os.pipe()
        os.write(writer, b"abc")
        assert fcntl.ioctl(reader, termios.FIONREAD, bytes(4))[0] == 3
        try:
            fcntl.ioctl(reader, ord(";") << 8 | 100)
        except OSError as error:
            print(errno.errorcode[error.errno], is_mapped())
    """

    assert tracebay.record(*program(script), env=hooked).stdout == "ENOTTY False\n"


def test_the_hook_is_preloaded_only_where_libaiupti_is(tracebay, hooked):
    installed_library(hooked).unlink()

    assert "aiu/hook.so" not in tracebay.record("cat", "/proc/self/maps", env=hooked).stdout


def test_a_runtime_that_was_never_attached_to_is_reported(tracebay, env):
    result = tracebay.execute(*program("with Session(): start_runtime()"), env=env)

    assert "add libaiupti.so to LD_PRELOAD" in result.stderr


ALL_KINDS = ["CMPT", "MEMCPY", "MEMCPY2", "MEMORY", "MEMSET", "RUNTIME"]


@pytest.mark.parametrize(
    ("activities", "variable", "kinds"),
    [
        (["fill"], None, ["MEMORY", "MEMSET"]),
        (["runtime"], None, ["RUNTIME"]),
        (["runtime"], "PrivateUse1", ALL_KINDS),
        (["kernel"], "PrivateUse1", ["CMPT"]),
        (["all"], None, ALL_KINDS),
    ],
)
def test_case_9_each_kind_is_enabled_once_and_flushed_before_it_is_disabled(
    tracebay, layout, activities, variable, kinds
):
    env = aiu.install(tracebay.folder, layout, preload=False) | {
        "TRACEBAY_BACKENDS": "aiu",
        "TRACEBAY_CONFIG": json.dumps({"activities": activities}),
        "ProfilerActivity": variable,
    }
    script = """
        aiu = aiupti.StandIn()
        with Session(): pass
        assert not aiu.add("RUNTIME") and not aiu.add("CMPT")
        print(json.dumps(aiu.calls()))
    """
    calls = json.loads(tracebay.execute(*program(script), env=env).stdout)

    kinds = [kind for kind in kinds if (kind, layout) != ("MEMCPY2", "older")]
    changes = [call for call in calls if call != "flush"]
    assert changes[0] == "register"
    assert sorted(changes[1 : len(kinds) + 1]) == [f"enable {kind}" for kind in kinds]
    assert sorted(changes[len(kinds) + 1 :]) == [f"disable {kind}" for kind in kinds]
    assert calls[calls.index(changes[len(kinds) + 1]) - 1] == "flush"


def test_case_11_a_failed_enable_is_undone(tracebay, env):
    script = """
        aiu = aiupti.StandIn()
        aiu.set(failing_enable=2)
        with Session(): pass
        print(json.dumps(aiu.calls()))
        with Session():
            aiu.run("mm")
    """
    result = tracebay.execute(*program(script), env=env)

    calls = json.loads(result.stdout)
    assert calls == ["register", "enable CMPT", "enable RUNTIME", "disable CMPT"]
    assert "failed with code 5" in result.stderr
    assert kernel_names(Trace(tracebay.folder / "trace.json")) == ["mm"]


def test_nothing_carries_over_into_the_next_session(tracebay, env):
    script = """
        aiu = aiupti.StandIn()
        aiu.set(flushes_when_disabled=True)
        with Session("first.json"):
            aiu.run("first")
            aiu.add("corrupt", force=True)
            aiu.set(dropped=3)
        aiu.add("CMPT", "late", force=True)
        aiu.set(dropped=4)
        with Session("second.json"):
            aiu.run("second")
    """
    tracebay.execute(*program(script), env=env)

    for name, dropped in [("first", 4), ("second", 0)]:
        trace = Trace(tracebay.folder / f"{name}.json")
        assert kernel_names(trace) == [name]
        (account,) = (b for b in trace.json["tracebay"]["backends"] if b["name"] == "aiu")
        assert (account["dropped"], account["left_out"]) == (dropped, 0)


def test_a_kernel_is_linked_to_the_range_that_launched_it(tracebay, env):
    script = """
        aiu = aiupti.StandIn()
        with Session() as host:
            layer = ctypes.c_uint64()
            assert host.tracebay_range_open(b"layer", None, 0, ctypes.byref(layer)) == 0
            aiu.run("inside")
            assert host.tracebay_range_close(layer) == 0
            aiu.run("outside")
    """
    tracebay.execute(*program(script), env=env)

    trace = Trace(tracebay.folder / "trace.json")
    inside, outside = trace.slices("kernel")
    (span,) = trace.slices("gpu_user_annotation", name="layer")
    assert span["ts"] <= inside["ts"] < span["ts"] + span["dur"] < outside["ts"]


def test_a_forked_child_leaves_the_library_to_its_parent(play):
    outcome = play("""
        aiu.run("before")
        child = os.fork()
        if child == 0:
            calls = aiu.calls()
            aiu.run("child")
            aiu.end_buffer()
            aiu.run("child")
            aiu.end_buffer()
            os._exit(aiu.calls() != calls)
        assert os.waitpid(child, 0)[1] == 0
        aiu.run("after")
    """)

    assert outcome.kernel_names == ["before", "after"]


@pytest.mark.parametrize("plugin", ["older", "newer", "newest", "public"])
def test_check_plugin_runs_and_passes_every_check(tracebay, plugin):
    env = aiu.install(tracebay.folder, plugin.replace("public", "newer"), plugin, preload=False)
    path = f"{env['TRACEBAY_PLUGIN_PATH']}/aiu.so"

    result = tracebay.run("check-plugin", path, "--workload", installed_library(env), env=env)

    assert result.stdout.endswith(" 0 failed, 0 could not run\n"), result.stdout


def test_a_setting_is_refused_by_name(tracebay, env):
    recording = tracebay.record("true", config={"aiu": {"buffers": 3}}, env=env, check=2)

    assert 'unknown setting "buffers"' in recording.stderr
