"""When the plugin starts Level Zero and PTI, and when it must not."""

import shutil

import pytest
from support import xpu
from support.product import PLUGINS, Trace, built, compile_program

HOOK = PLUGINS / "xpu/libpti_tracebay_hook.so"


@pytest.fixture
def starters(tmp_path):
    """Gives the processes that started the driver."""
    log = tmp_path / "starters"
    log.touch()
    return lambda: {int(line) for line in log.read_text().split()}


@pytest.fixture
def env(tmp_path):
    return {**xpu.mock_pti(), "STAND_IN_LOG": tmp_path / "starters"}


def names(trace):
    return [kernel["name"] for kernel in trace.slices("kernel")]


def test_a_process_that_only_links_level_zero_never_starts_it(tracebay, env, starters):
    program = built("tests/plugins/xpu/xpu_program")
    tracebay.record("sh", "-c", f"{program} idle; true", backends="xpu", env=env)
    assert not starters()
    tracebay.record("sh", "-c", f"{program}; true", backends="xpu", env=env)
    assert len(starters()) == 1


def test_a_forking_parent_stays_armed_and_its_children_attach(tracebay, env, starters):
    code = """
    gpu()
    print(os.getpid())
    for name in "ab":
        assert in_child(lambda: (gpu().xpu_prepare(), write(kernel(name)))) == 0
    """
    recording = tracebay.record(*xpu.program(code), backends="xpu", env=env)
    assert names(recording.export()) == ["a", "b"]
    assert len(starters()) == 2
    assert int(recording.stdout) not in starters()


def test_a_program_that_asks_the_loader_for_its_functions_is_seen(tracebay, env):
    code = """
    assert ctypes.CDLL("libze_loader.so.1").zeInit(0) == 0
    write(kernel())
    """
    assert names(tracebay.record(*xpu.program(code), backends="xpu", env=env).export()) == ["k"]


def test_a_program_that_starts_only_the_npu_is_left_alone(tracebay, env):
    code = """
    ctypes.CDLL("libze_loader.so.1").zeInit(2)
    print(mock_calls())
    """
    assert not tracebay.record(*xpu.program(code), backends="xpu", env=env).stdout.strip()


def test_the_hook_does_not_pass_for_level_zero(tracebay, env):
    code = f"""
    assert {str(HOOK)!r} in os.environ["LD_PRELOAD"]
    everywhere = ctypes.CDLL("", handle=0)  # RTLD_DEFAULT
    print(hasattr(everywhere, "zeInit"), hasattr(everywhere, "getpid"))
    """
    recording = tracebay.record(*xpu.program(code), backends="xpu", env=env)
    assert recording.stdout.split() == ["False", "True"]


def test_a_machine_without_pti_or_a_driver_gets_no_hook(tracebay):
    if "PTI (libpti_view.so) was not found" not in tracebay.run("plugins").stdout:
        pytest.skip("this machine has PTI")
    variables = tracebay.record("env").stdout
    assert HOOK.name not in variables
    assert "XPTI" not in variables


def test_a_program_that_uses_the_gpu_is_told_that_pti_is_missing(tracebay):
    config = {"xpu": {"library": "/nowhere/libpti_view.so.1"}}
    env = xpu.library_path(xpu.driver_folder())
    recording = tracebay.record(built("tests/plugins/xpu/xpu_program"), config=config, env=env)
    assert "/nowhere/libpti_view.so.1: cannot open" in recording.stderr


@pytest.mark.parametrize(
    ("variable", "folder"),
    [
        ("VIRTUAL_ENV", "lib"),
        ("CONDA_PREFIX", "lib"),
        ("ONEAPI_ROOT", "pti/latest/lib"),
        ("HOME", ".local/lib"),
    ],
)
def test_pti_is_found_where_installers_put_it(tracebay, tmp_path, variable, folder):
    library = tmp_path / "prefix" / folder / "libpti_view.so.0"
    library.parent.mkdir(parents=True)
    library.symlink_to(built("tests/plugins/xpu/mock/libpti_view.so.1"))
    env = {**xpu.library_path(xpu.driver_folder()), "VIRTUAL_ENV": None, "CONDA_PREFIX": None}
    listing = tracebay.run("plugins", env={**env, variable: tmp_path / "prefix"}).stdout
    assert f"PTI 1.0.0 ({library})" in listing


@pytest.mark.parametrize(
    ("core", "cause"), [(None, "is not loaded"), ("int empty;", "does not import __cxa_atexit")]
)
def test_a_pti_whose_imports_cannot_be_patched_gives_a_warning(tracebay, env, core, cause):
    front = shutil.copy(built("tests/plugins/xpu/mock/libpti_view.so.1"), tracebay.folder)
    if core:
        (tracebay.folder / "pti").mkdir()
        compile_program(tracebay, core, "-shared", name="core.c", output="pti/libpti.so")
    program = xpu.program("  gpu().xpu_prepare(); write(kernel())")
    recording = tracebay.record(*program, env=env, config={"xpu": {"library": front}})
    assert f"may hang in exit: {tracebay.folder}/pti/libpti.so {cause}" in recording.stderr
    assert names(recording.export()) == ["k"]


def test_metrics_are_not_counted_without_their_patches(tracebay, env):
    options = {"env": {**env, "ZET_ENABLE_METRICS": 1}, "config": {"xpu": {"metrics": "GpuTime"}}}
    recording = tracebay.record(*xpu.program("  gpu().xpu_prepare(); write(kernel())"), **options)
    assert "no metrics: they cannot be counted safely" in recording.stderr
    assert "does not import zetMetricQueryPoolDestroy" in recording.stderr
    assert names(recording.export()) == ["k"]


def test_a_patched_import_is_read_only_again(tracebay, env):
    code = f"""
    core = ctypes.CDLL({str(built("tests/plugins/xpu/mock/pti/libpti.so"))!r})
    before = protections("libpti.so")
    gpu().xpu_prepare()
    assert protections("libpti.so") == before
    core.mock_pti_register(ctypes.CDLL(None).abort)
    assert in_child(lambda: None) == 0
    os._exit(0)
    """
    assert "may hang" not in tracebay.record(*xpu.program(code), backends="xpu", env=env).stderr


def test_an_embedded_session_sees_a_library_that_is_loaded_after_it_starts(
    tracebay, tmp_path, env, starters
):
    code = """
    with session("idle.json"):
        pass
    assert not open("starters").read()
    with session("busy.json"):
        gpu().xpu_prepare()
        write(kernel())
    """
    tracebay.execute(*xpu.program(code), env=env)
    assert names(Trace(tmp_path / "busy.json")) == ["k"]
    assert len(starters()) == 1


def test_an_embedded_session_says_so_when_it_missed_level_zero(tracebay, env):
    code = """
    with session("trace.json"):
        ctypes.CDLL("libze_loader.so.1").zeInit(0)
    """
    assert "its work is missing" in tracebay.execute(*xpu.program(code), env=env).stderr


def test_another_subscriber_keeps_its_place(tracebay, env):
    code = """
    gpu().xpu_prepare()
    print(os.environ["XPTI_SUBSCRIBERS"])
    """
    env = {**env, "XPTI_SUBSCRIBERS": "/opt/libunitrace_tool.so"}
    recording = tracebay.record(*xpu.program(code), backends="xpu", env=env)
    assert recording.stdout.strip() == "/opt/libunitrace_tool.so"
    assert "XPTI_SUBSCRIBERS names another tool" in recording.stderr


@pytest.mark.parametrize(
    ("steps", "complaint"),
    [
        ("rival = Rival()\n    with session('t.json'): pass", "gets no more records"),
        ("with session('t.json'): rival = Rival()", "another tool took over PTI"),
    ],
)
def test_an_embedded_session_notices_another_tool(tracebay, steps, complaint):
    code = f"""
    gpu().xpu_prepare()
    {steps}
    """
    env = xpu.mock_pti("0.11.0")  # A later one cannot start late on the system's old loader.
    assert complaint in tracebay.execute(*xpu.program(code), env=env).stderr


@pytest.mark.parametrize(
    ("code", "flags", "at_exit"),
    [
        ("gpu().xpu_prepare()", [], True),
        # A session records a moment before its backends have started.
        (
            "gpu().xpu_prepare()\n    while not recording(): time.sleep(0.01)\n    time.sleep(1)",
            ["--delay", "2"],
            True,
        ),
        (
            "gpu().xpu_prepare()\n    while recording(): time.sleep(0.01)\n    time.sleep(1)",
            ["--duration", "3"],
            False,
        ),
    ],
)
def test_communication_is_not_switched_off_at_exit(tracebay, env, code, flags, at_exit):
    """That writes to the ITT client's domain, which may have been freed by then."""
    env = {**env, "MOCK_PTI_ECHO": 1}
    recording = tracebay.record(*xpu.program(f"    {code}"), backends="xpu", env=env, flags=flags)
    calls = recording.stdout.splitlines()
    assert {"enable 12 0 0", "disable 1 0 0"} <= set(calls)
    assert ("disable 12 0 0" not in calls) == at_exit
