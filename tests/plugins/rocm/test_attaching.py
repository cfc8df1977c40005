"""When the ROCm backend joins the SDK, and what it leaves alone."""

import json

import pytest
from support.product import PLUGINS, SANITIZER, Trace, compile_program

LAUNCH = "hip.launch('k'); hip.synchronize(); print('ran')"
NEWER_SDK = {"STAND_IN_SDK_VERSION": 10302}
SECOND = "second = hip.library('libsecond_client.so')\n"
COUNTS = "\nprint(*(ctypes.c_int.in_dll(second, n).value for n in ('kernels', 'stamped_kernels')))"


def kernels(trace):
    return [kernel["name"] for kernel in trace.slices("kernel")]


def test_a_program_without_rocm_gets_no_sdk_and_no_thread(framework):
    script = "cat /proc/$$/maps; ls /proc/$$/task | wc -l"
    recording = framework.tracebay.record("sh", "-c", script, env=framework.env)

    assert "rocm/hook.so" in recording.stdout
    assert "rocprofiler" not in recording.stdout
    assert recording.stdout.endswith("\n1\n")


def test_a_machine_without_rocm_gets_no_hook(tracebay):
    listing = json.loads(
        tracebay.run("plugins", "--format", "json", env={"ROCM_PATH": None}).stdout
    )
    [rocm] = [plugin for plugin in listing["plugins"] if plugin["name"] == "rocm"]
    preloaded = tracebay.record("printenv", "LD_PRELOAD", env={"ROCM_PATH": None}).stdout

    assert ("rocm/hook.so" in preloaded) == ("no AMD GPU driver" not in json.dumps(rocm))


def test_plugins_names_the_sdk_and_the_checks_pass(framework):
    run = framework.tracebay.run
    assert "rocprofiler-sdk 1.3.2" in run("plugins", env={**framework.env, **NEWER_SDK}).stdout
    run("check-plugin", PLUGINS / "rocm.so", env=framework.env)


@pytest.mark.parametrize(
    ("env", "reason"),
    [
        ({}, "no rocprofiler-sdk: "),
        ({"STAND_IN_SDK_VERSION": 500}, "is rocprofiler-sdk 0.5.0, and only 1.x is known"),
        ({"STAND_IN_SDK_VERSION": 20000}, "is rocprofiler-sdk 2.0.0, and only 1.x is known"),
        ({"ROCPROFILER_REGISTER_ENABLED": 0}, "rocprofiler-sdk did not take this client"),
    ],
)
@pytest.mark.parametrize("flags", [[], ["--delay", "0.001"]])
def test_without_a_usable_sdk_the_program_runs_on(framework, libraries, env, reason, flags):
    if not env:
        (libraries / "librocprofiler-sdk.so.1").unlink()
    recording = framework.record(LAUNCH + "; time.sleep(0.2)", env=env, flags=flags)

    assert recording.stdout == "ran\n"
    assert "rocm" in recording.stderr
    assert reason in recording.stderr


@pytest.mark.parametrize("is_linked", [False, True])
def test_a_hip_that_never_registers_is_named(framework, libraries, is_linked):
    tracebay, hip = framework.tracebay, libraries / "libamdhip64.so.6"
    compile_program(tracebay, "void hipInit(void) {}", "-shared", name="hip.c", output=hip)
    env = {**framework.env, "TRACEBAY_BACKENDS": None}
    if is_linked:
        source = "void hipInit(void); int main(void) { hipInit(); }"
        recording = tracebay.record(compile_program(tracebay, source, hip, name="p.c"), env=env)
    else:
        recording = framework.record(f"hip.library({hip.name!r})", env=env)

    assert f"{hip} was built without rocprofiler-register" in recording.stderr


def test_an_old_sdk_that_another_client_starts_finds_its_id_untouched(framework):
    script = """
    hip.library("librocprofiler-sdk.so.1", ctypes.RTLD_GLOBAL)
    hip.library("libsecond_client.so", ctypes.RTLD_GLOBAL)
    """
    recording = framework.record(script + LAUNCH, env={"STAND_IN_SDK_VERSION": 500})
    assert (recording.stdout, "0.5.0" in recording.stderr) == ("ran\n", True)


def test_a_second_client_keeps_its_records_and_neither_sees_the_others_ids(framework):
    script = "hip.launch('k', count=5); hip.synchronize(); second.flush()"
    pushing = "\nsecond.push_id(); hip.launch('late', stream=0x70); hip.synchronize()"
    recording = framework.record(SECOND + script + COUNTS + pushing, flags=["--strict"])

    assert recording.stdout == "5 0\n"
    assert kernels(recording.export()) == ["k"] * 5 + ["late"]


def test_a_client_that_has_started_the_sdk_first_is_named_and_keeps_its_records(framework):
    first = "hip.library('librocprofiler-sdk.so.1', ctypes.RTLD_GLOBAL)\n" + SECOND
    recording = framework.record(first + f"second.force(); {LAUNCH}; second.flush()" + COUNTS)

    assert recording.stdout == "ran\n1 0\n"
    assert "another tool has started it already" in recording.stderr


def test_a_library_that_registers_before_main_is_traced(framework, libraries):
    tracebay = framework.tracebay
    early = "void runtime_register(const char*);"
    early += '__attribute__((constructor)) void early(void) { runtime_register("hip_compiler"); }'
    link = ["-shared", libraries / "libamdhip64.so.7", f"-Wl,-rpath,{libraries}"]
    library = compile_program(tracebay, early, *link, name="early.c", output="early.so")
    preload = ":".join(filter(None, [SANITIZER, str(library)]))

    assert kernels(framework.record(LAUNCH, env={"LD_PRELOAD": preload}).export()) == ["k"]


@pytest.mark.parametrize("before", ["", "hip.runtime()", "hip.register('hip_compiler')"])
@pytest.mark.parametrize("env", [{}, NEWER_SDK])
def test_a_program_traces_itself_again_and_again(framework, before, env):
    script = f"""
    {before}
    for name in "first", "second":
        with api.session() as session:
            hip.launch(name, count=2)
        hip.launch("between")
        api.must(api.session_export(session, name.encode() + b".json"))
    """
    assert framework.embed(script, **env).stderr == ""
    for name in "first", "second":
        assert kernels(Trace(framework.tracebay.folder / f"{name}.json")) == [name] * 2


LATE = """
hip.launch("early", queue=1)
with api.session() as session:
    hip.launch("old queue", queue=1)
    hip.launch("new queue", queue=2)
api.must(api.session_export(session, b"late.json"))
"""


def test_a_session_after_hsa_has_started_says_what_it_misses(framework):
    assert "the queues that it had made by then are not recorded" in framework.embed(LATE).stderr
    assert kernels(Trace(framework.tracebay.folder / "late.json")) == ["new queue"]


def test_a_newer_sdk_is_not_started_on_queues_that_are_in_use(framework):
    assert "may hang it if tracing starts now" in framework.embed(LATE, **NEWER_SDK).stderr
