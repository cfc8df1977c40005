"""What a vendor or a framework builds against the install, with nothing of the source tree."""

import re
import shutil
import subprocess

import pytest
from support.product import PREFIX, SOURCE, Trace

BUILDS = {
    "meson": [
        "meson setup build --werror --pkg-config-path {prefix}/lib/pkgconfig",
        "ninja -C build",
    ],
    "cmake": [
        "cmake -G Ninja -B build -DCMAKE_PREFIX_PATH={prefix} -DCMAKE_C_FLAGS=-Werror",
        "ninja -C build",
    ],
}
STRICT = ["-pedantic", "-Wall", "-Wextra", "-Werror"]

pytestmark = pytest.mark.unsanitized


@pytest.mark.parametrize("tool", BUILDS)
def test_the_examples_build_and_run_against_a_moved_install(tracebay, tool):
    prefix = shutil.copytree(PREFIX, tracebay.folder / "moved", symlinks=True)
    examples = shutil.copytree(SOURCE / "examples", tracebay.folder / "examples")
    for command in BUILDS[tool]:
        tracebay.execute(*command.format(prefix=prefix).split(), cwd=examples)

    checked = tracebay.run("check-plugin", examples / "build/rusage.so")
    assert re.findall(r"not run +(\w+)", checked.stdout) == ["fork"]

    env = {"TRACEBAY_PLUGIN_PATH": examples / "build", "TRACEBAY_BACKENDS": "rusage"}
    assert str(prefix) in tracebay.execute("ldd", examples / "build/embed").stdout
    assert tracebay.execute(examples / "build/embed", env=env).stderr == ""
    trace = Trace(tracebay.folder / "trace.json")
    assert len(trace.slices("user_annotation", name="forward")) == 1
    faults = [event["args"]["minor"] for event in trace.select(ph="C", name="Page faults")]
    assert 0 < faults[0] <= faults[-1]

    # The real thing: touching 64 MiB takes at least 32 faults, even with huge pages.
    dd = ["dd", "if=/dev/zero", "of=/dev/null", "bs=64M", "count=1"]
    samples = tracebay.record(*dd, env=env).export().select(ph="C", name="Page faults")
    assert samples[-1]["args"]["minor"] - samples[0]["args"]["minor"] >= 32


@pytest.mark.parametrize("header", ["types.h", "plugin.h", "tracebay.h", "optional.h"])
@pytest.mark.parametrize("compiler", ["cc -x c -std=c99", "c++ -x c++ -std=c++11"])
def test_each_abi_header_stands_alone_in_old_dialects(tracebay, compiler, header):
    source = f"#include <tracebay/{header}>\n" * 2
    flags = [*STRICT, "-Wpadded", "-fsyntax-only", f"-I{PREFIX}/include"]

    tracebay.execute(*compiler.split(), *flags, "-", input=source)


def code_block(page, language):
    return re.search(rf"```{language}\n(.*?)```", (SOURCE / "docs" / page).read_text(), re.S)[1]


def pkg_config(*options):
    command = ["pkg-config", f"--with-path={PREFIX}/lib/pkgconfig", *options, "tracebay"]
    return subprocess.check_output(command, text=True).split()


def test_the_manuals_cpp_plugin_builds_on_the_installed_sdk_and_passes(tracebay):
    flags = ["-std=c++20", "-shared", "-fPIC", "-Wall", "-Werror", *pkg_config("--cflags")]
    script = f"-Wl,--version-script={SOURCE}/examples/plugin.map"
    source = code_block("writing-a-plugin.md", "cpp")
    tracebay.execute("c++", *flags, script, "-o", "acme.so", "-x", "c++", "-", input=source)

    assert "libacme.so" in tracebay.run("check-plugin", "acme.so").stdout


def test_the_manual_shows_the_embedding_example_as_it_is():
    assert code_block("embedding.md", "c") in (SOURCE / "examples/embed.c").read_text()
