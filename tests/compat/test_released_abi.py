"""What was built against a released ABI works with this one."""

import re
import shutil
from pathlib import Path

import pytest
from compat.expected import check_framework_trace
from support.kineto_files import pick, summary
from support.product import LIBRARY, PREFIX, Trace

pytestmark = pytest.mark.unsanitized

HERE = Path(__file__).parent
ABI_1_0, ABI_1_1 = HERE / "abi-1.0", HERE / "abi-1.1"
CURRENT = PREFIX / "include"

each_release = pytest.mark.parametrize("release", [ABI_1_0, ABI_1_1], ids=lambda path: path.name)


def build_plugin(tracebay, release, headers, output):
    (tracebay.folder / output).parent.mkdir(exist_ok=True)
    flags = ("-std=c99", "-g", "-shared", "-fPIC", "-fvisibility=hidden", f"-I{headers}")
    tracebay.execute("cc", *flags, release / "plugin.c", "-o", output)
    return output


def build_both(tracebay, release, headers):
    build_plugin(tracebay, release, headers, "plugins/frozen.so")
    link = (f"-L{LIBRARY.parent}", f"-Wl,-rpath,{LIBRARY.parent}", "-ltracebay")
    source = release / "framework.c"
    tracebay.execute("cc", "-std=c99", f"-I{headers}", source, "-o", "framework", *link)
    return {"TRACEBAY_PLUGIN_PATH": "plugins"}


@pytest.mark.parametrize("headers", [ABI_1_0, CURRENT], ids=["binary", "source"])
def test_a_released_plugin_and_framework_still_work(tracebay, headers):
    result = tracebay.execute("./framework", env=build_both(tracebay, ABI_1_0, headers))
    assert result.stdout.splitlines() == [
        "backend 1.0 none 1",
        "activity frozen kernel 2 5 40 Queue Glacier bytes=64",
        "counts 7 4 3 0",
        "frozen=unset",
    ]
    check_framework_trace(Trace(tracebay.folder / "trace.json"))


def test_they_still_work_under_record(tracebay):
    env = build_both(tracebay, ABI_1_0, ABI_1_0)
    config = {"frozen": {"size": 64}}
    recording = tracebay.record("./framework", backends="frozen", config=config, env=env)
    assert recording.stdout.endswith("frozen=yes\n")
    check_framework_trace(recording.export())


@pytest.mark.parametrize("headers", [ABI_1_1, CURRENT], ids=["binary", "source"])
def test_what_abi_1_1_added_still_works(tracebay, headers):
    env = build_both(tracebay, ABI_1_1, headers)
    calls = tracebay.execute("./framework", env=env).stdout.splitlines()
    assert calls == ["stream thawed 5 river", "open 1 melt", "pause 1", "resume", "settle for stop"]

    trace = Trace(tracebay.folder / "trace.json")
    assert trace.slices("user_annotation", name="request")[0]["args"]["shape"] == [2, 3]
    assert len(trace.slices("user_annotation", name="ProfilerStep#0")) == 1
    assert trace.slices("cpu_op", name="melt")[0]["args"]["result"] == 42
    assert trace.slices("thawed_runtime")[0]["args"]["Call stack"] == "ice.py(3): melt"
    assert [event["name"] for event in trace.select(ph="i")] == ["drip"]
    assert any("(melter)" in event["args"]["name"] for event in trace.select(name="thread_name"))
    figures = summary(tracebay, trace.path)
    assert [pick(row, "name", "unit", "max") for row in figures["counters"]] == [
        ("Power draw", "W", 70)
    ]
    assert figures["loss"] == []
    assert [row["name"] for row in summary(tracebay, "snapshot.json")["unfinished"]] == ["stuck"]
    assert "How warm it is." in tracebay.run("plugins", "thawed", env=env).stdout


def constants(tracebay, headers, names):
    prints = "".join(f'printf("{name}=%lld\\n", (long long){name});' for name in names)
    source = "#include <stdio.h>\n#include <tracebay/plugin.h>\n" + f"int main() {{ {prints} }}"
    tracebay.execute("cc", "-xc", "-", f"-I{headers}", "-o", "constants", input=source)
    return tracebay.execute("./constants").stdout.splitlines()


@each_release
def test_no_constant_has_changed(tracebay, release):
    text = "".join(header.read_text() for header in release.glob("tracebay/*.h"))
    names = re.findall(r"\b(TRACEBAY_\w+) = ", text)
    assert len(names) > 50
    assert constants(tracebay, CURRENT, names) == constants(tracebay, release, names)


GROWTH = re.compile(
    r"'struct tracebay_(?!record|field|arg|array|message|setting_help)\w+( at [^']*)?' changed:\n"
    r" +type size changed from .*\n"
    r" +\d+ data member insertions?:\n"
    r"( +'.*', at offset .*\n)+"
)
# A plugin's own table grows with its struct, when it is compiled again.
LARGER_TABLE = re.compile(
    r"1 Changed variable:\s+\[C\] 'const tracebay_\w+_extension \w+' was changed at .*\n"
    r" +size of symbol changed from .*\n +type of variable changed:\n"
)


def breaks(tracebay, old, new):
    """What libabigail reports, besides additions and sized structs that grew at their end."""
    flags = ("--leaf-changes-only", "--no-added-syms", "--no-architecture", "--fail-no-debug-info")
    result = tracebay.execute(
        "abidiff", *flags, "--exported-interfaces-only", old, new, check=False
    )
    assert result.returncode & 3 == 0, result.stderr
    lines = LARGER_TABLE.sub("", GROWTH.sub("", result.stdout)).splitlines()
    return "\n".join(line for line in lines if line.strip() and "summary:" not in line)


@pytest.mark.slow
@each_release
def test_libabigail_finds_no_break_in_the_library(tracebay, peer, release):
    peer("abigail")
    assert breaks(tracebay, release / "libtracebay.abi", LIBRARY) == ""

    with_one_more = (release / "libtracebay.abi").read_text().replace("_shutdown", "_removed")
    (tracebay.folder / "other.abi").write_text(with_one_more)
    assert "tracebay_removed" in breaks(tracebay, "other.abi", LIBRARY)


@pytest.mark.slow
@each_release
def test_libabigail_finds_no_break_in_the_plugin_types(tracebay, peer, release):
    peer("abigail")
    released = build_plugin(tracebay, release, release, "released/frozen.so")

    def breaks_after(old, new):
        headers = shutil.copytree(CURRENT, tracebay.folder / "edited", dirs_exist_ok=True)
        header = headers / "tracebay/plugin.h"
        header.write_text(header.read_text().replace(old, new))
        return breaks(
            tracebay, released, build_plugin(tracebay, release, headers, "edited/frozen.so")
        )

    assert breaks_after("", "") == ""
    assert breaks_after("} tracebay_host;", "void (*later)(void); } tracebay_host;") == ""
    assert "offset changed" in breaks_after("  void (*log)(", "  int inserted;\n  void (*log)(")
    assert "later" in breaks_after("} tracebay_record;", "uint64_t later; } tracebay_record;")
